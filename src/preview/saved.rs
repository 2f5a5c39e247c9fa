//! Each stack's evidence on disk. `--out` writes it, and `--replay` and `report` read it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{PreviewedStack, WatchedFiles, fingerprint};
use crate::{
    config::{Presentation, ShownValues},
    plan::{Evidence, Outcome, inline},
    redact::SecretStore,
    repo::Checkout,
    select::{Cause, SelectedStack},
    system::input,
    text::{escape::percent_encoded, repo_path::FileLine},
};

const FORMAT: &str = "whatif-gate/result";
const VERSION: u32 = 1;
const FOLDER: &str = "results";
/// Common file systems take no longer name.
const LONGEST_FILE_NAME: usize = 255;
const OFFLINE_BEFORE_DEPLOY: &str =
    "its saved result was made without Azure, and only Azure knows what a deploy would do; preview it again";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedResult<O = Outcome> {
    format: String,
    version: u32,
    /// This is shown in every report that is made from the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub key: String,
    inputs_hash: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    watched_hash: Option<String>,
    /// It covers the stacks whose outputs this one reads, directly or through others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    upstreams_hash: Option<String>,
    /// The run had no base commit, so it could not see that the change alters such an output.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    took_outputs_as_unchanged: bool,
    /// Early results of this version lack `removedItems` and `propertiesMissing` in their rows.
    #[serde(default)]
    has_facts_for_each_row: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_place: Option<FileLine>,
    pub outcome: O,
}

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<Value>,
}

impl SavedResult {
    /// Returns `None` for JSON that is not in this format.
    pub fn parse(json: &str) -> Result<Option<Self>> {
        let Ok(header) = serde_json::from_str::<Header>(json) else { return Ok(None) };
        if header.format.as_deref() != Some(FORMAT) {
            return Ok(None);
        }
        ensure!(
            header.version.is_some_and(|version| version == VERSION),
            "it is in a format version that this release can't read; update whatif-gate"
        );
        let mut deserializer = serde_json::Deserializer::from_str(json);
        let mut saved: Self = serde_path_to_error::deserialize(&mut deserializer).context("it is damaged")?;
        if let Outcome::Evaluated(evidence) = &mut saved.outcome
            && !saved.has_facts_for_each_row
        {
            inline::fill_in_from_redacted_properties(&mut evidence.plan);
        }
        Ok(Some(saved))
    }
}

/// The path is relative to the folder of `--out`.
pub fn path_of(key: &str) -> PathBuf {
    Path::new(FOLDER).join(file_name(key))
}

fn file_name(key: &str) -> String {
    let name = format!("{}.json", percent_encoded(key));
    if name.len() <= LONGEST_FILE_NAME {
        return name;
    }
    // An encoded key has no `~`, so this can't be another key's name.
    format!("{}~{}.json", &name[..LONGEST_FILE_NAME / 2], hex::encode(Sha256::digest(key)))
}

/// Saves and loads results for the files as they are now.
pub struct SavedResults<'a> {
    pub checkout: &'a Checkout,
    pub watched_files: WatchedFiles<'a>,
    /// Those of the selection.
    pub upstreams: &'a [SelectedStack],
    pub has_base: bool,
}

