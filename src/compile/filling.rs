//! Fills the placeholders of a JSON parameters file, as the deploy does for a stack that has the key `placeholders`.

use std::{cell::Cell, collections::BTreeSet, sync::LazyLock};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Value, json};

use super::{parameter_types, parameters::Parameters};
use crate::{
    stack::Sources,
    system::{env::Env, input},
    text::{
        file_placeholders::{self, Syntax, TokenValue, variable_for_token},
        json::{self, member, member_at, text_member},
        wording::quoted,
    },
};

/// azd runs this command to read a password from a key vault, and makes one up if the vault has none.
const PASSWORD_COMMAND: &str = "$(secretOrRandomPassword";

/// A preview takes this for that command's result. It is the same for both commits, so it is never a change.
pub static MADE_UP_PASSWORD: LazyLock<String> = LazyLock::new(|| format!("Aa1-{}", uuid::Uuid::new_v4().simple()));

/// A parameter that the file has a placeholder for.
#[derive(Clone)]
pub struct FilledParameter {
    pub name: String,
    pub variables: BTreeSet<String>,
    /// The value is that of its one variable, with nothing around it.
    pub is_one_variable: bool,
}

pub struct Filler<'a> {
    pub syntax: Syntax,
    pub sources: &'a Sources,
    pub env: &'a Env,
    /// It is null for a template that only Azure reads.
    pub template: &'a Value,
}

