use std::{fmt::Write, path::Path};

use anyhow::Result;
use serde_json::json;

use crate::{
    choice::choice,
    config::{Overrides, StackKeys},
    exit_code,
    run::{self, Project, Selected, Selection, SelectionOptions, Session},
    runner::matrix::{GroupBy, matrix},
    select::Cause,
    wording::{listed, visible},
};

choice!(Format { Text = "text", Json = "json", Matrix = "matrix", });

/// List the stacks that a change affects, why, and the files that each reads
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  whatif-gate affected --changed modules/storage.bicep\n  whatif-gate affected --format matrix --group-by environment"
)]
pub struct Arguments {
    /// text (the default), json, or matrix for GitHub Actions or, when run there, Azure Pipelines
    #[arg(long)]
    format: Option<Format>,
    /// What each job of the matrix takes: a stack (the default) or an environment
    #[arg(long, value_name = "UNIT")]
    group_by: Option<GroupBy>,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    stack: StackKeys,
}

impl Arguments {
    pub async fn run(&self, session: &Session, config: Option<&Path>) -> Result<u8> {
        let context = session.runner.context()?;
        let project =
            Project::open(config, Overrides { stack: self.stack.clone(), ..Overrides::default() }, &session.env)?;
        let selection = run::select(session, &project, &context, &self.selection).await?;
        for remark in remarks(&selection) {
            session.console.warn(&session.redacted(&remark));
        }
        let stacks = selection.stacks.iter().map(|selected| selected.stack);
        let members: Vec<_> = stacks.map(|stack| (stack.key.as_str(), stack.environment.as_deref())).collect();
        let jobs = matrix(&members, self.group_by.unwrap_or(GroupBy::Stack), session.runner.matrix_shape())?;
        session
            .runner
            .write_outputs(&[("matrix", jobs.to_string()), ("has-stacks", (!members.is_empty()).to_string())])?;
        match self.format.unwrap_or(Format::Text) {
            Format::Matrix => session.console.print(&format!("{jobs}\n"))?,
            Format::Text => session.console.print(&text(&selection)?)?,
            Format::Json => session.console.print_json(
                &json!({ "version": 1, "stacks": selection.stacks.iter().map(entry).collect::<Vec<_>>() }),
            )?,
        }
        Ok(exit_code::PASSED)
    }
}

fn remarks(selection: &Selection) -> impl Iterator<Item = String> {
    let unread =
        (!selection.unread_files.is_empty()).then(|| format!("No stack reads {}.", listed(&selection.unread_files)));
    let removed = (!selection.removed.is_empty())
        .then(|| format!("The change drops {}.", listed(selection.removed.iter().map(|stack| &stack.key))));
    selection.problems.iter().chain(&selection.notices).cloned().chain(unread).chain(removed)
}

fn entry(selected: &Selected) -> serde_json::Value {
    json!({
        "key": selected.stack.key,
        "name": selected.stack.name(),
        "environment": selected.stack.environment,
        "because": selected.causes.iter().map(Cause::describe).collect::<Vec<_>>(),
        "files": selected.inputs.files,
    })
}

fn text(selection: &Selection) -> Result<String> {
    let mut text = if selection.stacks.is_empty() { "No stack is affected.\n".to_owned() } else { String::new() };
    for selected in &selection.stacks {
        writeln!(text, "{}", visible(&selected.stack.key))?;
        selected.causes.iter().try_for_each(|cause| writeln!(text, "  because  {}", visible(&cause.describe())))?;
        selected.inputs.files.iter().try_for_each(|file| writeln!(text, "  reads    {}", visible(file)))?;
    }
    Ok(text)
}
