//! The gate's settings. Each is a key under `gate` in the config, and each limit is also a flag.
//!
//! The functions that combine or compare two policies name every field, so a new field does not compile until each of
//! them handles it.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    rc::Rc,
    sync::Arc,
};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Level, OwnCheck, ResourcePattern,
    approval::Approvers,
    rules::{self, Rule, RuleId},
};
use crate::{
    risk::Check,
    text::{
        choice::use_value_names,
        values::{Amount, Count, Percent, Switch},
    },
};

/// The settings of the gate.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "GateKeys")]
#[command(next_help_heading = "Gate")]
pub struct Policy {
    /// Block a stack that deletes more resources than this. By default 0
    #[arg(long, value_name = "N")]
    pub max_deletes: Option<Count>,
    /// Block a run whose stacks together delete more resources than this
    #[arg(long, value_name = "N")]
    pub max_total_deletes: Option<Count>,
    /// Block a stack that deletes more than this percentage of its resources
    #[arg(long, value_name = "N")]
    pub max_delete_percent: Option<Percent>,
    /// Block a stack that detaches more resources than this
    #[arg(long, value_name = "N")]
    pub max_detaches: Option<Count>,
    /// Block a run that raises the monthly cost by more than this, in the currency of the report. It turns the estimate on
    #[arg(long, value_name = "AMOUNT")]
    max_cost_increase: Option<Amount>,
    /// Resource types or id patterns that must not be deleted or detached. The list adds to those of the levels above
    #[arg(skip)]
    protect: Option<Vec<Rc<ResourcePattern>>>,
    /// Resource types or id patterns whose deletes don't count towards the limits
    #[arg(skip)]
    allow_deletes: Option<Vec<Rc<ResourcePattern>>>,
    /// Which potential deletes count. By default those that no unsupported row explains
    #[arg(skip)]
    potential_deletes: Option<PotentialDeletes>,
    /// What a run without credentials gives: incomplete, which is the default, or offline for the templates' verdict
    #[arg(skip)]
    without_azure: Option<WithoutAzure>,
    /// Whether Azure is asked nothing about a stack that compiles to what the base commit does. By default false
    #[arg(skip)]
    skip_identical: Option<Switch>,
    /// Your own checks on creates and modifies. The list adds to those of the levels above
    #[arg(skip)]
    checks: Option<Vec<OwnCheck>>,
    /// The level of each rule that should not have its default level
    #[arg(skip)]
    rules: Option<BTreeMap<RuleId, Level>>,
    /// Who may approve what is blocked
    #[arg(skip)]
    approval: Option<ApprovalKeys>,
    /// A stack that may be a renamed one needs the approvers of each stack that it may have been.
    #[arg(skip)]
    #[serde(skip)]
    further_approvers: BTreeSet<Approvers>,
}

/// Which potential deletes count. The loosest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum PotentialDeletes {
    None,
    Unexplained,
    All,
}
use_value_names!(PotentialDeletes);

/// What a run without credentials gives. The loosest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum WithoutAzure {
    Offline,
    Incomplete,
}
use_value_names!(WithoutAzure);

/// Who may approve what is blocked.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "ApprovalPolicy")]
struct ApprovalKeys {
    /// Only these people, GitHub teams (`@org/team`) and Azure DevOps groups (`[project]\group`) may approve. With an empty list, anyone with write access on GitHub may, or a required reviewer in Azure Repos
    approvers: Option<Vec<String>>,
    /// Whether a pull request's author may approve it. By default false
    allow_author: Option<bool>,
}

/// One setting that differs between two policies.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SettingChange {
    pub key: String,
    pub before: String,
    pub after: String,
}

impl Policy {
    pub fn delete_limit(&self) -> usize {
        self.max_deletes.map_or(0, |count| count.0)
    }

    /// There is none while its rule is off.
    pub fn cost_limit(&self) -> Option<f64> {
        let is_on = self.level(&rules::max_cost_increase::RULE) != Level::Off;
        self.max_cost_increase.filter(|_| is_on).map(|amount| amount.0)
    }

    pub fn protect(&self) -> &[Rc<ResourcePattern>] {
        self.protect.as_deref().unwrap_or_default()
    }

    pub fn allow_deletes(&self) -> &[Rc<ResourcePattern>] {
        self.allow_deletes.as_deref().unwrap_or_default()
    }

    pub fn patterns(&self) -> impl Iterator<Item = &ResourcePattern> {
        let of_checks = self.checks().iter().flat_map(|check| &check.types);
        self.protect().iter().chain(self.allow_deletes()).chain(of_checks).map(Rc::as_ref)
    }

