//! Which stacks a run takes, why, and by whose gate settings.

use std::{collections::HashSet, path::PathBuf};

use anyhow::{Result, bail, ensure};

use super::{Comparison, Project, Session, baseline::Baseline, standing::Standing};
use crate::{
    bicep::{Graph, Inputs},
    change::{ChangedFiles, Event, FileStatus},
    config::{List, Stack},
    policy::{Policy, Presentation},
    runner::RunContext,
    select::{self, Cause},
    wording::{listed, nearest, quoted, shortened},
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
    fn changed_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.changed.iter().map(|path| path.trim()).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    fn stack_names(&self) -> impl Iterator<Item = &String> {
        self.stack.iter().flat_map(|list| &list.0)
    }

    /// With `--base` or `--changed`, the other flags only narrow what the change affects.
    fn ignores_the_change(&self) -> bool {
        let names_stacks = self.environment.is_some() || self.stack_names().next().is_some();
        self.all || (names_stacks && self.base.is_none() && self.changed_paths().next().is_none())
    }
}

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
    let wanted = wanted_stacks(project, options)?;
    let named_files = named_files(project, options)?;
    // Before a deploy the code is merged, so its own gate applies, and the push only tells which stacks are new.
    let guards_deploy = options.ignores_the_change() && options.base.is_none() && !context.event.is_proposal();
    let mut comparison = match &options.base {
        Some(revision) => Comparison::with_revision(&project.checkout, revision)?,
        None if context.event == Event::Local && (guards_deploy || named_files.is_some()) => Comparison::none(),
        None => Comparison::of_event(session, &project.checkout, context).await,
    };
    let loaded = Baseline::load(session, project, context.origin.as_ref(), &comparison).await;
    let base_is_unknown = loaded.is_err();
    let baseline = loaded.unwrap_or_else(|error| {
        let problem =
            format!("The base commit's config can't be read, so the limits that apply are not known: {error:#}");
        comparison.problems.extend((!guards_deploy).then_some(problem));
        Baseline::NotCompared
    });

    let mut standings = baseline.standings(project, comparison.changed.as_ref().ok());
    let changed = named_files.as_ref().or(comparison.changed.as_ref().ok());
    // A branch that is merely behind its base differs from it too, without having changed anything.
    let touches = |path: &String| changed.is_none_or(|changed| changed.contains_key(path));
    let edits_config =
        project.config_path.as_ref().is_some_and(|path| touches(path) || project.checkout.root.join(path).is_symlink());
    let removed =
        baseline.removed_stacks(project).into_iter().filter(|old| edits_config || old.entry_files.iter().any(touches));
    let mut selection = Selection {
        stacks: Vec::new(),
        base: comparison.base.clone(),
        policy: baseline.policy(project),
        presentation: project.config.presentation.clone(),
        removed: removed.cloned().collect(),
        gate_changes: if edits_config { baseline.gate_changes(project, &standings) } else { Vec::new() },
        unread_files: Vec::new(),
        notices: baseline.notice().into_iter().chain(comparison.notices).collect(),
        problems: comparison.problems,
        changed: comparison.changed.as_ref().ok().cloned(),
        base_stacks: baseline.stacks(project),
    };
    // Old values are shown too, so what the base keeps hidden stays hidden.
    if let Baseline::Found(base) = &baseline {
        session.learn_secrets(base.stacks.iter().flat_map(|stack| stack.declared_secrets(&session.env)));
        selection.presentation.values = selection.presentation.values.max(base.presentation.values);
    }
    if guards_deploy {
        standings
            .iter_mut()
            .zip(&project.config.stacks)
            .for_each(|(standing, stack)| standing.policy = stack.policy.clone());
        selection = Selection {
            policy: project.config.policy.clone(),
            removed: Vec::new(),
            gate_changes: Vec::new(),
            notices: Vec::new(),
            ..selection
        };
    }
    if let (Err(why), None, false) =
        (&comparison.changed, changed, options.ignores_the_change() || matches!(context.event, Event::Whole { .. }))
    {
        let why = quoted(shortened(&format!("{why:#}"), 250));
        selection
            .notices
            .push(format!("Every stack is previewed, as the list of changed files may be incomplete: {why}"));
    }

    let mut graph = Graph::new(&project.checkout.root);
    let all_inputs: Vec<Inputs> = project.config.stacks.iter().map(|stack| graph.inputs(&stack.entry_files)).collect();
    // Before a deploy, what the push changed selects nothing.
    let selecting = changed.filter(|_| !guards_deploy);
    if let Some(changed) = selecting.filter(|_| project.config_path.is_some()) {
        selection.unread_files = select::unread_files(changed, &project.config.stacks, &all_inputs);
    }
    let absent =
        named_files.iter().flat_map(|files| files.keys()).filter(|path| !project.checkout.root.join(path).exists());
    selection.notices.extend(absent.map(|path| {
        format!("`--changed` names {}, which is not there. Its paths start at the working directory.", quoted(path))
    }));

    for ((stack, standing), inputs) in project
        .config
        .stacks
        .iter()
        .zip(standings)
        .zip(all_inputs)
        .filter(|((stack, _), _)| wanted.contains(&stack.key))
    {
        let mut causes = selecting.map(|changed| select::causes(stack, &inputs, changed)).unwrap_or_default();
        let settings_may_differ =
            standing.settings_changed || base_is_unknown || matches!(baseline, Baseline::NotCompared);
        if selecting.is_some() && edits_config && settings_may_differ {
            causes.insert(0, if standing.is_new { Cause::NewStack } else { Cause::Settings });
        }
        if causes.is_empty() {
            causes.extend(if options.ignores_the_change() {
                Some(Cause::Requested)
            } else {
                changed.is_none().then_some(Cause::Everything)
            });
        }
        if !causes.is_empty() {
            selection.stacks.push(Selected { stack, standing, inputs, causes });
        }
    }
    Ok(selection)
}

