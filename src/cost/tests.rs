//! The prices here are made up. `tests/cli/cost` has the figures from Azure's real rows.

use serde_json::{Value, json};

use super::*;
use crate::{
    plan::{Change, Effect, Evidence, PriceBook, PriceRow, Resource, ResourceId, Transition},
    redact::Redactor,
};

const REGISTRY: &str = "Microsoft.ContainerRegistry/registries";

fn row(name: &str, effect: Effect, body: &Value) -> Change {
    let id = ResourceId::new(format!("/subscriptions/s/resourceGroups/g/providers/{REGISTRY}/{name}"));
    let settings = billed::settings_in(REGISTRY, body, &[], &Redactor::default());
    let billed = match effect {
        Effect::Create => Transition { before: None, after: settings },
        _ => Transition { before: settings, after: None },
    };
    Change { billed, ..Change::new(Resource::from_id(id), effect) }
}

fn basic() -> Value {
    json!({ "location": "West Europe", "sku": { "name": "basic" }, "tags": { "owner": "someone" } })
}

/// Each of `daily_prices` is a row for the Basic registry.
fn evidence(rows: Vec<Change>, daily_prices: &[f64]) -> Evidence {
    let mut evidence = Evidence::default();
    evidence.plan.changes = rows;
    let price = |price: &f64| PriceRow {
        product_name: "Container Registry".into(),
        sku_name: "Basic".into(),
        meter_name: "Basic Registry Unit".into(),
        arm_sku_name: None,
        unit_of_measure: "1/Day".into(),
        tier_minimum_units: 0.0,
        retail_price: *price,
    };
    let answers = charges_in(&evidence).into_iter().map(|it| (it.query, daily_prices.iter().map(price).collect()));
    evidence.prices = Some(PriceBook { currency: "USD".into(), answers: answers.collect() });
    evidence
}

fn of_one_stack(rows: Vec<Change>, daily_prices: &[f64]) -> Estimate {
    estimate(&[("app", &evidence(rows, daily_prices))], "USD")
}

#[test]
fn a_create_costs_a_delete_saves_and_a_detach_goes_on_costing() {
    for (effect, expected) in [(Effect::Create, 73.0), (Effect::Delete, -73.0), (Effect::Detach, 0.0)] {
        let estimate = of_one_stack(vec![row("a", effect, &basic())], &[2.4, 2.4]);
        assert_eq!((estimate.monthly_change, estimate.items.len()), (expected, 1));
    }
}

#[test]
fn nothing_is_guessed() {
    let create = |body: Value| row("a", Effect::Create, &body);
    for (row, prices, reason) in [
        (create(basic()), &[][..], "no meter fits"),
        (create(basic()), &[1.0, 2.0], "several meters"),
        (create(json!({ "sku": { "name": "Basic" } })), &[1.0], "region is not known"),
        (create(json!({ "location": "x' or '1", "sku": { "name": "Basic" } })), &[1.0], "region is not known"),
        (create(json!({ "location": "uksouth", "sku": "[parameters('sku')]" })), &[1.0], "`sku.name` is not known"),
        (create(json!({ "location": "uksouth" })), &[1.0], "does not state its `sku.name`"),
        (Change { potential: true, ..create(basic()) }, &[1.0], "only Azure can tell"),
        (Change { billed: Transition::default(), ..create(basic()) }, &[1.0], "does not show its size"),
    ] {
        let estimate = of_one_stack(vec![row], prices);
        assert!(estimate.items.is_empty() && estimate.unpriced[0].1.contains(reason), "{estimate:?}");
    }
}

#[test]
fn what_is_pending_or_only_moves_between_stacks_adds_nothing() {
    let pending = of_one_stack(vec![Change { pending: Some(true), ..row("a", Effect::Create, &basic()) }], &[2.4]);
    assert_eq!((pending.monthly_change, pending.pending_count), (0.0, 1));

    let [old, new] = [Effect::Detach, Effect::Create].map(|effect| evidence(vec![row("a", effect, &basic())], &[2.4]));
    assert_eq!(estimate(&[("old", &old), ("new", &new)], "USD").monthly_change, 0.0);
    assert_eq!(estimate(&[("one", &new), ("other", &new)], "USD").monthly_change, 73.0);
}

#[test]
fn only_the_settings_that_decide_the_price_are_kept_and_never_a_secret() {
    let secrets = ["basic".to_owned()];
    let kept = billed::settings_in(REGISTRY, &basic(), &secrets, &Redactor::default()).unwrap().to_string();
    assert!(kept.contains("West Europe") && !kept.contains("someone") && !kept.contains("basic"), "{kept}");
}
