//! Walks the jobs and steps of GitHub workflows, with the reusable workflows and composite actions that they use.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{
    Job, Process, Variables, expression, matrix,
    programs::{self, Language},
    reader::{Reader, absolute, as_text, path_from_root},
    tasks,
    unknown::{self, ROOT, Source},
};
use crate::text::{
    json::{list_member, member, members_of},
    repo_path::{folder_of, has_extension},
    wording::quoted,
};

const WORKFLOWS: &str = ".github/workflows";
const CHANGES_EACH_RUN: [&str; 4] = ["run_id", "run_number", "run_attempt", "sha"];

pub fn is_workflow(file: &str) -> bool {
    folder_of(file) == WORKFLOWS && has_extension(file, &["yml", "yaml"])
}

pub fn read_workflows(reader: &mut Reader) {
    let files: Vec<&String> = reader.repository.files.iter().filter(|file| is_workflow(file)).collect();
    let workflows: Vec<(&String, Value)> = files.into_iter().filter_map(|it| Some((it, reader.yaml(it)?))).collect();
    let jobs = workflows.iter().flat_map(|(_, workflow)| members_of(workflow.get("jobs")));
    let called: BTreeSet<String> = jobs.filter_map(|(_, job)| called_workflow(reader, job)).collect();

    for (file, workflow) in &workflows {
        let triggers = &workflow["on"];
        let only_answers_calls = members_of(Some(triggers)).all(|(name, _)| name == "workflow_call");
        if called.contains(*file) && only_answers_calls {
            continue;
        }
        let declared = [&triggers["workflow_call"]["inputs"], &triggers["workflow_dispatch"]["inputs"]];
        let typed = members_of(Some(declared[1])).filter(|(_, input)| input.get("options").is_none());
        reader.typed_defaults = typed.filter_map(|(_, input)| input["default"].as_str()).map(str::to_owned).collect();
        reader.read_each_way(file, |reader| {
            for choices in matrix::choices(declared[1]) {
                let mut inputs: Map<String, Value> = declared.into_iter().flat_map(inputs_without_caller).collect();
                inputs.extend(choices);
                read_workflow(reader, workflow, Contexts { inputs: inputs.into(), ..Contexts::default() });
            }
        });
    }
}

/// Whoever starts the workflow may flip a switch, so its default decides nothing.
fn inputs_without_caller(declared: &Value) -> impl Iterator<Item = (String, Value)> {
    members_of(Some(declared)).map(|(name, input)| {
        let default = input.get("default").filter(|it| !it.is_boolean() && !as_text(it).is_empty());
        (name.clone(), default.cloned().unwrap_or_else(|| unknown::computed(name).into()))
    })
}

/// A repository may also call its own workflow by its full address.
fn called_workflow(reader: &Reader, job: &Value) -> Option<String> {
    let address = job["uses"].as_str()?.split('@').next()?;
    reader.file_at("", &address[address.find(WORKFLOWS)?..])
}

/// What an expression can see.
#[derive(Clone, Default)]
struct Contexts {
    inputs: Value,
    /// The secrets that a caller passes under other names.
    secrets: Value,
    matrix: Value,
    needs: Value,
    steps: Value,
    env: Variables,
    action_folder: String,
}

impl Contexts {
    fn look_up(&self, path: &[String]) -> Value {
        let segments: Vec<&str> = path.iter().map(String::as_str).collect();
        let or_unknown = |context: &Value, rest: &[String]| match expression::value_at(context, rest) {
            Value::Null => unknown::computed(&path[path.len() - 1]).into(),
            value => value,
        };
        match segments.as_slice() {
            ["inputs", ..] => expression::value_at(&self.inputs, &path[1..]),
            ["github", "event", "inputs", ..] => expression::value_at(&self.inputs, &path[3..]),
            ["matrix", ..] => expression::value_at(&self.matrix, &path[1..]),
            ["needs", ..] => or_unknown(&self.needs, &path[1..]),
            ["steps", ..] => or_unknown(&self.steps, &path[1..]),
            ["env", name] => self.env.get(*name).cloned().unwrap_or_else(|| unknown::computed(name)).into(),
            ["vars", name] => unknown::mark(Source::Variable, &unknown::shown(name)).into(),
            ["secrets", name] => match member(&self.secrets, name) {
                Some(passed) => passed.clone(),
                None => unknown::mark(Source::Secret, &unknown::shown(name)).into(),
            },
            ["github", "workspace"] => ROOT.into(),
            ["github", "action_path"] => absolute(&self.action_folder).into(),
            ["github", name] if CHANGES_EACH_RUN.contains(name) => unknown::mark(Source::EachRun, name).into(),
            _ => or_unknown(&Value::Null, &[]),
        }
    }

