//! Reads from a stack's own files what `init` needs, without the compiler.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{Repository, draft::Draft};
use crate::{
    bicep::{self, Graph, Inputs},
    config::Stack,
    stack::target_scope_of,
    system::{input, variables},
    text::{
        file_placeholders::{self, Syntax},
        json::{member, members_of, strings_in, text_member},
        pattern::regex,
        repo_path::{has_extension, is_bicep},
    },
};

static STATEMENT_START: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^\s*(param|var)\s+(\w+)"));
static READS_VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:readEnvironmentVariable|readEnvVar)\(\s*'(\w+)'"));

pub struct FileFacts<'a> {
    pub repository: &'a Repository<'a>,
    graph: Graph,
}

impl<'a> FileFacts<'a> {
    pub fn new(repository: &'a Repository<'a>) -> Self {
        Self { repository, graph: Graph::new(&repository.checkout.root) }
    }

    pub fn inputs(&mut self, draft: &Draft) -> Inputs {
        self.graph.inputs_of(&draft.entry())
    }

    /// Adds the template's scope, and the kind of placeholders that a JSON parameters file has.
    pub fn describe(&self, draft: &mut Draft) {
        if let Some(template) = self.template_among(&draft.entry().paths) {
            let text = self.repository.read(&template).unwrap_or_default();
            draft.target_scope = Some(if is_bicep(&template) {
                bicep::summary(&text).target_scope.unwrap_or("resourceGroup".to_owned())
            } else {
                target_scope_of(text_member(&parse_json(&text), "$schema").unwrap_or_default()).to_owned()
            });
        }

        let json_file = draft.text("parameters-file").filter(|file| !is_bicep(file));
        let text = json_file.and_then(|file| self.repository.read(file)).unwrap_or_default();
        if draft.text("placeholders").is_some() {
            return;
        }
        if !Syntax::Tokens.variables_in(&text).is_empty() {
            draft.set("placeholders", "tokens");
        } else if !Syntax::Azd.variables_in(&text).is_empty() {
            draft.guess(
                "placeholders",
                "azd",
                "the parameters file seems to take variables; remove this if it doesn't",
            );
        }
    }

    /// `entry_files` are a stack's template file, its parameters file or both, in that order.
    fn template_among(&self, entry_files: &[String]) -> Option<String> {
        let first = entry_files.first()?;
        if has_extension(first, &["bicepparam"]) {
            bicep::using_target(&self.repository.checkout.root, first)
        } else {
            Some(first.clone())
        }
    }

    /// Returns the names in lower case.
    pub fn secure_parameters(&self, entry_files: &[String]) -> BTreeSet<String> {
        let template = self.template_among(entry_files).unwrap_or_default();
        let text = self.repository.read(&template).unwrap_or_default();
        if is_bicep(&template) {
            return bicep::secure_parameters(&text).into_iter().map(str::to_lowercase).collect();
        }
        let json = parse_json(&text);
        let is_secure = |declaration: &Value| {
            text_member(declaration, "type").is_some_and(|it| it.to_lowercase().starts_with("secure"))
        };
        members_of(member(&json, "parameters"))
            .filter(|(_, it)| is_secure(it))
            .map(|(name, _)| name.to_lowercase())
            .collect()
    }

    /// Returns the run's variables whose values go into the stack's secure parameters.
    pub fn variables_for_secure_parameters(&self, stack: &Stack) -> BTreeSet<String> {
        let secure_names = self.secure_parameters(&stack.entry_files);
        let is_secure = |name: &str| secure_names.contains(&name.to_lowercase());
        let names_in = |value: &Value| {
            strings_in(value).into_iter().flat_map(variables::names).map(str::to_owned).collect::<Vec<_>>()
        };

        let file = stack.entry_files.last().filter(|_| stack.keys.parameters_file.is_some());
        let text = file.and_then(|file| self.repository.read(file)).unwrap_or_default();
        let mut read_by_file = variables_in_bicep_parameters(&text, is_secure);
        if let Some(syntax) = stack.entry().placeholder_syntax {
            let json = parse_json(&text);
            for (_, entry) in members_of(member(&json, "parameters")).filter(|(name, _)| is_secure(name)) {
                // A Key Vault reference only says where the secret is.
                read_by_file
                    .extend(member(entry, "value").into_iter().flat_map(|it| syntax.variables_in(&it.to_string())));
            }
        }

        let settings = stack.written_settings();
        let mut found = BTreeSet::new();
        for variable in read_by_file {
            found.extend(settings["env"].get(&variable).map_or(vec![variable], names_in));
        }
        found.extend(
            members_of(settings.get("parameters")).filter(|(name, _)| is_secure(name)).flat_map(|(_, it)| names_in(it)),
        );
        found
    }
}

/// A token may stand without quotes. The result is null for a text that is no JSON.
pub fn parse_json(text: &str) -> Value {
    file_placeholders::with_tokens_quoted(text).and_then(|text| input::parse_json(&text)).unwrap_or_default()
}

/// Finds the variables that the wanted parameters of a `.bicepparam` file read, also through a `var`.
fn variables_in_bicep_parameters(text: &str, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let starts: Vec<regex::Captures> = STATEMENT_START.captures_iter(text).collect();
    let (mut pending, mut other_statements) = (Vec::new(), Vec::new());
    for (position, start) in starts.iter().enumerate() {
        let end = starts.get(position + 1).map_or(text.len(), |next| next.get_match().start());
        let statement = (&start[2], &text[start.get_match().end()..end]);
        if &start[1] == "param" && is_wanted(&start[2]) { &mut pending } else { &mut other_statements }.push(statement);
    }

    let mut variables = BTreeSet::new();
    while let Some((_, body)) = pending.pop() {
        variables.extend(READS_VARIABLE.captures_iter(body).map(|found| found[1].to_owned()));
        let names: BTreeSet<&str> = body.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        pending.extend(other_statements.extract_if(.., |(name, _)| names.contains(name)));
    }
    variables
}
