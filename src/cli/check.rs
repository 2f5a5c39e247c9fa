//! The arguments of `whatif-gate check`.

use std::path::Path;

use anyhow::Result;

use crate::{
    azure::{AzureOptions, CostOptions},
    commands::{
        Session,
        check::{Check, RunOptions},
        output::OutputOptions,
        sarif::SarifOptions,
        selection::SelectionOptions,
    },
    config::{Overrides, StackKeys},
    gate::Policy,
    repo::Project,
    text::values::List,
};

/// Preview the stacks that a change affects, judge their deletes, and post the report
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  whatif-gate check --dry-run\n  whatif-gate check --offline\n  whatif-gate check --environment prod --out reports"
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
    pub limits: Policy,
    /// The code of a blocked run, to clear it where there is no pull request
    #[arg(long, value_name = "CODE", help_heading = "Gate")]
    approve: Vec<List>,
    #[command(flatten)]
    pub sarif: SarifOptions,
    #[command(flatten)]
    pub cost: CostOptions,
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
            host: &session.connect_to_host(&context),
            selection_options: &self.selection,
            output_options: &self.output,
            options: &self.options,
            sarif: &self.gate.sarif,
            cost: &self.gate.cost,
            approval_codes: &self.gate.codes(),
            // Steps that each check one stack must not overwrite each other's comment.
            default_comment_key: self.stack.key.as_deref().or(self.stack.label()).unwrap_or("default"),
        };
        let overrides = Overrides {
            stack: self.stack.clone(),
            gate: self.gate.limits.clone(),
            subscription_is_optional: self.options.offline || context.missing_secrets_advice.is_some(),
        };
        check.run(Project::open(config, overrides, &session.env)).await
    }
}
