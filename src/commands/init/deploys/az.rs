//! Reads the arguments of `az stack … create` and `az deployment … create`.

use serde_json::Value;

use super::{Deploy, Process, reader::Reader, unknown};
use crate::{
    system::input,
    text::{
        json::{member, members_of},
        repo_path::has_extension,
        wording::quoted,
    },
};

/// Each key of the config that one flag gives, with that flag's spellings.
const FLAGS: [(&str, &[&str]); 16] = [
    ("name", &["--name", "-n"]),
    ("subscription-id", &["--subscription"]),
    ("resource-group-name", &["--resource-group", "-g"]),
    ("management-group-id", &["--management-group-id", "-m"]),
    ("location", &["--location", "-l"]),
    ("template-file", &["--template-file", "-f"]),
    ("template-uri", &["--template-uri", "-u"]),
    ("template-spec", &["--template-spec", "-s"]),
    ("mode", &["--mode"]),
    ("action-on-unmanage", &["--action-on-unmanage", "--aou"]),
    ("resources-without-delete-support", &["--resources-without-delete-support", "--rwd"]),
    ("deny-settings-mode", &["--deny-settings-mode", "--dm"]),
    ("deny-settings-excluded-actions", &["--deny-settings-excluded-actions", "--ea"]),
    ("deny-settings-excluded-principals", &["--deny-settings-excluded-principals", "--ep"]),
    ("deny-settings-apply-to-child-scopes", &["--deny-settings-apply-to-child-scopes", "--cs"]),
    ("description", &["--description"]),
];

const SWITCHES_BEFORE_COMMAND: [&str; 3] = ["--only-show-errors", "--verbose", "--debug"];

/// Whether the command prints a key, a token or another secret.
pub fn prints_secret(words: &[String]) -> bool {
    let command = words.iter().take_while(|word| !word.starts_with('-'));
    command
        .flat_map(|word| word.split('-'))
        .any(|word| ["secret", "keys", "credential", "credentials", "token", "sas", "connection"].contains(&word))
}

/// `words` are those after `az`.
pub fn read(reader: &mut Reader, words: &[String], process: &Process) {
    let words = &words[words.iter().take_while(|word| SWITCHES_BEFORE_COMMAND.contains(&word.as_str())).count()..];
    let command: Vec<String> =
        words.iter().take_while(|word| !word.starts_with('-')).map(|it| reader.assumed(it)).collect();
    let flags = group_by_flag(&words[command.len()..]);
    let value_of =
        |names: &[&str]| flags.iter().rfind(|(flag, _)| names.contains(flag)).map(|(_, values)| values.join(" "));
    let (kind, scope, verb) = match Vec::from_iter(command.iter().map(String::as_str))[..] {
        ["account", "set"] => {
            reader.session.subscription = value_of(&["--subscription", "-s", "--name", "-n"]);
            return;
        }
        ["group", "deployment", verb] => ("deployment", "group", verb),
        ["deployment", verb] => ("deployment", "sub", verb),
        ["deployment", scope, verb] => ("deployment", scope, verb),
        ["stack", scope, verb] => ("deploymentStack", scope, verb),
        _ => return,
    };
    if !["create", "validate", "what-if"].contains(&verb) && !unknown::is_in(verb) {
        return;
    }

    let mut deploy = reader.new_deploy(process);
    deploy.only_previews = ["validate", "what-if"].contains(&verb) || value_of(&["--what-if", "-w"]).is_some();
    deploy.set("type", kind);
    let scopes = [("group", "resourceGroup"), ("sub", "subscription"), ("mg", "managementGroup"), ("tenant", "tenant")];
    deploy.set("scope", scopes.iter().find(|(short, _)| *short == scope).map_or("", |(_, long)| long));
    for (key, names) in FLAGS {
        let Some((_, values)) = flags.iter().rfind(|(flag, _)| names.contains(flag)) else { continue };
        // An unknown word after a flag's one value holds further flags, as `$EXTRA_ARGUMENTS` does.
        let is_list = key.contains("-excluded-");
        let count = values.iter().skip(1).take_while(|word| is_list || unknown::only(word).is_none()).count();
        let value = values[..values.len().min(count + 1)].join(" ");
        match key {
            "deny-settings-apply-to-child-scopes" if value.is_empty() => deploy.set(key, "true"),
            _ if is_list => deploy.set(key, value.replace(' ', ",")),
            _ => deploy.set(key, value),
        }
    }
    if kind == "deploymentStack" {
        // A command that a later release takes has `--action-on-unmanage`, unless an unknown holds some of its flags.
        let is_on = |flag: &str| value_of(&[flag]).is_some_and(|value| value != "false");
        let may_hide_flags =
            flags.iter().any(|(_, values)| values.iter().skip(1).any(|it| unknown::only(it).is_some()));
        if !may_hide_flags {
            set_older_unmanage(
                &mut deploy,
                is_on("--delete-all"),
                is_on("--delete-resources"),
                is_on("--delete-resource-groups"),
            );
        }
        set_deployment_scope(
            &mut deploy,
            value_of(&["--deployment-resource-group", "--dr"]),
            value_of(&["--deployment-subscription", "--ds"]),
        );
    }
    for (flag, values) in &flags {
        if ["--parameters", "--parameter", "-p"].contains(flag) {
            add_parameters(reader, &mut deploy, values);
        } else if *flag == "--tags" {
            let pairs = values.iter().filter_map(|pair| pair.split_once('='));
            deploy.tags.extend(pairs.map(|(name, value)| (name.to_owned(), value.into())));
        }
    }
    reader.add(deploy);
}

