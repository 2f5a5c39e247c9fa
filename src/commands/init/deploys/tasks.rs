//! Reads the inputs of the actions and the pipeline tasks that deploy, or that run a script.

use serde_json::Value;

use super::{
    Deploy, Process, az,
    programs::{self, Language},
    reader::{Reader, as_text, path_from_root},
    unknown::{self, Source},
};
use crate::text::{
    json::{member, members_of},
    repo_path::folder_of,
    wording::quoted,
    yaml,
};

/// The keys that `BicepDeploy` spells in camel case. `azure/bicep-deploy` spells them as the config does.
const BICEP_DEPLOY_KEYS: [&str; 20] = [
    "type",
    "name",
    "scope",
    "subscription-id",
    "resource-group-name",
    "management-group-id",
    "location",
    "template-file",
    "parameters-file",
    "bicep-version",
    "validation-level",
    "action-on-unmanage",
    "action-on-unmanage-resources",
    "action-on-unmanage-resourcegroups",
    "action-on-unmanage-managementgroup",
    "deny-settings-mode",
    "deny-settings-excluded-actions",
    "deny-settings-excluded-principals",
    "deny-settings-apply-to-child-scopes",
    "description",
];

/// Returns the first of these inputs that is set, in any letter case.
fn input(inputs: &Value, names: &[&str]) -> String {
    names
        .iter()
        .filter_map(|name| member(inputs, name))
        .map(as_text)
        .find(|it| !it.trim().is_empty())
        .unwrap_or_default()
}

/// Returns whether the action is one that is known here.
pub fn read_action(reader: &mut Reader, address: &str, inputs: &Value, process: Process) -> bool {
    let script = input(inputs, &["inlineScript"]);
    match address.split('@').next().unwrap_or_default().to_lowercase().as_str() {
        "azure/login" => {
            reader.session.subscription = Some(input(inputs, &["subscription-id"])).filter(|id| !id.is_empty());
        }
        "azure/bicep-deploy" => read_bicep_deploy(reader, inputs, reader.new_deploy(&process)),
        "azure/arm-deploy" => read_arm_deploy(reader, inputs, &process),
        "azure/cli" => programs::read_inline_script(reader, Language::Shell, &script, process),
        "azure/powershell" => programs::read_inline_script(reader, Language::PowerShell, &script, process),
        name if name.contains("retry") && inputs.get("command").is_some() => {
            let language = Language::of_shell(&input(inputs, &["shell"]));
            programs::read_inline_script(reader, language, &input(inputs, &["command"]), process);
        }
        _ => return false,
    }
    true
}

pub fn read_pipeline_step(reader: &mut Reader, step: &Value, mut process: Process) {
    for key in ["script", "bash", "pwsh", "powershell"] {
        if let Some(script) = step.get(key) {
            process.folder = path_from_root("", &input(step, &["workingDirectory"])).unwrap_or_default();
            return programs::read_inline_script(reader, Language::of_shell(key), &as_text(script), process);
        }
    }

    let inputs = &step["inputs"];
    let connection_inputs =
        ["azureResourceManagerConnection", "azureSubscription", "connectedServiceName", "connectedServiceNameARM"];
    reader.job.service_connection =
        Some(reader.assumed(&input(inputs, &connection_inputs))).filter(|it| !it.is_empty());
    let task = as_text(&step["task"]).to_lowercase();
    match task.split('@').next().unwrap_or_default() {
        "bicepdeploy" => {
            let mut deploy = reader.new_deploy(&process);
            deploy.set("type", "deployment");
            deploy.set("scope", "resourceGroup");
            deploy.set("action-on-unmanage-resources", "detach");
            read_bicep_deploy(reader, inputs, deploy);
        }
        "azureresourcemanagertemplatedeployment" | "azureresourcegroupdeployment" => {
            read_arm_task(reader, inputs, &process)
        }
        "azurecli" => {
            read_script_task(reader, inputs, Language::of_shell(&input(inputs, &["scriptType"])), true, process)
        }
        "azurepowershell" | "powershell" => read_script_task(reader, inputs, Language::PowerShell, false, process),
        "bash" | "cmdline" => read_script_task(reader, inputs, Language::Shell, false, process),
        _ => {}
    }
}

fn read_script_task(
    reader: &mut Reader,
    inputs: &Value,
    language: Language,
    starts_beside_script: bool,
    mut process: Process,
) {
    let (script, file) =
        (input(inputs, &["inlineScript", "inline", "script"]), input(inputs, &["scriptPath", "filePath"]));
    let folder = input(inputs, &["workingDirectory", "cwd"]);
    process.folder = path_from_root("", &folder).unwrap_or_default();
    if !script.is_empty() {
        return programs::read_inline_script(reader, language, &script, process);
    }
    let Some(file) = programs::find_script(reader, "", &file) else { return };
    if starts_beside_script && folder.is_empty() {
        process.folder = folder_of(&file).to_owned();
    }
    let arguments = input(inputs, &["arguments", "scriptArguments"]).replace("`\n", " ").replace('\n', " ");
    let call = if language == Language::PowerShell { "&" } else { "bash" };
    let command = format!("{call} '{}/{file}' {arguments}", unknown::ROOT);
    programs::read_inline_script(reader, language, &command, process);
}