    pub fn checks(&self) -> &[OwnCheck] {
        self.checks.as_deref().unwrap_or_default()
    }

    /// The part of the checks that needs the true values, each once.
    pub fn value_checks(&self) -> Vec<Arc<Check>> {
        let mut seen = HashSet::new();
        self.checks().iter().map(|check| check.values.clone()).filter(|it| seen.insert(it.fingerprint())).collect()
    }

    pub fn potential_deletes(&self) -> PotentialDeletes {
        self.potential_deletes.unwrap_or(PotentialDeletes::Unexplained)
    }

    pub fn without_azure(&self) -> WithoutAzure {
        self.without_azure.unwrap_or(WithoutAzure::Incomplete)
    }

    pub fn skips_identical(&self) -> bool {
        self.skip_identical.is_some_and(|switch| switch.0)
    }

    pub fn level(&self, rule: &Rule) -> Level {
        let configured = self.rules.as_ref().and_then(|levels| levels.get(&RuleId(rule.id)));
        configured.copied().unwrap_or(rule.default_level)
    }

    /// What is blocked needs an approval from each of these.
    pub fn approvers(&self) -> BTreeSet<Approvers> {
        let keys = self.approval.clone().unwrap_or_default();
        let mut names = keys.approvers.unwrap_or_default();
        names.sort();
        let own = Approvers { names, allow_author: keys.allow_author.unwrap_or(false) };
        self.further_approvers.iter().cloned().chain([own]).collect()
    }