/// Returns each flag with the words after it.
pub fn group_by_flag(words: &[String]) -> Vec<(&str, Vec<String>)> {
    let mut flags: Vec<(&str, Vec<String>)> = Vec::new();
    for word in words {
        if let Some((flag, value)) = word.split_once('=').filter(|_| word.starts_with("--")) {
            flags.push((flag, vec![value.to_owned()]));
        } else if word.starts_with('-') {
            flags.push((word, Vec::new()));
        } else if let Some((_, values)) = flags.last_mut() {
            values.push(word.clone());
        }
    }
    flags
}

/// Before `action-on-unmanage` there were three switches, and a stack with none of them detached.
pub fn set_older_unmanage(deploy: &mut Deploy, deletes_all: bool, deletes_resources: bool, deletes_groups: bool) {
    if deploy.keys.contains_key("action-on-unmanage") {
        return;
    }
    if deletes_all || deletes_groups {
        deploy.set("action-on-unmanage", "deleteAll");
    } else if deletes_resources {
        deploy.set("action-on-unmanage", "deleteResources");
    } else {
        deploy.set("action-on-unmanage", "detachAll");
        deploy.guesses.insert("action-on-unmanage", "the deploy names no action, and older releases then detach");
    }
}

pub fn set_deployment_scope(deploy: &mut Deploy, group: Option<String>, subscription: Option<String>) {
    if let Some(subscription) = subscription {
        deploy.set("deployment-scope", format!("/subscriptions/{subscription}"));
    } else if let Some(group) = group {
        let unnamed = unknown::mark(unknown::Source::Variable, "AZURE_SUBSCRIPTION_ID");
        let subscription = deploy.keys.entry("subscription-id".to_owned()).or_insert(unnamed).clone();
        deploy.set("deployment-scope", format!("/subscriptions/{subscription}/resourceGroups/{group}"));
    }
}

/// Each word is a file, `NAME=VALUE`, or the entries of a parameters file as JSON.
pub fn add_parameters(reader: &mut Reader, deploy: &mut Deploy, words: &[String]) {
    for word in words.iter().filter(|word| !word.is_empty()) {
        let is_file = word.starts_with('@') || has_extension(word, &["json", "jsonc", "bicepparam"]);
        if let Ok(json @ Value::Object(_)) = input::parse_json(word) {
            for (name, entry) in members_of(member(&json, "parameters").or(Some(&json))) {
                deploy.parameters.extend(member(entry, "value").map(|value| (name.clone(), value.clone())));
            }
        } else if let Some((name, value)) = word.split_once('=') {
            deploy.parameters.insert(name.to_owned(), value.into());
        } else if deploy.keys.get("parameters-file").is_some_and(|first| unknown::only(first).is_none()) {
            let word = quoted(unknown::shown(word));
            reader
                .warn(&format!("a deploy also takes parameters from {word}; add those under the stack's `parameters`"));
        } else if is_file || unknown::is_in(word) {
            deploy.set("parameters-file", word.trim_start_matches('@'));
        }
    }
}
