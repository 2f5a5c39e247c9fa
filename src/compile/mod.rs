//! Turns a stack's files into the template and the parameters that Azure takes.

mod bicep_cli;
mod compiled;
mod error;
mod filling;
mod nested;
mod parameter_types;
mod parameters;
mod secrets;
mod using_settings;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value};

pub use self::{
    bicep_cli::{BicepCli, BicepOptions, BicepServices},
    compiled::Compiled,
    error::CompileError,
    filling::FilledParameter,
};
use self::{
    bicep_cli::{Built, Job, ParametersJob, Variables},
    filling::{Filler, MADE_UP_PASSWORD},
    parameters::Parameters,
};
use crate::{
    bicep::{self, Inputs},
    expand,
    redact::Secret,
    stack::{Payload, Sources, Template},
    system::{env::Env, input, once_per_key::OncePerKey},
    text::{
        json::{member, member_at},
        repo_path::{self, has_extension, is_bicep},
    },
};

/// Symlinks to folders can give one linked template endless names.
const MOST_LINKED_TEMPLATES: usize = 1000;

#[derive(Clone)]
struct TemplateWithParameters {
    template: Template,
    parameters: Parameters,
    /// The config's own parameter values, with the types that the template declares.
    overrides: Map<String, Value>,
    placeholder_parameters: Vec<String>,
    filled_parameters: Vec<FilledParameter>,
}

pub struct Compiler<'a> {
    bicep: &'a BicepCli<'a>,
    root: PathBuf,
    env: &'a Env,
    /// A template reads no variables, so the stacks that share one share its compilation.
    templates: OncePerKey<String, Result<Arc<Value>, CompileError>>,
    /// The key is the file, the variables that it reads, and the overrides as JSON.
    bicep_parameters: OncePerKey<(String, Variables, String), Result<CompiledParameters, CompileError>>,
}

/// A `.bicepparam` file gives its values, and the template that it names with `using`, if it names one.
type CompiledParameters = (Parameters, Option<Template>);

