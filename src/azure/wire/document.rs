//! A whole what-if result: stack or classic, from REST or from the Azure CLI.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, value::RawValue};

use super::{delta, members::Members, parallel, row, stack};
use crate::{
    azure::ArmError,
    json::{list_member, member, strings_in, text_member},
    plan::{Diagnostic, Effect, Plan, Preview, Property, PropertyEffect, Transition},
    redact::{Redactor, ResourceRedactor, sounds_secret},
};

/// The top level and `properties` as one, since the Azure CLI lifts the latter for classic results.
pub struct Document<'a>(Members<'a>);

impl<'a> Document<'a> {
    pub fn parse(json: &'a [u8]) -> Result<Self> {
        let mut members: Members = serde_json::from_slice(json).context("it is not a JSON object")?;
        members.lift("properties");
        let is_result =
            ["changes", "status", "deploymentStackResourceId", "error"].iter().any(|name| members.has(name));
        ensure!(
            is_result,
            "it is not a what-if result; save the whole reply, with `az … --no-pretty-print` or from the REST API, or give one of the `results/*.json` that --out saves"
        );
        Ok(Self(members))
    }

    pub fn stack_id(&self) -> Option<String> {
        self.0.text("deploymentStackResourceId")
    }

    /// The parameters that Azure echoes with a type that is not secure.
    pub fn plain_parameters(&self) -> Vec<String> {
        self.parameters()
            .filter(|(name, entry)| !is_secret(name, entry) && member(entry, "type").is_some())
            .map(|(name, _)| name)
            .collect()
    }

    pub fn secret_parameter_values(&self) -> Vec<String> {
        let secrets = self.parameters().filter(|(name, entry)| is_secret(name, entry));
        secrets
            .flat_map(|(_, entry)| {
                member(&entry, "value").into_iter().flat_map(strings_in).map(str::to_owned).collect::<Vec<_>>()
            })
            .collect()
    }

    fn parameters(&self) -> impl Iterator<Item = (String, Value)> {
        match self.0.value("parameters") {
            Some(Value::Object(parameters)) => parameters.into_iter(),
            _ => serde_json::Map::new().into_iter(),
        }
    }

    /// Fails unless the what-if succeeded and lists its changes. The error is not redacted.
    pub fn plan(&self, redactor: &Redactor) -> Result<Plan> {
        let members = &self.0;
        let correlation_id = members.text("correlationId");
        if let Some(error) = members.value("error") {
            return Err(ArmError::from_value(&error, correlation_id.as_deref())).context("the what-if failed");
        }
        match members.text("provisioningState").or(members.text("status")) {
            Some(state) if state.eq_ignore_ascii_case("succeeded") => {}
            Some(state) => bail!("the what-if has not succeeded: its state is `{state}`; wait for it or run it again"),
            // Azure sends a classic list only once it is complete, and `az --query` may keep nothing else.
            None if members.list("changes").is_some() => {}
            None => bail!("the result does not say that the what-if succeeded; save the whole reply"),
        }

        let stack_changes = members.object("changes");
        let rows = stack_changes.map_or_else(|| members.list("changes"), |changes| changes.list("resourceChanges"));
        let rows =
            rows.context("the result has no list of changes, so nothing shows that it is safe; run the what-if again")?;
        let potential_rows = members.list("potentialChanges").unwrap_or_default();
        let last_modified = members.text("deploymentStackLastModified").unwrap_or_default();
        let mut plan = Plan {
            stack_id: self.stack_id(),
            unmanage: members.value("actionOnUnmanage").as_ref().and_then(stack::unmanage),
            diagnostics: members
                .value("diagnostics")
                .as_ref()
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
                .map(|entry| diagnostic(entry, redactor))
                .collect(),
            correlation_id,
            last_deployed: stack::time(&last_modified),
            never_deployed: stack::is_never(&last_modified),
            ..Plan::default()
        };
        add_rows(&mut plan, rows, potential_rows, redactor)?;
        match stack_changes {
            Some(changes) => add_settings(&mut plan, changes, redactor),
            // A classic result doesn't tell its mode, but only Complete mode deletes.
            None if plan.changes.iter().any(|change| change.effect == Effect::Delete) => {
                plan.preview = Preview::Complete
            }
            None => plan.preview = Preview::Incremental,
        }
        Ok(plan)
    }
}

fn add_rows(plan: &mut Plan, rows: &[&RawValue], potential_rows: &[&RawValue], redactor: &Redactor) -> Result<()> {
    let read = |index: usize| {
        let json = rows.get(index).unwrap_or_else(|| &potential_rows[index - rows.len()]);
        let row: Value = serde_json::from_str(json.get())
            .with_context(|| format!("row {} of the result can't be read", index + 1))?;
        ensure!(row.is_object(), "row {} of the result is not an object", index + 1);
        anyhow::Ok((row::change(&row, index >= rows.len(), redactor), row::has_configuration(&row)))
    };
    let (mut any_configuration, mut anonymous) = (false, HashSet::new());
    for (index, row) in parallel::map(rows.len() + potential_rows.len(), read).into_iter().enumerate() {
        let (mut change, has_configuration) = row?;
        any_configuration |= has_configuration;
        // Rows that nothing tells apart must not be counted as one resource.
        if change.resource.id.ends_with('/') && !anonymous.insert(change.resource.id.clone()) {
            change.resource.id += &index.to_string();
        }
        plan.changes.push(change);
    }
    plan.properties_missing = !any_configuration && plan.changes.iter().any(|change| change.effect == Effect::Modify);
    Ok(())
}

fn add_settings(plan: &mut Plan, changes: &Members, redactor: &Redactor) {
    let mut values = ResourceRedactor::new(redactor, "", "");
    let deny = changes.value("denySettingsChange").unwrap_or_default();
    let side = |name| member(&deny, name).and_then(stack::deny_settings);
    plan.deny_settings = Transition { before: side("before"), after: side("after") };
    plan.settings_changes = delta::properties(list_member(&deny, "delta"), "denySettings", &mut values);

    plan.deployment_scope = row::transition(changes.value("deploymentScopeChange").as_ref());
    let Transition { before, after } = &plan.deployment_scope;
    if before.as_deref().map(str::to_lowercase) != after.as_deref().map(str::to_lowercase) {
        let path = "deploymentScope";
        let side = |scope: &Option<String>| scope.as_deref().map(|scope| values.value(path, &scope.into()));
        plan.settings_changes.push(Property {
            path: values.path(path),
            effect: PropertyEffect::Modify,
            before: side(before),
            after: side(after),
            pending: None,
        });
    }
}

fn diagnostic(entry: &Value, redactor: &Redactor) -> Diagnostic {
    let text = |name| text_member(entry, name).unwrap_or_default();
    Diagnostic {
        level: text("level").to_lowercase(),
        code: text("code").to_owned(),
        message: redactor.text(text("message")),
        target: text_member(entry, "target").map(|target| redactor.text(target)),
    }
}

fn is_secret(name: &str, entry: &Value) -> bool {
    let long_text = text_member(entry, "value").is_some_and(|value| value.len() >= 8);
    text_member(entry, "type").is_some_and(|name| name.to_lowercase().starts_with("secure"))
        || (sounds_secret(name) && long_text)
}
