//! Approvers for an environment or a stack, and teams and groups among them.

use serde_json::json;

use crate::{
    standins::{
        faults::{ALWAYS, Fault, When},
        github,
    },
    support::{
        outcome::Outcome,
        pipelines::Pipeline,
        world::{CONFIG, PULL, World, config, sites},
    },
};

const STACKS: &str = "stacks:
  - { name: web, template-file: web.json, environments: [dev] }
  - { name: db, template-file: db.json, environments: [prod] }";

fn with_prod_approvers(approvers: &str) -> String {
    config(&format!(
        "environments:\n  dev:\n  prod: {{ gate: {{ approval: {{ approvers: [{approvers}] }} }} }}\n{STACKS}"
    ))
}

/// The change deletes a site from `prod/db`, and everyone who is named here may write to the repository.
fn world(prod_approvers: &str) -> World {
    let world = World::new();
    world.deployed("web", &sites(&["w", "x"])).deployed("db", &sites(&["a", "b"]));
    world.repo.write(CONFIG, with_prod_approvers(prod_approvers));
    world.start_change().write_json("db.json", &sites(&["a"]));
    for login in ["dana", "walt", "invited"] {
        world.github.grant(login, "write");
    }
    world
}

fn run_as_app(world: &World) -> Outcome {
    world.run_again_with(|run| run.env("GITHUB_TOKEN", github::user_token("gate-app")))
}

#[test]
fn each_stack_needs_one_of_its_own_approvers_and_the_comment_names_them() {
    let world = world("dana");
    world.repo.write_json("web.json", &sites(&["w"]));
    let command = world.push().exits(1).approval_command();
    assert!(
        world.comment().contains("For `dev/web`, any maintainer must approve. For `prod/db`, `dana` must approve.")
    );

    world.github.add_comment(PULL, "walt", &command);
    let partly = world.run_again();
    partly.exits(1).never_shows("does not count").stdout_has("For `dev/web`, `walt` has approved.");
    assert_eq!(
        partly.json()["approval"]["required"][1],
        json!({ "stacks": ["prod/db"], "from": ["dana"], "givenBy": [] })
    );

    world.github.add_comment(PULL, "dana", &command);
    world.run_again().exits(0);
}

#[test]
fn anyone_approves_dev_where_only_dev_is_blocked() {
    let world = world("dana");
    world.repo.write_json("db.json", &sites(&["a", "b"])).write_json("web.json", &sites(&["w"]));
    world.github.add_comment(PULL, "walt", &world.push().exits(1).approval_command());
    world.run_again().exits(0);
}

#[test]
fn a_change_cannot_choose_its_own_approvers() {
    let in_dev = with_prod_approvers("dana").replace("[prod]", "[dev]");
    for edited in [with_prod_approvers("walt"), in_dev.clone(), in_dev.replace("name: db", "name: db, key: other")] {
        let world = world("dana");
        world.repo.write(CONFIG, edited);
        world.github.add_comment(PULL, "walt", &world.push().exits(1).approval_command());
        world.run_again().exits(1).stdout_has("not among those who may approve");
    }
}

#[test]
fn deleting_what_another_stack_manages_needs_that_stacks_approvers_too() {
    let world = world("dana");
    world.repo.switch("main");
    world.deployed("db", &sites(&["a", "x"])).repo.commit("Share a site");
    world.repo.branch("second").write_json("web.json", &sites(&["w"]));
    let outcome = world.push();
    world.github.add_comment(
        PULL,
        "walt",
        &outcome.fires("cross-stack-delete", "block", "`prod/db`").approval_command(),
    );
    world.run_again().exits(1).stdout_has("`dana` must approve");
}

#[test]
fn an_active_member_of_a_team_may_approve() {
    let world = world("'@contoso/Data'");
    world.github.add_to_team("contoso/data", "dana", "active");
    world.github.add_to_team("contoso/data", "invited", "pending");
    let command = world.push().exits(1).approval_command();
    for login in ["walt", "invited"] {
        world.github.add_comment(PULL, login, &command);
    }
    run_as_app(&world).exits(1).stdout_has("not among those who may approve").never_shows("Members: read");

    world.github.add_comment(PULL, "dana", &command);
    run_as_app(&world).exits(0);
    world.run_again().exits(1).stdout_has("the members of `@contoso/Data` can't be read").stdout_has("`Members: read`");
    world.github.fault(When::request("GET", "/orgs/").times(ALWAYS), Fault::Status(500));
    run_as_app(&world).exits(3);
}

#[test]
fn a_member_of_an_azure_devops_group_may_approve() {
    let pipeline = Pipeline::new(world(r"'[Shop]\Database Team'"));
    let command = pipeline.validate().exits(1).approval_command();
    let run_again = || pipeline.validation(&pipeline.repo.azure_pull_request(&pipeline.devops, PULL)).output();
    pipeline.devops.add_thread(PULL, "walt@contoso.example", &command);
    run_again().exits(1).stdout_has("finds no such group");

    pipeline.devops.add_to_group(r"[Shop]\Database Team", "dana@contoso.example");
    run_again().exits(1).stdout_has("not among those who may approve");
    pipeline.devops.add_thread(PULL, "dana@contoso.example", &command);
    run_again().exits(0);
    pipeline.devops.fault(When::request("GET", "_apis/identities").times(ALWAYS), Fault::Status(403));
    run_again().exits(1).stdout_has("`Identity (read)`");
}
