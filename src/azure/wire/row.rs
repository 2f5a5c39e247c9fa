//! Reads one row of a stack or classic result.

use serde_json::Value;

use super::{delta, powershell, resource};
use crate::{
    cost::billed,
    plan::{
        Change, Effect, Transition, UnredactedProperty,
        arrays::{Arrays, Positions},
        inline, properties,
    },
    redact::ResourceRedactor,
    risk::{Assessor, Bodies, RoleContext},
    text::json::{list_member, member, text_member},
};

/// `listed_as_potential` is true for a row of a classic result's `potentialChanges`.
pub fn read(row: &Value, listed_as_potential: bool, assessor: &Assessor) -> Change {
    let redactor = assessor.redactor;
    let change_type = change_type(row);
    let effect = effect(&change_type);
    // A stack's row nests its bodies and its delta in this member. A classic row holds them itself.
    let configuration = member(row, "resourceConfigurationChanges").unwrap_or(row);

    let mut change = Change {
        potential: listed_as_potential || is_marked_potential(row),
        management: transition(member(row, "managementStatusChange")),
        deny: transition(member(row, "denyStatusChange")),
        reason: reason(row, &change_type, effect).map(|reason| redactor.text(reason)),
        symbolic_name: owned_text(row, "symbolicName"),
        deployment_id: owned_text(row, "deploymentId"),
        api_version: owned_text(row, "apiVersion").or_else(|| api_version_in_body(configuration)),
        extension: member(row, "extension").and_then(|extension| owned_text(extension, "name")),
        properties_missing: effect == Effect::Modify && lacks_property_changes(configuration, &change_type),
        ..Change::new(resource::read(row), effect)
    };
    if effect == Effect::Unchanged || change.leaves_the_stack() {
        change.billed.before = billed_settings(&change, member(configuration, "before"), assessor);
    }
    if !matches!(effect, Effect::Delete | Effect::Detach | Effect::Ignored) {
        add_properties(&mut change, configuration, assessor);
    } else if change.leaves_the_stack() {
        let bodies = Bodies::rebuild(&change.resource, member(configuration, "before"), None, &[]);
        change.risks = assessor.risks(&bodies.as_change(&change));
    }
    change
}

/// Notes a custom role, or a role assignment that leaves, for judging the other rows.
pub fn add_to_role_context(row: &Value, context: &mut RoleContext) {
    let resource = resource::read(row);
    let configuration = member(row, "resourceConfigurationChanges").unwrap_or(row);
    let is_leaving = matches!(effect(&change_type(row)), Effect::Delete | Effect::Detach);
    if let Some(body) = member(configuration, "after").or(member(configuration, "before")) {
        context.add(&resource, resource.name.rsplit('/').next().unwrap_or_default(), body, is_leaving);
    }
}

/// A certainty that we don't know counts as definite, because no setting can discount a definite change.
fn is_marked_potential(row: &Value) -> bool {
    text_member(row, "changeCertainty").is_some_and(|certainty| certainty.eq_ignore_ascii_case("potential"))
}

/// Says why the row does not show what will change. For a change type that we don't know, that is the type's name.
fn reason<'a>(row: &'a Value, change_type: &'a str, effect: Effect) -> Option<&'a str> {
    if effect == Effect::Unknown {
        Some(change_type)
    } else if change_type.eq_ignore_ascii_case("deploy") {
        Some("It is deployed again, and Azure did not say what changes.")
    } else {
        text_member(row, "unsupportedReason")
    }
}

