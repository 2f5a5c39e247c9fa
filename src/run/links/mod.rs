//! From each change to the line that declares it. Whatever fails here only means fewer links.

mod line_map;
mod tracer;
mod working_files;

use std::collections::HashMap;

use self::tracer::Tracer;
use super::{Project, Selection, Session};
use crate::{
    plan::ancestors,
    repo_path::is_bicep,
    report::model::{Change, Report},
    runner::RunContext,
};

pub async fn add(
    session: &Session,
    project: &Project,
    context: &RunContext,
    selection: &Selection<'_>,
    report: &mut Report,
) {
    let stacks: HashMap<&String, _> =
        selection.stacks.iter().map(|selected| (&selected.stack.key, selected.stack)).collect();
    let mut tracer = None;
    for shown in report.stacks.iter_mut().filter(|stack| stack.changes.iter().any(Change::matters)) {
        let Some(stack) = stacks.get(&shown.key) else { continue };
        let base_entries = selection.at_base(stack).map_or(&[][..], |old| &old.entry_files);
        if stack.entry_files.iter().chain(base_entries).any(|file| is_bicep(file)) {
            let tracer = tracer.get_or_insert_with(|| Tracer::new(session, project, context, selection));
            tracer.trace(&stack.entry_files, base_entries, &mut shown.changes).await;
        }
    }
    copy_to_losses(report);
}

/// What is removed from its parent's array has the parent's line. What goes with its group has none.
fn copy_to_losses(report: &mut Report) {
    let rows = report.stacks.iter().flat_map(|stack| stack.changes.iter().map(move |change| (&stack.key, change)));
    let sources: HashMap<_, _> = rows
        .filter_map(|(key, row)| Some(((key.as_str(), row.leaves(), row.id.to_lowercase()), row.source.as_ref()?)))
        .collect();
    for loss in &mut report.losses {
        let id = loss.id.to_lowercase();
        let find = |id: &str| sources.get(&(loss.stack.as_str(), loss.leaves(), id.to_owned())).copied();
        loss.source = if loss.kind == "inlineDelete" { ancestors(&id).find_map(find) } else { find(&id) }.cloned();
    }
}
