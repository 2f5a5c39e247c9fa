//! Runs the Bicep compiler. One [`BicepCli`] serves a whole run: the change, the base commit and any other stacks.

mod download;
mod environment;
mod long_lived;
mod one_shot;
mod options;
mod pool;
mod restore;
mod version;

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    path::{MAIN_SEPARATOR, Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use futures::future::join_all;
use semver::Version;
use serde_json::{Map, Value};
use tokio::time::timeout;

pub use self::options::BicepOptions;
use self::{long_lived::LongLived, pool::Pool, restore::Restorer, version::Release};
use super::CompileError;
use crate::{
    azure,
    http::Http,
    redact::SecretStore,
    runner::Console,
    system::{env::Env, process},
    text::duration,
};

/// A compiler that has not answered its first call by then is taken to have no long-lived mode.
const TIME_TO_START: Duration = Duration::from_secs(15);

pub type Variables = BTreeMap<String, String>;

/// One file to compile.
pub struct Job<'a> {
    pub root: &'a Path,
    pub file: &'a str,
    /// This is `None` for a template, which can read no variables.
    pub parameters: Option<ParametersJob<'a>>,
}

pub struct ParametersJob<'a> {
    /// The stack's own variables.
    pub all_variables: &'a Variables,
    /// Those of them that its files may read. Files that agree on these can share a process.
    pub read_variables: &'a Variables,
    pub overrides: &'a Map<String, Value>,
}

/// What the compiler made of a file.
pub struct Built {
    pub template: Option<Value>,
    pub parameters: Option<Value>,
    pub template_spec_id: Option<String>,
}

/// What the compiler needs from the run around it.
pub struct BicepServices<'a> {
    pub env: &'a Env,
    pub console: &'a Console,
    pub http: &'a Http,
    pub azure: &'a azure::Connection,
    pub secrets: &'a SecretStore,
}

pub struct BicepCli<'a> {
    options: &'a BicepOptions,
    /// How long one call of the compiler may take.
    timeout: Duration,
    env: &'a Env,
    console: &'a Console,
    http: &'a Http,
    azure: &'a azure::Connection,
    secrets: &'a SecretStore,
    /// A failure is kept as text, so that twenty stacks don't each try a download.
    program: tokio::sync::OnceCell<Result<PathBuf, String>>,
    version: tokio::sync::OnceCell<Option<Version>>,
    pool: Pool<LongLived>,
    restorer: Restorer,
    /// This comes last, so that the processes have ended when it is deleted.
    scratch_folder: OnceCell<tempfile::TempDir>,
}

impl<'a> BicepCli<'a> {
    pub fn new(options: &'a BicepOptions, timeout: Duration, services: BicepServices<'a>) -> Self {
        let BicepServices { env, console, http, azure, secrets } = services;
        Self {
            options,
            timeout,
            env,
            console,
            http,
            azure,
            secrets,
            program: Default::default(),
            version: Default::default(),
            pool: Pool::new(std::thread::available_parallelism().map_or(2, usize::from)),
            restorer: Restorer::default(),
            scratch_folder: OnceCell::new(),
        }
    }

