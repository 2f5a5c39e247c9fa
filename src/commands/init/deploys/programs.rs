//! Reads one command of a script: a call of `az`, of `azd` or of another script, or a line for the runner.

use super::{
    Process, Variables, az, azd, powershell,
    powershell_values::Arguments,
    reader::{Reader, path_from_root},
    shell, unknown,
};
use crate::text::{
    repo_path::{file_name, has_extension},
    wording::quoted,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Shell,
    PowerShell,
}

impl Language {
    /// Takes a step's `shell`, a task's `scriptType`, or a program's name.
    pub fn of_shell(name: &str) -> Self {
        let name = name.to_lowercase();
        if name.starts_with("ps") || name.starts_with("pwsh") || name.starts_with("powershell") {
            Self::PowerShell
        } else {
            Self::Shell
        }
    }
}

pub fn read_inline_script(reader: &mut Reader, language: Language, script: &str, process: Process) {
    match language {
        Language::Shell => shell::read(reader, script, Vec::new(), process),
        Language::PowerShell => powershell::read(reader, script, None, Arguments::default(), process),
    }
}

/// A pipeline often runs a copy of a script, from an artifact or from a checkout in a folder of its own.
pub fn find_script(reader: &Reader, folder: &str, path: &str) -> Option<String> {
    let exact = reader.file_at(folder, path);
    exact.or_else(|| {
        reader
            .repository
            .file_ending_like(&path_from_root(folder, path).filter(|_| has_extension(path, &["sh", "ps1"]))?)
    })
}

/// `words` has the program's name first.
pub fn read_command(reader: &mut Reader, words: &[String], process: &Process) {
    let Some((program, arguments)) = words.split_first() else { return };
    match file_name(program).trim_end_matches(".exe").trim_end_matches(".cmd") {
        "az" => az::read(reader, arguments, process),
        "azd" => azd::read(reader, arguments, process),
        "call" | "exec" | "time" | "sudo" | "command" => reader.step(|reader| read_command(reader, arguments, process)),
        "bash" | "sh" | "pwsh" | "powershell" => {
            let is_option = |word: &&String| word.starts_with('-');
            let (options, rest) = arguments.split_at(arguments.iter().take_while(is_option).count());
            if options.iter().any(|option| option == "-c" || option.eq_ignore_ascii_case("-command")) {
                read_inline_script(reader, Language::of_shell(program), &rest.join(" "), process.clone());
            } else if let Some(position) =
                rest.iter().position(|word| find_script(reader, &process.folder, word).is_some())
            {
                read_script_file(reader, &rest[position], &rest[position + 1..], process);
            }
        }
        _ if program.contains(['/', '\\']) => read_script_file(reader, program, arguments, process),
        "make" | "just" | "task" if arguments.iter().any(|word| word.to_lowercase().contains("deploy")) => {
            reader.warn(&format!("it may deploy with {}, which is not read", quoted(unknown::shown(&words.join(" ")))));
        }
        "timeout" | "xargs" | "retry" | "nohup" | "nice" | "stdbuf" | "dotenv" => {
            let is_program =
                |word: &String| ["az", "azd", "bash", "sh", "pwsh"].contains(&word.as_str()) || word.contains('/');
            let command = &arguments[arguments.iter().position(is_program).unwrap_or(arguments.len())..];
            // `xargs -I {}` puts each line of its input there.
            let command: Vec<String> =
                command.iter().map(|word| word.replace("{}", &unknown::computed("item"))).collect();
            reader.step(|reader| read_command(reader, &command, process));
        }
        _ => {}
    }
}

fn read_script_file(reader: &mut Reader, path: &str, arguments: &[String], process: &Process) {
    let Some(file) = find_script(reader, &process.folder, path) else { return };
    let is_shell_script = |text: &str| {
        has_extension(&file, &["sh", "bash"])
            || text.lines().next().is_some_and(|it| it.starts_with("#!") && it.contains("sh"))
    };
    if has_extension(&file, &["ps1"]) {
        let script = reader.repository.read(&file).unwrap_or_default();
        powershell::read(reader, &script, Some(&file), Arguments::from_words(arguments), process.clone());
    } else if let Some(script) = reader.repository.read_if(&file, is_shell_script) {
        shell::read(reader, &script, [&[super::reader::absolute(&file)], arguments].concat(), process.clone());
    }
}

/// Reads what a script prints. `target` is the text after a `>>`, or empty.
pub fn read_printed_text(reader: &mut Reader, text: &str, target: &str) {
    for line in text.lines() {
        if let Some((properties, value)) = line.strip_prefix("##vso[task.setvariable").and_then(|it| it.split_once(']'))
        {
            let name = properties.split([' ', ';']).find_map(|property| property.strip_prefix("variable="));
            reader
                .session
                .exported
                .extend(name.map(|name| (name.to_owned(), unknown::named_after(name, value.to_owned()))));
        } else if let Some(value) = line.strip_prefix("::add-mask::") {
            reader.session.masked.insert(value.to_owned());
        } else if target.contains("GITHUB_ENV") {
            add_assignment(&mut reader.session.exported, line);
        } else if target.contains("GITHUB_OUTPUT") {
            add_assignment(&mut reader.session.outputs, line);
        }
    }
}

fn add_assignment(variables: &mut Variables, line: &str) {
    if let Some((name, value)) = line.split_once('=').filter(|(name, _)| !name.starts_with('#')) {
        variables.insert(name.trim().to_owned(), unknown::named_after(name, value.trim().trim_matches('"').to_owned()));
    }
}
