//! Hashes what a stack is made from, so that a replay can tell whether a saved result is still for the same thing.
//!
//! Saved results hold these hashes, so what goes into them may never change.

use std::{cell::OnceCell, collections::BTreeMap};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{repo::Checkout, select::SelectedStack, system::input, text::repo_path};

/// Covers the settings as they are written, and each file that the stack reads.
pub fn of_inputs(checkout: &Checkout, selected: &SelectedStack) -> String {
    let files = file_digests(checkout, selected, selected.inputs.files.iter());
    digest_of(&json!([selected.stack.written_settings(), files]))
}

/// Covers the inputs of each stack whose outputs it reads, directly or through others. Most stacks read none.
pub fn of_upstreams(checkout: &Checkout, selected: &SelectedStack, upstreams: &[SelectedStack]) -> Option<String> {
    let mut digests = BTreeMap::new();
    let mut readers = vec![selected];
    while let Some(reader) = readers.pop() {
        for link in reader.stack.keys.links() {
            let upstream = upstreams.iter().find(|it| it.stack.key.eq_ignore_ascii_case(link.upstream));
            if let Some(upstream) = upstream.filter(|it| !digests.contains_key(&it.stack.key)) {
                digests.insert(&upstream.stack.key, of_inputs(checkout, upstream));
                readers.push(upstream);
            }
        }
    }
    (!digests.is_empty()).then(|| digest_of(&json!(digests)))
}

/// The files that a stack may watch.
pub struct WatchedFiles<'a> {
    checkout: &'a Checkout,
    /// On a runner, an untracked file is a product of one job, and the job that replays does not have it.
    includes_untracked: bool,
    /// These are the folders of `--out` and `--replay`, whose files are our own.
    own_folders: Vec<String>,
    candidates: OnceCell<Vec<String>>,
}

impl<'a> WatchedFiles<'a> {
    pub fn new(checkout: &'a Checkout, includes_untracked: bool, own_folders: Vec<String>) -> Self {
        Self { checkout, includes_untracked, own_folders, candidates: OnceCell::new() }
    }

    /// Covers the files that the stack watches, and those in the folders that it lists. Most stacks have none.
    pub fn fingerprint(&self, selected: &SelectedStack) -> Option<String> {
        let (stack, inputs) = (&selected.stack, &selected.inputs);
        if stack.keys.watch.is_none() && !inputs.lists_a_folder() {
            return None;
        }
        let candidates = self.candidates.get_or_init(|| self.list_candidates());
        let watched = candidates.iter().filter(|path| stack.watches(path) || inputs.lists_folder_of(path));
        Some(digest_of(&json!(file_digests(self.checkout, selected, watched))))
    }

    fn list_candidates(&self) -> Vec<String> {
        let mut files = if self.includes_untracked { self.checkout.files().unwrap_or_default() } else { Vec::new() };
        files.extend(self.checkout.tracked_files().into_iter().flatten().cloned());
        files.sort();
        files.dedup();
        let is_our_own =
            |path: &str| repo_path::folders_above(path).any(|it| self.own_folders.iter().any(|own| own == it));
        files.retain(|path| !is_our_own(path) && self.checkout.root.join(path).is_file());
        files
    }
}

/// The digests don't depend on where the repository is, or on the files' line endings.
fn file_digests<'a>(
    checkout: &Checkout,
    selected: &SelectedStack,
    paths: impl Iterator<Item = &'a String>,
) -> Vec<(String, String)> {
    let mut digests = Vec::new();
    for path in paths {
        let content = input::read_bytes(&checkout.root.join(path), input::RESULT_LIMIT).unwrap_or_default();
        let mut digest = Sha256::new();
        for line in content.split_inclusive(|byte| *byte == b'\n') {
            match line.strip_suffix(b"\r\n") {
                Some(text) => digest = digest.chain_update(text).chain_update(b"\n"),
                None => digest.update(line),
            }
        }
        digests.push((repo_path::relative_to(&selected.stack.folder, path), hex::encode(digest.finalize())));
    }
    digests.sort();
    digests
}

fn digest_of(value: &serde_json::Value) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(value.to_string())))
}
