//! Defines a stack's keys, and merges the layers that they are written in: `defaults`, an environment, the stack's own
//! entry and the flags.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value};

use super::{links::OutputSource, parameter_value::ParameterValue};
use crate::{
    gate::Policy,
    stack::{Action, DenyMode, Kind, Mode, Undeletable, UnmanagePreset, ValidationLevel},
    text::{
        choice::use_value_names,
        file_placeholders::Syntax,
        values::{List, Mapping, Switch},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "camelCase")]
pub enum ScopeKind {
    ResourceGroup,
    Subscription,
    ManagementGroup,
    Tenant,
}
use_value_names!(ScopeKind);

const TEMPLATE_KEYS: [&str; 3] = ["template-file", "template-spec", "template-uri"];
const LISTS_THAT_ADD_UP: [&str; 4] = ["watch", "secret-env", "exclude", "depends-on"];

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "One stack, no config")]
pub struct StackKeys {
    /// The stack's name in Azure. A stack must have one
    #[arg(long)]
    pub name: Option<String>,
    /// What flags, saved results and JSON call this stack. It must be unique. By default its name, or ENVIRONMENT/NAME
    #[arg(long)]
    pub key: Option<String>,
    /// deploymentStack (the default), or deployment for classic what-if
    #[arg(long = "type", value_name = "TYPE")]
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    /// For a classic deployment: Incremental (the default) or Complete
    #[arg(long)]
    pub mode: Option<Mode>,
    /// resourceGroup, subscription, managementGroup or tenant. By default the resource group if one is named, else the management group, else the subscription
    #[arg(long)]
    pub scope: Option<ScopeKind>,
    /// The subscription that holds the stack
    #[arg(long, value_name = "ID")]
    pub subscription_id: Option<String>,
    /// The resource group that holds the stack
    #[arg(long, value_name = "NAME")]
    pub resource_group_name: Option<String>,
    /// The management group that holds the stack
    #[arg(long, value_name = "ID")]
    pub management_group_id: Option<String>,
    /// The stack's region, needed above resource-group scope
    #[arg(long)]
    pub location: Option<String>,
    /// The id of the scope that the template targets, when that is below the stack's own
    #[arg(long, value_name = "ID")]
    pub deployment_scope: Option<String>,
    /// A .bicep, .json or .jsonc template. A .bicepparam file names its own
    #[arg(long, value_name = "FILE")]
    pub template_file: Option<String>,
    /// The id of a template spec version, in place of a file
    #[arg(long, value_name = "ID")]
    pub template_spec: Option<String>,
    /// The address of a template, in place of a file
    #[arg(long, value_name = "URI")]
    pub template_uri: Option<String>,
    /// A .bicepparam, .json or .jsonc parameters file
    #[arg(long, value_name = "FILE")]
    pub parameters_file: Option<String>,
    /// Parameter values that override the file's, as a JSON or YAML object
    #[arg(long, value_name = "OBJECT")]
    pub parameters: Option<Mapping<ParameterValue>>,
    /// Fills in a JSON parameters file from variables: azd for ${VAR} and ${VAR=default}, or tokens for #{VAR}#
    #[arg(long, value_name = "SYNTAX")]
    pub placeholders: Option<Syntax>,
    /// Variables for the Bicep compiler and for placeholders, over the run's own, as a JSON or YAML object. Those that control the compiler itself, such as PATH and DOTNET_*, are refused
    #[arg(long, value_name = "OBJECT")]
    pub env: Option<Mapping<String>>,
    /// Variables whose values are redacted everywhere
    #[arg(long, value_name = "NAMES")]
    pub secret_env: Option<List>,
    /// Further files, folders or globs that affect the stack
    #[arg(long, value_name = "GLOBS")]
    pub watch: Option<List>,
    /// Template, Provider (Azure's default) or ProviderNoRbac, which needs only read access to the resources
    #[arg(long, value_name = "LEVEL")]
    pub validation_level: Option<ValidationLevel>,
    /// What the deploy does with whatever leaves the template: detachAll, deleteResources or deleteAll. A stack needs this or action-on-unmanage-resources
    #[arg(long, value_name = "ACTION")]
    pub action_on_unmanage: Option<UnmanagePreset>,
    /// delete or detach, for resources. Wins over action-on-unmanage
    #[arg(long, value_name = "ACTION")]
    pub action_on_unmanage_resources: Option<Action>,
    /// delete or detach, for resource groups. Wins over action-on-unmanage
    #[arg(long, value_name = "ACTION")]
    pub action_on_unmanage_resourcegroups: Option<Action>,
    /// delete or detach, for management groups. Wins over action-on-unmanage
    #[arg(long, value_name = "ACTION")]
    #[serde(alias = "action-on-unmanage-managementgroups")]
    pub action_on_unmanage_managementgroup: Option<Action>,
    /// fail (Azure's default) or detach, for resources that a stack can't delete
    #[arg(long, value_name = "ACTION")]
    pub resources_without_delete_support: Option<Undeletable>,
    /// none (the default), denyDelete or denyWriteAndDelete
    #[arg(long, value_name = "MODE")]
    pub deny_settings_mode: Option<DenyMode>,
    /// Actions that the deny settings leave open
    #[arg(long, value_name = "ACTIONS")]
    pub deny_settings_excluded_actions: Option<List>,
    /// Principals that the deny settings don't bind
    #[arg(long, value_name = "IDS")]
    pub deny_settings_excluded_principals: Option<List>,
    /// Whether the deny settings also cover child resources
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pub deny_settings_apply_to_child_scopes: Option<Switch>,
    /// The stack's description
    #[arg(long, value_name = "TEXT")]
    pub description: Option<String>,
    /// The stack's tags, as a JSON or YAML object
    #[arg(long, value_name = "OBJECT")]
    pub tags: Option<Mapping<String>>,

