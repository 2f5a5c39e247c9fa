//! From each change to the line that declares it. Whatever fails here only means fewer links.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use similar::{DiffOp, TextDiff};
use tokio::time::{Instant, timeout_at};

use super::{
    Project, Selection, Session,
    commit_files::{CommitFiles, Content},
};
use crate::{
    bicep::{Declarations, Location},
    change::{ChangedFiles, Event, FileStatus},
    input,
    plan::ancestors,
    repo_path::{self, is_bicep},
    report::model::{Change, Report, Source},
    runner::RunContext,
    select::{Entry, EntryKind},
};

/// For all requests to the host together, so that a slow one can't hold the verdict back.
const PATIENCE: Duration = Duration::from_secs(20);

pub async fn add(
    session: &Session,
    project: &Project,
    context: &RunContext,
    selection: &Selection<'_>,
    report: &mut Report,
) {
    let stacks: HashMap<&String, _> =
        selection.stacks.iter().map(|selected| (&selected.stack.key, selected.stack)).collect();
    let mut tracer = None;
    for shown in report.stacks.iter_mut().filter(|stack| stack.changes.iter().any(Change::matters)) {
        let Some(stack) = stacks.get(&shown.key) else { continue };
        let base_entries = selection.at_base(stack).map_or(&[][..], |old| &old.entry_files);
        if stack.entry_files.iter().chain(base_entries).any(|file| is_bicep(file)) {
            let tracer = tracer.get_or_insert_with(|| Tracer::new(session, project, context, selection));
            tracer.trace(&stack.entry_files, base_entries, &mut shown.changes).await;
        }
    }
    copy_to_losses(report);
}

/// What is removed from its parent's array has the parent's line. What goes with its group has none.
fn copy_to_losses(report: &mut Report) {
    let rows = report.stacks.iter().flat_map(|stack| stack.changes.iter().map(move |change| (&stack.key, change)));
    let sources: HashMap<_, _> = rows
        .filter_map(|(key, row)| Some(((key.as_str(), row.leaves(), row.id.to_lowercase()), row.source.as_ref()?)))
        .collect();
    for loss in &mut report.losses {
        let id = loss.id.to_lowercase();
        let find = |id: &str| sources.get(&(loss.stack.as_str(), loss.leaves(), id.to_owned())).copied();
        loss.source = if loss.kind == "inlineDelete" { ancestors(&id).find_map(find) } else { find(&id) }.cloned();
    }
}

struct Tracer<'a> {
    session: &'a Session,
    files: WorkingFiles<'a>,
    /// With the files that differ from it, where those are known.
    base: Option<(CommitFiles<'a>, Option<ChangedFiles>)>,
    /// The pull request's head, when the checkout is a test merge. That merge doesn't last, and lines may differ in it.
    head: Option<CommitFiles<'a>>,
    deadline: Instant,
}

impl<'a> Tracer<'a> {
    fn new(session: &'a Session, project: &'a Project, context: &'a RunContext, selection: &Selection) -> Self {
        let at = |commit: &str| CommitFiles::new(session, &project.checkout, context.origin.as_ref(), commit);
        let parents = project.checkout.git.as_ref().map(|git| git.parents("HEAD")).unwrap_or_default();
        let head = match (&context.event, parents.as_slice()) {
            (Event::PullRequest { head, .. }, [_, merged]) if merged == head => Some(at(head)),
            _ => None,
        };
        let base = selection.base.as_deref().map(at).map(|base| {
            let changed = base.differences(selection.changed.as_ref()).ok();
            (base, changed)
        });
        Self { session, files: WorkingFiles::new(project), base, head, deadline: Instant::now() + PATIENCE }
    }

    async fn trace(&mut self, entries: &[String], base_entries: &[String], changes: &mut [Change]) {
        let now = Declarations::index(entries, &mut |path| self.files.text(path));
        // What was already leaving at the base commit is not declared there either.
        let is_wanted = |change: &Change| change.matters() && !(change.leaves() && change.pending == Some(true));
        let before = match changes.iter().any(|change| is_wanted(change) && change.leaves()) {
            true => self.index_base(base_entries).await,
            false => None,
        };
        let locate = |change: &Change| {
            let (kind, name, symbol) = (&change.resource_type, &change.name, change.symbolic_name.as_deref());
            let found = match change.leaves() {
                true => before.as_ref()?.locate_removed(&now, kind, name, symbol),
                false => now.locate(kind, name, symbol),
            };
            found.map(|Location { file, line }| (self.files.real_path(&file).unwrap_or(file), line, change.leaves()))
        };
        let places: Vec<_> =
            changes.iter().map(|change| Some(change).filter(|it| is_wanted(it)).and_then(locate)).collect();

        let touched = places.iter().flatten().map(|(file, ..)| file).filter(|file| self.may_differ_at_base(file));
        let touched = touched.filter(|file| self.files.is_committed(file)).cloned().collect();
        if let Some(head) = &mut self.head {
            timeout_at(self.deadline, head.fetch(touched)).await.ok();
        }
        let mut sources = HashMap::new();
        for (change, place) in changes.iter_mut().zip(places) {
            let Some(place) = place else { continue };
            let source = |(file, line, leaves): &(String, usize, bool)| self.source(file, *line, *leaves);
            change.source = sources.entry(place).or_insert_with_key(source).clone();
        }
    }

