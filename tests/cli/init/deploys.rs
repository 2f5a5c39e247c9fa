//! `init` on repositories that deploy in different ways. Each file in `tests/fixtures/deploys` holds one: a sentence
//! about it, its files after lines such as `-- main.bicep --`, and in `expected.json` what it deploys.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{SITE, init, keys};
use crate::{
    standins::arm::ids,
    support::{repo::Repo, world::CONFIG},
};

fn fixture(name: &str) -> Repo {
    repository_from(&fs::read_to_string(Path::new("tests/fixtures/deploys").join(name)).unwrap())
}

fn repository_from(archive: &str) -> Repo {
    let repo = Repo::new();
    for part in archive.split("\n-- ").skip(1) {
        let (path, content) = part.split_once(" --\n").unwrap();
        repo.write(path, format!("{content}\n"));
    }
    repo
}

/// Returns what `settings` says about each stack of the config, with a made-up value for every variable.
fn configured_stacks(repo: &Repo) -> Vec<Value> {
    let config = repo.read(CONFIG);
    // Neither the parameters nor the variables matter here, and with them `settings` would need the compiler.
    let mut plain: Value = serde_saphyr::from_str(&config).unwrap();
    remove_keys(&mut plain, &["parameters", "env", "placeholders"]);
    repo.write_json("plain.yaml", &plain);
    let mut stacks = Vec::new();
    for key in keys(repo) {
        let mut run = repo.run(&["settings", &key, "--config", "plain.yaml"]);
        for name in config.split("${").skip(1).filter_map(|rest| rest.split(['}', ':']).next()) {
            run = run.env(name, if name.contains("SUBSCRIPTION") { ids::SUBSCRIPTION } else { "made-up" });
        }
        let mut settings = run.output().exits(0).json();
        settings["file"] = settings.get("parameters-file").unwrap_or(&settings["template-file"]).clone();
        let actions =
            ["resources", "resourcegroups"].map(|kind| settings[format!("action-on-unmanage-{kind}")] == "delete");
        settings["action-on-unmanage"] =
            json!(["detachAll", "deleteResources", "deleteAll"][actions.iter().filter(|it| **it).count()]);
        stacks.push(settings);
    }
    stacks
}

fn remove_keys(value: &mut Value, keys: &[&str]) {
    if let Value::Object(members) = value {
        members.retain(|key, _| !keys.contains(&key.as_str()));
        members.values_mut().for_each(|inner| remove_keys(inner, keys));
    }
    value.as_array_mut().into_iter().flatten().for_each(|inner| remove_keys(inner, keys));
}

/// Describes how the config differs from `expected.json`, if it does.
fn differences(repo: &Repo) -> Option<String> {
    let expected: Vec<Value> = serde_json::from_str(&repo.read("expected.json")).unwrap();
    let outcome = init(repo);
    let configured = configured_stacks(repo);
    let is_configured = |wanted: &Value| {
        configured.iter().any(|stack| wanted.as_object().unwrap().iter().all(|(key, value)| stack[key] == *value))
    };
    let is_right = configured.len() == expected.len() && expected.iter().all(is_configured);
    (!is_right).then(|| format!("expected {}\n{}{}", json!(expected), outcome.stderr, repo.read(CONFIG)))
}

#[test]
fn each_way_of_deploying_gives_the_name_type_scope_and_action() {
    let mut failures = Vec::new();
    for entry in fs::read_dir("tests/fixtures/deploys").unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let text = fs::read_to_string(Path::new("tests/fixtures/deploys").join(&name)).unwrap();
        let from_windows = repository_from(&text);
        for part in text.split("\n-- ").skip(1).filter_map(|part| part.split_once(" --\n")) {
            from_windows.write(part.0, format!("{}\r\n", part.1.replace('\n', "\r\n")));
        }
        for repo in [fixture(&name), from_windows] {
            failures.extend(differences(&repo).map(|text| format!("=== {name}\n{text}")));
        }
    }
    failures.dedup();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_file_that_nothing_deploys_is_only_a_comment() {
    let repo = fixture("az-stack-run-step.txt");
    repo.write("infra/retired.bicep", SITE);
    init(&repo).stderr_has("It lists 1 file in a comment");
    assert!(repo.read(CONFIG).contains("\n  #   infra/retired.bicep\n"), "{}", repo.read(CONFIG));
}

#[test]
fn an_open_path_is_a_pattern_that_covers_later_files() {
    let repo = fixture("unresolved-path.txt");
    repo.remove("customers/birch.bicepparam");
    init(&repo);
    repo.write("parts/mail/deploy.bicep", SITE).write("customers/cedar.bicepparam", "using 'customer.bicep'");
    assert_eq!(keys(&repo), ["alder", "cedar", "part-cache", "part-mail", "part-queue"], "{}", repo.read(CONFIG));
}

#[test]
fn without_a_deploy_the_type_and_the_scope_are_guesses() {
    let repo = Repo::new();
    init(repo.write("main.bicep", SITE));
    let config = repo.read(CONFIG);
    assert!(
        config.contains("type: deploymentStack # guess") && config.contains("scope: resourceGroup # guess"),
        "{config}"
    );
}

#[test]
fn placeholders_are_set_and_their_variables_passed() {
    let repo = fixture("azd-classic.txt");
    init(&repo)
        .stdout_has("SEARCH_KEY: ${{ secrets.SEARCH_KEY }}")
        .stdout_has("AZURE_ENV_NAME: ${{ vars.AZURE_ENV_NAME }}");
    assert!(repo.read(CONFIG).contains("placeholders: azd\n"));

    let repo = fixture("pipelines-arm-task.txt");
    init(repo.write("bicep/clinic.dev.json", repo.read("bicep/clinic.dev.json").replace(": 2}", ": #{Beds}#}")));
    assert!(repo.read(CONFIG).contains("placeholders: tokens\n"));
}

