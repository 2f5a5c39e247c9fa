//! Resources that a modify removes from an array, where no delete row shows them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::catalog::{self, ITEM_NAMES};
use crate::{
    json::{member, text_member},
    plan::{Change, Effect, Property, PropertyEffect, Resource},
    redact::MASK,
};

pub struct Removal {
    pub resource: Resource,
    pub sight: Sight,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Named,
    /// Its name is missing or redacted, so it may be any item of the array.
    Nameless,
    /// Azure gave no property changes, so any item may be removed, or none.
    Unseen,
    /// The array gains as many items whose names Azure can't work out, and this is probably one of them.
    Explained,
}

enum Name {
    Known(String),
    AtPosition(String),
}

pub fn removed_by(change: &Change, properties_missing: bool) -> Vec<Removal> {
    let parent = &change.resource;
    let mut removed = Vec::new();
    for (array, child) in catalog::inline_arrays(parent) {
        let items = match properties_missing && change.effect == Effect::Modify {
            true => vec![(format!("[any of its {child}]"), Sight::Unseen)],
            false => missing_items(array, &change.properties),
        };
        removed.extend(items.into_iter().map(|(name, sight)| {
            let resource = Resource {
                id: format!("{}/{child}/{name}", parent.id),
                resource_type: format!("{}/{child}", parent.resource_type),
                name: format!("{}/{name}", parent.name),
            };
            Removal { resource, sight }
        }));
    }
    removed
}

/// Whether the rules read this property's values, and not just its path.
pub fn reads_values_of(resource: &Resource, property: &Property) -> bool {
    let sides = [property.before.as_deref(), property.after.as_deref()];
    catalog::inline_arrays(resource)
        .any(|(array, _)| sides.iter().any(|side| !item_names(array, property, *side).is_empty()))
}

/// Azure may compare by position, so a name is gone only if it turns up nowhere afterwards.
fn missing_items(array: &str, properties: &[Property]) -> Vec<(String, Sight)> {
    let properties = || properties.iter().filter(|property| property.effect != PropertyEffect::NoEffect);
    let mut missing = BTreeMap::new();
    for name in properties().flat_map(|property| item_names(array, property, property.before.as_deref())) {
        let (name, sight) = match name {
            Name::Known(name) => (name, Sight::Named),
            Name::AtPosition(position) => (format!("[{position}]"), Sight::Nameless),
        };
        missing.insert(name.to_lowercase(), (name, sight));
    }
    let mut unknown_arrivals = 0;
    for name in properties().flat_map(|property| item_names(array, property, property.after.as_deref())) {
        match name {
            Name::Known(name) => drop(missing.remove(&name.to_lowercase())),
            Name::AtPosition(_) => unknown_arrivals += 1,
        }
    }
    let explained = unknown_arrivals >= missing.len();
    missing.into_values().map(|(name, sight)| (name, if explained { Sight::Explained } else { sight })).collect()
}

/// The names on one side of a property change, which may be above the array, the array, an item or an item's name.
fn item_names(array: &str, property: &Property, side: Option<&Value>) -> Vec<Name> {
    let (array, path) = (format!("properties.{array}").to_lowercase(), property.path.to_lowercase());
    let name = |text: Option<&str>, position: &str| match text.filter(|text| *text != MASK && !text.starts_with('[')) {
        Some(text) => Name::Known(text.to_owned()),
        None => Name::AtPosition(position.to_owned()),
    };
    let name_of =
        |item: &Value, position: &str| name(ITEM_NAMES.iter().find_map(|key| text_member(item, key)), position);

    if let Some(below) = array.strip_prefix(&path).filter(|below| below.is_empty() || below.starts_with('.')) {
        let items = side.and_then(|side| below.split('.').skip(1).try_fold(side, member)?.as_array());
        return items
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, item)| name_of(item, &index.to_string()))
            .collect();
    }
    let is_name = |key: &str| ITEM_NAMES.iter().any(|known| key.trim_start_matches('.').eq_ignore_ascii_case(known));
    match (path.strip_prefix(&array).and_then(|rest| rest.strip_prefix('[')?.split_once(']')), side) {
        (Some((position, "")), Some(item)) => vec![name_of(item, position)],
        (Some((position, key)), Some(text)) if property.effect == PropertyEffect::Modify && is_name(key) => {
            vec![name(text.as_str(), position)]
        }
        _ => Vec::new(),
    }
}
