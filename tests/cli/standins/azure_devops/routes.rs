//! Who is asking, and for what.

use serde_json::{Value, json};

use super::{
    super::{
        entra, merged,
        message::{Answer, Reply, Request},
        stable_guid, text,
    },
    AUTHOR, BUILD_SERVICE, COLLECTION, CONNECTION, OIDC_ISSUER, OIDC_SUBJECT, PROJECT, Pull, READ_ONLY_TOKEN,
    REPOSITORY, State, TOKEN, USER_TOKEN_PREFIX, error, files, identity, invalid, list, threads,
};

const STATES: [&str; 6] = ["notSet", "pending", "succeeded", "failed", "error", "notApplicable"];

pub fn answer(state: &mut State, request: &Request) -> Answer {
    let user = signed_in(request)?;
    let path = request.path.strip_prefix(COLLECTION).ok_or(Reply::empty(404))?.to_lowercase();
    let parts: Vec<&str> = path.split('/').skip(1).collect();
    if parts == ["_apis", "connectiondata"] {
        return match request.param("api-version") {
            Some(version) if !version.contains("-preview") => {
                Err(error(400, "VssInvalidPreviewVersionException", "The requested version is under preview."))
            }
            _ => Ok(Reply::json(200, &json!({ "authenticatedUser": { "id": identity(user)["id"] } }))),
        };
    }
    check_version(state, request)?;
    match (request.method.as_str(), parts.as_slice()) {
        ("POST", [PROJECT, "_apis", "distributedtask", .., "oidctoken"]) => oidc_token(request),
        ("GET", ["_apis", "identities"]) => Ok(identities(state, request)),
        (_, [PROJECT, "_apis", "git", "repositories", REPOSITORY, rest @ ..]) => repository(state, request, user, rest),
        (_, [_, "_apis", "git", "repositories", name, ..]) => Err(error(
            404,
            "GitRepositoryNotFoundException",
            &format!("TF401019: The Git repository with name or identifier {name} does not exist."),
        )),
        _ => Err(Reply::empty(404)),
    }
}

fn signed_in(request: &Request) -> Result<&str, Reply> {
    match request.bearer() {
        Some(TOKEN | READ_ONLY_TOKEN) => Ok(BUILD_SERVICE),
        Some(token) if token.starts_with(USER_TOKEN_PREFIX) => Ok(&token[USER_TOKEN_PREFIX.len()..]),
        _ if request.method == "PATCH" => {
            Err(error(401, "UnauthorizedRequestException", "TF400813: The user '' is not authorized."))
        }
        _ => {
            Err(Reply::text(203, "<html><title>Sign In</title></html>")
                .header("content-type", "text/html; charset=utf-8"))
        }
    }
}

fn check_version(state: &State, request: &Request) -> Result<(), Reply> {
    let Some(version) = request.param("api-version") else {
        let refusal = error(400, "VssVersionNotSpecifiedException", "No api-version was supplied for the request.");
        return if request.method == "GET" { Ok(()) } else { Err(refusal) };
    };
    let number: f32 = version.split('-').next().unwrap().parse().map_err(|_| invalid("Invalid api version string."))?;
    if number > state.newest_api_version {
        let message = format!("The requested REST API version of {version} is out of range for this server.");
        return Err(error(400, "VssVersionOutOfRangeException", &message));
    }
    Ok(())
}

fn oidc_token(request: &Request) -> Answer {
    if request.header("content-length").is_none() {
        return Err(Reply::empty(411));
    }
    match request.param("serviceConnectionId") {
        Some(CONNECTION) => Ok(Reply::json(
            200,
            &json!({ "oidcToken": entra::jwt(OIDC_ISSUER, OIDC_SUBJECT, "api://AzureADTokenExchange") }),
        )),
        other => Err(invalid(&format!(
            "There is no explicit reference to service connection {} from current stage.",
            other.unwrap_or_default()
        ))),
    }
}

fn repository(state: &mut State, request: &Request, user: &str, parts: &[&str]) -> Answer {
    let method = request.method.as_str();
    if method != "GET" && request.bearer() == Some(READ_ONLY_TOKEN) {
        let message = "TF401027: You need the Git 'PullRequestContribute' permission to perform this action.";
        return Err(error(403, "GitNeedsPermissionException", message));
    }
    if !request.body.is_empty() && !request.header("content-type").is_some_and(|kind| kind.contains("application/json"))
    {
        return Err(error(415, "VssRequestContentTypeNotSupportedException", "The Content-Type is not supported."));
    }
    let (number, rest) = match (method, parts) {
        ("GET", []) => return Ok(Reply::json(200, &json!({ "id": REPOSITORY, "defaultBranch": "refs/heads/main" }))),
        ("GET", ["items"]) => return files::item(&state.git, request),
        ("GET", ["blobs", id]) => return files::blob(&state.git, request, id),
        ("GET", ["commits", id]) => return files::commit(&state.git, id),
        ("GET", ["commits", id, "mergebases"]) => return files::merge_bases(&state.git, id, request),
        ("GET", ["pullrequests"]) => return search(state, request),
        (_, ["pullrequests", number, rest @ ..]) => (number.parse().unwrap_or(0), rest),
        _ => return Err(Reply::empty(404)),
    };
    let time = state.tick();
    let pull = state.pulls.get_mut(&number).ok_or_else(|| {
        error(404, "GitPullRequestNotFoundException", "TF401180: The requested pull request was not found.")
    })?;
    match (method, rest) {
        ("GET", []) => Ok(Reply::json(200, &described(number, pull))),
        ("GET", ["reviewers"]) => Ok(list(pull.reviewers.clone())),
        ("GET", ["statuses"]) => Ok(list(pull.statuses.clone())),
        ("POST", ["statuses"]) => add_status(pull, request.json()),
        (_, ["labels", id @ ..]) => labels(pull, request, id),
        ("GET", ["iterations"]) => Ok(files::iterations(pull)),
        ("GET", ["iterations", id, "changes"]) => files::changes(&state.git, pull, id, request, state.page_size),
        (_, ["threads", rest @ ..]) => threads::answer(pull, request, user, rest, &time),
        _ => Err(Reply::empty(405)),
    }
}

