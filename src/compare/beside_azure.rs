//! Adds what the templates show to the plan that Azure gave. No row of Azure's is ever removed.

use std::collections::HashSet;

use super::{
    Comparison, Deploy, Difference,
    matching::{IdIndex, RowMatches},
    noise, pending,
    rows::{RowMaker, steps_to},
    settlement,
};
use crate::{
    catalog,
    expand::{DeclaredResource, Expansion},
    plan::{Change, Departure, Effect, Evidence, Live, Resource, ResourceId, differences::differences},
    text::property_path::overlap,
};

/// This needs only the change's template, so it also serves a run that has no base commit.
pub fn add_without_base(evidence: &mut Evidence, head: &Expansion, deploy: Deploy) {
    if head.gaps.iter().all(|gap| gap.fingerprint.is_some()) {
        settlement::mark_still_declared(&mut evidence.plan, head);
    }
    if matches!(evidence.live, Live::GroupMissing) {
        let comparison = Comparison::new(head, head);
        let maker = RowMaker::new(&comparison, deploy);
        evidence.plan.changes.extend(head.resources.iter().map(|it| Change { pending: None, ..maker.created(it) }));
    }
}

/// With `marks_pending`, Azure's rows are marked by whether the base commit would do the same.
pub fn add_to_evidence(evidence: &mut Evidence, comparison: &Comparison, deploy: Deploy, marks_pending: bool) {
    evidence.comparison_problem = comparison.problem().map(|problem| deploy.redactor.text(&problem));
    if comparison.has_failure() || matches!(evidence.live, Live::GroupMissing) {
        return;
    }
    let matches = RowMatches::new(comparison, &evidence.plan.changes);
    let agrees = agrees_with_azure(comparison, &matches, &evidence.plan.changes);
    let opinion = SecondOpinion { comparison, matches, maker: RowMaker::new(comparison, deploy) };

    settlement::mark_those_that_may_be_real(&mut evidence.plan, comparison);
    evidence.templates_cover_gaps =
        agrees && settlement::is_all_settled(&evidence.plan, comparison) && !edits_a_script(comparison);
    let mut new_rows = opinion.changes_that_azure_cannot_see(evidence);
    new_rows.extend(opinion.unreported_departures(evidence));
    let knows_all_that_is_edited = agrees && comparison.affected_gaps.is_empty();
    let edited_unnamed_types = types_edited_under_unknown_ids(comparison);
    for (position, row) in evidence.plan.changes.iter_mut().enumerate() {
        if knows_all_that_is_edited && !edited_unnamed_types.contains(&row.resource.resource_type.to_lowercase()) {
            opinion.mark_noise(position, row);
        }
        opinion.annotate(position, row, marks_pending && agrees);
    }
    evidence.plan.changes.extend(new_rows);

    // Azure reads the main template itself, so only a module can excuse a missing row.
    let is_kept_in_module = |resource: &Resource| {
        matches!(comparison.with_identity(&resource.id), Some(Difference::Kept { after, .. })
            if after.declaration.len() > 1 && !after.is_potential())
    };
    let unpreviewed = evidence.unpreviewed_resources();
    evidence.templates_keep_unpreviewed = !unpreviewed.is_empty() && unpreviewed.iter().all(is_kept_in_module);
}

/// Returns, in lower case, the type of each edited declaration whose id is unknown. Without an id, the declaration may
/// be a second one for any resource of that type.
fn types_edited_under_unknown_ids(comparison: &Comparison) -> HashSet<String> {
    let is_edited = |it: &&Difference| !matches!(it, Difference::Kept { before, after } if before.body == after.body);
    let edited = comparison.differences.iter().filter(is_edited).map(Difference::resource);
    edited.filter(|it| it.has_unknown_id()).map(|it| it.resource_type.to_lowercase()).collect()
}

/// An unknown name may come from a script's outputs, which are written alike in both commits and still differ.
fn edits_a_script(comparison: &Comparison) -> bool {
    comparison.differences.iter().any(|difference| {
        matches!(difference, Difference::Kept { before, after }
            if after.resource_type.eq_ignore_ascii_case("Microsoft.Resources/deploymentScripts") && before.body != after.body)
    })
}

