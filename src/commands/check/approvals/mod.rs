//! Looks for approvals in every pull request that may have one for this run, and applies them.

mod conversation;

use anyhow::{Result, anyhow};
use futures::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};

use self::conversation::ConversationReader;
use crate::{
    change::Event,
    gate::{
        Judgement, Verdict,
        approval::{Approval, ApprovalSource, BlockedSet},
    },
    host::{self, Host, MergedPull, Refused},
    redact::SecretStore,
    runner::RunContext,
    text::wording::{excerpt, quoted},
};

pub const APPROVE_BY_FLAG: &str = "If this is intended, run again with `--approve {code}`. A pull request that blocks exactly this takes `{command}`.";

/// For a stack or a deployment whose last deploy is not known, pull requests count that were merged this recently.
const RECENTLY: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Blocked pull requests are common, and reading each merged one costs requests from a small hourly allowance.
const MOST_MERGED_FOR_A_PULL_REQUEST: usize = 100;
const PULL_REQUESTS_AT_ONCE: usize = 4;

#[derive(Default)]
pub struct AppliedApprovals {
    /// Each says in a sentence why a command or a code did not count. There are none unless the run stays blocked.
    pub refusals: Vec<String>,
    /// The sets that the comment should carry, with the most important first.
    pub sets_to_carry: Vec<BlockedSet>,
}

/// What a search has found so far.
#[derive(Default)]
struct Found {
    approvals: Vec<Approval>,
    refusals: Vec<String>,
    /// A part of the search can fail without making the approvals from its other parts worthless.
    errors: Vec<anyhow::Error>,
}

impl Found {
    fn add(&mut self, more: Result<Self>) {
        match more {
            Ok(more) => {
                self.approvals.extend(more.approvals);
                self.refusals.extend(more.refusals);
                self.errors.extend(more.errors);
            }
            Err(error) => self.errors.push(error),
        }
    }
}

pub struct ApprovalSearch<'a> {
    pub host: &'a host::Connection,
    pub context: &'a RunContext,
}

impl ApprovalSearch<'_> {
    /// Takes the `codes` of `--approve`, or else what was approved in pull requests.
    pub async fn apply(
        &self,
        codes: &[String],
        judgement: &mut Judgement<'_>,
        secrets: &SecretStore,
    ) -> AppliedApprovals {
        if judgement.blocked_set().is_empty() {
            return AppliedApprovals::default();
        }
        let event = &self.context.event;
        let mut found = Found::default();
        if !event.is_proposal() {
            found = approvals_by_code(codes, judgement);
        } else if !codes.is_empty() {
            found.refusals.push("`--approve` does not count in a pull request, which could set it itself.".to_owned());
        }
        if found.approvals.is_empty() && *event != Event::Local {
            match self.host.host() {
                Ok(host) => self.search_pull_requests(host, judgement, &mut found).await,
                Err(error) => found.errors.push(anyhow!(Refused(error.to_string()))),
            }
        }

        judgement.apply_approvals(&found.approvals);
        if judgement.clearance.cleared_by.is_empty() {
            for error in std::mem::take(&mut found.errors) {
                if error.is::<Refused>() {
                    found.refusals.push(format!("Approvals could not be read: {}", excerpt(error)));
                } else {
                    let problem = secrets.redact_error(&error.context("The approvals could not be read; run again"));
                    judgement.problems.push(problem.into_inner());
                }
            }
            judgement.problems.dedup();
        }
        let own_approvals = found.approvals.iter().rev().filter(|approval| approval.source == ApprovalSource::Own);
        let sets_to_carry =
            own_approvals.map(|approval| approval.set.clone()).chain([judgement.blocked_set()]).collect();
        AppliedApprovals { refusals: refusals_to_show(found, judgement), sets_to_carry }
    }

    async fn search_pull_requests(&self, host: &dyn Host, judgement: &mut Judgement<'_>, found: &mut Found) {
        match &self.context.event {
            Event::PullRequest { number, target_branch, .. } => {
                found.add(self.reader(host, judgement, &[]).read(*number, ApprovalSource::Own).await);
                judgement.apply_approvals(&found.approvals);
                if let Some(branch) = target_branch
                    && judgement.verdict() == Verdict::Blocked
                {
                    // This search can only lift the block, so its failure must not make the run incomplete.
                    let mut merged = Found::default();
                    merged.add(self.search_merged(host, judgement, Some(branch)).await);
                    let failure = merged.errors.drain(..).next();
                    merged.refusals.extend(failure.map(|error| {
                        format!("The approvals of merged pull requests could not be read: {}", excerpt(error))
                    }));
                    found.add(Ok(merged));
                }
            }
            Event::MergeGroup { number, branch, .. } => {
                let mut queued = Vec::from_iter(*number);
                if let Some(own) = number {
                    match host.queued_ahead(branch, *own).await {
                        Ok(ahead) => queued.extend(ahead),
                        Err(error) => found.errors.push(error),
                    }
                }
                let sources = queued.into_iter().map(|number| (number, ApprovalSource::Queued { number })).collect();
                found.add(Ok(read_all(&self.reader(host, judgement, &[]), sources).await));
                found.add(self.search_merged(host, judgement, Some(branch)).await);
            }
            Event::Push { branch, .. } | Event::Whole { branch } => {
                found.add(self.search_merged(host, judgement, branch.as_deref()).await);
            }
            Event::Local => {}
        }
    }

    /// Searches the pull requests that were merged since the blocked stacks were last deployed. Without a `branch`,
    /// the run is for a tag.
    async fn search_merged(&self, host: &dyn Host, judgement: &Judgement<'_>, branch: Option<&str>) -> Result<Found> {
        let recently = Timestamp::now() - RECENTLY;
        let last_deploys = judgement.last_deploys_of_blocked_stacks();
        let since = last_deploys.into_iter().map(|time| time.unwrap_or(recently)).min().unwrap_or(recently);
        let mut merged = host.merged_since(branch, since).await?;
        if branch.is_none() {
            merged = self.those_that_lead_to_the_tag(host, merged).await?;
        }
        if matches!(self.context.event, Event::PullRequest { .. }) {
            merged.sort_by_key(|pull| std::cmp::Reverse(pull.time));
            merged.truncate(MOST_MERGED_FOR_A_PULL_REQUEST);
        }

        let only_for_pending = self.context.event.is_proposal();
        let mut sources = Vec::new();
        for &MergedPull { number, time: merged_at, .. } in &merged {
            let is_recent = merged_at > recently;
            sources.push((number, ApprovalSource::Merged { number, merged_at, is_recent, only_for_pending }));
        }
        Ok(read_all(&self.reader(host, judgement, &merged), sources).await)
    }

    /// A tag must not take what was approved for just any branch. The default branch counts even when the tag does
    /// not contain it, because its changes may have been cherry-picked.
    async fn those_that_lead_to_the_tag(&self, host: &dyn Host, merged: Vec<MergedPull>) -> Result<Vec<MergedPull>> {
        let default_branch = host.default_branch().await?;
        let mut leading_there = Vec::new();
        for pull in merged {
            let leads_there = match self.context.commit.as_deref().zip(pull.commit.as_deref()) {
                _ if pull.branch == default_branch => true,
                Some((tagged_commit, merge_commit)) => host.is_ancestor(merge_commit, tagged_commit).await?,
                None => false,
            };
            if leads_there {
                leading_there.push(pull);
            }
        }
        Ok(leading_there)
    }

    fn reader<'a>(
        &'a self,
        host: &'a dyn Host,
        judgement: &'a Judgement,
        merged: &'a [MergedPull],
    ) -> ConversationReader<'a> {
        let own_pull_request = match self.context.event {
            Event::PullRequest { number, .. } => Some(number),
            Event::MergeGroup { number, .. } => number,
            _ => None,
        };
        ConversationReader { host, judgement, needed: judgement.needed_approvers(), own_pull_request, merged }
    }
}

