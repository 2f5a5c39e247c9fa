//! Gathers from the flags, the repository and the host what `select` needs. `check` and `affected` share this stage.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    rc::Rc,
};

use anyhow::Result;

use crate::{
    bicep::{Graph, Inputs},
    change::{ChangedFiles, Event, FileStatus},
    config::Stack,
    host,
    repo::{self, Checkout, Comparison, Project},
    select::{self, BaseConfig, Facts, Request, Selection, StackFilter},
    stack::EntryFiles,
    system::env::Env,
    text::{
        values::List,
        wording::{excerpt, quoted},
    },
};

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionOptions {
    /// Select the stacks that are affected by what differs from the merge base with this commit, which must have been fetched
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Select the stacks that read this file. Give several one to a line
    #[arg(long, value_name = "PATH", value_delimiter = '\n')]
    pub changed: Vec<String>,
    /// Select this stack, changed or not, by its key or by a name that is unique. Give several between commas
    #[arg(long, value_name = "KEY")]
    pub stack: Vec<List>,
    /// Select the stacks of this environment in the config, changed or not. `no-environment` selects those without one
    #[arg(long, value_name = "NAME")]
    pub environment: Option<String>,
    /// Select every stack
    #[arg(long)]
    pub all: bool,
    /// A run that has only the templates needs a base commit, however its stacks are selected.
    #[arg(skip)]
    pub always_compares: bool,
}

impl SelectionOptions {
    pub fn names_a_change(&self) -> bool {
        self.base.is_some() || self.changed_paths().next().is_some()
    }

    pub fn filter(&self) -> StackFilter<'_> {
        StackFilter { environment: self.environment.as_deref(), names: &self.stack }
    }

    /// With `--base` or `--changed`, the flags `--stack` and `--environment` only narrow what the change affects.
    fn takes_unaffected_stacks(&self) -> bool {
        let names_stacks = self.environment.is_some() || !self.stack.is_empty();
        self.all || (names_stacks && !self.names_a_change())
    }

    /// A path that does not exist may be that of a deleted file, so it is taken too.
    fn named_files(&self, checkout: &Checkout) -> Result<Option<ChangedFiles>> {
        let mut files = ChangedFiles::new();
        for path in self.changed_paths() {
            files.insert(checkout.locate(Path::new(path))?, FileStatus::Modified);
        }
        Ok(if files.is_empty() { None } else { Some(files) })
    }

    fn changed_paths(&self) -> impl Iterator<Item = &str> {
        self.changed.iter().map(|path| path.trim()).filter(|path| !path.is_empty())
    }
}

/// The selection, and what was found out about the change on the way.
pub struct SelectedChange {
    pub selection: Selection,
    pub base_commit: Option<String>,
    pub base_config: BaseConfig,
    /// The code is merged and about to be deployed.
    pub guards_deploy: bool,
    /// The files that differ from `base_commit`, where those are known.
    pub changed: Option<ChangedFiles>,
    /// Each of these makes the run incomplete.
    pub problems: Vec<String>,
}

pub async fn select_stacks(
    options: &SelectionOptions,
    project: &Project,
    event: &Event,
    host: &host::Connection,
    env: &Env,
) -> Result<SelectedChange> {
    let checkout = &project.checkout;
    let named_files = options.named_files(checkout)?;
    let takes_unaffected_stacks = options.takes_unaffected_stacks();
    let guards_deploy =
        takes_unaffected_stacks && options.base.is_none() && !event.is_proposal() && !options.always_compares;
    let comparison = match &options.base {
        Some(revision) => Comparison::with_revision(checkout, revision)?,
        None if options.always_compares => Comparison::before_deploy(checkout, host, event).await,
        None if *event == Event::Local && (guards_deploy || named_files.is_some()) => Comparison::none(),
        None if guards_deploy => Comparison::before_deploy(checkout, host, event).await,
        None => Comparison::of_event(checkout, host, event).await,
    };
    let mut problems = comparison.problems.clone();
    let base_config = repo::load_base_config(project, host, &comparison, env).await.unwrap_or_else(|error| {
        if !guards_deploy {
            problems.push(format!(
                "The base commit's config can't be read, so the limits that apply are not known: {error:#}"
            ));
        }
        BaseConfig::NotCompared
    });

    let changed = named_files.as_ref().or(comparison.changed.as_ref().ok());
    let inputs = inputs_of_all_stacks(project, &base_config);
    let (mut generated_files, mut pipeline_edits) = (BTreeSet::new(), Vec::new());
    if let Some(changed) = changed.filter(|_| !guards_deploy) {
        generated_files = find_generated_files(checkout, &inputs, changed, named_files.is_some())?;
        if project.config.stacks.iter().any(|stack| reads_variables(stack, &inputs)) {
            pipeline_edits = repo::read_pipeline_edits(checkout, host, comparison.base.as_deref(), changed).await;
        }
    }
    let no_files = BTreeSet::new();
    let facts = Facts {
        config: &project.config,
        has_config_file: project.config_path.is_some(),
        base_config: &base_config,
        changed,
        edits_config: edits_config(project, changed),
        inputs: &inputs,
        generated_files: &generated_files,
        tracked_files: if generated_files.is_empty() { &no_files } else { checkout.tracked_files()? },
        pipeline_edits: &pipeline_edits,
    };
    let filter = options.filter();
    let request = Request { filter, takes_unaffected_stacks, guards_deploy, gate_flags: &project.overrides.gate };
    let mut selection = select::select(&request, &facts)?;
    problems.extend(problems_with_submodules(project, &inputs)?);

    let mut notices = Vec::new();
    if !guards_deploy {
        notices.extend(base_config.notice());
        notices.extend(comparison.notices);
    }
    if let Some(named_files) = &named_files {
        notices.extend(notices_about_missing_paths(checkout, named_files));
    } else if let Err(why) = &comparison.changed
        && !takes_unaffected_stacks
        && !matches!(event, Event::Whole { .. })
    {
        let why = excerpt(why);
        notices.push(format!("Every stack is previewed, as the list of changed files may be incomplete: {why}"));
    }
    selection.notices.splice(..0, notices);
    Ok(SelectedChange {
        selection,
        base_commit: comparison.base,
        base_config,
        guards_deploy,
        changed: comparison.changed.ok(),
        problems,
    })
}

