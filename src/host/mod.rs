//! Defines what we need from the host of the pull request, which is GitHub or Azure Repos.

mod azure_repos;
pub mod comment;
mod connection;
mod failure;
mod github;
pub mod label;

use anyhow::Result;
use async_trait::async_trait;
use jiff::Timestamp;

use self::failure::UnconfirmedWrite;
pub use self::{
    connection::{Connection, HostOptions},
    failure::Refused,
};
use crate::{
    change::{ChangedFiles, Event},
    gate::{Verdict, approval::Person},
    text::choice::use_value_names,
};

/// A service that hosts the repository. A parameter called `number` is the number of a pull request.
#[async_trait(?Send)]
pub trait Host {
    /// Returns the greatest length of a comment, in UTF-16 units.
    fn comment_limit(&self) -> usize;
    /// Returns a sentence that says how to approve on this host. The caller fills in its `{command}`.
    fn approval_instruction(&self) -> &'static str;

    async fn pull_request(&self, number: u64) -> Result<PullRequest>;
    /// Lists the files that the event changes. It fails when the list may be incomplete.
    async fn changed_files(&self, event: &Event) -> Result<ChangedFiles>;
    /// Reads a file. It returns `None` only when the commit exists and has no such file.
    async fn file_at(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>>;

    /// Lists our own comments that start with `marker`, oldest first.
    async fn own_comments(&self, number: u64, marker: &str) -> Result<Vec<Comment>>;
    /// Tries only once, as a second try could post twice. An [`UnconfirmedWrite`] means that it may have been posted.
    async fn create_comment(&self, number: u64, body: &str, status: ThreadStatus) -> Result<()>;
    /// Writes only what differs from `comment`.
    async fn update_comment(&self, number: u64, comment: &Comment, body: &str, status: ThreadStatus) -> Result<()>;
    async fn delete_comment(&self, number: u64, comment: &Comment) -> Result<()>;
    /// Shows the verdict beside the pull request's checks, on a host where the job's own result doesn't. It does
    /// nothing if the pull request has a newer commit.
    async fn set_status(&self, _number: u64, _status: &Status<'_>) -> Result<()> {
        Ok(())
    }

    async fn labels(&self, number: u64) -> Result<Vec<Label>>;
    async fn add_label(&self, number: u64, name: &str) -> Result<()>;
    async fn remove_label(&self, number: u64, label: &Label) -> Result<()>;

    /// Lists the comments and reviews that mention `text`, which must be in lower case.
    async fn statements(&self, number: u64, text: &str) -> Result<Vec<CommentOrReview>>;
    /// Whether the host's own rule lets this person approve.
    async fn may_approve(&self, number: u64, person: &Person) -> Result<bool>;
    /// Takes an entry from a list of approvers. It is false at once for one that is not written like a group of this
    /// host, and it fails with a [`Refused`] when the token can't see the group.
    async fn is_in_group(&self, entry: &str, person: &Person) -> Result<bool>;
    /// Whether a list of approvers in the config replaces that rule. Otherwise the list narrows it.
    fn approver_list_replaces_own_rule(&self) -> bool;
    async fn default_branch(&self) -> Result<String>;
    /// Whether `commit` is in the history of `descendant`. A commit counts as its own ancestor.
    async fn is_ancestor(&self, commit: &str, descendant: &str) -> Result<bool>;
    /// Lists the pull requests that were merged after `since`. Without a `branch`, those into any branch are listed.
    async fn merged_since(&self, branch: Option<&str>, since: Timestamp) -> Result<Vec<MergedPull>>;
    /// Lists the pull requests ahead of `number` in the branch's merge queue.
    async fn queued_ahead(&self, _branch: &str, _number: u64) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }
}

/// The access that a request needs. An error uses it to name the missing permission.
#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
}

pub struct PullRequest {
    pub head: String,
    pub base: String,
    pub author: Option<Person>,
}

#[derive(serde::Deserialize)]
pub struct Label {
    /// It is a number on GitHub, and a GUID in Azure Repos.
    id: serde_json::Value,
    pub name: String,
}

/// A comment that we posted.
pub struct Comment {
    pub id: u64,
    pub body: String,
    /// On a host that has threads, these are the id and the status of the thread that the comment starts.
    pub thread: Option<u64>,
    pub status: Option<ThreadStatus>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ThreadStatus {
    Active,
    Closed,
}
use_value_names!(ThreadStatus);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ThreadChoice {
    Auto,
    Active,
    Closed,
}
use_value_names!(ThreadChoice);

impl ThreadChoice {
    pub fn status(self, verdict: Verdict) -> ThreadStatus {
        match self {
            Self::Active => ThreadStatus::Active,
            Self::Closed => ThreadStatus::Closed,
            Self::Auto if verdict == Verdict::Pass => ThreadStatus::Closed,
            Self::Auto => ThreadStatus::Active,
        }
    }
}

/// The verdict as it is shown beside the pull request's checks.
pub struct Status<'a> {
    /// The head commit of the pull request that was judged.
    pub head: &'a str,
    pub key: &'a str,
    pub verdict: Verdict,
    pub description: &'a str,
    pub run_url: Option<&'a str>,
}

pub struct MergedPull {
    pub number: u64,
    pub time: Timestamp,
    /// The branch that it was merged into.
    pub branch: String,
    /// The commit that the merge made on that branch.
    pub commit: Option<String>,
    pub author: Option<Person>,
}

/// A comment or a review.
pub struct CommentOrReview {
    pub body: String,
    /// When it was first posted.
    pub time: Option<Timestamp>,
    /// This is the person who wrote it, or the reason why it can't count as anyone's approval.
    pub author: Result<Person, Disqualification>,
}

/// The reason why a comment or a review can't count as a person's approval.
#[derive(Debug, Clone, Copy)]
pub enum Disqualification {
    Edited,
    Withdrawn,
    NoPerson,
    OwnToken,
}

impl Disqualification {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Edited => "it was edited. Post a new one",
            Self::Withdrawn => "its review was dismissed, is pending or requests changes. Submit a new one",
            Self::NoPerson => "a bot, a service or a deleted account wrote it",
            Self::OwnToken => "its writer owns this run's token, so the pipeline could have written it",
        }
    }
}
