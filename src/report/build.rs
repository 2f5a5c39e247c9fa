//! From the gate's judgement to the public report.

use std::cmp::Reverse;

use super::{
    fold, headline,
    model::{self, Report},
    pending, rows,
};
use crate::{
    gate::{
        self, Case, Judgement, StackJudgement, Verdict,
        approval::{self, ApprovalSource},
    },
    plan::{Live, Outcome, Plan, Preview},
    policy::{Level, Presentation},
    redact::Redacted,
    wording::{DOCS, listed},
};

/// What the report tells besides the judgement.
#[derive(Default)]
pub struct Circumstances {
    /// In the order of the cases.
    pub stacks: Vec<StackCircumstances>,
    pub notices: Vec<Redacted<String>>,
    pub commit: Option<String>,
    pub base_commit: Option<String>,
    pub run_url: Option<String>,
    pub whole_report: String,
    /// How to approve here, with `{command}` or `{code}` to fill in.
    pub approval_instruction: String,
}

#[derive(Default)]
pub struct StackCircumstances {
    pub environment: Option<String>,
    pub because: Vec<String>,
    pub changed_files: Vec<String>,
}

pub fn build(
    cases: &[Case],
    judgement: &Judgement,
    circumstances: Circumstances,
    presentation: &Presentation,
) -> Report {
    let judged = cases.iter().zip(&judgement.stacks);
    let mut stacks: Vec<(Verdict, model::Stack)> = judged
        .zip(circumstances.stacks)
        .map(|((case, own), told)| stack(case, own, judgement.verdict_of(own), told, presentation))
        .collect();
    stacks.sort_by_cached_key(|(verdict, stack)| {
        (Reverse((*verdict, stack.gated_deletes, stack.warnings, stack.has_changes)), stack.key.clone())
    });
    let mut stacks: Vec<model::Stack> = stacks.into_iter().map(|(_, stack)| stack).collect();
    fold::mark_quiet(&mut stacks);

    let (counts, potential) = rows::tally(plans(cases).flat_map(|(_, plan)| &plan.changes));
    let warnings = judgement.all_findings().filter(|finding| finding.level == Level::Warn).count();
    let verdict = judgement.verdict();
    let mut report = Report {
        version: model::VERSION,
        verdict: verdict.as_str(),
        icon: headline::icon(verdict, warnings),
        headline: String::new(),
        counts,
        potential,
        gated_deletes: judgement.gated_deletes,
        warnings,
        has_changes: stacks.iter().any(|stack| stack.has_changes),
        pending_changes: stacks.iter().map(|stack| stack.pending_changes).sum(),
        approval: approval(judgement, &circumstances.approval_instruction),
        problems: problems(judgement, &stacks),
        losses: losses(cases, judgement),
        findings: judgement.findings.iter().map(|found| finding(found, None)).collect(),
        notices: circumstances
            .notices
            .into_iter()
            .map(Redacted::into_inner)
            .chain(incremental_notice(cases))
            .chain(pending::notices(cases))
            .collect(),
        hidden_properties: stacks.iter().flat_map(|stack| &stack.changes).map(|change| change.hidden_properties).sum(),
        stacks,
        omitted: Vec::new(),
        commit: circumstances.commit,
        base_commit: circumstances.base_commit,
        run_url: circumstances.run_url,
        whole_report: circumstances.whole_report,
    };
    report.headline = headline::of_run(judgement, &report);
    report
}

fn stack(
    case: &Case,
    judged: &StackJudgement,
    verdict: Verdict,
    told: StackCircumstances,
    presentation: &Presentation,
) -> (Verdict, model::Stack) {
    let (no_plan, evidence) = (Plan::default(), case.outcome.evidence());
    let plan = evidence.map_or(&no_plan, |evidence| &evidence.plan);
    let (counts, potential) = rows::tally(plan.changes.iter());
    let changes = rows::changes(plan, presentation);
    let warnings = judged.findings.iter().filter(|finding| finding.level == Level::Warn).count();
    let differs_from_live = evidence.is_some_and(|evidence| match &evidence.live {
        Live::Found(live) => live.unmanage.zip(plan.unmanage).is_some_and(|(live, ours)| live != ours),
        Live::Missing | Live::GroupMissing => true,
        Live::NotRead => false,
    });
    let id = case.stack_id();
    let mut stack = model::Stack {
        key: case.key.to_owned(),
        name: id.as_deref().and_then(|id| id.rsplit('/').next()).unwrap_or(case.key).to_owned(),
        id,
        environment: told.environment,
        verdict: verdict.as_str(),
        icon: headline::icon(verdict, warnings),
        result: String::new(),
        error: match case.outcome {
            Outcome::NotEvaluated(cause) => Some(cause.to_string()),
            Outcome::Evaluated(_) => None,
        },
        counts,
        potential,
        gated_deletes: judged.gated_deletes().count(),
        uncounted_deletes: judged
            .losses
            .iter()
            .filter(|loss| loss.kind == gate::LossKind::Delete && !loss.counts())
            .count(),
        warnings,
        has_changes: differs_from_live
            || !plan.settings_changes.is_empty()
            || changes.iter().any(model::Change::matters),
        folded: false,
        base: pending::base_status(case),
        pending_changes: changes.iter().filter(|change| change.matters() && change.pending == Some(true)).count(),
        because: told.because,
        changed_files: told.changed_files,
        changes,
        settings: rows::properties(plan.settings_changes.iter(), presentation),
        findings: judged.findings.iter().map(|found| finding(found, Some(case.key))).collect(),
        diagnostics: plan.diagnostics.iter().map(diagnostic).collect(),
        preview: evidence.map(|evidence| match evidence.plan.preview {
            Preview::Stack => "stack",
            Preview::Incremental => "incremental",
            Preview::Complete => "complete",
        }),
        correlation_id: plan.correlation_id.clone(),
        last_modified: evidence.and_then(|evidence| evidence.last_deployed()).map(|time| time.to_string()),
    };
    stack.result = headline::of_stack(verdict, &stack);
    (verdict, stack)
}

