//! A stack that `init` drops is never previewed, and a setting that it makes up hides deletes.

use serde_json::json;

use super::{SITE, init, keys, parameters};
use crate::{
    standins::arm::{Settings, ids},
    support::{
        repo::Repo,
        world::{CONFIG, World, sites, stack_id},
    },
};

/// A repository whose workflow has a job for each pair of job keys and further inputs.
fn deploying(jobs: &[(&str, &str)]) -> Repo {
    let job = |(index, (keys, inputs)): (usize, &(&str, &str))| {
        let with = format!("operation: create\nname: shop\ntemplate-file: main.json\n{inputs}");
        let step =
            format!("- uses: azure/bicep-deploy@v2\n        with:\n          {}", with.replace('\n', "\n          "));
        format!("  job{index}:\n    {keys}\n    steps:\n      {step}\n")
    };
    let repo = Repo::new();
    let workflow = format!("on: push\njobs:\n{}", jobs.iter().enumerate().map(job).collect::<String>());
    repo.write(".github/workflows/deploy.yml", workflow).write_json("main.json", &sites(&["a"]));
    repo
}

#[track_caller]
fn assert_config_has(repo: &Repo, parts: &[&str]) {
    let config = repo.read(CONFIG);
    parts.iter().for_each(|part| assert!(config.contains(part), "{part} in\n{config}"));
}

#[test]
fn stacks_that_differ_only_by_management_group_or_by_environment_are_all_kept() {
    let inputs = "scope: managementGroup\nlocation: westeurope\nmanagement-group-id: ${{ matrix.group }}";
    let groups = deploying(&[("strategy: { matrix: { group: [corp, online], os: [a, b] } }", inputs)]);
    init(&groups).never_shows("left out");
    assert_eq!(keys(&groups).len(), 2);
    assert_config_has(&groups, &["management-group-id: corp", "management-group-id: online"]);

    let inputs = "resource-group-name: ${{ vars.GROUP }}";
    let environments = deploying(&[("environment: dev", inputs), ("environment: Production EU", inputs)]);
    init(&environments).stdout_has("PRODUCTION_EU_GROUP");
    assert_eq!(keys(&environments), ["Production-EU/shop", "dev/shop"]);
}

#[test]
fn a_template_that_a_test_reads_is_still_a_stack() {
    let repo = Repo::new();
    repo.write("app/main.bicep", SITE).write("app/tests/main.test.bicep", "module it '../main.bicep' = { name: 'it' }");
    init(&repo);
    assert_eq!(keys(&repo), ["app"]);
}

#[test]
fn a_parameters_file_finds_its_template_in_another_folder_or_is_told() {
    let repo = Repo::new();
    repo.write("templates/app.bicep", SITE);
    for name in ["app.dev", "app.prod", "stray"] {
        repo.write_json(&format!("params/{name}.json"), &parameters());
    }
    init(&repo).stderr_has("`params/stray.json` is left out");
    assert_eq!(keys(&repo), ["dev/app-dev", "prod/app-prod"]);
}

#[test]
fn what_the_workflow_computes_is_a_guess_that_hides_no_loss() {
    let inputs = "action-on-unmanage-resources: detach\naction-on-unmanage-resourcegroups: ${{ vars.GROUPS }}\n\
                  deny-settings-mode: ${{ vars.DENY }}\nparameters: '{\"count\": ${{ vars.COUNT }}}'";
    let repo = deploying(&[("", inputs)]);
    init(&repo);
    assert_config_has(
        &repo,
        &["-resourcegroups: delete # guess", "deny-settings-mode: none # guess", "# guess: a variable gives text"],
    );
}

#[test]
fn secrets_are_told_from_variables_however_they_are_written() {
    let inputs = "parameters: |\n  admin: \"${{ vars.SQL_ADMIN }}\"\n  ip: \"${{ secrets['OFFICE_IP'] }}\"\n  \
                  password: \"${{ secrets.SQL_ADMIN_PASSWORD || 'fallback-Passw0rd' }}\"";
    let repo = deploying(&[("", inputs)]);
    init(&repo).stdout_has("SQL_ADMIN: ${{ vars.SQL_ADMIN }}").stdout_has("OFFICE_IP: ${{ secrets.OFFICE_IP }}");
    assert_config_has(&repo, &["secret-env: [OFFICE_IP, SQL_ADMIN_PASSWORD]"]);
    assert!(!repo.read(CONFIG).to_lowercase().contains("passw0rd"));
}

#[test]
fn the_workflow_passes_the_variables_that_bicep_needs() {
    let repo = Repo::new();
    let reads = "param a = readEnvironmentVariable('IMAGE_TAG')\nparam b = readEnvironmentVariable('SKU', 'S1')";
    repo.write("app.bicep", SITE).write("app.bicepparam", format!("using 'app.bicep'\n{reads}"));
    init(&repo).stdout_has("IMAGE_TAG: ${{ vars.IMAGE_TAG }}").stderr_has("`IMAGE_TAG`").never_shows("SKU");
}

#[test]
fn all_that_comes_from_a_live_stack_with_another_name_is_a_guess() {
    let world = World::new();
    world.repo.write("infra/main.bicep", SITE);
    for stage in ["dev", "prod"] {
        world.repo.write(&format!("infra/{stage}.bicepparam"), "using 'main.bicep'");
        let settings = Settings::detach_all().deny(json!({ "mode": "denyDelete" }));
        world.arm.add_stack(&stack_id(&format!("shop-{stage}")), [], settings);
    }
    world.repo.run(&["init", "--subscription-id", ids::SUBSCRIPTION]).arm(&world.arm).output().exits(0);
    assert_eq!(keys(&world.repo), ["dev/shop-dev", "prod/shop-prod"]);
    assert_config_has(&world.repo, &["action-on-unmanage: detachAll # guess", "resource-group-name: rg # guess"]);
}

#[test]
fn live_stacks_are_matched_by_their_resources_whatever_their_names() {
    let world = World::new();
    for (file, live_name, names) in [("web", "alpha", ["a", "b"]), ("data", "web", ["c", "d"])] {
        world.repo.write_json(&format!("{file}.json"), &sites(&names));
        world.arm.deploy(&stack_id(live_name), &sites(&names), json!({}), Settings::detach_all());
    }
    world.repo.run(&["init", "--subscription-id", ids::SUBSCRIPTION]).arm(&world.arm).output().exits(0);
    assert_eq!(world.repo.run(&["settings", "alpha"]).output().json()["template-file"], "web.json");
    assert_eq!(world.repo.run(&["settings", "web"]).output().json()["template-file"], "data.json");
    assert!(!world.repo.read(CONFIG).contains("type:"));
}
