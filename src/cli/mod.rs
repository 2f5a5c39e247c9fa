//! Arguments, and a short file a command.

mod affected;
mod check;
mod completions;
mod doctor;
mod health;
mod init;
mod report;
mod schema;
mod settings;
mod signals;
mod variables;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    azure::AzureOptions, duration, env::Env, exit_code, host::HostOptions, http::Http, run::Session, runner::Annotation,
};

/// A pull-request check that previews Azure deployment stacks and blocks unexpected deletes.
#[derive(Parser)]
#[command(
    name = "whatif-gate",
    version,
    after_help = "Each option is also the variable WHATIF_GATE_<NAME>. Empty means unset.\n\
                  Exit codes: 0 passed, 1 blocked, 2 bad usage or input, 3 incomplete."
)]
struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', long, value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// The config file. By default whatif-gate.yaml or whatif-gate.yml
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// How long one HTTP request may take before it is tried again
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration::parse, global = true)]
    request_timeout: Duration,
    #[command(flatten)]
    host: HostOptions,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(Box<check::Arguments>),
    Report(Box<report::Arguments>),
    Affected(Box<affected::Arguments>),
    Init(Box<init::Arguments>),
    Doctor(Box<doctor::Arguments>),
    Settings(Box<settings::Arguments>),
    Schema(schema::Arguments),
    Completions(completions::Arguments),
    Health(Box<health::Arguments>),
}

impl Command {
    fn azure(&self) -> Option<&AzureOptions> {
        match self {
            Self::Check(arguments) => Some(&arguments.azure),
            Self::Health(arguments) => Some(&arguments.azure),
            Self::Init(arguments) => Some(&arguments.azure),
            Self::Doctor(arguments) => Some(&arguments.azure),
            _ => None,
        }
    }
}

pub fn main() -> ExitCode {
    let env = Env::from_process();
    let mut command = variables::attach(Cli::command(), &env);
    let matches = command.get_matches_mut();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let usable = variables::refuse_unexpanded(&command, &matches, &env);
    let mut session =
        Session::new(env, Http::new(cli.request_timeout), cli.command.azure().cloned().unwrap_or_default());
    session.host_options = cli.host.clone();

    ExitCode::from(usable.and_then(|()| start(&cli, &session)).unwrap_or_else(|error| {
        let message = session.redactor().error(&error);
        session.console.error(&message);
        session.runner.annotate(&Annotation::error("whatif-gate could not run", message.into_inner()));
        exit_code::BAD_USAGE
    }))
}

fn start(cli: &Cli, session: &Session) -> Result<u8> {
    if let Some(folder) = &cli.directory {
        std::env::set_current_dir(folder).with_context(|| format!("-C: cannot enter {}", folder.display()))?;
    }
    let config = cli.config.as_deref();
    let command = async {
        match &cli.command {
            Command::Check(arguments) => arguments.run(session, config).await,
            Command::Health(arguments) => arguments.run(session).await,
            Command::Report(arguments) => arguments.run(session, config),
            Command::Affected(arguments) => arguments.run(session, config).await,
            Command::Init(arguments) => arguments.run(session, config).await,
            Command::Doctor(arguments) => arguments.run(session, config).await,
            Command::Settings(arguments) => arguments.run(session, config).await,
            Command::Schema(arguments) => arguments.run(session),
            Command::Completions(arguments) => arguments.run(session),
        }
    };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let code = runtime.block_on(signals::until_stopped(session, command));
    runtime.shutdown_background();
    code
}
