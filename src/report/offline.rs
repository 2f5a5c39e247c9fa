//! Tells where a report comes from the templates alone, and where the templates could not be compared.

use std::collections::BTreeMap;

use super::{model::Report, pending};
use crate::{
    gate::Judgement,
    plan::{Evidence, Offline},
    text::wording::{listed, quoted},
};

const WHAT_TEMPLATES_CANNOT_SHOW: &str = "The templates can't show drift, what else a deleted resource group holds, or earlier merges that are not deployed yet.";

pub fn remark_for_headline(judgement: &Judgement, report: &Report) -> String {
    let offline = report.stacks.iter().filter(|stack| stack.offline).count();
    let mut all_evidence = judgement.stacks.iter().filter_map(|judged| judged.stack.outcome.evidence());
    if offline == 0 {
        String::new()
    } else if all_evidence.any(Evidence::awaits_upstream) {
        format!(" ({} shown from templates)", report.kind.counted(offline))
    } else if report.stacks.iter().all(|stack| stack.offline || stack.preview.is_none()) {
        " (Azure was not asked)".to_owned()
    } else {
        format!(" (Azure was not asked about {})", report.kind.counted(offline))
    }
}

pub fn notices(judgement: &Judgement) -> Vec<String> {
    let mut identical = Vec::new();
    let mut has_compared_stacks = false;
    let mut problems = Vec::new();
    let mut keys_by_awaited = BTreeMap::<&str, Vec<&str>>::new();
    let mut notices = Vec::new();
    for judged in &judgement.stacks {
        let Some(evidence) = judged.stack.outcome.evidence() else { continue };
        match (&evidence.offline, &evidence.comparison_problem) {
            (Some(Offline::Identical), _) => identical.push(judged.stack.key),
            // A stack that is not evaluated has the same words in its error.
            (Some(Offline::AwaitsUpstream(_)), _) if judged.why_not_evaluated.is_some() => {}
            (Some(Offline::AwaitsUpstream(clause)), _) => {
                keys_by_awaited.entry(clause.as_str()).or_default().push(judged.stack.key)
            }
            (Some(_), _) => has_compared_stacks = true,
            // With `--compare-base`, a base commit that fails has its own notice.
            (None, Some(_)) if pending::base_was_not_previewed(evidence) => {}
            (None, Some(problem)) => problems.push((problem.as_str(), judged.stack.key)),
            (None, None) => {}
        }
        let parameters = &evidence.links.parameters_with_old_values;
        if !parameters.is_empty() {
            notices.push(format!(
                "{} was previewed with the deployed value for {}, because only Azure can work out the new output.",
                quoted(judged.stack.key),
                listed(parameters)
            ));
        }
    }

    for (clause, keys) in keys_by_awaited {
        notices.push(format!(
            "Azure can't preview {}, because {clause}. The report shows what the templates declare.",
            listed(keys)
        ));
    }
    if has_compared_stacks {
        notices.push(format!(
            "Azure was not asked, so this compares the change with the base commit. {WHAT_TEMPLATES_CANNOT_SHOW}"
        ));
    } else if !identical.is_empty() {
        let verb = if identical.len() == 1 { "compiles" } else { "compile" };
        notices.push(format!(
            "{} {verb} to what the base commit does, so Azure was not asked. {WHAT_TEMPLATES_CANNOT_SHOW}",
            listed(identical)
        ));
    }
    notices.extend(pending::notices_by_cause(problems, |keys| {
        format!(
            "The templates of {} could not be compared in full, so the report may lack what Azure can't see",
            listed(keys)
        )
    }));
    notices
}
