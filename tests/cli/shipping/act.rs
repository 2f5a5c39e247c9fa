//! The example workflows that use the setup action, run by act. `.ci/act.sh` runs these without a network.

use std::{fs, process::Command};

use sha2::{Digest, Sha256};

use super::{in_project, project_file, variables_of};
use crate::{
    standins::{
        entra::{self, Entra},
        github,
    },
    support::{
        outcome::Outcome,
        repo::Repo,
        world::{PULL, World, sites},
    },
};

const SETUP_ACTION: &str = "whatif-gate/whatif-gate/setup@v0";

/// The action as a release's tag has it, with that release in a folder beside it.
fn released_action() -> Repo {
    let folder = Repo::without_git();
    let releases = format!("file://{}/releases", folder.path().display());
    let manifest = project_file("setup/action.yml");
    let default_url = manifest.split_whitespace().find(|word| word.ends_with("/releases/download")).unwrap();
    folder.write("action/setup/action.yml", manifest.replace(default_url, &releases));
    folder.write("action/action.yml", "runs:\n  image: docker://example/image:1\n");
    for file in ["Cargo.toml", "setup/install.sh"] {
        folder.write(&format!("action/{file}"), project_file(file));
    }

    let program = format!("#!/bin/sh\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_whatif-gate"));
    let release = format!("releases/v{}", env!("CARGO_PKG_VERSION"));
    let mut sums = String::new();
    for asset in ["whatif-gate-linux-x64", "whatif-gate-linux-arm64"] {
        folder.write(&format!("{release}/{asset}"), &program);
        sums += &format!("{}  {asset}\n", hex::encode(Sha256::digest(&program)));
    }
    folder.write(&format!("{release}/SHA256SUMS"), sums);
    folder
}

fn run_with_act(world: &World, workflow: &std::path::Path) -> Outcome {
    world.repo.commit("Change");
    let (checkout, action) = (world.repo.pull_request(&world.github, PULL), released_action());
    let entra = Entra::start(world.arm.tokens());
    entra.trust_subject(github::OIDC_SUBJECT);
    let job =
        checkout.run(&[]).arm(&world.arm).entra(&entra).pull_request(&world.github, PULL).github_oidc(&world.github);

    job.replace_command(|job, _| {
        let variables = variables_of(job);
        let mut act = Command::new("act");
        act.current_dir(checkout.path()).env_clear().env("ACT_DISABLE_VERSION_CHECK", "1");
        act.envs(variables.iter().filter(|(name, _)| ["PATH", "HOME", "TMPDIR"].contains(&name.as_str())));
        act.args(["pull_request", "--platform", "ubuntu-latest=-self-hosted", "--no-cache-server", "--workflows"]);
        act.arg(workflow).args(["--eventpath", &variables["GITHUB_EVENT_PATH"]]);
        act.args(["--container-daemon-socket", "-", "--secret", &format!("GITHUB_TOKEN={}", github::TOKEN)]);
        act.arg("--local-repository").arg(format!("whatif-gate/whatif-gate@v0={}/action", action.path().display()));
        for (name, value) in [("WHATIF_CLIENT_ID", entra::CLIENT), ("AZURE_TENANT_ID", entra::TENANT)] {
            act.args(["--var", &format!("{name}={value}")]);
        }
        // The workflow itself must pass the token and the ids. The rest is what GitHub's runner would know.
        let is_passed = |name: &str| {
            name.starts_with("WHATIF_GATE_")
                || name.starts_with("ACTIONS_ID_TOKEN_")
                || (name.starts_with("GITHUB_") && name.ends_with("_URL"))
                || ["AZURE_AUTHORITY_HOST", "SSL_CERT_FILE", "GITHUB_REPOSITORY"].contains(&name)
        };
        for (name, value) in variables.iter().filter(|(name, _)| is_passed(name)) {
            act.args(["--env", &format!("{name}={value}")]);
        }
        act
    })
    .output()
}

#[test]
#[ignore = "needs act"]
fn each_example_with_the_setup_action_blocks_a_delete_and_passes_a_create() {
    let examples = fs::read_dir(in_project("examples/github")).unwrap().map(|entry| entry.unwrap().path());
    let examples: Vec<_> = examples.filter(|path| fs::read_to_string(path).unwrap().contains(SETUP_ACTION)).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let world = World::with_app("");
        world.repo.write_json("app.json", &sites(&["a", "b"]));
        run_with_act(&world, &example).exits(1).stdout_has("Job failed");
        assert!(world.comment().contains("Blocked: 1 delete"));

        world.repo.write_json("app.json", &sites(&["a", "b", "c", "d"]));
        run_with_act(&world, &example).exits(0).stdout_has("Job succeeded");
        assert!(!world.comment().contains("Blocked"));
    }
}
