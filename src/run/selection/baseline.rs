//! The config at the base commit, whose gate a change is judged by.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::comparison::Comparison;
use crate::{
    change::{ChangedFiles, FileStatus, Origin},
    config::{Config, ConfigFile, DEFAULT_NAMES},
    policy::Policy,
    repo_path,
    run::{Project, Session, commit_files::read_file_at},
    wording::excerpt,
};

/// Each deleted YAML file may be the config under its old name, and may cost a request.
const RENAME_CANDIDATES: usize = 100;

pub enum Baseline {
    /// There is no change, or no config file, to compare.
    NotCompared,
    NoConfig,
    /// With the cause, and the gate to fall back on.
    Invalid(String, Policy),
    Found(Box<Config>),
}

impl Baseline {
    /// Fails when it can't be known what the base's config says.
    pub async fn load(
        session: &Session,
        project: &Project,
        origin: Option<&Origin>,
        comparison: &Comparison,
    ) -> Result<Self> {
        let (Some(base), Some(path)) = (&comparison.base, &project.config_path) else { return Ok(Self::NotCompared) };
        let read = async |path: &str| read_file_at(session, &project.checkout, origin, base, path).await;
        let changed = || {
            comparison
                .changed
                .as_ref()
                .map_err(|error| anyhow::anyhow!("the list of changed files is needed, and {error:#}"))
        };

        let (path, text) = match read(path).await? {
            Some(text) => (path.clone(), text),
            None => match renamed_config(path, changed()?, &read).await? {
                Some(found) => found,
                None => return Ok(Self::NoConfig),
            },
        };
        let default_policy = project.overrides.gate.applied_to(Policy::default());
        let file = match ConfigFile::parse(&text) {
            Ok(file) => file,
            Err(error) => return Ok(Self::Invalid(format!("{error:#}"), default_policy)),
        };
        let listing = |folder: &str| names_at_base(project.checkout.names_in(folder), folder, changed().ok());
        // The fault may lie in our picture of the base's files, so what its gates say is kept.
        let fallback = file.strictest_gate(&project.overrides.gate).strictest(&default_policy);
        match Config::resolve(file, repo_path::folder_of(&path), &project.overrides, &listing, &session.env) {
            Ok(config) => Ok(Self::Found(Box::new(config))),
            Err(error) => changed().map(|_| Self::Invalid(format!("{error:#}"), fallback)),
        }
    }

    pub fn notice(&self) -> Option<String> {
        match self {
            Self::NoConfig => Some("The base commit has no config, so this change is judged by its own.".to_owned()),
            Self::Invalid(error, _) => Some(format!(
                "The base commit's config is invalid, so the default limits apply until it is repaired: {}",
                excerpt(error)
            )),
            Self::NotCompared | Self::Found(_) => None,
        }
    }
}

/// The config under another default name, or among the files that the change deletes.
async fn renamed_config(
    path: &str,
    changed: &ChangedFiles,
    read: &impl AsyncFn(&str) -> Result<Option<String>>,
) -> Result<Option<(String, String)>> {
    let file_name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let is_named_so =
        |other: &str| file_name(other) == file_name(path) || DEFAULT_NAMES.contains(&file_name(other).as_str());
    let deleted = changed.iter().filter(|(other, status)| {
        **status == FileStatus::Deleted && (is_named_so(other) || repo_path::has_extension(other, &["yaml", "yml"]))
    });
    let siblings = DEFAULT_NAMES
        .iter()
        .filter_map(|name| repo_path::join(repo_path::folder_of(path), name))
        .filter(|sibling| sibling != path);
    let mut candidates: Vec<String> = deleted.map(|(other, _)| other.clone()).chain(siblings).collect();
    candidates.sort_by_key(|candidate| !is_named_so(candidate));

    for (tried, candidate) in candidates.into_iter().enumerate() {
        ensure!(
            tried < RENAME_CANDIDATES,
            "the change deletes more than {RENAME_CANDIDATES} YAML files, any of which may have been the config"
        );
        let text = read(&candidate).await.with_context(|| format!("cannot read `{candidate}`"))?;
        if let Some(text) = text
            .filter(|text| is_named_so(&candidate) || ConfigFile::parse(text).is_ok_and(|file| file.stacks.is_some()))
        {
            return Ok(Some((candidate, text)));
        }
    }
    Ok(None)
}

/// The head's names in a folder, with the change undone. A folder that the change adds stays, and is empty.
fn names_at_base(names: Vec<String>, folder: &str, changed: Option<&ChangedFiles>) -> Vec<String> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let mut names = BTreeSet::from_iter(names);
    let below = changed
        .into_iter()
        .flat_map(|changed| changed.range(prefix.clone()..))
        .map_while(|(path, status)| Some((path.strip_prefix(&prefix)?, status)));
    for (rest, status) in below {
        match status {
            FileStatus::Added => drop(names.remove(rest)),
            FileStatus::Deleted => names.extend(rest.split('/').next().map(str::to_owned)),
            FileStatus::Modified => {}
        }
    }
    names.into_iter().collect()
}
