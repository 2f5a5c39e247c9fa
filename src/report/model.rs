//! These types are the public report, which is both the JSON output and the templates' context. Fields may be added,
//! but never changed.

use std::{collections::HashMap, rc::Rc};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use super::{
    cost::{Billed, Cost},
    kind::Kind,
};
pub use crate::text::repo_path::FileLine;
use crate::{
    gate::{Level, LossKind, Verdict},
    plan::{DeclarationStep, Effect, Preview, PropertyEffect, ResourceId},
    text::wording::{listed, short_commit},
};

pub const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub version: u32,
    pub verdict: Verdict,
    pub icon: &'static str,
    pub headline: String,
    pub kind: Kind,
    pub counts: Counts,
    pub potential: Potential,
    pub shown: Shown,
    pub folds_noise: bool,
    /// `counts.modify` without the rows that have `no_effect`.
    pub effective_modifies: usize,
    pub gated_deletes: usize,
    pub warnings: usize,
    pub has_changes: bool,
    /// The changes that the base commit would make too.
    pub pending_changes: usize,
    pub approval: Option<Approval>,
    /// What was not evaluated, by cause.
    pub problems: Vec<Problem>,
    /// Every delete, detach and lost protection, worst first.
    pub losses: Vec<Loss>,
    /// What is risky among the creates and modifies, worst first. It includes the notes.
    pub risks: Vec<Risk>,
    /// It is set when the run estimates the cost.
    pub cost: Option<Cost>,
    /// Findings about the run as a whole.
    pub findings: Vec<Finding>,
    pub notices: Vec<String>,
    pub stacks: Vec<Stack>,
    pub hidden_properties: usize,
    /// What was left out to fit a comment. It is empty in the JSON output.
    pub omitted: Vec<String>,
    pub commit: Option<String>,
    pub base_commit: Option<String>,
    pub run_url: Option<String>,
    /// The compiler's version. Replayed results may come from several, which are then listed between commas.
    pub bicep_version: Option<String>,
    /// Where the whole report is, as a phrase.
    pub whole_report: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub create: usize,
    pub modify: usize,
    pub delete: usize,
    pub detach: usize,
    pub unchanged: usize,
    pub unsupported: usize,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Potential {
    pub create: usize,
    pub modify: usize,
    pub delete: usize,
    pub detach: usize,
}

