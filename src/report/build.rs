//! Builds the public report from the gate's judgement.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use super::{
    approval, cost, counts, fold, headline, losses,
    model::{self, FileLine, Kind, Report, Shown},
    offline, pending, risks, rows,
};
use crate::{
    config::Presentation,
    gate::{self, JudgedStack, Judgement, Level, LossKind},
    plan::{self, Effect, Evidence, Live, Plan, Preview},
    redact::Redacted,
    text::wording::{DOCS, listed},
};

/// What the report tells besides the judgement.
#[derive(Default)]
pub struct RunDetails {
    /// The keys are those of the stacks.
    pub stacks: HashMap<String, StackDetails>,
    pub notices: Vec<Redacted<String>>,
    pub commit: Option<String>,
    pub base_commit: Option<String>,
    pub run_url: Option<String>,
    /// A phrase that says where the whole report is.
    pub whole_report: String,
    /// A sentence that says how to approve here, with `{command}` or `{code}` to fill in.
    pub approval_instruction: String,
    /// The approval is given in a pull request, where it matters who gives it.
    pub names_approvers: bool,
}

#[derive(Default)]
pub struct StackDetails {
    pub environment: Option<String>,
    /// The reasons for which the stack was selected.
    pub because: Vec<String>,
    /// Those of the reasons that are changed files.
    pub changed_files: Vec<String>,
    /// Where the first compile error is.
    pub error_place: Option<FileLine>,
    /// If the stack is not evaluated, this is told first, because the error itself would mislead.
    pub cause_behind_error: Option<String>,
}

pub fn build(judgement: &Judgement, mut details: RunDetails, presentation: &Presentation) -> Report {
    let mut stacks = Vec::new();
    for judged in &judgement.stacks {
        let stack_details = details.stacks.remove(judged.stack.key).unwrap_or_default();
        stacks.push(stack(judged, judgement, stack_details, presentation));
    }
    // The worst stacks come first, because a long comment is cut from the end.
    stacks.sort_by_cached_key(|stack| {
        (Reverse((stack.verdict, stack.gated_deletes, stack.warnings, stack.has_changes)), stack.key.clone())
    });
    fold::mark_folded(&mut stacks);

    let mut notices: Vec<String> = details.notices.into_iter().map(Redacted::into_inner).collect();
    notices.extend(offline::notices(judgement));
    notices.extend(notice_about_incremental_mode(judgement));
    notices.extend(approval::notices_about_merged_approvals(judgement));
    notices.extend(pending::notices(judgement));
    notices.extend(judgement.price_failure.iter().map(|cause| format!("Some prices are missing: {cause}")));

    let changes = || stacks.iter().flat_map(|stack| &stack.changes);
    let (counts, potential) = counts::of_rows(changes());
    let warnings = judgement.all_findings().filter(|finding| finding.level == Level::Warn).count();
    let verdict = judgement.verdict();
    let mut report = Report {
        version: model::VERSION,
        verdict,
        icon: headline::icon(verdict, warnings),
        headline: String::new(),
        kind: Kind::of_all(stacks.iter().map(|stack| stack.kind)),
        counts,
        potential,
        shown: Shown::default(),
        folds_noise: presentation.folds_noise(),
        effective_modifies: stacks.iter().map(|stack| stack.effective_modifies).sum(),
        gated_deletes: judgement.gated_deletes,
        warnings,
        has_changes: stacks.iter().any(|stack| stack.has_changes),
        pending_changes: stacks.iter().map(|stack| stack.pending_changes).sum(),
        approval: approval::of(judgement, &details.approval_instruction, details.names_approvers),
        problems: problems(judgement, &stacks),
        losses: losses::of(judgement),
        risks: risks::of(judgement),
        cost: cost::of(judgement, presentation),
        findings: judgement.findings.iter().map(|found| finding(found, None, judgement)).collect(),
        notices,
        hidden_properties: changes().map(|change| change.hidden_properties).sum(),
        bicep_version: bicep_versions(&stacks),
        stacks,
        omitted: Vec::new(),
        commit: details.commit,
        base_commit: details.base_commit,
        run_url: details.run_url,
        whole_report: details.whole_report,
    };
    report.headline = headline::of_run(judgement, &report) + &offline::remark_for_headline(judgement, &report);
    count_what_is_shown(&mut report);
    report
}

fn count_what_is_shown(report: &mut Report) {
    let losses = report.losses_by_stack();
    let losses_of = |stack: &model::Stack| losses.get(stack.key.as_str()).map_or(&[][..], Vec::as_slice);
    let figures: Vec<Shown> =
        report.stacks.iter().map(|stack| Shown::of_stack(stack, losses_of(stack), report.folds_noise)).collect();
    for (stack, shown) in report.stacks.iter_mut().zip(figures) {
        stack.shown = shown;
        report.shown.add(&shown);
    }
}

