//! Guesses a stack's name and environment from the path of its file.

use super::{Repository, draft::Draft};
use crate::text::{repo_path, wording::words};

const ENVIRONMENT_WORDS: &[&str] = &[
    "dev",
    "development",
    "test",
    "tst",
    "qa",
    "uat",
    "acc",
    "acceptance",
    "stage",
    "staging",
    "stg",
    "preprod",
    "nonprod",
    "prod",
    "prd",
    "production",
    "sandbox",
];
/// These words of a path say nothing about which stack it is.
const GENERIC_WORDS: &[&str] = &[
    "main",
    "azuredeploy",
    "deploy",
    "deployment",
    "deployments",
    "template",
    "templates",
    "param",
    "params",
    "parameters",
    "infra",
    "infrastructure",
    "iac",
    "bicep",
    "arm",
    "azure",
    "src",
    "stacks",
    "apps",
    "env",
    "envs",
    "environments",
];
/// A classic deployment's name has at most 64 characters, and a number may be added to this.
const LONGEST_NAME: usize = 60;

pub fn is_environment(word: &str) -> bool {
    ENVIRONMENT_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Returns the last word of `path` that is a usual name for an environment.
pub fn environment_in(path: &str) -> Option<String> {
    words(path).rfind(|word| is_environment(word)).map(str::to_owned)
}

pub fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// Names each draft after the distinctive words of its path, or after all of the words where two names would clash.
pub fn guess_names_and_environments(repository: &Repository, drafts: &mut [Draft]) {
    let repository_name = repository.checkout.root.file_name().unwrap_or_default().to_string_lossy();
    let mut short_names = Vec::new();
    for draft in drafts.iter_mut() {
        let path = repo_path::relative_to(&repository.config_folder, without_extension(&draft.origin));
        draft.environment = environment_in(&path);

        let mut name_words = distinctive_words(&path, draft.environment.as_deref());
        if name_words.is_empty() {
            draft.is_named_after_repository = true;
            name_words.extend(words(&repository_name));
        }
        name_words.extend(draft.environment.as_deref());
        short_names.push(name_from(name_words));
    }

    for (draft, short_name) in drafts.iter_mut().zip(&short_names) {
        let clashes = short_names.iter().filter(|other| other.eq_ignore_ascii_case(short_name)).count() > 1;
        let name = if clashes || short_name.is_empty() {
            name_from(words(&draft.origin).collect())
        } else {
            short_name.clone()
        };
        draft.guess("name", name, "the stack's name in Azure");
    }
}

fn distinctive_words<'a>(path: &'a str, environment: Option<&str>) -> Vec<&'a str> {
    let mut distinctive = Vec::new();
    for word in words(path) {
        let is_generic = GENERIC_WORDS.contains(&word.to_lowercase().as_str());
        if !is_generic && Some(word) != environment {
            distinctive.push(word);
        }
    }
    distinctive.dedup();
    distinctive
}

pub fn name_for_file(file: &str) -> String {
    let stem = without_extension(file);
    let distinctive = distinctive_words(stem, None);
    name_from(if distinctive.is_empty() { words(stem).collect() } else { distinctive })
}

pub fn name_from(words: Vec<&str>) -> String {
    words.join("-").chars().take(LONGEST_NAME).collect()
}
