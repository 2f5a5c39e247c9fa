//! Reads what the gate needs besides the what-if: the deployed stack, its outputs, the contents of groups, locks, and deleted
//! vaults.

use anyhow::{Context, Result};
use http::StatusCode;
use serde_json::{Map, Value};

use super::{Arm, ArmError, RESOURCES_API, STACKS_API, wire};
use crate::{
    plan::{Live, Lock, ResourceId},
    stack::{Address, Kind, Scope},
    text::json::{member, member_at, members_of, text_member},
};

const KEY_VAULT_API: &str = "2023-07-01";
const LOCKS_API: &str = "2016-09-01";
const LOCKS_PATH: &str = "/providers/Microsoft.Authorization/locks";

impl Arm {
    pub async fn live_stack(&self, address: &Address) -> Result<Live> {
        match self.get(&self.url(&address.id(), STACKS_API)).await {
            Ok(reply) => Ok(Live::Found(wire::live_stack(&reply.json()?)?)),
            Err(error) if ArmError::is_missing_group(&error) => Ok(Live::GroupMissing),
            Err(error) if is_missing_stack(&error) => Ok(Live::Missing),
            Err(error) => Err(error),
        }
    }

    /// Returns the outputs of a stack's or a classic deployment's last deploy, by their names in lower case. A secure
    /// output is null. The map is empty when Azure has no such stack.
    pub async fn live_outputs(&self, address: &Address) -> Result<Map<String, Value>> {
        let api_version = if address.kind == Kind::Stack { STACKS_API } else { RESOURCES_API };
        let deployed: Value = match self.get(&self.url(&address.id(), api_version)).await {
            Ok(reply) => reply.json()?,
            Err(error) if is_missing_stack(&error) => Value::Null,
            Err(error) => return Err(error),
        };
        let outputs = members_of(member_at(&deployed, ["properties", "outputs"]));
        Ok(outputs.map(|(name, it)| (name.to_lowercase(), member(it, "value").cloned().unwrap_or_default())).collect())
    }

    pub async fn classic_deployment_exists(&self, scope: &Scope, name: &str) -> Result<bool> {
        let address = Address { kind: Kind::Deployment, scope: scope.clone(), name: name.to_owned() };
        match self.get(&self.url(&address.id(), RESOURCES_API)).await {
            Ok(_) => Ok(true),
            Err(error) if is_missing_stack(&error) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub async fn location_of_group(&self, group: &ResourceId) -> Result<String> {
        let group: Value = self.get(&self.url(group.as_str(), RESOURCES_API)).await?.json()?;
        Ok(text_member(&group, "location").context("Azure gave a group with no location")?.to_owned())
    }

    pub async fn group_contents(&self, group: &ResourceId) -> Result<Vec<ResourceId>> {
        let mut ids = Vec::new();
        for item in self.list_in_group(&format!("{group}/resources"), RESOURCES_API).await? {
            let id = text_member(&item, "id").context("Azure listed a resource with no id")?;
            ids.push(ResourceId::new(id));
        }
        Ok(ids)
    }

    /// Lists the locks on a subscription or a group, and on what is inside it.
    pub async fn locks(&self, scope: &ResourceId) -> Result<Vec<Lock>> {
        let items = self.list_in_group(&format!("{scope}{LOCKS_PATH}"), LOCKS_API).await?;
        Ok(items.iter().filter_map(read_lock).collect())
    }

    pub async fn deleted_vault_names(&self, subscription: &str) -> Result<Vec<String>> {
        let id = format!("/subscriptions/{subscription}/providers/Microsoft.KeyVault/deletedVaults");
        let vaults = self.list(&id, KEY_VAULT_API).await?;
        Ok(vaults.iter().filter_map(|vault| text_member(vault, "name")).map(str::to_owned).collect())
    }

    /// Returns an empty list if the group does not exist, because such a group holds nothing.
    async fn list_in_group(&self, id: &str, api_version: &str) -> Result<Vec<Value>> {
        match self.list(id, api_version).await {
            Err(error) if ArmError::is_missing_group(&error) => Ok(Vec::new()),
            listed => listed,
        }
    }
}

/// Azure's error code for a missing stack varies, so any 404 counts that is not about the subscription.
fn is_missing_stack(error: &anyhow::Error) -> bool {
    ArmError::with_status(error, StatusCode::NOT_FOUND).is_some_and(|error| !error.code.contains("Subscription"))
}

/// A lock's id is the id of what it locks, followed by `LOCKS_PATH` and the lock's name.
fn read_lock(item: &Value) -> Option<Lock> {
    let id = text_member(item, "id")?;
    let end_of_scope = id.to_ascii_lowercase().rfind(&LOCKS_PATH.to_ascii_lowercase())?;
    Some(Lock {
        name: text_member(item, "name")?.to_owned(),
        level: text_member(member(item, "properties")?, "level")?.to_owned(),
        scope: ResourceId::new(&id[..end_of_scope]),
    })
}
