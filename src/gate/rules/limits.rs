//! Limits on how much one stack may delete or detach.

use std::collections::HashSet;

use super::{Findings, Loss, LossKind, Message, Subject, by_number, fate, subjects};
use crate::{
    plan::Effect,
    policy::Rule,
    wording::{counted, quoted},
};

pub fn max_deletes(stack: &Subject, findings: &mut Findings) {
    let (deletes, limit) = (stack.losses_where(LossKind::Delete, Loss::counts), stack.case.policy.max_deletes);
    if deletes.len() > limit {
        let count = counted(deletes.len(), "delete");
        let summary = format!("{count} in {} (limit {limit})", quoted(stack.case.key));
        let it = by_number(&deletes, "it", "them");
        let brief = format!("{count}, over the limit of {limit}. To keep {it}, put {it} back in the template.");
        let message = Message { whole: format!("{}: {brief}", fate(&deletes, "deleted")), brief };
        findings.add(Rule::MaxDeletes, subjects(&deletes), summary, message);
    }
}

pub fn max_delete_percent(stack: &Subject, findings: &mut Findings) {
    let Some(limit) = stack.case.policy.max_delete_percent else { return };
    let deletes = stack.losses_where(LossKind::Delete, Loss::counts);
    let total = match stack.evidence.managed().len() {
        0 => deletes.len() + surviving_rows(stack),
        managed => managed.max(deletes.len()),
    };
    let scaled = deletes.len() as f64 * 100.0;
    if scaled > limit * total as f64 {
        let share = (scaled / total as f64).ceil();
        let summary = format!("{share}% of {} is deleted (limit {limit}%)", quoted(stack.case.key));
        let message = format!(
            "The deletes are {} of the {}'s {}: {share}%, over the limit of {limit}%. Check that the template and its parameters are the right ones.",
            deletes.len(),
            stack.noun(),
            counted(total, "resource")
        );
        findings.add(Rule::MaxDeletePercent, subjects(&deletes), summary, message);
    }
}

/// Without the live stack, its size comes from the rows. Deletes that don't count are left out, so that adding one can't lower the share.
fn surviving_rows(stack: &Subject) -> usize {
    let deleted: HashSet<String> =
        stack.losses_where(LossKind::Delete, |_| true).iter().map(|loss| loss.resource.identity()).collect();
    let rows = stack.evidence.plan.changes.iter().filter(|row| {
        matches!(row.effect, Effect::Modify | Effect::Unchanged | Effect::Detach) && !row.was_unmanaged()
    });
    rows.map(|row| row.resource.identity()).filter(|identity| !deleted.contains(identity)).collect::<HashSet<_>>().len()
}

pub fn max_detaches(stack: &Subject, findings: &mut Findings) {
    let detaches = stack.losses_where(LossKind::Detach, Loss::counts);
    if let Some(limit) = stack.case.policy.max_detaches.filter(|limit| detaches.len() > *limit) {
        let count = format!("{} {}", detaches.len(), by_number(&detaches, "detach", "detaches"));
        let summary = format!("{count} in {} (limit {limit})", quoted(stack.case.key));
        let it = by_number(&detaches, "it", "them");
        let brief = format!("{count}, over the limit of {limit}. To keep {it} managed, put {it} back in the template.");
        let message = Message { whole: format!("{}: {brief}", fate(&detaches, "detached")), brief };
        findings.add(Rule::MaxDetaches, subjects(&detaches), summary, message);
    }
}
