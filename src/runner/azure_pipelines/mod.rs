//! Implements [`Runner`] for Azure Pipelines, with its logging commands, output variables and summary tab.

mod context;

use std::{path::Path, rc::Rc};

use anyhow::{Context, Result};

use super::{Console, RunContext, Runner, console::without_runner_commands, line_urls, matrix::MatrixShape};
use crate::{report::formats::annotations::Annotation, system::env::Env, text::wording::shortened};

/// Azure Pipelines documents no limit for a summary, so we use the limit of a comment.
const SUMMARY_LIMIT: usize = 150_000;
const LONGEST_ANNOTATION: usize = 4000;

pub struct AzurePipelines {
    pub env: Rc<Env>,
    pub console: Rc<Console>,
}

impl AzurePipelines {
    /// Writes a logging command, which has the form `##vso[task.NAME key=value;]DATA`.
    fn command(&self, name: &str, properties: &[(&str, &str)], data: &str) {
        let mut head = format!("task.{name} ");
        for (key, value) in properties {
            head += &format!("{key}={};", escaped_property(value));
        }
        self.console.command(&format!("##vso[{}]{}", head.trim_end(), escaped_data(data)));
    }
}

impl Runner for AzurePipelines {
    fn context(&self) -> Result<RunContext> {
        context::read(&self.env)
    }

    fn sign_in_advice(&self) -> &'static str {
        "Give the task's or the template's `serviceConnection` the name of an Azure Resource Manager service connection. The template needs one that uses workload identity federation."
    }

    fn mask(&self, secret: &str) {
        self.command("setsecret", &[], secret);
    }

    fn annotate(&self, annotation: &Annotation) {
        let level = if annotation.is_error { "error" } else { "warning" };
        let text = shortened(&format!("{}: {}", annotation.title, annotation.message), LONGEST_ANNOTATION);
        let text = without_runner_commands(&text);

        match &annotation.place {
            Some(place) => {
                let file = without_runner_commands(&place.file);
                let line = place.line.to_string();
                self.command("logissue", &[("type", level), ("sourcepath", &file), ("linenumber", &line)], &text);
            }
            None => self.command("logissue", &[("type", level)], &text),
        }
    }

    fn line_url(&self, commit: &str, path: &str, line: usize) -> Option<String> {
        let page = line_urls::repository_page(self.env.get("BUILD_REPOSITORY_URI")?)?;
        match self.env.get("BUILD_REPOSITORY_PROVIDER")? {
            "TfsGit" => Some(line_urls::azure_repos_line(&page, commit, path, line)),
            "GitHub" | "GitHubEnterprise" => {
                Some(line_urls::github_line(page.trim_end_matches(".git"), commit, path, line))
            }
            _ => None,
        }
    }

    fn summary_limit(&self) -> Option<usize> {
        Some(SUMMARY_LIMIT)
    }

    /// The agent reads the file later and from outside the container. So the file is never deleted, and it is in a
    /// folder that the container shares with the agent.
    fn write_summary(&self, markdown: &str) -> Result<()> {
        let temp = required_variable(&self.env, "AGENT_TEMPDIRECTORY").context("cannot write the summary")?;
        let folder = std::path::absolute(Path::new(temp).join(uuid::Uuid::new_v4().to_string()))?;
        let file = folder.join("whatif-gate.md");
        std::fs::create_dir(&folder)
            .and_then(|()| std::fs::write(&file, markdown))
            .context("cannot write the summary to AGENT_TEMPDIRECTORY")?;

        self.command("uploadsummary", &[], &file.to_string_lossy());
        Ok(())
    }

    fn write_outputs(&self, outputs: &[(&str, String)]) -> Result<()> {
        for (name, value) in outputs {
            self.command("setvariable", &[("variable", &camel_case(name)), ("isoutput", "true")], value);
        }
        Ok(())
    }

    fn matrix_shape(&self) -> MatrixShape {
        MatrixShape::Keyed
    }

    fn workspace(&self) -> Option<&str> {
        self.env.get("SYSTEM_DEFAULTWORKINGDIRECTORY")
    }
}

fn required_variable<'a>(env: &'a Env, name: &str) -> Result<&'a str> {
    env.expanded(name)?.with_context(|| {
        format!("{name} is not set; the agent sets it, so pass it on if a script starts the container")
    })
}

/// Turns `an-output` into `anOutput`, because a variable's name may hold only letters, digits, `.` and `_`.
fn camel_case(name: &str) -> String {
    let mut words = name.split('-');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        if let Some((initial, rest)) = word.split_at_checked(1) {
            joined += &initial.to_uppercase();
            joined += rest;
        }
    }
    joined
}

fn escaped_property(text: &str) -> String {
    escaped_data(text).replace(';', "%3B").replace(']', "%5D")
}

fn escaped_data(text: &str) -> String {
    text.replace('%', "%AZP25").replace('\r', "%0D").replace('\n', "%0A")
}
