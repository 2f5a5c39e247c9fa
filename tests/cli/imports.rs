//! Imports run one way, as `docs/architecture.md` says.

use std::{collections::BTreeSet, fs, path::Path};

use regex::Regex;

/// Top first. A module may import only from the lines below its own.
const LAYERS: &[&[&str]] = &[
    &["definitions"],
    &["cli"],
    &["commands"],
    &["preview", "trace"],
    &["repo", "compile"],
    &["host", "runner"],
    &["report", "select", "azure"],
    &["config", "bicep", "http"],
    &["gate", "compare"],
    &["risk", "cost"],
    &["expand"],
    &["plan"],
    &["stack", "redact", "change"],
    &["catalog", "system"],
    &["text"],
];

/// These modules judge and word what they are given, so they need no way to the network, to git or to a process.
const PURE: [&str; 10] = ["risk", "cost", "expand", "compare", "plan", "gate", "report", "redact", "select", "catalog"];
const IMPURE: [&str; 6] = ["azure", "compile", "host", "http", "repo", "runner"];

fn source_below(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source_below(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

/// The first name of each path that starts at `crate`.
fn imports(source: &str) -> BTreeSet<String> {
    let (inner_group, first_name) = (Regex::new(r"::\{[^{}]*\}").unwrap(), Regex::new(r"(?:^|,)\s*(\w+)").unwrap());
    let mut names = BTreeSet::new();
    for found in Regex::new(r"\bcrate::(?:\{([^;]*)\};|(\w+))").unwrap().captures_iter(source) {
        let mut paths = found.get(1).or(found.get(2)).unwrap().as_str().to_owned();
        while inner_group.is_match(&paths) {
            paths = inner_group.replace_all(&paths, "").into_owned();
        }
        names.extend(first_name.captures_iter(&paths).map(|name| name[1].to_owned()));
    }
    names
}

#[test]
fn each_module_imports_only_from_the_layers_below_it() {
    let layer = |module: &str| {
        LAYERS.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let mut checked = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        for imported in imports(&source_below(&path)).iter().filter(|imported| *imported != module) {
            assert!(layer(imported) > layer(module), "{module} imports {imported}");
            assert!(!(PURE.contains(&module) && IMPURE.contains(&imported.as_str())), "{module} imports {imported}");
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} imports were found");
}
