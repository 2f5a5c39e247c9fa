//! What is shipped around the binary: the actions, the task, the image, the role, and `cargo install`.
#![cfg(unix)]

mod act;
mod action;
mod contract;
mod image;
mod installed;
mod role;
mod setup;
mod task;
mod workflows;

use std::{collections::BTreeMap, path::PathBuf, process::Command};

fn in_project(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn project_file(path: &str) -> String {
    std::fs::read_to_string(in_project(path)).unwrap()
}

fn variables_of(command: &Command) -> BTreeMap<String, String> {
    let text = |text: &std::ffi::OsStr| text.to_str().unwrap().to_owned();
    command.get_envs().filter_map(|(name, value)| Some((text(name), text(value?)))).collect()
}
