//! Where a report goes besides the pull request: standard output, files, and the runner's summary, annotations and outputs.

mod annotations;
mod folder;

use std::path::PathBuf;

use anyhow::Result;

pub use self::folder::OutFolder;
use super::Session;
use crate::{
    choice::choice,
    exit_code,
    gate::Verdict,
    report::{Report, Templates, html, terminal},
    wording::quoted,
};

choice!(Format { Text = "text", Markdown = "markdown", Json = "json", Html = "html", });

/// Markdown on standard output fits a GitHub comment, which is where a script would send it.
const PRINTED_MARKDOWN_LIMIT: usize = 65_000;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// What goes to standard output: text (the default), markdown, json or html
    #[arg(long)]
    pub format: Option<Format>,
    /// Write the whole report there in every format, and each stack's result for --replay
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// A folder of NAME.md.hbs files that replace the built-in partials
    #[arg(long, value_name = "DIR")]
    pub report_templates: Option<PathBuf>,
    /// Exit with 4 in place of 0 when the gate passes and a deploy would change something
    #[arg(long)]
    pub detailed_exit_code: bool,
}

pub struct Output<'a> {
    session: &'a Session,
    options: &'a OutputOptions,
    pub folder: OutFolder<'a>,
    pub templates: Templates,
}

impl<'a> Output<'a> {
    /// Finds a bad template or folder now, before Azure is kept busy.
    pub fn prepare(session: &'a Session, options: &'a OutputOptions) -> Result<Self> {
        Ok(Self {
            session,
            options,
            folder: OutFolder::create(options.out.as_deref())?,
            templates: Templates::load(options.report_templates.as_deref())?,
        })
    }

    pub fn whole_report(&self) -> String {
        match self.shown_path("report.html") {
            Some(path) => format!("in {}", quoted(path)),
            None => "in the run's log, and in the files that `--out` writes".to_owned(),
        }
    }

    fn shown_path(&self, name: &str) -> Option<String> {
        self.folder.shown_path(name, self.session.runner.workspace())
    }

    pub fn deliver(&self, report: &Report) -> Result<()> {
        let console = &self.session.console;
        match self.options.format.unwrap_or(Format::Text) {
            Format::Json => console.print_json(report)?,
            Format::Markdown => console.print(&self.templates.render(report, PRINTED_MARKDOWN_LIMIT)?)?,
            Format::Html => console.print(&html::render(report)?)?,
            Format::Text => {
                let mut text = Vec::new();
                terminal::write(report, &mut text)?;
                console.print(&String::from_utf8(text)?)?;
            }
        }
        self.folder.save("report.md", || self.templates.render(report, usize::MAX))?;
        self.folder.save("report.json", || Ok(serde_json::to_string_pretty(report)? + "\n"))?;
        self.folder.save("report.html", || html::render(report))?;
        self.session.runner.write_outputs(&self.outputs(report)?)
    }

    pub fn exit_code(&self, verdict: Verdict, report: &Report) -> u8 {
        match verdict {
            Verdict::Pass if self.options.detailed_exit_code && report.has_changes => exit_code::PASSED_WITH_CHANGES,
            Verdict::Pass => exit_code::PASSED,
            Verdict::Blocked => exit_code::FAILED,
            Verdict::Incomplete => exit_code::INCOMPLETE,
        }
    }

    /// The runner's summary and annotations. Failing to write them leaves the verdict as it is.
    pub fn show_in_runner(&self, report: &Report) {
        let runner = &self.session.runner;
        if let Some(Err(error)) =
            runner.summary_limit().map(|limit| runner.write_summary(&self.templates.render(report, limit)?))
        {
            self.session.warn(&error);
        }
        annotations::of(report).iter().for_each(|annotation| runner.annotate(annotation));
    }

    fn outputs(&self, report: &Report) -> Result<Vec<(&'static str, String)>> {
        let (counts, potential) = (report.counts, report.potential);
        let mut keys: Vec<&String> = report.stacks.iter().map(|stack| &stack.key).collect();
        keys.sort();
        let mut outputs = vec![
            ("verdict", report.verdict.to_owned()),
            ("has-changes", report.has_changes.to_string()),
            ("creates", (counts.create + potential.create).to_string()),
            ("modifies", (counts.modify + potential.modify).to_string()),
            ("deletes", report.gated_deletes.to_string()),
            ("detaches", (counts.detach + potential.detach).to_string()),
            ("stacks", serde_json::to_string(&keys)?),
        ];
        for (name, file) in
            [("report-markdown", "report.md"), ("report-json", "report.json"), ("report-html", "report.html")]
        {
            outputs.extend(self.shown_path(file).map(|path| (name, path)));
        }
        Ok(outputs)
    }
}