/// Where Azure read the template otherwise than we did, we are not trusted to call anything harmless.
fn agrees_with_azure(comparison: &Comparison, matches: &RowMatches, rows: &[Change]) -> bool {
    let head = comparison.head;
    let declared_types: HashSet<String> = head.resources.iter().map(|it| it.resource_type.to_lowercase()).collect();
    let is_contradicted = |(position, row): (usize, &Change)| {
        let resource = &row.resource;
        if row.leaves_the_stack() {
            let declared = comparison.with_identity(&resource.id).filter(|it| !matches!(it, Difference::Gone(..)));
            !row.potential && declared.is_some_and(|difference| !difference.resource().is_potential())
        } else if row.potential || !head.gaps.is_empty() || resource.resource_type.is_empty() {
            false
        } else if row.effect == Effect::Unsupported || !resource.id.is_arm_id() {
            !declared_types.contains(&resource.resource_type.to_lowercase())
        } else {
            let is_gone = matches!(comparison.with_identity(&resource.id), Some(Difference::Gone(..)));
            row.is_declared() && (is_gone || matches.first_difference_of(position).is_none())
        }
    };
    !rows.iter().enumerate().any(is_contradicted)
}

struct SecondOpinion<'a> {
    comparison: &'a Comparison<'a>,
    matches: RowMatches,
    maker: RowMaker<'a>,
}

