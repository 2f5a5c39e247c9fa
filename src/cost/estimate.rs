//! Adds up what the changes of all stacks do to the monthly cost.

use std::collections::{HashMap, HashSet};

use super::{
    changes::{PartChange, changes_in},
    sizing::Sizing,
};
use crate::plan::{Effect, Evidence, PriceBook, Resource};

#[derive(Debug, Default)]
pub struct Estimate {
    pub currency: String,
    pub monthly_change: f64,
    /// The largest difference comes first.
    pub items: Vec<Item>,
    /// Each has a clause that says why it is not priced.
    pub unpriced: Vec<(Subject, String)>,
    /// How many resources are left out because the base commit would change them too.
    pub pending_count: usize,
}

/// A resource, or a part of one that is billed separately.
#[derive(Debug)]
pub struct Subject {
    pub stack_key: String,
    pub resource: Resource,
    pub part: String,
    pub effect: Effect,
}

#[derive(Debug)]
pub struct Item {
    pub subject: Subject,
    pub before: Option<Priced>,
    pub after: Option<Priced>,
    pub monthly_change: f64,
}

#[derive(Debug, Clone)]
pub struct Priced {
    pub size: String,
    pub monthly_cost: f64,
}

/// `stacks` has the key and the evidence of each stack that was evaluated.
pub fn estimate(stacks: &[(&str, &Evidence)], currency: &str) -> Estimate {
    let no_prices = PriceBook::default();
    let mut changes = Vec::new();
    for (key, evidence) in stacks {
        let book = evidence.prices.as_ref().unwrap_or(&no_prices);
        changes.extend(changes_in(evidence).into_iter().map(|change| (*key, book, change)));
    }
    let identity = |change: &PartChange| (change.resource.id.clone(), change.part.clone());
    // A resource that one stack hands over to another exists already, although the second one's template creates it.
    let detached = changes.iter().filter(|(.., change)| change.effect == Effect::Detach);
    let detached: HashMap<_, _> = detached.map(|(.., change)| (identity(change), change.before.clone())).collect();

    let mut estimate = Estimate { currency: currency.to_owned(), ..Estimate::default() };
    let (mut seen, mut pending) = (HashSet::new(), HashSet::new());
    for (key, book, change) in changes {
        if change.is_pending {
            pending.insert(change.resource.id);
            continue;
        }
        let is_handed_over = change.effect == Effect::Create && detached.get(&identity(&change)) == Some(&change.after);
        let is_repeat = change.resource.id.is_arm_id() && !seen.insert((identity(&change), change.effect));
        if !is_handed_over && !is_repeat {
            estimate.add(key, book, change);
        }
    }
    estimate.pending_count = pending.len();
    estimate.monthly_change = in_cents(estimate.items.iter().map(|item| item.monthly_change).sum());
    estimate.items.sort_by(|one, other| other.monthly_change.abs().total_cmp(&one.monthly_change.abs()));
    estimate
}

impl Estimate {
    fn add(&mut self, stack_key: &str, book: &PriceBook, change: PartChange) {
        let PartChange { resource, part, effect, before, after, .. } = change;
        let subject = Subject { stack_key: stack_key.to_owned(), resource, part, effect };
        let unsized_reason = after.iter().chain(&before).find_map(|sizing| sizing.clone().err());
        let priced = |sizing: Option<Sizing>| sizing.map(|sizing| price(sizing, book)).transpose();
        match (unsized_reason, priced(after), priced(before)) {
            (Some(reason), ..) | (_, Err(reason), _) | (.., Err(reason)) => self.unpriced.push((subject, reason)),
            (None, Ok(mut after), Ok(before)) => {
                if effect == Effect::Detach {
                    after.clone_from(&before);
                }
                let cost_of = |side: &Option<Priced>| side.as_ref().map_or(0.0, |priced| priced.monthly_cost);
                let monthly_change = in_cents(cost_of(&after) - cost_of(&before));
                self.items.push(Item { subject, before, after, monthly_change });
            }
        }
    }

    /// A resource with several parts that are not priced counts once.
    pub fn unpriced_resource_count(&self) -> usize {
        self.unpriced.iter().map(|(subject, _)| &subject.resource.id).collect::<HashSet<_>>().len()
    }
}

fn price(sizing: Sizing, book: &PriceBook) -> Result<Priced, String> {
    let size = sizing?;
    let mut monthly_cost = 0.0;
    for charge in &size.charges {
        monthly_cost += charge.monthly_cost(book.rows_for(&charge.query).ok_or("the price list could not be read")?)?;
    }
    Ok(Priced { size: size.label, monthly_cost: in_cents(monthly_cost) })
}

/// Adding zero turns a negative zero into a plain one.
fn in_cents(amount: f64) -> f64 {
    (amount * 100.0).round() / 100.0 + 0.0
}
