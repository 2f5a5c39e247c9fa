//! Writes the settings as one Azure CLI command, for a POSIX shell.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::{
    DeploySettings,
    shell::{CommandLine, shell_quoted},
    withheld::{DESCRIPTION, ENV, PARAMETERS, TAGS, TEMPLATE_URI, Withheld},
};
use crate::{
    stack::{DenySettings, Lifecycle, Scope, Unmanage, UnmanagePreset},
    system::env::is_variable_name,
};

impl DeploySettings {
    /// A withheld value is read from a variable when the command runs, and the shell stops if that is not set.
    pub fn az_command(&self) -> Result<String> {
        let mut command = CommandLine::default();
        self.add_variables(&mut command)?;
        self.add_subcommand_and_scope(&mut command);
        self.add_deployment_scope(&mut command)?;
        self.add_template(&mut command);
        self.add_parameters(&mut command)?;
        command.optional_flag("--validation-level", self.settings.validation_level);
        self.add_lifecycle(&mut command)?;

        let text = command.text();
        ensure!(
            !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'),
            "a setting holds a control character, which can't be printed as it is; use --format json"
        );
        Ok(text + "\n")
    }

    /// The assignments go before `az`, so that the Bicep compiler sees them.
    fn add_variables(&self, command: &mut CommandLine) -> Result<()> {
        let withheld_names = self.withheld_under(ENV).filter_map(|withheld| withheld.name.as_ref());
        for name in self.sources.env.keys().chain(withheld_names) {
            ensure!(is_variable_name(name), "a shell can't set the variable `{name}` under `env`; rename it");
        }

        for (name, value) in &self.sources.env {
            command.push(format!("{name}={}", shell_quoted(value)));
        }
        for word in self.withheld_words(ENV) {
            command.push(word);
        }
        Ok(())
    }

    fn add_subcommand_and_scope(&self, command: &mut CommandLine) {
        let address = &self.settings.address;
        let kind = if self.is_stack() { "stack" } else { "deployment" };
        let scope = match address.scope {
            Scope::ResourceGroup { .. } => "group",
            Scope::Subscription(_) => "sub",
            Scope::ManagementGroup(_) => "mg",
            Scope::Tenant => "tenant",
        };
        command.push(format!("az {kind} {scope} create"));
        command.flag("--name", &address.name);

        match &address.scope {
            Scope::ResourceGroup { subscription, group } => {
                command.flag("--subscription", subscription);
                command.flag("--resource-group", group);
            }
            Scope::Subscription(subscription) => command.flag("--subscription", subscription),
            Scope::ManagementGroup(group) => command.flag("--management-group-id", group),
            Scope::Tenant => {}
        }
        command.optional_flag("--location", self.settings.location.as_ref());
    }

    /// `az` can aim a stack only at a scope that is one level below the stack's own.
    fn add_deployment_scope(&self, command: &mut CommandLine) -> Result<()> {
        let own_scope = &self.settings.address.scope;
        let Some(target) = &self.settings.deployment_scope else { return Ok(()) };
        let target = target.trim_end_matches('/');
        if !self.is_stack() || target.eq_ignore_ascii_case(&own_scope.id()) {
            return Ok(());
        }

        let segments: Vec<&str> = target.split('/').collect();
        match (own_scope, segments.as_slice()) {
            (Scope::Subscription(own), ["", _, subscription, _, group]) if own.eq_ignore_ascii_case(subscription) => {
                command.flag("--deployment-resource-group", group);
            }
            (Scope::ManagementGroup(_), ["", _, subscription]) => {
                command.flag("--deployment-subscription", subscription);
            }
            _ => bail!("az can't aim this stack at the `deployment-scope` `{target}`; use --format json"),
        }
        Ok(())
    }

    fn add_template(&self, command: &mut CommandLine) {
        command.optional_flag("--template-file", self.sources.template_file.as_ref());
        command.optional_flag("--template-spec", self.sources.template_spec.as_ref());
        command.optional_flag("--template-uri", self.sources.template_uri.as_ref());
        command.flag_with_words("--template-uri", self.withheld_words(TEMPLATE_URI));
    }

