//! Checks that the Bicep compiler runs, that it is the deploy's version, and that it may reach the registries.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Doctor, Finding, Level};
use crate::{
    bicep::Graph,
    config::Stack,
    repo::Project,
    text::wording::{listed, quoted},
};

pub struct BicepCheck {
    pub finding: Finding,
    /// A compiler was looked for, and it runs.
    pub is_available: bool,
}

impl Doctor<'_> {
    /// With no stacks at all the compiler is checked too, because the first stack will probably need it.
    pub(super) async fn check_bicep(&self, stacks: &[&Stack]) -> BicepCheck {
        if !stacks.is_empty() && !stacks.iter().any(|stack| stack.needs_bicep()) {
            return BicepCheck { finding: Finding::ok("no stack needs it"), is_available: false };
        }

        match self.describe_compiler().await {
            Ok(description) => BicepCheck { finding: Finding::ok(description), is_available: true },
            Err(error) => {
                let fix = "Install the Bicep version that your deploy uses. Bicep files are compiled once it runs.";
                BicepCheck { finding: Finding::new(Level::Failed, error, fix), is_available: false }
            }
        }
    }

    async fn describe_compiler(&self) -> Result<String> {
        let program = self.bicep.program().await?;
        Ok(format!("{} at {}", self.bicep.ask_for_version(&program).await?, program.display()))
    }

    pub(super) async fn check_bicep_version(&self, stacks: &[&Stack]) -> Vec<Finding> {
        let mut keys_by_version = BTreeMap::<String, Vec<&String>>::new();
        for stack in stacks.iter().filter(|stack| stack.needs_bicep()) {
            if let Some(configured) = stack.bicep_version(&self.session.env) {
                keys_by_version.entry(configured).or_default().push(&stack.key);
            }
        }

        let mut findings = Vec::new();
        for (configured, keys) in keys_by_version {
            if let Some(installed) = self.bicep.version().await
                && installed.to_string() != configured
            {
                let problem =
                    format!("the `bicep-version` of {} is {configured}, and this is Bicep {installed}", listed(keys));
                findings.push(Finding::new(Level::Warning, problem, format!("Pass `--bicep-version {configured}`.")));
            }
        }
        findings
    }

    /// This only warns, because Bicep may still reach a registry with the Azure CLI's login.
    pub(super) fn check_registries(&self, project: &Project, stacks: &[&Stack]) -> Vec<Finding> {
        let mut graph = Graph::new(&project.checkout.root);
        let mut keys_by_registry = BTreeMap::<String, Vec<&String>>::new();
        for stack in stacks {
            for registry in graph.inputs_of(&stack.entry()).private_registries() {
                keys_by_registry.entry(registry).or_default().push(&stack.key);
            }
        }

        let allowed = self.bicep.allowed_registries();
        let mut findings = Vec::new();
        for (registry, keys) in keys_by_registry {
            if allowed.contains(&registry) {
                findings.push(Finding::ok(format!("this run may sign in to {}", quoted(&registry))));
                continue;
            }
            let problem = format!(
                "this run may not sign in to the registry {}, which has modules of {}",
                quoted(&registry),
                listed(keys)
            );
            let fix = format!(
                "If it is yours, pass {}, and give the identity the role AcrPull there.",
                quoted(format!("--bicep-registry {registry}"))
            );
            findings.push(Finding::new(Level::Warning, problem, fix));
        }
        findings
    }
}
