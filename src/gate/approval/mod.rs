//! Approvals: the code that stands for what is blocked, the command that gives it, who may give it, and what it clears.

mod approvers;
mod clearing;
mod code;
mod command;
mod eligibility;

pub use self::{
    approvers::{Approvers, ApproversByStack},
    clearing::{Approval, ApprovalSource, Clearance, Requirement},
    code::{BlockedItem, BlockedSet},
    command::{COMMAND, codes_in, is_attempted_in},
    eligibility::{ApproverFacts, Eligibility, Person},
};
