//! Finds out whether someone is in an Azure DevOps group or team.

use anyhow::{Result, bail};
use http::StatusCode;
use serde::Deserialize;

use super::{AzureRepos, errors::require_success, wire::List};
use crate::{
    gate::approval::Person,
    host::{Access, Refused},
    http::is_transient,
    text::escape::percent_encoded,
};

const NO_ACCESS: &str = "The token finds no such group. Check its name, and give the build service `View project-level information` in its project, or give a token the scope `Identity (read)`";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Identity {
    descriptor: String,
    provider_display_name: String,
    is_container: bool,
    member_ids: Vec<String>,
    /// The descriptors of the groups that it is in, also through other groups.
    member_of: Vec<String>,
}

impl AzureRepos {
    /// `group` is written as `[project]\name`.
    pub(super) async fn is_member(&self, group: &str, person: &Person) -> Result<bool> {
        let found = self.identities(&format!("searchFilter=General&filterValue={}", percent_encoded(group))).await?;
        // The search also finds a person who has chosen this for their display name.
        let is_the_group =
            |it: &Identity| it.is_container && it.provider_display_name.to_lowercase() == group.to_lowercase();
        let Some(group) = found.into_iter().find(is_the_group) else { bail!(Refused(NO_ACCESS.to_owned())) };
        if group.member_ids.iter().any(|id| id.eq_ignore_ascii_case(&person.id)) {
            return Ok(true);
        }
        // A group's own list may lack the people who are in it through an Entra group.
        let own = self.identities(&format!("identityIds={}", percent_encoded(&person.id))).await?;
        Ok(own.iter().flat_map(|it| &it.member_of).any(|descriptor| descriptor.eq_ignore_ascii_case(&group.descriptor)))
    }

    async fn identities(&self, query: &str) -> Result<Vec<Identity>> {
        let reply = self.client.read_identities(query).await?;
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&reply.status) && !is_transient(&reply) {
            bail!(Refused(NO_ACCESS.to_owned()));
        }
        // The list has a null for an id that is not found.
        let list: List<Option<Identity>> = require_success(reply, Access::Read)?.json()?;
        Ok(list.value.into_iter().flatten().collect())
    }
}
