//! The packed task for Azure Pipelines, started as the agent starts it. `.ci/task` packs it and runs these.

use std::{collections::BTreeMap, path::Path, process::Command, time::Duration};

use serde_json::{Value, json};

use super::{project_file, variables_of, workflows::two_environments};
use crate::{
    standins::{
        arm::ids::SUBSCRIPTION,
        azure_devops::{self, CONNECTION, OIDC_SUBJECT},
        entra::{self, Entra},
    },
    support::{
        outcome::Outcome,
        pipelines::Pipeline,
        repo::Repo,
        run::Run,
        world::{CONFIG, PULL, World, config, sites},
    },
};

/// Gives the task each input's default unless `inputs` has the input, and the job's token as a connection.
fn as_task(job: Run, inputs: &Value) -> Run {
    let folder = std::env::var("WHATIF_GATE_TEST_TASK").expect("run this through .ci/task");
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(Path::new(&folder).join("task.json")).unwrap()).unwrap();
    let declared = manifest["inputs"].as_array().unwrap().iter();
    let mut values: BTreeMap<_, _> = declared.map(|it| (it["name"].as_str().unwrap(), &it["defaultValue"])).collect();
    for (name, value) in inputs.as_object().unwrap() {
        assert!(values.insert(name, value).is_some(), "the task has no input {name}");
    }

    let mut job = job.without_env("SYSTEM_ACCESSTOKEN");
    for (name, value) in values {
        job =
            job.env(&format!("INPUT_{}", name.to_uppercase()), value.as_str().map_or(value.to_string(), str::to_owned));
    }
    job.env("ENDPOINT_AUTH_PARAMETER_SYSTEMVSSCONNECTION_ACCESSTOKEN", azure_devops::TOKEN).replace_command(|job, _| {
        let mut node = Command::new("node");
        node.arg(Path::new(&folder).join(manifest["execution"]["Node24"]["target"].as_str().unwrap()));
        node.current_dir(job.get_current_dir().unwrap()).env_clear().envs(variables_of(job));
        node
    })
}

/// The stand-ins' addresses come only from the connection. Outside `unshare -n`, no test may leave them out.
fn with_connection(job: Run, world: &World, entra: &Entra, scheme: &str) -> Run {
    let job = job.replace_command(|job, _| {
        let mut variables = variables_of(job);
        variables.retain(|name, _| name != "WHATIF_GATE_ARM_ENDPOINT" && name != "AZURE_AUTHORITY_HOST");
        let mut command = Command::new(job.get_program());
        command.current_dir(job.get_current_dir().unwrap()).env_clear().envs(variables);
        command
    });
    job.env(&format!("ENDPOINT_URL_{CONNECTION}"), format!("{}/", world.arm.url()))
        .env(&format!("ENDPOINT_AUTH_SCHEME_{CONNECTION}"), scheme)
        .env(&format!("ENDPOINT_AUTH_PARAMETER_{CONNECTION}_SERVICEPRINCIPALID"), entra::CLIENT)
        .env(&format!("ENDPOINT_AUTH_PARAMETER_{CONNECTION}_TENANTID"), entra::TENANT)
        .env(&format!("ENDPOINT_DATA_{CONNECTION}_ENVIRONMENT"), "AzureCloud")
        .env(&format!("ENDPOINT_DATA_{CONNECTION}_ENVIRONMENTAUTHORITYURL"), format!("{}/", entra.url()))
        .env(&format!("ENDPOINT_DATA_{CONNECTION}_SUBSCRIPTIONID"), SUBSCRIPTION)
}

/// A pull request that deletes two sites, in a config that takes its subscription from a variable.
struct Scene {
    pipeline: Pipeline,
    checkout: Repo,
    entra: Entra,
}

impl Scene {
    fn new() -> Self {
        let world = World::new();
        let stacks = config("stacks: [{ name: app, template-file: app.json }]");
        world.deployed("app", &sites(&["a", "b", "c"]));
        world.repo.write(CONFIG, stacks.replace(SUBSCRIPTION, "\"${AZURE_SUBSCRIPTION_ID}\"").replace("\"\"", "\""));
        world.start_change().write_json("app.json", &sites(&["a"]));
        Self::of(world)
    }

    fn of(world: World) -> Self {
        let pipeline = Pipeline::new(world);
        let entra = Entra::start(pipeline.arm.tokens());
        entra.trust_subject(OIDC_SUBJECT);
        Self { checkout: pipeline.open(), pipeline, entra }
    }

    fn job(&self, checkout: &Repo, scheme: &str) -> Run {
        let job = checkout.run(&[]).azure_pull_request(&self.pipeline.devops, checkout, PULL);
        with_connection(job, &self.pipeline, &self.entra, scheme)
    }

    fn federated_job(&self) -> Run {
        self.job(&self.checkout, "WorkloadIdentityFederation")
    }
}

fn connection() -> Value {
    json!({ "serviceConnection": CONNECTION })
}

fn has_failed(outcome: &Outcome) -> bool {
    outcome.agent_commands_named("task.complete").iter().any(|command| command.properties["result"] == "Failed")
}

