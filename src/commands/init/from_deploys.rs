//! Drafts a stack for each deploy that the repository makes.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value, json};

use super::{
    Repository,
    deployed_files::{self, DeployOfFiles},
    deploys::{
        Deploy,
        unknown::{self, Source},
    },
    draft::{Draft, FILE_KEYS, Setting},
    file_facts::FileFacts,
    names,
    translation::Translator,
};
use crate::{
    config::StackKeys,
    redact::sounds_secret,
    text::{
        json::strings_in,
        wording::{quoted, words},
    },
};

const DENY_MODE: &str = "deny-settings-mode";

/// The config has these values by default, so they need not be written.
const CONFIG_DEFAULTS: [(&str, &str); 3] =
    [("type", "deploymentStack"), ("deny-settings-mode", "none"), ("mode", "Incremental")];

/// When the deploy computes one of these settings, the config gets the value that hides no loss.
const CAUTIOUS_VALUES: [(&str, &str); 7] = [
    ("action-on-unmanage", "deleteAll"),
    ("action-on-unmanage-resources", "delete"),
    ("action-on-unmanage-resourcegroups", "delete"),
    ("action-on-unmanage-managementgroup", "delete"),
    ("deny-settings-mode", "none"),
    ("mode", "Complete"),
    ("type", "deploymentStack"),
];
/// Each of these deletes at least as much as those before it.
const BY_DELETES: [&str; 7] =
    ["detach", "detachall", "incremental", "deleteresources", "delete", "deleteall", "complete"];
/// Two deploys that agree on these and on their files are the same stack.
const IDENTITY_KEYS: [&str; 5] = ["type", "name", "subscription-id", "resource-group-name", "management-group-id"];

/// `entry_drafts` has a draft for every file that looks like a stack's. What can't be used is added to `warnings`.
pub fn drafts(
    facts: &mut FileFacts,
    deploys: &[Deploy],
    entry_drafts: &[Draft],
    warnings: &mut BTreeSet<String>,
) -> Vec<Draft> {
    let repository = facts.repository;
    // A what-if often has other settings than the deploy, so it counts only where nothing deploys.
    let has_real_deploy = deploys.iter().any(|deploy| !deploy.only_previews);
    let mut resolved = Vec::new();
    for deploy in deploys.iter().filter(|deploy| !deploy.only_previews || !has_real_deploy) {
        match deployed_files::resolve(repository, deploy, entry_drafts) {
            Ok(found) => resolved.extend(found.into_iter().filter(|it| belongs_in_config(repository, &it.deploy))),
            Err(error) => drop(
                warnings.insert(format!("{}: a deploy step is passed over, as {error}", quoted(&deploy.job.origin))),
            ),
        }
    }

    let distinct = without_repeats(resolved);
    let environments: HashSet<String> =
        distinct.iter().filter_map(|it| environment_of(&it.deploy)).map(|it| it.to_lowercase()).collect();
    distinct.into_iter().map(|found| draft_of(found, environments.len() > 1, facts, warnings)).collect()
}

fn entry_file(deploy: &Deploy) -> Option<&str> {
    FILE_KEYS.iter().find_map(|key| deploy.keys.get(*key)).map(String::as_str)
}

fn belongs_in_config(repository: &Repository, deploy: &Deploy) -> bool {
    repository.is_below_config(entry_file(deploy).unwrap_or_default())
}

/// Several workflows, or several readings of one, often deploy the same stack. The most exact of them is kept.
fn without_repeats(mut resolved: Vec<DeployOfFiles>) -> Vec<DeployOfFiles> {
    let open_values =
        |it: &DeployOfFiles| IDENTITY_KEYS.iter().filter(|key| is_open(it.deploy.keys.get(**key))).count();
    resolved.sort_by_key(|it| (open_values(it), it.captures.len()));

    let mut distinct: Vec<DeployOfFiles> = Vec::new();
    for found in resolved {
        match distinct.iter_mut().find(|kept| is_same_stack(&kept.deploy, &found.deploy)) {
            Some(kept) => keep_most_deleting(&mut kept.deploy, &found.deploy),
            None => distinct.push(found),
        }
    }
    distinct
}

/// Whether only a run of the deploy can tell the value.
fn is_open(value: Option<&String>) -> bool {
    value.is_some_and(|value| unknown::all_in(value).iter().any(|it| it.is_made_by_run()))
}

fn is_same_stack(kept: &Deploy, other: &Deploy) -> bool {
    let agrees = |key: &&str| {
        let (own, others) = (kept.keys.get(*key), other.keys.get(*key));
        let may_be_own = others.is_some_and(|others| unknown::may_be(others, own.map_or("", String::as_str)));
        own == others
            || (is_open(others)
                && if *key == "name" { may_be_own || is_classic(kept) || is_open(own) } else { !is_open(own) })
    };
    // Each environment gives its own value to a variable, and may sign in to its own subscription.
    let is_same_place = environment_of(kept) == environment_of(other)
        || is_open(other.job.environment.as_ref())
        || IDENTITY_KEYS.iter().any(|key| is_open(other.keys.get(*key)) && !is_open(kept.keys.get(*key)));
    entry_file(kept) == entry_file(other) && IDENTITY_KEYS.iter().all(agrees) && is_same_place
}

