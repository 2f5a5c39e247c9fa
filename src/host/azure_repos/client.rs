//! Sends requests to Azure DevOps, under our retry policy.

use anyhow::{Context, Result, ensure};
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    errors::{describe, require_success},
    wire::List,
};
use crate::{
    change::AzureRepository,
    host::{Access, UnconfirmedWrite},
    http::{Http, Reply, retry, secure_address},
    text::escape::percent_encoded,
};

/// A client for one repository. The `path` that its methods take is relative to the repository's address.
pub struct Client {
    http: reqwest::Client,
    collection_url: String,
    repository_url: String,
    token: String,
    api_version: String,
}

impl Client {
    pub fn new(origin: &AzureRepository, api_version: &str, http: &Http) -> Result<Self> {
        ensure!(
            origin.token.bytes().all(|byte| byte.is_ascii_graphic()),
            "SYSTEM_ACCESSTOKEN has characters that no token has"
        );

        let collection = secure_address(&origin.collection).context("SYSTEM_COLLECTIONURI")?;
        let collection_url = collection.as_str().trim_end_matches('/').to_owned();
        let project = percent_encoded(&origin.project);
        let repository = percent_encoded(&origin.repository);
        Ok(Self {
            http: http.client()?,
            repository_url: format!("{collection_url}/{project}/_apis/git/repositories/{repository}"),
            collection_url,
            token: origin.token.clone(),
            api_version: api_version.to_owned(),
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let reply = self.send(Method::GET, path, None).await?;
        require_success(reply, Access::Read)?.json()
    }

    /// Returns the items of one reply. It does not ask for further pages.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        Ok(self.get::<List<T>>(path).await?.value)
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
        retry(async || self.send_once(method.clone(), &self.url(path), body).await).await
    }

    /// Sends a POST without retrying it, because a second try could create the same thing twice.
    pub async fn post_once(&self, path: &str, body: &Value) -> Result<()> {
        let answer = self.send_once(Method::POST, &self.url(path), Some(body)).await;
        let reply = UnconfirmedWrite::require_final_reply(answer, describe)?;
        require_success(reply, Access::Write)?;
        Ok(())
    }

    /// Asks whose token this is. The request names no API version, because this call has only preview versions.
    pub async fn fetch_own_id(&self) -> Result<String> {
        let url = format!("{}/_apis/connectionData", self.collection_url);
        let reply = retry(async || self.send_once(Method::GET, &url, None).await).await?;
        let data: Value = require_success(reply, Access::Read)?.json()?;

        let id = data["authenticatedUser"]["id"].as_str().context("Azure DevOps did not say whose token this is")?;
        Ok(id.to_owned())
    }

    /// Returns the reply whatever its status.
    pub async fn read_identities(&self, query: &str) -> Result<Reply> {
        let (service, version) = (identity_service_of(&self.collection_url), percent_encoded(&self.api_version));
        let url = format!("{service}/_apis/identities?{query}&queryMembership=Expanded&api-version={version}");
        retry(async || self.send_once(Method::GET, &url, None).await).await
    }

    fn url(&self, path: &str) -> String {
        let separator = if path.contains('?') { '&' } else { '?' };
        let url = format!("{}/{path}", self.repository_url);
        format!("{}{separator}api-version={}", url.trim_end_matches('/'), percent_encoded(&self.api_version))
    }

    async fn send_once(&self, method: Method, url: &str, body: Option<&Value>) -> Result<Reply> {
        // The header asks for a 401 in place of a redirect to the sign-in page when the token is bad.
        let mut request =
            self.http.request(method, url).bearer_auth(&self.token).header("X-TFS-FedAuthRedirect", "Suppress");
        if let Some(body) = body {
            request = request.json(body);
        }
        Reply::fetch(request).await.context("no answer from Azure DevOps")
    }
}

/// Azure DevOps Services keeps its identities on another host, and a server keeps them in the collection.
fn identity_service_of(collection_url: &str) -> String {
    if let Some(organization) = collection_url.strip_prefix("https://dev.azure.com/") {
        return format!("https://vssps.dev.azure.com/{organization}");
    }
    let host = collection_url.strip_prefix("https://").and_then(|rest| rest.split('/').next());
    match host.and_then(|host| host.strip_suffix(".visualstudio.com")) {
        Some(organization) => format!("https://{organization}.vssps.visualstudio.com"),
        None => collection_url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::identity_service_of;

    #[test]
    fn identities_are_read_from_the_organizations_own_service() {
        for (collection, service) in [
            ("https://dev.azure.com/contoso", "https://vssps.dev.azure.com/contoso"),
            ("https://contoso.visualstudio.com/DefaultCollection", "https://contoso.vssps.visualstudio.com"),
            ("https://tfs.example/a.visualstudio.com", "https://tfs.example/a.visualstudio.com"),
        ] {
            assert_eq!(identity_service_of(collection), service);
        }
    }
}
