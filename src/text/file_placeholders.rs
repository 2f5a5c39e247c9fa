//! Finds and fills the placeholders that a deploy tool fills in a JSON parameters file.

use std::{collections::BTreeSet, sync::LazyLock};

use anyhow::{Result, bail, ensure};
use regex::Regex;
use serde_json::Value;

use super::{choice::use_value_names, pattern::regex};

/// A default may hold another placeholder, and the parser recurses for that.
const DEEPEST_DEFAULT: usize = 16;

static AZD_VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\$|\$\{(\w+)"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| regex(r"#\{\s*([^{}\s][^{}\n]*?)\s*\}#"));
/// This matches a JSON string, a comment, or a token that stands outside both.
static JSON_PART: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?s)"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/|#\{[^{}\n]+\}#"#));

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Syntax {
    Azd,
    Tokens,
}
use_value_names!(Syntax);

impl Syntax {
    /// Returns the variables that a JSON file, or a part of one, reads.
    pub fn variables_in(self, json: &str) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for part in JSON_PART.find_iter(json).map(|part| part.as_str()).filter(|part| !part.starts_with('/')) {
            match self {
                Self::Azd => {
                    let found = AZD_VARIABLE.captures_iter(part).filter_map(|found| found.get(1));
                    names.extend(found.map(|name| name.as_str().to_owned()));
                }
                Self::Tokens => names.extend(TOKEN.captures_iter(part).map(|found| variable_for_token(&found[1]))),
            }
        }
        names
    }

    /// Returns the variable's name if the text is one placeholder and nothing else.
    pub fn sole_variable(self, text: &str) -> Option<String> {
        match self {
            Self::Azd => {
                let inner = text.strip_prefix("${")?.strip_suffix('}').filter(|inner| !inner.contains('}'))?;
                let (name, rest) = split_name(inner);
                (rest.is_empty() || strip_default_operator(rest).is_some()).then(|| name.to_owned())
            }
            Self::Tokens => {
                let found = TOKEN.captures(text).filter(|found| &found[0] == text)?;
                Some(variable_for_token(&found[1]))
            }
        }
    }
}

/// Azure Pipelines gives the variable `app.name` to a step as `APP_NAME`.
pub fn variable_for_token(name: &str) -> String {
    name.to_uppercase().replace(['.', ' '], "_")
}

/// What takes the place of a token.
pub struct TokenValue {
    pub text: String,
    /// The text is no JSON, so it gets quotes where the token has none.
    pub needs_quotes: bool,
}

/// Puts quotes around each token that has none, so that the file can be parsed as it is.
pub fn with_tokens_quoted(json: &str) -> Result<String> {
    fill_tokens(json, |name| Ok(TokenValue { text: format!("#{{{name}}}#"), needs_quotes: true }))
}

/// Works on the file's text, because a token for a number may stand without quotes. `value_of` is given the name as
/// the token spells it.
pub fn fill_tokens(json: &str, mut value_of: impl FnMut(&str) -> Result<TokenValue>) -> Result<String> {
    replace_all(&JSON_PART, json, |part| {
        let part = &part[0];
        if part.starts_with('/') {
            return Ok(part.to_owned());
        }
        replace_all(&TOKEN, part, |token| {
            let value = value_of(&token[1])?;
            let quoted = Value::from(value.text.as_str()).to_string();
            if part.starts_with('"') {
                Ok(quoted[1..quoted.len() - 1].to_owned())
            } else if value.needs_quotes {
                Ok(quoted)
            } else {
                Ok(value.text)
            }
        })
    })
}

fn replace_all(
    pattern: &Regex,
    text: &str,
    mut replacement: impl FnMut(&regex::Captures) -> Result<String>,
) -> Result<String> {
    let mut replaced = String::new();
    let mut copied_up_to = 0;
    for found in pattern.captures_iter(text) {
        let whole = found.get_match();
        replaced.extend([&text[copied_up_to..whole.start()], &replacement(&found)?]);
        copied_up_to = whole.end();
    }
    Ok(replaced + &text[copied_up_to..])
}

