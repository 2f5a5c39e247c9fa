//! Finds the parts of a stack's resources whose price a change may alter.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::{
    billed::{self, is_about_a_setting},
    charge::Charge,
    sizing::{Instance, Sizing, instances_of},
    table::{Part, parts_of},
};
use crate::{
    plan::{Change, Effect, Evidence, GROUP_TYPE, PropertyEffect, Resource, ResourceId},
    text::json::{member, text_member},
};

pub struct PartChange {
    pub resource: Resource,
    /// It is empty for the resource's main part.
    pub part: String,
    /// This is equal for the same part in two stacks, and for a node pool however it is declared.
    pub identity: (ResourceId, String),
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
        let identity = (resource.id.clone(), String::new());
        Self { resource: resource.clone(), part: String::new(), identity, effect, is_pending, before: None, after }
    }
}

/// Lists the charges whose prices an estimate of this evidence needs.
pub fn charges_in(evidence: &Evidence) -> Vec<Charge> {
    let mut charges = Vec::new();
    for change in changes_in(evidence).into_iter().filter(|change| !change.is_pending) {
        // A new size is priced even where the old one can't be, because a reader wants to know it.
        if !matches!(change.after, Some(Err(_))) {
            charges.extend(change.before.into_iter().chain(change.after).flatten().flat_map(|size| size.charges));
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
    for row in evidence.plan.rows_from_azure().filter(|row| row.effect == Effect::Delete) {
        let Change { resource, pending, .. } = row;
        if resource.resource_type.eq_ignore_ascii_case(GROUP_TYPE)
            && !evidence.group_contents.contains_key(&resource.id)
        {
            let reason = "what else the group holds is not known";
            changes.push(PartChange::not_priced(resource, Effect::Delete, *pending == Some(true), reason));
        }
    }
    changes
}

/// `locations` has the region of each resource by its id, because a node pool has none of its own.
fn changes_of_row(row: &Change, locations: &HashMap<&str, &Value>) -> Vec<PartChange> {
    let resource = &row.resource;
    let mut properties = Vec::from_iter(&row.properties);
    properties.retain(|it| it.effect != PropertyEffect::NoEffect && is_about_a_setting(it, &resource.resource_type));
    // Two templates' bodies can be compared as they are, but the live one differs in much that is no change.
    if row.effect == Effect::Modify && properties.is_empty() && !row.properties_missing && !row.from_template {
        return Vec::new();
    }
    let has_only_pending_settings = !properties.is_empty() && properties.iter().all(|it| it.pending == Some(true));
    let is_pending = row.pending == Some(true) || has_only_pending_settings;

    if is_pending {
        return vec![PartChange::not_priced(resource, row.effect, is_pending, "it is already pending")];
    }

    let lacks_before = row.effect != Effect::Create && row.billed.before.is_none();
    let lacks_after = !row.leaves_the_stack() && row.billed.after.is_none();
    if lacks_before || lacks_after {
        return vec![PartChange::not_priced(resource, row.effect, false, "the result does not show its size")];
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
        let instances = changed_instances(part, before.as_ref(), after.as_ref());
        changes.extend(instances.into_iter().map(|(name, sides)| change_of_part(row, part, name, sides)));
    }
    changes
}

fn change_of_part(row: &Change, part: &Part, name: String, sides: [Option<Instance>; 2]) -> PartChange {
    let resource = row.resource.clone();
    let own_name = sides.iter().flatten().find_map(|instance| text_member(&instance.item, "name"));
    let identity = match part.child.as_ref().zip(own_name) {
        Some((child, own_name)) => (resource.id.child(child, own_name), String::new()),
        None => (resource.id.clone(), name.clone()),
    };
    let is_left = match &sides {
        [Some(old), None] if row.effect == Effect::Delete => old.outlives_its_resource,
        [_, new] => part.stays && row.effect == Effect::Modify && new.is_none(),
    };

    let [mut before, mut after] = sides.map(|side| side.map(|instance| instance.sizing));
    if part.always_there && row.effect == Effect::Modify {
        for side in [&mut before, &mut after] {
            side.get_or_insert_with(|| Err("it does not state its size".to_owned()));
        }
    }
    if row.potential {
        after = Some(Err("only Azure can tell whether this happens".to_owned()));
    }
    let effect = if is_left { Effect::Detach } else { row.effect };
    PartChange { resource, part: name, identity, effect, is_pending: false, before, after }
}

/// Pairs the old and the new instances of a part by their names, and leaves out those that stay as they are.
fn changed_instances(
    part: &Part,
    before: Option<&Value>,
    after: Option<&Value>,
) -> BTreeMap<String, [Option<Instance>; 2]> {
    let read = [before, after].map(|settings| settings.map(|settings| billed::read_by(part, settings)));
    let mut instances = BTreeMap::<String, [Option<Instance>; 2]>::new();
    if read[0] == read[1] {
        return instances;
    }
    for (side, settings) in read.iter().enumerate() {
        for mut instance in settings.iter().flat_map(|settings| instances_of(part, settings)) {
            let slot = &mut instances.entry(instance.name.clone()).or_default()[side];
            if slot.is_some() {
                instance.sizing = Err("several have this name".to_owned());
            }
            *slot = Some(instance);
        }
    }
    // A scale set's disks also change with its count, which lies outside their items.
    let has_same_count = read[0].as_ref().map(|it| &it["sku"]) == read[1].as_ref().map(|it| &it["sku"]);
    instances.retain(|_, sides| {
        let [Some(old), Some(new)] = sides else { return true };
        match (&old.sizing, &new.sizing) {
            (Ok(old_size), Ok(new_size)) => old_size.charges != new_size.charges,
            _ => old.item != new.item || !has_same_count,
        }
    });
    instances
}
