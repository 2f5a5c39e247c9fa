//! A repository with ARM and GitHub beside it, and shorthand for the usual stacks.

use serde_json::{Value, json};

use super::{
    outcome::Outcome,
    repo::Repo,
    run::Run,
    templates::{resource, template},
};
use crate::standins::{
    arm::{Arm, Settings, ids, rows},
    github::GitHub,
};

pub const CONFIG: &str = "whatif-gate.yaml";
pub const PULL: u64 = 7;
/// A type that no rule treats specially.
pub const SITE: &str = "Microsoft.Web/sites";

/// A config whose stacks are in the group `rg` and delete resources, unless `rest` says otherwise.
pub fn config(rest: &str) -> String {
    format!(
        "defaults:\n  subscription-id: {}\n  resource-group-name: rg\n  location: westeurope\n  action-on-unmanage: deleteResources\n{rest}\n",
        ids::SUBSCRIPTION
    )
}

/// Config lines for stacks whose templates are `NAME.json`.
pub fn stacks(names: &[&str]) -> String {
    names.iter().fold("stacks:\n".to_owned(), |yaml, name| {
        yaml + &format!("  - {{ name: {name}, template-file: {name}.json }}\n")
    })
}

pub fn stack_id(name: &str) -> String {
    ids::stack(&ids::group("rg"), name)
}

/// A resource in the group `rg`.
pub fn id(kind: &str, name: &str) -> String {
    ids::resource(&ids::group("rg"), kind, name)
}

pub fn sites(names: &[&str]) -> Value {
    template(names.iter().map(|name| resource(SITE, name)))
}

/// Runs `report --format json` on these rows of the stack `app`, under these gate settings.
pub fn report(gate: &str, rows: impl IntoIterator<Item = Value>) -> Outcome {
    let folder = Repo::without_git();
    folder
        .write(CONFIG, format!("stacks: []\ngate: {{ {gate} }}\n"))
        .write_json("result.json", &rows::document(&stack_id("app"), rows));
    folder.run(&["report", "result.json", "--format", "json"]).output()
}

pub struct World {
    pub repo: Repo,
    pub arm: Arm,
    pub github: GitHub,
}

impl World {
    pub fn new() -> Self {
        let repo = Repo::new();
        let arm = Arm::start();
        arm.add_group(&ids::group("rg"));
        Self { github: GitHub::start(&repo), arm, repo }
    }

    /// The stack `app` with the sites `a`, `b` and `c`, deployed from `main`, and a branch to change it on.
    pub fn with_app(more_config: &str) -> Self {
        let world = Self::new();
        world.deployed("app", &sites(&["a", "b", "c"])).repo.write(CONFIG, config(&(stacks(&["app"]) + more_config)));
        world.start_change();
        world
    }

    /// The stacks `one` and `two`, deployed with the sites `a` and `b`. Nothing is committed.
    pub fn with_two_stacks() -> Self {
        let world = Self::new();
        world.deployed("one", &sites(&["a"])).deployed("two", &sites(&["b"]));
        world.repo.write(CONFIG, config(&stacks(&["one", "two"])));
        world
    }

    /// Writes `NAME.json`, and deploys it as the stack `NAME`.
    pub fn deployed(&self, name: &str, template: &Value) -> &Self {
        self.repo.write_json(&format!("{name}.json"), template);
        self.arm.deploy(&stack_id(name), template, json!({}), Settings::default());
        self
    }

    /// Commits to `main`, and switches to the branch `change`.
    pub fn start_change(&self) -> &Repo {
        self.repo.commit("Start");
        self.repo.branch("change")
    }

    /// A local `check --format json` with more arguments.
    pub fn check(&self, arguments: &[&str]) -> Run {
        self.repo.run(&["check", "--format", "json"]).args(arguments).arm(&self.arm)
    }

    /// Commits, pushes to the pull request, and runs `check --format json` on its depth-1 checkout.
    pub fn push(&self) -> Outcome {
        self.push_with(|run| run)
    }

    pub fn push_with(&self, adjust: impl FnOnce(Run) -> Run) -> Outcome {
        self.repo.commit("Change");
        self.run_again_with(adjust)
    }

    pub fn run_again(&self) -> Outcome {
        self.run_again_with(|run| run)
    }

    pub fn run_again_with(&self, adjust: impl FnOnce(Run) -> Run) -> Outcome {
        let checkout = self.repo.pull_request(&self.github, PULL);
        adjust(checkout.run(&["check", "--format", "json"]).arm(&self.arm).pull_request(&self.github, PULL)).output()
    }

    /// The parameters' values in the last what-if of this stack.
    #[track_caller]
    pub fn sent_values(&self, stack: &str) -> Value {
        let mut bodies = self.arm.requests_to("PUT", "deploymentStacksWhatIfResults").into_iter().map(|it| it.json());
        let body = bodies.rfind(|it| it["properties"]["deploymentStackResourceId"] == stack_id(stack)).unwrap();
        let entries = body["properties"]["parameters"].as_object().cloned().unwrap_or_default();
        entries.into_iter().map(|(name, entry)| (name, entry["value"].clone())).collect()
    }

    pub fn comment(&self) -> String {
        self.github.bot_comment(PULL)
    }
}
