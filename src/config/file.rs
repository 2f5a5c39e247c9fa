//! Parses the config file, and checks what can be checked before its stacks are worked out.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{Presentation, StackKeys};
use crate::{
    gate::Policy,
    system::env::Env,
    text::{
        wording::{DOCS, nearest},
        yaml,
    },
};

/// The config of whatif-gate.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "whatif-gate.yaml")]
pub struct ConfigFile {
    /// Keys for every stack. An environment overrides them, and a stack overrides both.
    pub defaults: Option<StackKeys>,
    /// Keys and gate settings by environment.
    pub environments: Option<BTreeMap<String, Option<StackKeys>>>,
    /// The stacks. An entry whose path has {captures} stands for one stack for each matching file.
    #[schemars(with = "Option<Vec<StackKeys>>")]
    pub stacks: Option<Vec<Spanned<StackKeys>>>,
    /// The limits and rules for every stack.
    pub gate: Option<Policy>,
    /// What the report shows.
    pub report: Option<Presentation>,
}

impl ConfigFile {
    pub fn parse(text: &str) -> Result<Self> {
        let parsed: Option<Self> = yaml::parse(text).map_err(suggest_key)?;
        let mut file = parsed.unwrap_or_default();
        file.restore_typed_parameters(text);
        file.check()?;
        Ok(file)
    }

    fn check(&self) -> Result<()> {
        if let Some(defaults) = &self.defaults {
            ensure!(defaults.gate.is_none(), "`gate` can't be under `defaults`; move it to the top level");
            check_layer(defaults).context("under `defaults`")?;
        }

        let mut spellings = BTreeMap::new();
        for name in self.environment_names() {
            if let Some(earlier) = spellings.insert(name.to_lowercase(), name) {
                bail!("the environments `{earlier}` and `{name}` are one, as letter case doesn't count; merge them");
            }
        }
        for (name, keys) in self.environments() {
            ensure!(keys.environments.is_none(), "the environment `{name}` can't have `environments` of its own");
            check_layer(keys).with_context(|| format!("the environment `{name}`"))?;
        }

        for stack in self.stacks.iter().flatten() {
            check_layer(&stack.value).with_context(|| entry_name(stack))?;
        }
        Ok(())
    }

    /// Gives each number under `parameters` back the text that it was typed as, where parsing has changed that.
    fn restore_typed_parameters(&mut self, text: &str) {
        let environments = self.environments.iter_mut().flat_map(BTreeMap::values_mut).flatten();
        let stacks = self.stacks.iter_mut().flatten().map(|stack| &mut stack.value);
        for keys in self.defaults.iter_mut().chain(environments).chain(stacks) {
            if let Some(parameters) = &mut keys.parameters {
                parameters.restore_typed_text(text);
            }
        }
    }

    /// Returns a gate that blocks whatever any gate in the file does, for when its stacks can't be worked out.
    pub fn strictest_gate(&self, flags: &Policy, env: &Env) -> Policy {
        let top_level = self.top_level_gate(flags);
        let environments = self.environments().map(|(_, keys)| keys);
        let stacks = self.stacks.iter().flatten().map(|stack| &stack.value);
        let mut strictest = top_level.clone();
        for gate in environments.chain(stacks).filter_map(|keys| keys.gate.as_ref()) {
            strictest = strictest.strictest(&top_level.overridden_by(gate));
        }
        super::patterns::with_variables(strictest.clone(), env).unwrap_or(strictest)
    }

    pub(super) fn top_level_gate(&self, flags: &Policy) -> Policy {
        self.gate.clone().unwrap_or_default().overridden_by(flags)
    }

    pub(super) fn environment_names(&self) -> impl Iterator<Item = &String> {
        self.environments.iter().flat_map(BTreeMap::keys)
    }

    /// This leaves out an environment that is only named, and has no keys.
    pub fn environments(&self) -> impl Iterator<Item = (&String, &StackKeys)> {
        self.environments.iter().flatten().filter_map(|(name, keys)| Some((name, keys.as_ref()?)))
    }
}

/// Names an entry under `stacks` for an error message.
pub fn entry_name(stack: &Spanned<StackKeys>) -> String {
    format!("the stack at line {}", stack.referenced.line())
}

fn check_layer(keys: &StackKeys) -> Result<()> {
    keys.check_links()?;
    if let Some(key) = keys.gate.as_ref().and_then(Policy::top_level_only_key) {
        bail!("`{key}` is allowed only in the top-level `gate`");
    }
    if let Some(name) = &keys.cloud
        && !name.to_lowercase().starts_with("azure")
    {
        bail!(
            "`environment` is azure/bicep-deploy's name for a cloud; to put a stack in an environment, write `environments: [{name}]`"
        );
    }
    Ok(())
}

/// Replaces the parser's list of every known key with the nearest one.
fn suggest_key(error: anyhow::Error) -> anyhow::Error {
    match message_with_suggestion(&error.to_string()) {
        Some(message) => anyhow!(message),
        None => error,
    }
}

/// Returns `None` unless the message has the form "unknown field `KEY`, expected one of `A`, `B` at PLACE". Further
/// lines are hints, and are kept.
fn message_with_suggestion(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("unknown field `")?;
    let (unknown_key, rest) = rest.split_once("`, expected ")?;
    let (expected, place) = rest.lines().next()?.rsplit_once(" at ")?;
    let hints = rest.find('\n').map_or("", |start| &rest[start..]);

    let known_keys = expected.trim_start_matches("one of ").split(", ").map(|key| key.trim_matches('`'));
    let advice = match nearest(unknown_key, known_keys) {
        Some(suggestion) => format!("did you mean `{suggestion}`?"),
        None => format!("{DOCS}/config.md has every key"),
    };
    Some(format!("unknown key `{unknown_key}` at {place}; {advice}{hints}"))
}
