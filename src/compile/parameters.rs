//! Parameters files, compiled or written as JSON.

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value, json};

use crate::json::{member, text_member};

/// Members of a parameters file that mean nothing to Azure. Any other is passed on, as Bicep keeps adding them.
const FILE_ONLY_MEMBERS: [&str; 5] = ["$schema", "contentVersion", "metadata", "parameters", "usingConfig"];
const ENTRY_KINDS: [&str; 3] = ["value", "reference", "expression"];

#[derive(Clone, Default)]
pub struct Parameters {
    pub entries: Map<String, Value>,
    pub extras: Map<String, Value>,
}

impl Parameters {
    /// Takes a whole parameters file, or its inner map alone.
    pub fn from_file(file: &Value) -> Result<Self> {
        let Some(members) = file.as_object() else { bail!("it is not a JSON object") };
        let inner = member(file, "parameters");
        let is_wrapped = member(file, "$schema").or(member(file, "contentVersion")).is_some()
            || inner.is_some_and(|inner| !is_entry(inner));
        let (entries, extras) = match inner {
            _ if !is_wrapped => (members.clone(), Map::new()),
            None => Default::default(),
            Some(Value::Object(entries)) => {
                let is_extra = |name: &str| !FILE_ONLY_MEMBERS.iter().any(|known| known.eq_ignore_ascii_case(name));
                (entries.clone(), members.clone().into_iter().filter(|(name, _)| is_extra(name)).collect())
            }
            Some(_) => bail!("its `parameters` is not an object"),
        };
        for (name, entry) in &entries {
            ensure!(
                is_entry(entry),
                "the parameter `{name}` must be written as `{{\"value\": …}}` or `{{\"reference\": …}}`"
            );
        }
        Ok(Self { entries, extras })
    }

    pub fn override_with(&mut self, values: &Map<String, Value>) {
        for (name, value) in values {
            self.entries.retain(|existing, _| !existing.eq_ignore_ascii_case(name));
            self.entries.insert(name.clone(), json!({ "value": value }));
        }
    }

    /// Newer compilers leave `readEnvVar` for the deploying tool to fill in.
    pub fn supply_external_inputs<'a>(&mut self, variable: impl Fn(&str) -> Result<Option<&'a str>>) -> Result<()> {
        let Some(Value::Object(definitions)) = self.extras.get("externalInputDefinitions") else { return Ok(()) };
        let mut inputs = Map::new();
        for (key, definition) in definitions {
            let value = match (text_member(definition, "kind").unwrap_or_default(), text_member(definition, "config")) {
                ("sys.envVar", Some(name)) => match variable(name)? {
                    Some(value) => value,
                    None => bail!(
                        "it reads the variable `{name}`, which is not set; set it for this run, or under the stack's `env`"
                    ),
                },
                (kind, _) => bail!(
                    "it has an external input of the kind `{kind}`, which only your deploy tool can supply; override that parameter under the stack's `parameters`"
                ),
            };
            inputs.insert(key.clone(), json!({ "value": value }));
        }
        self.extras.insert("externalInputs".to_owned(), inputs.into());
        Ok(())
    }
}

fn is_entry(entry: &Value) -> bool {
    entry
        .as_object()
        .is_some_and(|members| members.keys().any(|key| ENTRY_KINDS.iter().any(|kind| kind.eq_ignore_ascii_case(key))))
}
