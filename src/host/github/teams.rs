//! Finds out whether someone is in a GitHub team.

use anyhow::{Result, bail};
use http::{Method, StatusCode};
use serde_json::Value;

use super::{GitHub, errors::require_success};
use crate::{
    host::{Access, Refused},
    http::is_transient,
    text::escape::percent_encoded,
};

const NO_ACCESS: &str = "The token can't see this team. It needs the organization permission `Members: read` or the scope `read:org`, and a workflow's own token has neither";

impl GitHub {
    /// The members of a team's child teams count too.
    pub(super) async fn is_in_team(&self, organization: &str, team: &str, login: &str) -> Result<bool> {
        let team_path = format!("/orgs/{}/teams/{}", percent_encoded(organization), percent_encoded(team));
        let membership = self.read_if_visible(&format!("{team_path}/memberships/{}", percent_encoded(login))).await?;
        if let Some(membership) = membership {
            return Ok(membership["state"] == "active");
        }
        // GitHub answers alike for someone who is no member and for a team that the token can't see.
        if self.read_if_visible(&team_path).await?.is_none() {
            bail!(Refused(NO_ACCESS.to_owned()));
        }
        Ok(false)
    }

    async fn read_if_visible(&self, path: &str) -> Result<Option<Value>> {
        let reply = self.client.send(Method::GET, path, None).await?;
        if [StatusCode::FORBIDDEN, StatusCode::NOT_FOUND].contains(&reply.status) && !is_transient(&reply) {
            return Ok(None);
        }
        require_success(reply, Access::Read)?.json().map(Some)
    }
}