/// The figures in the text. They count resources where `counts` counts Azure's rows, and leave out the resources that
/// have only noise.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    pub counts: Counts,
    pub potential: Potential,
    pub inline_deletes: usize,
    pub pending: usize,
    /// The property changes that are set apart as noise.
    pub noise: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub command: String,
    pub code: String,
    /// How to give the approval here, as a sentence. It is empty once the approval is given.
    pub instruction: String,
    pub approved: bool,
    pub approvers: Vec<Approver>,
    pub required: Vec<RequiredApproval>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequiredApproval {
    pub stacks: Vec<String>,
    /// It is empty when the host's own rule decides.
    pub from: Vec<String>,
    pub given_by: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Approver {
    pub name: String,
    /// This is set when the approval was given on another pull request.
    pub pull_request: Option<u64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    /// This is empty when the problem is the run's own.
    pub stacks: Vec<String>,
    pub cause: String,
    #[serde(skip)]
    pub place: Option<FileLine>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Loss {
    pub kind: LossKind,
    pub icon: &'static str,
    pub label: String,
    pub potential: bool,
    pub counted: bool,
    pub protected: bool,
    pub holds_data: bool,
    pub id: ResourceId,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
    pub scope: String,
    pub stack: String,
    pub source: Option<Source>,
    pub pending: Option<bool>,
    /// Azure did not report this loss, and it was worked out from the templates.
    pub from_template: bool,
    /// Why the resource leaves the template, where the templates show that.
    pub cause: Option<&'static str>,
    /// The resource has no delete of its own, and goes because its resource group does.
    #[serde(skip)]
    pub goes_with_its_group: bool,
    /// The loss is potential, and is taken for an artefact of the preview.
    #[serde(skip)]
    pub is_discounted: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Risk {
    pub rule: String,
    pub level: Level,
    pub icon: &'static str,
    pub summary: String,
    pub path: String,
    pub potential: bool,
    pub approved: bool,
    pub id: ResourceId,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
    pub stack: String,
    pub source: Option<Source>,
    pub pending: Option<bool>,
    #[serde(skip)]
    pub leaves_the_stack: bool,
    /// The summary with the resource's name.
    #[serde(skip)]
    pub headline: String,
}

/// Where a resource is declared, or for a delete or a detach, where it was.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub file: String,
    pub line: usize,
    /// A commit in which the line is right. It is `None` for a file that is not committed as it is.
    pub commit: Option<String>,
    pub url: Option<String>,
    /// That line, or the gap that it left, in the change's own version of the file.
    #[serde(skip)]
    pub annotated_line: Option<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: String,
    pub level: Level,
    pub message: String,
    /// The message without the names that `losses` lists.
    pub brief: String,
    pub stack: Option<String>,
    pub approved: bool,
    pub url: String,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stack {
    pub key: String,
    pub name: String,
    pub id: Option<ResourceId>,
    pub environment: Option<String>,
    /// It is `None` for a result that failed without saying what it is for.
    pub kind: Option<Kind>,
    pub verdict: Verdict,
    pub icon: &'static str,
    pub result: String,
    pub error: Option<String>,
    #[serde(skip)]
    pub error_place: Option<FileLine>,
    pub counts: Counts,
    pub potential: Potential,
    pub shown: Shown,
    /// `counts.modify` without the rows that have `no_effect`.
    pub effective_modifies: usize,
    pub gated_deletes: usize,
    /// Allowed deletes, and potential ones that do not count.
    pub uncounted_deletes: usize,
    pub warnings: usize,
    pub has_changes: bool,
    /// Azure answered, but made no prediction for any resource.
    pub nothing_previewed: bool,
    /// Azure was not asked, and the changes come from the templates alone.
    pub offline: bool,
    /// The stack is one of many, and has nothing in it that a reviewer must see.
    pub folded: bool,
    /// It is set only with `--compare-base`.
    pub base: Option<BaseStatus>,
    pub pending_changes: usize,
    /// The changed files that it reads, or the other reasons for previewing it.
    pub because: Vec<String>,
    pub changed_files: Vec<String>,
    pub changes: Vec<Change>,
    /// Changes to the stack's deny settings and deployment scope.
    pub settings: Rc<[Property]>,
    pub findings: Vec<Finding>,
    pub diagnostics: Vec<Diagnostic>,
    /// It is `None` when Azure gave no result.
    pub preview: Option<Preview>,
    pub correlation_id: Option<String>,
    pub last_modified: Option<String>,
    /// It is `None` for a stack that needed no compiler, or that was not evaluated.
    pub bicep_version: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub effect: Effect,
    pub potential: bool,
    /// This is a modify whose property changes all have no effect or are hidden by `report.ignore`.
    #[serde(default)]
    pub no_effect: bool,
    /// This is a modify whose property changes are all noise or are hidden by `report.ignore`.
    #[serde(default)]
    pub only_noise: bool,
    pub id: ResourceId,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
    pub scope: String,
    pub properties: Rc<[Property]>,
    /// Where named items have moved in an array, this has the changes between the items of the same name.
    #[serde(default)]
    pub properties_by_name: Option<Rc<[Property]>>,
    pub hidden_properties: usize,
    pub management_status: Status,
    pub deny_status: Status,
    pub reason: Option<String>,
    pub symbolic_name: Option<String>,
    pub deployment_id: Option<String>,
    pub api_version: Option<String>,
    pub extension: Option<String>,
    pub source: Option<Source>,
    /// Whether the base commit would do all of this too. It is `None` when that is not known.
    pub pending: Option<bool>,
    /// Azure gave no such row, and it was worked out from the templates.
    #[serde(default)]
    pub from_template: bool,
    /// This is a detach from a classic deployment, which only stops deploying the resource.
    #[serde(default)]
    pub left_behind: bool,
    /// This is true for a row from the templates that stands beside Azure's rows, and so needs a mark.
    #[serde(default)]
    pub unseen_by_azure: bool,
    #[serde(skip)]
    pub declaration: Vec<DeclarationStep>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Status {
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Property {
    pub path: String,
    /// The path with items' names in the place of their positions. It is `None` when that is the same as `path`.
    #[serde(default, rename = "namedPath")]
    pub named_path: Option<String>,
    pub effect: PropertyEffect,
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub pending: Option<bool>,
    /// Azure did not report this change, and it was worked out from the templates.
    #[serde(default, rename = "fromTemplate")]
    pub from_template: bool,
    /// What-if reports this although a deploy changes nothing.
    #[serde(default)]
    pub noise: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diagnostic {
    pub level: String,
    pub code: String,
    pub message: String,
    pub target: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum BaseStatus {
    Compared,
    /// The base commit has no such stack.
    Absent,
    NotPreviewed,
}

impl Report {
    /// The keys are those of the stacks. Each list has the worst loss first.
    pub fn losses_by_stack(&self) -> HashMap<&str, Vec<&Loss>> {
        let mut by_stack = HashMap::<_, Vec<_>>::new();
        for loss in &self.losses {
            by_stack.entry(loss.stack.as_str()).or_default().push(loss);
        }
        by_stack
    }

    /// The risks that stand above the folds.
    pub fn prominent_risks(&self) -> impl Iterator<Item = &Risk> {
        self.risks.iter().filter(|risk| risk.level > Level::Note)
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.stacks.iter().flat_map(|stack| &stack.findings).chain(&self.findings)
    }
}

impl Problem {
    pub fn title(&self) -> String {
        if self.stacks.is_empty() {
            "Incomplete".to_owned()
        } else {
            format!("Not evaluated: {}", listed(&self.stacks))
        }
    }
}

impl Status {
    /// Returns the status before and after, if both are known and they differ.
    pub fn change(&self) -> Option<(&str, &str)> {
        let before = self.before.as_deref()?;
        let after = self.after.as_deref()?;
        if before.eq_ignore_ascii_case(after) { None } else { Some((before, after)) }
    }
}

impl Source {
    /// Returns `file:line`. A resource that leaves the stack also gets the commit, because the file may no longer have
    /// that line.
    pub fn describe(&self, leaves_the_stack: bool) -> String {
        let mut text = format!("{}:{}", self.file, self.line);
        if leaves_the_stack && let Some(commit) = &self.commit {
            text += &format!(" at {}", short_commit(commit));
        }
        text
    }
}

impl Loss {
    pub fn leaves_the_stack(&self) -> bool {
        matches!(self.kind, LossKind::Delete | LossKind::Detach)
    }
}

impl Property {
    pub fn path_with_names(&self) -> &str {
        self.named_path.as_deref().unwrap_or(&self.path)
    }
}

impl Change {
    pub fn readable_properties(&self) -> &Rc<[Property]> {
        self.properties_by_name.as_ref().unwrap_or(&self.properties)
    }

    /// This is the type, also where it shows only inside an expression's text. It is empty when it is not known.
    pub fn shown_type(&self) -> String {
        self.id.type_unless_stated(&self.resource_type)
    }

    pub fn leaves_the_stack(&self) -> bool {
        matches!(self.effect, Effect::Delete | Effect::Detach)
    }

    /// This is false for a row that changes nothing, not even a status.
    pub fn matters(&self) -> bool {
        self.changes_a_status() || !matches!(self.effect, Effect::Unchanged | Effect::Ignored)
    }

    pub fn changes_a_status(&self) -> bool {
        self.management_status.change().is_some() || self.deny_status.change().is_some()
    }
}

/// Shortens `Microsoft.Storage/storageAccounts` to `Storage/storageAccounts`. Other vendors' types stay as they are.
pub fn short_type(resource_type: &str) -> &str {
    match resource_type.split_once('.') {
        Some((vendor, rest)) if vendor.eq_ignore_ascii_case("Microsoft") => rest,
        _ => resource_type,
    }
}
