use super::prelude::*;
use crate::cost::amount;

pub static RULE: Rule = Rule {
    id: "max-cost-increase",
    default_level: Level::Block,
    page: Page {
        what_it_finds: "\
            The estimated monthly cost rises by more than `max-cost-increase`, over all stacks of the run. There is no \
            limit unless you set one. What is not priced doesn't count.",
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
    if cost.monthly_change <= limit {
        return Vec::new();
    }
    let [increase, limit] = [cost.monthly_change, limit].map(|value| amount(value, &cost.currency));
    let subject = Subject::up_to(format!("a month in {}", cost.currency), cost.monthly_change);
    let message = format!("The monthly cost rises by about {increase}, over the limit of {limit}.");
    let draft = Draft::new(vec![subject], format!("{increase} more a month (limit {limit})"), message);
    vec![draft.with_remedy("Choose smaller sizes, or fewer instances.")]
}
