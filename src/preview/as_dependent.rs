//! The steps of one stack's preview that come from its ties to other stacks.

use std::collections::HashSet;

use anyhow::{Context, ensure};

use super::{Failure, Job, Prepared, Previewer, base::StackAtBase, from_templates::Versions, upstream::Commit};
use crate::{
    azure::with_timeout,
    compare::{self, Comparison, Deploy},
    gate::{Level, rules},
    plan::{Effect, Evidence, Live, Offline, RemovedOutput, ResourceId},
    stack::{Address, Kind},
};

impl Previewer<'_> {
    /// Previews a stack at Azure, or from its templates if Azure can't do that before an upstream stack is deployed.
    pub(super) async fn preview_unless_waiting(&self, job: &Job<'_, '_>, head: &Prepared) -> Result<Evidence, Failure> {
        let stack = &job.selected.stack;
        if let Some(clause) = job.compilations.outputs.awaited_output(stack).await {
            return self.evidence_while_waiting(job, head, &clause).await;
        }

        let result = self.preview_at_azure(job, head).await;
        let (watch, key) = (job.upstream_watch, &stack.key);
        let awaited = match &result {
            Ok(Evidence { live: Live::GroupMissing, .. }) => {
                watch.awaited_group(key, &ResourceId::new(head.settings.address.scope.id())).await
            }
            Ok(evidence) => watch.awaited_in_error(key, &evidence.why_incomplete().unwrap_or_default()).await,
            Err(failure) => watch.awaited_in_error(key, failure.unredacted_cause()).await,
        };
        if let Some(clause) = awaited {
            return self.evidence_while_waiting(job, head, &clause).await;
        }
        let mut evidence = result?;
        self.add_losses_from_unknown_outputs(job, head, &mut evidence).await?;
        Ok(evidence)
    }

    async fn evidence_while_waiting(
        &self,
        job: &Job<'_, '_>,
        head: &Prepared,
        clause: &str,
    ) -> Result<Evidence, Failure> {
        let live = self.live_stack_of_waiting(job, head).await?;
        let versions = job.versions(head).await;
        let reason = Offline::AwaitsUpstream(self.secrets.redact(clause));
        if !matches!(live, Live::Missing | Live::GroupMissing) {
            return Ok(Evidence { live, ..self.offline_evidence(&versions, reason).await });
        }
        // A stack that Azure doesn't have can lose nothing, whatever the base commit declares or a gap hides.
        let from_nothing = Versions { base: &StackAtBase::Absent, doubt: None, ..versions };
        Ok(Evidence { live, comparison_problem: None, ..self.offline_evidence(&from_nothing, reason).await })
    }

    async fn live_stack_of_waiting(&self, job: &Job<'_, '_>, head: &Prepared) -> anyhow::Result<Live> {
        let address = &head.settings.address;
        if head.placeholders.keys().any(|text| address.id().contains(text)) {
            ensure!(
                job.selected.gate.is_new,
                "its name or scope comes from an output that Azure doesn't have yet; deploy the other stack first"
            );
            return Ok(Live::Missing);
        }
        // For a classic deployment, this only tells whether its group is there.
        let as_stack = Address { kind: Kind::Stack, ..address.clone() };
        let live = with_timeout(self.timeout, self.azure.arm()?.live_stack(&as_stack)).await;
        match live.context("cannot read the live stack")? {
            Live::GroupMissing => Ok(Live::GroupMissing),
            _ if address.kind == Kind::Deployment => Ok(Live::NotRead),
            live => Ok(live),
        }
    }

    /// Azure has previewed an output's old value where the new one is unknown. Whatever takes its id or its condition
    /// from that output may yet be lost.
    async fn add_losses_from_unknown_outputs(
        &self,
        job: &Job<'_, '_>,
        head: &Prepared,
        evidence: &mut Evidence,
    ) -> Result<(), Failure> {
        let (stack, resolver) = (&job.selected.stack, &job.compilations.outputs);
        let outputs = resolver.with_old_values_unknown(stack, resolver.with_azure(stack, Commit::Head).await?);
        if outputs.parameters_with_unknowns().is_empty() {
            return Ok(());
        }
        let with_new_values = job.compilations.head_with(job.position, &outputs).await?;
        let comparison = Comparison::new(self.expansion_of(head).await, self.expansion_of(&with_new_values).await);
        let deploy = Deploy { settings: &head.settings, redactor: &self.secrets.redactor(), own_checks: &[] };
        let mut losses = compare::possible_losses(&comparison, deploy);
        let created = evidence.plan.changes.iter().filter(|row| row.effect == Effect::Create);
        let created: HashSet<&ResourceId> = created.map(|row| &row.resource.id).collect();
        losses.retain(|row| !created.contains(&row.resource.id));
        evidence.plan.changes.extend(losses);
        evidence.links.parameters_with_old_values = outputs.parameters_with_unknowns();
        Ok(())
    }

    /// Call this only when the secrets of all stacks are known.
    pub(super) async fn add_links(&self, job: &Job<'_, '_>, head: &Prepared, evidence: &mut Evidence) {
        let key = &job.selected.stack.key;
        let concerns_it = |removed: &&RemovedOutput| removed.upstream_key == *key || removed.reader_key == *key;
        evidence.links.removed_outputs = job.removed_outputs.iter().filter(concerns_it).cloned().collect();
        evidence.links.references = self.references_of(head).await;
        if job.selected.gate.policy.level(&rules::still_used::RULE) != Level::Off {
            job.dependents.add_to(evidence, key).await;
        }
    }
}
