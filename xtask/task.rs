//! Generates the manifest of the task for Azure Pipelines, the list of its flags, and its page.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::{
    generate::Part,
    markdown::{code, table},
    options::{CiOption, GENERAL, ci_options, in_camel_case},
    pipeline::default_of,
};

/// Pipelines that use the task are bound to this, so it never changes.
const TASK_ID: &str = "74662e07-50e4-47b5-9ef9-551ff6ca451e";
const COMMANDS: [&str; 6] = ["check", "affected", "settings", "doctor", "report", "health"];
const SET_BY_THE_CONNECTION: [&str; 4] = ["client-id", "tenant-id", "service-connection-id", "client-secret"];
/// Each of these takes a mapping or one value to a line.
const MULTI_LINE: [&str; 4] = ["parameters", "tags", "report-files", "changed"];

/// The name, the type, the default and the meaning of each input that is no flag.
const OWN_INPUTS: [[&str; 4]; 5] = [
    ["command", "pickList", "check", "`check`, `affected`, `settings`, `doctor`, `report` or `health`"],
    [
        "serviceConnection",
        "connectedService:AzureRM",
        "",
        "The Azure Resource Manager connection to sign in with. A replay and an offline run need none",
    ],
    [
        "subscriptionVariable",
        "string",
        "AZURE_SUBSCRIPTION_ID",
        "The variable that gives the config the connection's subscription, unless it is set already",
    ],
    [
        "artifact",
        "string",
        "whatif-gate-report",
        "The artifact that gets the reports and the saved results. With an empty name there is none",
    ],
    [
        "onlyPreview",
        "boolean",
        "false",
        "Set this to `true` to post nothing and to succeed whatever the verdict is, where a later job replays the results",
    ],
];

fn options() -> Vec<CiOption> {
    let mut options = ci_options();
    options.retain(|option| !SET_BY_THE_CONNECTION.contains(&option.name.as_str()));
    for option in options.iter_mut().filter(|option| option.name == "bicep") {
        option.description = "Another Bicep compiler, by its path. By default the agent's, or else the latest".into();
    }
    options
}

fn input(name: &str, kind: &str, default: &str, meaning: &str) -> Value {
    json!({ "name": name, "label": name, "type": kind, "defaultValue": default, "required": false, "helpMarkDown": meaning })
}

fn group_name(group: &str) -> String {
    group.to_lowercase().replace([' ', ','], "")
}

/// The outputs are those of `action_manifest`.
pub fn manifest(action_manifest: &str) -> Result<String> {
    let mut inputs: Vec<Value> =
        OWN_INPUTS.map(|[name, kind, default, meaning]| input(name, kind, default, meaning)).into();
    inputs[0]["options"] = Map::from_iter(COMMANDS.map(|command| (command.to_owned(), command.into()))).into();

    let mut groups = Vec::new();
    for group in options().chunk_by(|one, next| one.group == next.group) {
        let title = &group[0].group;
        groups.push(json!({ "name": group_name(title), "displayName": title, "isExpanded": title == GENERAL }));
        for option in group {
            // The agent would turn an empty `filePath` into the checkout's folder, so a path is a plain string.
            let text_kind = if MULTI_LINE.contains(&option.name.as_str()) { "multiLine" } else { "string" };
            let kind = if option.is_switch { "boolean" } else { text_kind };
            let mut input = input(&in_camel_case(&option.name), kind, default_of(option), &option.description);
            input["groupName"] = group_name(title).into();
            inputs.push(input);
        }
    }

    let action: Value = serde_saphyr::from_str(action_manifest)?;
    let mut outputs = vec![json!({ "name": "exitCode", "description": "The program's exit code" })];
    for (name, output) in action["outputs"].as_object().into_iter().flatten() {
        outputs.push(json!({ "name": in_camel_case(name), "description": output["description"] }));
    }

    let manifest = json!({
        "id": TASK_ID,
        "name": "WhatIfGate",
        "friendlyName": "whatif-gate",
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "helpUrl": concat!(env!("CARGO_PKG_REPOSITORY"), "/blob/main/docs/task.md"),
        "author": "whatif-gate",
        "category": "Deploy",
        "version": {
            "Major": env!("CARGO_PKG_VERSION_MAJOR").parse::<u32>()?,
            "Minor": env!("CARGO_PKG_VERSION_MINOR").parse::<u32>()?,
            "Patch": env!("CARGO_PKG_VERSION_PATCH").parse::<u32>()?,
        },
        "instanceNameFormat": "whatif-gate $(command)",
        "showEnvironmentVariables": true,
        "groups": groups,
        "inputs": inputs,
        "outputVariables": outputs,
        "execution": { "Node24": { "target": "main.js" }, "Node20_1": { "target": "main.js" } },
    });
    Ok(serde_json::to_string_pretty(&manifest)? + "\n")
}

/// Tells the task's code which variable each input sets.
pub fn flags() -> String {
    let flag = |option: &CiOption| json!({ "input": in_camel_case(&option.name), "variable": option.variable(), "isSwitch": option.is_switch });
    let lines: Vec<String> = options().iter().map(|option| format!("  {}", flag(option))).collect();
    format!("[\n{}\n]\n", lines.join(",\n"))
}

pub fn page() -> Vec<Part> {
    let own_rows = OWN_INPUTS.map(|[name, _, default, meaning]| [code(name), code(default), meaning.to_owned()]);
    let row = |option: CiOption| [code(&in_camel_case(&option.name)), code(default_of(&option)), option.description];
    let headings = ["Input", "Default", "Meaning"];
    vec![
        Part::new("own inputs", table(headings, own_rows)),
        Part::new("flags", table(headings, options().into_iter().map(row))),
    ]
}
