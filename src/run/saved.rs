//! Each stack's evidence on disk: written by `--out`, read by `--replay` and `report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Project, Selected};
use crate::{
    escape::percent_encoded,
    gate, input,
    plan::{Change, Outcome},
    policy::{Presentation, ShownValues},
    repo_path,
};

const FORMAT: &str = "whatif-gate/result";
const VERSION: u32 = 1;
const FOLDER: &str = "results";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedResult<O = Outcome> {
    format: String,
    version: u32,
    /// Shown in every report that is made from this result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub key: String,
    inputs_hash: String,
    pub outcome: O,
}

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<Value>,
}

impl SavedResult {
    /// `None` for JSON that is not in this format.
    pub fn parse(json: &str) -> Result<Option<Self>> {
        let Some(header) =
            serde_json::from_str::<Header>(json).ok().filter(|header| header.format.as_deref() == Some(FORMAT))
        else {
            return Ok(None);
        };
        ensure!(
            header.version.is_some_and(|version| version == VERSION),
            "it is in a format version that this release can't read; update whatif-gate"
        );
        Ok(Some(
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).context("it is damaged")?,
        ))
    }
}

/// Below the folder of `--out`.
pub fn path_of(key: &str) -> PathBuf {
    Path::new(FOLDER).join(file_name(key))
}

fn file_name(key: &str) -> String {
    format!("{}.json", percent_encoded(key))
}

pub fn to_json(
    project: &Project,
    selected: &Selected,
    outcome: &Outcome,
    note: Option<String>,
    presentation: &Presentation,
) -> Result<String> {
    let stripped = (presentation.values == Some(ShownValues::None)).then(|| without_values(outcome.clone()));
    let saved = SavedResult {
        format: FORMAT.to_owned(),
        version: VERSION,
        note,
        key: selected.stack.key.clone(),
        inputs_hash: inputs_hash(project, selected),
        outcome: stripped.as_ref().unwrap_or(outcome),
    };
    Ok(serde_json::to_string_pretty(&saved)? + "\n")
}

/// Keeps only the values that a replay needs to reach the same verdict.
fn without_values(mut outcome: Outcome) -> Outcome {
    if let Outcome::Evaluated(evidence) = &mut outcome {
        for Change { resource, properties, .. } in &mut evidence.plan.changes {
            for property in properties.iter_mut().filter(|property| !gate::reads_values_of(resource, property)) {
                (property.before, property.after) = (None, None);
            }
        }
    }
    outcome
}

/// The folders with results in, below or directly below those given, as a download of several artifacts leaves them.
pub fn result_folders(given: &[PathBuf]) -> Vec<PathBuf> {
    let children = |folder: &Path| {
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.is_dir())
            .collect::<Vec<_>>()
    };
    let near: Vec<PathBuf> =
        given.iter().flat_map(|folder| [vec![folder.clone()], children(folder)]).flatten().collect();
    let mut folders: Vec<PathBuf> = near.iter().map(|folder| folder.join(FOLDER)).chain(near.clone()).collect();
    folders.sort();
    folders.dedup();
    folders
}

/// The stack's saved result, if it was made from the files and settings that the stack has now.
pub fn load(project: &Project, selected: &Selected, folders: &[PathBuf]) -> Result<SavedResult> {
    let key = &selected.stack.key;
    let mut found = Vec::new();
    for path in folders.iter().map(|folder| folder.join(file_name(key))).filter(|path| path.is_file()) {
        let saved = SavedResult::parse(&input::read_result(&path)?)
            .with_context(|| format!("cannot use {}", path.display()))?;
        found.extend(saved.filter(|saved| saved.key == *key));
    }
    ensure!(
        !found.is_empty(),
        "there is no saved result for it in the --replay folders; check that they are there, and that the job that should have saved one ran"
    );
    let hash = inputs_hash(project, selected);
    found.retain(|saved| saved.inputs_hash == hash);
    let Some(last) = found.pop() else {
        bail!("its saved result was made from other input files or settings; preview it again")
    };
    let agrees =
        |other: &SavedResult| serde_json::to_string(&other.outcome).ok() == serde_json::to_string(&last.outcome).ok();
    ensure!(found.iter().all(agrees), "the --replay folders hold different results for it; keep only the latest");
    Ok(last)
}

/// Covers the settings as written and each file that the stack reads, wherever the repository is and whatever its line ends.
fn inputs_hash(project: &Project, selected: &Selected) -> String {
    let file = |path: &String| {
        let content = input::read_bytes(&project.checkout.root.join(path), input::SOURCE_LIMIT).unwrap_or_default();
        let lines = content
            .split_inclusive(|byte| *byte == b'\n')
            .flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |line| [line, b"\n"]));
        let digest = lines.fold(Sha256::new(), |digest, part| digest.chain_update(part)).finalize();
        (repo_path::relative_to(&selected.stack.folder, path), hex::encode(digest))
    };
    let mut files: Vec<_> = selected.inputs.files.iter().map(file).collect();
    files.sort();
    format!(
        "sha256:{}",
        hex::encode(Sha256::digest(serde_json::json!([selected.stack.written_settings(), files]).to_string()))
    )
}
