//! Judging what-if results that were saved to files.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Output, OutputOptions, Session,
    approvals::{self, APPROVE_BY_FLAG},
    saved::SavedResult,
};
use crate::{
    azure::Document,
    config::Config,
    gate::{self, Case, RunFacts},
    input,
    plan::{Evidence, Outcome},
    policy::Policy,
    report::{self, Circumstances, StackCircumstances},
    stack::Kind,
};

/// What `az stack-whatif … list` and the REST list give.
#[derive(Deserialize)]
struct ResultList<'a> {
    #[serde(borrow)]
    value: Vec<&'a RawValue>,
}

struct Loaded {
    key: String,
    /// Otherwise the key is only the name of the stack, or of the file.
    is_keyed_by_config: bool,
    outcome: Outcome,
    note: Option<String>,
}

pub fn judge_files(
    session: &Session,
    files: &[PathBuf],
    config: &Config,
    approve: &[String],
    options: &OutputOptions,
) -> Result<u8> {
    session.learn_declared_secrets(&config.stacks);
    let output = Output::prepare(session, options)?;
    let mut results = Vec::new();
    for file in files {
        let json = input::read_result(file)?;
        results.extend(load(session, file, &json).with_context(|| format!("cannot use {}", file.display()))?);
    }
    let mut taken = HashSet::new();
    for result in &mut results {
        let numbered = (2..).map(|number| format!("{} ({number})", result.key));
        let free = std::iter::once(result.key.clone()).chain(numbered).find(|key| taken.insert(key.to_lowercase()));
        result.key = free.unwrap_or_default();
    }

    let policies: Vec<Policy> = results.iter().map(|result| policy_of(result, config)).collect();
    let cases =
        results.iter().zip(&policies).map(|(result, policy)| Case::on_its_own(&result.key, &result.outcome, policy));
    let cases: Vec<Case> = cases.collect();
    let mut judgement = gate::judge(&cases, &config.policy, RunFacts::default());
    let refusals = approvals::apply_codes(approve, &mut judgement).refusals;
    let notes: BTreeSet<&String> = results.iter().filter_map(|result| result.note.as_ref()).collect();
    let circumstances = Circumstances {
        stacks: cases.iter().map(|_| StackCircumstances::default()).collect(),
        notices: notes.into_iter().chain(&refusals).map(|notice| session.redacted(notice)).collect(),
        whole_report: output.whole_report(),
        approval_instruction: APPROVE_BY_FLAG.to_owned(),
        ..Circumstances::default()
    };
    let report = report::build(&cases, &judgement, circumstances, &config.presentation);
    output.deliver(&report)?;
    output.show_in_runner(&report);
    Ok(output.exit_code(judgement.verdict(), &report))
}

/// The gate of the configured stack that a result is for. Where that can't be told, the strictest that may apply.
fn policy_of(result: &Loaded, config: &Config) -> Policy {
    let plan = result.outcome.evidence().map(|evidence| &evidence.plan);
    let id = plan.and_then(|plan| plan.stack_id.as_deref()).map(str::to_lowercase);
    let stacks = || config.stacks.iter();
    let namesake = stacks().find(|stack| stack.key == result.key);
    let by_id = stacks().find(|stack| id.is_some() && stack.identity == id);
    if let Some(stack) = by_id.or(namesake.filter(|_| result.is_keyed_by_config)) {
        return stack.policy.clone();
    }
    // A classic result doesn't name its deployment.
    let rows = || plan.iter().flat_map(|plan| &plan.changes);
    let candidates = stacks().filter(|stack| match &id {
        Some(id) => stack.may_have_id(id),
        None => stack.offline.address.kind == Kind::Deployment && rows().any(|row| stack.may_hold(&row.resource.id)),
    });
    let likeliest = namesake.map_or(&config.policy, |stack| &stack.policy);
    candidates.fold(likeliest.clone(), |policy, stack| policy.strictest(&stack.policy))
}

fn load(session: &Session, file: &Path, json: &str) -> Result<Vec<Loaded>> {
    ensure!(!json.trim().is_empty(), "it is empty; the command that should have written it may have failed");
    if let Some(saved) = SavedResult::parse(json)? {
        return Ok(vec![Loaded { key: saved.key, is_keyed_by_config: true, outcome: saved.outcome, note: saved.note }]);
    }
    let listed = serde_json::from_str::<Vec<&RawValue>>(json)
        .or_else(|_| serde_json::from_str::<ResultList>(json).map(|list| list.value));
    let documents = listed.map_or(vec![json], |list| list.into_iter().map(RawValue::get).collect());
    ensure!(!documents.is_empty(), "it is a list with no result in it");

    let read = |json: &str| {
        let document = Document::parse(json.as_bytes())?;
        let redactor = session.redactor().with(document.secret_parameter_values());
        let file_name = file
            .file_stem()
            .filter(|stem| *stem != "-")
            .map_or("stdin".into(), |stem| stem.to_string_lossy().into_owned());
        let key = document
            .stack_id()
            .and_then(|id| Some(id.rsplit('/').next()?.to_owned()))
            .filter(|name| !name.is_empty())
            .unwrap_or(file_name);
        let outcome = match document.plan(&redactor) {
            Ok(plan) => Outcome::Evaluated(Box::new(Evidence { plan, ..Evidence::default() })),
            Err(error) => Outcome::NotEvaluated(redactor.error(&error)),
        };
        Ok(Loaded { key, is_keyed_by_config: false, outcome, note: None })
    };
    documents.into_iter().map(read).collect()
}
