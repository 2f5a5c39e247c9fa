//! Implements [`Host`] for Azure Repos, on Azure DevOps Services and Server.

mod client;
mod errors;
mod files;
mod groups;
mod status;
mod wire;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use http::Method;
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::OnceCell;

use self::{client::Client, errors::require_success};
use super::{
    Access, Comment, CommentOrReview, Disqualification, Host, Label, MergedPull, PullRequest, Status, ThreadStatus,
};
use crate::{
    change::{AzureRepository, ChangedFiles, Event, branch_name},
    gate::approval::Person,
    http::{Http, PAGE_LIMIT},
    text::escape::percent_encoded,
};

const PULLS_PER_PAGE: usize = 100;

pub struct AzureRepos {
    client: Client,
    /// The pipeline's variables name this iteration of the pull request.
    iteration_from_runner: Option<u64>,
    judged_iteration: OnceCell<u64>,
    own_id: OnceCell<String>,
}

impl AzureRepos {
    pub fn new(origin: &AzureRepository, api_version: &str, http: &Http) -> Result<Self> {
        Ok(Self {
            client: Client::new(origin, api_version, http)?,
            iteration_from_runner: origin.iteration,
            judged_iteration: OnceCell::new(),
            own_id: OnceCell::new(),
        })
    }

    async fn owns_our_token(&self, identity: &wire::Identity) -> Result<bool> {
        let own_id = self.own_id.get_or_try_init(|| self.client.fetch_own_id()).await?;
        Ok(identity.id.eq_ignore_ascii_case(own_id))
    }

    /// Returns the iteration of the pull request that this run judges.
    async fn judged_iteration(&self, number: u64, head: &str) -> Result<u64> {
        self.judged_iteration.get_or_try_init(|| self.find_iteration(number, head)).await.copied()
    }

    /// Changing the target branch makes a new iteration with the same head. Of those with this head, the one that the
    /// runner names is taken, or else the newest.
    async fn find_iteration(&self, number: u64, head: &str) -> Result<u64> {
        let mut iterations: Vec<wire::Iteration> =
            self.client.list(&format!("pullRequests/{number}/iterations")).await?;
        iterations.retain(|iteration| iteration.has_head(head));

        if let Some(named) = self.iteration_from_runner
            && iterations.iter().any(|iteration| iteration.id == named)
        {
            return Ok(named);
        }
        let newest = iterations.iter().map(|iteration| iteration.id).max();
        newest.context("the pull request has no iteration for the commit that this run checks")
    }

    /// Lists the threads that are not deleted, oldest first.
    async fn threads(&self, number: u64) -> Result<Vec<wire::Thread>> {
        let mut threads: Vec<wire::Thread> = self.client.list(&format!("pullRequests/{number}/threads")).await?;
        threads.retain(|thread| !thread.is_deleted);
        threads.sort_by_key(|thread| thread.id);
        Ok(threads)
    }

    async fn set_thread_status(&self, number: u64, comment: &Comment, status: ThreadStatus) -> Result<()> {
        if comment.status == Some(status) {
            return Ok(());
        }
        self.client.patch(&thread_path(number, comment)?, &json!({ "status": status })).await
    }

    /// Returns the person whose approval a comment can count as, or the reason why it can't count.
    async fn approver_of(&self, comment: &wire::Comment) -> Result<Result<Person, Disqualification>> {
        let Some(author) = comment.human_author() else { return Ok(Err(Disqualification::NoPerson)) };
        if self.owns_our_token(author).await? {
            return Ok(Err(Disqualification::OwnToken));
        }
        if comment.is_edited() {
            return Ok(Err(Disqualification::Edited));
        }
        Ok(Ok(author.person()))
    }

    /// Lists all pull requests that match the search criteria in `query`.
    async fn search_pull_requests(&self, query: &str) -> Result<Vec<wire::ClosedPull>> {
        let mut pulls = Vec::new();
        for _ in 0..PAGE_LIMIT {
            let path = format!("pullRequests?{query}&$top={PULLS_PER_PAGE}&$skip={}", pulls.len());
            let page = self.client.list(&path).await?;
            if page.is_empty() {
                return Ok(pulls);
            }
            pulls.extend(page);
        }
        bail!("Azure DevOps's list of pull requests has more than the limit of {PAGE_LIMIT} pages")
    }
}

#[async_trait(?Send)]
impl Host for AzureRepos {
    fn comment_limit(&self) -> usize {
        150_000
    }

