//! The key `placeholders`, in `check` and in `settings`.

use serde_json::{Value, json};

use crate::{
    standins::arm::rows::Row,
    support::{
        run::Run,
        templates::{resource, template},
        world::{CONFIG, SITE, World, config},
    },
};

const PASSWORD: &str = "planted-Pa55-word";

fn world(syntax: &str, parameters_file: &str) -> World {
    let world = World::new();
    let parameters = json!({
        "stage": { "type": "string", "defaultValue": "dev" },
        "count": { "type": "int", "defaultValue": 1 },
        "isPublic": { "type": "bool", "defaultValue": false },
        "ranges": { "type": "array", "defaultValue": [] },
        "region": { "type": "string", "defaultValue": "[resourceGroup().location]" },
        "admin": { "type": "securestring", "defaultValue": "" },
    });
    let site = resource(SITE, "[concat('web-', parameters('stage'))]");
    world.deployed("app", &template([site]).with("parameters", parameters));
    let stack =
        format!("stacks: [{{ name: app, template-file: app.json, parameters-file: p.json, placeholders: {syntax} }}]");
    world.repo.write(CONFIG, config(&stack)).write("p.json", parameters_file).commit("Start");
    world
}

fn file(values: Value) -> String {
    let entries: Value =
        values.as_object().unwrap().iter().map(|(name, it)| (name.as_str(), json!({ "value": it }))).collect();
    json!({ "contentVersion": "1.0.0.0", "parameters": entries }).to_string()
}

fn with_variables(run: Run) -> Run {
    run.env("STAGE", "dev").env("COUNT", "3").env("RANGES", r#"["10.0.0.0/8"]"#).env("ADMIN", PASSWORD)
}

fn azd_file() -> String {
    file(json!({
        "stage": "${STAGE}", "count": "${COUNT=2}", "isPublic": "${IS_PUBLIC=true}", "ranges": "${RANGES}",
        "region": "${REGION}", "admin": "${ADMIN}", "undeclared": "x",
    }))
}

#[test]
fn azd_values_get_the_templates_types_and_an_unset_one_is_left_out() {
    let world = world("azd", &azd_file());
    let outcome = with_variables(world.check(&["--all"])).output();
    outcome.exits(0).is_silent_on("placeholder").fires("unset-variable", "warn", "`REGION`").never_shows(PASSWORD);
    let expected = json!({ "stage": "dev", "count": 3, "isPublic": true, "ranges": ["10.0.0.0/8"], "admin": PASSWORD });
    assert_eq!(world.sent_values("app"), expected);
    with_variables(world.check(&["--all"])).env("STAGE", "prod").output().exits(1).counts_deletes(1);
}

#[test]
fn tokens_are_filled_with_or_without_quotes_and_an_unset_one_is_named() {
    let text = r##"{ "parameters": { "stage": { "value": "#{app.Stage}#" }, "count": { "value": #{Count}# },
        "isPublic": { "value": "#{IsPublic}#" }, "admin": { "value": "#{admin}#" } } }"##;
    let world = world("tokens", text);
    let run = || world.check(&["--all"]).env("APP_STAGE", "dev").env("Count", "3").env("ISPUBLIC", "True");
    run().env("ADMIN", "planted\"quote").output().exits(0).is_silent_on("unset-variable").never_shows("planted");
    assert_eq!(
        world.sent_values("app"),
        json!({ "stage": "dev", "count": 3, "isPublic": true, "admin": "planted\"quote" })
    );
    run().output().exits(3).stdout_has("the variable `ADMIN` is not set");
    run().env("ADMIN", "x").env("Count", "planted").output().exits(3).stdout_has("holds JSON").never_shows("planted");
    world.repo.run(&["resources"]).output().exits(0).stdout_has("web-(unknown");
}

#[test]
fn a_placeholder_cannot_read_the_runs_credentials() {
    let world = world("azd", &file(json!({ "region": "${AZURE_ACCESS_TOKEN}" })));
    world.check(&["--all"]).output().exits(0);
    assert_eq!(world.sent_values("app"), json!({}));
}

#[test]
fn an_edit_of_the_workflow_selects_a_stack_whose_placeholder_it_may_set() {
    let world = world("azd", &azd_file());
    world.repo.branch("change").write(".github/workflows/deploy.yml", "on: push\nenv:\n  STAGE: prod\n").commit("Edit");
    world.repo.run(&["affected", "--base", "main"]).output().exits(0).stdout_has("the variable `STAGE`");
}

#[test]
fn settings_hands_the_deploy_the_filled_values_and_no_secret() {
    let world = world("azd", &azd_file());
    let settings = |format| with_variables(world.repo.run(&["settings", "app", "--format", format]));
    let all_set = settings("json").env("REGION", "uksouth").output();
    all_set.exits(0).never_shows(PASSWORD);
    let values = json!({ "stage": "dev", "count": 3, "isPublic": true, "ranges": ["10.0.0.0/8"], "region": "uksouth" });
    assert_eq!(all_set.json()["parameters"], values);

    // The file would send `${REGION}` as it is.
    let command = settings("az").args(&["--strict"]).output();
    command
        .exits(0)
        .stdout_has("count=3")
        .stdout_has("admin=\"${ADMIN:?}\"")
        .never_shows(" p.json")
        .never_shows("region=")
        .stderr_has("`region` is left to the template's default");
}

#[test]
fn settings_keeps_a_key_vault_reference_and_withholds_a_made_up_password() {
    let reference = json!({ "reference": { "keyVault": { "id": "/vaults/kv-${STAGE}" }, "secretName": "a" } });
    let entries = json!({ "admin": reference, "region": { "value": "$(secretOrRandomPassword ${VAULT} sql)" } });
    let world = world("azd", &json!({ "parameters": entries }).to_string());
    let settings = |format| with_variables(world.repo.run(&["settings", "app", "--format", format])).output();
    settings("az").exits(0).stdout_has("/vaults/kv-dev").stdout_has("region=\"${PARAMETERS_REGION:?}\"");
    settings("outputs").stderr_has("no input for `parameter-references`");
}
