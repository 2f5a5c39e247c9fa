//! The config file, its patterns and environments, resolved to stacks.

mod captures;
mod file;
mod gate_keys;
mod resolve;
mod schema;
mod settings;
mod stack;
mod stack_keys;
mod values;

use anyhow::{Context, Result};

pub use self::{
    captures::{Listing, matching_files},
    file::ConfigFile,
    gate_keys::GateKeys,
    schema::schema,
    stack::Stack,
    stack_keys::StackKeys,
    values::List,
};
use crate::{
    env::Env,
    policy::{Policy, Presentation},
};

pub const DEFAULT_NAMES: [&str; 2] = ["whatif-gate.yaml", "whatif-gate.yml"];

/// The flags that beat the file.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub stack: StackKeys,
    pub gate: GateKeys,
}

pub struct Config {
    pub stacks: Vec<Stack>,
    /// The top-level gate.
    pub policy: Policy,
    pub presentation: Presentation,
    file: ConfigFile,
}

impl Config {
    /// `folder` holds the file, and `listing` shows the repository at the same commit.
    pub fn resolve(file: ConfigFile, folder: &str, overrides: &Overrides, listing: Listing, env: &Env) -> Result<Self> {
        let policy = file.top_level_gate(&overrides.gate);
        let resolver =
            resolve::Resolver { file: &file, folder, flags: &overrides.stack, policy: &policy, listing, env };
        let mut stacks = Vec::new();
        if overrides.stack.describe_a_stack() {
            stacks = resolver.stacks_of(&StackKeys::default()).context("the stack given by flags")?;
        } else {
            for entry in file.stacks.iter().flatten() {
                stacks.extend(resolver.stacks_of(&entry.value).with_context(|| file::entry_name(entry))?);
            }
        }
        resolve::refuse_duplicates(&stacks)?;
        Ok(Self { stacks, policy, presentation: file.report.clone().unwrap_or_default(), file })
    }

    /// The gate of a stack that has none of its own.
    pub fn policy_of(&self, environment: Option<&str>) -> Policy {
        let keys = self
            .file
            .environments()
            .find(|(name, _)| environment.is_some_and(|wanted| name.eq_ignore_ascii_case(wanted)));
        let gate = keys.and_then(|(_, keys)| keys.gate.as_ref());
        gate.into_iter().fold(self.policy.clone(), |policy, gate| gate.applied_to(policy))
    }

    pub fn environment_names(&self) -> impl Iterator<Item = &String> {
        self.file.environments().map(|(name, _)| name)
    }
}
