//! The rules. Each has one file, with its id, its default level, its page and its check.
//!
//! To add a rule, copy one of those files, add its name to the list below, and run `cargo xtask generate`.

mod context;
mod rule;

pub use self::{
    context::{EvaluatedStack, WholeRun},
    rule::{Check, Page, Rule, RuleId},
};

/// What the file of nearly every rule needs.
mod prelude {
    pub use super::{Check, EvaluatedStack, Page, Rule, WholeRun};
    pub use crate::{
        gate::{
            Level, Loss, LossCause, LossKind, StackToJudge,
            advice::cause_and_remedy,
            finding::{Draft, Subject},
            phrases::*,
            risks,
        },
        plan::{Effect, RiskKind},
        text::wording::{counted, joined, listed, quoted},
    };
}

macro_rules! declare_rules {
    ($($module:ident,)+) => {
        $(pub mod $module;)+
        pub static ALL: &[&Rule] = &[$(&$module::RULE),+];
    };
}

// A report lists the findings of one level in this order, and its headline names the first that blocks.
declare_rules! {
    max_deletes,
    max_total_deletes,
    max_delete_percent,
    max_detaches,
    protect,
    stack_missing,
    deny_weakened,
    cross_stack_delete,
    output_removed,
    max_cost_increase,
    unknown_change,
    privileged_access,
    public_exposure,
    deploy_will_fail,
    security_weakened,
    resilience_reduced,
    setting_removed,
    external,
    still_used,
    group_contents,
    data_loss,
    inline_delete,
    unreported_delete,
    orphaned,
    left_behind,
    stack_removed,
    delete_will_fail,
    settings_changed,
    record_mismatch,
    unpredictable,
    gate_changed,
    unsupported_setup,
    unset_variable,
    placeholder,
    bicep_version,
    unread_file,
    unprotected_group,
    implicit_resources,
}
