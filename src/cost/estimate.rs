//! Adds up what the changes of all stacks do to the monthly cost.

use std::collections::{HashMap, HashSet};

use super::{
    changes::{PartChange, changes_in},
    money::amount,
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
    // What one declaration hands over to another exists already, although the second one's template creates it.
    let with_effect = |effect| changes.iter().map(|(.., change)| change).filter(move |change| change.effect == effect);
    let is_new = |change: &&PartChange| change.before.is_none();
    let created: HashSet<_> = with_effect(Effect::Create)
        .chain(with_effect(Effect::Modify))
        .filter(is_new)
        .map(|it| it.identity.clone())
        .collect();
    let mut handed_over = HashMap::new();
    for (_, book, change) in
        changes.iter().filter(|(.., it)| it.effect == Effect::Detach && created.contains(&it.identity))
    {
        handed_over.insert(change.identity.clone(), (change.before.clone(), *book));
    }

    let mut estimate = Estimate { currency: currency.to_owned(), ..Estimate::default() };
    let (mut seen, mut pending) = (HashSet::new(), HashSet::new());
    for (key, book, mut change) in changes {
        let mut book_for_old_size = book;
        if let Some((old_size, old_book)) = handed_over.get(&change.identity) {
            if change.effect == Effect::Detach || *old_size == change.after {
                continue;
            }
            (change.before, book_for_old_size) = (old_size.clone(), old_book);
        }
        if change.is_pending {
            pending.insert(change.resource.id);
        } else if seen.insert((change.identity.clone(), change.before.is_some(), change.after.is_some())) {
            estimate.add(key, [book_for_old_size, book], change);
        }
    }
    estimate.pending_count = pending.len();
    estimate.monthly_change = in_cents(estimate.items.iter().map(|item| item.monthly_change).sum());
    estimate.items.sort_by(|one, other| other.monthly_change.abs().total_cmp(&one.monthly_change.abs()));
    estimate
}

impl Estimate {
    /// `books` have the prices for the old and for the new size.
    fn add(&mut self, stack_key: &str, books: [&PriceBook; 2], change: PartChange) {
        let PartChange { resource, part, effect, before, after, .. } = change;
        let subject = Subject { stack_key: stack_key.to_owned(), resource, part, effect };
        let priced = |sizing: Option<Sizing>, book| sizing.map(|sizing| price(sizing, book)).transpose();
        match (priced(before, books[0]), priced(after, books[1])) {
            (_, Err(reason)) | (Err(reason), Ok(None)) => self.unpriced.push((subject, reason)),
            (Err(reason), Ok(Some(new))) => {
                let cost = amount(new.monthly_cost, &self.currency);
                self.unpriced.push((subject, format!("it will cost {cost} a month, but for its old size, {reason}")));
            }
            (Ok(before), Ok(mut after)) => {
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
