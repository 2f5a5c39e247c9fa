//! `settings`: what the deploy job is told, and what it is not.

use std::process::Command;

use serde_json::{Value, json};

use crate::{
    standins::arm::ids::SUBSCRIPTION,
    support::{
        outcome::Outcome,
        repo::Repo,
        run::Run,
        world::{CONFIG, World, config, sites},
    },
};

const SECRET: &str = "quiet-otter-4417";

/// The stack `app` with these further keys. Its template takes `admin` as secure.
fn app(keys: &str) -> Repo {
    let (repo, mut template) = (Repo::without_git(), sites(&["a"]));
    template["parameters"] = json!({ "admin": { "type": "secureString" }, "sku": { "type": "string" } });
    let source = if keys.contains("template-") { "" } else { "template-file: infra/app.json," };
    repo.write(CONFIG, config(&format!("stacks:\n  - {{ name: app, {source} {keys} }}")));
    repo.write_json("infra/app.json", &template);
    repo
}

fn settings(repo: &Repo, format: &str) -> Run {
    repo.run(&["settings", "app", "--format", format]).env("GIVEN", SECRET).program("bicep", "exit 1")
}

/// The arguments that a shell hands to `az`, after the variable TAG. `None` if the shell refuses.
fn seen_by_az(outcome: &Outcome, variables: &[(&str, &str)]) -> Option<Vec<String>> {
    let script = format!("az() {{ printf '%s\\0' \"$TAG\" \"$@\"; }}\n{}", outcome.exits(0).stdout);
    let output = Command::new("/bin/sh").args(["-c", &script]).env_clear().envs(variables.to_vec()).output().unwrap();
    let words = String::from_utf8(output.stdout).unwrap();
    output.status.success().then(|| words.split_terminator('\0').map(str::to_owned).collect())
}

#[test]
fn json_has_the_resolved_settings_and_needs_no_compiler() {
    let repo = app("template-file: main.bicep, environments: prod, tags: { stage: '{env}' }, parameters: { count: 2 }");
    let outcome = settings(&repo, "json").output();
    assert_eq!(
        outcome.exits(0).json(),
        json!({
            "version": 1, "key": "prod/app", "environment": "prod", "type": "deploymentStack", "name": "app",
            "scope": "resourceGroup", "subscription-id": SUBSCRIPTION, "resource-group-name": "rg",
            "template-file": "main.bicep", "parameters": { "count": 2 }, "env": {},
            "action-on-unmanage-resources": "delete", "action-on-unmanage-resourcegroups": "detach",
            "action-on-unmanage-managementgroup": "detach", "deny-settings-mode": "none",
            "deny-settings-excluded-actions": [], "deny-settings-excluded-principals": [],
            "deny-settings-apply-to-child-scopes": false, "tags": { "stage": "prod" }, "withheld": [],
        })
    );
    assert!(outcome.stray_requests.is_empty());
}

#[test]
fn the_stack_comes_from_the_argument_or_the_variable() {
    let repo = app("environments: [dev, prod], resource-group-name: 'rg-{env}'");
    let key = |run: Run| run.output().exits(0).json()["key"].clone();
    assert_eq!(key(repo.run(&["settings"]).env("WHATIF_GATE_STACK", "dev/app\n")), "dev/app");
    assert_eq!(key(repo.run(&["settings", "PROD/app"]).env("WHATIF_GATE_STACK", "dev/app")), "prod/app");
    assert_eq!(key(repo.run(&["settings", "app", "--environment", "prod"])), "prod/app");
    for (arguments, message) in [
        (&["app"][..], "several stacks are named"),
        (&["prod/ap"], "did you mean `prod/app`"),
        (&["dev/app,prod/app"], "takes one stack"),
        (&[], "name a stack"),
    ] {
        repo.run(&["settings"]).args(arguments).output().exits(2).stderr_has(message);
    }
}

#[test]
fn a_name_is_taken_from_the_parameters() {
    let repo = app("key: app, resource-group-name: 'rg-{param.sku}', parameters-file: p.json");
    repo.write_json("p.json", &json!({ "sku": { "value": "large" } }));
    assert_eq!(settings(&repo, "json").output().exits(0).json()["resource-group-name"], "rg-large");
}

