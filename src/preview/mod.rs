//! Gathers the evidence for each selected stack. It compiles the stacks, asks Azure about them side by side, and
//! compares their templates with the base commit's. Or it replays what an earlier run saved.

mod as_dependent;
mod ask;
mod base;
mod base_what_if;
mod compilations;
mod delete_impact;
mod deleted_vaults;
mod duplicates;
mod expansion;
mod fingerprint;
mod from_templates;
mod identical;
mod placeholders;
mod prepare;
mod prices;
mod progress;
pub mod saved;
mod upstream;

use std::time::{Duration, Instant};

use futures::future::{join, join_all};
use tokio::sync::{OnceCell, Semaphore};

pub use self::{
    base::BaseCommit,
    duplicates::{entries_for_one_stack, refuse_duplicates},
    expansion::learn_secrets,
    fingerprint::WatchedFiles,
    placeholders::{OutputValues, Placeholders},
    prepare::{Failure, Prepared, Preparer},
    upstream::{LiveOutputs, Upstreams},
};
use self::{
    base::StackAtBase,
    compilations::Compilations,
    delete_impact::DeleteImpactReader,
    from_templates::Versions,
    progress::Progress,
    upstream::{DependentsReader, OutputResolver, UpstreamWatch},
};
use crate::{
    azure::{self, PriceList, with_remaining_timeout},
    compile::{BicepCli, Compiler},
    gate::{self, StackToJudge},
    plan::{Evidence, Live, Offline, Outcome, RemovedOutput, ResourceId},
    redact::SecretStore,
    repo::Project,
    runner::Console,
    select::{Cause, SelectedStack},
    stack::Kind,
    system::{env::Env, once_per_key::OncePerKey},
    text::repo_path::FileLine,
};

/// A selected stack, with what its preview found.
pub struct PreviewedStack {
    pub selected: SelectedStack,
    pub outcome: Outcome,
    /// Where the first compile error is.
    pub error_place: Option<FileLine>,
    /// A remark that a saved result carries into every report.
    pub note: Option<String>,
}

impl PreviewedStack {
    pub fn to_judge(&self) -> StackToJudge<'_> {
        let SelectedStack { stack, gate, .. } = &self.selected;
        StackToJudge {
            key: &stack.key,
            outcome: &self.outcome,
            policy: &gate.policy,
            settings: Some(&stack.offline_settings),
            is_new: gate.is_new && !gate.adopts_existing_files,
            base_unmanage: gate.base_unmanage,
            becomes_incremental: gate.becomes_incremental,
        }
    }

    /// A stack that has left both the config and Azure can't delete anything.
    pub fn is_dropped_and_gone(&self) -> bool {
        let is_gone = |evidence: &Evidence| matches!(evidence.live, Live::Missing | Live::GroupMissing);
        self.selected.is_from_base_config && self.outcome.evidence().is_some_and(is_gone)
    }
}

/// Says whom a run asks, and what it may do when it can't ask Azure.
pub struct Mode {
    /// The run has `--offline`.
    pub is_offline: bool,
    /// The run has `--compare-base`.
    pub compares_base: bool,
    pub guards_deploy: bool,
    /// The run judges a change that is not merged, so the base commit can stand in for what is deployed.
    pub reviews_change: bool,
    /// The runner keeps the repository's secrets from this run, as it does for a fork.
    pub secrets_are_withheld: bool,
}

pub struct Previewer<'a> {
    pub env: &'a Env,
    pub azure: &'a azure::Connection,
    pub secrets: &'a SecretStore,
    pub console: &'a Console,
    pub project: &'a Project,
    pub bicep: &'a BicepCli<'a>,
    pub base: BaseCommit<'a>,
    pub mode: Mode,
    /// How long a stack may take to compile, and again at Azure.
    pub timeout: Duration,
    /// It has one permit for each stack that may be at Azure at once.
    pub azure_slots: Semaphore,
    /// It is empty at the start. See [`Self::why_without_azure`].
    pub without_azure: OnceCell<Option<Offline>>,
    /// It is set when the run estimates the cost.
    pub price_list: Option<&'a PriceList>,
    pub locations_of_groups: OncePerKey<ResourceId, Option<String>>,
}

