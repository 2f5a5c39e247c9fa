//! Stacks that Azure can't preview until their upstream is deployed.

use super::*;
use crate::{
    standins::arm::ids,
    support::{
        templates::subscription_template,
        world::{sites, stacks},
    },
};

/// The change adds the group `rg-new` to the stack `groups`, and adds the stack `app` with these keys.
fn world_with_new_stack(app_keys: &str) -> World {
    let world = World::new();
    let groups = "stacks:\n  - { name: groups, scope: subscription, template-file: groups.json }\n";
    let scope = format!("/subscriptions/{}", ids::SUBSCRIPTION);
    world.arm.add_stack(&ids::stack(&scope, "groups"), [], Settings::default());
    world.repo.write_json("groups.json", &subscription_template([])).write(CONFIG, config(groups));
    world.start_change().write_json("groups.json", &subscription_template([resource(ids::GROUP_TYPE, "rg-new")]));
    let app = format!("{groups}  - {{ name: app, template-file: app.json, {app_keys} }}");
    world.repo.write_json("app.json", &sites(&["web"])).write(CONFIG, config(&app));
    world
}

#[test]
fn a_new_stack_in_a_group_that_its_upstream_creates_is_shown_from_its_template() {
    let world = world_with_new_stack("resource-group-name: rg-new, depends-on: [groups]");
    let outcome = world.push();
    outcome.exits(0).is_silent_on("stack-missing").stdout_has("`groups` has yet to create `rg-new`");
    assert_eq!(outcome.stack("app")["changes"][0]["name"], "web");
    assert_eq!(outcome.stack("app")["offline"], true);
}

#[test]
fn another_missing_group_is_not_excused() {
    for keys in ["resource-group-name: rg-typo, depends-on: [groups]", "resource-group-name: rg-new"] {
        let outcome = world_with_new_stack(keys).push();
        outcome.fires("stack-missing", "warn", "no resource group").never_shows("has yet to create");
    }
}

#[test]
fn a_deployed_stack_that_waits_is_shown_and_leaves_the_run_incomplete() {
    let world = World::new();
    world.deployed("platform", &template([])).deployed("app", &sites(&["web"]));
    let app = "  - { name: app, template-file: app.json, depends-on: [platform] }";
    world.repo.write(CONFIG, config(&(stacks(&["platform"]) + app)));
    world.start_change().write_json("platform.json", &platform("")).write_json("app.json", &sites(&["other"]));
    let message = "The Resource 'Microsoft.Web/serverfarms/plan' under resource group 'rg' was not found.";
    world.arm.fail(&stack_id("app"), json!({ "code": "ResourceNotFound", "message": message }));
    world.push().exits(3).stdout_has("`platform` has yet to create `plan`").counts_deletes(1);
}

#[test]
fn a_new_stack_that_reads_an_output_of_a_new_stack_is_never_sent_a_placeholder() {
    let world = World::new();
    world.repo.write(CONFIG, "stacks: []");
    world.start_change().write_json("platform.json", &platform(RUNTIME_VALUE)).write_json("app.json", &app());
    world.repo.write(CONFIG, config(STACKS));
    world.push().exits(0).stdout_has("`platform` has yet to be deployed with the output `label`");
    assert_eq!(world.arm.requests_to("PUT", "deploymentStacksWhatIfResults").len(), 1);
}
