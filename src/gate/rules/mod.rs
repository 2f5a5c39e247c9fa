//! The rules. Each is a function that reads a [`Subject`] and adds to [`Findings`].

mod across_stacks;
mod certainty;
mod deletes;
mod limits;
mod repository;
mod settings;

pub use self::{
    across_stacks::{Keepers, max_total_deletes},
    repository::check as check_repository,
};
use super::{
    Case, Loss, LossKind,
    finding::{Findings, Message, subject},
};
use crate::{
    plan::{Evidence, Preview},
    wording::{counted, listed},
};

const STACK_RULES: &[fn(&Subject, &mut Findings)] = &[
    limits::max_deletes,
    limits::max_delete_percent,
    limits::max_detaches,
    deletes::protect,
    deletes::group_contents,
    deletes::data_loss,
    deletes::inline_delete,
    deletes::orphaned,
    deletes::delete_will_fail,
    deletes::implicit_resources,
    across_stacks::cross_stack_delete,
    settings::deny_weakened,
    settings::settings_changed,
    certainty::stack_missing,
    certainty::stack_out_of_sight,
    certainty::unknown_change,
    certainty::unpredictable,
    certainty::record_mismatch,
    certainty::unset_variable,
];

/// An evaluated stack.
pub struct Subject<'a> {
    pub case: &'a Case<'a>,
    pub evidence: &'a Evidence,
    pub losses: &'a [Loss],
    pub keepers: &'a Keepers<'a>,
}

impl Subject<'_> {
    fn losses_where(&self, kind: LossKind, wanted: impl Fn(&Loss) -> bool) -> Vec<&Loss> {
        self.losses.iter().filter(|loss| loss.kind == kind && wanted(loss)).collect()
    }

    fn is_classic(&self) -> bool {
        self.evidence.plan.preview != Preview::Stack
    }

    fn noun(&self) -> &'static str {
        if self.is_classic() { "deployment" } else { "stack" }
    }

    /// Binds an approval of one of the stack's settings to this very stack.
    fn setting(&self, setting: &str) -> String {
        format!("{} {setting}", self.case.stack_id().unwrap_or_default()).to_lowercase()
    }
}

pub fn check_stack(case: &Case, losses: &[Loss], keepers: &Keepers, findings: &mut Findings) {
    // These two need only the config, and may be why Azure refused the stack.
    settings::unsupported_setup(case, findings);
    settings::unprotected_group(case, findings);
    if let Some(evidence) = case.outcome.evidence() {
        let subject = Subject { case, evidence, losses, keepers };
        STACK_RULES.iter().for_each(|rule| rule(&subject, findings));
    }
}

fn subjects(losses: &[&Loss]) -> Vec<String> {
    losses.iter().map(|loss| subject(loss)).collect()
}

fn names(losses: &[&Loss]) -> String {
    listed(losses.iter().map(|loss| &loss.resource.name))
}

/// "`a` will be deleted, and `b` may be".
fn fate(losses: &[&Loss], participle: &str) -> String {
    fate_of(losses, participle, names)
}

/// Their fate, and then `rest`. The brief counts them where there are several.
fn fate_then(losses: &[&Loss], participle: &str, rest: &str) -> Message {
    let count = |losses: &[&Loss]| if losses.len() > 1 { counted(losses.len(), "resource") } else { names(losses) };
    Message { whole: fate(losses, participle) + rest, brief: fate_of(losses, participle, count) + rest }
}

fn fate_of(losses: &[&Loss], participle: &str, name: fn(&[&Loss]) -> String) -> String {
    let (potential, definite): (Vec<&Loss>, Vec<&Loss>) = losses.iter().partition(|loss| loss.potential);
    match (definite.is_empty(), potential.is_empty()) {
        (false, true) => format!("{} will be {participle}", name(&definite)),
        (false, false) => format!("{} will be {participle}, and {} may be", name(&definite), name(&potential)),
        (true, _) => format!("{} may be {participle}", name(&potential)),
    }
}

/// Picks the wording for one thing or for several.
fn by_number<'a, T>(things: &[T], one: &'a str, several: &'a str) -> &'a str {
    if things.len() == 1 { one } else { several }
}
