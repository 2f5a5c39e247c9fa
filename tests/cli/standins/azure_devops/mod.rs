//! Azure DevOps for one repository: pull requests, threads, statuses, files, and the pipeline's OIDC endpoint.

mod files;
mod routes;
mod threads;

use std::{
    collections::BTreeMap,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
};

use serde_json::{Value, json};

use super::{items, merged, message::Reply, server::Server, stable_guid, text};

/// A server's collection, which is the harder case: its address has a path of two parts.
const COLLECTION: &str = "/tfs/contoso";
pub const PROJECT: &str = "44444444-4444-4444-8444-444444444444";
pub const REPOSITORY: &str = "55555555-5555-4555-8555-555555555555";
/// The one service connection that the job refers to.
pub const CONNECTION: &str = "66666666-6666-4666-8666-666666666666";
/// The job's token. It acts as `BUILD_SERVICE`.
pub const TOKEN: &str = "made-up-system-access-token";
/// The same, without "Contribute to pull requests".
pub const READ_ONLY_TOKEN: &str = "made-up-read-only-access-token";
pub const OIDC_ISSUER: &str = "https://vstoken.example/contoso";
pub const OIDC_SUBJECT: &str = "sc://contoso/shop/whatif";
pub const BUILD_SERVICE: &str = "Shop Build Service (contoso)";
/// Opens every pull request.
pub const AUTHOR: &str = "author@contoso.example";
const USER_TOKEN_PREFIX: &str = "made-up-token-of-";

/// A token that acts as this person.
pub fn user_token(name: &str) -> String {
    format!("{USER_TOKEN_PREFIX}{name}")
}

/// An error in Azure DevOps's shape.
pub fn error(status: u16, kind: &str, message: &str) -> Reply {
    Reply::json(status, &error_body(kind, message))
}

fn error_body(kind: &str, message: &str) -> Value {
    json!({ "$id": "1", "innerException": null, "message": message, "typeKey": kind, "errorCode": 0, "eventId": 3000 })
}

fn invalid(message: &str) -> Reply {
    error(400, "InvalidArgumentValueException", message)
}

fn list(values: Vec<Value>) -> Reply {
    Reply::json(200, &json!({ "count": values.len(), "value": values }))
}

/// The identity of a sign-in name. One with `Build Service` in it is a service.
pub fn identity(name: &str) -> Value {
    let (id, kind) = (stable_guid(name), if name.contains("Build Service") { "svc" } else { "aad" });
    json!({ "id": id, "uniqueName": name, "displayName": name.split('@').next(), "descriptor": format!("{kind}.{id}") })
}

#[derive(Default)]
struct Pull {
    target: String,
    /// The target's and the source's commit, for each push.
    iterations: Vec<(String, String)>,
    completed: Option<String>,
    reviewers: Vec<Value>,
    threads: Vec<Value>,
    statuses: Vec<Value>,
    labels: Vec<String>,
}

#[derive(Default)]
struct State {
    git: PathBuf,
    pulls: BTreeMap<u64, Pull>,
    /// The sign-in names of each group's members.
    groups: BTreeMap<String, Vec<String>>,
    newest_api_version: f32,
    page_size: Option<usize>,
    clock: i64,
}

impl State {
    /// Each event gets a millisecond of its own, so that times give their order.
    fn tick(&mut self) -> String {
        self.clock = jiff::Timestamp::now().as_millisecond().max(self.clock + 1);
        jiff::Timestamp::from_millisecond(self.clock).unwrap().to_string()
    }

    fn pull(&mut self, number: u64) -> &mut Pull {
        self.pulls.get_mut(&number).expect("an opened pull request")
    }
}

