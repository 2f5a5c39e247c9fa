//! Takes things out of a report, the least important first, until it fits.

use anyhow::Result;

use crate::{
    gate::{Level, LossKind, Verdict},
    plan::Effect,
    report::model::{Change, Finding, Loss, Report, Stack},
    text::wording::{counted, shortened},
};

/// This many stacks, problems and links to losses are kept even when the list of losses has to be cut.
const ALWAYS_KEPT: usize = 10;
const KEPT_RISKS: usize = 30;
const KEPT_COSTS: usize = 10;
const LONGEST_CAUSE: usize = 500;
const LONGEST_FINDING: usize = 600;

/// It returns a phrase for what it left out, or `None` if there was nothing to leave out.
type Reduction = fn(&mut Report) -> Option<String>;

/// These leave every loss, finding and problem in the report.
pub const MILD: [Reduction; 8] = [
    keep_only_largest_costs,
    drop_pending_properties,
    drop_properties_of_creates,
    drop_links,
    drop_all_properties,
    drop_resource_lists,
    drop_passed_stacks,
    keep_only_worst_risks,
];

pub type Fits<'a> = &'a dyn Fn(&Report) -> Result<bool>;

/// Returns whether the report fits in the end.
pub fn apply(reductions: &[Reduction], report: &mut Report, fits: Fits) -> Result<bool> {
    if fits(report)? {
        return Ok(true);
    }
    for reduce in reductions {
        let Some(omitted) = reduce(report) else { continue };
        report.omitted.push(omitted);
        if fits(report)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The list of losses is cut last. Returns whether the report fits in the end.
pub fn apply_all(report: &mut Report, fits: Fits) -> Result<bool> {
    if apply(&MILD, report, fits)? || apply(&[keep_only_worst_stacks_and_findings], report, fits)? {
        return Ok(true);
    }
    let losses = std::mem::take(&mut report.losses);
    let omitted_earlier = std::mem::take(&mut report.omitted);
    let mut keep_losses = |count: usize| {
        let (kept, dropped) = losses.split_at(count);
        report.losses = kept.to_vec();
        report.omitted = [describe_dropped_losses(dropped), omitted_earlier.clone()].concat();
        fits(report)
    };
    match largest_that_fits(losses.len(), &mut keep_losses)? {
        Some(count) => keep_losses(count),
        None => Ok(false),
    }
}

/// Finds the largest number up to `most` that fits, by a binary search.
fn largest_that_fits(most: usize, mut fits: impl FnMut(usize) -> Result<bool>) -> Result<Option<usize>> {
    let (mut smallest_untried, mut too_large) = (0, most + 1);
    while smallest_untried < too_large {
        let middle = smallest_untried.midpoint(too_large);
        if fits(middle)? {
            smallest_untried = middle + 1;
        } else {
            too_large = middle;
        }
    }
    Ok(smallest_untried.checked_sub(1))
}

fn describe_dropped_losses(dropped: &[Loss]) -> Vec<String> {
    let deletes = dropped.iter().filter(|loss| loss.kind == LossKind::Delete).count();
    nonzero_counts(&[(deletes, "more delete"), (dropped.len() - deletes, "more detached or exposed resource")])
}

fn drop_pending_properties(report: &mut Report) -> Option<String> {
    let dropped_any = drop_properties(report, |change| change.pending == Some(true));
    phrase_if(dropped_any, "the properties of pending changes")
}

fn drop_properties_of_creates(report: &mut Report) -> Option<String> {
    let dropped_any = drop_properties(report, |change| change.effect == Effect::Create);
    phrase_if(dropped_any, "the properties of new resources")
}

fn drop_all_properties(report: &mut Report) -> Option<String> {
    let dropped_any = drop_properties(report, |_| true);
    phrase_if(dropped_any, "property diffs")
}

/// Returns whether any of the chosen changes had properties.
fn drop_properties(report: &mut Report, is_chosen: impl Fn(&Change) -> bool) -> bool {
    let mut dropped_any = false;
    for change in report.stacks.iter_mut().flat_map(|stack| &mut stack.changes) {
        if is_chosen(change) && !change.properties.is_empty() {
            change.properties = [].into();
            change.properties_by_name = None;
            change.hidden_properties = 0;
            dropped_any = true;
        }
    }
    dropped_any
}

fn drop_links(report: &mut Report) -> Option<String> {
    let of_changes = report.stacks.iter_mut().flat_map(|stack| &mut stack.changes).map(|change| &mut change.source);
    let of_later_losses = report.losses.iter_mut().skip(ALWAYS_KEPT).map(|loss| &mut loss.source);

    let mut dropped_any = false;
    for source in of_changes.chain(of_later_losses).flatten() {
        dropped_any |= source.url.is_some();
        source.url = None;
    }
    phrase_if(dropped_any, "links to the source")
}

/// The deletes and detaches go from the stacks' lists too, but the report's `losses` still has them.
fn drop_resource_lists(report: &mut Report) -> Option<String> {
    let mut dropped_any = false;
    for stack in &mut report.stacks {
        dropped_any |= !stack.changes.is_empty() || !stack.diagnostics.is_empty() || !stack.settings.is_empty();
        stack.changes = Vec::new();
        stack.diagnostics = Vec::new();
        stack.settings = [].into();
    }
    phrase_if(dropped_any, "the resources that are created or modified")
}

fn drop_passed_stacks(report: &mut Report) -> Option<String> {
    let count_before = report.stacks.len();
    report.stacks.retain(|stack| !passed_without_deletes_or_warnings(stack));
    let dropped = count_before - report.stacks.len();
    phrase_if(dropped > 0, &format!("{} that passed", report.kind.counted(dropped)))
}

fn passed_without_deletes_or_warnings(stack: &Stack) -> bool {
    stack.verdict == Verdict::Pass
        && stack.gated_deletes == 0
        && stack.findings.iter().all(|finding| finding.level == Level::Note)
}

fn keep_only_largest_costs(report: &mut Report) -> Option<String> {
    let cost = report.cost.as_mut()?;
    let dropped = cost.items.len().saturating_sub(KEPT_COSTS) + cost.unpriced.len().saturating_sub(KEPT_COSTS);
    cost.items.truncate(KEPT_COSTS);
    cost.unpriced.truncate(KEPT_COSTS);
    phrase_if(dropped > 0, &format!("{} of the cost table", counted(dropped, "row")))
}

fn keep_only_worst_risks(report: &mut Report) -> Option<String> {
    let dropped = report.prominent_risks().count().saturating_sub(KEPT_RISKS);
    report.risks.truncate(KEPT_RISKS);
    phrase_if(dropped > 0, &counted(dropped, "more risk"))
}

/// Stacks and findings are sorted with the worst first, so each list is cut from its end.
fn keep_only_worst_stacks_and_findings(report: &mut Report) -> Option<String> {
    let stacks_before = report.stacks.len();
    let findings_before = report.all_findings().count();
    let problems_before = report.problems.len();

    report.stacks.truncate(ALWAYS_KEPT);
    let findings_per_stack = (ALWAYS_KEPT / report.stacks.len().max(1)).max(1);
    for stack in &mut report.stacks {
        cut_findings(&mut stack.findings, findings_per_stack);
    }
    cut_findings(&mut report.findings, ALWAYS_KEPT / 2);

    report.problems.truncate(ALWAYS_KEPT);
    for problem in &mut report.problems {
        problem.cause = shortened(&problem.cause, LONGEST_CAUSE);
    }

    let mut dropped = nonzero_counts(&[
        (findings_before - report.all_findings().count(), "finding"),
        (problems_before - report.problems.len(), "more error"),
    ]);
    if stacks_before > report.stacks.len() {
        dropped.insert(0, report.kind.counted_more(stacks_before - report.stacks.len()));
    }
    phrase_if(!dropped.is_empty(), &dropped.join(", "))
}

fn cut_findings(findings: &mut Vec<Finding>, kept: usize) {
    findings.truncate(kept);
    for finding in findings {
        finding.message = shortened(&finding.message, LONGEST_FINDING);
        finding.brief = shortened(&finding.brief, LONGEST_FINDING);
    }
}

fn phrase_if(dropped_any: bool, phrase: &str) -> Option<String> {
    if dropped_any { Some(phrase.to_owned()) } else { None }
}

/// Returns a phrase such as "2 more stacks" for each count that is not zero.
fn nonzero_counts(counts_and_nouns: &[(usize, &str)]) -> Vec<String> {
    let mut phrases = Vec::new();
    for &(count, noun) in counts_and_nouns {
        if count > 0 {
            phrases.push(counted(count, noun));
        }
    }
    phrases
}
