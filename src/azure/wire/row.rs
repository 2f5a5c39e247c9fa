//! One row of a stack or classic result.

use serde_json::Value;

use super::delta;
use crate::{
    json::{list_member, member, strings_in, text_member},
    plan::{Change, Effect, Resource, Transition},
    redact::{Redactor, ResourceRedactor},
};

pub fn change(row: &Value, listed_as_potential: bool, redactor: &Redactor) -> Change {
    // A classic row holds these itself.
    let configuration = member(row, "resourceConfigurationChanges").unwrap_or(row);
    let (before, after) = (member(configuration, "before"), member(configuration, "after"));
    let resource = resource(row);
    let change_type = text_member(row, "changeType").unwrap_or("(none)");
    let effect = effect(change_type);

    let mut values = ResourceRedactor::new(redactor, &resource.resource_type, &resource.id);
    let properties = match (effect, after) {
        (Effect::Delete | Effect::Detach | Effect::Ignored, _) => Vec::new(),
        (Effect::Create, Some(body)) => {
            values.study_bodies(None, after);
            delta::body(body, &values)
        }
        _ => {
            values.study_bodies(before, after);
            delta::properties(list_member(configuration, "delta"), "", &mut values)
        }
    };
    let reason = match effect {
        Effect::Unknown => Some(change_type),
        _ if change_type.eq_ignore_ascii_case("deploy") => {
            Some("It is deployed again, and Azure did not say what changes.")
        }
        _ => text_member(row, "unsupportedReason"),
    };
    let text = |name| text_member(row, name).map(str::to_owned);
    Change {
        resource,
        effect,
        // A certainty that we don't know is taken as definite, which no setting discounts.
        potential: listed_as_potential
            || text_member(row, "changeCertainty").is_some_and(|certainty| certainty.eq_ignore_ascii_case("potential")),
        management: transition(member(row, "managementStatusChange")),
        deny: transition(member(row, "denyStatusChange")),
        reason: reason.map(|reason| redactor.text(reason)),
        symbolic_name: text("symbolicName"),
        deployment_id: text("deploymentId"),
        api_version: text("apiVersion").or_else(|| Some(text_member(after.or(before)?, "apiVersion")?.to_owned())),
        extension: member(row, "extension").and_then(|extension| text_member(extension, "name")).map(str::to_owned),
        properties,
        pending: None,
    }
}

pub fn has_configuration(row: &Value) -> bool {
    member(row, "resourceConfigurationChanges").or(member(row, "after")).or(member(row, "delta")).is_some()
}

pub fn transition(change: Option<&Value>) -> Transition<String> {
    let side = |name| Some(text_member(change?, name)?.to_owned());
    Transition { before: side("before"), after: side("after") }
}

fn effect(change_type: &str) -> Effect {
    match change_type.to_lowercase().as_str() {
        "create" => Effect::Create,
        "modify" | "deploy" => Effect::Modify,
        "delete" => Effect::Delete,
        "detach" => Effect::Detach,
        "nochange" => Effect::Unchanged,
        "unsupported" => Effect::Unsupported,
        "ignore" => Effect::Ignored,
        _ => Effect::Unknown,
    }
}

fn resource(row: &Value) -> Resource {
    let stated_type = text_member(row, "type")
        .or(text_member(row, "resourceType"))
        .map(|name| name.split('@').next().unwrap_or(name));
    let stated_type = stated_type.filter(|name| !name.is_empty());
    match text_member(row, "id").or(text_member(row, "resourceId")).filter(|id| !id.is_empty()) {
        Some(id) => {
            let resource = Resource::from_id(id);
            Resource { resource_type: stated_type.map_or(resource.resource_type, str::to_owned), ..resource }
        }
        None => extension_resource(row, stated_type.unwrap_or_default()),
    }
}

/// It has no id: it is its extension, that extension's config (which cluster, say), its type and its identifiers.
fn extension_resource(row: &Value, resource_type: &str) -> Resource {
    let extension = member(row, "extension").unwrap_or(&Value::Null);
    let mut identifiers = member(row, "identifiers").cloned().unwrap_or_default();
    identifiers.sort_all_objects();
    let names = strings_in(&identifiers).join("/");
    let name =
        [Some(names.as_str()), text_member(row, "symbolicName")].into_iter().flatten().find(|name| !name.is_empty());
    let config = text_member(extension, "configId").map(|id| format!("{id}:")).unwrap_or_default();
    let distinction = if identifiers.is_null() { name.unwrap_or_default().to_owned() } else { identifiers.to_string() };
    Resource {
        id: format!("{}:{config}{resource_type}/{distinction}", text_member(extension, "name").unwrap_or("unknown")),
        resource_type: resource_type.to_owned(),
        name: name.unwrap_or("(no name)").to_owned(),
    }
}
