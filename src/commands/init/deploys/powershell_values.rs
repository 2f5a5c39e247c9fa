//! Evaluates PowerShell's terms and simple expressions. A text, a list and a hash table are the JSON values of that kind.

use serde_json::{Map, Value};

use super::{
    expression::{truth, value_at},
    powershell::PowerShell,
    powershell_syntax::{inside, length_of_piece, statements},
    reader::{Reader, as_text, value_within_limit, within_limit},
    unknown::{self, Source},
};

const LONGEST_LIST: usize = 1024;

/// The arguments of a cmdlet, a function or a script.
#[derive(Clone, Default)]
pub struct Arguments {
    /// The names have no dash. A switch has the value true.
    pub named: Map<String, Value>,
    pub positional: Vec<Value>,
}

impl Arguments {
    pub fn from_words(words: &[String]) -> Self {
        let mut arguments = Self::default();
        let mut open_name = None;
        for word in words {
            arguments.add(&mut open_name, word.starts_with('-').then_some(word.as_str()), word.as_str().into());
        }
        arguments
    }

    /// `flag` is set for a word that starts with a dash and has no quotes. `open_name` waits for its value.
    fn add(&mut self, open_name: &mut Option<String>, flag: Option<&str>, value: Value) {
        if let Some(flag) = flag {
            let name = flag.trim_matches(['-', ':']).to_owned();
            self.named.insert(name.clone(), true.into());
            *open_name = Some(name);
        } else if let Some(name) = open_name.take() {
            self.named.insert(name, value);
        } else {
            self.positional.push(value);
        }
    }

    /// Removes and returns the first of these arguments that is given.
    pub fn take(&mut self, names: &[&str]) -> Option<Value> {
        let key = self.named.keys().find(|key| names.iter().any(|name| name.eq_ignore_ascii_case(key)))?.clone();
        self.named.shift_remove(&key)
    }

    /// Returns a named argument, or else the next positional one.
    pub fn take_text(&mut self, names: &[&str]) -> String {
        let value = self.take(names).or_else(|| (!self.positional.is_empty()).then(|| self.positional.remove(0)));
        as_text(&value.unwrap_or_default())
    }
}

impl PowerShell {
    pub fn arguments(&mut self, reader: &mut Reader, terms: &[&str]) -> Arguments {
        let mut arguments = Arguments::default();
        let mut open_name = None;
        for group in terms.chunk_by(|one, next| *one == "," || *next == ",") {
            let term = group[0];
            if let Some(name) = splatted_name(term) {
                arguments.named.extend(self.variable(reader, name).as_object().cloned().unwrap_or_default());
                open_name = None;
            } else if term.starts_with('-') {
                let (flag, value) = term.split_once(':').unwrap_or((term, ""));
                arguments.add(&mut open_name, Some(flag), Value::Null);
                if !value.is_empty() {
                    arguments.add(&mut open_name, None, self.term(reader, value));
                }
            } else {
                arguments.add(&mut open_name, None, self.list_or_item(reader, group));
            }
        }
        arguments
    }

    /// Returns the words that a program such as `az` is given.
    pub fn words(&mut self, reader: &mut Reader, terms: &[&str]) -> Vec<String> {
        let mut words = Vec::new();
        for term in terms.iter().take_while(|term| !term.trim_start_matches(['2', '*']).starts_with('>')) {
            match splatted_name(term).map(|name| self.variable(reader, name)).unwrap_or_else(|| self.term(reader, term))
            {
                Value::Array(items) => words.extend(items.iter().map(as_text)),
                value => words.push(as_text(&value)),
            }
        }
        words
    }

    pub fn expression(&mut self, reader: &mut Reader, terms: &[&str]) -> Value {
        for operators in [&["-or"][..], &["-and"], &["-eq", "-ne", "-in"], &["??"], &["+"], &["-f"]] {
            if let Some(position) = terms.iter().rposition(|term| operators.contains(&term.to_lowercase().as_str())) {
                let left = reader.step(|reader| self.expression(reader, &terms[..position]));
                let right = self.expression(reader, &terms[position + 1..]);
                return apply_operator(reader, &terms[position].to_lowercase(), left, right);
            }
        }
        match terms {
            ["-not" | "!", rest @ ..] => not(&reader.step(|reader| self.expression(reader, rest))),
            _ if terms.len() == 1 || terms.contains(&",") => self.list_or_item(reader, terms),
            _ => unknown::computed("").into(),
        }
    }

