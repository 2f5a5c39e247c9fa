//! Implements [`Host`] for GitHub and GitHub Enterprise Server.

mod client;
mod errors;
mod files;
mod graphql;
mod teams;
mod wire;

use anyhow::{Result, bail};
use async_trait::async_trait;
use http::{Method, StatusCode};
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::OnceCell;

use self::{client::Client, errors::require_success};
use super::{Access, Comment, CommentOrReview, Disqualification, Host, Label, MergedPull, PullRequest, ThreadStatus};
use crate::{
    change::{ChangedFiles, Event},
    gate::approval::Person,
    http::Http,
    text::escape::{percent_encoded, percent_encoded_path},
};

pub struct GitHub {
    client: Client,
    /// The name has the form `owner/name`.
    repository: String,
    own_login: OnceCell<String>,
}

impl GitHub {
    pub fn new(api: &str, graphql: &str, repository: &str, token: &str, http: &Http) -> Result<Self> {
        Ok(Self {
            client: Client::new(api, graphql, token, http)?,
            repository: repository.to_owned(),
            own_login: OnceCell::new(),
        })
    }

    fn repository_path(&self) -> String {
        format!("/repos/{}", percent_encoded_path(&self.repository))
    }

    /// Returns the path of something below the repository in the REST API.
    fn path(&self, relative: &str) -> String {
        format!("{}/{relative}", self.repository_path())
    }

    fn comparison_path(&self, base: &str, head: &str) -> String {
        self.path(&format!("compare/{}...{}", percent_encoded(base), percent_encoded(head)))
    }

    fn comments_path(&self, number: u64) -> String {
        self.path(&format!("issues/{number}/comments"))
    }

    fn comment_path(&self, comment: &Comment) -> String {
        self.path(&format!("issues/comments/{}", comment.id))
    }

    async fn comments(&self, number: u64) -> Result<Vec<wire::Comment>> {
        self.client.list(&self.comments_path(number)).await
    }

    async fn owns_our_token(&self, user: &wire::User) -> Result<bool> {
        let own_login = self.own_login.get_or_try_init(|| self.fetch_own_login()).await?;
        Ok(user.login.eq_ignore_ascii_case(own_login))
    }

    async fn comments_that_mention(&self, number: u64, text: &str) -> Result<Vec<CommentOrReview>> {
        let mut statements = Vec::new();
        for comment in self.comments(number).await? {
            let Some(body) = body_if_it_mentions(comment.body.as_deref(), text) else { continue };
            let author =
                if comment.is_edited() { Err(Disqualification::Edited) } else { human_author(comment.user.as_ref()) };
            statements.push(CommentOrReview { body, time: Some(comment.created_at), author });
        }
        Ok(statements)
    }

    async fn reviews_that_mention(&self, number: u64, text: &str) -> Result<Vec<CommentOrReview>> {
        let reviews: Vec<wire::Review> = self.client.list(&self.path(&format!("pulls/{number}/reviews"))).await?;

        let mut statements = Vec::new();
        for review in reviews {
            let Some(body) = body_if_it_mentions(review.body.as_deref(), text) else { continue };
            let author = if !review.approves_or_comments() {
                Err(Disqualification::Withdrawn)
            } else if self.is_unedited(&review).await? {
                human_author(review.user.as_ref())
            } else {
                Err(Disqualification::Edited)
            };
            statements.push(CommentOrReview { body, time: review.submitted_at, author });
        }
        Ok(statements)
    }
}

#[async_trait(?Send)]
impl Host for GitHub {
    fn comment_limit(&self) -> usize {
        65_536
    }

