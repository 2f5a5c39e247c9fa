//! Finds the stacks that are tied to the selected ones by `depends-on` or `parameters-from`.

use std::collections::HashSet;

use super::{SelectedStack, Selection};
use crate::config::{Config, Stack};

/// `wanted_keys` are those that the flags let the run select.
pub(super) fn add_linked_stacks(
    selection: &mut Selection,
    config: &Config,
    wanted_keys: &HashSet<String>,
    with_causes: &dyn Fn(&Stack) -> SelectedStack,
) {
    let order = &config.deploy_order;
    let read_keys = config.keys_with_read_outputs();
    let is_read = |stack: &&Stack| read_keys.contains(&stack.key.to_lowercase());
    let is_affected = |stack: &&Stack| !with_causes(stack).causes.is_empty();
    let affected_keys = config.stacks.iter().filter(is_read).filter(is_affected).map(|stack| stack.key.as_str());
    let downstream = order.dependents_of(affected_keys);

    let selected_keys: HashSet<&str> = selection.stacks.iter().map(|selected| selected.stack.key.as_str()).collect();
    for stack in &config.stacks {
        let is_candidate = wanted_keys.contains(&stack.key) && !selected_keys.contains(stack.key.as_str());
        if is_candidate && stack.keys.links().next().is_some() && downstream.contains(stack.key.to_lowercase().as_str())
        {
            selection.possible_dependents.push(with_causes(stack));
        }
    }

    let all = selection.stacks.iter().chain(&selection.possible_dependents);
    let upstream_keys = order.upstreams_of(all.map(|selected| selected.stack.key.as_str()));
    for stack in &config.stacks {
        let is_selected_and_read = selected_keys.contains(stack.key.as_str()) && is_read(&stack);
        if is_selected_and_read || upstream_keys.contains(stack.key.to_lowercase().as_str()) {
            selection.upstreams.push(with_causes(stack));
        }
    }
}
