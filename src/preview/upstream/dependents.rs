//! Reads what the stacks that depend on a deleting stack refer to, where the run has not selected them.

use std::{cell::RefCell, collections::HashSet, rc::Rc};

use futures::future::join_all;

use super::{Commit, Upstreams};
use crate::{
    bicep::Graph,
    compile::Compiler,
    config::Stack,
    plan::{Evidence, References},
    preview::Previewer,
    system::once_per_key::OncePerKey,
};

pub struct DependentsReader<'a> {
    previewer: &'a Previewer<'a>,
    compiler: &'a Compiler<'a>,
    upstreams: &'a Upstreams,
    /// A selected stack's references are in its own evidence.
    selected_keys: HashSet<&'a str>,
    graph: RefCell<Graph>,
    references: OncePerKey<&'a str, Option<Rc<References>>>,
}

impl<'a> DependentsReader<'a> {
    pub fn new(
        previewer: &'a Previewer<'a>,
        compiler: &'a Compiler<'a>,
        upstreams: &'a Upstreams,
        selected_keys: HashSet<&'a str>,
    ) -> Self {
        let graph = RefCell::new(Graph::new(compiler.root()));
        Self { previewer, compiler, upstreams, selected_keys, graph, references: OncePerKey::default() }
    }

    pub async fn add_to(&self, evidence: &mut Evidence, key: &str) {
        let with_removed_items = evidence.plan.changes.iter().filter(|row| !row.removed_items.is_empty());
        let losing: HashSet<&str> =
            evidence.possible_deletes().chain(with_removed_items).map(|row| row.resource.id.normalized()).collect();
        if losing.is_empty() {
            return;
        }
        let config = &self.previewer.project.config;
        let dependent_keys = config.deploy_order.dependents_of([key]);
        if dependent_keys.is_empty() {
            return;
        }
        let is_to_read = |stack: &&Stack| {
            dependent_keys.contains(stack.key.to_lowercase().as_str())
                && !self.selected_keys.contains(stack.key.as_str())
        };
        let read = async |stack: &'a Stack| (&stack.key, self.references.get(&stack.key, self.read(stack)).await);

        let mut links = evidence.links.clone();
        for (key, references) in join_all(config.stacks.iter().filter(is_to_read).map(&read)).await {
            let Some(references) = references else {
                links.unread_dependents.push(key.clone());
                continue;
            };
            let mut references = (*references).clone();
            references.retain(|id, _| id.self_and_ancestors().any(|id| losing.contains(id)));
            if !references.is_empty() {
                links.references_of_dependents.insert(key.clone(), references);
            }
        }
        evidence.links = links;
    }

    async fn read(&self, stack: &Stack) -> Option<Rc<References>> {
        let inputs = self.graph.borrow_mut().inputs_of(&stack.entry());
        let previewer = self.previewer;
        let prepared =
            previewer.prepare_from_templates(self.compiler, stack, &inputs, self.upstreams, Commit::Head).await?;
        Some(Rc::new(previewer.references_of(&prepared).await))
    }
}
