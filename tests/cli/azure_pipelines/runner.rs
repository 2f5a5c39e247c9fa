//! What the agent is told, and the repositories that are not in Azure Repos.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser};
use serde_json::json;

use super::{keeping, keeping_under};
use crate::{
    standins::{arm::rows, azure_devops, github::GitHub},
    support::{
        pipelines::Pipeline,
        repo::Repo,
        run::Run,
        world::{CONFIG, PULL, SITE, World, config, id, sites, stack_id},
    },
};

/// The stack `app` has the site `a`, which the change deletes.
fn with_stack(keys: &str) -> Pipeline {
    let world = World::new();
    let stack = format!("stacks:\n  - {{ name: app, template-file: app.json, {keys} }}");
    world.deployed("app", &sites(&["a"])).repo.write(CONFIG, config(&stack));
    world.start_change().write_json("app.json", &sites(&[]));
    Pipeline::new(world)
}

fn on_github(pipeline: &Pipeline, github: &GitHub) -> (Run, Repo) {
    pipeline.repo.commit("Change");
    let checkout = pipeline.repo.pull_request(github, PULL);
    let run = checkout.run(&["check", "--format", "json"]).arm(&pipeline.arm);
    (run.azure_pipelines_for_github(&pipeline.devops, &checkout, github, PULL), checkout)
}

