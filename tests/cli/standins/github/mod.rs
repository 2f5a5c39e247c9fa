//! GitHub's REST and GraphQL APIs for one repository, and the Actions OIDC endpoint.

mod conversation;
mod files;
mod graphql;
mod routes;

use std::{
    collections::BTreeMap,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
};

use serde_json::{Value, json};

use super::{merged, message::Reply, server::Server, text};

pub const REPOSITORY: &str = "contoso/shop";
/// The workflow's app token. It acts as `BOT`.
pub const TOKEN: &str = "made-up-github-token";
/// The same, as a fork's run gets it.
pub const READ_ONLY_TOKEN: &str = "made-up-read-only-token";
pub const OIDC_REQUEST_TOKEN: &str = "made-up-oidc-request-token";
pub const OIDC_ISSUER: &str = "https://token.actions.githubusercontent.com";
pub const OIDC_SUBJECT: &str = "repo:contoso/shop:pull_request";
pub const BOT: &str = "github-actions[bot]";
/// Opens every pull request, unless a test edits it.
pub const AUTHOR: &str = "author";
/// A deleted account: its comments and reviews have a null `user`.
pub const GHOST: &str = "ghost";
const USER_TOKEN_PREFIX: &str = "made-up-token-of-";

/// A personal access token that acts as `login`.
pub fn user_token(login: &str) -> String {
    format!("{USER_TOKEN_PREFIX}{login}")
}

/// An error in GitHub's shape.
pub fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &error_body(status, message))
}

fn error_body(status: u16, message: &str) -> Value {
    json!({ "message": message, "documentation_url": "https://docs.github.com/rest", "status": status.to_string() })
}

fn not_found() -> Reply {
    error(404, "Not Found")
}

fn user(login: &str) -> Value {
    let id = login.bytes().fold(0u32, |id, byte| id.wrapping_mul(31).wrapping_add(byte.into()));
    match login {
        GHOST => Value::Null,
        _ => {
            json!({ "login": login, "id": id, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })
        }
    }
}

#[derive(Default)]
struct State {
    git: PathBuf,
    /// `/api/v3` on Enterprise Server.
    prefix: &'static str,
    pulls: BTreeMap<u64, Value>,
    comments: Vec<conversation::Post>,
    reviews: Vec<conversation::Post>,
    roles: BTreeMap<String, String>,
    labels: BTreeMap<u64, Vec<String>>,
    /// The keys are written as `org/team`, and each member has the state of their membership.
    teams: BTreeMap<String, BTreeMap<String, String>>,
    merge_queues: BTreeMap<String, Vec<u64>>,
    oidc_subject: String,
    page_size: Option<usize>,
    clock: i64,
    last_id: u64,
}

impl State {
    /// Each event gets a second of its own, so that times give their order.
    fn tick(&mut self) -> String {
        self.clock = jiff::Timestamp::now().as_second().max(self.clock + 1);
        jiff::Timestamp::from_second(self.clock).unwrap().to_string()
    }

    fn pull(&self, number: &str) -> Result<(u64, &Value), Reply> {
        let found = number.parse().ok().and_then(|number| self.pulls.get_key_value(&number));
        found.map(|(number, pull)| (*number, pull)).ok_or_else(not_found)
    }
}

/// Clones share the server, so that a hook can act as someone else in mid-run.
#[derive(Clone)]
pub struct GitHub {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Deref for GitHub {
    type Target = Server;
    fn deref(&self) -> &Server {
        &self.server
    }
}

impl GitHub {
    /// Answers for files and commits from the git repository in `folder`.
    pub fn start(folder: impl AsRef<Path>) -> Self {
        Self::listen(folder.as_ref(), "")
    }

    /// With Enterprise Server's addresses.
    pub fn start_enterprise(folder: impl AsRef<Path>) -> Self {
        Self::listen(folder.as_ref(), "/api/v3")
    }

