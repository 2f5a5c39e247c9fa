//! Rules, findings, approval and the verdict: a pure function of evidence, policy and approvals.

pub mod approval;
mod catalog;
mod finding;
mod inline;
mod losses;
mod rules;

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use self::{
    approval::{Approval, ApprovalSource, BlockedSet, Item},
    finding::Findings,
};
pub use self::{
    finding::Finding,
    inline::reads_values_of,
    losses::{Loss, LossKind, Route},
};
use crate::{
    choice::choice,
    plan::Outcome,
    policy::{Level, Policy},
    redact::Redacted,
    stack::{DenyMode, Settings, Unmanage},
};

choice! {
    /// Best first.
    Verdict { Pass = "pass", Blocked = "blocked", Incomplete = "incomplete", }
}

/// One selected stack.
pub struct Case<'a> {
    pub key: &'a str,
    pub outcome: &'a Outcome,
    pub policy: &'a Policy,
    /// `None` for a saved result that is judged on its own.
    pub settings: Option<&'a Settings>,
    pub is_new: bool,
    /// What the base commit's config does with whatever leaves the template.
    pub base_unmanage: Option<Unmanage>,
    /// The base commit's config previews its deletes, and the change's can't.
    pub loses_sight_of_deletes: bool,
}

impl<'a> Case<'a> {
    /// A result that is judged with no config or change behind it.
    pub fn on_its_own(key: &'a str, outcome: &'a Outcome, policy: &'a Policy) -> Self {
        Self { key, outcome, policy, settings: None, is_new: false, base_unmanage: None, loses_sight_of_deletes: false }
    }

    pub fn stack_id(&self) -> Option<String> {
        let previewed = self.outcome.evidence().and_then(|evidence| evidence.plan.stack_id.clone());
        previewed.or_else(|| Some(self.settings?.address.id()))
    }

    fn deny_mode(&self) -> DenyMode {
        let previewed = || self.outcome.evidence()?.plan.deny_settings.after.as_ref();
        self.settings.and_then(Settings::deny).or_else(previewed).map_or(DenyMode::None, |deny| deny.mode)
    }
}

/// What is known of the run apart from its stacks.
#[derive(Default)]
pub struct RunFacts {
    pub removed_stacks: Vec<RemovedStack>,
    /// Each as a clause: "`max-deletes` from `0` to `5`".
    pub gate_changes: Vec<String>,
    pub unread_files: Vec<String>,
    /// Whatever else keeps the run from being complete.
    pub problems: Vec<Redacted<String>>,
}

pub struct RemovedStack {
    pub key: String,
    /// `None` when Azure could not be asked.
    pub live_resources: Option<usize>,
}

pub struct Judgement {
    /// In the order of the cases.
    pub stacks: Vec<StackJudgement>,
    pub findings: Vec<Finding>,
    pub gated_deletes: usize,
    pub problems: Vec<Redacted<String>>,
    /// The approvals that cleared the run.
    pub cleared_by: Vec<Approval>,
}

pub struct StackJudgement {
    pub losses: Vec<Loss>,
    pub findings: Vec<Finding>,
    key: String,
    evaluated: bool,
    /// `None` after a failed deploy too, which must not use up the approvals that its retry needs.
    last_deployed: Option<Timestamp>,
}

impl StackJudgement {
    pub fn gated_deletes(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter().filter(|loss| loss.kind == LossKind::Delete && loss.counts())
    }
}

