//! Writes the pipelines for Azure Pipelines that fit a config: one that checks a pull request, and one that deploys.
//!
//! For the environments `dev` and `prod`, they are the examples `environments.yml` and `deploy.yml`.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Repository,
    deploys::{
        self, Deploy,
        unknown::{self, Source, variable_name},
    },
    from_deploys::environment_of,
    snippet::{required_variables, variables_of_gates},
    translation::for_environment,
    yaml::inline_yaml,
};
use crate::{
    config::{Config, NO_ENVIRONMENT, Stack},
    system::variables,
    text::json::strings_in,
};

const DEPLOY_SCRIPT: &str = include_str!("deploy-waves.sh");
const SUBSCRIPTION: &str = "AZURE_SUBSCRIPTION_ID";
const CHECKOUT: &str = "- checkout: self\n  fetchDepth: 2\n";
const POOL: &str = "pool:\n  vmImage: ubuntu-latest\n";

/// The stacks that one identity handles, which are those of one environment.
pub struct Job<'a> {
    environment: Option<&'a str>,
    /// The input that selects these stacks among all of the config's, with its value.
    selection: (&'static str, String),
    /// The config's variable that takes the connection's subscription.
    subscription_variable: Option<String>,
    /// Each of the config's other variables, with the pipeline variable that gives its value.
    variables: BTreeMap<String, String>,
    variable_groups: BTreeSet<String>,
    /// The variables that these stacks' gates read, which the job that gives the verdict needs too.
    gate_variables: BTreeSet<String>,
    /// How many other environments must be deployed before this one.
    upstream_count: usize,
    /// The variables that no existing pipeline is known to have.
    pub undefined_variables: BTreeSet<String>,
}

pub fn jobs<'a>(repository: &Repository, config: &'a Config) -> Vec<Job<'a>> {
    let deploys = deploys::find(repository, &mut BTreeSet::new());
    let mut by_environment = BTreeMap::<Option<&str>, Vec<&Stack>>::new();
    for stack in &config.stacks {
        by_environment.entry(stack.environment.as_deref()).or_default().push(stack);
    }
    let is_only_job = by_environment.len() == 1;

    let mut jobs = Vec::new();
    for (environment, stacks) in by_environment {
        let selection = match environment {
            Some(environment) => ("environment", environment.to_owned()),
            None if is_only_job => ("all", "true".to_owned()),
            None => ("environment", NO_ENVIRONMENT.to_owned()),
        };
        let is_own = |deploy: &&Deploy| {
            is_only_job
                || environment_of(deploy).unwrap_or_default().eq_ignore_ascii_case(environment.unwrap_or_default())
        };
        let own_deploys: Vec<&Deploy> = deploys.iter().filter(is_own).collect();
        let sources = pipeline_variables(&own_deploys, environment);
        let subscription_variable = subscription_variable(&stacks).filter(|name| !sources.contains_key(name));

        let upstream_keys = config.deploy_order.upstreams_of(stacks.iter().map(|stack| stack.key.as_str()));
        let upstreams = config.stacks.iter().filter(|it| upstream_keys.contains(it.key.to_lowercase().as_str()));
        let upstream_environments: BTreeSet<_> =
            upstreams.map(|it| it.environment.as_deref()).chain([environment]).collect();

        let gate_variables = variables_of_gates(stacks.iter().copied());
        let mut needed = required_variables(repository, stacks.iter().copied());
        // An undefined `$(name)` stays as that text, and would keep a default in the config from applying.
        needed.retain(|name| sources.contains_key(name) || !has_default_everywhere(name, &stacks));
        needed.retain(|name| Some(name) != subscription_variable.as_ref());
        let (defined, mut undefined_variables): (BTreeSet<_>, _) =
            needed.iter().cloned().partition(|name| sources.contains_key(name));
        undefined_variables.extend(gate_variables.iter().filter(|_| !is_only_job).cloned());
        let groups = own_deploys.iter().filter(|_| !defined.is_empty()).flat_map(|it| &it.job.variable_groups);
        jobs.push(Job {
            environment,
            selection,
            subscription_variable,
            variables: needed.iter().map(|name| (name.clone(), sources.get(name).unwrap_or(name).clone())).collect(),
            variable_groups: groups.filter(|group| !unknown::is_in(group)).cloned().collect(),
            gate_variables,
            upstream_count: upstream_environments.len() - 1,
            undefined_variables,
        });
    }
    jobs
}

