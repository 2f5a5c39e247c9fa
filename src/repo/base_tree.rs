//! Rebuilds the base commit's files in a temporary folder, by copying from the checkout and undoing the change.
//!
//! Starting from the checkout keeps its submodules and generated files, and needs no history. Only the files that a
//! stack looks for are copied, so the rest of a large repository costs nothing.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::{
    bicep::{Graph, Inputs},
    change::{ChangedFiles, FileStatus},
    repo::{Checkout, CommitFiles, Content},
    stack::EntryFiles,
    text::{
        repo_path::{self, folders_above},
        wording::quoted,
    },
};

pub struct BaseTree<'a> {
    pub root: PathBuf,
    checkout: &'a Checkout,
    base: CommitFiles<'a>,
    changed: ChangedFiles,
    /// The unchanged files that are not copied yet, by their paths in lower case.
    uncopied: BTreeMap<String, Vec<String>>,
    restored: BTreeSet<String>,
    /// It is made anew whenever a file is added.
    graph: Graph,
    /// Dropping this deletes the folder.
    _folder: TempDir,
}

impl<'a> BaseTree<'a> {
    /// `in_checkout` is what the stacks read now, which is the best guess at what they read at the base commit.
    pub async fn new(
        checkout: &'a Checkout,
        base: CommitFiles<'a>,
        changed: ChangedFiles,
        in_checkout: &[&Inputs],
    ) -> Result<Self> {
        // A generated file is not tracked.
        let mut paths: BTreeSet<&String> = in_checkout.iter().flat_map(|inputs| &inputs.files).collect();
        paths.extend(checkout.tracked_files()?);
        let mut uncopied = BTreeMap::<String, Vec<String>>::new();
        for path in paths.into_iter().filter(|path| !is_at_or_below_changed_path(path, &changed)) {
            uncopied.entry(path.to_lowercase()).or_default().push(path.clone());
        }

        let folder = TempDir::with_prefix("whatif-gate-base-").context("cannot make a temporary folder")?;
        let root = dunce::canonicalize(folder.path())?;
        let (graph, restored) = (Graph::new(&root), BTreeSet::new());
        let mut tree = Self { root, checkout, base, changed, uncopied, restored, graph, _folder: folder };
        tree.add_files_for(in_checkout).await?;
        Ok(tree)
    }

    /// Adds the files that a stack reads at the base commit, and returns its inputs.
    ///
    /// A file that is added may refer to further files, so this repeats until none is left.
    pub async fn restore(&mut self, entries: &EntryFiles) -> Result<Inputs> {
        let mut inputs = self.graph.inputs_of(entries);
        while self.add_files_for(&[&inputs]).await? {
            inputs = self.graph.inputs_of(entries);
        }
        for path in &self.restored {
            if matches!(self.base.get(path), Some(Content::Submodule)) && inputs.touched_by(path) {
                bail!("it reads the submodule {}, which this change alters", quoted(path));
            }
        }
        Ok(inputs)
    }

    /// Returns whether any file was lacking.
    async fn add_files_for(&mut self, all_inputs: &[&Inputs]) -> Result<bool> {
        let mut to_copy = Vec::new();
        let mut to_restore = BTreeSet::new();
        for inputs in all_inputs {
            to_copy.extend(self.take_uncopied(inputs));
            to_restore.extend(files_to_restore(inputs, &self.changed, &self.restored));
        }
        if to_copy.is_empty() && to_restore.is_empty() {
            return Ok(false);
        }
        self.graph = Graph::new(&self.root);

        // Copying blocks, and this thread has requests to Azure whose deadlines keep running.
        let (from, to) = (self.checkout.root.clone(), self.root.clone());
        let copy_one = move |path: &String| {
            copy(&from, &to, path).with_context(|| format!("cannot copy {} to a temporary folder", quoted(path)))
        };
        tokio::task::spawn_blocking(move || to_copy.iter().try_for_each(copy_one)).await??;

        self.base.fetch(to_restore.clone()).await?;
        for path in to_restore {
            match self.base.get(&path) {
                Some(Content::File(bytes)) => fs::write(prepare_destination(&self.root, &path)?, bytes)?,
                Some(Content::Symlink(target)) => symlink(Path::new(target), &prepare_destination(&self.root, &path)?)?,
                _ => {}
            }
            self.restored.insert(path);
        }
        Ok(true)
    }

    fn take_uncopied(&mut self, inputs: &Inputs) -> Vec<String> {
        if !inputs.unknown.is_empty() {
            return std::mem::take(&mut self.uncopied).into_values().flatten().collect();
        }
        let mut keys = BTreeSet::new();
        for path in inputs.sought_paths() {
            // What looks like a folder on the way may be a symlink.
            keys.extend(folders_above(path).chain([path]).map(str::to_owned));
        }
        for folder in inputs.listed_folders() {
            let prefix = repo_path::child(folder, "");
            let below = self.uncopied.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix));
            keys.extend(below.map(|(key, _)| key.clone()).filter(|key| repo_path::folder_of(key) == folder));
        }
        keys.iter().filter_map(|key| self.uncopied.remove(key)).flatten().collect()
    }
}

fn copy(checkout_root: &Path, root: &Path, path: &str) -> Result<()> {
    let source = checkout_root.join(path);
    // A sparse checkout lacks files, and a submodule may not be checked out.
    let Ok(metadata) = fs::symlink_metadata(&source) else { return Ok(()) };
    if metadata.is_symlink() {
        // An absolute link into the checkout would lead to the change's files.
        let target = fs::read_link(source)?;
        let target = target.strip_prefix(checkout_root).map_or(target.clone(), |inside| root.join(inside));
        symlink(&target, &prepare_destination(root, path)?)?;
    } else if metadata.is_file() {
        fs::copy(source, prepare_destination(root, path)?)?;
    }
    Ok(())
}

/// Creates the folders above `path`, removes what is at it, and returns its absolute path.
///
/// A path with `..` in it or with a symlink above it is refused, because a write there could leave the tree.
fn prepare_destination(root: &Path, path: &str) -> Result<PathBuf> {
    let is_normalized = repo_path::join("", path).as_deref() == Some(path);
    let is_plain = is_normalized && folders_above(path).all(|folder| !root.join(folder).is_symlink());
    ensure!(is_plain, "{} is not a plain path in the repository", quoted(path));

    fs::create_dir_all(root.join(repo_path::folder_of(path)))?;
    let destination = root.join(path);
    fs::remove_file(&destination).ok();
    Ok(destination)
}

/// A changed path can be a submodule or a symlink, which has files below it.
fn is_at_or_below_changed_path(path: &str, changed: &ChangedFiles) -> bool {
    changed.contains_key(path) || folders_above(path).any(|folder| changed.contains_key(folder))
}

fn files_to_restore(inputs: &Inputs, changed: &ChangedFiles, already_restored: &BTreeSet<String>) -> BTreeSet<String> {
    let may_read_any_file = !inputs.unknown.is_empty();
    let mut files = BTreeSet::new();
    for (path, status) in changed {
        if *status == FileStatus::Added || already_restored.contains(path) {
            continue;
        }
        if may_read_any_file || inputs.touched_by(path) {
            files.insert(path.clone());
        }
    }
    files
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

#[cfg(windows)]
fn symlink(target: &Path, link: &Path) -> std::io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if link.with_file_name(target).is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}
