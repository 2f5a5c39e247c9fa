//! Adapts the shipped example of a workflow or a pipeline to the config, for the user to paste.

use std::collections::BTreeSet;

use super::{
    Repository,
    deploys::{is_pipeline, is_workflow},
    file_facts::FileFacts,
    yaml::inline_yaml,
};
use crate::{
    bicep::Graph,
    config::{Config, DEFAULT_NAMES, Stack},
    redact::sounds_secret,
    system::{env::is_variable_name, variables},
    text::{
        json::strings_in,
        wording::{DOCS, listed},
    },
};

const EXAMPLE_WORKFLOW: &str = include_str!("../../../examples/github/pull-request.yml");
const EXAMPLE_PIPELINE: &str = include_str!("../../../examples/azure-pipelines/step-target.yml");
/// In each example, the only line under the step's `env:` starts with this. The step's last input is just above `env:`.
const VARIABLE_LINE: &str = "AZURE_SUBSCRIPTION_ID:";

pub struct Snippet {
    /// This tells the user what to do with the text.
    pub instruction: String,
    pub text: String,
}

/// A repository that has a pipeline and no workflow gets a pipeline. Any other gets a workflow.
pub fn for_repository(repository: &Repository, config_name: &str, config: &Config) -> Snippet {
    let variable_names = required_variables(repository, config);
    let mut inputs = input_lines(&repository.config_folder, config_name);
    let registries = private_registries(repository, config);

    let workflows: Vec<String> =
        repository.files.iter().filter(|file| is_workflow(file)).filter_map(|file| repository.read(file)).collect();
    let mut snippet = if workflows.is_empty() && repository.files.iter().any(|file| is_pipeline(repository, file)) {
        inputs.extend(registry_line("bicepRegistry", &registries));
        pipeline_snippet(&inputs, &variable_names)
    } else {
        inputs.extend(registry_line("bicep-registry", &registries));
        workflow_snippet(&inputs, &variable_names, &KnownSecrets::new(repository, config, &workflows))
    };
    if !registries.is_empty() {
        snippet.instruction += &format!(
            " Your templates take modules from {}. The step signs in there, as `--bicep-registry` does, so remove any registry that is not yours, and give the identity the role AcrPull on the others.",
            listed(&registries)
        );
    }
    snippet
}

fn private_registries(repository: &Repository, config: &Config) -> BTreeSet<String> {
    let mut graph = Graph::new(&repository.checkout.root);
    config.stacks.iter().flat_map(|stack| graph.inputs_of(&stack.entry()).private_registries()).collect()
}

fn registry_line(input: &str, registries: &BTreeSet<String>) -> Option<String> {
    if registries.is_empty() {
        return None;
    }
    let hosts = Vec::from_iter(registries.iter().map(String::as_str)).join(",");
    Some(format!("{input}: {}", inline_yaml(&hosts.into())))
}

/// Lists the variables that the config reads, and those that Bicep reads without a default. One that has a default is
/// left out, because a job that passed it empty would replace the default.
pub fn required_variables(repository: &Repository, config: &Config) -> BTreeSet<String> {
    let mut graph = Graph::new(&repository.checkout.root);
    let mut names = BTreeSet::new();
    for stack in &config.stacks {
        for variable in &graph.inputs_of(&stack.entry()).variables {
            if let Some(name) = variable.name()
                && !variable.has_default
                && is_variable_name(name)
                && !is_set_by_config(stack, name)
            {
                names.insert(name.to_owned());
            }
        }
        for text in strings_in(&stack.written_settings()) {
            names.extend(variables::names(text).map(str::to_owned));
        }
    }
    names
}

fn is_set_by_config(stack: &Stack, variable: &str) -> bool {
    stack.keys.env.as_ref().is_some_and(|env| env.0.contains_key(variable))
}

/// Returns the inputs that the step needs in order to find a config that is not in the default place.
fn input_lines(config_folder: &str, config_name: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if !config_folder.is_empty() {
        lines.push(format!("directory: {}", inline_yaml(&config_folder.into())));
    }
    if !DEFAULT_NAMES.contains(&config_name) {
        lines.push(format!("config: {}", inline_yaml(&config_name.into())));
    }
    lines
}

