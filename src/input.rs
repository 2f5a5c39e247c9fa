//! Reading users' files as they really save them, within stated limits.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::errors::ParseErrorKind;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const MIB: u64 = 1024 * 1024;
/// Config, Bicep, template and parameter files. Azure itself takes 4 MB.
pub const SOURCE_LIMIT: u64 = 16 * MIB;
/// What-if results, saved or fresh from Azure.
pub const RESULT_LIMIT: u64 = 256 * MIB;
/// The parser's own limit.
const DEEPEST_JSON: usize = 512;

/// Decodes UTF-8, or UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(decode(&read_bytes(path, limit)?))
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        check_size(size, limit)?;
        read_limited(file, size, limit)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A saved result as strict JSON, so that its rows can be parsed one at a time. `-` is standard input.
pub fn read_result(path: &Path) -> Result<String> {
    let mut text = match path.to_str() {
        Some("-") => decode(&read_limited(std::io::stdin(), 0, RESULT_LIMIT).context("cannot read standard input")?),
        _ => read_text(path, RESULT_LIMIT)?,
    };
    json_strip_comments::strip(&mut text).with_context(|| format!("{} is not JSON", path.display()))?;
    Ok(text)
}

fn read_limited(source: impl Read, expected: u64, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected)?);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, limit)?;
    Ok(bytes)
}

fn check_size(size: u64, limit: u64) -> Result<()> {
    ensure!(size <= limit, "it is larger than the limit of {} MiB", limit / MIB);
    Ok(())
}

/// Parses JSON as ARM takes it: with comments, trailing commas and line breaks inside strings.
pub fn parse_json(text: &str) -> Result<Value> {
    let options = jsonc_parser::ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let value: Value = jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| match error.kind() {
        ParseErrorKind::NestingDepthExceeded => anyhow!("{error}; the limit is {DEEPEST_JSON} levels"),
        _ => error.into(),
    })?;
    ensure!(!value.is_null(), "it is empty");
    Ok(value)
}

/// Parses YAML in which only `true` and `false` are booleans, so that `no` stays a name.
///
/// Errors give line and column but no excerpt, as the line may hold a secret.
pub fn parse_yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    let options =
        serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true, with_snippet: false };
    let parsed = serde_saphyr::from_str_with_options(text, options);
    parsed.map_err(|error| {
        // It comes with text that is pasted from a web page, and can't be seen.
        let pasted = text.lines().position(|line| line.contains('\u{a0}'));
        let hint = pasted
            .map(|index| format!("\nLine {} has a no-break space, which YAML doesn't take for a space.", index + 1));
        anyhow!(error.render_with_formatter(&serde_saphyr::UserMessageFormatter) + &hint.unwrap_or_default())
    })
}
