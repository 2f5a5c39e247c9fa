//! Reads the outputs that the stacks have in Azure, each stack's once.

use std::{rc::Rc, time::Duration};

use anyhow::{Result, anyhow};
use serde_json::{Map, Value};

use crate::{
    azure::{self, with_timeout},
    config::{Link, Stack},
    preview::{Failure, OutputValues, Preparer},
    redact::Secret,
    system::once_per_key::OncePerKey,
    text::wording::quoted,
};

pub struct LiveOutputs<'a> {
    azure: &'a azure::Connection,
    preparer: Preparer<'a>,
    /// A link names one of these. The first with its key is taken.
    stacks: Vec<&'a Stack>,
    timeout: Duration,
    by_key: OncePerKey<String, Result<Rc<Map<String, Value>>, Failure>>,
}

impl<'a> LiveOutputs<'a> {
    pub fn new(
        azure: &'a azure::Connection,
        preparer: Preparer<'a>,
        stacks: Vec<&'a Stack>,
        timeout: Duration,
    ) -> Self {
        Self { azure, preparer, stacks, timeout, by_key: OncePerKey::default() }
    }

    /// Returns `None` when Azure has no such stack, or no such output.
    pub async fn value_of(&self, link: &Link<'_>) -> Result<Option<Value>, Failure> {
        let outputs = self.by_key.get(link.upstream.to_lowercase(), self.read(link.upstream)).await;
        let outputs = outputs.map_err(|failure| failure.with_cause(&format!("cannot read {}", link.describe())))?;
        let Some(value) = outputs.get(&link.output.to_lowercase()) else { return Ok(None) };
        if value.is_null() {
            let (output, parameter) = (link.describe(), quoted(link.parameter));
            return Err(anyhow!(
                "Azure gives no value for {output}, as is the case for a secure output; pass {parameter} through a key vault or a variable"
            )
            .into());
        }
        if let Some(store) = self.preparer.secrets {
            store.learn_possible(Secret::all_under_name(link.output, value));
        }
        Ok(Some(value.clone()))
    }

    /// Gives each parameter its live value, as a deploy that runs now would get it.
    pub async fn values_for(&self, stack: &Stack) -> Result<OutputValues, Failure> {
        let mut values = OutputValues::default();
        for link in stack.keys.links() {
            let value = self.value_of(&link).await?.ok_or_else(|| not_deployed(&link))?;
            values.known.insert(link.parameter.to_owned(), value);
        }
        Ok(values)
    }

    async fn read(&self, key: &str) -> Result<Rc<Map<String, Value>>, Failure> {
        let stack = self.stacks.iter().find(|stack| stack.key.eq_ignore_ascii_case(key));
        let address = self.preparer.address_of(stack.ok_or_else(|| anyhow!("the config has no such stack"))?).await?;
        Ok(Rc::new(with_timeout(self.timeout, self.azure.arm()?.live_outputs(&address)).await?))
    }
}

pub fn not_deployed(link: &Link) -> Failure {
    let (parameter, output, upstream) = (quoted(link.parameter), link.describe(), quoted(link.upstream));
    anyhow!(
        "{parameter} takes {output}, which Azure doesn't have; deploy {upstream} first, or correct the output's name"
    )
    .into()
}
