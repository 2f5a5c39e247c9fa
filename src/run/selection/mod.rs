//! Which stacks a run takes, why, and by whose gate settings.

mod baseline;
mod comparison;
mod named;
mod options;
mod standing;
mod under_review;

use std::collections::HashSet;

use anyhow::Result;

use self::{baseline::Baseline, standing::Standing, under_review::ChangeUnderReview};
pub use self::{
    named::{find_stack, named_stacks, stacks_in},
    options::SelectionOptions,
};
use super::{Project, Session};
use crate::{
    bicep::{Graph, Inputs},
    change::ChangedFiles,
    config::{GateKeys, Stack},
    policy::{Policy, Presentation},
    runner::RunContext,
    select::{self, Cause},
    wording::listed,
};

pub struct Selected<'a> {
    pub stack: &'a Stack,
    pub standing: Standing,
    pub inputs: Inputs,
    pub causes: Vec<Cause>,
}

pub struct Selection<'a> {
    pub stacks: Vec<Selected<'a>>,
    pub base: Option<String>,
    /// The top-level gate that the run is judged by.
    pub policy: Policy,
    pub presentation: Presentation,
    pub removed: Vec<Stack>,
    pub gate_changes: Vec<String>,
    pub unread_files: Vec<String>,
    pub notices: Vec<String>,
    pub problems: Vec<String>,
    /// What differs from `base`, where that is known.
    pub changed: Option<ChangedFiles>,
    /// `None` when the base commit's config can't be used.
    pub base_stacks: Option<Vec<Stack>>,
}

impl Selection<'_> {
    /// The same stack in Azure, as the base commit configures it.
    pub fn at_base(&self, stack: &Stack) -> Option<&Stack> {
        self.base_stacks.iter().flatten().find(|old| match (&old.identity, &stack.identity) {
            (Some(old), Some(new)) => old == new,
            _ => old.key.eq_ignore_ascii_case(&stack.key),
        })
    }
}

pub async fn select<'a>(
    session: &Session,
    project: &'a Project,
    context: &RunContext,
    options: &SelectionOptions,
) -> Result<Selection<'a>> {
    let wanted = named_stacks(project, options.environment.as_deref(), &options.stack)?;
    let change = ChangeUnderReview::load(session, project, context, options).await?;
    let ChangeUnderReview { comparison, baseline, .. } = &change;
    let mut selection = Selection {
        stacks: Vec::new(),
        base: comparison.base.clone(),
        policy: project.config.policy.clone(),
        presentation: project.config.presentation.clone(),
        removed: Vec::new(),
        gate_changes: Vec::new(),
        unread_files: Vec::new(),
        notices: change.notices(&context.event),
        problems: comparison.problems.clone(),
        changed: comparison.changed.as_ref().ok().cloned(),
        base_stacks: baseline.stacks(project),
    };
    // Old values are shown too, so what the base keeps hidden stays hidden.
    if let Baseline::Found(base) = baseline {
        session.learn_declared_secrets(&base.stacks);
        selection.presentation.values = selection.presentation.values.max(base.presentation.values);
    }

    let stacks = &project.config.stacks;
    let mut standings = baseline.standings(project, selection.changed.as_ref());
    if change.guards_deploy {
        standings.iter_mut().zip(stacks).for_each(|(standing, stack)| standing.policy = stack.policy.clone());
    } else {
        selection.policy = baseline.policy(project);
        selection.removed = change.removed_stacks();
        if change.edits_config {
            selection.gate_changes = baseline.gate_changes(project, &standings);
        }
    }

    let mut graph = Graph::new(&project.checkout.root);
    let all_inputs: Vec<Inputs> = stacks.iter().map(|stack| graph.inputs(&stack.entry_files)).collect();
    if let Some(changed) = change.selecting_files().filter(|_| project.config_path.is_some()) {
        selection.unread_files = select::unread_files(changed, stacks, &all_inputs);
    }
    let wanted: HashSet<&String> = wanted.into_iter().map(|stack| &stack.key).collect();
    let all = stacks.iter().zip(standings).zip(all_inputs);
    for ((stack, standing), inputs) in all.filter(|((stack, _), _)| wanted.contains(&stack.key)) {
        let causes = change.causes(stack, &standing, &inputs);
        if !causes.is_empty() {
            selection.stacks.push(Selected { stack, standing, inputs, causes });
        }
    }
    selection.notices.extend(looser_than_flags(&selection.stacks, &project.overrides.gate));
    Ok(selection)
}

/// Whoever passes a limit expects it to hold.
fn looser_than_flags(stacks: &[Selected], flags: &GateKeys) -> Option<String> {
    let is_looser = |own: &Policy| !flags.applied_to(own.clone()).strictest(own).differences(own).is_empty();
    let looser = stacks.iter().filter(|selected| is_looser(&selected.standing.policy));
    let keys = Vec::from_iter(looser.map(|selected| &selected.stack.key));
    (!keys.is_empty()).then(|| {
        format!(
            "A limit given as a flag or an input replaces only the top-level one. The config has a looser one for {}.",
            listed(keys)
        )
    })
}
