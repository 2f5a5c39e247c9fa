//! Azure Resource Manager. What-if results are worked out from the template that was sent.

mod classic;
mod delta;
mod evaluate;
mod expression;
mod functions;
pub mod ids;
mod operations;
mod predict;
mod routes;
pub mod rows;
mod settings;
mod stack_whatif;
mod state;
mod template;
pub mod tokens;
mod validate;

use std::{
    ops::Deref,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use serde_json::{Value, json};
pub use settings::Settings;
use state::State;
use tokens::Tokens;

use super::{members, message::Reply, server::Server, stable_guid, text};

/// Accepted from the start.
pub const TOKEN: &str = "made-up-arm-token";
/// Where every resource group is.
pub const LOCATION: &str = "westeurope";

/// An error in ARM's envelope.
pub fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "error": { "code": code, "message": message } }))
        .header("x-ms-correlation-request-id", stable_guid(code))
}

fn fault_body(status: u16) -> Value {
    let code = match status {
        429 => "TooManyRequests",
        502 => "BadGateway",
        503 => "ServiceUnavailable",
        _ => "InternalServerError",
    };
    json!({ "error": { "code": code, "message": "The request could not be processed. Please retry later." } })
}

pub struct Arm {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Arm {
    type Target = Server;
    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Arm {
    pub fn start() -> Self {
        Self::listen(false)
    }

    pub fn start_tls() -> Self {
        Self::listen(true)
    }

    fn listen(tls: bool) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        state.lock().unwrap().tokens.accept(TOKEN);
        let serving = state.clone();
        let server = Server::start_with(tls, fault_body, move |request| {
            routes::answer(&mut serving.lock().unwrap(), request).unwrap_or_else(|refusal| refusal)
        });
        Self { server, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn tokens(&self) -> Tokens {
        self.state().tokens.clone()
    }

    /// The ids, in lower case, of the what-if results that were created and not deleted.
    pub fn stored_results(&self) -> Vec<String> {
        self.state().results.keys().cloned().collect()
    }
}

/// What exists. Whatever is put in a resource group creates the group too.
impl Arm {
    /// Makes a live stack from a template. `parameters` maps names to plain values or to `{value}`.
    ///
    /// Secure values end up in the live resources as plain text, so they show in `before`.
    #[track_caller]
    pub fn deploy(&self, stack_id: &str, template: &Value, parameters: Value, settings: Settings) {
        let scope = settings.deployment_scope.as_deref().unwrap_or(ids::split(stack_id).0);
        self.add_stack(stack_id, deployed(scope, template, &parameters), settings);
    }

    /// Makes the resources of a plain deployment, which no stack manages.
    #[track_caller]
    pub fn deploy_classic(&self, scope: &str, template: &Value, parameters: Value) {
        self.add_group(scope);
        deployed(scope, template, &parameters).into_iter().for_each(|resource| self.state().put(resource));
    }

    /// Makes a live stack from whole resources, as `rows::resource` builds them.
    pub fn add_stack(&self, stack_id: &str, resources: impl IntoIterator<Item = Value>, settings: Settings) {
        let (mut state, resources) = (self.state(), Vec::from_iter(resources));
        state.ensure_group(stack_id);
        state.stacks.insert(stack_id.to_lowercase(), settings.stack_document(stack_id, &resources));
        resources.into_iter().for_each(|resource| state.put(resource));
    }

    /// Gives a live stack outputs. Null stands for a secure one, whose value Azure leaves out.
    pub fn set_outputs(&self, stack_id: &str, outputs: Value) {
        let entry = |value: &Value| match value {
            Value::Null => json!({ "type": "SecureString" }),
            value => json!({ "type": "String", "value": value }),
        };
        let entries: Value = super::members(&outputs).map(|(name, value)| (name.as_str(), entry(value))).collect();
        self.state().stacks.get_mut(&stack_id.to_lowercase()).unwrap()["properties"]["outputs"] = entries;
    }

    pub fn add_group(&self, id: &str) {
        self.state().ensure_group(id);
    }

    /// Adds a resource outside any stack, or overwrites one: drift.
    pub fn add_resource(&self, id: &str, body: Value) {
        self.state().put(rows::resource(id, body));
    }

    /// Deletes a resource and all below it, behind the back of any stack that lists it.
    pub fn remove_resource(&self, id: &str) {
        self.state().resources.retain(|known, _| !ids::within(known, id));
    }

    /// `level` is `CanNotDelete` or `ReadOnly`.
    pub fn add_lock(&self, scope: &str, name: &str, level: &str) {
        self.add_resource(&ids::resource(scope, ids::LOCK_TYPE, name), json!({ "properties": { "level": level } }));
    }

    pub fn add_template_spec(&self, version_id: &str, template: &Value) {
        self.add_resource(version_id, json!({ "properties": { "mainTemplate": template } }));
    }

    /// What ARM finds at a `templateLink.uri`. Nothing is ever fetched.
    pub fn add_template_uri(&self, uri: &str, template: &Value) {
        self.state().linked_templates.insert(uri.into(), template.clone());
    }

    /// Pads a scope's list of stacks, what-if results or deny assignments, to near a quota.
    pub fn fill(&self, scope: &str, kind: &str, count: usize) {
        let filler = |index| {
            rows::resource(&ids::resource(scope, kind, &format!("filler-{index}")), json!({ "properties": {} }))
        };
        self.state().fillers.extend((0..count).map(filler));
    }

    /// Answers 403 to requests that need this action, and lists it under `notActions`.
    pub fn deny_action(&self, action: &str) {
        self.state().denied_actions.push(action.into());
    }
}

/// Results that a test dictates. The request is still checked as usual.
impl Arm {
    /// Gives a stack these rows. If it does not exist yet, it is made to match them.
    pub fn script(&self, stack_id: &str, rows: impl IntoIterator<Item = Value>) {
        let rows = Vec::from_iter(rows);
        if !self.state().stacks.contains_key(&stack_id.to_lowercase()) {
            let managed = rows.iter().filter(|row| row["managementStatusChange"]["before"] == "managed");
            let ids: std::collections::BTreeSet<_> = managed.filter_map(|row| row["id"].as_str()).collect();
            self.add_stack(stack_id, ids.into_iter().map(|id| rows::resource(id, json!({}))), Settings::default());
        }
        self.edit_result(stack_id, move |result| {
            result["properties"]["changes"]["resourceChanges"] = rows.clone().into()
        });
    }

    pub fn add_diagnostic(&self, stack_id: &str, diagnostic: Value) {
        self.edit_result(stack_id, move |result| {
            result["properties"]["diagnostics"].as_array_mut().unwrap().push(diagnostic.clone())
        });
    }

    /// The stack's what-if is accepted, and then fails with `{code, message, details?}`.
    pub fn fail(&self, stack_id: &str, error: Value) {
        self.edit_result(stack_id, move |result| {
            let properties = result["properties"].as_object_mut().unwrap();
            properties.shift_remove("changes");
            properties.insert("provisioningState".into(), json!("failed"));
            properties.insert("error".into(), error.clone());
        });
    }

    /// Changes each result document of a stack before it is stored.
    pub fn edit_result(&self, stack_id: &str, edit: impl Fn(&mut Value) + Send + 'static) {
        self.state().edits.entry(stack_id.to_lowercase()).or_default().push(Box::new(edit));
    }
}

/// Pace. By default work is instant and no reply has `Retry-After`.
impl Arm {
    pub fn set_service_time(&self, time: Duration) {
        self.state().service_time = time;
    }

    /// On the replies that start an operation.
    pub fn set_retry_after(&self, seconds: u64) {
        self.state().retry_after = Some(seconds);
    }

    /// On the replies that say it is still running.
    pub fn set_poll_retry_after(&self, seconds: u64) {
        self.state().poll_retry_after = Some(seconds);
    }

    /// The POST for property changes answers 202 with a `Location`.
    pub fn defer_property_changes(&self) {
        self.state().defer_property_changes = true;
    }

    pub fn set_page_size(&self, size: usize) {
        self.state().page_size = Some(size);
    }
}

#[track_caller]
fn deployed(scope: &str, template: &Value, parameters: &Value) -> Vec<Value> {
    let wrapped = |value: &Value| match value.get("value").or(value.get("reference")) {
        Some(_) => value.clone(),
        None => json!({ "value": value }),
    };
    let parameters = members(parameters).map(|(name, value)| (name, wrapped(value))).collect();
    let mut resources = template::expand(template, &parameters, scope, true).expect("a valid template").resources;
    let mut seen = std::collections::HashSet::new();
    resources.retain(|resource| seen.insert(text(&resource["id"]).to_lowercase()));
    resources
}
