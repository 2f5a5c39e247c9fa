//! What a rule has to say.

use super::{Item, Loss, LossKind};
use crate::policy::{Level, Policy, Rule};

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    /// A few words for the headline.
    pub summary: String,
    /// What will happen, and what to do about it.
    pub message: String,
    /// The message for a reader who has just seen the table of losses.
    pub brief: String,
    /// What an approval would be bound to, each with the key of its stack.
    pub items: Vec<(String, Item)>,
    pub approved: bool,
}

impl Finding {
    pub fn blocks(&self) -> bool {
        self.level == Level::Block && !self.approved
    }
}

pub struct Message {
    pub whole: String,
    pub brief: String,
}

impl From<String> for Message {
    fn from(whole: String) -> Self {
        Self { brief: whole.clone(), whole }
    }
}

/// Collects one stack's findings, or the run's, at the levels that a policy gives them.
pub struct Findings<'a> {
    stack: &'a str,
    policy: &'a Policy,
    found: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub fn new(stack: &'a str, policy: &'a Policy) -> Self {
        Self { stack, policy, found: Vec::new() }
    }

    /// Adds a finding about `subjects`, unless there are none.
    pub fn add(
        &mut self,
        rule: Rule,
        subjects: impl IntoIterator<Item = String>,
        summary: String,
        message: impl Into<Message>,
    ) {
        self.add_at_most(Level::Block, rule, subjects, summary, message);
    }

    pub fn add_at_most(
        &mut self,
        cap: Level,
        rule: Rule,
        subjects: impl IntoIterator<Item = String>,
        summary: String,
        message: impl Into<Message>,
    ) {
        let stack = self.stack;
        self.push(cap, rule, subjects.into_iter().map(|subject| (stack, subject)), summary, message.into());
    }

    pub fn add_across_stacks(&mut self, rule: Rule, subjects: Vec<(&str, String)>, summary: String, message: String) {
        self.push(Level::Block, rule, subjects.into_iter(), summary, message.into());
    }

    /// Worst first.
    pub fn finish(mut self) -> Vec<Finding> {
        self.found.sort_by_key(|finding| (std::cmp::Reverse(finding.level), finding.rule));
        self.found
    }

    fn push<'s>(
        &mut self,
        cap: Level,
        rule: Rule,
        subjects: impl Iterator<Item = (&'s str, String)>,
        summary: String,
        Message { whole: message, brief }: Message,
    ) {
        let level = self.policy.level(rule).min(cap);
        let items: Vec<_> =
            subjects.map(|(stack, subject)| (stack.to_owned(), Item::new(stack, rule, &subject))).collect();
        if level != Level::Off && !items.is_empty() {
            self.found.push(Finding { rule, level, summary, message, brief, items, approved: false });
        }
    }
}

/// With the kind of loss, so that an approved detach doesn't clear a delete of the same resource.
pub fn subject(loss: &Loss) -> String {
    let kind = match loss.kind {
        LossKind::Delete | LossKind::Inline => "delete",
        LossKind::Detach => "detach",
        LossKind::Protection => "deny-status",
    };
    format!("{kind} {}", loss.resource.identity())
}
