//! Reads from Azure what else a stack's deletes affect: what a deleted group holds, which locks stand in the way, and
//! which other stacks manage the same resources. Nothing is read for a stack that deletes nothing.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use anyhow::{Result, anyhow};
use futures::future::join_all;
use http::StatusCode;

use super::Preparer;
use crate::{
    azure::{self, ArmError},
    config::Stack,
    gate::{Level, rules},
    plan::{Evidence, Live, Lock, Resource, ResourceId},
    select::SelectedStack,
    stack::Kind,
    system::once_per_key::OncePerKey,
};

/// The result of a read that several stacks share.
#[derive(Clone)]
enum Read<T> {
    Done(T),
    /// This run has no way to look. An identity that is confined to one environment can't see the others, which is no
    /// fault, so the report only has a note about it.
    NotPossible,
    Failed(String),
}

pub struct DeleteImpactReader<'a> {
    azure: &'a azure::Connection,
    preparer: Preparer<'a>,
    configured_stacks: &'a [Stack],
    group_contents: OncePerKey<ResourceId, Result<Rc<Vec<ResourceId>>, String>>,
    locks: OncePerKey<ResourceId, Read<Rc<Vec<Lock>>>>,
    /// For each stack's key, its id in Azure, once its resources are in `managed`.
    resource_lists: OncePerKey<&'a str, Read<ResourceId>>,
    /// The normalized id of each managed resource, with its stack's key. What a resource holds is one range of this.
    managed: RefCell<BTreeSet<(String, &'a str)>>,
}

impl<'a> DeleteImpactReader<'a> {
    pub fn new(azure: &'a azure::Connection, preparer: Preparer<'a>, stacks: &'a [Stack]) -> Self {
        Self {
            azure,
            preparer,
            configured_stacks: stacks,
            group_contents: OncePerKey::default(),
            locks: OncePerKey::default(),
            resource_lists: OncePerKey::default(),
            managed: RefCell::default(),
        }
    }

    pub async fn add_to(&self, evidence: &mut Evidence, selected: &SelectedStack) -> Result<()> {
        let mut deletes: Vec<Resource> = evidence.possible_deletes().map(|row| row.resource.clone()).collect();
        deletes.retain(|resource| resource.id.is_arm_id() && !resource.id.has_unknown_part());
        if deletes.is_empty() {
            return Ok(());
        }
        self.add_group_contents(evidence, &deletes).await?;
        let policy = &selected.gate.policy;
        if policy.level(&rules::delete_will_fail::RULE) != Level::Off {
            self.add_locks(evidence, &deletes).await?;
        }
        if policy.level(&rules::cross_stack_delete::RULE) != Level::Off {
            self.add_other_stacks(evidence, &deletes, selected).await?;
        }
        Ok(())
    }

    async fn add_group_contents(&self, evidence: &mut Evidence, deletes: &[Resource]) -> Result<()> {
        let list = async |group: &Resource| {
            let read = async { self.azure.arm()?.group_contents(&group.id).await };
            let read = async { read.await.map(Rc::new).map_err(|error| format!("{error:#}")) };
            match self.group_contents.get(group.id.clone(), read).await {
                Ok(contents) => Ok((ResourceId::new(group.id.normalized()), contents.to_vec())),
                Err(cause) => Err(anyhow!(
                    "resource group `{}` would be deleted, and what it holds can't be listed: {cause}",
                    group.name
                )),
            }
        };
        let groups = deletes.iter().filter(|resource| resource.is_group());
        evidence.group_contents = join_all(groups.map(&list)).await.into_iter().collect::<Result<_>>()?;
        Ok(())
    }

    async fn add_locks(&self, evidence: &mut Evidence, deletes: &[Resource]) -> Result<()> {
        let scopes: BTreeSet<ResourceId> = deletes.iter().filter_map(|it| it.id.group_or_subscription()).collect();
        let reads = scopes.iter().map(|scope| {
            self.locks.get(scope.clone(), read_if_allowed(async { self.azure.arm()?.locks(scope).await.map(Rc::new) }))
        });
        for read in join_all(reads).await {
            match read {
                Read::Done(locks) => evidence.locks.extend(locks.iter().cloned()),
                Read::NotPossible => evidence.locks_unread = true,
                Read::Failed(cause) => return Err(anyhow!("cannot read the locks on what would be deleted: {cause}")),
            }
        }
        // The list of a group's locks also has those of its subscription.
        evidence.locks.sort_by(|one, other| (&one.scope, &one.name).cmp(&(&other.scope, &other.name)));
        evidence.locks.dedup_by(|one, other| one.scope == other.scope && one.name == other.name);
        Ok(())
    }

