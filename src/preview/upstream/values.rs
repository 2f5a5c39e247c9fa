//! Gives each parameter under a selected stack's `parameters-from` the value that it is previewed with.

use std::collections::HashSet;

use serde_json::Value;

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
            let has_link = |entry: &&Stack| entry.keys.links().any(|own| own.is_same_as(&link));
            let is_altered = self.upstreams.versions_of(&link).alteration != Alteration::None;
            if is_altered || !entries.iter().flatten().all(has_link) {
                self.upstreams.set_from_template(&mut values, &link, commit, None);
            } else {
                values.unknown.insert(link.parameter.to_owned(), self.upstreams.name_of(&link));
            }
        }
        values
    }

    /// A value is unknown only when its upstream stack has yet to be deployed.
    pub async fn with_azure(&self, stack: &Stack, commit: Commit) -> Result<OutputValues, Failure> {
        let mut values = OutputValues::default();
        for link in stack.keys.links() {
            if let Some(value) = self.value_for_azure(&link, commit).await? {
                values.known.insert(link.parameter.to_owned(), value);
                continue;
            }
            let versions = self.upstreams.versions_of(&link);
            let is_on_its_way =
                !versions.is_removed && self.deploys_first(&link).unwrap_or(versions.alteration == Alteration::Sure);
            if !is_on_its_way && commit == Commit::Head {
                return Err(not_deployed(&link));
            }
            self.upstreams.set_from_template(&mut values, &link, commit, None);
        }
        Ok(values)
    }

    async fn value_for_azure(&self, link: &Link<'_>, commit: Commit) -> Result<Option<Value>, Failure> {
        let versions = self.upstreams.versions_of(link);
        let deploys_first = self.deploys_first(link);
        let replaces_live_value = versions.replaces_live_value(commit, deploys_first);
        if let Some(value) = versions.in_template(commit).filter(|_| replaces_live_value) {
            return Ok(Some(value));
        }

        let mut live = self.live.value_of(link, versions.is_secret).await?;
        if let (None, Some(former_name)) = (&live, &versions.former_name) {
            live = self.live.value_of(&Link { output: former_name, ..*link }, versions.is_secret).await?;
        }
        Ok(match live {
            Some(live) if replaces_live_value => {
                versions.filled(commit, Some(&live), &mut |part| part.live_value.cloned())
            }
            None if deploys_first != Some(false) => versions.in_template(commit),
            live => live,
        })
    }

    /// Takes the values that Azure previewed, and makes the parts unknown that the change replaces with unknown ones.
    pub fn with_old_values_unknown(&self, stack: &Stack, mut values: OutputValues) -> OutputValues {
        for link in stack.keys.links().filter(|link| self.deploys_first(link) != Some(false)) {
            let versions = self.upstreams.versions_of(&link);
            if versions.alteration == Alteration::Sure && !versions.is_removed {
                let previewed = values.known.get(link.parameter).cloned();
                self.upstreams.set_from_template(&mut values, &link, Commit::Head, previewed.as_ref());
            }
        }
        values
    }

    /// Says in a clause which output the stack waits for, if it does.
    pub async fn awaited_output(&self, stack: &Stack) -> Option<String> {
        let values = self.with_azure(stack, Commit::Head).await.ok()?;
        let waiting = values.parameters_with_unknowns();
        let link = stack.keys.links().find(|link| waiting.iter().any(|parameter| parameter == link.parameter))?;
        Some(format!("{} has yet to be deployed with the output {}", quoted(link.upstream), quoted(link.output)))
    }

    fn deploys_first(&self, link: &Link) -> Option<bool> {
        self.keys_to_deploy.as_ref().map(|keys| keys.contains(&link.upstream.to_lowercase()))
    }
}
