//! Reads `catalog/prices.yaml`, which explains its own format.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, LazyLock},
};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::{catalog, text::yaml};

/// This finds `{name}` and `{name:filter}` in a text.
pub static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([.a-z][\w.-]*)(?::(\w+))?\}").expect("the pattern is valid"));

/// For each text, the pattern that it must match.
pub type Condition = BTreeMap<String, String>;
/// The values come in the order of the file, because one may use those before it.
pub type Values = serde_json::Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenEntry {
    types: Vec<String>,
    parts: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Part {
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub at: Vec<String>,
    #[serde(default)]
    pub stays: bool,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub always_there: bool,
    pub child: Option<String>,
    pub outlives_when: Option<Condition>,
    pub skip_when: Option<Condition>,
    #[serde(default)]
    pub values: Values,
    pub cases: Vec<Case>,
    /// The paths in a body that this part reads. A path leads through a list to each of its items.
    #[serde(skip)]
    pub paths: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Alternative {
    Text(String),
    Conditional {
        when: Condition,
        value: String,
    },
    Largest {
        #[serde(rename = "largest-of")]
        numbers: Vec<String>,
    },
    Product {
        #[serde(rename = "product-of")]
        numbers: Vec<String>,
    },
    /// This gives the text of the first step that is at least the number.
    Steps {
        #[serde(default)]
        when: Condition,
        #[serde(rename = "round-up")]
        number: String,
        to: Vec<(f64, String)>,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Case {
    #[serde(default)]
    pub when: Condition,
    #[serde(default)]
    pub values: Values,
    #[serde(default)]
    pub size: String,
    #[serde(default)]
    pub charges: Vec<WrittenCharge>,
    pub not_priced: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct WrittenCharge {
    pub service: String,
    pub region: Option<String>,
    #[serde(default)]
    pub ask: BTreeMap<String, String>,
    pub product: Option<String>,
    pub sku: Option<String>,
    pub except_sku: Option<String>,
    pub arm_sku: Option<String>,
    pub meter: Option<String>,
    pub unit: Option<String>,
    #[serde(default)]
    pub from: u32,
    #[serde(default)]
    pub times: Vec<String>,
}

static PARTS_BY_TYPE: LazyLock<HashMap<String, Arc<[Part]>>> = LazyLock::new(|| {
    let entries: Vec<WrittenEntry> = yaml::parse(catalog::PRICES).expect("the table of prices is valid");
    let mut by_type = HashMap::new();
    for entry in entries {
        let parts: Arc<[Part]> = entry.parts.iter().map(read_part).collect();
        by_type.extend(entry.types.iter().map(|name| (name.to_lowercase(), parts.clone())));
    }
    by_type
});

pub fn load_table() {
    LazyLock::force(&PARTS_BY_TYPE);
}

/// Most types have no price, and so no parts.
pub fn parts_of(resource_type: &str) -> &'static [Part] {
    PARTS_BY_TYPE.get(&resource_type.to_lowercase()).map_or(&[], |parts| parts)
}

fn read_part(written: &Value) -> Part {
    let mut part = Part::deserialize(written).expect("each part in the table of prices is valid");
    part.paths.insert("location".to_owned());
    for found in REFERENCE.captures_iter(&written.to_string()) {
        if let Some(path) = found[1].strip_prefix('.') {
            part.paths.insert(path.to_owned());
        } else if let Some(path) = found[1].strip_prefix("item.") {
            part.paths.extend(part.at.iter().map(|place| format!("{place}.{path}")));
        }
    }
    part
}

pub fn alternatives(written: &Value) -> Vec<Alternative> {
    Vec::deserialize(written).expect("each value in the table of prices is valid")
}

#[cfg(test)]
#[test]
fn every_value_and_every_pattern_in_the_table_can_be_read() {
    for part in PARTS_BY_TYPE.values().flat_map(|parts| parts.iter()) {
        let values = part.values.values().chain(part.cases.iter().flat_map(|case| case.values.values()));
        let mut conditions: Vec<Condition> = part.cases.iter().map(|case| case.when.clone()).collect();
        for alternative in values.flat_map(alternatives) {
            if let Alternative::Conditional { when, .. } | Alternative::Steps { when, .. } = alternative {
                conditions.push(when);
            }
        }
        for pattern in conditions.iter().chain(&part.skip_when).flat_map(BTreeMap::values) {
            assert!(Regex::new(pattern).is_ok(), "{pattern}");
        }
    }
}
