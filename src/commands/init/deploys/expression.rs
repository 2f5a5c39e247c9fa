//! Evaluates the `${{ … }}` expressions of GitHub Actions and of Azure Pipelines, which have nearly the same syntax.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{
    reader::{Reader, as_text, value_within_limit, within_limit},
    unknown::{self, Source},
};
use crate::text::json::member;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"'(?:[^']|'')*'|\d[\d.]*|\w[\w-]*|==|!=|&&|\|\||\S").expect("the pattern is valid"));
static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{\{((?:'[^']*'|[^'])*?)\}\}").expect("the pattern is valid"));

/// Gives the value of a path such as `inputs.stage`, which comes as its segments.
pub type Lookup<'a> = &'a dyn Fn(&[String]) -> Value;

/// Fills in each expression in the text. A text that is one expression gives that value, of whatever type.
pub fn fill(reader: &mut Reader, text: &str, lookup: Lookup) -> Value {
    let mut filled = String::new();
    let mut copied_up_to = 0;
    for found in EXPRESSION.captures_iter(text) {
        let value = evaluate(reader, &found[1], lookup);
        if &found[0] == text.trim() {
            return value_within_limit(value);
        }
        filled.extend([&text[copied_up_to..found.get_match().start()], &within_limit(as_text(&value))]);
        copied_up_to = found.get_match().end();
    }
    (filled + &text[copied_up_to..]).into()
}

pub fn evaluate(reader: &mut Reader, expression: &str, lookup: Lookup) -> Value {
    Parser::new(reader, expression, lookup).alternatives()
}

/// Whether a step's condition is false whatever the unknowns in it are.
pub fn is_surely_false(reader: &mut Reader, condition: &str, lookup: Lookup) -> bool {
    let condition = condition.trim().trim_start_matches("${{").trim_end_matches("}}");
    let mut parser = Parser { decides_unknowns: false, ..Parser::new(reader, condition, lookup) };
    truth(&parser.alternatives()) == Some(false)
}

/// Follows `path` into a value. A member of an unknown is unknown too.
pub fn value_at(value: &Value, path: &[String]) -> Value {
    let Some((first, rest)) = path.split_first() else { return value.clone() };
    match value {
        Value::String(text) if unknown::is_in(text) => unknown::derived_from(text, &path[path.len() - 1]).into(),
        Value::Array(items) => {
            value_at(first.parse().ok().and_then(|it: usize| items.get(it)).unwrap_or_default(), rest)
        }
        _ => value_at(member(value, first).unwrap_or_default(), rest),
    }
}

/// Returns `None` for an unknown.
pub fn truth(value: &Value) -> Option<bool> {
    match value {
        Value::Null => Some(false),
        Value::Bool(truth) => Some(*truth),
        Value::String(text) if unknown::only(text).is_some() => None,
        Value::String(text) => Some(!text.is_empty()),
        other => Some(other != 0),
    }
}

/// It evaluates as it parses, and takes what it doesn't understand for an unknown.
struct Parser<'p, 'a> {
    reader: &'p mut Reader<'a>,
    lookup: Lookup<'p>,
    /// The next token is the last one.
    tokens: Vec<&'p str>,
    /// A comparison with an unknown is true or false, as the current reading assumes. Otherwise it is unknown.
    decides_unknowns: bool,
}

impl<'p, 'a> Parser<'p, 'a> {
    fn new(reader: &'p mut Reader<'a>, expression: &'p str, lookup: Lookup<'p>) -> Self {
        let mut tokens: Vec<&str> = TOKEN.find_iter(expression).map(|token| token.as_str()).collect();
        tokens.reverse();
        Self { reader, lookup, tokens, decides_unknowns: true }
    }

