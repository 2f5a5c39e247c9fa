//! Follows a PowerShell script: its parameters and variables, and the branches and loops that it can decide.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    Process, cmdlets,
    powershell_syntax::{inside, length_of_piece, statements},
    powershell_values::{Arguments, apply_operator, as_list, is_true, split_variable},
    programs,
    reader::{Reader, absolute, as_text, path_from_root},
    unknown::{self, ROOT, Source},
};
use crate::text::repo_path::{file_name, folder_of, has_extension};

/// PowerShell ignores the letter case of names, so they are kept in lower case.
#[derive(Clone, Default)]
pub struct PowerShell {
    process: Process,
    variables: BTreeMap<String, Value>,
    /// Each function's body, which starts with its `param` block.
    functions: BTreeMap<String, String>,
    /// These wait for the script's or the function's `param` block.
    arguments: Arguments,
    pushed_folders: Vec<String>,
}

pub fn read(reader: &mut Reader, script: &str, file: Option<&str>, arguments: Arguments, process: Process) {
    let mut shell = PowerShell { process, arguments, ..PowerShell::default() };
    shell.variables.insert("psscriptroot".to_owned(), absolute(folder_of(file.unwrap_or_default())).into());
    shell.run(reader, &script.replace("\r\n", "\n"));
}

impl PowerShell {
    pub fn variable(&self, reader: &Reader, name: &str) -> Value {
        let lower_case = name.to_lowercase();
        match lower_case.as_str() {
            "true" | "false" => (lower_case == "true").into(),
            "null" => Value::Null,
            "pwd" => absolute(&self.process.folder).into(),
            _ if lower_case.starts_with("env:") => {
                let name = &name["env:".len()..];
                let found = self.process.env.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
                found.map_or_else(|| reader.unset_variable(name), |(_, value)| value.clone()).into()
            }
            _ => self.variables.get(&lower_case).cloned().unwrap_or_else(|| unknown::computed(name).into()),
        }
    }

    fn set(&mut self, name: &str, value: Value) {
        let value = if let Value::String(text) = value { unknown::named_after(name, text).into() } else { value };
        if name.to_lowercase().starts_with("env:") {
            self.process.env.insert(name["env:".len()..].to_owned(), as_text(&value));
        } else {
            self.variables.insert(name.to_lowercase(), value);
        }
    }

    /// Returns the value of the last statement.
    pub fn run(&mut self, reader: &mut Reader, script: &str) -> Value {
        statements(script).iter().map(|terms| self.run_statement(reader, terms)).last().unwrap_or_default()
    }

    pub fn run_statement(&mut self, reader: &mut Reader, terms: &[&str]) -> Value {
        reader.step(|reader| {
            let Some((first, rest)) = terms.split_first() else { return Value::Null };
            let assignment = terms.iter().position(|term| ["=", "+="].contains(term));
            match (first.to_lowercase().as_str(), rest) {
                ("if", _) => return self.run_if(reader, terms),
                ("switch", [.., subject, cases]) => return self.run_switch(reader, subject, cases),
                ("foreach", [header, body]) => self.run_foreach(reader, inside(header), body),
                ("try" | "do" | "begin" | "process" | "end", [body, ..]) | ("while" | "for", [_, body]) => {
                    return self.run(reader, inside(body));
                }
                ("function", [header, .., body]) => {
                    let (name, parameters) = header.split_at(header.find('(').unwrap_or(header.len()));
                    let parameters = if rest.len() == 3 { rest[1] } else { parameters };
                    self.functions.insert(name.to_lowercase(), format!("param {parameters}\n{}", inside(body)));
                }
                (_, [.., list]) if terms[terms.len() - 2].eq_ignore_ascii_case("param") => {
                    self.bind(reader, inside(list))
                }
                ("return", _) => return self.run_statement(reader, rest),
                _ => match assignment.filter(|_| first.starts_with(['$', '['])) {
                    Some(position) if position > 0 => {
                        self.assign(reader, terms[position - 1], terms[position], &terms[position + 1..])
                    }
                    _ => return self.run_pipeline(reader, terms),
                },
            }
            Value::Null
        })
    }

