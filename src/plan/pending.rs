//! Telling what a change causes from what the base commit would do anyway.

use std::collections::HashMap;

use super::{Change, Effect, Plan, Property};
use crate::{
    json::strings_in,
    redact::{MASK, is_masked_by_azure},
};

/// Marks each row and property of `plan` by whether `base` has it too.
pub fn mark(plan: &mut Plan, base: &Plan) {
    let key = |row: &Change| (row.resource.identity(), row.effect.as_str(), row.potential);
    let old_rows: HashMap<_, &Change> = base.changes.iter().map(|row| (key(row), row)).collect();
    let has_properties = !plan.properties_missing && !base.properties_missing;
    for row in &mut plan.changes {
        row.pending = match (old_rows.get(&key(row)), row.effect) {
            (None, _) => {
                set(&mut row.properties, false);
                Some(false)
            }
            (Some(_), Effect::Delete | Effect::Detach) => {
                set(&mut row.properties, true);
                Some(true)
            }
            (Some(_), Effect::Create | Effect::Modify) if !has_properties => None,
            (Some(old), _) => compare(row, old),
        };
    }
    mark_properties(&mut plan.settings_changes, &base.settings_changes);
}

/// For a plan that was made from the base commit's own inputs.
pub fn mark_all(plan: &mut Plan) {
    set(&mut plan.settings_changes, true);
    for row in &mut plan.changes {
        row.pending = Some(true);
        set(&mut row.properties, true);
    }
}

fn set(properties: &mut [Property], pending: bool) {
    properties.iter_mut().for_each(|property| property.pending = Some(pending));
}

fn compare(row: &mut Change, old: &Change) -> Option<bool> {
    mark_properties(&mut row.properties, &old.properties);
    let any = |mark| row.properties.iter().any(|property| property.pending == mark);
    // A create lists its whole body, so a property that only the base has was taken out by the change.
    let has_less = row.effect == Effect::Create && row.properties.len() < old.properties.len();
    if any(Some(false)) || has_less || row.management != old.management || row.deny != old.deny {
        return Some(false);
    }
    // What Azure can't predict, or doesn't spell out, may differ in any way.
    let is_opaque = match row.effect {
        Effect::Modify => row.properties.is_empty() && row.reason.is_some(),
        effect => matches!(effect, Effect::Unsupported | Effect::Unknown),
    };
    (!any(None) && !is_opaque).then_some(true)
}

fn mark_properties(properties: &mut [Property], base: &[Property]) {
    let old: HashMap<&str, &Property> = base.iter().map(|property| (property.path.as_str(), property)).collect();
    for property in properties {
        let is_alike = old
            .get(property.path.as_str())
            .is_some_and(|old| old.effect == property.effect && old.after == property.after);
        // Two masks look alike whatever they hide.
        let is_masked = property.after.as_deref().is_some_and(|after| {
            strings_in(after).into_iter().any(|text| text.contains(MASK) || is_masked_by_azure(text))
        });
        property.pending = (!(is_alike && is_masked)).then_some(is_alike);
    }
}
