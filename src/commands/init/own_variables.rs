//! Gives each environment variables of its own, where its stacks would otherwise share one with another environment.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{
    draft::{Draft, SUBSCRIPTION_VARIABLE, Setting},
    file_facts::FileFacts,
    translation::{OWN_VARIABLE, for_environment},
};

const SUBSCRIPTION: &str = "AZURE_SUBSCRIPTION_ID";

pub fn separate_environments(drafts: &mut [Draft], facts: &mut FileFacts) {
    let needed: Vec<BTreeSet<String>> = drafts.iter().map(|draft| variables_without_source(draft, facts)).collect();
    let mut environments_by_variable = BTreeMap::<&String, BTreeSet<String>>::new();
    for (draft, variables) in drafts.iter().zip(&needed) {
        for variable in variables {
            environments_by_variable
                .entry(variable)
                .or_default()
                .extend(draft.environment.as_deref().map(str::to_lowercase));
        }
    }

    for (draft, variables) in drafts.iter_mut().zip(&needed) {
        let Some(environment) = draft.environment.clone() else { continue };
        for variable in variables.iter().filter(|variable| environments_by_variable[variable].len() > 1) {
            let own_variable = format!("${{{}}}", for_environment(variable, &environment));
            if variable == SUBSCRIPTION && has_guessed_subscription(draft) {
                draft.guess("subscription-id", own_variable, "set this variable, or write the id");
            } else {
                let env = draft.keys.entry("env".to_owned()).or_insert(Setting { value: json!({}), guess: None });
                env.value[variable] = own_variable.into();
                env.guess.get_or_insert(OWN_VARIABLE);
            }
        }
    }
}

fn has_guessed_subscription(draft: &Draft) -> bool {
    draft.is_guessed("subscription-id") && draft.text("subscription-id") == Some(SUBSCRIPTION_VARIABLE)
}

/// Lists the variables that the draft needs, and about whose values no deploy tells anything.
fn variables_without_source(draft: &Draft, facts: &mut FileFacts) -> BTreeSet<String> {
    let inputs = facts.inputs(draft);
    let required = inputs.variables.iter().filter(|read| !read.has_default).filter_map(|read| read.name());
    let is_set = |name: &&str| draft.keys.get("env").is_some_and(|env| env.value.get(name).is_some());
    let mut variables: BTreeSet<String> = required.filter(|name| !is_set(name)).map(str::to_owned).collect();
    if has_guessed_subscription(draft) {
        variables.insert(SUBSCRIPTION.to_owned());
    }
    variables
}
