//! Compiles and expands each selected stack, in the change and at the base commit. Each step runs once, when it is
//! first needed.

use std::rc::Rc;

use futures::future::join_all;
use tokio::sync::OnceCell;

use super::{
    Failure, OutputValues, Placeholders, Prepared, Previewer,
    base::{RestoredFiles, StackAtBase},
    expansion, identical,
    upstream::{Commit, OutputResolver},
};
use crate::{bicep::Inputs, compile::Compiler, config::Stack, select::SelectedStack};

/// A stack is named by its position among the selected ones.
pub struct Compilations<'a> {
    previewer: &'a Previewer<'a>,
    stacks: &'a [SelectedStack],
    compiler: &'a Compiler<'a>,
    pub outputs: OutputResolver<'a>,
    heads: Vec<OnceCell<Result<Rc<Prepared>, Failure>>>,
    bases: Vec<OnceCell<StackAtBase<Rc<Prepared>>>>,
    base_files: OnceCell<(RestoredFiles<'a>, Compiler<'a>)>,
    secrets_are_learned: OnceCell<()>,
}

impl<'a> Compilations<'a> {
    pub fn new(
        previewer: &'a Previewer<'a>,
        compiler: &'a Compiler<'a>,
        stacks: &'a [SelectedStack],
        outputs: OutputResolver<'a>,
    ) -> Self {
        Self {
            previewer,
            stacks,
            compiler,
            outputs,
            heads: stacks.iter().map(|_| OnceCell::new()).collect(),
            bases: stacks.iter().map(|_| OnceCell::new()).collect(),
            base_files: OnceCell::new(),
            secrets_are_learned: OnceCell::new(),
        }
    }

    pub async fn head(&self, position: usize) -> Result<Rc<Prepared>, Failure> {
        let selected = &self.stacks[position];
        let prepare = || self.prepare(self.compiler, selected, (&selected.stack, &selected.inputs), Commit::Head);
        self.heads[position].get_or_init(prepare).await.clone()
    }

    pub async fn base(&self, position: usize) -> &StackAtBase<Rc<Prepared>> {
        let compile = async || {
            let (files, compiler) = self.base_files().await;
            let prepare = async |(stack, inputs): &(&Stack, Inputs)| {
                self.prepare(compiler, &self.stacks[position], (stack, inputs), Commit::Base).await
            };
            files.stacks[position].advance(prepare).await
        };
        self.bases[position].get_or_init(compile).await
    }

    /// One stack's secret can turn up in another's result, and so can a secret that the change replaces. So each stack
    /// goes to Azure as soon as it is compiled, but no result is read until this is done.
    pub async fn learn_all_secrets(&self) {
        let learn = async || {
            let positions = 0..self.stacks.len();
            // Azure waits for the change's stacks, so they get the compiler first.
            let heads = join_all(positions.clone().map(|position| self.head(position))).await;
            let mut all: Vec<Rc<Prepared>> = heads.into_iter().flatten().collect();
            for at_base in join_all(positions.map(|position| self.base(position))).await {
                if let StackAtBase::Differs(prepared) = at_base {
                    all.push(prepared.clone());
                }
            }
            let expansions = join_all(all.iter().map(|prepared| self.previewer.expansion_of(prepared))).await;
            expansion::learn_secrets(&expansions, self.previewer.secrets);
        };
        self.secrets_are_learned.get_or_init(learn).await;
    }

    pub async fn watched_file_is_changed(&self, position: usize) -> bool {
        let (files, _) = self.base_files().await;
        files.changed.keys().any(|path| self.stacks[position].stack.watches(path))
    }

    pub async fn doubt_about_base(&self, position: usize) -> Option<&Failure> {
        self.base_files().await.0.doubts.get(self.stacks[position].stack.key.as_str())
    }

    /// Whether deploying the change would do just what deploying the base commit does.
    pub async fn is_identical(&self, position: usize, head: &Prepared) -> bool {
        let selected = &self.stacks[position];
        if selected.gate.is_new
            || self.watched_file_is_changed(position).await
            || self.doubt_about_base(position).await.is_some()
        {
            return false;
        }
        let (files, base_compiler) = self.base_files().await;
        match (self.base(position).await, &files.stacks[position]) {
            (StackAtBase::Same, _) => true,
            (StackAtBase::Differs(base), StackAtBase::Differs((stack, inputs))) => identical::is_identical(
                &identical::Version { stack, inputs, prepared: base, root: base_compiler.root() },
                &identical::Version {
                    stack: &selected.stack,
                    inputs: &selected.inputs,
                    prepared: head,
                    root: self.compiler.root(),
                },
            ),
            _ => false,
        }
    }

    async fn base_files(&self) -> &(RestoredFiles<'a>, Compiler<'a>) {
        let restore = async || {
            let Previewer { bicep, env, project, .. } = self.previewer;
            let files = self.previewer.restore_base_commit(&Vec::from_iter(self.stacks)).await;
            let root = files.tree.as_ref().map_or(&project.checkout.root, |tree| &tree.root);
            let compiler = Compiler::new(bicep, root, env);
            (files, compiler)
        };
        self.base_files.get_or_init(restore).await
    }

    /// Compiles the change's version of a stack once more, with other values for its `parameters-from`.
    pub async fn head_with(&self, position: usize, outputs: &OutputValues) -> Result<Prepared, Failure> {
        let SelectedStack { stack, inputs, .. } = &self.stacks[position];
        self.previewer.preparer(self.compiler).prepare(stack, inputs, &Placeholders::default(), outputs).await
    }

    /// `stack` is the entry of `selected` in `commit`.
    async fn prepare(
        &self,
        compiler: &Compiler<'_>,
        selected: &SelectedStack,
        (stack, inputs): (&Stack, &Inputs),
        commit: Commit,
    ) -> Result<Rc<Prepared>, Failure> {
        let mut placeholders = Placeholders::needed_by(stack, inputs, self.previewer.env);
        let mut outputs = OutputValues::default();
        // Finding out whether the run asks Azure takes a sign-in, which the other stacks need not wait for.
        if !placeholders.is_empty() || stack.keys.links().next().is_some() {
            if self.previewer.why_without_azure().await.is_some() {
                outputs = self.outputs.without_azure(selected, stack, commit);
            } else {
                // Azure must never be sent a placeholder.
                placeholders = Placeholders::default();
                outputs = self.outputs.with_azure(stack, commit).await?;
            }
        }
        self.previewer.preparer(compiler).prepare(stack, inputs, &placeholders, &outputs).await.map(Rc::new)
    }
}
