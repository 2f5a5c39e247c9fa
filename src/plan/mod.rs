//! The model of predicted changes, which is the same for stack and classic what-if.
//!
//! Property values in a plan are redacted. What the gate needs to know about the true values is worked out while
//! Azure's reply is read, and kept beside them: see [`inline`].
//!
//! `--out` saves these types, so a field may only be added, and it needs a default.

pub mod arrays;
pub mod differences;
mod evidence;
mod from_templates;
mod id_pattern;
pub mod inline;
pub mod items;
mod links;
mod noise;
mod outline;
pub mod pending;
mod prices;
pub mod properties;
mod resource;
mod resource_id;
mod risk;

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    evidence::{AtBase, Evidence, Live, LiveStack, Lock, ManagedResource, Outcome},
    from_templates::{DeclarationStep, Departure, Offline, Settlement},
    id_pattern::IdPattern,
    inline::{ItemCertainty, RemovedItem},
    links::{Links, References, RemovedOutput},
    outline::GAP,
    prices::{PriceBook, PriceQuery, PriceRow},
    properties::UnredactedProperty,
    resource::Resource,
    resource_id::{GROUP_TYPE, ResourceId, UNKNOWN_PART_START},
    risk::{Risk, RiskKind, Weight},
};
use crate::{
    redact::Redacted,
    stack::{DenyMode, DenySettings, Unmanage},
    text::choice::use_value_names,
};

/// What a deploy does to a resource. Reports list resources in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum)]
pub enum Effect {
    Delete,
    Detach,
    /// A change type that Azure has added since this release.
    Unknown,
    Unsupported,
    Modify,
    Create,
    Unchanged,
    /// The resource exists, and the deployment leaves it alone.
    Ignored,
}
use_value_names!(Effect);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "camelCase")]
pub enum PropertyEffect {
    Create,
    Modify,
    Delete,
    NoEffect,
}
use_value_names!(PropertyEffect);

/// The kind of what-if that made a plan.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Preview {
    #[default]
    Stack,
    /// Classic what-if in Incremental mode, which never shows a delete.
    Incremental,
    Complete,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The fingerprints of the user's checks that the rows' `risks` cover. It is `None` in a result that was saved
    /// without any risks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessed_checks: Option<BTreeSet<String>>,
    pub preview: Preview,
    pub stack_id: Option<ResourceId>,
    pub changes: Vec<Change>,
    pub deny_settings: Transition<DenySettings>,
    /// Changes to the stack itself: its deny settings and its deployment scope.
    pub settings_changes: Vec<Property>,
    pub deployment_scope: Transition<String>,
    pub unmanage: Option<Unmanage>,
    pub diagnostics: Vec<Diagnostic>,
    pub correlation_id: Option<String>,
    pub last_deployed: Option<Timestamp>,
    /// Azure's reply says that it has no such stack.
    pub never_deployed: bool,
    /// Azure refused the call that gives the property changes, or at least one row lacks them.
    pub properties_missing: bool,
}

impl Plan {
    /// False when Azure predicted the fate of no resource, because it ignored each, could not evaluate it, or gave
    /// no rows.
    pub fn previews_any_resource(&self) -> bool {
        self.rows_from_azure().any(|change| !matches!(change.effect, Effect::Ignored | Effect::Unsupported))
    }

    pub fn hide_values_of_risks(&mut self) {
        self.changes.iter_mut().flat_map(|row| &mut row.risks).for_each(Risk::hide_values);
    }

