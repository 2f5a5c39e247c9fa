//! How far a stack's deletes reach: what a deleted group holds, what locks it, and which other stacks manage it.
//!
//! Nothing here is read for a stack that deletes nothing.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use anyhow::{Context, Result, bail};
use futures::future::{join_all, try_join_all};
use http::StatusCode;

use crate::{
    azure::ArmError,
    compile::Compiler,
    config::Stack,
    once_per_key::OncePerKey,
    plan::{Evidence, Live, Resource},
    policy::{Level, Rule},
    run::{Project, Selected, Session},
    stack::{Address, Kind, Scope},
};

/// Whether a stack's list of resources was read. It is not when this run has no way to look.
type Listed = bool;

pub struct Reach<'a> {
    session: &'a Session,
    stacks: Vec<&'a Stack>,
    /// By key. Each is read once, however many stacks delete.
    lists: OncePerKey<&'a str, Listed>,
    /// Each id in those lists, in lower case, with its stack's key. Sorted, so that what a resource holds is one range.
    managed: RefCell<BTreeSet<(String, &'a str)>>,
}

impl<'a> Reach<'a> {
    pub fn new(session: &'a Session, project: &'a Project) -> Self {
        let stacks = project.config.stacks.iter().filter(|stack| stack.offline.address.kind == Kind::Stack);
        Self { session, stacks: stacks.collect(), lists: OncePerKey::new(), managed: RefCell::default() }
    }

    pub async fn complete(
        &self,
        selected: &Selected<'_>,
        compiler: &Compiler<'_>,
        evidence: &mut Evidence,
    ) -> Result<()> {
        let deletes: Vec<Resource> = evidence
            .possible_deletes()
            .map(|row| row.resource.clone())
            .filter(|resource| resource.id.starts_with('/'))
            .collect();
        let is_wanted = |rule| !deletes.is_empty() && selected.standing.policy.level(rule) != Level::Off;
        let arm = self.session.arm()?;

        let list = async |group: &Resource| {
            let contents = arm.group_contents(&group.id).await;
            let contents = contents.with_context(|| {
                format!("resource group `{}` would be deleted, and what it holds can't be listed", group.name)
            })?;
            anyhow::Ok((group.identity(), contents))
        };
        evidence.group_contents =
            try_join_all(deletes.iter().filter(|resource| resource.is_group()).map(list)).await?.into_iter().collect();

        if is_wanted(Rule::DeleteWillFail) {
            let scopes: BTreeSet<String> = deletes.iter().filter_map(lock_scope).collect();
            for locks in join_all(scopes.iter().map(|scope| arm.locks(scope))).await {
                match locks {
                    Ok(locks) => evidence.locks.extend(locks),
                    Err(error) if is_refusal(&error) => evidence.locks_unread = true,
                    Err(error) => return Err(error.context("cannot read the locks on what would be deleted")),
                }
            }
            evidence.locks.sort_by_key(|lock| (lock.scope.to_lowercase(), lock.name.clone()));
            evidence.locks.dedup_by_key(|lock| (lock.scope.to_lowercase(), lock.name.clone()));
        }

        if is_wanted(Rule::CrossStackDelete) {
            let others = || self.stacks.iter().filter(|other| other.key != selected.stack.key);
            let lists = others().map(|other| self.lists.get(&other.key, self.read_list(other, compiler)));
            for (other, listed) in others().zip(join_all(lists).await) {
                match listed {
                    Ok(true) => {}
                    Ok(false) => evidence.unread_stacks.push(other.key.clone()),
                    Err(cause) => {
                        bail!("cannot check whether the stack `{}` manages what this one deletes: {cause}", other.key)
                    }
                }
            }
            evidence.managed_elsewhere = self.managed_by_others(&selected.stack.key, &deletes);
        }
        Ok(())
    }

    /// For each other stack, what it manages that is deleted or lies inside something deleted.
    fn managed_by_others(&self, own_key: &str, deletes: &[Resource]) -> BTreeMap<String, Vec<String>> {
        let (managed, mut found) = (self.managed.borrow(), BTreeMap::<&str, BTreeSet<&String>>::new());
        for deleted in deletes.iter().map(Resource::identity) {
            let inside = format!("{deleted}/");
            let from = |id: &String| managed.range((id.clone(), "")..);
            let same = from(&deleted).take_while(|(id, _)| *id == deleted);
            let below = from(&inside).take_while(|(id, _)| id.starts_with(&inside));
            for (id, key) in same.chain(below).filter(|(_, key)| *key != own_key) {
                found.entry(key).or_default().insert(id);
            }
        }
        found.into_iter().map(|(key, ids)| (key.to_owned(), ids.into_iter().cloned().collect())).collect()
    }

    /// Compiles the stack only if its name or scope comes from its parameters.
    async fn address_of(&self, stack: &Stack, compiler: &Compiler<'_>) -> Result<Address> {
        let env = &self.session.env;
        if stack.identity.is_some() {
            return stack.address(env, None);
        }
        let compiled = compiler.compile(&stack.sources(env)?).await?;
        stack.address(env, Some(&|name| compiled.parameter_text(name)))
    }

    async fn read_list(&self, stack: &'a Stack, compiler: &Compiler<'_>) -> Result<Listed> {
        let Ok(address) = self.address_of(stack, compiler).await else {
            return Ok(false);
        };
        match self.session.arm()?.live_stack(&address).await {
            Ok(Live::Found(live)) => {
                let ids = live.resources.iter().map(|managed| (managed.id.to_lowercase(), stack.key.as_str()));
                self.managed.borrow_mut().extend(ids);
                Ok(true)
            }
            Ok(_) => Ok(true),
            Err(error) if is_refusal(&error) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// An identity that is confined to one environment can't see the others. That is no fault, and is told in a note.
fn is_refusal(error: &anyhow::Error) -> bool {
    let is_foreign = |error: &ArmError| error.code.contains("Tenant") || error.code.contains("Subscription");
    ArmError::with_status(error, StatusCode::FORBIDDEN).is_some()
        || error.downcast_ref::<ArmError>().is_some_and(|error| {
            error.status.is_some_and(|status| matches!(status.as_u16(), 401 | 404)) && is_foreign(error)
        })
}

fn lock_scope(resource: &Resource) -> Option<String> {
    let subscription = resource.subscription()?.to_lowercase();
    let scope = match resource.group() {
        Some(group) => Scope::ResourceGroup { subscription, group: group.to_lowercase() },
        None => Scope::Subscription(subscription),
    };
    Some(scope.id())
}
