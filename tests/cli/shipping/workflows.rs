//! `examples/github`: what actionlint can't know.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{action::as_step, project_file};
use crate::support::{
    outcome::Outcome,
    repo::Repo,
    run::Run,
    world::{CONFIG, PULL, World, config, sites},
};

const ACTION: &str = "whatif-gate/whatif-gate@v0";

fn example(name: &str) -> Value {
    serde_saphyr::from_str(&project_file(&format!("examples/github/{name}.yml"))).unwrap()
}

#[test]
fn the_required_check_can_never_be_skipped() {
    for name in ["pull-request", "private-registry", "sharded"] {
        let workflow = example(name);
        // A change of base branch is `edited`.
        let on_pull_request = json!({ "types": ["opened", "synchronize", "reopened", "edited"] });
        assert_eq!(workflow["on"]["pull_request"], on_pull_request, "{name}");
        assert_eq!(workflow["on"].get("merge_group"), Some(&Value::Null), "{name}");
        let job = &workflow["jobs"]["what-if"];
        assert_eq!(job["if"].as_str(), job.get("needs").map(|_| "always()"), "{name}");
        let is_gate = |step: &&Value| {
            step["uses"] == ACTION || step["run"].as_str().is_some_and(|script| script.starts_with("whatif-gate check"))
        };
        let gate = job["steps"].as_array().unwrap().iter().find(is_gate).unwrap();
        assert!(gate["if"].is_null() && gate["continue-on-error"].is_null(), "{name}");
    }
}

/// The steps of a job that use our action.
fn our_steps(job: &Value) -> Vec<&Value> {
    job["steps"].as_array().unwrap().iter().filter(|step| step["uses"] == ACTION).collect()
}

/// Runs a step with its inputs as written. `stacks` stands for the matrix's, and any other expression is empty.
fn run_step(job: Run, step: &Value, stacks: &Value) -> Outcome {
    let value = |value: &Value| {
        let text = value.as_str().map_or(value.to_string(), str::to_owned).replace("${{ github.run_id }}", "1");
        match text.as_str() {
            "${{ matrix.stacks }}" => stacks.as_str().unwrap().to_owned(),
            expression if expression.starts_with("${{") => String::new(),
            _ => text,
        }
    };
    let with: BTreeMap<_, _> = step["with"].as_object().unwrap().iter().map(|(name, it)| (name, value(it))).collect();
    as_step(job, &Vec::from_iter(with.iter().map(|(name, value)| (name.as_str(), value.as_str())))).output()
}

fn matrix(outcome: &Outcome) -> Vec<Value> {
    let matrix: Value = serde_json::from_str(&outcome.exits(0).outputs()["matrix"]).unwrap();
    matrix["include"].as_array().unwrap().clone()
}

/// `dev/web` gains a site, and `prod/shop` loses one.
pub fn two_environments() -> World {
    let world = World::new();
    world.deployed("web", &sites(&["w"])).deployed("shop", &sites(&["a", "b"]));
    world.repo.write(
        CONFIG,
        config(
            "environments: { dev: {}, prod: {} }\nstacks:\n  - { name: web, template-file: web.json, environments: [dev] }\n  \
             - { name: shop, template-file: shop.json, environments: [prod] }",
        ),
    );
    world.start_change().write_json("web.json", &sites(&["w", "x"])).write_json("shop.json", &sites(&["a"]));
    world.repo.commit("Change");
    world
}

