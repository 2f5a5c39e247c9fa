//! Arranges drafts as a short config, with shared keys written once and a pattern for stacks that differ only by path.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::Value;

use super::{
    Repository,
    draft::{Draft, Keys, Setting},
    patterns,
};

/// These keys read best on their own stack, so they are never shared. They are written first, in this order.
pub const PER_STACK_KEYS: [&str; 5] = ["name", "key", "template-file", "parameters-file", "resource-group-name"];
/// A stack may inherit these keys without harm when its scope has no use for them.
const HARMLESS_KEYS: [&str; 2] = ["subscription-id", "location"];

#[derive(Clone, Default)]
pub struct Layout {
    pub defaults: Keys,
    pub environments: BTreeMap<String, Keys>,
    pub stacks: Vec<Draft>,
    /// These files look like stacks, and no deploy was found for them.
    pub undeployed_files: Vec<String>,
}

/// A pattern, with the stacks that it could replace.
struct PatternGroup {
    pattern: Draft,
    members: Vec<Draft>,
}

/// What a stack comes to once its config is loaded.
#[derive(PartialEq)]
struct LoadedStack {
    environment: Option<String>,
    settings: Value,
}

impl Layout {
    /// Writes every stack out in full.
    pub fn plain(stacks: Vec<Draft>) -> Self {
        Self { stacks, ..Self::default() }
    }

    /// A pattern is used only if the config then loads to the very same stacks.
    pub fn shortest(repository: &Repository, drafts: Vec<Draft>) -> Self {
        let mut layout = Self::plain(drafts);
        layout.share_keys();
        let expected_stacks = layout.loaded_stacks(repository);

        for group in pattern_groups(&layout.stacks) {
            if let Some(shorter) = layout.with_pattern(repository, group)
                && shorter.loaded_stacks(repository) == expected_stacks
            {
                layout = shorter;
            }
        }
        layout
    }

    /// Moves the keys that stacks agree on to `defaults`, and then to their environments.
    fn share_keys(&mut self) {
        if self.stacks.len() > 1 {
            self.defaults = take_shared_keys(self.stacks.iter_mut().collect());
        }

        let names: Vec<String> = self.stacks.iter().filter_map(|stack| stack.environment.clone()).collect();
        for name in names {
            if self.environments.keys().any(|known| known.eq_ignore_ascii_case(&name)) {
                continue;
            }
            let members = self.stacks.iter_mut().filter(|stack| is_in_environment(stack, &name)).collect();
            self.environments.insert(name, take_shared_keys(members));
        }
    }

    /// Returns the layout with the group's pattern in place of its members, unless the pattern is of no use.
    fn with_pattern(&self, repository: &Repository, group: PatternGroup) -> Option<Self> {
        let PatternGroup { mut pattern, members } = group;
        let is_member = |stack: &Draft| members.iter().any(|member| is_same_entry(member, stack));

        // An earlier pattern may have replaced some of the members already.
        let members_left = self.stacks.iter().filter(|stack| is_member(stack)).count();
        if members_left < members.len() {
            return None;
        }

        let to_exclude = patterns::files_to_exclude(repository, &pattern, &members);
        if to_exclude.len() >= members.len() && pattern.captures.is_empty() {
            return None;
        }
        if !to_exclude.is_empty() {
            pattern.set("exclude", to_exclude);
        }

        let first_member = self.stacks.iter().position(is_member).unwrap_or_default();
        let mut shorter = self.clone();
        shorter.stacks.retain(|stack| !is_member(stack));
        shorter.stacks.insert(first_member, pattern);
        Some(shorter)
    }

    /// Returns the stacks by key, or `None` when the config does not load.
    fn loaded_stacks(&self, repository: &Repository) -> Option<BTreeMap<String, LoadedStack>> {
        let config = repository.load_config(&self.render(&repository.config_folder)).ok()?;
        let mut stacks = BTreeMap::new();
        for stack in &config.stacks {
            let loaded = LoadedStack { environment: stack.environment.clone(), settings: stack.written_settings() };
            stacks.insert(stack.key.clone(), loaded);
        }
        Some(stacks)
    }

    pub fn guess_count(&self) -> usize {
        let mut layers = vec![&self.defaults];
        layers.extend(self.environments.values());
        layers.extend(self.stacks.iter().map(|stack| &stack.keys));
        layers.into_iter().flat_map(Keys::values).filter(|setting| setting.guess.is_some()).count()
    }
}

/// Lists the patterns that match several stacks. Those that match the most come first.
fn pattern_groups(stacks: &[Draft]) -> Vec<PatternGroup> {
    let mut groups: Vec<PatternGroup> = Vec::new();
    for stack in stacks {
        for pattern in patterns::candidates_for(stack) {
            match groups.iter_mut().find(|group| is_same_entry(&group.pattern, &pattern)) {
                Some(group) if group.members.last().is_some_and(|last| is_same_entry(last, stack)) => {}
                Some(group) => group.members.push(stack.clone()),
                None => groups.push(PatternGroup { pattern, members: vec![stack.clone()] }),
            }
        }
    }
    // A deploy's own pattern also covers the files that are added later, so it is worth having for one stack.
    let is_of_deploy = |group: &PatternGroup| {
        patterns::pattern_of_deploy(&group.members[0]).is_some_and(|it| is_same_entry(&it, &group.pattern))
    };
    groups.retain(|group| group.members.len() > 1 || is_of_deploy(group));
    groups.sort_by_key(|group| Reverse(group.members.len()));
    groups
}

fn is_same_entry(one: &Draft, other: &Draft) -> bool {
    one.keys == other.keys && one.environment == other.environment
}

fn is_in_environment(stack: &Draft, name: &str) -> bool {
    stack.environment.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

/// Removes the keys that all of `stacks` could inherit from one layer, and returns them.
fn take_shared_keys(stacks: Vec<&mut Draft>) -> Keys {
    let mut shared: Keys = stacks.iter().flat_map(|stack| stack.keys.clone()).collect();
    shared.retain(|key, _| !PER_STACK_KEYS.contains(&key.as_str()) && key != "deployment-scope");
    shared.retain(|key, setting| stacks.iter().all(|stack| can_inherit(stack, key, setting)));

    // Keys such as `action-on-unmanage-resources` override `action-on-unmanage` in the same layer, but not from a
    // lower one. So they must stay on the stacks if `action-on-unmanage` does.
    let general_key_stays = stacks.iter().any(|stack| stack.keys.contains_key("action-on-unmanage"))
        && !shared.contains_key("action-on-unmanage");
    if general_key_stays {
        shared.retain(|key, _| !key.starts_with("action-on-unmanage"));
    }

    for stack in stacks {
        stack.keys.retain(|key, _| !shared.contains_key(key));
    }
    shared
}

fn can_inherit(stack: &Draft, key: &str, setting: &Setting) -> bool {
    match stack.keys.get(key) {
        Some(own) => own == setting,
        None => HARMLESS_KEYS.contains(&key),
    }
}
