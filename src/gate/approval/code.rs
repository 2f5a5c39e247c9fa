//! An approval code is a hash of exactly what is blocked.
//!
//! Codes and sets live on in pull requests, so what goes into a hash may never change.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use sha2::{Digest, Sha256};

use crate::gate::{finding::Subject, rules::Rule};

/// The author of a change chooses the names on both sides of a collision, so 80 bits would leave only 40 to search.
pub(super) const HASH_BYTES: usize = 16;

const AMOUNT_START: usize = HASH_BYTES - size_of::<u32>();

type Hash = [u8; HASH_BYTES];

/// One blocked thing, which is a stack, a rule, and a resource or a setting.
#[derive(Debug, Clone)]
pub struct BlockedItem {
    pub stack_key: String,
    /// The keys of the stacks whose approvers must agree. The empty key stands for the top-level gate.
    pub concerned_keys: BTreeSet<String>,
    pub resource_name: Option<String>,
    /// Whether the base commit would cause this too, if that is known.
    pub pending: Option<bool>,
    hash: Hash,
    /// For a potential loss, this is the hash that the same loss has when it is definite. Otherwise it equals `hash`.
    hash_if_definite: Hash,
    /// The hash ends in an amount, with the most significant byte first, so that a larger amount sorts after it.
    has_amount: bool,
}

impl BlockedItem {
    pub(in crate::gate) fn new(rule: &Rule, stack_key: &str, subject: Subject) -> Self {
        let other_keys = subject.stack_key.iter().chain(&subject.other_stack_key).cloned();
        let concerned_keys = other_keys.chain([stack_key.to_owned()]).collect();
        let stack_key = subject.stack_key.unwrap_or_else(|| stack_key.to_owned());
        let hash_of = |text: &str| {
            let parts = serde_json::json!(["item", stack_key.to_lowercase(), rule.id, text]);
            let mut hash = truncated_sha256(parts.to_string().as_bytes());
            if let Some(amount) = subject.amount {
                hash[AMOUNT_START..].copy_from_slice(&amount.to_be_bytes());
            }
            hash
        };
        let hash_if_definite = hash_of(&subject.text);
        let hash = if subject.potential { hash_of(&format!("potential {}", subject.text)) } else { hash_if_definite };
        Self {
            stack_key,
            concerned_keys,
            resource_name: subject.resource_name,
            pending: subject.pending,
            hash,
            hash_if_definite,
            has_amount: subject.amount.is_some(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct BlockedSet(BTreeSet<Hash>);

impl BlockedSet {
    pub fn of<'a>(items: impl IntoIterator<Item = &'a BlockedItem>) -> Self {
        Self(items.into_iter().map(|item| item.hash).collect())
    }

    /// The set that these items would make if every potential loss were definite. Its code clears them too, which is
    /// also how codes from before potential losses had hashes of their own keep working.
    pub fn if_all_were_definite<'a>(items: impl IntoIterator<Item = &'a BlockedItem>) -> Self {
        Self(items.into_iter().map(|item| item.hash_if_definite).collect())
    }

    pub fn code(&self) -> String {
        hex::encode(truncated_sha256(&[b"set".as_slice(), &self.bytes()].concat()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Someone who approved a definite loss has approved the potential one too, but not the other way round.
    pub fn covers(&self, item: &BlockedItem) -> bool {
        if item.has_amount {
            let next = self.0.range(item.hash..).next();
            return next.is_some_and(|approved| approved[..AMOUNT_START] == item.hash[..AMOUNT_START]);
        }
        self.0.contains(&item.hash) || self.0.contains(&item.hash_if_definite)
    }

    /// Writes the set as `CODE=ITEMS`.
    pub fn encode(&self) -> String {
        format!("{}={}", self.code(), BASE64_STANDARD_NO_PAD.encode(self.bytes()))
    }

    /// Returns `None` unless the items hash to the code, so that editing a stored set can't widen an approval.
    pub fn decode(text: &str) -> Option<Self> {
        let (code, items) = text.split_once('=')?;
        let bytes = BASE64_STANDARD_NO_PAD.decode(items).ok()?;
        let set = Self(bytes.as_chunks::<HASH_BYTES>().0.iter().copied().collect());
        (set.code() == code).then_some(set)
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.iter().flatten().copied().collect()
    }
}

fn truncated_sha256(bytes: &[u8]) -> Hash {
    let digest = Sha256::digest(bytes);
    std::array::from_fn(|index| digest[index])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::rules::max_deletes::RULE;

    fn item(text: &str, potential: bool) -> BlockedItem {
        BlockedItem::new(&RULE, "app", Subject::new(text).potential_if(potential))
    }

    #[test]
    fn a_stored_set_is_trusted_only_under_its_own_code() {
        let small = BlockedSet::of(&[item("a", false)]);
        let large = BlockedSet::of(&[item("a", false), item("b", false)]);
        assert_eq!(BlockedSet::decode(&large.encode()), Some(large.clone()));
        assert_eq!(BlockedSet::decode(&large.encode().replace(&large.code(), &small.code())), None);
    }

    #[test]
    fn an_amount_covers_a_smaller_one_in_the_same_currency() {
        let rise = |currency: &str, amount| BlockedItem::new(&RULE, "", Subject::up_to(currency.to_owned(), amount));
        let approved = BlockedSet::of(&[rise("USD", 599.5), item("a", false)]);
        let covered = [255.0, 600.0, 600.01, 70000.0].map(|amount| approved.covers(&rise("USD", amount)));
        assert_eq!(covered, [true, true, false, false]);
        assert!(!approved.covers(&rise("JPY", 1.0)));
    }

    #[test]
    fn a_definite_loss_covers_the_potential_one_and_not_the_other_way_round() {
        let (definite, potential) = (item("a", false), item("a", true));
        assert!(BlockedSet::of([&definite]).covers(&potential));
        assert!(!BlockedSet::of([&potential]).covers(&definite));
        assert_eq!(BlockedSet::if_all_were_definite([&potential]), BlockedSet::of([&definite]));
    }
}
