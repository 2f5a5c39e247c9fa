//! Keeping what the base commit would do anyway apart from what the change causes.

use std::collections::BTreeMap;

use super::{
    diff::{self, Line},
    model::{Change, Counts, Diagnostic, Potential, Property},
};
use crate::{
    gate::{Case, Loss},
    plan::AtBase,
    wording::{excerpt, listed},
};

const SHOWN_CAUSES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// All that the change causes or may cause, and every delete and detach.
    Own,
    Pending,
}

impl Part {
    pub fn lines(self, changes: &[Change], settings: &[Property], diagnostics: &[Diagnostic]) -> Vec<Line> {
        let changes = changes.iter().filter(|change| change.matters()).filter_map(|change| self.share_of(change));
        diff::lines(changes, &self.properties(settings), if self == Self::Own { diagnostics } else { &[] })
    }

    /// A resource with properties of both kinds is in both parts.
    fn share_of(self, change: &Change) -> Option<Change> {
        let is_whole = change.leaves() || !change.properties.iter().any(|property| property.pending == Some(true));
        if is_whole || is_folded(change) {
            return (is_folded(change) == (self == Self::Pending)).then(|| change.clone());
        }
        let mut part = Change { properties: self.properties(&change.properties).into(), ..change.clone() };
        if self == Self::Pending {
            (part.management_status.after, part.deny_status.after, part.reason) = (None, None, None);
        }
        (self == Self::Own || !part.properties.is_empty()).then_some(part)
    }

    fn properties(self, all: &[Property]) -> Vec<Property> {
        all.iter().filter(|property| (property.pending == Some(true)) == (self == Self::Pending)).cloned().collect()
    }
}

fn is_folded(change: &Change) -> bool {
    change.pending == Some(true) && !change.leaves()
}

pub fn subtract_folded(changes: &[Change], counts: &mut Counts, potential: &mut Potential) {
    for change in changes.iter().filter(|change| is_folded(change)) {
        let counter = match (change.effect.as_str(), change.potential) {
            ("create", false) => &mut counts.create,
            ("create", true) => &mut potential.create,
            ("modify", false) => &mut counts.modify,
            ("modify", true) => &mut potential.modify,
            ("unsupported", _) => &mut counts.unsupported,
            _ => continue,
        };
        *counter = counter.saturating_sub(1);
    }
}

fn at_base<'a>(case: &Case<'a>) -> Option<&'a AtBase> {
    case.outcome.evidence()?.at_base.as_ref()
}

pub fn base_status(case: &Case) -> Option<&'static str> {
    at_base(case).map(|base| match base {
        AtBase::Absent => "absent",
        AtBase::NotPreviewed(_) => "notPreviewed",
        AtBase::Compared { .. } => "compared",
    })
}

pub fn of_loss(case: &Case, loss: &Loss) -> Option<bool> {
    match at_base(case)? {
        AtBase::Absent => Some(false),
        AtBase::NotPreviewed(_) => None,
        AtBase::Compared { losses } => Some(losses.contains(&loss.fingerprint())),
    }
}

/// One for each of the first few causes, and one for the rest.
pub fn notices(cases: &[Case]) -> Vec<String> {
    let mut by_cause = BTreeMap::<&str, Vec<&str>>::new();
    for case in cases {
        if let Some(AtBase::NotPreviewed(cause)) = at_base(case) {
            by_cause.entry(cause.as_str()).or_default().push(case.key);
        }
    }
    let opening = |keys: &[&str]| {
        format!("The base commit could not be previewed for {}, so nothing there is marked as pending", listed(keys))
    };
    let told = |(cause, keys): (&&str, &Vec<&str>)| format!("{}: {}", opening(keys), excerpt(cause.replace('\n', " ")));
    let rest: Vec<&str> = by_cause.values().skip(SHOWN_CAUSES).flatten().copied().collect();
    by_cause.iter().take(SHOWN_CAUSES).map(told).chain((!rest.is_empty()).then(|| opening(&rest) + ".")).collect()
}
