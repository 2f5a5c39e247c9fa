//! Follows references from a stack's entry files to everything that the stack reads.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::Arc,
};

use super::{
    Problem, arm,
    config::{Config, ConfigCache},
    disk::{Disk, Found},
    inputs::{Inputs, PATH_LEADS_OUTSIDE, PartialInputs, Variable},
    paths,
    pattern::Pattern,
    reference::{Reference, ReferenceKind},
    remote::RemoteReference,
    scan::{self, Scan},
};
use crate::{stack::EntryFiles, text::file_placeholders::Syntax};

/// Symlinks to folders can give one file endless names, so the walk needs a limit.
const MAX_NODES_IN_STACK: usize = 50_000;

/// How a path is used. One file can be used in several ways, and has a node for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Usage {
    /// The compiler opens it as Bicep or as ARM JSON.
    Compiled,
    /// It is JSON that goes to Azure as it is, so no `bicepconfig.json` applies.
    SentToAzure,
    /// It is a JSON parameters file whose placeholders are filled in.
    Filled(Syntax),
    /// The compiler takes its content as data, and follows no references in it.
    Loaded,
    /// It is a folder whose list of names is read.
    Listed,
    /// It is a folder whose nearest `bicepconfig.json` is read.
    SearchedForConfig,
}

impl Usage {
    fn of_target(kind: ReferenceKind) -> Self {
        match kind {
            ReferenceKind::Using | ReferenceKind::Source => Self::Compiled,
            ReferenceKind::TemplateLink => Self::SentToAzure,
            ReferenceKind::LoadedFile | ReferenceKind::ExtensionPath | ReferenceKind::ExtensionName => Self::Loaded,
            ReferenceKind::ListedFolder => Self::Listed,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct NodeKey {
    usage: Usage,
    /// Its symlinks are not resolved, because the compiler starts from this path for references and for the config.
    path: String,
}

/// An index into [`Graph::nodes`].
type NodeId = usize;

struct Node {
    key: NodeKey,
    /// This is `None` until a stack first reaches the node.
    contents: Option<NodeContents>,
}

#[derive(Default)]
struct NodeContents {
    inputs: PartialInputs,
    dependencies: Vec<NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Language {
    Bicep,
    Json,
}

/// The files of one working tree. Each is read once, however many stacks use it.
pub struct Graph {
    disk: Disk,
    configs: ConfigCache,
    /// The key has a file's real path, so all the symlinks to one file share its scan.
    scans: HashMap<(String, Language), Arc<Scan>>,
    node_ids: HashMap<NodeKey, NodeId>,
    nodes: Vec<Node>,
}

impl Graph {
    pub fn new(root: &Path) -> Self {
        Self {
            disk: Disk::new(root),
            configs: ConfigCache::default(),
            scans: HashMap::new(),
            node_ids: HashMap::new(),
            nodes: Vec::new(),
        }
    }

    /// Returns all that is read for a stack.
    pub fn inputs_of(&mut self, entries: &EntryFiles) -> Inputs {
        let mut entry_problems = PartialInputs::default();
        let mut reached = HashSet::new();
        for entry in &entries.paths {
            let usage = match entries.placeholder_syntax {
                Some(syntax) if entries.paths.last() == Some(entry) => Usage::Filled(syntax),
                _ if paths::is_json(entry) => Usage::SentToAzure,
                _ => Usage::Compiled,
            };
            if let Err(why) = self.walk(entry, usage, &mut reached) {
                entry_problems.add_problem(entry, Problem::of_whole_file(why));
            }
        }

        let mut parts = vec![&entry_problems];
        for id in reached {
            if let Some(contents) = &self.nodes[id].contents {
                parts.push(&contents.inputs);
            }
        }
        Inputs::merge(&parts)
    }

    /// Does the same for a template file, a parameters file or both, in which no placeholder is filled in.
    pub fn inputs(&mut self, paths: &[String]) -> Inputs {
        self.inputs_of(&EntryFiles { paths: paths.to_vec(), placeholder_syntax: None })
    }

    /// Extends `reached` with every node that `entry` leads to. The error says why it could not, as a clause.
    fn walk(&mut self, entry: &str, usage: Usage, reached: &mut HashSet<NodeId>) -> Result<(), &'static str> {
        let path = paths::join("", entry).ok_or("it is outside the repository")?;
        let mut pending = vec![self.node_id(usage, path)];
        while let Some(id) = pending.pop() {
            if !reached.insert(id) {
                continue;
            }
            if reached.len() > MAX_NODES_IN_STACK {
                return Err("it leads to too many files");
            }
            pending.extend(&self.contents(id).dependencies);
        }
        Ok(())
    }

    /// Adds the node if it is new, but does not read it yet.
    fn node_id(&mut self, usage: Usage, path: String) -> NodeId {
        let key = NodeKey { usage, path };
        if let Some(&id) = self.node_ids.get(&key) {
            return id;
        }
        let id = self.nodes.len();
        self.node_ids.insert(key.clone(), id);
        self.nodes.push(Node { key, contents: None });
        id
    }

    /// Reads the node if no stack has reached it before.
    fn contents(&mut self, id: NodeId) -> &NodeContents {
        let contents = match self.nodes[id].contents.take() {
            Some(contents) => contents,
            None => self.read_node(&self.nodes[id].key.clone()),
        };
        self.nodes[id].contents.insert(contents)
    }

    fn read_node(&mut self, key: &NodeKey) -> NodeContents {
        let mut contents = NodeContents::default();
        if key.usage == Usage::SearchedForConfig {
            contents.inputs = self.configs.nearest(&mut self.disk, &key.path).inputs.clone();
            return contents;
        }

        let lookup = self.disk.find(&key.path);
        contents.inputs.add_lookup(&key.path, &lookup);
        if key.usage == Usage::Listed {
            contents.inputs.add_listed_folder(&lookup.real_path);
        } else if lookup.found == Found::Nothing {
            contents.inputs.missing_files.push(lookup.real_path);
        } else if lookup.found == Found::File && matches!(key.usage, Usage::Compiled | Usage::SentToAzure) {
            self.read_source_file(key, &lookup.real_path, &mut contents);
        } else if let (Found::File, Usage::Filled(syntax)) = (lookup.found, key.usage) {
            self.read_placeholders(syntax, &lookup.real_path, &mut contents.inputs);
        }
        contents
    }

    fn read_placeholders(&self, syntax: Syntax, real_path: &str, inputs: &mut PartialInputs) {
        let text = match self.disk.read(real_path) {
            Ok(text) => text,
            Err(why) => return inputs.add_problem(real_path, Problem::of_whole_file(why)),
        };
        let is_token = syntax == Syntax::Tokens;
        for variable in syntax.variables_in(&text) {
            let mut name = Pattern::default();
            name.push_text(&variable);
            // azd can do without any variable, because it then leaves the parameter out.
            inputs.variables.push(Variable {
                name,
                has_default: !is_token,
                falls_back_on_template: text.contains(&format!("${{{variable}}}")),
                is_token,
                file: real_path.to_owned(),
            });
        }
    }

    /// Adds what a Bicep or JSON file refers to.
    fn read_source_file(&mut self, key: &NodeKey, real_path: &str, contents: &mut NodeContents) {
        let is_json = key.usage == Usage::SentToAzure || paths::is_json(&key.path);
        let scan = self.scan(real_path, if is_json { Language::Json } else { Language::Bicep });
        for problem in &scan.problems {
            contents.inputs.add_problem(real_path, problem.clone());
        }
        for read in &scan.variables {
            let variable = Variable {
                name: read.name.clone(),
                has_default: read.has_default,
                falls_back_on_template: false,
                is_token: false,
                file: real_path.to_owned(),
            };
            contents.inputs.variables.push(variable);
        }

        let folder = paths::folder_of(&key.path);
        let mut config = Arc::default();
        if key.usage == Usage::Compiled {
            config = self.configs.nearest(&mut self.disk, folder);
            contents.dependencies.push(self.node_id(Usage::SearchedForConfig, folder.to_owned()));
        }

        let file = ReferringFile { real_path, folder, config: &config };
        for reference in &scan.references {
            self.add_dependencies(&file, reference, contents);
        }
        for name in config.implicit_extensions() {
            let reference = Reference { kind: ReferenceKind::ExtensionName, target: name.to_owned(), line: 1 };
            self.add_dependencies(&file, &reference, contents);
        }
    }

    /// Adds a dependency on each path that the reference may mean.
    fn add_dependencies(&mut self, file: &ReferringFile, reference: &Reference, contents: &mut NodeContents) {
        if reference.has_unknown_scheme() {
            let why = "an address has a scheme that this release doesn't know";
            contents.inputs.add_problem(file.real_path, Problem::new(reference.line, why));
        }

        contents.inputs.remote_references.extend(RemoteReference::of(reference, file.real_path, file.config));

        let usage = Usage::of_target(reference.kind);
        for relative in reference.local_paths(file.folder, file.config) {
            for candidate in paths::candidates(relative.folder, &relative.written) {
                if let Some(path) = candidate {
                    contents.dependencies.push(self.node_id(usage, path));
                } else {
                    contents.inputs.add_problem(file.real_path, Problem::new(reference.line, PATH_LEADS_OUTSIDE));
                }
            }
        }
    }

    fn scan(&mut self, real_path: &str, language: Language) -> Arc<Scan> {
        let cached = self.scans.entry((real_path.to_owned(), language));
        cached.or_insert_with(|| Arc::new(scan_file(&self.disk, real_path, language))).clone()
    }
}

/// The file in which a reference is written.
struct ReferringFile<'a> {
    /// Problems are reported at this path.
    real_path: &'a str,
    /// Relative paths start at this folder.
    folder: &'a str,
    config: &'a Config,
}

fn scan_file(disk: &Disk, real_path: &str, language: Language) -> Scan {
    let text = match disk.read(real_path) {
        Ok(text) => text,
        Err(why) => return Scan::failed(Problem::of_whole_file(why)),
    };
    match language {
        Language::Bicep => scan::scan(&text),
        Language::Json => arm::scan(&text),
    }
}
