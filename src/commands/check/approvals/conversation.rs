//! Reads the approve commands in one pull request's comments and reviews.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::Found;
use crate::{
    gate::{
        Judgement,
        approval::{self, Approval, ApprovalSource, ApproverFacts, Approvers, BlockedSet, Eligibility, Person},
    },
    host::{CommentOrReview, Host, MergedPull, Refused, comment},
    text::wording::quoted,
};

pub struct ConversationReader<'a> {
    pub host: &'a dyn Host,
    pub judgement: &'a Judgement<'a>,
    /// Each of these must approve.
    pub needed: BTreeSet<Approvers>,
    /// The pull request that this run checks, if it checks one.
    pub own_pull_request: Option<u64>,
    /// The merged pull requests whose changes are part of what this run judges.
    pub merged: &'a [MergedPull],
}

/// One approve command, with the set that its code stands for.
struct Command<'a> {
    pull_request: u64,
    source: ApprovalSource,
    statement: &'a CommentOrReview,
    person: &'a Person,
    set: &'a BlockedSet,
}

/// For whom a command's writer may approve, and why not for the others.
#[derive(Default)]
struct Standing {
    speaks_for: BTreeSet<Approvers>,
    objection: Option<&'static str>,
    /// Each says in a clause which group's members the token can't read.
    unread_groups: Vec<String>,
}

impl ConversationReader<'_> {
    pub(super) async fn read(&self, number: u64, source: ApprovalSource) -> Result<Found> {
        let statements = self.host.statements(number, "whatif-gate").await?;
        // A set vouches for itself by its hash, so it doesn't matter who wrote the comment that carries it.
        let carried_sets = statements.iter().flat_map(|statement| comment::blocked_sets_in(&statement.body));
        let sets_by_code: HashMap<String, BlockedSet> =
            carried_sets.chain(self.judgement.approvable_sets()).map(|set| (set.code(), set)).collect();

        let is_own = source == ApprovalSource::Own;
        let mut found = Found::default();
        for statement in statements.iter().filter(|statement| !statement.body.starts_with(comment::MARKER_START)) {
            let mut refuse = |reason: &str| found.refusals.push(refusal(statement, source, reason));
            let mut codes = approval::codes_in(&statement.body);
            codes.sort();
            codes.dedup();
            if is_own && codes.is_empty() && statement.author.is_ok() && approval::is_attempted_in(&statement.body) {
                refuse("the command, with its whole code, must be a line of its own, outside any code block");
            }
            for set in codes.iter().map(|code| sets_by_code.get(code)) {
                // What another pull request approved for something else is no news here.
                if !is_own && !set.is_some_and(|set| self.judgement.blocked_items().any(|item| set.covers(item))) {
                    continue;
                }
                match (&statement.author, set) {
                    (Err(flaw), _) => refuse(flaw.explanation()),
                    (_, None) => refuse("its code is not that of anything that this check has blocked"),
                    (Ok(person), Some(set)) => {
                        let command = Command { pull_request: number, source, statement, person, set };
                        let standing = self.standing_of(&command).await?;
                        standing.unread_groups.iter().for_each(|reason| refuse(reason));
                        if !standing.speaks_for.is_empty() {
                            found.approvals.push(command.into_approval(standing.speaks_for));
                        } else if standing.unread_groups.is_empty() {
                            refuse(standing.objection.unwrap_or(Eligibility::NOT_AN_APPROVER));
                        }
                    }
                }
            }
        }
        Ok(found)
    }

    async fn standing_of(&self, command: &Command<'_>) -> Result<Standing> {
        let mut standing = Standing::default();
        for approvers in &self.needed {
            let is_in_listed_group = !command.person.is_named_in(approvers)
                && self.is_in_listed_group(command.person, approvers, &mut standing.unread_groups).await?;
            match self.objection_to(command, approvers, is_in_listed_group).await? {
                Some(reason) => standing.objection = Some(reason),
                None => drop(standing.speaks_for.insert(approvers.clone())),
            }
        }
        Ok(standing)
    }

    /// A group that the token may not read has no members here, and is added to `unread_groups`.
    async fn is_in_listed_group(
        &self,
        person: &Person,
        approvers: &Approvers,
        unread_groups: &mut Vec<String>,
    ) -> Result<bool> {
        let mut refusals = Vec::new();
        for name in &approvers.names {
            match self.host.is_in_group(name, person).await {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(error) if error.is::<Refused>() => {
                    refusals.push(format!("the members of {} can't be read. {error}", quoted(name)));
                }
                Err(error) => return Err(error),
            }
        }
        unread_groups.extend(refusals);
        Ok(false)
    }

    /// Asks the host for the facts that [`Eligibility`] decides on.
    async fn objection_to(
        &self,
        command: &Command<'_>,
        approvers: &Approvers,
        is_in_listed_group: bool,
    ) -> Result<Option<&'static str>> {
        let mut facts = ApproverFacts {
            person: command.person,
            wrote_that_pull_request: false,
            may_be_approving_own_change: false,
            approves_what_was_blocked_there: false,
            is_in_listed_group,
            list_replaces_hosts_rule: self.host.approver_list_replaces_own_rule(),
        };
        if !approvers.allow_author {
            facts.wrote_that_pull_request = self.is_author(command.person, command.pull_request).await?;
            facts.may_be_approving_own_change = self.may_be_approving_own_change(command).await?;
        }
        if facts.may_be_approving_own_change {
            let our_comments = self.host.own_comments(command.pull_request, comment::MARKER_START).await?;
            facts.approves_what_was_blocked_there =
                our_comments.iter().any(|ours| comment::blocked_sets_in(&ours.body).contains(command.set));
        }
        Ok(match Eligibility::of(&facts, approvers) {
            Eligibility::Eligible => None,
            Eligibility::EligibleIfHostAgrees
                if self.host.may_approve(command.pull_request, command.person).await? =>
            {
                None
            }
            Eligibility::EligibleIfHostAgrees => Some(Eligibility::NOT_AN_APPROVER),
            Eligibility::NotEligible(reason) => Some(reason),
        })
    }

    async fn may_be_approving_own_change(&self, command: &Command<'_>) -> Result<bool> {
        if let ApprovalSource::Merged { merged_at, .. } = command.source
            && command.statement.time.is_none_or(|posted_at| posted_at > merged_at)
            && self.merged.iter().any(|pull| is_same_person(command.person, pull.author.as_ref()))
        {
            return Ok(true);
        }
        match self.own_pull_request {
            Some(own) if own != command.pull_request => self.is_author(command.person, own).await,
            _ => Ok(false),
        }
    }

    async fn is_author(&self, person: &Person, pull_request: u64) -> Result<bool> {
        Ok(is_same_person(person, self.host.pull_request(pull_request).await?.author.as_ref()))
    }
}

impl Command<'_> {
    fn into_approval(self, speaks_for: BTreeSet<Approvers>) -> Approval {
        Approval { set: self.set.clone(), approver: Some(self.person.name.clone()), speaks_for, source: self.source }
    }
}

fn is_same_person(person: &Person, other: Option<&Person>) -> bool {
    other.is_some_and(|other| other.id == person.id)
}

fn refusal(statement: &CommentOrReview, source: ApprovalSource, reason: &str) -> String {
    let subject = match &statement.author {
        Ok(person) => format!("The approval by {}", quoted(&person.name)),
        Err(_) => "An approval".to_owned(),
    };
    let place = source.other_pull_request().map(|number| format!(" in pull request {number}")).unwrap_or_default();
    format!("{subject}{place} does not count: {reason}.")
}
