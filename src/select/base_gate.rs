//! Matches the change's stacks with the base commit's, to find the gate that applies to each.

use std::collections::HashMap;

use super::{BaseConfig, Facts};
use crate::{
    change::FileStatus,
    config::{Config, Stack},
    gate::Policy,
    plan::ResourceId,
    stack::Unmanage,
};

/// The gate that applies to a stack, and what else the base commit tells about that stack.
pub struct GateFromBase {
    pub policy: Policy,
    pub is_new: bool,
    /// The change adds the config, and the base commit has the stack's files. So something deploys them already.
    pub adopts_existing_files: bool,
    pub settings_changed: bool,
    /// What the base commit's config does with a resource that leaves the template.
    pub base_unmanage: Option<Unmanage>,
    /// The base commit's config previews the stack's deletes, and the change makes it an Incremental deployment.
    pub becomes_incremental: bool,
}

impl GateFromBase {
    pub(super) fn unchanged(stack: &Stack) -> Self {
        Self { base_unmanage: stack.offline_settings.unmanage(), ..Self::with_policy(&stack.policy) }
    }

    fn with_policy(policy: &Policy) -> Self {
        let policy = policy.clone();
        Self {
            policy,
            is_new: false,
            adopts_existing_files: false,
            settings_changed: false,
            base_unmanage: None,
            becomes_incremental: false,
        }
    }
}

pub(super) struct BaseStacks<'a> {
    facts: &'a Facts<'a>,
    at_base: StackIndex<'a>,
    in_change: StackIndex<'a>,
    /// The base commit's stacks for which the change has no entry with the same stack in Azure.
    pub without_successor: Vec<&'a Stack>,
}

impl<'a> BaseStacks<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let base_stacks = match facts.base_config {
            BaseConfig::Found(base) => base.stacks.as_slice(),
            // A stack that is given by flags is taken to have had the same flags.
            BaseConfig::NotCompared if !facts.has_config_file => facts.config.stacks.as_slice(),
            _ => &[],
        };
        let in_change = StackIndex::new(&facts.config.stacks);
        let without_successor = base_stacks.iter().filter(|old| in_change.same_stack_as(old).is_none()).collect();
        Self { facts, at_base: StackIndex::new(base_stacks), in_change, without_successor }
    }

    pub fn same_stack_as(&self, new: &Stack) -> Option<&'a Stack> {
        self.at_base.same_stack_as(new)
    }

    pub fn successor_of(&self, old: &Stack) -> Option<&'a Stack> {
        self.in_change.same_stack_as(old)
    }

    pub fn gate_for(&self, stack: &Stack) -> GateFromBase {
        let is_added = |file: &String| self.facts.changed.and_then(|it| it.get(file)) == Some(&FileStatus::Added);
        match self.facts.base_config {
            BaseConfig::NotCompared => {
                let is_new = stack.entry_files.last().is_some_and(is_added);
                GateFromBase { is_new, ..GateFromBase::with_policy(&stack.policy) }
            }
            BaseConfig::Absent => GateFromBase {
                is_new: true,
                adopts_existing_files: !stack.entry_files.iter().any(is_added),
                settings_changed: true,
                ..GateFromBase::with_policy(&stack.policy)
            },
            BaseConfig::Invalid { fallback, .. } => {
                GateFromBase { settings_changed: true, ..GateFromBase::with_policy(fallback) }
            }
            BaseConfig::Found(base) => self.gate_from_config(stack, base),
        }
    }

    /// A stack gets the strictest gate of all that it may be the successor of, so that no renaming loosens its gate.
    fn gate_from_config(&self, stack: &Stack, base: &Config) -> GateFromBase {
        let same_entry = self.at_base.with_id_of(stack).or(self.at_base.with_key_of(stack));
        let predecessors = self.possible_predecessors(stack, same_entry.is_some());
        let mut policy = predecessors.first().map_or_else(|| base.policy_for(stack), |old| old.policy.clone());
        for old in predecessors.iter().skip(1) {
            policy = policy.strictest(&old.policy);
        }
        // A new stack may be a dropped one in disguise, and so may one whose name comes from its parameters.
        if predecessors.is_empty() || stack.id.is_none() {
            for old in &self.without_successor {
                policy = policy.strictest(&old.policy);
            }
        }
        // Where a variable is not set, an entry with a new id may be a second one for another environment's stack.
        if let Some(id) = stack.id.as_ref().filter(|_| self.at_base.with_id_of(stack).is_none()) {
            let may_be_the_same =
                |old: &&Stack| old.id.as_ref().is_some_and(|it| old.may_have_id(id) || stack.may_have_id(it));
            for old in base.stacks.iter().filter(may_be_the_same) {
                policy = policy.strictest(&old.policy);
            }
        }
        let showed_deletes = predecessors.iter().any(|old| old.offline_settings.shows_deletes());
        GateFromBase {
            policy,
            is_new: predecessors.is_empty(),
            adopts_existing_files: false,
            settings_changed: same_entry.is_none_or(|old| !has_same_settings(old, stack)),
            base_unmanage: same_entry.and_then(|old| old.offline_settings.unmanage()),
            becomes_incremental: showed_deletes && !stack.offline_settings.shows_deletes(),
        }
    }

    /// These are the base commit's stacks with the same id, the same key or the same files.
    fn possible_predecessors(&self, stack: &Stack, has_own_entry: bool) -> Vec<&'a Stack> {
        let with_same_id = self.at_base.with_id_of(stack);
        let mut predecessors = Vec::from_iter(with_same_id);
        predecessors.extend(self.at_base.with_key_of(stack));

        // A stack that is known to live on under its own id is no predecessor of another that shares its files.
        let mut unaccounted_for = self.at_base.without_id.clone();
        if with_same_id.is_none() {
            unaccounted_for.extend(&self.without_successor);
        }
        for old in unaccounted_for {
            let has_same_files = !old.entry_files.is_empty() && old.entry_files == stack.entry_files;
            if has_same_files && (!has_own_entry || old.keys.parameters == stack.keys.parameters) {
                predecessors.push(old);
            }
        }
        predecessors
    }
}

fn has_same_settings(old: &Stack, new: &Stack) -> bool {
    old.written_settings() == new.written_settings()
        && old.keys.watch == new.keys.watch
        && old.entry_files == new.entry_files
}

struct StackIndex<'a> {
    by_id: HashMap<&'a ResourceId, &'a Stack>,
    /// The keys are in lower case.
    by_key: HashMap<String, &'a Stack>,
    /// The stacks whose id comes from their parameters.
    without_id: Vec<&'a Stack>,
}

impl<'a> StackIndex<'a> {
    fn new(stacks: &'a [Stack]) -> Self {
        Self {
            by_id: stacks.iter().filter_map(|stack| Some((stack.id.as_ref()?, stack))).collect(),
            by_key: stacks.iter().map(|stack| (stack.key.to_lowercase(), stack)).collect(),
            without_id: stacks.iter().filter(|stack| stack.id.is_none()).collect(),
        }
    }

    fn with_id_of(&self, other: &Stack) -> Option<&'a Stack> {
        self.by_id.get(other.id.as_ref()?).copied()
    }

    fn with_key_of(&self, other: &Stack) -> Option<&'a Stack> {
        self.by_key.get(&other.key.to_lowercase()).copied()
    }

    /// Finds the entry for the same stack in Azure. The key decides only when one of the two ids is not known.
    fn same_stack_as(&self, other: &Stack) -> Option<&'a Stack> {
        let by_key = || self.with_key_of(other).filter(|own| own.id.is_none() || other.id.is_none());
        self.with_id_of(other).or_else(by_key)
    }
}
