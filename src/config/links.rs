//! Describes the parameters that a stack takes from the outputs of other stacks.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::StackKeys;
use crate::text::wording::quoted;

/// Where a parameter under `parameters-from` comes from.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping such as `{ stack: KEY, output: NAME }`")]
pub struct OutputSource {
    /// The key of the stack that has the output
    stack: String,
    /// The output's name. By default that of the parameter
    #[serde(default, skip_serializing_if = "Option::is_none")]
    output: Option<String>,
}

/// One parameter that takes an output.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub parameter: &'a str,
    /// The key of the stack that has the output, in any letter case.
    pub upstream: &'a str,
    pub output: &'a str,
}

impl Link<'_> {
    pub fn is_same_as(&self, other: &Link) -> bool {
        self.parameter.eq_ignore_ascii_case(other.parameter)
            && self.upstream.eq_ignore_ascii_case(other.upstream)
            && self.output.eq_ignore_ascii_case(other.output)
    }

    /// Names the output for a message.
    pub fn describe(&self) -> String {
        format!("the output {} of {}", quoted(self.output), quoted(self.upstream))
    }
}

impl StackKeys {
    pub fn links(&self) -> impl Iterator<Item = Link<'_>> {
        self.parameters_from.iter().flatten().map(|(parameter, source)| Link {
            parameter,
            upstream: &source.stack,
            output: source.output.as_deref().unwrap_or(parameter),
        })
    }

    /// Yields the keys of the stacks that must be deployed first. A key may come several times.
    pub fn upstream_keys(&self) -> impl Iterator<Item = &str> {
        let named = self.depends_on.iter().flat_map(|keys| &keys.0).map(String::as_str);
        named.chain(self.links().map(|link| link.upstream))
    }

    pub(super) fn check_links(&self) -> Result<()> {
        for link in self.links() {
            if self.parameters.iter().flat_map(|it| it.0.keys()).any(|name| name.eq_ignore_ascii_case(link.parameter)) {
                bail!("{} is under both `parameters` and `parameters-from`; remove one", quoted(link.parameter));
            }
        }
        Ok(())
    }
}