#[test]
#[ignore = "needs the packed task"]
fn it_signs_in_with_workload_identity_comments_blocks_and_publishes_the_page() {
    let scene = Scene::new();
    scene.checkout.write("whatif-gate-report/private.txt", "Not ours");
    let outcome = as_task(scene.federated_job().env("AZURE_ACCESS_TOKEN", "the-agents-own"), &connection()).output();

    let outputs = outcome.exits(1).output_variables();
    assert_eq!([&outputs["verdict"], &outputs["deletes"], &outputs["exitCode"]], ["blocked", "2", "1"]);
    assert!(has_failed(&outcome));
    assert_eq!((scene.pipeline.thread().status.as_str(), scene.entra.issued_tokens().len()), ("active", 1));

    let upload = &outcome.agent_commands_named("artifact.upload")[0];
    assert_eq!(upload.properties["artifactname"], "whatif-gate-report");
    let has_file = |name: &str| Path::new(&upload.data).join(name).exists();
    assert_eq!(["report.html", "results/app.json", "private.txt"].map(has_file), [true, true, false]);
}

#[test]
#[ignore = "needs the packed task"]
fn it_signs_in_with_a_secret_and_passes_within_the_limit_that_an_input_gives() {
    let scene = Scene::new();
    let job = || scene.job(&scene.checkout, "ServicePrincipal");
    let key = format!("ENDPOINT_AUTH_PARAMETER_{CONNECTION}_SERVICEPRINCIPALKEY");
    let inputs = json!({ "serviceConnection": CONNECTION, "maxDeletes": 2, "label": true });
    let outcome = as_task(job().env(&key, entra::SECRET), &inputs).output();
    assert!(!has_failed(outcome.exits(0)));
    assert_eq!(scene.pipeline.devops.labels(PULL), ["whatif-gate: passed"]);

    assert!(has_failed(as_task(job(), &inputs).output().exits(2).stdout_has("certificate")));
    as_task(job(), &json!({ "serviceConnection": "typo" })).output().exits(2).stdout_has("did not pass the service");
}

