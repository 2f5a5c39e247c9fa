//! Stands in for the values that only Azure knows.
//!
//! A *symbol* is a piece of text between two characters that Unicode reserves for a program's own use. It has a hash
//! of the expression that it stands for, so two symbols are equal when their reduced expressions are. Because a symbol
//! is text, it can sit inside a longer text: a name such as `st` followed by a symbol keeps its literal start. A text
//! that is nothing but symbols may stand for a value of any type.

use sha2::{Digest, Sha256};

use crate::plan::UNKNOWN_PART_START;

const START: char = '\u{fdd0}';
const END: char = '\u{fdd1}';
/// One letter tells the shape, and one the [`Origin`].
const MARKS_LENGTH: usize = 2;
const HASH_LENGTH: usize = 24;
const LONGEST_LABEL: usize = 80;

/// A report shows this in the place of a symbol.
pub const UNKNOWN: &str = "(unknown)";

/// What is known about a symbol's value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// It is text that is not empty and has no slash, like a region or a GUID.
    Name,
    Anything,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part<'a> {
    Literal(&'a str),
    /// This has the whole symbol, with the characters around it.
    Symbol(&'a str),
}

/// What a symbol passes on to every symbol that is made from it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Origin {
    differs_each_deploy: bool,
    is_secret: bool,
}

const ORIGIN_LETTERS: [(char, Origin); 4] = [
    ('s', Origin { differs_each_deploy: false, is_secret: false }),
    ('d', Origin { differs_each_deploy: true, is_secret: false }),
    ('k', Origin { differs_each_deploy: false, is_secret: true }),
    ('b', Origin { differs_each_deploy: true, is_secret: true }),
];

impl Origin {
    fn of_symbols_in(text: &str) -> Self {
        let mut origin = Self::default();
        if !is_in(text) {
            return origin;
        }
        for letter in text.split(START).skip(1).filter_map(|symbol| symbol.chars().nth(1)) {
            if let Some((_, own)) = ORIGIN_LETTERS.iter().find(|(own_letter, _)| *own_letter == letter) {
                origin.differs_each_deploy |= own.differs_each_deploy;
                origin.is_secret |= own.is_secret;
            }
        }
        origin
    }
}

/// `expression` must be the same for the same value. `label` only tells a reader where the value comes from.
pub fn new(shape: Shape, expression: &str, label: &str) -> String {
    write(shape, Origin::of_symbols_in(expression), expression, label)
}

/// This is for a value such as the time, which each deploy makes anew.
pub fn new_for_each_deploy(shape: Shape, expression: &str, label: &str) -> String {
    write(shape, Origin { differs_each_deploy: true, ..Origin::of_symbols_in(expression) }, expression, label)
}

/// This is for a secret that is not known, or the result of `listKeys` and its relatives, which usually holds one.
pub fn new_secret(expression: &str, label: &str) -> String {
    write(Shape::Anything, Origin { is_secret: true, ..Origin::of_symbols_in(expression) }, expression, label)
}

fn write(shape: Shape, origin: Origin, expression: &str, label: &str) -> String {
    let hash = hex::encode(&Sha256::digest(expression)[..HASH_LENGTH / 2]);
    // The marks are small letters, because ids are put in lower case.
    let shape = if shape == Shape::Name { 'n' } else { 'a' };
    let origin = ORIGIN_LETTERS.iter().find(|(_, own)| *own == origin).map_or('s', |(letter, _)| *letter);
    // An id is split at its slashes, also by code that knows nothing of symbols.
    let label: String = label.chars().filter(|c| !['/', START, END].contains(c)).take(LONGEST_LABEL).collect();
    format!("{START}{shape}{origin}{hash}{label}{END}")
}

pub fn differs_each_deploy(text: &str) -> bool {
    Origin::of_symbols_in(text).differs_each_deploy
}

pub fn is_secret(text: &str) -> bool {
    Origin::of_symbols_in(text).is_secret
}

pub fn is_in(text: &str) -> bool {
    !text.is_ascii() && text.contains(START)
}

pub fn parts(text: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(START) {
        let end = rest[start..].find(END).map_or(rest.len(), |end| start + end + END.len_utf8());
        if start > 0 {
            parts.push(Part::Literal(&rest[..start]));
        }
        parts.push(Part::Symbol(&rest[start..end]));
        rest = &rest[end..];
    }
    if !rest.is_empty() {
        parts.push(Part::Literal(rest));
    }
    parts
}

pub fn shape_of(symbol: &str) -> Shape {
    if symbol.trim_start_matches(START).starts_with('n') { Shape::Name } else { Shape::Anything }
}

pub fn label_of(symbol: &str) -> &str {
    symbol.trim_matches([START, END]).get(MARKS_LENGTH + HASH_LENGTH..).unwrap_or_default()
}

/// Whether the text is surely text, and surely not empty.
pub fn is_surely_filled(text: &str) -> bool {
    parts(text).iter().any(|part| !matches!(part, Part::Symbol(symbol) if shape_of(symbol) == Shape::Anything))
}

/// Whether no symbol in the text can hide a slash.
pub fn shows_all_slashes(text: &str) -> bool {
    parts(text).iter().all(|part| !matches!(part, Part::Symbol(symbol) if shape_of(symbol) == Shape::Anything))
}

/// Returns the text before the first symbol.
pub fn literal_start(text: &str) -> &str {
    text.split(START).next().unwrap_or_default()
}

/// Returns the text after the last symbol.
pub fn literal_end(text: &str) -> &str {
    match parts(text).last() {
        Some(Part::Literal(literal)) => literal,
        _ => "",
    }
}

pub fn replace_each(text: &str, replacement: impl Fn(&str) -> String) -> String {
    let mut replaced = String::new();
    for part in parts(text) {
        match part {
            Part::Literal(literal) => replaced += literal,
            Part::Symbol(symbol) => replaced += &replacement(symbol),
        }
    }
    replaced
}

/// Writes each symbol as `(unknown)`.
pub fn shown(text: &str) -> String {
    replace_each(text, |_| UNKNOWN.to_owned())
}

/// Writes each symbol as `(unknown: app-identity.principalId)`, where it has such a label.
pub fn shown_with_labels(text: &str) -> String {
    replace_each(text, |symbol| match label_of(symbol) {
        "" => UNKNOWN.to_owned(),
        label => format!("(unknown: {label})"),
    })
}

/// Writes each symbol as `{unknown-HASH}`, so that the text still tells one resource from another.
pub fn as_identity(text: &str) -> String {
    replace_each(text, |symbol| {
        let hash: String =
            symbol.chars().skip(1 + MARKS_LENGTH).take(HASH_LENGTH / 2).filter(char::is_ascii_hexdigit).collect();
        format!("{}{hash}}}", UNKNOWN_PART_START)
    })
}