    fn add_parameters(&self, command: &mut CommandLine) -> Result<()> {
        command.optional_flag("--parameters", self.sources.parameters_file.as_ref());

        // Beside a .bicepparam file az takes only NAME=VALUE, which it reads by the parameter's type.
        let mut pairs = Vec::new();
        for (name, value) in &self.sources.parameters {
            let pair = match value {
                Value::Null => {
                    bail!("az can't be given null for the parameter `{name}`; set it in the parameters file")
                }
                Value::String(text) => format!("{name}={text}"),
                other => format!("{name}={other}"),
            };
            pairs.push(shell_quoted(&pair));
        }
        pairs.extend(self.withheld_words(PARAMETERS));
        command.flag_with_words("--parameters", pairs);
        if !self.references.is_empty() {
            command.flag("--parameters", &Value::from(self.references.clone()).to_string());
        }
        Ok(())
    }

    fn add_lifecycle(&self, command: &mut CommandLine) -> Result<()> {
        match &self.settings.lifecycle {
            Lifecycle::Deployment(mode) => {
                if matches!(self.settings.address.scope, Scope::ResourceGroup { .. }) {
                    command.flag("--mode", &mode.to_string());
                }
            }
            Lifecycle::Stack { unmanage, undeletable, deny } => {
                add_action_on_unmanage(command, *unmanage)?;
                command.optional_flag("--resources-without-delete-support", *undeletable);
                add_deny_settings(command, deny);
                self.add_description_and_tags(command);
            }
        }
        Ok(())
    }

    fn add_description_and_tags(&self, command: &mut CommandLine) {
        command.optional_flag("--description", self.settings.description.as_ref());
        command.flag_with_words("--description", self.withheld_words(DESCRIPTION));

        let mut tags = Vec::new();
        for (name, value) in &self.settings.tags {
            tags.push(shell_quoted(&format!("{name}={value}")));
        }
        tags.extend(self.withheld_words(TAGS));
        command.flag_with_words("--tags", tags);
    }

    fn is_stack(&self) -> bool {
        matches!(self.settings.lifecycle, Lifecycle::Stack { .. })
    }

    fn withheld_under(&self, key: &str) -> impl Iterator<Item = &Withheld> {
        self.withheld.iter().filter(move |withheld| withheld.key == key)
    }

    fn withheld_words(&self, key: &str) -> Vec<String> {
        self.withheld_under(key).map(word_reading_variable).collect()
    }
}

fn add_action_on_unmanage(command: &mut CommandLine, unmanage: Unmanage) -> Result<()> {
    let Some(preset) = UnmanagePreset::of(unmanage) else {
        bail!(
            "az has no value for this mix of `action-on-unmanage-…` keys, and the nearest would delete or keep other things than the preview; use `action-on-unmanage` alone, or --format outputs"
        )
    };
    command.flag("--action-on-unmanage", &preset.to_string());
    Ok(())
}

fn add_deny_settings(command: &mut CommandLine, deny: &DenySettings) {
    command.flag("--deny-settings-mode", &deny.mode.to_string());
    command.flag("--deny-settings-excluded-actions", &deny.excluded_actions.join(" "));
    command.flag("--deny-settings-excluded-principals", &deny.excluded_principals.join(" "));
    if deny.apply_to_child_scopes {
        command.push("--deny-settings-apply-to-child-scopes");
    }
}

/// Returns a word such as `admin="${DB_PASSWORD:?}"`.
fn word_reading_variable(withheld: &Withheld) -> String {
    let mut before_variable = String::new();
    if let Some(name) = &withheld.name {
        before_variable += &format!("{name}=");
    }
    if let Some(source) = &withheld.source {
        before_variable += &source.prefix;
    }

    let expansion = format!("\"${{{}:?}}\"", withheld.shell_variable());
    if before_variable.is_empty() { expansion } else { shell_quoted(&before_variable) + &expansion }
}
