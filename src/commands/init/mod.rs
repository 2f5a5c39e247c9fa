//! `init` writes a first config from the repository's deploy steps, its files and the live stacks.

mod declared;
mod deployed_files;
mod deploys;
mod draft;
mod entry_files;
mod file_facts;
mod from_deploys;
mod layout;
mod live;
mod matching;
mod names;
mod own_variables;
mod patterns;
mod pipeline;
mod repository;
mod snippet;
mod translation;
mod yaml;

use std::{
    collections::{BTreeSet, HashSet},
    fs::File,
    io::Write,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, ensure};

pub use self::snippet::Kind as SnippetKind;
use self::{draft::Draft, file_facts::FileFacts, layout::Layout, repository::Repository};
use crate::{
    commands::Session,
    compile::BicepCli,
    config::{Config, DEFAULT_NAMES},
    system::input,
    text::wording::{counted, listed, quoted},
};

pub struct Init<'a> {
    pub session: &'a Session,
    pub dry_run: bool,
    pub offline: bool,
    pub snippet_kind: Option<SnippetKind>,
    pub subscriptions: Vec<String>,
    pub timeout: Duration,
    /// It serves only to match live stacks by their resources.
    pub bicep: &'a BicepCli<'a>,
}

impl Init<'_> {
    pub async fn run(&self, config_flag: Option<&Path>) -> Result<()> {
        let path = match config_flag {
            Some(path) => path.to_owned(),
            None => crate::repo::default_config()?.unwrap_or(DEFAULT_NAMES[0].into()),
        };
        let repository = Repository::around(&path, self.session)?;
        if !self.dry_run && path.symlink_metadata().is_ok() {
            let config = self.load_existing_config(&repository, &path)?;
            return self.print_snippet(&repository, &path, &config);
        }

        let (drafts, undeployed_files) = self.find_stacks(&repository).await;
        ensure!(
            !drafts.is_empty(),
            "found no Bicep file, parameters file or ARM template that looks like a stack; run this in the folder that has them, or write the config by hand"
        );

        let layout = Layout { undeployed_files, ..Layout::shortest(&repository, drafts) };
        let text = layout.render(&repository.config_folder);
        let config =
            repository.load_config(&text).context("the config that was worked out does not load; write it by hand")?;
        if self.dry_run {
            return self.session.console.print(&text);
        }

        File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        self.announce_config(&path, &config, &layout);
        self.print_snippet(&repository, &path, &config)
    }

    fn load_existing_config(&self, repository: &Repository, path: &Path) -> Result<Config> {
        let notice = format!("{} is there already, and is never overwritten", path.display());
        let text = input::read_text(path, input::SOURCE_LIMIT)?;
        let config = repository.load_config(&text).with_context(|| format!("{notice}, but it does not load"))?;
        self.session.console.progress(&format!("{notice}; --dry-run prints what would be written."));
        Ok(config)
    }

    /// Returns the stacks, and the files that look like stacks although no deploy was found for them.
    async fn find_stacks(&self, repository: &Repository<'_>) -> (Vec<Draft>, Vec<String>) {
        let mut facts = FileFacts::new(repository);
        let (mut warnings, mut warnings_about_files) = (BTreeSet::new(), BTreeSet::new());
        let from_files = entry_files::drafts(repository, &[], &mut warnings_about_files);
        let deploys = deploys::find(repository, &mut warnings);
        let mut drafts = from_deploys::drafts(&mut facts, &deploys, &from_files, &mut warnings);

        let mut undeployed_files = Vec::new();
        if drafts.is_empty() {
            drafts = from_files;
            drafts.iter_mut().for_each(|draft| facts.describe(draft));
            warnings.extend(warnings_about_files);
        } else {
            let others = entry_files::drafts(repository, &drafts, &mut warnings);
            undeployed_files.extend(others.into_iter().map(|draft| draft.origin));
        }
        for warning in &warnings {
            self.warn(warning);
        }

        if !drafts.is_empty() && !self.offline {
            live::replace_guesses(self, repository, &mut drafts).await;
        }
        drafts.iter_mut().for_each(Draft::fill_in_required_keys);
        own_variables::separate_environments(&mut drafts, &mut facts);
        (self.keep_valid_drafts(repository, drafts), undeployed_files)
    }

    /// Loads each draft on its own, so that one invalid stack does not prevent a config for all the others.
    fn keep_valid_drafts(&self, repository: &Repository, drafts: Vec<Draft>) -> Vec<Draft> {
        let mut seen_ids = HashSet::new();
        let mut taken_keys = HashSet::new();
        let mut valid = Vec::new();
        for mut draft in drafts {
            let origin = quoted(&draft.origin);
            let mut stack = match repository.load_draft(&draft) {
                Ok(stack) => stack,
                Err(error) => {
                    self.warn(&format!("{origin} is left out: {}", error.root_cause()));
                    continue;
                }
            };
            // Classic deployments may share a name in Azure, but the config tells them apart by it.
            let name = draft.text("name").unwrap_or_default().to_owned();
            for number in 2.. {
                if !seen_ids.contains(&stack.id) || (draft.is_stack() && !draft.is_guessed("name")) {
                    break;
                }
                draft.guess("name", format!("{name}-{number}"), "another deploy in this scope has the same name");
                let Ok(renamed) = repository.load_draft(&draft) else { break };
                stack = renamed;
            }
            if !seen_ids.insert(stack.id) {
                self.warn(&format!("{origin} is left out, as it would be the stack {} again", quoted(&stack.key)));
                continue;
            }

            let key = take_unique_key(&stack.key, &mut taken_keys);
            if key != stack.key {
                draft.set("key", key);
            }
            valid.push(draft);
        }
        valid
    }

    fn announce_config(&self, path: &Path, config: &Config, layout: &Layout) {
        let guess_count = layout.guess_count();
        let console = &self.session.console;
        console.progress(&format!("Wrote {} with {}.", path.display(), counted(config.stacks.len(), "stack")));
        if !layout.undeployed_files.is_empty() {
            let files = counted(layout.undeployed_files.len(), "file");
            console.progress(&format!("It lists {files} in a comment, for which no deploy was found."));
        }
        if guess_count > 0 {
            let lines = counted(guess_count, "line");
            console.progress(&format!("Review the {lines} marked `guess`, and then run `whatif-gate doctor`."));
        }
    }

    fn print_snippet(&self, repository: &Repository, path: &Path, config: &Config) -> Result<()> {
        let console = &self.session.console;
        let mut unset = snippet::required_variables(repository, &config.stacks);
        unset.retain(|name| self.session.env.get(name).is_none());
        if !unset.is_empty() {
            console.progress(&format!("To run it here, export {}.", listed(unset)));
        }

        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let snippet = snippet::for_repository(repository, &file_name, config, self.snippet_kind);
        console.progress(&snippet.instruction);
        console.print(&snippet.text)
    }

    fn warn(&self, message: &str) {
        self.session.console.warn(&self.session.secrets.redact(message));
    }
}

/// Returns the first of `wanted`, `wanted-2`, `wanted-3` and so on that is not in `taken`, and adds it there.
fn take_unique_key(wanted: &str, taken: &mut HashSet<String>) -> String {
    let mut key = wanted.to_owned();
    let mut number = 1;
    while !taken.insert(key.to_lowercase()) {
        number += 1;
        key = format!("{wanted}-{number}");
    }
    key
}
