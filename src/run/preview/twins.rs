//! Two entries that are one stack in Azure, which a name from parameters shows only once it is compiled.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    plan::Outcome,
    run::{Project, Selected, Session},
    wording::listed,
};

/// The keys of each such set of entries. `compiled` has the key and the id of those that are compiled.
pub fn twins_among<'a>(
    project: &'a Project,
    compiled: impl Iterator<Item = (&'a String, String)>,
) -> impl Iterator<Item = BTreeSet<&'a String>> {
    let configured = project.config.stacks.iter().filter_map(|stack| Some((&stack.key, stack.identity.clone()?)));
    let mut claims = BTreeMap::<String, BTreeSet<&String>>::new();
    for (key, id) in configured.chain(compiled) {
        claims.entry(id.to_lowercase()).or_default().insert(key);
    }
    claims.into_values().filter(|keys| keys.len() > 1)
}

/// Also when the twin is not selected, or was previewed by another shard.
pub fn refuse_twins(session: &Session, project: &Project, stacks: &[Selected], outcomes: &mut [Outcome]) {
    let keys = || stacks.iter().map(|selected| &selected.stack.key);
    let id = |outcome: &Outcome| outcome.evidence()?.plan.stack_id.clone();
    let previewed = keys().zip(&*outcomes).filter_map(|(key, outcome)| Some((key, id(outcome)?)));
    for twins in Vec::from_iter(twins_among(project, previewed)) {
        let cause = session.redacted(&format!(
            "{} have the same scope and name, and each would delete the other's resources; rename or remove one",
            listed(&twins)
        ));
        for (key, outcome) in keys().zip(&mut *outcomes) {
            if twins.contains(key) && outcome.evidence().is_some() {
                *outcome = Outcome::NotEvaluated(cause.clone());
            }
        }
    }
}