impl SecondOpinion<'_> {
    /// Returns each difference with the rows that Azure gave for it.
    fn differences_with_rows<'s>(
        &'s self,
        rows: &'s [Change],
    ) -> impl Iterator<Item = (&'s Difference<'s>, Vec<&'s Change>)> {
        let own_rows = self.matches.rows_of.iter().map(|positions| positions.iter().map(|it| &rows[*it]).collect());
        self.comparison.differences.iter().zip(own_rows)
    }

    /// These are the creates and modifies of resources with unknown ids, in skipped modules, and of app settings.
    fn changes_that_azure_cannot_see(&self, evidence: &Evidence) -> Vec<Change> {
        let rows = &evidence.plan.changes;
        let unsupported = rows.iter().filter(|row| row.effect == Effect::Unsupported);
        let unsupported_types: HashSet<String> =
            unsupported.map(|row| row.resource.resource_type.to_lowercase()).collect();
        let is_first_deploy = matches!(evidence.live, Live::Missing);

        let mut new_rows = Vec::new();
        for (difference, own_rows) in self.differences_with_rows(rows) {
            let resource = difference.resource();
            let may_be_unsupported = unsupported_types.contains(&resource.resource_type.to_lowercase());
            let has_row = own_rows.iter().any(|row| row.is_declared() || row.effect == Effect::Unknown);
            let is_unseen = if resource.has_unknown_id() {
                may_be_unsupported || !has_row
            } else {
                // Azure reads the main template itself, so there a missing row is rather our own mistake.
                let is_ignored = !own_rows.is_empty();
                let is_in_module = resource.declaration.len() > 1;
                !has_row
                    && (may_be_unsupported || is_ignored || is_in_module || !unseen_settings_of(resource).is_empty())
            };
            if !is_unseen || matches!(difference, Difference::Gone(..)) {
                continue;
            }
            let row = match difference {
                Difference::Kept { .. } if is_first_deploy => Change { pending: None, ..self.maker.created(resource) },
                _ => self.maker.row_for(difference),
            };
            if row.effect != Effect::Unchanged {
                new_rows.push(row);
            }
        }
        new_rows
    }

    /// These are the resources that leave the template, and of whose fate Azure says nothing.
    fn unreported_departures(&self, evidence: &Evidence) -> Vec<Change> {
        let mut unpreviewed = evidence.unpreviewed_resources();
        let is_still_declared = |resource: &Resource| {
            let may_be_off = self.comparison.with_identity(&resource.id).is_some_and(Difference::may_be_switched_off);
            self.comparison.head_declares(&resource.id) && !may_be_off
        };
        let removed_from_parents: HashSet<ResourceId> =
            evidence.plan.changes.iter().flat_map(ids_of_removed_items).collect();
        unpreviewed.retain(|resource| !is_still_declared(resource));
        let unpreviewed_ids: HashSet<&ResourceId> = unpreviewed.iter().map(|resource| &resource.id).collect();
        let mut index = IdIndex::new(unpreviewed.iter().map(|resource| resource.id.clone()).zip(0..));
        let declared = evidence.plan.changes.iter().filter(|row| row.is_declared());
        let mut declared_by_azure = IdIndex::new(declared.map(|row| row.resource.id.clone()).zip(0..));

        let mut new_rows = Vec::new();
        for (difference, own_rows) in self.differences_with_rows(&evidence.plan.changes) {
            let (resource, departure) = match difference {
                Difference::Gone(resource, departure) => (resource, departure),
                Difference::Kept { before, .. } if difference.may_be_switched_off() => (before, &Departure::Condition),
                _ => continue,
            };
            if own_rows.iter().any(|row| row.effect != Effect::Ignored)
                || removed_from_parents.contains(&resource.identity())
            {
                continue;
            }
            let mut row = self.maker.gone(resource, departure);
            if row.is_left_behind {
                // The change may only spell out a name that Azure worked out before.
                let is_respelled = resource.has_unknown_id()
                    && matches!(departure, Departure::NewName(Some(_)))
                    && !declared_by_azure.that_fit(resource).is_empty();
                row.potential |= is_respelled;
            } else if resource.has_unknown_id() {
                if index.that_fit(resource).is_empty() {
                    continue;
                }
            } else if unpreviewed_ids.contains(&resource.identity()) {
                // Azure has listed this id, so it is no secret.
                row.resource = Resource::from_id(resource.identity());
                row.potential = self.comparison.head_has_affected_gap;
            } else {
                continue;
            }
            row.potential |= difference.may_be_switched_off();
            new_rows.push(row);
        }
        new_rows
    }

    fn mark_noise(&self, position: usize, row: &mut Change) {
        if let Some(difference) = self.matches.only_difference_of(position, self.comparison)
            && let Difference::Kept { before, after } = &self.comparison.differences[difference]
        {
            noise::mark(row, &before.body, &after.body);
        }
    }

    fn annotate(&self, position: usize, row: &mut Change, marks_pending: bool) {
        let Some(difference) = self.matches.only_difference_of(position, self.comparison) else {
            return self.annotate_without_single_difference(position, row, marks_pending);
        };
        let difference = &self.comparison.differences[difference];
        if row.effect == Effect::Ignored {
            return;
        }
        self.maker.add_missing_billed_settings(row, difference);
        match difference {
            Difference::Gone(resource, departure) if row.leaves_the_stack() => {
                row.departure = Some(self.maker.shown_departure(departure));
                row.declaration = steps_to(resource);
            }
            Difference::Kept { before, .. } if row.leaves_the_stack() && difference.may_be_switched_off() => {
                row.departure = Some(Departure::Condition);
                row.declaration = steps_to(before);
            }
            Difference::Gone(..) => return,
            _ if row.leaves_the_stack() => {}
            _ => row.declaration = steps_to(difference.resource()),
        }
        if marks_pending {
            pending::mark(row, difference);
            self.unmark_items_that_were_declared_separately(row);
        }
        if let Difference::Kept { before, after } = difference {
            self.add_unseen_settings(row, before, after);
            if marks_pending {
                self.maker.bill_from_base(row, before, after);
            }
        }
        self.maker.add_risks_to_row_of_azure(row, difference, &unseen_settings_of(difference.resource()));
    }

    /// The parent is the same in both commits, but the base commit's deploy would have put such an item back.
    fn unmark_items_that_were_declared_separately(&self, row: &mut Change) {
        if ids_of_removed_items(row).any(|id| matches!(self.comparison.with_identity(&id), Some(Difference::Gone(..))))
        {
            row.pending = Some(false);
            for property in row.properties_in_both_lists().filter(|property| property.after.is_none()) {
                property.pending = None;
            }
        }
    }

    fn annotate_without_single_difference(&self, position: usize, row: &mut Change, marks_pending: bool) {
        if !row.leaves_the_stack() {
            return;
        }
        if let Some(difference) = self.matches.first_difference_of(position) {
            // It is one of several that the base commit has under names that only Azure knows.
            if let Difference::Gone(_, departure) = &self.comparison.differences[difference] {
                row.departure = Some(self.maker.shown_departure(departure));
            }
        } else if marks_pending && !row.potential && self.comparison.affected_gaps.is_empty() {
            // Neither commit declares it, so an earlier change has taken it out.
            row.pending = Some(true);
        }
    }

    fn add_unseen_settings(&self, row: &mut Change, before: &DeclaredResource, after: &DeclaredResource) {
        let unseen_paths = unseen_settings_of(after);
        if unseen_paths.is_empty() || !matches!(row.effect, Effect::Modify | Effect::Unchanged) {
            return;
        }
        let mut differences = differences(&before.body, &after.body);
        differences.retain(|difference| unseen_paths.iter().any(|unseen| overlap(&difference.path, unseen)));
        let mut unseen = self.maker.redacted(differences, Some(before), after);
        unseen.retain(|new| !row.properties.iter().any(|shown| shown.path == new.path && shown.effect == new.effect));
        if !unseen.is_empty() {
            row.properties_by_name.iter_mut().for_each(|by_name| by_name.extend_from_slice(&unseen));
            row.properties.extend(unseen);
            (row.effect, row.pending) = (Effect::Modify, Some(false));
        }
    }
}

fn ids_of_removed_items(row: &Change) -> impl Iterator<Item = ResourceId> {
    row.removed_items.iter().map(|item| row.resource.id.child(&item.child_type, item.true_name()))
}

fn unseen_settings_of(resource: &DeclaredResource) -> Vec<&'static str> {
    catalog::unseen_settings_of(&resource.resource_type, &resource.name)
}
