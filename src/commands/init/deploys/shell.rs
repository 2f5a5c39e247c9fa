//! Follows a POSIX shell script: its variables, its working directory, and the branches and loops that it can decide.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use super::{
    Process, Variables, az, programs,
    reader::{Reader, absolute, path_from_root},
    shell_syntax::{self, Node, length_of_piece},
    unknown::{self, Source},
};
use crate::text::repo_path::{file_name, folder_of};

static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([A-Za-z_]\w*)(\+?)=").expect("the pattern is valid"));
const DECLARING_COMMANDS: [&str; 5] = ["export", "local", "declare", "readonly", "env"];
/// A loop that reads options ends when they do. This stops one that we can't follow.
const MOST_TURNS: usize = 64;

#[derive(Clone, Default)]
pub struct Shell {
    /// Its `env` has the exported variables.
    process: Process,
    locals: Variables,
    pub arrays: BTreeMap<String, Vec<String>>,
    /// These are `$0`, `$1` and so on.
    pub arguments: Vec<String>,
    functions: BTreeMap<String, Vec<Node>>,
    /// The options that `getopts` has yet to read.
    unread_options: Option<Vec<String>>,
    exports_all: bool,
    /// For each `local` of the current function, the value that its name had before.
    shadowed: Vec<(String, Option<String>)>,
    /// What the last command printed, and where the enclosing group sends that.
    printed: String,
    redirection: String,
}

pub fn read(reader: &mut Reader, script: &str, arguments: Vec<String>, process: Process) {
    Shell { process, arguments, ..Shell::default() }.run(reader, &shell_syntax::parse(script));
}

impl Shell {
    pub fn variable(&self, reader: &Reader, name: &str) -> String {
        if let Ok(position) = name.parse::<usize>() {
            return self.arguments.get(position).cloned().unwrap_or_default();
        }
        match name {
            "#" => self.arguments.len().saturating_sub(1).to_string(),
            "@" | "*" => self.arguments.get(1..).unwrap_or_default().join(" "),
            "BASH_SOURCE" => self.variable(reader, "0"),
            "PWD" => absolute(&self.process.folder),
            "RANDOM" => unknown::mark(Source::EachRun, name),
            "?" => unknown::computed(""),
            _ => self
                .locals
                .get(name)
                .or(self.process.env.get(name))
                .cloned()
                .unwrap_or_else(|| reader.unset_variable(name)),
        }
    }

    pub fn set(&mut self, name: &str, value: String) {
        let value = unknown::named_after(name, value);
        if self.exports_all || self.process.env.contains_key(name) {
            self.process.env.insert(name.to_owned(), value.clone());
        }
        self.locals.insert(name.to_owned(), value);
    }

    pub fn output_of(&self, reader: &mut Reader, script: &str) -> String {
        let mut inner = Self { redirection: String::new(), ..self.clone() };
        inner.run(reader, &shell_syntax::parse(script));
        inner.printed
    }

    /// Returns whether the last command succeeds, or `None` where only running it would tell.
    fn run(&mut self, reader: &mut Reader, nodes: &[Node]) -> Option<bool> {
        let mut succeeded = Some(true);
        for node in nodes {
            let operator = if let Node::Command { operator, .. } = node { operator } else { "" };
            if (operator, succeeded) != ("&&", Some(false)) && (operator, succeeded) != ("||", Some(true)) {
                let result = reader.step(|reader| self.run_node(reader, node));
                let is_open = succeeded.is_none()
                    && ((operator, result) == ("&&", Some(true)) || (operator, result) == ("||", Some(false)));
                succeeded = if is_open { None } else { result };
            }
        }
        succeeded
    }

