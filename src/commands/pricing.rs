//! Gives each result the prices that its cost estimate needs, for `check` and `report`.

use anyhow::{Result, anyhow};
use futures::future::join_all;

use super::Session;
use crate::{
    azure::{CostOptions, PriceList},
    cost,
    gate::{CostFacts, Policy},
    plan::Outcome,
};

/// Returns `None` when the run makes no estimate. `policy` is the top-level one.
pub fn price_list(session: &Session, options: &CostOptions, policy: &Policy) -> Result<Option<PriceList>> {
    let is_wanted = options.cost || policy.cost_limit().is_some();
    is_wanted.then(|| PriceList::new(options, &session.http)).transpose()
}

/// A saved result that has its prices needs no request.
pub async fn add_prices(
    session: &Session,
    price_list: Option<&PriceList>,
    outcomes: impl Iterator<Item = &mut Outcome>,
) -> Option<CostFacts> {
    let price_list = price_list?;
    let complete = async |outcome: &mut Outcome| {
        let Outcome::Evaluated(evidence) = outcome else { return None };
        let charges = cost::charges_in(evidence);
        price_list.complete(evidence.prices.get_or_insert_default(), &charges).await
    };
    let failure = join_all(outcomes.map(&complete)).await.into_iter().flatten().next();
    if let Some(cause) = &failure {
        session.warn(&anyhow!("{cause}"));
    }
    let failure = failure.map(|cause| session.secrets.redact(&cause));
    Some(CostFacts { currency: price_list.currency.clone(), failure })
}
