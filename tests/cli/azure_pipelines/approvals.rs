//! Who can approve in Azure Repos, and for how long it holds.

use super::{keeping, keeping_under};
use crate::{
    standins::{
        azure_devops::{self, AUTHOR, BUILD_SERVICE},
        faults::{Fault, When},
    },
    support::{
        outcome::Outcome,
        pipelines::Pipeline,
        world::{CONFIG, PULL, config, sites, stacks},
    },
};

const RITA: &str = "rita@contoso.example";
const OLAF: &str = "olaf@contoso.example";
const NOT_AMONG: &str = "not among those who may approve";

/// `b` and `c` are deleted, Rita is a required reviewer, and the command is the one that the blocked run printed.
fn blocked(more_config: &str) -> (Pipeline, String) {
    let pipeline = keeping_under(more_config, &["a"]);
    let command = pipeline.validate().exits(1).approval_command();
    pipeline.devops.add_reviewer(PULL, RITA, true);
    (pipeline, command)
}

fn approved() -> Pipeline {
    let (pipeline, command) = blocked("");
    pipeline.devops.add_thread(PULL, RITA, &command);
    pipeline
}

fn run_again(pipeline: &Pipeline) -> Outcome {
    pipeline.validation(&pipeline.repo.azure_pull_request(&pipeline.devops, PULL)).output()
}

#[test]
fn a_required_reviewers_reply_clears_the_block_and_closes_the_thread() {
    let (pipeline, command) = blocked("");
    pipeline.devops.reply(PULL, pipeline.thread().id, RITA, &format!("Intended.\n{command}"));
    run_again(&pipeline).exits(0);
    let thread = pipeline.thread();
    assert!(thread.status == "closed" && thread.text.contains(&format!("**Approved** by `{RITA}`")), "{thread:?}");
    assert_eq!(pipeline.states(), ["failed", "succeeded"]);
}

#[test]
fn an_optional_reviewer_or_a_passer_by_does_not_approve() {
    let (pipeline, command) = blocked("");
    pipeline.devops.add_reviewer(PULL, OLAF, false);
    pipeline.devops.add_thread(PULL, OLAF, &command);
    pipeline.devops.add_thread(PULL, "rita@elsewhere.example", &command);
    run_again(&pipeline).exits(1).stdout_has(NOT_AMONG);
}

#[test]
fn a_vote_for_a_group_counts_only_if_the_group_is_required() {
    let (pipeline, command) = blocked("");
    for (person, group, required, code) in [(OLAF, "[Shop]\\All", false, 1), ("gus", "[Shop]\\Owners", true, 0)] {
        pipeline.devops.add_reviewer(PULL, group, required);
        pipeline.devops.vote_for_group(PULL, person, group);
        pipeline.devops.add_thread(PULL, person, &command);
        run_again(&pipeline).exits(code);
    }
}

#[test]
fn the_author_approves_only_where_the_base_allows_it() {
    for (gate, code) in [("", 1), ("gate: { approval: { allow-author: true } }", 0)] {
        let (pipeline, command) = blocked(gate);
        pipeline.devops.add_reviewer(PULL, AUTHOR, true);
        pipeline.devops.add_thread(PULL, AUTHOR, &command);
        assert_eq!(run_again(&pipeline).exits(code).stdout.contains("the pull request's author"), code == 1);
    }
}

#[test]
fn a_list_of_approvers_shuts_out_required_reviewers_and_takes_names_or_ids() {
    let id = azure_devops::identity(OLAF)["id"].as_str().unwrap().to_uppercase();
    for (approver, code) in [("Olaf@Contoso.example", 0), (&id, 0), ("olaf", 1)] {
        let (pipeline, command) = blocked(&format!("gate: {{ approval: {{ approvers: ['{approver}'] }} }}"));
        pipeline.devops.add_thread(PULL, RITA, &command);
        run_again(&pipeline).exits(1).stdout_has(NOT_AMONG);
        pipeline.devops.add_thread(PULL, OLAF, &command);
        run_again(&pipeline).exits(code);
    }
}

