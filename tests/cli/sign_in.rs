//! Each way of signing in, against a stand-in for Entra.

use std::time::Duration;

use crate::{
    standins::{
        arm,
        entra::{self, Entra},
        faults::{Fault, When},
        github,
        message::Reply,
    },
    support::{run::Run, world::World},
};

fn start() -> (World, Entra) {
    let world = World::with_two_stacks();
    let entra = Entra::start(world.arm.tokens());
    (world, entra)
}

fn with_secret(world: &World, entra: &Entra) -> Run {
    world.check(&["--all"]).entra(entra).env("AZURE_CLIENT_SECRET", entra::SECRET)
}

#[test]
fn a_client_secret_signs_in_once_for_all_stacks_in_the_chosen_cloud() {
    let (world, entra) = start();
    for (cloud, scope) in [
        ("", "management.azure.com"),
        ("AzureUSGovernment", "management.usgovcloudapi.net"),
        ("china", "management.chinacloudapi.cn"),
    ] {
        entra.clear_requests();
        with_secret(&world, &entra).env("WHATIF_GATE_CLOUD", cloud).output().exits(0).never_shows(entra::SECRET);
        let scopes: Vec<String> = entra.requests().iter().map(|request| request.form()["scope"].clone()).collect();
        assert_eq!(scopes, [format!("https://{scope}/.default")]);
    }
}

#[test]
fn a_wrong_secret_is_tried_once_and_named() {
    let (world, entra) = start();
    let outcome = with_secret(&world, &entra).env("AZURE_CLIENT_SECRET", "the-wrong-secret").output();
    outcome
        .exits(3)
        .stdout_has("with the client secret: AADSTS7000215")
        .never_shows("the-wrong-secret")
        .never_shows("borrowed string");
    assert_eq!((entra.requests().len(), outcome.json()["problems"].as_array().unwrap().len()), (1, 1));
}

#[test]
fn an_empty_token_is_no_sign_in_and_a_passing_fault_is_retried() {
    let (world, entra) = start();
    entra.on("POST", "", 1, Reply::json(200, &serde_json::json!({})));
    with_secret(&world, &entra).output().exits(3).stdout_has("gave no usable token");
    entra.fault(When::any(), Fault::Status(503));
    with_secret(&world, &entra).output().exits(0);
}

#[test]
fn a_ready_token_wins_over_the_others() {
    let (world, entra) = start();
    with_secret(&world, &entra).env("AZURE_ACCESS_TOKEN", format!("{}\n", arm::TOKEN)).output().exits(0);
    assert!(entra.requests().is_empty());
    world
        .check(&["--all"])
        .env("AZURE_ACCESS_TOKEN", "an-expired-token")
        .output()
        .exits(3)
        .stdout_has("Azure refused the token");
}

#[test]
fn github_oidc_signs_in_or_prints_what_to_register() {
    let (world, entra) = start();
    let check = || world.check(&["--all"]).entra(&entra).github_oidc(&world.github);
    let refused = check().output();
    refused
        .exits(3)
        .stdout_has("AADSTS700213")
        .never_shows("eyJ")
        .stdout_has(&format!("subject: {}", github::OIDC_SUBJECT));
    refused.stdout_has(&format!("issuer: {}", github::OIDC_ISSUER)).stdout_has("audience: api://AzureADTokenExchange");

    entra.trust_subject(github::OIDC_SUBJECT);
    check().output().exits(0);
    entra.set_audience("api://AzureADTokenExchangeUSGov");
    check().env("WHATIF_GATE_CLOUD", "usGovernment").output().exits(0);
}

#[test]
fn a_federated_token_file_signs_in() {
    let (world, entra) = start();
    entra.trust_subject("system:serviceaccount:ci:runner");
    let token = entra::jwt("https://cluster.example", "system:serviceaccount:ci:runner", "api://AzureADTokenExchange");
    world.check(&["--all"]).entra(&entra).env_file("AZURE_FEDERATED_TOKEN_FILE", token + "\n").output().exits(0);
}

#[test]
fn a_token_that_expires_in_mid_run_is_renewed() {
    let (world, entra) = start();
    let tokens = world.arm.tokens();
    world.arm.hook(When::request("POST", ""), move |_| {
        tokens.expire_all();
        None
    });
    with_secret(&world, &entra).output().exits(0);
    assert_eq!(entra.issued_tokens().len(), 2);

    entra.set_expires_in(4);
    world.arm.set_service_time(Duration::from_secs(3));
    with_secret(&world, &entra).output().exits(0);
    assert!(entra.issued_tokens().len() >= 4, "it is renewed before ARM has to refuse it");
}

#[test]
fn the_azure_cli_is_asked_once_and_last() {
    let (world, _) = start();
    let check = || world.check(&["--all"]).without_env("AZURE_ACCESS_TOKEN");
    check().output().exits(3).stdout_has("not signed in to Azure. Run `az login`");
    let script = format!(
        r#"echo run >> '{}/runs'; echo '{{"accessToken": "{}", "expires_on": 4102444800, "tokenType": "Bearer"}}'"#,
        world.repo.path().display(),
        arm::TOKEN
    );
    check().program("az", &script).output().exits(0);
    assert_eq!(world.repo.read("runs"), "run\n");
}
