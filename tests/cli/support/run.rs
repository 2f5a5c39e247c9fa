//! Runs the real binary with a cleared environment in which every endpoint is on loopback.

use std::{
    ffi::OsStr,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{outcome::Outcome, repo::git_in};
use crate::standins::{
    arm::{self, Arm},
    entra::{self, Entra},
    github::{self, GitHub},
    server::Server,
    tls,
};

pub const RUN_ID: &str = "4242";
const TIME_LIMIT: Duration = Duration::from_secs(120);
const ENDPOINTS: [&str; 6] = [
    "WHATIF_GATE_PRICES_ENDPOINT",
    "WHATIF_GATE_ARM_ENDPOINT",
    "WHATIF_GATE_BICEP_DOWNLOAD_URL",
    "AZURE_AUTHORITY_HOST",
    "GITHUB_API_URL",
    "GITHUB_GRAPHQL_URL",
];

#[must_use = "call `output` or `spawn`"]
pub struct Run {
    command: Command,
    folder: PathBuf,
    stdin: Vec<u8>,
    surroundings: Surroundings,
}

/// What must last as long as the process.
struct Surroundings {
    scratch: TempDir,
    /// Takes the place of every service that the test gave no stand-in for.
    refuser: Server,
}

impl Run {
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let scratch = TempDir::new().unwrap();
        let [home, bin, temp] = ["home", "bin", "tmp"].map(|name| scratch.path().join(name));
        [&home, &bin, &temp].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let refuser = Server::start_with(
            true,
            |_| Value::Null,
            |_| arm::error(400, "NoStandIn", "This test has no stand-in for this service."),
        );

        let mut command = Command::new(env!("CARGO_BIN_EXE_whatif-gate"));
        let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
        command.current_dir(&folder).env_clear().env("PATH", path).env("HOME", home).env("TMPDIR", temp);
        command.env("GIT_CONFIG_NOSYSTEM", "1").envs(ENDPOINTS.map(|name| (name, refuser.url())));
        Self {
            command,
            folder: folder.as_ref().into(),
            stdin: Vec::new(),
            surroundings: Surroundings { scratch, refuser },
        }
        .env_file("SSL_CERT_FILE", tls::ca_pem())
        .program("az", "echo \"ERROR: Please run 'az login' to setup account.\" >&2; exit 1")
    }

    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        assert!(
            !(ENDPOINTS.contains(&name) && value.as_ref().is_empty()),
            "an empty {name} would mean the real service"
        );
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        assert!(!ENDPOINTS.contains(&name), "an unset {name} would mean the real service");
        self.command.env_remove(name);
        self
    }

    /// Sets a variable to the path of a new file with this content.
    pub fn env_file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.surroundings.file(name);
        fs::write(&path, content).unwrap();
        self.env(name, path)
    }

    pub fn stdin(mut self, content: impl Into<Vec<u8>>) -> Self {
        self.stdin = content.into();
        self
    }

    /// Puts a shell script first on `PATH`: a fake `az` or `bicep`.
    pub fn program(self, name: &str, script: &str) -> Self {
        // A child writes it: a file open for writing here could leak into another test's fork, and then not run.
        let mut writer = Command::new("sh");
        writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#]);
        assert!(writer.arg(self.surroundings.file("bin").join(name)).arg(script).status().unwrap().success());
        self
    }

    /// Puts a fake compiler on `PATH` that has no long-lived mode, and that runs `script` for each file.
    pub fn one_shot_bicep(self, script: &str) -> Self {
        let preamble = "case $1 in jsonrpc) exit 1 ;; --version) echo Bicep CLI version 0.50.1; exit ;; esac";
        self.program("bicep", &format!("{preamble}\n{script}"))
    }

    /// Uses the real compiler.
    pub fn bicep(self) -> Self {
        self.env("WHATIF_GATE_BICEP", super::real_bicep())
    }

    /// ARM's address and a ready-made token.
    pub fn arm(self, arm: &Arm) -> Self {
        self.env("WHATIF_GATE_ARM_ENDPOINT", arm.url()).env("AZURE_ACCESS_TOKEN", arm::TOKEN)
    }

    /// Entra's address and the app's ids, in place of the token from `arm`. The test adds the credential.
    pub fn entra(self, entra: &Entra) -> Self {
        self.without_env("AZURE_ACCESS_TOKEN")
            .env("AZURE_AUTHORITY_HOST", entra.url())
            .env("AZURE_TENANT_ID", entra::TENANT)
            .env("AZURE_CLIENT_ID", entra::CLIENT)
    }

    /// As in a job with `id-token: write`.
    pub fn github_oidc(self, github: &GitHub) -> Self {
        self.env("ACTIONS_ID_TOKEN_REQUEST_URL", github.oidc_url())
            .env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", github::OIDC_REQUEST_TOKEN)
    }

    /// As GitHub Actions runs it for an event, on the commit that the folder has checked out.
    pub fn github_event(mut self, github: &GitHub, name: &str, mut payload: Value) -> Self {
        if payload["repository"].is_null() {
            payload["repository"] = json!({ "full_name": github::REPOSITORY, "default_branch": "main" });
        }
        let head = git_in(&self.folder).args(["rev-parse", "HEAD"]).output().unwrap().stdout;
        let pull = &payload["pull_request"];
        let reference = match pull["number"].as_u64() {
            Some(number) => format!("refs/pull/{number}/merge"),
            None => payload["merge_group"]["head_ref"]
                .as_str()
                .or(payload["ref"].as_str())
                .unwrap_or("refs/heads/main")
                .into(),
        };
        // The runner fills these for no other event, not even a review.
        let branch =
            |side: &str| pull[side]["ref"].as_str().filter(|_| ["pull_request", "pull_request_target"].contains(&name));
        self.command.env("GITHUB_WORKSPACE", &self.folder).envs([
            ("CI", "true"),
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_EVENT_NAME", name),
            ("GITHUB_API_URL", &github.api_url()),
            ("GITHUB_GRAPHQL_URL", &github.graphql_url()),
            ("GITHUB_SERVER_URL", "https://github.example"),
            ("GITHUB_TOKEN", github::TOKEN),
            ("GITHUB_REPOSITORY", github::REPOSITORY),
            ("GITHUB_ACTOR", pull["user"]["login"].as_str().unwrap_or(github::AUTHOR)),
            ("GITHUB_RUN_ID", RUN_ID),
            ("GITHUB_RUN_ATTEMPT", "1"),
            ("GITHUB_SHA", String::from_utf8_lossy(&head).trim()),
            ("GITHUB_REF", &reference),
            ("GITHUB_BASE_REF", branch("base").unwrap_or_default()),
            ("GITHUB_HEAD_REF", branch("head").unwrap_or_default()),
        ]);
        self.env_file("GITHUB_EVENT_PATH", payload.to_string())
            .env_file("GITHUB_OUTPUT", "")
            .env_file("GITHUB_STEP_SUMMARY", "")
    }

    /// The `pull_request` event, for the pull request as it stands now.
    pub fn pull_request(self, github: &GitHub, number: u64) -> Self {
        let payload = json!({ "action": "synchronize", "number": number, "pull_request": github.pull(number) });
        self.github_event(github, "pull_request", payload)
    }

    /// Starts another command in the binary's place. `make` gets the binary's command, and the folder of the run's files.
    pub fn replace_command(mut self, make: impl FnOnce(&Command, &Path) -> Command) -> Self {
        self.command = make(&self.command, self.surroundings.scratch.path());
        self
    }

    /// Runs it to its end. One that hangs is killed, and has no exit code.
    pub fn output(self) -> Outcome {
        let output =
            assert_cmd::Command::from_std(self.command).write_stdin(self.stdin).timeout(TIME_LIMIT).output().unwrap();
        self.surroundings.outcome(output.status, &output.stdout, &output.stderr)
    }

    /// Starts it, for a test that acts while it runs.
    pub fn spawn(mut self) -> Running {
        let file = |name| self.surroundings.file(name);
        fs::write(file("stdin"), &self.stdin).unwrap();
        self.command.stdin(File::open(file("stdin")).unwrap());
        self.command.stdout(File::create(file("stdout")).unwrap()).stderr(File::create(file("stderr")).unwrap());
        Running { child: self.command.spawn().unwrap(), surroundings: self.surroundings }
    }
}

impl Surroundings {
    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn outcome(&self, status: ExitStatus, stdout: &[u8], stderr: &[u8]) -> Outcome {
        let read = |name| fs::read_to_string(self.file(name)).unwrap_or_default();
        Outcome {
            code: status.code(),
            stdout: String::from_utf8_lossy(stdout).into(),
            stderr: String::from_utf8_lossy(stderr).into(),
            summary: read("GITHUB_STEP_SUMMARY"),
            output_file: read("GITHUB_OUTPUT"),
            stray_requests: self.refuser.requests(),
        }
    }
}

/// Killed when dropped.
pub struct Running {
    child: Child,
    surroundings: Surroundings,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// `name` is a name such as `TERM`.
    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &self.child.id().to_string()]).status();
        assert!(sent.unwrap().success());
    }

    /// Waits for the end. A run that hangs is killed, and has no exit code.
    pub fn wait(mut self) -> Outcome {
        let started = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            if started.elapsed() > TIME_LIMIT {
                self.child.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        let read = |name| fs::read(self.surroundings.file(name)).unwrap();
        self.surroundings.outcome(self.child.wait().unwrap(), &read("stdout"), &read("stderr"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
