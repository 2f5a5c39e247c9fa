//! Describes one configured stack, as far as it is known without compiling it or asking Azure.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use globset::GlobSet;
use serde_json::{Map, Value};

use super::{
    StackKeys,
    captures::{Captures, ENVIRONMENT_CAPTURE},
    expander::{Expander, ParameterLookup, has_parameter_placeholder},
    globs, settings, stack_checks,
};
use crate::{
    gate::Policy,
    plan::ResourceId,
    stack::{Address, EntryFiles, Settings, Sources},
    system::{env::Env, variables},
    text::{
        json::{self, strings_in},
        repo_path,
    },
};

/// A flag or a matrix calls the stacks without an environment by this name.
pub const NO_ENVIRONMENT: &str = "no-environment";

#[derive(Debug, Clone)]
pub struct Stack {
    pub key: String,
    /// The variables that are set are filled in here, and the other values are as they are written.
    pub offline_settings: Settings,
    pub environment: Option<String>,
    /// This holds what the stack's path and its environment gave for each `{name}`.
    pub captures: Captures,
    /// Unset variables stand in the id as they are written. It is `None` when it comes from the stack's parameters.
    pub id: Option<ResourceId>,
    /// These are the template file and the parameters file, where their paths can be worked out.
    pub entry_files: Vec<String>,
    /// This says why the path of an entry file can't be worked out.
    pub path_problem: Option<String>,
    watch: GlobSet,
    pub policy: Policy,
    /// The layers are merged and the captures are filled in, but variables are still as they are written.
    pub keys: StackKeys,
    /// This folder holds the config file.
    pub folder: String,
}

impl Stack {
    pub(super) fn new(keys: StackKeys, captures: Captures, folder: &str, policy: Policy, env: &Env) -> Result<Self> {
        let environment = captures.get(ENVIRONMENT_CAPTURE).cloned();
        let label = keys.label().context("it has no `name`")?;
        let offline_settings = settings::resolve(&keys, &Expander::Offline(env))?;
        let id = offline_settings.address.id();
        let id = if has_parameter_placeholder(&id) { None } else { Some(ResourceId::new(id)) };

        ensure!(
            id.is_some() || keys.key.is_some(),
            "its name or scope comes from its parameters, so it needs a `key` that is known without compiling"
        );
        let key = keys.key.clone().unwrap_or_else(|| default_key(label, environment.as_deref()));
        stack_checks::check_key(&key)?;
        stack_checks::check_sources(&keys)?;
        stack_checks::check_env(&keys)?;
        let watch = globs::compile(folder, keys.watch_patterns())?;

        let mut entry_files = Vec::new();
        let mut path_problem = None;
        for written in keys.file_paths() {
            match variables::expand(written, env) {
                Ok(path) => entry_files.push(path_from_root(folder, &path)?),
                Err(error) => path_problem = Some(error.to_string()),
            }
        }

        Ok(Self {
            key,
            offline_settings,
            environment,
            captures,
            id,
            entry_files,
            path_problem,
            watch,
            policy,
            keys,
            folder: folder.to_owned(),
        })
    }

    pub fn name(&self) -> &str {
        &self.offline_settings.address.name
    }

    pub fn entry(&self) -> EntryFiles {
        let has_json_parameters = self.path_problem.is_none()
            && self.keys.parameters_file.is_some()
            && self.entry_files.last().is_some_and(|file| !repo_path::is_bicep(file));
        let placeholder_syntax = self.keys.placeholders.filter(|_| has_json_parameters);
        EntryFiles { paths: self.entry_files.clone(), placeholder_syntax }
    }

    pub fn is_in_environment(&self, name: &str) -> bool {
        self.environment.as_deref().unwrap_or(NO_ENVIRONMENT).eq_ignore_ascii_case(name)
    }

    /// Returns the names of the variables that the stack's settings read as `${NAME}`.
    pub fn variables(&self) -> BTreeSet<String> {
        let settings = self.written_settings();
        strings_in(&settings).into_iter().flat_map(variables::names).map(str::to_owned).collect()
    }

    /// Returns the variables that the settings need and `env` lacks. Those in the paths of files are left out.
    pub fn lacking_variables(&self, env: &Env) -> BTreeSet<String> {
        let mut lacking = BTreeSet::new();
        for text in strings_in(&self.written_settings()) {
            lacking.extend(variables::lacking(text, env).map(str::to_owned));
        }
        for name in self.keys.file_paths().flat_map(variables::names) {
            lacking.remove(name);
        }
        lacking
    }

    /// Whether `id` is the stack's own, or could be once its variables and parameters are filled in.
    pub fn may_have_id(&self, id: &ResourceId) -> bool {
        let own_id = self.offline_settings.address.id();
        let has_as_many_segments = own_id.split('/').count() == id.normalized().split('/').count();
        has_as_many_segments && may_start_with(id, &own_id)
    }

    /// Whether `id` is inside the stack's scope, or could be once its variables and parameters are filled in.
    pub fn may_hold(&self, id: &ResourceId) -> bool {
        may_start_with(id, &self.offline_settings.address.scope.id())
    }

    /// This is also true for a folder above a watched path, because git lists a submodule's change as its folder.
    pub fn watches(&self, path: &str) -> bool {
        self.watch.is_match(path) || self.watches_a_path_below(path)
    }

