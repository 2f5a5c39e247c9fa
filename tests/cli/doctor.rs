//! `doctor`: each check, and the fix that comes with its failure.

use serde_json::json;

use crate::{
    standins::{
        arm::{Settings, ids},
        faults::{Fault, When},
    },
    support::{
        outcome::Outcome,
        run::Run,
        world::{CONFIG, World, config, sites, stack_id, stacks},
    },
};

const RESULTS: &str = "Microsoft.Resources/deploymentStacksWhatIfResults";

/// The live stack `shop-app`, and a config with this entry.
fn world(keys: &str) -> World {
    let world = World::new();
    world.deployed("shop-app", &sites(&["a", "b"]));
    let defaults = [("name:", "name: shop-app,"), ("template-file:", "template-file: shop-app.json,")];
    let defaults: String = defaults.iter().filter(|(key, _)| !keys.starts_with(key)).map(|(_, text)| *text).collect();
    world.repo.write(CONFIG, config(&format!("stacks: [{{ {defaults} {keys} }}]")));
    world
}

fn run(world: &World) -> Run {
    world.repo.run(&["doctor"]).arm(&world.arm)
}

fn doctor(world: &World) -> Outcome {
    let outcome = run(world).output();
    assert!(world.arm.requests().iter().all(|request| request.method == "GET"), "doctor must only read");
    let troubles = outcome.stdout.lines().filter(|line| line.starts_with("  FAILED") || line.starts_with("  warning"));
    assert_eq!(troubles.count(), outcome.stdout.matches("Fix: ").count(), "each needs a fix\n{outcome}");
    outcome
}

#[test]
fn all_is_well() {
    let outcome = doctor(&world(""));
    assert_eq!(
        outcome.exits(0).stdout,
        format!(
            "Config
  ok       1 stack in `whatif-gate.yaml`
Bicep
  ok       no stack needs it
Templates
  ok       1 stack ready to preview
Sign-in
  ok       got a token from AZURE_ACCESS_TOKEN
`{}`
  ok       `shop-app` exists, and manages 2 resources
  ok       the identity has the 8 permissions that a run needs
  ok       1 of 800 stacks, 0 of 800 what-if results and 0 of 2000 deny assignments

All is well.
",
            ids::group("rg")
        )
    );
}

#[test]
fn a_broken_config_does_not_stop_the_other_checks() {
    let outcome = run(&world("locaton: x")).program("bicep", "echo Bicep CLI version 0.99.0").output();
    outcome.exits(2).stdout_has("did you mean `location`").stdout_has("version 0.99.0").stdout_has("got a token");
}

#[test]
fn an_environment_that_no_stack_is_in_is_pointed_out() {
    let world = world("");
    world.repo.write(CONFIG, world.repo.read(CONFIG) + "environments: { prod: { gate: { max-deletes: 0 } } }");
    doctor(&world).exits(0).stdout_has("no stack is in the environment `prod`");
}

#[test]
fn without_a_working_compiler_azure_is_still_checked() {
    let world = world("template-file: main.bicep");
    world.repo.write("main.bicep", "");
    run(&world)
        .env("WHATIF_GATE_BICEP", "absent")
        .output()
        .exits(1)
        .stdout_has("is not there")
        .stdout_has("`shop-app` exists");
    run(&world).program("bicep", "echo no libicu >&2; exit 134").output().exits(1).stdout_has("no libicu");
}

#[test]
fn a_stack_that_does_not_compile_fails_without_showing_its_values() {
    let world = world("template-file: main.bicep, parameters: { admin: quiet-otter-4417 }");
    world.repo.write("main.bicep", "");
    let outcome =
        run(&world).program("bicep", "[ \"$1\" = --version ] || { echo bad quiet-otter-4417 >&2; exit 1; }").output();
    outcome.exits(1).stdout_has("could not compile `main.bicep`").never_shows("quiet-otter-4417");
    doctor(&self::world("subscription-id: '${PROD_ID}'")).exits(1).stdout_has("`PROD_ID` is not set");
}

#[test]
fn without_sign_in_it_says_how_to_get_one() {
    let world = world("");
    run(&world).without_env("AZURE_ACCESS_TOKEN").output().exits(1).stdout_has("az login");
    assert!(world.arm.requests().is_empty());
    run(&world)
        .env("AZURE_ACCESS_TOKEN", "expired-token")
        .output()
        .exits(1)
        .stdout_has("refused the token")
        .never_shows("expired-token");
}

#[test]
fn a_missing_stack_comes_with_the_nearest_live_one() {
    let typo = world("name: shop-ap");
    typo.arm.add_stack(&stack_id("billing"), [], Settings::default());
    doctor(&typo).exits(1).stdout_has("has no stack `shop-ap`").stdout_has("Did you mean `shop-app`?");
    let elsewhere = format!("Did you mean `shop-app` in `{}`?", ids::group("rg"));
    doctor(&world("resource-group-name: rg-shop")).exits(1).stdout_has("no such resource group").stdout_has(&elsewhere);
}

#[test]
fn no_stack_is_offered_that_is_unlike_the_missing_one_or_has_an_entry_of_its_own() {
    doctor(&world("name: billing")).exits(1).stdout_has("has no stack `billing`").never_shows("Did you mean");
    let world = world("");
    world.repo.write(CONFIG, config("stacks: [{ name: shop-api, template-file: shop-app.json }, { name: shop-app, template-file: shop-app.json }]"));
    run(&world).args(&["--stack", "shop-api"]).output().exits(1).never_shows("Did you mean");
}

