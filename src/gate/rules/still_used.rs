use std::collections::BTreeMap;

use super::prelude::*;

/// A shared resource may have hundreds of users.
const MOST_USERS_NAMED: usize = 3;

pub static RULE: Rule = Rule {
    id: "still-used",
    default_level: Level::Warn,
    page: Page {
        what_it_finds: "\
            A deleted resource is referred to by something that stays.\n\n\
            The check reads the templates of the same stack, of the other selected stacks, and of every stack that \
            depends on this one through `depends-on` or `parameters-from`. It finds the resource's id in a property \
            or an output, `existing` declarations, calls of `reference` and `list*`, and children of the resource. \
            It doesn't find a name that is only part of a text, such as a host name.",
        why_it_matters: "\
            Azure refuses some of these deletes, and the deploy then fails. It carries out the others, and what \
            refers to the resource breaks at once or at its next deploy.",
        example: "\
            A pull request removes a Log Analytics workspace from `platform.bicep`, while a site in `app.bicep` still \
            sends its logs there.",
        what_to_do: "\
            Remove the reference first, or keep the resource. To hand a resource over and keep it, deploy its stack \
            once with `action-on-unmanage: detachAll`.",
    },
    check: Check::EachEvaluatedStack(check),
};

fn check(stack: &EvaluatedStack) -> Vec<Draft> {
    let is_deleted = |loss: &&Loss| matches!(loss.kind, LossKind::Delete | LossKind::InlineDelete) && !loss.discounted;
    let deletes: Vec<&Loss> = stack.losses.iter().filter(is_deleted).collect();
    let mut losses_by_users = BTreeMap::<String, Vec<&Loss>>::new();
    for &loss in &deletes {
        let users = users_of(loss, stack);
        if !users.is_empty() {
            losses_by_users.entry(named(users)).or_default().push(loss);
        }
    }

    let mut drafts = Vec::new();
    for (users, lost) in losses_by_users {
        let summary = format!("{} deletes what is still used", stack.quoted_key());
        let advice = format!(
            ", but {} still used by {users}. Remove the reference first, or keep what it refers to.",
            if lost.len() == 1 { "it is" } else { "they are" }
        );
        drafts.push(Draft::new(Subject::of_losses(&lost), summary, will_or_may_be(&lost, "deleted") + &advice));
    }
    let unread = &stack.evidence.links.unread_dependents;
    if !deletes.is_empty() && !unread.is_empty() {
        let message = format!(
            "This run can't compile {}, so it did not check whether the deleted resources are used there.",
            listed(unread)
        );
        let draft = Draft::new(vec![stack.subject("unread")], "dependent stacks were not read".to_owned(), message);
        drafts.push(draft.at_most(Level::Note));
    }
    drafts
}

fn users_of(loss: &Loss, stack: &EvaluatedStack) -> Vec<String> {
    let (id, own_key) = (&loss.resource.id, stack.stack.key);
    // A resource that moves to another stack is the subject of `cross-stack-delete`.
    let other_owners = stack.other_stacks.others_that_need(id, own_key);
    let mut phrases = Vec::new();
    for (key, users) in stack.other_stacks.users_of(id).into_iter().flatten() {
        if *key == own_key {
            phrases.extend(users.iter().map(|user| user.to_string()));
        } else if !other_owners.contains(key) {
            phrases.extend(users.iter().map(|user| format!("{user} of {}", quoted(key))));
        }
    }
    phrases
}

fn named(mut users: Vec<String>) -> String {
    if users.len() > MOST_USERS_NAMED + 1 {
        let more = users.split_off(MOST_USERS_NAMED).len();
        users.push(format!("{more} more"));
    }
    joined(users)
}