fn keep_most_deleting(kept: &mut Deploy, other: &Deploy) {
    let rank = |value: &String| BY_DELETES.iter().position(|known| known.eq_ignore_ascii_case(value));
    for (key, _) in CAUTIOUS_VALUES {
        if let Some(value) = other.keys.get(key).filter(|value| rank(value).is_some())
            && kept.keys.get(key).and_then(rank) != rank(value)
        {
            kept.guesses.insert(key, "the deploys differ in this, and this is the value that deletes most");
            if kept.keys.get(key).and_then(rank) < rank(value) {
                kept.keys.insert(key.to_owned(), value.clone());
            }
        }
    }
    if let (Some(own), Some(others)) = (kept.keys.get(DENY_MODE), other.keys.get(DENY_MODE))
        && !own.eq_ignore_ascii_case(others)
    {
        // With `none`, the report shows any protection that the live stack would lose.
        kept.keys.insert(DENY_MODE.to_owned(), "none".to_owned());
        kept.guesses.insert(DENY_MODE, "the deploys differ in this; write what yours uses");
    }
}

/// Returns the job's environment as a name that the config allows, or else the one that the deploy's names tell.
pub fn environment_of(deploy: &Deploy) -> Option<String> {
    let of_job = deploy.job.environment.as_deref().filter(|name| !unknown::is_in(name)).unwrap_or_default();
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_';
    let parts: Vec<&str> = of_job.split(is_separator).filter(|part| !part.is_empty()).collect();
    if !parts.is_empty() {
        return Some(parts.join("-"));
    }
    let named = ["name", "resource-group-name"]
        .iter()
        .filter_map(|key| deploy.keys.get(*key))
        .chain(&deploy.job.service_connection);
    entry_file(deploy).into_iter().chain(named.map(String::as_str)).find_map(names::environment_in)
}

fn draft_of(
    found: DeployOfFiles,
    has_several_environments: bool,
    facts: &mut FileFacts,
    warnings: &mut BTreeSet<String>,
) -> Draft {
    let DeployOfFiles { mut deploy, captures } = found;
    let environment = environment_of(&deploy);
    let mut translator = Translator {
        environment: environment.as_deref().filter(|_| has_several_environments),
        has_own_variables: deploy.job.has_own_variables,
        ..Translator::default()
    };
    let mut draft = Draft {
        origin: deploy.job.origin.clone(),
        environment: environment.clone(),
        is_from_deploy: true,
        ..Draft::default()
    };
    choose_name(&mut deploy, &captures);
    drop_what_only_a_deploy_needs(&mut deploy);
    draft.captures = captures;

    for (key, value) in &deploy.keys {
        let mut setting = translator.setting(value.as_str());
        setting.guess = deploy.guesses.get(key.as_str()).copied().or(setting.guess);
        if !set_checked(&mut draft, key, setting) {
            warnings.insert(format!(
                "{}: the input {} has no fixed value that the config could take",
                quoted(&draft.origin),
                quoted(key)
            ));
            if let Some((_, value)) = CAUTIOUS_VALUES.iter().find(|(own, _)| own == key) {
                draft.guess(key, *value, "the deploy computes this; write what it uses");
            }
        }
    }
    if !deploy.tags.is_empty() {
        set_checked(&mut draft, "tags", translator.setting(deploy.tags.clone()));
    }
    // An id is no secret, wherever the deploy keeps it.
    translator.secrets.clear();

    facts.describe(&mut draft);
    let secure_names = facts.secure_parameters(&draft.entry().paths);
    add_parameters(&mut draft, &deploy, &secure_names, &mut translator);
    add_env(&mut draft, &deploy, facts, &mut translator);
    if !translator.secrets.is_empty() {
        draft.set("secret-env", Vec::from_iter(translator.secrets));
    }
    if deploy.only_previews {
        let kind = draft.text("type").unwrap_or("deploymentStack").to_owned();
        draft.guess("type", kind, "this is from a what-if, as no step that deploys was found");
    }
    draft
}

/// Parsing the setting as the config would gives its value the proper spelling. Returns whether the config takes it.
fn set_checked(draft: &mut Draft, key: &str, setting: Setting) -> bool {
    let Ok(keys) = serde_json::from_value::<StackKeys>(json!({ key: setting.value })) else { return false };
    for (key, value) in keys.written() {
        if setting.guess.is_some() || !CONFIG_DEFAULTS.iter().any(|(own, default)| key == *own && value == *default) {
            draft.keys.insert(key, Setting { value, guess: setting.guess });
        }
    }
    true
}

fn is_classic(deploy: &Deploy) -> bool {
    deploy.keys.get("type").is_some_and(|kind| kind.eq_ignore_ascii_case("deployment"))
}

