//! From a stack's files to the template and parameters that Azure takes.

mod bicep_cli;
mod compiled;
mod parameters;
mod secrets;

use std::{collections::BTreeMap, path::Path, rc::Rc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use self::parameters::Parameters;
pub use self::{bicep_cli::BicepCli, compiled::Compiled};
use crate::{
    bicep,
    env::Env,
    input,
    json::{member, text_member},
    once_per_key::OncePerKey,
    repo_path::has_extension,
    stack::{Payload, Sources, Template},
};

const OVERRIDES_VARIABLE: &str = "BICEP_PARAMETERS_OVERRIDES";

type Variables = BTreeMap<String, String>;

pub struct Compiler<'a> {
    bicep: BicepCli<'a>,
    root: &'a Path,
    env: &'a Env,
    timeout: Duration,
    /// A template reads no variables, so the stacks that share one share its compilation.
    templates: OncePerKey<String, Rc<Value>>,
    bicep_parameters: OncePerKey<(String, Variables), (Parameters, Option<Template>)>,
}

impl<'a> Compiler<'a> {
    pub fn new(program: Option<&'a Path>, root: &'a Path, env: &'a Env, timeout: Duration) -> Self {
        let bicep = BicepCli::new(program, root, env);
        Self { bicep, root, env, timeout, templates: OncePerKey::new(), bicep_parameters: OncePerKey::new() }
    }

    pub async fn compile(&self, sources: &Sources) -> Result<Compiled> {
        let (mut parameters, own_template) = match sources.parameters_file.as_deref() {
            Some(file) if has_extension(file, &["bicepparam"]) => self.bicep_parameters(file, sources).await?,
            file => {
                let read = |file| {
                    Parameters::from_file(&self.json(file)?).with_context(|| format!("`{file}` is no parameters file"))
                };
                let mut parameters = file.map(read).transpose()?.unwrap_or_default();
                parameters.override_with(&sources.parameters);
                (parameters, None)
            }
        };
        let variable = |name: &str| match sources.env.get(name) {
            Some(own) => Ok(Some(own.as_str())),
            None => self.env.expanded(name).map(|_| self.env.exact(name).filter(|_| !self.env.holds_credential(name))),
        };
        parameters.supply_external_inputs(variable).context("the parameters file can't be previewed")?;

        let template = match (own_template, &sources.template_file, &sources.template_spec, &sources.template_uri) {
            (Some(template), ..) => template,
            (_, Some(file), ..) => Template::Inline(self.template(file).await?),
            (_, _, Some(id), _) => Template::Spec(id.clone()),
            (.., Some(uri)) => Template::Uri(uri.clone()),
            _ => bail!("the parameters file names no template; give the stack a `template-file`"),
        };
        Ok(Compiled::new(Payload { template, parameters: parameters.entries, extras: parameters.extras }))
    }

    async fn bicep_parameters(&self, file: &str, sources: &Sources) -> Result<(Parameters, Option<Template>)> {
        self.require(file)?;
        if let Some((used, given)) = bicep::using_target(self.root, file).zip(sources.template_file.as_ref()) {
            let real = |path: &str| dunce::canonicalize(self.root.join(path)).ok();
            ensure!(
                real(&used) == real(given),
                "`{file}` is `using` `{used}`, and the stack's `template-file` is `{given}`; remove `template-file`, or make them agree"
            );
        }
        // Overrides flow into the parameters that are computed from them, so the compiler has to apply them.
        let mut variables = sources.env.clone();
        if !sources.parameters.is_empty() {
            variables.insert(OVERRIDES_VARIABLE.to_owned(), serde_json::to_string(&sources.parameters)?);
        }
        self.bicep_parameters.get((file.to_owned(), variables.clone()), self.build_parameters(file, &variables)).await
    }

    async fn build_parameters(&self, file: &str, variables: &Variables) -> Result<(Parameters, Option<Template>)> {
        let output = self.bicep.run("build-params", file, variables, self.timeout).await?;
        let embedded = |name| text_member(&output, name).map(serde_json::from_str::<Value>).transpose();
        let parameters =
            embedded("parametersJson")?.with_context(|| format!("Bicep printed no parameters for `{file}`"))?;
        let spec = text_member(&output, "templateSpecId").map(|id| Template::Spec(id.to_owned()));
        let inline = embedded("templateJson")?.map(|template| Template::Inline(Rc::new(template)));
        Ok((Parameters::from_file(&parameters)?, spec.or(inline)))
    }

    async fn template(&self, file: &str) -> Result<Rc<Value>> {
        let build = async {
            let template = if has_extension(file, &["bicep"]) {
                self.require(file)?;
                self.bicep.run("build", file, &BTreeMap::new(), self.timeout).await?
            } else {
                self.json(file)?
            };
            ensure!(member(&template, "resources").is_some(), "`{file}` has no `resources`, so it is no ARM template");
            Ok(Rc::new(template))
        };
        self.templates.get(file.to_owned(), build).await
    }

    fn json(&self, file: &str) -> Result<Value> {
        self.require(file)?;
        let text = input::read_text(&self.root.join(file), input::SOURCE_LIMIT)?;
        input::parse_json(&text).with_context(|| format!("`{file}` is not valid JSON"))
    }

    fn require(&self, file: &str) -> Result<()> {
        ensure!(
            self.root.join(file).is_file(),
            "`{file}` does not exist; correct the stack's path, or remove the stack from the config"
        );
        Ok(())
    }
}
