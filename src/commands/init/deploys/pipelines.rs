//! Walks the stages, jobs and steps of Azure Pipelines, with the variables that each can see.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use serde_json::{Map, Value, json};

use super::{
    Job, Process, Variables, expression, is_workflow, matrix, pipeline_templates,
    reader::{Reader, as_text, within_limit},
    tasks,
    unknown::{self, ROOT, Source},
};
use crate::{
    commands::init::{Repository, names},
    text::{
        file_placeholders::variable_for_token,
        json::{self, list_member, members_of},
        repo_path::{folder_of, has_extension},
    },
};

const CHECKOUT_VARIABLES: [&str; 5] = [
    "BUILD_SOURCESDIRECTORY",
    "BUILD_REPOSITORY_LOCALPATH",
    "SYSTEM_DEFAULTWORKINGDIRECTORY",
    // These two hold copies of the checkout's files, or files that are built from them.
    "PIPELINE_WORKSPACE",
    "BUILD_ARTIFACTSTAGINGDIRECTORY",
];
const CHANGES_EACH_RUN: [&str; 4] = ["BUILD_BUILDID", "BUILD_BUILDNUMBER", "BUILD_SOURCEVERSION", "SYSTEM_JOBATTEMPT"];
/// In a script, `$(pwd)` is a command and no macro.
const SHELL_COMMANDS: [&str; 6] = ["pwd", "date", "mktemp", "uuidgen", "get-date", "get-location"];
/// A variable may be defined in terms of itself.
const DEEPEST_SUBSTITUTION: usize = 6;