fn read_bicep_deploy(reader: &mut Reader, inputs: &Value, mut deploy: Deploy) {
    let operation = reader.assumed(&input(inputs, &["operation"])).to_lowercase();
    if operation == "delete" {
        return;
    }
    deploy.only_previews = operation == "validate" || operation == "whatif";
    for key in BICEP_DEPLOY_KEYS {
        let in_camel_case = key.replace('-', "");
        deploy.set(key, input(inputs, &[key, &in_camel_case, &format!("{key}s"), &format!("{in_camel_case}s")]));
    }
    let written = input(inputs, &["parameters"]);
    let as_words =
        unknown::replace(&written, |it| if it.source == Source::Secret { String::new() } else { "\0".to_owned() });
    deploy.has_unquoted_variable = as_words.split([':', ',', '[', ']', '}', '\n']).any(|value| value.trim() == "\0");
    for (name, values) in [("parameters", &mut deploy.parameters), ("tags", &mut deploy.tags)] {
        let text = input(inputs, &[name]);
        match yaml::parse::<Value>(&text) {
            Ok(object) if object.is_object() => {
                values.extend(members_of(Some(&object)).map(|(a, b)| (a.clone(), b.clone())))
            }
            _ if text.is_empty() => {}
            _ => reader.warn(&format!("the input {} has no fixed value that the config could take", quoted(name))),
        }
    }
    reader.add(deploy);
}

fn read_arm_deploy(reader: &mut Reader, inputs: &Value, process: &Process) {
    let mut deploy = reader.new_deploy(process);
    deploy.set("type", "deployment");
    deploy.set("scope", "resourceGroup");
    for (key, name) in [
        ("scope", "scope"),
        ("subscription-id", "subscriptionId"),
        ("management-group-id", "managementGroupId"),
        ("location", "region"),
        ("resource-group-name", "resourceGroupName"),
        ("name", "deploymentName"),
    ] {
        deploy.set(key, input(inputs, &[name]));
    }
    let template = input(inputs, &["template"]);
    deploy.set(if template.starts_with("http") { "template-uri" } else { "template-file" }, template);
    set_mode(&mut deploy, &reader.assumed(&input(inputs, &["deploymentMode"])));
    deploy.only_previews |= input(inputs, &["additionalArguments"]).split_whitespace().any(|word| word == "--what-if");
    az::add_parameters(reader, &mut deploy, &split_words(&input(inputs, &["parameters"])));
    reader.add(deploy);
}

fn read_arm_task(reader: &mut Reader, inputs: &Value, process: &Process) {
    let action = input(inputs, &["action"]).to_lowercase();
    if !action.is_empty() && !action.starts_with("create") {
        return;
    }
    let mut deploy = reader.new_deploy(process);
    deploy.set("type", "deployment");
    deploy.set("scope", "resourceGroup");
    deploy.set("scope", input(inputs, &["deploymentScope"]).replace(' ', ""));
    deploy.set("subscription-id", input(inputs, &["subscriptionId", "subscriptionName"]));
    // The task takes a region's display name, such as `UK South`.
    deploy.set("location", unknown::change_case(&input(inputs, &["location"]), str::to_lowercase).replace(' ', ""));
    deploy.set("resource-group-name", input(inputs, &["resourceGroupName"]));
    deploy.set("name", input(inputs, &["deploymentName"]));
    if input(inputs, &["templateLocation"]).to_lowercase().starts_with("url") {
        deploy.set("template-uri", input(inputs, &["csmFileLink"]));
    } else {
        deploy.set("template-file", input(inputs, &["csmFile"]));
        deploy.set("parameters-file", input(inputs, &["csmParametersFile"]));
    }
    set_mode(&mut deploy, &reader.assumed(&input(inputs, &["deploymentMode"])));

    let words = split_words(&input(inputs, &["overrideParameters"]));
    for pair in words.windows(2) {
        if let Some(name) = pair[0].strip_prefix('-').filter(|name| name.starts_with(char::is_alphabetic)) {
            deploy.parameters.insert(name.to_owned(), pair[1].as_str().into());
        }
    }
    reader.add(deploy);
}

fn set_mode(deploy: &mut Deploy, mode: &str) {
    if mode.to_lowercase().starts_with("validat") {
        deploy.only_previews = true;
    } else {
        deploy.set("mode", mode);
    }
}

/// These inputs pass through no shell, so a JSON value is one word, with the quotes and the spaces inside it.
fn split_words(text: &str) -> Vec<String> {
    let mut escaped = String::new();
    let mut depth = 0_usize;
    let mut open_quote = None;
    for c in text.chars() {
        match c {
            _ if open_quote == Some(c) => open_quote = None,
            _ if open_quote.is_some() => {}
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            '"' | '\'' | ' ' | '\n' if depth > 0 => escaped.push('\\'),
            '"' | '\'' => open_quote = Some(c),
            '#' => escaped.push('\\'),
            _ => {}
        }
        escaped.push(c);
    }
    shell_words::split(&escaped).unwrap_or_default()
}
