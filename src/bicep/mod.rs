//! What Bicep files read and declare, worked out without the compiler.
//!
//! Paths are `/`-separated, normalised and relative to the repository's root.

mod arm;
mod config;
mod constants;
mod declarations;
mod disk;
mod graph;
mod inputs;
mod lexer;
mod outline;
mod paths;
mod pattern;
mod scan;
mod summary;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;

pub use declarations::Declarations;
pub use graph::{Graph, using_target};
pub use inputs::{Inputs, Variable};
pub use summary::summary;
pub use survey::Location;

/// Why something at a line of a file can't be followed. It never quotes the file.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Problem {
    line: usize,
    why: String,
}

impl Problem {
    fn new(line: usize, why: impl Into<String>) -> Self {
        let why = why.into();
        Self { line, why }
    }
}
