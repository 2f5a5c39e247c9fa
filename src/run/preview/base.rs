//! Previewing the base commit beside the change. What fails here is told, and never touches the verdict.

use std::{collections::BTreeSet, rc::Rc};

use anyhow::{Context, Result, anyhow, ensure};
use futures::{FutureExt, future::join_all, join};

use super::{
    Failure, Prepared, PreviewOptions,
    ask::{Answer, ask, read},
    base_tree::BaseTree,
    prepare, preview,
};
use crate::{
    bicep::Inputs,
    change::{ChangedFiles, Origin},
    compile::Compiler,
    config::Stack,
    gate::{self, Case},
    plan::{AtBase, Evidence, Live, Outcome, Plan, pending},
    run::{Project, Selected, Selection, Session, commit_files::CommitFiles},
    wording::{counted, quoted},
};

/// What the base commit has for a stack. `T` is how far its preview has come.
#[derive(Clone)]
enum Base<T> {
    Absent,
    /// Nothing that it reads differs, so the change's own preview is the base's too.
    Same,
    Differs(T),
}

type Attempt<T> = Result<Base<T>, Failure>;

pub struct BaseComparison<'a> {
    pub session: &'a Session,
    pub project: &'a Project,
    pub origin: Option<&'a Origin>,
    pub selection: &'a Selection<'a>,
    pub options: &'a PreviewOptions<'a>,
}

impl<'a> BaseComparison<'a> {
    /// As [`preview`], with what is already pending marked.
    pub async fn preview(&self) -> Vec<Outcome> {
        let (session, stacks) = (self.session, &self.selection.stacks);
        let compiled = self.compile().shared();
        // A value that the change replaces is still a secret, and shows in the change's own result as `before`.
        let own = preview(session, self.project, stacks, self.options, compiled.clone().map(drop));
        let asked = async { join_all(compiled.await.into_iter().map(|base| self.ask(base))).await };
        let (mut outcomes, answers) = join!(own, asked);
        for ((selected, outcome), answer) in stacks.iter().zip(&mut outcomes).zip(answers) {
            if let Outcome::Evaluated(evidence) = outcome {
                let not_previewed = |failure: Failure| AtBase::NotPreviewed(failure.redacted(&session.redactor()));
                let compared = answer.and_then(|answer| self.compare(selected, evidence, answer));
                evidence.at_base = Some(compared.unwrap_or_else(not_previewed));
            }
        }
        outcomes
    }

    async fn compile(&self) -> Vec<Attempt<Rc<Prepared>>> {
        let (session, timeout) = (self.session, self.options.timeout);
        let late = |_| anyhow!("its files could not be read in time; run again, or raise --timeout");
        let (tree, bases) = match tokio::time::timeout(timeout, self.files()).await.map_err(late).flatten() {
            Ok(found) => found,
            Err(error) => return vec![Err(Failure::plain(error)); self.selection.stacks.len()],
        };
        let root = tree.as_ref().map_or(&self.project.checkout.root, |tree| &tree.root);
        let compiler = Compiler::new(self.options.bicep, root, &session.env, timeout);
        let compile = async |base: Result<Base<(&Stack, Inputs)>>| {
            Ok(match base.map_err(Failure::plain)? {
                Base::Absent => Base::Absent,
                Base::Same => Base::Same,
                Base::Differs((stack, inputs)) => {
                    let prepared = prepare(&session.env, &compiler, stack, &inputs).await?;
                    session.learn_secrets(prepared.compiled.secrets.iter().cloned());
                    Base::Differs(Rc::new(prepared))
                }
            })
        };
        let compiled = join_all(bases.into_iter().map(&compile)).await;
        let count = compiled.iter().filter(|base| matches!(base, Ok(Base::Differs(_)))).count();
        if count > 0 {
            session.console.progress(&format!("Previewing {} at the base commit", counted(count, "stack")));
        }
        compiled
    }

