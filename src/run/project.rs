//! The config, found and resolved against the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Checkout;
use crate::{
    config::{Config, ConfigFile, DEFAULT_NAMES, List, Overrides},
    env::Env,
    input, repo_path,
};

/// A stack given by flags has its settings in the workflow or pipeline, so a change to one affects it.
const PIPELINE_FILES: [&str; 3] = [".github/workflows", "**/*[Pp]ipeline*.{yml,yaml}", "**/*[Pp]ipelines"];

pub struct Project {
    pub checkout: Checkout,
    /// `None` for a stack given by flags alone.
    pub config_path: Option<String>,
    pub config: Config,
    /// With their paths made relative to the config's folder.
    pub overrides: Overrides,
}

impl Project {
    pub fn open(config_flag: Option<&Path>, mut overrides: Overrides, env: &Env) -> Result<Self> {
        let from_flags = overrides.stack.describe_a_stack();
        let path = match config_flag {
            Some(path) => Some(path.to_owned()),
            None if from_flags => None,
            None => Some(default_config()?.context(
                "there is no whatif-gate.yaml here; run `whatif-gate init`, point at one with -C or --config, or describe a stack with --name and --template-file",
            )?),
        };
        let text = path.as_deref().map(|path| input::read_text(path, input::SOURCE_LIMIT)).transpose()?;
        let (checkout, folder) = Checkout::around(path.as_deref())?;

        let keys = &mut overrides.stack;
        for file in [&mut keys.template_file, &mut keys.parameters_file].into_iter().flatten() {
            *file = repo_path::relative_to(&folder, &checkout.locate(Path::new(file))?);
        }
        if from_flags {
            keys.watch
                .get_or_insert_with(List::default)
                .0
                .extend(PIPELINE_FILES.map(|glob| repo_path::relative_to(&folder, glob)));
        }

        let resolve = || {
            let file = text.as_deref().map(ConfigFile::parse).transpose()?.unwrap_or_default();
            ensure!(from_flags || file.stacks.is_some(), "it has no `stacks`, so nothing would ever be checked");
            Config::resolve(file, &folder, &overrides, &|folder| checkout.names_in(folder), env)
        };
        let config = match &path {
            Some(path) => resolve().with_context(|| path.display().to_string())?,
            None => resolve()?,
        };
        let config_path = path
            .as_deref()
            .and_then(Path::file_name)
            .and_then(|name| repo_path::join(&folder, &name.to_string_lossy()));
        Ok(Self { checkout, config_path, config, overrides })
    }
}

pub fn default_config() -> Result<Option<PathBuf>> {
    match DEFAULT_NAMES.map(|name| Path::new(name).exists()) {
        [true, true] => bail!("both {} and {} are here; remove one", DEFAULT_NAMES[0], DEFAULT_NAMES[1]),
        found => Ok(found.iter().position(|exists| *exists).map(|index| DEFAULT_NAMES[index].into())),
    }
}
