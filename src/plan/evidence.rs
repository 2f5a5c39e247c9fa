//! A plan together with what else was read from Azure to judge it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, Effect, Links, Offline, Plan, Preview, PriceBook, Resource, ResourceId};
use crate::{
    redact::Redacted,
    stack::{Action, DenySettings, Unmanage},
    text::wording::counted,
};

/// How the preview of a selected stack ended. It has no default, so missing data can never read as "no changes".
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Evaluated(Box<Evidence>),
    NotEvaluated(Redacted<String>),
}

impl Outcome {
    pub fn evidence(&self) -> Option<&Evidence> {
        match self {
            Self::Evaluated(evidence) => Some(evidence),
            Self::NotEvaluated(_) => None,
        }
    }

    /// Why the stack counts as not evaluated: its preview failed, or Azure's answer can't be the whole truth.
    pub fn why_not_evaluated(&self) -> Option<String> {
        match self {
            Self::Evaluated(evidence) => evidence.why_incomplete(),
            Self::NotEvaluated(cause) => Some(cause.to_string()),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub plan: Plan,
    pub live: Live,
    /// The resources in each resource group that is or may be deleted.
    pub group_contents: BTreeMap<ResourceId, Vec<ResourceId>>,
    pub locks: Vec<Lock>,
    /// For the key of each other stack, the resources that it manages and that this stack's deletes would destroy.
    pub managed_elsewhere: BTreeMap<String, Vec<ResourceId>>,
    /// Keys of the other stacks that this run could not look at.
    pub unread_stacks: Vec<String>,
    pub locks_unread: bool,
    /// The stack creates a key vault, and the soft-deleted ones could not be listed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted_vaults_unread: bool,
    /// Variables that Bicep reads and the run did not set.
    pub unset_variables: Vec<String>,
    /// Extensions that the template uses, by name.
    pub extensions: Vec<String>,
    /// The parameters that went to Azure with a placeholder such as `${NAME}` as their value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub placeholder_parameters: Vec<String>,
    /// The settings in a parameters file's `using ... with` that could not be compared with the config.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncompared_settings: Vec<String>,
    /// The version of the compiler, for a stack that needed one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bicep_version: Option<String>,
    /// The version that the config says the deploy uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configured_bicep_version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_base: Option<AtBase>,
    /// It is set when Azure was not asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offline: Option<Offline>,
    /// Why the two commits' templates could not be compared, or not in full. Offline, that leaves a gap in the plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison_problem: Option<Redacted<String>>,
    /// The templates show all that the change does to the resources which Azure can't predict.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub templates_cover_gaps: bool,
    /// The change's template declares each resource of which Azure's preview says nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub templates_keep_unpreviewed: bool,
    #[serde(default, skip_serializing_if = "Links::is_empty")]
    pub links: Links,
    /// It is set when the run estimates the cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prices: Option<PriceBook>,
}

/// What `--compare-base` found.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum AtBase {
    /// The base commit has no such stack.
    Absent,
    NotPreviewed(Redacted<String>),
    /// `losses` has the fingerprint of each loss that the base commit would cause.
    Compared {
        losses: BTreeSet<String>,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Live {
    /// A classic deployment has no stack, and a plain what-if result comes without it.
    #[default]
    NotRead,
    Missing,
    /// Without its resource group, Azure can't preview the stack at all.
    GroupMissing,
    Found(LiveStack),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiveStack {
    pub resources: Vec<ManagedResource>,
    /// What the last deploy failed to change or delete.
    pub failed_resources: Vec<ResourceId>,
    pub unmanage: Option<Unmanage>,
    pub deny_settings: Option<DenySettings>,
    pub last_deployed: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub last_deploy_failed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ManagedResource {
    pub id: ResourceId,
    pub status: String,
    pub deny_status: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lock {
    pub name: String,
    pub level: String,
    /// The id of what is locked.
    pub scope: ResourceId,
}

impl Evidence {
    /// Azure can call a what-if successful and still have left out what matters.
    pub fn why_incomplete(&self) -> Option<String> {
        if let Some(Offline::AwaitsUpstream(clause)) = &self.offline
            && matches!(self.live, Live::Found(_))
        {
            return Some(format!(
                "Azure can't preview it, because {}. Its changes are shown from its templates, which can't show drift or earlier merges.
Merge and deploy the other stack's change first, in a pull request of its own.",
                **clause
            ));
        }
        if self.offline.is_some() {
            let problem = self.comparison_problem.as_ref()?;
            return Some(format!(
                "the templates alone can't tell what the change does, because {}\nIf that is no error in the template, run the check signed in to Azure, and without --offline.",
                **problem
            ));
        }
        let mut errors = Vec::new();
        for diagnostic in self.plan.diagnostics.iter().filter(|diagnostic| diagnostic.level == "error") {
            errors.push(format!("{}: {}", diagnostic.code, *diagnostic.message));
        }
        if !errors.is_empty() {
            return Some(format!(
                "Azure reported an error while it previewed, so its list of changes may be incomplete; correct the error and run again\n{}",
                errors.join("\n")
            ));
        }
        if self.plan.rows_from_azure().next().is_none() && !self.managed().is_empty() {
            return Some(format!(
                "the stack manages {}, and Azure's preview has no rows at all; run again, and check the stack in Azure if that goes on",
                counted(self.managed().len(), "resource")
            ));
        }
        None
    }

    /// The existing resources that the deploy may delete, and about which the preview says nothing.
    ///
    /// A stack can delete what it manages, and Complete mode can delete anything in its group.
    pub fn unpreviewed_resources(&self) -> Vec<Resource> {
        let mut previewed = HashSet::new();
        let mut deletable = BTreeSet::new();
        for row in &self.plan.changes {
            if row.from_template && !row.leaves_the_stack() {
                continue;
            }
            if row.effect != Effect::Ignored {
                previewed.insert(&row.resource.id);
            } else if row.was_managed() || self.plan.preview == Preview::Complete {
                deletable.insert(&row.resource.id);
            }
        }
        deletable.extend(self.managed().iter().map(|managed| &managed.id));
        deletable.retain(|id| !previewed.contains(id));
        deletable.into_iter().cloned().map(Resource::from_id).collect()
    }

    /// Whether `--compare-base` previewed the base commit and found that it would not make this change.
    pub fn base_commit_lacks(&self, row: &Change) -> bool {
        matches!(self.at_base, Some(AtBase::Compared { .. })) && row.pending == Some(false)
    }

    pub fn awaits_upstream(&self) -> bool {
        matches!(self.offline, Some(Offline::AwaitsUpstream(_)))
    }

    pub fn live_stack(&self) -> Option<&LiveStack> {
        match &self.live {
            Live::Found(stack) => Some(stack),
            _ => None,
        }
    }

    pub fn managed(&self) -> &[ManagedResource] {
        self.live_stack().map_or(&[], |stack| &stack.resources)
    }

    pub fn last_deployed(&self) -> Option<Timestamp> {
        self.plan.last_deployed.max(self.live_stack().and_then(|stack| stack.last_deployed))
    }

    pub fn last_deploy_failed(&self) -> bool {
        self.live_stack().is_some_and(|stack| stack.last_deploy_failed)
    }

    /// Whether the preview detaches this resource, while the settings that the stack was last deployed with delete it.
    pub fn live_stack_would_delete(&self, change: &Change) -> bool {
        let unmanage = self.live_stack().and_then(|stack| stack.unmanage);
        let deletes = |unmanage: Unmanage| change.resource.action_in(unmanage) == Action::Delete;
        change.effect == Effect::Detach && unmanage.is_some_and(deletes) && !self.plan.unmanage.is_some_and(deletes)
    }

    /// Every row that the gate may take for a delete.
    pub fn possible_deletes(&self) -> impl Iterator<Item = &Change> {
        self.plan
            .changes
            .iter()
            .filter(|change| change.effect == Effect::Delete || self.live_stack_would_delete(change))
    }
}
