//! Turns a configured stack into what Azure is sent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow};
use tokio::sync::OnceCell;

use super::{
    expansion,
    placeholders::{OutputValues, Placeholders, with_variable_names},
};
use crate::{
    bicep::{self, Graph, Inputs, Variable},
    compile::{CompileError, Compiled, Compiler},
    config::Stack,
    expand::Expansion,
    plan::{Evidence, Plan, Preview, ResourceId},
    redact::{Redacted, Redactor, Secret, SecretStore, is_small_number, sounds_secret},
    repo::Checkout,
    select::SelectedStack,
    stack::{Address, Lifecycle, Mode, Settings, Sources},
    system::{env::Env, input},
    text::{
        json::{scalars_in, strings_in},
        repo_path::{FileLine, is_bicep},
        wording::{listed, quoted},
    },
};

/// When a file may read any variable, masking shorter values would blank ordinary words.
const SHORTEST_UNNAMED_SECRET: usize = 6;
/// Masking a shorter value outside quotes would blank words such as "a" in an error.
const SHORTEST_HIDDEN_VALUE: usize = 3;

/// A stack that is ready to be expanded, and to go to Azure unless it has placeholders.
pub struct Prepared {
    pub compiled: Compiled,
    pub settings: Settings,
    pub unset_variables: Vec<String>,
    /// The settings in `using ... with` that could not be compared with the config.
    pub uncompared_settings: Vec<String>,
    /// The version of Bicep that the config says the deploy uses.
    pub configured_bicep_version: Option<String>,
    /// Each text that stands in for a variable or an output which the run lacks, with the name of that.
    pub placeholders: BTreeMap<String, String>,
    /// The texts among the parameters that hold a secret or are a piece of one.
    pub(super) secret_texts: BTreeSet<String>,
    expansion: OnceCell<Expansion>,
}

impl Prepared {
    /// The template is expanded on the first call.
    pub async fn expansion(&self, is_public_cloud: bool) -> &Expansion {
        self.expansion.get_or_init(|| expansion::expand(self, is_public_cloud)).await
    }

    /// Adds to a plan what the stack's own settings and files tell.
    pub(super) fn evidence_with(&self, mut plan: Plan) -> Evidence {
        plan.stack_id = Some(ResourceId::new(with_variable_names(&self.settings.address.id(), &self.placeholders)));
        plan.unmanage = self.settings.unmanage();
        plan.preview = match self.settings.lifecycle {
            Lifecycle::Stack { .. } => Preview::Stack,
            Lifecycle::Deployment(Mode::Incremental) => Preview::Incremental,
            Lifecycle::Deployment(Mode::Complete) => Preview::Complete,
        };
        Evidence {
            plan,
            unset_variables: self.unset_variables.clone(),
            extensions: self.compiled.extensions(),
            placeholder_parameters: self.compiled.placeholder_parameters.clone(),
            uncompared_settings: self.uncompared_settings.clone(),
            bicep_version: self.compiled.bicep_version.as_ref().map(ToString::to_string),
            configured_bicep_version: self.configured_bicep_version.clone(),
            ..Evidence::default()
        }
    }

    pub fn failure(&self, error: anyhow::Error) -> Failure {
        Failure { possible_secrets: self.compiled.possible_secrets(&[]), ..error.into() }
    }
}

/// An error that is not redacted yet, because other stacks may still be adding to the known secrets.
#[derive(Clone)]
pub struct Failure {
    cause: String,
    /// Where the first compile error is.
    pub place: Option<FileLine>,
    /// Further values to mask in this error.
    possible_secrets: Vec<Secret>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { cause: format!("{error:#}"), place: None, possible_secrets: Vec::new() }
    }
}

impl Failure {
    pub fn redacted(&self, redactor: &Redactor) -> Redacted<String> {
        redactor.with(self.possible_secrets.clone()).text(&self.cause)
    }

    pub(super) fn unredacted_cause(&self) -> &str {
        &self.cause
    }

    pub fn with_cause(mut self, clause: &str) -> Self {
        self.cause = format!("{clause}: {}", self.cause);
        self
    }

    /// The compiler refuses a placeholder where it must have a number or one of some allowed values.
    fn with_advice_on(mut self, placeholders: &BTreeMap<String, String>) -> Self {
        if !placeholders.is_empty() {
            self.cause = with_variable_names(&self.cause, placeholders);
            let names = listed(placeholders.values());
            self.cause += &format!("\nThis run lacks {names}. If a placeholder does not do, set a value for this run.");
        }
        self
    }

    pub(super) fn with_advice_for(mut self, selected: &SelectedStack) -> Self {
        if selected.is_from_base_config {
            self.cause += "\nThis stack is previewed with the base commit's settings, because the change drops or moves its entry and also edits its files. Make the two edits in separate pull requests, or delete its own template or parameters file.";
        }
        self
    }
}