fn stack(
    judged: &JudgedStack,
    judgement: &Judgement,
    details: StackDetails,
    presentation: &Presentation,
) -> model::Stack {
    let verdict = judgement.verdict_of(judged);
    let key = judged.stack.key;
    let id = judged.stack.id();
    let evidence = judged.stack.outcome.evidence();
    let empty_plan = Plan::default();
    let plan = evidence.map_or(&empty_plan, |evidence| &evidence.plan);
    let offline = evidence.is_some_and(|evidence| evidence.offline.is_some());
    let changes = rows::changes(plan, &judged.findings, offline, presentation);
    let (counts, potential) = counts::of_rows(changes.iter());
    let warnings = judged.findings.iter().filter(|finding| finding.level == Level::Warn).count();
    let deletes = judged.losses.iter().filter(|loss| loss.kind == LossKind::Delete).count();
    let gated_deletes = judged.gated_deletes().count();

    let mut stack = model::Stack {
        key: key.to_owned(),
        name: id.as_ref().and_then(|id| id.as_str().rsplit('/').next()).unwrap_or(key).to_owned(),
        id,
        environment: details.environment,
        kind: Kind::of_stack(&judged.stack),
        verdict,
        icon: headline::icon(verdict, warnings),
        result: String::new(),
        error: judged.why_not_evaluated.as_ref().map(|error| match &details.cause_behind_error {
            Some(cause) => format!("{cause}\n\n{error}"),
            None => error.clone(),
        }),
        error_place: details.error_place,
        counts,
        potential,
        shown: Shown::default(),
        effective_modifies: counts.modify - changes.iter().filter(|change| change.no_effect).count(),
        gated_deletes,
        uncounted_deletes: deletes - gated_deletes,
        warnings,
        has_changes: evidence.is_some_and(|evidence| has_changes(evidence, &changes)),
        nothing_previewed: evidence.is_some() && !offline && !plan.previews_any_resource(),
        offline,
        folded: false,
        base: evidence.and_then(pending::base_status),
        pending_changes: changes.iter().filter(|change| change.matters() && change.pending == Some(true)).count(),
        because: details.because,
        changed_files: details.changed_files,
        changes,
        settings: rows::settings(plan, presentation),
        findings: judged.findings.iter().map(|found| finding(found, Some(key), judgement)).collect(),
        diagnostics: plan.diagnostics.iter().map(diagnostic).collect(),
        preview: evidence.map(|evidence| evidence.plan.preview),
        correlation_id: plan.correlation_id.clone(),
        last_modified: evidence.and_then(Evidence::last_deployed).map(|time| time.to_string()),
        bicep_version: evidence.and_then(|evidence| evidence.bicep_version.clone()),
    };
    stack.result = headline::of_stack(&stack);
    stack
}

fn bicep_versions(stacks: &[model::Stack]) -> Option<String> {
    let versions: BTreeSet<&str> = stacks.iter().filter_map(|stack| stack.bicep_version.as_deref()).collect();
    if versions.is_empty() { None } else { Some(Vec::from_iter(versions).join(", ")) }
}

/// Whether a deploy would, or might, change something.
fn has_changes(evidence: &Evidence, changes: &[model::Change]) -> bool {
    let plan = &evidence.plan;
    let stack_itself_changes = match &evidence.live {
        Live::Found(live) => live.unmanage.zip(plan.unmanage).is_some_and(|(live, configured)| live != configured),
        Live::Missing | Live::GroupMissing => true,
        Live::NotRead => false,
    };
    // Missing data must not read as "no changes", because a pipeline may skip its deploy for that.
    let ignores_everything = !changes.is_empty() && changes.iter().all(|change| change.effect == Effect::Ignored);
    stack_itself_changes
        || ignores_everything
        || !plan.settings_changes.is_empty()
        || changes.iter().any(|change| change.matters() && !change.no_effect)
}

fn diagnostic(diagnostic: &plan::Diagnostic) -> model::Diagnostic {
    model::Diagnostic {
        level: diagnostic.level.clone(),
        code: diagnostic.code.clone(),
        message: diagnostic.message.to_string(),
        target: diagnostic.target.as_deref().cloned(),
    }
}

fn finding(finding: &gate::Finding, stack_key: Option<&str>, judgement: &Judgement) -> model::Finding {
    let is_approved_run = !judgement.clearance.cleared_by.is_empty();
    let with_remedy = |text: &str| match &finding.remedy {
        Some(remedy) if !is_approved_run => format!("{text} {remedy}"),
        _ => text.to_owned(),
    };
    model::Finding {
        rule: finding.shown_rule().to_owned(),
        level: finding.level,
        message: with_remedy(&finding.message),
        brief: with_remedy(&finding.brief),
        stack: stack_key.map(str::to_owned),
        approved: finding.approved,
        url: match finding.check_id {
            Some(_) => format!("{DOCS}/risks.md#write-your-own-checks"),
            None => format!("{DOCS}/rules.md#{}", finding.rule.id),
        },
    }
}

/// Stacks that fail for the same reason share one problem.
fn problems(judgement: &Judgement, stacks: &[model::Stack]) -> Vec<model::Problem> {
    let mut problems = Vec::new();
    for cause in &judgement.problems {
        problems.push(model::Problem { stacks: Vec::new(), cause: cause.clone(), place: None });
    }

    let mut position_of_cause = HashMap::new();
    for stack in stacks {
        let Some(cause) = &stack.error else { continue };
        if !position_of_cause.contains_key(cause) {
            position_of_cause.insert(cause, problems.len());
            let place = stack.error_place.clone();
            problems.push(model::Problem { stacks: Vec::new(), cause: cause.clone(), place });
        }
        problems[position_of_cause[cause]].stacks.push(stack.key.clone());
    }
    problems
}

fn notice_about_incremental_mode(judgement: &Judgement) -> Option<String> {
    let mut keys = Vec::new();
    for JudgedStack { stack, .. } in &judgement.stacks {
        let from_azure = stack.outcome.evidence().filter(|evidence| evidence.offline.is_none());
        if from_azure.is_some_and(|evidence| evidence.plan.preview == Preview::Incremental) {
            keys.push(stack.key);
        }
    }
    if keys.is_empty() {
        return None;
    }
    Some(format!(
        "Classic what-if in Incremental mode ({}) can't show deletes. Deploying the same template in another way may still delete.",
        listed(keys)
    ))
}
