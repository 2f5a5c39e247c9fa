//! Stacks that depend on each other.

mod outputs;
mod still_used;
mod waiting;

use serde_json::{Value, json};

use crate::{
    standins::arm::{Settings, rows::Row},
    support::{
        templates::{resource, template},
        world::{CONFIG, SITE, World, config, stack_id},
    },
};

const PLAN: &str = "Microsoft.Web/serverfarms";
const RUNTIME_VALUE: &str = "[reference(resourceId('Microsoft.Web/serverfarms', 'plan'), '2024-01-01').geoRegion]";
const STACKS: &str = "stacks:
  - { name: app, template-file: app.json, parameters-from: { suffix: { stack: platform, output: label } } }
  - { name: platform, template-file: platform.json }
";

/// The plan `plan`, and the output `label` with this value.
fn platform(label: &str) -> Value {
    template([resource(PLAN, "plan")]).with("outputs", json!({ "label": { "type": "string", "value": label } }))
}

/// A site that takes its name from the parameter `suffix`.
fn app() -> Value {
    let site = resource(SITE, "[concat('web-', parameters('suffix'))]");
    template([site]).with("parameters", json!({ "suffix": { "type": "string" } }))
}

/// Both stacks are deployed with the label `live`, whatever the template says. The world is on the branch `change`.
fn linked_world(label_in_template: &str) -> World {
    let world = World::new();
    world.deployed("platform", &platform(label_in_template));
    world.arm.set_outputs(&stack_id("platform"), json!({ "Label": "live" }));
    world.arm.deploy(&stack_id("app"), &app(), json!({ "suffix": "live" }), Settings::default());
    world.repo.write_json("app.json", &app()).write(CONFIG, config(STACKS));
    world.start_change();
    world
}
