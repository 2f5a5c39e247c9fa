//! The arguments of `whatif-gate report`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::check::GateArguments;
use crate::{
    commands::{Session, output::OutputOptions, report},
    config::Overrides,
    repo::Project,
};

const FILES_VARIABLE: &str = "WHATIF_GATE_REPORT_FILES";

/// Judge and render saved what-if results, with no need for git or Azure
#[derive(clap::Args)]
#[command(after_help = "Example:\n  whatif-gate report result.json --max-deletes 2 --format markdown")]
pub struct Arguments {
    /// Results from the REST API, from `az … --no-pretty-print`, or from --out. `-` is standard input.
    /// By default the lines of WHATIF_GATE_REPORT_FILES
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateArguments,
    #[command(flatten)]
    output: OutputOptions,
}

impl Arguments {
    pub async fn run(&self, session: &Session, config: Option<&Path>) -> Result<u8> {
        let files = self.files(session)?;
        let overrides = Overrides { gate: self.gate.limits.clone(), ..Overrides::default() };
        let config = Project::open_config_only(config, overrides, &session.env)?;
        report::run(session, &files, &config, &self.gate.codes(), &self.gate.sarif, &self.gate.cost, &self.output).await
    }

    fn files(&self, session: &Session) -> Result<Vec<PathBuf>> {
        if !self.files.is_empty() {
            return Ok(self.files.clone());
        }
        let lines = session.env.expanded(FILES_VARIABLE)?.unwrap_or_default().lines().map(str::trim);
        let files: Vec<PathBuf> = lines.filter(|line| !line.is_empty()).map(PathBuf::from).collect();
        ensure!(!files.is_empty(), "no result is given; run `report FILE...`, or set {FILES_VARIABLE}");
        Ok(files)
    }
}