/// A group lists none of its members here, as is the case when they are in it through an Entra group.
fn identities(state: &State, request: &Request) -> Reply {
    let descriptor = |group: &str| format!("Microsoft.TeamFoundation.Identity;{}", stable_guid(group));
    if let Some(id) = request.param("identityIds") {
        let own_groups = state.groups.iter().filter(|(_, members)| members.iter().any(|name| stable_guid(name) == id));
        let is_expanded = request.param("queryMembership") == Some("Expanded");
        let member_of: Vec<String> = own_groups.filter(|_| is_expanded).map(|(group, _)| descriptor(group)).collect();
        return list(vec![json!({ "id": id, "memberOf": member_of })]);
    }
    let found = state
        .groups
        .keys()
        .filter(|group| request.param("filterValue").is_some_and(|it| it.eq_ignore_ascii_case(group)));
    list(found.map(|group| json!({ "descriptor": descriptor(group), "providerDisplayName": group, "isContainer": true, "memberIds": [] })).collect())
}

fn labels(pull: &mut Pull, request: &Request, id: &[&str]) -> Answer {
    match (request.method.as_str(), id) {
        ("POST", []) => pull.labels.push(text(&request.json()["name"]).to_owned()),
        ("DELETE", [id]) if !id.contains(':') => pull.labels.retain(|name| stable_guid(name) != *id),
        ("GET", []) => {}
        _ => return Err(invalid("A potentially dangerous path was detected.")),
    }
    Ok(list(pull.labels.iter().map(|name| json!({ "id": stable_guid(name), "name": name, "active": true })).collect()))
}

fn described(number: u64, pull: &Pull) -> Value {
    let (target, source) = pull.iterations.last().unwrap();
    // As if it were merged by a fast-forward.
    let closed = pull
        .completed
        .as_ref()
        .map(|time| json!({ "status": "completed", "closedDate": time, "lastMergeCommit": { "commitId": source } }));
    let open = json!({
        "pullRequestId": number,
        "status": "active",
        "createdBy": identity(AUTHOR),
        "targetRefName": format!("refs/heads/{}", pull.target),
        "lastMergeSourceCommit": { "commitId": source },
        "lastMergeTargetCommit": { "commitId": target },
    });
    merged(open, &closed.unwrap_or_default())
}

/// Newest first, by when they were opened.
fn search(state: &State, request: &Request) -> Answer {
    let criterion = |name| request.param(&format!("searchCriteria.{name}"));
    let time = |text: &str| text.parse::<jiff::Timestamp>().ok();
    let since =
        criterion("minTime").map(|text| time(text).ok_or_else(|| invalid("minTime is not a time."))).transpose()?;
    let since = since.filter(|_| state.newest_api_version >= 7.1 && criterion("queryTimeRangeType") == Some("closed"));
    let found = state.pulls.iter().rev().map(|(number, pull)| described(*number, pull)).filter(|pull| {
        pull["status"] == criterion("status").unwrap_or("active")
            && criterion("targetRefName").is_none_or(|name| pull["targetRefName"] == name)
            && time(text(&pull["closedDate"])) >= since
    });
    let top = number(request, "$top", 101)?.min(state.page_size.unwrap_or(usize::MAX));
    Ok(list(found.skip(number(request, "$skip", 0)?).take(top).collect()))
}

pub fn number(request: &Request, name: &str, default: usize) -> Result<usize, Reply> {
    request
        .param(name)
        .map_or(Ok(default), |text| text.parse().map_err(|_| invalid(&format!("{name} is not a number."))))
}

fn add_status(pull: &mut Pull, status: Value) -> Answer {
    if text(&status["context"]["name"]).is_empty() || !STATES.contains(&text(&status["state"])) {
        return Err(invalid("A status needs a context name and a known state."));
    }
    if status["iterationId"].as_u64().is_some_and(|id| !(1..=pull.iterations.len() as u64).contains(&id)) {
        return Err(invalid("The pull request has no such iteration."));
    }
    let status = merged(status, &json!({ "id": pull.statuses.len() + 1 }));
    pull.statuses.push(status.clone());
    Ok(Reply::json(200, &status))
}
