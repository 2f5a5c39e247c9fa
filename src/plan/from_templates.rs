//! What comparing the base commit's templates with the change's adds to a plan.

use serde::{Deserialize, Serialize};

use crate::redact::Redacted;

/// Why the change's template no longer has a resource that the base commit's has.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Departure {
    RemovedDeclaration,
    RemovedModule,
    /// The declaration now only refers to the resource, with `existing`.
    NowExisting,
    Condition,
    LoopItem,
    /// The same declaration now gives a resource with this name. It is `None` when only Azure knows the name.
    NewName(Option<String>),
    /// The same declaration now gives a resource with the same name in another place.
    NewScope,
}

/// What the templates say about one of Azure's potential deletes or detaches.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Settlement {
    /// The change's template declares exactly this id, which Azure could not work out.
    StillDeclared,
    /// No `unsupported` row may explain it, because the templates show that it can be real.
    MayBeReal,
}

/// One step on the way from the main template, through its modules, to a declaration.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeclarationStep {
    /// Only a template of `languageVersion` 2.0 has these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbolic_name: Option<String>,
    /// The position among the template's declarations of the same type, and how many of those there are.
    pub position_in_type: (usize, usize),
}

/// Why a stack's plan comes from its templates alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Offline {
    /// The run has `--offline`.
    Requested,
    /// The stack compiles to what the base commit's does.
    Identical,
    /// The text is the error of the sign-in.
    NoCredentials(Redacted<String>),
    /// Azure can't preview the stack until a stack that it depends on is deployed. The text is a clause, such as
    /// "`network` has yet to create `rg-app`".
    AwaitsUpstream(Redacted<String>),
}
