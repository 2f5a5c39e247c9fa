//! Holds the files and variables that a stack reads, and tells whether a changed path is among them.

use std::{collections::BTreeSet, ops::Bound, sync::Arc};

use super::{
    Problem,
    disk::{Found, Lookup, SYMLINK_LEADS_OUTSIDE},
    paths,
    pattern::Pattern,
    remote::{ArtifactSource, RemoteReference},
};
use crate::text::file_placeholders::variable_for_token;

pub(super) const PATH_LEADS_OUTSIDE: &str = "a path leads outside the repository";

/// A path that can't be worked out, so that any change might affect the stack.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unknown {
    pub file: String,
    pub line: usize,
    /// This is a short clause that never quotes the file.
    pub why: String,
}

/// An environment variable that the compiler reads, or that fills a placeholder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable {
    pub(super) name: Pattern,
    pub has_default: bool,
    /// It is azd's `${NAME}`, with no default of its own. Without the variable, the template's default applies.
    pub(super) falls_back_on_template: bool,
    /// A token such as `#{app.name}#` takes its variable in any letter case, and with a dot or an underscore.
    pub is_token: bool,
    pub file: String,
}

impl Variable {
    /// Returns `None` when the file computes the name.
    pub fn name(&self) -> Option<&str> {
        self.name.literal()
    }

    /// Returns the name, with a `*` for each computed part.
    pub fn label(&self) -> String {
        self.name.with_wildcards()
    }

    /// Whether the file says which value applies when the variable is not set.
    pub fn has_value_when_unset(&self) -> bool {
        self.has_default && !self.falls_back_on_template
    }

    /// Whether all of its name is computed.
    pub fn may_be_any(&self) -> bool {
        self.name == Pattern::anything()
    }

    pub fn may_be(&self, name: &str) -> bool {
        if self.is_token {
            return self.name.matches(&variable_for_token(name));
        }
        // Windows ignores the letter case of a variable's name.
        if cfg!(windows) { self.may_be_ignoring_case(name) } else { self.name.matches(name) }
    }

    pub fn may_be_ignoring_case(&self, name: &str) -> bool {
        let mut lower_case = Pattern::default();
        lower_case.push_lowercase(&self.name);
        lower_case.matches(&name.to_lowercase())
    }
}

/// Everything that the compiler reads for one stack.
#[derive(Debug, Default, Clone)]
pub struct Inputs {
    /// These files exist and are read. Their paths have the symlinks resolved.
    pub files: BTreeSet<String>,
    /// These files are referred to and don't exist.
    pub missing_files: BTreeSet<String>,
    pub unknown: Vec<Unknown>,
    pub variables: Vec<Variable>,
    pub remote_references: Vec<RemoteReference>,
    /// This has the `path_key` of each path that is read, looked for or listed, and of each symlink that leads to one.
    watched_paths: BTreeSet<Arc<str>>,
    /// This has the `path_key` of each folder whose list of names is read.
    listed_folders: BTreeSet<Arc<str>>,
}

/// Paths are compared in lower case, because Windows and macOS find a file under any spelling.
fn path_key(path: &str) -> String {
    path.trim_end_matches('/').to_lowercase()
}

impl Inputs {
    /// Whether adding, changing or removing this file, symlink or submodule could change the stack.
    pub fn touched_by(&self, changed_path: &str) -> bool {
        let key = path_key(changed_path);
        self.watched_paths.contains(key.as_str())
            || self.listed_folders.contains(paths::folder_of(&key))
            || self.watches_a_path_below(&key)
    }

    fn watches_a_path_below(&self, folder_key: &str) -> bool {
        // The set is sorted, so the paths that start with the prefix come first among those from the prefix on.
        let prefix = paths::child(folder_key, "");
        let from_prefix_on = (Bound::Included(prefix.as_str()), Bound::Unbounded);
        let first = self.watched_paths.range::<str, _>(from_prefix_on).next();
        first.is_some_and(|path| path.starts_with(&prefix))
    }

