//! Describes a stack as Azure sees it: where it lives, what it deploys, and how it treats its resources.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::{choice::use_value_names, file_placeholders::Syntax, repo_path};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    #[value(name = "deploymentStack")]
    Stack,
    Deployment,
}
use_value_names!(Kind);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Mode {
    Incremental,
    Complete,
}
use_value_names!(Mode);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Action {
    Detach,
    Delete,
}
use_value_names!(Action);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "camelCase")]
pub enum UnmanagePreset {
    DetachAll,
    DeleteResources,
    DeleteAll,
}
use_value_names!(UnmanagePreset);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Undeletable {
    Fail,
    Detach,
}
use_value_names!(Undeletable);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum ValidationLevel {
    Template,
    Provider,
    ProviderNoRbac,
}
use_value_names!(ValidationLevel);

/// The weakest mode comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
#[value(rename_all = "camelCase")]
pub enum DenyMode {
    None,
    DenyDelete,
    DenyWriteAndDelete,
}
use_value_names!(DenyMode);

#[derive(Debug, Clone, PartialEq)]
pub enum Scope {
    ResourceGroup { subscription: String, group: String },
    Subscription(String),
    ManagementGroup(String),
    Tenant,
}

impl Scope {
    pub fn subscription(&self) -> Option<&str> {
        match self {
            Self::ResourceGroup { subscription, .. } | Self::Subscription(subscription) => Some(subscription),
            Self::ManagementGroup(_) | Self::Tenant => None,
        }
    }

    pub fn id(&self) -> String {
        match self {
            Self::ResourceGroup { subscription, group } => {
                format!("/subscriptions/{subscription}/resourceGroups/{group}")
            }
            Self::Subscription(subscription) => format!("/subscriptions/{subscription}"),
            Self::ManagementGroup(group) => format!("/providers/Microsoft.Management/managementGroups/{group}"),
            Self::Tenant => String::new(),
        }
    }
}

/// A stack, or a classic deployment, in Azure.
#[derive(Debug, Clone, PartialEq)]
pub struct Address {
    pub kind: Kind,
    pub scope: Scope,
    pub name: String,
}

impl Address {
    pub fn id(&self) -> String {
        let collection = match self.kind {
            Kind::Stack => "deploymentStacks",
            Kind::Deployment => "deployments",
        };
        format!("{}/providers/Microsoft.Resources/{collection}/{}", self.scope.id(), self.name)
    }
}

/// What a deploy does with whatever has left the template.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unmanage {
    pub resources: Action,
    pub resource_groups: Action,
    pub management_groups: Action,
}

impl UnmanagePreset {
    pub fn actions(self) -> Unmanage {
        let (resources, groups) = match self {
            Self::DetachAll => (Action::Detach, Action::Detach),
            Self::DeleteResources => (Action::Delete, Action::Detach),
            Self::DeleteAll => (Action::Delete, Action::Delete),
        };
        Unmanage { resources, resource_groups: groups, management_groups: groups }
    }

    /// Returns the preset that stands for exactly these actions, if there is one.
    pub fn of(actions: Unmanage) -> Option<Self> {
        <Self as clap::ValueEnum>::value_variants().iter().copied().find(|preset| preset.actions() == actions)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DenySettings {
    pub mode: DenyMode,
    pub apply_to_child_scopes: bool,
    pub excluded_principals: Vec<String>,
    pub excluded_actions: Vec<String>,
}

/// Everything that Azure is told of a stack besides its template and parameters.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub address: Address,
    pub location: Option<String>,
    pub deployment_scope: Option<String>,
    pub validation_level: Option<ValidationLevel>,
    pub description: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub lifecycle: Lifecycle,
}

impl Settings {
    pub fn unmanage(&self) -> Option<Unmanage> {
        match self.lifecycle {
            Lifecycle::Stack { unmanage, .. } => Some(unmanage),
            Lifecycle::Deployment(_) => None,
        }
    }

    /// An incremental deployment never deletes a resource, so its what-if shows no deletes.
    pub fn shows_deletes(&self) -> bool {
        !matches!(self.lifecycle, Lifecycle::Deployment(Mode::Incremental))
    }

    pub fn deny(&self) -> Option<&DenySettings> {
        match &self.lifecycle {
            Lifecycle::Stack { deny, .. } => Some(deny),
            Lifecycle::Deployment(_) => None,
        }
    }
}

/// The settings that decide what happens to a resource after it has been deployed.
#[derive(Debug, Clone, PartialEq)]
pub enum Lifecycle {
    Stack { unmanage: Unmanage, undeletable: Option<Undeletable>, deny: DenySettings },
    Deployment(Mode),
}

/// The files from which everything that a stack reads is found. Paths are relative to the repository's root.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct EntryFiles {
    pub paths: Vec<String>,
    /// The last path is a JSON parameters file whose placeholders are filled in, and this is how they are written.
    pub placeholder_syntax: Option<Syntax>,
}

/// What a stack is compiled from. Paths are relative to the repository's root.
#[derive(Clone, Default)]
pub struct Sources {
    pub template_file: Option<String>,
    pub template_spec: Option<String>,
    pub template_uri: Option<String>,
    pub parameters_file: Option<String>,
    pub parameters: Map<String, Value>,
    pub env: BTreeMap<String, String>,
    /// Each text in these values that stands in for a variable which the run lacks, with that variable's name.
    pub placeholders: BTreeMap<String, String>,
    /// Each text in `parameters` that stands in for another stack's output, with that output's name.
    pub unknown_outputs: BTreeMap<String, String>,
    /// How the placeholders in a JSON parameters file are written, if they are to be filled in.
    pub placeholder_syntax: Option<Syntax>,
}

impl Sources {
    /// Whether the text stands in for a value that the run lacks, which may have any type.
    pub fn stands_in(&self, text: &str) -> bool {
        self.placeholders.contains_key(text) || self.unknown_outputs.contains_key(text)
    }

    pub fn needs_bicep(&self) -> bool {
        self.template_file.iter().chain(&self.parameters_file).any(|file| repo_path::is_bicep(file))
    }

    pub fn has_bicep_parameters(&self) -> bool {
        self.parameters_file.as_ref().is_some_and(|file| repo_path::has_extension(file, &["bicepparam"]))
    }
}

/// A template and its parameters, ready to send. Its secrets are not redacted.
#[derive(Clone, PartialEq)]
pub struct Payload {
    pub template: Template,
    pub parameters: Map<String, Value>,
    /// These members, such as `extensionConfigs`, go beside `parameters` in the request.
    pub extras: Map<String, Value>,
}

#[derive(Clone, PartialEq)]
pub enum Template {
    Inline(Arc<Value>),
    Spec(String),
    Uri(String),
}

/// Returns the `targetScope` that a template's `$schema` stands for.
pub fn target_scope_of(schema: &str) -> &'static str {
    let schema = schema.to_lowercase();
    if schema.contains("/subscriptiondeploymenttemplate") {
        "subscription"
    } else if schema.contains("/managementgroupdeploymenttemplate") {
        "managementGroup"
    } else if schema.contains("/tenantdeploymenttemplate") {
        "tenant"
    } else {
        "resourceGroup"
    }
}
