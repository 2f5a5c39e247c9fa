//! The change as the flags, the event and the base commit make it out, and what it does to each stack.

use anyhow::Result;

use super::{SelectionOptions, baseline::Baseline, comparison::Comparison, standing::Standing};
use crate::{
    bicep::Inputs,
    change::{ChangedFiles, Event},
    config::Stack,
    run::{Project, Session},
    runner::RunContext,
    select::{self, Cause},
    wording::{excerpt, quoted},
};

pub struct ChangeUnderReview<'a> {
    pub comparison: Comparison,
    pub baseline: Baseline,
    /// Before a deploy the code is merged, so its own gate applies, and the push only tells which stacks are new.
    pub guards_deploy: bool,
    pub edits_config: bool,
    project: &'a Project,
    named_files: Option<ChangedFiles>,
    selects_by_name: bool,
}

impl<'a> ChangeUnderReview<'a> {
    pub async fn load(
        session: &Session,
        project: &'a Project,
        context: &RunContext,
        options: &SelectionOptions,
    ) -> Result<Self> {
        let (checkout, selects_by_name) = (&project.checkout, options.ignores_the_change());
        let named_files = options.named_files(checkout)?;
        let guards_deploy = selects_by_name && options.base.is_none() && !context.event.is_proposal();
        let mut comparison = match &options.base {
            Some(revision) => Comparison::with_revision(checkout, revision)?,
            None if context.event == Event::Local && (guards_deploy || named_files.is_some()) => Comparison::none(),
            None if guards_deploy => Comparison::before_deploy(session, checkout, context).await,
            None => Comparison::of_event(session, checkout, context).await,
        };
        let loaded = Baseline::load(session, project, context.origin.as_ref(), &comparison).await;
        let baseline = loaded.unwrap_or_else(|error| {
            let problem =
                format!("The base commit's config can't be read, so the limits that apply are not known: {error:#}");
            comparison.problems.extend((!guards_deploy).then_some(problem));
            Baseline::NotCompared
        });
        let changed = named_files.as_ref().or(comparison.changed.as_ref().ok());
        let is_edited = |path: &String| touches(changed, path) || checkout.root.join(path).is_symlink();
        let edits_config = project.config_path.as_ref().is_some_and(is_edited);
        Ok(Self { comparison, baseline, guards_deploy, edits_config, project, named_files, selects_by_name })
    }

    /// The changed files that select stacks. Before a deploy, none do.
    pub fn selecting_files(&self) -> Option<&ChangedFiles> {
        self.files().filter(|_| !self.guards_deploy)
    }

    /// A branch that is merely behind its base lacks stacks too, without having dropped them.
    pub fn removed_stacks(&self) -> Vec<Stack> {
        let is_dropped =
            |old: &&Stack| self.edits_config || old.entry_files.iter().any(|file| touches(self.files(), file));
        self.baseline.removed_stacks(self.project).into_iter().filter(is_dropped).cloned().collect()
    }

    /// Empty for a stack that is not to be previewed.
    pub fn causes(&self, stack: &Stack, standing: &Standing, inputs: &Inputs) -> Vec<Cause> {
        let mut causes = Vec::new();
        if let Some(changed) = self.selecting_files() {
            if self.edits_config && (standing.settings_changed || matches!(self.baseline, Baseline::NotCompared)) {
                causes.push(if standing.is_new { Cause::NewStack } else { Cause::Settings });
            }
            causes.extend(select::causes(stack, inputs, changed));
        }
        match causes.as_slice() {
            [] if self.selects_by_name => vec![Cause::Requested],
            [] if self.files().is_none() => vec![Cause::Everything],
            _ => causes,
        }
    }

    pub fn notices(&self, event: &Event) -> Vec<String> {
        let mut notices = Vec::new();
        if !self.guards_deploy {
            notices.extend(self.baseline.notice().into_iter().chain(self.comparison.notices.clone()));
        }
        let needs_the_list =
            self.named_files.is_none() && !self.selects_by_name && !matches!(event, Event::Whole { .. });
        notices.extend(self.comparison.changed.as_ref().err().filter(|_| needs_the_list).map(|why| {
            format!("Every stack is previewed, as the list of changed files may be incomplete: {}", excerpt(why))
        }));
        let named = self.named_files.iter().flat_map(ChangedFiles::keys);
        notices.extend(named.filter(|path| !self.project.checkout.root.join(path).exists()).map(|path| {
            format!("`--changed` names {}, which is not there. Its paths start at the working directory.", quoted(path))
        }));
        notices
    }

    /// `None` when they are not known.
    fn files(&self) -> Option<&ChangedFiles> {
        self.named_files.as_ref().or(self.comparison.changed.as_ref().ok())
    }
}

/// When the changed files are not known, any may be one.
fn touches(changed: Option<&ChangedFiles>, path: &str) -> bool {
    changed.is_none_or(|changed| changed.contains_key(path))
}
