//! Stands in for the variables that a run without Azure lacks, such as a fork's secrets, and for the outputs of other
//! stacks.
//!
//! A variable gets the same text in both commits, and the expansion turns that text into an unknown value.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::{
    bicep::Inputs,
    config::{Link, Stack},
    stack::Sources,
    system::env::Env,
};

/// The values for a stack's `parameters-from`, by the names of the parameters.
#[derive(Default)]
pub struct OutputValues {
    pub known: Map<String, Value>,
    /// Each value is the name that the report shows for the output, such as `platform.vaultName`. Outputs with the
    /// same name count as equal.
    pub unknown: BTreeMap<String, String>,
    /// For a parameter in `known`, the names of those of its members that have a placeholder for their value.
    pub unknown_members: BTreeMap<String, Vec<String>>,
}

impl OutputValues {
    pub fn all_unknown(stack: &Stack) -> Self {
        let unknown = stack.keys.links().map(|link| (link.parameter.to_owned(), name_of_output(&link))).collect();
        Self { unknown, ..Self::default() }
    }

    /// Returns the text that stands for an unknown member of the parameter's value.
    pub fn add_unknown_member(&mut self, parameter: &str, name: String) -> Value {
        let text = text_for(&name);
        self.unknown_members.entry(parameter.to_owned()).or_default().push(name);
        text.into()
    }

    pub fn parameters_with_unknowns(&self) -> Vec<String> {
        self.unknown.keys().chain(self.unknown_members.keys()).cloned().collect()
    }

    pub fn add_to(&self, sources: &mut Sources) {
        sources.parameters.extend(self.known.clone());
        for (parameter, name) in &self.unknown {
            sources.parameters.insert(parameter.clone(), text_for(name).into());
        }
        for name in self.unknown.values().chain(self.unknown_members.values().flatten()) {
            sources.unknown_outputs.insert(text_for(name), name.clone());
        }
    }
}

fn name_of_output(link: &Link) -> String {
    format!("{}.{}", link.upstream, link.output)
}

#[derive(Default)]
pub struct Placeholders {
    in_config: BTreeSet<String>,
    in_bicep: BTreeSet<String>,
}

impl Placeholders {
    pub fn needed_by(stack: &Stack, inputs: &Inputs, env: &Env) -> Self {
        let mut in_bicep = BTreeSet::new();
        for read in &inputs.variables {
            let Some(name) = read.name() else { continue };
            let is_set_by_stack = stack.keys.env.as_ref().is_some_and(|own| own.0.keys().any(|it| read.may_be(it)));
            let is_set_as_spelled_otherwise = read.is_token
                && env.without_credentials().any(|(own, value)| own != name && read.may_be(own) && !value.is_empty());
            // A runner gives a fork an empty text, or an unexpanded macro, in place of each secret.
            let is_lacking = env.expanded(name).map_or(true, |value| value.is_none() && !read.has_value_when_unset());
            if is_lacking && !is_set_by_stack && !is_set_as_spelled_otherwise {
                in_bicep.insert(name.to_owned());
            }
        }
        Self { in_config: stack.lacking_variables(env), in_bicep }
    }

    pub fn is_empty(&self) -> bool {
        self.in_config.is_empty() && self.in_bicep.is_empty()
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &String> {
        self.in_config.union(&self.in_bicep)
    }

    /// Returns the variables with which the config's values are filled in.
    pub fn added_to(&self, env: &Env) -> Env {
        env.with(self.in_config.iter().map(|name| (name.clone(), text_for(name))))
    }

    pub fn sources_of(&self, stack: &Stack, env: &Env) -> Result<Sources> {
        let mut sources = stack.sources(&self.added_to(env))?;
        sources.env.extend(self.in_bicep.iter().map(|name| (name.clone(), text_for(name))));
        sources.placeholders = self.variable_names().map(|name| (text_for(name), name.clone())).collect();
        Ok(sources)
    }
}

/// The text fits Azure's strictest rules for names, and stays the same in lower case.
fn text_for(variable: &str) -> String {
    format!("unset{}", hex::encode(&Sha256::digest(variable)[..4]))
}

/// Writes `${NAME}` in place of each placeholder. The keys are the placeholders.
pub fn with_variable_names(text: &str, placeholders: &BTreeMap<String, String>) -> String {
    let mut text = text.to_owned();
    for (placeholder, name) in placeholders {
        text = text.replace(placeholder, &format!("${{{name}}}"));
    }
    text
}
