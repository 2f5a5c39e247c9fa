use super::prelude::*;

pub static RULE: Rule = Rule {
    id: "unset-variable",
    default_level: Level::Warn,
    page: Page {
        what_it_finds: "\
            A parameters file reads a variable that this run has not set, so the variable's default is previewed.\n\n\
            When Azure is not asked, a variable that has no default gets a placeholder in both commits.\n\n\
            When the file computes the variable's name, the message shows it as a pattern such as `*_DB`. It \
            counts as set when any variable fits that pattern.",
        why_it_matters: "\
            If the deploy sets the variable, it deploys something other than what was previewed.",
        example: "\
            `main.bicepparam` has `param sku = readEnvironmentVariable('SKU', 'B1')`. The deploy job sets `SKU`, \
            and the pull request's job does not.",
        what_to_do: "\
            Set the variable in the job that runs the check, or under the stack's `env` in the config.",
    },
    check: Check::EachEvaluatedStack(check),
};

fn check(stack: &EvaluatedStack) -> Vec<Draft> {
    let names = &stack.evidence.unset_variables;
    if names.is_empty() {
        return Vec::new();
    }
    let it = it_or_them(names);
    let summary = format!("{} reads a variable that is not set", stack.quoted_key());
    let message = format!(
        "The parameters file reads {}, which this run has not set, so a deploy that sets {it} may differ. Set {it} for this run, or under the {}'s `env`.",
        listed(names),
        stack.noun()
    );
    vec![Draft::new(names.iter().map(|name| stack.subject(name)).collect(), summary, message)]
}
