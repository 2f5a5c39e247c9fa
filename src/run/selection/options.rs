//! The flags that select stacks.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    change::{ChangedFiles, FileStatus},
    config::List,
    run::Checkout,
};

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionOptions {
    /// Take the stacks affected by all that differs from the merge base with this commit
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Take the stacks that read this file (repeatable)
    #[arg(long, value_name = "PATH", value_delimiter = '\n')]
    pub changed: Vec<String>,
    /// Take this stack, changed or not (repeatable). A name does where it is unique
    #[arg(long, value_name = "KEY")]
    pub stack: Vec<List>,
    /// Take this environment's stacks, changed or not
    #[arg(long, value_name = "NAME")]
    pub environment: Option<String>,
    /// Take every stack
    #[arg(long)]
    pub all: bool,
}

impl SelectionOptions {
    /// With `--base` or `--changed`, the other flags only narrow what the change affects.
    pub(super) fn ignores_the_change(&self) -> bool {
        let names_stacks = self.environment.is_some() || self.stack.iter().any(|list| !list.0.is_empty());
        self.all || (names_stacks && self.base.is_none() && self.changed_paths().next().is_none())
    }

    /// A path that is not there may be a deleted file, so it is taken too.
    pub(super) fn named_files(&self, checkout: &Checkout) -> Result<Option<ChangedFiles>> {
        let located = self.changed_paths().map(|path| Ok((checkout.locate(&path)?, FileStatus::Modified)));
        Ok(Some(located.collect::<Result<ChangedFiles>>()?).filter(|files| !files.is_empty()))
    }

    fn changed_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.changed.iter().map(|path| path.trim()).filter(|path| !path.is_empty()).map(PathBuf::from)
    }
}