    fn run_node(&mut self, reader: &mut Reader, node: &Node) -> Option<bool> {
        match node {
            Node::Command { operator, text } => return self.run_command(reader, text, *operator == "|"),
            Node::If(branches) => {
                for (condition, body) in branches {
                    let is_true = self.run(reader, condition);
                    if is_true != Some(false) {
                        self.run(reader, body);
                    }
                    if is_true == Some(true) {
                        break;
                    }
                }
            }
            Node::For { header, body } => {
                let (name, list) = header.split_once(" in ").unwrap_or((header, "\"$@\""));
                for item in self.words(reader, list) {
                    // The draft matches a path that has an unknown in it against the repository's files.
                    self.set(name.trim(), item.replace('*', &unknown::computed(name.trim())));
                    self.run(reader, body);
                }
            }
            Node::While { condition, body } => {
                for _ in 0..MOST_TURNS {
                    let is_true = self.run(reader, condition);
                    if is_true != Some(false) {
                        self.run(reader, body);
                    }
                    if is_true != Some(true) {
                        break;
                    }
                }
            }
            Node::Case { subject, branches } => {
                let subject = self.one_word(reader, subject);
                for (patterns, body) in branches {
                    if self.words(reader, patterns).iter().any(|pattern| matches_pattern(reader, &subject, pattern)) {
                        self.run(reader, body);
                        break;
                    }
                }
            }
            Node::Function { name, body } => drop(self.functions.insert(name.clone(), body.clone())),
            Node::Group { body, redirection } => {
                let outer = std::mem::replace(&mut self.redirection, redirection.clone());
                self.run(reader, body);
                self.redirection = outer;
            }
        }
        None
    }

    fn run_command(&mut self, reader: &mut Reader, text: &str, reads_pipe: bool) -> Option<bool> {
        if let Some(inner) = text.strip_prefix('(').filter(|inner| !inner.starts_with('(')) {
            self.printed =
                self.output_of(reader, inner.get(..length_of_piece(text).saturating_sub(2)).unwrap_or_default());
            return None;
        }
        let (mut pieces, redirection) = split_pieces(text);
        let is_negated = pieces.first() == Some(&"!");
        pieces.drain(..usize::from(is_negated));
        let declaring = pieces.first().copied().filter(|first| DECLARING_COMMANDS.contains(first));
        if declaring.is_some() {
            let options = pieces[1..].iter().take_while(|piece| piece.starts_with('-')).count();
            pieces.drain(..=options);
        }

        let (assignments, command) = pieces.split_at(pieces.iter().take_while(|it| ASSIGNMENT.is_match(it)).count());
        if declaring == Some("local") {
            let names = pieces.iter().filter_map(|piece| piece.split(['=', '+']).next());
            self.shadowed.extend(
                names.map(|name| (name.to_owned(), self.locals.get(name).or(self.process.env.get(name)).cloned())),
            );
        }
        let assigned: Vec<&str> = assignments.iter().filter_map(|it| self.assign(reader, it)).collect();
        // Assignments before a command are variables of that command.
        let mut process = self.process.clone();
        let to_export = assigned.iter().chain(command.iter().filter(|_| declaring == Some("export")));
        process.env.extend(to_export.filter_map(|name| Some((name.to_string(), self.locals.get(*name)?.clone()))));
        if declaring == Some("export") {
            self.process = process;
            // `export $(cat .env | xargs)` has its assignments in a command's output.
            for piece in command.iter().filter(|piece| piece.starts_with(['$', '`'])) {
                for word in self.words(reader, piece) {
                    let Some((name, value)) = word.split_once('=') else {
                        reader.session.has_unread_variables |= unknown::is_in(&word);
                        continue;
                    };
                    self.process.env.insert(name.to_owned(), String::new());
                    self.set(name, value.to_owned());
                }
            }
            return Some(true);
        }

        let words = self.words(reader, &command.join(" "));
        let input = std::mem::replace(&mut self.printed, unknown::computed(""));
        let result = self.run_words(reader, &words, &process, reads_pipe.then_some(input));
        let target =
            format!("{redirection}{}{}", self.redirection, if command.first() == Some(&"tee") { text } else { "" });
        programs::read_printed_text(reader, &self.printed, &target);
        result.map(|succeeded| succeeded != is_negated)
    }