#[test]
fn az_gets_every_value_unchanged() {
    let text = "it's $(echo run) `x` \"q\" \\ ###[error]\n::stop-commands::x *";
    let repo = app(&format!(
        "description: {0}, env: {{ TAG: {0} }}, tags: {{ 'cost center': {0} }}, parameters: {{ sku: {0}, zones: [1, 2] }},
           deny-settings-mode: denyDelete, deny-settings-excluded-actions: [a/write, b/*], deny-settings-apply-to-child-scopes: true",
        json!(text)
    ));
    let outcome = settings(&repo, "az").output();
    outcome.never_shows("##[").never_shows("\n::");
    let expected = format!(
        "{text}|stack|group|create|--name|app|--subscription|{SUBSCRIPTION}|--resource-group|rg|--template-file|infra/app.json|\
         --parameters|sku={text}|zones=[1,2]|--action-on-unmanage|deleteResources|--deny-settings-mode|denyDelete|\
         --deny-settings-excluded-actions|a/write b/*|--deny-settings-apply-to-child-scopes|--description|{text}|--tags|cost center={text}"
    );
    assert_eq!(seen_by_az(&outcome, &[]).unwrap().join("|"), expected);
}

#[test]
fn az_follows_the_scope_and_refuses_what_it_cannot_say() {
    let below = format!("deployment-scope: /subscriptions/{SUBSCRIPTION}");
    for (keys, words) in [
        (
            format!("scope: subscription, {below}/resourceGroups/in"),
            "--location westeurope --deployment-resource-group in",
        ),
        (format!("scope: managementGroup, management-group-id: mg, {below}"), "az stack mg create"),
        ("type: deployment, mode: complete".to_owned(), "--template-file infra/app.json --mode Complete\n"),
        ("type: deployment, scope: tenant".to_owned(), "az deployment tenant create --name app --location westeurope"),
        ("description: -x".to_owned(), "--description=-x"),
    ] {
        settings(&app(&keys), "az").output().exits(0).stdout_has(words);
    }
    for (keys, message) in [
        ("action-on-unmanage-resourcegroups: delete", "az has no value for this mix"),
        ("parameters: { sku: null }", "null for the parameter `sku`"),
        ("env: { 'A B': x }", "a shell can't set"),
    ] {
        assert_eq!(settings(&app(keys), "az").output().exits(2).stderr_has(message).stdout, "");
    }
}

#[test]
fn outputs_are_the_inputs_of_bicep_deploy_with_paths_from_the_workspace() {
    let world = World::new();
    let keys =
        "validation-level: ProviderNoRbac, deny-settings-excluded-principals: [a, b], description: \"x\\nname=y\"";
    let stacks = format!("stacks:\n  - {{ name: app, template-file: app.json, parameters: {{ count: 2 }}, {keys} }}");
    world.repo.write("infra/whatif-gate.yaml", config(&stacks));
    let run = world.repo.run(&["-C", "infra", "settings", "app", "--format", "outputs"]);
    let outputs = run.github_event(&world.github, "workflow_dispatch", json!({})).output().exits(0).outputs();
    for (name, value) in [
        ("type", "deploymentStack"),
        ("scope", "resourceGroup"),
        ("name", "app"),
        ("template-file", "infra/app.json"),
        ("parameters-file", ""),
        ("parameters", r#"{"count":2}"#),
        ("validation-level", "providerNoRbac"),
        ("deny-settings-excluded-principals", "a,b"),
        ("description", "x\nname=y"),
        ("withheld", ""),
    ] {
        assert_eq!(outputs[name], value, "{name}");
    }
    settings(&app("type: deployment, mode: Complete"), "outputs").output().stderr_has("has no input for `mode`");
}

#[test]
fn a_secret_is_withheld_and_named_in_every_format() {
    let world = World::new();
    for (keys, setting) in [
        ("parameters: { admin: '${GIVEN}', sku: S1 }", "parameters.admin"),
        ("parameters: { admin: quiet-otter-4417 }", "parameters.admin"),
        ("parameters: { sku: 'x-${GIVEN}' }, secret-env: GIVEN", "parameters.sku"),
        ("parameters: { sku: '${DB_PASSWORD}' }", "parameters.sku"),
        ("parameters: { sku: 'Server=db;Password=${GIVEN}' }", "parameters.sku"),
        ("parameters: { site: { settings: [{ name: API_KEY, value: '${GIVEN}' }] } }", "parameters.site"),
        ("template-spec: /spec, parameters: { sku: '${GIVEN}' }", "parameters.sku"),
        ("template-uri: 'https://files.example/t.json?sv=1&sig=quiet-otter-4417'", "template-uri"),
        ("template-uri: 'https://files.example/t.json?code=${GIVEN}'", "template-uri"),
        ("env: { OWN: '${GIVEN}' }, secret-env: OWN", "env.OWN"),
        ("env: { API_TOKEN: '${GIVEN}' }", "env.API_TOKEN"),
        ("tags: { note: '${GIVEN}' }, secret-env: GIVEN", "tags.note"),
        ("description: 'for ${GIVEN}', secret-env: GIVEN", "description"),
    ] {
        let repo = app(keys);
        for format in ["json", "az", "outputs"] {
            let run = settings(&repo, format).env("DB_PASSWORD", SECRET);
            let outcome = run.github_event(&world.github, "workflow_dispatch", json!({})).output();
            outcome
                .exits(0)
                .never_shows(SECRET)
                .never_shows("(redacted)")
                .stderr_has(&format!("`{setting}` is withheld"));
            match format {
                "json" => assert_eq!(outcome.json()["withheld"][0]["setting"], setting),
                "outputs" => assert_eq!(outcome.outputs()["withheld"], setting),
                _ => assert_eq!(seen_by_az(&outcome, &[]), None, "it must not run without {setting}"),
            }
        }
    }
}

#[test]
fn the_az_command_reads_withheld_values_when_it_runs() {
    for (keys, variable, word) in [
        ("parameters: { admin: '${GIVEN}' }", "GIVEN", "admin=a 'b"),
        ("parameters: { admin: '${UNSET:-in-the-config}' }", "PARAMETERS_ADMIN", "admin=a 'b"),
        ("env: { TAG: '${GIVEN}' }, secret-env: GIVEN", "GIVEN", "a 'b"),
        ("template-uri: 'https://files.example/t.json?${GIVEN}'", "GIVEN", "https://files.example/t.json?a 'b"),
    ] {
        let outcome = settings(&app(keys), "az").output();
        outcome.stderr_has(variable).never_shows("in-the-config");
        assert!(seen_by_az(&outcome, &[(variable, "a 'b")]).unwrap().contains(&word.to_owned()), "{outcome}");
    }
}

#[test]
fn a_failed_compile_prints_no_settings_and_no_given_value() {
    let repo = app("template-file: main.bicep, parameters: { admin: '${GIVEN}' }");
    repo.write("main.bicep", "");
    let outcome = settings(&repo, "json").program("bicep", "echo \"cannot use $GIVEN\" >&2; exit 1").output();
    assert_eq!(outcome.exits(2).stderr_has("could not compile").never_shows(SECRET).stdout, "");
}

#[test]
#[ignore = "needs Bicep"]
fn a_variable_that_is_part_of_a_secure_parameter_is_withheld() {
    let repo = Repo::without_git();
    let stack = "{ name: app, parameters-file: p.bicepparam, env: { LOGIN: '${GIVEN}', TAG: '${RELEASE}' } }";
    repo.write(CONFIG, config(&format!("stacks: [{stack}]")));
    repo.write("main.bicep", "@secure()\nparam link string\nparam tag string\n").write(
        "p.bicepparam",
        "using 'main.bicep'\nparam link = 'db/${readEnvironmentVariable('LOGIN')}'\nparam tag = readEnvironmentVariable('TAG')\n",
    );
    let outcome = settings(&repo, "json").env("RELEASE", "v1.2.3").bicep().output();
    let printed: Value = outcome.exits(0).never_shows(SECRET).json();
    assert_eq!(printed["env"], json!({ "TAG": "v1.2.3" }));
    assert_eq!(printed["withheld"][0]["variable"], "GIVEN");
}

#[test]
fn strict_refuses_what_the_deploy_would_lack_unless_it_is_supplied() {
    let strict = |keys: &str, format: &str, supplied: &str| {
        let repo = app(keys);
        settings(&repo, format).args(&["--strict"]).env("WHATIF_GATE_SUPPLIED", supplied).output()
    };
    let secret = "parameters: { admin: '${GIVEN}', sku: S1 }";
    for format in ["json", "outputs"] {
        let refused = strict(secret, format, "parameters.other");
        assert_eq!(refused.exits(2).stderr_has("`parameters.admin` is withheld").never_shows(SECRET).stdout, "");
        let supplied = strict(secret, format, "env.OTHER, parameters.admin");
        assert_eq!(supplied.exits(0).stdout_has("S1").never_shows(SECRET).stderr, "");
    }
    strict(secret, "az", "").exits(0).stdout_has("${GIVEN:?}");
    strict("type: deployment, mode: Complete", "outputs", "").exits(2).stderr_has("has no input for `mode`");
}

#[test]
fn part_of_a_secret_is_withheld_unless_the_config_spells_it_out() {
    let repo = app("parameters: { admin: '${GIVEN}', sku: otter }");
    assert_eq!(settings(&repo, "json").output().exits(0).json()["parameters"], json!({ "sku": "otter" }));
    let from_input = settings(&repo, "json").env("WHATIF_GATE_PARAMETERS", r#"{"sku": "otter-4417"}"#).output();
    from_input.exits(0).never_shows("otter").stderr_has("`parameters.sku` is withheld");
}
