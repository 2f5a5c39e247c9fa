use super::prelude::*;
use crate::gate::DroppedStack;

pub static RULE: Rule = Rule {
    id: "stack-removed",
    default_level: Level::Warn,
    page: Page {
        what_it_finds: "\
            The change drops a stack that still exists in Azure, or a deployment in Complete mode, from the \
            config. Deleting the file that a pattern matched has the same effect.\n\n\
            If the change also edits the files of what it drops, that is previewed once more with the base \
            commit's settings, and its deletes count as usual.",
        why_it_matters: "\
            Nothing previews a stack that is not in the config. If your pipeline still deploys it, its deletes go \
            unchecked.",
        example: "\
            A pull request removes the entry `legacy-api` from `whatif-gate.yaml`, and the stack still manages 12 \
            resources.",
        what_to_do: "\
            Delete the stack in Azure and remove it from your pipeline, or keep it in the config.",
    },
    check: Check::WholeRun(check),
};

fn check(run: &WholeRun) -> Vec<Draft> {
    run.facts.dropped_stacks.iter().map(draft).collect()
}

fn draft(dropped: &DroppedStack) -> Draft {
    let key = quoted(&dropped.key);
    let subjects = vec![Subject::new(dropped.key.to_lowercase()).also_concerning(&dropped.key)];
    if dropped.is_deployment {
        let message = format!(
            "The change drops the Complete deployment {key} from the repository, so nothing previews its deletes any more. Make sure that nothing deploys it, or keep it in the config."
        );
        return Draft::new(subjects, format!("the deployment {key} is dropped"), message);
    }
    let in_azure = match dropped.live_resources {
        Some(count) => format!("It lives on in Azure with {}", counted(count, "resource")),
        None => "This run could not look it up; if it was deployed, it lives on in Azure".to_owned(),
    };
    let message = format!(
        "The change drops the stack {key} from the repository. {in_azure}, and nothing previews it any more. Delete the stack in Azure, or keep it in the config."
    );
    Draft::new(subjects, format!("the stack {key} is dropped"), message)
}
