//! Decides which stacks a run previews, why, and which gate applies to each. It does no I/O.

mod base_config;
mod base_gate;
mod causes;
mod gate_changes;
mod linked;
mod named;
mod pipelines;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    rc::Rc,
};

use anyhow::Result;

use self::base_gate::BaseStacks;
pub use self::{
    base_config::BaseConfig,
    base_gate::GateFromBase,
    causes::Cause,
    named::{StackFilter, find_stack},
    pipelines::{PipelineEdit, VariableSteps, has_pipeline_path, may_set_variables},
};
use crate::{
    bicep::Inputs,
    change::ChangedFiles,
    config::{Config, Presentation, Stack},
    gate::Policy,
    stack::EntryFiles,
    text::wording::listed,
};

/// Everything that selecting depends on. `commands/selection.rs` gathers it.
pub struct Facts<'a> {
    pub config: &'a Config,
    /// It is false for a stack that is given by flags alone.
    pub has_config_file: bool,
    pub base_config: &'a BaseConfig,
    /// It is `None` when the changed files are not known, and then any file may be one.
    pub changed: Option<&'a ChangedFiles>,
    pub edits_config: bool,
    /// What each stack of either config reads in the checkout, by its entry files.
    pub inputs: &'a HashMap<EntryFiles, Rc<Inputs>>,
    /// The files among those inputs that the diff can't show, because git does not track them.
    pub generated_files: &'a BTreeSet<String>,
    pub tracked_files: &'a BTreeSet<String>,
    pub pipeline_edits: &'a [PipelineEdit],
}

/// What the flags ask for.
pub struct Request<'a> {
    pub filter: StackFilter<'a>,
    /// Every stack that the filter leaves is taken, whether or not the change affects it.
    pub takes_unaffected_stacks: bool,
    /// The code is merged and about to be deployed. So its own gate applies, and the last push only tells which
    /// stacks are new.
    pub guards_deploy: bool,
    /// The limits that were given as flags.
    pub gate_flags: &'a Policy,
}

pub struct SelectedStack {
    pub stack: Stack,
    pub gate: GateFromBase,
    pub inputs: Rc<Inputs>,
    pub causes: Vec<Cause>,
    /// The same stack in Azure, as the base commit configures it.
    pub at_base: Option<Stack>,
    /// `stack` is the base commit's entry, because the change takes it out of the config or out of this selection.
    pub is_from_base_config: bool,
    /// Why the change may alter a generated file or a variable that the stack reads, if it may.
    pub outside_input_change: Option<String>,
}

pub struct Selection {
    pub stacks: Vec<SelectedStack>,
    /// These stacks are not selected, but read an output of a stack that the change affects. Only compiling that stack
    /// shows whether the output changes.
    pub possible_dependents: Vec<SelectedStack>,
    /// The stacks that any of the above depends on, and the selected stacks that have an output which is read. A stack
    /// that the change doesn't affect has no causes here.
    pub upstreams: Vec<SelectedStack>,
    /// The top-level gate that the run is judged by.
    pub policy: Policy,
    pub presentation: Presentation,
    /// The stacks and Complete deployments that the change drops from the config.
    pub dropped: Vec<Stack>,
    /// Each edit of the gate's settings, as a clause.
    pub gate_changes: Vec<String>,
    /// The changed Bicep files that no stack reads.
    pub unread_files: Vec<String>,
    pub notices: Vec<String>,
}

impl Facts<'_> {
    fn inputs_of(&self, stack: &Stack) -> Rc<Inputs> {
        self.inputs.get(&stack.entry()).cloned().unwrap_or_default()
    }

    fn may_have_changed(&self, path: &str) -> bool {
        self.changed.is_none_or(|changed| changed.contains_key(path))
    }
}

pub fn select(request: &Request, facts: &Facts) -> Result<Selection> {
    let base_stacks = BaseStacks::new(facts);
    let mut selection = Selection {
        stacks: Vec::new(),
        possible_dependents: Vec::new(),
        upstreams: Vec::new(),
        policy: facts.config.policy.clone(),
        presentation: facts.config.presentation.clone(),
        dropped: Vec::new(),
        gate_changes: Vec::new(),
        unread_files: Vec::new(),
        notices: Vec::new(),
    };
    // The report shows old values too, so what the base keeps hidden stays hidden.
    if let BaseConfig::Found(base) = facts.base_config {
        selection.presentation.values = selection.presentation.values.max(base.presentation.values);
    }

    let mut out_of_sight = Vec::new();
    if !request.guards_deploy {
        selection.policy = facts.base_config.top_level_policy(facts.config).clone();
        selection.dropped = dropped_stacks(facts, &base_stacks);
        selection.gate_changes = gate_changes::describe(facts, &base_stacks);
        out_of_sight = edited_stacks_out_of_sight(request, facts, &base_stacks, &selection.dropped);
        selection.unread_files = causes::unread_files(facts, &out_of_sight);
    }

    let candidates: Vec<&Stack> = facts.config.stacks.iter().chain(out_of_sight.iter().map(|it| &it.stack)).collect();
    let wanted_keys: HashSet<String> = request.filter.apply(candidates)?.iter().map(|it| it.key.clone()).collect();
    for stack in facts.config.stacks.iter().filter(|stack| wanted_keys.contains(&stack.key)) {
        selection.stacks.extend(select_if_affected(stack, request, facts, &base_stacks));
    }
    selection.stacks.extend(out_of_sight.into_iter().filter(|selected| wanted_keys.contains(&selected.stack.key)));
    let with_causes = |stack: &Stack| with_causes(stack, request, facts, &base_stacks);
    linked::add_linked_stacks(&mut selection, facts.config, &wanted_keys, &with_causes);
    selection.notices.extend(notice_about_looser_limits(&selection.stacks, request.gate_flags));
    Ok(selection)
}

