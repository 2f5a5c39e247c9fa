//! Tells whether Azure failed to preview a stack only because a stack that it depends on has yet to create something.

use tokio::sync::OnceCell;

use super::Upstreams;
use crate::{
    plan::{GROUP_TYPE, ResourceId},
    preview::Previewer,
    select::SelectedStack,
    text::wording::quoted,
};

pub struct UpstreamWatch<'a> {
    previewer: &'a Previewer<'a>,
    upstreams: &'a [SelectedStack],
    /// Most runs have no such failure, so the stacks under `depends-on` are compiled only when one comes up.
    read: OnceCell<Upstreams>,
}

impl<'a> UpstreamWatch<'a> {
    pub fn new(previewer: &'a Previewer<'a>, upstreams: &'a [SelectedStack]) -> Self {
        Self { previewer, upstreams, read: OnceCell::new() }
    }

    /// Says in a clause which upstream of the stack with `key` has yet to create this group.
    pub async fn awaited_group(&self, key: &str, group: &ResourceId) -> Option<String> {
        self.awaited(key, |id| id == group).await
    }

    /// Does the same for the resource that Azure's error says is missing.
    pub async fn awaited_in_error(&self, key: &str, error: &str) -> Option<String> {
        let error = error.to_lowercase();
        let lines: Vec<&str> = error.lines().filter(|line| says_missing(line)).collect();
        if lines.is_empty() {
            return None;
        }
        self.awaited(key, |id| lines.iter().any(|line| names(line, id))).await
    }

    async fn awaited(&self, key: &str, is_missing: impl Fn(&ResourceId) -> bool) -> Option<String> {
        let upstream_keys = self.previewer.project.config.deploy_order.upstreams_of([key]);
        if upstream_keys.is_empty() {
            return None;
        }
        let read = self.read.get_or_init(|| self.previewer.read_upstreams(self.upstreams.iter().collect())).await;
        for upstream in self.upstreams {
            let upstream_key = upstream.stack.key.to_lowercase();
            if upstream_keys.contains(upstream_key.as_str())
                && let Some(id) = read.to_create.get(&upstream_key)?.iter().find(|id| is_missing(id))
            {
                let (_, name) = id.type_and_name();
                return Some(format!("{} has yet to create {}", quoted(&upstream.stack.key), quoted(name)));
            }
        }
        None
    }
}

/// `line` is in lower case.
fn says_missing(line: &str) -> bool {
    ["notfound", "not found", "not be found", "does not exist"].iter().any(|words| line.contains(words))
}

/// Azure writes the whole id, or between single quotes a group's name or a resource's type and name.
fn names(line: &str, id: &ResourceId) -> bool {
    let (resource_type, name) = id.type_and_name();
    let id = id.normalized();
    if resource_type == GROUP_TYPE {
        return line.contains("resourcegroupnotfound") && line.contains(&format!("'{}'", name.to_lowercase()));
    }
    let relative_id = id.rsplit("/providers/").next().unwrap_or(id);
    let mut words =
        line.split(|c: char| c.is_whitespace() || "'\"".contains(c)).map(|word| word.trim_end_matches(['.', ',']));
    let is_missing_parent =
        line.contains("parentresourcenotfound") && line.contains(&format!("'{}'", name.to_lowercase()));
    is_missing_parent || words.any(|word| word == id || word == relative_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_missing_resource_is_named() {
        let group = ResourceId::new("/subscriptions/s/resourceGroups/rg-app");
        let vault = ResourceId::new(format!("{group}/providers/Microsoft.KeyVault/vaults/kv"));
        let missing_group = "resourcegroupnotfound: resource group 'rg-app' could not be found.";
        let missing_vault = "resourcenotfound: the resource 'microsoft.keyvault/vaults/kv' under resource group 'rg-app' was not found.";
        assert!(names(missing_group, &group) && !names(missing_group, &vault));
        assert!(names(missing_vault, &vault) && !names(missing_vault, &group));
        assert!(!names(&missing_vault.replace("/kv", "/kv2"), &vault));
    }
}
