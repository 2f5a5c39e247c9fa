//! Holds what reading one repository's deploys shares: the results, the limits, and the state of the current job.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::Value;

use super::{
    Deploy, Job, Process, Variables,
    unknown::{self, ROOT, Source},
};
use crate::{
    commands::init::Repository,
    text::{
        json, repo_path,
        wording::{quoted, replace_whole_word},
        yaml,
    },
};

/// Loops and calls can make a small file stand for endless work. `docs/limits.md` states these.
const MOST_STEPS: usize = 200_000;
const DEEPEST_CALL: usize = 40;
const MOST_DEPLOYS: usize = 2_000;
const LONGEST_VALUE: usize = 64 * 1024;
/// A workflow is read again for each value that it compares an unknown with.
const MOST_READINGS: usize = 32;

/// These say which stack is deployed, and what it deletes.
const DECIDING_KEYS: [&str; 8] = [
    "name",
    "resource-group-name",
    "subscription-id",
    "management-group-id",
    "mode",
    "action-on-unmanage",
    "action-on-unmanage-resources",
    "deny-settings-mode",
];

/// For each mark, the value that it is taken to have.
type Assumptions = BTreeMap<String, String>;

pub struct Reader<'a> {
    pub repository: &'a Repository<'a>,
    pub deploys: Vec<Deploy>,
    pub job: Job,
    pub session: JobSession,
    /// The folders of the azd projects that some step deploys.
    pub azd_projects: BTreeSet<String>,
    /// The defaults of the inputs that whoever starts the current workflow may type over.
    pub typed_defaults: Vec<String>,
    warnings: &'a mut BTreeSet<String>,
    documents: BTreeMap<String, Option<Value>>,
    assumptions: Assumptions,
    comparisons: BTreeSet<(String, String)>,
    steps_left: usize,
    depth: usize,
}

/// What a job's steps leave behind for the later ones.
#[derive(Default)]
pub struct JobSession {
    pub subscription: Option<String>,
    /// The variables that a step has written to `GITHUB_ENV`, or set with `task.setvariable`.
    pub exported: Variables,
    /// The outputs of the current step.
    pub outputs: Variables,
    pub azd_uses_stacks: bool,
    /// The values that `azd env` has set.
    pub azd_values: Variables,
    /// The job has variables that no file lists, so any name may be one.
    pub may_have_any_variable: bool,
    /// A script has loaded variables from a file that the repository doesn't have.
    pub has_unread_variables: bool,
    /// The values that a step has told the runner to mask.
    pub masked: BTreeSet<String>,
}

impl<'a> Reader<'a> {
    pub fn new(repository: &'a Repository<'a>, warnings: &'a mut BTreeSet<String>) -> Self {
        Self {
            repository,
            deploys: Vec::new(),
            job: Job::default(),
            session: JobSession::default(),
            azd_projects: BTreeSet::new(),
            typed_defaults: Vec::new(),
            warnings,
            documents: BTreeMap::new(),
            assumptions: Assumptions::new(),
            comparisons: BTreeSet::new(),
            steps_left: MOST_STEPS,
            depth: 0,
        }
    }

    /// Reads one workflow or pipeline. When it compares an unknown with a text, as in `branch == 'main'`, the first
    /// reading takes the two to differ, and a further reading takes them to be equal.
    pub fn read_each_way(&mut self, file: &str, read: impl Fn(&mut Self)) {
        self.steps_left = MOST_STEPS;
        let mut pending = VecDeque::from([Assumptions::new()]);
        let mut seen = BTreeSet::new();
        for _ in 0..MOST_READINGS {
            let Some(assumptions) = pending.pop_front() else { break };
            self.assumptions = assumptions;
            self.start_job(Job { origin: file.to_owned(), ..Job::default() });
            read(self);
            for comparison in std::mem::take(&mut self.comparisons) {
                let mut further = self.assumptions.clone();
                further.extend([comparison]);
                if seen.insert(further.clone()) {
                    pending.push_back(further);
                }
            }
        }
        self.assumptions.clear();
        self.typed_defaults.clear();
    }

    pub fn start_job(&mut self, job: Job) {
        (self.job, self.session) = (job, JobSession::default());
    }

    /// Compares two texts without regard to letter case. See [`Self::read_each_way`].
    pub fn are_equal(&mut self, one: &str, other: &str) -> bool {
        let (one, other) = (self.assumed(one), self.assumed(other));
        for (mark, text) in [(&one, &other), (&other, &one)] {
            // A text that a secret is compared with may be that secret.
            let may_assume = unknown::only(mark).is_some_and(|it| it.source != Source::Secret && !it.name.is_empty());
            if may_assume && !text.is_empty() && !unknown::is_in(text) {
                self.comparisons.insert((mark.clone(), text.clone()));
            }
        }
        one.eq_ignore_ascii_case(&other)
    }

