use super::prelude::*;
use crate::plan::Live;

pub static RULE: Rule = Rule {
    id: "stack-missing",
    default_level: Level::Block,
    page: Page {
        what_it_finds: "\
            Azure has no stack with this name in this scope, or has no such resource group.\n\n\
            The rule only warns when the change adds the stack to the config and the stack would take over no \
            existing resource. That doesn't hold for the change that adds the config itself, if the stack's files were \
            there before. It also only warns for a result that `report` reads from a file.\n\n\
            It also fires when the change turns a stack, or a deployment in Complete mode, into an Incremental \
            deployment, because that preview can't show deletes.",
        why_it_matters: "\
            Azure previews a mistyped name as a new stack, and a new stack deletes nothing. The check would pass \
            while the real deploy deletes.",
        example: "\
            The config says `name: shop-prod`, and the deploy uses `shop-production`.",
        what_to_do: "\
            Make the name, the resource group and the subscription in the config match the deploy. `whatif-gate \
            doctor` suggests the nearest live stack. If the stack really is new, have a maintainer approve it \
            once.",
    },
    check: Check::EachEvaluatedStack(check),
};

fn check(stack: &EvaluatedStack) -> Vec<Draft> {
    check_exists(stack).into_iter().chain(check_still_shows_deletes(stack)).collect()
}

fn check_exists(stack: &EvaluatedStack) -> Option<Draft> {
    let group_is_missing = match stack.evidence.live {
        Live::GroupMissing => true,
        Live::Missing => false,
        Live::NotRead if stack.evidence.plan.never_deployed => false,
        Live::NotRead | Live::Found(_) => return None,
    };
    let id = stack.stack.id().unwrap_or_default();
    let (_, name) = id.type_and_name();
    let name = if name.is_empty() || stack.is_classic_deployment() { stack.quoted_key() } else { quoted(name) };
    let scope = quoted(id.scope_name());
    // The report has a notice of its own for that.
    if stack.evidence.awaits_upstream() && stack.stack.is_new {
        return None;
    }
    let fact = if group_is_missing {
        format!("Azure has no resource group {scope}, so nothing in {name} could be previewed")
    } else {
        format!("Azure has no stack {name} in {scope}")
    };

    let mut taken_over = stack.rows_with_effect(&[Effect::Modify, Effect::Unchanged]);
    taken_over.retain(|row| !row.from_template);
    let is_really_new = stack.stack.is_new && taken_over.is_empty();
    let advice = if is_really_new && group_is_missing {
        format!(". The {} is new in this change; create the group before it is deployed.", stack.noun())
    } else if is_really_new {
        ". It is new in this change, and the deploy will create it.".to_owned()
    } else if !taken_over.is_empty() {
        let names = names_of_rows(&taken_over);
        format!(", yet it would take over {names} from whatever manages that now. Check the name and scope.")
    } else if stack.is_classic_deployment() {
        ". Check `resource-group-name` and `subscription-id`, or create the group.".to_owned()
    } else {
        ", and a mistyped name would show no deletes. Check the name and scope.".to_owned()
    };

    let summary = format!("{} is not in Azure", stack.quoted_key());
    let draft = Draft::new(vec![stack.subject("missing")], summary, fact + &advice);
    // Without a config, nothing tells whether the stack is meant to be new.
    let has_no_config = stack.stack.settings.is_none();
    Some(if is_really_new || has_no_config { draft.at_most(Level::Warn) } else { draft })
}

fn check_still_shows_deletes(stack: &EvaluatedStack) -> Option<Draft> {
    if !stack.stack.becomes_incremental {
        return None;
    }
    let key = stack.quoted_key();
    let message = format!(
        "The change makes {key} a classic deployment in Incremental mode, whose preview can't show deletes. If your deploy still deletes, restore its `type` and `mode`."
    );
    Some(Draft::new(vec![stack.subject("incremental")], format!("{key} is no longer checked for deletes"), message))
}
