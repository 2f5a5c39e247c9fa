//! Writes the report for a terminal. The most important parts come last, because the end is what stays on the screen.

use std::{
    collections::HashMap,
    io::{Result, Write},
};

use anstyle::{AnsiColor, Style};

use crate::{
    gate::{Level, Verdict},
    report::{
        diff::Line,
        model::{Billed, Finding, Kind, Loss, Report, Risk, Stack, short_type},
        review::{
            Part, Review, Section,
            repeats::{ENVIRONMENT, in_order_of_appearance},
            tables::{self, Row},
        },
    },
    text::wording::{counted, listed, short_commit, shortened, visible},
};

const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

const LONGEST_CAUSES: usize = 200;
const WIDEST_COLUMN: usize = 50;

/// The keys are those of the stacks.
type Kinds<'a> = HashMap<&'a str, Option<Kind>>;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    write_diffs(report, out)?;
    write_cost(report, out)?;
    let kinds = report.stacks.iter().map(|stack| (stack.key.as_str(), stack.kind)).collect();
    write_losses(&tables::losses(report), &kinds, out)?;
    write_risks(&tables::risks(report), &kinds, out)?;
    write_notices_and_findings(report, out)?;
    write_problems(report, out)?;
    write_verdict(report, out)?;
    write_approval(report, out)
}

fn write_diffs(report: &Report, out: &mut dyn Write) -> Result<()> {
    let review = Review::of(report);
    let mut sections_by_stack = HashMap::<&String, Vec<&Section>>::new();
    let shown_sections = || review.sections.iter().filter(|section| section.part != Part::Noise);
    for section in shown_sections() {
        section.stacks.iter().for_each(|key| sections_by_stack.entry(key).or_default().push(section));
    }

    // The report has the worst first, and here that should be nearest to the end.
    for stack in report.stacks.iter().rev() {
        write_stack(stack, sections_by_stack.get(&stack.key).map_or(&[], Vec::as_slice), out)?;
    }
    for section in shown_sections().filter(|section| section.stacks.len() > 1).rev() {
        let stacks = section.kind.counted(section.stacks.len());
        writeln!(out, "{BOLD}The same in {stacks}{BOLD:#}: {}", visible(&section.stacks.join(", ")))?;
        if section.lines().any(|line| line.text.contains(ENVIRONMENT)) {
            writeln!(out, "  {DIM}{ENVIRONMENT} stands for the name of each one's environment.{DIM:#}")?;
        }
        write_section(section, out)?;
        writeln!(out)?;
    }
    Ok(())
}

fn write_stack(stack: &Stack, sections: &[&Section], out: &mut dyn Write) -> Result<()> {
    write_stack_heading(stack, out)?;
    for section in sections.iter().filter(|section| section.stacks.len() == 1) {
        write_section(section, out)?;
    }
    if sections.iter().any(|section| section.stacks.len() > 1) {
        writeln!(out, "  {DIM}The changes that it shares with others are below.{DIM:#}")?;
    }
    writeln!(out)
}

fn write_section(section: &Section, out: &mut dyn Write) -> Result<()> {
    if section.part == Part::Own {
        return section.lines().try_for_each(|line| write_diff_line(&line, out));
    }
    writeln!(out, "  {BOLD}Already pending at the base commit:{BOLD:#}")?;
    section.lines().try_for_each(|line| writeln!(out, "    {DIM}{line}{DIM:#}"))
}

fn write_stack_heading(stack: &Stack, out: &mut dyn Write) -> Result<()> {
    let kind = Kind::of_all([stack.kind]).title();
    let causes = shortened(&stack.because.join(", "), LONGEST_CAUSES);
    let remark = if causes.is_empty() { String::new() } else { format!(" ({})", visible(&causes)) };
    writeln!(out, "{BOLD}{kind} {}{BOLD:#}: {}{DIM}{remark}{DIM:#}", visible(&stack.key), stack.result)
}