    /// Returns the variable's name, unless it is an array.
    fn assign<'t>(&mut self, reader: &mut Reader, assignment: &'t str) -> Option<&'t str> {
        let found = ASSIGNMENT.captures(assignment)?;
        let (name, appends, written) = (found.get(1)?.as_str(), &found[2] == "+", &assignment[found[0].len()..]);
        if let Some(items) = written.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            let items = self.words(reader, items);
            let array = self.arrays.entry(name.to_owned()).or_default();
            array.truncate(if appends { MOST_TURNS * 16 } else { 0 });
            array.extend(items.into_iter().take(MOST_TURNS * 16));
            return None;
        }
        let start = if appends { self.variable(reader, name) } else { String::new() };
        let value = start + &self.one_word(reader, written);
        self.set(name, value);
        Some(name)
    }

    fn run_words(
        &mut self,
        reader: &mut Reader,
        words: &[String],
        process: &Process,
        input: Option<String>,
    ) -> Option<bool> {
        let folder = self.process.folder.clone();
        match Vec::from_iter(words.iter().map(String::as_str))[..] {
            [] | ["true" | ":", ..] => return Some(true),
            ["false"] => return Some(false),
            ["[" | "[[", ref test @ .., _] | ["test", ref test @ ..] => return evaluate_test(reader, test, &folder),
            ["cd" | "pushd", .., path] => {
                self.process.folder = path_from_root(&folder, path).unwrap_or(unknown::computed("folder"))
            }
            ["popd", ..] => self.process.folder = self.locals.get("OLDPWD").cloned().unwrap_or_default(),
            ["pwd", ..] => self.printed = absolute(&folder),
            ["git", "rev-parse", "--show-toplevel"] => self.printed = absolute(""),
            ["realpath" | "readlink", .., path] => self.printed = absolute(&path_from_root(&folder, path)?),
            ["dirname", .., path] => self.printed = if path.contains('/') { folder_of(path) } else { "." }.to_owned(),
            ["basename", path] => self.printed = file_name(path.trim_end_matches('/')).to_owned(),
            ["basename", path, suffix] => self.printed = file_name(path).trim_end_matches(suffix).to_owned(),
            ["date" | "uuidgen", ..] => self.printed = unknown::mark(Source::EachRun, "time"),
            ["echo", "-n" | "-e", ref rest @ ..] | ["echo", ref rest @ ..] => self.printed = rest.join(" "),
            ["cat", path] => self.printed = reader.repository.read(&reader.file_at(&folder, path)?)?,
            ["grep", "-v", "^#", path] => {
                let text = reader.repository.read(&reader.file_at(&folder, path)?)?;
                self.printed = text.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
            }
            ["tee", ..] | ["xargs"] => self.printed = input?,
            ["tr", "[:upper:]" | "A-Z", _] => self.printed = unknown::change_case(&input?, str::to_lowercase),
            ["set", "-a"] | ["set", "-o", "allexport"] => self.exports_all = true,
            ["shift", ref count @ ..] => {
                let count: usize = count.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                self.arguments.drain(self.arguments.len().min(1)..self.arguments.len().min(count.saturating_add(1)));
            }
            ["getopts", letters, name] => return Some(self.read_next_option(letters, name)),
            ["read", ref names @ ..] => names.iter().for_each(|name| self.set(name, unknown::computed(name))),
            ["eval", ref rest @ ..] => return self.run(reader, &shell_syntax::parse(&rest.join(" "))),
            ["source" | ".", path, ..] => {
                let file = reader.file_at(&folder, path);
                reader.session.has_unread_variables |= file.is_none() && file_name(path).contains("env");
                let script = reader.repository.read(&file?)?;
                self.run(reader, &shell_syntax::parse(&script));
            }
            [name, ..] if self.functions.contains_key(name) => {
                let arguments = [&[self.variable(reader, "0")], &words[1..]].concat();
                let outer = std::mem::replace(&mut self.arguments, arguments);
                let outer_locals = self.shadowed.len();
                self.run(reader, &self.functions[name].clone());
                for (name, value) in self.shadowed.split_off(outer_locals).into_iter().rev() {
                    match value {
                        Some(value) => self.set(&name, value),
                        None => drop(self.locals.remove(&name)),
                    }
                }
                self.arguments = outer;
            }
            ["az", ..] if az::prints_secret(words) => self.printed = unknown::mark(Source::Secret, ""),
            _ => programs::read_command(reader, words, process),
        }
        if self.process.folder != folder {
            self.locals.insert("OLDPWD".to_owned(), folder);
            return Some(true);
        }
        None
    }

    /// Returns whether there was an option left.
    fn read_next_option(&mut self, letters: &str, name: &str) -> bool {
        let unread = self.unread_options.get_or_insert_with(|| self.arguments.iter().skip(1).rev().cloned().collect());
        let Some(option) = unread.pop_if(|word| word.starts_with('-')) else { return false };
        let letter = option.trim_start_matches('-').to_owned();
        let value = unread.pop_if(|_| letters.contains(&format!("{letter}:"))).unwrap_or_default();
        self.set(name, letter);
        self.set("OPTARG", value);
        true
    }
}

