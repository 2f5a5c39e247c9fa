//! Sends requests to GitHub through octocrab, under our retry policy.
//!
//! octocrab supplies the base address, the token and GitHub's headers. Its typed routes are not used, for two reasons.
//! They drop the headers of a failed reply, which say whether and when to retry, and they read a body of any size.

use anyhow::{Context, Result, anyhow, bail, ensure};
use http::{Method, StatusCode};
use octocrab::Octocrab;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::errors::{describe, require_success};
use crate::{
    host::{Access, Refused, UnconfirmedWrite},
    http::{Http, PAGE_LIMIT, Reply, RequestLog, retry, secure_address},
};

const ITEMS_PER_PAGE: usize = 100;

pub struct Client {
    rest: Octocrab,
    /// GraphQL needs its own instance, because on Enterprise Server its address is not below the REST address.
    graphql: Octocrab,
}

impl Client {
    pub fn new(api: &str, graphql: &str, token: &str, http: &Http) -> Result<Self> {
        // octocrab panics on a token that can't go in a header.
        ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "the GitHub token has characters that no token has");
        Ok(Self {
            rest: build_octocrab(api, token, http)?,
            graphql: build_octocrab(graphql.trim_end_matches("/graphql"), token, http)?,
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let reply = self.send(Method::GET, path, None).await?;
        require_success(reply, Access::Read)?.json()
    }

    pub async fn patch(&self, path: &str, body: &Value) -> Result<()> {
        let reply = self.send(Method::PATCH, path, Some(body)).await?;
        require_success(reply, Access::Write)?;
        Ok(())
    }

    /// Succeeds also when the thing is deleted already.
    pub async fn delete(&self, path: &str) -> Result<()> {
        let reply = self.send(Method::DELETE, path, None).await?;
        if reply.status != StatusCode::NOT_FOUND {
            require_success(reply, Access::Write)?;
        }
        Ok(())
    }

    /// Sends a request that is safe to repeat, and returns the reply whatever its status.
    pub async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        retry(async || send_once(&self.rest, method.clone(), path, body).await).await
    }

    /// Sends a POST without retrying it, because a second try could create the same thing twice.
    pub async fn post_once(&self, path: &str, body: &Value) -> Result<()> {
        let answer = send_once(&self.rest, Method::POST, path, Some(body)).await;
        let reply = UnconfirmedWrite::require_final_reply(answer, describe)?;
        require_success(reply, Access::Write)?;
        Ok(())
    }

    /// Returns the items of all pages of a list.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.list_until(path, |_| false).await
    }

    /// Reads the pages of a list until it ends, or until `is_far_enough` accepts the last item read.
    ///
    /// Pages are asked for by number, so that no reply decides where a request goes. octocrab's own paging follows any
    /// address in the `Link` header, for any number of pages.
    pub async fn list_until<T: DeserializeOwned>(
        &self,
        path: &str,
        is_far_enough: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let mut items: Vec<T> = Vec::new();
        for page in 1..=PAGE_LIMIT {
            let page_path = format!("{path}{separator}per_page={ITEMS_PER_PAGE}&page={page}");
            let reply = self.send(Method::GET, &page_path, None).await?;
            let reply = require_success(reply, Access::Read)?;
            items.extend(reply.json::<Vec<T>>()?);

            if !has_next_page(&reply) || items.last().is_some_and(&is_far_enough) {
                return Ok(items);
            }
        }
        bail!("GitHub's list has more than the limit of {PAGE_LIMIT} pages")
    }

    /// Runs a GraphQL query and returns its `data`.
    ///
    /// octocrab's `GraphqlError` is not used, because it drops the `type` that tells a refusal from other errors.
    pub async fn query(&self, query: &str, variables: Value) -> Result<Value> {
        let body = json!({ "query": query, "variables": variables });
        let reply = retry(async || send_once(&self.graphql, Method::POST, "/graphql", Some(&body)).await).await?;
        let mut answer: Value = require_success(reply, Access::Read)?.json()?;

        let first_error = &answer["errors"][0];
        if let Some(message) = first_error["message"].as_str() {
            if first_error["type"] == "FORBIDDEN" {
                bail!(Refused(format!("GitHub refused a query: {message}")));
            }
            bail!("GitHub could not answer a query: {message}");
        }
        Ok(answer["data"].take())
    }
}

fn build_octocrab(base: &str, token: &str, http: &Http) -> Result<Octocrab> {
    secure_address(base).context("GitHub's API")?;
    let builder = Octocrab::builder().base_uri(base.trim_end_matches('/'))?.personal_token(token);
    Ok(builder.build_with_reqwest(http.client()?)?)
}

async fn send_once(octocrab: &Octocrab, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
    let log = RequestLog::start(method.as_str(), path);
    let request = octocrab.build_request(http::Request::builder().method(method).uri(path), body)?;
    match octocrab.execute(request).await {
        Ok(response) => {
            log.answered(response.status(), response.headers());
            Reply::read(response).await
        }
        Err(error) => {
            log.failed();
            // Only the root cause is shown, because octocrab's own text for an error has a backtrace in it.
            Err(anyhow!("no answer from GitHub: {}", anyhow::Error::from(error).root_cause()))
        }
    }
}

fn has_next_page(reply: &Reply) -> bool {
    reply.header("link").is_some_and(|link| link.contains(r#"rel="next""#))
}