/// Clones share the server, so that a hook can act as someone else in mid-run.
#[derive(Clone)]
pub struct AzureDevOps {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Deref for AzureDevOps {
    type Target = Server;
    fn deref(&self) -> &Server {
        &self.server
    }
}

impl AzureDevOps {
    /// Answers for files and commits from the git repository in `folder`.
    pub fn start(folder: impl AsRef<Path>) -> Self {
        let state = State { git: folder.as_ref().into(), newest_api_version: 7.1, ..State::default() };
        let state = Arc::new(Mutex::new(state));
        let serving = state.clone();
        let fault_body = |status| match status {
            429 => error_body("RequestBlockedException", "TF400733: The request has been canceled."),
            _ => error_body("VssServiceException", "TF400898: An Internal Error Occurred."),
        };
        let server = Server::start_with(false, fault_body, move |request| {
            routes::answer(&mut serving.lock().unwrap(), request).unwrap_or_else(|refusal| refusal)
        });
        Self { server: server.into(), state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The value of `SYSTEM_COLLECTIONURI`.
    pub fn collection_url(&self) -> String {
        format!("{}{COLLECTION}/", self.url())
    }

    /// The value of `SYSTEM_OIDCREQUESTURI`.
    pub fn oidc_url(&self) -> String {
        format!("{}{PROJECT}/_apis/distributedtask/hubs/build/plans/1/jobs/1/oidctoken", self.collection_url())
    }

    /// Caps every page, so that a few entries are enough to need several.
    pub fn set_page_size(&self, size: usize) {
        self.state().page_size = Some(size);
    }

    /// As an older Azure DevOps Server.
    pub fn set_newest_api_version(&self, version: f32) {
        self.state().newest_api_version = version;
    }

    /// Opens a pull request, or pushes to an open one. `target` is a branch's name and its commit.
    pub fn open_pull(&self, number: u64, target: (&str, &str), head: &str) {
        let mut state = self.state();
        let time = state.tick();
        let pull = state.pulls.entry(number).or_default();
        if pull.target == target.0 && pull.iterations.last().is_some_and(|(_, last)| last == head) {
            pull.iterations.pop();
        } else if !pull.iterations.is_empty() {
            pull.add_system_thread("The reference was updated.", &time);
        }
        pull.target = target.0.into();
        pull.iterations.push((target.1.into(), head.into()));
    }

    /// The newest iteration's id, and its head.
    pub fn iteration(&self, number: u64) -> (usize, String) {
        let mut state = self.state();
        let iterations = &state.pull(number).iterations;
        (iterations.len(), iterations.last().unwrap().1.clone())
    }

    /// Completes a pull request at an RFC 3339 time.
    pub fn complete_pull(&self, number: u64, time: &str) {
        self.state().pull(number).completed = Some(time.into());
    }

    pub fn add_reviewer(&self, number: u64, name: &str, required: bool) {
        // The service leaves out what is false.
        let extra = if required { json!({ "vote": 0, "isRequired": true }) } else { json!({ "vote": 0 }) };
        self.state().pull(number).reviewers.push(merged(identity(name), &extra));
    }

    pub fn add_to_group(&self, group: &str, name: &str) {
        self.state().groups.entry(group.into()).or_default().push(name.into());
    }

    pub fn labels(&self, number: u64) -> Vec<String> {
        self.state().pull(number).labels.clone()
    }

    /// A member votes, and so stands for a group that is a reviewer.
    pub fn vote_for_group(&self, number: u64, name: &str, group: &str) {
        let vote =
            json!({ "vote": 10, "votedFor": [merged(identity(group), &json!({ "vote": 0, "isContainer": true }))] });
        self.state().pull(number).reviewers.push(merged(identity(name), &vote));
    }

    /// Starts an active thread, whose first comment has the id 1. Gives the thread's id.
    pub fn add_thread(&self, number: u64, name: &str, content: &str) -> u64 {
        let mut state = self.state();
        let time = state.tick();
        state.pull(number).add_thread(name, content, Some("active"), &time)["id"].as_u64().unwrap()
    }

    pub fn reply(&self, number: u64, thread: u64, name: &str, content: &str) {
        self.change_thread(number, thread, |thread, time| threads::add_comment(thread, name, content, time));
    }

    /// Rewrites a thread's first comment, as its author or an administrator can.
    pub fn edit_comment(&self, number: u64, thread: u64, content: &str) {
        self.change_thread(number, thread, |thread, time| threads::edit(&mut thread["comments"][0], content, time));
    }

    pub fn delete_comment(&self, number: u64, thread: u64) {
        self.change_thread(number, thread, |thread, _| threads::delete(thread, 0));
    }

    /// Changes a thread's JSON. `change` is also given the time.
    pub fn change_thread(&self, number: u64, thread: u64, change: impl FnOnce(&mut Value, &str)) {
        let mut state = self.state();
        let time = state.tick();
        change(state.pull(number).thread(&thread.to_string()).expect("a known thread"), &time);
    }

    /// All threads as the API shows them, oldest first.
    pub fn threads(&self, number: u64) -> Vec<Value> {
        self.state().pull(number).threads.clone()
    }

    /// The threads that `BUILD_SERVICE` started, and whose first comment stands.
    pub fn own_threads(&self, number: u64) -> Vec<Value> {
        let is_own = |first: &Value| first["author"]["uniqueName"] == BUILD_SERVICE && first["content"].is_string();
        self.threads(number)
            .into_iter()
            .filter(|thread| items(&thread["comments"]).first().is_some_and(is_own))
            .collect()
    }

    /// The id, status and text of the one thread that `BUILD_SERVICE` has on the pull request.
    #[track_caller]
    pub fn own_thread(&self, number: u64) -> OwnThread {
        let own = self.own_threads(number);
        assert_eq!(own.len(), 1, "expected one thread by {BUILD_SERVICE}: {own:#?}");
        OwnThread {
            id: own[0]["id"].as_u64().unwrap(),
            status: text(&own[0]["status"]).into(),
            text: text(&own[0]["comments"][0]["content"]).into(),
        }
    }

    /// Every status that was posted, oldest first.
    pub fn statuses(&self, number: u64) -> Vec<Value> {
        self.state().pull(number).statuses.clone()
    }
}

#[derive(Debug, PartialEq)]
pub struct OwnThread {
    pub id: u64,
    pub status: String,
    pub text: String,
}