/// Runs the task in a container whose whatif-gate only prints its variables.
fn variables_given_to_program(job: Run) -> BTreeMap<String, String> {
    let job = job.env("AGENT_CONTAINERID", "1").program("whatif-gate", "env | sed 's/^/given /'");
    let outcome = as_task(job, &connection()).output();
    let given = outcome.exits(0).stdout.lines().filter_map(|line| line.strip_prefix("given ")?.split_once('='));
    given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

#[test]
#[ignore = "needs the packed task"]
fn the_images_program_gets_the_cloud_and_the_agents_proxy() {
    let scene = Scene::new();
    let job = scene.federated_job().env(&format!("ENDPOINT_DATA_{CONNECTION}_ENVIRONMENT"), "AzureUSGovernment");
    let job = job.env("AGENT_PROXYURL", "http://127.0.0.1:9").env("AGENT_PROXYUSERNAME", r"corp\me");
    let job = job
        .env("AGENT_PROXYPASSWORD", "p@ss%41")
        .env("AGENT_PROXYBYPASSLIST", r#"[".*\\.corp\\.example", "127\\.\\d+"]"#);
    let given = variables_given_to_program(job);

    assert_eq!(given["WHATIF_GATE_CLOUD"], "AzureUSGovernment");
    assert_eq!(given["HTTPS_PROXY"], "http://corp%5Cme:p%40ss%2541@127.0.0.1:9/");
    assert!(given["NO_PROXY"].contains(",.corp.example,127.0.0.1"), "{}", given["NO_PROXY"]);
    assert!(!given.keys().any(|name| name.starts_with("ENDPOINT_AUTH") || name == "WHATIF_GATE_DRY_RUN"));
}

#[test]
#[ignore = "needs the packed task"]
fn bicep_is_fetched_only_where_the_agent_has_none() {
    let scene = Scene::new();
    let has_bicep = |folder: &&str| Path::new(folder).join("bicep").exists();
    let job = || {
        scene.federated_job().replace_command(|job, _| {
            let mut variables = variables_of(job);
            let path = Vec::from_iter(variables["PATH"].split(':').filter(|folder| !has_bicep(folder))).join(":");
            variables.insert("PATH".to_owned(), path);
            let mut command = Command::new(job.get_program());
            command.current_dir(job.get_current_dir().unwrap()).env_clear().envs(variables);
            command
        })
    };
    assert_eq!(variables_given_to_program(job())["WHATIF_GATE_BICEP_VERSION"], "latest");
    assert!(!variables_given_to_program(job().program("bicep", "")).contains_key("WHATIF_GATE_BICEP_VERSION"));
}

#[test]
#[ignore = "needs the packed task"]
fn a_cancellation_reaches_the_program_and_the_task_waits_for_it() {
    let scene = Scene::new();
    let script = "trap 'sleep 0.2; echo cleaned up; exit 130' INT; touch started; while :; do sleep 0.05; done";
    let job = scene.federated_job().env("AGENT_CONTAINERID", "1").program("whatif-gate", script);
    let running = as_task(job, &connection()).spawn();
    for _ in 0..1000 {
        if !scene.checkout.path().join("started").exists() {
            std::thread::sleep(Duration::from_millis(20));
        }
    }
    running.signal("INT");
    assert!(has_failed(running.wait().exits(130).stdout_has("cleaned up")));
}

fn example(name: &str) -> Value {
    serde_saphyr::from_str(&project_file(&format!("examples/azure-pipelines/{name}.yml"))).unwrap()
}

#[test]
#[ignore = "needs the packed task"]
fn the_example_with_a_job_for_each_environment_posts_one_comment() {
    let world = two_environments();
    world.repo.write("README.md", "More");
    let scene = Scene::of(world);
    let (repo, workspace) = (&scene.pipeline.repo, Repo::without_git());
    let merge = repo.merge_commit(PULL, "main", "HEAD");
    let jobs = example("environments")["jobs"].as_array().unwrap().clone();
    let inputs_of = |job: &Value| job["steps"].as_array().unwrap().last().unwrap()["inputs"].clone();
    let previews = workspace.path().join("previews");
    std::fs::create_dir(&previews).unwrap();

    for (index, verdict) in ["incomplete", "blocked"].into_iter().enumerate() {
        let (checkout, mut inputs) = (repo.checkout(&merge, 2), inputs_of(&jobs[index]));
        inputs["serviceConnection"] = CONNECTION.into();
        let outcome = as_task(scene.job(&checkout, "WorkloadIdentityFederation"), &inputs).output();
        assert!(!has_failed(outcome.exits(0)));
        assert_eq!(scene.pipeline.devops.own_threads(PULL).len(), index, "a preview posts nothing");
        let upload = &outcome.agent_commands_named("artifact.upload")[0];
        std::fs::rename(&upload.data, previews.join(&upload.properties["artifactname"])).unwrap();

        let (checkout, mut inputs) = (repo.checkout(&merge, 2), inputs_of(&jobs[2]));
        let replay =
            inputs["replay"].as_str().unwrap().replace("$(Pipeline.Workspace)", workspace.path().to_str().unwrap());
        inputs["replay"] = replay.into();
        let job = checkout.run(&[]).azure_pull_request(&scene.pipeline.devops, &checkout, PULL);
        let outcome = as_task(job, &inputs).output();
        assert!(has_failed(&outcome) && outcome.output_variables()["verdict"] == verdict, "{outcome}");
    }
    assert_eq!(scene.pipeline.devops.own_threads(PULL).len(), 1);
}

#[test]
#[ignore = "needs the packed task"]
fn the_deploy_example_goes_wave_by_wave_and_stops_after_a_wave_that_fails() {
    let pipeline = Pipeline::new(World::new());
    let stacks = "environments: { dev: {}, prod: {} }
stacks:
  - { name: 'app-{env}', template-file: app.json, environments: [dev, prod], depends-on: ['{env}/base-{env}'] }
  - { name: 'base-{env}', template-file: base.json, environments: [dev, prod] }";
    let repo = &pipeline.repo;
    repo.write_json("app.json", &sites(&["a"])).write_json("base.json", &sites(&["b"])).write(CONFIG, config(stacks));
    repo.commit("Start");
    let steps = &example("deploy")["stages"][1]["jobs"][0]["strategy"]["runOnce"]["deploy"]["steps"];
    let job = || repo.run(&[]).arm(&pipeline.arm).azure_pipelines(&pipeline.devops, repo, "Manual");

    let mut inputs = steps[1]["inputs"].clone();
    (inputs["serviceConnection"], inputs["approve"]) = ("".into(), " ".into());
    let guard = as_task(job(), &inputs).output();
    assert_eq!(guard.output_variables()["stacks"], r#"["prod/app-prod","prod/base-prod"]"#, "{guard}");
    let tools = &guard.agent_commands_named("task.prependpath")[0].data;

    let deploy = |last_line_of_az: &str| {
        let az = format!("[ \"$1\" = account ] && exit\necho \"deployed $*\"\n{last_line_of_az}");
        let job = job().program("az", &az).env("SELECTION", steps[2]["env"]["SELECTION"].as_str().unwrap());
        job.replace_command(|job, _| {
            let (mut bash, variables) = (Command::new("bash"), variables_of(job));
            bash.args(["-c", steps[2]["inputs"]["inlineScript"].as_str().unwrap()]).current_dir(repo.path());
            bash.env_clear().envs(&variables).env("PATH", format!("{tools}:{}", variables["PATH"]));
            bash
        })
        .output()
    };
    let deployed = |outcome: &Outcome| -> Vec<String> {
        let lines = outcome.stdout.lines().filter(|line| line.starts_with("deployed") && line.ends_with(" --yes"));
        lines.map(|line| line.split(' ').nth(5).unwrap().to_owned()).collect()
    };
    assert_eq!(deployed(deploy("").exits(0)), ["base-prod", "app-prod"]);
    assert_eq!(deployed(deploy("exit 9").exits(9)), ["base-prod"]);
}
