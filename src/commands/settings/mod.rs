//! `settings` gives the deploy job one stack's resolved settings, without their secrets.

mod az;
mod by_key;
mod filled;
mod print;
mod secrets;
mod shell;
mod withheld;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde_json::{Map, Value};

pub use self::print::{Format, PrintOptions};
use self::{secrets::SecretFilter, withheld::Withheld};
use crate::{
    bicep::Graph,
    commands::Session,
    compile::{BicepCli, Compiler},
    config::Stack,
    preview::{Failure, LiveOutputs, Preparer},
    redact::{Redactor, sounds_secret},
    repo::Project,
    stack::{Settings, Sources},
    text::{json::strings_in, repo_path},
};

/// A withheld value is missing from `settings` and `sources`. It is never masked, because the mask would be deployed.
pub struct DeploySettings {
    key: String,
    environment: Option<String>,
    settings: Settings,
    /// The paths in this are relative to the folder that the deploy runs in.
    sources: Sources,
    /// The Key Vault references of a parameters file that can't be passed, as entries of such a file.
    references: Map<String, Value>,
    bicep_version: Option<String>,
    withheld: Vec<Withheld>,
}

pub struct Request<'a> {
    pub stack: &'a Stack,
    /// The folder that the deploy runs in.
    pub folder: &'a Path,
    pub bicep: &'a BicepCli<'a>,
}

impl DeploySettings {
    pub async fn resolve(session: &Session, project: &Project, request: &Request<'_>) -> Result<Self> {
        let stack = request.stack;
        let env = &*session.env;

        // The session must not learn these secrets, because it would write each to the log as a runner's mask command.
        let declared_secrets = project.config.stacks.iter().flat_map(|stack| stack.declared_secrets(env));
        let redactor = session.secrets.redactor().with(declared_secrets);

        let root = &project.checkout.root;
        let compiler = Compiler::new(request.bicep, root, env);
        let preparer = || Preparer { env, compiler: &compiler, checkout: &project.checkout, secrets: None };
        let as_error = |failure: Failure| anyhow!(failure.redacted(&redactor).into_inner());

        let mut sources = stack.sources(env).map_err(|error| redacted(&error, &redactor))?;
        let stacks = project.config.stacks.iter().collect();
        let live_outputs = LiveOutputs::new(&session.azure, preparer(), stacks, request.bicep.timeout());
        live_outputs.values_for(stack).await.map_err(as_error)?.add_to(&mut sources);
        let mut from_secret_outputs = Vec::new();
        for link in stack.keys.links() {
            if sounds_secret(link.output) || live_outputs.is_secret(&link).await.map_err(as_error)? {
                from_secret_outputs.push(link.parameter);
            }
        }

        let (mut compiled, mut references) = (None, Map::new());
        if needs_compiling(stack, &sources) {
            let inputs = Graph::new(root).inputs_of(&stack.entry());
            let compiled = compiled.insert(preparer().compile(&sources, &inputs).await.map_err(as_error)?);
            filled::warn_of_defaults(session, compiled);
            references = filled::move_into_parameters(&mut sources, compiled)?;
        }

        let filter = SecretFilter::new(&redactor, compiled.as_ref(), env, &from_secret_outputs);
        let settings = match &compiled {
            Some(compiled) => stack.settings(env, Some(&|name| compiled.parameter_text(name))),
            None => stack.settings(env, None),
        };
        let mut settings = settings.map_err(|error| redacted(&error, &filter.redactor))?;

        let flags = &project.overrides.stack;
        let keys = filled::keys_with_filled_parameters(&stack.keys, compiled.as_ref());
        let mut withheld = filter.withhold(&keys, flags, &mut settings, &mut sources);
        if let Some(compiled) = &compiled {
            // The deploy needs each parameter with the type that was previewed.
            for (name, value) in &mut sources.parameters {
                if let Some(typed) = compiled.overrides.get(name) {
                    *value = typed.clone();
                }
            }
            // Text that has just become an object can show further secrets, by the names of its members.
            withheld.extend(filter.withhold(&keys, flags, &mut settings, &mut sources));
        }

        make_paths_relative(&mut sources, root, request.folder)?;
        let bicep_version = bicep_version(request, session).await;
        Ok(Self {
            key: stack.key.clone(),
            environment: stack.environment.clone(),
            settings,
            sources,
            references,
            bicep_version,
            withheld,
        })
    }
}

/// The deploy should use the compiler that a preview with the same flags uses. The config's version is the next best.
async fn bicep_version(request: &Request<'_>, session: &Session) -> Option<String> {
    if request.stack.needs_bicep()
        && let Some(version) = request.bicep.version().await
    {
        return Some(version.to_string());
    }
    if request.stack.needs_bicep() && request.bicep.is_named() {
        let cause = request.bicep.program().await.err().unwrap_or_else(|| anyhow!("it does not tell its version"));
        session.warn(&cause.context("the deploy may use another Bicep than the preview"));
    }
    request.stack.bicep_version(&session.env)
}

/// Compiling is needed to fill in a `{param.name}` or a placeholder, or to learn whether a printed value goes into a
/// secure parameter.
fn needs_compiling(stack: &Stack, sources: &Sources) -> bool {
    let passes_variables = sources.has_bicep_parameters() && !sources.env.is_empty();
    let has_own_template = sources.template_file.is_some() || sources.has_bicep_parameters();
    let may_pass_secret = sources.parameters.values().any(|value| value.is_object() || !strings_in(value).is_empty());
    let fills_placeholders = stack.entry().placeholder_syntax.is_some();
    stack.reads_its_parameters() || fills_placeholders || passes_variables || (has_own_template && may_pass_secret)
}

fn redacted(error: &anyhow::Error, redactor: &Redactor) -> anyhow::Error {
    anyhow!("{}", redactor.error(error).into_inner())
}

/// Rewrites the paths in `sources`, which start at `root`, so that they start at `deploy_folder`.
fn make_paths_relative(sources: &mut Sources, root: &Path, deploy_folder: &Path) -> Result<()> {
    let deploy_folder = dunce::canonicalize(deploy_folder)
        .with_context(|| format!("there is no folder {}", deploy_folder.display()))?;
    for file in [&mut sources.template_file, &mut sources.parameters_file].into_iter().flatten() {
        *file = repo_path::relative_to(&as_git_path(&deploy_folder), &as_git_path(&root.join(&*file)));
    }
    Ok(())
}

/// `repo_path` works on text with `/` between the names and none at the start.
fn as_git_path(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/").trim_start_matches('/').to_owned()
}