/// Splits a command at the spaces outside quotes. Returns its words as they are written, and its redirections.
fn split_pieces(text: &str) -> (Vec<&str>, String) {
    let (mut pieces, mut redirection) = (Vec::new(), String::new());
    let mut follows_arrow = false;
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let mut length = 0;
        while length < rest.len() && !rest[length..].starts_with(char::is_whitespace) {
            // In `echo "a=b">>$GITHUB_ENV`, the arrow starts a word.
            if rest[length..].starts_with('>') && rest[..length].ends_with(['"', '\'']) {
                break;
            }
            length += length_of_piece(&rest[length..]);
        }
        let piece = &rest[..length];
        let is_arrow = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&').starts_with(['>', '<']);
        if is_arrow || follows_arrow {
            redirection += piece;
        } else if piece != "&" {
            pieces.push(piece);
        }
        follows_arrow = is_arrow && piece.ends_with(['>', '<']);
        rest = rest[length..].trim_start();
    }
    (pieces, redirection)
}

fn matches_pattern(reader: &mut Reader, text: &str, pattern: &str) -> bool {
    if pattern.contains(['*', '?']) {
        globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(reader.assumed(text)))
    } else {
        // Options such as `-n` and `-N` differ only in letter case.
        reader.are_equal(text, pattern) && reader.assumed(text) == pattern
    }
}

fn evaluate_test(reader: &mut Reader, words: &[&str], folder: &str) -> Option<bool> {
    for (operators, deciding) in [(["||", "-o"], true), (["&&", "-a"], false)] {
        if words.iter().any(|word| operators.contains(word)) {
            let parts = words.split(|word| operators.contains(word));
            let results: Vec<Option<bool>> = parts.map(|part| evaluate_test(reader, part, folder)).collect();
            return if results.contains(&Some(deciding)) { Some(deciding) } else { results.into_iter().min()? };
        }
    }
    let is_empty = |text: &str| text.is_empty() || unknown::only(text).is_some_and(|it| it.source == Source::Unset);
    match *words {
        ["!", ref rest @ ..] if !rest.contains(&"!") => evaluate_test(reader, rest, folder).map(|truth| !truth),
        ["-z"] => Some(true),
        ["-n"] => Some(false),
        ["-z", text] => Some(is_empty(text)),
        ["-n", text] | [text] => Some(!is_empty(text)),
        ["-f" | "-e", path] if !unknown::is_in(path) => Some(reader.file_at(folder, path).is_some()),
        [text, "=" | "==", pattern] => Some(matches_pattern(reader, text, pattern)),
        [text, "!=", pattern] => Some(!matches_pattern(reader, text, pattern)),
        [left, operator, right] => {
            let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
            let results = [
                ("-eq", order.is_eq()),
                ("-ne", order.is_ne()),
                ("-gt", order.is_gt()),
                ("-ge", order.is_ge()),
                ("-lt", order.is_lt()),
                ("-le", order.is_le()),
            ];
            results.into_iter().find(|(own, _)| *own == operator).map(|(_, truth)| truth)
        }
        _ => None,
    }
}
