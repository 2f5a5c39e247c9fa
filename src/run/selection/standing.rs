//! How the change's stacks and gate stand to the base commit's.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::baseline::Baseline;
use crate::{
    change::{ChangedFiles, FileStatus},
    config::{Config, Stack},
    policy::Policy,
    run::Project,
    stack::Unmanage,
    wording::{listed, quoted},
};

/// How a stack stands to the base commit.
pub struct Standing {
    pub policy: Policy,
    pub is_new: bool,
    pub settings_changed: bool,
    pub base_unmanage: Option<Unmanage>,
    pub loses_sight_of_deletes: bool,
}

impl Baseline {
    pub fn policy(&self, project: &Project) -> Policy {
        match self {
            Self::NotCompared | Self::NoConfig => project.config.policy.clone(),
            Self::Invalid(_, fallback) => fallback.clone(),
            Self::Found(base) => base.policy.clone(),
        }
    }

    /// `None` when they are not known. A stack given by flags is taken to have had the same flags.
    pub fn stacks(&self, project: &Project) -> Option<Vec<Stack>> {
        match self {
            Self::Found(base) => Some(base.stacks.clone()),
            Self::NoConfig => Some(Vec::new()),
            Self::NotCompared => project.config_path.is_none().then(|| project.config.stacks.clone()),
            Self::Invalid(..) => None,
        }
    }

    /// In the order of the project's stacks.
    pub fn standings(&self, project: &Project, changed: Option<&ChangedFiles>) -> Vec<Standing> {
        let heads = project.config.stacks.iter();
        let plain = |policy, is_new, settings_changed| Standing {
            policy,
            is_new,
            settings_changed,
            base_unmanage: None,
            loses_sight_of_deletes: false,
        };
        let is_added = |file: &String| changed.is_some_and(|changed| changed.get(file) == Some(&FileStatus::Added));
        match self {
            Self::NotCompared => heads
                .map(|stack| plain(stack.policy.clone(), stack.entry_files.last().is_some_and(is_added), false))
                .collect(),
            Self::NoConfig => heads.map(|stack| plain(stack.policy.clone(), true, true)).collect(),
            Self::Invalid(_, fallback) => heads.map(|_| plain(fallback.clone(), false, true)).collect(),
            Self::Found(base) => {
                let (index, removed) = (StackIndex::new(&base.stacks), self.removed_stacks(project));
                heads.map(|stack| standing(stack, base, &index, &removed)).collect()
            }
        }
    }

    /// The base's stacks that no stack of the change stands for in Azure.
    pub fn removed_stacks(&self, project: &Project) -> Vec<&Stack> {
        let Self::Found(base) = self else { return Vec::new() };
        let heads = StackIndex::new(&project.config.stacks);
        let lives_on = |old: &Stack| {
            heads.by_identity(old).is_some()
                || heads.by_key(old).is_some_and(|new| new.identity.is_none() || old.identity.is_none())
        };
        base.stacks.iter().filter(|old| !lives_on(old)).collect()
    }

    /// What the change would alter in the gate, each as a clause.
    pub fn gate_changes(&self, project: &Project, standings: &[Standing]) -> Vec<String> {
        let Self::Found(base) = self else { return Vec::new() };
        let head = &project.config;
        let clause = |(key, before, after): &(String, String, String)| {
            format!("`{key}` from {} to {}", quoted(before), quoted(after))
        };
        let top = base.policy.differences(&head.policy);
        let mut clauses: Vec<String> = top.iter().map(clause).collect();

        let mut told = BTreeSet::from_iter(top);
        for name in base.environment_names().chain(head.environment_names()).collect::<BTreeSet<_>>() {
            let mut differences = base.policy_of(Some(name)).differences(&head.policy_of(Some(name)));
            differences.retain(|difference| !base.policy.differences(&head.policy).contains(difference));
            clauses.extend(
                differences
                    .iter()
                    .map(|difference| format!("{} in the environment {}", clause(difference), quoted(name))),
            );
            told.extend(differences);
        }
        let mut by_difference = BTreeMap::<_, Vec<&String>>::new();
        for (stack, standing) in head.stacks.iter().zip(standings) {
            let follows_the_rest =
                |difference: &(String, String, String)| told.contains(difference) && !standing.settings_changed;
            for difference in standing
                .policy
                .differences(&stack.policy)
                .into_iter()
                .filter(|difference| !follows_the_rest(difference))
            {
                by_difference.entry(difference).or_default().push(&stack.key);
            }
        }
        clauses.extend(
            by_difference.iter().map(|(difference, keys)| format!("{} for {}", clause(difference), listed(keys))),
        );
        clauses
    }
}

/// A stack is held to the strictest gate of whatever it may be the successor of, so that no renaming or moving loosens it.
fn standing(stack: &Stack, base: &Config, index: &StackIndex, removed: &[&Stack]) -> Standing {
    let same = index.by_identity(stack).or(index.by_key(stack));
    let unplaced = removed
        .iter()
        .copied()
        .filter(|_| index.by_identity(stack).is_none())
        .chain(index.without_identity.iter().copied());
    let same_files = unplaced.filter(|old| {
        !old.entry_files.is_empty()
            && old.entry_files == stack.entry_files
            && (same.is_none() || old.keys.parameters == stack.keys.parameters)
    });
    let predecessors: Vec<&Stack> =
        index.by_identity(stack).into_iter().chain(index.by_key(stack)).chain(same_files).collect();
    let policy = match predecessors.split_first() {
        Some((first, others)) => others.iter().fold(first.policy.clone(), |policy, old| policy.strictest(&old.policy)),
        None => removed
            .iter()
            .fold(base.policy_of(stack.environment.as_deref()), |policy, old| policy.strictest(&old.policy)),
    };
    // A name that comes from parameters may turn out to be that of a stack that the change drops.
    let possible = removed.iter().filter(|_| stack.identity.is_none());
    Standing {
        policy: possible.fold(policy, |policy, old| policy.strictest(&old.policy)),
        is_new: predecessors.is_empty(),
        settings_changed: same.is_none_or(|old| {
            old.written_settings() != stack.written_settings()
                || old.keys.watch != stack.keys.watch
                || old.entry_files != stack.entry_files
        }),
        base_unmanage: same.and_then(|old| old.offline.unmanage()),
        loses_sight_of_deletes: !stack.offline.shows_deletes()
            && predecessors.iter().any(|old| old.offline.shows_deletes()),
    }
}

struct StackIndex<'a> {
    identities: HashMap<&'a str, &'a Stack>,
    keys: HashMap<String, &'a Stack>,
    without_identity: Vec<&'a Stack>,
}

impl<'a> StackIndex<'a> {
    fn new(stacks: &'a [Stack]) -> Self {
        Self {
            identities: stacks.iter().filter_map(|stack| Some((stack.identity.as_deref()?, stack))).collect(),
            keys: stacks.iter().map(|stack| (stack.key.to_lowercase(), stack)).collect(),
            without_identity: stacks.iter().filter(|stack| stack.identity.is_none()).collect(),
        }
    }

    fn by_identity(&self, like: &Stack) -> Option<&'a Stack> {
        self.identities.get(like.identity.as_deref()?).copied()
    }

    fn by_key(&self, like: &Stack) -> Option<&'a Stack> {
        self.keys.get(&like.key.to_lowercase()).copied()
    }
}
