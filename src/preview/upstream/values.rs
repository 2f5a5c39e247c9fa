//! Gives each parameter under a selected stack's `parameters-from` the value that it is previewed with.

use std::collections::HashSet;

use super::{
    LiveOutputs, Upstreams,
    live::not_deployed,
    versions::{Alteration, Commit},
};
use crate::{
    config::{Link, Stack},
    preview::{Failure, OutputValues},
    select::SelectedStack,
    text::wording::quoted,
};

pub struct OutputResolver<'a> {
    pub upstreams: &'a Upstreams,
    pub live: LiveOutputs<'a>,
    /// Before a deploy, this has in lower case the keys of the stacks that are about to be deployed.
    pub keys_to_deploy: Option<HashSet<String>>,
}

impl OutputResolver<'_> {
    /// `stack` is the entry of `selected` in `commit`. An output is symbolic unless the change makes a difference to
    /// the parameter, which only the values can show.
    pub fn without_azure(&self, selected: &SelectedStack, stack: &Stack, commit: Commit) -> OutputValues {
        let entries = [Some(&selected.stack), selected.at_base.as_ref()];
        let mut values = OutputValues::default();
        for link in stack.keys.links() {
            let versions = self.upstreams.versions_of(&link);
            let has_link = |entry: &&Stack| entry.keys.links().any(|own| own.is_same_as(&link));
            let differs = versions.alteration != Alteration::None || !entries.iter().flatten().all(has_link);
            values.set(&link, versions.in_template(commit).filter(|_| differs), &versions, commit);
        }
        values
    }

    /// A value is unknown only when its upstream stack has yet to be deployed.
    pub async fn with_azure(&self, stack: &Stack, commit: Commit) -> Result<OutputValues, Failure> {
        let mut values = OutputValues::default();
        for link in stack.keys.links() {
            let versions = self.upstreams.versions_of(&link);
            let deploys_first = self.deploys_first(&link);
            let mut value = versions.in_place_of_live_value(commit, deploys_first);
            if value.is_none() {
                value = self.live.value_of(&link).await?;
            }
            if value.is_none() && deploys_first != Some(false) {
                value = versions.in_template(commit);
            }
            let is_on_its_way =
                !versions.is_removed && deploys_first.unwrap_or(versions.alteration == Alteration::Sure);
            if value.is_none() && !is_on_its_way && commit == Commit::Head {
                return Err(not_deployed(&link));
            }
            values.set(&link, value, &versions, commit);
        }
        Ok(values)
    }

    /// Takes the values that Azure previewed, and makes those unknown that the change replaces with an unknown one.
    pub fn with_old_values_unknown(&self, stack: &Stack, mut values: OutputValues) -> OutputValues {
        for link in stack.keys.links().filter(|link| self.deploys_first(link) != Some(false)) {
            let versions = self.upstreams.versions_of(&link);
            if versions.has_unknown_new_value() {
                values.known.remove(link.parameter);
                values.set(&link, None, &versions, Commit::Head);
            }
        }
        values
    }

    /// Says in a clause which output the stack waits for, if it does.
    pub async fn awaited_output(&self, stack: &Stack) -> Option<String> {
        let values = self.with_azure(stack, Commit::Head).await.ok()?;
        let link = stack.keys.links().find(|link| values.unknown.contains_key(link.parameter))?;
        Some(format!("{} has yet to be deployed with the output {}", quoted(link.upstream), quoted(link.output)))
    }

    fn deploys_first(&self, link: &Link) -> Option<bool> {
        self.keys_to_deploy.as_ref().map(|keys| keys.contains(&link.upstream.to_lowercase()))
    }
}
