//! What the report tells besides the judgement.

use super::Check;
use crate::{
    change::Event,
    report::{Circumstances, StackCircumstances},
    run::{Output, Project, Selected, Selection, approvals::APPROVE_BY_FLAG},
    select::Cause,
};

impl Check<'_> {
    pub(super) fn circumstances(
        &self,
        project: &Project,
        selection: &Selection,
        notices: &[String],
        output: &Output,
    ) -> Circumstances {
        let stack = |selected: &Selected| StackCircumstances {
            environment: selected.stack.environment.clone(),
            because: selected.causes.iter().map(Cause::describe).collect(),
            changed_files: selected
                .causes
                .iter()
                .filter(|cause| matches!(cause, Cause::File(_)))
                .map(Cause::describe)
                .collect(),
        };
        let (commit, instruction) = match &self.context.event {
            Event::PullRequest { head, .. } => (
                Some(head.clone()),
                self.session.host(self.context.origin.as_ref()).ok().map(|host| host.approval_instruction()),
            ),
            Event::MergeGroup { head, .. } => (
                Some(head.clone()),
                Some("If this is intended, run the pull request's own check again, and have it approved there."),
            ),
            _ => (project.checkout.git.as_ref().and_then(|git| git.head.clone()), Some(APPROVE_BY_FLAG)),
        };
        Circumstances {
            stacks: selection.stacks.iter().map(stack).collect(),
            notices: notices.iter().map(|notice| self.session.redacted(notice)).collect(),
            commit,
            base_commit: selection.base.clone(),
            run_url: self.context.run_url.clone(),
            whole_report: output.whole_report(),
            approval_instruction: instruction
                .unwrap_or("If this is intended, a maintainer can comment `{command}`.")
                .to_owned(),
        }
    }
}
