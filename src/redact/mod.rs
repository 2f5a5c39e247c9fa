//! Keeping secrets out of everything that is shown or saved.

mod names;
mod shapes;
mod values;

use std::{collections::BTreeSet, ops::Deref};

use aho_corasick::AhoCorasick;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

pub use self::{
    names::sounds_secret,
    values::{ResourceRedactor, is_masked_by_azure},
};
use crate::escape::percent_encoded;

pub const MASK: &str = "(redacted)";

/// A shorter secret is masked only as a word of its own, or `1` would blank half of every report.
const SHORTEST_SUBSTRING: usize = 5;

/// Something that has been through a [`Redactor`], now or before it was saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted<T>(T);

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Redacted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

#[derive(Clone, Default)]
pub struct Redactor {
    /// One matcher for each call of [`Self::with`], so that adding a few secrets to many is cheap.
    known: Vec<AhoCorasick>,
}

impl Redactor {
    /// A redactor that also knows `secrets`, in the encodings that templates and services give them.
    pub fn with(&self, secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let forms: BTreeSet<String> = secrets.into_iter().flat_map(|secret| forms_of(secret.as_ref())).collect();
        let mut known = self.known.clone();
        if !forms.is_empty() {
            let matcher = AhoCorasick::builder().ascii_case_insensitive(true).build(&forms);
            known.push(matcher.expect("the input limits keep secrets far below the matcher's capacity"));
        }
        Self { known }
    }

    /// Masks the secrets inside a message and keeps the rest.
    pub fn text(&self, text: &str) -> Redacted<String> {
        let mut spans: Vec<_> = self.known_spans(text).chain(shapes::spans(text)).collect();
        spans.sort_by_key(|span| span.start);
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for span in spans {
            if span.start >= done {
                masked.push_str(&text[done..span.start]);
                masked.push_str(MASK);
            }
            done = done.max(span.end);
        }
        Redacted(masked + &text[done..])
    }

    pub fn error(&self, error: &anyhow::Error) -> Redacted<String> {
        self.text(&format!("{error:#}"))
    }

    /// Whether `text` holds one of the secrets that were given, whatever its shape.
    pub fn knows_part_of(&self, text: &str) -> bool {
        self.known_spans(text).next().is_some()
    }

    fn finds_secret_in(&self, text: &str) -> bool {
        self.knows_part_of(text) || shapes::spans(text).next().is_some()
    }

    fn known_spans(&self, text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
        let found = self.known.iter().flat_map(move |matcher| matcher.find_overlapping_iter(text));
        found.map(|found| found.range()).filter(move |span| {
            let joined = text[..span.start].ends_with(char::is_alphanumeric)
                || text[span.end..].starts_with(char::is_alphanumeric);
            span.len() >= SHORTEST_SUBSTRING || !joined
        })
    }
}

/// A count, a size or a status, which is no secret and would blank every line number like it.
pub fn is_small_number(text: &str) -> bool {
    text.len() <= 3 && text.parse::<f64>().is_ok_and(f64::is_finite)
}

fn forms_of(secret: &str) -> Vec<String> {
    let mut forms = vec![secret.trim().to_owned()];
    if secret.len() >= SHORTEST_SUBSTRING {
        let json = serde_json::Value::from(secret).to_string();
        forms.extend([
            json[1..json.len() - 1].to_owned(),
            percent_encoded(secret).to_string(),
            BASE64_STANDARD.encode(secret).trim_end_matches('=').to_owned(),
            // As Bicep and ARM quote a string in their messages.
            secret.replace('\\', "\\\\").replace('\'', "\\'").replace("${", "\\${"),
            secret.replace('\'', "''"),
        ]);
        forms.extend(
            secret.lines().map(str::trim).filter(|line| line.len() >= 2 * SHORTEST_SUBSTRING).map(str::to_owned),
        );
    }
    forms.retain(|form| !form.is_empty());
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(secrets: &[&str], text: &str) -> String {
        Redactor::default().with(secrets).text(text).into_inner()
    }

    #[test]
    fn overlapping_secrets_leave_no_part_behind() {
        assert_eq!(masked(&["abcdef", "defghi"], "x abcdefghi y"), "x (redacted) y");
    }

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        assert_eq!(masked(&["ab"], "ab about 'ab'"), "(redacted) about '(redacted)'");
    }

    #[test]
    fn encoded_forms_are_masked() {
        assert_eq!(
            masked(&["p@ss\"word"], r#"p%40ss%22word p@ss\"word cEBzcyJ3b3Jk"#),
            "(redacted) (redacted) (redacted)"
        );
    }

    #[test]
    fn secret_shapes_are_masked_and_their_surroundings_kept() {
        for (text, expected) in [
            ("Server=db;Password=hunter2 too;Port=1", "Server=db;Password=(redacted);Port=1"),
            ("AccountName=a;AccountKey=Zm9v==;X=1", "AccountName=a;AccountKey=(redacted);X=1"),
            ("https://a.test/c?sv=1&sig=abc%2Fd&se=2", "https://a.test/c?sv=1&sig=(redacted)&se=2"),
            ("postgres://app:s3cret@db.test/app", "postgres://app:(redacted)@db.test/app"),
            ("postgres://app@srv:a/b@c@srv.test/app", "postgres://app@srv:(redacted)@srv.test/app"),
            ("https://0123456789abcdef0123456789abcdef@git.test/a", "https://(redacted)@git.test/a"),
            ("https://registry.test:443/app@sha256", "https://registry.test:443/app@sha256"),
            ("token eyJhbGciOiJub25l.eyJzdWIiOiIxMjM0.c2ln end", "token (redacted) end"),
            ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- end", "(redacted) end"),
            (r#"body {"adminPassword": "x y", "a": 1}"#, r#"body {"adminPassword": "(redacted)", "a": 1}"#),
            (
                "@Microsoft.KeyVault(SecretUri=https://kv.test/secrets/db)",
                "@Microsoft.KeyVault(SecretUri=https://kv.test/secrets/db)",
            ),
        ] {
            assert_eq!(masked(&[], text), expected);
        }
    }
}