/// A path that is not there may be a deleted file, so it is taken too.
fn named_files(project: &Project, options: &SelectionOptions) -> Result<Option<ChangedFiles>> {
    let mut files = ChangedFiles::new();
    for path in options.changed_paths() {
        files.insert(project.checkout.locate(&path)?, FileStatus::Modified);
    }
    Ok((!files.is_empty()).then_some(files))
}

/// The keys that `--stack` and `--environment` leave.
fn wanted_stacks<'a>(project: &'a Project, options: &SelectionOptions) -> Result<HashSet<&'a String>> {
    let stacks = named_stacks(project, options.environment.as_deref(), &options.stack)?;
    Ok(stacks.into_iter().map(|stack| &stack.key).collect())
}

pub fn named_stacks<'a>(project: &'a Project, environment: Option<&str>, names: &[List]) -> Result<Vec<&'a Stack>> {
    let mut stacks = stacks_in(project, environment)?;
    let names = names.iter().flat_map(|list| &list.0);
    let named: HashSet<&String> = names.map(|name| Ok(&find_stack(&stacks, name)?.key)).collect::<Result<_>>()?;
    stacks.retain(|stack| named.is_empty() || named.contains(&stack.key));
    Ok(stacks)
}

/// The stacks that `--environment` leaves.
pub fn stacks_in<'a>(project: &'a Project, environment: Option<&str>) -> Result<Vec<&'a Stack>> {
    let mut stacks: Vec<&Stack> = project.config.stacks.iter().collect();
    if let Some(wanted) = environment {
        stacks.retain(|stack| stack.environment.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(wanted)));
        let known: std::collections::BTreeSet<&String> =
            project.config.stacks.iter().filter_map(|stack| stack.environment.as_ref()).collect();
        let known = if known.is_empty() {
            "the config has no environments, so use --all".to_owned()
        } else {
            format!("there are stacks in {}", listed(known))
        };
        ensure!(!stacks.is_empty(), "--environment: no stack is in `{wanted}`; {known}");
    }
    Ok(stacks)
}

pub fn find_stack<'a>(stacks: &[&'a Stack], wanted: &str) -> Result<&'a Stack> {
    if let Some(stack) = stacks.iter().find(|stack| stack.key.eq_ignore_ascii_case(wanted)) {
        return Ok(stack);
    }
    let namesakes: Vec<&Stack> =
        stacks.iter().copied().filter(|stack| stack.name().eq_ignore_ascii_case(wanted)).collect();
    match (namesakes.as_slice(), nearest(wanted, stacks.iter().map(|stack| stack.key.as_str()))) {
        ([only], _) => Ok(only),
        ([], Some(nearest)) => bail!("there is no stack `{wanted}`; did you mean `{nearest}`?"),
        ([], None) => bail!("there is no stack `{wanted}`"),
        _ => bail!(
            "several stacks are named `{wanted}`; use one of the keys {}",
            listed(namesakes.iter().map(|stack| &stack.key))
        ),
    }
}
