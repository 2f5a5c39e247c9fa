//! `parameters-from`: which value a parameter gets, and when its stack is selected.

use super::*;
use crate::support::{templates::compile, world::id};

fn edit_app(world: &World) {
    world.repo.write_json("app.json", &app().with("variables", json!({ "edited": true })));
}

#[test]
fn a_parameter_takes_the_live_output() {
    let world = linked_world("not-deployed-yet");
    edit_app(&world);
    assert_eq!(world.push().exits(0).keys(), ["app"]);
    assert_eq!(world.sent_values("app"), json!({ "suffix": "live" }));

    let settings = world.repo.run(&["settings", "app"]).arm(&world.arm).output();
    assert_eq!(settings.exits(0).json()["parameters"], json!({ "suffix": "live" }));
    world.repo.run(&["doctor"]).arm(&world.arm).output().exits(0);
}

#[test]
fn a_changed_output_selects_its_reader_and_is_previewed_there() {
    let world = linked_world("live");
    world.repo.write_json("platform.json", &platform("new"));
    let outcome = world.push();
    assert_eq!(outcome.exits(1).counts_deletes(1).keys(), ["app", "platform"]);
    assert_eq!(world.sent_values("app"), json!({ "suffix": "new" }));

    world.run_again_with(|run| run.args(&["--stack", "app"])).exits(1).counts_deletes(1);
    world.repo.run(&["check", "--offline", "--base", "main", "--format", "json"]).output().exits(1).counts_deletes(1);
    let affected = world.repo.run(&["affected", "--base", "main"]).output();
    affected.stdout_has("app\n  wave     2\n  because  the output `label` of `platform` changes");
}

#[test]
fn an_edit_that_keeps_the_outputs_selects_no_reader() {
    for label in ["live", RUNTIME_VALUE] {
        let world = linked_world(label);
        let resources = json!([resource(PLAN, "plan"), resource(PLAN, "other")]);
        world.repo.write_json("platform.json", &platform(label).with("resources", resources));
        assert_eq!(world.push().exits(0).keys(), ["platform"]);
        assert_eq!(world.repo.run(&["affected", "--base", "main", "--format", "json"]).output().keys(), ["platform"]);
    }
}

#[test]
fn a_change_reaches_a_reader_through_the_stack_between() {
    let world = linked_world("live");
    let passes_on = json!({ "label": { "type": "string", "value": "[parameters('suffix')]" } });
    let last =
        "  - { name: last, template-file: last.json, parameters-from: { suffix: { stack: app, output: label } } }";
    world.repo.switch("main").write_json("app.json", &app().with("outputs", passes_on)).write_json("last.json", &app());
    world.repo.write(CONFIG, config(&format!("{STACKS}{last}"))).commit("Add a stack");
    world.repo.branch("second").write_json("platform.json", &platform("new")).commit("Change");
    let outcome = world.check(&["--base", "main"]).output();
    assert_eq!(outcome.keys(), ["app", "last", "platform"]);
    assert_eq!(world.sent_values("last"), json!({ "suffix": "new" }));
}

#[test]
fn what_is_named_after_a_new_value_that_only_azure_knows_may_be_deleted() {
    let world = linked_world("live");
    world.repo.write_json("platform.json", &platform(RUNTIME_VALUE));
    let outcome = world.push();
    outcome.exits(1).fires("max-deletes", "block", "").stdout_has("was previewed with the deployed value for `suffix`");
    assert_eq!(world.sent_values("app"), json!({ "suffix": "live" }));
}

#[test]
fn offline_an_unchanged_output_is_symbolic() {
    let world = linked_world("live");
    edit_app(&world);
    let offline = world.repo.run(&["check", "--offline", "--base", "main", "--format", "json"]).output();
    offline.exits(0).counts_deletes(0).is_silent_on("unset-variable");
    world.repo.run(&["resources", "--stack", "app"]).output().exits(0).stdout_has("web-(unknown");
}