    fn watches_a_path_below(&self, folder: &str) -> bool {
        for pattern in self.keys.watch_patterns() {
            if let Some(pattern) = repo_path::join(&self.folder, pattern)
                && let Some(rest) = pattern.strip_prefix(folder)
                && rest.starts_with('/')
            {
                return true;
            }
        }
        false
    }

    /// Returns the keys that decide what Azure is asked, in an order that doesn't depend on the file's.
    pub fn written_settings(&self) -> Value {
        let mut keys = self.keys.written();
        keys.retain(|key, _| !["key", "watch", "bicep-version", "depends-on"].contains(&key.as_str()));
        let mut keys = Value::from(keys);
        keys.sort_all_objects();
        keys
    }

    /// The config's `bicep-version` without a leading `v`. It is `None` for `latest`, which names no version.
    pub fn bicep_version(&self, env: &Env) -> Option<String> {
        let written = match self.keys.bicep_version.as_ref()? {
            Value::String(text) => variables::expand(text, env).ok()?,
            other => other.to_string(),
        };
        let version = written.trim().to_lowercase().trim_start_matches('v').to_owned();
        if version.is_empty() || version == "latest" { None } else { Some(version) }
    }

    pub fn needs_bicep(&self) -> bool {
        self.entry_files.iter().any(|file| repo_path::is_bicep(file))
    }

    /// Whether a setting has a `{param.name}`, which only compiling can fill in.
    pub fn reads_its_parameters(&self) -> bool {
        let mut keys = self.keys.written();
        keys.retain(|key, _| key != "parameters" && key != "env");
        keys.values().flat_map(strings_in).any(has_parameter_placeholder)
    }

    /// Without `parameters`, a `{param.name}` is an error.
    pub fn settings(&self, env: &Env, parameters: Option<ParameterLookup>) -> Result<Settings> {
        settings::resolve(&self.keys, &Expander::Final(env, parameters))
    }

    pub fn address(&self, env: &Env, parameters: Option<ParameterLookup>) -> Result<Address> {
        settings::address(&self.keys, &Expander::Final(env, parameters))
    }

    pub fn sources(&self, env: &Env) -> Result<Sources> {
        let parameters = self.expanded_parameters(env)?;
        Ok(Sources {
            template_file: self.expanded_path(&self.keys.template_file, env)?,
            template_spec: expand_optional(&self.keys.template_spec, env)?,
            template_uri: expand_optional(&self.keys.template_uri, env)?,
            parameters_file: self.expanded_path(&self.keys.parameters_file, env)?,
            parameters,
            env: self.expanded_env(env)?,
            placeholder_syntax: self.keys.placeholders,
            ..Sources::default()
        })
    }

    fn expanded_path(&self, written: &Option<String>, env: &Env) -> Result<Option<String>> {
        let Some(path) = expand_optional(written, env)? else { return Ok(None) };
        Ok(Some(path_from_root(&self.folder, &path)?))
    }

    fn expanded_parameters(&self, env: &Env) -> Result<Map<String, Value>> {
        let mut parameters = Map::new();
        for (name, written) in self.keys.parameters.iter().flat_map(|mapping| &mapping.0) {
            let mut value = written.value.clone();
            json::rewrite_strings(&mut value, &|text| variables::expand(text, env))?;
            parameters.insert(name.clone(), value);
        }
        Ok(parameters)
    }

    fn expanded_env(&self, env: &Env) -> Result<BTreeMap<String, String>> {
        let mut expanded = BTreeMap::new();
        for (name, written) in self.keys.env.iter().flat_map(|mapping| &mapping.0) {
            expanded.insert(name.clone(), variables::expand(written, env)?);
        }
        Ok(expanded)
    }

    /// Returns the values of the `secret-env` variables, both from the run's environment and from the stack's `env`.
    pub fn declared_secrets(&self, env: &Env) -> Vec<String> {
        let mut secrets = Vec::new();
        for name in self.keys.secret_env.iter().flat_map(|names| &names.0) {
            if let Some(value) = env.get(name)
                && !env.is_bare_macro(name)
            {
                secrets.push(value.to_owned());
            }
            if let Some(own_env) = &self.keys.env
                && let Some(written) = own_env.0.get(name)
                && let Ok(value) = variables::expand(written, env)
            {
                secrets.push(value);
            }
        }
        secrets
    }
}

fn default_key(label: &str, environment: Option<&str>) -> String {
    match environment {
        Some(environment) => format!("{environment}/{label}"),
        None => label.to_owned(),
    }
}

fn expand_optional(written: &Option<String>, env: &Env) -> Result<Option<String>> {
    written.as_deref().map(|written| variables::expand(written, env)).transpose()
}

fn path_from_root(config_folder: &str, path: &str) -> Result<String> {
    repo_path::join(config_folder, path)
        .with_context(|| format!("`{path}` is outside the repository; paths are relative to the config file"))
}

/// A segment of `prefix` that has a variable or a parameter in it matches any segment of `id`.
fn may_start_with(id: &ResourceId, prefix: &str) -> bool {
    let mut id_segments = id.normalized().split('/');
    for prefix_segment in prefix.split('/') {
        let Some(id_segment) = id_segments.next() else { return false };
        let is_known = !prefix_segment.contains('{');
        if is_known && prefix_segment.to_lowercase() != id_segment.to_lowercase() {
            return false;
        }
    }
    true
}