pub struct Preparer<'a> {
    pub env: &'a Env,
    pub compiler: &'a Compiler<'a>,
    pub checkout: &'a Checkout,
    /// It learns each stack's secrets, also when that stack then fails.
    pub secrets: Option<&'a SecretStore>,
}

impl Preparer<'_> {
    pub async fn prepare(
        &self,
        stack: &Stack,
        inputs: &Inputs,
        placeholders: &Placeholders,
        outputs: &OutputValues,
    ) -> Result<Prepared, Failure> {
        let mut sources = placeholders.sources_of(stack, self.env)?;
        outputs.add_to(&mut sources);
        let compiled = self.compile(&sources, inputs).await;
        let compiled = compiled.map_err(|failure| failure.with_advice_on(&placeholders_for_bicep(&sources)))?;
        let settings = stack.settings(&placeholders.added_to(self.env), Some(&|name| compiled.parameter_text(name)))?;
        compiled.check_target_scope(&settings)?;
        let uncompared_settings = if placeholders.is_empty() && outputs.parameters_with_unknowns().is_empty() {
            compiled.compare_using_settings(&settings)?
        } else {
            Vec::new()
        };

        Ok(Prepared {
            secret_texts: self.secret_texts(stack, &compiled, &sources, inputs),
            compiled,
            settings,
            unset_variables: self.unset_variables(&sources, inputs),
            uncompared_settings,
            configured_bicep_version: stack.bicep_version(self.env),
            placeholders: sources.placeholders.into_iter().chain(sources.unknown_outputs).collect(),
            expansion: OnceCell::new(),
        })
    }

    /// Compiles the stack only if its name or scope comes from its parameters.
    pub async fn address_of(&self, stack: &Stack) -> Result<Address, Failure> {
        if stack.id.is_some() {
            return Ok(stack.address(self.env, None)?);
        }
        let inputs = Graph::new(self.compiler.root()).inputs_of(&stack.entry());
        let prepared =
            self.prepare(stack, &inputs, &Placeholders::default(), &OutputValues::all_unknown(stack)).await?;
        let address = prepared.settings.address;
        if prepared.placeholders.keys().any(|text| address.id().contains(text)) {
            return Err(anyhow!("its name or scope comes from another stack's output; write it in the config").into());
        }
        Ok(address)
    }

    /// A template may take a secret through a plain parameter, and a `.bicepparam` file may cut a piece out of one.
    fn secret_texts(&self, stack: &Stack, compiled: &Compiled, sources: &Sources, inputs: &Inputs) -> BTreeSet<String> {
        let mut secrets = Vec::from_iter(stack.declared_secrets(self.env).into_iter().map(Secret::from));
        secrets.extend(compiled.secrets.iter().cloned());
        if secrets.is_empty() {
            return BTreeSet::new();
        }
        let redactor = Redactor::default().with(secrets.clone());
        let texts = compiled.payload.parameters.values().flat_map(strings_in);
        let (mut found, mut pieces): (Vec<_>, Vec<_>) = texts.partition(|text| redactor.id_holds_known_secret(text));

        let is_piece = |text: &str| secrets.iter().any(|it| it.text().to_lowercase().contains(&text.to_lowercase()));
        pieces.retain(|text| sources.has_bicep_parameters() && text.len() >= SHORTEST_UNNAMED_SECRET && is_piece(text));
        // A name that the files spell out is no secret, although a connection string has it too.
        for file in &inputs.files {
            if !pieces.is_empty() {
                let written =
                    input::read_text(&self.compiler.root().join(file), input::SOURCE_LIMIT).unwrap_or_default();
                pieces.retain(|text| !written.contains(text));
            }
        }
        if let Some(store) = self.secrets {
            store.learn_possible(pieces.iter().copied().map(Secret::from));
        }
        found.extend(pieces);
        found.into_iter().map(str::to_owned).collect()
    }

    fn unset_variables(&self, sources: &Sources, inputs: &Inputs) -> Vec<String> {
        let is_set = |read: &&Variable| self.variables_of_compiler(sources).any(|(name, _)| read.may_be(name));
        let mut unset: BTreeSet<String> =
            inputs.variables.iter().filter(|it| !is_set(it)).map(Variable::label).collect();
        unset.extend(placeholders_for_bicep(sources).into_values());
        unset.into_iter().collect()
    }

    pub async fn compile(&self, sources: &Sources, inputs: &Inputs) -> Result<Compiled, Failure> {
        self.refuse_unexpanded_variables(sources, inputs)?;
        self.check_file_sizes(inputs)?;
        match self.compiler.compile(sources, inputs).await {
            Ok(compiled) => {
                if let Some(store) = self.secrets {
                    store.learn(compiled.secrets.iter().cloned());
                    store.learn_possible(self.values_named_like_secrets(sources, inputs));
                }
                Ok(compiled)
            }
            Err(error) => {
                if let Some(store) = self.secrets {
                    store.learn_possible(self.suspected_secrets(sources, inputs));
                }
                Err(self.compile_failure(error, sources, inputs))
            }
        }
    }

    fn refuse_unexpanded_variables(&self, sources: &Sources, inputs: &Inputs) -> Result<()> {
        for (name, _) in self.env.without_credentials() {
            if is_read_by_name(name, inputs) && !sources.env.contains_key(name) {
                self.env.expanded(name)?;
            }
        }
        Ok(())
    }

    fn check_file_sizes(&self, inputs: &Inputs) -> Result<()> {
        for file in inputs.files.iter().filter(|file| is_bicep(file)) {
            if let Ok(metadata) = self.compiler.root().join(file).metadata() {
                input::check_size(metadata.len(), input::SOURCE_LIMIT)
                    .with_context(|| format!("cannot read {}", quoted(file)))?;
            }
        }
        Ok(())
    }

    /// Such a variable may fill a parameter that is not marked as secure.
    fn values_named_like_secrets(&self, sources: &Sources, inputs: &Inputs) -> Vec<Secret> {
        let variables = self.variables_of_compiler(sources).filter(|(_, value)| !sources.stands_in(value));
        let named_so = variables.filter(|(name, _)| is_read_by_name(name, inputs) && sounds_secret(name));
        named_so.flat_map(|(name, value)| Secret::all_under_name(name, &value.as_str().into())).collect()
    }

    /// A stack that does not compile still has secrets, and they can turn up in another stack's result.
    fn suspected_secrets(&self, sources: &Sources, inputs: &Inputs) -> Vec<Secret> {
        let mut secrets = self.compiler.possible_secrets(sources);
        for (name, value) in self.variables_of_compiler(sources).filter(|(name, _)| is_read_by_name(name, inputs)) {
            secrets.extend(Secret::all_under_name(name, &value.as_str().into()));
        }
        secrets
    }

    /// Until a stack compiles, nothing tells which of its values are secure. So its error shows none of those that
    /// come from outside the repository's own files.
    fn compile_failure(&self, mut error: CompileError, sources: &Sources, inputs: &Inputs) -> Failure {
        let mut hidden_values: Vec<String> = sources.parameters.values().flat_map(scalars_in).collect();
        hidden_values.extend(sources.env.values().cloned());
        let may_read_any_variable = inputs.variables.iter().any(Variable::may_be_any);
        for (name, value) in self.variables_of_compiler(sources) {
            if is_read_by_name(name, inputs) || (may_read_any_variable && value.len() >= SHORTEST_UNNAMED_SECRET) {
                hidden_values.push(value.clone());
            }
        }

        let mut committed_text = String::new();
        for file in &inputs.files {
            let text = input::read_text(&self.compiler.root().join(file), input::SOURCE_LIMIT).unwrap_or_default();
            // A new Bicep file is not tracked yet, but it is no place for secrets unless git is told to ignore it.
            if self.checkout.is_tracked(file) || (is_bicep(file) && !self.checkout.is_ignored(file)) {
                committed_text += &format!("{text}\n");
            } else {
                hidden_values.push(text);
            }
        }
        // A password may be committed, but a comment has more readers than the file, and it outlasts a rewritten commit.
        let secure_names = bicep::secure_parameters(&committed_text);
        let public_text = bicep::without_parameters(&committed_text, |name| secure_names.contains(name));
        if !hidden_values.is_empty() || public_text.len() < committed_text.len() {
            error.mask_values_not_in(&public_text, &hidden_values);
        }
        hidden_values.retain(|value| value.len() >= SHORTEST_HIDDEN_VALUE);
        let possible_secrets = hidden_values.iter().filter(|value| !is_small_number(value)).map(Secret::from).collect();
        Failure { cause: error.to_string(), place: error.first_place(), possible_secrets }
    }

    fn variables_of_compiler<'s>(&'s self, sources: &'s Sources) -> impl Iterator<Item = (&'s String, &'s String)> {
        sources.env.iter().chain(self.env.without_credentials())
    }
}

fn is_read_by_name(name: &str, inputs: &Inputs) -> bool {
    inputs.variables.iter().any(|read| !read.may_be_any() && read.may_be(name))
}

/// Leaves out the placeholders that are only in the stack's name or scope, which the compiler never sees.
fn placeholders_for_bicep(sources: &Sources) -> BTreeMap<String, String> {
    let mut values: Vec<String> = sources.parameters.values().flat_map(scalars_in).collect();
    values.extend(sources.env.values().cloned());
    let mut placeholders = sources.placeholders.clone();
    placeholders.retain(|text, _| sources.has_bicep_parameters() && values.iter().any(|value| value.contains(text)));
    placeholders
}
