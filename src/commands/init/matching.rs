//! Decides which live stack a draft with a guessed name stands for.

use std::collections::{BTreeSet, HashMap};

use super::{declared::Overlap, draft::Draft, names};
use crate::{azure::ListedStack, stack::Scope, text::wording::words};

/// How well a live stack suits a draft. The better fit compares as less, and the resources count before the name.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Fit {
    resources: ResourceFit,
    name: NameFit,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum ResourceFit {
    /// The two have at least as many resources in common as not.
    Shared {
        differing: usize,
    },
    NotShown,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum NameFit {
    /// Every word of the draft's name is in the name of the stack or of its resource group.
    Contained {
        differing_words: usize,
    },
    /// The names don't agree. The stack is merely the only one, or it is in the draft's environment.
    Loose,
    None,
}

impl Fit {
    pub fn is_loose(self) -> bool {
        self.resources == ResourceFit::NotShown && self.name == NameFit::Loose
    }
}

#[derive(Clone, Copy)]
pub struct Pair {
    pub draft_index: usize,
    pub stack_index: usize,
    pub fit: Fit,
}

/// Pairs each draft with the stack that fits it better than any alternative does. A tie gives no pair. The keys of
/// `overlaps` are the positions of a draft and a stack.
pub fn best_pairs(
    drafts: &[&mut Draft],
    stacks: &[ListedStack],
    overlaps: &HashMap<(usize, usize), Overlap>,
) -> Vec<Pair> {
    let is_only_pair = drafts.len() == 1 && stacks.len() == 1;
    let mut candidates = Vec::new();
    for (draft_index, draft) in drafts.iter().enumerate() {
        for (stack_index, stack) in stacks.iter().enumerate() {
            let overlap = overlaps.get(&(draft_index, stack_index)).copied().unwrap_or_default();
            if let Some(fit) = fit(draft, stack, overlap, is_only_pair) {
                candidates.push(Pair { draft_index, stack_index, fit });
            }
        }
    }

    // Removing a pair can settle a tie among the rest, so the search starts again each time.
    let mut pairs = Vec::new();
    while let Some(&best) = candidates.iter().find(|pair| !candidates.iter().any(|other| is_rival(other, pair))) {
        candidates.retain(|other| other.draft_index != best.draft_index && other.stack_index != best.stack_index);
        pairs.push(best);
    }
    pairs
}

/// A rival has either the same draft or the same stack as `pair`, and fits at least as well.
fn is_rival(other: &Pair, pair: &Pair) -> bool {
    let has_same_draft = other.draft_index == pair.draft_index;
    let has_same_stack = other.stack_index == pair.stack_index;
    has_same_draft != has_same_stack && other.fit <= pair.fit
}

/// Returns `None` when the two can't be the same stack.
fn fit(draft: &Draft, stack: &ListedStack, overlap: Overlap, is_only_pair: bool) -> Option<Fit> {
    if !has_scope_of(draft, stack) {
        return None;
    }
    let Overlap { shared, differing } = overlap;
    let resources =
        if shared > 0 && shared >= differing { ResourceFit::Shared { differing } } else { ResourceFit::NotShown };
    let fit = Fit { resources, name: fit_of_name(draft, stack, is_only_pair)? };
    (fit.resources != ResourceFit::NotShown || fit.name != NameFit::None).then_some(fit)
}

pub fn has_scope_of(draft: &Draft, stack: &ListedStack) -> bool {
    let stated_group = draft.text("resource-group-name").filter(|group| !group.contains('$'));
    draft.target_scope.as_deref() == Some(target_scope_of(stack))
        && stated_group.zip(resource_group_of(stack)).is_none_or(|(stated, own)| stated.eq_ignore_ascii_case(own))
}

/// Returns `None` for a stack of another environment, which may well have resources of the same names.
fn fit_of_name(draft: &Draft, stack: &ListedStack, is_only_pair: bool) -> Option<NameFit> {
    let draft_words = lowercase_words(draft.text("name")?);
    let name_words = lowercase_words(&stack.address.name);
    let mut name_and_group_words = lowercase_words(resource_group_of(stack).unwrap_or_default());
    name_and_group_words.extend(name_words.iter().cloned());

    let names_other_environment = name_and_group_words.difference(&draft_words).any(|word| names::is_environment(word));
    if draft.environment.is_some() && names_other_environment {
        return None;
    }

    if draft_words.is_subset(&name_and_group_words) {
        return Some(NameFit::Contained { differing_words: name_words.symmetric_difference(&draft_words).count() });
    }

    let is_in_same_environment =
        draft.environment.as_ref().is_some_and(|name| name_and_group_words.contains(&name.to_lowercase()));
    if is_only_pair || (draft.is_named_after_repository && is_in_same_environment) {
        return Some(NameFit::Loose);
    }
    Some(NameFit::None)
}

/// Returns the `targetScope` that the stack's template must have.
fn target_scope_of(stack: &ListedStack) -> &'static str {
    let deploys_to_group =
        stack.deployment_scope.as_ref().is_some_and(|id| id.to_lowercase().contains("/resourcegroups/"));
    if deploys_to_group || resource_group_of(stack).is_some() { "resourceGroup" } else { "subscription" }
}

pub fn resource_group_of(stack: &ListedStack) -> Option<&str> {
    match &stack.address.scope {
        Scope::ResourceGroup { group, .. } => Some(group),
        _ => None,
    }
}

fn lowercase_words(text: &str) -> BTreeSet<String> {
    words(text).map(str::to_lowercase).collect()
}
