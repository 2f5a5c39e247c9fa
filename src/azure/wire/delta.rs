//! Azure's tree of property changes, flattened and redacted.

use serde_json::Value;

use crate::{
    json::{list_member, member, text_member},
    plan::{Property, PropertyEffect},
    redact::ResourceRedactor,
};

/// Members of a body that the row already tells. The Azure CLI adds the last.
const IDENTIFYING_MEMBERS: [&str; 5] = ["id", "name", "type", "apiVersion", "resourceGroup"];

pub fn properties(deltas: &[Value], prefix: &str, redactor: &mut ResourceRedactor) -> Vec<Property> {
    study(deltas, redactor);
    let mut properties = Vec::with_capacity(deltas.len());
    flatten(deltas, prefix, false, redactor, &mut properties);
    properties
}

/// A new resource's body, a leaf a line.
pub fn body(body: &Value, redactor: &ResourceRedactor) -> Vec<Property> {
    fn leaves(path: String, value: &Value, found: &mut Vec<Property>, redactor: &ResourceRedactor) {
        // A `{name, value}` setting stays whole, as its name decides whether its value is shown.
        match value.as_object().filter(|members| !members.is_empty() && member(value, "value").is_none()) {
            Some(members) => {
                members.iter().for_each(|(name, inner)| leaves(format!("{path}.{name}"), inner, found, redactor))
            }
            None if value.is_null() => {}
            None => found.push(Property {
                after: Some(redactor.value(&path, value)),
                path: redactor.path(&path),
                effect: PropertyEffect::Create,
                before: None,
                pending: None,
            }),
        }
    }
    let mut found = Vec::new();
    for (name, value) in body.as_object().into_iter().flatten() {
        if !IDENTIFYING_MEMBERS.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            leaves(name.clone(), value, &mut found, redactor);
        }
    }
    found
}

fn study(deltas: &[Value], redactor: &mut ResourceRedactor) {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for delta in deltas {
        match (member(delta, "before"), member(delta, "after")) {
            (Some(before), Some(after)) => redactor.study_pair(before, after),
            (Some(before), None) if is_item(delta) => removed.push(before.clone()),
            (None, Some(after)) if is_item(delta) => added.push(after.clone()),
            _ => study(list_member(delta, "children"), redactor),
        }
    }
    // An item that changes can come as a delete and a create.
    redactor.study_pair(&removed.into(), &added.into());
}

fn flatten(
    deltas: &[Value],
    parent: &str,
    in_array: bool,
    redactor: &ResourceRedactor,
    properties: &mut Vec<Property>,
) {
    for delta in deltas {
        let own = text_member(delta, "path").unwrap_or_default();
        let path = match parent {
            _ if in_array && is_item(delta) => format!("{parent}[{own}]"),
            "" => own.to_owned(),
            _ => format!("{parent}.{own}"),
        };
        let kind = text_member(delta, "changeType").or(text_member(delta, "propertyChangeType")).unwrap_or_default();
        let children = list_member(delta, "children");
        if !children.is_empty() {
            flatten(children, &path, kind.eq_ignore_ascii_case("array"), redactor, properties);
            continue;
        }
        let (before, after) = (member(delta, "before"), member(delta, "after"));
        let effect = kind.parse().unwrap_or(PropertyEffect::Modify);
        properties.push(Property {
            before: before.filter(|_| effect != PropertyEffect::Create).map(|value| redactor.value(&path, value)),
            after: after.filter(|_| effect != PropertyEffect::Delete).map(|value| redactor.value(&path, value)),
            path: redactor.path(&path),
            effect,
            pending: None,
        });
    }
}

fn is_item(delta: &Value) -> bool {
    text_member(delta, "path").unwrap_or_default().bytes().all(|byte| byte.is_ascii_digit())
}
