//! Divides stacks into jobs, and writes them as a job matrix in the shape that the runner takes.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use crate::config::NO_ENVIRONMENT;
use crate::text::choice::use_value_names;

const GITHUB_JOB_LIMIT: usize = 256;
/// Azure Pipelines takes ids of 100 characters. This leaves room for the number that makes a repeated id unique.
const LONGEST_ID: usize = 90;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum GroupBy {
    Stack,
    Environment,
}
use_value_names!(GroupBy);

#[derive(Clone, Copy)]
pub enum MatrixShape {
    /// GitHub takes `{"include": [job, …]}`.
    Include,
    /// Azure Pipelines takes `{"id": job, …}`.
    Keyed,
}

#[derive(Clone, Copy)]
pub struct MatrixStack<'a> {
    pub key: &'a str,
    pub environment: Option<&'a str>,
    /// The stack can be deployed once those of the earlier waves are.
    pub wave: usize,
}

#[derive(Serialize)]
struct Job {
    /// The id can name a job or an artifact, which a stack's key can't if it has a `/`.
    id: String,
    name: String,
    environment: String,
    stacks: String,
    /// For Azure Pipelines this is a string, because it turns the fields into variables.
    wave: Value,
}

/// The jobs are in the order of their waves.
pub fn matrix(stacks: &[MatrixStack], group_by: GroupBy, shape: MatrixShape) -> Result<Value> {
    let groups = group_by_wave_and_environment(stacks);
    let job_limit = match shape {
        MatrixShape::Include => GITHUB_JOB_LIMIT,
        MatrixShape::Keyed => usize::MAX,
    };
    ensure!(
        groups.len() <= job_limit,
        "the stacks are in {} environments or waves, and GitHub runs at most {job_limit} jobs from one matrix; run `check` in one job, or narrow the selection",
        groups.len()
    );

    let stacks_per_job = match group_by {
        GroupBy::Stack => fewest_stacks_per_job(&groups, job_limit),
        GroupBy::Environment => usize::MAX,
    };
    let mut jobs = Vec::new();
    let mut used_ids = HashSet::new();
    // A job never mixes environments, because each environment signs in with its own identity.
    for group in &groups {
        for stacks_of_job in group.chunks(stacks_per_job) {
            jobs.push(job_for(stacks_of_job, group_by, shape, &mut used_ids));
        }
    }

    Ok(match shape {
        MatrixShape::Include => json!({ "include": jobs }),
        MatrixShape::Keyed => jobs.iter().map(|job| (job.id.clone(), json!(job))).collect(),
    })
}

/// Names of environments that differ only in letter case count as one.
fn group_by_wave_and_environment<'a>(stacks: &[MatrixStack<'a>]) -> Vec<Vec<MatrixStack<'a>>> {
    let mut groups = BTreeMap::<_, Vec<MatrixStack>>::new();
    for stack in stacks {
        groups.entry((stack.wave, stack.environment.map(str::to_lowercase))).or_default().push(*stack);
    }
    groups.into_values().collect()
}

/// Each stack gets a job of its own if `job_limit` allows that. Otherwise as few stacks as possible share one.
fn fewest_stacks_per_job(groups: &[Vec<MatrixStack>], job_limit: usize) -> usize {
    let stack_count = groups.iter().map(Vec::len).sum();
    for stacks_per_job in 1..stack_count {
        let job_count: usize = groups.iter().map(|stacks| stacks.len().div_ceil(stacks_per_job)).sum();
        if job_count <= job_limit {
            return stacks_per_job;
        }
    }
    usize::MAX
}

/// `stacks` must not be empty, and must all be in one wave and one environment.
fn job_for(stacks: &[MatrixStack], group_by: GroupBy, shape: MatrixShape, used_ids: &mut HashSet<String>) -> Job {
    let first = &stacks[0];
    let environment = first.environment.unwrap_or(NO_ENVIRONMENT);
    let name = match group_by {
        GroupBy::Environment if first.wave == 1 => environment.to_owned(),
        GroupBy::Environment => format!("{environment} wave {}", first.wave),
        GroupBy::Stack if stacks.len() == 1 => first.key.to_owned(),
        GroupBy::Stack => format!("{} and {} more", first.key, stacks.len() - 1),
    };
    let keys: Vec<&str> = stacks.iter().map(|stack| stack.key).collect();
    Job {
        id: unique_id(&name, used_ids),
        name,
        environment: first.environment.unwrap_or_default().to_owned(),
        stacks: keys.join(","),
        wave: match shape {
            MatrixShape::Include => first.wave.into(),
            MatrixShape::Keyed => first.wave.to_string().into(),
        },
    }
}

/// Makes an id from `name` that differs from all `used_ids` in more than letter case, and adds it to them.
fn unique_id(name: &str, used_ids: &mut HashSet<String>) -> String {
    let base = valid_id(name);
    let mut id = base.clone();
    let mut number = 1;
    while !used_ids.insert(id.to_lowercase()) {
        number += 1;
        id = format!("{base}_{number}");
    }
    id
}

/// An id must start with a letter, and may have only letters, digits and underscores.
fn valid_id(name: &str) -> String {
    let mut id = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !id.starts_with(|c: char| c.is_ascii_alphabetic()) {
        id.insert_str(0, "stack_");
    }
    id.truncate(LONGEST_ID);
    id
}