    async fn add_other_stacks(&self, evidence: &mut Evidence, deletes: &[Resource], own: &SelectedStack) -> Result<()> {
        let is_other_stack = |it: &&Stack| it.key != own.stack.key && it.offline_settings.address.kind == Kind::Stack;
        let others = || self.configured_stacks.iter().filter(is_other_stack);
        let read = async |other: &'a Stack| self.resource_lists.get(&other.key, self.read_resources(other)).await;
        // A waiting read takes much memory. If each stack waited for all the others at once, that would grow with the
        // square of their number.
        join_all(others().filter(|other| !self.resource_lists.was_asked_for(&other.key.as_str())).map(&read)).await;

        let mut other_keys = BTreeSet::new();
        for other in others() {
            match read(other).await {
                // A stack that is previewed with the base commit's settings may have another key in the change.
                Read::Done(id) if own.is_from_base_config && evidence.plan.stack_id.as_ref() == Some(&id) => {}
                Read::Done(_) => drop(other_keys.insert(other.key.as_str())),
                Read::NotPossible => evidence.unread_stacks.push(other.key.clone()),
                Read::Failed(cause) => {
                    let key = &other.key;
                    return Err(anyhow!(
                        "cannot check whether the stack `{key}` manages what this one deletes: {cause}"
                    ));
                }
            }
        }
        evidence.managed_elsewhere = self.managed_by(&other_keys, deletes);
        Ok(())
    }

    /// For each of these stacks, lists what it manages that is deleted or lies inside something deleted.
    fn managed_by(&self, keys: &BTreeSet<&str>, deletes: &[Resource]) -> BTreeMap<String, Vec<ResourceId>> {
        let managed = self.managed.borrow();
        let mut found = BTreeMap::<&str, BTreeSet<ResourceId>>::new();
        for deleted in deletes.iter().map(|resource| resource.id.normalized()) {
            let prefix = format!("{deleted}/");
            let same = managed.range((deleted.to_owned(), "")..).take_while(|(id, _)| id == deleted);
            let inside = managed.range((prefix.clone(), "")..).take_while(|(id, _)| id.starts_with(&prefix));
            for (id, key) in same.chain(inside).filter(|(_, key)| keys.contains(key)) {
                found.entry(key).or_default().insert(ResourceId::new(id));
            }
        }
        found.into_iter().map(|(key, ids)| (key.to_owned(), Vec::from_iter(ids))).collect()
    }

    async fn read_resources(&self, stack: &'a Stack) -> Read<ResourceId> {
        let Ok(address) = self.preparer.address_of(stack).await else { return Read::NotPossible };
        let read = async {
            if let Live::Found(live) = self.azure.arm()?.live_stack(&address).await? {
                let ids = live.resources.iter().map(|managed| managed.id.normalized().to_owned());
                self.managed.borrow_mut().extend(ids.map(|id| (id, stack.key.as_str())));
            }
            Ok(ResourceId::new(address.id()))
        };
        read_if_allowed(read).await
    }
}

async fn read_if_allowed<T>(read: impl Future<Output = Result<T>>) -> Read<T> {
    match read.await {
        Ok(value) => Read::Done(value),
        Err(error) if error.downcast_ref().is_some_and(is_refusal) => Read::NotPossible,
        Err(error) => Read::Failed(format!("{error:#}")),
    }
}

fn is_refusal(error: &ArmError) -> bool {
    let is_about_another_tenant = error.code.contains("Tenant") || error.code.contains("Subscription");
    match error.status {
        Some(StatusCode::FORBIDDEN) => true,
        Some(StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND) => is_about_another_tenant,
        _ => false,
    }
}
