//! Lists the settings under the config's keys, for JSON and for step outputs. A key has the same name as the input of
//! azure/bicep-deploy, where that has one.

use serde_json::{Map, Value, json};

use super::{
    DeploySettings,
    withheld::{TEMPLATE_URI, Withheld},
};
use crate::stack::{Lifecycle, Scope};

const REFERENCES: &str = "parameter-references";

/// azure/bicep-deploy has no input for these keys. Each is listed with the value that such a deploy has in effect.
const KEYS_WITHOUT_INPUT: [(&str, &str); 5] = [
    ("mode", "Incremental"),
    ("resources-without-delete-support", "fail"),
    ("deployment-scope", ""),
    ("template-spec", ""),
    (TEMPLATE_URI, ""),
];

impl DeploySettings {
    pub fn json(&self) -> Value {
        let mut members = Map::new();
        members.insert("version".to_owned(), json!(1));
        members.insert("key".to_owned(), json!(self.key));
        members.insert("environment".to_owned(), json!(self.environment));
        for (key, value) in self.values_by_key() {
            if !value.is_null() {
                members.insert(key.to_owned(), value);
            }
        }
        if !self.references.is_empty() {
            members.insert(REFERENCES.to_owned(), self.references.clone().into());
        }
        members.insert("withheld".to_owned(), self.withheld.iter().map(withheld_as_json).collect());
        members.into()
    }

    pub fn outputs(&self) -> Vec<(&'static str, String)> {
        let mut outputs = Vec::new();
        for (key, value) in self.values_by_key() {
            outputs.push((key, as_action_input(key, value)));
        }
        let withheld: Vec<String> = self.withheld.iter().map(ToString::to_string).collect();
        outputs.push(("withheld", withheld.join(",")));
        outputs
    }

    /// Lists the keys whose value azure/bicep-deploy has no way to apply.
    pub fn keys_unsupported_by_bicep_deploy(&self) -> Vec<&'static str> {
        let outputs = self.outputs();
        let mut unsupported = Vec::new();
        for (key, value_in_effect) in KEYS_WITHOUT_INPUT {
            let has_other_value =
                outputs.iter().any(|(name, value)| *name == key && !value.is_empty() && value != value_in_effect);
            let is_withheld = self.withheld.iter().any(|withheld| withheld.key == key);
            if has_other_value || is_withheld {
                unsupported.push(key);
            }
        }
        if !self.references.is_empty() {
            unsupported.push(REFERENCES);
        }
        unsupported
    }

    /// The value of a key that is not set is null.
    fn values_by_key(&self) -> Vec<(&'static str, Value)> {
        let Self { settings, sources, .. } = self;
        let (scope, resource_group, management_group) = match &settings.address.scope {
            Scope::ResourceGroup { group, .. } => ("resourceGroup", Some(group), None),
            Scope::Subscription(_) => ("subscription", None, None),
            Scope::ManagementGroup(group) => ("managementGroup", None, Some(group)),
            Scope::Tenant => ("tenant", None, None),
        };
        let (mode, undeletable) = match settings.lifecycle {
            Lifecycle::Stack { undeletable, .. } => (None, undeletable),
            Lifecycle::Deployment(mode) => (Some(mode), None),
        };
        let unmanage = settings.unmanage();
        let deny = settings.deny();

        vec![
            ("type", json!(settings.address.kind)),
            ("name", json!(settings.address.name)),
            ("scope", json!(scope)),
            ("subscription-id", json!(settings.address.scope.subscription())),
            ("resource-group-name", json!(resource_group)),
            ("management-group-id", json!(management_group)),
            ("location", json!(settings.location)),
            ("deployment-scope", json!(settings.deployment_scope)),
            ("template-file", json!(sources.template_file)),
            ("template-spec", json!(sources.template_spec)),
            (TEMPLATE_URI, json!(sources.template_uri)),
            ("parameters-file", json!(sources.parameters_file)),
            ("parameters", json!(sources.parameters)),
            ("env", json!(sources.env)),
            ("bicep-version", json!(self.bicep_version)),
            ("mode", json!(mode)),
            ("validation-level", json!(settings.validation_level)),
            ("action-on-unmanage-resources", json!(unmanage.map(|unmanage| unmanage.resources))),
            ("action-on-unmanage-resourcegroups", json!(unmanage.map(|unmanage| unmanage.resource_groups))),
            ("action-on-unmanage-managementgroup", json!(unmanage.map(|unmanage| unmanage.management_groups))),
            ("resources-without-delete-support", json!(undeletable)),
            ("deny-settings-mode", json!(deny.map(|deny| deny.mode))),
            ("deny-settings-excluded-actions", json!(deny.map(|deny| &deny.excluded_actions))),
            ("deny-settings-excluded-principals", json!(deny.map(|deny| &deny.excluded_principals))),
            ("deny-settings-apply-to-child-scopes", json!(deny.map(|deny| deny.apply_to_child_scopes))),
            ("description", json!(settings.description)),
            ("tags", json!(settings.tags)),
        ]
    }
}

fn withheld_as_json(withheld: &Withheld) -> Value {
    let variable = withheld.source.as_ref().map(|source| &source.variable);
    json!({ "setting": withheld.to_string(), "reason": withheld.reason, "variable": variable })
}

/// azure/bicep-deploy reads a list as text between commas, a mapping as JSON, and empty text as not set.
fn as_action_input(key: &str, value: Value) -> String {
    match value {
        Value::Null => String::new(),
        // The action takes `providerNoRbac`, and refuses Azure's own spelling with a capital letter.
        Value::String(level) if key == "validation-level" => level[..1].to_lowercase() + &level[1..],
        Value::String(text) => text,
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
