//! Patterns, environments, `exclude`, and the layers of keys and gates.

use serde_json::{Value, json};

use crate::support::{
    outcome::Outcome,
    repo::Repo,
    world::{CONFIG, SITE, World, config, sites},
};

const APPS: &str = "name: '{app}-{env}', template-file: 'apps/{app}/{env}.json'";

fn repository(top: &str, stack: &str, files: &[&str]) -> Repo {
    let repo = Repo::without_git();
    repo.write(CONFIG, config(&format!("{top}\nstacks:\n  - {{ {stack} }}")));
    files.iter().for_each(|file| _ = repo.write_json(file, &sites(&[])));
    repo
}

fn list(repo: &Repo) -> Outcome {
    repo.run(&["affected", "--all", "--format", "json"]).output()
}

fn keys(top: &str, stack: &str, files: &[&str]) -> Vec<String> {
    list(&repository(top, stack, files)).exits(0).keys()
}

fn settings(repo: &Repo, key: &str) -> Value {
    repo.run(&["settings", key]).output().exits(0).json()
}

#[test]
fn a_capture_takes_one_visible_name() {
    let files =
        ["apps/a/dev.json", "apps/b.c/prod.json", "apps/a/x/dev.json", "apps/.old/dev.json", "apps/a/dev.jsonc"];
    assert_eq!(keys("", APPS, &files), ["dev/a-dev", "prod/b.c-prod"]);
    let twice = "name: '{app}', template-file: './x (1)\\{app}\\{app}.json'";
    assert_eq!(keys("", twice, &["x (1)/a/a.json", "x (1)/a/b.json"]), ["a"]);
}

#[test]
fn a_name_is_split_at_a_known_environment() {
    let stack = "name: '{app}-{env}', template-file: '{app}-{env}.json'";
    let files = ["web-api-prod-eu.json", "web-api-eu.json", "db-Dev.json"];
    assert_eq!(
        keys("environments: { dev: , eu: , prod-eu: }", stack, &files),
        ["Dev/db-Dev", "eu/web-api-eu", "prod-eu/web-api-prod-eu"]
    );
}

#[test]
fn listed_environments_multiply_a_stack_and_narrow_a_pattern() {
    let plain = "name: 'dns-{env}', template-file: dns.json, environments: [dev, prod]";
    assert_eq!(keys("", plain, &[]), ["dev/dns-dev", "prod/dns-prod"]);
    let files = ["apps/a/dev.json", "apps/a/prod.json", "p/dev.json"];
    assert_eq!(keys("", &format!("{APPS}, environments: prod"), &files), ["prod/a-prod"]);
    let split =
        "name: '{app}', template-file: 'apps/{app}/dev.json', parameters-file: 'p/{env}.json', environments: dev";
    assert_eq!(keys("", split, &files), ["dev/a"]);
}

#[test]
fn exclude_adds_up_over_the_layers_and_takes_captures() {
    let files = [
        "apps/a/dev.json",
        "apps/a/prod.json",
        "apps/a/a.json",
        "apps/lab/dev.json",
        "apps/lab/prod.json",
        "apps/old/dev.json",
    ];
    let top = "  exclude: apps/old\nenvironments: { dev: , prod: { exclude: ['apps/{lab,demo}/*'] } }";
    let stack = format!("{APPS}, exclude: ['apps/{{app}}/{{app}}.json']");
    assert_eq!(keys(top, &stack, &files), ["dev/a-dev", "dev/lab-dev", "prod/a-prod"]);
}

#[test]
fn paths_start_at_the_config_and_captures_fill_every_key() {
    let repo = Repo::new();
    let stack = format!(
        "{APPS}, resource-group-name: 'rg-{{app}}', watch: ['../src/{{app}}'], parameters: {{ deep: ['{{env}}', '/users/{{id}}'] }}"
    );
    repo.write("infra/gate.yaml", config(&format!("stacks: [{{ {stack} }}]")));
    repo.write_json("infra/apps/a/dev.json", &sites(&[])).write_json("infra/apps/b/dev.json", &sites(&[]));
    let run = |arguments: &[&str]| repo.run(&["--config", "infra/gate.yaml"]).args(arguments).output();
    assert_eq!(run(&["affected", "--changed", "src/b/x.cs", "--format", "json"]).keys(), ["dev/b-dev"]);
    let settings = run(&["settings", "a-dev"]).exits(0).json();
    assert_eq!(settings["resource-group-name"], "rg-a");
    assert_eq!(settings["template-file"], "infra/apps/a/dev.json");
    assert_eq!(settings["parameters"], json!({ "deep": ["dev", "/users/{id}"] }));
}

