//! Decides whether the approvals that were given clear a blocked run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::{Approvers, BlockedItem, BlockedSet};
use crate::gate::{JudgedStack, Judgement, Level};

/// Someone who may approve at least a part of it has agreed to this set.
#[derive(Debug, Clone)]
pub struct Approval {
    pub set: BlockedSet,
    /// It is `None` for `--approve`.
    pub approver: Option<String>,
    /// The approver is among each of these.
    pub speaks_for: BTreeSet<Approvers>,
    pub source: ApprovalSource,
}

impl Approval {
    /// Returns the name that a report shows: the person's, or the flag's.
    pub fn approver_name(&self) -> String {
        self.approver.clone().unwrap_or_else(|| "--approve".to_owned())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ApprovalSource {
    /// It was given for this very change. Two of these never add up, as each approver saw only a part.
    Own,
    /// It was given in a pull request in the merge queue, whose deletes add up with those of the others.
    Queued { number: u64 },
    /// It was given in a merged pull request, and holds for a stack until that stack is next deployed.
    Merged {
        number: u64,
        merged_at: Timestamp,
        /// This decides for a stack whose last deploy is not known.
        is_recent: bool,
        /// The run judges a change that is not merged yet, and the approval is not for what that change causes.
        only_for_pending: bool,
    },
}

impl ApprovalSource {
    pub fn other_pull_request(self) -> Option<u64> {
        match self {
            Self::Own => None,
            Self::Queued { number } | Self::Merged { number, .. } => Some(number),
        }
    }
}

/// What the approvals did for a run.
#[derive(Default)]
pub struct Clearance {
    /// The approvals that together cleared the run. It is empty while the run stays blocked.
    pub cleared_by: Vec<Approval>,
    /// For each merged pull request whose approval covers something here, the names of those resources.
    pub approved_in_merged: BTreeMap<u64, BTreeSet<String>>,
    pub requirements: Vec<Requirement>,
}

/// One approval that the run needs.
pub struct Requirement {
    pub approvers: Approvers,
    /// The keys of the stacks that need it. The empty key stands for the run as a whole.
    pub stack_keys: BTreeSet<String>,
    /// Who has given it. It is empty while the approval is missing.
    pub given_by: BTreeSet<String>,
}

impl Judgement<'_> {
    pub fn blocked_set(&self) -> BlockedSet {
        BlockedSet::of(self.blocked_items())
    }

    /// The sets whose code approves all that is blocked now, even when no comment carries the set.
    pub fn approvable_sets(&self) -> [BlockedSet; 2] {
        [self.blocked_set(), BlockedSet::if_all_were_definite(self.blocked_items())]
    }

    pub fn needed_approvers(&self) -> BTreeSet<Approvers> {
        self.approvers.group(self.blocked_items()).into_keys().collect()
    }

    /// For each stack with a blocked item, when it was last deployed, if that is known.
    pub fn last_deploys_of_blocked_stacks(&self) -> Vec<Option<Timestamp>> {
        let keys: HashSet<&str> = self.blocked_items().map(|item| item.stack_key.as_str()).collect();
        self.stacks.iter().filter(|judged| keys.contains(judged.stack.key)).map(last_deploy).collect()
    }

    /// Clears every blocked item or none, because one that nobody has approved may change the meaning of the rest.
    pub fn apply_approvals(&mut self, approvals: &[Approval]) {
        let last_deploys = self.stacks.iter().filter_map(|it| Some((it.stack.key, last_deploy(it)?))).collect();
        let groups = self.approvers.group(self.blocked_items());
        let mut clearance = Clearance::of(&groups, approvals, &last_deploys);
        for (requirement, items) in clearance.requirements.iter_mut().zip(groups.values()) {
            let keys = items.iter().flat_map(|item| self.approvers.keys_that_need(&requirement.approvers, item));
            requirement.stack_keys = keys.collect();
        }
        self.clearance = clearance;
        let is_cleared = !self.clearance.cleared_by.is_empty();
        for finding in self.stacks.iter_mut().flat_map(|stack| &mut stack.findings).chain(&mut self.findings) {
            finding.approved = is_cleared && finding.level == Level::Block;
        }
    }
}

/// A failed deploy does not count, because it must not use up the approvals that its retry needs.
fn last_deploy(judged: &JudgedStack) -> Option<Timestamp> {
    let evidence = judged.stack.outcome.evidence()?;
    if evidence.last_deploy_failed() { None } else { evidence.last_deployed() }
}

impl Clearance {
    fn of(
        groups: &BTreeMap<Approvers, Vec<&BlockedItem>>,
        approvals: &[Approval],
        last_deploys: &HashMap<&str, Timestamp>,
    ) -> Self {
        let from_elsewhere = |approvers: &Approvers, item: &BlockedItem| {
            let last_deploy = last_deploys.get(item.stack_key.as_str()).copied();
            approvals
                .iter()
                .position(|it| it.speaks_for.contains(approvers) && covers_from_elsewhere(it, item, last_deploy))
        };
        let all_items: Vec<&BlockedItem> = groups.values().flatten().copied().collect();
        // An item is new if no approval in another pull request covers it. An approval in this pull request must cover
        // all new items, also those of stacks that have other approvers.
        let mut new_items = Vec::new();
        for (approvers, items) in groups {
            new_items.extend(items.iter().filter(|item| from_elsewhere(approvers, item).is_none()));
        }

        let mut clearance = Self::default();
        let mut all_used = BTreeSet::new();
        for (approvers, items) in groups {
            let mut used = BTreeSet::from_iter(own_approval_of_all(&all_items, approvers, approvals));
            if used.is_empty() {
                let positions: Vec<Option<usize>> = items.iter().map(|item| from_elsewhere(approvers, item)).collect();
                for (item, position) in items.iter().zip(&positions) {
                    if let Some(ApprovalSource::Merged { number, only_for_pending: true, .. }) =
                        position.map(|it| approvals[it].source)
                    {
                        clearance.approved_in_merged.entry(number).or_default().extend(item.resource_name.clone());
                    }
                }
                let own = own_approval_of_all(&new_items, approvers, approvals);
                used = positions.iter().map(|position| position.or(own)).collect::<Option<_>>().unwrap_or_default();
            }
            clearance.requirements.push(Requirement {
                approvers: approvers.clone(),
                stack_keys: BTreeSet::new(),
                given_by: used.iter().map(|position| approvals[*position].approver_name()).collect(),
            });
            all_used.extend(used);
        }
        if clearance.requirements.iter().all(|requirement| !requirement.given_by.is_empty()) {
            clearance.cleared_by = all_used.into_iter().map(|position| approvals[position].clone()).collect();
        }
        clearance
    }
}

fn own_approval_of_all(items: &[&BlockedItem], approvers: &Approvers, approvals: &[Approval]) -> Option<usize> {
    approvals.iter().position(|approval| {
        approval.source == ApprovalSource::Own
            && approval.speaks_for.contains(approvers)
            && items.iter().all(|item| approval.set.covers(item))
    })
}

fn covers_from_elsewhere(approval: &Approval, item: &BlockedItem, last_deploy: Option<Timestamp>) -> bool {
    let holds = match approval.source {
        ApprovalSource::Own => false,
        ApprovalSource::Queued { .. } => true,
        ApprovalSource::Merged { only_for_pending: true, .. } if item.pending == Some(false) => false,
        ApprovalSource::Merged { merged_at, is_recent, .. } => last_deploy.map_or(is_recent, |time| merged_at > time),
    };
    holds && approval.set.covers(item)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::{finding::Subject, rules::max_deletes::RULE};

    const LAST_DEPLOY: i64 = 100;

    fn item(name: char) -> BlockedItem {
        BlockedItem::new(&RULE, "app", Subject::new(name))
    }

    fn merged_at(second: i64) -> ApprovalSource {
        let merged_at = Timestamp::from_second(second).unwrap();
        ApprovalSource::Merged { number: 5, merged_at, is_recent: true, only_for_pending: true }
    }

    /// Each letter of an approval's text is one item.
    fn clears(blocked: &[BlockedItem], approvals: &[(&str, ApprovalSource)]) -> bool {
        let approval = |(names, source): &(&str, ApprovalSource)| {
            let items: Vec<BlockedItem> = names.chars().map(item).collect();
            Approval {
                set: BlockedSet::of(&items),
                approver: None,
                speaks_for: [Approvers::default()].into(),
                source: *source,
            }
        };
        let approvals: Vec<Approval> = approvals.iter().map(approval).collect();
        let last_deploys = [("app", Timestamp::from_second(LAST_DEPLOY).unwrap())].into();
        !Clearance::of(&[(Approvers::default(), blocked.iter().collect())].into(), &approvals, &last_deploys)
            .cleared_by
            .is_empty()
    }

    #[test]
    fn one_own_approval_must_cover_all_that_no_other_pull_request_does() {
        let blocked = [item('a'), item('b')];
        assert!(clears(&blocked, &[("abc", ApprovalSource::Own)]));
        assert!(!clears(&blocked, &[("a", ApprovalSource::Own), ("b", ApprovalSource::Own)]));
        assert!(clears(&blocked, &[("a", ApprovalSource::Own), ("b", merged_at(LAST_DEPLOY + 1))]));
        assert!(!clears(&blocked, &[("b", merged_at(LAST_DEPLOY + 1))]));
    }

    #[test]
    fn each_group_needs_an_approval_of_everything_from_its_own_approvers() {
        let team = |name: &str| Approvers { names: vec![name.to_owned()], allow_author: false };
        let (a, b) = (item('a'), item('b'));
        let groups = [(team("data"), vec![&a]), (team("web"), vec![&b])].into();
        let by = |name: &str, items: &[&BlockedItem]| Approval {
            set: BlockedSet::of(items.iter().copied()),
            approver: Some(name.to_owned()),
            speaks_for: [team(name)].into(),
            source: ApprovalSource::Own,
        };
        let cleared_by = |approvals: &[Approval]| Clearance::of(&groups, approvals, &HashMap::new()).cleared_by.len();
        assert_eq!(cleared_by(&[by("web", &[&a, &b])]), 0);
        assert_eq!(cleared_by(&[by("web", &[&a, &b]), by("data", &[&a])]), 0);
        assert_eq!(cleared_by(&[by("web", &[&a, &b]), by("data", &[&a, &b])]), 2);
    }

    #[test]
    fn a_merged_approval_ends_with_the_next_deploy_and_is_not_for_what_a_new_change_causes() {
        assert!(!clears(&[item('a')], &[("a", merged_at(LAST_DEPLOY - 1))]));
        let mut caused_by_this_change = item('a');
        caused_by_this_change.pending = Some(false);
        assert!(!clears(&[caused_by_this_change], &[("a", merged_at(LAST_DEPLOY + 1))]));
    }
}
