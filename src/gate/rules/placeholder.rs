use super::prelude::*;

pub static RULE: Rule = Rule {
    id: "placeholder",
    default_level: Level::Warn,
    page: Page {
        what_it_finds: "\
            A value in a JSON parameters file is a placeholder, such as `${NAME}` or `#{Name}#`, and goes to Azure \
            unfilled.",
        why_it_matters: "\
            Tools such as azd and token-replacement tasks fill these in before they deploy. The preview uses the \
            placeholder's own text, so names and conditions can come out differently from the deploy.",
        example: "\
            `main.parameters.json` has `\"environmentName\": { \"value\": \"${AZURE_ENV_NAME}\" }`.",
        what_to_do: "\
            Give the stack `placeholders: azd` or `placeholders: tokens`, so that the file is filled in from \
            variables as the deploy does it. Or give the parameter under the stack's `parameters` in the config.",
    },
    check: Check::EachEvaluatedStack(check),
};

fn check(stack: &EvaluatedStack) -> Vec<Draft> {
    let names = &stack.evidence.placeholder_parameters;
    if names.is_empty() {
        return Vec::new();
    }
    let summary = format!("{} has a parameter that is not filled in", stack.quoted_key());
    let message = format!(
        "The parameters file has a placeholder for {}, which was previewed as it is written, so the deploy may differ. Give the {} the key `placeholders`, or set {} under its `parameters`.",
        listed(names),
        stack.noun(),
        it_or_them(names)
    );
    vec![Draft::new(names.iter().map(|name| stack.subject(name)).collect(), summary, message)]
}
