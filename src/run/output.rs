//! Where a report goes besides the pull request: standard output, files, and the runner's summary, annotations and outputs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Session;
use crate::{
    choice::choice,
    report::{Report, Templates, html, terminal},
    runner::Annotation,
    wording::{listed, quoted},
};

choice!(Format { Text = "text", Markdown = "markdown", Json = "json", Html = "html", });

/// Markdown on standard output fits a GitHub comment, which is where a script would send it.
const PRINTED_MARKDOWN_LIMIT: usize = 65_000;
/// Of each kind, which is all that runners show.
const ANNOTATIONS: usize = 10;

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
}

pub struct Output<'a> {
    session: &'a Session,
    options: &'a OutputOptions,
    pub templates: Templates,
}

impl<'a> Output<'a> {
    /// Finds a bad template or folder now, before Azure is kept busy.
    pub fn prepare(session: &'a Session, options: &'a OutputOptions) -> Result<Self> {
        options.out.as_deref().map(create_folder).transpose()?;
        Ok(Self { session, options, templates: Templates::load(options.report_templates.as_deref())? })
    }

    pub fn whole_report(&self) -> String {
        match &self.options.out {
            Some(out) => format!("in {}", quoted(self.shown_path(&out.join("report.html")))),
            None => "in the run's log, and in the files that `--out` writes".to_owned(),
        }
    }

    /// Writes a file below `--out`, if that is given.
    pub fn save(&self, name: &Path, content: impl FnOnce() -> Result<String>) -> Result<()> {
        let Some(path) = self.options.out.as_ref().map(|out| out.join(name)) else { return Ok(()) };
        let folder = path.parent().unwrap_or(Path::new("."));
        create_folder(folder)?;
        std::fs::write(&path, content()?).with_context(|| format!("cannot write {}", path.display()))?;
        give_to_owner_of(folder, &path);
        Ok(())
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
        self.save("report.md".as_ref(), || self.templates.render(report, usize::MAX))?;
        self.save("report.json".as_ref(), || Ok(serde_json::to_string_pretty(report)? + "\n"))?;
        self.save("report.html".as_ref(), || html::render(report))?;
        self.session.runner.write_outputs(&self.outputs(report)?)
    }

    /// The runner's summary and annotations. Failing to write them leaves the verdict as it is.
    pub fn show_in_runner(&self, report: &Report) {
        let runner = &self.session.runner;
        if let Some(Err(error)) =
            runner.summary_limit().map(|limit| runner.write_summary(&self.templates.render(report, limit)?))
        {
            self.session.warn(&error);
        }
        let (errors, warnings): (Vec<_>, Vec<_>) = annotations(report).partition(|annotation| annotation.is_error);
        errors
            .iter()
            .take(ANNOTATIONS)
            .chain(warnings.iter().take(ANNOTATIONS))
            .for_each(|annotation| runner.annotate(annotation));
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
            outputs.extend(self.options.out.as_ref().map(|out| (name, self.shown_path(&out.join(file)))));
        }
        Ok(outputs)
    }

    /// Relative to the workspace, since a container's own paths mean nothing to later steps.
    fn shown_path(&self, path: &Path) -> String {
        let in_workspace = || {
            let workspace = dunce::canonicalize(self.session.runner.workspace()?).ok()?;
            Some(dunce::canonicalize(path.parent()?).ok()?.strip_prefix(workspace).ok()?.join(path.file_name()?))
        };
        in_workspace().unwrap_or(path.to_owned()).to_string_lossy().replace('\\', "/")
    }
}

fn annotations(report: &Report) -> impl Iterator<Item = Annotation> {
    let problems = report.problems.iter().map(|problem| {
        let title = if problem.stacks.is_empty() {
            "Incomplete".to_owned()
        } else {
            format!("Not evaluated: {}", listed(&problem.stacks))
        };
        Annotation {
            is_error: true,
            title,
            message: problem.cause.clone(),
            place: problem.cause.lines().find_map(compiler_place),
        }
    });
    let findings =
        report.all_findings().filter(|finding| finding.level != "note" && !finding.approved).map(|finding| {
            Annotation {
                is_error: finding.level == "block",
                title: finding
                    .stack
                    .as_ref()
                    .map_or(finding.rule.to_owned(), |stack| format!("{} in {stack}", finding.rule)),
                message: finding.message.clone(),
                place: None,
            }
        });
    problems.chain(super::annotations::of_losses(report, ANNOTATIONS / 2)).chain(findings)
}

/// The file and line of `main.bicep:3:5: BCP057: …`.
fn compiler_place(line: &str) -> Option<(String, usize)> {
    let mut parts = line.split_once(": ")?.0.rsplitn(3, ':');
    parts.next()?.parse::<usize>().ok()?;
    let line = parts.next()?.parse().ok()?;
    Some((parts.next()?.to_owned(), line))
}

fn create_folder(folder: &Path) -> Result<()> {
    let missing: Vec<&Path> =
        folder.ancestors().take_while(|above| !above.as_os_str().is_empty() && !above.exists()).collect();
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    missing.into_iter().rev().for_each(|created| give_to_owner_of(&created.join(".."), created));
    Ok(())
}

/// A container runs as root, and files left to root break a self-hosted runner's next checkout. Anyone else may not, and need not.
fn give_to_owner_of(_folder: &Path, _path: &Path) {
    #[cfg(unix)]
    if let Ok(owner) = std::fs::metadata(_folder) {
        use std::os::unix::fs::MetadataExt;
        std::os::unix::fs::lchown(_path, Some(owner.uid()), Some(owner.gid())).ok();
    }
}