    fn listen(folder: &Path, prefix: &'static str) -> Self {
        let state = State { git: folder.into(), prefix, oidc_subject: OIDC_SUBJECT.into(), ..State::default() };
        let state = Arc::new(Mutex::new(state));
        let serving = state.clone();
        let fault_body =
            |status| error_body(status, if status < 500 { "API rate limit exceeded" } else { "Server Error" });
        let server = Server::start_with(false, fault_body, move |request| {
            routes::answer(&mut serving.lock().unwrap(), request).unwrap_or_else(|refusal| refusal)
        });
        Self { server: server.into(), state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn api_url(&self) -> String {
        format!("{}{}", self.url(), self.state().prefix)
    }

    pub fn graphql_url(&self) -> String {
        format!("{}/graphql", self.api_url().trim_end_matches("/v3"))
    }

    /// The value of `ACTIONS_ID_TOKEN_REQUEST_URL`.
    pub fn oidc_url(&self) -> String {
        format!("{}/idtoken?api-version=2.0", self.url())
    }

    /// Caps every page, so that a few entries are enough to need several.
    pub fn set_page_size(&self, size: usize) {
        self.state().page_size = Some(size);
    }

    /// `role` is `admin`, `maintain`, `write`, `triage`, `read` or `none`. Everyone starts with `read`.
    pub fn grant(&self, login: &str, role: &str) {
        self.state().roles.insert(login.to_lowercase(), role.into());
    }

    pub fn add_to_team(&self, team: &str, login: &str, state: &str) {
        self.state().teams.entry(team.into()).or_default().insert(login.into(), state.into());
    }

    pub fn labels(&self, pull: u64) -> Vec<String> {
        self.state().labels.get(&pull).cloned().unwrap_or_default()
    }

    pub fn add_label(&self, pull: u64, name: &str) {
        self.state().labels.entry(pull).or_default().push(name.into());
    }

    pub fn set_merge_queue(&self, branch: &str, pulls: &[u64]) {
        self.state().merge_queues.insert(branch.into(), pulls.into());
    }

    /// Opens a pull request, or moves an open one. Each side is a branch's name and its commit.
    pub fn open_pull(&self, number: u64, base: (&str, &str), head: (&str, &str)) {
        let side = |(name, sha)| json!({ "ref": name, "sha": sha, "repo": { "full_name": REPOSITORY, "fork": false } });
        let mut state = self.state();
        let changed = files::changed(&state, base.1, head.1).map_or(0, |(_, files)| files.len());
        let moved =
            json!({ "base": side(base), "head": side(head), "changed_files": changed, "updated_at": state.tick() });
        let new = json!({ "number": number, "state": "open", "user": user(AUTHOR), "merged_at": null, "merge_commit_sha": null });
        let pull = state.pulls.remove(&number).unwrap_or(new);
        state.pulls.insert(number, merged(pull, &moved));
    }

    /// Closes a pull request as merged at an RFC 3339 time.
    pub fn merge_pull(&self, number: u64, time: &str) {
        let closed = json!({ "state": "closed", "merged_at": time, "updated_at": time });
        self.edit_pull(number, |pull| *pull = merged(pull.take(), &closed));
    }

    pub fn edit_pull(&self, number: u64, edit: impl FnOnce(&mut Value)) {
        edit(self.state().pulls.get_mut(&number).expect("an opened pull request"));
    }

    /// The pull request as the API and event payloads show it.
    pub fn pull(&self, number: u64) -> Value {
        self.state().pulls.get(&number).cloned().expect("an opened pull request")
    }

    /// Gives the comment's id.
    pub fn add_comment(&self, pull: u64, login: &str, body: &str) -> u64 {
        self.state().add_comment(pull, login, body).id
    }

    pub fn edit_comment(&self, id: u64, body: &str) {
        self.state().edit_comment(id, body).expect("a known comment");
    }

    pub fn delete_comment(&self, id: u64) {
        self.state().comments.retain(|comment| comment.id != id);
    }

    /// Oldest first.
    pub fn comments(&self, pull: u64) -> Vec<conversation::Post> {
        conversation::on_pull(&self.state().comments, pull).cloned().collect()
    }

    /// The text of the one comment that `BOT` has on the pull request.
    #[track_caller]
    pub fn bot_comment(&self, pull: u64) -> String {
        let mut own = self.comments(pull);
        own.retain(|comment| comment.login == BOT);
        assert_eq!(own.len(), 1, "expected one comment by {BOT}: {own:#?}");
        own.remove(0).body
    }

    /// `state` is `APPROVED`, `COMMENTED`, `CHANGES_REQUESTED`, `DISMISSED` or `PENDING`. Gives the review's id.
    pub fn add_review(&self, pull: u64, login: &str, state: &str, body: &str) -> u64 {
        let commit = text(&self.pull(pull)["head"]["sha"]).to_string();
        self.state().add_review(pull, login, body, (state.into(), commit))
    }

    /// Only GraphQL shows that a review was edited.
    pub fn edit_review(&self, id: u64, body: &str) {
        let mut state = self.state();
        let time = state.tick();
        conversation::edit(&mut state.reviews, id, body, time).expect("a known review");
    }
}
