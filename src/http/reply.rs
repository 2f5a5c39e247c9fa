//! Reads a reply into memory, up to a size limit, and interprets its common headers.

use std::{
    fmt::{self, Display},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::RequestLog;
use crate::system::input::{MIB, RESULT_LIMIT};

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// The reply is larger than the size limit. This error has its own type so that the request is not retried.
#[derive(Debug)]
pub(super) struct TooLarge;

impl Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the reply is larger than the limit of {} MiB", RESULT_LIMIT / MIB)
    }
}

impl Reply {
    /// Sends the request once, logs it, and returns the reply whatever its status.
    ///
    /// Errors leave out the address, because Azure's polling addresses contain a signature.
    pub async fn fetch(request: reqwest::RequestBuilder) -> Result<Self> {
        let (client, request) = request.build_split();
        let request = request.map_err(reqwest::Error::without_url)?;

        let log = RequestLog::start(request.method().as_str(), request.url().path());
        let response = match client.execute(request).await {
            Ok(response) => response,
            Err(error) => {
                log.failed();
                return Err(error.without_url().into());
            }
        };
        log.answered(response.status(), response.headers());

        Self::read(http::Response::<reqwest::Body>::from(response)).await
    }

    /// Reads the whole body of a response, which may come from reqwest or from octocrab.
    pub async fn read<B>(response: http::Response<B>) -> Result<Self>
    where
        B: BodyExt<Data: AsRef<[u8]>, Error: Display> + Unpin,
    {
        let (head, mut frames) = response.into_parts();
        let announced_size = frames.size_hint().lower();
        ensure!(announced_size <= RESULT_LIMIT, TooLarge);

        let mut body = Vec::with_capacity(usize::try_from(announced_size)?);
        while let Some(frame) = frames.frame().await {
            let frame = frame.map_err(|error| anyhow!("the reply broke off: {error}"))?;
            if let Some(data) = frame.data_ref() {
                body.extend_from_slice(data.as_ref());
            }
            ensure!(body.len() as u64 <= RESULT_LIMIT, TooLarge);
        }
        Ok(Self { status: head.status, headers: head.headers, body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).context("the reply is not the JSON that was expected")
    }

    /// Azure DevOps answers a bad token with a sign-in page for a browser, or with a redirect to one.
    pub fn is_sign_in_page(&self) -> bool {
        if self.status.is_redirection() || self.status == StatusCode::NON_AUTHORITATIVE_INFORMATION {
            return true;
        }
        let is_html = self.header("content-type").is_some_and(|content_type| content_type.starts_with("text/html"));
        is_html && (self.status.is_success() || self.status == StatusCode::UNAUTHORIZED)
    }

    /// Returns the wait that `Retry-After`, or the price list's own header, asks for, as seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("x-ms-ratelimit-retailprices-retry-after").or(self.header("retry-after"))?.trim();
        if let Ok(seconds) = value.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let date = jiff::fmt::rfc2822::parse(value).ok()?;
        Some(time_until(date.timestamp()))
    }

    /// Returns the time until GitHub's rate limit is reset, if the limit is used up.
    pub(super) fn time_until_rate_limit_reset(&self) -> Option<Duration> {
        if self.header("x-ratelimit-remaining") != Some("0") {
            return None;
        }
        let epoch_seconds = self.header("x-ratelimit-reset")?.parse().ok()?;
        let reset = Timestamp::from_second(epoch_seconds).ok()?;
        Some(time_until(reset))
    }
}

/// Returns zero for a time in the past.
fn time_until(time: Timestamp) -> Duration {
    Timestamp::now().duration_until(time).try_into().unwrap_or_default()
}
