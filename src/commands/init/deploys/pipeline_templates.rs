//! Expands the template syntax of Azure Pipelines: parameters, `${{ each }}`, `${{ if }}` and `${{ insert }}`.

use serde_json::{Map, Value, json};

use super::{
    Variables, expression,
    reader::{Reader, as_text},
    unknown::{self, Source},
};
use crate::text::{json::members_of, repo_path::folder_of, wording::quoted};

/// Returns the value of each parameter that a file declares, with the caller's values over the defaults.
pub fn bind_parameters(declared: &Value, given: &Value) -> Map<String, Value> {
    let mut parameters: Map<String, Value> = declared.as_object().cloned().unwrap_or_default();
    for parameter in declared.as_array().into_iter().flatten() {
        let name = as_text(&parameter["name"]);
        let default = parameter.get("default").cloned().unwrap_or_else(|| unknown::computed(&name).into());
        parameters.insert(name, default);
    }
    for (name, value) in members_of(Some(given)) {
        parameters.retain(|own, _| !own.eq_ignore_ascii_case(name));
        parameters.insert(name.clone(), value.clone());
    }
    parameters
}

/// Returns the file's path and its expanded document. `caller` is the file that has `reference`.
pub fn load(reader: &mut Reader, caller: &str, reference: &Value, variables: &Variables) -> Option<(String, Value)> {
    let written = super::pipelines::with_variables(&as_text(&reference["template"]), variables);
    let path = written.strip_suffix("@self").unwrap_or(&written);
    // A list of steps that is passed to a template has paths from the file that passes it.
    let from_root = path.trim_start_matches('/');
    let folders = [folder_of(caller), folder_of(&reader.job.origin), ""];
    let Some(file) = folders.iter().find_map(|it| reader.file_at(if path == from_root { it } else { "" }, from_root))
    else {
        reader
            .warn(&format!("its template {} is not in this repository, and is not read", quoted(unknown::shown(path))));
        return None;
    };
    let document = reader.yaml(&file)?;
    let parameters = bind_parameters(&document["parameters"], &reference["parameters"]);
    Some((file, expand_document(reader, document, parameters, variables)))
}

pub fn expand_document(
    reader: &mut Reader,
    mut document: Value,
    parameters: Map<String, Value>,
    variables: &Variables,
) -> Value {
    if let Some(members) = document.as_object_mut() {
        members.shift_remove("parameters");
    }
    Scope { names: json!({ "parameters": parameters }), variables }.expand(reader, &document)
}

#[derive(Clone)]
struct Scope<'a> {
    /// This has `parameters`, and the variable of each loop.
    names: Value,
    variables: &'a Variables,
}

impl Scope<'_> {
    fn look_up(&self, path: &[String]) -> Value {
        if path[0] != "variables" {
            return expression::value_at(&self.names, path);
        }
        // The walk fills this mark in once it knows the variables of the stage and the job.
        let mark = unknown::mark(Source::PipelineVariable, &path[1..].join("."));
        super::pipelines::with_variables(&mark, self.variables).into()
    }

    fn expand(&self, reader: &mut Reader, value: &Value) -> Value {
        match value {
            Value::String(text) => expression::fill(reader, text, &|path| self.look_up(path)),
            Value::Array(items) => self.expand_list(reader, items).into(),
            Value::Object(members) => self.expand_mapping(reader, members).into(),
            other => other.clone(),
        }
    }

    fn expand_list(&self, reader: &mut Reader, items: &[Value]) -> Vec<Value> {
        let mut expanded = Vec::new();
        let mut branch_is_taken = false;
        for item in items {
            let mut parts = Vec::new();
            if members_of(Some(item)).next().is_some()
                && members_of(Some(item)).all(|(key, body)| body.is_array() && directive(key).is_some())
            {
                for (key, body) in members_of(Some(item)) {
                    parts.extend(self.expand_directive(reader, key, body, &mut branch_is_taken));
                }
            } else {
                parts.push(self.expand(reader, item));
            }
            for part in parts {
                match part {
                    Value::Array(inner) => expanded.extend(inner),
                    other => expanded.push(other),
                }
            }
        }
        expanded
    }

    fn expand_mapping(&self, reader: &mut Reader, members: &Map<String, Value>) -> Map<String, Value> {
        let mut expanded = Map::new();
        let mut branch_is_taken = false;
        for (key, value) in members {
            if directive(key).is_some() {
                for part in self.expand_directive(reader, key, value, &mut branch_is_taken) {
                    expanded.extend(members_of(Some(&part)).map(|(name, inner)| (name.clone(), inner.clone())));
                }
            } else {
                expanded.insert(as_text(&self.expand(reader, &key.as_str().into())), self.expand(reader, value));
            }
        }
        expanded
    }

    /// Returns the body as often as the directive includes it.
    fn expand_directive(&self, reader: &mut Reader, key: &str, body: &Value, branch_is_taken: &mut bool) -> Vec<Value> {
        let (keyword, rest) = directive(key).unwrap_or_default();
        let evaluate = |reader: &mut Reader, text: &str| expression::evaluate(reader, text, &|path| self.look_up(path));
        let is_included = match keyword {
            "each" => {
                let (name, list) = rest.split_once(" in ").unwrap_or_default();
                let list = evaluate(reader, list);
                let pairs = members_of(Some(&list)).map(|(key, value)| json!({ "key": key, "value": value }));
                let mut inner = self.clone();
                let mut bodies = Vec::new();
                for item in list.as_array().cloned().unwrap_or_else(|| pairs.collect()) {
                    inner.names[name.trim()] = item;
                    bodies.push(reader.step(|reader| inner.expand(reader, body)));
                }
                return bodies;
            }
            "elseif" | "else" if *branch_is_taken => false,
            "if" | "elseif" => {
                let truth = expression::truth(&evaluate(reader, rest));
                // Where the condition is unknown, the other branches are read too.
                *branch_is_taken = truth == Some(true);
                truth != Some(false)
            }
            _ => true,
        };
        if is_included { vec![self.expand(reader, body)] } else { Vec::new() }
    }
}

/// Returns the keyword of a key such as `${{ if … }}`, and the text after it.
fn directive(key: &str) -> Option<(&str, &str)> {
    let inner = key.trim().strip_prefix("${{")?.strip_suffix("}}")?.trim();
    let (keyword, rest) = inner.split_once(' ').unwrap_or((inner, ""));
    ["if", "elseif", "else", "each", "insert"].contains(&keyword).then_some((keyword, rest))
}
