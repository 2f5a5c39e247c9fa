//! Previews stacks that depend on each other.
//!
//! This file works out, from the templates alone, what the upstream stacks put out and create in the two commits.
//! `values` then gives each parameter under `parameters-from` its value, `waiting` handles a stack that Azure can't
//! preview before its upstream is deployed, and `dependents` reads what the stacks further down refer to.

mod dependents;
mod live;
mod values;
mod versions;
mod waiting;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use futures::future::join_all;
use serde_json::Value;

pub use self::live::LiveOutputs;
use self::versions::{Alteration, OutputComparison, OutputVersions, StackOutputs};
pub(super) use self::{dependents::DependentsReader, values::OutputResolver, versions::Commit, waiting::UpstreamWatch};
use super::{OutputValues, Placeholders, Prepared, Previewer, base::StackAtBase, expansion};
use crate::{
    bicep::Inputs,
    compare::Comparison,
    compile::Compiler,
    config::{Config, Link, Stack},
    expand::{Expansion, Outputs},
    plan::{RemovedOutput, ResourceId},
    select::{Cause, SelectedStack, Selection},
};

/// The keys of the maps are the stacks' keys in lower case.
#[derive(Default)]
pub struct Upstreams {
    /// A stack whose key the change edits is here under both.
    outputs: HashMap<String, Rc<StackOutputs>>,
    /// What each stack has yet to create. Before a deploy, that may be anything that it declares.
    to_create: HashMap<String, Vec<ResourceId>>,
}

impl Upstreams {
    fn versions_of(&self, link: &Link) -> OutputVersions {
        let outputs = self.outputs.get(&link.upstream.to_lowercase());
        outputs.map(|outputs| outputs.versions_of(link.output)).unwrap_or_default()
    }

    /// Gives each parameter the value from the commit's templates, where those can tell.
    fn values_from_templates(&self, stack: &Stack, commit: Commit) -> OutputValues {
        let mut values = OutputValues::default();
        for link in stack.keys.links() {
            self.set_from_template(&mut values, &link, commit, None);
        }
        values
    }

    /// Gives the parameter the output's value in the commit's template. A part that only Azure knows comes from `live`
    /// if the change leaves it as it is, and is otherwise unknown.
    fn set_from_template(&self, values: &mut OutputValues, link: &Link, commit: Commit, live: Option<&Value>) {
        let (parameter, output) = (link.parameter, self.name_of(link));
        let value = self.versions_of(link).filled(commit, live, &mut |part| {
            if let Some(live_value) = part.live_value.filter(|_| !part.is_new) {
                return Some(live_value.clone());
            }
            // Unknown values count as equal when their names are.
            let name = format!("{}{output}{}", if part.is_new { "new " } else { "" }, part.path);
            if !part.path.is_empty() {
                return Some(values.add_unknown_member(parameter, name));
            }
            values.unknown.insert(parameter.to_owned(), name);
            None
        });
        match value {
            Some(value) => values.known.insert(parameter.to_owned(), value),
            None => values.known.remove(parameter),
        };
    }

    /// The name is the same in both commits, also when the change renames the output or its stack.
    fn name_of(&self, link: &Link) -> String {
        let key = self.outputs.get(&link.upstream.to_lowercase()).map_or(link.upstream, |it| &it.first_key);
        format!("{key}.{}", self.versions_of(link).former_name.unwrap_or(link.output.to_lowercase()))
    }

    fn causes_for(&self, stack: &Stack) -> Vec<Cause> {
        let mut causes = Vec::new();
        for link in stack.keys.links() {
            let versions = self.versions_of(&link);
            let verb = match versions.alteration {
                Alteration::None => continue,
                _ if versions.is_removed => "is removed",
                Alteration::Possible => "may change",
                Alteration::Sure => "changes",
            };
            causes.push(Cause::Output(format!("{} {verb}", link.describe())));
        }
        causes.dedup();
        causes
    }

    /// Selects the stacks that read an output which the change alters.
    pub fn add_dependents_to(&self, selection: &mut Selection) {
        for selected in selection.stacks.iter_mut().chain(&mut selection.possible_dependents) {
            selected.causes.extend(self.causes_for(&selected.stack));
        }
        let dependents = std::mem::take(&mut selection.possible_dependents);
        selection.stacks.extend(dependents.into_iter().filter(|dependent| !dependent.causes.is_empty()));
    }

    pub(super) fn removed_outputs(&self, config: &Config) -> Vec<RemovedOutput> {
        let mut removed = Vec::new();
        for reader in &config.stacks {
            for link in reader.keys.links().filter(|link| self.versions_of(link).is_removed) {
                let upstream_key = config.stack_with_key(link.upstream).map_or(link.upstream, |stack| &stack.key);
                removed.push(RemovedOutput {
                    upstream_key: upstream_key.to_owned(),
                    output: link.output.to_owned(),
                    reader_key: reader.key.clone(),
                });
            }
        }
        removed.dedup();
        removed
    }
}

/// The compilers for the checkout and for the base commit's files.
struct Compilers<'a> {
    head: &'a Compiler<'a>,
    base: &'a Compiler<'a>,
}

