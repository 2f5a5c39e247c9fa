use std::path::Path;

use anyhow::Result;

use crate::{
    azure::AzureOptions,
    config::{GateKeys, List, Overrides, StackKeys},
    run::{Check, OutputOptions, Project, RunOptions, SelectionOptions, Session},
};

/// Preview the stacks that a change affects, judge their deletes, and post the report
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  whatif-gate check --dry-run\n  whatif-gate check --environment prod --out reports"
)]
pub struct Arguments {
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    gate: GateArguments,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    pub azure: AzureOptions,
    #[command(flatten)]
    stack: StackKeys,
}

#[derive(clap::Args)]
pub struct GateArguments {
    #[command(flatten)]
    pub limits: GateKeys,
    /// The code of a blocked run, to clear it where there is no pull request
    #[arg(long, value_name = "CODE", help_heading = "Gate")]
    approve: Vec<List>,
}

impl GateArguments {
    pub fn codes(&self) -> Vec<String> {
        self.approve.iter().flat_map(|list| list.0.clone()).collect()
    }
}

impl Arguments {
    pub async fn run(&self, session: &Session, config: Option<&Path>) -> Result<u8> {
        session.warm_up();
        let context = session.runner.context()?;
        let check = Check {
            session,
            context: &context,
            selection: &self.selection,
            output: &self.output,
            options: &self.options,
            approve: &self.gate.codes(),
            // Steps that each check one stack must not overwrite each other's comment.
            default_comment_key: self.stack.key.as_deref().or(self.stack.label()).unwrap_or("default"),
        };
        let overrides = Overrides { stack: self.stack.clone(), gate: self.gate.limits.clone() };
        check.run(Project::open(config, overrides, &session.env)).await
    }
}
