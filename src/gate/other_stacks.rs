//! Finds the other stacks that rely on a resource which one stack deletes or detaches.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::JudgedStack;
use crate::plan::{Effect, Evidence, References, ResourceId};

/// For the key of each stack, the phrases that name what in its template refers to a resource.
pub type Users<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// The keys of the maps are the normalized ids of lost resources, and their values have the keys of stacks.
#[derive(Default)]
pub struct OtherStacksResources<'a> {
    /// The stacks that expect the resource, or something inside it, to live on.
    needed_by: HashMap<String, BTreeSet<&'a str>>,
    /// The stacks whose templates have the resource.
    declared_by: HashMap<String, BTreeSet<&'a str>>,
    /// The stacks whose templates refer to the resource, or to something inside it.
    used_by: HashMap<String, Users<'a>>,
    previewed_stacks: HashSet<&'a str>,
}

impl<'a> OtherStacksResources<'a> {
    pub fn new(stacks: &[JudgedStack<'a>]) -> Self {
        let losses = stacks.iter().flat_map(|judged| &judged.losses);
        let lost: HashSet<&str> = losses.map(|loss| loss.resource.id.normalized()).collect();
        let previewed: Vec<(&str, &Evidence)> =
            stacks.iter().filter_map(|judged| Some((judged.stack.key, judged.stack.outcome.evidence()?))).collect();
        let mut index = Self { previewed_stacks: previewed.iter().map(|(key, _)| *key).collect(), ..Self::default() };
        if !lost.is_empty() {
            for (key, evidence) in previewed {
                index.add_stack(key, evidence, &lost);
            }
        }
        index
    }

    fn add_stack(&mut self, key: &'a str, evidence: &'a Evidence, lost: &HashSet<&str>) {
        let mut has_a_row = HashSet::new();
        for row in &evidence.plan.changes {
            let id = &row.resource.id;
            if row.is_declared() && lost.contains(id.normalized()) {
                self.declared_by.entry(id.normalized().to_owned()).or_default().insert(key);
            }
            let is_surely_deleted = row.effect == Effect::Delete && !row.potential;
            if row.effect != Effect::Ignored && !is_surely_deleted {
                self.add_need(key, id, lost);
            }
            if row.effect != Effect::Ignored {
                has_a_row.insert(id);
            }
        }
        for managed in evidence.managed().iter().filter(|managed| !has_a_row.contains(&managed.id)) {
            self.add_need(key, &managed.id, lost);
        }
        for (other_key, ids) in &evidence.managed_elsewhere {
            // A previewed stack's own rows say more than its list of managed resources does.
            if !self.was_previewed(other_key) {
                ids.iter().for_each(|id| self.add_need(other_key, id, lost));
            }
        }
        self.add_references(key, &evidence.links.references, lost);
        for (other_key, references) in &evidence.links.references_of_dependents {
            if !self.was_previewed(other_key) {
                self.add_references(other_key, references, lost);
            }
        }
    }

    fn add_references(&mut self, key: &'a str, references: &'a References, lost: &HashSet<&str>) {
        for (id, users) in references {
            for lost_id in id.self_and_ancestors().filter(|id| lost.contains(id)) {
                let known_users = self.used_by.entry(lost_id.to_owned()).or_default().entry(key).or_default();
                known_users.extend(users.iter().map(String::as_str));
            }
        }
    }

    pub fn users_of(&self, id: &ResourceId) -> Option<&Users<'a>> {
        self.used_by.get(id.normalized())
    }

    fn add_need(&mut self, key: &'a str, needed: &ResourceId, lost: &HashSet<&str>) {
        for lost_id in needed.self_and_ancestors().filter(|id| lost.contains(id)) {
            self.needed_by.entry(lost_id.to_owned()).or_default().insert(key);
        }
    }

    pub fn was_previewed(&self, key: &str) -> bool {
        self.previewed_stacks.contains(key)
    }

    /// The keys of the stacks besides `own_key` that need this resource.
    pub fn others_that_need(&self, id: &ResourceId, own_key: &str) -> Vec<&'a str> {
        self.needed_by.get(id.normalized()).into_iter().flatten().copied().filter(|key| *key != own_key).collect()
    }

    pub fn is_declared_by_another(&self, id: &ResourceId, own_key: &str) -> bool {
        self.declared_by.get(id.normalized()).is_some_and(|keys| keys.iter().any(|key| *key != own_key))
    }
}