#[test]
fn a_live_stack_that_deletes_differently_is_a_warning() {
    doctor(&world("action-on-unmanage: detachAll")).exits(0).stdout_has("another action-on-unmanage");
}

#[test]
fn each_permission_is_asked_for_only_where_a_run_needs_it() {
    let deny = "Microsoft.Resources/deploymentStacks/manageDenySetting/action";
    for (keys, action, code, is_told) in [
        ("", &*format!("{RESULTS}/write"), 1, true),
        ("", &format!("{RESULTS}/whatIf/action"), 0, true),
        ("", &format!("{RESULTS}/delete"), 0, true),
        ("", "Microsoft.Authorization/locks/read", 0, true),
        ("", deny, 0, false),
        ("deny-settings-mode: denyDelete", deny, 1, true),
        ("", "Microsoft.Web/sites/write", 1, true),
        ("validation-level: providerNoRbac", "Microsoft.Web/sites/write", 0, false),
        ("validation-level: providerNoRbac", "Microsoft.Web/sites/read", 1, true),
        ("type: deployment", &format!("{RESULTS}/write"), 0, false),
        ("type: deployment", "Microsoft.Resources/deployments/whatIf/action", 1, true),
    ] {
        let world = world(keys);
        world.arm.deny_action(action);
        let outcome = doctor(&world);
        assert_eq!(
            outcome.exits(code).stdout.contains(&format!("lacks `{action}`")),
            is_told,
            "{keys} {action}\n{outcome}"
        );
    }
    let world = world("");
    world.arm.deny_action("microsoft.web/*/WRITE");
    doctor(&world).exits(1).stdout_has("Set `validation-level: providerNoRbac`");
}

#[test]
fn a_scope_near_a_limit_warns_and_a_full_one_fails() {
    for (kind, count, code, text) in [
        ("Microsoft.Resources/deploymentStacks", 718, 0, "ok       719 of 800 stacks"),
        ("Microsoft.Resources/deploymentStacks", 719, 0, "720 of 800 stacks: the scope is nearly full"),
        (RESULTS, 800, 1, "800 of 800 what-if results: the scope is full"),
        ("Microsoft.Authorization/denyAssignments", 1900, 0, "1900 of 2000 deny assignments: the scope is nearly full"),
    ] {
        let world = world("");
        world.arm.set_page_size(300);
        world.arm.fill(&ids::group("rg"), kind, count);
        doctor(&world).exits(code).stdout_has(text);
    }
}

#[test]
fn what_could_not_be_checked_never_reads_as_well() {
    let refused = world("");
    refused.arm.deny_action("Microsoft.Authorization/denyAssignments/read");
    doctor(&refused).exits(0).stdout_has("cannot check the number of deny assignments").never_shows("All is well");
    let broken = world("");
    broken.arm.fault(When::request("GET", "/permissions").always(), Fault::Status(400));
    doctor(&broken).exits(1).stdout_has("cannot check the permissions");
}

#[test]
fn a_selection_leaves_other_environments_alone() {
    let world = world("environments: [dev, prod]");
    world
        .repo
        .write(CONFIG, world.repo.read(CONFIG) + "environments: { dev: , prod: { subscription-id: '${PROD_ID}' } }");
    run(&world).args(&["--environment", "dev"]).output().exits(0);
    run(&world).args(&["--stack", "prod/shop-app"]).output().exits(1);
}

#[test]
fn parameters_that_have_no_value_or_a_placeholder_are_named() {
    let world = world("parameters-file: values.json");
    let mut template = sites(&["a"]);
    template["definitions"] = json!({ "optional": { "type": "string", "nullable": true } });
    template["parameters"] = json!({
        "needed": { "type": "string" },
        "region": { "type": "string" },
        "nullable": { "$ref": "#/definitions/optional" },
        "defaulted": { "type": "object", "defaultValue": null },
    });
    world
        .repo
        .write_json("shop-app.json", &template)
        .write_json("values.json", &json!({ "Region": { "value": "${REGION}" } }));
    doctor(&world)
        .exits(1)
        .stdout_has("no value for `needed`, which")
        .stdout_has("a placeholder for `Region`")
        .never_shows("ready");
}

#[test]
fn every_unset_variable_is_named_at_once() {
    let world = world("parameters: { a: '${FIRST}', b: '${SECOND}', c: '${THIRD:-x}' }, description: '${FOURTH}'");
    doctor(&world).exits(1).stdout_has("the variables `FIRST`, `FOURTH` and `SECOND` are not set");
}

#[test]
fn deny_settings_that_differ_from_the_live_stacks_get_a_warning() {
    doctor(&world("deny-settings-mode: denyDelete")).stdout_has("with other deny settings than the config's");
    doctor(&world("deny-settings-apply-to-child-scopes: true")).exits(0).stdout_has("All is well");
}

#[test]
fn a_classic_deployment_that_is_configured_as_a_stack_is_named() {
    let world = World::new();
    world.repo.write_json("app.json", &sites(&["a"])).write(CONFIG, config(&stacks(&["app"])));
    let doctor = || world.repo.run(&["doctor"]).arm(&world.arm).output();
    doctor().stdout_has("Azure has no stack").never_shows("type: deployment");
    world.arm.add_resource(&ids::resource(&ids::group("rg"), "Microsoft.Resources/deployments", "app"), json!({}));
    doctor().exits(1).stdout_has("write `type: deployment`");
}