impl Previewer<'_> {
    /// Reads those of the selection's upstream stacks whose outputs are read. That is none without `parameters-from`.
    pub async fn read_outputs(&self, selection: &Selection) -> Upstreams {
        let read_keys = self.project.config.keys_with_read_outputs();
        let is_read = |upstream: &&SelectedStack| read_keys.contains(&upstream.stack.key.to_lowercase());
        self.read_upstreams(selection.upstreams.iter().filter(is_read).collect()).await
    }

    async fn read_upstreams(&self, stacks: Vec<&SelectedStack>) -> Upstreams {
        let mut upstreams = Upstreams::default();
        if stacks.is_empty() {
            return upstreams;
        }
        let files = self.restore_base_commit(&stacks).await;
        let root = &self.project.checkout.root;
        let base_root = files.tree.as_ref().map_or(root, |tree| &tree.root);
        let compilers = Compilers {
            head: &Compiler::new(self.bicep, root, self.env),
            base: &Compiler::new(self.bicep, base_root, self.env),
        };

        // A stack's outputs may come from those of the stacks in earlier waves.
        let keys: Vec<&str> = stacks.iter().map(|selected| selected.stack.key.as_str()).collect();
        let mut waves = BTreeMap::<usize, Vec<usize>>::new();
        for (position, wave) in self.project.config.deploy_order.waves(&keys).into_iter().enumerate() {
            waves.entry(wave).or_default().push(position);
        }
        for positions in waves.into_values() {
            let read_one = async |position: &usize| {
                let selected = stacks[*position];
                let has_doubt = files.doubts.contains_key(selected.stack.key.as_str());
                self.read_upstream(selected, &files.stacks[*position], has_doubt, &compilers, &upstreams).await
            };
            let results = join_all(positions.iter().map(&read_one)).await;
            for (position, (outputs, to_create)) in positions.into_iter().zip(results) {
                let outputs = Rc::new(outputs);
                if self.project.config.stack_with_key(&outputs.first_key).is_none() {
                    upstreams.outputs.insert(outputs.first_key.to_lowercase(), outputs.clone());
                }
                upstreams.outputs.insert(keys[position].to_lowercase(), outputs);
                upstreams.to_create.insert(keys[position].to_lowercase(), to_create);
            }
        }
        upstreams
    }

    async fn read_upstream(
        &self,
        selected: &SelectedStack,
        at_base: &StackAtBase<(&Stack, Inputs)>,
        has_doubt_about_base: bool,
        compilers: &Compilers<'_>,
        earlier: &Upstreams,
    ) -> (StackOutputs, Vec<ResourceId>) {
        let (stack, inputs) = (&selected.stack, &*selected.inputs);
        let reads_altered_output = !earlier.causes_for(stack).is_empty();
        let is_affected = reads_altered_output || !selected.causes.is_empty();
        let failed = || if is_affected { OutputComparison::Failed } else { OutputComparison::Unaffected };

        let first_key = selected.at_base.as_ref().unwrap_or(stack).key.clone();

        let Some(head) = self.prepare_from_templates(compilers.head, stack, inputs, earlier, Commit::Head).await else {
            return (StackOutputs { comparison: failed(), first_key, ..StackOutputs::default() }, Vec::new());
        };
        let base = match at_base {
            StackAtBase::Same if reads_altered_output => {
                self.prepare_from_templates(compilers.head, stack, inputs, earlier, Commit::Base).await
            }
            StackAtBase::Differs((old, old_inputs)) => {
                self.prepare_from_templates(compilers.base, old, old_inputs, earlier, Commit::Base).await
            }
            _ => None,
        };

        let (after, nothing) = (self.expansion_of(&head).await, Expansion::default());
        let (before, comparison) = match (at_base, &base) {
            (StackAtBase::Absent | StackAtBase::Moved, _) => (&nothing, OutputComparison::New),
            _ if has_doubt_about_base => (after, failed()),
            (_, Some(base)) => {
                let before = self.expansion_of(base).await;
                let has_gap = Comparison::new(before, after).problem().is_some();
                (before, if has_gap { OutputComparison::OnlyKnownValues } else { OutputComparison::Exact })
            }
            (_, None) => (after, failed()),
        };

        let mut existing = HashSet::new();
        if !self.mode.guards_deploy {
            existing.extend(before.resources.iter().map(|resource| resource.identity()));
        }
        let declared_ids = after.resources.iter().filter(|it| !it.id_has_secret).map(|resource| resource.identity());
        let at_head = expansion::outputs(&head, self.is_public_cloud()).await;
        let at_base = match &base {
            _ if comparison == OutputComparison::New => Outputs::default(),
            Some(base) if !has_doubt_about_base => expansion::outputs(base, self.is_public_cloud()).await,
            _ => at_head.clone(),
        };
        let outputs = StackOutputs {
            declared: head.compiled.output_names().map(|names| names.iter().map(|it| it.to_lowercase()).collect()),
            at_head,
            at_base,
            first_key,
            comparison,
        };
        (outputs, declared_ids.filter(|id| !existing.contains(id)).collect())
    }

    /// The result never goes to Azure, so it may have a placeholder for each variable that the run lacks.
    async fn prepare_from_templates(
        &self,
        compiler: &Compiler<'_>,
        stack: &Stack,
        inputs: &Inputs,
        upstreams: &Upstreams,
        commit: Commit,
    ) -> Option<Prepared> {
        let placeholders = Placeholders::needed_by(stack, inputs, self.env);
        let outputs = upstreams.values_from_templates(stack, commit);
        self.preparer(compiler).prepare(stack, inputs, &placeholders, &outputs).await.ok()
    }
}
