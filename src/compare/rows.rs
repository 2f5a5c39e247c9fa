//! Turns one difference between the templates into a row of a plan.

use serde_json::Value;

use super::{
    Comparison, Deploy, Difference,
    shown::{self, BodyRedactor},
};
use crate::{
    catalog,
    cost::billed,
    expand::{DeclaredResource, symbol},
    plan::{
        Change, DeclarationStep, Departure, Effect, ItemCertainty, Property, PropertyEffect, RemovedItem, Resource,
        ResourceId, Transition, UnredactedProperty,
        arrays::{Arrays, Positions},
        differences::differences,
        inline,
        properties::{self, flatten_new_body},
    },
    redact::Redactor,
    risk::Assessor,
    stack::{Action, Lifecycle, Mode, Settings},
    text::json::{member, member_at, text_member},
};

pub struct RowMaker<'a> {
    pub comparison: &'a Comparison<'a>,
    pub settings: &'a Settings,
    pub redactor: &'a Redactor,
    pub assessor: Assessor<'a>,
}

impl<'a> RowMaker<'a> {
    pub fn new(comparison: &'a Comparison<'a>, Deploy { settings, redactor, own_checks }: Deploy<'a>) -> Self {
        Self { comparison, settings, redactor, assessor: Assessor { redactor, own_checks, roles: &comparison.roles } }
    }

    pub fn row_for(&self, difference: &Difference) -> Change {
        match difference {
            Difference::Added(resource) => self.created(resource),
            Difference::Kept { before, after } => self.kept(before, after),
            Difference::Gone(resource, departure) => self.gone(resource, departure),
        }
    }

    fn bare_row(&self, resource: &DeclaredResource, effect: Effect) -> Change {
        Change {
            potential: resource.is_potential(),
            symbolic_name: resource.declaration.last().and_then(|step| step.symbolic_name.clone()),
            api_version: text_member(&resource.body, "apiVersion").map(|it| shown::name(it, self.redactor)),
            pending: Some(false),
            from_template: true,
            declaration: steps_to(resource),
            ..Change::new(shown::resource(resource, self.redactor), effect)
        }
    }

    pub fn created(&self, resource: &DeclaredResource) -> Change {
        let properties = self.redacted(flatten_new_body(&resource.body), None, resource);
        let risks = self.risks_of_added(resource);
        let billed = Transition { before: None, after: self.billed(resource) };
        Change { properties, risks, billed, ..self.bare_row(resource, Effect::Create) }
    }

    fn kept(&self, before: &DeclaredResource, after: &DeclaredResource) -> Change {
        // Azure may not have deployed it under the old condition.
        if before.is_potential() && !after.is_potential() {
            let removed_items = self.removed_items(before, after);
            let mut row = Change { potential: true, removed_items, ..self.created(after) };
            let mut risks_if_deployed = self.risks_of_kept(before, after);
            risks_if_deployed.retain(|risk| !row.risks.iter().any(|other| other.is_about_the_same_as(risk)));
            row.risks.extend(risks_if_deployed);
            return row;
        }
        let mut billed = Transition { before: self.billed(before), after: self.billed(after) };
        if let (Some(old), Some(new)) = (&billed.before, &mut billed.after) {
            billed::add_what_azure_keeps(new, old);
        }
        let mut differences = differences(&before.body, &after.body);
        if differences.is_empty() {
            return Change { potential: false, pending: None, billed, ..self.bare_row(after, Effect::Unchanged) };
        }
        // This only marks the deletions that Azure doesn't carry out.
        inline::find_removed_items(&parent_of_items(after), &mut differences, &|_| false);
        Change {
            properties: self.redacted(differences, Some(before), after),
            removed_items: self.removed_items(before, after),
            risks: self.risks_of_kept(before, after),
            billed,
            ..self.bare_row(after, Effect::Modify)
        }
    }

    pub fn gone(&self, resource: &DeclaredResource, departure: &Departure) -> Change {
        let mut row = self.bare_row(resource, Effect::Delete);
        row.potential |= self.comparison.head_has_affected_gap;
        row.departure = Some(self.shown_departure(departure));
        match &self.settings.lifecycle {
            Lifecycle::Stack { unmanage, .. } if row.resource.action_in(*unmanage) == Action::Delete => {}
            Lifecycle::Stack { .. } => row.effect = Effect::Detach,
            Lifecycle::Deployment(Mode::Complete) if self.may_be_in_own_group(&resource.identity()) => {
                row.potential |= !is_directly_in_group(&row.resource);
            }
            Lifecycle::Deployment(_) => (row.effect, row.is_left_behind) = (Effect::Detach, true),
        }
        row.risks = self.risks_of_gone(resource, row.effect);
        row.billed.before = self.billed(resource);
        row
    }

    fn billed(&self, resource: &DeclaredResource) -> Option<Value> {
        billed::settings_in(&resource.resource_type, &resource.body, &resource.secret_texts, self.redactor)
    }

