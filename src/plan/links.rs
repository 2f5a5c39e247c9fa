//! What ties a stack to other stacks and to resources that it doesn't declare.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ResourceId;

/// For the id of each resource that a template refers to and doesn't declare, what in the template refers to it. Each
/// of those is a phrase for a message, such as "`web`" or "the output `vaultId`".
pub type References = BTreeMap<ResourceId, BTreeSet<String>>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Links {
    pub references: References,
    /// For the key of each dependent that this run did not select, its references to what this stack may delete.
    pub references_of_dependents: BTreeMap<String, References>,
    /// The keys of the dependents whose templates could not be read.
    pub unread_dependents: Vec<String>,
    /// This stack is either the one that lacks each of these outputs, or the one that reads it.
    pub removed_outputs: Vec<RemovedOutput>,
    /// The parameters that were previewed with an output's live value, although the change gives that output a value
    /// which only Azure can work out.
    pub parameters_with_old_values: Vec<String>,
}

impl Links {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// An output that `parameters-from` reads, and that its stack's template doesn't have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemovedOutput {
    pub upstream_key: String,
    pub output: String,
    pub reader_key: String,
}