fn has_default_everywhere(variable: &str, stacks: &[&Stack]) -> bool {
    let written: String = stacks.iter().map(|stack| stack.written_settings().to_string()).collect();
    written.contains(&format!("${{{variable}:-")) && !written.contains(&format!("${{{variable}}}"))
}

/// Returns the pipeline variables that the deploys read, under each name that the config may have for them.
fn pipeline_variables(deploys: &[&Deploy], environment: Option<&str>) -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    for deploy in deploys {
        let texts = deploy.keys.values().chain(deploy.process.env.values()).map(String::as_str);
        let texts = texts.chain(deploy.parameters.values().chain(deploy.tags.values()).flat_map(strings_in));
        for read in texts.flat_map(unknown::all_in).filter(|read| read.source == Source::PipelineVariable) {
            let name = variable_name(&read.name);
            sources.extend(environment.map(|environment| (for_environment(&name, environment), read.name.clone())));
            sources.insert(name, read.name);
        }
    }
    sources
}

/// Returns the variable if it is the only one that the stacks take their subscription from.
fn subscription_variable(stacks: &[&Stack]) -> Option<String> {
    let written = stacks.iter().filter_map(|stack| stack.keys.subscription_id.as_deref());
    let mut names: BTreeSet<&str> = written.flat_map(variables::names).collect();
    names.pop_first().filter(|_| names.is_empty()).map(str::to_owned)
}

impl Job<'_> {
    /// Gives `whatif-prod`, or `whatif` for the stacks without an environment.
    pub fn name_after(&self, word: &str) -> String {
        self.environment.map_or(word.to_owned(), |environment| format!("{word}-{environment}"))
    }

    /// A job's name has no hyphens.
    fn job_name(&self, word: &str) -> String {
        self.name_after(word).replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }

    fn variable_groups(&self) -> String {
        let groups: String = self.variable_groups.iter().map(|group| format!("- group: {}\n", scalar(group))).collect();
        block("variables", &groups)
    }

    fn selection_input(&self) -> String {
        let (input, value) = &self.selection;
        format!("{input}: {}\n", if *input == "all" { value.clone() } else { scalar(value) })
    }

    fn env_lines(&self) -> String {
        self.variables.iter().map(|(name, source)| format!("{name}: $({source})\n")).collect()
    }

    fn task(&self, connection: &str, other_inputs: &str) -> String {
        let mut inputs = format!("serviceConnection: {}\n", self.name_after(connection));
        if let Some(name) = self.subscription_variable.as_ref().filter(|name| *name != SUBSCRIPTION) {
            inputs += &format!("subscriptionVariable: {name}\n");
        }
        item("task: WhatIfGate@0", &(block("inputs", &(inputs + other_inputs)) + &block("env", &self.env_lines())))
    }
}

/// `common_inputs` are pairs of an input's name and its value.
pub fn for_pull_requests(jobs: &[Job], common_inputs: &[(&str, String)]) -> String {
    let common: String = common_inputs.iter().map(|(name, value)| format!("{name}: {}\n", scalar(value))).collect();
    let start = format!(
        "# The pull-request check.\n\
         # In Azure Repos, a build validation policy starts it; `pr` is for a repository on GitHub.\n\
         trigger: none\npr: [main]\n\n{POOL}\n"
    );
    if let [job] = jobs {
        return start + &job.variable_groups() + &block("steps", &(CHECKOUT.to_owned() + &job.task("whatif", &common)));
    }

    let mut written = vec!["# Each environment is previewed with its own identity.\n".to_owned()];
    for job in jobs {
        let (selection, artifact) = (job.selection_input(), job.name_after("preview"));
        let inputs = format!("{common}{selection}base: HEAD^1\nonlyPreview: true\nartifact: {artifact}\n");
        let steps = block("steps", &(CHECKOUT.to_owned() + &job.task("whatif", &inputs)));
        written.push(item(&format!("job: {}", job.job_name("preview")), &(job.variable_groups() + &steps)) + "\n");
    }
    let previews = Vec::from_iter(jobs.iter().map(|job| job.job_name("preview"))).join(", ");
    let gate_variables: BTreeSet<&String> = jobs.iter().flat_map(|job| &job.gate_variables).collect();
    let env: String = gate_variables.iter().map(|name| format!("{name}: $({name})\n")).collect();
    let inputs = format!("{common}replay: $(Pipeline.Workspace)/previews\n");
    let replay = item("task: WhatIfGate@0", &(block("inputs", &inputs) + &block("env", &env)));
    let download = "- task: DownloadPipelineArtifact@2\n  inputs:\n    itemPattern: preview*/**\n    targetPath: $(Pipeline.Workspace)/previews\n";
    let steps = block("steps", &format!("{CHECKOUT}{download}{replay}"));
    written.push(
        "# This job posts one comment for all of them. Where a job above left no results, the run is incomplete.\n"
            .into(),
    );
    written.push(item("job: verdict", &format!("dependsOn: [{previews}]\ncondition: not(canceled())\n{steps}")));
    start + &block("jobs", &written.concat())
}

