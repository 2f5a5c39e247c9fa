//! Finding stacks by their key, name or environment.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail, ensure};

use crate::{
    config::{List, Stack},
    run::Project,
    wording::{listed, nearest},
};

/// The stacks that `--environment` and `--stack` leave.
pub fn named_stacks<'a>(project: &'a Project, environment: Option<&str>, names: &[List]) -> Result<Vec<&'a Stack>> {
    let mut stacks = stacks_in(project, environment)?;
    let names = names.iter().flat_map(|list| &list.0);
    let named: HashSet<&String> = names.map(|name| Ok(&find_stack(&stacks, name)?.key)).collect::<Result<_>>()?;
    stacks.retain(|stack| named.is_empty() || named.contains(&stack.key));
    Ok(stacks)
}

/// The stacks that `--environment` leaves.
pub fn stacks_in<'a>(project: &'a Project, environment: Option<&str>) -> Result<Vec<&'a Stack>> {
    let mut stacks: Vec<&Stack> = project.config.stacks.iter().collect();
    if let Some(wanted) = environment {
        stacks.retain(|stack| stack.environment.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(wanted)));
        let known: BTreeSet<&String> =
            project.config.stacks.iter().filter_map(|stack| stack.environment.as_ref()).collect();
        let known = if known.is_empty() {
            "the config has no environments, so use --all".to_owned()
        } else {
            format!("there are stacks in {}", listed(known))
        };
        ensure!(!stacks.is_empty(), "--environment: no stack is in `{wanted}`; {known}");
    }
    Ok(stacks)
}

pub fn find_stack<'a>(stacks: &[&'a Stack], wanted: &str) -> Result<&'a Stack> {
    if let Some(stack) = stacks.iter().find(|stack| stack.key.eq_ignore_ascii_case(wanted)) {
        return Ok(stack);
    }
    let namesakes: Vec<&Stack> =
        stacks.iter().copied().filter(|stack| stack.name().eq_ignore_ascii_case(wanted)).collect();
    match (namesakes.as_slice(), nearest(wanted, stacks.iter().map(|stack| stack.key.as_str()))) {
        ([only], _) => Ok(only),
        ([], Some(nearest)) => bail!("there is no stack `{wanted}`; did you mean `{nearest}`?"),
        ([], None) => bail!("there is no stack `{wanted}`"),
        _ => bail!(
            "several stacks are named `{wanted}`; use one of the keys {}",
            listed(namesakes.iter().map(|stack| &stack.key))
        ),
    }
}
