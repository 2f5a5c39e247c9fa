//! Compiling the selected stacks and asking Azure about them, side by side.

mod ask;
mod base;
mod base_tree;
mod prepare;
mod reach;
mod twins;

use std::{
    cell::Cell,
    path::Path,
    rc::Rc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use futures::{
    FutureExt,
    future::{join, join_all},
};
use tokio::sync::Semaphore;

use self::{
    ask::{ask, read},
    reach::Reach,
};
pub use self::{
    base::BaseComparison,
    prepare::{Failure, Prepared, compile, prepare},
    twins::{refuse_twins, twins_among},
};
use super::{Project, Selected, Session};
use crate::{compile::Compiler, duration, plan::Outcome, wording::counted};

pub struct PreviewOptions<'a> {
    pub bicep: Option<&'a Path>,
    /// One for each stack that may be at Azure at once.
    pub turns: Semaphore,
    pub timeout: Duration,
}

/// One outcome for each stack, in order. No stack's failure touches another.
///
/// No result is read until `other_secrets` has taught the session those from elsewhere.
pub async fn preview(
    session: &Session,
    project: &Project,
    stacks: &[Selected<'_>],
    options: &PreviewOptions<'_>,
    other_secrets: impl Future<Output = ()>,
) -> Vec<Outcome> {
    let compiler = Compiler::new(options.bicep, &project.checkout.root, &session.env, options.timeout);
    let preparations: Vec<_> = stacks
        .iter()
        .map(|selected| {
            prepare(&session.env, &compiler, selected.stack, &selected.inputs)
                .map(|prepared| prepared.map(Rc::new))
                .shared()
        })
        .collect();
    // One stack's secret can turn up in another's result, so none is read until all are compiled.
    let all_prepared = join(join_all(preparations.clone()), other_secrets).map(|(all, ())| {
        session.learn_secrets(all.iter().flatten().flat_map(|prepared| prepared.compiled.secrets.iter().cloned()));
    });
    let all_prepared = all_prepared.shared();
    let (turns, reach, waiting) = (&options.turns, Reach::new(session, project), Cell::new(stacks.len()));
    let started = Instant::now();

    let one = async |selected: &Selected<'_>, preparation: Result<Rc<Prepared>, Failure>| {
        let evidence = async {
            let prepared = preparation?;
            let fail = |error| prepared.failure(error);
            let turn = turns.acquire().await;
            let asked = Instant::now();
            let answer = ask(session, &prepared, options.timeout).await;
            let spent = asked.elapsed();
            drop(turn);
            all_prepared.clone().await;
            let mut evidence = answer.and_then(|answer| read(session, &prepared, answer)).map_err(fail)?;
            within_rest_of(options.timeout, spent, reach.complete(selected, &compiler, &mut evidence))
                .await
                .map_err(fail)?;
            Ok::<_, Failure>(evidence)
        };
        let outcome = match evidence.await {
            Ok(evidence) => Outcome::Evaluated(Box::new(evidence)),
            Err(failure) => {
                all_prepared.clone().await;
                Outcome::NotEvaluated(failure.redacted(&session.redactor()))
            }
        };
        let ending = if outcome.evidence().is_some() { "previewed" } else { "not evaluated" };
        session.console.progress(&format!(
            "{}: {ending} after {}",
            selected.stack.key,
            duration::display(started.elapsed())
        ));
        waiting.set(waiting.get() - 1);
        session.console.waiting(format!("Waiting for {}", counted(waiting.get(), "stack")));
        outcome
    };

    if !stacks.is_empty() {
        session.console.progress(&format!("Previewing {}", counted(stacks.len(), "stack")));
        session.console.waiting(format!("Waiting for {}", counted(stacks.len(), "stack")));
    }
    let outcomes = join_all(
        stacks.iter().zip(preparations).map(async |(selected, preparation)| one(selected, preparation.await).await),
    )
    .await;
    session.console.done_waiting();
    outcomes
}

/// Gives up on Azure after `timeout`.
pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    within_rest_of(timeout, Duration::ZERO, work).await
}

async fn within_rest_of<T>(timeout: Duration, spent: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| anyhow!("Azure did not finish within {}; run again, or raise --timeout", duration::display(timeout));
    tokio::time::timeout(timeout.saturating_sub(spent), work).await.map_err(late)?
}
