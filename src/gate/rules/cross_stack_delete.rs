use std::collections::BTreeMap;

use super::prelude::*;

pub static RULE: Rule = Rule {
    id: "cross-stack-delete",
    default_level: Level::Block,
    page: Page {
        what_it_finds: "\
            One stack deletes a resource that another stack in the config declares or manages, or deletes the \
            parent of such a resource.\n\n\
            When something is deleted, the check reads the resource lists of the other stacks, even if the change \
            doesn't affect them. A note names the stacks that it can't read, because their variables are not set, \
            their parameters don't compile, or this identity may not see them.",
        why_it_matters: "\
            Moving a resource from one template to another looks harmless, but the old stack deletes it. Depending \
            on the order of the deploys, it is then gone or created anew without its data.",
        example: "\
            A pull request cuts a key vault out of `app.bicep` and pastes it into `platform.bicep`.",
        what_to_do: "\
            To move a resource, set `action-on-unmanage: detachAll` on the old stack in the same pull request. \
            Deploy both stacks, and then set the action back.",
    },
    check: Check::EachEvaluatedStack(check),
};

fn check(stack: &EvaluatedStack) -> Vec<Draft> {
    let deletes = stack.losses_where(LossKind::Delete, |loss| !loss.discounted);
    if deletes.is_empty() {
        return Vec::new();
    }
    let mut needed_by_stack = BTreeMap::<&str, Vec<&Loss>>::new();
    for loss in deletes {
        for other_key in stack.other_stacks.others_that_need(&loss.resource.id, stack.stack.key) {
            needed_by_stack.entry(other_key).or_default().push(loss);
        }
    }
    let advice = if stack.is_classic_deployment() {
        "Complete mode deletes all that its template lacks; use `mode: Incremental`, or a resource group of its own."
    } else {
        "To move a resource, deploy this stack once with `action-on-unmanage: detachAll`."
    };

    let mut drafts = Vec::new();
    for (other_key, lost) in needed_by_stack {
        let summary = format!("{} deletes what {} needs", stack.quoted_key(), quoted(other_key));
        let message = format!(
            "{} from under {}, which declares or manages the same or something inside. {advice}",
            will_or_may_be(&lost, "deleted"),
            quoted(other_key)
        );
        let subjects = lost.iter().map(|loss| Subject::of_loss(loss).also_concerning(other_key)).collect();
        drafts.push(Draft::new(subjects, summary, message));
    }
    drafts.extend(note_unread_stacks(stack));
    drafts
}

fn note_unread_stacks(stack: &EvaluatedStack) -> Option<Draft> {
    let mut unread = stack.evidence.unread_stacks.clone();
    unread.retain(|key| !stack.other_stacks.was_previewed(key));
    if unread.is_empty() {
        return None;
    }
    let remedy = if stack.evidence.offline.is_some() {
        "Without Azure, that takes a run with `--all`."
    } else {
        "That takes their variables and read access."
    };
    let message = format!(
        "This run can't read {}, so it did not check whether the deletes reach into them. {remedy}",
        listed(unread)
    );
    let draft = Draft::new(vec![stack.subject("unread")], "other stacks were not read".to_owned(), message);
    Some(draft.at_most(Level::Note))
}