pub fn for_deploys(jobs: &[Job], common_inputs: &[(&str, String)]) -> String {
    let mut text = format!(
        "# Deploys each environment wave by wave, unless that would delete something that nobody approved.\n\
         # Give each environment and each connection a Branch control check that admits only `main`.\n\
         trigger:\n  batch: true\n  branches:\n    include: [main]\npr: none\n\n\
         parameters:\n  # The form for a manual run takes no empty text, and a blank means unset.\n  \
         - name: approve\n    displayName: The code of a blocked run, to let it through\n    type: string\n    default: ' '\n\n\
         {POOL}\nstages:\n"
    );
    let mut in_order: Vec<&Job> = jobs.iter().collect();
    let is_production = |job: &Job| job.environment.is_some_and(|name| name.to_lowercase().starts_with("pr"));
    in_order.sort_by_key(|job| (job.upstream_count, is_production(job)));
    let stages: Vec<String> = in_order.into_iter().map(|job| deploy_stage(job, common_inputs)).collect();
    text += &indented(&stages.join("\n"));
    text
}

fn deploy_stage(job: &Job, common_inputs: &[(&str, String)]) -> String {
    let mut inputs = String::new();
    // The script's calls of whatif-gate take the same settings as the guard, through their variables.
    let mut script_env = format!(
        "SELECTION: {}\n",
        scalar(&format!("--{}={}", job.selection.0, job.selection.1).replace("--all=true", "--all"))
    );
    for (name, value) in common_inputs {
        inputs += &format!("{name}: {}\n", scalar(value));
        script_env += &format!("WHATIF_GATE_{}: {}\n", variable_name(name), scalar(value));
    }
    inputs += &format!(
        "{}approve: ${{{{ parameters.approve }}}}\nartifact: {}\n",
        job.selection_input(),
        job.name_after("guard")
    );

    let mut script = "set -euo pipefail\n".to_owned();
    if let Some(name) = &job.subscription_variable {
        script += &format!("export {name}=\"${{{name}:-$(az account show --query id --output tsv)}}\"\n");
    }
    script.extend(DEPLOY_SCRIPT.split_inclusive('\n').skip_while(|line| line.starts_with('#')));
    let script_inputs = format!(
        "azureSubscription: {}\nscriptType: bash\nscriptLocation: inlineScript\ninlineScript: |\n{}",
        job.name_after("deploy"),
        indented(&script)
    );
    let deploy = block("inputs", &script_inputs) + &block("env", &(script_env + &job.env_lines()));

    let steps = format!(
        "{CHECKOUT}# The guard is in the deploy's own job, so that no retry can skip it.\n{}{}",
        job.task("deploy", &inputs),
        item("task: AzureCLI@2", &format!("displayName: Deploy\n{deploy}"))
    );
    let strategy = block("strategy", &block("runOnce", &block("deploy", &block("steps", &steps))));
    let environment = scalar(job.environment.unwrap_or("azure"));
    let deployment =
        item("deployment: deploy", &format!("environment: {environment}\n{}{strategy}", job.variable_groups()));
    item(&format!("stage: {}", job.job_name("deploy")), &block("jobs", &deployment))
}

fn scalar(text: &str) -> String {
    inline_yaml(&text.into())
}

fn indented(lines: &str) -> String {
    lines.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") }).collect()
}

/// A key with no lines is left out.
fn block(key: &str, lines: &str) -> String {
    if lines.is_empty() { String::new() } else { format!("{key}:\n{}", indented(lines)) }
}

fn item(first_line: &str, other_lines: &str) -> String {
    format!("- {first_line}\n{}", indented(other_lines))
}