type InputsByEntryFiles = HashMap<EntryFiles, Rc<Inputs>>;

/// The base commit's stacks are included, because one that the change drops may still be previewed.
fn inputs_of_all_stacks(project: &Project, base_config: &BaseConfig) -> InputsByEntryFiles {
    let mut graph = Graph::new(&project.checkout.root);
    let mut inputs = InputsByEntryFiles::new();
    for stack in project.config.stacks.iter().chain(base_config.stacks()) {
        inputs.entry(stack.entry()).or_insert_with(|| Rc::new(graph.inputs_of(&stack.entry())));
    }
    inputs
}

fn reads_variables(stack: &Stack, inputs: &InputsByEntryFiles) -> bool {
    !stack.variables().is_empty() || inputs.get(&stack.entry()).is_some_and(|it| !it.variables.is_empty())
}

/// When the config is a symlink, any changed file may be its target.
fn edits_config(project: &Project, changed: Option<&ChangedFiles>) -> bool {
    let Some(path) = &project.config_path else { return false };
    changed.is_none_or(|changed| changed.contains_key(path)) || project.checkout.root.join(path).is_symlink()
}

/// Finds the inputs that an earlier step builds. `affected` may run before that step, so they need not exist yet.
///
/// Whoever names the changed files with `--changed` knows about their new files, so only ignored ones count then.
fn find_generated_files(
    checkout: &Checkout,
    inputs: &InputsByEntryFiles,
    changed: &ChangedFiles,
    only_ignored_files: bool,
) -> Result<BTreeSet<String>> {
    if checkout.git.is_none() || changed.is_empty() {
        return Ok(BTreeSet::new());
    }
    checkout.tracked_files()?;
    let mut generated = BTreeSet::new();
    let mut generated_if_ignored = BTreeSet::new();
    for (entry_files, inputs) in inputs {
        for file in inputs.files.iter().chain(&inputs.missing_files) {
            if checkout.is_tracked(file) || changed.contains_key(file) {
                continue;
            }
            // Some missing files are only other spellings that the compiler would try.
            let is_surely_needed = inputs.files.contains(file) || entry_files.paths.contains(file);
            if is_surely_needed && !only_ignored_files {
                generated.insert(file.clone());
            } else {
                generated_if_ignored.insert(file.clone());
            }
        }
    }
    generated.extend(checkout.ignored_among(&generated_if_ignored));
    Ok(generated)
}

/// A stale submodule also hides which files a stack really reads, so it matters even when that stack is not selected.
fn problems_with_submodules(project: &Project, inputs: &InputsByEntryFiles) -> Result<Vec<String>> {
    let read_files = inputs.values().flat_map(|inputs| &inputs.files);
    let mut problems = Vec::new();
    for path in repo::stale_submodules(&project.checkout, read_files)? {
        let is_read = inputs.values().any(|inputs| inputs.touched_by(&path));
        if is_read || project.config.stacks.iter().any(|stack| stack.watches(&path)) {
            problems.push(format!(
                "The submodule {} is checked out at another commit than the repository records, so this run would judge other files than are deployed. Run `git submodule update --recursive`, or `git add` it if you moved it on purpose.",
                quoted(path)
            ));
        }
    }
    Ok(problems)
}

fn notices_about_missing_paths(checkout: &Checkout, named_files: &ChangedFiles) -> Vec<String> {
    let missing = named_files.keys().filter(|path| !checkout.root.join(path).exists());
    let notice = |path| {
        format!("`--changed` names {}, which is not there. Its paths start at the working directory.", quoted(path))
    };
    missing.map(notice).collect()
}
