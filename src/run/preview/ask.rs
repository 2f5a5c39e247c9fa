//! One stack's what-if: asking Azure, and reading the answer as evidence.

use std::time::Duration;

use anyhow::{Result, anyhow};

use super::{Prepared, within};
use crate::{
    azure::{ArmError, Document, RawResult, ResultSlot},
    plan::{Evidence, Live, Plan, Preview},
    run::Session,
    stack::{Kind, Lifecycle, Mode, Scope},
};

const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(30);

/// What Azure said, not yet redacted. No result means that the resource group is missing.
pub struct Answer {
    live: Live,
    result: Option<RawResult>,
}

pub async fn ask(session: &Session, prepared: &Prepared, timeout: Duration) -> Result<Answer> {
    let (arm, settings, payload) = (session.arm()?, &prepared.settings, &prepared.compiled.payload);
    let slot = ResultSlot::new(&settings.address);
    let conversation = async {
        arm.sign_in.token().await?;
        let (live, result) = match settings.address.kind {
            Kind::Deployment => (Live::NotRead, arm.classic_what_if(settings, payload).await),
            Kind::Stack => match arm
                .live_stack(&settings.address)
                .await
                .map_err(|error| error.context("cannot read the live stack"))?
            {
                Live::GroupMissing => return Ok(Answer { live: Live::GroupMissing, result: None }),
                live => (live, arm.stack_what_if(&slot, settings, payload).await),
            },
        };
        let may_lack_group =
            matches!(settings.address.scope, Scope::ResourceGroup { .. }) && !matches!(live, Live::Found(_));
        match result {
            Err(error) if may_lack_group && ArmError::is_missing_group(&error) => {
                Ok(Answer { live: Live::GroupMissing, result: None })
            }
            result => Ok(Answer { live, result: Some(result?) }),
        }
    };
    let answer = within(timeout, conversation).await;
    if let Err(error) = within(CLEAN_UP_TIMEOUT, arm.delete_result(&slot)).await {
        // The error may quote a secret of a stack that is still compiling, so only its status is told.
        let status = error
            .downcast_ref::<ArmError>()
            .and_then(|error| error.status)
            .map_or("no answer".to_owned(), |status| status.to_string());
        session.warn(&anyhow!(
            "the what-if result for `{}` could not be deleted ({status}); Azure removes it after an hour",
            settings.address.name
        ));
    }
    answer
}

pub fn read(session: &Session, prepared: &Prepared, answer: Answer) -> Result<Evidence> {
    let mut plan = match &answer.result {
        Some(result) => {
            let document =
                Document::parse(&result.json).map_err(|error| error.context("Azure's reply can't be read"))?;
            let plan = document
                .plan(&session.redactor().with(prepared.compiled.possible_secrets(&document.plain_parameters())))?;
            Plan { properties_missing: plan.properties_missing || result.properties_refused, ..plan }
        }
        None => Plan::default(),
    };
    plan.stack_id = Some(prepared.settings.address.id());
    plan.unmanage = prepared.settings.unmanage();
    plan.preview = match prepared.settings.lifecycle {
        Lifecycle::Stack { .. } => Preview::Stack,
        Lifecycle::Deployment(Mode::Incremental) => Preview::Incremental,
        Lifecycle::Deployment(Mode::Complete) => Preview::Complete,
    };
    Ok(Evidence {
        plan,
        live: answer.live,
        unset_variables: prepared.unset_variables.clone(),
        extensions: prepared.compiled.extensions(),
        ..Evidence::default()
    })
}
