//! Running the Bicep compiler.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use tokio::{process::Command, sync::Semaphore};

use crate::{duration, env::Env, input};

/// Errors that only repeat that something they depend on has one.
const FOLLOW_ON_CODES: [&str; 2] = ["BCP062", "BCP104"];
const SHOWN_ERRORS: usize = 20;

pub struct BicepCli<'a> {
    requested: Option<&'a Path>,
    root: &'a Path,
    env: &'a Env,
    /// The compiler keeps a core busy, so more of them at once would only delay the first stack.
    cores: Semaphore,
}

impl<'a> BicepCli<'a> {
    pub fn new(requested: Option<&'a Path>, root: &'a Path, env: &'a Env) -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self { requested, root, env, cores: Semaphore::new(cores) }
    }

    pub fn program(&self) -> Result<PathBuf> {
        let find = |program: &Path| which::which_in(program, self.env.get("PATH"), std::env::current_dir().ok()?).ok();
        if let Some(requested) = self.requested {
            return find(requested).with_context(|| {
                format!("the Bicep compiler `{}` is not there; correct WHATIF_GATE_BICEP", requested.display())
            });
        }
        find(Path::new("bicep"))
            .or_else(|| find(&self.env.azure_cli_folder()?.join("bin/bicep")))
            .context("the Bicep compiler is not installed; put `bicep` on PATH, run `az bicep install`, or set WHATIF_GATE_BICEP")
    }

    /// Its own words for its version, and where it is.
    pub async fn version(&self, timeout: std::time::Duration) -> Result<String> {
        let program = self.program()?;
        let mut command = Command::new(&program);
        command.arg("--version").env_clear().envs(self.env.without_credentials()).stdin(Stdio::null());
        let run = async { anyhow::Ok(tokio::time::timeout(timeout, command.kill_on_drop(true).output()).await??) };
        let output = run.await.with_context(|| format!("cannot run {}", program.display()))?;
        if !output.status.success() {
            bail!("{} does not start:\n{}", program.display(), input::decode(&output.stderr).trim());
        }
        Ok(format!("{} at {}", input::decode(&output.stdout).trim(), program.display()))
    }

    /// Runs `build` or `build-params` on a file, and returns the JSON that it prints.
    pub async fn run(
        &self,
        verb: &str,
        file: &str,
        variables: &BTreeMap<String, String>,
        timeout: std::time::Duration,
    ) -> Result<Value> {
        let program = self.program()?;
        let _core = self.cores.acquire().await?;
        let mut command = Command::new(&program);
        command
            .arg(verb)
            .arg(self.root.join(file))
            .arg("--stdout")
            .env_clear()
            .envs(self.env.without_credentials().filter(|(name, _)| *name != super::OVERRIDES_VARIABLE))
            .envs(variables)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        let output = tokio::time::timeout(timeout, command.output())
            .await
            .map_err(|_| {
                anyhow!("Bicep did not compile `{file}` within {}; raise --timeout", duration::display(timeout))
            })?
            .with_context(|| format!("cannot run {}", program.display()))?;
        if !output.status.success() {
            bail!("Bicep could not compile `{file}`:\n{}", self.errors(&input::decode(&output.stderr), output.status));
        }
        serde_json::from_str(&input::decode(&output.stdout))
            .with_context(|| format!("Bicep printed no JSON for `{file}`"))
    }

    /// Rewrites `/abs/file(3,5) : Error BCP057: text` as `file:3:5: BCP057: text`.
    fn errors(&self, stderr: &str, status: std::process::ExitStatus) -> String {
        let stderr = stderr.replace(&format!("{}{}", self.root.display(), std::path::MAIN_SEPARATOR), "");
        let mut errors: Vec<String> = stderr.lines().filter_map(located_error).collect();
        // Bicep lists the files in an order that varies from run to run.
        errors.sort_by(|one, other| one.split(':').next().cmp(&other.split(':').next()));
        let follows_on = |error: &String| FOLLOW_ON_CODES.iter().any(|code| error.contains(&format!(": {code}: ")));
        if !errors.iter().all(follows_on) {
            errors.retain(|error| !follows_on(error));
        }
        if errors.is_empty() {
            errors = stderr.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
            errors.push(format!("({status})"));
        }
        if errors.len() > SHOWN_ERRORS {
            let more = errors.split_off(SHOWN_ERRORS).len();
            errors.push(format!("and {more} more"));
        }
        errors.join("\n")
    }
}

fn located_error(line: &str) -> Option<String> {
    let (place, message) = line.split_once(") : Error ")?;
    let (file, position) = place.rsplit_once('(')?;
    Some(format!("{}:{}: {message}", file.replace('\\', "/"), position.replace(',', ":")))
}
