//! Gets what a cost estimate needs while Azure works on the previews.

use std::time::Duration;

use futures::future::join;
use serde_json::Value;

use super::{Failure, Job, Previewer};
use crate::{
    azure::{PriceList, with_timeout},
    cost,
    expand::{symbol, symbol_for_location_of},
    plan::{Evidence, Offline, PriceBook, ResourceId},
};

/// Without its answer a resource is only listed as not priced.
const TIME_LIMIT_FOR_LOCATION: Duration = Duration::from_secs(30);

impl Previewer<'_> {
    pub(super) async fn preview_with_prices(&self, job: &Job<'_, '_>, list: &PriceList) -> Result<Evidence, Failure> {
        let (result, ()) = join(self.preview_one(job), self.ask_for_prices_early(job, list)).await;
        let mut evidence = result?;
        self.add_locations_of_groups(&mut evidence).await;
        // The caller completes the prices of every stack, also of a replayed one, and reports a failure then.
        let charges = cost::charges_in(&evidence);
        list.complete(evidence.prices.get_or_insert_default(), &charges).await;
        Ok(evidence)
    }

    /// The templates tell early which prices Azure's answer is likely to need, and the price list keeps its replies.
    async fn ask_for_prices_early(&self, job: &Job<'_, '_>, price_list: &PriceList) {
        if self.base.commit.is_none() || self.mode.guards_deploy || self.why_without_azure().await.is_some() {
            return;
        }
        let Ok(head) = job.compilations.head(job.position).await else { return };
        let mut likely = self.offline_evidence(&job.versions(&head).await, Offline::Requested).await;
        self.add_locations_of_groups(&mut likely).await;
        price_list.complete(&mut PriceBook::default(), &cost::charges_in(&likely)).await;
    }

    /// Most templates put a resource in `resourceGroup().location`, which no file tells.
    async fn add_locations_of_groups(&self, evidence: &mut Evidence) {
        let own_group = evidence.plan.stack_id.as_ref().and_then(ResourceId::group_or_subscription);
        for row in &mut evidence.plan.changes {
            let groups = [row.resource.id.group_or_subscription(), own_group.clone()];
            for settings in row.billed.before.iter_mut().chain(&mut row.billed.after) {
                let is_its_location = |group: &&ResourceId| {
                    settings["location"] == symbol::as_identity(&symbol_for_location_of(group.as_str()))
                };
                if let Some(group) = groups.iter().flatten().find(is_its_location)
                    && let Some(location) = self.location_of(group).await
                {
                    settings["location"] = Value::from(location);
                }
            }
        }
    }

    async fn location_of(&self, group: &ResourceId) -> Option<String> {
        let read = async {
            if self.why_without_azure().await.is_some() {
                return None;
            }
            with_timeout(TIME_LIMIT_FOR_LOCATION, self.azure.arm().ok()?.location_of_group(group)).await.ok()
        };
        self.locations_of_groups.get(group.clone(), read).await
    }
}
