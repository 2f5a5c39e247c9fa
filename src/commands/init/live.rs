//! Replaces the drafts' guesses with the settings of the live stacks in Azure.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{
    Init, Repository, declared,
    draft::{Draft, Keys, SUBSCRIPTION_VARIABLE, escape_variables},
    matching,
};
use crate::{
    azure::{self, ListedStack, sign_in_is_set_up, subscription_of_azure_cli},
    commands::Session,
    stack::{DenyMode, UnmanagePreset},
    text::wording::{counted, listed, quoted},
};

/// Nothing here is an error, because the guesses can stay when Azure gives no answer.
pub async fn replace_guesses(init: &Init<'_>, repository: &Repository<'_>, drafts: &mut [Draft]) {
    let session = init.session;
    let console = &session.console;
    if !sign_in_is_set_up(&session.azure.options, &session.env) {
        console.progress("Not signed in to Azure, so no settings are taken from live stacks.");
        return;
    }

    let subscription_in_variable = session.env.get("AZURE_SUBSCRIPTION_ID");
    let subscriptions = subscriptions_to_search(init, subscription_in_variable, drafts);
    if subscriptions.is_empty() {
        console.progress(
            "No subscription is known, so no settings are taken from live stacks. --subscription-id names one.",
        );
        return;
    }

    let mut stacks = list_stacks(init, &subscriptions).await;
    console.progress(&format!("Found {} in Azure.", counted(stacks.len(), "stack")));

    stacks.retain(|stack| !drafts.iter().any(|draft| is_known_to_deploy(draft, stack)));
    let mut to_match: Vec<&mut Draft> = drafts.iter_mut().filter(|it| it.is_stack() && it.is_guessed("name")).collect();
    let overlaps = declared::overlaps(init, repository, &to_match, &stacks).await;
    let pairs = matching::best_pairs(&to_match, &stacks, &overlaps);
    for pair in &pairs {
        let mut keys = keys_of(&stacks[pair.stack_index], subscription_in_variable);
        if pair.fit.is_loose() {
            for setting in keys.values_mut() {
                setting.guess = Some("from a live stack whose name does not fit this file");
            }
        }
        copy_settings(to_match[pair.draft_index], keys);
    }

    let is_matched = |index: usize| pairs.iter().any(|pair| pair.stack_index == index);
    let unmatched: Vec<&ListedStack> = (0..stacks.len()).filter(|it| !is_matched(*it)).map(|it| &stacks[it]).collect();
    if !unmatched.is_empty() {
        let names = listed(unmatched.iter().map(|stack| &stack.address.name));
        init.warn(&format!("No file was matched to {names} in Azure. Add those that this repository deploys."));
    }
}

fn subscriptions_to_search(init: &Init, subscription_in_variable: Option<&str>, drafts: &[Draft]) -> BTreeSet<String> {
    if !init.subscriptions.is_empty() {
        return init.subscriptions.iter().cloned().collect();
    }

    let mut subscriptions = BTreeSet::new();
    let current = subscription_in_variable.map(str::to_owned).or_else(|| subscription_of_azure_cli(&init.session.env));
    subscriptions.extend(current);
    for draft in drafts {
        if let Some(id) = draft.text("subscription-id")
            && !id.contains('$')
        {
            subscriptions.insert(id.to_owned());
        }
    }
    subscriptions
}

async fn list_stacks(init: &Init<'_>, subscriptions: &BTreeSet<String>) -> Vec<ListedStack> {
    let mut stacks = Vec::new();
    for subscription in subscriptions {
        let listing = add_stacks_in(init.session, subscription, &mut stacks);
        if let Err(error) = azure::with_timeout(init.timeout, listing).await {
            let context = format!("not every stack in {} could be listed, so guesses stand in", quoted(subscription));
            init.session.warn(&error.context(context));
        }
    }
    stacks
}

