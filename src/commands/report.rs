//! `report` judges what-if results that were saved to files.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Session,
    check::approvals::{self, APPROVE_BY_FLAG},
    complete_risks,
    output::{Output, OutputOptions},
    pricing,
    sarif::SarifOptions,
};
use crate::{
    azure::{CostOptions, Document},
    config::{Config, Stack},
    gate::{self, Policy, RunFacts, StackToJudge},
    plan::{Evidence, Outcome, Preview},
    preview::saved::SavedResult,
    redact::Redactor,
    report::{self, RunDetails, StackDetails},
    risk::Check,
    stack::Kind,
    system::input,
    text::repo_path::FileLine,
};

/// This is what `az stack-whatif … list` and the REST list give.
#[derive(Deserialize)]
struct ResultList<'a> {
    #[serde(borrow)]
    value: Vec<&'a RawValue>,
}

struct LoadedResult {
    key: String,
    /// `--out` saved this result under its stack's key. Otherwise the key is only the name of a stack or a file.
    has_key_from_config: bool,
    outcome: Outcome,
    error_place: Option<FileLine>,
    note: Option<String>,
    policy: Policy,
}

/// Returns the exit code.
pub async fn run(
    session: &Session,
    files: &[PathBuf],
    config: &Config,
    approval_codes: &[String],
    sarif: &SarifOptions,
    cost: &CostOptions,
    options: &OutputOptions,
) -> Result<u8> {
    session.learn_declared_secrets(&config.stacks);
    let output = Output::prepare(session, options)?;
    let external_results = sarif.read()?.redacted(&session.secrets);
    // It is not known yet which stack a result is for, so its values are tried on the checks of all.
    let any_policy = config.stacks.iter().fold(config.policy.clone(), |all, stack| all.strictest(&stack.policy));
    let own_checks = any_policy.value_checks();
    let mut results = Vec::new();
    for file in files {
        let json = input::read_result(file)?;
        let loaded = load(file, &json, &session.secrets.redactor(), &own_checks);
        results.extend(loaded.with_context(|| format!("cannot use {}", file.display()))?);
    }
    for result in &mut results {
        apply_config(result, config);
        complete_risks(&mut result.outcome, &result.policy, &config.presentation);
    }
    make_keys_unique(&mut results);
    let price_list = pricing::price_list(session, cost, &config.policy)?;
    let cost = pricing::add_prices(session, price_list.as_ref(), results.iter_mut().map(|it| &mut it.outcome)).await;

    let stacks = results.iter().map(|it| StackToJudge::on_its_own(&it.key, &it.outcome, &it.policy)).collect();
    let mut judgement = gate::judge(stacks, &config.policy, RunFacts { external_results, cost, ..RunFacts::default() });
    let refusals = approvals::apply_codes(approval_codes, &mut judgement);

    let notes: BTreeSet<&String> = results.iter().filter_map(|result| result.note.as_ref()).collect();
    let stack_details =
        |it: &LoadedResult| StackDetails { error_place: it.error_place.clone(), ..StackDetails::default() };
    let details = RunDetails {
        stacks: results.iter().map(|result| (result.key.clone(), stack_details(result))).collect(),
        notices: notes.into_iter().chain(&refusals).map(|notice| session.secrets.redact(notice)).collect(),
        whole_report: output.where_the_whole_report_is(),
        names_approvers: false,
        approval_instruction: APPROVE_BY_FLAG.to_owned(),
        ..RunDetails::default()
    };
    let report = report::build(&judgement, details, &config.presentation);
    output.deliver(&report)?;
    output.show_in_runner(&report);
    Ok(output.exit_code(&report))
}

fn make_keys_unique(results: &mut [LoadedResult]) {
    let mut taken = HashSet::new();
    for result in results {
        let own_key = result.key.clone();
        let mut number = 1;
        while !taken.insert(result.key.to_lowercase()) {
            number += 1;
            result.key = format!("{own_key} ({number})");
        }
    }
}

/// Gives a result the gate of its stack in the config. When that stack can't be told, it gets the strictest gate that
/// may apply.
fn apply_config(result: &mut LoadedResult, config: &Config) {
    let plan = result.outcome.evidence().map(|evidence| &evidence.plan);
    let id = plan.and_then(|plan| plan.stack_id.as_ref());
    let with_same_key = config.stacks.iter().find(|stack| stack.key == result.key);
    let with_same_id = config.stacks.iter().find(|stack| id.is_some() && stack.id.as_ref() == id);
    if let Some(stack) = with_same_id.or(with_same_key.filter(|_| result.has_key_from_config)) {
        result.policy = stack.policy.clone();
        return;
    }

    let rows = plan.map_or(&[][..], |plan| &plan.changes);
    let may_be_for = |stack: &&Stack| match id {
        Some(id) => stack.may_have_id(id),
        // A classic result doesn't name its deployment.
        None => {
            stack.offline_settings.address.kind == Kind::Deployment
                && rows.iter().any(|row| stack.may_hold(&row.resource.id))
        }
    };
    let candidates: Vec<&Stack> = config.stacks.iter().filter(may_be_for).collect();
    result.policy = with_same_key.map_or(&config.policy, |stack| &stack.policy).clone();
    for stack in &candidates {
        result.policy = result.policy.strictest(&stack.policy);
    }

    // A classic result without deletes doesn't tell its mode either.
    let is_complete_mode = !candidates.is_empty() && candidates.iter().all(|it| it.offline_settings.shows_deletes());
    if let Outcome::Evaluated(evidence) = &mut result.outcome
        && evidence.plan.preview == Preview::Incremental
        && is_complete_mode
    {
        evidence.plan.preview = Preview::Complete;
    }
}

/// A file holds one of our saved results, one of Azure's results, or a list of Azure's.
fn load(file: &Path, json: &str, redactor: &Redactor, own_checks: &[Arc<Check>]) -> Result<Vec<LoadedResult>> {
    ensure!(!json.trim().is_empty(), "it is empty; the command that should have written it may have failed");
    if let Some(SavedResult { key, outcome, error_place, note, .. }) = SavedResult::parse(json)? {
        let policy = Policy::default();
        return Ok(vec![LoadedResult { key, has_key_from_config: true, outcome, error_place, note, policy }]);
    }
    let list = serde_json::from_str::<Vec<&RawValue>>(json)
        .or_else(|_| serde_json::from_str::<ResultList>(json).map(|list| list.value));
    let documents = list.map_or(vec![json], |list| list.into_iter().map(RawValue::get).collect());
    ensure!(!documents.is_empty(), "it is a list with no result in it");
    documents.into_iter().map(|json| load_from_azure(file, json, redactor, own_checks)).collect()
}

fn load_from_azure(file: &Path, json: &str, redactor: &Redactor, own_checks: &[Arc<Check>]) -> Result<LoadedResult> {
    let document = Document::parse(json.as_bytes())?;
    let redactor = redactor.with(document.secret_parameter_values());
    let stack_id = document.stack_id().unwrap_or_default();
    let key = match stack_id.as_str().rsplit('/').next() {
        Some(stack_name) if !stack_name.is_empty() => stack_name.to_owned(),
        _ if file == Path::new("-") => "stdin".to_owned(),
        _ => file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
    };
    let outcome = match document.plan(&redactor, own_checks) {
        Ok(plan) => Outcome::Evaluated(Box::new(Evidence { plan, ..Evidence::default() })),
        Err(error) => Outcome::NotEvaluated(redactor.error(&error)),
    };
    let policy = Policy::default();
    Ok(LoadedResult { key, has_key_from_config: false, outcome, error_place: None, note: None, policy })
}
