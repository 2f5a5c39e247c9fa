//! Writes the report as markdown from Handlebars partials, any of which a user can replace.

mod arguments;
mod context;
mod fit;
mod helpers;
mod layout;
mod nesting;
mod reductions;

use std::{path::Path, sync::LazyLock};

use anyhow::{Context, Result, ensure};
use handlebars::{Handlebars, RenderError, RenderErrorReason};
use regex::Regex;

use self::fit::Fitter;
use crate::{
    redact::Redacted,
    report::model::Report,
    system::input,
    text::{
        escape,
        wording::{excerpt, listed, shortened},
    },
};

macro_rules! built_in {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../../../../templates/", $name, ".md.hbs")))),+] };
}

const BUILT_IN: &[(&str, &str)] = built_in![
    "report",
    "headline",
    "problems",
    "losses",
    "risk-table",
    "findings",
    "finding",
    "approval",
    "cost",
    "stacks",
    "stack",
    "details",
    "quiet",
    "review-section",
    "review-stacks",
    "review-noise",
    "footer"
];

/// The templates are compiled on first use, because many runs render no markdown.
static BUILT_IN_REGISTRY: LazyLock<Handlebars<'static>> = LazyLock::new(|| {
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.set_prevent_indent(true);
    registry.register_escape_fn(escape::text);
    helpers::register(&mut registry);
    for (name, template) in BUILT_IN {
        registry
            .register_template_string(name, template.replace("\r\n", "\n"))
            .expect("the built-in templates are valid");
    }
    registry
});

/// This finds a tag that reads a stack's changes, or calls a helper that does.
static READS_CHANGES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{[^}]*\b(changes|settings|diagnostics|diff|pendingDiff|sources|ownTally)\b")
        .expect("the pattern is valid")
});

const LONGEST_FAILURE: usize = 4000;

/// This takes the place of an earlier verdict when a run fails before it has one.
pub fn of_failure(cause: &Redacted<String>) -> String {
    let cause = escape::fence("text", &shortened(cause, LONGEST_FAILURE));
    format!("## ❓ Incomplete: whatif-gate could not run\n\n{cause}\n")
}

pub struct Templates {
    /// This is set when the user has templates of their own. It also has the built-in ones that they did not replace.
    custom: Option<Custom>,
}

struct Custom {
    registry: Handlebars<'static>,
    reads_changes: bool,
}

impl Templates {
    /// Each `NAME.md.hbs` or `NAME.hbs` in `folder` replaces the partial of that name, or adds one.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = folder else { return Ok(Self { custom: None }) };
        let custom = load_custom(folder).with_context(|| format!("the report templates in {}", folder.display()))?;
        Ok(Self { custom: Some(custom) })
    }

    /// Renders with as much detail as fits in `limit` UTF-16 units. If a custom template fails, the built-in ones are
    /// used, with a notice that says why.
    pub fn render(&self, report: &Report, limit: usize) -> Result<String> {
        let Some(custom) = &self.custom else { return render_within(limit, &BUILT_IN_REGISTRY, false, report.clone()) };
        match render_within(limit, &custom.registry, custom.reads_changes, report.clone()) {
            Ok(markdown) => Ok(markdown),
            Err(error) => {
                let cause = excerpt(describe_template_error(&error));
                let notice = format!("The custom report templates failed, so these are the built-in ones: {cause}");
                let mut report = report.clone();
                report.notices.push(notice);
                render_within(limit, &BUILT_IN_REGISTRY, false, report)
            }
        }
    }
}

fn render_within(limit: usize, registry: &Handlebars, reads_changes: bool, report: Report) -> Result<String> {
    let fitter = Fitter { limit, render: &|context| Ok(registry.render("report", context)?.trim().to_owned() + "\n") };
    if reads_changes { fitter.by_kind_of_detail(report) } else { fitter.by_importance(report) }
}

/// A missing field is the usual mistake in a template, so it gets a plainer message than the one from Handlebars.
fn describe_template_error(error: &anyhow::Error) -> String {
    let Some(render_error) = error.downcast_ref::<RenderError>() else { return error.to_string() };
    let RenderErrorReason::MissingVariable(Some(name)) = render_error.reason() else { return error.to_string() };
    match (&render_error.template_name, render_error.line_no) {
        (Some(partial), Some(line)) => format!("there is no field {name} at line {line} of {partial}"),
        _ => format!("there is no field {name}"),
    }
}

fn load_custom(folder: &Path) -> Result<Custom> {
    let mut registry = BUILT_IN_REGISTRY.clone();
    nesting::register_helper(&mut registry);

    let mut replaces_a_built_in = false;
    let mut reads_changes = false;
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = file_name.strip_suffix(".hbs").map(|name| name.trim_end_matches(".md")) else { continue };

        let template = input::read_text(&path, input::MIB)?.replace("\r\n", "\n");
        reads_changes |= READS_CHANGES.is_match(&template);
        registry
            .register_template_string(name, template)
            .with_context(|| format!("`{file_name}` is not valid Handlebars"))?;
        if let Some(mut compiled) = registry.get_template(name).cloned() {
            nesting::limit_includes(&mut compiled);
            registry.register_template(name, compiled);
        }
        replaces_a_built_in |= BUILT_IN.iter().any(|(built_in, _)| *built_in == name);
    }

    ensure!(
        replaces_a_built_in,
        "no file there replaces a partial; name it NAME.md.hbs, where NAME is one of {}",
        listed(BUILT_IN.iter().map(|(name, _)| name))
    );
    Ok(Custom { registry, reads_changes })
}
