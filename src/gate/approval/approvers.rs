//! Says who may approve each blocked item.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::BlockedItem;
use crate::gate::Policy;

/// One answer to the question of who may approve.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Approvers {
    /// People and groups. When it is empty, the host's own rule decides.
    pub names: Vec<String>,
    pub allow_author: bool,
}

/// An item needs an approval from each `Approvers` that applies to it. One person may give several of those.
#[derive(Default)]
pub struct ApproversByStack {
    /// The keys are in lower case. The empty key is for the run as a whole.
    by_key: HashMap<String, BTreeSet<Approvers>>,
}

impl ApproversByStack {
    /// A later call for the same key replaces the earlier one.
    pub fn set(&mut self, key: &str, policy: &Policy) {
        self.by_key.insert(key.to_lowercase(), policy.approvers());
    }

    fn of_stack(&self, key: &str) -> Option<&BTreeSet<Approvers>> {
        self.by_key.get(&key.to_lowercase()).or(self.by_key.get(""))
    }

    /// Returns the keys of the stacks on whose behalf `approvers` must agree to the item.
    pub fn keys_that_need(&self, approvers: &Approvers, item: &BlockedItem) -> Vec<String> {
        let needs_them = |key: &&String| self.of_stack(key).is_none_or(|own| own.contains(approvers));
        item.concerned_keys.iter().filter(needs_them).cloned().collect()
    }

    /// Returns for each `Approvers` the items that need its approval.
    pub fn group<'i>(
        &self,
        items: impl IntoIterator<Item = &'i BlockedItem>,
    ) -> BTreeMap<Approvers, Vec<&'i BlockedItem>> {
        let mut groups = BTreeMap::<Approvers, Vec<&BlockedItem>>::new();
        for item in items {
            let mut needed: BTreeSet<Approvers> =
                item.concerned_keys.iter().filter_map(|key| self.of_stack(key)).flatten().cloned().collect();
            if needed.is_empty() {
                needed.insert(Approvers::default());
            }
            needed.into_iter().for_each(|approvers| groups.entry(approvers).or_default().push(item));
        }
        groups
    }
}
