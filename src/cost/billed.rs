//! Keeps the settings of a resource that decide its price, and nothing else of its body.

use serde_json::{Map, Value};

use super::table::{Part, parts_of};
use crate::{
    expand::symbol,
    plan::{Property, UNKNOWN_PART_START},
    redact::Redactor,
    text::{
        json::{is_expression, member, strings_in},
        property_path::{overlap, with_any_position},
    },
};

/// Returns `None` for a type that has no price. A value that only Azure knows, or that is secret, is replaced with a
/// text for which [`is_unknown`] holds.
pub fn settings_in(resource_type: &str, body: &Value, secret_texts: &[String], redactor: &Redactor) -> Option<Value> {
    let parts = parts_of(resource_type);
    if parts.is_empty() {
        return None;
    }
    let hide = |text: &str| {
        if is_expression(text) || secret_texts.iter().any(|secret| secret == text) || *redactor.text(text) != text {
            format!("{UNKNOWN_PART_START}value}}")
        } else {
            symbol::as_identity(text)
        }
    };
    Some(only(parts.iter().flat_map(|part| &part.paths), body, &hide))
}

/// Two bodies with the same result cost the same for this part.
pub(super) fn read_by(part: &Part, settings: &Value) -> Value {
    only(&part.paths, settings, &str::to_owned)
}

fn only<'a>(paths: impl IntoIterator<Item = &'a String>, body: &Value, rewrite: &dyn Fn(&str) -> String) -> Value {
    let mut kept = Value::Object(Map::new());
    for path in paths {
        copy(body, &Vec::from_iter(path.split('.')), &mut kept, rewrite);
    }
    kept
}

fn copy(from: &Value, path: &[&str], into: &mut Value, rewrite: &dyn Fn(&str) -> String) {
    match from {
        Value::Array(items) => {
            if !into.is_array() {
                *into = vec![Value::Null; items.len()].into();
            }
            for (position, item) in items.iter().enumerate() {
                copy(item, path, &mut into[position], rewrite);
            }
        }
        Value::Object(_) => {
            if !into.is_object() {
                *into = Map::new().into();
            }
            if let Some((name, rest)) = path.split_first()
                && let Some(inner) = member(from, name).filter(|inner| !inner.is_null())
            {
                copy(inner, rest, &mut into[name], rewrite);
            }
        }
        Value::String(text) if path.is_empty() || is_unknown(&rewrite(text)) => *into = rewrite(text).into(),
        // A text where an object belongs is no setting that we asked for.
        Value::String(_) => *into = "".into(),
        other => *into = other.clone(),
    }
}

pub fn is_unknown(text: &str) -> bool {
    text.contains(UNKNOWN_PART_START)
}

/// Leaving out one of these says that the resource no longer has it.
const ENDED_BY_LEAVING_OUT: [&str; 8] = [
    "additionalLocations",
    "autoscaleConfiguration",
    "agentPoolProfiles",
    "dataDisks",
    "elasticPoolId",
    "licenseType",
    "priority",
    "workloadProfiles",
];

/// Azure keeps most settings that a deploy leaves out, such as the count that a plan has scaled to.
pub fn add_what_azure_keeps(settings: &mut Value, old: &Value) {
    add_missing(settings, old, &ENDED_BY_LEAVING_OUT);
}

pub fn add_missing(settings: &mut Value, other: &Value, except: &[&str]) {
    let (Value::Object(own), Value::Object(other)) = (settings, other) else { return };
    for (name, other_value) in other.iter().filter(|(name, _)| !except.contains(&name.as_str())) {
        match own.get_mut(name) {
            Some(value) => add_missing(value, other_value, except),
            None => drop(own.insert(name.clone(), other_value.clone())),
        }
    }
}

/// Returns the settings that the base commit would deploy, so that drift and earlier merges are not this change's cost.
/// `base` and `head` come from the two templates, and `live` and `deployed` are Azure's old and new settings.
pub fn as_at_base(base: &Value, head: &Value, live: &Value, deployed: &Value) -> Value {
    match (base, head, deployed) {
        _ if base == head => deployed.clone(),
        (Value::Object(old), Value::Object(new), Value::Object(members)) => {
            let mut members = members.clone();
            for name in old.keys().chain(new.keys()) {
                members.insert(name.clone(), as_at_base(&base[name], &head[name], &live[name], &deployed[name]));
            }
            members.retain(|_, value| !value.is_null());
            members.into()
        }
        // Azure knows better what the base commit leaves open.
        _ if base.is_null() || (strings_in(base).into_iter().any(is_unknown) && !live.is_null()) => live.clone(),
        _ => base.clone(),
    }
}

pub(super) fn is_about_a_setting(property: &Property, resource_type: &str) -> bool {
    let changed = with_any_position(&property.path).replace("[*]", "").replace("[]", "");
    parts_of(resource_type).iter().flat_map(|part| &part.paths).any(|path| overlap(&changed, path))
}
