//! Marks the parts of a text that the repository's files don't state.
//!
//! A mark is a few letters between two characters that Unicode leaves to a program's own use. It has no space, quote or
//! brace, so it passes through a shell's quoting and through YAML as one plain word.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::wording::words;

const START: char = '\u{e000}';
const END: char = '\u{e001}';
/// This stands for the absolute path of the checkout.
pub const ROOT: &str = "\u{e002}";

static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\u{e000}([a-z])([0-9a-f]*)_([0-9a-f]*)\u{e001}").expect("the pattern is valid"));

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    /// A variable of the repository or of an environment on GitHub.
    Variable,
    Secret,
    /// A variable from a group or from the pipeline's settings, which may be a secret.
    PipelineVariable,
    /// An input, or the result of a command.
    Computed,
    /// A script reads this variable, and no file sets it.
    Unset,
    /// A run's number or the time.
    EachRun,
}

const SOURCES: [(Source, &str); 6] = [
    (Source::Variable, "v"),
    (Source::Secret, "s"),
    (Source::PipelineVariable, "p"),
    (Source::Computed, "c"),
    (Source::Unset, "u"),
    (Source::EachRun, "r"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Unknown {
    pub source: Source,
    pub name: String,
    /// The value that applies when the variable is not set. It is empty when there is none.
    pub default: String,
}

impl Unknown {
    pub fn mark(&self) -> String {
        let letter = SOURCES.iter().find(|(source, _)| *source == self.source).map_or("c", |(_, letter)| letter);
        format!("{START}{letter}{}_{}{END}", hex::encode(&self.name), hex::encode(&self.default))
    }

    /// No one can set a variable to this ahead of the run.
    pub fn is_made_by_run(&self) -> bool {
        matches!(self.source, Source::Computed | Source::Unset | Source::EachRun)
    }

    fn from_match(found: &regex::Captures) -> Self {
        let source = SOURCES.iter().find(|(_, letter)| **letter == found[1]).map_or(Source::Computed, |it| it.0);
        let decode = |text: &str| String::from_utf8_lossy(&hex::decode(text).unwrap_or_default()).into_owned();
        Self { source, name: decode(&found[2]), default: decode(&found[3]) }
    }
}

pub fn mark(source: Source, name: &str) -> String {
    Unknown { source, name: name.to_owned(), default: String::new() }.mark()
}

pub fn computed(name: &str) -> String {
    mark(Source::Computed, name)
}

pub fn is_in(text: &str) -> bool {
    text.contains(START)
}

pub fn all_in(text: &str) -> Vec<Unknown> {
    MARK.captures_iter(text).map(|found| Unknown::from_match(&found)).collect()
}

/// Returns the unknown if the text is one mark and nothing else.
pub fn only(text: &str) -> Option<Unknown> {
    MARK.captures(text).filter(|found| &found[0] == text).map(|found| Unknown::from_match(&found))
}

/// Rewrites each mark and each piece of text between the marks.
pub fn rewrite(text: &str, mut for_mark: impl FnMut(Unknown) -> String, for_text: impl Fn(&str) -> String) -> String {
    let mut rewritten = String::new();
    let mut copied_up_to = 0;
    for found in MARK.captures_iter(text) {
        rewritten += &for_text(&text[copied_up_to..found.get_match().start()]);
        rewritten += &for_mark(Unknown::from_match(&found));
        copied_up_to = found.get_match().end();
    }
    rewritten + &for_text(&text[copied_up_to..])
}

pub fn replace(text: &str, for_mark: impl FnMut(Unknown) -> String) -> String {
    rewrite(text, for_mark, str::to_owned)
}

/// Whether the marks in `text` can have values that make it `other`.
pub fn may_be(text: &str, other: &str) -> bool {
    let pattern = rewrite(text, |_| ".*".to_owned(), regex::escape);
    Regex::new(&format!("(?i)^{pattern}$")).is_ok_and(|pattern| pattern.is_match(other))
}

/// Changes the letter case of what is known.
pub fn change_case(text: &str, change: fn(&str) -> String) -> String {
    rewrite(text, |unknown| unknown.mark(), change)
}

/// Returns `value`, or `default` where that is empty. A variable keeps the default for the case that it is not set.
pub fn or_default(value: &str, default: &str) -> String {
    match only(value) {
        Some(unknown) if unknown.source == Source::Unset => default.to_owned(),
        Some(unknown) if matches!(unknown.source, Source::Variable | Source::PipelineVariable) && !is_in(default) => {
            Unknown { default: default.to_owned(), ..unknown }.mark()
        }
        _ if value.is_empty() => default.to_owned(),
        _ => value.to_owned(),
    }
}

/// A command's result is best named after the variable that holds it.
pub fn named_after(variable: &str, value: String) -> String {
    match only(&value) {
        Some(unknown) if unknown.name.is_empty() => mark(unknown.source, variable),
        _ => value,
    }
}

/// Stands for something that is worked out from `text`. What is made from a secret is one too.
pub fn derived_from(text: &str, name: &str) -> String {
    let has_secret = all_in(text).iter().any(|it| it.source == Source::Secret);
    mark(if has_secret { Source::Secret } else { Source::Computed }, name)
}

/// Writes the text for a message.
pub fn shown(text: &str) -> String {
    replace(&text.replace(&format!("{ROOT}/"), ""), |unknown| format!("{{{}}}", unknown.name))
}

/// Turns `Production EU` into `PRODUCTION_EU`.
pub fn variable_name(text: &str) -> String {
    let name = words(text).filter(|word| word.is_ascii()).collect::<Vec<_>>().join("_").to_uppercase();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("VALUE_{name}").trim_end_matches('_').to_owned()
    }
}