#[test]
fn a_removed_output_blocks_until_its_reader_follows() {
    let world = linked_world("live");
    let renamed = json!({ "tag": { "type": "string", "value": "live" } });
    world.repo.write_json("platform.json", &platform("").with("outputs", renamed));
    let outcome = world.push();
    outcome.exits(1).fires("output-removed", "block", "no output `label`, which `app` reads").counts_deletes(0);
    assert_eq!(outcome.findings("output-removed").len(), 1);
    for stack in ["app", "platform"] {
        world.run_again_with(|run| run.args(&["--stack", stack])).exits(1).fires("output-removed", "block", "`label`");
    }
    world.repo.run(&["doctor"]).arm(&world.arm).output().stdout_has("which its template lacks");

    world.repo.write(CONFIG, config(&STACKS.replace("output: label", "output: tag")));
    world.push().exits(0).counts_deletes(0);
}

#[test]
fn a_replay_selects_the_same_readers() {
    let world = linked_world("live");
    world.repo.write_json("platform.json", &platform("new")).write(".gitignore", "out\n").commit("Change");
    world.check(&["--base", "main", "--out", "out"]).output().exits(1);
    let replay = world.repo.run(&["check", "--base", "main", "--replay", "out", "--format", "json"]).output();
    assert_eq!(replay.exits(1).keys(), ["app", "platform"]);
}

#[test]
fn the_guard_previews_what_the_upstream_is_about_to_put_out() {
    let world = linked_world("merged");
    world.check(&["--all"]).output().exits(1).counts_deletes(1);
    world.check(&["--stack", "app"]).output().exits(0);
}

#[test]
fn an_output_that_azure_lacks_or_hides_is_never_guessed() {
    let world = linked_world(RUNTIME_VALUE);
    edit_app(&world);
    world.arm.set_outputs(&stack_id("platform"), json!({}));
    world.push().exits(3).stdout_has("deploy `platform` first");
    world.repo.run(&["settings", "app"]).arm(&world.arm).output().exits(2).stderr_has("deploy `platform` first");
    world.arm.set_outputs(&stack_id("platform"), json!({ "label": null }));
    world.run_again().exits(3).stdout_has("secure output");
}

#[test]
fn links_that_cannot_work_are_config_errors() {
    let world = linked_world("live");
    for (stacks, message) in [
        (STACKS.replace("stack: platform", "stack: platfrom"), "did you mean `platform`?"),
        (STACKS.replace("platform.json", "platform.json, depends-on: [app]"), "in a cycle"),
        (STACKS.replace("app.json", "app.json, parameters: { Suffix: x }"), "under both"),
        (STACKS.replace("{ stack: platform, output: label }", "platform.label"), "line 7"),
    ] {
        world.repo.write(CONFIG, config(&stacks)).run(&["affected", "--all"]).output().exits(2).stderr_has(message);
    }
}

#[test]
#[ignore = "needs Bicep"]
fn a_bicep_parameters_file_takes_outputs_of_any_type_also_offline() {
    let world = World::new();
    let app = "@minValue(2)\nparam count int\nparam place { name: string }\n@minLength(36)\nparam tenant string
resource site 'Microsoft.Web/sites@2024-04-01' = { name: place.name, location: 'westeurope', tags: { a: '${count}${tenant}' } }";
    let platform =
        "output count int = 3\noutput place object = { name: 'web' }\noutput tenant string = tenant().tenantId";
    let stacks = "stacks:
  - { name: platform, template-file: platform.bicep }
  - name: app
    parameters-file: app.bicepparam
    parameters-from: { count: { stack: platform }, place: { stack: platform }, tenant: { stack: platform } }";
    world.repo.write("app.bicep", app).write("app.bicepparam", "using 'app.bicep'").write("platform.bicep", platform);
    world.repo.write(CONFIG, config(stacks));
    let outputs = json!({ "count": 3, "place": { "name": "web" }, "tenant": "1".repeat(36) });
    world.arm.add_stack(&stack_id("platform"), [], Settings::default());
    world.arm.set_outputs(&stack_id("platform"), outputs.clone());
    world.arm.deploy(
        &stack_id("app"),
        &compile(world.repo.path().join("app.bicep")),
        outputs.clone(),
        Settings::default(),
    );
    world.start_change().write("app.bicep", app.replace("a:", "b:")).commit("Change");

    world.check(&["--base", "main"]).bicep().output().exits(0).stdout_has(&id(SITE, "web"));
    assert_eq!(world.sent_values("app"), outputs);
    let offline = world.repo.run(&["check", "--offline", "--base", "main", "--format", "json"]).bicep().output();
    offline.exits(0).counts_deletes(0);
}

