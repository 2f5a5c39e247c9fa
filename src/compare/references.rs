//! Lists the resources that a template refers to without declaring them.

use std::collections::HashSet;

use super::shown;
use crate::{
    expand::{Expansion, Reader, symbol},
    plan::{References, ResourceId},
    redact::Redactor,
    text::{json::strings_in, wording::quoted},
};

/// `scope_id` is where the template is deployed. All of its resources lie in there, which is no reference.
pub fn outside_references(expansion: &Expansion, scope_id: &ResourceId, redactor: &Redactor) -> References {
    let mut declared: HashSet<ResourceId> = expansion.resources.iter().map(|resource| resource.identity()).collect();
    declared.insert(scope_id.clone());
    let mut references = References::new();
    let mut add = |text: &str, reader: &dyn Fn() -> Reader| {
        if !is_resource_id(text) {
            return;
        }
        let id = ResourceId::new(symbol::as_identity(text));
        if !declared.contains(&id) && !redactor.id_holds_known_secret(text) {
            references.entry(id).or_default().insert(describe(&reader(), redactor));
        }
    };

    let mut seen_parents = HashSet::new();
    for resource in expansion.resources.iter().filter(|resource| !resource.id_has_secret) {
        let reader = || Reader::Resource(resource.name.clone());
        for text in strings_in(&resource.body) {
            if !resource.secret_texts.iter().any(|secret| secret == text) {
                add(text, &reader);
            }
        }
        // A site names its identities in the keys of an object.
        for id in resource.body["identity"]["userAssignedIdentities"].as_object().into_iter().flat_map(|it| it.keys()) {
            add(id, &reader);
        }
        // One child is enough to show that the parent is needed, and a group may have thousands.
        if let Some(parent) = parent_of(&resource.id).filter(|parent| seen_parents.insert(*parent)) {
            add(parent, &reader);
        }
    }
    for read in &expansion.reads {
        add(&read.id, &|| read.reader.clone());
    }
    for (name, value) in &expansion.outputs {
        strings_in(value).into_iter().for_each(|text| add(text, &|| Reader::Output(name.clone())));
    }
    references
}

/// A subscription's own id is left out, because no stack deletes a subscription.
fn is_resource_id(text: &str) -> bool {
    let starts_with = |start: &str| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    (starts_with("/subscriptions/") || starts_with("/providers/"))
        && text.matches('/').count() >= 4
        && !text.contains(['?', '\n', ';'])
}

/// Returns the id of the resource or the group that holds this resource, or that it extends.
fn parent_of(id: &str) -> Option<&str> {
    let parent = id.rsplitn(3, '/').nth(2)?;
    let [_namespace, label, rest] = parent.rsplitn(3, '/').collect::<Vec<_>>()[..] else { return None };
    Some(if label.eq_ignore_ascii_case("providers") { rest } else { parent })
}

fn describe(reader: &Reader, redactor: &Redactor) -> String {
    match reader {
        Reader::Template => "the template".to_owned(),
        Reader::Resource(name) => quoted(shown::name(name, redactor)),
        Reader::Output(name) => format!("the output {}", quoted(name.to_lowercase())),
    }
}

#[cfg(test)]
mod tests {
    use super::parent_of;

    #[test]
    fn the_parent_of_a_child_an_extension_and_a_top_level_resource() {
        let group = "/subscriptions/s/resourceGroups/rg";
        let vault = format!("{group}/providers/Microsoft.KeyVault/vaults/kv");
        assert_eq!(parent_of(&format!("{vault}/secrets/a")), Some(vault.as_str()));
        assert_eq!(parent_of(&format!("{vault}/providers/Microsoft.Authorization/locks/a")), Some(vault.as_str()));
        assert_eq!(parent_of(&vault), Some(group));
    }
}
