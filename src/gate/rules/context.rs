//! What a rule's check can look at.

use crate::{
    cost::Estimate,
    gate::{
        JudgedStack, Loss, LossKind, Policy, RunFacts, StackToJudge, finding::Subject,
        other_stacks::OtherStacksResources,
    },
    plan::{Change, Effect, Evidence, Preview},
    text::wording::quoted,
};

/// A stack that Azure has previewed.
pub struct EvaluatedStack<'a> {
    pub stack: &'a StackToJudge<'a>,
    pub evidence: &'a Evidence,
    pub losses: &'a [Loss],
    pub other_stacks: &'a OtherStacksResources<'a>,
}

impl EvaluatedStack<'_> {
    pub fn policy(&self) -> &Policy {
        self.stack.policy
    }

    /// The stack's key between backticks, for a message.
    pub fn quoted_key(&self) -> String {
        quoted(self.stack.key)
    }

    pub fn losses_where(&self, kind: LossKind, is_wanted: impl Fn(&Loss) -> bool) -> Vec<&Loss> {
        self.losses.iter().filter(|loss| loss.kind == kind && is_wanted(loss)).collect()
    }

    /// The rows are sorted by id, so that a message does not depend on Azure's order.
    pub fn rows_with_effect(&self, effects: &[Effect]) -> Vec<&Change> {
        let mut rows: Vec<&Change> =
            self.evidence.plan.changes.iter().filter(|row| effects.contains(&row.effect)).collect();
        rows.sort_by_key(|row| &row.resource.id);
        rows
    }

    pub fn is_classic_deployment(&self) -> bool {
        self.evidence.plan.preview != Preview::Stack
    }

    /// Returns the word `stack` or `deployment`.
    pub fn noun(&self) -> &'static str {
        if self.is_classic_deployment() { "deployment" } else { "stack" }
    }

    /// A subject for something about the stack itself. It holds the stack's id, so that an approval of it does not
    /// carry over to another stack that takes this key.
    pub fn subject(&self, what: &str) -> Subject {
        Subject::new(format!("{} {what}", self.stack.id().unwrap_or_default()).to_lowercase())
    }
}

pub struct WholeRun<'a> {
    /// The top-level policy.
    pub policy: &'a Policy,
    pub stacks: &'a [JudgedStack<'a>],
    /// How many different resources count as deleted, over all stacks.
    pub gated_deletes: usize,
    pub cost: Option<&'a Estimate>,
    pub facts: &'a RunFacts,
}
