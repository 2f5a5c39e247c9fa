//! The pipelines that `init` prints for Azure Pipelines.

use serde_json::{Value, json};

use super::init;
use crate::support::{
    repo::Repo,
    world::{CONFIG, sites},
};

fn printed(repo: &Repo, kind: &str) -> String {
    repo.run(&["init", "--offline", "--print", kind]).output().exits(0).stdout.clone()
}

#[test]
fn the_examples_are_what_it_prints_for_two_environments() {
    let repo = Repo::new();
    let config = "defaults: { subscription-id: '${AZURE_SUBSCRIPTION_ID}', action-on-unmanage: deleteResources }
environments: { dev: {}, prod: {} }
stacks: [{ name: 'shop-{env}', resource-group-name: 'rg-{env}', template-file: app.json, environments: [dev, prod] }]";
    repo.write_json("app.json", &sites(&["a"])).write(CONFIG, config);
    assert_eq!(printed(&repo, "pipeline"), include_str!("../../../examples/azure-pipelines/environments.yml"));
    assert_eq!(printed(&repo, "deploy-pipeline"), include_str!("../../../examples/azure-pipelines/deploy.yml"));
}

#[test]
fn each_job_gets_its_environments_variable_group_and_maps_its_variables() {
    let repo = Repo::new();
    let stage = |name: &str| {
        let script =
            "az stack group create -n shop -g $(group.name) -f main.bicep -p pw=$(sqlPassword) --aou deleteAll";
        let deploy = json!({ "runOnce": { "deploy": { "steps": [{ "script": script }] } } });
        let job = json!({ "deployment": "deploy", "environment": name, "strategy": deploy });
        json!({ "stage": name, "variables": [{ "group": format!("shop {name}") }], "jobs": [job] })
    };
    let stages = json!([stage("dev"), stage("prod")]);
    repo.write("azure-pipelines.yml", format!("trigger: [main]\nstages: {stages}\n"));
    repo.write("main.bicep", "@secure()\nparam pw string\n");

    let outcome = init(&repo);
    outcome.stderr_has("`whatif-dev` and `whatif-prod`").never_shows("Define the variables");
    let job = &serde_saphyr::from_str::<Value>(&outcome.stdout).unwrap()["jobs"][1];
    assert_eq!(job["variables"], json!([{ "group": "shop prod" }]));
    let step = &job["steps"][1];
    assert_eq!(step["env"], json!({ "PROD_GROUP_NAME": "$(group.name)", "PROD_SQLPASSWORD": "$(sqlPassword)" }));
    assert_eq!(step["inputs"]["subscriptionVariable"], "PROD_AZURE_SUBSCRIPTION_ID");
}

#[test]
fn stacks_without_an_environment_the_gates_variables_and_dependencies_are_provided_for() {
    let repo = Repo::new();
    let config = "defaults: { subscription-id: s, resource-group-name: '${GROUP:-rg}', action-on-unmanage: deleteAll }
gate: { protect: ['/subscriptions/${PROD}/**'] }
stacks:
  - { name: shop, template-file: app.json, environments: [prod] }
  - { name: shared, template-file: app.json, depends-on: [prod/shop] }";
    repo.write_json("app.json", &sites(&["a"])).write(CONFIG, config);
    let [check, deploy] =
        ["pipeline", "deploy-pipeline"].map(|it| serde_saphyr::from_str::<Value>(&printed(&repo, it)).unwrap());

    assert_eq!(check["jobs"][0]["steps"][1]["inputs"]["environment"], "no-environment");
    for step in [&check["jobs"][0]["steps"][1], &check["jobs"][2]["steps"][2]] {
        assert_eq!(step["env"], json!({ "PROD": "$(PROD)" }));
    }
    assert_eq!([&deploy["stages"][0]["stage"], &deploy["stages"][1]["stage"]], ["deploy_prod", "deploy"]);
}
