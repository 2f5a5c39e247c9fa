//! Finds the parts of a stack's resources whose price a change may alter.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::{
    billed::{self, is_about_a_setting},
    charge::Charge,
    sizing::{Sizing, sizes_of},
    table::{Part, parts_of},
};
use crate::{
    plan::{Change, Effect, Evidence, PropertyEffect, Resource},
    text::json::member,
};

pub struct PartChange {
    pub resource: Resource,
    /// It is empty for the resource's main part.
    pub part: String,
    pub effect: Effect,
    /// The base commit would do the same, so it is not what this change costs.
    pub is_pending: bool,
    /// A side is `None` where the part doesn't exist.
    pub before: Option<Sizing>,
    pub after: Option<Sizing>,
}

impl PartChange {
    fn not_priced(resource: &Resource, effect: Effect, is_pending: bool, reason: &str) -> Self {
        let after = Some(Err(reason.to_owned()));
        Self { resource: resource.clone(), part: String::new(), effect, is_pending, before: None, after }
    }
}

/// Lists the charges whose prices an estimate of this evidence needs.
pub fn charges_in(evidence: &Evidence) -> Vec<Charge> {
    let mut charges = Vec::new();
    for change in changes_in(evidence).into_iter().filter(|change| !change.is_pending) {
        if let Ok(sizes) = change.before.into_iter().chain(change.after).collect::<Result<Vec<_>, _>>() {
            charges.extend(sizes.into_iter().flat_map(|size| size.charges));
        }
    }
    charges.sort_by(|one, other| one.key().cmp(&other.key()));
    charges.dedup_by(|one, other| one.key() == other.key());
    charges
}

pub fn changes_in(evidence: &Evidence) -> Vec<PartChange> {
    let has_price = |resource: &Resource| !parts_of(&resource.resource_type).is_empty();
    let rows: Vec<&Change> = evidence.plan.changes.iter().filter(|row| has_price(&row.resource)).collect();
    let mut locations = HashMap::new();
    for row in &rows {
        let settings = row.billed.after.as_ref().or(row.billed.before.as_ref());
        locations.extend(settings.and_then(|it| member(it, "location")).map(|it| (row.resource.id.normalized(), it)));
    }
    let type_of = |row: &&Change| row.resource.resource_type.to_lowercase();
    let types_from_templates: HashSet<String> = rows.iter().filter(|row| row.from_template).map(type_of).collect();

    let mut changes = Vec::new();
    for row in &rows {
        match row.effect {
            Effect::Unchanged | Effect::Ignored => {}
            Effect::Unsupported if evidence.templates_cover_gaps || types_from_templates.contains(&type_of(row)) => {}
            Effect::Unsupported | Effect::Unknown => {
                let is_pending = row.pending == Some(true);
                changes.push(PartChange::not_priced(&row.resource, row.effect, is_pending, "Azure can't predict it"));
            }
            _ => changes.extend(changes_of_row(row, &locations)),
        }
    }

    let in_rows: HashSet<_> =
        rows.iter().filter(|row| row.effect != Effect::Ignored).map(|row| &row.resource.id).collect();
    for id in evidence.group_contents.values().flatten().filter(|id| !in_rows.contains(id)) {
        let resource = Resource::from_id(id.clone());
        if has_price(&resource) {
            let reason = "it goes with its group, and its size is not known";
            changes.push(PartChange::not_priced(&resource, Effect::Delete, false, reason));
        }
    }
    changes
}

/// `locations` has the region of each resource by its id, because a node pool has none of its own.
fn changes_of_row(row: &Change, locations: &HashMap<&str, &Value>) -> Vec<PartChange> {
    let resource = &row.resource;
    let mut properties = Vec::from_iter(&row.properties);
    properties.retain(|it| it.effect != PropertyEffect::NoEffect && is_about_a_setting(it, &resource.resource_type));
    if row.effect == Effect::Modify && properties.is_empty() && !row.properties_missing {
        return Vec::new();
    }
    let has_only_pending_settings = !properties.is_empty() && properties.iter().all(|it| it.pending == Some(true));
    let is_pending = row.pending == Some(true) || has_only_pending_settings;

    let lacks_before = row.effect != Effect::Create && row.billed.before.is_none();
    let lacks_after = !row.leaves_the_stack() && row.billed.after.is_none();
    if lacks_before || lacks_after {
        return vec![PartChange::not_priced(resource, row.effect, is_pending, "the result does not show its size")];
    }
    let with_location = |settings: &Option<Value>| {
        let mut settings = settings.clone()?;
        let inherited = resource.id.ancestors().find_map(|id| locations.get(id));
        if let (Some(members), Some(location)) = (settings.as_object_mut(), inherited) {
            members.entry("location").or_insert((*location).clone());
        }
        Some(settings)
    };
    let before = with_location(&row.billed.before);
    let after = with_location(&row.billed.after).filter(|_| !row.leaves_the_stack());

    let mut changes = Vec::new();
    for part in parts_of(&resource.resource_type) {
        for (name, [before, mut after]) in changed_instances(part, before.as_ref(), after.as_ref()) {
            if row.potential {
                after = Some(Err("only Azure can tell whether this happens".to_owned()));
            }
            let effect =
                if part.stays && row.effect == Effect::Modify && after.is_none() { Effect::Detach } else { row.effect };
            changes.push(PartChange { resource: resource.clone(), part: name, effect, is_pending, before, after });
        }
    }
    changes
}

/// Pairs the old and the new instances of a part by their names, and leaves out those that stay as they are.
fn changed_instances(
    part: &Part,
    before: Option<&Value>,
    after: Option<&Value>,
) -> BTreeMap<String, [Option<Sizing>; 2]> {
    let read = [before, after].map(|settings| settings.map(|settings| billed::read_by(part, settings)));
    let mut instances = BTreeMap::<String, [Option<(&Value, Sizing)>; 2]>::new();
    if read[0] == read[1] {
        return BTreeMap::new();
    }
    for (side, settings) in read.iter().enumerate() {
        for (name, item, sizing) in settings.iter().flat_map(|settings| sizes_of(part, settings)) {
            let slot = &mut instances.entry(name).or_default()[side];
            *slot = Some((item, if slot.is_some() { Err("several have this name".to_owned()) } else { sizing }));
        }
    }
    // A list of a scale set's disks also changes with the set's count, which lies outside the items.
    let has_same_count = read[0].as_ref().map(|it| &it["sku"]) == read[1].as_ref().map(|it| &it["sku"]);
    instances.retain(|_, sides| match sides {
        [Some((_, Ok(old))), Some((_, Ok(new)))] => old.charges != new.charges,
        [Some((old_item, _)), Some((new_item, _))] => old_item != new_item || !has_same_count,
        _ => true,
    });
    instances.into_iter().map(|(name, sides)| (name, sides.map(|side| side.map(|(_, sizing)| sizing)))).collect()
}
