//! Reads azd's commands, and the `azure.yaml` that says what they deploy.

use serde_json::Value;

use super::{
    Deploy, Job, Process, az,
    reader::{Reader, absolute, as_text, path_from_root},
    unknown::{self, Source},
};
use crate::text::{
    file_placeholders,
    json::list_member,
    repo_path::{file_name, folder_of},
};

const PROJECT_FILES: [&str; 2] = ["azure.yaml", "azure.yml"];
const STACK_SWITCHES: [&str; 2] = ["AZD_ALPHA_ENABLE_DEPLOYMENT_STACKS", "AZD_ALPHA_ENABLE_DEPLOYMENT.STACKS"];

/// `words` are those after `azd`.
pub fn read(reader: &mut Reader, words: &[String], process: &Process) {
    let command: Vec<&str> = words.iter().take_while(|word| !word.starts_with('-')).map(String::as_str).collect();
    let flags = az::group_by_flag(&words[command.len()..]);
    let value_of = |names: &[&str]| flags.iter().find(|(flag, _)| names.contains(flag)).and_then(|(_, it)| it.first());
    let mut values = reader.session.azd_values.clone();
    for (variable, names) in [
        ("AZURE_ENV_NAME", &["--environment", "-e"][..]),
        ("AZURE_SUBSCRIPTION_ID", &["--subscription"]),
        ("AZURE_LOCATION", &["--location", "-l"]),
    ] {
        values.extend(value_of(names).map(|value| (variable.to_owned(), value.clone())));
    }

    match command[..] {
        ["config", "set", "alpha.deployment.stacks" | "alpha.all", value] => {
            reader.session.azd_uses_stacks = value == "on"
        }
        ["env", "new" | "select", name] => {
            values.insert("AZURE_ENV_NAME".to_owned(), name.to_owned());
            reader.session.azd_values = values;
        }
        ["env", "set", name, value] => drop(reader.session.azd_values.insert(name.to_owned(), value.to_owned())),
        ["env", "set", ref pairs @ ..] => {
            let pairs = pairs.iter().filter_map(|pair| pair.split_once('='));
            reader.session.azd_values.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        ["up" | "provision", ref layer @ ..] => {
            let folder = value_of(&["--cwd", "-C"]).and_then(|it| path_from_root(&process.folder, it));
            let mut process = Process { folder: folder.unwrap_or(process.folder.clone()), ..process.clone() };
            process.env.extend(values);
            let mut deploy = reader.new_deploy(&process);
            deploy.only_previews = flags.iter().any(|(flag, _)| *flag == "--preview");
            read_project(reader, deploy, layer.first().copied());
        }
        _ => {}
    }
}

/// Many projects are deployed from a laptop.
pub fn read_projects_without_pipeline(reader: &mut Reader) {
    for file in reader.repository.files.iter().filter(|file| PROJECT_FILES.contains(&file_name(file))) {
        if !reader.azd_projects.contains(folder_of(file)) && !super::is_workflow(file) {
            reader.start_job(Job { origin: file.clone(), ..Job::default() });
            let mut deploy = reader.new_deploy(&Process { folder: folder_of(file).to_owned(), ..Process::default() });
            deploy.guesses.insert("type", "azd makes a stack only when alpha.deployment.stacks is on");
            read_project(reader, deploy, None);
        }
    }
}

fn read_project(reader: &mut Reader, deploy: Deploy, only_layer: Option<&str>) {
    // azd looks for its file in the folders above too.
    let folders =
        std::iter::successors(Some(deploy.process.folder.as_str()), |it| (!it.is_empty()).then(|| folder_of(it)));
    let mut files = folders.flat_map(|folder| PROJECT_FILES.map(|name| reader.file_at(folder, name))).flatten();
    let Some(file) = files.next() else { return };
    let Some(project) = reader.yaml(&file).filter(|project| project.get("name").is_some()) else { return };
    let (folder, infra) = (folder_of(&file), &project["infra"]);
    reader.azd_projects.insert(folder.to_owned());

    let mut layers: Vec<&Value> = list_member(infra, "layers").iter().collect();
    if layers.is_empty() {
        layers.push(infra);
    }
    for layer in layers.into_iter().filter(|layer| only_layer.is_none_or(|name| layer["name"] == name)) {
        let provider = layer.get("provider").or(infra.get("provider")).map_or("bicep".to_owned(), as_text);
        if provider.eq_ignore_ascii_case("bicep") {
            read_layer(reader, deploy.clone(), folder, layer);
        }
    }
}

fn read_layer(reader: &mut Reader, mut deploy: Deploy, project_folder: &str, layer: &Value) {
    let setting = |key: &str, default: &str| layer.get(key).map_or(default.to_owned(), as_text);
    let stem = format!("{}/{}", setting("path", "infra"), setting("module", "main"));
    let file = |extension: &str| reader.file_at(project_folder, &format!("{stem}.{extension}")).map(|it| absolute(&it));
    if let Some(parameters) = file("bicepparam") {
        deploy.set("parameters-file", parameters);
    } else {
        deploy.set("template-file", file("bicep").unwrap_or(absolute(&format!("{project_folder}/{stem}.bicep"))));
        if let Some(parameters) = file("parameters.json") {
            deploy.set("parameters-file", parameters);
            deploy.set("placeholders", "azd");
        }
    }

    let env = deploy.process.env.clone();
    let variable = |name: &str| env.get(name).cloned().unwrap_or_else(|| unknown::mark(Source::Variable, name));
    deploy.process.env.insert("AZURE_ENV_NAME".to_owned(), variable("AZURE_ENV_NAME"));
    deploy.set("subscription-id", variable("AZURE_SUBSCRIPTION_ID"));
    deploy.set("resource-group-name", variable("AZURE_RESOURCE_GROUP"));
    deploy.set("location", variable("AZURE_LOCATION"));
    let name = match layer.get("name") {
        Some(layer_name) => format!("{}-{}", variable("AZURE_ENV_NAME"), as_text(layer_name)),
        None => variable("AZURE_ENV_NAME"),
    };

    let is_true = |value: &String| ["true", "t", "1"].contains(&value.to_lowercase().as_str());
    let switch = STACK_SWITCHES.iter().find_map(|name| env.get(*name)).map(is_true);
    let stack_settings = layer.get("deploymentStacks");
    let is_switched_on = switch.unwrap_or(reader.session.azd_uses_stacks);
    if is_switched_on || (switch.is_none() && stack_settings.is_some()) {
        deploy.set("type", "deploymentStack");
        deploy.set("name", format!("azd-stack-{name}"));
        if !is_switched_on {
            deploy.guesses.insert("type", "azd makes a stack only when alpha.deployment.stacks is on");
        }
        add_stack_settings(&mut deploy, stack_settings.unwrap_or_default(), &variable);
    } else {
        deploy.set("type", "deployment");
        deploy.set("name", name);
    }
    reader.add(deploy);
}

fn add_stack_settings(deploy: &mut Deploy, settings: &Value, variable: &dyn Fn(&str) -> String) {
    match settings.get("actionOnUnmanage") {
        None => deploy.set("action-on-unmanage", "deleteAll"),
        Some(actions) => {
            for (key, name) in [
                ("action-on-unmanage-resources", "resources"),
                ("action-on-unmanage-resourcegroups", "resourceGroups"),
                ("action-on-unmanage-managementgroup", "managementGroups"),
            ] {
                deploy.set(key, actions.get(name).map_or("detach".to_owned(), as_text));
            }
        }
    }
    let deny = &settings["denySettings"];
    deploy.set("deny-settings-mode", as_text(&deny["mode"]));
    deploy.set("deny-settings-apply-to-child-scopes", as_text(&deny["applyToChildScopes"]));
    for (key, name) in [
        ("deny-settings-excluded-actions", "excludedActions"),
        ("deny-settings-excluded-principals", "excludedPrincipals"),
    ] {
        let items = Vec::from_iter(list_member(deny, name).iter().map(as_text)).join(",");
        deploy.set(key, file_placeholders::fill_azd(&items, &|name| Ok(Some(variable(name)))).unwrap_or(items));
    }
}
