//! Drafts a stack for each file that looks like an entry file: a parameters file, or a template that nothing reads.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{
    Repository,
    draft::{Draft, FILE_KEYS},
    names::{self, without_extension},
};
use crate::{
    bicep::{self, Graph},
    stack::target_scope_of,
    text::{
        repo_path::{file_name, folder_of, has_extension, is_bicep},
        wording::{quoted, words},
    },
};

/// The templates in folders with these names are not deployed on their own.
const IGNORED_FOLDERS: &[&str] = &["module", "modules", "tests", "e2e", "examples", "samples", "fixtures"];

/// Skips the files that a draft in `from_steps` deploys. What can't be used is added to `warnings`.
pub fn drafts(repository: &Repository, from_steps: &[Draft], warnings: &mut BTreeSet<String>) -> Vec<Draft> {
    let found = DeploymentFiles::find(repository);
    let used_files = files_already_used(repository, &found, from_steps);
    let is_entry_file = |file: &str| {
        repository.is_below_config(file) && !is_in_ignored_folder(repository, file) && !used_files.contains(file)
    };

    let mut drafts = Vec::new();
    let mut paired_templates = HashSet::new();
    for &file in &found.parameters_files {
        if !is_entry_file(file) {
            continue;
        }
        let mut draft = Draft { origin: file.to_owned(), ..Draft::default() };
        draft.set("parameters-file", file);
        if has_extension(file, &["bicepparam"]) {
            if let Some(template) = bicep::using_target(&repository.checkout.root, file) {
                draft.target_scope = found.target_scope(&template);
            }
        } else if let Some(template) = found.template_for(file) {
            draft.guess("template-file", template, "the template nearest to the parameters file");
            draft.target_scope = found.target_scope(template);
            paired_templates.insert(template);
        } else {
            warnings.insert(format!("{} is left out, as no template is near it or has its name", quoted(file)));
            continue;
        }
        drafts.push(draft);
    }

    for file in found.templates() {
        if is_entry_file(file) && !paired_templates.contains(file) {
            let mut draft =
                Draft { origin: file.to_owned(), target_scope: found.target_scope(file), ..Draft::default() };
            draft.set("template-file", file);
            drafts.push(draft);
        }
    }

    names::guess_names_and_environments(repository, &mut drafts);
    for draft in &mut drafts {
        draft.guess("type", "deploymentStack", "write `deployment` if your deploy makes no stack");
        let scope = draft.target_scope.clone().unwrap_or("resourceGroup".to_owned());
        draft.guess("scope", scope, "the template's scope; a stack may also live above that");
    }
    drafts
}

/// Lists the files that a deploy step names, and those that another template or parameters file reads.
fn files_already_used(repository: &Repository, found: &DeploymentFiles, from_steps: &[Draft]) -> HashSet<String> {
    let mut deployed = HashSet::new();
    for draft in from_steps {
        deployed.extend(FILE_KEYS.iter().filter_map(|key| draft.text(key)));
    }

    let mut used: HashSet<String> = deployed.iter().map(|file| file.to_string()).collect();
    let mut graph = Graph::new(&repository.checkout.root);
    for file in found.templates().chain(found.parameters_files.iter().copied()) {
        // A test or an example reads the very template that is deployed, which must remain an entry file.
        if is_in_ignored_folder(repository, file) && !deployed.contains(file) {
            continue;
        }
        let inputs = graph.inputs(&[file.to_owned()]);
        used.extend(inputs.files.into_iter().filter(|input| input != file));
    }
    used
}

fn is_in_ignored_folder(repository: &Repository, file: &str) -> bool {
    let below_config = file.strip_prefix(&repository.config_folder).unwrap_or(file);
    folder_of(below_config).split('/').any(|name| IGNORED_FOLDERS.contains(&name.to_lowercase().as_str()))
}

/// The repository's templates and parameters files, without those that were compiled from Bicep.
#[derive(Default)]
struct DeploymentFiles<'a> {
    target_scope_by_template: BTreeMap<&'a str, String>,
    parameters_files: Vec<&'a str>,
}

impl<'a> DeploymentFiles<'a> {
    fn find(repository: &'a Repository) -> Self {
        let bicep_stems: HashSet<&str> =
            repository.files.iter().filter(|file| is_bicep(file)).map(|file| without_extension(file)).collect();

        let mut found = Self::default();
        for file in &repository.files {
            if is_bicep(file) {
                found.add_bicep_file(repository, file);
            } else if has_extension(file, &["json", "jsonc"]) {
                found.add_json_file(repository, file, &bicep_stems);
            }
        }
        found
    }

    fn add_bicep_file(&mut self, repository: &Repository, file: &'a str) {
        let Some(text) = repository.read(file) else { return };
        let summary = bicep::summary(&text);
        if summary.names_template {
            self.parameters_files.push(file);
        } else if summary.deploys {
            self.target_scope_by_template.insert(file, summary.target_scope.unwrap_or("resourceGroup".to_owned()));
        }
    }

    fn add_json_file(&mut self, repository: &Repository, file: &'a str, bicep_stems: &HashSet<&str>) {
        let Some(schema) = repository.lowercase_arm_schema(file) else { return };
        let stem = without_extension(file);
        if schema.contains("deploymentparameters") {
            let is_compiled = repository.files.binary_search(&format!("{stem}.bicepparam")).is_ok();
            if !is_compiled {
                self.parameters_files.push(file);
            }
        } else if schema.contains("deploymenttemplate") && !bicep_stems.contains(stem) {
            self.target_scope_by_template.insert(file, target_scope_of(&schema).to_owned());
        }
    }

    fn templates(&self) -> impl Iterator<Item = &'a str> {
        self.target_scope_by_template.keys().copied()
    }

    fn target_scope(&self, template: &str) -> Option<String> {
        self.target_scope_by_template.get(template).cloned()
    }

    /// Guesses the template of a JSON parameters file, which does not name its own. The search goes upwards from the
    /// file's folder. If that finds none, it takes the only template anywhere whose name is part of the file's name.
    fn template_for(&self, parameters_file: &str) -> Option<&'a str> {
        let name_words: Vec<&str> = words(file_name(parameters_file)).collect();

        let mut folder = parameters_file;
        while !folder.is_empty() {
            folder = folder_of(folder);
            let in_folder: Vec<&str> = self.templates().filter(|template| folder_of(template) == folder).collect();
            if let Some(template) = likeliest_template(&in_folder, &name_words) {
                return Some(template);
            }
        }

        let named: Vec<&str> = self.templates().filter(|template| is_named_in(template, &name_words)).collect();
        only_one(&named)
    }
}

/// Chooses among one folder's templates, for a parameters file whose name consists of `name_words`.
fn likeliest_template<'a>(templates: &[&'a str], name_words: &[&str]) -> Option<&'a str> {
    let named = templates.iter().filter(|template| is_named_in(template, name_words));
    if let Some(longest) = named.max_by_key(|template| template.len()) {
        return Some(longest);
    }
    if let Some(main) = templates.iter().find(|template| ["main", "azuredeploy"].contains(&base_name(template))) {
        return Some(main);
    }
    only_one(templates)
}

fn is_named_in(template: &str, name_words: &[&str]) -> bool {
    words(base_name(template)).all(|word| name_words.contains(&word))
}

fn base_name(path: &str) -> &str {
    file_name(without_extension(path))
}

fn only_one<'a>(templates: &[&'a str]) -> Option<&'a str> {
    match templates {
        [only] => Some(only),
        _ => None,
    }
}
