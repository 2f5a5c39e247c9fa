//! `check` is the main job. [`Check::run_stages`] calls its stages in order.

pub mod approvals;
mod details;
mod dropped_stacks;
mod options;
mod publish;

use std::time::Instant;

use anyhow::Result;
use tokio::sync::Semaphore;

pub use self::options::RunOptions;
use self::{approvals::ApprovalSearch, publish::Publisher};
use super::{
    Session, complete_risks,
    output::{Output, OutputOptions},
    previewer::PreviewSetUp,
    pricing,
    sarif::{SarifOptions, SarifResults},
    selection::{SelectedChange, SelectionOptions, select_stacks},
};
use crate::{
    azure::{CostOptions, PriceList},
    change::Event,
    config::Stack,
    gate::{self, CostFacts, RunFacts, approval::ApproversByStack},
    host,
    preview::{
        self, Mode, PreviewedStack, Previewer, WatchedFiles,
        saved::{self, SavedResults},
    },
    repo::Project,
    report,
    runner::RunContext,
    select::SelectedStack,
    trace,
};

pub struct Check<'a> {
    pub session: &'a Session,
    pub context: &'a RunContext,
    pub host: &'a host::Connection,
    pub selection_options: &'a SelectionOptions,
    pub output_options: &'a OutputOptions,
    pub options: &'a RunOptions,
    pub sarif: &'a SarifOptions,
    pub cost: &'a CostOptions,
    /// The codes that were given with `--approve`.
    pub approval_codes: &'a [String],
    /// This is the comment's key unless `--comment-key` gives one.
    pub default_comment_key: &'a str,
}