    fn run_if(&mut self, reader: &mut Reader, terms: &[&str]) -> Value {
        let mut value = Value::Null;
        for branch in terms.split_inclusive(|term| term.starts_with('{')) {
            let (truth, body) = match branch {
                [_, condition, body] => (is_true(&self.term(reader, condition)), body),
                [_, body] => (Some(true), body),
                _ => break,
            };
            if truth != Some(false) {
                value = self.run(reader, inside(body));
            }
            if truth == Some(true) {
                break;
            }
        }
        value
    }

    fn run_switch(&mut self, reader: &mut Reader, subject: &str, cases: &str) -> Value {
        let subject = as_text(&self.term(reader, subject));
        for [label, body] in statements(inside(cases)).concat().as_chunks::<2>().0 {
            let label = as_text(&self.term(reader, label));
            if label.eq_ignore_ascii_case("default") || reader.are_equal(&subject, &label) {
                return self.run(reader, inside(body));
            }
        }
        Value::Null
    }

    fn run_foreach(&mut self, reader: &mut Reader, header: &str, body: &str) {
        let terms = statements(header).concat();
        let [variable, _in, list @ ..] = terms.as_slice() else { return };
        for item in as_list(self.run_statement(reader, list)) {
            self.set(variable.trim_start_matches('$'), item);
            self.run(reader, inside(body));
        }
    }

    /// Gives each parameter in a `param` block its argument, or else its default.
    fn bind(&mut self, reader: &mut Reader, list: &str) {
        let terms = statements(list).concat();
        let mut arguments = std::mem::take(&mut self.arguments);
        for parameter in terms.split(|term| *term == ",") {
            let mut parts = parameter.splitn(2, |term| *term == "=");
            let declaration = parts.next().unwrap_or_default();
            let Some(variable) = declaration.last().map(|term| without_types(term)).filter(|it| it.starts_with('$'))
            else {
                continue;
            };
            let name = split_variable(variable).0;
            let given = arguments
                .take(&[name])
                .or_else(|| (!arguments.positional.is_empty()).then(|| arguments.positional.remove(0)));
            let value = given.unwrap_or_else(|| self.run_statement(reader, parts.next().unwrap_or_default()));
            self.set(name, value);
        }
    }

    fn assign(&mut self, reader: &mut Reader, target: &str, operator: &str, terms: &[&str]) {
        let mut value = self.run_statement(reader, terms);
        let target = without_types(target);
        if !target.starts_with('$') {
            return;
        }
        if operator == "+=" {
            let old = self.term(reader, target);
            value = apply_operator(reader, "+", old, value);
        }
        match split_variable(target) {
            (name, "") => self.set(name, value),
            (name, accessor) => {
                let key = accessor
                    .strip_prefix('.')
                    .map_or_else(|| as_text(&self.run(reader, inside(accessor))), str::to_owned);
                self.set_member(name, &key, value);
            }
        }
    }

    fn set_member(&mut self, variable: &str, key: &str, value: Value) {
        if let Some(Value::Object(table)) = self.variables.get_mut(&variable.to_lowercase()) {
            table.retain(|own, _| !own.eq_ignore_ascii_case(key));
            table.insert(key.to_owned(), value);
        }
    }

    fn run_pipeline(&mut self, reader: &mut Reader, terms: &[&str]) -> Value {
        let mut commands = terms.split(|term| *term == "|");
        let first = commands.next().unwrap_or_default();
        let first = &first[..first.iter().position(|term| term.starts_with('>')).unwrap_or(first.len())];
        let mut value = self.run_command(reader, first);
        programs::read_printed_text(reader, &as_text(&value), &terms[first.len()..].concat());
        for command in commands {
            match command {
                [name, body] if ["foreach-object", "foreach", "%"].contains(&name.to_lowercase().as_str()) => {
                    for item in as_list(value.take()) {
                        self.set("_", item);
                        self.run(reader, inside(body));
                    }
                }
                [name, ..] if name.eq_ignore_ascii_case("ConvertTo-SecureString") => {}
                _ => value = unknown::computed("").into(),
            }
        }
        value
    }

