//! `init`: from a repository with no config to one that loads.

mod deploys;
mod encodings;
mod leaves_nothing_out;
mod pipelines;

use serde_json::{Value, json};

use crate::{
    standins::arm::{Settings, ids},
    support::{
        outcome::Outcome,
        repo::Repo,
        templates::subscription_template,
        world::{CONFIG, World, sites},
    },
};

const SITE: &str = "resource site 'Microsoft.Web/sites@2023-12-01' = { name: 'a' }\n";
const DEPLOY: &str = r#"
on: { push: , workflow_dispatch: }
env: { GROUP: 'rg-shop-${{ matrix.stage }}' }
jobs:
  deploy:
    strategy: { matrix: { stage: [dev, prod, lab], exclude: [{ stage: lab }], include: [{ stage: prod, deny: denyDelete }, { stage: dev, deny: none }] } }
    environment: ${{ matrix.stage }}
    steps:
      - uses: azure/bicep-deploy@v2
        with: { type: deployment, operation: whatIf, scope: resourceGroup, name: preview, resource-group-name: '${{ env.GROUP }}', parameters-file: 'infra/${{ matrix.stage }}.json', template-file: infra/main.json }
      - uses: Azure/bicep-deploy@v2
        with:
          type: deploymentStack
          operation: create
          scope: resourceGroup
          name: shop
          subscription-id: ${{ secrets.SUBSCRIPTION }}
          resource-group-name: ${{ env.GROUP }}
          template-file: ./infra/main.json
          parameters-file: infra/${{ matrix.stage }}.json
          parameters: '{"admin": "${{ secrets.ADMIN }}", "note": "${plain}"}'
          action-on-unmanage-resources: detach
          deny-settings-mode: ${{ matrix.deny }}
          deny-settings-apply-to-child-scopes: ${{ vars.CHILDREN }}
"#;

fn parameters() -> Value {
    json!({ "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#", "parameters": {} })
}

fn init(repo: &Repo) -> Outcome {
    let outcome = repo.run(&["init"]).output();
    assert!(outcome.exits(0).stray_requests.is_empty());
    outcome
}

fn keys(repo: &Repo) -> Vec<String> {
    repo.run(&["affected", "--all", "--format", "json"]).output().exits(0).keys()
}

fn with_deploy_steps() -> Repo {
    let repo = Repo::new();
    repo.write(".github/workflows/deploy.yml", DEPLOY.replace('\n', "\r\n"))
        .write_json("infra/main.json", &sites(&["a"]));
    repo.write_json("infra/dev.json", &parameters()).write_json("infra/prod.json", &parameters());
    repo
}

#[test]
fn entry_files_are_told_from_modules_libraries_and_build_output() {
    for repo in [Repo::new(), Repo::without_git()] {
        repo.write("infra/shop/main.bicep", "// targetScope = 'tenant'\nmodule m '../site.bicep' = {}\n")
            .write("infra/site.bicep", SITE)
            .write_json("infra/shop/main.json", &sites(&["built"]))
            .write("infra/shop/main.prod.bicepparam", "using 'main.bicep'\nextends 'base.bicepparam'\n")
            .write("infra/shop/base.bicepparam", "using none\n")
            .write("infra/types.bicep", "@export()\ntype size = int\n")
            .write("infra/modules/unused.bicep", SITE)
            .write("infra/policy.bicep", format!("\u{feff}targetScope = 'managementGroup'\r\n{SITE}"))
            .write_json("arm/dns.json", &subscription_template([]))
            .write_json("arm/parameters/dns.test.json", &parameters())
            .write("node_modules/x/main.bicep", SITE)
            .write("package.json", "{}");
        init(&repo).stderr_has("3 stacks").stderr_has("Not signed in");
        assert_eq!(keys(&repo), ["policy", "prod/shop-prod", "test/dns-test"]);
        let config = repo.read(CONFIG);
        for line in [
            "resource-group-name: rg-shop-prod # guess",
            "template-file: arm/dns.json # guess",
            "management-group-id: ${",
        ] {
            assert!(config.contains(line), "{line}\n{config}");
        }
        assert_eq!(config.matches("resource-group-name").count(), 1, "{config}");
    }
}