#[test]
fn each_environment_has_its_own_secret_for_a_secure_parameter() {
    let repo = Repo::new();
    repo.write("main.bicep", format!("@secure()\nparam login string\nparam size string\n{SITE}"));
    for stage in ["dev", "prod"] {
        let values = "var read = readEnvironmentVariable('LOGIN')\nparam login = read\nparam size = readEnvironmentVariable('SIZE')";
        repo.write(&format!("{stage}.bicepparam"), format!("using 'main.bicep'\n{values}"));
    }
    let outcome = init(&repo);
    for line in [
        "DEV_LOGIN: ${{ secrets.DEV_LOGIN }}",
        "PROD_LOGIN: ${{ secrets.PROD_LOGIN }}",
        "PROD_SIZE: ${{ vars.PROD_SIZE }}",
        "vars.DEV_AZURE_SUBSCRIPTION_ID",
    ] {
        outcome.stdout_has(line);
    }
}

#[test]
fn scripts_that_never_end_or_are_broken_stop_nothing() {
    for (shell, script) in [
        ("bash", "f() { f; f; }; f"),
        ("bash", "a=x; while true; do a=$a$a$a; b+=(\"${b[@]}\" $a); done"),
        ("bash", &"$(".repeat(5000)),
        ("bash", "case é in \" ${é ${a: `'"),
        ("pwsh", "function F { F; F }; F"),
        ("pwsh", &"(".repeat(5000)),
        ("pwsh", "$é.[ @{ \"$( ` @"),
    ] {
        let repo = Repo::new();
        let workflow = json!({ "on": "push", "jobs": { "a": { "steps": [{ "shell": shell, "run": script }] } } });
        init(repo.write("main.bicep", SITE).write_json(".github/workflows/a.yml", &workflow));
        assert_eq!(keys(&repo).len(), 1);
    }
}

/// Returns the config for a workflow whose one step has these lines.
fn config_for_step(triggers: &str, shell: &str, lines: &[&str]) -> String {
    let repo = Repo::new();
    repo.write("main.bicep", "param x string = ''\n").write("prod.env", "# The group.\nRG=rg-prod\n");
    let step = json!({ "shell": shell, "run": lines.join("\n").replace("CREATE", "stack group create -f main.bicep") });
    repo.write(
        ".github/workflows/deploy.yml",
        format!("on: {triggers}\njobs:\n  deploy:\n    steps:\n      - {step}\n"),
    );
    init(&repo).exits(0);
    repo.read(CONFIG)
}

#[test]
fn a_deploy_is_found_behind_a_wrapper_and_with_the_values_that_the_script_gives_it() {
    for (shell, lines) in [
        ("bash", &["timeout 30m az --only-show-errors CREATE -n app -g rg-prod $EXTRA --aou deleteAll"][..]),
        (
            "bash",
            &["NAME=app", "log() { local NAME=$1; }", "log start", "az CREATE -n $NAME -g rg-prod --aou deleteAll"],
        ),
        ("bash", &["RG=dev", "export $(grep -v '^#' prod.env | xargs)", "az CREATE -n app -g $RG --aou deleteAll"]),
        ("pwsh", &["$result = Invoke-WithRetry -ScriptBlock { az CREATE -n app -g rg-prod --aou deleteAll }"]),
        ("pwsh", &["Invoke-Expression 'az CREATE -n app -g rg-prod --aou deleteAll'"]),
    ] {
        let config = config_for_step("push", shell, lines);
        for line in ["name: app\n", "resource-group-name: rg-prod\n", "action-on-unmanage: deleteAll\n"] {
            assert!(config.contains(line), "{lines:?}\n{config}");
        }
    }
}

#[test]
fn what_a_run_may_change_is_marked_as_a_guess() {
    let inputs =
        "{ workflow_dispatch: { inputs: { aou: { default: detachAll }, dm: { options: [none, denyDelete] } } } }";
    let config =
        config_for_step(inputs, "bash", &["az CREATE -n a -g b --aou ${{ inputs.aou }} --dm ${{ inputs.dm }}"]);
    let is_guess =
        |config: &str, text: &str| config.lines().any(|line| line.contains(text) && line.contains("# guess"));
    assert!(is_guess(&config, "detachAll") && is_guess(&config, "deny-settings-mode"), "{config}");

    let config =
        config_for_step("push", "bash", &["RG=rg-one", ". ./made.env", "az CREATE -n a -g $RG --aou deleteAll"]);
    assert!(is_guess(&config, "rg-one"), "{config}");
    let config =
        config_for_step("push", "bash", &["az CREATE -n shared -g b", "az CREATE -n app-${{ github.ref_name }} -g b"]);
    assert!(config.contains("shared") && is_guess(&config, "app-${REF_NAME}"), "{config}");
}

#[test]
fn a_secret_for_a_plain_parameter_stays_a_secret() {
    for lines in [
        &["az CREATE -n a -g b -p x='${{ fromJSON(secrets.SETTINGS).conn }}'"][..],
        &["V=$(az keyvault secret show -n db)", "az CREATE -n a -g b -p x=$V"],
        &["V=$(openssl rand -hex 9)", "echo \"::add-mask::$V\"", "az CREATE -n a -g b -p x=$V"],
        &["az CREATE -n a -g b -p x='Server=db;Password=Hunter3literal'"],
        &["az CREATE -n a -g b -p x='{\"adminPassword\":\"Hunter3literal\"}'"],
    ] {
        let config = config_for_step("push", "bash", lines);
        assert!(config.contains("secret-env") && !config.contains("Hunter3"), "{lines:?}\n{config}");
    }
}
