//! Lists and reads the files of the repository that `init` writes a config for.

use std::{cell::RefCell, collections::HashSet, path::Path};

use anyhow::Result;

use super::{draft::Draft, file_facts::parse_json, layout::Layout};
use crate::{
    commands::Session,
    config::{Config, ConfigFile, Overrides, Stack},
    repo::Checkout,
    system::{env::Env, input},
    text::{json::text_member, repo_path::has_extension, wording::quoted},
};

const ARM_SCHEMA_HOST: &str = "schema.management.azure.com";

/// All paths here start at the repository's root.
pub struct Repository<'a> {
    pub checkout: Checkout,
    /// The files are sorted.
    pub files: Vec<String>,
    pub config_folder: String,
    session: &'a Session,
    /// Some files are read twice, and one warning about each is enough.
    files_warned_about: RefCell<HashSet<String>>,
}

impl<'a> Repository<'a> {
    pub fn around(config: &Path, session: &'a Session) -> Result<Self> {
        let (checkout, config_folder) = Checkout::around(Some(config))?;
        let mut files = checkout.files()?;
        files.retain(|file| !file.split('/').any(|name| name == "node_modules"));
        files.sort();
        files.dedup();
        Ok(Self { checkout, files, config_folder, session, files_warned_about: RefCell::default() })
    }

    /// Returns the file's text. A file that is neither UTF-8 nor UTF-16 gets a warning instead.
    pub fn read(&self, file: &str) -> Option<String> {
        self.read_if(file, |_| true)
    }

    /// Does the same as [`Self::read`], but only for a file whose content `is_relevant` accepts. A repository has many
    /// JSON and YAML files that are not about Azure, and their encoding deserves no warning.
    pub fn read_if(&self, file: &str, is_relevant: impl Fn(&str) -> bool) -> Option<String> {
        let path = self.checkout.root.join(file);
        if !path.is_file() {
            return None;
        }

        let bytes = input::read_bytes(&path, input::SOURCE_LIMIT).ok()?;
        match input::decode(&bytes) {
            Ok(text) if is_relevant(&text) => Some(text),
            Ok(_) => None,
            Err(cause) => {
                if is_relevant(&ascii_characters_in(&bytes)) {
                    self.warn_about_encoding(file, cause);
                }
                None
            }
        }
    }

    fn warn_about_encoding(&self, file: &str, cause: anyhow::Error) {
        let is_first_warning = self.files_warned_about.borrow_mut().insert(file.to_owned());
        if is_first_warning {
            self.session.warn(&cause.context(format!("cannot read {}, so nothing is taken from it", quoted(file))));
        }
    }

    pub fn lowercase_arm_schema(&self, file: &str) -> Option<String> {
        let text = self.read_if(file, |text| text.contains(ARM_SCHEMA_HOST))?;
        text_member(&parse_json(&text), "$schema").map(str::to_lowercase)
    }

    /// Whether the file can be the value of `template-file` or of `parameters-file`, whichever `key` is.
    pub fn is_for_arm(&self, file: &str, key: &str) -> bool {
        let (extension, schema) =
            if key == "template-file" { ("bicep", "template") } else { ("bicepparam", "parameters") };
        let has_schema =
            || self.lowercase_arm_schema(file).is_some_and(|own| own.contains(&format!("deployment{schema}")));
        has_extension(file, &[extension]) || (has_extension(file, &["json", "jsonc"]) && has_schema())
    }

    /// Returns the one file whose path ends most like `path`. At least their names must be the same.
    pub fn file_ending_like(&self, path: &str) -> Option<String> {
        let likeness = |file: &String| {
            file.rsplit('/')
                .zip(path.rsplit(['/', '\\']))
                .take_while(|(own, other)| own.eq_ignore_ascii_case(other))
                .count()
        };
        let best = self.files.iter().map(likeness).max().filter(|best| *best > 0)?;
        let mut files = self.files.iter().filter(|file| likeness(file) == best);
        files.next().filter(|_| files.next().is_none()).cloned()
    }

    pub fn is_below_config(&self, file: &str) -> bool {
        self.config_folder.is_empty()
            || file.strip_prefix(&self.config_folder).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Loads a config that has only this stack.
    pub fn load_draft(&self, draft: &Draft) -> Result<Stack> {
        let text = Layout::plain(vec![draft.clone()]).render(&self.config_folder);
        Ok(self.load_config(&text)?.stacks.swap_remove(0))
    }

    /// Loads the text of a config as any command would, with no variable set.
    pub fn load_config(&self, text: &str) -> Result<Config> {
        let listing = |folder: &str| self.checkout.names_in(folder);
        Config::resolve(ConfigFile::parse(text)?, &self.config_folder, &Overrides::default(), &listing, &Env::default())
    }
}

/// Keywords can be recognised in this whatever the encoding is. The zero bytes of UTF-16 would split them.
fn ascii_characters_in(bytes: &[u8]) -> String {
    bytes.iter().filter(|byte| byte.is_ascii() && **byte != 0).map(|byte| char::from(*byte)).collect()
}
