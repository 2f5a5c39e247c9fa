//! Chores for whoever works on this repository. Run them as `cargo xtask CHORE`.
//!
//! This is an example target and not a package, because `cargo install --git` refuses a repository with two programs.

mod action;
mod address;
mod commands;
mod config;
mod generate;
mod markdown;
mod options;
mod pipeline;
mod rules;
mod task;

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Write the references, the schema, and the inputs of the action, the task and the pipeline template
    Generate,
    /// Change the project's address on GitHub in every tracked file
    SetAddress {
        #[arg(value_name = "OWNER/REPOSITORY")]
        address: String,
    },
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let edits = match Chore::parse() {
        Chore::Generate => generate::edits(root)?,
        Chore::SetAddress { address } => address::edits(root, &address)?,
    };
    for edit in edits {
        fs::write(root.join(&edit.path), edit.content).with_context(|| format!("cannot write {}", edit.path))?;
        writeln!(std::io::stdout(), "Wrote {}", edit.path)?;
    }
    Ok(())
}

/// The new content of a file, whose path starts at the repository's root.
struct Edit {
    path: String,
    content: String,
}

fn read(root: &Path, path: &str) -> Result<String> {
    fs::read_to_string(root.join(path)).with_context(|| format!("cannot read {path}"))
}
