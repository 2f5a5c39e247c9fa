//! What each command does, once its arguments are read.

pub mod affected;
pub mod check;
pub mod doctor;
pub mod explain;
pub mod health;
pub mod init;
pub mod output;
pub mod previewer;
mod pricing;
pub mod report;
pub mod resources;
pub mod sarif;
pub mod selection;
mod session;
pub mod settings;

pub use self::session::Session;
use crate::{
    config::{Presentation, ShownValues},
    gate::Policy,
    plan::Outcome,
    risk,
};

/// Readies the risks in a result for the gate, whether the result is fresh or saved.
fn complete_risks(outcome: &mut Outcome, policy: &Policy, presentation: &Presentation) {
    let Outcome::Evaluated(evidence) = outcome else { return };
    risk::saved::add_missing_risks(&mut evidence.plan, &policy.value_checks());
    // The findings and the headline quote the risks.
    if presentation.values == Some(ShownValues::None) {
        evidence.plan.hide_values_of_risks();
    }
}
