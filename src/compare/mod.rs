//! Compares the resources that the base commit declares with the change's, and turns the differences into the rows
//! of a plan. It does no I/O.
//!
//! `offline` makes a whole plan that way. `beside_azure` adds to the plan that Azure gave.

mod beside_azure;
mod departure;
mod matching;
mod moves;
mod noise;
mod offline;
mod pending;
pub mod references;
mod risks;
mod rows;
pub mod secrets;
mod settlement;
pub mod shown;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

pub use self::{
    beside_azure::{add_to_evidence, add_without_base},
    offline::{plan_from_templates, possible_losses},
};
use crate::{
    expand::{DeclaredResource, Expansion, Gap},
    plan::{Departure, ResourceId},
    redact::Redactor,
    risk::{Check, RoleContext},
    stack::Settings,
};

/// What turning a difference into a row takes, besides the templates.
#[derive(Clone, Copy)]
pub struct Deploy<'a> {
    /// These are the change's settings, which decide what happens to a resource that leaves the template.
    pub settings: &'a Settings,
    pub redactor: &'a Redactor,
    pub own_checks: &'a [Arc<Check>],
}

/// One resource, as the two commits declare it.
#[derive(Debug)]
enum Difference<'a> {
    Added(&'a DeclaredResource),
    Kept { before: &'a DeclaredResource, after: &'a DeclaredResource },
    Gone(&'a DeclaredResource, Departure),
}

impl<'a> Difference<'a> {
    /// Returns the change's version, or else the base commit's.
    fn resource(&self) -> &'a DeclaredResource {
        match self {
            Self::Added(resource) | Self::Kept { after: resource, .. } | Self::Gone(resource, _) => resource,
        }
    }

    /// Whether the resource stays in the template, under a new condition or count that only Azure can work out.
    fn may_be_switched_off(&self) -> bool {
        matches!(self, Self::Kept { before, after }
            if after.is_potential() && before.unknown_conditions != after.unknown_conditions)
    }
}

pub struct Comparison<'a> {
    head: &'a Expansion,
    differences: Vec<Difference<'a>>,
    /// The position in `differences` of each identity.
    positions: HashMap<ResourceId, usize>,
    /// The gaps of either commit behind which the change may alter something.
    affected_gaps: Vec<&'a Gap>,
    /// A resource that seems to be gone may have moved into one of the change's gaps.
    head_has_affected_gap: bool,
    roles: RoleContext,
    gone_rules: HashSet<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(base: &'a Expansion, head: &'a Expansion) -> Self {
        let mut at_base: HashMap<ResourceId, &DeclaredResource> =
            base.resources.iter().map(|resource| (resource.identity(), resource)).collect();
        let mut differences = Vec::new();
        let mut added = Vec::new();
        for after in &head.resources {
            match at_base.remove(&after.identity()) {
                Some(before) => differences.push(Difference::Kept { before, after }),
                None => added.push(after),
            }
        }
        let gone = Vec::from_iter(base.resources.iter().filter(|resource| at_base.contains_key(&resource.identity())));
        let departures = departure::causes(&gone, &added, head);
        differences.extend(added.into_iter().map(Difference::Added));
        differences.extend(gone.into_iter().zip(departures).map(|(resource, cause)| Difference::Gone(resource, cause)));

        let identities = differences.iter().map(|difference| difference.resource().identity());
        let positions = identities.zip(0..).collect();
        let mut affected_gaps = gaps_without_twin(head, base);
        let head_has_affected_gap = !affected_gaps.is_empty();
        affected_gaps.extend(gaps_without_twin(base, head));
        let gone_rules = moves::rules_that_are_gone(&differences);
        let roles = risks::role_context(&differences);
        Self { head, differences, positions, affected_gaps, head_has_affected_gap, roles, gone_rules }
    }

    /// Says which gaps the change may affect, as a clause. It may quote a secret.
    pub fn problem(&self) -> Option<String> {
        let first = &self.affected_gaps.first()?.description;
        let place = if self.head_has_affected_gap { "" } else { "at the base commit, " };
        let mut others: Vec<&String> = self.affected_gaps.iter().map(|gap| &gap.description).collect();
        others.retain(|other| *other != first);
        others.sort();
        others.dedup();
        let more = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
        Some(format!("{place}{first}{more}"))
    }

    /// After a failure in either template, any resource may be missing from its list.
    fn has_failure(&self) -> bool {
        self.affected_gaps.iter().any(|gap| gap.fingerprint.is_none())
    }

    fn with_identity(&self, id: &ResourceId) -> Option<&Difference<'a>> {
        Some(&self.differences[*self.positions.get(id)?])
    }

    fn head_declares(&self, id: &ResourceId) -> bool {
        matches!(self.with_identity(id), Some(Difference::Added(_) | Difference::Kept { .. }))
    }
}

fn gaps_without_twin<'a>(expansion: &'a Expansion, other: &Expansion) -> Vec<&'a Gap> {
    let twins: HashSet<&String> = other.gaps.iter().flat_map(|gap| &gap.fingerprint).collect();
    expansion.gaps.iter().filter(|gap| gap.fingerprint.as_ref().is_none_or(|own| !twins.contains(own))).collect()
}
