//! Lists the command line's options in the form that the action, the task and the pipeline template need.

use clap::{Arg, ArgAction};
use whatif_gate::definitions;

use crate::markdown::with_choices;

pub const GENERAL: &str = "General";
pub const ONE_STACK: &str = "One stack, no config";
const OTHER_COMMANDS: &str = "Other commands";

/// These options mean somewhat different things to different commands, so no one command's help describes them.
const SHARED_DESCRIPTIONS: [(&str, &str); 3] = [
    (
        "format",
        "What goes to the log: `text`, `markdown`, `json` or `html`. By default text. `affected` also takes `matrix`, and `settings` writes its outputs only with `outputs`",
    ),
    (
        "timeout",
        "How long each stack may take to compile, and again at Azure: 90s or PT90S. By default 15m, and 5m for `doctor`",
    ),
    ("bicep", "Another Bicep compiler for Linux, by its path in the workspace. By default the image's"),
];

/// These have a variable and no flag. A secret in a flag would show in the list of processes, and the others stand for
/// a command's positional argument.
const VARIABLES_WITHOUT_FLAG: [(&str, &str, &str); 4] = [
    ("github-token", GENERAL, "The token that reads a pull request on GitHub and posts the comment"),
    ("client-secret", "Azure", "The application's secret, where OIDC can't be used. By default AZURE_CLIENT_SECRET"),
    ("report-files", OTHER_COMMANDS, "For `report`: the saved what-if results, one to a line"),
    ("health-file", OTHER_COMMANDS, "For `health`: the file of wait and health-check steps"),
];

/// An option as CI passes it, which is through its variable.
pub struct CiOption {
    pub name: String,
    pub group: String,
    pub description: String,
    pub is_switch: bool,
}

impl CiOption {
    pub fn variable(&self) -> String {
        format!("WHATIF_GATE_{}", self.name.to_uppercase().replace('-', "_"))
    }
}

/// The options of the commands that run in CI. Those of one group stand together.
pub fn ci_options() -> Vec<CiOption> {
    let command_line = definitions::command_line();
    let mut options = Vec::new();
    for argument in command_line.get_arguments() {
        add(&mut options, argument, GENERAL, "");
    }
    for name in ["check", "affected", "settings", "doctor", "report", "health"] {
        for argument in command_line.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments) {
            if name == "check" {
                add(&mut options, argument, argument.get_help_heading().unwrap_or(GENERAL), "");
            } else {
                add(&mut options, argument, OTHER_COMMANDS, &format!("For `{name}`: "));
            }
        }
    }
    for (name, group, description) in VARIABLES_WITHOUT_FLAG {
        options.push(CiOption {
            name: name.into(),
            group: group.into(),
            description: description.into(),
            is_switch: false,
        });
    }

    let groups: Vec<String> = options.iter().map(|option| option.group.clone()).collect();
    options.sort_by_key(|option| groups.iter().position(|group| *group == option.group));
    options
}

fn add(options: &mut Vec<CiOption>, argument: &Arg, group: &str, prefix: &str) {
    let Some(name) = argument.get_long() else { return };
    if options.iter().any(|option| option.name == name) {
        return;
    }
    let is_switch = matches!(argument.get_action(), ArgAction::SetTrue);
    let mut description = describe(argument);
    if let Some((_, shared)) = SHARED_DESCRIPTIONS.iter().find(|(shared_name, _)| *shared_name == name) {
        description = shared.to_string();
    } else if is_switch {
        description = format!("Set this to `true` to {}", starting_in_lower_case(&description));
    }
    if !prefix.is_empty() {
        description = format!("{prefix}{}", starting_in_lower_case(&description));
    }
    options.push(CiOption { name: name.to_owned(), group: group.to_owned(), description, is_switch });
}

/// The help of an argument, with its choices and its default.
pub fn describe(argument: &Arg) -> String {
    let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if !argument.get_action().takes_values() {
        return help;
    }
    let choices: Vec<String> = argument.get_possible_values().iter().map(|value| value.get_name().into()).collect();
    let description = with_choices(&help, &choices);
    match argument.get_default_values().first() {
        Some(default) => format!("{description}. By default {}", default.display()),
        None => description,
    }
}

/// Azure Pipelines takes only letters and digits in a name.
pub fn in_camel_case(name: &str) -> String {
    let mut joined = String::new();
    for word in name.replace("devops", "dev-ops").split('-') {
        if joined.is_empty() {
            joined += word;
        } else {
            joined += &(word[..1].to_uppercase() + &word[1..]);
        }
    }
    joined
}

fn starting_in_lower_case(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
