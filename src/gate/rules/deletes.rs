//! What particular deletes and detaches mean.

use std::collections::{HashMap, HashSet};

use super::{Findings, Loss, LossKind, Subject, by_number, fate, fate_then, names, subjects};
use crate::{
    gate::{Route, catalog},
    plan::{Effect, Preview, ancestors},
    policy::{Level, Rule},
    wording::{counted, listed, quoted},
};

pub fn protect(stack: &Subject, findings: &mut Findings) {
    for (kind, participle) in
        [(LossKind::Delete, "deleted"), (LossKind::Inline, "removed"), (LossKind::Detach, "detached")]
    {
        let lost = stack.losses_where(kind, |loss| loss.protected);
        let summary =
            format!("{} {participle} in {}", counted(lost.len(), "protected resource"), quoted(stack.case.key));
        let it = by_number(&lost, "it", "them");
        let rest = format!(
            ", and `protect` covers {it} or something in {it}. Restore the template, or have the loss approved."
        );
        findings.add(Rule::Protect, subjects(&lost), summary, fate_then(&lost, participle, &rest));
    }
}

pub fn group_contents(stack: &Subject, findings: &mut Findings) {
    let groups = stack.losses_where(LossKind::Delete, |loss| loss.resource.is_group());
    if groups.is_empty() {
        return;
    }
    let rows = stack
        .evidence
        .plan
        .changes
        .iter()
        .filter(|row| !row.was_unmanaged() && row.effect != Effect::Ignored)
        .map(|row| row.resource.identity());
    let managed: HashSet<String> =
        rows.chain(stack.evidence.managed().iter().map(|managed| managed.id.to_lowercase())).collect();
    let strangers = stack.losses_where(LossKind::Delete, |loss| {
        loss.route == Route::Group && !managed.contains(&loss.resource.identity())
    });
    for group in groups {
        let identity = group.resource.identity();
        let summary = format!("resource group {} is deleted with all that it holds", quoted(&group.resource.name));
        let opening = format!("Resource group {}", fate(&[group], "deleted"));
        if !stack.evidence.group_contents.contains_key(&identity) {
            let message = format!(
                "{opening} with everything in it, and its contents are unknown. Run `whatif-gate check` to have them listed, or look in Azure."
            );
            findings.add(Rule::GroupContents, [format!("unknown {identity}")], summary, message);
            continue;
        }
        let inside: Vec<&Loss> = strangers
            .iter()
            .copied()
            .filter(|loss| ancestors(&loss.resource.identity()).any(|ancestor| ancestor == identity))
            .collect();
        let message = format!(
            "{opening}, and with it {} that the stack never managed: {}. Move out what must survive, or keep the group in the template.",
            counted(inside.len(), "resource"),
            names(&inside)
        );
        findings.add(Rule::GroupContents, subjects(&inside), summary, message);
    }
}

pub fn data_loss(stack: &Subject, findings: &mut Findings) {
    let lost = stack.losses_where(LossKind::Delete, |loss| loss.holds_data);
    let lost_types: HashSet<String> = lost.iter().map(|loss| loss.resource.resource_type.to_lowercase()).collect();
    let creates =
        stack.evidence.plan.changes.iter().filter(|row| {
            row.effect == Effect::Create && lost_types.contains(&row.resource.resource_type.to_lowercase())
        });
    let mut successors: Vec<&String> = creates.map(|row| &row.resource.name).collect();
    successors.sort();
    let advice = match successors.as_slice() {
        [] => "Back the data up first, if it is still needed.".to_owned(),
        _ => format!(
            "This looks like a rename to {}, which would start empty: keep the old name, or move the data first.",
            listed(successors)
        ),
    };
    let message =
        fate_then(&lost, "deleted", &format!(", with the data in {}. {advice}", by_number(&lost, "it", "them")));
    findings.add(Rule::DataLoss, subjects(&lost), format!("data is deleted in {}", quoted(stack.case.key)), message);
}

pub fn inline_delete(stack: &Subject, findings: &mut Findings) {
    for (discounted, cap) in [(false, Level::Block), (true, Level::Warn)] {
        let removed = stack.losses_where(LossKind::Inline, |loss| loss.discounted == discounted);
        let summary = format!("{} removed in {}", counted(removed.len(), "inline resource"), quoted(stack.case.key));
        let it = by_number(&removed, "it", "them");
        let advice = match discounted {
            false => format!("To keep {it}, list {it} in the parent's array."),
            true => format!("The template seems to declare {it} another way; check that it does."),
        };
        let message =
            fate_then(&removed, "removed", &format!(", which Azure reports only as a modify of the parent. {advice}"));
        findings.add_at_most(cap, Rule::InlineDelete, subjects(&removed), summary, message);
    }
}