impl SavedResults<'_> {
    pub fn to_json(&self, previewed: &PreviewedStack, presentation: &Presentation) -> Result<String> {
        let hides_values = presentation.values == Some(ShownValues::None);
        let stripped = hides_values.then(|| without_values(previewed.outcome.clone()));
        let upstreams_hash = fingerprint::of_upstreams(self.checkout, &previewed.selected, self.upstreams);
        let saved = SavedResult {
            format: FORMAT.to_owned(),
            version: VERSION,
            note: previewed.note.clone(),
            key: previewed.selected.stack.key.clone(),
            inputs_hash: fingerprint::of_inputs(self.checkout, &previewed.selected),
            watched_hash: self.watched_files.fingerprint(&previewed.selected),
            took_outputs_as_unchanged: upstreams_hash.is_some() && !self.has_base,
            upstreams_hash,
            has_facts_for_each_row: true,
            error_place: previewed.error_place.clone(),
            outcome: stripped.as_ref().unwrap_or(&previewed.outcome),
        };
        Ok(serde_json::to_string_pretty(&saved)? + "\n")
    }

    /// A stack with no usable result in `folders` is not evaluated.
    pub fn replay(
        &self,
        stacks: Vec<SelectedStack>,
        folders: &[PathBuf],
        guards_deploy: bool,
        secrets: &SecretStore,
    ) -> Vec<PreviewedStack> {
        let folders = folders_to_search(folders);
        let mut previewed = Vec::new();
        for selected in stacks {
            let (outcome, error_place, note) = match self.load(&selected, &folders) {
                Ok(saved) if guards_deploy && saved.outcome.evidence().is_some_and(was_made_without_azure) => {
                    (Outcome::NotEvaluated(secrets.redact(OFFLINE_BEFORE_DEPLOY)), None, None)
                }
                Ok(saved) => (saved.outcome, saved.error_place, saved.note),
                Err(error) => (Outcome::NotEvaluated(secrets.redact_error(&error)), None, None),
            };
            previewed.push(PreviewedStack { selected, outcome, error_place, note });
        }
        previewed
    }

    fn load(&self, selected: &SelectedStack, folders: &[PathBuf]) -> Result<SavedResult> {
        let mut results = results_with_key(&selected.stack.key, folders)?;
        ensure!(
            !results.is_empty(),
            "there is no saved result for it in the --replay folders; check that they are there, and that the job that should have saved one ran"
        );

        let inputs_hash = fingerprint::of_inputs(self.checkout, selected);
        results.retain(|saved| saved.inputs_hash == inputs_hash);
        ensure!(!results.is_empty(), "its saved result was made from other input files or settings; preview it again");

        let watched_hash = self.watched_files.fingerprint(selected);
        results.retain(|saved| !saved.has_facts_for_each_row || saved.watched_hash == watched_hash);
        ensure!(
            !results.is_empty(),
            "its saved result was made before a file that it watches changed; preview it again"
        );

        let upstreams_hash = fingerprint::of_upstreams(self.checkout, selected, self.upstreams);
        results.retain(|saved| saved.upstreams_hash == upstreams_hash);
        ensure!(
            !results.is_empty(),
            "its saved result was made before a stack whose output it reads changed; preview it again"
        );
        let reads_altered_output = selected.causes.iter().any(|cause| matches!(cause, Cause::Output(_)));
        results.retain(|saved| !(reads_altered_output && saved.took_outputs_as_unchanged));
        ensure!(
            !results.is_empty(),
            "its saved result was made with the old value of an output that the change alters; preview it again with --base"
        );

        let (results, for_other_stacks): (Vec<_>, Vec<_>) = results.into_iter().partition(|saved| {
            saved
                .outcome
                .evidence()
                .and_then(|it| it.plan.stack_id.as_ref())
                .is_none_or(|id| selected.stack.may_have_id(id))
        });
        let mut results = results.into_iter();
        let Some(result) = results.next() else {
            let other_id = for_other_stacks.iter().find_map(|saved| saved.outcome.evidence()?.plan.stack_id.clone());
            bail!(
                "its saved result is for another stack, `{}`; give this job the variables of the job that saved it, or preview it again",
                other_id.unwrap_or_default()
            );
        };
        let as_json = |saved: &SavedResult| serde_json::to_string(&saved.outcome).ok();
        ensure!(
            results.all(|other| as_json(&other) == as_json(&result)),
            "the --replay folders hold different results for it; keep only the latest"
        );
        Ok(result)
    }
}

/// For a stack that awaits its upstream, Azure was asked and had no preview to give.
fn was_made_without_azure(evidence: &Evidence) -> bool {
    evidence.offline.is_some() && !evidence.awaits_upstream()
}

fn results_with_key(key: &str, folders: &[PathBuf]) -> Result<Vec<SavedResult>> {
    let mut results = Vec::new();
    for path in folders.iter().map(|folder| folder.join(file_name(key))).filter(|path| path.is_file()) {
        let saved = SavedResult::parse(&input::read_result(&path)?);
        let saved = saved.with_context(|| format!("cannot use {}", path.display()))?;
        results.extend(saved.filter(|saved| saved.key == key));
    }
    Ok(results)
}

fn without_values(mut outcome: Outcome) -> Outcome {
    if let Outcome::Evaluated(evidence) = &mut outcome {
        for change in &mut evidence.plan.changes {
            let resource_type = change.resource.resource_type.clone();
            if evidence.prices.is_none() {
                change.billed = Default::default();
            }
            for property in change.properties_in_both_lists() {
                // The table of known noise goes by values, so a replay could no longer ask it.
                property.noise = property.is_noise(&resource_type).then_some(true);
                (property.named_path, property.before, property.after) = (None, None, None);
            }
        }
    }
    outcome
}

/// Downloading several artifacts leaves a folder for each, so results are also looked for one level further down.
fn folders_to_search(given: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = given.to_vec();
    for folder in given {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        folders.extend(entries.map(|entry| entry.path()).filter(|path| path.is_dir()));
    }
    let result_folders: Vec<PathBuf> = folders.iter().map(|folder| folder.join(FOLDER)).collect();
    folders.extend(result_folders);
    folders.sort();
    folders.dedup();
    folders
}
