//! Which stacks a change affects, and why.

mod git;
mod objects;

use std::collections::HashSet;

pub use self::{
    git::Git,
    objects::{Entry, EntryKind},
};
use crate::{
    bicep::Inputs,
    change::{ChangedFiles, FileStatus},
    config::Stack,
    repo_path::is_bicep,
    wording::quoted,
};

/// Why a stack is previewed.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    File(String),
    NewStack,
    Settings,
    /// It may read any file, as this sentence explains.
    UnknownPath(String),
    Requested,
    /// The list of changed files may be incomplete, or the run has no diff.
    Everything,
}

impl Cause {
    pub fn describe(&self) -> String {
        match self {
            Self::File(path) => path.clone(),
            Self::NewStack => "the stack is new".to_owned(),
            Self::Settings => "its settings changed".to_owned(),
            Self::UnknownPath(why) => why.clone(),
            Self::Requested => "selected by a flag".to_owned(),
            Self::Everything => "every stack is previewed".to_owned(),
        }
    }
}

/// The changed files that a stack reads, then the paths that can't be worked out.
///
/// The head's inputs are enough: a stack stops reading a file only through a change to one that it still reads.
pub fn causes(stack: &Stack, inputs: &Inputs, changed: &ChangedFiles) -> Vec<Cause> {
    let read = changed.keys().filter(|path| inputs.touched_by(path) || stack.watches(path));
    let unknown = inputs
        .unknown
        .iter()
        .map(|unknown| format!("{}: {}", quoted(format!("{}:{}", unknown.file, unknown.line)), unknown.why));
    let unknown = unknown.chain(stack.path_problem.clone()).filter(|_| !changed.is_empty());
    read.cloned().map(Cause::File).chain(unknown.map(Cause::UnknownPath)).collect()
}

/// The changed Bicep files that no stack reads.
pub fn unread_files(changed: &ChangedFiles, stacks: &[Stack], inputs: &[Inputs]) -> Vec<String> {
    let read: HashSet<&String> = inputs.iter().flat_map(|inputs| &inputs.files).collect();
    let is_used = |path: &String| {
        read.contains(path)
            || inputs.iter().any(|inputs| inputs.touched_by(path))
            || stacks.iter().any(|stack| stack.watches(path))
    };
    let present = changed.iter().filter(|(_, status)| **status != FileStatus::Deleted).map(|(path, _)| path);
    present.filter(|path| is_bicep(path) && !is_used(path)).cloned().collect()
}
