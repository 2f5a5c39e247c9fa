//! What the gate is told of the run apart from its stacks.

use anyhow::ensure;
use futures::future::join_all;

use super::Check;
use crate::{
    config::Stack,
    gate::{RemovedStack, RunFacts},
    plan::Live,
    run::{Selection, within},
    stack::Kind,
};

impl Check<'_> {
    pub(super) async fn facts(&self, selection: &Selection<'_>) -> RunFacts {
        let stacks = selection.removed.iter().filter(|stack| stack.offline.address.kind == Kind::Stack);
        RunFacts {
            removed_stacks: join_all(stacks.map(|stack| self.look_up_removed(stack)))
                .await
                .into_iter()
                .flatten()
                .collect(),
            gate_changes: selection.gate_changes.clone(),
            unread_files: selection.unread_files.clone(),
            problems: selection.problems.iter().map(|problem| self.session.redacted(problem)).collect(),
        }
    }

    /// `None` when Azure has no such stack. A failure to look leaves the warning standing.
    async fn look_up_removed(&self, stack: &Stack) -> Option<RemovedStack> {
        let look_up = async {
            ensure!(self.options.replay_folders().is_empty(), "a replay asks Azure nothing");
            let address = stack.address(&self.session.env, None)?;
            self.session.arm()?.live_stack(&address).await
        };
        let live_resources = match within(self.options.timeout, look_up).await {
            Ok(Live::Found(live)) => Some(live.resources.len()),
            Ok(_) => return None,
            Err(_) => None,
        };
        Some(RemovedStack { key: stack.key.clone(), live_resources })
    }
}