#[test]
fn a_stack_beats_its_environment_which_beats_the_defaults() {
    let top = "  description: low
  deny-settings-mode: denyDelete
  action-on-unmanage-resources: detach
  parameters: { sku: low, kept: 1 }
environments:
  dev:
  prod: { description: middle, deny-settings-mode: denyWriteAndDelete, parameters: { SKU: middle }, action-on-unmanage: deleteAll }";
    let stack = format!("{APPS}, description: high, action-on-unmanage-managementgroups: detach");
    let repo = repository(top, &stack, &["apps/a/dev.json", "apps/a/prod.json"]);
    let (dev, prod) = (settings(&repo, "a-dev"), settings(&repo, "a-prod"));
    for (key, in_dev, in_prod) in [
        ("description", json!("high"), json!("high")),
        ("deny-settings-mode", json!("denyDelete"), json!("denyWriteAndDelete")),
        ("parameters", json!({ "kept": 1, "sku": "low" }), json!({ "SKU": "middle", "kept": 1 })),
        ("action-on-unmanage-resources", json!("detach"), json!("delete")),
        ("action-on-unmanage-resourcegroups", json!("detach"), json!("delete")),
        ("action-on-unmanage-managementgroup", json!("detach"), json!("detach")),
    ] {
        assert_eq!((&dev[key], &prod[key]), (&in_dev, &in_prod), "{key}");
    }
}

#[test]
fn a_mistake_is_refused_with_its_cause() {
    let known = "environments: { dev: }";
    for (top, stack, message) in [
        ("", "name: '{x}', template-file: 'aps/{x}.json'", "the pattern `aps/{x}.json` matches no file"),
        ("", &format!("{APPS}, exclude: apps"), "no file but those under `exclude`"),
        ("", &format!("{APPS}, environments: qa"), "`apps/{app}/qa.json` matches no file"),
        (known, APPS, "`apps/a/prod.json` (list it under `exclude` if it is no stack): there is no environment `prod`"),
        (known, "name: a, template-file: t.json, environments: [prd]", "there is no environment `prd`"),
        ("environments: { prod: , Prod: }", APPS, "`Prod` and `prod` are one"),
        ("", "name: '{ap}', template-file: 'apps/{app}/dev.json'", "`{ap}` in `name` is not captured"),
        ("", &format!("{APPS}, key: '{{env}}/{{ap}}'"), "`{ap}` in its key"),
        ("", "name: a, key: '{param.x}', template-file: t.json", "`{param.x}` in its key"),
        ("", "name: a, key: 'a{', template-file: t.json", "give it a plainer `key`"),
        ("", "name: a, key: 'a,b', template-file: t.json", "give it a plainer `key`"),
        ("", "name: a, template-file: 'apps/{param.x}/dev.json'", "can't have a `{param.…}`"),
        ("", "name: '{x}', template-file: 'odd/{x}.json'", "can't capture a name with `$`"),
        ("", "name: '{x}', template-file: '../{x}.json'", "outside the repository"),
        ("", "name: a, template-file: t.json, environment: prod", "write `environments: [prod]`"),
        ("environments: { dev: { gate: { max-total-deletes: 1 } } }", APPS, "only in the top-level `gate`"),
    ] {
        let repo = repository(top, stack, &["apps/a/dev.json", "apps/a/prod.json", "odd/${HOME}.json"]);
        list(&repo).exits(2).stderr_has(message);
    }
}