fn write_diff_line(line: &Line, out: &mut dyn Write) -> Result<()> {
    let style = match line.mark {
        '+' => GREEN,
        '-' => RED,
        '!' => YELLOW,
        '@' => CYAN,
        _ => DIM,
    };
    write!(out, "  {style}{line}{style:#}")?;
    if let Some(source) = &line.source {
        write!(out, "  {DIM}{source}{DIM:#}")?;
    }
    writeln!(out)
}

fn write_cost(report: &Report, out: &mut dyn Write) -> Result<()> {
    let Some(cost) = &report.cost else { return Ok(()) };
    writeln!(out, "{BOLD}Cost{BOLD:#}: {}", cost.summary)?;
    let name_of = |billed: &Billed| {
        let part = billed.part.as_ref().map(|part| format!(", {part}")).unwrap_or_default();
        format!("{}{part} ({})", billed.name, billed.stack)
    };
    for item in &cost.items {
        let mut sizes = Vec::from_iter(item.before.iter().chain(&item.after).map(|side| side.size.as_str()));
        sizes.dedup();
        let what = format!("{}  {}", name_of(&item.billed), sizes.join(" → "));
        writeln!(out, "  {:>10}  {}", item.difference, visible(what.trim_end()))?;
    }
    for unpriced in &cost.unpriced {
        writeln!(out, "  not priced  {}: {}", visible(&name_of(&unpriced.billed)), visible(&unpriced.reason))?;
    }
    writeln!(out, "  {DIM}{}{DIM:#}\n", cost.caveat)
}

fn write_losses(rows: &[Row<Loss>], kinds: &Kinds, out: &mut dyn Write) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }

    let names: Vec<String> = rows.iter().map(names_in).collect();
    let label_width = column_width(rows.iter().map(|row| &row.first.label));
    let name_width = column_width(names.iter());
    for (row, names) in rows.iter().zip(&names) {
        let loss = row.first;
        let style = if loss.counted { RED.bold() } else { YELLOW };
        let mut details = format!("{} in {}", short_type(&loss.resource_type), row.scopes.join(", "));
        details += &place_of(row, loss.pending, loss.leaves_the_stack(), kinds);
        writeln!(
            out,
            "{style}{:label_width$}{style:#}  {BOLD}{:name_width$}{BOLD:#}  {}",
            loss.label,
            visible(names),
            visible(&details)
        )?;
    }
    writeln!(out)
}

fn write_risks(rows: &[Row<Risk>], kinds: &Kinds, out: &mut dyn Write) -> Result<()> {
    for row in rows {
        let risk = row.first;
        let style = if risk.level == Level::Block { RED.bold() } else { YELLOW };
        let mut details = format!("{} {}", short_type(&risk.resource_type), names_in(row));
        details += &place_of(row, risk.pending, risk.leaves_the_stack, kinds);
        writeln!(out, "{style}{}{style:#}  {}", visible(&risk.summary), visible(&details))?;
    }
    if rows.is_empty() { Ok(()) } else { writeln!(out) }
}

fn column_width<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    let widest_cell = cells.map(|cell| cell.chars().count()).max().unwrap_or(0);
    widest_cell.min(WIDEST_COLUMN)
}

fn names_in<T>(row: &Row<T>) -> String {
    let names = Vec::from_iter(row.resources.iter().map(|resource| resource.name)).join(", ");
    if row.depth == 0 { names } else { format!("{}↳ {names}", "  ".repeat(row.depth - 1)) }
}

/// Says in which stacks a row is, and where it is declared. The text starts with a comma.
fn place_of<T>(row: &Row<T>, pending: Option<bool>, leaves_the_stack: bool, kinds: &Kinds) -> String {
    let kind = Kind::of_all(row.stacks.iter().map(|key| kinds[key]));
    let mut place = match row.stacks.as_slice() {
        [only] => format!(", {} {only}", kind.noun()),
        keys => format!(", {} ({})", kind.counted(keys.len()), keys.join(", ")),
    };
    if pending == Some(true) {
        place += ", already pending";
    }
    if let Some(source) = row.resources[0].source {
        place += &format!(", {}", source.describe(leaves_the_stack));
    }
    place
}

