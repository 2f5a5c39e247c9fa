//! Which stacks a change affects.

use serde_json::json;

use crate::{
    standins::github,
    support::{
        outcome::Outcome,
        repo::Repo,
        world::{CONFIG, PULL, World, config, sites},
    },
};

const TWO_STACKS: &str = "stacks:
  - { name: one, parameters-file: one/prod.bicepparam }
  - { name: two, template-file: two/main.bicep, parameters-file: two/values.json, watch: [scripts/**] }";

fn write_stacks(repo: &Repo, folder: &str) {
    for (path, content) in [
        (CONFIG, config(TWO_STACKS).as_str()),
        ("one/prod.bicepparam", "using 'main.bicep'"),
        ("one/main.bicep", "module m '../modules/größe.bicep' = {}"),
        ("modules/größe.bicep", "var text = loadTextContent('script.sh')"),
        ("modules/script.sh", "echo"),
        ("two/main.bicep", "// module m '../modules/größe.bicep' = {}"),
        ("two/values.json", "{}"),
    ] {
        repo.write(&format!("{folder}{path}"), content);
    }
}

fn changed_world() -> World {
    let world = World::new();
    write_stacks(&world.repo, "");
    world.start_change();
    world
}

fn affected(repo: &Repo, arguments: &[&str]) -> Outcome {
    repo.run(&["affected", "--format", "json"]).args(arguments).output()
}

fn affected_in_pull_request(world: &World) -> Outcome {
    world.repo.commit("Change");
    world
        .repo
        .pull_request(&world.github, PULL)
        .run(&["affected", "--format", "json"])
        .pull_request(&world.github, PULL)
        .output()
}

#[test]
fn a_stack_is_affected_by_exactly_the_files_that_it_reads() {
    let world = changed_world();
    for (path, expected) in [
        ("modules/script.sh", vec!["one"]),
        ("modules/größe.bicep", vec!["one"]),
        ("modules/bicepconfig.json", vec!["one"]),
        ("two/values.json", vec!["two"]),
        ("scripts/deep/seed.sql", vec!["two"]),
        ("bicepconfig.json", vec!["one", "two"]),
        ("README.md", vec![]),
    ] {
        assert_eq!(affected(&world.repo, &["--changed", path]).exits(0).keys(), expected, "{path}");
    }
    let one = affected(&world.repo, &["--changed", "modules/script.sh"]).stack("one");
    assert_eq!(one["because"], json!(["modules/script.sh"]));
    assert_eq!(
        one["files"],
        json!(["modules/größe.bicep", "modules/script.sh", "one/main.bicep", "one/prod.bicepparam"])
    );
}

#[test]
fn locally_uncommitted_and_untracked_files_count() {
    let world = changed_world();
    assert!(affected(&world.repo, &[]).keys().is_empty());
    world.repo.write("scripts/new.sh", "echo");
    assert_eq!(affected(&world.repo, &[]).keys(), ["two"]);
    world.repo.write("modules/größe.bicep", "");
    assert_eq!(affected(&world.repo, &[]).keys(), ["one", "two"]);
}

#[test]
fn a_renamed_file_counts_under_its_old_name_in_git_and_through_the_api() {
    let world = changed_world();
    world.repo.rename("modules/größe.bicep", "modules/size.bicep");
    assert_eq!(affected_in_pull_request(&world).stack("one")["because"], json!(["modules/größe.bicep"]));
    assert_eq!(affected(&world.repo, &[]).stack("one")["because"], json!(["modules/größe.bicep"]));
}

#[test]
fn only_the_stack_whose_settings_change_is_affected() {
    let world = changed_world();
    world.repo.write(
        CONFIG,
        format!(
            "# A comment\n{}",
            config(&TWO_STACKS.replace("name: two,", "name: two, deny-settings-mode: denyDelete,"))
        ),
    );
    let outcome = affected_in_pull_request(&world);
    assert_eq!(outcome.keys(), ["two"]);
    assert_eq!(outcome.stack("two")["because"], json!(["its settings changed"]));
}

#[test]
fn a_retargeted_symlink_and_a_submodule_bump_affect_their_readers() {
    let world = World::new();
    write_stacks(&world.repo, "");
    world
        .repo
        .write("one/main.bicep", "module m '../current/m.bicep' = {}")
        .write("v1/m.bicep", "")
        .write("v2/m.bicep", "")
        .symlink("current", "v1");
    world.repo.write("two/main.bicep", "module m '../vendor/m.bicep' = {}").write("vendor/m.bicep", "");
    let in_submodule = |arguments: &[&str]| world.repo.git(&[&["-C", "vendor"], arguments].concat());
    in_submodule(&["init", "--quiet"]);
    in_submodule(&["commit", "--quiet", "--allow-empty", "--message", "First"]);
    world.start_change();

    world.repo.remove("current").symlink("current", "v2").commit("Retarget");
    assert_eq!(affected(&world.repo, &[]).stack("one")["because"], json!(["current"]));
    in_submodule(&["commit", "--quiet", "--allow-empty", "--message", "Second"]);
    world.repo.commit("Bump");
    assert_eq!(affected(&world.repo, &["--base", "HEAD^"]).stack("two")["because"], json!(["vendor"]));
}

#[test]
fn a_config_in_a_subfolder_works_from_anywhere() {
    let world = World::new();
    write_stacks(&world.repo, "infra/");
    world.start_change().write("infra/modules/script.sh", "changed");
    assert_eq!(affected(&world.repo, &["--config", "infra/whatif-gate.yaml"]).keys(), ["one"]);
    assert_eq!(affected(&world.repo, &["-C", "infra"]).keys(), ["one"]);
    assert_eq!(
        affected(&world.repo, &["-C", "infra/two", "--config", "../whatif-gate.yaml", "--changed", "values.json"])
            .keys(),
        ["two"]
    );
}

#[test]
fn a_path_that_cannot_be_worked_out_affects_the_stack_and_says_why() {
    let world = changed_world();
    world
        .repo
        .write("two/main.bicep", "import { file } from 'names.bicep'\nvar text = loadTextContent(file)")
        .write("two/names.bicep", "");
    let outcome = affected(&world.repo, &["--changed", "README.md"]);
    assert_eq!(outcome.keys(), ["two"]);
    outcome.stdout_has("`two/main.bicep:2`: the path given to loadTextContent");
}

#[test]
fn every_stack_runs_when_the_list_of_files_may_be_incomplete() {
    let world = changed_world();
    world.repo.write("README.md", "Hello");
    assert!(affected_in_pull_request(&world).keys().is_empty());

    let full_page = (0..100).map(|index| json!({ "filename": format!("{index}.txt"), "status": "added" })).collect();
    let page = || crate::standins::message::Reply::json(200, &serde_json::Value::Array(Vec::clone(&full_page)));
    world.github.on("GET", "/files", 29, page().header("link", r#"<next>; rel="next""#));
    world.github.on("GET", "/files", 1, page());
    let capped = affected_in_pull_request(&world);
    assert_eq!(capped.stderr_has("GitHub lists at most 3000 files").keys(), ["one", "two"]);

    world.github.on("GET", "/files", 1, github::error(403, "Resource not accessible by integration"));
    assert_eq!(affected_in_pull_request(&world).stderr_has("may be incomplete").keys(), ["one", "two"]);
}

#[test]
fn flags_select_by_key_and_name_the_nearest_when_mistyped() {
    let world = changed_world();
    assert_eq!(affected(&world.repo, &["--stack", "two"]).keys(), ["two"]);
    assert_eq!(affected(&world.repo, &["--all"]).keys(), ["one", "two"]);
    assert!(affected(&world.repo, &["--stack", "two", "--base", "main"]).keys().is_empty());
    affected(&world.repo, &["--stack", "twoo"]).exits(2).stderr_has("did you mean `two`?");
    affected(&world.repo, &["--changed", "two/mian.bicep"]).stderr_has("`two/mian.bicep`, which is not there");
    affected(&world.repo, &["--base", "nowhere"]).exits(2).stderr_has("no commit `nowhere`");
}

#[test]
fn a_checkout_without_the_change_is_never_a_pass() {
    let world = World::with_app("");
    world.repo.write_json("app.json", &sites(&[])).commit("Drop");
    world.repo.pull_request(&world.github, PULL);
    let wrong = world.repo.checkout("main", 1);
    let run = wrong
        .run(&["check"])
        .arm(&world.arm)
        .pull_request(&world.github, PULL)
        .env("GITHUB_SHA", world.repo.sha("refs/pull/7/merge"));
    run.output().exits(3).stdout_has("does not contain the change's head");
}

#[test]
fn a_branch_behind_its_base_is_told_so_and_only_its_own_changes_select() {
    let world = World::with_two_stacks();
    world.start_change().write_json("one.json", &sites(&["a", "c"])).commit("Change");
    world.repo.switch("main").write_json("two.json", &sites(&["b", "d"])).commit("Move on");
    world.repo.switch("change");
    assert_eq!(affected(&world.repo, &[]).stderr_has("behind its base").keys(), ["one"]);
}

#[test]
fn one_stack_from_flags_is_affected_by_its_files_and_by_the_workflow() {
    let world = changed_world();
    let flags = [
        "--name",
        "solo",
        "--template-file",
        "two/main.bicep",
        "--subscription-id",
        "s",
        "--resource-group-name",
        "rg",
        "--action-on-unmanage",
        "deleteAll",
    ];
    assert!(affected(&world.repo, &flags).exits(0).keys().is_empty());
    world.repo.write(".github/workflows/preview.yml", "name: changed");
    assert_eq!(affected(&world.repo, &flags).keys(), ["solo"]);
}
