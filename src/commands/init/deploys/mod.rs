//! Finds the deploys that a repository's workflows, pipelines and scripts make. It reads them, and runs nothing.
//!
//! `github` and `pipelines` walk the jobs and steps. A step that deploys by itself goes to `tasks`. A script goes to
//! `shell` or `powershell`, which follow its variables and hand each command to `programs`, `az`, `azd` or `cmdlets`.
//! Every value is a text, in which [`unknown`] marks the parts that the files don't state.

mod az;
mod azd;
mod cmdlets;
mod expression;
mod github;
mod matrix;
mod pipeline_templates;
mod pipelines;
mod powershell;
mod powershell_syntax;
mod powershell_values;
mod programs;
mod reader;
mod shell;
mod shell_expansion;
mod shell_syntax;
mod tasks;
pub mod unknown;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use self::reader::Reader;
pub use self::{github::is_workflow, pipelines::is_pipeline, reader::path_from_root};
use super::Repository;

/// The names of variables with their values.
pub type Variables = BTreeMap<String, String>;

/// One command or step that deploys.
#[derive(Clone, Default, PartialEq)]
pub struct Deploy {
    /// The settings under the config's keys.
    pub keys: BTreeMap<String, String>,
    /// For each key whose value the files don't state for sure, what the user should check.
    pub guesses: BTreeMap<&'static str, &'static str>,
    pub parameters: Map<String, Value>,
    /// The parameters are JSON or YAML in which a variable has no quotes, so the deploy may read it as a number.
    pub has_unquoted_variable: bool,
    pub tags: Map<String, Value>,
    /// It is a what-if or a validation.
    pub only_previews: bool,
    pub process: Process,
    pub job: Job,
}

/// What a command starts with.
#[derive(Clone, Default, PartialEq)]
pub struct Process {
    pub env: Variables,
    /// The working directory, from the repository's root.
    pub folder: String,
}

#[derive(Clone, Default, PartialEq)]
pub struct Job {
    /// The workflow or the pipeline that starts the job.
    pub origin: String,
    pub environment: Option<String>,
    /// A variable may have another value here than in the jobs of other environments.
    pub has_own_variables: bool,
    /// The rest is set only in Azure Pipelines.
    pub variable_groups: Vec<String>,
    pub service_connection: Option<String>,
}

impl Deploy {
    fn set(&mut self, key: &str, value: impl Into<String>) {
        let value = value.into();
        if !value.trim().is_empty() {
            self.keys.insert(key.to_owned(), value.trim().to_owned());
        }
    }
}

/// What can't be read is added to `warnings`.
pub fn find(repository: &Repository, warnings: &mut BTreeSet<String>) -> Vec<Deploy> {
    let mut reader = Reader::new(repository, warnings);
    github::read_workflows(&mut reader);
    pipelines::read_pipelines(&mut reader);
    azd::read_projects_without_pipeline(&mut reader);
    reader.deploys
}
