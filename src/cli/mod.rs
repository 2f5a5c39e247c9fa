//! Parses the command line and starts the command. Each command's arguments have a file of their own.

mod affected;
mod check;
mod completions;
mod doctor;
mod explain;
mod health;
mod init;
mod old_reports;
mod report;
mod resources;
mod schema;
mod settings;
mod signals;
mod variables;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    azure::AzureOptions,
    commands::Session,
    host::HostOptions,
    http::Http,
    report::formats::annotations::Annotation,
    runner::verbose,
    system::{env::Env, exit_code},
    text::duration,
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
    /// Log each stage, request and compiler call to standard error
    #[arg(short, long, global = true)]
    verbose: bool,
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
    Resources(Box<resources::Arguments>),
    Init(Box<init::Arguments>),
    Doctor(Box<doctor::Arguments>),
    Settings(Box<settings::Arguments>),
    Explain(explain::Arguments),
    Schema(schema::Arguments),
    Completions(completions::Arguments),
    Health(Box<health::Arguments>),
}

impl Command {
    fn azure_options(&self) -> Option<&AzureOptions> {
        match self {
            Self::Check(arguments) => Some(&arguments.azure),
            Self::Affected(arguments) => Some(&arguments.azure),
            Self::Health(arguments) => Some(&arguments.azure),
            Self::Resources(arguments) => Some(&arguments.azure),
            Self::Init(arguments) => Some(&arguments.azure),
            Self::Doctor(arguments) => Some(&arguments.azure),
            Self::Settings(arguments) => Some(&arguments.azure),
            _ => None,
        }
    }
}

/// The definition of the command line, in which a choice may be typed in any letter case.
pub fn definition() -> clap::Command {
    fn ignore_case(command: clap::Command) -> clap::Command {
        let for_values = |argument: clap::Arg| {
            let takes_values = argument.get_action().takes_values();
            argument.ignore_case(takes_values)
        };
        command.mut_args(for_values).mut_subcommands(ignore_case)
    }
    ignore_case(Cli::command())
}

pub fn main() -> ExitCode {
    let env = Env::from_process();
    let mut definition = variables::attach(definition(), &env);
    let matches = definition.try_get_matches_from_mut(std::env::args_os()).unwrap_or_else(|error| {
        if error.use_stderr() {
            // The usage error is the one to report.
            old_reports::remove(&env).ok();
        }
        error.exit()
    });
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if cli.verbose {
        verbose::start_logging();
    }
    let ready = old_reports::remove(&env).and_then(|()| variables::refuse_unexpanded(&definition, &matches, &env));
    let azure_options = cli.command.azure_options().cloned().unwrap_or_default();
    let session = Session::new(env, Http::new(cli.request_timeout), azure_options, cli.host.clone());

    match ready.and_then(|()| start(&cli, &session)) {
        Ok(code) => ExitCode::from(code),
        Err(error) => {
            let message = session.secrets.redact_error(&error);
            session.console.error(&message);
            session.runner.annotate(&Annotation::error("whatif-gate could not run", message.into_inner()));
            ExitCode::from(exit_code::BAD_USAGE)
        }
    }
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
            Command::Report(arguments) => arguments.run(session, config).await,
            Command::Affected(arguments) => arguments.run(session, config).await,
            Command::Resources(arguments) => arguments.run(session, config).await,
            Command::Init(arguments) => arguments.run(session, config).await,
            Command::Doctor(arguments) => arguments.run(session, config).await,
            Command::Settings(arguments) => arguments.run(session, config).await,
            Command::Explain(arguments) => arguments.run(session),
            Command::Schema(arguments) => arguments.run(session),
            Command::Completions(arguments) => arguments.run(session),
        }
    };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let code = runtime.block_on(signals::until_stopped(session, command));
    runtime.shutdown_background();
    code
}
