//! Finds the repository's files that a deploy's paths stand for.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use regex::RegexBuilder;

use super::{
    Repository,
    deploys::{
        Deploy, path_from_root,
        unknown::{self, Unknown},
    },
    draft::{Draft, FILE_KEYS},
    names::without_extension,
};
use crate::{
    bicep::{self, Graph},
    text::{
        json,
        repo_path::{folder_of, has_extension},
        wording::{quoted, words},
    },
};

/// A deploy whose paths are files of the repository, from its root.
#[derive(Clone)]
pub struct DeployOfFiles {
    pub deploy: Deploy,
    /// Each part of a path that the deploy leaves open, as the name of a capture with this file's text for it.
    pub captures: Vec<(String, String)>,
}

/// A path with an unknown in it gives a deploy for each matching file. `entry_drafts` has a draft for every file that
/// looks like a stack's, and serves where the unknown is more than one name.
pub fn resolve(repository: &Repository, deploy: &Deploy, entry_drafts: &[Draft]) -> Result<Vec<DeployOfFiles>> {
    let has_template =
        FILE_KEYS.iter().chain(&["template-spec", "template-uri"]).any(|key| deploy.keys.contains_key(*key));
    ensure!(has_template, "it names no file");
    let mut resolved = vec![DeployOfFiles { deploy: deploy.clone(), captures: Vec::new() }];
    for key in FILE_KEYS {
        let results: Vec<_> =
            resolved.iter().map(|partly| resolve_key(repository, partly, key, entry_drafts)).collect();
        if results.iter().all(Result::is_err) {
            return results.into_iter().next().context("it names no file")?;
        }
        resolved = results.into_iter().flatten().flatten().collect();
    }
    Ok(resolved)
}

fn resolve_key(
    repository: &Repository,
    partly: &DeployOfFiles,
    key: &'static str,
    entry_drafts: &[Draft],
) -> Result<Vec<DeployOfFiles>> {
    let Some(written) = partly.deploy.keys.get(key) else { return Ok(vec![partly.clone()]) };
    let with_file = |mut resolved: DeployOfFiles, file: &str| {
        resolved.deploy.keys.insert(key.to_owned(), file.to_owned());
        resolved
    };
    let with_defaults = unknown::replace(written, |it| if it.default.is_empty() { it.mark() } else { it.default });
    let with_wildcards = with_defaults.replace("**/", "").replace('*', &unknown::computed("app"));
    let path = path_from_root(&partly.deploy.process.folder, &with_wildcards).unwrap_or(with_wildcards);

    let mut resolved = Vec::new();
    if !unknown::is_in(&path) {
        if repository.checkout.root.join(&path).is_file() && !path.starts_with('/') {
            return Ok(vec![with_file(partly.clone(), &path)]);
        }
        if let Some(file) = source_of_built_file(repository, &path) {
            let mut guessed = with_file(partly.clone(), &file);
            guessed.deploy.guesses.insert(key, "the deploy names a copy or a build of this file");
            resolved.push(guessed);
        }
    } else if let Some(template) =
        template_named_by_parameters(repository, &partly.deploy).filter(|_| key == "template-file")
    {
        resolved.push(with_file(partly.clone(), &template));
    } else {
        for (file, values) in matching_files(repository, &path, key, partly, entry_drafts) {
            let mut found = with_file(partly.clone(), &file);
            values.into_iter().for_each(|(unknown, value)| found.capture(&unknown, value));
            resolved.push(found);
        }
    }
    if resolved.is_empty() {
        bail!("its `{key}`, {}, is no file of the repository", quoted(unknown::shown(written)));
    }
    Ok(resolved)
}

fn template_named_by_parameters(repository: &Repository, deploy: &Deploy) -> Option<String> {
    bicep::using_target(&repository.checkout.root, deploy.keys.get("parameters-file")?)
}

/// A pipeline often deploys a copy from an artifact, or the JSON that an earlier step has compiled.
fn source_of_built_file(repository: &Repository, path: &str) -> Option<String> {
    let stem = without_extension(path);
    let sources =
        [format!("{stem}.bicep"), format!("{stem}.bicepparam"), format!("{}.bicepparam", without_extension(stem))];
    let mut candidates =
        std::iter::once(path).chain(sources.iter().map(String::as_str).filter(|_| has_extension(path, &["json"])));
    candidates.find_map(|candidate| repository.file_ending_like(candidate))
}

