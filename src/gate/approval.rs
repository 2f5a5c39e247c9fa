//! Approval codes: a hash of exactly what is blocked.
//!
//! Codes and sets live on in pull requests, so what goes into a hash may never change.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use jiff::Timestamp;
use pulldown_cmark::{Event, Options, Parser, Tag};
use sha2::{Digest, Sha256};

use crate::policy::Rule;

pub const COMMAND: &str = "/whatif-gate approve";
/// The author of a change chooses names on both sides of a collision, so 80 bits would leave 40 to search.
const HASH_BYTES: usize = 16;

type Hash = [u8; HASH_BYTES];

/// One blocked thing: a stack, a rule, and the resource or setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item(Hash);

impl Item {
    pub fn new(stack: &str, rule: Rule, subject: &str) -> Self {
        let parts = serde_json::json!(["item", stack.to_lowercase(), rule.as_str(), subject]);
        Self(hash(parts.to_string().as_bytes()))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct BlockedSet(pub(super) BTreeSet<Item>);

impl BlockedSet {
    pub fn code(&self) -> String {
        hex::encode(hash(&[b"set".as_slice(), &self.bytes()].concat()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    /// As `CODE=ITEMS`.
    pub fn encode(&self) -> String {
        format!("{}={}", self.code(), BASE64_STANDARD_NO_PAD.encode(self.bytes()))
    }

    /// `None` unless the items hash to the code, so that editing a stored set can't widen an approval.
    pub fn decode(text: &str) -> Option<Self> {
        let (code, items) = text.split_once('=')?;
        let bytes = BASE64_STANDARD_NO_PAD.decode(items).ok()?;
        let set = Self(bytes.as_chunks::<HASH_BYTES>().0.iter().copied().map(Item).collect());
        (set.code() == code).then_some(set)
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|item| item.0).collect()
    }
}

/// Someone who may approve has agreed to this set.
#[derive(Debug, Clone)]
pub struct Approval {
    pub set: BlockedSet,
    /// `None` for `--approve`.
    pub approver: Option<String>,
    pub source: ApprovalSource,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ApprovalSource {
    /// Given for this very change. It must cover all that is blocked by itself.
    Own,
    /// Given on a pull request in the merge queue, whose deletes add up with those of the others.
    Queued(u64),
    /// Given on a merged pull request. It holds for a stack until that is next deployed, or while it `is_recent` if
    /// the last deploy is not known.
    Merged { number: u64, time: Timestamp, is_recent: bool },
}

/// The codes that a comment approves: the command on a line of its own, in plain text at the top level.
///
/// A quote, a list, a code block or hidden HTML mentions the command without giving it.
pub fn codes_in(comment: &str) -> Vec<String> {
    let (mut codes, mut depth, mut in_paragraph) = (Vec::new(), 0, false);
    for (event, place) in
        Parser::new_ext(comment, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        match event {
            Event::Start(tag) => {
                in_paragraph = if depth == 0 { tag == Tag::Paragraph } else { in_paragraph };
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            // Copying the command from our comment may bring its backticks along.
            Event::Text(text) | Event::Code(text)
                if depth == 1 && in_paragraph && stands_alone(comment, place.clone()) =>
            {
                codes.extend(code_of(&text));
            }
            _ => {}
        }
    }
    codes
}

/// Whether a comment has the command outside a quote, in whatever form.
pub fn is_attempted_in(comment: &str) -> bool {
    comment.lines().any(|line| line.contains(COMMAND) && !line.starts_with('>'))
}

fn stands_alone(comment: &str, place: std::ops::Range<usize>) -> bool {
    let (before, after) = (&comment[..place.start], &comment[place.end..]);
    let is_blank = |rest: Option<&str>| rest.unwrap_or_default().trim().is_empty();
    let in_html = ["blockquote", "pre", "code", "del"].iter().any(|tag| {
        let before = before.to_lowercase();
        before.matches(&format!("<{tag}")).count() > before.matches(&format!("</{tag}")).count()
    });
    is_blank(before.rsplit('\n').next()) && is_blank(after.split('\n').next()) && !in_html
}

fn code_of(line: &str) -> Option<String> {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let code = line.strip_prefix(COMMAND)?.strip_prefix(' ')?;
    (code.len() == 2 * HASH_BYTES && code.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| code.to_owned())
}

fn hash(bytes: &[u8]) -> Hash {
    let digest = Sha256::digest(bytes);
    std::array::from_fn(|index| digest[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "0123456789abcdef0123456789abcdef";

    #[test]
    fn the_command_counts_only_as_a_line_of_its_own() {
        for comment in ["#", "Fine by me.\r\n#\r\nThanks", "`#`", "  #  ", "> why?\n\n#"] {
            assert_eq!(codes_in(&comment.replace('#', &format!("{COMMAND} {CODE}"))), [CODE], "{comment}");
        }
        let mentions = [
            "> #",
            "> why?\n#",
            "```\n#\n```",
            "    #",
            "don't #",
            "# yet",
            "- #",
            "<!--\n#\n-->",
            "~~#~~",
            "**#**",
            "<blockquote>\n\n#\n\n</blockquote>",
            "`x\n#\ny`",
        ];
        for comment in mentions {
            assert!(codes_in(&comment.replace('#', &format!("{COMMAND} {CODE}"))).is_empty(), "{comment}");
        }
    }

    #[test]
    fn a_stored_set_is_trusted_only_under_its_own_code() {
        let set = |subjects: &[&str]| {
            BlockedSet(subjects.iter().map(|subject| Item::new("s", Rule::MaxDeletes, subject)).collect())
        };
        let (small, large) = (set(&["a"]), set(&["a", "b"]));
        assert_eq!(BlockedSet::decode(&large.encode()), Some(large.clone()));
        assert_eq!(BlockedSet::decode(&large.encode().replace(&large.code(), &small.code())), None);
    }
}
