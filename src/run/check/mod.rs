//! The main job: select, preview, judge, report, publish.

mod circumstances;
mod options;
mod run_facts;

use std::collections::BTreeSet;

use anyhow::Result;
use tokio::sync::Semaphore;

pub use self::options::RunOptions;
use super::{
    Output, OutputOptions, Project, Selected, Selection, SelectionOptions, Session, approvals, links,
    preview::{self, BaseComparison, PreviewOptions},
    publish::Publisher,
    saved, select,
};
use crate::{
    gate::{self, Case},
    plan::Outcome,
    report,
    runner::RunContext,
};

pub struct Check<'a> {
    pub session: &'a Session,
    pub context: &'a RunContext,
    pub selection: &'a SelectionOptions,
    pub output: &'a OutputOptions,
    pub options: &'a RunOptions,
    pub approve: &'a [String],
    /// The comment's key unless `--comment-key` gives one.
    pub default_comment_key: &'a str,
}

impl Check<'_> {
    /// Gives the exit code.
    pub async fn run(&self, project: Result<Project>) -> Result<u8> {
        let key = self.options.comment_key.as_deref().unwrap_or(self.default_comment_key);
        let publisher = (!self.options.dry_run).then_some(Publisher {
            session: self.session,
            context: self.context,
            key,
            thread: self.options.thread_status,
        });
        let code = async { self.judge_and_report(&project?, publisher.as_ref()).await }.await;
        if let (Err(error), Some(publisher)) = (&code, &publisher) {
            publisher.withdraw_verdict(error).await;
        }
        code
    }

    async fn judge_and_report(&self, project: &Project, publisher: Option<&Publisher<'_>>) -> Result<u8> {
        let session = self.session;
        session.azure.endpoint()?;
        session.learn_declared_secrets(&project.config.stacks);
        let output = Output::prepare(session, self.output)?;
        let selection = select(session, project, self.context, self.selection).await?;
        let (mut outcomes, notes) = self.outcomes(project, &selection).await;
        preview::refuse_twins(session, project, &selection.stacks, &mut outcomes);
        for ((selected, outcome), note) in selection.stacks.iter().zip(&outcomes).zip(&notes) {
            output.folder.save(saved::path_of(&selected.stack.key), || {
                saved::to_json(project, selected, outcome, note.clone(), &selection.presentation)
            })?;
        }

        let cases = cases(&selection, &outcomes);
        let mut judgement = gate::judge(&cases, &selection.policy, self.facts(&selection).await);
        let policy = &selection.policy.approval;
        let approvals = approvals::apply(session, self.context, self.approve, policy, &mut judgement).await;

        let any_failed = outcomes.iter().any(|outcome| outcome.evidence().is_none());
        let mut notices = selection.notices.clone();
        notices.extend(notes.into_iter().flatten().collect::<BTreeSet<_>>());
        notices.extend(self.context.without_secrets.clone().filter(|_| any_failed));
        notices.extend(approvals.refusals);
        let circumstances = self.circumstances(project, &selection, &notices, &output);
        let mut report = report::build(&cases, &judgement, circumstances, &selection.presentation);
        // The report has its own copy, and a large result should not be in memory a third time.
        drop(outcomes);
        links::add(session, project, self.context, &selection, &mut report).await;

        output.deliver(&report)?;
        if let Some(publisher) = publisher {
            output.show_in_runner(&report);
            let sets = approvals.given.into_iter().rev().map(|approval| approval.set).chain([judgement.blocked_set()]);
            publisher.comment(&report, &output.templates, judgement.verdict(), sets.collect()).await;
        }
        Ok(output.exit_code(judgement.verdict(), &report))
    }

    /// Each with the note that its saved result carries.
    async fn outcomes(&self, project: &Project, selection: &Selection<'_>) -> (Vec<Outcome>, Vec<Option<String>>) {
        let folders = saved::result_folders(&self.options.replay_folders());
        if folders.is_empty() {
            let options = PreviewOptions {
                bicep: self.options.bicep.as_deref(),
                turns: Semaphore::new(self.options.concurrency.get()),
                timeout: self.options.timeout,
            };
            let (session, origin, options) = (self.session, self.context.origin.as_ref(), &options);
            let outcomes = match self.options.compare_base {
                true => BaseComparison { session, project, origin, selection, options }.preview().await,
                false => preview::preview(session, project, &selection.stacks, options, async {}).await,
            };
            return (outcomes, vec![None; selection.stacks.len()]);
        }
        let replay = |selected| match saved::load(project, selected, &folders) {
            Ok(saved) => (saved.outcome, saved.note),
            Err(error) => (Outcome::NotEvaluated(self.session.redactor().error(&error)), None),
        };
        selection.stacks.iter().map(replay).unzip()
    }
}

fn cases<'a>(selection: &'a Selection, outcomes: &'a [Outcome]) -> Vec<Case<'a>> {
    let case = |(selected, outcome): (&'a Selected, _)| Case {
        key: &selected.stack.key,
        outcome,
        policy: &selected.standing.policy,
        settings: Some(&selected.stack.offline),
        is_new: selected.standing.is_new,
        base_unmanage: selected.standing.base_unmanage,
        loses_sight_of_deletes: selected.standing.loses_sight_of_deletes,
    };
    selection.stacks.iter().zip(outcomes).map(case).collect()
}