#[test]
fn a_change_cannot_name_its_own_approver() {
    let (pipeline, command) = blocked("");
    pipeline
        .repo
        .write(CONFIG, config(&format!("{}gate: {{ approval: {{ approvers: [{OLAF}] }} }}", stacks(&["app"]))));
    pipeline.devops.add_thread(PULL, OLAF, &command);
    pipeline.validate().exits(1).stdout_has(NOT_AMONG);
}

#[test]
fn an_edited_deleted_quoted_or_system_comment_does_not_approve() {
    let (pipeline, command) = blocked("");
    let devops = &pipeline.devops;
    devops.edit_comment(PULL, devops.add_thread(PULL, RITA, "Looking"), &command);
    devops.delete_comment(PULL, devops.add_thread(PULL, RITA, &command));
    devops.add_thread(PULL, RITA, &format!("> {command}\n\n```\n{command}\n```"));
    for (field, value) in [("commentType", "system".into()), ("isDeleted", serde_json::Value::Bool(true))] {
        devops.change_thread(PULL, devops.add_thread(PULL, RITA, &command), |thread, _| {
            thread["comments"][0][field] = value
        });
    }
    run_again(&pipeline).exits(1).stdout_has("it was edited");

    // A like moves the time of the last update, but not that of the content.
    let liked = devops.add_thread(PULL, RITA, &command);
    devops.change_thread(PULL, liked, |thread, time| thread["comments"][0]["lastUpdatedDate"] = time.into());
    run_again(&pipeline).exits(0);
}

#[test]
fn no_identity_that_a_pipeline_can_write_as_approves() {
    let (pipeline, command) = blocked("");
    for service in [BUILD_SERVICE, "Project Collection Build Service (contoso)"] {
        pipeline.devops.add_reviewer(PULL, service, true);
        pipeline.devops.add_thread(PULL, service, &command);
    }
    pipeline.devops.add_thread(PULL, RITA, &command);
    let checkout = pipeline.open();
    let as_rita = pipeline.validation(&checkout).env("SYSTEM_ACCESSTOKEN", azure_devops::user_token(RITA));
    as_rita.output().exits(1).stdout_has("a service or a deleted account wrote it").stdout_has("owns this run's token");
}

#[test]
fn it_survives_a_rebase() {
    let pipeline = approved();
    pipeline.repo.switch("main").write("README.md", "Later").commit("Move on");
    pipeline.repo.switch("change").git(&["rebase", "--quiet", "main"]);
    run_again(&pipeline).exits(0);
}

#[test]
fn it_covers_one_delete_fewer_but_not_one_swapped() {
    let pipeline = approved();
    pipeline.repo.write_json("app.json", &sites(&["a", "b"]));
    pipeline.validate().exits(0).counts_deletes(1);
    pipeline.repo.write_json("app.json", &sites(&["b"]));
    pipeline.validate().exits(1).counts_deletes(2).stdout_has("less than is blocked now");
    assert_eq!(pipeline.thread().status, "active");
}

#[test]
fn it_outlasts_an_incomplete_run_which_it_does_not_clear() {
    let pipeline = approved();
    pipeline.repo.write("app.json", "{ broken");
    pipeline.validate().exits(3);
    pipeline.repo.write_json("app.json", &sites(&["a", "b"]));
    pipeline.validate().exits(0);
    assert_eq!(pipeline.states(), ["failed", "error", "succeeded"]);
}

#[test]
fn editing_our_comment_does_not_widen_it() {
    let (pipeline, command) = blocked("");
    pipeline.devops.add_thread(PULL, RITA, &command);
    pipeline.repo.write_json("app.json", &sites(&[]));
    let wider = pipeline.validate().exits(1).approval_command();
    let code = |command: &str| command.rsplit(' ').next().unwrap().to_owned();
    let thread = pipeline.thread();
    assert!(thread.text.contains(&format!("{}=", code(&wider))));
    let tampered = thread.text.replace(&code(&command), "gone").replace(&code(&wider), &code(&command));
    pipeline.devops.edit_comment(PULL, thread.id, &format!("{tampered}\n\n{wider}"));
    run_again(&pipeline).exits(1);
}

