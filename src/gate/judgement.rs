//! Runs the rules, and turns their findings into the verdict.

use std::collections::{BTreeSet, HashSet};

use super::{
    Finding, Level, Loss, LossKind, Policy, RunFacts, StackToJudge,
    approval::{ApproversByStack, BlockedItem, Clearance},
    find_losses,
    other_stacks::OtherStacksResources,
    risks,
    rules::{self, Check, EvaluatedStack, WholeRun},
};
use crate::{
    cost::{self, Estimate},
    plan::{ResourceId, RiskKind},
    text::{choice::use_value_names, wording::quoted},
};

/// The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Verdict {
    Pass,
    Blocked,
    Incomplete,
}
use_value_names!(Verdict);

pub struct Judgement<'a> {
    pub stacks: Vec<JudgedStack<'a>>,
    /// The findings about the run as a whole.
    pub findings: Vec<Finding>,
    /// How many different resources count as deleted, over all stacks.
    pub gated_deletes: usize,
    /// Why the run is incomplete, apart from its stacks that were not evaluated. The texts are redacted.
    pub problems: Vec<String>,
    pub approvers: ApproversByStack,
    pub clearance: Clearance,
    pub cost: Option<Estimate>,
    /// Why some prices are missing, where that leaves the verdict as it is.
    pub price_failure: Option<String>,
}

pub struct JudgedStack<'a> {
    pub stack: StackToJudge<'a>,
    pub losses: Vec<Loss>,
    /// The worst comes first.
    pub findings: Vec<Finding>,
    pub why_not_evaluated: Option<String>,
}

impl JudgedStack<'_> {
    pub fn gated_deletes(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter().filter(|loss| loss.kind == LossKind::Delete && loss.counts_towards_limits())
    }
}

/// `policy` is the top-level one, which applies to the rules about the whole run.
pub fn judge<'a>(stacks: Vec<StackToJudge<'a>>, policy: &Policy, facts: RunFacts) -> Judgement<'a> {
    let mut judged_stacks = Vec::new();
    for stack in stacks {
        let why_not_evaluated = stack.missing_credentials().or_else(|| stack.outcome.why_not_evaluated());
        judged_stacks.push(JudgedStack { stack, losses: find_losses(&stack), findings: Vec::new(), why_not_evaluated });
    }
    let other_stacks = OtherStacksResources::new(&judged_stacks);
    for judged in &mut judged_stacks {
        judged.findings = check_stack(judged, &other_stacks);
    }

    let deletes = judged_stacks.iter().flat_map(JudgedStack::gated_deletes);
    let gated_deletes = deletes.map(|loss| &loss.resource.id).collect::<HashSet<&ResourceId>>().len();
    let with_evidence: Vec<_> =
        judged_stacks.iter().filter_map(|it| Some((it.stack.key, it.stack.outcome.evidence()?))).collect();
    let cost = facts.cost.as_ref().map(|facts| cost::estimate(&with_evidence, &facts.currency));
    let findings =
        check_run(&WholeRun { policy, stacks: &judged_stacks, gated_deletes, cost: cost.as_ref(), facts: &facts });
    let mut problems: Vec<String> = facts.problems.into_iter().map(|problem| problem.into_inner()).collect();
    problems.extend(unusable_patterns(&judged_stacks));
    let mut price_failure = facts.cost.and_then(|cost| cost.failure).map(|cause| cause.into_inner());
    if let Some(cause) = price_failure.take_if(|_| policy.cost_limit().is_some()) {
        problems.push(format!("`max-cost-increase` can't be checked: {cause}\nRun again when the price list answers."));
    }
    let mut approvers = facts.approvers;
    approvers.set("", policy);
    for JudgedStack { stack, .. } in &judged_stacks {
        approvers.set(stack.key, stack.policy);
    }
    Judgement {
        stacks: judged_stacks,
        findings,
        gated_deletes,
        problems,
        approvers,
        clearance: Clearance::default(),
        cost,
        price_failure,
    }
}

