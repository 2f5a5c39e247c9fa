//! The stacks that the repository's `azure/bicep-deploy` steps deploy.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Map, Value, json};

use super::{
    Repository,
    draft::{self, Draft, FILE_KEYS, Setting},
    expressions::{self, Context},
};
use crate::{
    bicep::Graph,
    config::StackKeys,
    input,
    json::list_member,
    repo_path::{self, folder_of, has_extension},
    wording::quoted,
};

const ACTION: &str = "azure/bicep-deploy@";
/// A step's value that the config has by default.
const DEFAULTS: [(&str, &str); 2] = [("type", "deploymentStack"), ("deny-settings-mode", "none")];

struct Step<'a> {
    file: &'a str,
    workflow: &'a Value,
    job: &'a Value,
    step: &'a Value,
    choices: Map<String, Value>,
}

pub fn is_workflow(file: &str) -> bool {
    folder_of(file) == ".github/workflows" && has_extension(file, &["yml", "yaml"])
}

/// With remarks on what could not be used.
pub fn drafts(repository: &Repository) -> (Vec<Draft>, BTreeSet<String>) {
    let (mut workflows, mut remarks) = (Vec::new(), BTreeSet::new());
    for file in repository.files.iter().filter(|file| is_workflow(file)) {
        let text = repository.read(file).filter(|text| text.to_lowercase().contains(ACTION));
        match text.map(|text| input::parse_yaml::<Value>(&text)) {
            Some(Ok(workflow)) => workflows.push((file, workflow)),
            Some(Err(error)) => drop(remarks.insert(format!("{} is passed over: {error}", quoted(file)))),
            None => {}
        }
    }
    let mut steps: Vec<Step> = workflows.iter().flat_map(|(file, workflow)| steps_of(file, workflow)).collect();
    // Where a stack is both validated and deployed, the deploy has the settings that count.
    steps.sort_by_key(|step| step.step["with"]["operation"] != "create");
    let environments: HashSet<String> = steps.iter().filter_map(Step::job_environment).collect();

    let (mut drafts, mut graph) = (Vec::<Draft>::new(), Graph::new(&repository.checkout.root));
    for step in &steps {
        let prefix = step.job_environment().filter(|_| environments.len() > 1);
        let context = step.context(prefix.map(|name| expressions::variable_name(&name) + "_").unwrap_or_default());
        let mut remark = |text: String| _ = remarks.insert(format!("{}: {text}", quoted(step.file)));
        match step.draft(repository, &context, &mut graph, &mut remark) {
            Ok(draft) => {
                let previews_only = step.step["with"]["operation"] != "create";
                let repeats = |known: &Draft| {
                    let same = |key: &str| known.text(key) == draft.text(key);
                    let same_files = known.entry_file() == draft.entry_file();
                    same_files
                        && (previews_only || (same("name") && same("resource-group-name") && same("subscription-id")))
                        && (!previews_only || same("resource-group-name"))
                };
                if draft.entry_file().is_some_and(|file| repository.is_below_config(file))
                    && !drafts.iter().any(repeats)
                {
                    drafts.push(draft);
                }
            }
            Err(error) => remark(format!("a deploy step is passed over, as {error}")),
        }
    }
    (drafts, remarks)
}

fn steps_of<'a>(file: &'a str, workflow: &'a Value) -> Vec<Step<'a>> {
    let mut found = Vec::new();
    for job in workflow["jobs"].as_object().into_iter().flat_map(Map::values) {
        for step in list_member(job, "steps") {
            let deploys = step["uses"].as_str().is_some_and(|action| action.to_lowercase().starts_with(ACTION));
            if deploys && step["with"]["operation"] != "delete" {
                let runs = expressions::choices(workflow, job, step).into_iter();
                found.extend(runs.map(|choices| Step { file, workflow, job, step, choices }));
            }
        }
    }
    found
}

impl Step<'_> {
    fn context(&self, prefix: String) -> Context<'_> {
        let env = [self.step, self.job, self.workflow].map(|layer| &layer["env"]);
        Context { choices: &self.choices, env, prefix, secrets: Default::default() }
    }

    fn job_environment(&self) -> Option<String> {
        let written = self.job["environment"].get("name").unwrap_or(&self.job["environment"]);
        let name = self.context(String::new()).translate(written).text;
        (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))).then_some(name)
    }

    fn draft(
        &self,
        repository: &Repository,
        context: &Context,
        graph: &mut Graph,
        remark: &mut dyn FnMut(String),
    ) -> Result<Draft> {
        let mut draft = Draft { origin: self.file.to_owned(), ..Draft::default() };
        let mut secrets = BTreeSet::new();
        for (key, written) in self.step["with"].as_object().into_iter().flatten() {
            context.secrets.take();
            let translated = match key.as_str() {
                "parameters" | "tags" => context.translate_object(written),
                _ => Some(context.translate(written))
                    .map(|translation| (translation.text.trim().into(), translation.guess)),
            };
            if key == "parameters" {
                secrets.extend(context.secrets.take());
            }
            // Parsing drops what only a deploy needs, and gives each value its proper spelling.
            let parse = |value| serde_json::from_value::<StackKeys>(json!({ key: value })).ok();
            match translated.and_then(|(value, guess)| Some((parse(value)?.written(), guess))) {
                Some((keys, guess)) => {
                    draft.keys.extend(keys.into_iter().map(|(key, value)| (key, Setting { value, guess })))
                }
                None => remark(format!("the input {} has no fixed value that the config could take", quoted(key))),
            }
        }
        draft.keys.retain(|key, setting| !DEFAULTS.iter().any(|(name, usual)| key == name && setting.value == *usual));

        let mut files = Vec::new();
        for key in FILE_KEYS {
            let Some(written) = draft.text(key) else { continue };
            let file = repo_path::join("", written.trim_start_matches("${WORKSPACE}/"));
            let file = file.filter(|file| repository.checkout.root.join(file).is_file());
            let file =
                file.with_context(|| format!("its `{key}`, {}, is no file of the repository", quoted(written)))?;
            draft.set(key, file.clone());
            files.push(file);
        }
        ensure!(!files.is_empty(), "it names no file");

        context.secrets.take();
        let (mut env, mut env_guess) = (Map::new(), None);
        for variable in graph.inputs(&files).variables {
            if let Some(translation) = context.variable(&variable.name).map(|value| context.translate(value)) {
                env_guess = env_guess.or(translation.guess);
                env.insert(variable.name, translation.text.into());
            }
        }
        secrets.extend(context.secrets.take());
        if !env.is_empty() {
            draft.keys.insert("env".to_owned(), Setting { value: env.into(), guess: env_guess });
        }
        if !secrets.is_empty() {
            draft.set("secret-env", Vec::from_iter(secrets));
        }
        if draft.text("name").is_none() {
            draft.guess("name", draft::words(&files[0]).collect::<Vec<_>>().join("-"), "the step gives no name");
        }
        draft.environment = self.job_environment().or(draft::environment_in(&files[0]));
        Ok(draft)
    }
}
