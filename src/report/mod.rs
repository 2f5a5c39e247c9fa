//! Builds the public report from the gate's judgement, and writes it in each format.

mod approval;
mod build;
mod cost;
mod counts;
mod diff;
mod distinct;
mod fold;
pub mod formats;
mod headline;
mod kind;
mod losses;
pub mod model;
mod offline;
mod pending;
mod review;
mod risks;
mod rows;

pub use self::{
    build::{RunDetails, StackDetails, build},
    model::Report,
};