    pub fn assumed(&self, text: &str) -> String {
        self.assumptions.iter().fold(text.to_owned(), |text, (mark, value)| text.replace(mark, value))
    }

    /// Every step that may repeat or recurse goes through this. It does nothing once a limit is reached.
    pub fn step<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.steps_left == 0 || self.depth == DEEPEST_CALL {
            self.warn("it has too many steps or nested calls, so only a part of it is read");
            self.steps_left = 0;
            return T::default();
        }
        (self.steps_left, self.depth) = (self.steps_left - 1, self.depth + 1);
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn warn(&mut self, problem: &str) {
        self.warnings.insert(format!("{}: {problem}", quoted(&self.job.origin)));
    }

    pub fn new_deploy(&self, process: &Process) -> Deploy {
        let mut deploy = Deploy { process: process.clone(), job: self.job.clone(), ..Deploy::default() };
        deploy.set("subscription-id", self.session.subscription.clone().unwrap_or_default());
        deploy
    }

    pub fn add(&mut self, mut deploy: Deploy) {
        let texts = deploy.keys.values_mut().chain(deploy.process.env.values_mut());
        for text in texts.chain([&mut deploy.process.folder]).chain(&mut deploy.job.environment) {
            *text = self.assumed(text);
        }
        for value in deploy.parameters.values_mut().chain(deploy.tags.values_mut()) {
            json::rewrite_strings(value, &|text| Ok(self.with_masked_as_secret(&self.assumed(text)))).ok();
        }
        self.mark_doubtful_settings(&mut deploy);
        if self.deploys.len() == MOST_DEPLOYS {
            self.warn(&format!("only the first {MOST_DEPLOYS} deploys are read"));
        } else if !self.deploys.contains(&deploy) {
            self.deploys.push(deploy);
        }
    }

    fn with_masked_as_secret(&self, text: &str) -> String {
        unknown::replace(text, |unknown| {
            let source = if self.session.masked.contains(&unknown.mark()) { Source::Secret } else { unknown.source };
            unknown::Unknown { source, ..unknown }.mark()
        })
    }

    fn mark_doubtful_settings(&self, deploy: &mut Deploy) {
        for key in DECIDING_KEYS {
            let Some(value) = deploy.keys.get(key) else { continue };
            if self.typed_defaults.iter().any(|default| has_whole_word(value, default)) {
                deploy.guesses.insert(key, "this is from an input's default, and a run may give another value");
            } else if self.session.has_unread_variables {
                deploy.guesses.insert(key, "the script loads variables from a file that is not committed");
            }
        }
    }

    /// Returns the mark for a variable that a script reads and that nothing has set.
    pub fn unset_variable(&self, name: &str) -> String {
        unknown::mark(if self.session.may_have_any_variable { Source::PipelineVariable } else { Source::Unset }, name)
    }

    /// Returns the path from the repository's root if it is a file there.
    pub fn file_at(&self, folder: &str, path: &str) -> Option<String> {
        let path = path_from_root(folder, &self.assumed(path))?;
        self.repository.files.binary_search(&path).is_ok().then_some(path)
    }

    /// A file that is not valid YAML gets a warning only if it seems to be about a deploy.
    pub fn yaml(&mut self, file: &str) -> Option<Value> {
        if let Some(known) = self.documents.get(file) {
            return known.clone();
        }
        let text = self.repository.read(file)?;
        let document = yaml::parse::<Value>(&text);
        if let Err(error) = &document
            && ["deploy", "bicep", "stack"].iter().any(|word| text.to_lowercase().contains(word))
        {
            self.warnings.insert(format!("{} is passed over: {error}", quoted(file)));
        }
        self.documents.entry(file.to_owned()).or_insert(document.ok()).clone()
    }
}

fn has_whole_word(text: &str, word: &str) -> bool {
    !word.is_empty() && replace_whole_word(text, word, "") != text
}

/// Returns `None` for a path outside the repository.
pub fn path_from_root(folder: &str, path: &str) -> Option<String> {
    match path.rsplit_once(ROOT) {
        Some((_, from_root)) => repo_path::join("", from_root.trim_start_matches(['/', '\\'])),
        None => repo_path::join(folder, path.trim()),
    }
}

/// Returns the path as a script sees it.
pub fn absolute(path_from_root: &str) -> String {
    format!("{ROOT}/{path_from_root}").trim_end_matches('/').to_owned()
}

/// A variable that is doubled in a loop would otherwise fill the memory.
pub fn within_limit(value: String) -> String {
    if value.len() > LONGEST_VALUE { unknown::computed("") } else { value }
}

pub fn value_within_limit(value: Value) -> Value {
    if value.to_string().len() > LONGEST_VALUE { unknown::computed("").into() } else { value }
}

pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