fn select_if_affected(stack: &Stack, request: &Request, facts: &Facts, base: &BaseStacks) -> Option<SelectedStack> {
    let mut selected = with_causes(stack, request, facts, base);
    if selected.causes.is_empty() {
        if request.takes_unaffected_stacks {
            selected.causes.push(Cause::Requested);
        } else if facts.changed.is_none() {
            selected.causes.push(Cause::Everything);
        } else {
            return None;
        }
    }
    Some(selected)
}

/// The result has no causes when the change doesn't affect the stack.
fn with_causes(stack: &Stack, request: &Request, facts: &Facts, base: &BaseStacks) -> SelectedStack {
    let mut gate = base.gate_for(stack);
    let inputs = facts.inputs_of(stack);
    let mut causes = Vec::new();
    if request.guards_deploy {
        gate.policy = stack.policy.clone();
    } else {
        causes = causes::of_stack(stack, &gate, &inputs, facts);
    }
    SelectedStack {
        stack: stack.clone(),
        gate,
        outside_input_change: causes::outside_input_change(stack, &inputs, facts),
        inputs,
        causes,
        at_base: base.same_stack_as(stack).cloned(),
        is_from_base_config: false,
    }
}

/// A branch that is merely behind its base lacks stacks too, so only those count whose entry the change touches.
fn dropped_stacks(facts: &Facts, base: &BaseStacks) -> Vec<Stack> {
    let mut dropped = Vec::new();
    for &old in &base.without_successor {
        if facts.edits_config || old.entry_files.iter().any(|file| facts.may_have_changed(file)) {
            dropped.push(old.clone());
        }
    }
    dropped
}

/// A pipeline may go on deploying a stack that has left the config or the selected environment. So when the change
/// also edits that stack's files, it is previewed once more with the base commit's settings.
fn edited_stacks_out_of_sight(
    request: &Request,
    facts: &Facts,
    base: &BaseStacks,
    dropped: &[Stack],
) -> Vec<SelectedStack> {
    let BaseConfig::Found(base_config) = facts.base_config else { return Vec::new() };
    let dropped_keys: HashSet<&str> = dropped.iter().map(|stack| stack.key.as_str()).collect();
    let keys_in_use: HashSet<String> = facts.config.stacks.iter().map(|stack| stack.key.to_lowercase()).collect();
    let mut selected = Vec::new();
    for old in base_config.stacks.iter().filter(|old| old.offline_settings.shows_deletes()) {
        let is_out_of_sight = match base.successor_of(old) {
            Some(new) => request.filter.takes(old) && !request.filter.takes(new),
            None => dropped_keys.contains(old.key.as_str()),
        };
        let inputs = facts.inputs_of(old);
        // Without its template or its parameters file, nothing can deploy the stack any more.
        if !is_out_of_sight || old.entry_files.iter().any(|file| inputs.missing_files.contains(file)) {
            continue;
        }
        let mut causes = causes::edited_sources(old, &inputs, facts);
        if causes.is_empty() {
            continue;
        }
        causes.insert(0, Cause::OutOfSight);
        let mut stack = old.clone();
        if keys_in_use.contains(&stack.key.to_lowercase()) {
            stack.key += " (at base)";
        }
        let gate = GateFromBase::unchanged(old);
        let outside_input_change = causes::outside_input_change(old, &inputs, facts);
        selected.push(SelectedStack {
            stack,
            gate,
            inputs,
            causes,
            at_base: Some(old.clone()),
            is_from_base_config: true,
            outside_input_change,
        });
    }
    selected
}

/// Whoever passes a limit as a flag expects it to hold for every stack.
fn notice_about_looser_limits(stacks: &[SelectedStack], gate_flags: &Policy) -> Option<String> {
    let mut keys = Vec::new();
    for selected in stacks {
        let own = &selected.gate.policy;
        if !own.changes_to(&own.overridden_by(gate_flags).strictest(own)).is_empty() {
            keys.push(&selected.stack.key);
        }
    }
    if keys.is_empty() {
        return None;
    }
    Some(format!(
        "A limit given as a flag or an input replaces only the top-level one. The config has a looser one for {}.",
        listed(keys)
    ))
}