/// Adds the stacks that could be listed, even when it returns an error about the others.
async fn add_stacks_in(session: &Session, subscription: &str, stacks: &mut Vec<ListedStack>) -> Result<()> {
    ensure!(uuid::Uuid::parse_str(subscription).is_ok(), "it is not a subscription's id");
    let (found, failure) = session.azure.arm()?.stacks_in_subscription(subscription).await;
    stacks.extend(found);
    match failure {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

fn is_known_to_deploy(draft: &Draft, stack: &ListedStack) -> bool {
    !draft.is_guessed("name") && draft.text("name").is_some_and(|name| name.eq_ignore_ascii_case(&stack.address.name))
}

/// What a deploy states stays, because the next deploy goes by that and not by the last one.
pub fn copy_settings(draft: &mut Draft, mut keys: Keys) {
    draft.keys.retain(|key, setting| setting.guess.is_none() || !["type", "scope"].contains(&key.as_str()));
    let is_stated = |key: &str| draft.keys.contains_key(key) && !draft.is_guessed(key);
    let states_action = is_stated("action-on-unmanage") || is_stated("action-on-unmanage-resources");
    keys.retain(|key, _| {
        !is_stated(key) && !(states_action && (key.starts_with("action-on-") || key.starts_with("deny-")))
    });
    if !states_action {
        draft.keys.retain(|key, _| !key.starts_with("action-on-"));
    }
    draft.keys.extend(keys);
}

pub fn keys_of(stack: &ListedStack, subscription_in_variable: Option<&str>) -> Keys {
    let mut draft = Draft::default();
    draft.guess("name", escape_variables(&stack.address.name), "the live stack that fits this file best");
    copy_scope(&mut draft, stack, subscription_in_variable);
    copy_action_on_unmanage(&mut draft, stack);
    copy_deny_settings(&mut draft, stack);
    draft.keys
}

fn copy_scope(draft: &mut Draft, stack: &ListedStack, subscription_in_variable: Option<&str>) {
    let subscription = stack.address.scope.subscription();
    if subscription == subscription_in_variable {
        draft.set("subscription-id", SUBSCRIPTION_VARIABLE);
    } else {
        draft.set("subscription-id", subscription);
    }

    if let Some(group) = matching::resource_group_of(stack) {
        draft.set("resource-group-name", escape_variables(group));
        return;
    }

    draft.set("scope", "subscription");
    if let Some(location) = &stack.location {
        draft.set("location", escape_variables(location));
    }
    if let Some(deployment_scope) = &stack.deployment_scope
        && !deployment_scope.eq_ignore_ascii_case(&stack.address.scope.id())
    {
        draft.set("deployment-scope", escape_variables(deployment_scope));
    }
}

fn copy_action_on_unmanage(draft: &mut Draft, stack: &ListedStack) {
    let Some(actions) = stack.live.unmanage else { return };
    if let Some(preset) = UnmanagePreset::of(actions) {
        draft.set("action-on-unmanage", preset.to_string());
    } else {
        draft.set("action-on-unmanage-resources", actions.resources.to_string());
        draft.set("action-on-unmanage-resourcegroups", actions.resource_groups.to_string());
        draft.set("action-on-unmanage-managementgroup", actions.management_groups.to_string());
    }
}

fn copy_deny_settings(draft: &mut Draft, stack: &ListedStack) {
    let Some(deny) = &stack.live.deny_settings else { return };
    if deny.mode == DenyMode::None {
        return;
    }

    draft.set("deny-settings-mode", deny.mode.to_string());
    if !deny.excluded_actions.is_empty() {
        draft.set("deny-settings-excluded-actions", escaped_list(&deny.excluded_actions));
    }
    if !deny.excluded_principals.is_empty() {
        draft.set("deny-settings-excluded-principals", escaped_list(&deny.excluded_principals));
    }
    if deny.apply_to_child_scopes {
        draft.set("deny-settings-apply-to-child-scopes", true);
    }
}

fn escaped_list(items: &[String]) -> Value {
    items.iter().map(|item| escape_variables(item)).collect()
}
