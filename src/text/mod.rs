//! Holds small helpers that read or write text. None of them does any I/O.

pub mod choice;
pub mod duration;
pub mod escape;
pub mod expression;
pub mod file_placeholders;
pub mod json;
pub mod pattern;
pub mod placeholders;
pub mod property_path;
pub mod repo_path;
pub mod values;
pub mod wording;
pub mod yaml;
