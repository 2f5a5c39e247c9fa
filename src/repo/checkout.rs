//! Finds the repository's root, and lists its files as they are checked out.

use std::{
    cell::{OnceCell, RefCell},
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::git::Git;
use crate::text::repo_path;

/// The repository, or without git the working directory.
pub struct Checkout {
    pub root: PathBuf,
    pub git: Option<Git>,
    listings: RefCell<HashMap<String, Vec<String>>>,
    tracked: OnceCell<BTreeSet<String>>,
}

impl Checkout {
    /// Opens the checkout that holds the folder of `config`, or else the working directory. It also returns the path of
    /// that folder from the root.
    pub fn around(config: Option<&Path>) -> Result<(Self, String)> {
        let start = match config.and_then(Path::parent) {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        };
        let start = dunce::canonicalize(start).with_context(|| format!("there is no folder {}", start.display()))?;

        let git = Git::discover(&start);
        let root = git.as_ref().map_or(&start, |git| &git.root).clone();
        let checkout = Self { root, git, listings: RefCell::default(), tracked: OnceCell::new() };
        let folder = checkout.locate(&start)?;
        Ok((checkout, folder))
    }

    /// Returns the path from the root of a file that a flag names. The file need not exist.
    pub fn locate(&self, given: &Path) -> Result<String> {
        let absolute = std::path::absolute(given)?;
        self.path_from_root(&absolute).with_context(|| {
            format!(
                "{} is outside {}; run in the repository that holds it, or use -C",
                given.display(),
                self.root.display()
            )
        })
    }

    /// The path may reach the root through a symlink. Symlinks below the root are kept as they are.
    fn path_from_root(&self, absolute: &Path) -> Option<String> {
        let root_as_written = absolute.ancestors().filter(|folder| self.is_root(folder)).last()?;
        let relative = absolute.strip_prefix(root_as_written).ok()?;
        repo_path::join("", &relative.to_string_lossy())
    }

    fn is_root(&self, folder: &Path) -> bool {
        dunce::canonicalize(folder).is_ok_and(|real_path| real_path == self.root)
    }

    /// Without git, no file is tracked.
    pub fn tracked_files(&self) -> Result<&BTreeSet<String>> {
        if let Some(tracked) = self.tracked.get() {
            return Ok(tracked);
        }
        let files = match &self.git {
            Some(git) => git.tracked_files()?,
            None => Vec::new(),
        };
        Ok(self.tracked.get_or_init(|| BTreeSet::from_iter(files)))
    }

    /// A file in a submodule counts as tracked.
    pub fn is_tracked(&self, path: &str) -> bool {
        let Ok(tracked) = self.tracked_files() else { return false };
        tracked.contains(path) || repo_path::folders_above(path).any(|folder| tracked.contains(folder))
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        !self.ignored_among(&BTreeSet::from([path.to_owned()])).is_empty()
    }

    pub fn ignored_among(&self, paths: &BTreeSet<String>) -> Vec<String> {
        match &self.git {
            Some(git) if !paths.is_empty() => git.ignored_among(paths).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// Lists the files that git does not ignore. Without git, it lists all that are not hidden.
    pub fn files(&self) -> Result<Vec<String>> {
        match &self.git {
            Some(git) => git.files(),
            None => Ok(self.files_below("")),
        }
    }

    fn files_below(&self, folder: &str) -> Vec<String> {
        const PIPELINE_FOLDERS: [&str; 8] =
            [".ado", ".azdo", ".azure-devops", ".azure-pipelines", ".azuredevops", ".ci", ".github", ".pipelines"];
        let mut files = Vec::new();
        for name in self.names_in(folder) {
            if name.starts_with('.') && !PIPELINE_FOLDERS.contains(&name.as_str()) {
                continue;
            }
            let path = repo_path::child(folder, &name);
            if self.root.join(&path).symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
                files.extend(self.files_below(&path));
            } else {
                files.push(path);
            }
        }
        files
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let mut listings = self.listings.borrow_mut();
        listings.entry(folder.to_owned()).or_insert_with(|| read_names(&self.root.join(folder))).clone()
    }
}

/// A folder that can't be read has no names, and a name that is not UTF-8 is left out.
fn read_names(folder: &Path) -> Vec<String> {
    let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