    fn run_command(&mut self, reader: &mut Reader, terms: &[&str]) -> Value {
        let (name, rest) = match terms {
            [] => return Value::Null,
            ["&" | ".", name, rest @ ..] | [name, rest @ ..]
                if terms[0].starts_with(|c: char| c.is_alphabetic() || ".&/".contains(c) || ROOT.contains(c)) =>
            {
                (as_text(&self.term(reader, name)), rest)
            }
            [call] if call.starts_with('$') && call.to_lowercase().contains(".add(") => {
                let (variable, method) = split_variable(call);
                if let [key, value] = &as_list(self.term(reader, &method[method.find('(').unwrap_or(0)..]))[..] {
                    self.set_member(variable, &as_text(key), value.clone());
                }
                return Value::Null;
            }
            _ => return self.expression(reader, terms),
        };

        // A command that is given a block, as `Invoke-Command` and a function for retries are, will run it.
        for block in rest.iter().filter(|term| term.starts_with('{')) {
            self.clone().run(reader, inside(block));
        }
        if name.eq_ignore_ascii_case("Invoke-Expression") || name.eq_ignore_ascii_case("iex") {
            let script = self.arguments(reader, rest).take_text(&["Command"]);
            return self.run(reader, &script);
        } else if has_extension(&name, &["ps1", "psm1"]) {
            self.call_script(reader, &name, rest, terms[0] == ".");
        } else if let Some(body) = self.functions.get(&name.to_lowercase()).cloned() {
            let arguments = self.arguments(reader, rest);
            return Self { arguments, ..self.clone() }.run(reader, &body);
        } else if name.contains('-') && !name.contains(['/', '\\']) || ["cd", "echo"].contains(&name.as_str()) {
            let arguments = self.arguments(reader, rest);
            return self.run_cmdlet(reader, &name.to_lowercase(), arguments);
        } else {
            let words = [vec![name], self.words(reader, rest)].concat();
            programs::read_command(reader, &words, &self.process);
        }
        unknown::computed("").into()
    }

    /// A script that is called with a dot shares the caller's variables and functions.
    fn call_script(&mut self, reader: &mut Reader, path: &str, terms: &[&str], shares_scope: bool) {
        let arguments = self.arguments(reader, terms);
        let Some(file) = programs::find_script(reader, &self.process.folder, path) else { return };
        let script = reader.repository.read(&file).unwrap_or_default();
        if shares_scope {
            self.arguments = arguments;
            self.run(reader, &script.replace("\r\n", "\n"));
        } else {
            read(reader, &script, Some(&file), arguments, self.process.clone());
        }
    }

    fn run_cmdlet(&mut self, reader: &mut Reader, name: &str, mut arguments: Arguments) -> Value {
        let folder = self.process.folder.clone();
        match name {
            "join-path" => {
                let mut parts = vec![arguments.take_text(&["Path"]), arguments.take_text(&["ChildPath"])];
                parts.extend(arguments.positional.iter().map(as_text));
                return parts.join("/").into();
            }
            "split-path" => {
                let wants_leaf = arguments.named.keys().any(|key| key.eq_ignore_ascii_case("Leaf"));
                let after_switch = arguments.take(&["Parent", "Leaf"]).filter(Value::is_string);
                let path =
                    after_switch.map_or_else(|| arguments.take_text(&["Path"]), |it| as_text(&it)).replace('\\', "/");
                return if wants_leaf { file_name(&path) } else { folder_of(&path) }.into();
            }
            "resolve-path" | "convertto-securestring" | "write-host" | "write-output" | "echo" => {
                return arguments.take_text(&["Path", "String", "Object"]).into();
            }
            "get-date" | "get-random" | "new-guid" => return unknown::mark(Source::EachRun, "time").into(),
            "get-location" => return absolute(&folder).into(),
            "cd" | "set-location" | "push-location" => {
                self.process.folder =
                    path_from_root(&folder, &arguments.take_text(&["Path"])).unwrap_or(unknown::computed("folder"));
                self.pushed_folders.push(folder);
            }
            "pop-location" => self.process.folder = self.pushed_folders.pop().unwrap_or_default(),
            "import-module" => self.call_script(reader, &arguments.take_text(&["Name"]), &[], true),
            "set-azcontext" | "select-azsubscription" => {
                reader.session.subscription =
                    Some(arguments.take_text(&["Subscription", "SubscriptionId", "SubscriptionName"]));
            }
            _ => cmdlets::read(reader, name, arguments, &self.process),
        }
        unknown::computed("").into()
    }
}

/// Drops the `[string]` and the attributes before a variable.
fn without_types(mut term: &str) -> &str {
    while term.starts_with('[') {
        term = &term[length_of_piece(term)..];
    }
    term
}
