//! Checks the stacks' `depends-on` and `parameters-from`, and works out in which order stacks can be deployed.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::Stack;
use crate::text::wording::{nearest, quoted};

#[derive(Default)]
pub struct DeployOrder {
    /// Each entry has a stack's key and the keys of the stacks that it depends on, all in lower case. Every entry
    /// comes after those of the stacks that it depends on.
    upstreams: Vec<(String, Vec<String>)>,
}

impl DeployOrder {
    /// Refuses a key that no stack has, and a cycle.
    pub fn of(stacks: &[Stack]) -> Result<Self> {
        let upstreams = positions_of_upstreams(stacks)?;
        let mut dependents = vec![Vec::new(); stacks.len()];
        for (dependent, own_upstreams) in upstreams.iter().enumerate() {
            own_upstreams.iter().for_each(|upstream| dependents[*upstream].push(dependent));
        }

        let mut waiting_for: Vec<usize> = upstreams.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..stacks.len()).filter(|position| waiting_for[*position] == 0).collect();
        let mut order = Self::default();
        let key_at = |position: usize| stacks[position].key.to_lowercase();
        while let Some(position) = ready.pop() {
            order.upstreams.push((key_at(position), upstreams[position].iter().copied().map(key_at).collect()));
            for &dependent in &dependents[position] {
                waiting_for[dependent] -= 1;
                if waiting_for[dependent] == 0 {
                    ready.push(dependent);
                }
            }
        }

        if order.upstreams.len() < stacks.len() {
            let keys = Vec::from_iter(a_cycle(&upstreams, &waiting_for).into_iter().map(|it| quoted(&stacks[it].key)));
            bail!("these stacks depend on each other in a cycle, so none can be deployed first: {}", keys.join(" → "));
        }
        Ok(order)
    }

    /// Returns in lower case the keys of the stacks that any of `keys` depends on, directly or through others.
    pub fn upstreams_of<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> HashSet<&str> {
        let start: HashSet<String> = keys.into_iter().map(str::to_lowercase).collect();
        let mut found = HashSet::new();
        for (key, upstreams) in self.upstreams.iter().rev() {
            if start.contains(key) || found.contains(key.as_str()) {
                found.extend(upstreams.iter().map(String::as_str));
            }
        }
        found
    }

    /// Returns in lower case the keys of the stacks that depend on any of `keys`, directly or through others.
    pub fn dependents_of<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> HashSet<&str> {
        let start: HashSet<String> = keys.into_iter().map(str::to_lowercase).collect();
        let mut found = HashSet::new();
        for (key, upstreams) in &self.upstreams {
            if upstreams.iter().any(|upstream| start.contains(upstream) || found.contains(upstream.as_str())) {
                found.insert(key.as_str());
            }
        }
        found
    }

    /// Returns the wave of each of `keys`, counting from 1. A stack's wave is after that of each of these stacks that
    /// it depends on, also through one that is not among them.
    pub fn waves(&self, keys: &[&str]) -> Vec<usize> {
        let selected: HashSet<String> = keys.iter().map(|key| key.to_lowercase()).collect();
        let mut last_wave_needed = HashMap::<&str, usize>::new();
        for (key, upstreams) in &self.upstreams {
            let before = upstreams.iter().map(|upstream| last_wave_needed[upstream.as_str()]).max().unwrap_or(0);
            last_wave_needed.insert(key, before + usize::from(selected.contains(key)));
        }
        // A stack that only the base commit's config has depends on nothing here.
        keys.iter().map(|key| last_wave_needed.get(key.to_lowercase().as_str()).copied().unwrap_or(1)).collect()
    }
}

fn positions_of_upstreams(stacks: &[Stack]) -> Result<Vec<Vec<usize>>> {
    let positions: HashMap<String, usize> = stacks.iter().map(|stack| stack.key.to_lowercase()).zip(0..).collect();
    let mut all = Vec::new();
    for stack in stacks {
        let mut upstreams = Vec::new();
        for key in stack.keys.upstream_keys() {
            let Some(position) = positions.get(&key.to_lowercase()) else {
                let hint = match nearest(key, stacks.iter().map(|stack| stack.key.as_str())) {
                    Some(similar) => format!("did you mean {}?", quoted(similar)),
                    None => "`whatif-gate affected --all` lists the keys".to_owned(),
                };
                bail!("{} depends on {}, which is no stack's key; {hint}", quoted(&stack.key), quoted(key));
            };
            upstreams.push(*position);
        }
        all.push(upstreams);
    }
    Ok(all)
}

/// Each stack that is still waiting has an upstream that is too, so following those must come round. The result has
/// its first stack again at its end.
fn a_cycle(upstreams: &[Vec<usize>], waiting_for: &[usize]) -> Vec<usize> {
    let is_waiting = |position: &usize| waiting_for[*position] > 0;
    let mut path = Vec::new();
    let mut next = (0..upstreams.len()).find(is_waiting);
    while let Some(position) = next {
        if let Some(start) = path.iter().position(|earlier| *earlier == position) {
            return [&path[start..], &[position]].concat();
        }
        path.push(position);
        next = upstreams[position].iter().copied().find(is_waiting);
    }
    path
}