/// Fills in the change's redacted properties, the inline items that it removes, and its risks.
fn add_properties(change: &mut Change, configuration: &Value, assessor: &Assessor) {
    let redactor = assessor.redactor;
    let resource_type = &change.resource.resource_type;
    let body_before = member(configuration, "before");
    let body_after = member(configuration, "after");

    let mut resource_redactor = ResourceRedactor::new(redactor, resource_type, change.resource.id.as_str());
    let mut properties = if change.effect == Effect::Create
        && let Some(new_body) = body_after
    {
        resource_redactor.study_bodies(None, body_after);
        properties::flatten_new_body(new_body)
    } else {
        let deltas = list_member(configuration, "delta");
        resource_redactor.study_bodies(body_before, body_after);
        delta::show_to_redactor(deltas, &mut resource_redactor);
        delta::flatten(deltas, "")
    };

    if powershell::has_lost_values(configuration) {
        for property in &mut properties {
            property.before = None;
            property.after = None;
        }
    }

    if change.properties_missing {
        change.removed_items = inline::unknown_items(resource_type);
    } else if change.is_declared() {
        // PowerShell gives the row the API version of the old body, and it is the new one that Azure acts on.
        let api_version = body_after.and_then(|body| text_member(body, "apiVersion")).or(change.api_version.as_deref());
        let parent = inline::Parent { resource_type, api_version, body_after };
        let holds_secret = |name: &str| redactor.name_holds_secret(name);
        change.removed_items = inline::find_removed_items(&parent, &mut properties, &holds_secret);
    }

    if matches!(change.effect, Effect::Create | Effect::Modify) && !powershell::has_lost_values(configuration) {
        let changed = if change.effect == Effect::Create && body_after.is_some() { &[] } else { properties.as_slice() };
        let bodies = Bodies::rebuild(&change.resource, body_before, body_after, changed);
        change.risks = assessor.risks(&bodies.as_change(change));
        change.billed = billed_transition(change, body_before, body_after, &properties, assessor);
    }

    let mut arrays = Arrays::new(body_before, body_after);
    if let Some(by_name) = arrays.compare_by_name(&properties) {
        change.properties_by_name = Some(properties::redact(by_name, &mut arrays, Positions::New, &resource_redactor));
    }
    change.properties = properties::redact(properties, &mut arrays, Positions::OldOrNew, &resource_redactor);
}

fn billed_settings(change: &Change, body: Option<&Value>, assessor: &Assessor) -> Option<Value> {
    billed::settings_in(&change.resource.resource_type, body.filter(|it| it.is_object())?, &[], assessor.redactor)
}

fn billed_transition(
    change: &Change,
    body_before: Option<&Value>,
    body_after: Option<&Value>,
    properties: &[UnredactedProperty],
    assessor: &Assessor,
) -> Transition<Value> {
    let settings_in = |body| billed_settings(change, body, assessor);
    let (live, declared) = (settings_in(body_before), settings_in(body_after));
    if change.effect == Effect::Create {
        return Transition { before: None, after: declared };
    }
    if change.properties_missing || (live.is_none() && declared.is_none()) {
        return Transition { before: live, after: declared };
    }
    // The two bodies also differ in what Azure fills in or spells otherwise, so only the listed changes count.
    let bodies = Bodies::rebuild(&change.resource, body_before, body_after.or(body_before), properties);
    let [mut before, mut after] =
        [&bodies.before, &bodies.after].map(|body| billed_settings(change, Some(body), assessor));
    if let (Some(before), Some(after), Some(live)) = (&mut before, &mut after, &live) {
        billed::add_missing(before, live, &[]);
        billed::add_what_azure_keeps(after, live);
    }
    Transition { before, after }
}

/// Whether a modified row fails to say which properties change.
fn lacks_property_changes(configuration: &Value, change_type: &str) -> bool {
    if powershell::has_lost_values(configuration) {
        return true;
    }

    // An empty delta beside a body means that Azure compared the old and new bodies and found no difference.
    let was_compared = member(configuration, "delta").is_some()
        && member(configuration, "after").is_some()
        && !change_type.eq_ignore_ascii_case("deploy");
    list_member(configuration, "delta").is_empty() && !was_compared
}

fn api_version_in_body(configuration: &Value) -> Option<String> {
    let body = member(configuration, "after").or(member(configuration, "before"))?;
    owned_text(body, "apiVersion")
}

fn owned_text(object: &Value, name: &str) -> Option<String> {
    text_member(object, name).map(str::to_owned)
}

pub fn transition(change: Option<&Value>) -> Transition<String> {
    let change = change.unwrap_or(&Value::Null);
    Transition { before: owned_text(change, "before"), after: owned_text(change, "after") }
}

fn change_type(row: &Value) -> String {
    match member(row, "changeType") {
        None => "(none)".to_owned(),
        Some(Value::String(name)) => name.clone(),
        Some(other) => match powershell::change_type(other) {
            Some(name) => name.to_owned(),
            None => other.to_string(),
        },
    }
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
