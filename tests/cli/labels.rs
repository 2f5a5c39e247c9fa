//! `--label`, on both hosts.

use crate::{
    approval::{MAINTAINER, blocked},
    standins::{azure_devops, github},
    support::{
        pipelines::Pipeline,
        world::{CONFIG, PULL, World, sites},
    },
};

#[test]
fn on_github_the_label_follows_the_outcome_and_leaves_the_others_alone() {
    let (world, command) = blocked("");
    assert!(world.github.labels(PULL).is_empty());
    world.github.add_label(PULL, "bug");
    let labels_after = |arguments: &[&str]| {
        world.run_again_with(|run| run.args(&["--label"]).args(arguments));
        world.github.labels(PULL).join(", ")
    };
    assert_eq!(labels_after(&["--dry-run"]), "bug");
    assert_eq!(labels_after(&[]), "bug, whatif-gate: blocked");
    world.github.add_comment(PULL, MAINTAINER, &command);
    assert_eq!(labels_after(&[]), "bug, whatif-gate: approved");

    world.repo.write_json("app.json", &sites(&["a", "b", "c", "d"])).commit("Add");
    assert_eq!(labels_after(&[]), "bug, whatif-gate: passed");
    assert_eq!(labels_after(&["--comment-key", "prod/db"]), "bug, whatif-gate: passed, whatif-gate (prod/db): passed");

    let config = world.repo.read(CONFIG);
    world.repo.write(CONFIG, "stacks: [").commit("Break");
    assert_eq!(labels_after(&[]), "bug, whatif-gate (prod/db): passed, whatif-gate: incomplete");
    world
        .repo
        .write(CONFIG, config)
        .write_json("app.json", &sites(&["a", "b", "c"]))
        .write("README.md", "")
        .commit("Undo");
    labels_after(&["--comment-key", "prod/db"]);
    assert_eq!(labels_after(&[]), "bug");
}

#[test]
fn in_azure_repos_the_old_label_goes_and_a_refusal_only_warns() {
    let pipeline = Pipeline::new(World::with_app(""));
    let validate = |names: &[&str], token: &str| {
        pipeline.repo.write_json("app.json", &sites(names));
        pipeline.validation(&pipeline.open()).env("WHATIF_GATE_LABEL", "true").env("SYSTEM_ACCESSTOKEN", token).output()
    };
    validate(&["a"], azure_devops::TOKEN).exits(1);
    validate(&["a", "b", "c", "d"], azure_devops::TOKEN).exits(0);
    assert_eq!(pipeline.devops.labels(PULL), ["whatif-gate: passed"]);
    validate(&["a"], azure_devops::READ_ONLY_TOKEN).exits(1).stderr_has("label could not be set");
}

#[test]
fn a_token_that_may_not_label_leaves_the_verdict_as_it_is() {
    let world = World::with_app("");
    world.repo.write_json("app.json", &sites(&["a", "b", "c", "d"]));
    let outcome = world.push_with(|run| run.args(&["--label"]).env("GITHUB_TOKEN", github::READ_ONLY_TOKEN));
    outcome.exits(0).stderr_has("label could not be set").stderr_has("`pull-requests: write`");
}
