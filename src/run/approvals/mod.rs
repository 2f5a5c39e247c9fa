//! Clearing a blocked run with the approvals that count for it.

mod pull_requests;

use anyhow::anyhow;

use self::pull_requests::Search;
use super::Session;
use crate::{
    change::Event,
    gate::{
        Judgement, Verdict,
        approval::{Approval, ApprovalSource},
    },
    host::Refused,
    policy::ApprovalPolicy,
    runner::RunContext,
    wording::{excerpt, quoted},
};

pub const APPROVE_BY_FLAG: &str = "If this is intended, run again with `--approve {code}`. A pull request that blocks exactly this takes `{command}`.";

#[derive(Default)]
pub struct Approvals {
    pub given: Vec<Approval>,
    /// Why a command or a code did not count, each as a sentence. Empty unless the run stays blocked.
    pub refusals: Vec<String>,
}

/// Takes the `codes` of `--approve`, or else what was approved in pull requests.
pub async fn apply(
    session: &Session,
    context: &RunContext,
    codes: &[String],
    policy: &ApprovalPolicy,
    judgement: &mut Judgement,
) -> Approvals {
    if judgement.blocked_set().is_empty() {
        return Approvals::default();
    }
    let mut approvals = match context.event.is_proposal() && !codes.is_empty() {
        true => Approvals::refused("`--approve` does not count in a pull request, which could set it itself."),
        false => Approvals::of_codes(codes, judgement),
    };
    if approvals.given.is_empty() && context.event != Event::Local {
        let found = match session.host(context.origin.as_ref()) {
            Ok(host) => {
                Search { host, judgement, policy, commit: context.commit.as_deref() }.for_event(&context.event).await
            }
            Err(error) => Err(anyhow!(Refused(error.to_string()))),
        };
        match found {
            Ok(found) => approvals.extend(found),
            Err(error) if error.is::<Refused>() => {
                approvals.refusals.push(format!("Approvals could not be read: {}", excerpt(error)))
            }
            Err(error) => {
                let error = error.context("The approvals could not be read; run again");
                judgement.problems.push(session.redactor().error(&error))
            }
        }
    }
    approvals.clear(judgement)
}

pub fn apply_codes(codes: &[String], judgement: &mut Judgement) -> Approvals {
    Approvals::of_codes(codes, judgement).clear(judgement)
}

impl Approvals {
    fn refused(why: &str) -> Self {
        Self { given: Vec::new(), refusals: vec![why.to_owned()] }
    }

    /// `--approve` carries no set, so it clears exactly the set that it is the code of.
    fn of_codes(codes: &[String], judgement: &Judgement) -> Self {
        let set = judgement.blocked_set();
        let is_its_code =
            |given: &String| given.split_whitespace().last().is_some_and(|code| code.eq_ignore_ascii_case(&set.code()));
        match codes {
            [] => Self::default(),
            _ if codes.iter().any(is_its_code) => Self {
                given: vec![Approval { set, approver: None, source: ApprovalSource::Own }],
                refusals: Vec::new(),
            },
            _ => Self::refused("The code given with `--approve` is not the code of what is blocked now."),
        }
    }

    fn extend(&mut self, other: Self) {
        self.given.extend(other.given);
        self.refusals.extend(other.refusals);
    }

    fn clear(mut self, judgement: &mut Judgement) -> Self {
        judgement.approve(&self.given);
        let own = self.given.iter().filter(|approval| approval.source == ApprovalSource::Own);
        self.refusals.extend(own.filter_map(|approval| approval.approver.as_ref()).map(|name| {
            format!("The approval by {} does not count: it was given for less than is blocked now.", quoted(name))
        }));
        self.refusals.retain(|_| judgement.verdict() == Verdict::Blocked);
        self.refusals.sort();
        self.refusals.dedup();
        self
    }
}