#[test]
fn the_sharded_workflow_gives_one_verdict_and_is_incomplete_without_a_shard() {
    let (world, jobs) = (two_environments(), &example("sharded")["jobs"]);
    let fresh = || world.repo.pull_request(&world.github, PULL);
    let job = |checkout: &Repo| checkout.run(&[]).pull_request(&world.github, PULL);
    let shards = matrix(&run_step(job(&fresh()), our_steps(&jobs["affected"])[0], &Value::Null));
    assert_eq!(Vec::from_iter(shards.iter().map(|shard| &shard["name"])), ["dev", "prod"]);

    let merging = fresh();
    for (index, (shard, verdict)) in shards.iter().zip(["incomplete", "blocked"]).enumerate() {
        let checkout = fresh();
        run_step(job(&checkout).arm(&world.arm), our_steps(&jobs["preview"])[0], &shard["stacks"]);
        assert_eq!(world.github.comments(PULL).len(), index, "a shard posts nothing");
        std::fs::create_dir_all(merging.path().join("shards-1")).unwrap();
        std::fs::rename(checkout.path().join("shard-1"), merging.path().join(format!("shards-1/shard-{index}")))
            .unwrap();

        let merged = run_step(job(&merging), our_steps(&jobs["what-if"])[0], &Value::Null);
        assert_eq!(merged.outputs()["verdict"], verdict, "{merged}");
        assert!(merged.stray_requests.is_empty());
    }
    assert!(world.comment().contains("Blocked: 1 delete in `prod/shop`"));
}

#[test]
fn the_deploy_workflow_blocks_a_delete_from_an_earlier_push_and_hands_on_the_settings() {
    let (world, jobs) = (two_environments(), &example("deploy")["jobs"]);
    let before = world.repo.sha("HEAD");
    let after = world.repo.write("README.md", "Unrelated").commit("Later");
    let push = json!({ "before": before, "after": after, "ref": "refs/heads/main" });
    let job = || world.repo.run(&[]).arm(&world.arm).github_event(&world.github, "push", push.clone());
    let guard = our_steps(&jobs["guard"]);
    let jobs = &example("deploy-wave")["jobs"];

    assert_eq!(run_step(job(), guard[0], &Value::Null).exits(1).outputs()["stacks"], r#"["prod/shop"]"#);

    let stacks = matrix(&run_step(job(), guard[1], &Value::Null));
    let settings = run_step(job(), our_steps(&jobs["deploy"])[0], &stacks[0]["stacks"]).exits(0).outputs();
    assert_eq!([&settings["name"], &settings["action-on-unmanage-resources"]], ["shop", "delete"]);
    let deploy = jobs["deploy"]["steps"].as_array().unwrap().last().unwrap()["with"].as_object().unwrap();
    for (input, value) in deploy.iter().filter(|(input, _)| *input != "operation") {
        assert_eq!(*value, format!("${{{{ steps.settings.outputs.{input} }}}}"));
        assert!(settings.contains_key(input), "{input}");
    }

    let with_secret = "shop.json, parameters: { password: '${GIVEN}' },";
    world.repo.write(CONFIG, world.repo.read(CONFIG).replace("shop.json,", with_secret));
    let lacking = run_step(job().env("GIVEN", "quiet-otter"), our_steps(&jobs["deploy"])[0], &stacks[0]["stacks"]);
    assert!(lacking.exits(2).stderr_has("`parameters.password` is withheld").outputs().is_empty());
}

#[test]
#[ignore = "needs jq"]
fn the_deploy_workflow_has_a_job_for_each_wave_that_waits_for_the_one_before() {
    let jobs = &example("deploy")["jobs"];
    let script = jobs["guard"]["steps"].as_array().unwrap().last().unwrap()["run"].as_str().unwrap();
    let split = |waves: &[usize]| {
        let matrix = json!({ "include": Value::from_iter(waves.iter().map(|wave| json!({ "wave": wave }))) });
        let folder = Repo::without_git();
        let run = folder.run(&[]).env("MATRIX", matrix.to_string()).env_file("GITHUB_OUTPUT", "");
        run.replace_command(|job, _| {
            let mut bash = std::process::Command::new("bash");
            bash.args(["-ec", script]).envs(super::variables_of(job));
            bash
        })
        .output()
    };
    let expected = r#"[{"include":[{"wave":1},{"wave":1}]},{"include":[{"wave":2}]}]"#;
    assert_eq!(split(&[1, 1, 2]).exits(0).outputs()["waves"], expected);
    split(&[1, 2, 3, 4, 5]).exits(1).stdout_has("more than 4 waves");
    for wave in 2..=4 {
        assert_eq!(jobs[format!("wave-{wave}")]["needs"], json!(["guard", format!("wave-{}", wave - 1)]));
    }
}