fn plans<'a>(cases: &'a [Case]) -> impl Iterator<Item = (&'a str, &'a Plan)> {
    cases.iter().filter_map(|case| Some((case.key, &case.outcome.evidence()?.plan)))
}

fn diagnostic(diagnostic: &crate::plan::Diagnostic) -> model::Diagnostic {
    model::Diagnostic {
        level: diagnostic.level.clone(),
        code: diagnostic.code.clone(),
        message: diagnostic.message.to_string(),
        target: diagnostic.target.as_deref().cloned(),
    }
}

fn finding(finding: &gate::Finding, stack: Option<&str>) -> model::Finding {
    model::Finding {
        rule: finding.rule.as_str(),
        level: finding.level.as_str(),
        message: finding.message.clone(),
        brief: finding.brief.clone(),
        stack: stack.map(str::to_owned),
        approved: finding.approved,
        url: format!("{DOCS}/rules.md#{}", finding.rule),
    }
}

fn losses(cases: &[Case], judgement: &Judgement) -> Vec<model::Loss> {
    let mut all: Vec<_> = cases
        .iter()
        .zip(&judgement.stacks)
        .flat_map(|(case, stack)| stack.losses.iter().map(move |loss| (case, loss)))
        .collect();
    // The comment is cut from the end, so the gravest come first.
    all.sort_by_key(|(case, loss)| {
        (loss.kind, !loss.protected, !loss.counts(), !loss.holds_data, loss.potential, case.key)
    });
    let loss = |(case, loss): (&Case, &gate::Loss)| {
        let (kind, icon, label) = headline::of_loss(loss);
        let resource = loss.resource.clone();
        model::Loss {
            kind,
            icon,
            label,
            potential: loss.potential,
            counted: loss.kind == gate::LossKind::Delete && loss.counts(),
            protected: loss.protected,
            holds_data: loss.holds_data,
            scope: resource.scope_name(),
            id: resource.id,
            resource_type: resource.resource_type,
            name: resource.name,
            stack: case.key.to_owned(),
            source: None,
            pending: pending::of_loss(case, loss),
        }
    };
    all.into_iter().map(loss).collect()
}

/// Forty stacks that fail for one reason make one problem.
fn problems(judgement: &Judgement, stacks: &[model::Stack]) -> Vec<model::Problem> {
    let mut problems: Vec<model::Problem> = Vec::new();
    for (stack, cause) in stacks.iter().filter_map(|stack| Some((stack, stack.error.as_ref()?))) {
        match problems.iter_mut().find(|problem| problem.cause == *cause) {
            Some(problem) => problem.stacks.push(stack.key.clone()),
            None => problems.push(model::Problem { stacks: vec![stack.key.clone()], cause: cause.clone() }),
        }
    }
    judgement
        .problems
        .iter()
        .map(|cause| model::Problem { stacks: Vec::new(), cause: cause.to_string() })
        .chain(problems)
        .collect()
}

/// An incomplete run has none: it has not seen all that an approver would be agreeing to.
fn approval(judgement: &Judgement, instruction: &str) -> Option<model::Approval> {
    let blocked = judgement.blocked_set();
    if blocked.is_empty() || judgement.verdict() == Verdict::Incomplete {
        return None;
    }
    let (code, approved) = (blocked.code(), !judgement.cleared_by.is_empty());
    let command = format!("{} {code}", approval::COMMAND);
    let approver = |given: &approval::Approval| model::Approver {
        name: given.approver.clone().unwrap_or_else(|| "--approve".to_owned()),
        pull_request: match given.source {
            ApprovalSource::Own => None,
            ApprovalSource::Queued(number) | ApprovalSource::Merged { number, .. } => Some(number),
        },
    };
    let mut approvers: Vec<_> = judgement.cleared_by.iter().map(approver).collect();
    approvers.dedup();
    let instruction =
        if approved { String::new() } else { instruction.replace("{command}", &command).replace("{code}", &code) };
    Some(model::Approval { command, code, instruction, approved, approvers })
}

fn incremental_notice(cases: &[Case]) -> Option<String> {
    let keys: Vec<&str> =
        plans(cases).filter(|(_, plan)| plan.preview == Preview::Incremental).map(|(key, _)| key).collect();
    (!keys.is_empty()).then(|| {
        format!("Classic what-if in Incremental mode ({}) can't show deletes. A stack deployed from the same template may still delete.", listed(keys))
    })
}