    fn fill(&self, reader: &mut Reader, value: &Value) -> Value {
        match value {
            Value::String(text) => expression::fill(reader, text, &|path| self.look_up(path)),
            Value::Array(items) => items.iter().map(|item| self.fill(reader, item)).collect(),
            Value::Object(members) => members.iter().map(|(name, it)| (name.as_str(), self.fill(reader, it))).collect(),
            other => other.clone(),
        }
    }

    fn text(&self, reader: &mut Reader, value: &Value) -> String {
        as_text(&self.fill(reader, value))
    }

    fn add_env(&mut self, reader: &mut Reader, env: &Value) {
        let filled = self.fill(reader, env);
        self.env.extend(
            members_of(Some(&filled)).map(|(name, it)| (name.clone(), unknown::named_after(name, as_text(it)))),
        );
    }

    fn skips(&self, reader: &mut Reader, job_or_step: &Value) -> bool {
        let Some(condition) = job_or_step.get("if") else { return false };
        expression::is_surely_false(reader, &as_text(condition), &|path| self.look_up(path))
    }
}

fn read_workflow(reader: &mut Reader, workflow: &Value, mut contexts: Contexts) {
    for (id, job) in members_of(workflow.get("jobs")) {
        if contexts.skips(reader, job) {
            continue;
        }
        for row in matrix_rows(reader, &contexts, &job["strategy"]["matrix"]) {
            let of_job = Contexts { matrix: row, ..contexts.clone() };
            let outputs = reader.step(|reader| read_job(reader, workflow, job, of_job));
            contexts.needs[id] = json!({ "outputs": outputs });
        }
    }
}

fn matrix_rows(reader: &mut Reader, contexts: &Contexts, written: &Value) -> Vec<Value> {
    let mut matrix = contexts.fill(reader, written);
    if matrix.is_string() || matrix["include"].is_string() {
        return vec![unknown::computed("matrix").into()];
    }
    for (name, values) in matrix.as_object_mut().into_iter().flatten().filter(|(_, values)| values.is_string()) {
        *values = json!([unknown::computed(name)]);
    }
    matrix::matrix_rows(&matrix).into_iter().map(Value::from).collect()
}

/// Returns the job's outputs.
fn read_job(reader: &mut Reader, workflow: &Value, job: &Value, mut contexts: Contexts) -> Value {
    if let Some(address) = job["uses"].as_str() {
        match called_workflow(reader, job).and_then(|file| reader.yaml(&file)) {
            Some(called) => {
                let inputs =
                    with_defaults(contexts.fill(reader, &job["with"]), &called["on"]["workflow_call"]["inputs"]);
                let secrets =
                    if job["secrets"].is_object() { contexts.fill(reader, &job["secrets"]) } else { contexts.secrets };
                read_workflow(reader, &called, Contexts { inputs, secrets, ..Contexts::default() });
            }
            None => warn_if_it_deploys(reader, address, &job["with"]),
        }
        return Value::Null;
    }

    contexts.add_env(reader, &workflow["env"]);
    contexts.add_env(reader, &job["env"]);
    let environment = contexts.text(reader, job["environment"].get("name").unwrap_or(&job["environment"]));
    let environment = Some(environment).filter(|name| !name.is_empty());
    let origin = reader.job.origin.clone();
    reader.start_job(Job { origin, has_own_variables: environment.is_some(), environment, ..Job::default() });

    let mut defaults = Map::new();
    for layer in [workflow, job] {
        defaults.extend(layer["defaults"]["run"].as_object().cloned().unwrap_or_default());
    }
    if contexts.text(reader, &job["runs-on"]).contains("windows") {
        defaults.entry("shell").or_insert("pwsh".into());
    }
    read_steps(reader, list_member(job, "steps"), &defaults.into(), &mut contexts);
    contexts.fill(reader, &job["outputs"])
}