    /// Whether the stack reads the list of names in the folder that holds this file.
    pub fn lists_folder_of(&self, path: &str) -> bool {
        self.lists_a_folder() && self.listed_folders.contains(paths::folder_of(&path_key(path)))
    }

    /// Where a path is not known, neither are the variables that the file behind it reads.
    pub fn may_read_variable(&self, name: &str) -> bool {
        !self.unknown.is_empty() || self.variables.iter().any(|read| read.may_be(name))
    }

    /// Returns the hosts of the registries that need a sign-in.
    pub fn private_registries(&self) -> BTreeSet<String> {
        let mut hosts = BTreeSet::new();
        for reference in &self.remote_references {
            if let ArtifactSource::Registry(host) = reference.artifact.source() {
                hosts.insert(host);
            }
        }
        hosts
    }

    /// Yields in lower case each path that is read or looked for.
    pub fn sought_paths(&self) -> impl Iterator<Item = &str> {
        self.watched_paths.iter().map(|path| &**path)
    }

    /// Yields in lower case each folder whose list of names is read.
    pub fn listed_folders(&self) -> impl Iterator<Item = &str> {
        self.listed_folders.iter().map(|path| &**path)
    }

    pub fn leaves_the_repository(&self) -> bool {
        self.unknown.iter().any(|unknown| [PATH_LEADS_OUTSIDE, SYMLINK_LEADS_OUTSIDE].contains(&unknown.why.as_str()))
    }

    pub fn lists_a_folder(&self) -> bool {
        !self.listed_folders.is_empty()
    }

    #[cfg(test)]
    pub fn of_files(files: &[String]) -> Self {
        let watched_paths = files.iter().map(|file| path_key(file).into()).collect();
        Self { files: files.iter().cloned().collect(), watched_paths, ..Self::default() }
    }

    pub(super) fn merge(parts: &[&PartialInputs]) -> Self {
        Self {
            files: union(parts, |part| &part.files),
            missing_files: union(parts, |part| &part.missing_files),
            unknown: Vec::from_iter(union(parts, |part| &part.unknown)),
            variables: Vec::from_iter(union(parts, |part| &part.variables)),
            remote_references: Vec::from_iter(union(parts, |part| &part.remote_references)),
            watched_paths: union(parts, |part| &part.watched_paths),
            listed_folders: union(parts, |part| &part.listed_folders),
        }
    }
}

/// Returns the items that any of the parts has in one field, sorted and without duplicates.
fn union<T: Clone + Ord>(parts: &[&PartialInputs], field: fn(&PartialInputs) -> &Vec<T>) -> BTreeSet<T> {
    parts.iter().flat_map(|part| field(part)).cloned().collect()
}

/// What one file or folder adds to the [`Inputs`] of each stack that uses it.
#[derive(Debug, Default, Clone)]
pub struct PartialInputs {
    files: Vec<String>,
    pub missing_files: Vec<String>,
    unknown: Vec<Unknown>,
    pub variables: Vec<Variable>,
    pub remote_references: Vec<RemoteReference>,
    watched_paths: Vec<Arc<str>>,
    listed_folders: Vec<Arc<str>>,
}

impl PartialInputs {
    /// Records that the compiler looks for `path`. The path is watched even if nothing is there yet.
    pub fn add_lookup(&mut self, path: &str, lookup: &Lookup) {
        for link in &lookup.links {
            self.watched_paths.push(path_key(link).into());
        }
        self.watched_paths.push(path_key(&lookup.real_path).into());

        match lookup.found {
            Found::File => self.files.push(lookup.real_path.clone()),
            Found::Unusable(why) => self.add_problem(path, Problem::of_whole_file(why)),
            Found::Folder | Found::Nothing => {}
        }
    }

    pub fn add_listed_folder(&mut self, real_path: &str) {
        self.listed_folders.push(path_key(real_path).into());
    }

    pub fn add_problem(&mut self, file: &str, problem: Problem) {
        self.unknown.push(Unknown { file: file.to_owned(), line: problem.line, why: problem.why });
    }
}
