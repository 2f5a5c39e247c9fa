//! What a runner lists beside the log: problems, findings, and the line where each lost resource is or was declared.

use std::collections::BTreeSet;

use crate::{
    report::model::{Finding, Loss, Problem, Report},
    runner::Annotation,
    wording::{listed, short_commit},
};

/// Of each kind, which is all that runners show.
const MOST_SHOWN: usize = 10;

/// Errors first.
pub fn of(report: &Report) -> Vec<Annotation> {
    let findings = report.all_findings().filter(|finding| finding.level != "note" && !finding.approved);
    let all = report.problems.iter().map(of_problem).chain(of_losses(report, MOST_SHOWN / 2));
    let (errors, warnings): (Vec<_>, Vec<_>) = all.chain(findings.map(of_finding)).partition(|one| one.is_error);
    [errors, warnings].into_iter().flat_map(|kind| kind.into_iter().take(MOST_SHOWN)).collect()
}

fn of_problem(problem: &Problem) -> Annotation {
    let place = problem.cause.lines().find_map(compiler_place);
    Annotation { place, ..Annotation::error(problem.title(), problem.cause.clone()) }
}

fn of_finding(finding: &Finding) -> Annotation {
    let title = finding.stack.as_ref().map_or(finding.rule.to_owned(), |stack| format!("{} in {stack}", finding.rule));
    Annotation { is_error: finding.level == "block", ..Annotation::error(title, finding.message.clone()) }
}

/// The file and line of `main.bicep:3:5: BCP057: …`.
fn compiler_place(line: &str) -> Option<(String, usize)> {
    let mut parts = line.split_once(": ")?.0.rsplitn(3, ':');
    parts.next()?.parse::<usize>().ok()?;
    let line = parts.next()?.parse().ok()?;
    Some((parts.next()?.to_owned(), line))
}

/// One for each line, as a loop declares many resources in one.
fn of_losses(report: &Report, most: usize) -> Vec<Annotation> {
    let mut groups: Vec<Vec<&Loss>> = Vec::new();
    for loss in report.losses.iter().filter(|loss| loss.source.is_some()) {
        match groups.iter().position(|group| group[0].source == loss.source && group[0].label == loss.label) {
            Some(index) => groups[index].push(loss),
            None if groups.len() < most => groups.push(vec![loss]),
            None => {}
        }
    }
    groups.iter().filter_map(|group| of_line(report, group)).collect()
}

fn of_line(report: &Report, losses: &[&Loss]) -> Option<Annotation> {
    let (first, source) = (losses.first()?, losses.first()?.source.as_ref()?);
    let names = |name: fn(&Loss) -> &String| listed(losses.iter().map(|loss| name(loss)).collect::<BTreeSet<_>>());
    let is_blocked = |key: &String| report.stacks.iter().any(|stack| stack.key == *key && stack.verdict == "blocked");
    let place = match source.commit.as_deref().filter(|_| first.leaves()) {
        Some(commit) => format!(" Declared at line {} of {} in {}.", source.line, source.file, short_commit(commit)),
        None => String::new(),
    };
    Some(Annotation {
        is_error: losses.iter().any(|loss| (loss.counted || loss.protected) && is_blocked(&loss.stack)),
        title: first.label.clone(),
        message: format!("{} in {}.{place}", names(|loss| &loss.name), names(|loss| &loss.stack)),
        place: source.annotated_line.map(|line| (source.file.clone(), line)),
    })
}
