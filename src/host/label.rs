//! Keeps one label on the pull request for the outcome of a check.

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Host;

/// GitHub takes labels of 50 characters, and the rest of ours has 26.
const LONGEST_KEY: usize = 24;

#[derive(Clone, Copy)]
pub enum Outcome {
    Passed,
    Approved,
    Blocked,
    Incomplete,
}

/// `key` is the comment's, and tells this check's labels from those of the others. Without an `outcome`, the old label
/// is only removed.
pub async fn set(host: &dyn Host, number: u64, key: &str, outcome: Option<Outcome>) -> Result<()> {
    let ours = [Outcome::Passed, Outcome::Approved, Outcome::Blocked, Outcome::Incomplete].map(|it| name_of(key, it));
    let wanted = outcome.map(|outcome| name_of(key, outcome));
    let mut is_there = false;
    // The old label goes first, so that a failure in between leaves no wrong one standing.
    for label in host.labels(number).await? {
        if wanted.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&label.name)) {
            is_there = true;
        } else if ours.iter().any(|name| name.eq_ignore_ascii_case(&label.name)) {
            host.remove_label(number, &label).await?;
        }
    }
    match wanted {
        Some(name) if !is_there => host.add_label(number, &name).await,
        _ => Ok(()),
    }
}

fn name_of(key: &str, outcome: Outcome) -> String {
    let outcome = match outcome {
        Outcome::Passed => "passed",
        Outcome::Approved => "approved",
        Outcome::Blocked => "blocked",
        Outcome::Incomplete => "incomplete",
    };
    if key == "default" {
        return format!("whatif-gate: {outcome}");
    }
    let mut plain: String = key.chars().filter(|c| c.is_ascii_alphanumeric() || "-_./".contains(*c)).collect();
    if plain != key || plain.len() > LONGEST_KEY {
        let hash = hex::encode(&Sha256::digest(key)[..3]);
        plain.truncate(LONGEST_KEY - 1 - hash.len());
        plain += &format!("-{hash}");
    }
    format!("whatif-gate ({plain}): {outcome}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_or_odd_key_gives_a_short_label_of_its_own() {
        assert_eq!(name_of("prod/db", Outcome::Blocked), "whatif-gate (prod/db): blocked");
        let names = ["a,b", "ab", &"x".repeat(60), &"x".repeat(61)].map(|key| name_of(key, Outcome::Incomplete));
        assert!(names.iter().all(|name| name.len() <= 50 && !name.contains(',')), "{names:?}");
        assert!(names[0] != names[1] && names[2] != names[3]);
    }
}
