//! Putting the report on the pull request. Nothing that goes wrong here changes the verdict.

use anyhow::Result;

use super::Session;
use crate::{
    change::Event,
    gate::{Verdict, approval::BlockedSet},
    host::{
        Status, ThreadChoice,
        comment::{Post, Posted},
    },
    report::{self, Report, Templates},
    runner::RunContext,
};

pub struct Publisher<'a> {
    pub session: &'a Session,
    pub context: &'a RunContext,
    pub key: &'a str,
    pub thread: ThreadChoice,
}

impl Publisher<'_> {
    pub async fn comment(&self, report: &Report, templates: &Templates, verdict: Verdict, sets: Vec<BlockedSet>) {
        let has_news = !report.stacks.is_empty()
            || verdict != Verdict::Pass
            || report.findings.iter().any(|finding| finding.level != "note");
        self.send(verdict, sets, has_news, &|limit| templates.render(report, limit)).await;
        self.set_status(verdict, &report.headline.replace('`', "")).await;
    }

    /// A run that fails outright must not leave the last run's verdict standing.
    pub async fn withdraw_verdict(&self, error: &anyhow::Error) {
        let markdown = report::failure_markdown(&self.session.redactor().error(error));
        self.send(Verdict::Incomplete, Vec::new(), false, &|_| Ok(markdown.clone())).await;
        self.set_status(Verdict::Incomplete, "The check could not run").await;
    }

    async fn set_status(&self, verdict: Verdict, description: &str) {
        let Event::PullRequest { number, head, .. } = &self.context.event else { return };
        // The attempt to comment has told why there is no host.
        let Ok(host) = self.session.host(self.context.origin.as_ref()) else { return };
        let status = Status { head, key: self.key, verdict, description, run_url: self.context.run_url.as_deref() };
        if let Err(error) = host.set_status(*number, &status).await {
            self.complain(
                "No status",
                error.context("the pull request's status could not be set, and the verdict stands"),
            );
        }
    }

    fn complain(&self, title: &str, error: anyhow::Error) {
        self.session.warn_prominently(title, &format!("{error:#}"));
    }

    async fn send(
        &self,
        verdict: Verdict,
        sets: Vec<BlockedSet>,
        worth_a_new_comment: bool,
        render: &dyn Fn(usize) -> Result<String>,
    ) {
        let Event::PullRequest { number, head, .. } = &self.context.event else { return };
        let posted = async {
            let host = self.session.host(self.context.origin.as_ref())?;
            let status = self.thread.status(verdict);
            Post { host, number: *number, head, key: self.key, status, sets, worth_a_new_comment }.send(render).await
        };
        match posted.await {
            Ok(Posted::Written) => self.session.console.progress("The pull request's comment is up to date"),
            Ok(Posted::HeadMoved) => {
                self.session.console.progress("The pull request has moved on, so its comment is left to the newer run")
            }
            Ok(Posted::NothingToSay) => {}
            Err(error) => {
                self.complain("No comment", error.context("the comment could not be posted, and the verdict stands"))
            }
        }
    }
}