static MACRO: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\(([A-Za-z_][\w.-]*)\)").expect("the pattern is valid"));
static TEMPLATE_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^[\s-]*template:\s*['"]?([^'"@\s]+)"#).expect("the pattern is valid"));

pub fn is_pipeline(repository: &Repository, file: &str) -> bool {
    let starts_pipeline =
        |line: &str| ["trigger:", "pool:", "stages:", "extends:"].iter().any(|it| line.starts_with(it));
    let is_step = |line: &str| ["- task:", "- template:"].iter().any(|it| line.trim_start().starts_with(it));
    let has_pipeline_name = file.to_lowercase().contains("azure-pipelines");
    let is_relevant = |text: &str| has_pipeline_name || text.lines().any(|line| starts_pipeline(line) || is_step(line));
    has_extension(file, &["yml", "yaml"])
        && !is_workflow(file)
        && !file.contains("gitlab")
        && repository.read_if(file, is_relevant).is_some()
}

pub fn read_pipelines(reader: &mut Reader) {
    let repository = reader.repository;
    let files: Vec<&String> = repository.files.iter().filter(|file| is_pipeline(repository, file)).collect();
    let mut templates = BTreeSet::new();
    for file in &files {
        for found in TEMPLATE_PATH.captures_iter(&repository.read(file).unwrap_or_default()) {
            templates.extend(
                [folder_of(file), ""].iter().find_map(|it| reader.file_at(it, found[1].trim_start_matches('/'))),
            );
        }
    }

    for file in files.into_iter().filter(|file| !templates.contains(*file)) {
        let Some(document) = reader.yaml(file) else { continue };
        // Whoever starts the pipeline picks among a parameter's `values`, as with a workflow's choice input.
        let declared = list_member(&document, "parameters").iter();
        let options: Value = declared.map(|it| (as_text(&it["name"]), json!({ "options": it["values"] }))).collect();
        let typed = list_member(&document, "parameters").iter().filter(|it| it.get("values").is_none());
        reader.typed_defaults = typed.filter_map(|it| it["default"].as_str()).map(str::to_owned).collect();
        reader.read_each_way(file, |reader| {
            for choices in matrix::choices(&options) {
                read_pipeline(reader, file, &document, choices);
            }
        });
    }
}

fn read_pipeline(reader: &mut Reader, file: &str, document: &Value, choices: Map<String, Value>) {
    let mut parameters = pipeline_templates::bind_parameters(&document["parameters"], &choices.into());
    for (name, value) in parameters.iter_mut().filter(|(_, value)| value.is_boolean()) {
        *value = unknown::computed(name).into();
    }
    // The rest of the file may read the pipeline's own variables in its `${{ }}` expressions.
    let mut level = Level::default();
    let only_variables = json!({ "variables": document["variables"] });
    let variables = pipeline_templates::expand_document(reader, only_variables, parameters.clone(), &level.variables);
    level.add_variables(reader, file, &variables["variables"]);
    level.has_own_variables = false;

    let mut document = pipeline_templates::expand_document(reader, document.clone(), parameters, &level.variables);
    if let Some(members) = document.as_object_mut() {
        members.shift_remove("variables");
        read_container(reader, file, &document, level);
    }
}

/// What a pipeline, a stage or a job passes down. The variables are under the names that a script sees.
#[derive(Clone, Default)]
struct Level {
    variables: Variables,
    groups: Vec<String>,
    /// A stage or a job has a variable group of its own.
    has_own_variables: bool,
    environment: Option<String>,
}

impl Level {
    fn add_variables(&mut self, reader: &mut Reader, file: &str, written: &Value) {
        for (name, value) in members_of(Some(written)) {
            self.set(reader, name, value);
        }
        for item in written.as_array().into_iter().flatten() {
            if let Some(group) = item.get("group") {
                self.groups.push(reader.assumed(&with_variables(&as_text(group), &self.variables)));
                self.has_own_variables = true;
            } else if item.get("template").is_some() {
                reader.step(|reader| {
                    if let Some((file, template)) = pipeline_templates::load(reader, file, item, &self.variables) {
                        self.add_variables(reader, &file, &template["variables"]);
                    }
                });
            } else {
                self.set(reader, &as_text(&item["name"]), &item["value"]);
            }
        }
    }

    fn set(&mut self, reader: &mut Reader, name: &str, value: &Value) {
        let mut text = as_text(value);
        if let Some(expression) = text.trim().strip_prefix("$[").and_then(|rest| rest.strip_suffix(']')) {
            let look_up = |path: &[String]| match path {
                [context, rest @ ..] if context == "variables" => {
                    with_variables(&format!("$({})", rest.join(".")), &self.variables).into()
                }
                _ => unknown::computed("").into(),
            };
            text = unknown::named_after(name, as_text(&expression::evaluate(reader, expression, &look_up)));
        }
        self.variables.insert(variable_for_token(name), text);
    }
}

/// Fills in each `$(name)`, and each variable that was not known yet when its template was expanded.
pub fn with_variables(text: &str, variables: &Variables) -> String {
    let value_of = |name: &str| {
        let variable = variable_for_token(name);
        if let Some(value) = variables.get(&variable) {
            value.clone()
        } else if CHECKOUT_VARIABLES.contains(&variable.as_str()) {
            ROOT.to_owned()
        } else if CHANGES_EACH_RUN.contains(&variable.as_str()) {
            unknown::mark(Source::EachRun, name)
        } else if ["BUILD_", "SYSTEM_", "AGENT_"].iter().any(|start| variable.starts_with(start)) && name.contains('.')
        {
            unknown::computed(name)
        } else {
            unknown::mark(Source::PipelineVariable, name)
        }
    };
    let mut text = text.to_owned();
    for _ in 0..DEEPEST_SUBSTITUTION {
        let without_macros = MACRO.replace_all(&text, |found: &regex::Captures| {
            if SHELL_COMMANDS.contains(&found[1].to_lowercase().as_str()) {
                found[0].to_owned()
            } else {
                value_of(&found[1])
            }
        });
        let filled = unknown::replace(&without_macros, |it| match it.source {
            Source::PipelineVariable if it.default.is_empty() => value_of(&it.name),
            _ => it.mark(),
        });
        if filled == text {
            break;
        }
        text = within_limit(filled);
    }
    text
}

/// Reads a pipeline, a stage, a job, or a template for any of those.
fn read_container(reader: &mut Reader, file: &str, container: &Value, mut level: Level) {
    if container.get("template").is_some() {
        if let Some((file, template)) = pipeline_templates::load(reader, file, container, &level.variables) {
            reader.step(|reader| read_container(reader, &file, &template, level));
        }
        return;
    }
    level.add_variables(reader, file, &container["variables"]);
    let named = container["environment"].get("name").unwrap_or(&container["environment"]);
    let named = reader.assumed(&with_variables(&as_text(named), &level.variables));
    let in_title =
        ["stage", "job", "deployment"].iter().find_map(|key| names::environment_in(container[key].as_str()?));
    level.environment =
        Some(named).filter(|name| !name.is_empty()).or(in_title.map(|it| it.to_lowercase())).or(level.environment);

    for inner in
        list_member(container, "stages").iter().chain(list_member(container, "jobs")).chain(container.get("extends"))
    {
        reader.step(|reader| read_container(reader, file, inner, level.clone()));
    }
    let mut steps = list_member(container, "steps").to_vec();
    for (_, strategy) in members_of(container.get("strategy")) {
        steps.extend(["preDeploy", "deploy"].iter().flat_map(|hook| list_member(&strategy[hook], "steps")).cloned());
    }
    let mut rows: Vec<&Value> = members_of(container["strategy"].get("matrix")).map(|(_, row)| row).collect();
    if rows.is_empty() {
        rows.push(&Value::Null);
    }
    for row in rows {
        let mut level = level.clone();
        level.add_variables(reader, file, row);
        reader.start_job(Job {
            origin: reader.job.origin.clone(),
            environment: level.environment,
            has_own_variables: level.has_own_variables,
            variable_groups: level.groups,
            service_connection: None,
        });
        reader.session.may_have_any_variable = true;
        read_steps(reader, file, &steps, &mut level.variables);
    }
}

fn read_steps(reader: &mut Reader, file: &str, steps: &[Value], variables: &mut Variables) {
    for step in steps {
        reader.step(|reader| {
            if step.get("template").is_none() {
                read_step(reader, step.clone(), variables);
            } else if let Some((file, template)) = pipeline_templates::load(reader, file, step, variables) {
                read_steps(reader, &file, list_member(&template, "steps"), variables);
            }
        });
        let exported = std::mem::take(&mut reader.session.exported);
        variables.extend(exported.into_iter().map(|(name, value)| (variable_for_token(&name), value)));
    }
}

fn read_step(reader: &mut Reader, mut step: Value, variables: &Variables) {
    json::rewrite_strings(&mut step, &|text| Ok(with_variables(text, variables))).ok();
    let look_up = |path: &[String]| with_variables(&format!("$({})", path[1..].join(".")), variables).into();
    let is_skipped =
        step.get("condition").is_some_and(|it| expression::is_surely_false(reader, &as_text(it), &look_up));
    if is_skipped || step["enabled"] == false {
        return;
    }

    let mut process = Process::default();
    for name in variables.keys().map(String::as_str).chain(CHECKOUT_VARIABLES).chain(CHANGES_EACH_RUN) {
        process.env.insert(name.to_owned(), with_variables(&unknown::mark(Source::PipelineVariable, name), variables));
    }
    process.env.extend(members_of(step.get("env")).map(|(name, value)| (name.clone(), as_text(value))));
    // A task signs in for itself alone.
    (reader.session.subscription, reader.job.service_connection) = (None, None);
    tasks::read_pipeline_step(reader, &step, process);
}
