//! The arguments of `whatif-gate affected`.

use std::{path::Path, time::Duration};

use anyhow::Result;

use crate::{
    azure::AzureOptions,
    commands::{
        Session,
        affected::{self, Format},
        selection::SelectionOptions,
    },
    compile::BicepOptions,
    config::{Overrides, StackKeys},
    repo::Project,
    runner::matrix::GroupBy,
    system::exit_code,
    text::duration,
};

/// List the stacks that a change affects, why, and the files that each reads
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  whatif-gate affected --changed modules/storage.bicep\n  whatif-gate affected --format matrix --group-by environment"
)]
pub struct Arguments {
    /// The format of the list. By default text. A matrix is for GitHub Actions or, when run there, for Azure Pipelines
    #[arg(long)]
    format: Option<Format>,
    /// What each job of the matrix takes. By default one stack
    #[arg(long, value_name = "UNIT")]
    group_by: Option<GroupBy>,
    /// How long a stack may take to compile, where another stack reads its outputs
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration::parse)]
    timeout: Duration,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    bicep: BicepOptions,
    #[command(flatten)]
    pub azure: AzureOptions,
    #[command(flatten)]
    stack: StackKeys,
}

impl Arguments {
    pub async fn run(&self, session: &Session, config: Option<&Path>) -> Result<u8> {
        let overrides = Overrides { stack: self.stack.clone(), ..Overrides::default() };
        let project = Project::open(config, overrides, &session.env)?;
        let format = self.format.unwrap_or(Format::Text);
        let bicep = session.bicep(&self.bicep, self.timeout);
        affected::run(session, &project, &self.selection, &bicep, format, self.group_by.unwrap_or(GroupBy::Stack))
            .await?;
        Ok(exit_code::PASSED)
    }
}