#[test]
fn many_alike_stacks_become_a_pattern_that_excludes_what_is_no_stack() {
    let repo = Repo::new();
    repo.write("web.bicep", SITE);
    for file in ["cart/dev", "cart/prod", "web-api/dev", "web-api/prod", "search/prod"] {
        repo.write(&format!("apps/{file}.bicepparam"), "using '../../web.bicep'\n");
    }
    init(&repo);
    let (config, found) = (repo.read(CONFIG), keys(&repo));
    assert!(config.contains("parameters-file: apps/{app}/{env}.bicepparam") && config.lines().count() < 25, "{config}");
    assert_eq!(found.len(), 5);

    repo.remove(CONFIG).write("apps/cart/base.bicepparam", "using none\n");
    init(&repo);
    assert_eq!(keys(&repo), found);
    assert!(repo.read(CONFIG).contains("exclude: [apps/cart/base.bicepparam]"), "{}", repo.read(CONFIG));
}

#[test]
fn settings_come_from_the_deploy_steps() {
    let repo = with_deploy_steps();
    let outcome = init(&repo);
    outcome.stderr_has("`deny-settings-apply-to-child-scopes` has no fixed value");
    outcome
        .stdout_has("PROD_SUBSCRIPTION: ${{ secrets.PROD_SUBSCRIPTION }}")
        .stdout_has("DEV_ADMIN: ${{ secrets.DEV_ADMIN }}");
    assert_eq!(keys(&repo), ["dev/shop", "prod/shop"]);
    let run = repo.run(&["settings", "prod/shop"]).env("PROD_SUBSCRIPTION", ids::SUBSCRIPTION);
    let settings = run.env("PROD_ADMIN", "quiet-otter").output().exits(0).never_shows("quiet-otter").json();
    for (key, value) in [
        ("type", json!("deploymentStack")),
        ("resource-group-name", json!("rg-shop-prod")),
        ("parameters-file", json!("infra/prod.json")),
        ("parameters", json!({ "note": "${plain}" })),
        ("action-on-unmanage-resources", json!("detach")),
        ("deny-settings-mode", json!("denyDelete")),
    ] {
        assert_eq!(settings[key], value, "{}", repo.read(CONFIG));
    }
}

#[test]
fn what_cannot_be_used_is_told_and_the_rest_is_written() {
    let repo = with_deploy_steps();
    repo.remove("infra/dev.json").write(".github/workflows/broken.yml", "uses: azure/bicep-deploy@v2\n  : [");
    repo.write("a,b {x}/main.bicep", SITE).write("007.bicep", SITE).write("it's: #1.bicep", SITE);
    let outcome = init(&repo);
    outcome.stderr_has("broken.yml` is passed over").stderr_has("`infra/dev.json`, is no file");
    assert_eq!(keys(&repo), ["prod/shop"]);

    init(repo.remove(CONFIG).remove(".github/workflows/deploy.yml"));
    assert!(["007", "it-s-1"].iter().all(|key| keys(&repo).contains(&key.to_string())), "{}", repo.read(CONFIG));
}

#[test]
fn nothing_is_overwritten_and_nothing_is_made_up() {
    let repo = Repo::new();
    repo.run(&["init"]).output().exits(2).stderr_has("found no Bicep file");
    repo.write("app.bicep", SITE).write("whatif-gate.yml", "mine");
    repo.run(&["init"]).output().exits(2).stderr_has("never overwritten");
    repo.run(&["init", "--dry-run"]).output().exits(0).stdout_has("template-file: app.bicep");
    assert!(repo.read("whatif-gate.yml") == "mine" && !repo.path().join(CONFIG).exists());
}

fn deployed_world() -> World {
    let world = World::new();
    world.repo.write_json("shop.json", &sites(&["a"]));
    for stage in ["dev", "prod"] {
        world.repo.write_json(&format!("shop.{stage}.json"), &parameters());
        let settings =
            Settings::detach_all().deny(json!({ "mode": "denyDelete", "excludedActions": ["Microsoft.Web/*"] }));
        let id = ids::stack(&ids::group(&format!("{stage}-apps")), &format!("stack-shop-{stage}"));
        world.arm.deploy(&id, &sites(&["a"]), json!({}), settings);
    }
    world.arm.add_stack(&ids::stack(&ids::subscription(), "billing"), [], Settings::default());
    world
}

#[test]
fn a_new_user_gets_from_init_through_doctor_to_a_blocked_pull_request() {
    let world = deployed_world();
    let run =
        |command| world.repo.run(&[command]).arm(&world.arm).env("AZURE_SUBSCRIPTION_ID", ids::SUBSCRIPTION).output();
    run("init").exits(0).stderr_has("Found 3 stacks").stderr_has("No file was matched to `billing`");
    let config = world.repo.read(CONFIG);
    for line in
        ["name: stack-shop-{env} # guess", "action-on-unmanage: detachAll\n", "deny-settings-mode: denyDelete\n"]
    {
        assert!(config.contains(line), "{line}\n{config}");
    }
    run("doctor").exits(0).stdout_has("All is well");
    assert!(world.arm.requests().iter().all(|request| request.method == "GET"));

    world
        .start_change()
        .write_json("shop.json", &sites(&[]))
        .write(CONFIG, config.replace("detachAll", "deleteResources"));
    world.push_with(|run| run.env("AZURE_SUBSCRIPTION_ID", ids::SUBSCRIPTION)).exits(1).counts_deletes(2);
    assert!(world.comment().contains("stack-shop-prod"));
}

