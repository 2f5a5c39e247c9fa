//! A draft holds the keys of one stack while `init` works them out. Each value is either known or guessed.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{stack::EntryFiles, text::repo_path::is_bicep};

pub const FILE_KEYS: [&str; 2] = ["parameters-file", "template-file"];
pub const SUBSCRIPTION_VARIABLE: &str = "${AZURE_SUBSCRIPTION_ID}";

#[derive(Clone, PartialEq)]
pub struct Setting {
    pub value: Value,
    /// When the value is a guess, this tells the user what to check.
    pub guess: Option<&'static str>,
}

pub type Keys = BTreeMap<String, Setting>;

#[derive(Clone, Default)]
pub struct Draft {
    /// The file in which the stack was found.
    pub origin: String,
    /// The paths among the values start at the repository's root.
    pub keys: Keys,
    pub environment: Option<String>,
    /// A deploy describes the stack. Otherwise only its files do.
    pub is_from_deploy: bool,
    /// The parts of its paths that the deploy leaves open. Each is the name for a capture, and this stack's text.
    pub captures: Vec<(String, String)>,
    /// The template's `targetScope`.
    pub target_scope: Option<String>,
    /// The path has no distinctive word, so the guessed name is that of the repository.
    pub is_named_after_repository: bool,
}

impl Draft {
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.keys.insert(key.to_owned(), Setting { value: value.into(), guess: None });
    }

    pub fn guess(&mut self, key: &str, value: impl Into<Value>, what_to_check: &'static str) {
        self.keys.insert(key.to_owned(), Setting { value: value.into(), guess: Some(what_to_check) });
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.keys.get(key)?.value.as_str()
    }

    pub fn is_guessed(&self, key: &str) -> bool {
        self.keys.get(key).is_some_and(|setting| setting.guess.is_some())
    }

    pub fn entry_file(&self) -> Option<&str> {
        FILE_KEYS.into_iter().find_map(|key| self.text(key))
    }

    pub fn entry(&self) -> EntryFiles {
        let paths = FILE_KEYS.iter().rev().filter_map(|key| self.text(key)).map(str::to_owned).collect();
        let has_json_parameters = self.text("parameters-file").is_some_and(|file| !is_bicep(file));
        let placeholder_syntax = self.text("placeholders").and_then(|syntax| syntax.parse().ok());
        EntryFiles { paths, placeholder_syntax: placeholder_syntax.filter(|_| has_json_parameters) }
    }

    pub fn is_stack(&self) -> bool {
        self.text("type") != Some("deployment")
    }

    /// Adds the keys that a stack must have and that no source has given.
    pub fn fill_in_required_keys(&mut self) {
        self.fill_in_scope_keys();

        // Azure's default asks for write access to every resource, which the preview role lacks.
        if !self.keys.contains_key("validation-level") {
            self.set("validation-level", "providerNoRbac");
        }

        if self.is_stack() && self.text("action-on-unmanage-resources").is_none() {
            let what_to_check = "what your deploy uses: detachAll, deleteResources or deleteAll";
            self.guess_if_missing("action-on-unmanage", "deleteResources", what_to_check);
        }
    }

    /// The config infers the scope from the keys that are present, so the keys of other scopes are removed.
    fn fill_in_scope_keys(&mut self) {
        let scope = self.text("scope").or(self.target_scope.as_deref()).unwrap_or("resourceGroup").to_lowercase();
        if !self.is_guessed("scope") {
            self.keys.remove("scope");
        }
        if scope == "tenant" {
            self.set("scope", "tenant");
            self.set("type", "deployment");
        }

        let required_keys: &[&str] = match scope.as_str() {
            "subscription" => &["subscription-id", "location"],
            "managementgroup" => &["management-group-id", "location"],
            "tenant" => &["location"],
            _ => &["subscription-id", "resource-group-name"],
        };
        let group = format!("rg-{}", self.text("name").unwrap_or_default());
        for (key, value, what_to_check) in [
            ("subscription-id", SUBSCRIPTION_VARIABLE, "set this variable, or write the id"),
            ("resource-group-name", &group, "the group that holds the stack"),
            ("management-group-id", "${AZURE_MANAGEMENT_GROUP_ID}", "set this variable, or write the id"),
            ("location", "westeurope", "the stack's region"),
        ] {
            if required_keys.contains(&key) {
                self.guess_if_missing(key, value, what_to_check);
            } else {
                self.keys.remove(key);
            }
        }
    }

    fn guess_if_missing(&mut self, key: &str, value: &str, what_to_check: &'static str) {
        if !self.keys.contains_key(key) {
            self.guess(key, value, what_to_check);
        }
    }
}

/// Escapes text from outside, so that the config does not read a `${…}` in it as a variable.
pub fn escape_variables(text: &str) -> String {
    text.replace("${", "$${")
}
