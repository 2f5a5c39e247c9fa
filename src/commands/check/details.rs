//! Collects what the report tells besides the judgement.

use std::collections::BTreeSet;

use super::{Check, approvals::APPROVE_BY_FLAG};
use crate::{
    change::Event,
    commands::{output::Output, selection::SelectedChange},
    gate::WithoutAzure,
    preview::PreviewedStack,
    repo::Project,
    report::{RunDetails, StackDetails},
    select::Cause,
};

impl Check<'_> {
    /// `refusals` say why approvals did not count.
    pub(super) fn report_details(
        &self,
        project: &Project,
        change: &SelectedChange,
        stacks: &[PreviewedStack],
        refusals: Vec<String>,
        output: &Output,
    ) -> RunDetails {
        let mut notices = change.selection.notices.clone();
        notices.extend(stacks.iter().filter_map(|stack| stack.note.clone()).collect::<BTreeSet<_>>());
        let advice = self.context.missing_secrets_advice.as_ref();
        if !stacks.iter().any(fails_for_lack_of_secrets)
            && stacks.iter().any(|stack| stack.outcome.evidence().is_none())
        {
            // A variable that a template lacks may have been a secret too.
            notices.extend(advice.cloned());
        }
        notices.extend(refusals);

        let commit = match &self.context.event {
            Event::PullRequest { head, .. } | Event::MergeGroup { head, .. } => Some(head.clone()),
            _ => project.checkout.git.as_ref().and_then(|git| git.head.clone()),
        };
        RunDetails {
            stacks: stacks
                .iter()
                .map(|stack| (stack.selected.stack.key.clone(), stack_details(stack, advice)))
                .collect(),
            notices: notices.iter().map(|notice| self.session.secrets.redact(notice)).collect(),
            commit,
            base_commit: change.base_commit.clone(),
            run_url: self.context.run_url.clone(),
            whole_report: output.where_the_whole_report_is(),
            names_approvers: self.context.event.is_proposal(),
            approval_instruction: self.approval_instruction().to_owned(),
        }
    }

    fn approval_instruction(&self) -> &'static str {
        match &self.context.event {
            Event::PullRequest { .. } => match self.host.host() {
                Ok(host) => host.approval_instruction(),
                Err(_) => "If this is intended, a maintainer can comment `{command}`.",
            },
            Event::MergeGroup { .. } => {
                "If this is intended, run the pull request's own check again, and have it approved there."
            }
            _ => APPROVE_BY_FLAG,
        }
    }
}

fn stack_details(previewed: &PreviewedStack, missing_secrets_advice: Option<&String>) -> StackDetails {
    let causes = &previewed.selected.causes;
    StackDetails {
        environment: previewed.selected.stack.environment.clone(),
        because: causes.iter().map(Cause::describe).collect(),
        changed_files: causes.iter().filter(|cause| matches!(cause, Cause::File(_))).map(Cause::describe).collect(),
        error_place: previewed.error_place.clone(),
        cause_behind_error: missing_secrets_advice.filter(|_| fails_for_lack_of_secrets(previewed)).cloned(),
    }
}

/// This is only asked in a run from which the secrets are withheld. An error with a line is the author's own to fix.
fn fails_for_lack_of_secrets(stack: &PreviewedStack) -> bool {
    let judged = stack.to_judge();
    let needs_azure = judged.policy.without_azure() == WithoutAzure::Incomplete;
    judged.missing_credentials().is_some()
        || (needs_azure && stack.outcome.evidence().is_none() && stack.error_place.is_none())
}
