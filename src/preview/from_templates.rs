//! Gets evidence from the two commits' templates: all of it when Azure is not asked, or else a second opinion.
//!
//! Call these only when the secrets of all stacks are known.

use std::{rc::Rc, sync::Arc};

use super::{Failure, Prepared, Previewer, base::StackAtBase};
use crate::{
    azure::Cloud,
    compare::{self, Comparison, Deploy},
    expand::Expansion,
    plan::{Evidence, Live, Offline, Plan, References, ResourceId},
    redact::Redacted,
    risk::Check,
    stack::{Lifecycle, Mode, Settings},
};

const MOVED: &str =
    "the change gives the stack another name or scope, or another type, and what is deployed there is not known";
const BECOMES_COMPLETE: &str = "the change turns on Complete mode, which deletes whatever else the group holds";

/// The two versions of one stack.
pub struct Versions<'a> {
    pub head: &'a Prepared,
    pub base: &'a StackAtBase<Rc<Prepared>>,
    /// Why `base` may not be what the base commit deploys.
    pub doubt: Option<&'a Failure>,
    pub watched_file_is_changed: bool,
    pub own_checks: Vec<Arc<Check>>,
}

/// What the change's version of a stack is compared with.
enum Baseline<'a> {
    Nothing,
    Moved,
    Stack(&'a Prepared),
    Failed(Redacted<String>),
}

impl Previewer<'_> {
    pub(super) async fn expansion_of<'p>(&self, prepared: &'p Prepared) -> &'p Expansion {
        prepared.expansion(self.is_public_cloud()).await
    }

    pub(super) fn is_public_cloud(&self) -> bool {
        self.azure.options.cloud() == Cloud::Public
    }

    fn baseline<'v>(&self, versions: &Versions<'v>) -> Baseline<'v> {
        match versions.base {
            StackAtBase::Absent => Baseline::Nothing,
            StackAtBase::Moved => Baseline::Moved,
            StackAtBase::Same => Baseline::Stack(versions.head),
            // A name that comes from parameters may turn out to be another stack's.
            StackAtBase::Differs(base) if !has_same_id(base, versions.head) => Baseline::Moved,
            StackAtBase::Differs(base) => Baseline::Stack(base),
            StackAtBase::Failed(failure) => Baseline::Failed(self.problem_with_base(failure)),
        }
    }

    fn problem_with_base(&self, failure: &Failure) -> Redacted<String> {
        failure.clone().with_cause("the base commit can't be used").redacted(&self.secrets.redactor())
    }

    pub(super) async fn offline_evidence(&self, versions: &Versions<'_>, reason: Offline) -> Evidence {
        let (head, redactor) = (versions.head, self.secrets.redactor());
        let without_plan = |problem| Evidence {
            offline: Some(reason.clone()),
            comparison_problem: Some(problem),
            ..head.evidence_with(Plan::default())
        };
        let nothing = Expansion::default();
        let (before, base_settings) = match self.baseline(versions) {
            Baseline::Nothing => (&nothing, None),
            Baseline::Stack(base) => (self.expansion_of(base).await, Some(&base.settings)),
            Baseline::Moved => return without_plan(redactor.text(MOVED)),
            Baseline::Failed(problem) => return without_plan(problem),
        };
        let after = self.expansion_of(head).await;
        let comparison = Comparison::new(before, after);
        let deploy = Deploy { settings: &head.settings, redactor: &redactor, own_checks: &versions.own_checks };
        let plan = compare::plan_from_templates(&comparison, base_settings, deploy);

        let mut problem = comparison.problem();
        if matches!(reason, Offline::Identical) {
            problem = None;
        } else if versions.watched_file_is_changed
            && let Some(gap) = after.gaps.first()
        {
            // A watched file is often the source of what a link leads to.
            problem.get_or_insert(format!("a watched file changes, and {}", gap.description));
        }
        let is_complete_mode = |settings: &Settings| settings.lifecycle == Lifecycle::Deployment(Mode::Complete);
        if is_complete_mode(&head.settings) && !base_settings.is_some_and(is_complete_mode) {
            problem = Some(BECOMES_COMPLETE.to_owned());
        }
        let doubt = versions.doubt.map(|doubt| self.problem_with_base(doubt));
        let comparison_problem = doubt.or(problem.map(|problem| redactor.text(&problem)));
        Evidence { offline: Some(reason), comparison_problem, ..head.evidence_with(plan) }
    }

    pub(super) async fn references_of(&self, prepared: &Prepared) -> References {
        let settings = &prepared.settings;
        let scope_id =
            ResourceId::new(settings.deployment_scope.clone().unwrap_or_else(|| settings.address.scope.id()));
        compare::references::outside_references(self.expansion_of(prepared).await, &scope_id, &self.secrets.redactor())
    }

    pub(super) async fn add_second_opinion(&self, evidence: &mut Evidence, versions: &Versions<'_>) {
        if evidence.why_incomplete().is_some() {
            return;
        }
        let (head, redactor) = (versions.head, self.secrets.redactor());
        let after = self.expansion_of(head).await;
        let deploy = Deploy { settings: &head.settings, redactor: &redactor, own_checks: &versions.own_checks };
        compare::add_without_base(evidence, after, deploy);
        if self.base.commit.is_none() {
            return;
        }

        let nothing = Expansion::default();
        let (before, is_deployed_alike) = match self.baseline(versions) {
            // The live stack was deployed from templates that we don't have.
            Baseline::Nothing | Baseline::Moved if matches!(evidence.live, Live::Found(_)) => return,
            Baseline::Nothing | Baseline::Moved => (&nothing, false),
            Baseline::Stack(base) => (self.expansion_of(base).await, is_deployed_alike(base, head)),
            Baseline::Failed(problem) => {
                evidence.comparison_problem = (!self.mode.guards_deploy).then_some(problem);
                return;
            }
        };
        let marks_pending =
            is_deployed_alike && versions.doubt.is_none() && !self.mode.compares_base && !self.mode.guards_deploy;
        let comparison = Comparison::new(before, after);
        compare::add_to_evidence(evidence, &comparison, deploy, marks_pending);
        if let Some(doubt) = versions.doubt {
            (evidence.templates_cover_gaps, evidence.comparison_problem) = (false, Some(self.problem_with_base(doubt)));
        }
        if self.mode.guards_deploy {
            // A deploy carries out every merge since the last one, and the comparison has only the latest.
            (evidence.templates_cover_gaps, evidence.comparison_problem) = (false, None);
        }
    }
}

fn has_same_id(one: &Prepared, other: &Prepared) -> bool {
    one.settings.address.id().eq_ignore_ascii_case(&other.settings.address.id())
}

/// With other settings, the same template has other effects.
fn is_deployed_alike(base: &Prepared, head: &Prepared) -> bool {
    base.settings.lifecycle == head.settings.lifecycle
        && base.settings.deployment_scope == head.settings.deployment_scope
}
