//! Loopback stand-ins for ARM, Entra, GitHub, Azure DevOps, a module registry and the price list.
//! They refuse what the real services refuse.
//!
//! Nothing here refers to the rest of the test crate, so that a benchmark can include the folder.

pub mod arm;
pub mod azure_devops;
pub mod entra;
pub mod faults;
pub mod github;
pub mod message;
pub mod prices;
pub mod registry;
pub mod server;
pub mod tls;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// A JSON string's text, or nothing for any other value.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON array's items, or none for any other value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A JSON object's members, or none for any other value.
fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Sets each member of `extra` on `object`.
fn merged(mut object: Value, extra: &Value) -> Value {
    for (key, value) in members(extra) {
        object[key] = value.clone();
    }
    object
}

fn stable_guid(seed: &str) -> String {
    let bytes = Sha256::digest(seed)[..16].try_into().unwrap();
    uuid::Uuid::from_bytes(bytes).to_string()
}
