//! `affected` lists the stacks that a change affects, without asking Azure.

use std::fmt::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Session,
    previewer::PreviewSetUp,
    selection::{SelectedChange, SelectionOptions, select_stacks},
};
use crate::{
    compile::BicepCli,
    repo::Project,
    runner::matrix::{GroupBy, MatrixStack, matrix},
    select::{Cause, SelectedStack},
    text::{
        choice::use_value_names,
        wording::{listed, visible},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Matrix,
}
use_value_names!(Format);

pub async fn run(
    session: &Session,
    project: &Project,
    options: &SelectionOptions,
    bicep: &BicepCli<'_>,
    format: Format,
    group_by: GroupBy,
) -> Result<()> {
    let context = session.runner.context()?;
    let host = session.connect_to_host(&context);
    let mut change = select_stacks(options, project, &context.event, &host, &session.env).await?;
    session.learn_declared_secrets(change.base_config.stacks());
    PreviewSetUp { session, project, host: &host, bicep }.select_dependents(&mut change).await;
    bicep.stop().await;
    for warning in warnings(&change) {
        session.console.warn(&session.secrets.redact(&warning));
    }

    let stacks = in_deploy_order(&change.selection.stacks, project);
    let in_matrix = stacks.iter().map(|&(wave, SelectedStack { stack, .. })| MatrixStack {
        key: &stack.key,
        environment: stack.environment.as_deref(),
        wave,
    });
    let jobs = matrix(&Vec::from_iter(in_matrix), group_by, session.runner.matrix_shape())?;
    let has_stacks = !stacks.is_empty();
    session.runner.write_outputs(&[("matrix", jobs.to_string()), ("has-stacks", has_stacks.to_string())])?;

    match format {
        Format::Matrix => session.console.print(&format!("{jobs}\n")),
        Format::Text => session.console.print(&as_text(&stacks)?),
        Format::Json => session.console.print_json(&as_json(&stacks)),
    }
}

/// Returns pairs of a wave and a stack, with the earlier waves first.
fn in_deploy_order<'a>(stacks: &'a [SelectedStack], project: &Project) -> Vec<(usize, &'a SelectedStack)> {
    let keys: Vec<&str> = stacks.iter().map(|selected| selected.stack.key.as_str()).collect();
    let mut ordered: Vec<_> = project.config.deploy_order.waves(&keys).into_iter().zip(stacks).collect();
    ordered.sort_by_key(|(wave, _)| *wave);
    ordered
}

fn warnings(change: &SelectedChange) -> Vec<String> {
    let selection = &change.selection;
    let mut warnings = [change.problems.as_slice(), &selection.notices].concat();
    if !selection.unread_files.is_empty() {
        warnings.push(format!("No stack reads {}.", listed(&selection.unread_files)));
    }
    if !selection.dropped.is_empty() {
        warnings.push(format!("The change drops {}.", listed(selection.dropped.iter().map(|stack| &stack.key))));
    }
    warnings
}

fn as_json(stacks: &[(usize, &SelectedStack)]) -> Value {
    let stacks: Vec<Value> = stacks.iter().map(|(wave, selected)| stack_as_json(selected, *wave)).collect();
    json!({ "version": 1, "stacks": stacks })
}

fn stack_as_json(selected: &SelectedStack, wave: usize) -> Value {
    json!({
        "key": selected.stack.key,
        "name": selected.stack.name(),
        "environment": selected.stack.environment,
        "because": selected.causes.iter().map(Cause::describe).collect::<Vec<_>>(),
        "files": selected.inputs.files,
        "wave": wave,
    })
}

fn as_text(stacks: &[(usize, &SelectedStack)]) -> Result<String> {
    if stacks.is_empty() {
        return Ok("No stack is affected.\n".to_owned());
    }
    let mut text = String::new();
    let has_several_waves = stacks.iter().any(|(wave, _)| *wave > 1);
    for (wave, selected) in stacks {
        writeln!(text, "{}", visible(&selected.stack.key))?;
        if has_several_waves {
            writeln!(text, "  wave     {wave}")?;
        }
        for cause in &selected.causes {
            writeln!(text, "  because  {}", visible(&cause.describe()))?;
        }
        for file in &selected.inputs.files {
            writeln!(text, "  reads    {}", visible(file))?;
        }
    }
    Ok(text)
}
