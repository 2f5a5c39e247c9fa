//! Puts the report on the pull request. Nothing that goes wrong here changes the verdict.

use anyhow::Result;

use crate::{
    change::Event,
    commands::Session,
    gate::{Level, Verdict, approval::BlockedSet},
    host::{
        self, Status, ThreadChoice,
        comment::{Post, Posted},
        label,
    },
    report::{
        Report,
        formats::markdown::{self, Templates},
    },
    runner::RunContext,
};

pub struct Publisher<'a> {
    pub session: &'a Session,
    pub context: &'a RunContext,
    pub host: &'a host::Connection,
    pub comment_key: &'a str,
    pub thread_choice: ThreadChoice,
    pub sets_label: bool,
}

impl Publisher<'_> {
    /// The comment carries `sets`, so that a later run knows what each approval code stands for.
    pub async fn publish(&self, report: &Report, templates: &Templates, sets: Vec<BlockedSet>) {
        let has_news = !report.stacks.is_empty()
            || report.verdict != Verdict::Pass
            || report.findings.iter().any(|finding| finding.level != Level::Note);
        self.write_comment(report.verdict, sets, has_news, &|limit| templates.render(report, limit)).await;
        self.set_status(report.verdict, &report.headline.replace('`', "")).await;
        let outcome = match report.verdict {
            Verdict::Pass if report.approval.is_some() => label::Outcome::Approved,
            Verdict::Pass => label::Outcome::Passed,
            Verdict::Blocked => label::Outcome::Blocked,
            Verdict::Incomplete => label::Outcome::Incomplete,
        };
        self.set_label(has_news.then_some(outcome)).await;
    }

    /// A run that fails outright must not leave the last run's verdict standing.
    pub async fn withdraw_verdict(&self, error: &anyhow::Error) {
        let text = markdown::of_failure(&self.session.secrets.redact_error(error));
        self.write_comment(Verdict::Incomplete, Vec::new(), false, &|_| Ok(text.clone())).await;
        self.set_status(Verdict::Incomplete, "The check could not run").await;
        self.set_label(Some(label::Outcome::Incomplete)).await;
    }

    async fn set_label(&self, outcome: Option<label::Outcome>) {
        let Event::PullRequest { number, head, .. } = &self.context.event else { return };
        let Some(host) = self.host.host().ok().filter(|_| self.sets_label) else { return };
        let set = async {
            // The newer run's label must not be replaced by this one's.
            if host.pull_request(*number).await?.head != *head {
                return Ok(());
            }
            label::set(host, *number, self.comment_key, outcome).await
        };
        if let Err(error) = set.await {
            let message = format!("the pull request's label could not be set, and the verdict stands: {error:#}");
            self.session.warn_prominently("No label", &message);
        }
    }

    async fn write_comment(
        &self,
        verdict: Verdict,
        sets: Vec<BlockedSet>,
        worth_a_new_comment: bool,
        render: &dyn Fn(usize) -> Result<String>,
    ) {
        let Event::PullRequest { number, head, .. } = &self.context.event else { return };
        let post = async {
            let status = self.thread_choice.status(verdict);
            let host = self.host.host()?;
            Post { host, number: *number, head, key: self.comment_key, status, sets, worth_a_new_comment }
                .send(render)
                .await
        };
        let console = &self.session.console;
        match post.await {
            Ok(Posted::Written) => console.progress("The pull request's comment is up to date"),
            Ok(Posted::WrittenButDuplicateRemains(error)) => {
                self.session.warn(&error.context("the comment is up to date, but a second one could not be deleted"));
            }
            Ok(Posted::HeadMoved) => {
                console.progress("The pull request has moved on, so its comment is left to the newer run");
            }
            Ok(Posted::NothingToSay) => {}
            Err(error) => {
                let message = format!("the comment could not be posted, and the verdict stands: {error:#}");
                self.session.warn_prominently("No comment", &message);
            }
        }
    }

    async fn set_status(&self, verdict: Verdict, description: &str) {
        let Event::PullRequest { number, head, .. } = &self.context.event else { return };
        // The attempt to comment has already told why there is no host.
        let Ok(host) = self.host.host() else { return };
        let run_url = self.context.run_url.as_deref();
        let status = Status { head, key: self.comment_key, verdict, description, run_url };
        if let Err(error) = host.set_status(*number, &status).await {
            let message = format!("the pull request's status could not be set, and the verdict stands: {error:#}");
            self.session.warn_prominently("No status", &message);
        }
    }
}