    /// A key that this policy sets, and that is allowed only in the top-level `gate`.
    pub fn top_level_only_key(&self) -> Option<&'static str> {
        self.max_total_deletes.map(|_| "max-total-deletes").or(self.max_cost_increase.map(|_| "max-cost-increase"))
    }

    /// Lays a more specific policy over this one, such as a stack's over its environment's.
    pub fn overridden_by(&self, upper: &Self) -> Self {
        let mut rules = self.rules.clone().unwrap_or_default();
        rules.extend(upper.rules.iter().flatten());
        let [approval, upper_approval] = [self, upper].map(|policy| policy.approval.clone().unwrap_or_default());
        Self {
            max_deletes: upper.max_deletes.or(self.max_deletes),
            max_total_deletes: upper.max_total_deletes.or(self.max_total_deletes),
            max_delete_percent: upper.max_delete_percent.or(self.max_delete_percent),
            max_cost_increase: upper.max_cost_increase.or(self.max_cost_increase),
            max_detaches: upper.max_detaches.or(self.max_detaches),
            protect: Some(union(self.protect(), upper.protect())),
            allow_deletes: upper.allow_deletes.clone().or_else(|| self.allow_deletes.clone()),
            potential_deletes: upper.potential_deletes.or(self.potential_deletes),
            without_azure: upper.without_azure.or(self.without_azure),
            skip_identical: upper.skip_identical.or(self.skip_identical),
            checks: Some(all_checks(self, upper)),
            rules: Some(rules),
            approval: Some(ApprovalKeys {
                approvers: upper_approval.approvers.or(approval.approvers),
                allow_author: upper_approval.allow_author.or(approval.allow_author),
            }),
            further_approvers: self.further_approvers.clone(),
        }
    }

    /// Returns a policy that blocks whatever either of the two blocks.
    pub fn strictest(&self, other: &Self) -> Self {
        let highest_level = |rule: &&'static Rule| (RuleId(rule.id), self.level(rule).max(other.level(rule)));
        Self {
            max_deletes: Some(Count(self.delete_limit().min(other.delete_limit()))),
            max_total_deletes: lower_limit(self.max_total_deletes, other.max_total_deletes),
            max_delete_percent: lower_limit(self.max_delete_percent, other.max_delete_percent),
            max_cost_increase: lower_limit(self.max_cost_increase, other.max_cost_increase),
            max_detaches: lower_limit(self.max_detaches, other.max_detaches),
            protect: Some(union(self.protect(), other.protect())),
            allow_deletes: Some(intersection(self.allow_deletes(), other.allow_deletes())),
            potential_deletes: Some(self.potential_deletes().max(other.potential_deletes())),
            without_azure: Some(self.without_azure().max(other.without_azure())),
            skip_identical: Some(Switch(self.skips_identical() && other.skips_identical())),
            checks: Some(all_checks(self, other)),
            rules: Some(rules::ALL.iter().map(highest_level).collect()),
            approval: self.approval.clone(),
            further_approvers: &self.further_approvers | &other.approvers(),
        }
    }

    /// Replaces each pattern for which `fill` returns a new one.
    pub fn with_patterns_filled(
        mut self,
        fill: impl Fn(&ResourcePattern) -> Result<Option<ResourcePattern>>,
    ) -> Result<Self> {
        let of_checks = self.checks.iter_mut().flatten().flat_map(|check| &mut check.types);
        for pattern in self.protect.iter_mut().chain(&mut self.allow_deletes).flatten().chain(of_checks) {
            if let Some(filled) = fill(pattern)? {
                *pattern = Rc::new(filled);
            }
        }
        Ok(self)
    }

    /// Lists the settings in which `after` differs from this policy.
    pub fn changes_to(&self, after: &Self) -> Vec<SettingChange> {
        let mut changes = Vec::new();
        for ((key, before), (_, after)) in self.described().into_iter().zip(after.described()) {
            if before != after {
                changes.push(SettingChange { key, before, after });
            }
        }
        changes
    }

    /// Each setting's key, with the value that applies as text.
    fn described(&self) -> Vec<(String, String)> {
        let Self {
            max_deletes: _,
            max_total_deletes,
            max_delete_percent,
            max_detaches,
            max_cost_increase,
            protect: _,
            allow_deletes: _,
            potential_deletes: _,
            without_azure: _,
            skip_identical: _,
            checks: _,
            rules: _,
            approval: _,
            further_approvers: _,
        } = self;
        let approvers = self.approvers();
        let allow_author = approvers.iter().all(|it| it.allow_author);
        let checks = Vec::from_iter(self.checks().iter().map(OwnCheck::describe));
        let settings = [
            ("max-deletes", self.delete_limit().to_string()),
            ("max-total-deletes", describe_limit(*max_total_deletes)),
            ("max-delete-percent", describe_limit(*max_delete_percent)),
            ("max-detaches", describe_limit(*max_detaches)),
            ("max-cost-increase", describe_limit(*max_cost_increase)),
            ("protect", describe_list(self.protect().iter().map(|pattern| pattern.as_written()))),
            ("allow-deletes", describe_list(self.allow_deletes().iter().map(|pattern| pattern.as_written()))),
            ("potential-deletes", self.potential_deletes().to_string()),
            ("without-azure", self.without_azure().to_string()),
            ("skip-identical", self.skips_identical().to_string()),
            ("checks", describe_list(checks.iter().map(String::as_str))),
            ("approval.approvers", describe_list(approvers.iter().flat_map(|it| &it.names).map(String::as_str))),
            ("approval.allow-author", allow_author.to_string()),
        ];
        let mut described = Vec::from(settings.map(|(key, value)| (key.to_owned(), value)));
        for rule in rules::ALL {
            described.push((format!("rules.{}", rule.id), self.level(rule).to_string()));
        }
        described
    }
}

/// `None` stands for no limit.
fn lower_limit<T: PartialOrd>(one: Option<T>, other: Option<T>) -> Option<T> {
    match (one, other) {
        (Some(one), Some(other)) => Some(if other < one { other } else { one }),
        (one, other) => one.or(other),
    }
}

fn union(one: &[Rc<ResourcePattern>], other: &[Rc<ResourcePattern>]) -> Vec<Rc<ResourcePattern>> {
    let mut seen = HashSet::new();
    one.iter().chain(other).filter(|pattern| seen.insert(pattern.normalized())).cloned().collect()
}

fn all_checks(one: &Policy, other: &Policy) -> Vec<OwnCheck> {
    let mut seen = HashSet::new();
    one.checks().iter().chain(other.checks()).filter(|check| seen.insert(check.describe())).cloned().collect()
}

fn intersection(one: &[Rc<ResourcePattern>], other: &[Rc<ResourcePattern>]) -> Vec<Rc<ResourcePattern>> {
    let in_other: HashSet<&str> = other.iter().map(|pattern| pattern.normalized()).collect();
    one.iter().filter(|pattern| in_other.contains(pattern.normalized())).cloned().collect()
}

fn describe_limit(limit: Option<impl ToString>) -> String {
    limit.map_or_else(|| "no limit".to_owned(), |limit| limit.to_string())
}

fn describe_list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    let mut items: Vec<&str> = items.collect();
    items.sort_unstable();
    items.dedup();
    format!("[{}]", items.join(", "))
}
