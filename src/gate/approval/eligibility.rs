//! Decides whether a person may approve.

use super::Approvers;

#[derive(Debug, Clone)]
pub struct Person {
    /// This tells people apart on their host.
    pub id: String,
    pub name: String,
}

impl Person {
    pub fn is_named_in(&self, approvers: &Approvers) -> bool {
        let mut names = approvers.names.iter().map(|name| name.trim_start_matches('@'));
        names.any(|name| name.eq_ignore_ascii_case(&self.id) || name.eq_ignore_ascii_case(&self.name))
    }
}

/// What is known about someone who has posted the approve command.
pub struct ApproverFacts<'a> {
    pub person: &'a Person,
    /// They wrote the pull request in which they posted the command.
    pub wrote_that_pull_request: bool,
    /// They posted it in someone else's pull request, while a change of their own is part of what this run judges.
    pub may_be_approving_own_change: bool,
    /// The check of that pull request blocked what they approve, so the approval really is for that pull request.
    pub approves_what_was_blocked_there: bool,
    /// The list of approvers has a team or a group that they are in.
    pub is_in_listed_group: bool,
    /// On this host, a list of approvers replaces the host's own rule. Elsewhere it narrows that rule.
    pub list_replaces_hosts_rule: bool,
}

#[derive(Debug, PartialEq)]
pub enum Eligibility {
    Eligible,
    /// The host has the last word: they need write access on GitHub, or to be a required reviewer in Azure Repos.
    EligibleIfHostAgrees,
    /// The text says why, as a clause.
    NotEligible(&'static str),
}

impl Eligibility {
    pub const NOT_AN_APPROVER: &str = "they are not among those who may approve";

    pub fn of(facts: &ApproverFacts, policy: &Approvers) -> Self {
        if !policy.allow_author {
            if facts.wrote_that_pull_request {
                return Self::NotEligible("they are the pull request's author");
            }
            // Otherwise you could approve your own delete by commenting on a pull request after it has merged.
            if facts.may_be_approving_own_change && !facts.approves_what_was_blocked_there {
                return Self::NotEligible(
                    "it was given after the merge or for a change of their own, and that pull request's check never blocked it",
                );
            }
        }
        if policy.names.is_empty() {
            return Self::EligibleIfHostAgrees;
        }
        if !facts.is_in_listed_group && !facts.person.is_named_in(policy) {
            Self::NotEligible(Self::NOT_AN_APPROVER)
        } else if facts.list_replaces_hosts_rule {
            Self::Eligible
        } else {
            Self::EligibleIfHostAgrees
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Eligibility::*, *};

    fn eligibility(approvers: &[&str], allow_author: bool, adjust: fn(&mut ApproverFacts)) -> Eligibility {
        let person = Person { id: "id-1".to_owned(), name: "reviewer".to_owned() };
        let mut facts = ApproverFacts {
            person: &person,
            wrote_that_pull_request: false,
            may_be_approving_own_change: false,
            approves_what_was_blocked_there: false,
            is_in_listed_group: false,
            list_replaces_hosts_rule: false,
        };
        adjust(&mut facts);
        let names = approvers.iter().map(|name| name.to_string()).collect();
        Eligibility::of(&facts, &Approvers { names, allow_author })
    }

    #[test]
    fn an_author_may_approve_only_when_the_policy_says_so() {
        assert!(matches!(eligibility(&["reviewer"], false, |it| it.wrote_that_pull_request = true), NotEligible(_)));
        assert_eq!(eligibility(&[], true, |it| it.wrote_that_pull_request = true), EligibleIfHostAgrees);
    }

    #[test]
    fn a_command_in_another_pull_request_counts_for_an_author_only_for_what_was_blocked_there() {
        assert!(matches!(eligibility(&[], false, |it| it.may_be_approving_own_change = true), NotEligible(_)));
        let for_that_pull_request = |facts: &mut ApproverFacts| {
            facts.may_be_approving_own_change = true;
            facts.approves_what_was_blocked_there = true;
        };
        assert_eq!(eligibility(&[], false, for_that_pull_request), EligibleIfHostAgrees);
    }

    #[test]
    fn a_list_narrows_the_hosts_rule_or_replaces_it() {
        assert_eq!(eligibility(&["other"], false, |_| {}), NotEligible(Eligibility::NOT_AN_APPROVER));
        assert_eq!(eligibility(&["@org/team"], false, |it| it.is_in_listed_group = true), EligibleIfHostAgrees);
        assert_eq!(eligibility(&["@Reviewer"], false, |_| {}), EligibleIfHostAgrees);
        assert_eq!(eligibility(&["ID-1"], false, |it| it.list_replaces_hosts_rule = true), Eligible);
        assert_eq!(eligibility(&[], false, |it| it.list_replaces_hosts_rule = true), EligibleIfHostAgrees);
    }
}
