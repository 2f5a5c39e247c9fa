//! The two failures of a host that callers tell from the rest.

use std::fmt;

use anyhow::{Result, bail};

use crate::http::{Reply, is_transient};

/// The host said no for want of a permission, and asking again won't help.
#[derive(Debug)]
pub struct Refused(pub String);

/// A write that may or may not have happened, with the reply if there was one.
pub struct Doubtful {
    pub cause: String,
    pub reply: Option<Reply>,
}

impl Doubtful {
    /// The reply to a write, unless it is missing or leaves open whether the write happened.
    pub fn unless_settled(answer: Result<Reply>, describe: fn(&Reply) -> String) -> Result<Reply> {
        match answer {
            Err(error) => bail!(Self { cause: format!("{error:#}"), reply: None }),
            Ok(reply) if is_transient(&reply) => bail!(Self { cause: describe(&reply), reply: Some(reply) }),
            settled => settled,
        }
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Doubtful {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl fmt::Debug for Doubtful {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}
