//! What a rule has to say, and what an approval of it would be bound to.

use super::{Loss, RiskInResource, approval::BlockedItem, rules::Rule};
use crate::{plan::Change, text::choice::use_value_names};

/// The weakest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Level {
    Off,
    Note,
    Warn,
    Block,
}
use_value_names!(Level);

#[derive(Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    /// For one of the user's own checks, this is its id, which is shown in place of the rule's.
    pub check_id: Option<String>,
    pub level: Level,
    /// A few words for the headline.
    pub summary: String,
    /// What will happen, and what to do about it whether or not it is intended.
    pub message: String,
    /// The message for a reader who has just seen the table of losses, and so needs no names.
    pub brief: String,
    /// How to avoid what will happen. It follows the message until an approval says that it is intended.
    pub remedy: Option<String>,
    pub items: Vec<BlockedItem>,
    pub risks: Vec<RiskInResource>,
    pub approved: bool,
}

impl Finding {
    pub fn shown_rule(&self) -> &str {
        self.check_id.as_deref().unwrap_or(self.rule.id)
    }

    pub fn blocks(&self) -> bool {
        self.level == Level::Block && !self.approved
    }
}

/// A finding as a rule's check returns it. The policy then gives it its level.
pub struct Draft {
    subjects: Vec<Subject>,
    summary: String,
    message: String,
    brief: Option<String>,
    remedy: Option<String>,
    highest_level: Level,
    risks: Vec<RiskInResource>,
}

impl Draft {
    /// `summary` goes into the headline. In both texts, a name from outside stands between backticks.
    pub fn new(subjects: Vec<Subject>, summary: String, message: String) -> Self {
        Self { subjects, summary, message, brief: None, remedy: None, highest_level: Level::Block, risks: Vec::new() }
    }

    pub fn with_brief(self, brief: String) -> Self {
        Self { brief: Some(brief), ..self }
    }

    /// `remedy` says how to avoid what will happen. An approved run leaves it out.
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()).filter(|remedy| !remedy.is_empty()), ..self }
    }

    /// The report lists these in its table of risks.
    pub(super) fn with_risks(self, risks: Vec<RiskInResource>) -> Self {
        Self { risks, ..self }
    }

    /// Keeps the finding at this level, even where the policy gives its rule a higher one.
    pub fn at_most(self, highest_level: Level) -> Self {
        Self { highest_level, ..self }
    }

    /// `stack_key` is empty for a finding about the whole run.
    pub(super) fn into_finding(self, rule: &'static Rule, level: Level, stack_key: &str) -> Finding {
        let item = |subject: Subject| BlockedItem::new(rule, stack_key, subject);
        Finding {
            rule,
            check_id: None,
            level: level.min(self.highest_level),
            summary: self.summary,
            brief: self.brief.unwrap_or_else(|| self.message.clone()),
            message: self.message,
            remedy: self.remedy,
            items: self.subjects.into_iter().map(item).collect(),
            risks: self.risks,
            approved: false,
        }
    }
}

/// One thing that a finding is about, such as a deleted resource or a weakened setting.
///
/// An approval is bound to the hash of `text`. So the text must not depend on the order of the rows or on the letter
/// case of an id, and it may never change once it has been released.
#[derive(Default)]
pub struct Subject {
    pub(super) text: String,
    /// An approval of something potential must not clear it once it is definite.
    pub(super) potential: bool,
    /// It is set when a finding about the whole run is about something in one stack.
    pub(super) stack_key: Option<String>,
    /// The approvers of this stack must agree too. It is no part of the approval's code.
    pub(super) other_stack_key: Option<String>,
    pub(super) resource_name: Option<String>,
    /// Whether the base commit would cause this too, if that is known.
    pub(super) pending: Option<bool>,
    /// An approval of this amount also covers a smaller one.
    pub(super) amount: Option<u32>,
}

impl Subject {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The amount is what this change itself causes, and is rounded up to a whole number.
    pub fn up_to(text: String, amount: f64) -> Self {
        Self { amount: Some(amount.ceil() as u32), pending: Some(false), ..Self::new(text) }
    }

    pub fn of_loss(loss: &Loss) -> Self {
        Self {
            text: loss.kind_and_id(),
            potential: loss.potential,
            stack_key: None,
            other_stack_key: None,
            resource_name: Some(loss.resource.name.clone()),
            pending: loss.pending,
            amount: None,
        }
    }

    pub fn of_losses(losses: &[&Loss]) -> Vec<Self> {
        losses.iter().map(|loss| Self::of_loss(loss)).collect()
    }

    /// `what` tells these subjects from the rule's others about the same resources.
    pub fn of_rows(what: &str, rows: &[&Change]) -> Vec<Self> {
        let of_row = |row: &&Change| Self {
            potential: row.potential,
            pending: row.pending,
            ..Self::new(format!("{what} {}", row.resource.id.normalized()))
        };
        rows.iter().map(of_row).collect()
    }

    pub fn potential_if(self, potential: bool) -> Self {
        Self { potential, ..self }
    }

    pub fn also_concerning(self, key: &str) -> Self {
        Self { other_stack_key: Some(key.to_owned()), ..self }
    }

    pub fn in_stack(self, key: &str) -> Self {
        Self { stack_key: Some(key.to_owned()), ..self }
    }
}
