use std::collections::BTreeMap;

use super::prelude::*;

pub static RULE: Rule = Rule {
    id: "output-removed",
    default_level: Level::Block,
    page: Page {
        what_it_finds: "\
            A stack's template lacks an output that another stack reads through `parameters-from`.",
        why_it_matters: "\
            Azure keeps the old output only until the stack's next deploy. After that, the other stack can be neither \
            previewed nor deployed.",
        example: "\
            A pull request renames the output `vaultName` in `platform.bicep`, and the config still has \
            `vaultName: { stack: platform, output: vaultName }`.",
        what_to_do: "\
            Restore the output, or change `parameters-from` in the same pull request.",
    },
    check: Check::EachEvaluatedStack(check),
};

fn check(stack: &EvaluatedStack) -> Vec<Draft> {
    let mut readers_by_output = BTreeMap::<(&str, &str), Vec<&str>>::new();
    for removed in &stack.evidence.links.removed_outputs {
        // Both stacks know of it. The reader reports it only in a run that lacks the stack which had the output.
        if removed.upstream_key == stack.stack.key || !stack.other_stacks.was_previewed(&removed.upstream_key) {
            readers_by_output.entry((&removed.upstream_key, &removed.output)).or_default().push(&removed.reader_key);
        }
    }

    let mut drafts = Vec::new();
    for ((upstream, output), readers) in readers_by_output {
        let subject = stack.subject(&format!("output {upstream} {output}"));
        let (upstream, output) = (quoted(upstream), quoted(output));
        let message = format!(
            "The template of {upstream} has no output {output}, which {} {} through `parameters-from`. Restore the output, or change the config.",
            listed(&readers),
            if readers.len() == 1 { "reads" } else { "read" }
        );
        drafts.push(Draft::new(vec![subject], format!("{upstream} lacks the output {output}"), message));
    }
    drafts
}
