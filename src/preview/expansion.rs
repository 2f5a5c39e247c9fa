//! Expands compiled stacks on threads of their own, so that the requests to Azure go on meanwhile.

use std::{collections::BTreeMap, num::NonZeroUsize, sync::LazyLock, thread};

use serde_json::json;
use tokio::sync::{Semaphore, oneshot};

use super::Prepared;
use crate::{
    compare::secrets,
    expand::{self, Expansion, Input, Outputs},
    redact::SecretStore,
    stack::Template,
};

static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(thread::available_parallelism().map_or(1, NonZeroUsize::get)));

pub async fn expand(prepared: &Prepared, is_public_cloud: bool) -> Expansion {
    match &prepared.compiled.payload.template {
        Template::Spec(id) => of_linked_template("a template spec", id, prepared),
        Template::Uri(uri) => of_linked_template("at a URI", uri, prepared),
        Template::Inline(_) => {
            let stopped = || Expansion::of_unseen_template("the expansion stopped before its end".to_owned(), None);
            on_own_thread(prepared, is_public_cloud, expand::expand).await.unwrap_or_else(stopped)
        }
    }
}

/// A template that only Azure reads gives none.
pub async fn outputs(prepared: &Prepared, is_public_cloud: bool) -> Outputs {
    on_own_thread(prepared, is_public_cloud, expand::outputs_for_other_stacks).await.unwrap_or_default()
}

fn scope_id_of(prepared: &Prepared) -> String {
    prepared.settings.deployment_scope.clone().unwrap_or_else(|| prepared.settings.address.scope.id())
}

async fn on_own_thread<T: Send + 'static>(
    prepared: &Prepared,
    is_public_cloud: bool,
    evaluate: fn(&Input) -> T,
) -> Option<T> {
    let (compiled, settings) = (&prepared.compiled, &prepared.settings);
    let Template::Inline(template) = &compiled.payload.template else { return None };
    let (template, scope_id) = (template.clone(), scope_id_of(prepared));
    let (parameters, external_inputs) = (compiled.payload.parameters.clone(), compiled.external_inputs.clone());
    let (linked_templates, placeholders) = (compiled.linked_templates.clone(), prepared.placeholders.clone());
    let (location, secret_texts) = (settings.location.clone(), prepared.secret_texts.clone());

    let _core = CORES.acquire().await;
    let (sender, receiver) = oneshot::channel();
    let work = move || {
        let input = Input {
            template: &template,
            parameters: &parameters,
            external_inputs: &external_inputs,
            linked_templates: &linked_templates,
            scope_id: &scope_id,
            location: location.as_deref(),
            is_public_cloud,
            placeholders: &placeholders,
            secret_texts: &secret_texts,
        };
        sender.send(evaluate(&input)).ok();
    };
    // A thread that does not start, or that panics, drops the sender.
    thread::Builder::new().stack_size(expand::STACK_SIZE).spawn(work).ok();
    receiver.await.ok()
}

fn of_linked_template(kind: &str, link: &str, prepared: &Prepared) -> Expansion {
    let scope_id = scope_id_of(prepared);
    let parameters = BTreeMap::from_iter(&prepared.compiled.payload.parameters);
    let fingerprint = json!([link, scope_id, parameters, prepared.compiled.payload.extras]).to_string();
    Expansion::of_unseen_template(format!("the template is {kind}, which only Azure reads"), Some(fingerprint))
}

/// What one template derives may come from another's secret, so all the secure values are learned first.
pub fn learn_secrets(expansions: &[&Expansion], store: &SecretStore) {
    store.learn_possible(expansions.iter().flat_map(|expansion| secrets::secure_values(expansion)));
    let redactor = store.redactor();
    store.learn_possible(expansions.iter().flat_map(|expansion| secrets::derived_values(expansion, &redactor)));
}