fn with_defaults(given: Value, declared: &Value) -> Value {
    let mut inputs: Map<String, Value> =
        members_of(Some(declared)).map(|(name, input)| (name.to_lowercase(), input["default"].clone())).collect();
    inputs.extend(members_of(Some(&given)).map(|(name, value)| (name.to_lowercase(), value.clone())));
    inputs.into()
}

fn warn_if_it_deploys(reader: &mut Reader, address: &str, inputs: &Value) {
    let is_workflow = address.contains(WORKFLOWS);
    let has_word = |words: &[&str]| words.iter().any(|word| address.to_lowercase().contains(word));
    if (inputs.to_string().contains(".bicep") && has_word(&["deploy"]))
        || (is_workflow && has_word(&["bicep", "stack", "infra"]))
    {
        reader.warn(&format!("it may deploy with {}, which is in another repository and is not read", quoted(address)));
    }
}

fn read_steps(reader: &mut Reader, steps: &[Value], defaults: &Value, contexts: &mut Contexts) {
    for step in steps {
        if contexts.skips(reader, step) {
            continue;
        }
        let mut of_step = contexts.clone();
        of_step.add_env(reader, &step["env"]);
        reader.step(|reader| read_step(reader, step, defaults, &of_step));

        let outputs = std::mem::take(&mut reader.session.outputs);
        if let Some(id) = step["id"].as_str() {
            contexts.steps[id] = json!({ "outputs": outputs });
        }
        contexts.env.extend(reader.session.exported.clone());
    }
}

fn read_step(reader: &mut Reader, step: &Value, defaults: &Value, contexts: &Contexts) {
    let mut process = Process { env: contexts.env.clone(), folder: String::new() };
    process.env.insert("GITHUB_WORKSPACE".to_owned(), ROOT.to_owned());
    process.env.insert("GITHUB_ACTION_PATH".to_owned(), absolute(&contexts.action_folder));
    for name in CHANGES_EACH_RUN {
        process.env.insert(format!("GITHUB_{}", name.to_uppercase()), unknown::mark(Source::EachRun, name));
    }

    if let Some(script) = step.get("run") {
        let mut setting = |name: &str| contexts.text(reader, step.get(name).unwrap_or(&defaults[name]));
        let (folder, shell) = (setting("working-directory"), setting("shell"));
        process.folder = path_from_root("", &folder).unwrap_or_default();
        let script = contexts.text(reader, script);
        return programs::read_inline_script(reader, Language::of_shell(&shell), &script, process);
    }

    let address = step["uses"].as_str().unwrap_or_default();
    let inputs = contexts.fill(reader, &step["with"]);
    let mut manifests = ["action.yml", "action.yaml"].into_iter().map(|name| format!("{address}/{name}"));
    if let Some(file) = manifests.find_map(|path| reader.file_at("", &path)) {
        read_composite_action(reader, &file, inputs, contexts);
    } else if !tasks::read_action(reader, address, &inputs, process) {
        warn_if_it_deploys(reader, address, &inputs);
    }
}

fn read_composite_action(reader: &mut Reader, file: &str, inputs: Value, caller: &Contexts) {
    let Some(action) = reader.yaml(file) else { return };
    let declared = caller.fill(reader, &action["inputs"]);
    let mut contexts = Contexts {
        inputs: with_defaults(inputs, &declared),
        env: caller.env.clone(),
        action_folder: folder_of(file).to_owned(),
        ..Contexts::default()
    };
    read_steps(reader, list_member(&action["runs"], "steps"), &Value::Null, &mut contexts);
    for (name, output) in members_of(action.get("outputs")) {
        let value = contexts.text(reader, &output["value"]);
        reader.session.outputs.insert(name.clone(), value);
    }
}
