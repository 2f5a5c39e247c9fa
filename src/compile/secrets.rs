//! Which of the values that a stack sends to Azure are secrets.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::{
    json::{self, member, strings_in, text_member},
    redact::{is_small_number, sounds_secret},
};

/// A type may refer to itself.
const DEEPEST_TYPE: usize = 32;

/// The values of secure parameters, of secure parts of parameters, and of whatever a module takes as secure.
pub fn of_template(template: &Value, parameters: &Map<String, Value>) -> BTreeSet<String> {
    let parameters = Value::Object(parameters.clone());
    let mut secrets = BTreeSet::new();
    collect(template, &|name| member(member(&parameters, name)?, "value").cloned(), &mut secrets);
    secrets
}

/// The text in extension configs and external inputs, whose types are not in the template.
pub fn of_extras(extras: &Map<String, Value>) -> BTreeSet<String> {
    let members = |value: Option<&Value>| value.and_then(Value::as_object).cloned().unwrap_or_default();
    let configs = members(extras.get("extensionConfigs")).into_values().flat_map(|config| members(Some(&config)));
    let secret_configs = configs.filter(|(name, _)| sounds_secret(name) || name.to_lowercase().contains("secure"));
    let entries = secret_configs.chain(members(extras.get("externalInputs")));
    entries.flat_map(|(_, entry)| member(&entry, "value").map(texts).unwrap_or_default()).collect()
}

/// A value's strings, and the value itself if it is a number.
pub fn texts(value: &Value) -> Vec<String> {
    let number = value.as_number().map(ToString::to_string).filter(|digits| !is_small_number(digits));
    strings_in(value).into_iter().map(str::to_owned).chain(number).collect()
}

fn collect(template: &Value, given: &dyn Fn(&str) -> Option<Value>, secrets: &mut BTreeSet<String>) {
    let declared = member(template, "parameters");
    let parameter = |name: &str| {
        given(name)
            .or_else(|| member(member(declared?, name)?, "defaultValue").filter(|value| !is_computed(value)).cloned())
    };
    for (name, declaration) in declared.and_then(Value::as_object).into_iter().flatten() {
        match parameter(name) {
            // A name alone is weak evidence, so it must not blank a word like `true` or `RSA` everywhere.
            Some(Value::String(text)) if sounds_secret(name) && text.len() >= 8 => drop(secrets.insert(text)),
            Some(value) => collect_typed(template, declaration, &value, secrets, 0),
            None => {}
        }
    }
    for (properties, module) in modules(template) {
        let passed = |name: &str| {
            let value = member(member(member(properties, "parameters")?, name)?, "value")?;
            followed(value, template, &parameter)
        };
        collect(module, &passed, secrets);
    }
}

pub fn resources(template: &Value) -> Vec<&Value> {
    match member(template, "resources") {
        Some(Value::Array(resources)) => resources.iter().collect(),
        Some(Value::Object(resources)) => resources.values().collect(),
        _ => Vec::new(),
    }
}

/// Each nested deployment's properties and template.
pub fn modules(template: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let properties = resources(template).into_iter().filter_map(|resource| member(resource, "properties"));
    properties.filter_map(|properties| Some((properties, member(properties, "template")?)))
}

/// A literal, or what `[parameters('a').b]` or `[variables('a')]` stands for.
fn followed(value: &Value, template: &Value, parameter: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    if let Value::Object(members) = value {
        return Some(
            members
                .iter()
                .filter_map(|(name, inner)| Some((name.clone(), followed(inner, template, parameter)?)))
                .collect(),
        );
    }
    if !is_computed(value) {
        return Some(value.clone());
    }
    let (function, rest) = value.as_str()?[1..].trim_end_matches(']').split_once("('")?;
    let (name, path) = rest.split_once("')")?;
    let whole = match function {
        "parameters" => parameter(name)?,
        "variables" => member(member(template, "variables")?, name).filter(|value| !is_computed(value))?.clone(),
        _ => return None,
    };
    path.split('.').skip(1).try_fold(&whole, member).cloned()
}

fn collect_typed(template: &Value, declaration: &Value, value: &Value, secrets: &mut BTreeSet<String>, depth: usize) {
    if text_member(declaration, "type").is_some_and(|name| name.to_lowercase().starts_with("secure"))
        || depth > DEEPEST_TYPE
    {
        return secrets.extend(texts(value));
    }
    let mut descend = |declaration: Option<&Value>, value| {
        if let Some(declaration) = declaration {
            collect_typed(template, declaration, value, secrets, depth + 1);
        }
    };
    descend(text_member(declaration, "$ref").and_then(|pointer| template.pointer(pointer.strip_prefix('#')?)), value);
    let variant = member(declaration, "discriminator")
        .and_then(|union| member(member(union, "mapping")?, text_member(value, text_member(union, "propertyName")?)?));
    descend(variant, value);
    match value {
        Value::Object(members) => {
            for (name, inner) in members {
                let named = member(declaration, "properties").and_then(|properties| member(properties, name));
                descend(named.or(member(declaration, "additionalProperties")), inner);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                descend(
                    member(declaration, "prefixItems")
                        .and_then(|items| items.get(index))
                        .or(member(declaration, "items")),
                    item,
                );
            }
        }
        _ => {}
    }
}

pub fn is_computed(value: &Value) -> bool {
    value.as_str().is_some_and(json::is_expression)
}
