//! Masking a resource's property values, where the place of a value says as much as its text.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{MASK, Redacted, Redactor, is_small_number, sounds_secret};
use crate::json::{embedded_json, member, strings_in, text_member};

/// Resources whose payload is the secret, under a name as plain as `value`. Matched on the end of the type or the id.
const SECRET_RESOURCES: &[&str] =
    &["/secrets", "/secret", "/namedvalues", "/variables", "/keyvalues", "/config/connectionstrings"];
const PAYLOAD_NAMES: &[&str] = &["value", "data", "stringData"];
/// A setting that gains one of these in place of its `value` had a secret there.
const SECRET_REFERENCES: &[&str] = &["secretRef", "secureValue", "keyVaultUrl", "keyVault"];
/// Members that say which setting an object is, and stay visible inside a secret.
const LABELS: &[&str] = &["name", "keyVaultUrl", "identity"];

/// Redacts one resource. It is first shown what is known of the resource, so that a value that is a secret in one
/// place is masked in every other, such as a delta that has lost the setting's name.
pub struct ResourceRedactor<'a> {
    redactor: &'a Redactor,
    payload_is_secret: bool,
    has_seen_body: bool,
    learned: HashSet<String>,
}

impl<'a> ResourceRedactor<'a> {
    pub fn new(redactor: &'a Redactor, resource_type: &str, id: &str) -> Self {
        let (resource_type, id) = (resource_type.to_lowercase(), id.to_lowercase());
        let payload_is_secret =
            SECRET_RESOURCES.iter().any(|ending| resource_type.ends_with(ending) || id.ends_with(ending));
        Self { redactor, payload_is_secret, has_seen_body: false, learned: HashSet::new() }
    }

    pub fn study_bodies(&mut self, before: Option<&Value>, after: Option<&Value>) {
        self.has_seen_body = before.is_some() && after.is_some();
        for body in before.into_iter().chain(after) {
            self.learn_settings(body);
        }
        if let Some((before, after)) = before.zip(after) {
            self.study_pair(before, after);
        }
    }

    /// Learns each old value whose successor is masked: that is how a rotated secret looks.
    pub fn study_pair(&mut self, before: &Value, after: &Value) {
        match (before, after) {
            _ if before == after => {}
            (Value::Object(old), Value::Object(new)) => {
                let moves_to_a_store = SECRET_REFERENCES.iter().any(|name| member(after, name).is_some());
                if let Some(plain) = member(before, "value").filter(|_| moves_to_a_store) {
                    self.learn_all(plain);
                }
                for (name, before) in old {
                    if let Some(after) = new.get(name) {
                        self.study_pair(before, after);
                    }
                }
            }
            (Value::Array(old), Value::Array(new)) => {
                for (index, before) in old.iter().enumerate().filter(|(index, before)| new.get(*index) != Some(before))
                {
                    let namesake = setting_name(before)
                        .and_then(|name| new.iter().find(|after| setting_name(after) == Some(name)));
                    if let Some(after) = namesake.or(new.get(index)) {
                        self.study_pair(before, after);
                    }
                }
            }
            _ if self.hides_something(after) => self.learn_all(before),
            _ => {}
        }
    }

    pub fn path(&self, path: &str) -> Redacted<String> {
        self.redactor.text(path)
    }

    pub fn value(&self, path: &str, value: &Value) -> Redacted<Value> {
        let (mut parent, mut secret) = ("", false);
        for name in path.split(['.', '[']).filter(|part| !part.ends_with(']')) {
            secret = self.is_secret_member(parent, name, secret);
            parent = name;
        }
        // Without the bodies, the name that goes with this value can't be known.
        let unnamed_setting = !self.has_seen_body && path.to_lowercase().ends_with("].value");
        Redacted(self.masked(parent, value, secret || unnamed_setting))
    }

    fn is_secret_member(&self, parent: &str, name: &str, inside_secret: bool) -> bool {
        let is_one_of = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        if inside_secret {
            return !is_one_of(LABELS);
        }
        // A vault's `permissions.secrets` lists verbs.
        (sounds_secret(name) && parent != "permissions") || (self.payload_is_secret && is_one_of(PAYLOAD_NAMES))
    }

    fn masked(&self, name: &str, value: &Value, secret: bool) -> Value {
        match value {
            Value::Object(members) => {
                let secret_setting = setting_name(value).is_some_and(sounds_secret);
                let masked = members.iter().map(|(key, member)| {
                    let secret = self.is_secret_member(name, key, secret)
                        || (secret_setting && key.eq_ignore_ascii_case("value"));
                    (self.redactor.text(key).0, self.masked(key, member, secret))
                });
                Value::Object(masked.collect::<Map<_, _>>())
            }
            Value::Array(items) => items.iter().map(|item| self.masked(name, item, secret)).collect(),
            Value::String(text) if text.is_empty() => value.clone(),
            Value::String(text) if secret || self.learned.contains(text) => MASK.into(),
            Value::String(text) => match embedded_json(text) {
                Some(inner) if self.redactor.known_spans(text).next().is_none() => {
                    let masked = self.masked(name, &inner, false);
                    if masked == inner { value.clone() } else { masked.to_string().into() }
                }
                _ if self.redactor.finds_secret_in(text) => MASK.into(),
                _ => value.clone(),
            },
            Value::Number(number) if self.is_secret_number(&number.to_string(), secret) => MASK.into(),
            _ => value.clone(),
        }
    }

    fn is_secret_number(&self, digits: &str, under_secret_name: bool) -> bool {
        !is_small_number(digits) && (under_secret_name || self.redactor.known_spans(digits).next().is_some())
    }

    fn hides_something(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => {
                is_masked_by_azure(text)
                    || text.starts_with("@Microsoft.KeyVault(")
                    || self.masked("", value, false) != *value
            }
            Value::Array(items) => items.iter().any(|item| self.hides_something(item)),
            Value::Object(members) => members.values().any(|member| self.hides_something(member)),
            _ => false,
        }
    }

    fn learn_settings(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.learn_settings(item)),
            Value::Object(members) => {
                let setting = member(value, "value");
                if let Some(secret) = setting.filter(|_| setting_name(value).is_some_and(sounds_secret)) {
                    self.learn_all(secret);
                }
                members.values().for_each(|member| self.learn_settings(member));
            }
            _ => {}
        }
    }

    fn learn_all(&mut self, value: &Value) {
        self.learned.extend(strings_in(value).into_iter().map(str::to_owned));
    }
}

fn setting_name(setting: &Value) -> Option<&str> {
    text_member(setting, "name").or_else(|| text_member(setting, "key"))
}

/// Azure stars a secret out, or leaves a secure parameter or a `list*` call as its expression.
pub fn is_masked_by_azure(text: &str) -> bool {
    let unevaluated = || ["parameters(", "list"].iter().any(|call| text.contains(call));
    text.contains("***") || (text.starts_with('[') && text.ends_with(']') && text.contains('(') && unevaluated())
}
