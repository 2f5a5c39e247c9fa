//! Drives the real binary against temporary git repositories and loopback stand-ins.
#![allow(clippy::unwrap_used)]

// Declared here so that `standins` stays free of `support`.
#[path = "standins/tests/mod.rs"]
mod standin_tests;
mod standins;
mod support;

mod approval;
mod approvers;
mod azure_pipelines;
mod bicep;
mod classic;
mod comment;
mod compare_base;
mod compile;
mod config;
mod cost;
mod dependencies;
mod deploy_guard;
mod doctor;
mod example;
mod faults;
mod gallery;
mod github_actions;
mod health;
mod help;
mod html;
mod imports;
mod init;
mod labels;
mod layout;
mod leftovers;
mod links;
mod manual;
mod matrix;
mod missing_data;
mod out_of_sight;
mod patterns;
mod placeholders;
mod platform;
mod properties;
mod recordings;
mod redaction;
mod rendering;
mod replay;
mod results;
mod review;
mod rules;
mod selection;
mod settings;
mod shipping;
mod sign_in;
mod stack_identity;
mod templates;
mod typed_input;
mod verbose;
mod what_if;