fn choose_name(deploy: &mut Deploy, captures: &[(String, String)]) {
    let name = deploy.keys.get("name").cloned().unwrap_or_default();
    let is_shared_by_files = !captures.is_empty() && !captures.iter().any(|(_, value)| name.contains(value));
    // A classic deployment's name changes nothing that it deploys, so it is not worth a variable.
    let is_needless_variable = is_classic(deploy) && is_open(Some(&name));
    if !name.is_empty()
        && !is_needless_variable
        && !(is_shared_by_files && (is_classic(deploy) || unknown::is_in(&name)))
    {
        return;
    }

    let known_part = unknown::replace(&name, |_| "-".to_owned());
    let mut parts: Vec<&str> = words(&known_part).collect();
    if is_shared_by_files {
        parts.extend(captures.iter().flat_map(|(_, value)| words(names::without_extension(value))));
    }
    let name = if parts.is_empty() {
        names::name_for_file(entry_file(deploy).unwrap_or("main"))
    } else {
        names::name_from(parts)
    };
    let what_to_check =
        if is_classic(deploy) { "the deploy has no fixed name, and any will do" } else { "the stack's name in Azure" };
    deploy.keys.insert("name".to_owned(), name);
    deploy.guesses.insert("name", what_to_check);
}

fn drop_what_only_a_deploy_needs(deploy: &mut Deploy) {
    let is_classic = is_classic(deploy);
    deploy.keys.retain(|key, value| {
        let is_for_stacks = key.starts_with("action-on-") || key.starts_with("deny-") || key == "description";
        let is_needless = if is_classic { is_for_stacks } else { key == "description" && unknown::is_in(value) };
        !is_needless
    });
    deploy.tags.retain(|_, value| !is_classic && !value.as_str().is_some_and(|text| is_open(Some(&text.to_owned()))));
    // `az account set` also takes a subscription's name.
    deploy.keys.retain(|key, id| key != "subscription-id" || unknown::is_in(id) || uuid::Uuid::parse_str(id).is_ok());
}

fn add_parameters(draft: &mut Draft, deploy: &Deploy, secure_names: &BTreeSet<String>, translator: &mut Translator) {
    let mut parameters = deploy.parameters.clone();
    for (name, value) in &mut parameters {
        // A password that a script spells out is not copied to a second file.
        let is_spelled_out = strings_in(value).iter().any(|text| !text.is_empty() && !unknown::is_in(text));
        let looks_secret = strings_in(value).into_iter().any(holds_password);
        if (secure_names.contains(&name.to_lowercase()) || looks_secret) && value.is_string() && is_spelled_out {
            *value = unknown::mark(Source::Secret, name).into();
        }
    }
    if parameters.is_empty() {
        return;
    }
    let mut setting = translator.setting(parameters);
    if deploy.has_unquoted_variable {
        setting.guess.get_or_insert("a variable gives text; write the value if it is a number or a boolean");
    }
    draft.keys.insert("parameters".to_owned(), setting);
}

/// Finds `Password=…` in a connection string, and `"adminPassword": …` in JSON.
fn holds_password(text: &str) -> bool {
    let mut settings = text.split([';', ',', '&', '{']).filter_map(|part| part.split_once(['=', ':']));
    settings.any(|(name, value)| sounds_secret(name.trim().trim_matches('"')) && !unknown::is_in(value))
}

/// Copies the deploy's variables that the stack's files read.
fn add_env(draft: &mut Draft, deploy: &Deploy, facts: &mut FileFacts, translator: &mut Translator) {
    let inputs = facts.inputs(draft);
    let is_azd = draft.text("placeholders") == Some("azd");
    let mut env = Map::new();
    let mut guess = None;
    for (name, value) in &deploy.process.env {
        // Where Bicep computes the whole name, every variable of the job would match.
        let Some(read) = inputs.variables.iter().find(|read| !read.may_be_any() && read.may_be(name)) else { continue };
        let mut setting = translator.setting(value.as_str());
        // A workflow for azd passes many variables that nobody has set, and the config must not insist on those.
        if is_azd && unknown::only(value).is_some_and(|it| it.default.is_empty()) && !name.ends_with("_ENV_NAME") {
            setting.value = setting.value.as_str().unwrap_or_default().replace('}', ":-}").into();
        }
        guess = guess.or(setting.guess);
        env.insert(if read.is_token { read.label() } else { name.clone() }, setting.value);
    }
    if is_azd && inputs.variables.iter().any(|read| read.may_be("AZURE_PRINCIPAL_ID")) {
        env.insert("AZURE_PRINCIPAL_ID".to_owned(), "${DEPLOY_PRINCIPAL_ID}".into());
        guess = Some("azd takes AZURE_PRINCIPAL_ID from whoever deploys; set the variable to that object id");
    }
    if !env.is_empty() {
        draft.keys.insert("env".to_owned(), Setting { value: Value::from(env), guess });
    }
}
