//! A pull-request check for Azure deployment stacks. The interface is the command line; see `docs/architecture.md` for the inside.

mod azure;
mod bicep;
mod change;
mod choice;
mod cli;
mod compile;
mod config;
mod doctor;
mod duration;
mod env;
mod escape;
mod exit_code;
mod gate;
mod health;
mod host;
mod http;
mod init;
mod input;
mod json;
mod once_per_key;
mod plan;
mod policy;
mod redact;
mod repo_path;
mod report;
mod run;
mod runner;
mod select;
mod settings;
mod stack;
mod variables;
mod wording;

pub use cli::main;