fn guard(pipeline: &Pipeline, arguments: &[&str]) -> Outcome {
    let checkout = pipeline.repo.checkout("HEAD", 1);
    let run = checkout.run(&["check", "--format", "json", "--stack", "app"]).args(arguments).arm(&pipeline.arm);
    run.azure_pipelines(&pipeline.devops, &checkout, "IndividualCI").output()
}

#[test]
fn the_deploy_guard_honours_only_what_was_merged_into_its_branch_since_the_last_deploy() {
    let pipeline = approved();
    let (devops, head) = (&pipeline.devops, pipeline.repo.sha("HEAD"));
    guard(&pipeline, &[]).exits(1);

    // The stack was deployed on the first of September. An older server ignores the time that we ask for.
    devops.complete_pull(PULL, "2026-08-31T09:00:00.1234567Z");
    guard(&pipeline, &[]).exits(1);
    devops.set_newest_api_version(7.0);
    let older_server = ["--azure-devops-api-version", "7.0"];
    guard(&pipeline, &older_server).exits(1);

    devops.complete_pull(PULL, "2026-09-02T09:00:00.1234567Z");
    devops.set_page_size(2);
    for later in 8..12 {
        devops.open_pull(later, ("main", &head), &head);
        devops.complete_pull(later, "2026-09-03T09:00:00Z");
    }
    devops.clear_requests();
    guard(&pipeline, &older_server).exits(0).stdout_has(RITA);
    assert!(devops.requests().iter().all(|request| request.method == "GET"));

    devops.open_pull(PULL, ("release", &head), &head);
    guard(&pipeline, &older_server).exits(1);
}

#[test]
fn the_deploy_guard_takes_a_code_and_is_incomplete_when_approvals_cannot_be_read() {
    let pipeline = keeping(&["a"]);
    let command = pipeline.validate().approval_command();
    pipeline.devops.fault(When::any().always(), Fault::Status(503));
    guard(&pipeline, &[]).exits(3).stdout_has("approvals could not be read");
    guard(&pipeline, &["--approve", &command]).exits(0);
}

#[test]
fn on_a_tag_the_deploy_guard_honours_only_the_default_branch_and_what_the_tag_contains() {
    let pipeline = approved();
    pipeline.devops.complete_pull(PULL, "2026-09-02T09:00:00Z");
    let on_tag = || {
        let run = pipeline.check(&["--all"]).azure_pipelines(&pipeline.devops, &pipeline.repo, "Manual");
        run.env("BUILD_SOURCEBRANCH", "refs/tags/v1").output()
    };
    on_tag().exits(0);
    let head = pipeline.repo.sha("HEAD");
    pipeline.devops.open_pull(PULL, ("release", &head), &head);
    on_tag().exits(0);
    let elsewhere = pipeline.repo.branch("scratch").write("README.md", "Elsewhere").commit("Not tagged");
    pipeline.repo.switch("change");
    pipeline.devops.open_pull(PULL, ("scratch", &head), &elsewhere);
    on_tag().exits(1);
}

#[test]
fn the_deploy_guard_knows_a_new_stack_in_the_push_that_adds_it() {
    let pipeline = keeping(&["a", "b", "c"]);
    pipeline.repo.write_json("new.json", &sites(&["n"])).write(CONFIG, config(&stacks(&["app", "new"]))).commit("Add");
    let guard = |reason| {
        let checkout = pipeline.repo.checkout("HEAD", 2);
        let run = checkout.run(&["check", "--format", "json", "--all"]).arm(&pipeline.arm);
        run.azure_pipelines(&pipeline.devops, &checkout, reason).output()
    };
    assert_eq!(guard("IndividualCI").exits(0).fires("stack-missing", "warn", "It is new").keys(), ["app", "new"]);
    guard("Manual").exits(1).fires("stack-missing", "block", "");
}
