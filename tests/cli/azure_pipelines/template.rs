//! `examples/azure-pipelines`: the steps template agrees with the program, the examples and the docs.

use std::{collections::BTreeMap, path::PathBuf, process::Command};

use regex::Regex;
use serde_json::Value;

use super::keeping;
use crate::{
    standins::{
        azure_devops::{self, CONNECTION, OIDC_SUBJECT},
        entra::{self, Entra},
    },
    support::{outcome::Outcome, world::PULL},
};

const TEMPLATE: &str = include_str!("../../../examples/azure-pipelines/whatif-gate.yml");
const REFERENCE: &str = include_str!("../../../docs/pipeline-template.md");

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// Each parameter's default, as the text that the agent puts in a variable.
fn defaults() -> BTreeMap<String, String> {
    let entry = |parameter: &Value| {
        let default = &parameter["default"];
        let text = default.as_str().map_or_else(|| default.to_string().replace("false", "False"), str::to_owned);
        (parameter["name"].as_str().unwrap().to_owned(), text)
    };
    yaml(TEMPLATE)["parameters"].as_array().unwrap().iter().map(entry).collect()
}

/// The values of this key at any depth.
fn all<'a>(value: &'a Value, key: &str) -> Vec<&'a Value> {
    let below =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()));
    value.get(key).into_iter().chain(below.flat_map(|inner| all(inner, key))).collect()
}

/// The script and variables of the step that runs the program, given these parameters.
pub fn gate_step(parameters: &[(&str, &str)]) -> (String, BTreeMap<String, String>) {
    let (template, mut given, mut variables) = (yaml(TEMPLATE), defaults(), BTreeMap::new());
    given.extend(parameters.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    for (name, value) in all(&template["steps"], "env")[0].as_object().unwrap() {
        let value = value.as_str().unwrap().replace("$(System.AccessToken)", azure_devops::TOKEN);
        let parameter = value.strip_prefix("${{ parameters.").and_then(|rest| rest.strip_suffix(" }}"));
        if name != "${{ insert }}" {
            variables.insert(name.clone(), parameter.map_or(value.clone(), |name| given[name].clone()));
        }
    }
    let [script] = all(&template, "bash")[..] else { panic!("the template has more than one script") };
    (script.as_str().unwrap().to_owned(), variables)
}

#[test]
fn the_program_reads_every_variable_that_the_template_sets() {
    let pipeline = keeping(&["a"]);
    pipeline.repo.commit("Change");
    let checkout = pipeline.repo.pull_request(&pipeline.github, PULL);
    // The program complains of an unexpanded variable only if it has a use for it.
    let is_read = |name: &str| {
        ["check", "health"].iter().any(|command| {
            let run = checkout.run(&[command]).azure_pipelines_for_github(
                &pipeline.devops,
                &checkout,
                &pipeline.github,
                PULL,
            );
            run.env(name, "$(probe)").output().stderr.contains(&format!("`{name}` holds the literal text"))
        })
    };
    let pattern = Regex::new(r"WHATIF_GATE_\w+").unwrap();
    let names: Vec<&str> = pattern.find_iter(TEMPLATE).map(|name| name.as_str()).collect();
    assert!(names.len() > 20 && !is_read("WHATIF_GATE_NO_SUCH_OPTION"));
    assert_eq!(Vec::from_iter(names.into_iter().filter(|name| !is_read(name))), [""; 0]);
}

#[test]
fn each_parameter_is_documented_and_reaches_its_own_variable_and_no_script() {
    let template = yaml(TEMPLATE);
    let scripts = [all(&template, "bash"), all(&template, "inlineScript")].concat();
    assert_eq!(scripts.len(), 2);
    assert!(scripts.iter().all(|script| ["${{", "$(", "$["].iter().all(|start| !script.to_string().contains(start))));

    let env = all(&template["steps"], "env")[0].as_object().unwrap();
    for name in defaults().keys() {
        let expression = format!("${{{{ parameters.{name} }}}}");
        assert!(REFERENCE.contains(&format!("`{name}`")) && TEMPLATE.contains(&expression), "{name}");
        if !["command", "serviceConnection", "target", "stepName", "env"].contains(&name.as_str()) {
            let (variable, _) = env.iter().find(|(_, value)| **value == expression).expect(name);
            assert_eq!(variable.replace('_', ""), format!("WHATIFGATE{}", name.to_uppercase()));
        }
    }
}

#[test]
fn the_examples_pass_only_parameters_that_exist() {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("examples/azure-pipelines");
    let files = ["step-target.yml", "container-job.yml", "deploy-guard.yml"];
    let files = files.map(|name| std::fs::read_to_string(folder.join(name)).unwrap());
    let known = defaults();
    for text in &files {
        let pipeline = yaml(text);
        let calls: Vec<_> = all(&pipeline, "parameters").into_iter().filter_map(Value::as_object).collect();
        assert!(!calls.is_empty(), "{text}");
        for name in calls.iter().flat_map(|call| call.keys()) {
            assert!(known.contains_key(name), "{name} in {text}");
        }
    }
}

#[test]
fn the_templates_steps_sign_in_comment_and_block() {
    let pipeline = keeping(&["a"]);
    let (checkout, entra) = (pipeline.open(), Entra::start(pipeline.arm.tokens()));
    entra.trust_subject(OIDC_SUBJECT);
    let template = yaml(TEMPLATE);

    let connection = Command::new("bash")
        .args(["-c", all(&template, "inlineScript")[0].as_str().unwrap()])
        .env("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", CONNECTION)
        .env("AZURESUBSCRIPTION_CLIENT_ID", entra::CLIENT)
        .env("AZURESUBSCRIPTION_TENANT_ID", entra::TENANT)
        .output();
    let printed = String::from_utf8(connection.unwrap().stdout).unwrap();
    let mut variables: BTreeMap<String, String> =
        Outcome::commands_in(&printed).map(|command| (command.properties["variable"].clone(), command.data)).collect();

    let comment_key = "a\"; exit 0 #";
    let (script, step_variables) = gate_step(&[
        ("armEndpoint", pipeline.arm.url()),
        ("bicepDownloadUrl", pipeline.arm.url()),
        ("pricesEndpoint", pipeline.arm.url()),
        ("commentKey", comment_key),
    ]);
    variables.extend(step_variables);
    assert_eq!(script, r#"exec /usr/local/bin/whatif-gate "$GATE_COMMAND" 2>&1"#);
    let run = checkout.run(&[&variables["GATE_COMMAND"]]).azure_pull_request(&pipeline.devops, &checkout, PULL);
    let run = run.without_env("SYSTEM_ACCESSTOKEN").env("AZURE_AUTHORITY_HOST", entra.url());
    let outcome = variables.iter().fold(run, |run, (name, value)| run.env(name, value)).output();

    assert_eq!(outcome.exits(1).output_variables()["reportMarkdown"], "whatif-gate-report/report.md");
    assert_eq!((pipeline.thread().status.as_str(), entra.issued_tokens().len()), ("active", 1));
    assert_eq!(pipeline.devops.statuses(PULL)[0]["context"]["name"], comment_key);
}