    /// Each round fetches the files that the last one led to.
    async fn index_base(&mut self, entries: &[String]) -> Option<Declarations> {
        loop {
            let mut wanted = BTreeSet::new();
            let index = Declarations::index(entries, &mut |path| self.base_text(path, &mut wanted));
            if wanted.is_empty() {
                return Some(index);
            }
            timeout_at(self.deadline, self.base.as_mut()?.0.fetch(wanted)).await.ok()?.ok()?;
        }
    }

    fn base_text(&self, path: &str, wanted: &mut BTreeSet<String>) -> Option<String> {
        let (base, changed) = self.base.as_ref()?;
        let status = |path: &str| changed.as_ref()?.get(path).copied();
        let real = self.files.real_path(path).unwrap_or(path.to_owned());
        // Behind a symlink or in a submodule that the change touches, the base may have had anything.
        if ancestors(path).chain((real != path).then_some(path)).any(|way| status(way).is_some()) {
            return None;
        }
        if !self.may_differ_at_base(&real) {
            return self.files.text(&real);
        }
        if status(&real) != Some(FileStatus::Added) && base.get(&real).is_none() {
            wanted.insert(real.clone());
        }
        text_at(base, &real)
    }

    fn may_differ_at_base(&self, file: &str) -> bool {
        self.base.as_ref().and_then(|(_, changed)| changed.as_ref()).is_none_or(|changed| changed.contains_key(file))
    }

    /// `line` is of the base commit for a resource that `leaves`, and else of the checkout.
    fn source(&self, file: &str, line: usize, leaves: bool) -> Option<Source> {
        let base = self.base.as_ref().map(|(base, _)| base);
        let checked_out = self.files.commit.as_ref().filter(|_| self.files.is_committed(file));
        let in_head = self.head.as_ref().and_then(|head| Some((&head.commit, text_at(head, file)?)));
        let (commit, line, annotated) = if !self.may_differ_at_base(file) {
            // The host lists what differs from the fork point, which only in a test merge is what differs from the base.
            let base = base.filter(|base| self.head.is_some() || (leaves && base.is_in_clone()));
            (checked_out.map(|own| base.map_or(own, |base| &base.commit)), line, Some(line))
        } else if leaves {
            let (base, now) = (base?, in_head.map(|(_, text)| text).or_else(|| self.files.text(file)));
            let before = text_at(base, file)?;
            (Some(&base.commit), line, now.map(|now| follow(&before, line, &now).unwrap_or_else(|gap| gap)))
        } else {
            match in_head.zip(self.files.text(file)).map(|((head, text), own)| (head, follow(&own, line, &text))) {
                Some((head, Ok(line))) => (Some(head), line, Some(line)),
                Some((_, Err(_))) => (checked_out, line, None),
                None => (checked_out, line, Some(line)),
            }
        };
        Some(Source {
            url: commit.and_then(|commit| self.session.runner.line_url(commit, file, line)),
            file: file.to_owned(),
            line,
            commit: commit.cloned(),
            annotated_line: annotated,
        })
    }
}

fn text_at(commit: &CommitFiles, file: &str) -> Option<String> {
    match commit.get(file)? {
        Content::File(bytes) => Some(input::decode(bytes)),
        _ => None,
    }
}

/// The number that a line of `old` has in `new`, or as the error, that of the line which stands where it was.
fn follow(old: &str, line: usize, new: &str) -> Result<usize, usize> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&old, &new);
    match diff.ops().iter().find(|operation| operation.old_range().contains(&(line - 1))) {
        Some(DiffOp::Equal { old_index, new_index, .. }) => Ok(line - old_index + new_index),
        other => Err(other.map_or(1, |operation| operation.new_range().start + 1).min(new.len()).max(1)),
    }
}

/// The checkout's files, and which of them are as committed.
struct WorkingFiles<'a> {
    project: &'a Project,
    commit: Option<String>,
    committed: HashMap<String, Entry>,
    texts: RefCell<HashMap<String, Option<String>>>,
}

impl<'a> WorkingFiles<'a> {
    fn new(project: &'a Project) -> Self {
        let git = project.checkout.git.as_ref();
        let committed = git.and_then(|git| {
            let (mut tree, edited) = (git.tree("HEAD").ok()?, git.working_changes("HEAD").ok()?);
            tree.retain(|path, entry| entry.kind == EntryKind::File && !edited.contains_key(path));
            Some(tree)
        });
        let commit = git.and_then(|git| git.commit("HEAD"));
        Self { project, commit, committed: committed.unwrap_or_default(), texts: RefCell::default() }
    }

    fn is_committed(&self, path: &str) -> bool {
        self.committed.contains_key(path)
    }

    /// After symlinks, which a host's pages don't follow. `None` for what is no file of the repository.
    fn real_path(&self, path: &str) -> Option<String> {
        let root = &self.project.checkout.root;
        let real = dunce::canonicalize(root.join(path)).ok().filter(|real| real.is_file())?;
        repo_path::join("", &real.strip_prefix(root).ok()?.to_string_lossy())
    }

    fn text(&self, path: &str) -> Option<String> {
        let read =
            || input::read_text(&self.project.checkout.root.join(self.real_path(path)?), input::SOURCE_LIMIT).ok();
        self.texts.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }
}
