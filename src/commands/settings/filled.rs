//! Hands the deploy the values that the preview filled into a parameters file. The file itself still has placeholders.

use anyhow::{Result, anyhow, ensure};
use serde_json::{Map, Value};

use crate::{
    commands::Session,
    compile::{Compiled, FilledParameter},
    config::StackKeys,
    stack::Sources,
    text::{
        json::member,
        wording::{listed, quoted},
    },
};

/// Adds the filled values to the parameters in `sources`. Returns the Key Vault references that the deploy must now be
/// given beside those.
pub fn move_into_parameters(sources: &mut Sources, compiled: &Compiled) -> Result<Map<String, Value>> {
    let entries = &compiled.payload.parameters;
    let has_plain_value =
        |filled: &FilledParameter| entries.get(&filled.name).is_some_and(|it| it.get("value").is_some());
    // Nothing can override a parameter with "not set", so a file with such a placeholder can't be passed at all.
    let can_pass_file = compiled.filled_parameters.iter().all(has_plain_value);
    if !can_pass_file {
        ensure!(
            compiled.payload.extras.is_empty(),
            "its parameters file has a placeholder without a value, and members that only a file can carry; set the variable"
        );
        sources.parameters_file = None;
    }

    let mut references = Map::new();
    for (name, entry) in entries {
        if can_pass_file && !compiled.filled_parameters.iter().any(|filled| filled.name == *name) {
            continue;
        }
        if let Some(value) = member(entry, "value") {
            sources.parameters.insert(name.clone(), value.clone());
        } else if member(entry, "reference").is_some() {
            references.insert(name.clone(), entry.clone());
        }
    }
    Ok(references)
}

/// Warns of each parameter that falls back to the template's default because its variables give it no value. azd falls
/// back silently, but a default such as a smaller count may delete resources that the check's preview kept.
pub fn warn_of_defaults(session: &Session, compiled: &Compiled) {
    for filled in compiled.filled_parameters.iter().filter(|it| !compiled.payload.parameters.contains_key(&it.name)) {
        let (name, variables) = (quoted(&filled.name), listed(&filled.variables));
        session
            .warn(&anyhow!("{name} is left to the template's default, as {variables} gives it no value of its type"));
    }
}

/// Returns the stack's keys as if the config gave each filled parameter itself, with the variables that it comes from.
pub fn keys_with_filled_parameters(keys: &StackKeys, compiled: Option<&Compiled>) -> Value {
    let as_written = |variable: &String| {
        let in_stack_env = keys.env.as_ref().and_then(|env| env.0.get(variable));
        in_stack_env.cloned().unwrap_or_else(|| format!("${{{variable}}}"))
    };
    let mut written = Value::from(keys.written());
    for filled in compiled.iter().flat_map(|compiled| &compiled.filled_parameters) {
        let mut parts: Vec<String> = filled.variables.iter().map(as_written).collect();
        // A list never counts as one variable, from which the `az` command could read the whole value.
        written["parameters"][&filled.name] =
            if filled.is_one_variable && parts.len() == 1 { parts.remove(0).into() } else { parts.into() };
    }
    written
}
