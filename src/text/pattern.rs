//! Compiles the regular expressions that are written in the source.

use regex::Regex;

/// Panics if the pattern is not valid, so it is not for a pattern that a user wrote.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
