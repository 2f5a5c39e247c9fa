//! Sets up the previewer for the commands that compare a change with its base commit.

use tokio::sync::Semaphore;

use super::{Session, selection::SelectedChange};
use crate::{
    compile::BicepCli,
    host,
    preview::{BaseCommit, Mode, Previewer},
    repo::Project,
};

pub struct PreviewSetUp<'a> {
    pub session: &'a Session,
    pub project: &'a Project,
    pub host: &'a host::Connection,
    pub bicep: &'a BicepCli<'a>,
}

impl<'a> PreviewSetUp<'a> {
    /// The previewer that this returns asks Azure nothing.
    pub fn offline_previewer(&self, change: &'a SelectedChange) -> Previewer<'a> {
        let session = self.session;
        Previewer {
            env: &session.env,
            azure: &session.azure,
            secrets: &session.secrets,
            console: &session.console,
            project: self.project,
            bicep: self.bicep,
            base: BaseCommit {
                commit: change.base_commit.as_deref(),
                changed: change.changed.as_ref(),
                config: &change.base_config,
                host: self.host,
            },
            mode: Mode {
                is_offline: true,
                compares_base: false,
                guards_deploy: change.guards_deploy,
                reviews_change: false,
                secrets_are_withheld: false,
            },
            timeout: self.bicep.timeout(),
            azure_slots: Semaphore::new(1),
            without_azure: Default::default(),
            price_list: None,
            locations_of_groups: Default::default(),
        }
    }

    /// Adds the stacks that read an output which the change alters. Nothing is compiled unless some stack reads an
    /// output of a stack that the change may affect.
    pub async fn select_dependents(&self, change: &mut SelectedChange) {
        let selection = &change.selection;
        let has_reader = selection.stacks.iter().any(|selected| selected.stack.keys.links().next().is_some());
        let has_affected_upstream = selection.upstreams.iter().any(|upstream| !upstream.causes.is_empty());
        if !selection.possible_dependents.is_empty() || (has_reader && has_affected_upstream) {
            self.session.learn_declared_secrets(&self.project.config.stacks);
            let outputs = self.offline_previewer(change).read_outputs(&change.selection).await;
            outputs.add_dependents_to(&mut change.selection);
        }
    }
}
