//! Finding the approve commands in pull requests, and telling which of them count.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};

use super::Approvals;
use crate::{
    change::Event,
    gate::{
        Judgement,
        approval::{self, Approval, ApprovalSource, BlockedSet},
    },
    host::{Host, MergedPull, Person, Statement, comment},
    policy::ApprovalPolicy,
    wording::quoted,
};

/// How far back merged pull requests count for a stack or deployment whose last deploy is not known.
const WITHOUT_A_DEPLOY: SignedDuration = SignedDuration::from_hours(30 * 24);
const PULL_REQUESTS_AT_ONCE: usize = 4;

pub struct Search<'a> {
    pub host: &'a dyn Host,
    pub judgement: &'a Judgement,
    pub policy: &'a ApprovalPolicy,
    /// The commit that is judged.
    pub commit: Option<&'a str>,
}

/// A pull request, with its comments and reviews that mention us.
struct Conversation {
    number: u64,
    source: ApprovalSource,
    statements: Vec<Statement>,
}

impl Search<'_> {
    pub async fn for_event(&self, event: &Event) -> Result<Approvals> {
        let recently = Timestamp::now() - WITHOUT_A_DEPLOY;
        let (mut sources, mut merged) = (Vec::new(), Vec::new());
        match event {
            Event::PullRequest { number, .. } => sources.push((*number, ApprovalSource::Own)),
            Event::MergeGroup { number, branch, .. } => {
                if let Some(own) = *number {
                    let queued = [own].into_iter().chain(self.host.queued_ahead(branch, own).await?);
                    sources.extend(queued.map(|number| (number, ApprovalSource::Queued(number))));
                }
                merged = self.merged_into(Some(branch), recently).await?;
            }
            Event::Push { branch, .. } | Event::Whole { branch } => {
                merged = self.merged_into(branch.as_deref(), recently).await?
            }
            Event::Local => {}
        }
        sources.extend(merged.iter().map(|&MergedPull { number, time, .. }| {
            (number, ApprovalSource::Merged { number, time, is_recent: time > recently })
        }));

        let read = async |(number, source)| {
            let statements = self.host.statements(number, "whatif-gate").await?;
            self.in_conversation(&Conversation { number, source, statements }, &merged).await
        };
        let each: Vec<Approvals> =
            stream::iter(sources).map(&read).buffered(PULL_REQUESTS_AT_ONCE).try_collect().await?;
        let mut all = Approvals::default();
        each.into_iter().for_each(|found| all.extend(found));
        Ok(all)
    }

    async fn merged_into(&self, branch: Option<&str>, recently: Timestamp) -> Result<Vec<MergedPull>> {
        let since = self.judgement.last_deploys_of_blocked().map(|deployed| deployed.unwrap_or(recently)).min();
        let merged = self.host.merged_since(branch, since.unwrap_or(recently)).await?;
        if branch.is_some() { Ok(merged) } else { self.leading_to_tag(merged).await }
    }

    /// A tag must not take what was approved for just any branch. The default branch's changes may be cherry-picked.
    async fn leading_to_tag(&self, merged: Vec<MergedPull>) -> Result<Vec<MergedPull>> {
        let (default_branch, mut kept) = (self.host.default_branch().await?, Vec::new());
        for pull in merged {
            let leads_there = match self.commit.zip(pull.commit.as_deref()) {
                _ if pull.branch == default_branch => true,
                Some((tagged, merge)) => self.host.is_ancestor(merge, tagged).await?,
                None => false,
            };
            kept.extend(leads_there.then_some(pull));
        }
        Ok(kept)
    }

    async fn in_conversation(&self, conversation: &Conversation, merged: &[MergedPull]) -> Result<Approvals> {
        let (blocked, is_own) = (self.judgement.blocked_set(), conversation.source == ApprovalSource::Own);
        // A set vouches for itself by its hash, so it doesn't matter who wrote the comment that carries it.
        let carried = conversation.statements.iter().flat_map(|statement| comment::sets_in(&statement.body));
        let sets: Vec<(String, BlockedSet)> = carried.chain([blocked.clone()]).map(|set| (set.code(), set)).collect();
        let mut found = Approvals::default();
        for statement in conversation.statements.iter().filter(|it| !it.body.starts_with(comment::MARKER_START)) {
            let codes = approval::codes_in(&statement.body);
            if is_own && codes.is_empty() && statement.by.is_ok() && approval::is_attempted_in(&statement.body) {
                let why = "the command, with its whole code, must be a line of its own, outside any code block";
                found.refusals.push(conversation.refusal(statement, why));
            }
            for code in codes {
                let set = sets.iter().find(|(known, _)| *known == code).map(|(_, set)| set);
                // What another pull request approved for something else is no news here.
                if !is_own && !set.is_some_and(|set| set.overlaps(&blocked)) {
                    continue;
                }
                let why = match (&statement.by, set) {
                    (Err(flaw), _) => flaw.explanation(),
                    (_, None) => "its code is not that of anything that this check has blocked",
                    (Ok(person), Some(set)) => {
                        let others = if conversation.was_merged_before(statement) { merged } else { &[] };
                        let Some(why) = self.objection_to(person, conversation.number, set, others).await? else {
                            let (set, source) = (set.clone(), conversation.source);
                            found.given.push(Approval { set, approver: Some(person.name.clone()), source });
                            continue;
                        };
                        why
                    }
                };
                found.refusals.push(conversation.refusal(statement, why));
            }
        }
        Ok(found)
    }

    /// `others` are the pull requests that the approval may really be for, unless its own check blocked `set`.
    async fn objection_to(
        &self,
        person: &Person,
        number: u64,
        set: &BlockedSet,
        others: &[MergedPull],
    ) -> Result<Option<&'static str>> {
        let is_them = |author: &Option<Person>| author.as_ref().is_some_and(|author| author.id == person.id);
        if !self.policy.allow_author {
            if is_them(&self.host.pull_request(number).await?.author) {
                return Ok(Some("they are the pull request's author"));
            }
            if others.iter().any(|pull| is_them(&pull.author)) && !self.was_blocked_in(number, set).await? {
                return Ok(Some("it was given after the merge, and a pull request of their own is being deployed"));
            }
        }
        let may_approve = self.host.may_approve(number, person, self.policy).await?;
        Ok((!may_approve).then_some("they are not among those who may approve"))
    }

    async fn was_blocked_in(&self, number: u64, set: &BlockedSet) -> Result<bool> {
        let ours = self.host.own_comments(number, comment::MARKER_START).await?;
        Ok(ours.iter().any(|own| comment::sets_in(&own.body).contains(set)))
    }
}

impl Conversation {
    fn was_merged_before(&self, statement: &Statement) -> bool {
        let ApprovalSource::Merged { time: merged, .. } = self.source else { return false };
        statement.time.is_none_or(|time| time > merged)
    }

    fn refusal(&self, statement: &Statement, why: &str) -> String {
        let subject = match &statement.by {
            Ok(person) => format!("The approval by {}", quoted(&person.name)),
            Err(_) => "An approval".to_owned(),
        };
        let place = if self.source == ApprovalSource::Own {
            String::new()
        } else {
            format!(" in pull request {}", self.number)
        };
        format!("{subject}{place} does not count: {why}.")
    }
}
