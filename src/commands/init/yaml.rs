//! Writes a layout as the text of a config.

use serde_json::Value;

use super::{
    draft::{Draft, FILE_KEYS, Keys, Setting},
    layout::{Layout, PER_STACK_KEYS},
};
use crate::text::{
    repo_path,
    wording::{DOCS, visible},
};

const GATE_SECTION: &str = "
gate:
  max-deletes: 0 # a stack that deletes more is blocked until someone approves
  skip-identical: true # Azure is asked nothing about a stack that compiles to what the base commit does
  rules: { privileged-access: block, public-exposure: block } # the remaining risks only warn
  # protect: [Microsoft.KeyVault/vaults] # blocked whatever the limit
";

impl Layout {
    pub fn render(&self, config_folder: &str) -> String {
        let mut text = format!("# yaml-language-server: $schema={}\n# Every key: {DOCS}/config.md\n", schema_url());
        if self.guess_count() > 0 {
            text += "# Check each line that is marked as a guess: a preview is only right with the settings that the deploy uses.\n";
        }

        if !self.defaults.is_empty() {
            text += &format!("\ndefaults:\n{}", key_lines(&self.defaults, "  "));
        }

        if !self.environments.is_empty() {
            text += "\nenvironments: # each can have a `gate` of its own\n";
        }
        for (name, keys) in &self.environments {
            text += &environment_entry(name, keys);
        }

        text += "\nstacks:\n";
        for stack in &self.stacks {
            text += &stack_entry(stack, config_folder);
        }
        if !self.undeployed_files.is_empty() {
            text += "  # No deploy was found for these files. Add a stack for each that you deploy in another way.\n";
        }
        for file in &self.undeployed_files {
            text += &format!("  #   {}\n", visible(&repo_path::relative_to(config_folder, file)));
        }
        text + GATE_SECTION
    }
}

/// An editor needs the file itself, which GitHub serves from another host than the repository's pages.
fn schema_url() -> String {
    let raw_files = env!("CARGO_PKG_REPOSITORY").replacen("github.com", "raw.githubusercontent.com", 1);
    format!("{raw_files}/main/docs/whatif-gate.schema.json")
}

fn environment_entry(name: &str, keys: &Keys) -> String {
    let name = inline_yaml(&name.into());
    match keys.first_key_value() {
        Some((key, setting)) if keys.len() == 1 => {
            format!("  {name}: {{ {key}: {} }}{}\n", setting.value, remark_on(setting))
        }
        _ => format!("  {name}:\n{}", key_lines(keys, "    ")),
    }
}

fn remark_on(setting: &Setting) -> String {
    setting.guess.map(|what_to_check| format!(" # guess: {what_to_check}")).unwrap_or_default()
}

fn stack_entry(stack: &Draft, config_folder: &str) -> String {
    let mut stack = stack.clone();
    for key in FILE_KEYS {
        if let Some(file) = stack.keys.get_mut(key) {
            file.value = repo_path::relative_to(config_folder, file.value.as_str().unwrap_or_default()).into();
        }
    }
    if let Some(environment) = stack.environment.clone() {
        stack.set("environments", vec![environment]);
    }

    let list_item = key_lines(&stack.keys, "    ").replacen("    ", "  - ", 1);
    if stack.is_from_deploy { format!("  # From {}\n{list_item}", visible(&stack.origin)) } else { list_item }
}

fn key_lines(keys: &Keys, indent: &str) -> String {
    let mut ordered: Vec<(&String, &Setting)> = keys.iter().collect();
    ordered.sort_by_key(|(key, _)| PER_STACK_KEYS.iter().position(|own| own == key).unwrap_or(PER_STACK_KEYS.len()));

    let mut text = String::new();
    for (key, setting) in ordered {
        // A mapping on one line is hard to edit, so each of its entries gets a line.
        if let Some(entries) = setting.value.as_object().filter(|entries| entries.len() > 1) {
            text += &format!("{indent}{key}:{}\n", remark_on(setting));
            for (name, value) in entries {
                text += &format!("{indent}  {}: {}\n", inline_yaml(&name.as_str().into()), inline_yaml(value));
            }
        } else {
            text += &format!("{indent}{key}: {}{}\n", inline_yaml(&setting.value), remark_on(setting));
        }
    }
    text
}

/// Writes a value on one line. JSON is valid YAML, so whatever might need quotes is written as JSON.
pub fn inline_yaml(value: &Value) -> String {
    match value {
        Value::String(text) if needs_no_quotes(text, "${}") => text.clone(),
        Value::Array(items) if items.iter().all(needs_no_quotes_in_list) => {
            let items: Vec<String> = items.iter().map(inline_yaml).collect();
            format!("[{}]", items.join(", "))
        }
        other => other.to_string(),
    }
}

/// Braces are syntax inside `[…]`, so a variable needs quotes there.
fn needs_no_quotes_in_list(item: &Value) -> bool {
    item.as_str().is_some_and(|text| needs_no_quotes(text, ""))
}

fn needs_no_quotes(text: &str, also_allowed: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '$')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c) || also_allowed.contains(c))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str())
}
