//! Works out how many of a live stack's resources a draft's template declares.

use std::collections::{HashMap, HashSet};

use super::{Init, Repository, draft::Draft, live, matching};
use crate::{
    azure::{Cloud, ListedStack},
    bicep::Graph,
    compile::Compiler,
    plan::ResourceId,
    preview::{OutputValues, Placeholders, Preparer},
};

/// The resources that a draft and a live stack have in common, and those that only one of them has.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    pub shared: usize,
    pub differing: usize,
}

/// The key has the positions of the draft and of the stack. A draft that doesn't compile has no entries.
pub async fn overlaps(
    init: &Init<'_>,
    repository: &Repository<'_>,
    drafts: &[&mut Draft],
    stacks: &[ListedStack],
) -> HashMap<(usize, usize), Overlap> {
    let (session, checkout) = (init.session, &repository.checkout);
    let compiler = Compiler::new(init.bicep, &checkout.root, &session.env);
    let preparer = Preparer { env: &session.env, compiler: &compiler, checkout, secrets: Some(&session.secrets) };
    let is_public_cloud = session.azure.options.cloud() == Cloud::Public;
    let mut graph = Graph::new(&checkout.root);

    // An id depends on the scope, so the template is expanded for each stack that it may be.
    let mut declared_in = async |draft: &Draft, live_stack: &ListedStack| {
        let mut placed = draft.clone();
        live::copy_settings(&mut placed, live::keys_of(live_stack, None));
        placed.fill_in_required_keys();
        let stack = repository.load_draft(&placed).ok()?;
        let inputs = graph.inputs_of(&stack.entry());
        let placeholders = Placeholders::needed_by(&stack, &inputs, &session.env);
        let prepared = preparer.prepare(&stack, &inputs, &placeholders, &OutputValues::default()).await.ok()?;
        let resources = &prepared.expansion(is_public_cloud).await.resources;
        Some(resources.iter().map(|resource| resource.identity()).collect::<HashSet<ResourceId>>())
    };

    let mut overlaps = HashMap::new();
    for (draft_index, draft) in drafts.iter().enumerate() {
        let mut declared_types: Option<HashSet<String>> = None;
        for (stack_index, stack) in stacks.iter().enumerate().filter(|(_, stack)| matching::has_scope_of(draft, stack))
        {
            let managed: HashSet<&ResourceId> = stack.live.resources.iter().map(|managed| &managed.id).collect();
            let shares_a_type = |types: &HashSet<String>| managed.iter().any(|id| types.contains(&type_of(id)));
            if !declared_types.as_ref().is_none_or(shares_a_type) {
                continue;
            }
            let Some(declared) = declared_in(draft, stack).await else { break };
            declared_types = Some(declared.iter().map(type_of).collect());
            let shared = declared.iter().filter(|id| managed.contains(id)).count();
            let known = declared.iter().filter(|id| !id.has_unknown_part()).count();
            overlaps
                .insert((draft_index, stack_index), Overlap { shared, differing: known + managed.len() - 2 * shared });
        }
    }
    overlaps
}

fn type_of(id: &ResourceId) -> String {
    id.type_and_name().0.to_lowercase()
}
