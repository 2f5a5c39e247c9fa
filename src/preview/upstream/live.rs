//! Reads the outputs that the stacks have in Azure, each stack's once.

use std::{collections::BTreeSet, rc::Rc, time::Duration};

use anyhow::{Result, anyhow};
use serde_json::{Map, Value};

use crate::{
    azure::{self, with_timeout},
    bicep::Graph,
    config::{Link, Stack},
    preview::{Failure, OutputValues, Placeholders, Preparer, expansion},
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
    secret_names: OncePerKey<String, Result<Rc<BTreeSet<String>>, Failure>>,
}

impl<'a> LiveOutputs<'a> {
    pub fn new(
        azure: &'a azure::Connection,
        preparer: Preparer<'a>,
        stacks: Vec<&'a Stack>,
        timeout: Duration,
    ) -> Self {
        Self { azure, preparer, stacks, timeout, by_key: OncePerKey::default(), secret_names: OncePerKey::default() }
    }

    /// Returns `None` when Azure has no such stack, or no such output. `is_secret` is what its template tells.
    pub async fn value_of(&self, link: &Link<'_>, is_secret: bool) -> Result<Option<Value>, Failure> {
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
            let secrets = if is_secret { Secret::all_in(value) } else { Secret::all_under_name(link.output, value) };
            store.learn_possible(secrets);
        }
        Ok(Some(value.clone()))
    }

    /// Gives each parameter its live value, as a deploy that runs now would get it.
    pub async fn values_for(&self, stack: &Stack) -> Result<OutputValues, Failure> {
        let mut values = OutputValues::default();
        for link in stack.keys.links() {
            let value = self.value_of(&link, false).await?.ok_or_else(|| not_deployed(&link))?;
            values.known.insert(link.parameter.to_owned(), value);
        }
        Ok(values)
    }

    /// Whether the upstream stack's template puts a secret into the output. Azure returns it all the same.
    pub async fn is_secret(&self, link: &Link<'_>) -> Result<bool, Failure> {
        let stack = self.stack_with_key(link.upstream)?;
        let read = async {
            let inputs = Graph::new(self.preparer.compiler.root()).inputs_of(&stack.entry());
            let placeholders = Placeholders::needed_by(stack, &inputs, self.preparer.env);
            let prepared =
                self.preparer.prepare(stack, &inputs, &placeholders, &OutputValues::all_unknown(stack)).await?;
            Ok(Rc::new(expansion::outputs(&prepared, true).await.secret_names))
        };
        let names = self.secret_names.get(stack.key.clone(), read).await;
        let cause = format!("cannot tell whether {} holds a secret", link.describe());
        Ok(names.map_err(|failure| failure.with_cause(&cause))?.contains(&link.output.to_lowercase()))
    }

    fn stack_with_key(&self, key: &str) -> Result<&'a Stack> {
        let stack = self.stacks.iter().find(|stack| stack.key.eq_ignore_ascii_case(key));
        stack.copied().ok_or_else(|| anyhow!("the config has no such stack"))
    }

    async fn read(&self, key: &str) -> Result<Rc<Map<String, Value>>, Failure> {
        let address = self.preparer.address_of(self.stack_with_key(key)?).await?;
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