fn check_stack(judged: &JudgedStack, other_stacks: &OtherStacksResources) -> Vec<Finding> {
    let stack = &judged.stack;
    let evidence = stack.outcome.evidence();
    let evaluated = evidence.map(|evidence| EvaluatedStack { stack, evidence, losses: &judged.losses, other_stacks });
    let mut findings = Vec::new();
    for rule in rules::ALL.iter().filter(|rule| stack.policy.level(rule) != Level::Off) {
        let drafts = match (&rule.check, &evaluated) {
            (Check::EachEvaluatedStack(check), Some(evaluated)) => check(evaluated),
            (Check::EachStack(check), _) => check(stack),
            _ => continue,
        };
        findings.extend(drafts.into_iter().map(|draft| draft.into_finding(rule, stack.policy.level(rule), stack.key)));
    }
    findings.extend(evaluated.iter().flat_map(risks::findings_of_own_checks));
    worst_first(findings)
}

fn check_run(run: &WholeRun) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in rules::ALL.iter().filter(|rule| run.policy.level(rule) != Level::Off) {
        if let Check::WholeRun(check) = rule.check {
            findings.extend(check(run).into_iter().map(|draft| draft.into_finding(rule, run.policy.level(rule), "")));
        }
    }
    worst_first(findings)
}

fn worst_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    findings
}

/// A job often has only its own environment's variables, so an unset one matters only when something is lost or
/// checked.
fn unusable_patterns(stacks: &[JudgedStack]) -> BTreeSet<String> {
    let mut problems = BTreeSet::new();
    for JudgedStack { stack, losses, .. } in stacks {
        let has_unpreviewed = || stack.outcome.evidence().is_some_and(|it| !it.unpreviewed_resources().is_empty());
        for check in stack.policy.checks().iter().filter(|check| check.level != Level::Off) {
            let kind = RiskKind::OwnCheck(check.values.fingerprint());
            let rows = stack.outcome.evidence().map_or(&[][..], |evidence| &evidence.plan.changes);
            if let Some(error) = check.types.iter().find_map(|pattern| pattern.variable_error())
                && rows.iter().flat_map(|row| &row.risks).any(|risk| risk.kind == kind)
            {
                problems.insert(format!("It is not known what the check {} covers: {error}", quoted(&check.id)));
            }
        }
        for pattern in stack.policy.protect() {
            if let Some(error) = pattern.variable_error()
                && stack.policy.level(&rules::protect::RULE) != Level::Off
                && (!losses.is_empty() || has_unpreviewed())
            {
                let pattern = quoted(pattern.as_written());
                problems.insert(format!("It is not known what the `protect` pattern {pattern} covers: {error}"));
            }
        }
    }
    problems
}

impl Judgement<'_> {
    pub fn verdict(&self) -> Verdict {
        if !self.problems.is_empty() || self.stacks.iter().any(|stack| stack.why_not_evaluated.is_some()) {
            Verdict::Incomplete
        } else if self.all_findings().any(Finding::blocks) {
            Verdict::Blocked
        } else {
            Verdict::Pass
        }
    }

    pub fn verdict_of(&self, judged: &JudgedStack) -> Verdict {
        let is_about_this_stack = |finding: &&Finding| finding.items.iter().any(|it| it.stack_key == judged.stack.key);
        if judged.why_not_evaluated.is_some() {
            Verdict::Incomplete
        } else if judged.findings.iter().chain(self.findings.iter().filter(is_about_this_stack)).any(Finding::blocks) {
            Verdict::Blocked
        } else {
            Verdict::Pass
        }
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.stacks.iter().flat_map(|stack| &stack.findings).chain(&self.findings)
    }

    /// Everything that is at the blocking level, whether or not it is approved.
    pub fn blocked_items(&self) -> impl Iterator<Item = &BlockedItem> {
        self.all_findings().filter(|finding| finding.level == Level::Block).flat_map(|finding| &finding.items)
    }
}