pub fn judge(cases: &[Case], policy: &Policy, facts: RunFacts) -> Judgement {
    let losses: Vec<Vec<Loss>> = cases
        .iter()
        .map(|case| case.outcome.evidence().map(|evidence| losses::find(case, evidence)).unwrap_or_default())
        .collect();
    let keepers = rules::Keepers::new(cases, &losses);
    let judge_stack = |(case, losses): (&Case, Vec<Loss>)| {
        let mut findings = Findings::new(case.key, case.policy);
        rules::check_stack(case, &losses, &keepers, &mut findings);
        let evidence = case.outcome.evidence();
        let last_deployed =
            evidence.and_then(|evidence| evidence.last_deployed().filter(|_| !evidence.last_deploy_failed()));
        StackJudgement {
            losses,
            findings: findings.finish(),
            key: case.key.to_owned(),
            evaluated: evidence.is_some(),
            last_deployed,
        }
    };
    let stacks: Vec<StackJudgement> = cases.iter().zip(losses).map(judge_stack).collect();
    let deleted: HashSet<String> =
        stacks.iter().flat_map(StackJudgement::gated_deletes).map(|loss| loss.resource.identity()).collect();

    let mut findings = Findings::new("", policy);
    rules::max_total_deletes(policy, cases, &stacks, deleted.len(), &mut findings);
    rules::check_repository(&facts, &mut findings);
    Judgement {
        stacks,
        findings: findings.finish(),
        gated_deletes: deleted.len(),
        problems: facts.problems,
        cleared_by: Vec::new(),
    }
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        if !self.problems.is_empty() || self.stacks.iter().any(|stack| !stack.evaluated) {
            Verdict::Incomplete
        } else if self.all_findings().any(Finding::blocks) {
            Verdict::Blocked
        } else {
            Verdict::Pass
        }
    }

    pub fn verdict_of(&self, stack: &StackJudgement) -> Verdict {
        let shares_blame =
            |finding: &Finding| finding.blocks() && finding.items.iter().any(|(key, _)| *key == stack.key);
        match stack.evaluated {
            false => Verdict::Incomplete,
            true if stack.findings.iter().any(Finding::blocks) || self.findings.iter().any(shares_blame) => {
                Verdict::Blocked
            }
            true => Verdict::Pass,
        }
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.stacks.iter().flat_map(|stack| &stack.findings).chain(&self.findings)
    }

    /// All that is at the blocking level, approved or not.
    pub fn blocked_set(&self) -> BlockedSet {
        BlockedSet(self.blocked_items().map(|(_, item)| *item).collect())
    }

    /// When each stack with a blocked item was last deployed, if that is known.
    pub fn last_deploys_of_blocked(&self) -> impl Iterator<Item = Option<Timestamp>> {
        let keys: HashSet<&String> = self.blocked_items().map(|(key, _)| key).collect();
        self.stacks.iter().filter(move |stack| keys.contains(&stack.key)).map(|stack| stack.last_deployed)
    }

    /// Clears every blocked item or none: one that nobody has approved voids the rest.
    pub fn approve(&mut self, approvals: &[Approval]) {
        let blocked = self.blocked_set();
        let own = approvals
            .iter()
            .find(|approval| approval.source == ApprovalSource::Own && approval.set.0.is_superset(&blocked.0));
        let Some(used) = own.map(|approval| vec![approval.clone()]).or_else(|| self.covered_together(approvals)) else {
            return;
        };
        if !blocked.is_empty() {
            self.cleared_by = used;
            let findings = self.stacks.iter_mut().flat_map(|stack| &mut stack.findings).chain(&mut self.findings);
            findings.for_each(|finding| finding.approved = finding.level == Level::Block);
        }
    }

    fn covered_together(&self, approvals: &[Approval]) -> Option<Vec<Approval>> {
        let last_deployed: HashMap<&String, Timestamp> =
            self.stacks.iter().filter_map(|stack| Some((&stack.key, stack.last_deployed?))).collect();
        let mut used = BTreeSet::new();
        for (key, item) in self.blocked_items() {
            let holds = |approval: &Approval| match approval.source {
                ApprovalSource::Own => false,
                ApprovalSource::Queued(_) => true,
                ApprovalSource::Merged { time, is_recent, .. } => {
                    last_deployed.get(key).map_or(is_recent, |deployed| time > *deployed)
                }
            };
            used.insert(approvals.iter().position(|approval| holds(approval) && approval.set.0.contains(item))?);
        }
        Some(used.into_iter().map(|index| approvals[index].clone()).collect())
    }

    fn blocked_items(&self) -> impl Iterator<Item = &(String, Item)> {
        self.all_findings().filter(|finding| finding.level == Level::Block).flat_map(|finding| &finding.items)
    }
}