fn pipeline_snippet(inputs: &[String], variable_names: &BTreeSet<String>) -> Snippet {
    let variables: Vec<String> = variable_names.iter().map(|name| format!("{name}: $({name})")).collect();

    let mut instruction =
        "Save this as a new pipeline, beside a copy of the steps template whatif-gate.yml.".to_owned();
    if !variable_names.is_empty() {
        instruction += &format!(" Define the variables {}.", listed(variable_names));
    }
    instruction += &format!(" {DOCS}/azure-pipelines.md has the rest.");
    Snippet { instruction, text: adapt_example(EXAMPLE_PIPELINE, inputs, &variables) }
}

fn workflow_snippet(inputs: &[String], variable_names: &BTreeSet<String>, secrets: &KnownSecrets) -> Snippet {
    let mut variables = Vec::new();
    for name in variable_names {
        let source = if secrets.contains(name) { "secrets" } else { "vars" };
        variables.push(format!("{name}: ${{{{ {source}.{name} }}}}"));
    }

    let mut text = adapt_example(EXAMPLE_WORKFLOW, inputs, &variables);
    if secrets.contains("AZURE_TENANT_ID") {
        text = text.replace("vars.AZURE_TENANT_ID", "secrets.AZURE_TENANT_ID");
    }
    let instruction = format!(
        "Save this as .github/workflows/whatif-gate.yml, and define the variables and secrets that it reads. \
         WHATIF_CLIENT_ID is an identity for previews alone, never the deploy's. {DOCS}/github.md has the rest."
    );
    Snippet { instruction, text }
}

/// The names that the repository treats as secrets. What the deploy keeps secret must stay so in the new workflow.
struct KnownSecrets<'a> {
    declared_in_config: BTreeSet<&'a str>,
    for_secure_parameters: BTreeSet<String>,
    read_by_workflows: BTreeSet<&'a str>,
}

impl<'a> KnownSecrets<'a> {
    fn new(repository: &Repository, config: &'a Config, workflows: &'a [String]) -> Self {
        let mut declared_in_config = BTreeSet::new();
        for stack in &config.stacks {
            if let Some(names) = &stack.keys.secret_env {
                declared_in_config.extend(names.0.iter().map(String::as_str));
            }
        }

        let mut read_by_workflows = BTreeSet::new();
        for workflow in workflows {
            for rest in workflow.split("secrets.").skip(1) {
                let name_length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
                read_by_workflows.insert(&rest[..name_length]);
            }
        }
        let facts = FileFacts::new(repository);
        let for_secure_parameters =
            config.stacks.iter().flat_map(|it| facts.variables_for_secure_parameters(it)).collect();
        Self { declared_in_config, for_secure_parameters, read_by_workflows }
    }

    fn contains(&self, name: &str) -> bool {
        if self.for_secure_parameters.contains(name) || sounds_secret(name) {
            return true;
        }
        if self.declared_in_config.contains(name) || self.read_by_workflows.contains(name) {
            return true;
        }
        // The name may start with one or two words for its environment, as `PROD_EU_PASSWORD` does.
        let mut without_prefix = name.match_indices('_').take(2).map(|(underscore, _)| &name[underscore + 1..]);
        without_prefix.any(|name| self.read_by_workflows.contains(name))
    }
}

/// Adds `inputs` to those of the example's step, and replaces the step's `env` with `variables`.
fn adapt_example(example: &str, inputs: &[String], variables: &[String]) -> String {
    let mut lines: Vec<String> = example.lines().map(str::to_owned).collect();
    if let Some(variable_line) = lines.iter().position(|line| line.trim_start().starts_with(VARIABLE_LINE))
        && variable_line >= 2
    {
        let env_line = variable_line - 1;
        let last_input_line = variable_line - 2;

        let mut replacement = indented_like(&lines[last_input_line], inputs);
        if !variables.is_empty() {
            replacement.push(lines[env_line].clone());
            replacement.extend(indented_like(&lines[variable_line], variables));
        }
        lines.splice(env_line..=variable_line, replacement);
    }
    lines.join("\n") + "\n"
}

fn indented_like(model: &str, lines: &[String]) -> Vec<String> {
    let indent = &model[..model.len() - model.trim_start().len()];
    lines.iter().map(|line| format!("{indent}{line}")).collect()
}
