use std::collections::BTreeSet;

use super::prelude::*;
use crate::cost::{Estimate, amount};

pub static RULE: Rule = Rule {
    id: "max-cost-increase",
    default_level: Level::Block,
    page: Page {
        what_it_finds: "\
            The estimated monthly cost rises by more than `max-cost-increase`, over all stacks of the run. There is no \
            limit unless you set one. What is not priced doesn't count, and gives a warning if it may add to the cost.",
        why_it_matters: "\
            One changed word in a SKU can multiply a bill, and nobody sees that until the month is over.",
        example: "\
            With `max-cost-increase: 500`, a pull request adds an Azure Firewall, which costs about $900 a month.",
        what_to_do: "\
            Choose a smaller size, or have a maintainer approve it. The approval holds while the increase stays at or \
            below the amount that was approved.",
    },
    check: Check::WholeRun(check),
};

fn check(run: &WholeRun) -> Vec<Draft> {
    let (Some(limit), Some(cost)) = (run.policy.cost_limit(), run.cost) else { return Vec::new() };
    let mut drafts = Vec::from_iter((cost.monthly_change > limit).then(|| over_the_limit(cost, limit)));
    drafts.extend(left_out(cost));
    drafts
}

fn over_the_limit(cost: &Estimate, limit: f64) -> Draft {
    let mut amounts = [cost.monthly_change, limit].map(|value| amount(value, &cost.currency));
    // Rounded amounts could read as "$500, over the limit of $500", or misstate a limit that has cents.
    if amounts[0] == amounts[1] || limit.fract() != 0.0 {
        amounts = [cost.monthly_change, limit].map(|value| format!("{value:.2} {}", cost.currency));
    }
    let [increase, limit] = amounts;
    let subject = Subject::up_to(format!("a month in {}", cost.currency), cost.monthly_change);
    let message = format!("The monthly cost rises by about {increase}, over the limit of {limit}.");
    let draft = Draft::new(vec![subject], format!("{increase} more a month (limit {limit})"), message);
    draft.with_remedy("Choose smaller sizes, or fewer instances.")
}

/// A plain pass would say that the change is within the limit, which nobody knows.
fn left_out(cost: &Estimate) -> Option<Draft> {
    let may_add = cost.unpriced.iter().filter(|(it, _)| !matches!(it.effect, Effect::Delete | Effect::Detach));
    let names: BTreeSet<&String> = may_add.map(|(subject, _)| &subject.resource.name).collect();
    if names.is_empty() {
        return None;
    }
    let summary = format!("{} not priced", counted(names.len(), "resource"));
    let message =
        format!("The limit on cost does not cover what is not priced for {}. Check that yourself.", listed(names));
    Some(Draft::new(vec![Subject::new("not priced")], summary, message).at_most(Level::Warn))
}
