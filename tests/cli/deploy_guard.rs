//! The check before a deploy, and the approvals that it honours.

use serde_json::json;

use crate::{
    approval::{MAINTAINER, approved, blocked},
    standins::{arm::Settings, github::AUTHOR},
    support::{
        outcome::Outcome,
        world::{CONFIG, PULL, World, config, sites, stack_id},
    },
};

fn hours_ago(hours: i64) -> String {
    (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours)).to_string()
}

/// Another pull request, by this person, that changes nothing and is merged into `branch` at `time`.
fn merge_other(world: &World, author: &str, branch: &str, time: &str) -> u64 {
    let (number, commit) = (PULL + 1, world.repo.sha("main"));
    world.github.open_pull(number, (branch, &commit), ("other", &commit));
    world.github.edit_pull(number, |pull| pull["user"]["login"] = author.into());
    world.github.merge_pull(number, time);
    number
}

fn on_main(world: &World, event: &str, arguments: &[&str]) -> Outcome {
    let payload =
        json!({ "ref": "refs/heads/main", "before": world.repo.sha("main^"), "after": world.repo.sha("main") });
    world
        .repo
        .checkout("main", 1)
        .run(&["check", "--format", "json"])
        .args(arguments)
        .arm(&world.arm)
        .github_event(&world.github, event, payload)
        .output()
}

fn merge(world: &World, time: &str) {
    world.repo.switch("main").git(&["merge", "--quiet", "--no-ff", "--message", "Merge", "change"]);
    world.github.merge_pull(PULL, time);
}

#[test]
fn the_deploy_guard_stops_an_unapproved_delete_on_every_later_push() {
    let (world, command) = blocked("");
    merge(&world, "2026-10-02T00:00:00Z");
    world.repo.write("README.md", "Unrelated").commit("Later");
    on_main(&world, "push", &["--all"]).exits(1).stdout_has("--approve");
    on_main(&world, "workflow_dispatch", &["--stack", "app", "--approve", "0123"])
        .exits(1)
        .stdout_has("is not the code");
    on_main(&world, "workflow_dispatch", &["--stack", "app", "--approve", &command]).exits(0);
}

#[test]
fn the_deploy_guard_honours_approvals_merged_since_the_last_deploy() {
    let world = approved();
    merge(&world, "2026-10-02T00:00:00Z");
    assert_eq!(on_main(&world, "push", &["--all"]).exits(0).json()["approval"]["approvers"][0]["pullRequest"], PULL);

    world.arm.deploy(
        &stack_id("app"),
        &sites(&["a", "b", "c"]),
        json!({}),
        Settings::default().last_modified("2026-10-03T00:00:00Z"),
    );
    on_main(&world, "push", &["--all"]).exits(1);
}

#[test]
fn a_failed_deploy_does_not_use_up_the_approval() {
    let world = approved();
    merge(&world, &hours_ago(2));
    let failed = Settings::default().last_modified(&hours_ago(1)).failed_resource(
        "/subscriptions/s/resourceGroups/rg",
        "Conflict",
        "Busy.",
    );
    world.arm.deploy(&stack_id("app"), &sites(&["a", "b", "c"]), json!({}), failed);
    on_main(&world, "push", &["--all"]).exits(0);
}

#[test]
fn an_author_cannot_approve_their_own_delete_on_someone_elses_merged_pull_request() {
    let (world, command) = blocked("");
    merge(&world, &hours_ago(2));
    let other = merge_other(&world, MAINTAINER, "main", &hours_ago(3));
    world.github.add_comment(PULL, AUTHOR, &command);
    world.github.add_comment(other, AUTHOR, &world.comment());
    world.github.add_comment(other, AUTHOR, &command);
    on_main(&world, "push", &["--all"])
        .exits(1)
        .stdout_has("in pull request 7 does not count: they are the pull request's author")
        .stdout_has("in pull request 8 does not count: it was given after the merge");

    world.github.grant("bystander", "write");
    world.github.add_comment(other, "bystander", &command);
    on_main(&world, "push", &["--all"]).exits(0);
}

#[test]
fn a_pull_request_that_was_merged_while_blocked_can_be_approved_afterwards() {
    let (world, command) = blocked("");
    merge(&world, &world.github.comments(PULL)[0].created_at);
    merge_other(&world, MAINTAINER, "main", &hours_ago(3));
    world.github.add_comment(PULL, MAINTAINER, &command);
    on_main(&world, "push", &["--all"]).exits(0);
}

#[test]
fn a_tag_honours_only_the_default_branch_and_what_it_contains() {
    let world = approved();
    merge(&world, &hours_ago(2));
    let on_tag = || {
        let push = json!({ "ref": "refs/tags/v1", "after": world.repo.sha("main") });
        world.check(&["--all"]).github_event(&world.github, "push", push).output()
    };
    on_tag().exits(0);
    let elsewhere = world.repo.branch("scratch").write("README.md", "Elsewhere").commit("Not tagged");
    world.repo.switch("main");
    for (branch, merge_commit, code) in [("release", world.repo.sha("main"), 0), ("scratch", elsewhere, 1)] {
        world.github.edit_pull(PULL, |pull| {
            (pull["base"]["ref"], pull["merge_commit_sha"]) = (branch.into(), merge_commit.into())
        });
        on_tag().exits(code);
    }
}

#[test]
fn another_stacks_old_deploy_does_not_stretch_the_thirty_days() {
    let world = World::new();
    let long_ago = Settings::default().last_modified(&hours_ago(200 * 24));
    let failed = long_ago.clone().failed_resource("/subscriptions/s/resourceGroups/rg", "Conflict", "Busy.");
    for (name, settings) in [("old", long_ago), ("failed", failed)] {
        world.arm.deploy(&stack_id(name), &sites(&[name]), json!({}), settings);
        world.repo.write_json(&format!("{name}.json"), &sites(&[name]));
    }
    world.repo.write(CONFIG, config("stacks: [{ name: '{app}', template-file: '{app}.json' }]"));
    world.start_change().write_json("old.json", &sites(&[])).write_json("failed.json", &sites(&[]));
    world.github.grant(MAINTAINER, "write");
    world.github.add_comment(PULL, MAINTAINER, &world.push().exits(1).approval_command());

    merge(&world, &hours_ago(31 * 24));
    on_main(&world, "push", &["--all"]).exits(1);
    on_main(&world, "push", &["--stack", "old"]).exits(0);
    world.github.merge_pull(PULL, &hours_ago(29 * 24));
    on_main(&world, "push", &["--all"]).exits(0);
}