    fn list_or_item(&mut self, reader: &mut Reader, terms: &[&str]) -> Value {
        match terms {
            [term] => self.term(reader, term),
            _ => terms.iter().filter(|term| **term != ",").map(|term| self.term(reader, term)).collect(),
        }
    }

    pub fn term(&mut self, reader: &mut Reader, term: &str) -> Value {
        let value = reader.step(|reader| self.term_without_limit(reader, term));
        value_within_limit(value)
    }

    fn term_without_limit(&mut self, reader: &mut Reader, term: &str) -> Value {
        let sign_length = usize::from(term.starts_with("@(") || term.starts_with("@{"));
        let (first, rest) = term.split_at(sign_length + length_of_piece(&term[sign_length..]));
        let value = if term.starts_with('!') {
            return not(&self.term(reader, rest));
        } else if term.starts_with('[') {
            return if rest.is_empty() || rest.starts_with("::") {
                unknown::computed("").into()
            } else {
                self.term(reader, rest)
            };
        } else if term.starts_with('\'') {
            return self.text(reader, term).into();
        } else if first.starts_with("@{") {
            self.hash_table(reader, inside(first))
        } else if first.starts_with("@(") {
            let values =
                statements(inside(first)).iter().map(|terms| self.run_statement(reader, terms)).collect::<Vec<_>>();
            values.into_iter().flat_map(as_list).take(LONGEST_LIST).collect()
        } else if first.starts_with('(') || first.starts_with("$(") {
            self.run(reader, inside(first))
        } else if term.starts_with('$') {
            let (name, rest) = split_variable(term);
            let value = self.variable(reader, name);
            return self.with_accessors(reader, value, rest);
        } else {
            return self.text(reader, term).into();
        };
        self.with_accessors(reader, value, rest)
    }

    /// Follows `.Name` and `['name']`. Any other text is part of an argument, as in `$folder/main.bicep`.
    fn with_accessors(&mut self, reader: &mut Reader, mut value: Value, mut rest: &str) -> Value {
        while !rest.is_empty() {
            let (key, after) = if rest.starts_with('[') {
                let (index, after) = rest.split_at(length_of_piece(rest));
                (as_text(&self.run(reader, inside(index))), after)
            } else if let Some(member) = rest.strip_prefix('.') {
                let (name, after) =
                    member.split_at(member.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(member.len()));
                (name.to_owned(), after)
            } else {
                return (as_text(&value) + &self.text(reader, rest)).into();
            };
            let is_call = after.starts_with('(');
            let is_each_run = unknown::all_in(&as_text(&value)).iter().any(|it| it.source == Source::EachRun);
            value = match key.to_lowercase().as_str() {
                "tolower" => unknown::change_case(&as_text(&value), str::to_lowercase).into(),
                "toupper" => unknown::change_case(&as_text(&value), str::to_uppercase).into(),
                "trim" | "tostring" | "path" | "fullname" if value.is_string() => value,
                _ if is_each_run && value.is_string() => value,
                _ if is_call => unknown::computed("").into(),
                _ => value_at(&value, &[key]),
            };
            rest = &after[if is_call { length_of_piece(after) } else { 0 }..];
        }
        value
    }

    fn hash_table(&mut self, reader: &mut Reader, entries: &str) -> Value {
        let mut table = Map::new();
        for terms in statements(entries) {
            let entry = terms.join(" ");
            if let Some((name, value)) = entry.split_once('=') {
                table.insert(name.trim().trim_matches(['\'', '"']).to_owned(), self.run(reader, value));
            }
        }
        table.into()
    }

