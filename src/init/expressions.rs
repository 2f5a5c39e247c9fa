//! A workflow's `${{ … }}`, turned into the config's text and variables.

use std::{cell::RefCell, collections::BTreeSet};

use serde_json::{Map, Value};

use super::draft::{literal, words};
use crate::{
    input,
    json::{self, member},
};

/// A variable may be defined by itself.
const DEEPEST_VARIABLE: usize = 4;
/// GitHub's own limit for a matrix.
const MOST_JOBS: usize = 256;

/// What one run of one step can see.
pub struct Context<'a> {
    /// `matrix.NAME` and `inputs.NAME`, where the workflow lists their values.
    pub choices: &'a Map<String, Value>,
    /// The step's, the job's and the workflow's `env`.
    pub env: [&'a Value; 3],
    /// Put before the names of `vars` and `secrets`, whose values may differ by environment.
    pub prefix: String,
    pub secrets: RefCell<BTreeSet<String>>,
}

pub struct Translation {
    pub text: String,
    /// What to check about a variable in it.
    pub guess: Option<&'static str>,
}

impl Context<'_> {
    pub fn variable(&self, name: &str) -> Option<&Value> {
        self.env.iter().find_map(|layer| layer.get(name))
    }

    pub fn translate(&self, value: &Value) -> Translation {
        let mut translation = Translation { text: String::new(), guess: None };
        self.append(&scalar(value), &mut translation, 0);
        translation
    }

    fn append(&self, mut rest: &str, to: &mut Translation, depth: usize) {
        while let Some((before, (expression, after))) =
            rest.split_once("${{").and_then(|(before, inside)| Some((before, inside.split_once("}}")?)))
        {
            to.text += &literal(before);
            self.append_expression(expression.trim().trim_start_matches("github.event."), to, depth);
            rest = after;
        }
        to.text += &literal(rest);
    }

    fn append_expression(&self, expression: &str, to: &mut Translation, depth: usize) {
        let (source, name) = expression.split_once('.').unwrap_or(("", expression));
        let choice = self.choices.get(source).and_then(|values| name.split('.').try_fold(values, member));
        let known = choice.or(self.variable(name).filter(|_| source == "env"));
        if let Some(value) = known.filter(|_| depth < DEEPEST_VARIABLE) {
            return self.append(&scalar(value), to, depth + 1);
        }
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let variable = match source {
            "vars" | "secrets" if is_plain => {
                to.guess = to.guess.or((!self.prefix.is_empty())
                    .then_some("one job reads every environment, so each needs its own variable"));
                format!("{}{name}", self.prefix)
            }
            _ => {
                to.guess = Some("the workflow computes this; set the variable, or write the value");
                variable_name(name)
            }
        };
        if source == "secrets" {
            self.secrets.borrow_mut().insert(variable.clone());
        }
        to.text += &format!("${{{variable}}}");
    }

    /// An input that holds a JSON or YAML object. A variable in it ends up inside a string.
    pub fn translate_object(&self, value: &Value) -> Option<(Value, Option<&'static str>)> {
        let Translation { text, guess } = self.translate(value);
        // Braces would end a YAML object, so they are out of the way while it is parsed.
        let hidden = regex::Regex::new(r"\$\{(\w+)\}").ok()?.replace_all(&text, "$$⟦${1}⟧");
        let object = input::parse_yaml::<Value>(&hidden).ok().filter(Value::is_object)?;
        Some((serde_json::from_str(&object.to_string().replace("$⟦", "${").replace('⟧', "}")).ok()?, guess))
    }
}

pub fn variable_name(text: &str) -> String {
    words(text).filter(|word| word.is_ascii()).collect::<Vec<_>>().join("_").to_uppercase()
}

fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Each mix of the job's matrix and of the workflow's choice inputs that `step` uses.
pub fn choices(workflow: &Value, job: &Value, step: &Value) -> Vec<Map<String, Value>> {
    let matrix = &job["strategy"]["matrix"];
    let axes =
        matrix.as_object().into_iter().flatten().filter(|(name, _)| !["include", "exclude"].contains(&name.as_str()));
    let axes: Vec<(&String, &Vec<Value>)> =
        axes.filter_map(|(name, values)| Some((name, values.as_array()?))).collect();
    let rows_of = |key| json::list_member(matrix, key).iter().filter_map(Value::as_object);
    let mut rows = if axes.is_empty() { Vec::new() } else { product(&axes) };
    rows.retain(|row| !rows_of("exclude").any(|out| out.iter().all(|(name, value)| row.get(name) == Some(value))));
    let original = rows.len();
    for extra in rows_of("include") {
        let fits = |row: &&mut Map<String, Value>| {
            axes.iter().all(|(name, _)| extra.get(*name).is_none_or(|value| row[*name] == *value))
        };
        if rows[..original].iter_mut().filter(fits).map(|row| row.extend(extra.clone())).count() == 0 {
            rows.push(extra.clone());
        }
    }
    if rows.is_empty() {
        rows.push(Map::new());
    }

    let used = [step, &job["env"], &job["environment"], &workflow["env"]].map(Value::to_string).concat();
    let inputs = workflow["on"]["workflow_dispatch"]["inputs"].as_object().into_iter().flatten();
    let inputs = inputs.filter(|(name, _)| used.contains(&format!("inputs.{name}")));
    let inputs =
        product(&inputs.filter_map(|(name, input)| Some((name, input["options"].as_array()?))).collect::<Vec<_>>());
    let mix = |row: &Map<String, Value>, inputs: &Map<String, Value>| {
        Map::from_iter([("matrix".to_owned(), row.clone().into()), ("inputs".to_owned(), inputs.clone().into())])
    };
    rows.iter().flat_map(|row| inputs.iter().map(|inputs| mix(row, inputs))).take(MOST_JOBS).collect()
}

fn product(axes: &[(&String, &Vec<Value>)]) -> Vec<Map<String, Value>> {
    axes.iter().fold(vec![Map::new()], |rows, (name, values)| {
        let with = |row: &Map<String, Value>, value: &Value| {
            row.clone().into_iter().chain([(name.to_string(), value.clone())]).collect()
        };
        rows.iter().flat_map(|row| values.iter().map(|value| with(row, value))).take(MOST_JOBS).collect()
    })
}
