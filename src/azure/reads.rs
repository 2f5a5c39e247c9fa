//! What is read from Azure beside the what-if.

use anyhow::{Context, Result};
use http::StatusCode;
use serde_json::Value;

use super::{Arm, ArmError, STACKS_API, wire};
use crate::{
    json::{member, text_member},
    plan::{Live, Lock},
    stack::Address,
};

const LOCKS_PATH: &str = "/providers/Microsoft.Authorization/locks";

impl Arm {
    pub async fn live_stack(&self, address: &Address) -> Result<Live> {
        match self.get(&self.url(&address.id(), STACKS_API)).await {
            Ok(reply) => Ok(Live::Found(wire::live_stack(&reply.json()?)?)),
            Err(error) if ArmError::is_missing_group(&error) => Ok(Live::GroupMissing),
            // The code for a missing stack varies, so go by the status.
            Err(error)
                if ArmError::with_status(&error, StatusCode::NOT_FOUND)
                    .is_some_and(|error| !error.code.contains("Subscription")) =>
            {
                Ok(Live::Missing)
            }
            Err(error) => Err(error),
        }
    }

    pub async fn group_contents(&self, group_id: &str) -> Result<Vec<String>> {
        let items = self.list_in_group(&format!("{group_id}/resources"), "2021-04-01").await?;
        items
            .iter()
            .map(|item| Ok(text_member(item, "id").context("Azure listed a resource with no id")?.to_owned()))
            .collect()
    }

    /// The locks on a subscription or group, and on what is inside it.
    pub async fn locks(&self, scope_id: &str) -> Result<Vec<Lock>> {
        let lock = |item: &Value| {
            let id = text_member(item, "id")?;
            let scope = &id[..id.to_ascii_lowercase().rfind(&LOCKS_PATH.to_ascii_lowercase())?];
            let level = text_member(member(item, "properties")?, "level")?;
            Some(Lock { name: text_member(item, "name")?.to_owned(), level: level.to_owned(), scope: scope.to_owned() })
        };
        Ok(self
            .list_in_group(&format!("{scope_id}{LOCKS_PATH}"), "2016-09-01")
            .await?
            .iter()
            .filter_map(lock)
            .collect())
    }

    /// A group that is gone already holds nothing.
    async fn list_in_group(&self, id: &str, api_version: &str) -> Result<Vec<Value>> {
        self.list(id, api_version)
            .await
            .or_else(|error| if ArmError::is_missing_group(&error) { Ok(Vec::new()) } else { Err(error) })
    }
}
