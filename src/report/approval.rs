//! Tells who has approved a run, or how it can be approved and by whom.

use super::model;
use crate::{
    gate::{
        Judgement, Verdict,
        approval::{COMMAND, Requirement},
    },
    text::wording::{listed, quoted},
};

/// An incomplete run offers no approval, because it has not seen all that an approver would be agreeing to.
pub fn of(judgement: &Judgement, how_to_approve: &str, names_approvers: bool) -> Option<model::Approval> {
    let blocked = judgement.blocked_set();
    if blocked.is_empty() || judgement.verdict() == Verdict::Incomplete {
        return None;
    }

    let mut approvers = Vec::new();
    for given in &judgement.clearance.cleared_by {
        let name = given.approver_name();
        approvers.push(model::Approver { name, pull_request: given.source.other_pull_request() });
    }
    approvers.dedup();
    let approved = !approvers.is_empty();

    let code = blocked.code();
    let command = format!("{COMMAND} {code}");
    let requirements = &judgement.clearance.requirements;
    let mut sentences = Vec::new();
    if !approved {
        let has_a_list = requirements.iter().any(|requirement| !requirement.approvers.names.is_empty());
        if names_approvers && (has_a_list || requirements.len() > 1) {
            sentences.extend(requirements.iter().map(sentence_about));
        }
        sentences.push(how_to_approve.replace("{command}", &command).replace("{code}", &code));
    }
    let required = requirements.iter().map(|requirement| model::RequiredApproval {
        stacks: requirement.stack_keys.iter().filter(|key| !key.is_empty()).cloned().collect(),
        from: requirement.approvers.names.clone(),
        given_by: requirement.given_by.iter().cloned().collect(),
    });
    Some(model::Approval {
        command,
        code,
        instruction: sentences.join(" "),
        approved,
        approvers,
        required: required.collect(),
    })
}

fn sentence_about(requirement: &Requirement) -> String {
    let keys: Vec<&String> = requirement.stack_keys.iter().filter(|key| !key.is_empty()).collect();
    let what = if keys.is_empty() { "the run as a whole".to_owned() } else { listed(keys) };
    if !requirement.given_by.is_empty() {
        return format!("For {what}, {} has approved.", listed(&requirement.given_by));
    }
    let names: Vec<String> = requirement.approvers.names.iter().map(quoted).collect();
    let who = if names.is_empty() { "any maintainer".to_owned() } else { names.join(" or ") };
    format!("For {what}, {who} must approve.")
}

pub fn notices_about_merged_approvals(judgement: &Judgement) -> Vec<String> {
    let mut notices = Vec::new();
    for (number, names) in &judgement.clearance.approved_in_merged {
        let what =
            if names.is_empty() { "A blocked change".to_owned() } else { format!("The loss of {}", listed(names)) };
        notices.push(format!(
            "{what} comes from pull request {number}, which was approved and merged, and is not deployed yet."
        ));
    }
    notices
}