    fn approval_instruction(&self) -> &'static str {
        "If this is intended, another maintainer can submit a review with this on a line of its own: `{command}`"
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let pull: wire::Pull = self.client.get(&self.path(&format!("pulls/{number}"))).await?;
        Ok(PullRequest { head: pull.head.sha, base: pull.base.sha, author: pull.user.as_ref().map(wire::User::person) })
    }

    async fn changed_files(&self, event: &Event) -> Result<ChangedFiles> {
        match event {
            Event::PullRequest { number, head, .. } => self.files_of_pull_request(*number, head).await,
            Event::MergeGroup { base, head, .. } => self.files_between(base, head).await,
            Event::Push { before: Some(before), after, .. } => self.files_between(before, after).await,
            _ => bail!("this run has no earlier commit to compare with"),
        }
    }

    async fn file_at(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        self.read_file(commit, path).await
    }

    async fn own_comments(&self, number: u64, marker: &str) -> Result<Vec<Comment>> {
        let mut ours = Vec::new();
        for comment in self.comments(number).await? {
            if let Some(body) = comment.body
                && body.starts_with(marker)
                && let Some(user) = &comment.user
                && self.owns_our_token(user).await?
            {
                ours.push(Comment { id: comment.id, body, thread: None, status: None });
            }
        }
        Ok(ours)
    }

    async fn create_comment(&self, number: u64, body: &str, _status: ThreadStatus) -> Result<()> {
        self.client.post_once(&self.comments_path(number), &json!({ "body": body })).await
    }

    async fn update_comment(&self, _number: u64, comment: &Comment, body: &str, _status: ThreadStatus) -> Result<()> {
        if comment.body == body {
            return Ok(());
        }
        self.client.patch(&self.comment_path(comment), &json!({ "body": body })).await
    }

    async fn delete_comment(&self, _number: u64, comment: &Comment) -> Result<()> {
        self.client.delete(&self.comment_path(comment)).await
    }

    async fn labels(&self, number: u64) -> Result<Vec<Label>> {
        self.client.list(&self.path(&format!("issues/{number}/labels"))).await
    }

    /// GitHub creates a label that the repository lacks, and adding one twice does no harm.
    async fn add_label(&self, number: u64, name: &str) -> Result<()> {
        let (path, body) = (self.path(&format!("issues/{number}/labels")), json!({ "labels": [name] }));
        require_success(self.client.send(Method::POST, &path, Some(&body)).await?, Access::Write).map(drop)
    }

    async fn remove_label(&self, number: u64, label: &Label) -> Result<()> {
        self.client.delete(&self.path(&format!("issues/{number}/labels/{}", percent_encoded(&label.name)))).await
    }

    async fn is_in_group(&self, entry: &str, person: &Person) -> Result<bool> {
        match entry.trim_start_matches('@').split_once('/') {
            Some((organization, team)) => self.is_in_team(organization, team, &person.name).await,
            None => Ok(false),
        }
    }

    async fn statements(&self, number: u64, text: &str) -> Result<Vec<CommentOrReview>> {
        let mut statements = self.comments_that_mention(number, text).await?;
        statements.extend(self.reviews_that_mention(number, text).await?);
        Ok(statements)
    }

    fn approver_list_replaces_own_rule(&self) -> bool {
        false
    }

    /// Anyone with write access to the repository may approve.
    async fn may_approve(&self, _number: u64, person: &Person) -> Result<bool> {
        let path = self.path(&format!("collaborators/{}/permission", percent_encoded(&person.name)));
        let reply = self.client.send(Method::GET, &path, None).await?;
        if reply.status == StatusCode::NOT_FOUND {
            return Ok(false);
        }

        let permission: wire::Permission = require_success(reply, Access::Read)?.json()?;
        Ok(permission.includes_write())
    }

    async fn default_branch(&self) -> Result<String> {
        let repository: wire::Repository = self.client.get(self.repository_path().trim_end_matches('/')).await?;
        Ok(repository.default_branch)
    }

    async fn is_ancestor(&self, commit: &str, descendant: &str) -> Result<bool> {
        let reply = self.client.send(Method::GET, &self.comparison_path(commit, descendant), None).await?;
        // GitHub answers 404 for commits that share no history.
        if reply.status == StatusCode::NOT_FOUND {
            return Ok(false);
        }

        let comparison: wire::Comparison = require_success(reply, Access::Read)?.json()?;
        Ok(comparison.only_adds_commits())
    }

    async fn merged_since(&self, branch: Option<&str>, since: Timestamp) -> Result<Vec<MergedPull>> {
        let mut path = self.path("pulls?state=closed&sort=updated&direction=desc");
        if let Some(branch) = branch {
            path += &format!("&base={}", percent_encoded(branch));
        }

        // GitHub can't sort by the time of the merge. But a merge is an update, so the pull requests that were last
        // updated before `since` were not merged after it.
        let pulls = self.client.list_until(&path, |pull: &wire::Pull| pull.is_unchanged_since(since)).await?;
        Ok(pulls.into_iter().filter_map(wire::Pull::merged).filter(|pull| pull.time > since).collect())
    }

    async fn queued_ahead(&self, branch: &str, number: u64) -> Result<Vec<u64>> {
        let queue = self.merge_queue(branch).await?;
        let Some(own) = queue.iter().find(|entry| entry.pull_request == number) else { return Ok(Vec::new()) };
        Ok(queue.iter().filter(|entry| entry.position < own.position).map(|entry| entry.pull_request).collect())
    }
}

fn body_if_it_mentions(body: Option<&str>, text: &str) -> Option<String> {
    let body = body?;
    if body.to_lowercase().contains(text) { Some(body.to_owned()) } else { None }
}

/// GitHub gives no user for a deleted account.
fn human_author(user: Option<&wire::User>) -> Result<Person, Disqualification> {
    match user {
        Some(user) if !user.is_bot() => Ok(user.person()),
        _ => Err(Disqualification::NoPerson),
    }
}