fn write_notices_and_findings(report: &Report, out: &mut dyn Write) -> Result<()> {
    if report.notices.is_empty() && report.all_findings().next().is_none() && report.shown.noise == 0 {
        return Ok(());
    }

    if report.shown.noise > 0 {
        let noise = counted(report.shown.noise, "property change");
        writeln!(out, "{DIM}{noise} set apart as noise. The markdown and HTML formats list them.{DIM:#}")?;
    }
    for notice in &report.notices {
        writeln!(out, "{CYAN}note{CYAN:#}: {}", visible(notice))?;
    }
    for (level, label, style) in
        [(Level::Note, "note", CYAN), (Level::Warn, "warning", YELLOW), (Level::Block, "blocked", RED.bold())]
    {
        let findings = report.all_findings().filter(|finding| finding.level == level);
        for alike in in_order_of_appearance(findings, |&it| (&it.rule, it.approved, &it.message)) {
            if alike[0].approved {
                write_finding(&alike, "approved", GREEN, out)?;
            } else {
                write_finding(&alike, label, style, out)?;
            }
        }
    }
    writeln!(out)
}

/// `alike` has the same finding for each of its stacks.
fn write_finding(alike: &[&Finding], label: &str, style: Style, out: &mut dyn Write) -> Result<()> {
    write!(out, "{style}{label}[{}]{style:#}", alike[0].rule)?;
    let stack_keys = Vec::from_iter(alike.iter().filter_map(|finding| finding.stack.as_deref()));
    if !stack_keys.is_empty() {
        write!(out, " {}", visible(&stack_keys.join(", ")))?;
    }
    writeln!(out, ": {}", visible(&alike[0].message))
}

fn write_problems(report: &Report, out: &mut dyn Write) -> Result<()> {
    for problem in &report.problems {
        writeln!(out, "{RED}{}{RED:#}", visible(&problem.title()))?;
        for line in problem.cause.lines() {
            writeln!(out, "  | {}", visible(line))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_verdict(report: &Report, out: &mut dyn Write) -> Result<()> {
    let style = match report.verdict {
        Verdict::Pass if report.warnings == 0 => GREEN.bold(),
        Verdict::Pass => YELLOW.bold(),
        Verdict::Blocked | Verdict::Incomplete => RED.bold(),
    };
    writeln!(out, "{style}{} {}{style:#}", report.icon, visible(&report.headline))?;

    let phrases = summary_phrases(report);
    if !phrases.is_empty() {
        writeln!(out, "{}", phrases.join(" · "))?;
    }
    Ok(())
}

fn summary_phrases(report: &Report) -> Vec<String> {
    let mut phrases = Vec::new();
    let shown = &report.shown;
    phrases.extend(shown.phrases().into_iter().map(|phrase| phrase.text));
    if shown.pending > 0 {
        phrases.push(format!("{} already pending", shown.pending));
    }
    if shown.counts.unchanged > 0 {
        phrases.push(format!("{} unchanged", shown.counts.unchanged));
    }
    if report.hidden_properties > 0 {
        phrases.push(format!("{} hidden as noise", counted(report.hidden_properties, "property change")));
    }
    if let Some(base) = &report.base_commit {
        phrases.push(format!("compared with {}", visible(short_commit(base))));
    }
    if let Some(version) = &report.bicep_version {
        phrases.push(format!("Bicep {}", visible(version)));
    }
    phrases
}

fn write_approval(report: &Report, out: &mut dyn Write) -> Result<()> {
    let Some(approval) = &report.approval else { return Ok(()) };
    if approval.approved {
        let names = listed(approval.approvers.iter().map(|approver| &approver.name));
        writeln!(out, "Approved by {}.", visible(&names))
    } else {
        writeln!(out, "{}", visible(&approval.instruction))
    }
}
