//! Checks that Azure has a stack, and that it was last deployed with the config's action-on-unmanage and deny settings.

use std::collections::BTreeSet;

use super::{Finding, Level, ResolvedStack, similar_stacks::SimilarStacks};
use crate::{
    azure::Arm,
    plan::{Live, LiveStack},
    stack::{Address, DenyMode, DenySettings, Settings},
    text::wording::{counted, quoted},
};

pub async fn check(arm: &Arm, similar_stacks: &SimilarStacks<'_>, resolved: &ResolvedStack<'_>) -> Finding {
    let address = &resolved.settings.address;
    let key = quoted(&resolved.stack.key);
    let problem = match arm.live_stack(address).await {
        Ok(Live::Found(live)) => return check_live_stack(&key, &live, &resolved.settings),
        Ok(Live::GroupMissing) => format!("{key}: Azure has no such resource group"),
        Ok(Live::Missing | Live::NotRead) => format!("{key}: Azure has no stack {} here", quoted(&address.name)),
        Err(error) => {
            let fix = "Check the stack's scope in the config, and that the identity is of its tenant and may read it.";
            return Finding::new(Level::Failed, error.context(format!("{key} can't be read")), fix);
        }
    };

    // Azure names a stack's own deployments after it with a suffix, so the exact name means a classic deploy.
    if arm.classic_deployment_exists(&address.scope, &address.name).await.unwrap_or(false) {
        let problem = format!("{problem}, but it has a classic deployment of that name");
        return Finding::new(Level::Failed, problem, "If your deploy makes no stack, write `type: deployment`.");
    }

    let fix =
        "Correct its name and scope in the config, as a wrong one would show no deletes. If it is new, deploy it once.";
    match similar_stacks.most_like(address).await {
        Some(similar) => Finding::new(Level::Failed, problem, format!("{} {fix}", suggestion(&similar, address))),
        None => Finding::new(Level::Failed, problem, fix),
    }
}

fn check_live_stack(quoted_key: &str, live: &LiveStack, settings: &Settings) -> Finding {
    let mut differences = Vec::new();
    if live.unmanage.is_some() && live.unmanage != settings.unmanage() {
        differences.push("another action-on-unmanage");
    }
    if live.deny_settings.as_ref().zip(settings.deny()).is_some_and(|(live, configured)| !deny_alike(live, configured))
    {
        differences.push("other deny settings");
    }
    if !differences.is_empty() {
        let problem =
            format!("{quoted_key} exists, and was last deployed with {} than the config's", differences.join(" and "));
        let fix = "Give the config the value that your deploy uses, or the preview will differ from the deploy.";
        return Finding::new(Level::Warning, problem, fix);
    }
    Finding::ok(format!("{quoted_key} exists, and manages {}", counted(live.resources.len(), "resource")))
}

/// The other settings mean nothing without a mode.
fn deny_alike(one: &DenySettings, other: &DenySettings) -> bool {
    let as_set = |items: &[String]| BTreeSet::from_iter(items.iter().map(|item| item.to_lowercase()));
    let details =
        |it: &DenySettings| (it.apply_to_child_scopes, as_set(&it.excluded_principals), as_set(&it.excluded_actions));
    one.mode == other.mode && (one.mode == DenyMode::None || details(one) == details(other))
}

fn suggestion(similar: &Address, wanted: &Address) -> String {
    if similar.scope == wanted.scope {
        format!("Did you mean {}?", quoted(&similar.name))
    } else {
        format!("Did you mean {} in {}?", quoted(&similar.name), quoted(similar.scope.id()))
    }
}
