//! The rule `still-used`.

use super::*;
use crate::support::world::id;

const PLAN_ID: &str = "resourceId('Microsoft.Web/serverfarms', 'plan')";

fn site_with(value: &str) -> Value {
    resource(SITE, "web").with("properties", json!({ "serverFarmId": value }))
}

/// The change removes the plan from the stack `platform`, and `app` has this template.
fn world_without_plan(app: &Value, app_keys: &str) -> World {
    let world = World::new();
    world.deployed("platform", &template([resource(PLAN, "plan"), resource(PLAN, "other")]));
    world.arm.add_stack(&stack_id("app"), [], Settings::default());
    let stacks = format!(
        "stacks:\n  - {{ name: platform, template-file: platform.json }}\n  - {{ name: app, template-file: app.json, {app_keys} }}"
    );
    world.repo.write_json("app.json", app).write(CONFIG, config(&stacks));
    world.start_change().write_json("platform.json", &template([resource(PLAN, "other")]));
    world
}

#[test]
fn a_dependent_that_is_not_selected_is_named_for_each_way_of_referring() {
    let existing = resource(PLAN, "plan").with("existing", json!(true));
    for (app, user) in [
        (template([site_with(&format!("[{PLAN_ID}]"))]), "`web` of `app`"),
        (template([site_with(&id(PLAN, "PLAN"))]), "`web` of `app`"),
        (template([site_with(&format!("[reference({PLAN_ID}, '2024-01-01').x]"))]), "`web` of `app`"),
        (
            template([]).with("languageVersion", json!("2.0")).with("resources", json!({ "plan": existing })),
            "the template of `app`",
        ),
    ] {
        let world = world_without_plan(&app, "depends-on: [platform]");
        let outcome = world.push();
        assert_eq!(
            outcome
                .fires("still-used", "warn", &format!("`plan` will be deleted, but it is still used by {user}"))
                .keys(),
            ["platform"]
        );
        let offline = world.repo.run(&["check", "--offline", "--base", "main", "--format", "json"]).output();
        offline.fires("still-used", "warn", user);
    }
}

#[test]
fn another_stack_counts_once_it_is_selected() {
    let world = world_without_plan(&template([site_with(&format!("[{PLAN_ID}]"))]), "");
    world.push().is_silent_on("still-used");
    world.run_again_with(|run| run.args(&["--all"])).fires("still-used", "warn", "`web` of `app`");
}

#[test]
fn a_reference_in_the_same_stack_counts_unless_it_goes_too() {
    let world = world_without_plan(&template([site_with(&id(PLAN, "plan-2"))]), "depends-on: [platform]");
    world.push().counts_deletes(1).is_silent_on("still-used");
    world.repo.write_json("platform.json", &template([resource(PLAN, "other"), site_with(&format!("[{PLAN_ID}]"))]));
    world.push().fires("still-used", "warn", "still used by `web`.");
}

#[test]
fn a_dependent_that_does_not_compile_is_noted() {
    world_without_plan(&json!({}), "depends-on: [platform]").push().fires("still-used", "note", "can't compile `app`");
}
