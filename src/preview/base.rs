//! Finds out what the base commit has for each stack, and restores the files of those that differ.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, ensure};

use super::{Failure, Previewer};
use crate::{
    bicep::Inputs,
    change::{ChangedFiles, FileStatus},
    config::Stack,
    host,
    repo::{BaseTree, CommitFiles},
    select::{BaseConfig, Cause, SelectedStack},
    text::wording::quoted,
};

/// What is known about the commit that the change is compared with.
pub struct BaseCommit<'a> {
    pub commit: Option<&'a str>,
    /// The files that differ from it, where those are known.
    pub changed: Option<&'a ChangedFiles>,
    pub config: &'a BaseConfig,
    pub host: &'a host::Connection,
}

/// What the base commit has for one stack. `T` is what has been made of it so far.
#[derive(Clone)]
pub enum StackAtBase<T> {
    Absent,
    /// The base commit deploys its files under another name or to another scope, which is another stack in Azure.
    Moved,
    /// Nothing that the stack reads differs, so the change's own preview is the base commit's too.
    Same,
    Differs(T),
    Failed(Failure),
}

impl<T> StackAtBase<T> {
    /// Takes a differing stack one step further.
    pub async fn advance<'s, U>(&'s self, step: impl AsyncFnOnce(&'s T) -> Result<U, Failure>) -> StackAtBase<U> {
        match self {
            Self::Absent => StackAtBase::Absent,
            Self::Moved => StackAtBase::Moved,
            Self::Same => StackAtBase::Same,
            Self::Failed(failure) => StackAtBase::Failed(failure.clone()),
            Self::Differs(value) => step(value).await.map_or_else(StackAtBase::Failed, StackAtBase::Differs),
        }
    }
}

/// The base commit's files, and what each stack reads among them.
#[derive(Default)]
pub struct RestoredFiles<'a> {
    /// It is made only if some stack differs.
    pub tree: Option<BaseTree<'a>>,
    /// These are in the order of the selected stacks.
    pub stacks: Vec<StackAtBase<(&'a Stack, Inputs)>>,
    pub changed: ChangedFiles,
    /// For the key of each such stack, why what we compile for the base commit may not be what that commit deploys.
    /// It still shows what the change removes from the files, but it can't show that anything stays the same.
    pub doubts: HashMap<&'a str, Failure>,
}

impl<'a> Previewer<'a> {
    pub(super) async fn restore_base_commit(&'a self, stacks: &[&'a SelectedStack]) -> RestoredFiles<'a> {
        let restored = tokio::time::timeout(self.timeout, self.restore_files(stacks)).await;
        let too_late = |_| Err(anyhow!("its files could not be read in time; run again, or raise --timeout"));
        restored.unwrap_or_else(too_late).unwrap_or_else(|error| RestoredFiles {
            stacks: vec![StackAtBase::Failed(error.into()); stacks.len()],
            ..RestoredFiles::default()
        })
    }

    async fn restore_files(&'a self, stacks: &[&'a SelectedStack]) -> Result<RestoredFiles<'a>> {
        let checkout = &self.project.checkout;
        let commit = self.base.commit.context("this run has none; name one with --base")?;
        ensure!(self.knows_stacks_at_base(), "its config can't be used");
        let files = CommitFiles::new(checkout, self.base.host, commit);
        ensure!(
            files.is_in_clone() || checkout.git.as_ref().is_some_and(|git| git.parents("HEAD").contains(&files.commit)),
            "the checkout is not directly on top of it, and lacks its files; check out with a fetch depth of 0"
        );
        let changed = files.differences(self.base.changed)?;

        let relations: Vec<_> = stacks.iter().map(|selected| self.relation(selected, &changed)).collect();
        let mut inputs_of_differing = Vec::new();
        for (selected, relation) in stacks.iter().zip(&relations) {
            if matches!(relation, StackAtBase::Differs(_)) {
                inputs_of_differing.push(&*selected.inputs);
            }
        }
        let mut tree = None;
        if !inputs_of_differing.is_empty() {
            tree = Some(BaseTree::new(checkout, files, changed.clone(), &inputs_of_differing).await?);
        }
        let mut restored = Vec::new();
        for relation in &relations {
            let restore = async |old: &&'a Stack| {
                let tree = tree.as_mut().context("its files were not restored")?;
                Ok((*old, tree.restore(&old.entry()).await?))
            };
            restored.push(relation.advance(restore).await);
        }
        let mut doubts = HashMap::new();
        for (selected, at_base) in stacks.iter().zip(&restored) {
            let checked = match at_base {
                StackAtBase::Differs((_, inputs)) if inputs.leaves_the_repository() => {
                    Err(anyhow!("it reads a path outside the repository, whose old content is not known"))
                }
                StackAtBase::Same | StackAtBase::Differs(_) => self.check_base_can_be_rebuilt(selected, &changed),
                _ => Ok(()),
            };
            doubts.extend(checked.err().map(|error| (selected.stack.key.as_str(), error.into())));
        }
        Ok(RestoredFiles { tree, stacks: restored, changed, doubts })
    }

    fn knows_stacks_at_base(&self) -> bool {
        match self.base.config {
            BaseConfig::Found(_) | BaseConfig::Absent => true,
            BaseConfig::NotCompared => self.project.config_path.is_none(),
            BaseConfig::Invalid { .. } => false,
        }
    }

    fn relation<'s>(&self, selected: &'s SelectedStack, changed: &ChangedFiles) -> StackAtBase<&'s Stack> {
        let is_added = |file: &String| changed.get(file) == Some(&FileStatus::Added);
        let adopts_existing_files =
            matches!(self.base.config, BaseConfig::Absent) && !selected.stack.entry_files.iter().any(is_added);
        let old = match &selected.at_base {
            // The change that adds the config describes stacks which were deployed from these files before.
            _ if adopts_existing_files => &selected.stack,
            _ if selected.gate.is_new => return StackAtBase::Absent,
            Some(old) => old,
            None => return StackAtBase::Moved,
        };
        let is_same = old.written_settings() == selected.stack.written_settings()
            && old.entry_files == selected.stack.entry_files
            && selected.inputs.unknown.is_empty()
            && !selected.causes.iter().any(|cause| matches!(cause, Cause::Output(_)))
            && !changed.keys().any(|path| selected.inputs.touched_by(path));
        if is_same { StackAtBase::Same } else { StackAtBase::Differs(old) }
    }

    /// We have only the change's generated files and variables. If the base commit's may differ, previewing it with
    /// those would call the change's own effects pending.
    fn check_base_can_be_rebuilt(&self, selected: &SelectedStack, changed: &ChangedFiles) -> Result<()> {
        if let Some(reason) = &selected.outside_input_change {
            return Err(anyhow!("{reason}"));
        }
        let Some(watched) = changed.keys().find(|path| selected.stack.watches(path)) else { return Ok(()) };
        ensure!(
            !self.project.overrides.stack.describe_a_stack(),
            "the stack is given by flags, which this change may have edited"
        );
        let tracked = self.project.checkout.tracked_files()?;
        let is_in_git = |file: &String| tracked.contains(file) || changed.contains_key(file);
        ensure!(
            selected.inputs.variables.is_empty() && selected.inputs.files.iter().all(is_in_git),
            "the change edits {}, which the stack watches, and may so alter a generated file or a variable that it reads",
            quoted(watched)
        );
        Ok(())
    }
}
