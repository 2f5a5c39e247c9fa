//! Decides which of a stack's settings may be secrets, and takes them out.

use serde_json::Value;

use super::withheld::{DESCRIPTION, ENV, PARAMETERS, TAGS, TEMPLATE_URI, VariableSource, Withheld};
use crate::{
    compile::Compiled,
    config::StackKeys,
    redact::{Redactor, Secret, sounds_secret},
    stack::{Settings, Sources, Template},
    system::{env::Env, variables},
    text::json::{self, strings_in},
};

pub struct SecretFilter<'a> {
    /// This knows the declared secrets and the values of the template's secure parameters.
    pub redactor: Redactor,
    compiled: Option<&'a Compiled>,
    env: &'a Env,
    /// The parameters that take another stack's output, where that holds a secret.
    from_secret_outputs: &'a [&'a str],
}

/// One value that the output would show.
struct Candidate<'a> {
    key: &'a str,
    name: Option<&'a str>,
    value: &'a Value,
    /// The value as the config or a flag gives it, before its variables are filled in.
    written: &'a Value,
    is_from_flag: bool,
}

impl<'a> SecretFilter<'a> {
    pub fn new(
        declared: &Redactor,
        compiled: Option<&'a Compiled>,
        env: &'a Env,
        from_secret_outputs: &'a [&'a str],
    ) -> Self {
        let secure_values = compiled.iter().flat_map(|compiled| compiled.secrets.clone());
        Self { redactor: declared.with(secure_values), compiled, env, from_secret_outputs }
    }

    /// Removes the secrets from `settings` and `sources`, and returns a list of them. `written_keys` are all of the
    /// stack's keys, and `flags` are those among them that come from the command line.
    pub fn withhold(
        &self,
        written_keys: &Value,
        flags: &StackKeys,
        settings: &mut Settings,
        sources: &mut Sources,
    ) -> Vec<Withheld> {
        let written_flags = Value::from(flags.written());

        let mut withheld = Vec::new();
        // This records a secret in `withheld`, and returns whether the value was one.
        let mut withholds = |key: &'static str, name: Option<&str>, value: &Value| {
            let written = look_up(written_keys, key, name);
            let is_from_flag = !look_up(&written_flags, key, name).is_null();
            let Some(reason) = self.reason_to_withhold(&Candidate { key, name, value, written, is_from_flag }) else {
                return false;
            };
            let source = self.variable_source(key, written);
            withheld.push(Withheld { key, name: name.map(str::to_owned), reason, source });
            true
        };
        sources.parameters.retain(|name, value| !withholds(PARAMETERS, Some(name), value));
        sources.env.retain(|name, value| !withholds(ENV, Some(name), &value.as_str().into()));
        sources.template_uri.take_if(|uri| withholds(TEMPLATE_URI, None, &uri.as_str().into()));
        settings.tags.retain(|name, value| !withholds(TAGS, Some(name), &value.as_str().into()));
        settings.description.take_if(|text| withholds(DESCRIPTION, None, &text.as_str().into()));
        withheld
    }

    fn reason_to_withhold(&self, candidate: &Candidate) -> Option<&'static str> {
        let &Candidate { key, name, value, written, is_from_flag } = candidate;
        let texts = strings_in(value);
        let variables: Vec<&str> = strings_in(written).into_iter().flat_map(variables::names).collect();
        let is_from_outside_config = is_from_flag || !variables.is_empty();

        if key == TEMPLATE_URI && texts.iter().any(|uri| uri.contains(['?', '@'])) {
            Some("its query or user name may grant access")
        } else if is_compiler_input(key) && self.goes_into_secure_parameter(&texts, is_from_outside_config) {
            Some("it goes into a secure parameter")
        } else if key == PARAMETERS && name.is_some_and(|name| self.from_secret_outputs.contains(&name)) {
            Some("it comes from an output that holds a secret")
        } else if texts.iter().any(|text| *self.redactor.text(text) != **text) {
            Some("it holds a secret")
        } else if has_value_under_secret_name(name.unwrap_or_default(), value) {
            Some("its name is that of a secret")
        } else if variables.iter().any(|variable| sounds_secret(variable)) {
            Some("it comes from a variable that is named like a secret")
        } else if self.may_reach_linked_template(key) && !variables.is_empty() {
            Some("it comes from a variable, and only Azure can tell whether the linked template takes it as secure")
        } else {
            None
        }
    }

    /// A value from outside the config also counts when it is only a part of a secure parameter, as when a parameters
    /// file builds a connection string from it. Text in the config must be the whole parameter, or else a word such as
    /// `prod` would be withheld.
    fn goes_into_secure_parameter(&self, texts: &[&str], is_from_outside_config: bool) -> bool {
        let Some(compiled) = self.compiled else { return false };
        let mut secure_values = compiled.secrets.iter().map(Secret::text);
        if is_from_outside_config {
            let finder = Redactor::default().with(texts);
            secure_values.any(|secure_value| finder.finds_known_secret_in(secure_value))
        } else {
            secure_values.any(|secure_value| texts.contains(&secure_value))
        }
    }

    fn may_reach_linked_template(&self, key: &str) -> bool {
        match self.compiled {
            Some(compiled) => is_compiler_input(key) && !matches!(compiled.payload.template, Template::Inline(_)),
            None => key == PARAMETERS,
        }
    }

    /// Recognises `${NAME}` and `${NAME:-default}` where the variable is set. A template's URI may also have text
    /// before the variable, as in `https://host/main.json?${SAS_TOKEN}`.
    fn variable_source(&self, key: &str, written: &Value) -> Option<VariableSource> {
        let (prefix, reference) = written.as_str()?.strip_suffix('}')?.split_once("${")?;
        let has_several_variables = reference.contains('}');
        let is_harmless_uri = key == TEMPLATE_URI && !prefix.trim_end_matches('?').contains(['?', '@', '$']);
        if has_several_variables || !(prefix.is_empty() || is_harmless_uri) {
            return None;
        }

        let variable = reference.split_once(":-").map_or(reference, |(name, _default)| name);
        let is_set = self.env.get(variable).is_some();
        if !is_set {
            return None;
        }
        Some(VariableSource { prefix: prefix.to_owned(), variable: variable.to_owned() })
    }
}

/// Returns null for a key or a name that is not there.
fn look_up<'a>(keys: &'a Value, key: &str, name: Option<&str>) -> &'a Value {
    match name {
        Some(name) => &keys[key][name],
        None => &keys[key],
    }
}

fn is_compiler_input(key: &str) -> bool {
    key == PARAMETERS || key == ENV
}

/// Looks at any depth, and also reads `{"name": "DB_PASSWORD", "value": …}` as a value under that name.
fn has_value_under_secret_name(name: &str, value: &Value) -> bool {
    if sounds_secret(name) {
        return value.is_number() || strings_in(value).iter().any(|text| !text.is_empty());
    }
    match value {
        Value::Array(items) => items.iter().any(|item| has_value_under_secret_name("", item)),
        Value::Object(members) => {
            if members.iter().any(|(member_name, member)| has_value_under_secret_name(member_name, member)) {
                return true;
            }
            match (json::text_member(value, "name"), json::member(value, "value")) {
                (Some(setting_name), Some(setting_value)) => has_value_under_secret_name(setting_name, setting_value),
                _ => false,
            }
        }
        _ => false,
    }
}
