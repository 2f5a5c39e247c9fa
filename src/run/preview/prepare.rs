//! From a configured stack to what Azure is sent.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    bicep::{Inputs, Variable},
    compile::{Compiled, Compiler},
    config::Stack,
    env::Env,
    redact::{Redacted, Redactor, is_small_number},
    stack::{Settings, Sources},
};

/// Where a file may read any variable, shorter values would blank ordinary words.
const SHORTEST_UNNAMED_SECRET: usize = 6;

/// A stack that is ready to go to Azure.
pub struct Prepared {
    pub compiled: Compiled,
    pub settings: Settings,
    pub unset_variables: Vec<String>,
}

/// An error that is not redacted yet, with the values that may be secrets in it.
#[derive(Clone)]
pub struct Failure {
    pub cause: String,
    pub possible_secrets: Vec<String>,
}

impl Failure {
    pub fn plain(error: anyhow::Error) -> Self {
        Self { cause: format!("{error:#}"), possible_secrets: Vec::new() }
    }

    pub fn redacted(self, redactor: &Redactor) -> Redacted<String> {
        redactor.with(self.possible_secrets).text(&self.cause)
    }
}

impl Prepared {
    pub fn failure(&self, error: anyhow::Error) -> Failure {
        Failure { possible_secrets: self.compiled.possible_secrets(&[]), ..Failure::plain(error) }
    }
}

pub async fn prepare(env: &Env, compiler: &Compiler<'_>, stack: &Stack, inputs: &Inputs) -> Result<Prepared, Failure> {
    let sources = stack.sources(env).map_err(Failure::plain)?;
    let compiled = compile(env, compiler, &sources, inputs).await?;
    let settings = stack.settings(env, Some(&|name| compiled.parameter_text(name))).map_err(Failure::plain)?;
    compiled.check_target_scope(&settings).map_err(Failure::plain)?;

    let is_set = |read: &&Variable| variables_of_compiler(env, &sources).any(|(name, _)| read.may_be(name));
    let unset: BTreeSet<String> = inputs.variables.iter().filter(|read| !is_set(read)).map(Variable::label).collect();
    Ok(Prepared { compiled, settings, unset_variables: unset.into_iter().collect() })
}

pub async fn compile(
    env: &Env,
    compiler: &Compiler<'_>,
    sources: &Sources,
    inputs: &Inputs,
) -> Result<Compiled, Failure> {
    let is_named = |name: &str| inputs.variables.iter().any(|read| !read.may_be_any() && read.may_be(name));
    for (name, _) in env.without_credentials().filter(|(name, _)| is_named(name) && !sources.env.contains_key(*name)) {
        env.expanded(name).map_err(Failure::plain)?;
    }
    compiler.compile(sources).await.map_err(|error| {
        // Until it compiles, nothing tells which of the values that we gave it are secure.
        let reads_any = inputs.variables.iter().any(Variable::may_be_any);
        let read = variables_of_compiler(env, sources)
            .filter(|(name, value)| is_named(name) || (reads_any && value.len() >= SHORTEST_UNNAMED_SECRET));
        let given = sources.given_values().chain(read.map(|(_, value)| value.as_str()));
        let possible_secrets = given.filter(|value| !is_small_number(value)).map(str::to_owned).collect();
        Failure { possible_secrets, ..Failure::plain(error) }
    })
}

fn variables_of_compiler<'a>(env: &'a Env, sources: &'a Sources) -> impl Iterator<Item = (&'a String, &'a String)> {
    sources.env.iter().chain(env.without_credentials())
}