#[test]
fn azure_is_asked_only_with_credentials_and_may_refuse() {
    let world = deployed_world();
    let run = || world.repo.run(&["init", "--dry-run"]).arm(&world.arm).env("AZURE_SUBSCRIPTION_ID", ids::SUBSCRIPTION);
    let with_az = |token: &str| {
        let reply = json!({ "accessToken": token, "expires_on": 4102444800_u64, "tokenType": "Bearer" });
        run().without_env("AZURE_ACCESS_TOKEN").program("az", &format!("touch az-ran; echo '{reply}'"))
    };
    with_az("x").output().exits(0).stdout_has("name: shop-{env}");
    run().args(&["--offline"]).output().exits(0);
    assert!(world.arm.requests().is_empty() && !world.repo.path().join("az-ran").exists());

    run()
        .env("AZURE_ACCESS_TOKEN", "expired-token")
        .output()
        .exits(0)
        .stderr_has("guesses stand in")
        .stdout_has("name: shop-{env}");

    let profile = json!({ "subscriptions": [{ "id": "other", "isDefault": false }, { "id": ids::SUBSCRIPTION, "isDefault": true }] });
    world.repo.write(".azure/azureProfile.json", format!("\u{feff}{profile}"));
    let signed_in = with_az(crate::standins::arm::TOKEN).without_env("AZURE_SUBSCRIPTION_ID");
    signed_in
        .env("AZURE_CONFIG_DIR", world.repo.path().join(".azure"))
        .output()
        .stdout_has(ids::SUBSCRIPTION)
        .stdout_has("stack-shop");
}

fn snippet(repo: &Repo, arguments: &[&str]) -> Value {
    serde_saphyr::from_str(&repo.run(&["init"]).args(arguments).output().exits(0).stdout).unwrap()
}

#[test]
fn the_workflow_points_at_the_config_and_passes_its_variables() {
    let repo = Repo::new();
    repo.write("infra/app.bicep", SITE).write("other/app.bicep", SITE);
    let step = &snippet(&repo, &["--config", "infra/gate.yaml"])["jobs"]["what-if"]["steps"][1];
    assert!(step["uses"].as_str().unwrap().starts_with("whatif-gate/whatif-gate@"));
    let ids = ["${{ vars.WHATIF_CLIENT_ID }}", "${{ vars.AZURE_TENANT_ID }}"];
    assert_eq!(
        step["with"],
        json!({ "client-id": ids[0], "tenant-id": ids[1], "directory": "infra", "config": "gate.yaml" })
    );
    assert_eq!(step["env"], json!({ "AZURE_SUBSCRIPTION_ID": "${{ vars.AZURE_SUBSCRIPTION_ID }}" }));
    assert!(
        repo.read("infra/gate.yaml").contains("template-file: app.bicep\n")
            && !repo.read("infra/gate.yaml").contains("other")
    );
}

#[test]
fn a_repository_with_only_a_pipeline_gets_a_pipeline() {
    let repo = Repo::new();
    repo.write("app.bicep", SITE).write("ci/build.yml", "trigger: [main]\nsteps: []\n");
    let step = &snippet(&repo, &[])["steps"][1];
    assert_eq!(*step, json!({ "task": "WhatIfGate@0", "inputs": { "serviceConnection": "whatif" } }));
    repo.remove(CONFIG).write(".github/workflows/ci.yml", "on: push\n");
    assert!(snippet(&repo, &[])["jobs"].is_object());
}

#[test]
fn it_fits_the_preview_role_names_the_variables_and_prints_the_workflow_again() {
    let repo = with_deploy_steps();
    let first = init(&repo);
    first.stderr_has("To run it here, export").stderr_has("`PROD_SUBSCRIPTION`").stdout_has("vars.WHATIF_CLIENT_ID");
    let config = repo.read(CONFIG);
    assert!(config.contains("validation-level: providerNoRbac"));
    assert_eq!((&init(&repo).stderr_has("never overwritten").stdout, repo.read(CONFIG)), (&first.stdout, config));
}
