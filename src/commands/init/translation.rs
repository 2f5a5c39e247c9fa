//! Translates a deploy's values into the config's text, with a `${VARIABLE}` for each part that is unknown.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    deploys::unknown::{self, ROOT, Source, Unknown, variable_name},
    draft::{Setting, escape_variables},
};
use crate::text::wording::words;

pub const OWN_VARIABLE: &str = "one job reads every environment, so each needs its own variable";

#[derive(Default)]
pub struct Translator<'a> {
    /// It is set when the repository deploys to several environments.
    pub environment: Option<&'a str>,
    /// The job's variables and secrets may differ from those of other environments.
    pub has_own_variables: bool,
    /// The variables so far that stand for secrets.
    pub secrets: BTreeSet<String>,
}

impl Translator<'_> {
    pub fn setting(&mut self, value: impl Into<Value>) -> Setting {
        let mut guess = None;
        Setting { value: self.translate(value.into(), &mut guess), guess }
    }

    fn translate(&mut self, value: Value, guess: &mut Option<&'static str>) -> Value {
        match value {
            Value::String(text) => {
                let text = text.replace(&format!("{ROOT}/"), "");
                unknown::rewrite(&text, |unknown| self.variable_for(&unknown, guess), escape_variables).into()
            }
            Value::Array(items) => items.into_iter().map(|item| self.translate(item, guess)).collect(),
            Value::Object(members) => members.into_iter().map(|(name, it)| (name, self.translate(it, guess))).collect(),
            other => other,
        }
    }

    fn variable_for(&mut self, unknown: &Unknown, guess: &mut Option<&'static str>) -> String {
        let mut name = variable_name(&unknown.name);
        if let Some(environment) = self.environment.filter(|_| self.has_own_variables || unknown.is_made_by_run()) {
            name = for_environment(&name, environment);
            guess.get_or_insert(OWN_VARIABLE);
        }
        if unknown.is_made_by_run() {
            *guess = Some("the deploy computes this; set the variable, or write the value");
        }
        if unknown.source == Source::Secret {
            self.secrets.insert(name.clone());
        }
        let default = &unknown.default;
        if default.is_empty() || default.contains('}') {
            format!("${{{name}}}")
        } else {
            format!("${{{name}:-{default}}}")
        }
    }
}

/// Turns `PASSWORD` into `PROD_PASSWORD`, unless the name tells its environment already.
pub fn for_environment(variable: &str, environment: &str) -> String {
    let prefix = variable_name(environment);
    let names_it = words(&prefix).all(|word| words(variable).any(|own| own == word));
    if names_it { variable.to_owned() } else { format!("{prefix}_{variable}") }
}