fn plan_with_region(region: &str, other: bool) -> Value {
    let plan = resource(PLAN, "plan").with("properties", json!({ "geoRegion": region, "reserved": other }));
    platform(RUNTIME_VALUE).with("resources", json!([plan]))
}

fn start_again_from(world: &World, platform: &Value) {
    world.repo.switch("main").write_json("platform.json", platform).write(".gitignore", "out\n").commit("Start");
    world.repo.branch("second");
}

#[test]
fn an_output_changes_with_the_declared_property_that_it_reads_and_with_no_other() {
    let world = linked_world("live");
    start_again_from(&world, &plan_with_region("live", false));
    world.repo.write_json("platform.json", &plan_with_region("live", true)).commit("Edit a neighbour");
    assert_eq!(world.check(&["--base", "main"]).output().exits(0).keys(), ["platform"]);

    world.repo.write_json("platform.json", &plan_with_region("new", true)).commit("Edit the property");
    world.check(&["--base", "main"]).output().exits(1).counts_deletes(1);
    assert_eq!(world.sent_values("app"), json!({ "suffix": "new" }));
    world.check(&["--base", "main", "--offline"]).output().exits(1).counts_deletes(1);
}

#[test]
fn renaming_an_unknown_output_or_its_stacks_key_deletes_nothing() {
    let world = linked_world(RUNTIME_VALUE);
    let renamed = json!({ "tag": { "type": "string", "value": RUNTIME_VALUE } });
    world.repo.write_json("platform.json", &platform("").with("outputs", renamed));
    let stacks = STACKS.replace("stack: platform, output: label", "stack: core, output: tag");
    world.repo.write(CONFIG, config(&stacks.replace("{ name: platform", "{ key: core, name: platform")));
    world.push().exits(0).counts_deletes(0);
    world.check(&["--base", "main", "--offline"]).output().exits(0).counts_deletes(0);
}

#[test]
fn a_replay_refuses_a_result_that_was_made_with_an_old_output() {
    let world = linked_world("live");
    start_again_from(&world, &platform("live"));
    edit_app(&world);
    world.check(&["--base", "main", "--out", "out"]).output().exits(0);
    world.repo.write_json("platform.json", &platform("new")).commit("Change");
    world.check(&["--base", "main", "--stack", "platform", "--out", "out"]).output();
    let replay = || world.check(&["--base", "main", "--replay", "out"]).output();
    replay().exits(3).stdout_has("before a stack whose output it reads changed");

    world.check(&["--stack", "app", "--out", "out"]).output().exits(0);
    replay().exits(3).stdout_has("old value of an output");
}

#[test]
fn settings_withholds_an_output_that_holds_a_key_or_a_secure_parameter() {
    let listed = "[concat('a;', listKeys(resourceId('Microsoft.Web/serverfarms', 'plan'), '2024-01-01').primary)]";
    for value in [listed, "[parameters('pw')]"] {
        let world = linked_world("live");
        let secure = json!({ "pw": { "type": "securestring", "defaultValue": "Zq8vLm3TxW9pKd" } });
        world.repo.write_json("platform.json", &platform(value).with("parameters", secure));
        world.arm.set_outputs(&stack_id("platform"), json!({ "label": "Zq8vLm3TxW9pKd" }));
        let settings = world.repo.run(&["settings", "app"]).arm(&world.arm).output();
        settings.exits(0).stderr_has("`parameters.suffix` is withheld");
        assert!(!settings.stdout.contains("Zq8v"));
    }
}