/// One stack's preview, with what it shares with the others.
struct Job<'a, 'run> {
    position: usize,
    selected: &'a SelectedStack,
    compilations: &'a Compilations<'run>,
    impact_reader: &'a DeleteImpactReader<'run>,
    upstream_watch: &'a UpstreamWatch<'run>,
    dependents: &'a DependentsReader<'run>,
    removed_outputs: &'a [RemovedOutput],
}

impl Previewer<'_> {
    /// No stack's failure affects another stack. `upstreams` are those of the selection, and `outputs` is what
    /// [`Self::read_outputs`] found for them.
    pub async fn preview(
        &self,
        stacks: Vec<SelectedStack>,
        upstreams: &[SelectedStack],
        outputs: &Upstreams,
    ) -> Vec<PreviewedStack> {
        let results = self.gather_evidence(&stacks, upstreams, outputs).await;
        let mut previewed = Vec::new();
        for (selected, result) in stacks.into_iter().zip(results) {
            let (outcome, error_place) = match result {
                Ok(evidence) => (Outcome::Evaluated(Box::new(evidence)), None),
                Err(failure) => {
                    let failure = failure.with_advice_for(&selected);
                    (Outcome::NotEvaluated(failure.redacted(&self.secrets.redactor())), failure.place)
                }
            };
            previewed.push(PreviewedStack { selected, outcome, error_place, note: None });
        }
        previewed
    }

    async fn gather_evidence(
        &self,
        stacks: &[SelectedStack],
        upstreams: &[SelectedStack],
        outputs: &Upstreams,
    ) -> Vec<Result<Evidence, Failure>> {
        let config = &self.project.config;
        let compiler = Compiler::new(self.bicep, &self.project.checkout.root, self.env);
        let keys = || stacks.iter().map(|selected| selected.stack.key.as_str());
        let in_either_config = config.stacks.iter().chain(self.base.config.stacks()).collect();
        let resolver = OutputResolver {
            upstreams: outputs,
            live: LiveOutputs::new(self.azure, self.preparer(&compiler), in_either_config, self.timeout),
            keys_to_deploy: self.mode.guards_deploy.then(|| keys().map(str::to_lowercase).collect()),
        };
        let compilations = &Compilations::new(self, &compiler, stacks, resolver);
        let impact_reader = &DeleteImpactReader::new(self.azure, self.preparer(&compiler), &config.stacks);
        let upstream_watch = &UpstreamWatch::new(self, upstreams);
        let dependents = &DependentsReader::new(self, &compiler, outputs, keys().collect());
        let removed_outputs = &outputs.removed_outputs(config);

        let progress = Progress::start(self.console, stacks.len());
        let run_job = async |(position, selected): (usize, _)| {
            let job =
                Job { position, selected, compilations, impact_reader, upstream_watch, dependents, removed_outputs };
            let result = match self.price_list {
                Some(price_list) => self.preview_with_prices(&job, price_list).await,
                None => self.preview_one(&job).await,
            };
            progress.stack_is_done(&selected.stack.key, result.is_ok());
            result
        };
        let jobs = join_all(stacks.iter().enumerate().map(&run_job));
        let (results, ()) = join(jobs, compilations.learn_all_secrets()).await;
        self.console.hide_spinner();
        results
    }

    fn preparer<'p>(&'p self, compiler: &'p Compiler<'p>) -> Preparer<'p> {
        Preparer { env: self.env, compiler, checkout: &self.project.checkout, secrets: Some(self.secrets) }
    }

    /// Returns why the run asks Azure about no stack, if that is so.
    async fn why_without_azure(&self) -> Option<Offline> {
        let find_out = async || {
            if self.mode.is_offline {
                Some(Offline::Requested)
            } else if self.mode.reviews_change {
                self.missing_credentials().await.map(|error| Offline::NoCredentials(self.secrets.redact(&error)))
            } else {
                None
            }
        };
        self.without_azure.get_or_init(find_out).await.clone()
    }

    async fn preview_one(&self, job: &Job<'_, '_>) -> Result<Evidence, Failure> {
        let Job { position, selected, compilations, .. } = *job;
        if selected.is_from_base_config
            && !self.mode.is_offline
            && let Some(live) = self.absence_from_azure(&selected.stack).await
        {
            return Ok(Evidence { live, ..Evidence::default() });
        }
        let head = compilations.head(position).await?;

        let mut offline = self.why_without_azure().await;
        // Whoever names a stack wants to hear from Azure about it.
        let may_skip = self.mode.reviews_change
            && selected.gate.policy.skips_identical()
            && !selected.causes.contains(&Cause::Requested);
        if (offline.is_some() || may_skip) && compilations.is_identical(position, &head).await {
            offline = Some(Offline::Identical);
        }
        let mut evidence = match offline {
            Some(reason) => self.offline_evidence(&job.versions(&head).await, reason).await,
            None => self.preview_unless_waiting(job, &head).await?,
        };
        self.add_links(job, &head, &mut evidence).await;
        if evidence.offline.is_none() {
            return Ok(evidence);
        }

        gate::record_matches_of_secret_names(&mut evidence, &selected.gate.policy);
        if evidence.possible_deletes().next().is_some() {
            let stacks = self.project.config.stacks.iter().filter(|it| it.offline_settings.address.kind == Kind::Stack);
            evidence.unread_stacks = stacks.map(|it| it.key.clone()).filter(|key| *key != selected.stack.key).collect();
        }
        Ok(evidence)
    }

    async fn preview_at_azure(&self, job: &Job<'_, '_>, head: &Prepared) -> Result<Evidence, Failure> {
        let base_preview = async {
            if !self.mode.compares_base {
                return None;
            }
            if let Some(doubt) = job.compilations.doubt_about_base(job.position).await {
                return Some(StackAtBase::Failed(doubt.clone()));
            }
            Some(self.ask_about_base(job.selected, job.compilations.base(job.position).await).await)
        };
        let (result, base_answer) = join(self.own_preview_at_azure(job, head), base_preview).await;
        let mut evidence = result.map_err(|error| head.failure(error))?;
        gate::record_matches_of_secret_names(&mut evidence, &job.selected.gate.policy);
        if let Some(base_answer) = base_answer {
            evidence.at_base = Some(self.compare_with_base(job.selected, &mut evidence, base_answer));
        }
        Ok(evidence)
    }

    async fn own_preview_at_azure(&self, job: &Job<'_, '_>, head: &Prepared) -> anyhow::Result<Evidence> {
        let slot = self.azure_slots.acquire().await;
        let asked_at = Instant::now();
        let answer = self.ask(head).await;
        let time_used = asked_at.elapsed();
        drop(slot);

        let versions = job.versions(head).await;
        let mut evidence = answer?.into_evidence(head, &self.secrets.redactor(), &versions.own_checks)?;
        self.add_second_opinion(&mut evidence, &versions).await;
        with_remaining_timeout(self.timeout, time_used, job.impact_reader.add_to(&mut evidence, job.selected)).await?;
        self.add_soft_deleted_vaults(&mut evidence, &job.selected.gate.policy).await;
        Ok(evidence)
    }
}

impl Job<'_, '_> {
    /// This waits until the secrets of all stacks are known.
    async fn versions<'v>(&'v self, head: &'v Prepared) -> Versions<'v> {
        self.compilations.learn_all_secrets().await;
        let base = self.compilations.base(self.position).await;
        let watched_file_is_changed = self.compilations.watched_file_is_changed(self.position).await;
        let doubt = self.compilations.doubt_about_base(self.position).await;
        Versions { head, base, doubt, watched_file_is_changed, own_checks: self.selected.gate.policy.value_checks() }
    }
}