    /// Evaluates a quoted text or a bare word, with the variables in it.
    fn text(&mut self, reader: &mut Reader, written: &str) -> String {
        let mut text = String::new();
        let mut is_in_quotes = false;
        let mut rest = written;
        while let Some(c) = rest.chars().next() {
            let mut length = c.len_utf8();
            match c {
                '"' => is_in_quotes = !is_in_quotes,
                '\'' if !is_in_quotes => {
                    length = length_of_piece(rest);
                    text += inside(&rest[..length]);
                }
                '`' => {
                    length = length_of_piece(rest);
                    text += &rest[1..length].replace('n', "\n");
                }
                '$' if rest.starts_with("$(") => {
                    length = length_of_piece(rest);
                    text += &as_text(&self.run(reader, inside(&rest[..length])));
                }
                '$' if !split_variable(rest).0.is_empty() => {
                    let (name, after) = split_variable(rest);
                    text += &within_limit(as_text(&self.variable(reader, name)));
                    length = rest.len() - after.len();
                }
                _ => text.push(c),
            }
            rest = &rest[length..];
        }
        text
    }
}

/// Takes a text that starts with `$`. Returns the variable's name, which may start with `env:`, and the text after it.
pub fn split_variable(text: &str) -> (&str, &str) {
    if let Some((name, rest)) = text.strip_prefix("${").and_then(|inner| inner.split_once('}')) {
        return (name, rest);
    }
    let text = &text[1..];
    let length_of_name = |text: &str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let (first, rest) = text.split_at(length_of_name(text));
    match rest.strip_prefix(':') {
        Some(name) if first.eq_ignore_ascii_case("env") => text.split_at(first.len() + 1 + length_of_name(name)),
        Some(name) if ["script", "global"].contains(&first.to_lowercase().as_str()) => {
            name.split_at(length_of_name(name))
        }
        _ => (first, rest),
    }
}

fn splatted_name(term: &str) -> Option<&str> {
    term.strip_prefix('@').filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

pub fn as_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        other => vec![other],
    }
}

/// A variable that nothing sets is false, and any other unknown may be either.
pub fn is_true(value: &Value) -> Option<bool> {
    let is_unset = unknown::only(&as_text(value)).is_some_and(|it| it.source == Source::Unset);
    if is_unset { Some(false) } else { truth(value) }
}

fn not(value: &Value) -> Value {
    is_true(value).map_or_else(|| unknown::computed("").into(), |truth| (!truth).into())
}

pub fn apply_operator(reader: &mut Reader, operator: &str, left: Value, right: Value) -> Value {
    let (left_text, right_text) = (as_text(&left), as_text(&right));
    // Whether a command gave anything is not known, so both branches are read.
    let is_open = |text: &str| unknown::only(text).is_some_and(|it| it.source == Source::Computed);
    let asks_for_result = (left.is_null() && is_open(&right_text)) || (right.is_null() && is_open(&left_text));
    match (operator, left, right) {
        ("-eq" | "-ne", ..) if asks_for_result => unknown::computed("").into(),
        ("-eq" | "-ne", ..) => (reader.are_equal(&left_text, &right_text) == (operator == "-eq")).into(),
        ("-in", _, right) => as_list(right).iter().any(|item| reader.are_equal(&left_text, &as_text(item))).into(),
        ("-or" | "-and", left, right) => {
            let deciding = Some(operator == "-or");
            if is_true(&left) == deciding || (is_true(&left).is_none() && is_true(&right) != deciding) {
                left
            } else {
                right
            }
        }
        ("??", ..) => unknown::or_default(&left_text, &right_text).into(),
        ("-f", _, right) => {
            let values = as_list(right).into_iter().enumerate();
            values
                .fold(left_text, |text, (index, it)| within_limit(text.replace(&format!("{{{index}}}"), &as_text(&it))))
                .into()
        }
        (_, Value::Object(mut table), Value::Object(more)) => {
            table.extend(more);
            table.into()
        }
        (_, Value::Array(items), right) => items.into_iter().chain(as_list(right)).take(LONGEST_LIST).collect(),
        _ => (left_text + &right_text).into(),
    }
}
