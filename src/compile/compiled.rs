//! Holds a compiled stack, and answers questions about its template and parameters.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value};

use super::{
    FilledParameter,
    nested::{self, Module},
    parameter_types, using_settings,
};
use crate::{
    redact::Secret,
    stack::{Payload, Settings, Template, target_scope_of},
    text::json::{is_computed, member, member_at, members_of, text_member},
};

pub struct Compiled {
    pub payload: Payload,
    pub secrets: BTreeSet<Secret>,
    /// The config's own parameter values, with the types that the template declares.
    pub overrides: Map<String, Value>,
    /// The parameters for which a JSON parameters file has a placeholder such as `${NAME}`.
    pub placeholder_parameters: Vec<String>,
    /// The parameters whose placeholders were filled in. Those that azd would leave out are not in the payload.
    pub filled_parameters: Vec<FilledParameter>,
    /// This is `None` for a stack that needs no compiler.
    pub bicep_version: Option<semver::Version>,
    /// The keys are the templates' paths from the main template's folder.
    pub linked_templates: Arc<BTreeMap<String, Value>>,
    pub external_inputs: Value,
    pub(super) using_config: Option<Value>,
}

impl Compiled {
    /// Only Azure sees a linked template, so each of its parameters is a secret unless Azure gives it a plain type.
    pub fn possible_secrets(&self, plain_parameters: &[String]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        if self.template().is_some() {
            return secrets;
        }
        for (name, entry) in &self.payload.parameters {
            if let Some(value) = member(entry, "value")
                && !plain_parameters.iter().any(|plain| plain.eq_ignore_ascii_case(name))
            {
                secrets.extend(Secret::all_in(value));
            }
        }
        secrets
    }

    /// Fails when the parameters file's `using ... with` contradicts `settings`. Otherwise returns the names of its
    /// settings that can't be worked out.
    pub fn compare_using_settings(&self, settings: &Settings) -> Result<Vec<String>> {
        match &self.using_config {
            Some(using_config) => using_settings::compare(using_config, &self.external_inputs, settings),
            None => Ok(Vec::new()),
        }
    }

    /// Returns the value of `name` or `name.member`, for use in the stack's name or scope.
    pub fn parameter_text(&self, path: &str) -> Result<String> {
        let text = match self.parameter_value(path) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Number(number)) => number.to_string(),
            Some(_) => bail!("the parameter `{path}` is neither a string nor a number"),
            None => bail!("the parameter `{path}` has no plain value to fill `{{param.{path}}}` with"),
        };
        ensure!(
            self.secrets.iter().all(|secret| secret.text() != text),
            "the parameter `{path}` is a secret, and names are never redacted"
        );
        Ok(text)
    }

    /// Returns the given value or else the default, unless that is an expression or a Key Vault reference.
    fn parameter_value(&self, path: &str) -> Option<&Value> {
        let mut names = path.split('.');
        let parameter = names.next()?;
        let given = self.payload.parameters.iter().find(|(name, _)| name.eq_ignore_ascii_case(parameter));
        let whole = match given {
            Some((_, entry)) => member(entry, "value")?,
            None => member_at(self.template()?, ["parameters", parameter, "defaultValue"])?,
        };
        member_at(whole, names).filter(|value| !is_computed(value))
    }

    /// Returns the parameters that the template needs, and for which nothing gives a value.
    pub fn parameters_without_value(&self) -> Vec<&String> {
        let Some(template) = self.template() else { return Vec::new() };
        let mut names = Vec::new();
        for (name, declaration) in members_of(member(template, "parameters")) {
            // A default may be null, which `member` takes for none.
            let has_default = members_of(Some(declaration)).any(|(key, _)| key.eq_ignore_ascii_case("defaultValue"));
            let is_nullable = [declaration, parameter_types::follow_references(template, declaration)]
                .iter()
                .any(|it| member(it, "nullable").is_some_and(|nullable| nullable == true));
            let is_given = self.payload.parameters.keys().any(|given| given.eq_ignore_ascii_case(name));
            if !has_default && !is_nullable && !is_given {
                names.push(name);
            }
        }
        names
    }

    /// Returns `None` for a template that only Azure reads.
    pub fn output_names(&self) -> Option<Vec<String>> {
        Some(members_of(member(self.template()?, "outputs")).map(|(name, _)| name.clone()).collect())
    }

    /// Returns the names of the extensions that the template and its modules use.
    pub fn extensions(&self) -> Vec<String> {
        let mut names = BTreeSet::new();
        let mut templates = Vec::from_iter(self.template());
        while let Some(template) = templates.pop() {
            // Older compilers write `imports` and `provider`.
            for key in ["extensions", "imports"] {
                for (_, extension) in members_of(member(template, key)) {
                    names.extend(text_member(extension, "name").or(text_member(extension, "provider")));
                }
            }
            templates.extend(nested::modules(template).map(|module| module.template));
        }
        names.into_iter().map(str::to_owned).collect()
    }

    /// Returns the type of each resource that the template deploys, with whether it surely goes to the template's own
    /// scope.
    pub fn resource_types(&self) -> BTreeSet<(String, bool)> {
        let mut types = BTreeSet::new();
        if let Some(template) = self.template() {
            collect_resource_types(template, true, &mut types);
        }
        types
    }

    /// The deploy would refuse a Bicep file whose `targetScope` is not the scope that it is sent to.
    pub fn check_target_scope(&self, settings: &Settings) -> Result<()> {
        let Some(template) = self.template() else { return Ok(()) };
        let Some(schema) = text_member(template, "$schema") else { return Ok(()) };
        let is_from_bicep = template.pointer("/metadata/_generator/name").is_some_and(|name| name == "bicep");
        if !is_from_bicep {
            return Ok(());
        }

        let wanted = target_scope_of(schema);
        let target = settings.deployment_scope.clone().unwrap_or_else(|| settings.address.scope.id()).to_lowercase();
        let given = match target.as_str() {
            "" => "tenant",
            id if id.contains("/resourcegroups/") => "resourceGroup",
            id if id.starts_with("/subscriptions/") => "subscription",
            _ => "managementGroup",
        };
        ensure!(
            wanted == given,
            "the template's `targetScope` is `{wanted}`, and it would be deployed at `{given}` scope; correct its `scope` or `resource-group-name`"
        );
        Ok(())
    }

    fn template(&self) -> Option<&Value> {
        match &self.payload.template {
            Template::Inline(template) => Some(template),
            _ => None,
        }
    }
}

fn collect_resource_types(template: &Value, template_is_certain: bool, types: &mut BTreeSet<(String, bool)>) {
    for resource in nested::resources(template) {
        // ARM doesn't deploy an existing resource, nor one that belongs to an extension.
        if has_any_member(resource, &["existing", "extension", "import"]) {
            continue;
        }
        let may_be_absent_or_elsewhere =
            has_any_member(resource, &["condition", "copy", "scope", "resourceGroup", "subscriptionId"]);
        let is_certain = template_is_certain && !may_be_absent_or_elsewhere;

        if let Some(module) = Module::of(resource)
            && member(module.template, "resources").is_some()
        {
            collect_resource_types(module.template, is_certain, types);
        } else if let Some(name) = text_member(resource, "type")
            && !name.starts_with('[')
            && !name.eq_ignore_ascii_case("Microsoft.Resources/deployments")
        {
            types.insert((name.to_owned(), is_certain));
        }
    }
}

fn has_any_member(object: &Value, names: &[&str]) -> bool {
    names.iter().any(|name| member(object, name).is_some())
}