    fn approval_instruction(&self) -> &'static str {
        "If this is intended, an approver can comment `{command}` on a line of its own, and then queue this check again."
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let pull: wire::Pull = self.client.get(&format!("pullRequests/{number}")).await?;
        Ok(PullRequest {
            head: pull.last_merge_source_commit.commit_id,
            base: pull.last_merge_target_commit.commit_id,
            author: Some(pull.created_by.person()),
        })
    }

    async fn changed_files(&self, event: &Event) -> Result<ChangedFiles> {
        match event {
            Event::PullRequest { number, head, .. } => self.files_of_pull_request(*number, head).await,
            _ => bail!("this run has no earlier commit to compare with"),
        }
    }

    async fn file_at(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        self.read_file(commit, path).await
    }

    async fn own_comments(&self, number: u64, marker: &str) -> Result<Vec<Comment>> {
        let mut ours = Vec::new();
        for thread in self.threads(number).await? {
            // Our comment always starts its thread.
            let Some(first) = thread.comments.iter().min_by_key(|comment| comment.id) else { continue };
            if let Some(body) = first.text()
                && body.starts_with(marker)
                && let Some(author) = &first.author
                && self.owns_our_token(author).await?
            {
                ours.push(Comment {
                    id: first.id,
                    body: body.to_owned(),
                    thread: Some(thread.id),
                    status: thread.status(),
                });
            }
        }
        Ok(ours)
    }

    async fn create_comment(&self, number: u64, body: &str, status: ThreadStatus) -> Result<()> {
        let comment = json!({ "parentCommentId": 0, "content": body, "commentType": "text" });
        let thread = json!({ "comments": [comment], "status": status });
        self.client.post_once(&format!("pullRequests/{number}/threads"), &thread).await
    }

    async fn update_comment(&self, number: u64, comment: &Comment, body: &str, status: ThreadStatus) -> Result<()> {
        if comment.body != body {
            self.client.patch(&comment_path(number, comment)?, &json!({ "content": body })).await?;
        }
        self.set_thread_status(number, comment, status).await
    }

    async fn delete_comment(&self, number: u64, comment: &Comment) -> Result<()> {
        // A thread with replies outlives its first comment, and an active one may hold up the merge.
        self.set_thread_status(number, comment, ThreadStatus::Closed).await?;
        self.client.delete(&comment_path(number, comment)?).await
    }

    async fn labels(&self, number: u64) -> Result<Vec<Label>> {
        self.client.list(&format!("pullRequests/{number}/labels")).await
    }

    /// Adding a label twice does no harm.
    async fn add_label(&self, number: u64, name: &str) -> Result<()> {
        let (path, body) = (format!("pullRequests/{number}/labels"), json!({ "name": name }));
        require_success(self.client.send(Method::POST, &path, Some(&body)).await?, Access::Write).map(drop)
    }

    /// The label is named by its id, because the server refuses a colon in a path.
    async fn remove_label(&self, number: u64, label: &Label) -> Result<()> {
        let id = label.id.as_str().context("Azure DevOps listed a label without an id")?;
        self.client.delete(&format!("pullRequests/{number}/labels/{}", percent_encoded(id))).await
    }

    async fn is_in_group(&self, entry: &str, person: &Person) -> Result<bool> {
        // On a server, a person's sign-in name has a backslash too, but no brackets.
        if entry.starts_with('[') && entry.contains("]\\") { self.is_member(entry, person).await } else { Ok(false) }
    }

    async fn set_status(&self, number: u64, status: &Status<'_>) -> Result<()> {
        if self.pull_request(number).await?.head != status.head {
            return Ok(());
        }
        self.post_status(number, status).await
    }

    async fn statements(&self, number: u64, text: &str) -> Result<Vec<CommentOrReview>> {
        let mut statements = Vec::new();
        for thread in self.threads(number).await? {
            for comment in &thread.comments {
                if let Some(body) = comment.text()
                    && body.to_lowercase().contains(text)
                {
                    let author = self.approver_of(comment).await?;
                    statements.push(CommentOrReview { body: body.to_owned(), time: comment.published(), author });
                }
            }
        }
        Ok(statements)
    }

    /// An author can make anyone a required reviewer, so being one proves nothing when the config has a list.
    fn approver_list_replaces_own_rule(&self) -> bool {
        true
    }

    /// A person may approve who is a required reviewer, or whose vote counted for a group that is one.
    async fn may_approve(&self, number: u64, person: &Person) -> Result<bool> {
        let reviewers: Vec<wire::Reviewer> = self.client.list(&format!("pullRequests/{number}/reviewers")).await?;
        let Some(reviewer) = find_reviewer(&reviewers, &person.id) else { return Ok(false) };
        if reviewer.is_required {
            return Ok(true);
        }

        for group in reviewer.voted_for.as_deref().unwrap_or_default() {
            if find_reviewer(&reviewers, &group.id).is_some_and(|group| group.is_required) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn default_branch(&self) -> Result<String> {
        let repository: wire::Repository = self.client.get("").await?;
        Ok(branch_name(&repository.default_branch))
    }

    async fn is_ancestor(&self, commit: &str, descendant: &str) -> Result<bool> {
        let path =
            format!("commits/{}/mergebases?otherCommitId={}", percent_encoded(descendant), percent_encoded(commit));
        let merge_bases: Vec<wire::Commit> = self.client.list(&path).await?;
        Ok(merge_bases.iter().any(|base| base.commit_id == commit))
    }

    async fn merged_since(&self, branch: Option<&str>, since: Timestamp) -> Result<Vec<MergedPull>> {
        let mut criteria = vec![
            search_criterion("status", "completed"),
            search_criterion("queryTimeRangeType", "closed"),
            search_criterion("minTime", &format!("{since:.0}")),
        ];
        if let Some(branch) = branch {
            criteria.push(search_criterion("targetRefName", &format!("refs/heads/{branch}")));
        }
        let pulls = self.search_pull_requests(&criteria.join("&")).await?;

        // The time is checked again here, because older servers ignore the time range.
        Ok(pulls.iter().filter_map(wire::ClosedPull::merged).filter(|pull| pull.time > since).collect())
    }
}

fn thread_path(number: u64, comment: &Comment) -> Result<String> {
    let thread = comment.thread.context("the comment is in no thread")?;
    Ok(format!("pullRequests/{number}/threads/{thread}"))
}

fn comment_path(number: u64, comment: &Comment) -> Result<String> {
    Ok(format!("{}/comments/{}", thread_path(number, comment)?, comment.id))
}

fn find_reviewer<'a>(reviewers: &'a [wire::Reviewer], id: &str) -> Option<&'a wire::Reviewer> {
    reviewers.iter().find(|reviewer| reviewer.id.eq_ignore_ascii_case(id))
}

fn search_criterion(name: &str, value: &str) -> String {
    format!("searchCriteria.{name}={}", percent_encoded(value))
}