    /// One stack for each of these environments
    #[arg(skip)]
    pub environments: Option<List>,
    /// Files that a path with {captures} must not match
    #[arg(skip)]
    pub exclude: Option<List>,
    /// The keys of the stacks that must be deployed before this one
    #[arg(skip)]
    pub depends_on: Option<List>,
    /// Parameters that take an output of another stack, each as NAME: { stack: KEY, output: NAME }. It implies depends-on
    #[arg(skip)]
    pub parameters_from: Option<BTreeMap<String, OutputSource>>,
    /// Gate settings over those of the levels above
    #[arg(skip)]
    #[serde(skip_serializing)]
    pub gate: Option<Policy>,

    #[arg(skip)]
    #[serde(skip_serializing)]
    operation: Option<DeployOnly>,
    #[arg(skip)]
    #[serde(skip_serializing)]
    tenant_id: Option<DeployOnly>,
    #[arg(skip)]
    #[serde(skip_serializing)]
    masked_outputs: Option<DeployOnly>,
    #[arg(skip)]
    #[serde(skip_serializing)]
    what_if_exclude_change_types: Option<DeployOnly>,
    #[arg(skip)]
    #[serde(skip_serializing)]
    bypass_stack_out_of_sync_error: Option<DeployOnly>,
    /// The Bicep version that the deploy uses. It chooses no compiler, but the report warns when another one ran
    #[arg(skip)]
    pub(super) bicep_version: Option<Value>,
    /// azure/bicep-deploy's name for the cloud. Ignored
    #[arg(skip)]
    #[serde(skip_serializing, rename = "environment")]
    pub(super) cloud: Option<String>,
}

/// A key of azure/bicep-deploy that only a deploy needs. Ignored
#[derive(Debug, Clone, Deserialize, JsonSchema)]
struct DeployOnly(#[schemars(with = "Value")] IgnoredAny);

impl StackKeys {
    /// Whether these flags describe a stack of their own, rather than adjust the configured ones.
    pub fn describe_a_stack(&self) -> bool {
        [&self.name, &self.key, &self.template_file, &self.template_spec, &self.template_uri, &self.parameters_file]
            .iter()
            .any(|key| key.is_some())
    }

    /// Returns the name. A classic deployment may have none, and is then told from others by its file.
    pub fn label(&self) -> Option<&str> {
        if let Some(name) = &self.name {
            return Some(name);
        }
        if self.kind != Some(Kind::Deployment) {
            return None;
        }
        let file = self.parameters_file.as_deref().or(self.template_file.as_deref());
        Some(file.unwrap_or("deployment"))
    }

    /// Yields `template-file` and then `parameters-file`, where they are set.
    pub(super) fn file_paths(&self) -> impl Iterator<Item = &str> {
        [self.template_file.as_deref(), self.parameters_file.as_deref()].into_iter().flatten()
    }

    pub(super) fn watch_patterns(&self) -> &[String] {
        self.watch.as_ref().map_or(&[], |patterns| &patterns.0)
    }

    /// Returns the keys that are set, by their names in the config.
    pub fn written(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut keys)) = serde_json::to_value(self) else { return Map::new() };
        keys.retain(|_, value| !value.is_null() && value != "");
        keys
    }
}

/// Lays `upper` over `keys`. Mappings merge by name, a few lists add up, and the other values are replaced.
pub fn overlay(keys: &mut Map<String, Value>, upper: &Map<String, Value>) {
    // A stack has one template, so any of these keys replaces all three.
    if TEMPLATE_KEYS.iter().any(|key| upper.contains_key(*key)) {
        keys.retain(|key, _| !TEMPLATE_KEYS.contains(&key.as_str()));
    }
    // A key such as `action-on-unmanage-resources` overrides the preset. If it did so from a lower layer, a `detach` in
    // `defaults` would hide that a stack says `deleteAll`.
    if upper.contains_key("action-on-unmanage") {
        keys.retain(|key, _| !key.starts_with("action-on-unmanage-"));
    }

    // A parameter has one source, so the upper layer's replaces the other kind too.
    for (key, other_key) in [("parameters", "parameters-from"), ("parameters-from", "parameters")] {
        if let Some(Value::Object(upper_members)) = upper.get(key)
            && let Some(Value::Object(members)) = keys.get_mut(other_key)
        {
            members.retain(|name, _| !has_name_in_any_case(upper_members, name));
        }
    }

    for (key, value) in upper {
        match (keys.get_mut(key), value.clone()) {
            (Some(Value::Object(members)), Value::Object(upper_members)) => {
                // Azure reads the names of parameters and tags in any letter case.
                if key != "env" {
                    members.retain(|name, _| !has_name_in_any_case(&upper_members, name));
                }
                members.extend(upper_members);
            }
            (Some(Value::Array(items)), Value::Array(upper_items)) if LISTS_THAT_ADD_UP.contains(&key.as_str()) => {
                items.extend(upper_items);
            }
            (_, value) => {
                keys.insert(key.clone(), value);
            }
        }
    }
}

fn has_name_in_any_case(members: &Map<String, Value>, name: &str) -> bool {
    members.keys().any(|own_name| own_name.eq_ignore_ascii_case(name))
}
