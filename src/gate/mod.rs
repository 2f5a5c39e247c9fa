//! The gate decides the verdict. It is a pure function of the previews, the policy and the approvals.
//!
//! [`judge`] first works out what each stack would lose (`losses.rs`), and then runs every rule in `rules/`.

mod advice;
pub mod approval;
mod finding;
mod input;
mod judgement;
mod losses;
mod other_stacks;
mod own_check;
mod partly_known;
mod pattern;
mod phrases;
mod policy;
mod potential;
mod protection;
pub mod risks;
pub mod rules;

pub use self::{
    finding::{Finding, Level},
    input::{CostFacts, DroppedStack, ExternalResult, RunFacts, StackToJudge},
    judgement::{JudgedStack, Judgement, Verdict, judge},
    losses::{Loss, LossCause, LossKind, find_losses},
    own_check::OwnCheck,
    pattern::{MatchTarget, ResourcePattern},
    policy::{Policy, PotentialDeletes, SettingChange, WithoutAzure},
    protection::record_matches_of_secret_names,
    risks::RiskInResource,
};
