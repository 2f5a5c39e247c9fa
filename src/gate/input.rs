//! What the gate is given.

use super::{Level, Policy, WithoutAzure, approval::ApproversByStack};
use crate::{
    plan::{Offline, Outcome, ResourceId},
    redact::Redacted,
    stack::{DenyMode, Settings, Unmanage},
};

/// A selected stack with the outcome of its preview.
#[derive(Clone, Copy)]
pub struct StackToJudge<'a> {
    pub key: &'a str,
    pub outcome: &'a Outcome,
    pub policy: &'a Policy,
    /// It is `None` for a saved result that is judged without a config.
    pub settings: Option<&'a Settings>,
    /// The change adds this stack, so Azure is not expected to have it yet.
    pub is_new: bool,
    /// What the base commit's config does with a resource that leaves the template.
    pub base_unmanage: Option<Unmanage>,
    /// The base commit's config previews this stack's deletes, and the change makes it an Incremental deployment.
    pub becomes_incremental: bool,
}

impl<'a> StackToJudge<'a> {
    /// For a result that has no config entry and no change behind it.
    pub fn on_its_own(key: &'a str, outcome: &'a Outcome, policy: &'a Policy) -> Self {
        Self { key, outcome, policy, settings: None, is_new: false, base_unmanage: None, becomes_incremental: false }
    }

    /// A classic result that is judged on its own has no id.
    pub fn id(&self) -> Option<ResourceId> {
        let previewed = self.outcome.evidence().and_then(|evidence| evidence.plan.stack_id.clone());
        previewed.or_else(|| Some(ResourceId::new(self.settings?.address.id())))
    }

    /// Returns the sign-in's error, when the run had no credentials and the policy wants Azure's word.
    pub fn missing_credentials(&self) -> Option<String> {
        match &self.outcome.evidence()?.offline {
            Some(Offline::NoCredentials(error)) if self.policy.without_azure() == WithoutAzure::Incomplete => {
                Some(error.to_string())
            }
            _ => None,
        }
    }

    pub(super) fn deny_mode(&self) -> DenyMode {
        let configured = self.settings.and_then(Settings::deny);
        let previewed = self.outcome.evidence().and_then(|evidence| evidence.plan.deny_settings.after.as_ref());
        configured.or(previewed).map_or(DenyMode::None, |deny| deny.mode)
    }
}

/// What is known about the run as a whole.
#[derive(Default)]
pub struct RunFacts {
    /// This has the stacks of the base commit's config, which a finding may concern although they are not selected.
    pub approvers: ApproversByStack,
    pub dropped_stacks: Vec<DroppedStack>,
    /// Each edit of the gate's settings as a clause, such as "`max-deletes` from `0` to `5`".
    pub gate_changes: Vec<String>,
    /// The changed Bicep files that no stack reads.
    pub unread_files: Vec<String>,
    /// Anything besides a failed stack that makes the run incomplete.
    pub problems: Vec<Redacted<String>>,
    pub external_results: Vec<ExternalResult>,
    /// It is set when the run estimates the cost.
    pub cost: Option<CostFacts>,
}

pub struct CostFacts {
    pub currency: String,
    /// Why some of the prices could not be read.
    pub failure: Option<Redacted<String>>,
}

/// What another tool has found, from a file that `--sarif` names. The texts are redacted.
pub struct ExternalResult {
    pub tool: String,
    pub rule: String,
    pub level: Level,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<u64>,
}

/// A stack or a Complete deployment that the change takes out of the config.
pub struct DroppedStack {
    pub key: String,
    pub is_deployment: bool,
    /// How many resources the stack manages in Azure. It is `None` when that is not known.
    pub live_resources: Option<usize>,
}
