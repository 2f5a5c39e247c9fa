//! The public report, its formats, and fitting it to a size.

mod build;
mod diff;
mod fit;
mod fold;
mod headline;
mod helpers;
pub mod html;
mod layout;
mod markdown;
pub mod model;
mod pending;
mod rows;
pub mod terminal;

pub use self::{
    build::{Circumstances, StackCircumstances, build},
    markdown::Templates,
    model::Report,
};
use crate::{escape, redact::Redacted, wording::shortened};

/// Takes the place of an earlier verdict when a run fails before it has one.
pub fn failure_markdown(cause: &Redacted<String>) -> String {
    format!("## ❓ Incomplete: whatif-gate could not run\n\n{}\n", escape::fence("text", &shortened(cause, 4000)))
}
