//! Makes a stack's whole plan from its two commits' templates and settings.

use serde_json::{Value, json};

use super::{Comparison, Deploy, Difference, matching::IdIndex, rows::RowMaker};
use crate::{
    expand::DeclaredResource,
    plan::{
        self, Change, Departure, Plan, Property, Settlement, Transition,
        arrays::{Arrays, Positions},
    },
    redact::{Redactor, ResourceRedactor},
    risk,
    stack::Settings,
};

/// `base_settings` is `None` for a stack that the change adds.
pub fn plan_from_templates(comparison: &Comparison, base_settings: Option<&Settings>, deploy: Deploy) -> Plan {
    let Deploy { settings, redactor, own_checks } = deploy;
    let maker = RowMaker::new(comparison, deploy);
    let mut changes: Vec<Change> = comparison.differences.iter().map(|difference| maker.row_for(difference)).collect();
    for position in possibly_respelled(comparison) {
        changes[position].potential = true;
    }
    for difference in comparison.differences.iter().filter(|difference| difference.may_be_switched_off()) {
        if let Difference::Kept { before, .. } = difference {
            changes.push(Change { potential: true, ..maker.gone(before, &Departure::Condition) });
        }
    }

    let before = base_settings.unwrap_or(settings);
    Plan {
        changes,
        assessed_checks: Some(risk::fingerprints(own_checks)),
        deny_settings: Transition { before: before.deny().cloned(), after: settings.deny().cloned() },
        deployment_scope: Transition {
            before: before.deployment_scope.clone(),
            after: settings.deployment_scope.clone(),
        },
        settings_changes: changed_settings(before, settings, redactor),
        ..Plan::default()
    }
}

/// Returns a potential delete or detach for each resource that only the first template surely declares.
pub fn possible_losses(comparison: &Comparison, deploy: Deploy) -> Vec<Change> {
    let maker = RowMaker::new(comparison, deploy);
    let mut rows = Vec::new();
    for difference in &comparison.differences {
        let row = match difference {
            Difference::Gone(resource, departure) => maker.gone(resource, departure),
            Difference::Kept { before, .. } if difference.may_be_switched_off() => {
                maker.gone(before, &Departure::Condition)
            }
            _ => continue,
        };
        rows.push(Change { potential: true, settlement: Some(Settlement::MayBeReal), ..row });
    }
    rows
}

/// A name that only Azure knows may be just the name that the other commit spells out. Then nothing is deleted. This
/// returns the positions of the differences that may be such a pair.
fn possibly_respelled(comparison: &Comparison) -> Vec<usize> {
    let mut positions = Vec::new();
    for known_side_is_gone in [true, false] {
        let mut known = Vec::new();
        let mut unknown: Vec<(usize, &DeclaredResource)> = Vec::new();
        for (position, difference) in comparison.differences.iter().enumerate() {
            let resource = difference.resource();
            let is_on_known_side = matches!(difference, Difference::Gone(..)) == known_side_is_gone;
            match difference {
                Difference::Kept { .. } => {}
                _ if is_on_known_side && !resource.has_unknown_id() => known.push((resource.identity(), position)),
                _ if !is_on_known_side && resource.has_unknown_id() => unknown.push((position, resource)),
                _ => {}
            }
        }
        let mut index = IdIndex::new(known);
        for (position, resource) in unknown {
            let fitting = index.that_fit(resource);
            if !fitting.is_empty() {
                positions.push(position);
                positions.extend(fitting.iter());
            }
        }
        positions.sort_unstable();
        positions.dedup();
    }
    positions
}

fn changed_settings(before: &Settings, after: &Settings, redactor: &Redactor) -> Vec<Property> {
    let as_json = |settings: &Settings| -> Value {
        json!({
            "denySettings": settings.deny(),
            "actionOnUnmanage": settings.unmanage(),
            "deploymentScope": settings.deployment_scope,
        })
    };
    let (before, after) = (as_json(before), as_json(after));
    let mut changed = plan::properties::redact(
        plan::differences::differences(&before, &after),
        &mut Arrays::default(),
        Positions::New,
        &ResourceRedactor::new(redactor, "", ""),
    );
    for property in &mut changed {
        (property.pending, property.from_template) = (Some(false), true);
    }
    changed
}
