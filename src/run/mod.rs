//! The order of the stages, and running stacks side by side. Only this folder knows them all.

mod approvals;
mod check;
mod checkout;
mod commit_files;
mod from_files;
mod links;
mod output;
mod preview;
mod project;
mod publish;
mod saved;
mod selection;
mod session;

use self::output::Output;
pub use self::{
    check::{Check, RunOptions},
    checkout::Checkout,
    from_files::judge_files,
    output::{OutFolder, OutputOptions},
    preview::{Failure, Prepared, compile, prepare, twins_among, within},
    project::{Project, default_config},
    selection::{Selected, Selection, SelectionOptions, find_stack, named_stacks, select, stacks_in},
    session::Session,
};
