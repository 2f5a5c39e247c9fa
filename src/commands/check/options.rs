//! The flags that say how a check runs.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use crate::{compile::BicepOptions, host::ThreadChoice, text::duration};

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct RunOptions {
    /// Preview and judge, and post no comment, status, summary or annotation. Step outputs are still written
    #[arg(long)]
    pub dry_run: bool,
    /// Compare the templates with the base commit's, and ask Azure nothing. It needs no sign-in
    #[arg(long)]
    pub offline: bool,
    /// Also preview the base commit, and mark what it would change anyway as already pending
    #[arg(long)]
    pub compare_base: bool,
    /// Take the results that --out saved in this folder, in place of Bicep and Azure. Give several one to a line
    #[arg(long, value_name = "DIR", value_delimiter = '\n')]
    pub replay: Vec<String>,
    /// How many stacks are at Azure at once
    #[arg(long, value_name = "N", default_value = "200")]
    pub concurrency: NonZeroUsize,
    /// How long each stack may take to compile, and again at Azure: 90s or PT90S
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration::parse)]
    pub timeout: Duration,
    /// Tells this run's comment from those of other runs on the same pull request
    #[arg(long, value_name = "KEY", help_heading = "Output")]
    pub comment_key: Option<String>,
    /// Label the pull request with the run's outcome, and remove the label of the last one
    #[arg(long, help_heading = "Output")]
    pub label: bool,
    /// The status of the thread in Azure Repos: active, closed, or auto, which closes it only when the run passes
    #[arg(long, value_name = "STATUS", default_value = "auto", help_heading = "Output")]
    pub thread_status: ThreadChoice,
    #[command(flatten)]
    pub bicep: BicepOptions,
}

impl RunOptions {
    pub(super) fn replay_folders(&self) -> Vec<PathBuf> {
        self.replay.iter().map(|folder| folder.trim()).filter(|folder| !folder.is_empty()).map(PathBuf::from).collect()
    }
}