impl<'a> Compiler<'a> {
    pub fn new(bicep: &'a BicepCli<'a>, root: &Path, env: &'a Env) -> Self {
        let root = root.to_owned();
        Self { bicep, root, env, templates: OncePerKey::default(), bicep_parameters: OncePerKey::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `inputs` is what the stack's files read.
    pub async fn compile(&self, sources: &Sources, inputs: &Inputs) -> Result<Compiled, CompileError> {
        let advice_on_restoring = self.bicep.restore(&inputs.remote_references).await?;
        let mut compiled = self.compile_restored(sources, inputs).await;
        if let Err(error) = &mut compiled
            && error.is_failed_restore()
        {
            error.add_advice(advice_on_restoring);
        }
        compiled
    }

    async fn compile_restored(&self, sources: &Sources, inputs: &Inputs) -> Result<Compiled, CompileError> {
        let built = match &sources.parameters_file {
            Some(file) if sources.has_bicep_parameters() => self.with_bicep_parameters(file, sources, inputs).await?,
            _ => self.with_json_parameters(sources).await?,
        };
        let TemplateWithParameters { template, mut parameters, overrides, placeholder_parameters, filled_parameters } =
            built;
        let external_inputs = parameters
            .supply_external_inputs(|name| self.variable(sources, name))
            .context("the parameters file can't be previewed")?;
        let payload = Payload { template, parameters: parameters.entries, extras: parameters.extras };
        let mut secrets = secrets::of_payload(&payload);
        if !filled_parameters.is_empty() {
            let entries = payload.parameters.values();
            let made_up = entries.filter_map(|entry| entry["value"].as_str()).find(|text| *text == *MADE_UP_PASSWORD);
            secrets.extend(made_up.map(Secret::from));
        }
        Ok(Compiled {
            bicep_version: if sources.needs_bicep() { self.bicep.version().await } else { None },
            secrets,
            linked_templates: Arc::new(self.linked_templates(sources, &payload.template)),
            payload,
            overrides,
            placeholder_parameters,
            filled_parameters,
            using_config: parameters.using_config,
            external_inputs,
        })
    }

    /// Reads the files that a JSON template links to. One that can't be read is left out, and becomes a gap.
    fn linked_templates(&self, sources: &Sources, template: &Template) -> BTreeMap<String, Value> {
        let mut linked = BTreeMap::new();
        let Template::Inline(template) = template else { return linked };
        let used = || bicep::using_target(&self.root, sources.parameters_file.as_ref()?);
        let Some(main_file) = sources.template_file.clone().or_else(used).filter(|file| !is_bicep(file)) else {
            return linked;
        };

        let mut pending = expand::linked_paths(template, "");
        while let Some(path) = pending.pop() {
            if linked.len() < MOST_LINKED_TEMPLATES
                && !linked.contains_key(&path)
                && let Some(file) = repo_path::join(repo_path::folder_of(&main_file), &path)
                && let Ok(template) = self.json(&file)
            {
                pending.extend(expand::linked_paths(&template, &path));
                linked.insert(path, template);
            }
        }
        linked
    }

    /// For a stack that does not compile, returns the values in its JSON files and its config that may be secrets.
    pub fn possible_secrets(&self, sources: &Sources) -> Vec<Secret> {
        let mut parameters = self.json_parameters(sources).unwrap_or_default();
        parameters.override_with(&sources.parameters);
        let json_file = sources.template_file.as_deref().filter(|file| !has_extension(file, &["bicep"]));
        if let Some(Ok(template)) = json_file.map(|file| self.json(file)) {
            return Vec::from_iter(secrets::of_template(&template, &parameters.entries));
        }
        let mut secrets = Vec::new();
        for (name, entry) in &parameters.entries {
            secrets.extend(Secret::all_under_name(name, member(entry, "value").unwrap_or(&Value::Null)));
        }
        secrets
    }

    fn variable<'s>(&'s self, sources: &'s Sources, name: &str) -> Result<Option<&'s str>> {
        if let Some(own) = sources.env.get(name) {
            return Ok(Some(own));
        }
        self.env.expanded(name)?;
        Ok(if self.env.holds_credential(name) { None } else { self.env.exact(name) })
    }

    async fn with_json_parameters(&self, sources: &Sources) -> Result<TemplateWithParameters, CompileError> {
        let template = self.configured_template(sources).await?;
        let (mut parameters, filled_parameters) = self.filled_json_parameters(sources, &template)?;
        let mut placeholder_parameters = parameters.with_placeholders();
        placeholder_parameters.retain(|name| {
            let mut given = sources.parameters.keys().chain(filled_parameters.iter().map(|filled| &filled.name));
            !given.any(|own| own.eq_ignore_ascii_case(name))
        });

        let overrides = match &template {
            Template::Inline(template) => parameter_types::converted(template, sources)?,
            Template::Spec(_) | Template::Uri(_) => sources.parameters.clone(),
        };
        parameters.override_with(&overrides);
        Ok(TemplateWithParameters { template, parameters, overrides, placeholder_parameters, filled_parameters })
    }

    fn filled_json_parameters(
        &self,
        sources: &Sources,
        template: &Template,
    ) -> Result<(Parameters, Vec<FilledParameter>)> {
        let Some((file, syntax)) = sources.parameters_file.as_ref().zip(sources.placeholder_syntax) else {
            return Ok((self.json_parameters(sources)?, Vec::new()));
        };
        self.check_file(file)?;
        let text = input::read_text(&self.root.join(file), input::SOURCE_LIMIT)?;
        let template = match template {
            Template::Inline(template) => template,
            Template::Spec(_) | Template::Uri(_) => &Value::Null,
        };
        let filler = Filler { syntax, sources, env: self.env, template };
        filler.fill(&text).with_context(|| format!("cannot fill in `{file}`"))
    }

    fn json_parameters(&self, sources: &Sources) -> Result<Parameters> {
        let Some(file) = &sources.parameters_file else { return Ok(Parameters::default()) };
        Parameters::from_file(&self.json(file)?).with_context(|| format!("`{file}` is no parameters file"))
    }

    async fn with_bicep_parameters(
        &self,
        file: &str,
        sources: &Sources,
        inputs: &Inputs,
    ) -> Result<TemplateWithParameters, CompileError> {
        self.check_file(file)?;
        let used_template = bicep::using_target(&self.root, file);
        if let Some((used, configured)) = used_template.as_ref().zip(sources.template_file.as_ref()) {
            self.check_same_template(file, used, configured)?;
        }

        let mut overrides = sources.parameters.clone();
        let mut built = self.build_parameters(file, sources, inputs, &overrides).await;
        // Finding out the types costs a compilation, so that is done only when the values don't fit as they are.
        if built.is_err()
            && !overrides.is_empty()
            && let Some(template_file) = used_template.as_ref().or(sources.template_file.as_ref())
            && let Ok(template) = self.template(template_file).await
        {
            overrides = parameter_types::converted(&template, sources)?;
            let with_samples = with_samples_for_unknown_outputs(&overrides, sources, &template);
            built = self.build_parameters(file, sources, inputs, &with_samples).await;
        }
        let (mut parameters, own_template) = built?;
        let mut unknown = overrides.clone();
        unknown.retain(|_, value| value.as_str().is_some_and(|text| sources.unknown_outputs.contains_key(text)));
        parameters.override_with(&unknown);
        let template = match own_template {
            Some(template) => template,
            None => self.configured_template(sources).await?,
        };
        Ok(TemplateWithParameters {
            template,
            parameters,
            overrides,
            placeholder_parameters: Vec::new(),
            filled_parameters: Vec::new(),
        })
    }

    fn check_same_template(&self, parameters_file: &str, used: &str, configured: &str) -> Result<()> {
        let real_path = |path: &str| dunce::canonicalize(self.root.join(path)).ok();
        ensure!(
            real_path(used) == real_path(configured),
            "`{parameters_file}` is `using` `{used}`, and the stack's `template-file` is `{configured}`; remove `template-file`, or make them agree"
        );
        Ok(())
    }

    /// Overrides flow into the parameters that are computed from them, so the compiler has to apply them.
    async fn build_parameters(
        &self,
        file: &str,
        sources: &Sources,
        inputs: &Inputs,
        overrides: &Map<String, Value>,
    ) -> Result<CompiledParameters, CompileError> {
        let mut read_variables = sources.env.clone();
        // A variable that the stack sets to the run's own value needs no process of its own.
        read_variables.retain(|name, value| {
            let is_inherited = self.env.exact(name) == Some(value) && !self.env.holds_credential(name);
            inputs.may_read_variable(name) && !is_inherited
        });
        let build = async {
            let parameters = ParametersJob { all_variables: &sources.env, read_variables: &read_variables, overrides };
            let built = self.bicep.compile(&Job { root: &self.root, file, parameters: Some(parameters) }).await?;
            Ok(read_built_parameters(built).with_context(|| format!("Bicep printed no parameters for `{file}`"))?)
        };
        let key = (file.to_owned(), read_variables.clone(), Value::from(overrides.clone()).to_string());
        self.bicep_parameters.get(key, build).await
    }

    async fn configured_template(&self, sources: &Sources) -> Result<Template, CompileError> {
        if let Some(file) = &sources.template_file {
            Ok(Template::Inline(self.template(file).await?))
        } else if let Some(id) = &sources.template_spec {
            Ok(Template::Spec(id.clone()))
        } else if let Some(uri) = &sources.template_uri {
            Ok(Template::Uri(uri.clone()))
        } else {
            Err(anyhow!("the parameters file names no template; give the stack a `template-file`").into())
        }
    }

    async fn template(&self, file: &str) -> Result<Arc<Value>, CompileError> {
        let build = async {
            let template = if has_extension(file, &["bicep"]) {
                self.check_file(file)?;
                let built = self.bicep.compile(&Job { root: &self.root, file, parameters: None }).await?;
                built.template.unwrap_or_default()
            } else {
                self.json(file)?
            };
            if member(&template, "resources").is_none() {
                return Err(anyhow!("`{file}` has no `resources`, so it is no ARM template").into());
            }
            Ok(Arc::new(template))
        };
        self.templates.get(file.to_owned(), build).await
    }

    fn json(&self, file: &str) -> Result<Value> {
        self.check_file(file)?;
        let text = input::read_text(&self.root.join(file), input::SOURCE_LIMIT)?;
        input::parse_json(&text).with_context(|| format!("`{file}` is not valid JSON"))
    }

    fn check_file(&self, file: &str) -> Result<()> {
        ensure!(
            self.root.join(file).is_file(),
            "`{file}` does not exist; correct the stack's path, or remove the stack from the config"
        );
        Ok(())
    }
}

fn with_samples_for_unknown_outputs(
    overrides: &Map<String, Value>,
    sources: &Sources,
    template: &Value,
) -> Map<String, Value> {
    let mut with_samples = overrides.clone();
    for (name, value) in &mut with_samples {
        if let Some(text) = value.as_str().filter(|text| sources.unknown_outputs.contains_key(*text))
            && let Some(declaration) = member_at(template, ["parameters", name])
        {
            *value = parameter_types::sample_in_place_of(text, template, declaration, 0);
        }
    }
    with_samples
}

fn read_built_parameters(built: Built) -> Result<CompiledParameters> {
    let parameters = Parameters::from_file(&built.parameters.unwrap_or_default())?;
    let template = match (built.template_spec_id, built.template) {
        (Some(id), _) => Some(Template::Spec(id)),
        (None, Some(template)) => Some(Template::Inline(Arc::new(template))),
        (None, None) => None,
    };
    Ok((parameters, template))
}