    fn take(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn alternatives(&mut self) -> Value {
        let (lookup, decides_unknowns, tokens) = (self.lookup, self.decides_unknowns, std::mem::take(&mut self.tokens));
        let (value, rest) = self.reader.step(|reader| {
            let mut parser = Parser { reader, lookup, tokens: tokens.clone(), decides_unknowns };
            let mut value = parser.conjunction();
            while parser.take("||") {
                value = first_set(value, parser.conjunction());
            }
            (value, parser.tokens.len())
        });
        self.tokens = tokens;
        self.tokens.truncate(rest);
        value
    }

    fn conjunction(&mut self) -> Value {
        let mut value = self.comparison();
        while self.take("&&") {
            let right = self.comparison();
            if truth(&value) == Some(true)
                || (truth(&value).is_none() && (self.decides_unknowns || truth(&right) == Some(false)))
            {
                value = right;
            }
        }
        value
    }

    fn comparison(&mut self) -> Value {
        let left = self.negation();
        if self.take("==") {
            let right = self.negation();
            self.equal(&left, &right)
        } else if self.take("!=") {
            let right = self.negation();
            not(&self.equal(&left, &right))
        } else if self.take("<") || self.take(">") {
            self.take("=");
            self.negation();
            unknown::computed("").into()
        } else {
            left
        }
    }

    fn equal(&mut self, left: &Value, right: &Value) -> Value {
        let (left, right) = (self.reader.assumed(&as_text(left)), self.reader.assumed(&as_text(right)));
        if !self.decides_unknowns && (unknown::is_in(&left) || unknown::is_in(&right)) {
            return unknown::computed("").into();
        }
        self.reader.are_equal(&left, &right).into()
    }

    fn negation(&mut self) -> Value {
        let mut negations = 0;
        while self.take("!") {
            negations += 1;
        }
        (0..negations).fold(self.operand(), |value, _| not(&value))
    }

    fn operand(&mut self) -> Value {
        let Some(token) = self.tokens.pop() else { return Value::Null };
        let value = if let Some(quoted) = token.strip_prefix('\'') {
            quoted.strip_suffix('\'').unwrap_or(quoted).replace("''", "'").into()
        } else if token == "(" {
            let inner = self.alternatives();
            self.take(")");
            inner
        } else if let Ok(literal) = serde_json::from_str::<Value>(&token.to_lowercase()) {
            literal
        } else if self.take("(") {
            let mut arguments = Vec::new();
            while !self.take(")") && !self.tokens.is_empty() {
                arguments.push(self.alternatives());
                self.take(",");
            }
            self.call(&token.to_lowercase(), &arguments)
        } else {
            let path = [vec![token.to_owned()], self.path()].concat();
            return (self.lookup)(&path);
        };
        value_at(&value, &self.path())
    }

    fn path(&mut self) -> Vec<String> {
        let mut path = Vec::new();
        loop {
            if self.take(".") {
                path.extend(self.tokens.pop().map(str::to_owned));
            } else if self.take("[") {
                let index = as_text(&self.alternatives());
                path.push(self.reader.assumed(&index));
                self.take("]");
            } else {
                return path;
            }
        }
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Value {
        let texts: Vec<String> = arguments.iter().map(|argument| self.reader.assumed(&as_text(argument))).collect();
        let is_known = !texts.iter().any(|text| unknown::is_in(text));
        let truths: Vec<Option<bool>> = arguments.iter().map(truth).collect();
        match (function, arguments, texts.as_slice()) {
            ("eq", [left, right], _) => self.equal(left, right),
            ("ne", [left, right], _) => not(&self.equal(left, right)),
            ("not", [value], _) => not(value),
            ("and", ..) if truths.contains(&Some(false)) => false.into(),
            ("or", ..) if truths.contains(&Some(true)) => true.into(),
            ("and" | "or", ..) if !truths.contains(&None) => (function == "and").into(),
            ("in" | "notin", [value, options @ ..], _) => {
                let results: Vec<Value> = options.iter().map(|option| self.equal(value, option)).collect();
                let is_in = self.call("or", &results);
                if function == "in" { is_in } else { not(&is_in) }
            }
            ("iif", [_, yes, no], _) => if truths[0] == Some(false) { no } else { yes }.clone(),
            ("coalesce", ..) => arguments.iter().cloned().reduce(first_set).unwrap_or_default(),
            ("format", _, [template, values @ ..]) => {
                let fill = |text: String, (index, value): (usize, &String)| {
                    within_limit(text.replace(&format!("{{{index}}}"), value))
                };
                values.iter().enumerate().fold(template.clone(), fill).into()
            }
            ("lower", _, [text]) => unknown::change_case(text, str::to_lowercase).into(),
            ("upper", _, [text]) => unknown::change_case(text, str::to_uppercase).into(),
            ("tojson" | "converttojson", _, [text]) => text.clone().into(),
            ("fromjson", _, [text]) => serde_json::from_str(text).unwrap_or_else(|_| text.clone().into()),
            ("replace", _, [text, old, new]) if is_known && !old.is_empty() => {
                within_limit(text.replace(old, new)).into()
            }
            ("split", _, [text, separator]) if is_known => text.split(separator).collect(),
            ("contains" | "containsvalue", _, [text, part]) if is_known => text.contains(part).into(),
            ("startswith", _, [text, part]) if is_known => text.starts_with(part).into(),
            ("endswith", _, [text, part]) if is_known => text.ends_with(part).into(),
            ("counter", ..) => unknown::mark(Source::EachRun, function).into(),
            // What is made from a secret is one too.
            _ => {
                let mut unknowns = texts.iter().flat_map(|text| unknown::all_in(text));
                unknowns.find(|it| it.source == Source::Secret).map_or(unknown::computed(""), |it| it.mark()).into()
            }
        }
    }
}

fn not(value: &Value) -> Value {
    truth(value).map_or_else(|| unknown::computed("").into(), |truth| (!truth).into())
}

fn first_set(first: Value, second: Value) -> Value {
    match truth(&first) {
        Some(true) => first,
        Some(false) => second,
        None if second == true => second,
        None => unknown::or_default(&as_text(&first), &as_text(&second)).into(),
    }
}
