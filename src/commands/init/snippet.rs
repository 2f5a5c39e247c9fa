//! Gives the user a workflow or a pipeline for the config, and says what to do with it.

use std::collections::BTreeSet;

use super::{
    Repository,
    deploys::{is_pipeline, is_workflow},
    file_facts::FileFacts,
    pipeline,
    yaml::inline_yaml,
};
use crate::{
    bicep::Graph,
    config::{Config, DEFAULT_NAMES, Stack},
    redact::sounds_secret,
    system::{env::is_variable_name, variables},
    text::{
        choice::use_value_names,
        json::strings_in,
        wording::{DOCS, listed},
    },
};

const EXAMPLE_WORKFLOW: &str = include_str!("../../../examples/github/pull-request.yml");
/// In the example, the only line under the step's `env:` starts with this. The step's last input is just above `env:`.
const VARIABLE_LINE: &str = "AZURE_SUBSCRIPTION_ID:";

pub struct Snippet {
    /// This tells the user what to do with the text.
    pub instruction: String,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    Workflow,
    Pipeline,
    DeployPipeline,
}
use_value_names!(Kind);

/// Without a `kind`, a repository that has a pipeline and no workflow gets a pipeline, and any other a workflow.
pub fn for_repository(repository: &Repository, config_name: &str, config: &Config, kind: Option<Kind>) -> Snippet {
    let workflows: Vec<String> =
        repository.files.iter().filter(|file| is_workflow(file)).filter_map(|file| repository.read(file)).collect();
    let has_only_pipelines = workflows.is_empty() && repository.files.iter().any(|file| is_pipeline(repository, file));
    let kind = kind.unwrap_or(if has_only_pipelines { Kind::Pipeline } else { Kind::Workflow });

    let mut inputs = inputs_for_config(&repository.config_folder, config_name);
    let registries = private_registries(repository, config);
    if !registries.is_empty() {
        let name = if kind == Kind::Workflow { "bicep-registry" } else { "bicepRegistry" };
        inputs.push((name, Vec::from_iter(registries.iter().map(String::as_str)).join(",")));
    }
    let mut snippet = if kind == Kind::Workflow {
        let secrets = KnownSecrets::new(repository, config, &workflows);
        workflow_snippet(&inputs, &required_variables(repository, &config.stacks), &secrets)
    } else {
        pipeline_snippet(&pipeline::jobs(repository, config), &inputs, kind)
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

/// Lists the variables that the config reads, and those that Bicep reads without a default. One that has a default is
/// left out, because a job that passed it empty would replace the default.
pub fn required_variables<'a>(
    repository: &Repository,
    stacks: impl IntoIterator<Item = &'a Stack>,
) -> BTreeSet<String> {
    let mut graph = Graph::new(&repository.checkout.root);
    let mut names = BTreeSet::new();
    for stack in stacks {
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
        names.extend(variables_of_gates([stack]));
    }
    names
}

pub fn variables_of_gates<'a>(stacks: impl IntoIterator<Item = &'a Stack>) -> BTreeSet<String> {
    let patterns = stacks.into_iter().flat_map(|stack| stack.policy.patterns());
    patterns.flat_map(|pattern| variables::names(pattern.as_written())).map(str::to_owned).collect()
}

fn is_set_by_config(stack: &Stack, variable: &str) -> bool {
    stack.keys.env.as_ref().is_some_and(|env| env.0.contains_key(variable))
}

/// Returns the inputs that the step needs in order to find a config that is not in the default place.
fn inputs_for_config(config_folder: &str, config_name: &str) -> Vec<(&'static str, String)> {
    let mut inputs = Vec::new();
    if !config_folder.is_empty() {
        inputs.push(("directory", config_folder.to_owned()));
    }
    if !DEFAULT_NAMES.contains(&config_name) {
        inputs.push(("config", config_name.to_owned()));
    }
    inputs
}

fn pipeline_snippet(jobs: &[pipeline::Job], inputs: &[(&str, String)], kind: Kind) -> Snippet {
    let (text, connection, advice) = if kind == Kind::DeployPipeline {
        (pipeline::for_deploys(jobs, inputs), "deploy", "Check the order of its stages.")
    } else {
        let advice = "Each is an identity for previews alone, never the deploy's. `init --print deploy-pipeline` prints a pipeline that deploys.";
        (pipeline::for_pull_requests(jobs, inputs), "whatif", advice)
    };
    let connections = listed(jobs.iter().map(|job| job.name_after(connection)));
    let mut instruction =
        format!("Save this as a new pipeline. Create the service connections that it names: {connections}. {advice}");
    let undefined: BTreeSet<&String> = jobs.iter().flat_map(|job| &job.undefined_variables).collect();
    if !undefined.is_empty() {
        instruction += &format!(" Define the variables {}.", listed(undefined));
    }
    if text.lines().map(str::trim_start).any(|line| line.starts_with("SECRET_") || line.starts_with("INPUT_")) {
        instruction +=
            " Rename the variables that start with `SECRET_` or `INPUT_`, because the task library hides them.";
    }
    instruction += &format!(" {DOCS}/azure-pipelines.md has the rest, and says how to install the task.");
    Snippet { instruction, text }
}

fn workflow_snippet(inputs: &[(&str, String)], variable_names: &BTreeSet<String>, secrets: &KnownSecrets) -> Snippet {
    let inputs: Vec<String> =
        inputs.iter().map(|(name, value)| format!("{name}: {}", inline_yaml(&value.as_str().into()))).collect();
    let mut variables = Vec::new();
    for name in variable_names {
        let source = if secrets.contains(name) { "secrets" } else { "vars" };
        variables.push(format!("{name}: ${{{{ {source}.{name} }}}}"));
    }

    let mut text = adapt_example(EXAMPLE_WORKFLOW, &inputs, &variables);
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
