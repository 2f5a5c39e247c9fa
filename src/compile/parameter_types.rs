//! Gives the config's parameter values the types that the template declares.
//!
//! A variable is always text, and YAML reads an unquoted `8080` as a number, whatever the parameter needs.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};

use crate::{
    stack::Sources,
    system::input,
    text::{
        json::{list_member, member, members_of, text_member},
        yaml,
    },
};

/// A type may refer to itself.
const LONGEST_CHAIN_OF_REFERENCES: usize = 32;
const DEEPEST_SAMPLE: usize = 4;
const LONGEST_SAMPLE: usize = 64;

/// An error never quotes the value, which may be a secret.
pub fn converted(template: &Value, sources: &Sources) -> Result<Map<String, Value>> {
    let mut values = sources.parameters.clone();
    for (name, value) in &mut values {
        // A placeholder stands for a value of any type.
        if value.as_str().is_some_and(|text| sources.stands_in(text)) {
            continue;
        }
        if let Some(declaration) = member(template, "parameters").and_then(|declared| member(declared, name)) {
            convert(template, declaration, value, true).with_context(|| format!("the parameter `{name}`"))?;
        }
    }
    Ok(values)
}

/// `is_whole_value` is false for a member or an item, whose number may have lost a final zero on the way here.
fn convert(template: &Value, declaration: &Value, value: &mut Value, is_whole_value: bool) -> Result<()> {
    let declaration = follow_references(template, declaration);
    match (type_of(template, declaration).as_str(), &*value) {
        ("string", Value::Number(number)) if number.is_f64() && !is_whole_value => {
            bail!("it has a number with a decimal point where the template needs a string; put it between quotes")
        }
        ("string", Value::Number(_) | Value::Bool(_)) => *value = value.to_string().into(),
        (needed @ ("int" | "bool" | "array" | "object"), Value::String(text)) => {
            *value = parse_as(needed, text.trim())
                .with_context(|| format!("the template needs the type `{needed}`, and the text given is not one"))?;
        }
        _ => {}
    }
    match value {
        Value::Object(members) => {
            for (name, inner) in members {
                let named = member(declaration, "properties").and_then(|properties| member(properties, name));
                if let Some(declaration) = named.or(member(declaration, "additionalProperties")) {
                    convert(template, declaration, inner, false)?;
                }
            }
        }
        Value::Array(items) => {
            for (position, item) in items.iter_mut().enumerate() {
                let in_tuple = member(declaration, "prefixItems").and_then(|items| items.get(position));
                if let Some(declaration) = in_tuple.or(member(declaration, "items")) {
                    convert(template, declaration, item, false)?;
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// Returns the type in lower case, and without `secure`.
pub fn type_of(template: &Value, declaration: &Value) -> String {
    let declared_type = text_member(follow_references(template, declaration), "type").unwrap_or_default();
    declared_type.to_lowercase().trim_start_matches("secure").to_owned()
}

/// Bicep refuses a placeholder's text for a parameter that takes no such text. This returns a value that it accepts.
pub fn sample_in_place_of(placeholder: &str, template: &Value, declaration: &Value, depth: usize) -> Value {
    let declaration = follow_references(template, declaration);
    let number = |name: &str| member(declaration, name).and_then(Value::as_i64);
    let length = |name: &str| number(name).and_then(|length| usize::try_from(length).ok());
    let shortest = length("minLength").unwrap_or(0).min(LONGEST_SAMPLE);
    let inner_sample = |inner: &Value| sample_in_place_of(placeholder, template, inner, depth + 1);
    if let Some(allowed) = list_member(declaration, "allowedValues").first()
        && type_of(template, declaration) != "array"
    {
        return allowed.clone();
    }
    match type_of(template, declaration).as_str() {
        _ if depth > DEEPEST_SAMPLE => Value::Null,
        "int" => number("minValue").or(number("maxValue")).unwrap_or(1).into(),
        "bool" => false.into(),
        "array" => vec![inner_sample(member(declaration, "items").unwrap_or(&Value::Null)); shortest].into(),
        "object" => {
            let properties = members_of(member(declaration, "properties"));
            let required = properties.filter(|(_, inner)| member(inner, "nullable").is_none());
            required.map(|(name, inner)| (name.as_str(), inner_sample(inner))).collect()
        }
        _ => {
            let longest = length("maxLength").unwrap_or(LONGEST_SAMPLE).min(LONGEST_SAMPLE);
            format!("{placeholder:x<shortest$.longest$}").into()
        }
    }
}

pub fn follow_references<'a>(template: &'a Value, mut declaration: &'a Value) -> &'a Value {
    for _ in 0..LONGEST_CHAIN_OF_REFERENCES {
        match text_member(declaration, "$ref").and_then(|pointer| template.pointer(pointer.strip_prefix('#')?)) {
            Some(target) => declaration = target,
            None => break,
        }
    }
    declaration
}

pub fn parse_as(needed_type: &str, text: &str) -> Option<Value> {
    match needed_type {
        "int" => text.parse::<i64>().ok().or_else(|| yaml::parse(text).ok()).map(Value::from),
        // Azure Pipelines writes `True`.
        "bool" => text.to_lowercase().parse::<bool>().ok().map(Value::from),
        "array" => input::parse_json(text).ok().filter(Value::is_array),
        _ => input::parse_json(text).ok().filter(Value::is_object),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn convert_to(declaration: Value, value: Value) -> Result<Value> {
        let template = json!({ "parameters": { "Given": declaration }, "definitions": { "count": { "type": "int" } } });
        let sources = Sources { parameters: Map::from_iter([("given".to_owned(), value)]), ..Sources::default() };
        Ok(converted(&template, &sources)?["given"].take())
    }

    #[test]
    fn a_value_gets_its_declared_type() {
        for (declaration, given, expected) in [
            (json!({ "type": "int" }), json!(" 3\n"), json!(3)),
            (json!({ "$ref": "#/definitions/count" }), json!("-3"), json!(-3)),
            (json!({ "type": "Bool" }), json!("True"), json!(true)),
            (json!({ "type": "array" }), json!(r#"["a", 1]"#), json!(["a", 1])),
            (json!({ "type": "secureObject" }), json!(r#"{"a": "1"}"#), json!({ "a": "1" })),
            (json!({ "type": "array", "items": { "type": "int" } }), json!(["1"]), json!([1])),
            (json!({ "type": "string" }), json!(8080), json!("8080")),
            (json!({ "type": "securestring" }), json!("3"), json!("3")),
            (json!({}), json!("3"), json!("3")),
        ] {
            assert_eq!(convert_to(declaration, given).unwrap(), expected);
        }
    }

    #[test]
    fn a_value_that_does_not_fit_is_refused_without_being_quoted() {
        for (declaration, given) in [
            (json!({ "type": "int" }), json!("planted")),
            (json!({ "type": "array" }), json!(r#"{"planted": 1}"#)),
            (json!({ "type": "array", "items": { "type": "string" } }), json!([1.3])),
        ] {
            let message = format!("{:#}", convert_to(declaration, given).unwrap_err());
            assert!(message.contains("the parameter `given`") && !message.contains("planted"), "{message}");
        }
    }
}