    /// The folder is made only if some stack differs.
    async fn files(&self) -> Result<(Option<BaseTree>, Vec<Result<Base<(&'a Stack, Inputs)>>>)> {
        let (checkout, selection) = (&self.project.checkout, self.selection);
        let commit = selection.base.as_deref().context("this run has none; name one with --base")?;
        ensure!(selection.base_stacks.is_some(), "its config can't be used");
        let mut base = CommitFiles::new(self.session, checkout, self.origin, commit);
        ensure!(
            base.is_in_clone() || checkout.git.as_ref().is_some_and(|git| git.parents("HEAD").contains(&base.commit)),
            "the checkout is not directly on top of it, and lacks its files; check out with a fetch depth of 0"
        );
        let changed = base.differences(selection.changed.as_ref())?;

        let (mut tree, mut bases) = (None, Vec::new());
        for selected in &selection.stacks {
            bases.push(match self.relation(selected, &changed) {
                Ok(Base::Absent) => Ok(Base::Absent),
                Ok(Base::Same) => Ok(Base::Same),
                Ok(Base::Differs(old)) => {
                    let tree = match &mut tree {
                        Some(tree) => tree,
                        none => {
                            let read = selection.stacks.iter().flat_map(|selected| selected.inputs.files.clone());
                            none.insert(BaseTree::unchanged_part(checkout, read.collect(), &changed).await?)
                        }
                    };
                    tree.restore(&old.entry_files, &changed, &mut base).await.map(|inputs| Base::Differs((old, inputs)))
                }
                Err(error) => Err(error),
            });
        }
        Ok((tree, bases))
    }

    fn relation(&self, selected: &Selected, changed: &ChangedFiles) -> Result<Base<&'a Stack>> {
        let stack = selected.stack;
        let Some(old) = self.selection.at_base(stack).filter(|_| !selected.standing.is_new) else {
            return Ok(Base::Absent);
        };
        if let Some(watched) = changed.keys().find(|path| stack.watches(path)) {
            ensure!(
                !self.project.overrides.stack.describe_a_stack(),
                "the stack is given by flags, which this change may have edited"
            );
            ensure!(
                self.reads_only_tracked_files(&selected.inputs, changed)?,
                "the change edits {}, which the stack watches, and may so alter a generated file or a variable that it reads",
                quoted(watched)
            );
        }
        let is_same = old.written_settings() == stack.written_settings()
            && old.entry_files == stack.entry_files
            && selected.inputs.unknown.is_empty()
            && !changed.keys().any(|path| selected.inputs.touched_by(path));
        Ok(if is_same { Base::Same } else { Base::Differs(old) })
    }

    fn reads_only_tracked_files(&self, inputs: &Inputs, changed: &ChangedFiles) -> Result<bool> {
        let tracked = self.project.checkout.tracked_files()?;
        let is_known = |file: &String| tracked.contains(file) || changed.contains_key(file);
        Ok(inputs.variables.is_empty() && inputs.files.iter().all(is_known))
    }

    async fn ask(&self, base: Attempt<Rc<Prepared>>) -> Attempt<(Rc<Prepared>, Answer)> {
        Ok(match base? {
            Base::Absent => Base::Absent,
            Base::Same => Base::Same,
            Base::Differs(prepared) => {
                let _turn = self.options.turns.acquire().await;
                let answer = ask(self.session, &prepared, self.options.timeout).await;
                Base::Differs((prepared.clone(), answer.map_err(|error| prepared.failure(error))?))
            }
        })
    }

    /// Only called once every stack's secrets are known.
    fn compare(
        &self,
        selected: &Selected,
        evidence: &mut Evidence,
        base: Base<(Rc<Prepared>, Answer)>,
    ) -> Result<AtBase, Failure> {
        let address = |evidence: &Evidence| evidence.plan.stack_id.as_deref().map(str::to_lowercase);
        let base = match base {
            Base::Absent => None,
            Base::Same => {
                pending::mark_all(&mut evidence.plan);
                return Ok(AtBase::Compared { losses: losses(selected, evidence.clone()) });
            }
            Base::Differs((prepared, answer)) => {
                Some(read(self.session, &prepared, answer).map_err(|error| prepared.failure(error))?)
            }
        };
        // A name that comes from parameters may turn out to be another stack's.
        let Some(base) = base.filter(|base| address(base) == address(evidence)) else {
            pending::mark(&mut evidence.plan, &Plan::default());
            return Ok(AtBase::Absent);
        };
        if matches!(base.live, Live::GroupMissing) && !evidence.plan.changes.is_empty() {
            return Err(Failure::plain(anyhow!("Azure has no resource group that it deploys to")));
        }
        pending::mark(&mut evidence.plan, &base.plan);
        let base = Evidence { group_contents: evidence.group_contents.clone(), ..base };
        Ok(AtBase::Compared { losses: losses(selected, base) })
    }
}

fn losses(selected: &Selected, evidence: Evidence) -> BTreeSet<String> {
    let (outcome, policy) = (Outcome::Evaluated(Box::new(evidence)), &selected.standing.policy);
    let judgement = gate::judge(&[Case::on_its_own("", &outcome, policy)], policy, gate::RunFacts::default());
    judgement.stacks.iter().flat_map(|stack| &stack.losses).map(gate::Loss::fingerprint).collect()
}
