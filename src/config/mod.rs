//! Resolves the config file, with its patterns and environments, to a list of stacks.

mod captures;
mod expander;
mod file;
mod globs;
mod links;
mod order;
mod parameter_value;
mod patterns;
mod presentation;
mod resolve;
mod schema;
mod settings;
mod stack;
mod stack_checks;
mod stack_keys;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};

pub use self::{
    captures::{Listing, matching_files},
    file::ConfigFile,
    links::Link,
    presentation::{Presentation, ShownValues},
    schema::schema,
    stack::{NO_ENVIRONMENT, Stack},
    stack_keys::StackKeys,
};
use self::{order::DeployOrder, resolve::Resolver};
use crate::{gate::Policy, system::env::Env, text::wording::quoted};

pub const DEFAULT_NAMES: [&str; 2] = ["whatif-gate.yaml", "whatif-gate.yml"];

/// The flags that take precedence over the file.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub stack: StackKeys,
    pub gate: Policy,
    /// The run may do without Azure, so a stack that lacks its `subscription-id` is no error.
    pub subscription_is_optional: bool,
}

pub struct Config {
    pub stacks: Vec<Stack>,
    /// This is the top-level gate.
    pub policy: Policy,
    pub presentation: Presentation,
    pub deploy_order: DeployOrder,
    /// Each environment's gate is already laid over the top-level one.
    environment_policies: BTreeMap<String, Policy>,
}

impl Config {
    /// `folder` holds the file, and `listing` shows the repository at the same commit.
    pub fn resolve(file: ConfigFile, folder: &str, overrides: &Overrides, listing: Listing, env: &Env) -> Result<Self> {
        let policy = patterns::with_variables(file.top_level_gate(&overrides.gate), env)?;
        let resolver = Resolver { file: &file, folder, overrides, policy: &policy, listing, env };
        let stacks = if overrides.stack.describe_a_stack() {
            resolver.stacks_of(&StackKeys::default()).context("the stack given by flags")?
        } else {
            stacks_of_file(&resolver)?
        };
        stack_checks::refuse_duplicates(&stacks)?;
        // A stack that is given by flags may inherit `depends-on`, but the run knows no other stack.
        if let Some(link) = stacks.iter().flat_map(|stack| stack.keys.links()).next()
            && overrides.stack.describe_a_stack()
        {
            let parameter = quoted(link.parameter);
            bail!("the stack given by flags can't read another stack's output; give {parameter} with --parameters");
        }
        let deploy_order =
            if overrides.stack.describe_a_stack() { DeployOrder::default() } else { DeployOrder::of(&stacks)? };

        let environment_policies = environment_policies(&file, &policy, &stacks, env)?;
        Ok(Self { stacks, policy, presentation: file.report.unwrap_or_default(), deploy_order, environment_policies })
    }

    pub fn stack_with_key(&self, key: &str) -> Option<&Stack> {
        self.stacks.iter().find(|stack| stack.key.eq_ignore_ascii_case(key))
    }

    /// Returns in lower case the keys of the stacks that `parameters-from` names anywhere.
    pub fn keys_with_read_outputs(&self) -> HashSet<String> {
        self.stacks.iter().flat_map(|stack| stack.keys.links()).map(|link| link.upstream.to_lowercase()).collect()
    }

    pub fn policy_of_environment(&self, name: &str) -> &Policy {
        let found = self.environment_policies.iter().find(|(own_name, _)| own_name.eq_ignore_ascii_case(name));
        found.map_or(&self.policy, |(_, policy)| policy)
    }

    /// Returns the gate that this config would give a stack from another config, if that stack had no gate of its own.
    pub fn policy_for(&self, stack: &Stack) -> Policy {
        let policy = match &stack.environment {
            Some(name) => self.policy_of_environment(name),
            None => &self.policy,
        };
        // A capture that can't be filled in stays open, and then protects more rather than less.
        patterns::with_captures(policy.clone(), &stack.captures).unwrap_or_else(|_| policy.clone())
    }

    pub fn environment_names(&self) -> impl Iterator<Item = &String> {
        self.environment_policies.keys()
    }
}

fn stacks_of_file(resolver: &Resolver) -> Result<Vec<Stack>> {
    let mut stacks = Vec::new();
    for entry in resolver.file.stacks.iter().flatten() {
        stacks.extend(resolver.stacks_of(&entry.value).with_context(|| file::entry_name(entry))?);
    }
    patterns::check_captures(resolver.policy, &Vec::from_iter(&stacks))?;
    Ok(stacks)
}

fn environment_policies(
    file: &ConfigFile,
    top_level: &Policy,
    stacks: &[Stack],
    env: &Env,
) -> Result<BTreeMap<String, Policy>> {
    let mut policies = BTreeMap::new();
    for (name, keys) in file.environments() {
        let own_gate = keys.gate.clone().unwrap_or_default();
        let own_stacks: Vec<&Stack> = stacks.iter().filter(|stack| stack.is_in_environment(name)).collect();
        patterns::check_captures(&own_gate, &own_stacks).with_context(|| format!("the environment `{name}`"))?;
        policies.insert(name.clone(), patterns::with_variables(top_level.overridden_by(&own_gate), env)?);
    }
    Ok(policies)
}