    pub fn rows_from_azure(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|row| !row.from_template)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transition<T> {
    pub before: Option<T>,
    pub after: Option<T>,
}

impl<T> Default for Transition<T> {
    fn default() -> Self {
        Self { before: None, after: None }
    }
}

impl<T> Transition<T> {
    pub fn is_empty(&self) -> bool {
        self.before.is_none() && self.after.is_none()
    }
}

impl Transition<String> {
    pub fn differs_ignoring_case(&self) -> bool {
        self.before.as_deref().map(str::to_lowercase) != self.after.as_deref().map(str::to_lowercase)
    }
}

/// One row of a what-if result.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    #[serde(flatten)]
    pub resource: Resource,
    pub effect: Effect,
    /// Azure can't tell whether this will happen.
    pub potential: bool,
    /// The two statuses stay in Azure's own words, because Azure keeps adding new ones.
    pub management: Transition<String>,
    pub deny: Transition<String>,
    /// Why the row is unsupported, or the change type that we don't know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Redacted<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbolic_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployment_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extension: Option<String>,
    /// The property changes or, for a create, the new resource's body.
    pub properties: Vec<Property>,
    /// Where named items have moved in an array, this has the same changes as a reader wants them. The gate never
    /// reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties_by_name: Option<Vec<Property>>,
    /// This row is a modify, and Azure did not say what changes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub properties_missing: bool,
    /// The subnets, rules and the like that this row removes from its arrays.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_items: Vec<RemovedItem>,
    /// Whether the base commit would do the same. It is `None` when that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<bool>,
    /// Azure gave no such row, and it was worked out from the templates.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_template: bool,
    /// This is a detach from a classic deployment, which never managed the resource and just stops deploying it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_left_behind: bool,
    /// For a delete or a detach, this is its cause, where the templates show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub departure: Option<Departure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settlement: Option<Settlement>,
    /// The way to the declaration, which for a delete or a detach is the base commit's. It is empty when not known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub declaration: Vec<DeclarationStep>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<Risk>,
    /// For a type that has a price, these are the parts of the old and the new body that decide it. A side is `None`
    /// where the resource doesn't exist, or its body is not known.
    #[serde(default, skip_serializing_if = "Transition::is_empty")]
    pub billed: Transition<Value>,
}

impl Change {
    /// Returns a definite row that says nothing but its effect.
    pub fn new(resource: Resource, effect: Effect) -> Self {
        Self {
            resource,
            effect,
            potential: false,
            management: Transition::default(),
            deny: Transition::default(),
            reason: None,
            symbolic_name: None,
            deployment_id: None,
            api_version: None,
            extension: None,
            properties: Vec::new(),
            properties_by_name: None,
            properties_missing: false,
            removed_items: Vec::new(),
            pending: None,
            from_template: false,
            is_left_behind: false,
            departure: None,
            settlement: None,
            declaration: Vec::new(),
            risks: Vec::new(),
            billed: Transition::default(),
        }
    }

    pub fn properties_in_both_lists(&mut self) -> impl Iterator<Item = &mut Property> {
        self.properties.iter_mut().chain(self.properties_by_name.iter_mut().flatten())
    }

    pub fn leaves_the_stack(&self) -> bool {
        matches!(self.effect, Effect::Delete | Effect::Detach)
    }

    pub fn was_managed(&self) -> bool {
        self.management.before.as_deref().is_some_and(|status| status.eq_ignore_ascii_case("managed"))
    }

    pub fn was_unmanaged(&self) -> bool {
        let status = self.management.before.as_deref().unwrap_or_default();
        status.eq_ignore_ascii_case("notManaged") || status.eq_ignore_ascii_case("unmanaged")
    }

    /// Whether the template has this resource, at least under a condition.
    pub fn is_declared(&self) -> bool {
        matches!(self.effect, Effect::Create | Effect::Modify | Effect::Unchanged | Effect::Unsupported)
    }

    /// Whether the resource stays in the stack with less protection than it has now.
    pub fn loses_deny_status(&self) -> bool {
        let Some(status_after) = self.deny.after.as_deref() else { return false };
        if !self.is_declared() || status_after.eq_ignore_ascii_case("unknown") {
            return false;
        }
        // A status such as `inapplicable` is no mode, and protects nothing.
        let mode_of = |status: &str| status.parse().unwrap_or(DenyMode::None);
        mode_of(self.deny.before.as_deref().unwrap_or_default()) > mode_of(status_after)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Property {
    /// The path from the resource's root, such as `properties.subnets[0].name`.
    pub path: Redacted<String>,
    /// The path with items' names in the place of their positions, as in `properties.subnets[web].name`.
    #[serde(default, rename = "namedPath", skip_serializing_if = "Option::is_none")]
    pub named_path: Option<Redacted<String>>,
    pub effect: PropertyEffect,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Redacted<Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Redacted<Value>>,
    /// Whether the base commit would do the same. It is `None` when that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<bool>,
    /// Azure did not report this change, and it was worked out from the templates.
    #[serde(default, rename = "fromTemplate", skip_serializing_if = "std::ops::Not::not")]
    pub from_template: bool,
    /// Whether the bodies or the templates show that this is noise. With `None`, the table of known noise decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diagnostic {
    /// The level is in lower case.
    pub level: String,
    pub code: String,
    pub message: Redacted<String>,
    pub target: Option<Redacted<String>>,
}

impl Diagnostic {
    /// Whether Azure says with this that it has left a part of the template out.
    pub fn tells_of_a_gap(&self) -> bool {
        let code = self.code.to_lowercase();
        ["shortcircuit", "nosupport", "skipped", "limit", "notexpanded"].iter().any(|part| code.contains(part))
    }
}
