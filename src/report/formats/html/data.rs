//! Gathers what the page's script reads. `templates/html/report.d.ts` describes the same from the other side.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::lines::{self, PageLine};
use crate::{
    gate::LossKind,
    plan::{Effect, ResourceId},
    report::{
        diff::{Detail, resource},
        distinct,
        model::{Change, Loss, Report, Source, Stack},
        review::{
            diagnostics, families,
            repeats::{self, Candidate, Group, Likeness},
            tables,
        },
    },
};

/// One resource in one stack.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    /// This is the stack's position in the report.
    stack: usize,
    /// This is `delete` for whatever is destroyed, in any way.
    effect: Effect,
    potential: bool,
    /// For a resource that is lost or left, this says how.
    label: Option<String>,
    /// This counts the deleted resources that hold this one.
    depth: Option<usize>,
    id: ResourceId,
    #[serde(rename = "type")]
    resource_type: String,
    name: String,
    scope: String,
    matters: bool,
    only_noise: bool,
    pending: bool,
    unseen_by_azure: bool,
    lines: Vec<PageLine>,
    /// The rows that have the same change in several stacks share this number.
    group: Option<usize>,
    hidden_properties: Option<usize>,
    source: Option<Source>,
    symbolic_name: Option<String>,
    api_version: Option<String>,
}

pub fn of(report: &Report) -> Result<Value> {
    let losses = report.losses_by_stack();
    let mut rows = Vec::new();
    for (position, stack) in report.stacks.iter().enumerate() {
        rows.extend(rows_of(position, stack, losses.get(stack.key.as_str()).map_or(&[], Vec::as_slice)));
    }
    let lines_of_groups = number_groups(&mut rows, report);

    let mut stacks = Vec::new();
    for stack in &report.stacks {
        let mut data = serde_json::to_value(Stack { changes: Vec::new(), ..stack.clone() })?;
        data["settings"] = serde_json::to_value(lines::of_properties(&stack.settings, "", !stack.offline))?;
        stacks.push(data);
    }
    let mut shared_diagnostics = Vec::new();
    for shared in diagnostics::of(report.stacks.iter().enumerate()) {
        let place = |&(stack, target): &(usize, Option<&str>)| json!({ "stack": stack, "target": target, "inWords": target.map(diagnostics::target_in_words) });
        shared_diagnostics
            .push(json!({ "about": shared.diagnostic, "places": Value::from_iter(shared.places.iter().map(place)) }));
    }

    Ok(json!({
        "stacks": stacks,
        "rows": rows,
        "linesOfGroups": lines_of_groups,
        "losses": tables::losses(report),
        "risks": tables::risks(report),
        "diagnostics": shared_diagnostics,
        "findings": report.findings,
        "problems": report.problems,
        "notices": report.notices,
        "approval": report.approval,
        "cost": report.cost,
        "shown": report.shown,
        "foldsNoise": report.folds_noise,
        "hiddenProperties": report.hidden_properties,
        "commit": report.commit,
        "baseCommit": report.base_commit,
        "runUrl": report.run_url,
        "bicepVersion": report.bicep_version,
    }))
}

/// `losses` are the stack's own, with the worst first.
fn rows_of(position: usize, stack: &Stack, losses: &[&Loss]) -> Vec<Row> {
    let departures = losses.iter().filter(|loss| loss.leaves_the_stack());
    let worst_losses: HashMap<&ResourceId, &Loss> = departures.rev().map(|loss| (&loss.id, *loss)).collect();
    let resources = distinct::resources(stack, losses);
    let changes: Vec<&Change> = resources.iter().map(AsRef::as_ref).collect();

    let mut rows = Vec::new();
    for member in families::of(&changes, |it| (it.effect == Effect::Delete).then_some(&it.id)).into_iter().flatten() {
        let loss = worst_losses.get(&member.item.id).filter(|_| member.item.leaves_the_stack());
        rows.push(Row {
            depth: Some(member.depth).filter(|depth| *depth > 0),
            ..row(position, member.item, loss.copied())
        });
    }
    for loss in losses.iter().filter(|loss| loss.kind == LossKind::InlineDelete) {
        rows.push(row(position, &distinct::as_delete(loss), Some(loss)));
    }
    rows
}

fn row(stack: usize, change: &Change, loss: Option<&Loss>) -> Row {
    let (name, scope) = resource::name_and_scope(change);
    let mut lines =
        Vec::from_iter(resource::reason_and_statuses(change, Detail::Whole).into_iter().map(PageLine::from));
    lines.extend(lines::of_properties(change.readable_properties(), &change.resource_type, !change.from_template));
    Row {
        stack,
        effect: if loss.is_some_and(|loss| loss.kind == LossKind::Delete) { Effect::Delete } else { change.effect },
        potential: change.potential,
        label: loss.map(|loss| loss.label.clone()),
        depth: None,
        id: change.id.clone(),
        resource_type: change.shown_type(),
        name,
        scope,
        matters: change.matters(),
        only_noise: change.only_noise,
        pending: change.pending == Some(true),
        unseen_by_azure: change.unseen_by_azure,
        lines,
        group: None,
        hidden_properties: Some(change.hidden_properties).filter(|count| *count > 0),
        source: change.source.clone(),
        symbolic_name: change.symbolic_name.clone(),
        api_version: change.api_version.clone(),
    }
}

/// Returns the lines of each group whose rows differ in their environments' names. Each loss keeps a row of its own.
fn number_groups(rows: &mut [Row], report: &Report) -> Vec<Option<Vec<PageLine>>> {
    if report.stacks.len() < 2 {
        return Vec::new();
    }
    let environment_of = |row: &Row| report.stacks[row.stack].environment.as_deref();
    let mut rows: Vec<&mut Row> = rows.iter_mut().filter(|row| row.matters && row.label.is_none()).collect();
    let text_of = |line: &PageLine| format!("{}{}{}{}\n", line.mark, line.pending, line.noise, line.parts.concat());
    let candidates = rows.iter().map(|row| Candidate {
        stack: row.stack,
        environment: environment_of(row),
        kind: format!("{} {} {} {}", row.effect, row.potential, row.pending, row.resource_type.to_lowercase()),
        name: &row.name,
        lines: row.lines.iter().map(text_of).collect(),
    });
    let groups = repeats::group(&Vec::from_iter(candidates));

    let mut lines_of_groups = Vec::new();
    for Group { members, likeness } in groups.into_iter().filter(|group| group.members.len() > 1) {
        members.iter().for_each(|member| rows[*member].group = Some(lines_of_groups.len()));
        let first = &rows[members[0]];
        let in_general = |line: &PageLine| PageLine {
            parts: vec![likeness.apply(&line.parts.concat(), environment_of(first))],
            ..line.clone()
        };
        lines_of_groups.push((likeness != Likeness::Exact).then(|| first.lines.iter().map(in_general).collect()));
    }
    lines_of_groups
}