/// Fills one string as azd does. An unset variable is an empty text, and a default also replaces an empty value.
pub fn fill_azd(text: &str, value_of: &dyn Fn(&str) -> Result<Option<String>>) -> Result<String> {
    let (filled, _) = fill_azd_part(text, value_of, 0)?;
    Ok(filled)
}

/// At a depth above 0 the text is a default, which ends at the first `}` of its own. Returns the text from there too.
fn fill_azd_part<'t>(
    text: &'t str,
    value_of: &dyn Fn(&str) -> Result<Option<String>>,
    depth: usize,
) -> Result<(String, &'t str)> {
    ensure!(depth <= DEEPEST_DEFAULT, "its defaults are nested more than {DEEPEST_DEFAULT} levels deep");
    let mut filled = String::new();
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        if c == '}' && depth > 0 {
            break;
        } else if let Some(after) = rest.strip_prefix("$$") {
            filled.push('$');
            rest = after;
        } else if let Some(after) = rest.strip_prefix("${") {
            let (value, after) = fill_azd_variable(after, value_of, depth)?;
            filled += &value;
            rest = after;
        } else {
            filled.push(c);
            rest = &rest[c.len_utf8()..];
        }
    }
    Ok((filled, rest))
}

/// `text` starts after the `${`. Returns the value, and the text after the closing brace.
fn fill_azd_variable<'t>(
    text: &'t str,
    value_of: &dyn Fn(&str) -> Result<Option<String>>,
    depth: usize,
) -> Result<(String, &'t str)> {
    let (name, mut rest) = split_name(text);
    let mut value = value_of(name)?.unwrap_or_default();
    if let Some(default) = strip_default_operator(rest) {
        let (default, after) = fill_azd_part(default, value_of, depth + 1)?;
        if value.is_empty() {
            value = default;
        }
        rest = after;
    } else if let Some(after) = rest.strip_prefix("^^") {
        (value, rest) = (value.to_uppercase(), after);
    } else if let Some(after) = rest.strip_prefix(",,") {
        (value, rest) = (value.to_lowercase(), after);
    }
    match rest.strip_prefix('}') {
        Some(after) if !name.is_empty() => Ok((value, after)),
        _ => bail!(
            "it has a `${{` that is not `${{NAME}}`, `${{NAME=default}}`, `${{NAME^^}}` or `${{NAME,,}}`; give the parameter under the stack's `parameters`"
        ),
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

fn strip_default_operator(text: &str) -> Option<&str> {
    ["=", ":=", ":-"].iter().find_map(|operator| text.strip_prefix(operator))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn azd(text: &str) -> Result<String> {
        let values = [("NAME", "Shop"), ("EMPTY", "")];
        fill_azd(text, &|name| Ok(values.iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string())))
    }

    #[test]
    fn azd_placeholders_are_filled() {
        for (written, filled) in [
            ("rg-${NAME}-${UNSET}", "rg-Shop-"),
            ("${NAME=x} ${UNSET=x} ${EMPTY:-y} ${UNSET:=a=b}", "Shop x y a=b"),
            ("${UNSET=${NAME}}", "Shop"),
            ("${NAME,,} ${NAME^^}", "shop SHOP"),
            ("$NAME $${NAME} {é}", "$NAME ${NAME} {é}"),
        ] {
            assert_eq!(azd(written).unwrap(), filled);
        }
        for written in ["${NAME", "${a.b}", "${}", "${NAME:0:2}", &"${A=".repeat(100_000)] {
            assert!(azd(written).is_err(), "{written}");
        }
    }

    #[test]
    fn a_token_is_escaped_only_inside_a_string_and_is_left_in_a_comment() {
        let json = "{ \"a\": \"x-#{ text }#\", // #{old}#\n \"b\": #{count}#, \"c\": \"https://#{count}#\" }";
        let value_of = |name: &str| {
            Ok(TokenValue { text: if name == "text" { "say \"hi\"" } else { "3" }.to_owned(), needs_quotes: false })
        };
        let filled = fill_tokens(json, value_of).unwrap();
        assert_eq!(filled, "{ \"a\": \"x-say \\\"hi\\\"\", // #{old}#\n \"b\": 3, \"c\": \"https://3\" }");
        assert_eq!(Vec::from_iter(Syntax::Tokens.variables_in(json)), ["COUNT", "TEXT"]);
    }
}
