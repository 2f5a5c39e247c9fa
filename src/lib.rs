//! A pull-request check for Azure deployment stacks. Its interface is the command line, and `docs/architecture.md`
//! describes the inside.

mod azure;
mod bicep;
mod catalog;
mod change;
mod cli;
mod commands;
mod compare;
mod compile;
mod config;
mod cost;
#[doc(hidden)]
pub mod definitions;
mod expand;
mod gate;
mod host;
mod http;
mod plan;
mod preview;
mod redact;
mod repo;
mod report;
mod risk;
mod runner;
mod select;
mod stack;
mod system;
mod text;
mod trace;

pub use cli::main;
