//! What the checkout is compared with, and which files differ: from git where the clone allows, else from the host.

use anyhow::{Context, Result, anyhow};

use crate::{
    change::{ChangedFiles, Event},
    run::{Checkout, Session},
    runner::RunContext,
    select::Git,
    wording::{quoted, short_commit},
};

const BEHIND: &str = "This branch is behind its base, so whatever was merged since shows as deletes and reverts. Merge the base into it, or check out the merge commit.";

pub struct Comparison {
    /// The commit whose gate settings apply.
    pub base: Option<String>,
    /// The error says why the list may be incomplete.
    pub changed: Result<ChangedFiles>,
    pub notices: Vec<String>,
    pub problems: Vec<String>,
}

impl Comparison {
    /// For a run that selects its stacks by name and has no change to judge.
    pub fn none() -> Self {
        Self::new(None, Err(anyhow!("this run has no change to compare")))
    }

    fn new(base: Option<String>, changed: Result<ChangedFiles>) -> Self {
        Self { base, changed, notices: Vec::new(), problems: Vec::new() }
    }

    pub fn with_revision(checkout: &Checkout, revision: &str) -> Result<Self> {
        let git = checkout.git.as_ref().context("--base needs git, and a git repository")?;
        let tip = git
            .commit(revision)
            .with_context(|| format!("--base: this clone has no commit `{revision}`; fetch it first"))?;
        Ok(Self::with_working_tree(git, tip))
    }

    pub async fn of_event(session: &Session, checkout: &Checkout, context: &RunContext) -> Self {
        let git = checkout.git.as_ref();
        let between = async |base: &str, from_fork_point: bool| match git.filter(|git| git.commit(base).is_some()) {
            Some(git) => git.committed_changes(
                &git.merge_base(base, "HEAD").filter(|_| from_fork_point).unwrap_or(base.to_owned()),
            ),
            None => session.host(context.origin.as_ref())?.changed_files(&context.event).await,
        };
        match &context.event {
            Event::PullRequest { number, head, base } => {
                // This is the exact base, which the event's own may lag behind.
                let merged_onto = git.and_then(|git| git.base_of_test_merge(head));
                let told = base.as_ref().map(|base| git.and_then(|git| git.commit(base)).unwrap_or(base.clone()));
                let base = match merged_onto.clone().or(told) {
                    Some(base) => Ok(base),
                    None => {
                        async { anyhow::Ok(session.host(context.origin.as_ref())?.pull_request(*number).await?.base) }
                            .await
                    }
                };
                let mut comparison = match base {
                    Ok(base) => Self::new(Some(base.clone()), between(&base, true).await),
                    Err(error) => Self {
                        problems: vec![format!("The pull request's base commit can't be found: {error:#}")],
                        ..Self::none()
                    },
                };
                if let Some(git) = git.filter(|_| merged_onto.is_none()) {
                    comparison.check_checkout(git, head, context.commit.as_deref());
                }
                comparison
            }
            Event::MergeGroup { base, head, .. } => {
                let mut comparison = Self::new(Some(base.clone()), between(base, false).await);
                git.inspect(|git| comparison.check_checkout(git, head, None));
                comparison
            }
            Event::Push { before: Some(before), .. } => Self::new(Some(before.clone()), between(before, false).await),
            Event::Push { before: None, .. } | Event::Whole { .. } => Self::none(),
            Event::Local => match git.and_then(|git| Some((git, git.default_branch()?))) {
                Some((git, tip)) => Self::with_working_tree(git, tip),
                None => Self::new(
                    None,
                    Err(anyhow!("there is no default branch to compare with; name a commit with --base")),
                ),
            },
        }
    }

    /// Where the runner doesn't tell what a push changed, its last commit stands in for it.
    pub async fn before_deploy(session: &Session, checkout: &Checkout, context: &RunContext) -> Self {
        let parent = || checkout.git.as_ref().and_then(|git| Some((git, git.commit("HEAD^")?)));
        match matches!(context.event, Event::Push { before: None, .. }).then(parent).flatten() {
            Some((git, parent)) => Self::new(Some(parent.clone()), git.committed_changes(&parent)),
            None => Self::of_event(session, checkout, context).await,
        }
    }

    fn with_working_tree(git: &Git, tip: String) -> Self {
        let base = git.merge_base(&tip, "HEAD").unwrap_or(tip.clone());
        let notices = (base != tip).then(|| BEHIND.to_owned()).into_iter().collect();
        Self { notices, ..Self::new(Some(base.clone()), git.working_changes(&base)) }
    }

    /// A checkout without the change would be judged harmless.
    fn check_checkout(&mut self, git: &Git, head: &str, runners_commit: Option<&str>) {
        let checked_out = git.head.clone().unwrap_or_default();
        if Some(checked_out.as_str()) != runners_commit && git.merge_base(head, "HEAD").as_deref() != Some(head) {
            self.problems.push(format!(
                "The checkout is at {}, which does not contain the change's head, {}. Leave the checkout's `ref` at its default, or fetch more history.",
                quoted(short_commit(&checked_out)),
                quoted(short_commit(head))
            ));
        } else if self
            .base
            .as_ref()
            .is_some_and(|base| git.merge_base(base, "HEAD").is_some_and(|fork_point| fork_point != *base))
        {
            self.notices.push(BEHIND.to_owned());
        }
    }
}
