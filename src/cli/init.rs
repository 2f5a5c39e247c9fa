//! The arguments of `whatif-gate init`.

use std::{path::Path, time::Duration};

use anyhow::Result;

use crate::{
    azure::AzureOptions,
    commands::{
        Session,
        init::{Init, SnippetKind},
    },
    compile::BicepOptions,
    system::exit_code,
    text::{duration, values::List},
};

/// Write a config for this repository, and print the workflow to paste
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  whatif-gate init\n  whatif-gate init --dry-run --offline")]
pub struct Arguments {
    /// Print the config, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Don't look at the live stacks, even when signed in
    #[arg(long)]
    offline: bool,
    /// What to print: a workflow for GitHub, or a pipeline or deploy-pipeline for Azure Pipelines. By default the check for what the repository uses
    #[arg(long, value_name = "KIND")]
    print: Option<SnippetKind>,
    /// Look for live stacks here (repeatable). By default AZURE_SUBSCRIPTION_ID, or else the Azure CLI's subscription
    #[arg(long, value_name = "ID")]
    subscription_id: Vec<List>,
    /// How long the look at the live stacks may take
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration::parse)]
    timeout: Duration,
    #[command(flatten)]
    bicep: BicepOptions,
    #[command(flatten)]
    pub azure: AzureOptions,
}

impl Arguments {
    pub async fn run(&self, session: &Session, config: Option<&Path>) -> Result<u8> {
        let subscriptions = self.subscription_id.iter().flat_map(|list| list.0.clone()).collect();
        let bicep = &session.bicep(&self.bicep, self.timeout);
        let init = Init {
            bicep,
            session,
            dry_run: self.dry_run,
            offline: self.offline,
            snippet_kind: self.print,
            subscriptions,
            timeout: self.timeout,
        };
        let result = init.run(config).await;
        bicep.stop().await;
        result.map(|()| exit_code::PASSED)
    }
}
