//! Checks the token, and finds the endpoint.

use serde_json::{Value, json};

use super::{
    super::{
        entra,
        message::{Answer, Reply, Request},
        text,
    },
    BOT, OIDC_ISSUER, OIDC_REQUEST_TOKEN, READ_ONLY_TOKEN, REPOSITORY, State, TOKEN, USER_TOKEN_PREFIX,
    conversation::{Post, body_of, on_pull},
    error, files, graphql, not_found, user,
};

const MAX_PULL_FILES: usize = 3000;

pub fn answer(state: &mut State, request: &Request) -> Answer {
    if request.path == "/idtoken" {
        return oidc_token(state, request);
    }
    if request.header("user-agent").is_none() {
        return Err(Reply::text(
            403,
            "Request forbidden by administrative rules. Please make sure your request has a User-Agent header.",
        ));
    }
    let token = request.bearer().or(request.header("authorization").and_then(|value| value.strip_prefix("token ")));
    let login = match token.ok_or_else(|| error(401, "Requires authentication"))? {
        TOKEN | READ_ONLY_TOKEN => BOT,
        other => other.strip_prefix(USER_TOKEN_PREFIX).ok_or_else(|| error(401, "Bad credentials"))?,
    };
    if request.method == "POST" && request.path == format!("{}/graphql", state.prefix.trim_end_matches("/v3")) {
        return Ok(graphql::answer(state, request, login));
    }
    let path = request.path.strip_prefix(state.prefix).ok_or_else(not_found)?;
    if (path == "/user" && login == BOT) || (request.method != "GET" && token == Some(READ_ONLY_TOKEN)) {
        return Err(error(403, "Resource not accessible by integration"));
    }
    if path == "/user" {
        return Ok(Reply::json(200, &user(login)));
    }
    if let Some(rest) = path.strip_prefix("/orgs/") {
        // A workflow's own token sees no team.
        return if login == BOT { Err(not_found()) } else { team(state, &rest.split('/').collect::<Vec<_>>()) };
    }
    if path == format!("/repos/{REPOSITORY}") {
        return Ok(Reply::json(200, &json!({ "full_name": REPOSITORY, "default_branch": "main" })));
    }
    let path = path.strip_prefix(&format!("/repos/{REPOSITORY}/")).ok_or_else(not_found)?;
    repository(state, request, &path.split('/').collect::<Vec<_>>(), login)
}

fn repository(state: &mut State, request: &Request, path: &[&str], login: &str) -> Answer {
    let listed = |posts: &[Post], number: &str| {
        let (number, _) = state.pull(number)?;
        Ok(page(state, request, on_pull(posts, number).map(Post::json).collect()))
    };
    match (request.method.as_str(), path) {
        ("GET", ["pulls"]) => Ok(page(state, request, pulls(state, request))),
        ("GET", ["pulls", number]) => Ok(Reply::json(200, state.pull(number)?.1)),
        ("GET", ["pulls", number, "files"]) => {
            let (_, pull) = state.pull(number)?;
            let (_, mut files) =
                files::changed(state, text(&pull["base"]["sha"]), text(&pull["head"]["sha"])).ok_or_else(not_found)?;
            files.truncate(MAX_PULL_FILES);
            Ok(page(state, request, files))
        }
        ("GET", ["pulls", number, "reviews"]) => listed(&state.reviews, number),
        ("GET", ["issues", number, "comments"]) => listed(&state.comments, number),
        ("POST", ["issues", number, "comments"]) => {
            let (number, _) = state.pull(number)?;
            Ok(Reply::json(201, &state.add_comment(number, login, &body_of(request)?).json()))
        }
        (_, ["issues", number, "labels", name @ ..]) => labels(state, request, number, &name.join("/")),
        (method, ["issues", "comments", id]) => {
            let at = state.comments.iter().position(|comment| comment.id.to_string() == *id).ok_or_else(not_found)?;
            match method {
                "GET" => {}
                "PATCH" | "POST" => drop(state.edit_comment(state.comments[at].id, &body_of(request)?)),
                "DELETE" => {
                    state.comments.remove(at);
                    return Ok(Reply::empty(204));
                }
                _ => return Err(not_found()),
            }
            Ok(Reply::json(200, &state.comments[at].json()))
        }
        ("GET", ["collaborators", login, "permission"]) => Ok(permission(state, login)),
        ("GET", ["compare", range @ ..]) => files::compare(state, request, &range.join("/")),
        ("GET", ["contents", path @ ..]) => files::contents(state, request, &path.join("/")),
        ("GET", ["git", "trees", name @ ..]) => files::tree(state, request, &name.join("/")),
        ("GET", ["git", "blobs", sha]) => files::blob(state, request, sha),
        _ => Err(not_found()),
    }
}

