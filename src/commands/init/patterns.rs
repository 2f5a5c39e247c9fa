//! Proposes patterns, such as `apps/{app}/{env}.bicepparam`, that could replace several stacks in the config.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Repository, draft::Draft};
use crate::{
    config::matching_files,
    text::{
        repo_path,
        wording::{replace_whole_word, words},
    },
};

/// Lists the patterns that would match `stack`. The first is the deploy's own, if its path is open. The next has `{env}`
/// for the environment, and each of the others also has `{app}` for one more part of the path.
pub fn candidates_for(stack: &Draft) -> Vec<Draft> {
    let for_any_environment = with_environment_capture(stack);
    let path = for_any_environment.entry_file().unwrap_or_default().replace("{env}", ".");

    let mut candidates = Vec::from_iter(pattern_of_deploy(stack));
    candidates.push(for_any_environment.clone());
    for part in possible_app_names(&path) {
        candidates.push(with_capture(&for_any_environment, part, "{app}"));
    }
    candidates
}

pub fn pattern_of_deploy(stack: &Draft) -> Option<Draft> {
    stack.captures.first()?;
    let mut pattern = with_environment_capture(stack);
    for (name, value) in stack.captures.iter().filter(|(_, value)| !value.contains('/')) {
        pattern = with_capture(&pattern, value, &format!("{{{name}}}"));
    }
    Some(pattern)
}

/// A stack whose path does not name its environment stays as it is.
fn with_environment_capture(stack: &Draft) -> Draft {
    let Some(environment) = &stack.environment else { return stack.clone() };
    let path = stack.entry_file().unwrap_or_default();
    let path_names_environment = replace_whole_word(path, environment, "") != path;
    if !path_names_environment {
        return stack.clone();
    }
    Draft { environment: None, ..with_capture(stack, environment, "{env}") }
}

fn possible_app_names(path: &str) -> BTreeSet<&str> {
    let parts_before_extension = path.rsplit(['/', '.']).skip(1);

    let mut names = BTreeSet::new();
    for part in parts_before_extension {
        let name = part.trim_matches(['-', '_']);
        // Replacing `env` would also rewrite the capture `{env}`.
        if words(name).next().is_some() && name != "env" {
            names.insert(name);
        }
    }
    names
}

/// Returns the stack with `capture` in place of `word` in all of its values.
fn with_capture(stack: &Draft, word: &str, capture: &str) -> Draft {
    let mut pattern = stack.clone();
    for setting in pattern.keys.values_mut() {
        replace_in_value(&mut setting.value, word, capture);
    }
    pattern
}

fn replace_in_value(value: &mut Value, word: &str, capture: &str) {
    match value {
        Value::String(text) => *text = replace_whole_word(text, word, capture),
        Value::Object(members) => {
            for member in members.values_mut() {
                replace_in_value(member, word, capture);
            }
        }
        _ => {}
    }
}

/// Lists the files that `pattern` matches besides those of its `members`, written as `exclude` takes them.
pub fn files_to_exclude(repository: &Repository, pattern: &Draft, members: &[Draft]) -> Vec<String> {
    let listing = |folder: &str| repository.checkout.names_in(folder);
    let matches = matching_files(pattern.entry_file().unwrap_or_default(), &BTreeMap::new(), &[], &listing);

    let mut to_exclude = Vec::new();
    for (file, _) in matches.unwrap_or_default() {
        if members.iter().all(|member| member.entry_file() != Some(&file)) {
            to_exclude.push(globset::escape(&repo_path::relative_to(&repository.config_folder, &file)));
        }
    }
    to_exclude
}
