//! `resources` lists what the stacks' templates declare, without asking Azure.

mod listing;
mod tree;

use anyhow::Result;
use futures::future::join_all;
use serde_json::json;

use self::listing::ListedStack;
use super::{
    Session,
    previewer::PreviewSetUp,
    selection::{SelectionOptions, select_stacks},
};
use crate::{
    azure::Cloud,
    bicep::Graph,
    compile::{BicepCli, Compiler},
    config::Stack,
    expand::Expansion,
    preview::{self, Failure, OutputValues, Placeholders, Prepared, Preparer},
    repo::Project,
    system::exit_code,
    text::{
        choice::use_value_names,
        wording::{listed, quoted},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}
use_value_names!(Format);

/// Returns the exit code.
pub async fn run(
    session: &Session,
    project: &Project,
    options: &SelectionOptions,
    bicep: &BicepCli<'_>,
    format: Format,
) -> Result<u8> {
    session.learn_declared_secrets(&project.config.stacks);
    let stacks = chosen_stacks(session, project, options, bicep).await?;
    let prepared = prepare_all(session, project, &stacks, bicep).await;
    bicep.stop().await;

    let is_public_cloud = session.azure.options.cloud() == Cloud::Public;
    let expansions = join_all(prepared.iter().map(async |result| match result {
        Ok(prepared) => Ok(prepared.expansion(is_public_cloud).await),
        Err(failure) => Err(failure),
    }))
    .await;
    let expanded: Vec<&Expansion> = expansions.iter().flatten().copied().collect();
    preview::learn_secrets(&expanded, &session.secrets);

    let redactor = session.secrets.redactor();
    let mut listed_stacks = Vec::new();
    for (stack, expansion) in stacks.iter().zip(expansions) {
        listed_stacks.push(match expansion {
            Ok(expansion) => ListedStack::new(&stack.key, expansion, &redactor),
            Err(failure) => ListedStack::failed(&stack.key, failure.redacted(&redactor)),
        });
    }
    warn_about_unset_variables(session, &stacks, &prepared);
    match format {
        Format::Text => session.console.print(&tree::render(&listed_stacks)?)?,
        Format::Json => session.console.print_json(&json!({ "version": 1, "stacks": listed_stacks }))?,
    }
    Ok(if listed_stacks.iter().any(|stack| stack.has_failed) { exit_code::INCOMPLETE } else { exit_code::PASSED })
}

/// Without `--base` or `--changed`, this needs neither git nor a host.
async fn chosen_stacks(
    session: &Session,
    project: &Project,
    options: &SelectionOptions,
    bicep: &BicepCli<'_>,
) -> Result<Vec<Stack>> {
    if !options.names_a_change() {
        return Ok(options.filter().apply(&project.config.stacks)?.into_iter().cloned().collect());
    }
    let context = session.runner.context()?;
    let host = session.connect_to_host(&context);
    let mut change = select_stacks(options, project, &context.event, &host, &session.env).await?;
    PreviewSetUp { session, project, host: &host, bicep }.select_dependents(&mut change).await;
    Ok(change.selection.stacks.into_iter().map(|selected| selected.stack).collect())
}

async fn prepare_all(
    session: &Session,
    project: &Project,
    stacks: &[Stack],
    bicep: &BicepCli<'_>,
) -> Vec<Result<Prepared, Failure>> {
    let (env, checkout) = (&*session.env, &project.checkout);
    let compiler = Compiler::new(bicep, &checkout.root, env);
    let preparer = Preparer { env, compiler: &compiler, checkout, secrets: Some(&session.secrets) };
    let mut graph = Graph::new(&checkout.root);
    let all_inputs: Vec<_> = stacks.iter().map(|stack| graph.inputs_of(&stack.entry())).collect();
    let attempts = stacks.iter().zip(&all_inputs).map(async |(stack, inputs)| {
        preparer
            .prepare(stack, inputs, &Placeholders::needed_by(stack, inputs, env), &OutputValues::all_unknown(stack))
            .await
    });
    join_all(attempts).await
}

fn warn_about_unset_variables(session: &Session, stacks: &[Stack], prepared: &[Result<Prepared, Failure>]) {
    for (stack, prepared) in stacks.iter().zip(prepared) {
        if let Ok(Prepared { unset_variables, .. }) = prepared
            && !unset_variables.is_empty()
        {
            let (key, names) = (quoted(&stack.key), listed(unset_variables));
            let warning = format!("{key} reads {names}, which this run has not set, so its deploy may differ");
            session.console.warn(&session.secrets.redact(&warning));
        }
    }
}