fn team(state: &State, path: &[&str]) -> Answer {
    let [organization, "teams", team, rest @ ..] = path else { return Err(not_found()) };
    let members = state.teams.get(&format!("{organization}/{team}").to_lowercase()).ok_or_else(not_found)?;
    match rest {
        [] => Ok(Reply::json(200, &json!({ "slug": team }))),
        ["memberships", login] => Ok(Reply::json(200, &json!({ "state": members.get(*login).ok_or_else(not_found)? }))),
        _ => Err(not_found()),
    }
}

fn labels(state: &mut State, request: &Request, number: &str, name: &str) -> Answer {
    let (number, _) = state.pull(number)?;
    let labels = state.labels.entry(number).or_default();
    match request.method.as_str() {
        "POST" => {
            let name = text(&request.json()["labels"][0]).to_owned();
            if name.is_empty() || name.chars().count() > 50 {
                return Err(error(422, "Validation Failed"));
            }
            labels.push(name);
        }
        "DELETE" => drop(labels.remove(labels.iter().position(|own| own == name).ok_or_else(not_found)?)),
        _ => {}
    }
    Ok(Reply::json(200, &labels.iter().zip(1..).map(|(name, id)| json!({ "id": id, "name": name })).collect()))
}

fn oidc_token(state: &State, request: &Request) -> Answer {
    if request.bearer() != Some(OIDC_REQUEST_TOKEN) {
        return Err(error(401, "Bad credentials"));
    }
    request.param("api-version").ok_or_else(|| error(400, "No api-version was supplied."))?;
    let audience = request.param("audience").unwrap_or("https://github.com/contoso");
    Ok(Reply::json(200, &json!({ "value": entra::jwt(OIDC_ISSUER, &state.oidc_subject, audience) })))
}

fn pulls(state: &State, request: &Request) -> Vec<Value> {
    let wanted = request.param("state").unwrap_or("open");
    let mut pulls: Vec<_> = state.pulls.values().cloned().collect();
    pulls.retain(|pull| {
        (wanted == "all" || pull["state"] == wanted)
            && request.param("base").is_none_or(|base| pull["base"]["ref"] == base)
    });
    let by_update = request.param("sort") == Some("updated");
    if by_update {
        pulls.sort_by_key(|pull| text(&pull["updated_at"]).parse::<jiff::Timestamp>().ok());
    }
    if request.param("direction").unwrap_or(if by_update { "asc" } else { "desc" }) == "desc" {
        pulls.reverse();
    }
    pulls
}

fn permission(state: &State, login: &str) -> Reply {
    let role = state.roles.get(&login.to_lowercase()).map_or("read", String::as_str);
    let permission = match role {
        "maintain" => "write",
        "triage" => "read",
        other => other,
    };
    Reply::json(200, &json!({ "permission": permission, "role_name": role, "user": user(login) }))
}

fn page(state: &State, request: &Request, entries: Vec<Value>) -> Reply {
    let number_in = |name| request.param(name).and_then(|value| value.parse::<usize>().ok()).filter(|value| *value > 0);
    let size = number_in("per_page").unwrap_or(30).min(state.page_size.unwrap_or(100));
    let (number, last) = (number_in("page").unwrap_or(1), entries.len().div_ceil(size));
    let reply = Reply::json(200, &entries.into_iter().skip((number - 1) * size).take(size).collect());
    let links = [("prev", number - 1, number > 1), ("next", number + 1, number < last), ("last", last, number < last)];
    let links = links.iter().filter(|(_, _, applies)| *applies);
    let links: Vec<_> =
        links.map(|(name, page, _)| format!("<{}>; rel=\"{name}\"", request.url_with("page", *page))).collect();
    if links.is_empty() { reply } else { reply.header("link", links.join(", ")) }
}
