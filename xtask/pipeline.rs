//! Generates the parameters of the template for Azure Pipelines, and their page.

use crate::{
    generate::Part,
    markdown::{code, table},
    options::{CiOption, ONE_STACK, ci_options, in_camel_case},
};

/// The template's first step sets these from the service connection.
const SET_BY_THE_TEMPLATE: [&str; 3] = ["client-id", "tenant-id", "service-connection-id"];

/// Pipelines pass these through the template's `env`. A parameter would define the same variable a second time.
const PASSED_THROUGH_ENV: [&str; 12] = [
    "allow-token-host",
    "bicep",
    "client-secret",
    "compare-base",
    "detailed-exit-code",
    "group-by",
    "oidc-audience",
    "probe-timeout",
    "report-files",
    "sign-in",
    "strict",
    "supplied",
];

fn parameters() -> Vec<CiOption> {
    let mut options = ci_options();
    options.retain(|option| {
        let name = option.name.as_str();
        option.group != ONE_STACK && !SET_BY_THE_TEMPLATE.contains(&name) && !PASSED_THROUGH_ENV.contains(&name)
    });
    options
}

pub fn default_of(option: &CiOption) -> &'static str {
    if option.is_switch {
        "false"
    } else if option.name == "out" {
        "whatif-gate-report"
    } else {
        ""
    }
}

pub fn template() -> Vec<Part> {
    let mut declarations = String::new();
    let mut variables = String::new();
    for group in parameters().chunk_by(|one, next| one.group == next.group) {
        declarations += "\n";
        for option in group {
            let name = in_camel_case(&option.name);
            let kind = if option.is_switch { "boolean" } else { "string" };
            let default = if default_of(option).is_empty() { "''" } else { default_of(option) };
            declarations += &format!("  - {{ name: {name}, type: {kind}, default: {default} }}\n");
            variables += &format!("      {}: ${{{{ parameters.{name} }}}}\n", option.variable());
        }
    }
    vec![Part::new("parameters", declarations), Part::new("variables", variables)]
}

pub fn page() -> Vec<Part> {
    let mut rows = Vec::new();
    for option in parameters() {
        rows.push([code(&in_camel_case(&option.name)), code(default_of(&option)), option.description]);
    }
    vec![Part::new("parameters", table(["Parameter", "Default", "Meaning"], rows))]
}