    /// Prices the row's "before" as the base commit declares it, so that drift doesn't count as the change's cost.
    pub fn bill_from_base(&self, row: &mut Change, before: &DeclaredResource, after: &DeclaredResource) {
        if let (Some(base), Some(head), Some(deployed)) = (self.billed(before), self.billed(after), &row.billed.after)
            && before.unknown_conditions == after.unknown_conditions
            && row.pending != Some(true)
        {
            let live = row.billed.before.take().unwrap_or_default();
            row.billed.before = Some(billed::as_at_base(&base, &head, &live, deployed));
        }
    }

    /// Azure gives no body for a delete, nor for anything else when it withholds the property changes.
    pub fn add_missing_billed_settings(&self, row: &mut Change, difference: &Difference) {
        let (before, after) = match difference {
            Difference::Added(after) => (None, Some(*after)),
            Difference::Kept { before, after } => (Some(*before), Some(*after)),
            Difference::Gone(before, _) => (Some(*before), None),
        };
        if row.billed.before.is_none() && row.effect != Effect::Create {
            row.billed.before = before.and_then(|it| self.billed(it));
        }
        if row.billed.after.is_none() && !row.leaves_the_stack() {
            row.billed.after = after.and_then(|it| self.billed(it));
        }
    }

    /// Complete mode deletes only in the group that it deploys to.
    fn may_be_in_own_group(&self, id: &ResourceId) -> bool {
        let own = ResourceId::new(self.settings.address.scope.id());
        id.group_name().is_some_and(|group| {
            own.group_name().is_some_and(|own| own.eq_ignore_ascii_case(group))
                || ResourceId::new(group).has_unknown_part()
        })
    }

    pub fn shown_departure(&self, departure: &Departure) -> Departure {
        match departure {
            Departure::NewName(Some(name)) => Departure::NewName(Some(shown::name(name, self.redactor))),
            other => other.clone(),
        }
    }

    pub fn redacted<'body>(
        &self,
        changes: Vec<UnredactedProperty<'body>>,
        before: Option<&'body DeclaredResource>,
        after: &'body DeclaredResource,
    ) -> Vec<Property> {
        let redactor = BodyRedactor::new(before, after, self.redactor, symbol::shown_with_labels);
        let mut arrays = Arrays::new(before.map(|before| &before.body), Some(&after.body));
        let redacted = properties::redact(changes, &mut arrays, Positions::New, &redactor);
        redacted
            .into_iter()
            .map(|property| Property { pending: Some(false), from_template: true, ..property })
            .collect()
    }

    /// The arrays are compared whole, so that an item which is removed is told from one which only moves.
    fn removed_items(&self, before: &DeclaredResource, after: &DeclaredResource) -> Vec<RemovedItem> {
        let (old, new) = (member(&before.body, "properties"), member(&after.body, "properties"));
        let whole = UnredactedProperty {
            path: "properties".to_owned(),
            effect: PropertyEffect::Modify,
            before: old,
            after: new,
        };
        let holds_secret = |name: &str| self.redactor.name_holds_secret(name);
        let mut items = inline::find_removed_items(&parent_of_items(after), &mut [whole], &holds_secret);

        for item in &mut items {
            let arrays = catalog::inline_arrays_of(&after.resource_type).iter();
            let mut own_arrays = arrays.filter(|array| array.child_type == item.child_type);
            if own_arrays.any(|array| is_unknown_at(&after.body, array.path)) {
                item.certainty = ItemCertainty::Unknown;
            }
            let own_id = after.identity().child(&item.child_type, &symbol::as_identity(item.true_name()));
            item.declared_separately = self.comparison.head_declares(&own_id);
            item.name = symbol::as_identity(&item.name);
        }

        // An array that only Azure knew has no items to compare, and any of them may be gone.
        for array in catalog::inline_arrays_of(&after.resource_type) {
            let value_in = |body| member_at(body, ["properties"].into_iter().chain(array.path.split('.')));
            if is_unknown_at(&before.body, array.path) && value_in(&before.body) != value_in(&after.body) {
                let unknown_items = inline::unknown_items(&after.resource_type).into_iter();
                items.extend(unknown_items.filter(|item| item.child_type == array.child_type));
            }
        }
        items
    }
}

fn parent_of_items(resource: &DeclaredResource) -> inline::Parent<'_> {
    let api_version = text_member(&resource.body, "apiVersion");
    inline::Parent { resource_type: &resource.resource_type, api_version, body_after: Some(&resource.body) }
}

/// `path` leads from the body's `properties` to an array.
fn is_unknown_at(body: &Value, path: &str) -> bool {
    let mut value = body;
    for name in ["properties"].into_iter().chain(path.split('.')) {
        match member(value, name) {
            Some(Value::String(text)) => return symbol::is_in(text),
            Some(inner) => value = inner,
            None => return false,
        }
    }
    false
}

/// Complete mode leaves many kinds of child resource and extension resource alone.
fn is_directly_in_group(resource: &Resource) -> bool {
    resource.resource_type.matches('/').count() == 1 && resource.id.normalized().matches("/providers/").count() == 1
}

pub fn steps_to(resource: &DeclaredResource) -> Vec<DeclarationStep> {
    let mut steps = Vec::new();
    for step in &resource.declaration {
        steps.push(DeclarationStep {
            symbolic_name: step.symbolic_name.clone(),
            position_in_type: step.position_in_type,
        });
    }
    steps
}