async fn read_all(reader: &ConversationReader<'_>, sources: Vec<(u64, ApprovalSource)>) -> Found {
    let mut reads =
        stream::iter(sources).map(|(number, source)| reader.read(number, source)).buffered(PULL_REQUESTS_AT_ONCE);
    let mut found = Found::default();
    // Once the host fails or throttles, asking it for each further pull request would only take long.
    while found.errors.is_empty()
        && let Some(read) = reads.next().await
    {
        found.add(read);
    }
    found
}

/// Applies the codes of `--approve`, and returns why they did not count, if they didn't.
pub fn apply_codes(codes: &[String], judgement: &mut Judgement) -> Vec<String> {
    let found = approvals_by_code(codes, judgement);
    judgement.apply_approvals(&found.approvals);
    refusals_to_show(found, judgement)
}

/// `--approve` carries no set, so it clears only the very set that it is the code of.
fn approvals_by_code(codes: &[String], judgement: &Judgement) -> Found {
    let mut found = Found::default();
    if codes.is_empty() {
        return found;
    }
    for set in judgement.approvable_sets() {
        // People paste the whole command too.
        let mut given_codes = codes.iter().filter_map(|given| given.split_whitespace().last());
        if given_codes.any(|code| code.eq_ignore_ascii_case(&set.code())) {
            // Whoever may start the run with a code may also deploy without the guard, so no list of approvers applies.
            let speaks_for = judgement.needed_approvers();
            found.approvals.push(Approval { set, approver: None, speaks_for, source: ApprovalSource::Own });
        }
    }
    if found.approvals.is_empty() {
        found.refusals.push("The code given with `--approve` is not the code of what is blocked now.".to_owned());
    }
    found
}

fn refusals_to_show(found: Found, judgement: &Judgement) -> Vec<String> {
    if judgement.verdict() != Verdict::Blocked {
        return Vec::new();
    }
    let mut refusals = found.refusals;
    for approval in found.approvals.iter().filter(|approval| approval.source == ApprovalSource::Own) {
        let counts = |name: &&String| judgement.clearance.requirements.iter().any(|it| it.given_by.contains(*name));
        if let Some(name) = approval.approver.as_ref().filter(|name| !counts(name)) {
            let name = quoted(name);
            refusals.push(format!("The approval by {name} does not count: it was given for less than is blocked now."));
        }
    }
    refusals.sort();
    refusals.dedup();
    refusals
}