impl Check<'_> {
    /// Returns the exit code. It takes the failure to open the project too, because that must reach the comment.
    pub async fn run(&self, project: Result<Project>) -> Result<u8> {
        let publisher = Publisher {
            session: self.session,
            context: self.context,
            host: self.host,
            comment_key: self.options.comment_key.as_deref().unwrap_or(self.default_comment_key),
            thread_choice: self.options.thread_status,
            sets_label: self.options.label,
        };
        let result = match project {
            Ok(project) => self.run_stages(&project, &publisher).await,
            Err(error) => Err(error),
        };
        if let Err(error) = &result
            && !self.options.dry_run
        {
            publisher.withdraw_verdict(error).await;
        }
        result
    }

    async fn run_stages(&self, project: &Project, publisher: &Publisher<'_>) -> Result<u8> {
        let (session, event) = (self.session, &self.context.event);
        let mut clock = StageClock(Instant::now());
        session.azure.options.endpoint()?;
        session.learn_declared_secrets(&project.config.stacks);
        let output = Output::prepare(session, self.output_options)?;
        let sarif_results = self.sarif.read()?;

        let bicep = session.bicep(&self.options.bicep, self.options.timeout);
        if self.options.replay_folders().is_empty() && project.config.stacks.iter().any(Stack::needs_bicep) {
            bicep.start_early();
        }

        let options = SelectionOptions { always_compares: self.options.offline, ..self.selection_options.clone() };
        let mut change = select_stacks(&options, project, event, self.host, &session.env).await?;
        // The report shows old values too, so what the base commit declares secret stays hidden.
        session.learn_declared_secrets(change.base_config.stacks());
        clock.finished("select");

        let set_up = PreviewSetUp { session, project, host: self.host, bicep: &bicep };
        let (stacks, cost) = self.preview_and_save(&set_up, &mut change, &output).await?;
        bicep.stop().await;
        clock.finished("preview");

        let facts = RunFacts { cost, ..self.run_facts(project, &change, sarif_results).await };
        let policy = &change.selection.policy;
        let mut judgement = gate::judge(stacks.iter().map(PreviewedStack::to_judge).collect(), policy, facts);
        clock.finished("judge");

        let search = ApprovalSearch { host: self.host, context: self.context };
        let approvals = search.apply(self.approval_codes, &mut judgement, &session.secrets).await;
        clock.finished("approvals");

        let details = self.report_details(project, &change, &stacks, approvals.refusals, &output);
        let mut report = report::build(&judgement, details, &change.selection.presentation);
        // The report has its own copy of the rows, and a large result should not be in memory twice.
        let selected: Vec<SelectedStack> = stacks.into_iter().map(|stack| stack.selected).collect();
        clock.finished("report");

        trace::add_sources(&mut report, &selected, &self.commits(project, &change)).await;
        clock.finished("trace");

        output.deliver(&report)?;
        if !self.options.dry_run {
            output.show_in_runner(&report);
            publisher.publish(&report, &output.templates, approvals.sets_to_carry).await;
        }
        clock.finished("publish");
        Ok(output.exit_code(&report))
    }

    async fn preview_and_save(
        &self,
        set_up: &PreviewSetUp<'_>,
        change: &mut SelectedChange,
        output: &Output<'_>,
    ) -> Result<(Vec<PreviewedStack>, Option<CostFacts>)> {
        let project = set_up.project;
        let price_list = pricing::price_list(self.session, self.cost, &change.selection.policy)?;
        let replay_folders = self.options.replay_folders();
        let mut stacks = if replay_folders.is_empty() {
            let outputs = set_up.offline_previewer(change).read_outputs(&change.selection).await;
            outputs.add_dependents_to(&mut change.selection);
            let selected = std::mem::take(&mut change.selection.stacks);
            // If this run is stopped, an earlier result must not stand in for the one that it was to give.
            selected.iter().try_for_each(|selected| output.folder.remove(saved::path_of(&selected.stack.key)))?;
            self.previewer(set_up, change, price_list.as_ref())
                .preview(selected, &change.selection.upstreams, &outputs)
                .await
        } else {
            set_up.select_dependents(change).await;
            let selected = std::mem::take(&mut change.selection.stacks);
            self.saved_results(project, change).replay(
                selected,
                &replay_folders,
                change.guards_deploy,
                &self.session.secrets,
            )
        };
        let outcomes = stacks.iter_mut().map(|stack| &mut stack.outcome);
        let cost = pricing::add_prices(self.session, price_list.as_ref(), outcomes).await;
        let saved_results = self.saved_results(project, change);
        preview::refuse_duplicates(&mut stacks, &project.config.stacks, &self.session.secrets);
        for stack in &mut stacks {
            complete_risks(&mut stack.outcome, &stack.selected.gate.policy, &change.selection.presentation);
            let to_json = || saved_results.to_json(stack, &change.selection.presentation);
            output.folder.save(saved::path_of(&stack.selected.stack.key), to_json)?;
        }
        stacks.retain(|stack| !stack.is_dropped_and_gone());
        Ok((stacks, cost))
    }

    fn previewer<'p>(
        &self,
        set_up: &PreviewSetUp<'p>,
        change: &'p SelectedChange,
        price_list: Option<&'p PriceList>,
    ) -> Previewer<'p> {
        let event = &self.context.event;
        let is_unmerged = event.is_proposal() || *event == Event::Local;
        Previewer {
            mode: Mode {
                is_offline: self.options.offline,
                compares_base: self.options.compare_base,
                guards_deploy: change.guards_deploy,
                reviews_change: is_unmerged && !change.guards_deploy && change.base_commit.is_some(),
                secrets_are_withheld: self.context.missing_secrets_advice.is_some(),
            },
            azure_slots: Semaphore::new(self.options.concurrency.get().min(Semaphore::MAX_PERMITS)),
            price_list,
            ..set_up.offline_previewer(change)
        }
    }

    fn saved_results<'a>(&self, project: &'a Project, change: &'a SelectedChange) -> SavedResults<'a> {
        let checkout = &project.checkout;
        let mut own_folders = self.options.replay_folders();
        own_folders.extend(self.output_options.out.clone());
        let own_folders = own_folders.iter().filter_map(|folder| checkout.locate(folder).ok()).collect();
        let watched_files = WatchedFiles::new(checkout, self.context.event == Event::Local, own_folders);
        SavedResults {
            checkout,
            watched_files,
            upstreams: &change.selection.upstreams,
            has_base: change.base_commit.is_some(),
        }
    }

    async fn run_facts(&self, project: &Project, change: &SelectedChange, sarif_results: SarifResults) -> RunFacts {
        let (session, selection) = (self.session, &change.selection);
        let asks_azure = self.options.replay_folders().is_empty() && !self.options.offline;
        let azure = asks_azure.then_some(&session.azure);
        let mut approvers = ApproversByStack::default();
        let base_stacks = if change.guards_deploy { &[] } else { change.base_config.stacks() };
        for stack in project.config.stacks.iter().chain(base_stacks) {
            approvers.set(&stack.key, &stack.policy);
        }
        RunFacts {
            approvers,
            cost: None,
            dropped_stacks: dropped_stacks::look_up(&selection.dropped, azure, &session.env, self.options.timeout)
                .await,
            external_results: sarif_results.redacted(&session.secrets),
            gate_changes: selection.gate_changes.clone(),
            unread_files: selection.unread_files.clone(),
            problems: change.problems.iter().map(|problem| session.secrets.redact(problem)).collect(),
        }
    }

    fn commits<'a>(&'a self, project: &'a Project, change: &'a SelectedChange) -> trace::Commits<'a> {
        trace::Commits {
            checkout: &project.checkout,
            host: self.host,
            runner: self.session.runner.as_ref(),
            event: &self.context.event,
            base: change.base_commit.as_deref(),
            changed: change.changed.as_ref(),
        }
    }
}

/// Logs the time of each stage for `--verbose`.
struct StageClock(Instant);

impl StageClock {
    fn finished(&mut self, stage: &str) {
        tracing::info!("stage {stage} took {:.2?}", self.0.elapsed());
        self.0 = Instant::now();
    }
}