pub fn orphaned(stack: &Subject, findings: &mut Findings) {
    let deleted: HashSet<String> = stack
        .losses_where(LossKind::Delete, |loss| !loss.potential)
        .iter()
        .map(|loss| loss.resource.identity())
        .collect();
    // What another stack declares is moving there, not being left behind.
    let is_left = |loss: &Loss| {
        !deleted.contains(&loss.resource.identity())
            && !stack.keepers.is_declared_elsewhere(stack.case.key, &loss.resource)
    };
    let left = stack.losses_where(LossKind::Detach, |loss| !loss.discounted && is_left(loss));
    let summary = format!("{} left unmanaged by {}", counted(left.len(), "resource"), quoted(stack.case.key));
    let it = by_number(&left, "it", "them");
    let rest = format!(
        ", and left running in Azure with no stack to manage {it}. Delete {it} by hand, or add {it} to another stack."
    );
    findings.add(Rule::Orphaned, subjects(&left), summary, fate_then(&left, "detached", &rest));
}

pub fn delete_will_fail(stack: &Subject, findings: &mut Findings) {
    let deletes = stack.losses_where(LossKind::Delete, |loss| !loss.discounted && loss.route != Route::Group);
    let summary = || format!("a delete in {} will fail", quoted(stack.case.key));
    let deleted: HashMap<String, &Loss> = deletes.iter().map(|loss| (loss.resource.identity(), *loss)).collect();

    for lock in stack.evidence.locks.iter().filter(|lock| !lock.level.eq_ignore_ascii_case("NotSpecified")) {
        let scope = lock.scope.to_lowercase();
        let own_id = format!("{scope}/providers/microsoft.authorization/locks/{}", lock.name.to_lowercase());
        // A lock holds what is below it, and stops the delete of anything above it.
        let is_held = |loss: &&Loss| {
            let identity = loss.resource.identity();
            identity != own_id
                && (identity == scope
                    || ancestors(&identity).any(|above| above == scope)
                    || ancestors(&scope).any(|above| above == identity))
        };
        let held: Vec<&Loss> = deletes.iter().copied().filter(is_held).collect();
        let advice = if deleted.contains_key(&own_id) {
            "The lock leaves the template too, so deploy its removal first"
        } else {
            "Remove the lock first, or keep what it covers"
        };
        let message = format!(
            "The {} lock {} stops the delete of {}, so the deploy will fail. {advice}.",
            quoted(&lock.level),
            quoted(&lock.name),
            names(&held)
        );
        findings.add(Rule::DeleteWillFail, subjects(&held), summary(), message);
    }

    let is_stack = stack.evidence.plan.preview == Preview::Stack;
    let undeletable: Vec<&Loss> =
        deletes.iter().copied().filter(|loss| is_stack && catalog::stacks_cannot_delete(&loss.resource)).collect();
    let message = format!(
        "Stacks can't delete Key Vault secrets, so the deploy will fail at {}. Set `resources-without-delete-support: detach`, and delete by hand.",
        names(&undeletable)
    );
    findings.add(Rule::DeleteWillFail, subjects(&undeletable), summary(), message);

    if stack.evidence.locks_unread {
        let message =
            "The locks could not be read, so one may still stop a delete. Grant `Microsoft.Authorization/locks/read`."
                .to_owned();
        findings.add_at_most(Level::Note, Rule::DeleteWillFail, [stack.setting("locks")], summary(), message);
    }
}

pub fn implicit_resources(stack: &Subject, findings: &mut Findings) {
    let makers = stack.losses_where(LossKind::Delete, |loss| catalog::makes_others(&loss.resource));
    let message = format!(
        "{}. Azure made further resources for {}, such as disks or a managed group, which no stack manages or shows. Check what is left after the deploy.",
        fate(&makers, "deleted"),
        by_number(&makers, "it", "them")
    );
    findings.add(
        Rule::ImplicitResources,
        subjects(&makers),
        format!("a delete in {} reaches unmanaged resources", quoted(stack.case.key)),
        message,
    );
}