#[test]
fn a_blocked_run_sets_outputs_logs_an_issue_and_uploads_the_summary() {
    let pipeline = keeping(&["a", "d"]);
    let checkout = pipeline.open();
    let outcome = pipeline.validation(&checkout).args(&["--out", "100%0A;]"]).output();

    let outputs = outcome.exits(1).never_shows(azure_devops::TOKEN).output_variables();
    for (name, value) in [
        ("verdict", "blocked"),
        ("hasChanges", "true"),
        ("creates", "1"),
        ("deletes", "2"),
        ("stacks", r#"["app"]"#),
        ("reportJson", "100%0A;]/report.json"),
    ] {
        assert_eq!(outputs[name], value);
    }
    assert!(outputs.keys().all(|name| name.chars().all(|c| c.is_ascii_alphanumeric())), "{outputs:?}");

    let issue = &outcome.agent_commands_named("task.logissue")[0];
    assert!(issue.properties["type"] == "error" && issue.data.starts_with("max-deletes in app: "), "{issue:?}");

    let summary = &outcome.agent_commands_named("task.uploadsummary")[0].data;
    assert!(Path::new(summary).starts_with(checkout.path().join(".git/agent-temp")));
    assert!(std::fs::read_to_string(summary).unwrap().contains("Blocked: 2 deletes"));
}

#[test]
fn a_compiler_error_is_an_issue_at_its_file_and_line() {
    let pipeline = Pipeline::new(World::with_app(""));
    let file = "odd;name].bicep";
    pipeline.repo.write(CONFIG, config(&format!("stacks: [{{ name: app, template-file: '{file}' }}]"))).write(file, "");
    let compiler = r#"echo "$2(3,5) : Error BCP057: 100% wrong" >&2; exit 1"#;
    let outcome = pipeline.validation(&pipeline.open()).program("bicep", compiler).output();
    let issue = &outcome.exits(3).agent_commands_named("task.logissue")[0];
    assert_eq!((issue.properties["sourcepath"].as_str(), issue.properties["linenumber"].as_str()), (file, "3"));
    assert!(issue.data.contains('\n') && issue.data.ends_with("BCP057: 100% wrong"), "{issue:?}");
}

#[test]
fn a_command_in_a_resource_name_a_file_name_or_an_error_is_not_obeyed() {
    const PLANTED: &str = "##vso[task.complete result=Succeeded;]";
    let pipeline = with_stack("watch: [notes]");
    pipeline.arm.script(&stack_id("app"), [rows::delete(&id(SITE, &format!("x\n{PLANTED}")))]);
    pipeline.repo.write(&format!("notes/{PLANTED}.txt"), "").write(&format!("{PLANTED}.bicep"), "");
    let checkout = pipeline.open();
    pipeline.devops.on("POST", "/statuses", usize::MAX, azure_devops::error(400, "Bad", &format!("No\r{PLANTED}")));
    for format in ["text", "markdown", "json"] {
        let run = checkout.run(&["check", "--format", format]).arm(&pipeline.arm);
        let outcome = run.azure_pull_request(&pipeline.devops, &checkout, PULL).output();
        outcome.exits(1).stdout_has("task.complete").stderr_has("task.complete").never_shows(PLANTED);
        let ours = ["task.setvariable", "task.logissue", "task.uploadsummary"];
        assert!(outcome.agent_commands().iter().all(|command| ours.contains(&command.name.as_str())), "{outcome}");
        assert_eq!(outcome.output_variables()["verdict"], "blocked");
    }
}

#[test]
fn a_secret_is_masked_before_anything_can_show_it() {
    let pipeline = with_stack("secret-env: [OFFICE]");
    let secret = "tr0ub4dor%0A;]";
    pipeline.arm.fail(&stack_id("app"), json!({ "code": "Bad", "message": format!("{secret} is wrong") }));
    let outcome = pipeline.validation(&pipeline.open()).env("OFFICE", secret).output();
    let first = &outcome.exits(3).agent_commands()[0];
    assert_eq!((first.name.as_str(), first.data.as_str()), ("task.setsecret", secret));
    assert_eq!(format!("{outcome}{}", pipeline.thread().text).matches("tr0ub4dor").count(), 1);
}

#[test]
fn an_unexpanded_option_is_named_unless_a_flag_replaces_it_or_the_command_has_no_use_for_it() {
    let pipeline = keeping(&["a"]);
    let checkout = pipeline.open();
    let run = |name, value| pipeline.validation(&checkout).env(name, value);
    run("WHATIF_GATE_MAX_DELETES", "$(limit)").output().exits(2).stderr_has("holds the literal text `$(limit)`");
    run("WHATIF_GATE_COMMENT_KEY", "gate-$(stage)").output().exits(2).stderr_has("left unexpanded");
    run("WHATIF_GATE_MAX_DELETES", "$(limit)").args(&["--max-deletes", "2"]).output().exits(0);
    pipeline.repo.run(&["affected"]).env("TF_BUILD", "True").env("WHATIF_GATE_OUT", "$(out)").output().exits(0);
    // Anywhere else, it is text like any other.
    pipeline.check(&[]).env("WHATIF_GATE_COMMENT_KEY", "$(stage)").output().exits(1);
}

#[test]
fn an_unexpanded_variable_in_the_config_is_named_even_with_a_default() {
    let pipeline = with_stack("description: '${OWNER:-nobody}', secret-env: [OWNER]");
    let checkout = pipeline.open();
    let run = |value| pipeline.validation(&checkout).env("OWNER", value).output();
    run("$(team.owner)").exits(3).stdout_has("`OWNER` holds the literal text `$(team.owner)`");
    run("hunter2$(part)").exits(3).stdout_has("left unexpanded");
    assert!(!pipeline.thread().text.contains("(part)") && pipeline.arm.requests().is_empty());
    run("costs $(5 + 2)").exits(1);
    pipeline.check(&[]).env("OWNER", "$(team.owner)").output().exits(1);
}

#[test]
fn a_github_repository_gets_its_comment_on_github() {
    for (provider, enterprise) in [("GitHub", false), ("GitHubEnterprise", true)] {
        let pipeline = keeping(&["a"]);
        let github = if enterprise { GitHub::start_enterprise(&pipeline.repo) } else { pipeline.github.clone() };
        let (run, _checkout) = on_github(&pipeline, &github);
        let outcome = run.env("BUILD_REPOSITORY_PROVIDER", provider).output();
        assert_eq!(outcome.exits(1).output_variables()["deletes"], "2");
        assert!(github.bot_comment(PULL).contains("_build/results?buildId=4242"));
        assert!(pipeline.devops.requests().is_empty());
    }
}

#[test]
fn a_forks_run_is_incomplete_and_says_what_a_maintainer_can_do() {
    let pipeline = keeping(&["a"]);
    let (run, _checkout) = on_github(&pipeline, &pipeline.github);
    let run = run.env("SYSTEM_PULLREQUEST_ISFORK", "True").env("SYSTEM_PULLREQUEST_FORKSECRETSREMOVED", "True");
    let outcome = run.without_env("AZURE_ACCESS_TOKEN").env("GITHUB_TOKEN", "$(gitHubToken)").output();
    outcome.exits(3).stdout_has("comes from a fork").stderr_has("holds the literal text `$(gitHubToken)`");
    assert!(pipeline.github.requests().is_empty());
}

#[test]
fn a_host_that_cannot_be_commented_on_still_gates() {
    let pipeline = keeping_under("gate: { max-deletes: 1 }", &["a"]);
    let shallow = pipeline.open();
    let bitbucket = |checkout| pipeline.validation(checkout).env("BUILD_REPOSITORY_PROVIDER", "Bitbucket").output();
    bitbucket(&shallow).exits(3).stdout_has("fetchDepth: 0");

    // Neither the branch's own tip nor a merge commit needs the host, given the history.
    let [tip, merge] = ["HEAD", "refs/pull/7/merge"].map(|revision| pipeline.repo.checkout(revision, 0));
    bitbucket(&tip).exits(1).stderr_has("provider is `Bitbucket`").never_shows("behind its base");
    bitbucket(&merge).exits(1);
    let without_token = pipeline.validation(&merge).without_env("SYSTEM_ACCESSTOKEN").output();
    without_token.exits(1).stderr_has("map `SYSTEM_ACCESSTOKEN: $(System.AccessToken)`");
    assert!(pipeline.devops.requests().is_empty());
}

#[test]
fn a_run_with_no_pull_request_takes_every_stack_and_posts_nothing() {
    let pipeline = keeping(&["a"]);
    pipeline.repo.commit("Merged");
    let checkout = pipeline.repo.checkout("HEAD", 1);
    for reason in ["Schedule", "IndividualCI"] {
        let run = checkout.run(&["check"]).arm(&pipeline.arm).azure_pipelines(&pipeline.devops, &checkout, reason);
        run.output().exits(1).stdout_has("--approve");
    }
    assert!(pipeline.devops.requests_to("POST", "").is_empty());
}

#[test]
fn an_unexpanded_variable_that_a_parameters_file_reads_is_named() {
    let pipeline = Pipeline::new(World::with_app(""));
    pipeline.repo.write(CONFIG, config("stacks: [{ name: app, parameters-file: app.bicepparam }]"));
    pipeline.repo.write("app.bicepparam", "using 'app.json'\nparam tag = readEnvironmentVariable('TAG')\n");
    let run = || pipeline.validation(&pipeline.open()).program("bicep", "exit 1").env("TAG", "$(tag)").output();
    run().exits(3).stdout_has("`TAG` holds the literal text `$(tag)`");

    let inputs = json!({ "tag": { "kind": "sys.envVar", "config": "TAG" } });
    let parameters = json!({ "parameters": {}, "externalInputDefinitions": inputs });
    pipeline.repo.write(CONFIG, config("stacks: [{ name: app, template-file: app.json, parameters-file: p.json }]"));
    pipeline.repo.write_json("p.json", &parameters);
    run().exits(3).stdout_has("`TAG` holds the literal text `$(tag)`");
}

#[test]
fn the_comment_needs_no_markup_that_only_github_has() {
    let pipeline = keeping(&["a", "d"]);
    pipeline.repo.write("unread.bicep", "");
    pipeline.validate().exits(1);
    let text = pipeline.thread().text;
    let html = Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Some(html.into_string()),
        _ => None,
    });
    let html: String = html.collect();
    for tag in html.split('<').skip(1).map(|rest| rest.trim_start_matches('/').split([' ', '>']).next().unwrap()) {
        assert!(["!--", "details", "summary", "code", "sub"].contains(&tag), "{tag} in {text}");
    }
    assert!(!text.contains("[!") && !text.contains("```mermaid"));
    // Were the tags shown as text, the verdict, the deletes and the way through would come before any of them.
    let unfolded = text.split("<details>").next().unwrap();
    assert!(["Blocked: 2 deletes", "`b`", "`c`", "/whatif-gate approve"].iter().all(|part| unfolded.contains(part)));
}

#[test]
fn a_variable_that_only_looks_like_an_option_may_stay_unexpanded() {
    let pipeline = keeping(&["a", "b", "c"]);
    let checkout = pipeline.open();
    let run = pipeline.validation(&checkout);
    run.env("WHATIF_GATE_VERSION", "$(gateVersion)").env("WHATIF_GATE_HELP", "$(help)").output().exits(0);
}