    /// How long one file may take to compile.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn allowed_registries(&self) -> Vec<String> {
        self.options.allowed_registries()
    }

    /// Lets a process start up while the run is still selecting stacks. Any failure shows again when it is needed.
    pub fn start_early(&self) {
        if self.options.bicep_version.is_none()
            && let Ok(program) = self.installed_program()
            && let Ok(process) = LongLived::start(self.command(&program))
        {
            self.pool.add_idle(Variables::new(), process);
        }
    }

    /// Ends the idle processes, and waits for them, so that no process outlives the run.
    pub async fn stop(&self) {
        join_all(self.pool.take_idle().into_iter().map(LongLived::stop)).await;
    }

    pub async fn program(&self) -> Result<PathBuf> {
        let find = async || {
            let program = match &self.options.bicep_version {
                Some(release) => self.download(release).await,
                None => self.installed_program(),
            };
            program.map_err(|error| format!("{error:#}"))
        };
        self.program.get_or_init(find).await.clone().map_err(|message| anyhow!(message))
    }

    fn installed_program(&self) -> Result<PathBuf> {
        let find = |program: &Path| which::which_in(program, self.env.get("PATH"), std::env::current_dir().ok()?).ok();
        if let Some(requested) = &self.options.bicep {
            return find(requested).with_context(|| {
                format!(
                    "the Bicep compiler `{}` is not there; correct WHATIF_GATE_BICEP, or pass `--bicep-version latest` to download it",
                    requested.display()
                )
            });
        }
        find(Path::new("bicep")).or_else(|| find(&self.env.azure_cli_folder()?.join("bin/bicep"))).context(
            "the Bicep compiler is not installed; pass `--bicep-version latest` to download it, put `bicep` on PATH, run `az bicep install`, or set WHATIF_GATE_BICEP",
        )
    }

    /// Whether a flag or a variable says which compiler to use.
    pub fn is_named(&self) -> bool {
        self.options.bicep.is_some() || self.options.bicep_version.is_some()
    }

    /// Returns `None` when there is no compiler, or when it doesn't tell its version.
    pub async fn version(&self) -> Option<Version> {
        let find_out = async || {
            if let Some(Release::Numbered(version)) = &self.options.bicep_version {
                return Some(version.clone());
            }
            version::version_in(&self.ask_for_version(&self.program().await.ok()?).await.ok()?)
        };
        self.version.get_or_init(find_out).await.clone()
    }

    /// Returns what the program prints for `--version`.
    pub async fn ask_for_version(&self, program: &Path) -> Result<String> {
        let mut command = self.command(program);
        command.arg("--version");
        let run = async { anyhow::Ok(timeout(self.timeout, process::output_of(command)).await??) };
        let output = run.await.with_context(|| format!("cannot run {}", program.display()))?;
        if !output.status.success() {
            bail!("{} does not start:\n{}", program.display(), String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub async fn compile(&self, job: &Job<'_>) -> Result<Built, CompileError> {
        let mut built = self.compile_in_turn(job).await;
        if let Err(error) = &mut built
            && error.source_errors().iter().any(version::may_need_newer_compiler)
            && let Some(version) = self.version().await
        {
            error.add_advice(version::advice_if_old(&version));
        }
        built
    }

    async fn compile_in_turn(&self, job: &Job<'_>) -> Result<Built, CompileError> {
        let program = self.program().await?;
        let variables = job.parameters.as_ref().map(|it| it.read_variables.clone()).unwrap_or_default();
        let mut turn = self.pool.wait_for_turn(variables.clone()).await;
        let process = self.ready_process(turn.process.take(), &program, &variables).await;

        let started = Instant::now();
        let compile = async {
            let Some(mut process) = process else { return one_shot::compile(self.command(&program), job).await };
            if let Ok(built) = process.compile(job).await {
                turn.process = Some(process);
                return built;
            }
            let (stderr, status) = process.stop().await;
            Err(CompileError::crash(job.file, &job.with_short_paths(&stderr), &status))
        };
        // On a timeout the process is dropped, and so killed. The next file gets a new one.
        let built = timeout(self.timeout, compile).await.unwrap_or_else(|_| {
            let limit = duration::display(self.timeout);
            Err(anyhow!("Bicep did not compile `{}` within {limit}; raise --timeout", job.file).into())
        });
        let ending = if built.is_ok() { "compiled" } else { "failed" };
        tracing::info!("bicep {} {}: {ending} after {:.2?}", job.verb(), job.file, started.elapsed());
        built
    }

    /// Returns `None` when this compiler has no long-lived mode.
    async fn ready_process(&self, idle: Option<LongLived>, program: &Path, variables: &Variables) -> Option<LongLived> {
        if !self.pool.reuses_processes() {
            return None;
        }
        match self.start_unless_running(idle, program, variables).await {
            Ok(process) => Some(process),
            Err(error) => {
                tracing::info!("bicep jsonrpc does not start, so each file gets a process of its own: {error:#}");
                self.pool.stop_reusing_processes();
                None
            }
        }
    }

    async fn start_unless_running(
        &self,
        mut idle: Option<LongLived>,
        program: &Path,
        variables: &Variables,
    ) -> Result<LongLived> {
        // A process that died between two files must not fail the second.
        idle.take_if(|process| process.has_answered() && process.has_ended());
        let mut process = match idle {
            Some(process) => process,
            None => {
                let mut command = self.command(program);
                command.envs(variables);
                LongLived::start(command)?
            }
        };
        if !process.has_answered() {
            let version = timeout(TIME_TO_START.min(self.timeout), process.version()).await??;
            // This fails only when another process has told the version already.
            self.version.set(version).ok();
        }
        Ok(process)
    }
}

impl Job<'_> {
    fn verb(&self) -> &'static str {
        if self.parameters.is_some() { "build-params" } else { "build" }
    }

    /// Makes the paths in the compiler's text start at the repository's root.
    fn with_short_paths(&self, text: &str) -> String {
        text.replace(&format!("{}{MAIN_SEPARATOR}", self.root.display()), "")
    }
}

impl Built {
    /// The compiler gives the template and the parameters as JSON inside strings.
    fn parse(template: Option<&str>, parameters: Option<&str>, template_spec_id: Option<&str>) -> Result<Self> {
        Ok(Self {
            template: template.map(serde_json::from_str).transpose()?,
            parameters: parameters.map(serde_json::from_str).transpose()?,
            template_spec_id: template_spec_id.map(str::to_owned),
        })
    }
}