/// `app-dev`, `app-prod` and `own`, each deployed with three sites.
fn gated(gates: &str) -> World {
    let world = World::new();
    ["app-dev", "app-prod", "own"].iter().for_each(|name| {
        _ = world.deployed(
            name,
            &sites(&["a", "b", "c"].map(|site| format!("{name}-{site}")).each_ref().map(String::as_str)),
        )
    });
    let stacks = "stacks:
  - { name: 'app-{env}', template-file: 'app-{env}.json' }
  - { name: own, template-file: own.json, environments: prod, gate: { max-deletes: 3 } }";
    world.repo.write(CONFIG, config(&format!("{stacks}\n{gates}")));
    world.start_change();
    ["app-dev", "app-prod", "own"]
        .iter()
        .for_each(|name| _ = world.repo.write_json(&format!("{name}.json"), &sites(&[])));
    world
}

fn verdicts(outcome: &Outcome) -> Vec<Value> {
    ["dev/app-dev", "prod/app-prod", "prod/own"].map(|key| outcome.stack(key)["verdict"].clone()).into()
}

#[test]
fn a_gate_flag_replaces_only_the_top_level() {
    let world = gated("environments: { dev: , PROD: { gate: { max-deletes: 1 } } }\ngate: { max-deletes: 2 }");
    assert_eq!(verdicts(world.check(&[]).output().exits(1)), ["blocked", "blocked", "pass"]);
    assert_eq!(verdicts(&world.check(&["--max-deletes", "9"]).output()), ["pass", "blocked", "pass"]);
}

#[test]
fn protection_adds_up_and_no_stack_sheds_it() {
    let prod = format!("prod: {{ gate: {{ protect: [{SITE}] }} }}");
    let world = gated(&format!("environments: {{ dev: , {prod} }}\ngate: {{ max-deletes: 9 }}"));
    assert_eq!(verdicts(&world.check(&[]).output()), ["pass", "blocked", "blocked"]);

    let world = gated(
        "environments: { dev: { gate: { protect: [] } }, prod: }\ngate: { max-deletes: 9, protect: ['**/app-dev-a'] }",
    );
    assert_eq!(verdicts(&world.check(&[]).output()), ["blocked", "pass", "pass"]);
}

#[test]
fn a_change_cannot_loosen_its_environment_or_exclude_itself_unseen() {
    let world = gated("environments: { dev: , prod: { gate: { max-deletes: 0 } } }\ngate: { max-deletes: 9 }");
    let written = world.repo.read(CONFIG);
    world.repo.write(CONFIG, written.replace("max-deletes: 0", "max-deletes: 9"));
    let outcome = world.push();
    assert_eq!(verdicts(outcome.exits(1).fires("gate-changed", "warn", "prod")), ["pass", "blocked", "pass"]);

    world.repo.write(CONFIG, written.replace("'app-{env}.json'", "'app-{env}.json', exclude: app-prod.json"));
    world.push().fires("stack-removed", "warn", "prod/app-prod");
}

#[test]
fn a_file_that_a_change_adds_or_deletes_is_a_stack_that_comes_or_goes() {
    let world = World::new();
    world.deployed("app-dev", &sites(&["a"])).deployed("app-test", &sites(&["b"]));
    world.repo.write(CONFIG, config("stacks: [{ name: 'app-{env}', template-file: 'app-{env}.json' }]"));
    world.start_change().remove("app-test.json").write_json("app-prod.json", &sites(&["c"]));
    let outcome = world.push();
    outcome.exits(0).fires("stack-removed", "warn", "test/app-test").fires("stack-missing", "warn", "");
    assert_eq!(outcome.keys(), ["prod/app-prod"]);
}

#[test]
fn a_gate_flag_that_a_stacks_own_limit_overrides_is_told() {
    let world = World::with_app("  - { name: lax, template-file: app.json, gate: { max-deletes: 9 } }");
    world.deployed("lax", &sites(&["a", "b", "c"]));
    world.check(&["--all", "--max-deletes", "2"]).output().exits(0).stdout_has("a looser one for `lax`.");
    world.check(&["--all", "--max-deletes", "9"]).output().exits(0).never_shows("looser");
    world.check(&["--all"]).output().exits(0).never_shows("looser");
}