type Match = (String, Vec<(Unknown, String)>);

fn matching_files(
    repository: &Repository,
    path: &str,
    key: &str,
    partly: &DeployOfFiles,
    entry_drafts: &[Draft],
) -> Vec<Match> {
    let extensions: &[&str] =
        if key == "template-file" { &["bicep", "json", "jsonc"] } else { &["bicepparam", "json", "jsonc"] };
    let mut found = Vec::new();
    if has_extension(path, extensions) {
        found = matches_among(repository.files.iter().map(String::as_str), path, "[^/]+?");
        found.retain(|(file, _)| repository.is_for_arm(file, key));
    }
    if found.is_empty() {
        let scope = partly.deploy.keys.get("scope");
        let fits = |draft: &&Draft| {
            scope.zip(draft.target_scope.as_ref()).is_none_or(|(one, other)| one.eq_ignore_ascii_case(other))
        };
        found = matches_among(entry_drafts.iter().filter(fits).filter_map(|draft| draft.text(key)), path, ".+?");
    }

    // A pattern for templates also matches the modules beside them.
    let mut graph = Graph::new(&repository.checkout.root);
    let read_by = |(file, _): &Match| {
        graph.inputs(std::slice::from_ref(file)).files.into_iter().filter(|it| it != file).collect::<Vec<_>>()
    };
    let read: HashSet<String> = found.iter().flat_map(read_by).collect();
    found.retain(|(file, _)| !read.contains(file));

    // A parameters file belongs to one template.
    if let Some(parameters_file) = partly.deploy.keys.get("parameters-file").filter(|_| key == "template-file") {
        let paired = entry_drafts.iter().find(|draft| draft.text("parameters-file") == Some(parameters_file));
        let is_paired = |file: &str| paired.and_then(|draft| draft.text(key)) == Some(file);
        found.sort_by_key(|(file, _)| (!is_paired(file), folder_of(file) != folder_of(parameters_file)));
        found.truncate(1);
    }
    found
}

fn matches_among<'f>(files: impl Iterator<Item = &'f str>, path: &str, part_pattern: &str) -> Vec<Match> {
    let pattern = unknown::rewrite(path, |_| format!("({part_pattern})"), regex::escape);
    let Ok(pattern) = RegexBuilder::new(&format!("^{pattern}$")).case_insensitive(true).build() else {
        return Vec::new();
    };
    let mut found: Vec<Match> = Vec::new();
    for file in files {
        let Some(parts) = pattern.captures(file) else { continue };
        let texts = parts.iter().skip(1).flatten().map(|part| part.as_str().to_owned());
        let values: Vec<(Unknown, String)> = unknown::all_in(path).into_iter().zip(texts).collect();
        let is_consistent =
            values.iter().all(|(one, text)| values.iter().all(|(other, own)| one != other || text == own));
        if is_consistent && !found.iter().any(|(earlier, _)| earlier == file) {
            found.push((file.to_owned(), values));
        }
    }
    found
}

impl DeployOfFiles {
    /// The file has shown what the unknown is, so the deploy's other settings get that value too.
    fn capture(&mut self, unknown: &Unknown, value: String) {
        let (mark, deploy) = (unknown.mark(), &mut self.deploy);
        let texts = deploy.keys.values_mut().chain(deploy.process.env.values_mut()).chain(&mut deploy.job.environment);
        for text in texts
            .chain([&mut deploy.process.folder])
            .chain(&mut deploy.job.service_connection)
            .chain(&mut deploy.job.variable_groups)
        {
            *text = text.replace(&mark, &value);
        }
        for parameter in deploy.parameters.values_mut().chain(deploy.tags.values_mut()) {
            json::rewrite_strings(parameter, &|text| Ok(text.replace(&mark, &value))).ok();
        }
        let name = words(&unknown.name).filter(|word| word.is_ascii()).collect::<String>().to_lowercase();
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic()) && name != "env";
        self.captures.push((if is_valid { name } else { "app".to_owned() }, value));
    }
}
