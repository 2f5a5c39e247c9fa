//! Works out why a change affects a stack. When that can't be ruled out, the stack counts as affected.

use std::collections::HashSet;

use super::{BaseConfig, Facts, GateFromBase, SelectedStack, pipelines};
use crate::{
    bicep::Inputs,
    change::FileStatus,
    config::Stack,
    text::{repo_path::is_bicep, wording::quoted},
};

/// Why a stack is previewed.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    /// The stack reads or watches this changed file.
    File(String),
    NewStack,
    Settings,
    /// The change alters, or may alter, an output that the stack reads. The text is a clause that names it.
    Output(String),
    /// The change may affect the stack, for the reason that this clause gives.
    Doubt(String),
    /// The change takes the stack out of the config or out of the selection, and also edits its files.
    OutOfSight,
    Requested,
    /// The list of changed files may be incomplete, or the run has no diff.
    Everything,
}

impl Cause {
    pub fn describe(&self) -> String {
        match self {
            Self::File(path) => path.clone(),
            Self::NewStack => "the stack is new".to_owned(),
            Self::Settings => "its settings changed".to_owned(),
            Self::Doubt(reason) | Self::Output(reason) => reason.clone(),
            Self::OutOfSight => "the change drops or moves its entry, so it has the base commit's settings".to_owned(),
            Self::Requested => "selected by a flag".to_owned(),
            Self::Everything => "every stack is previewed".to_owned(),
        }
    }
}

/// It is enough to look at what the stack reads now. A stack can stop reading a file only through a change to
/// another file that it still reads.
pub(super) fn of_stack(stack: &Stack, gate: &GateFromBase, inputs: &Inputs, facts: &Facts) -> Vec<Cause> {
    let Some(changed) = facts.changed.filter(|changed| !changed.is_empty() || facts.edits_config) else {
        return Vec::new();
    };
    let mut causes = Vec::new();
    let base_is_unknown = matches!(facts.base_config, BaseConfig::NotCompared);
    if facts.edits_config && (gate.settings_changed || base_is_unknown) {
        causes.push(if gate.is_new { Cause::NewStack } else { Cause::Settings });
    }
    if changed.is_empty() {
        return causes;
    }
    let read = changed.keys().filter(|path| inputs.touched_by(path) || stack.watches(path));
    causes.extend(read.cloned().map(Cause::File));
    causes.extend(unknown_paths(stack, inputs));
    if causes.is_empty() {
        causes.extend(outside_input_change(stack, inputs, facts).map(Cause::Doubt));
    }
    causes
}

/// Says why the change may alter something that the stack reads and that the diff does not show.
pub(super) fn outside_input_change(stack: &Stack, inputs: &Inputs, facts: &Facts) -> Option<String> {
    generated_file(stack, inputs, facts).or_else(|| edited_variable(stack, inputs, facts))
}

/// As [`of_stack`], but only for the files that the stack is built from. Whoever drops a stack also edits the config
/// and the pipeline, and that alone is no reason to preview it.
pub(super) fn edited_sources(stack: &Stack, inputs: &Inputs, facts: &Facts) -> Vec<Cause> {
    let Some(changed) = facts.changed else { return vec![Cause::Everything] };
    let is_source = |path: &&String| inputs.touched_by(path) || watches_as_source(stack, path);
    let mut causes: Vec<Cause> = changed.keys().filter(is_source).cloned().map(Cause::File).collect();
    causes.extend(unknown_paths(stack, inputs));
    causes.extend(generated_file(stack, inputs, facts).map(Cause::Doubt));
    causes
}

fn watches_as_source(stack: &Stack, path: &str) -> bool {
    stack.watches(path) && !pipelines::has_pipeline_path(path)
}

fn unknown_paths(stack: &Stack, inputs: &Inputs) -> Vec<Cause> {
    let mut causes = Vec::new();
    for unknown in &inputs.unknown {
        let place = quoted(format!("{}:{}", unknown.file, unknown.line));
        causes.push(Cause::Doubt(format!("{place}: {}", unknown.why)));
    }
    causes.extend(stack.path_problem.clone().map(Cause::Doubt));
    causes
}

/// Any change may alter a generated file, unless the stack's `watch` says what that file is made from.
fn generated_file(stack: &Stack, inputs: &Inputs, facts: &Facts) -> Option<String> {
    let file = inputs.files.iter().chain(&inputs.missing_files).find(|file| facts.generated_files.contains(*file))?;
    if stack.keys.watch.is_some() && facts.tracked_files.iter().any(|path| watches_as_source(stack, path)) {
        return None;
    }
    let file = quoted(file);
    Some(format!("git does not track {file}, so any change may alter it; list its sources under `watch`"))
}

fn edited_variable(stack: &Stack, inputs: &Inputs, facts: &Facts) -> Option<String> {
    if facts.pipeline_edits.is_empty() {
        return None;
    }
    let in_config = stack.variables();
    // The stack's own `env` hides the run's variable of the same name from the compiler.
    let is_set_by_stack = |name: &str| stack.keys.env.as_ref().is_some_and(|own| own.0.contains_key(name));
    let in_bicep: Vec<_> = inputs.variables.iter().filter(|read| !read.name().is_some_and(is_set_by_stack)).collect();

    for edit in facts.pipeline_edits {
        let from_config = in_config.iter().find(|name| edit.may_set(&|word| word.eq_ignore_ascii_case(name))).cloned();
        let from_bicep = || in_bicep.iter().find(|read| edit.may_set(&|word| read.may_be_ignoring_case(word)));
        if let Some(name) = from_config.or_else(|| from_bicep().map(|read| read.label())) {
            let (file, name) = (quoted(&edit.path), quoted(name));
            return Some(format!("the edit of {file} may change the variable {name}, which it reads"));
        }
    }
    None
}

/// The changed Bicep files that no stack reads or watches.
pub(super) fn unread_files(facts: &Facts, from_base_config: &[SelectedStack]) -> Vec<String> {
    let Some(changed) = facts.changed.filter(|_| facts.has_config_file) else { return Vec::new() };
    let stacks: Vec<&Stack> = facts.config.stacks.iter().chain(from_base_config.iter().map(|it| &it.stack)).collect();
    let all_inputs: Vec<_> = stacks.iter().map(|stack| facts.inputs_of(stack)).collect();
    // This set answers for nearly all files at once, which spares asking each stack about them.
    let read_files: HashSet<&String> = all_inputs.iter().flat_map(|inputs| &inputs.files).collect();

    let mut unread = Vec::new();
    for (path, status) in changed {
        if *status == FileStatus::Deleted || !is_bicep(path) || read_files.contains(path) {
            continue;
        }
        if !all_inputs.iter().any(|inputs| inputs.touched_by(path)) && !stacks.iter().any(|it| it.watches(path)) {
            unread.push(path.clone());
        }
    }
    unread
}