impl Filler<'_> {
    /// Takes the file's text. A parameter that the stack overrides is left as it is, and needs no variable.
    pub fn fill(&self, text: &str) -> Result<(Parameters, Vec<FilledParameter>)> {
        let as_written = self.parse_as_written(text)?;
        let mut filled = Vec::new();
        for (name, entry) in &as_written.entries {
            let is_overridden = self.sources.parameters.keys().any(|own| own.eq_ignore_ascii_case(name));
            if !is_overridden {
                filled.extend(self.describe(name, entry));
            }
        }
        let parameters = match self.syntax {
            Syntax::Azd => self.fill_as_azd(as_written, &filled)?,
            Syntax::Tokens => self.fill_tokens(text, &filled)?,
        };
        Ok((parameters, filled))
    }

    fn parse_as_written(&self, text: &str) -> Result<Parameters> {
        let json = match self.syntax {
            Syntax::Azd => input::parse_json(text),
            Syntax::Tokens => input::parse_json(&file_placeholders::with_tokens_quoted(text)?),
        };
        Parameters::from_file(&json.context("it is not valid JSON")?)
    }

    /// Returns `None` for an entry that filling leaves as it is.
    fn describe(&self, name: &str, entry: &Value) -> Option<FilledParameter> {
        let text = entry.to_string();
        let variables = self.syntax.variables_in(&text);
        let has_other_azd_syntax =
            self.syntax == Syntax::Azd && (text.contains("$$") || text.contains(PASSWORD_COMMAND));
        if variables.is_empty() && !has_other_azd_syntax {
            return None;
        }
        let is_one_variable = text_member(entry, "value").and_then(|it| self.syntax.sole_variable(it)).is_some();
        Some(FilledParameter { name: name.to_owned(), variables, is_one_variable })
    }

    fn fill_as_azd(&self, mut parameters: Parameters, filled: &[FilledParameter]) -> Result<Parameters> {
        for FilledParameter { name, .. } in filled {
            let entry = self.azd_entry(name, parameters.entries[name].clone());
            match entry.with_context(|| format!("the parameter {}", quoted(name)))? {
                Some(entry) => parameters.entries.insert(name.clone(), entry),
                None => parameters.entries.shift_remove(name),
            };
        }
        // azd sends only what the template declares, and Azure would refuse the rest.
        if !self.template.is_null() {
            parameters.entries.retain(|name, _| self.declaration(name).is_some());
        }
        Ok(parameters)
    }

    /// Returns `None` where azd leaves the parameter out, so that the template's default applies.
    fn azd_entry(&self, name: &str, mut entry: Value) -> Result<Option<Value>> {
        let lacks_a_variable = Cell::new(false);
        let value_of = |variable: &str| {
            let value = self.variable(|own| own == variable, variable)?;
            lacks_a_variable.set(lacks_a_variable.get() || value.is_none());
            Ok(value)
        };
        json::rewrite_strings(&mut entry, &|text| {
            let filled = file_placeholders::fill_azd(text, &value_of)?;
            Ok(if text.contains(PASSWORD_COMMAND) { MADE_UP_PASSWORD.clone() } else { filled })
        })?;

        let Some(text) = text_member(&entry, "value") else { return Ok(Some(entry)) };
        if self.sources.stands_in(text) {
            return Ok(Some(entry));
        }
        let declaration = self.declaration(name).unwrap_or(&Value::Null);
        let value = match parameter_types::type_of(self.template, declaration).as_str() {
            "bool" => azd_bool(text).map(Value::from),
            "int" => text.parse::<i64>().ok().map(Value::from),
            "array" | "object" if text.is_empty() => None,
            needed @ ("array" | "object") => match parameter_types::parse_as(needed, text) {
                Some(value) => Some(value),
                None => bail!("the template needs the type `{needed}`, and its variable does not hold one as JSON"),
            },
            _ if text.is_empty() => {
                let has_default_text = text_member(declaration, "defaultValue").is_some_and(|it| !it.is_empty());
                (has_default_text && !lacks_a_variable.get()).then(|| text.into())
            }
            _ => Some(text.into()),
        };
        Ok(value.map(|value| json!({ "value": value })))
    }

    fn fill_tokens(&self, text: &str, filled: &[FilledParameter]) -> Result<Parameters> {
        let needed: BTreeSet<&String> = filled.iter().flat_map(|parameter| &parameter.variables).collect();
        let text = file_placeholders::fill_tokens(text, |token| {
            let name = variable_for_token(token);
            match self.variable(|own| variable_for_token(own) == name, &name)? {
                Some(text) => Ok(TokenValue { needs_quotes: self.sources.stands_in(&text), text }),
                None if needed.contains(&name) => {
                    bail!("the variable `{name}` is not set; set it for this run, or under the stack's `env`")
                }
                None => Ok(TokenValue { text: String::new(), needs_quotes: true }),
            }
        })?;
        // The parser's own message could quote a secret.
        let json = input::parse_json(&text)
            .map_err(|_| anyhow!("a token that has no quotes around it needs a variable that holds JSON"))?;
        let mut parameters = Parameters::from_file(&json)?;

        let mut values = Map::new();
        for FilledParameter { name, .. } in filled {
            if let Some(value) = parameters.entries.get(name).and_then(|entry| member(entry, "value")) {
                values.insert(name.clone(), value.clone());
            }
        }
        let sources = Sources { parameters: values, ..self.sources.clone() };
        for (name, value) in parameter_types::converted(self.template, &sources)? {
            parameters.entries.insert(name, json!({ "value": value }));
        }
        Ok(parameters)
    }

    /// The stack's own `env` comes before the run's. `has_name` may accept other spellings than `name`.
    fn variable(&self, has_name: impl Fn(&str) -> bool, name: &str) -> Result<Option<String>> {
        if let Some((_, value)) = self.sources.env.iter().find(|(own, _)| has_name(own)) {
            return Ok(Some(value.clone()));
        }
        if self.env.holds_credential(name) {
            return Ok(None);
        }
        let other_spelling = || self.env.without_credentials().map(|(own, _)| own.as_str()).find(|own| has_name(own));
        let name = if self.env.exact(name).is_some() { name } else { other_spelling().unwrap_or(name) };
        self.env.expanded(name)?;
        Ok(self.env.exact(name).map(str::to_owned))
    }

    fn declaration(&self, name: &str) -> Option<&Value> {
        member_at(self.template, ["parameters", name])
    }
}

/// azd takes the spellings that Go does.
fn azd_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}
