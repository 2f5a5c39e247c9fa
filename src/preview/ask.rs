//! Asks Azure for one stack's what-if, and reads the answer as evidence.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};

use super::{Prepared, Previewer};
use crate::{
    azure::{Arm, ArmError, Document, RawResult, WhatIfResultId, with_timeout},
    config::Stack,
    plan::{Evidence, Live, Plan, Preview, ResourceId},
    redact::Redactor,
    risk::{self, Check},
    stack::{Kind, Scope},
    text::wording::listed,
};

const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(30);
/// After a timeout, the PUT that starts the what-if may still be under way.
const WAIT_FOR_PUT: Duration = Duration::from_secs(10);

/// What Azure said, not yet redacted.
pub struct Answer {
    live: Live,
    /// It is `None` when the resource group is missing.
    result: Option<RawResult>,
}

impl Previewer<'_> {
    pub(super) async fn ask(&self, prepared: &Prepared) -> Result<Answer> {
        ensure!(prepared.placeholders.is_empty(), "it reads an output that Azure doesn't have");
        let arm = self.azure.arm()?;
        let result_id = WhatIfResultId::new(&prepared.settings.address);
        let answer = with_timeout(self.timeout, run_what_if(arm, &result_id, prepared)).await;

        if let Err(error) = with_timeout(CLEAN_UP_TIMEOUT, arm.delete_result(&result_id, WAIT_FOR_PUT)).await {
            // The error may quote a secret of a stack that is still compiling, so only its status is told.
            let status = error.downcast_ref::<ArmError>().and_then(|error| error.status);
            let status = status.map_or("no answer".to_owned(), |status| status.to_string());
            self.console.warn(&self.secrets.redact(&format!(
                "the what-if result for `{}` could not be deleted ({status}); Azure removes it after an hour",
                prepared.settings.address.name
            )));
        }
        if prepared.compiled.placeholder_parameters.is_empty() {
            return answer;
        }
        let names = listed(&prepared.compiled.placeholder_parameters);
        answer.with_context(|| {
            format!("the parameters file has an unfilled placeholder for {names}, which may be the cause")
        })
    }

    /// Returns the error of the sign-in, when that fails because the run has no credentials. A wrong secret is no such
    /// case, because whoever set it wants Azure to be asked.
    pub(super) async fn missing_credentials(&self) -> Option<String> {
        let sign_in = &self.azure.arm().ok()?.sign_in;
        if !self.mode.secrets_are_withheld && !sign_in.relies_on_azure_cli() {
            return None;
        }
        let token = tokio::time::timeout(self.timeout, sign_in.token()).await.ok()?;
        token.err().map(|error| format!("{error:#}"))
    }

    /// Returns `Some` only when Azure says that it has no such stack. This needs no compiling, so it also works for a
    /// dropped stack whose files no longer compile.
    pub(super) async fn absence_from_azure(&self, stack: &Stack) -> Option<Live> {
        let address = stack.address(self.env, None).ok().filter(|address| address.kind == Kind::Stack)?;
        let live = with_timeout(self.timeout, self.azure.arm().ok()?.live_stack(&address)).await.ok()?;
        matches!(live, Live::Missing | Live::GroupMissing).then_some(live)
    }
}

async fn run_what_if(arm: &Arm, result_id: &WhatIfResultId, prepared: &Prepared) -> Result<Answer> {
    const GROUP_IS_MISSING: Answer = Answer { live: Live::GroupMissing, result: None };
    let (settings, payload) = (&prepared.settings, &prepared.compiled.payload);
    // Signing in first keeps its failure apart from those of the requests.
    arm.sign_in.token().await?;

    let mut live = Live::NotRead;
    let result = match settings.address.kind {
        Kind::Deployment => arm.classic_what_if(settings, payload).await,
        Kind::Stack => {
            live = arm.live_stack(&settings.address).await.context("cannot read the live stack")?;
            if matches!(live, Live::GroupMissing) {
                return Ok(GROUP_IS_MISSING);
            }
            arm.stack_what_if(result_id, settings, payload).await
        }
    };
    // Otherwise the missing group is one that the template deploys into, which is an error in the template.
    let own_group_may_be_missing =
        matches!(settings.address.scope, Scope::ResourceGroup { .. }) && !matches!(live, Live::Found(_));
    match result {
        Err(error) if own_group_may_be_missing && ArmError::is_missing_group(&error) => Ok(GROUP_IS_MISSING),
        result => Ok(Answer { live, result: Some(result?) }),
    }
}

impl Answer {
    pub fn into_evidence(
        self,
        prepared: &Prepared,
        redactor: &Redactor,
        own_checks: &[Arc<Check>],
    ) -> Result<Evidence> {
        let stack_id = ResourceId::new(prepared.settings.address.id());
        let plan = match &self.result {
            Some(result) => read_plan(result, &stack_id, prepared, redactor, own_checks)?,
            None => Plan { assessed_checks: Some(risk::fingerprints(own_checks)), ..Plan::default() },
        };
        Ok(Evidence { live: self.live, ..prepared.evidence_with(plan) })
    }
}

fn read_plan(
    result: &RawResult,
    stack_id: &ResourceId,
    prepared: &Prepared,
    redactor: &Redactor,
    own_checks: &[Arc<Check>],
) -> Result<Plan> {
    let document = Document::parse(&result.json).context("Azure's reply can't be read")?;
    if let Some(other_id) = document.stack_id().filter(|id| id != stack_id) {
        bail!("Azure answered with a result for another stack, `{other_id}`; run again");
    }
    let possible_secrets = prepared.compiled.possible_secrets(&document.plain_parameters());
    let mut plan = document.plan(&redactor.with(possible_secrets), own_checks)?;
    // A classic result has no way to show a detach or a change of deny settings.
    ensure!(
        plan.preview == Preview::Stack || prepared.settings.address.kind == Kind::Deployment,
        "Azure answered with a result that is not of a stack; run again"
    );
    plan.properties_missing |= result.properties_refused;
    Ok(plan)
}
