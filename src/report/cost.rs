//! Puts the cost estimate into words. Its types are a part of the public report, as those in `model.rs` are.

use serde::Serialize;

use crate::{
    config::{Presentation, ShownValues},
    cost::{self, Estimate, HOURS_IN_A_MONTH, Priced, Subject, amount, signed_amount},
    gate::Judgement,
    plan::{Effect, ResourceId},
    text::wording::counted,
};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    pub currency: String,
    pub monthly_change: f64,
    /// This is a phrase such as `about +$339 a month`, and says what the total leaves out.
    pub summary: String,
    /// These sentences say what kind of prices these are.
    pub caveat: String,
    /// The largest difference comes first.
    pub items: Vec<Item>,
    pub unpriced: Vec<Unpriced>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Billed {
    pub stack: String,
    pub id: ResourceId,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
    /// This is set for a part that is billed separately, such as `OS disk`.
    pub part: Option<String>,
    pub effect: Effect,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(flatten)]
    pub billed: Billed,
    pub before: Option<Size>,
    pub after: Option<Size>,
    pub monthly_change: f64,
    /// This is `monthly_change` for a reader.
    pub difference: String,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Size {
    pub size: String,
    pub monthly_cost: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Unpriced {
    #[serde(flatten)]
    pub billed: Billed,
    pub reason: String,
}

pub fn of(judgement: &Judgement, presentation: &Presentation) -> Option<Cost> {
    let estimate = judgement.cost.as_ref()?;
    let shows_sizes = presentation.values != Some(ShownValues::None);
    let unevaluated_count = judgement.stacks.iter().filter(|stack| stack.why_not_evaluated.is_some()).count();
    let unpriced = |(subject, reason): &(Subject, String)| Unpriced { billed: billed(subject), reason: reason.clone() };

    let mut caveat =
        format!("These are list prices without usage or discounts, for a month of {HOURS_IN_A_MONTH} hours.");
    if estimate.pending_count > 0 {
        caveat += &format!(
            " The total leaves out what is already pending for {}.",
            counted(estimate.pending_count, "resource")
        );
    }
    Some(Cost {
        currency: estimate.currency.clone(),
        monthly_change: estimate.monthly_change,
        summary: summary(estimate, unevaluated_count),
        caveat,
        items: estimate.items.iter().map(|it| item(it, &estimate.currency, shows_sizes)).collect(),
        unpriced: estimate.unpriced.iter().map(unpriced).collect(),
    })
}

fn summary(estimate: &Estimate, unevaluated_count: usize) -> String {
    let mut left_out = Vec::new();
    if !estimate.unpriced.is_empty() {
        left_out.push(format!("{} not priced", counted(estimate.unpriced_resource_count(), "resource")));
    }
    if unevaluated_count > 0 {
        left_out.push(format!("{} not evaluated", counted(unevaluated_count, "stack")));
    }
    let total = format!("about {} a month", signed_amount(estimate.monthly_change, &estimate.currency));
    let left_out = left_out.join(" and ");
    let mut summary = match (estimate.items.is_empty(), left_out.is_empty()) {
        (true, false) => format!("not known, with {left_out}"),
        (false, false) => format!("{total}, which leaves out {left_out}"),
        _ if estimate.monthly_change == 0.0 => "no change in fixed prices".to_owned(),
        _ => total,
    };

    let detached = estimate.items.iter().filter(|item| item.subject.effect == Effect::Detach);
    let detached_cost: f64 = detached.flat_map(|item| &item.before).map(|priced| priced.monthly_cost).sum();
    if detached_cost > 0.0 {
        summary +=
            &format!("; what is detached goes on costing about {} a month", amount(detached_cost, &estimate.currency));
    }
    summary
}

fn item(item: &cost::Item, currency: &str, shows_sizes: bool) -> Item {
    let size = |priced: &Priced| Size {
        size: if shows_sizes { priced.size.clone() } else { String::new() },
        monthly_cost: priced.monthly_cost,
    };
    let difference = match &item.before {
        Some(before) if item.subject.effect == Effect::Detach => {
            format!("detached, and goes on costing {}", amount(before.monthly_cost, currency))
        }
        _ => signed_amount(item.monthly_change, currency),
    };
    Item {
        billed: billed(&item.subject),
        before: item.before.as_ref().map(size),
        after: item.after.as_ref().map(size),
        monthly_change: item.monthly_change,
        difference,
    }
}

fn billed(subject: &Subject) -> Billed {
    Billed {
        stack: subject.stack_key.clone(),
        id: subject.resource.id.clone(),
        resource_type: subject.resource.resource_type.clone(),
        name: subject.resource.name.clone(),
        part: Some(subject.part.clone()).filter(|part| !part.is_empty()),
        effect: subject.effect,
    }
}
