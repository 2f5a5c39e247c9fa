//! The checks that need no Azure: the config, the compiler and each stack's files.

use std::path::Path;

use anyhow::anyhow;
use futures::future::join_all;

use super::{Doctor, Finding, Level, Patient};
use crate::{
    bicep::Graph,
    compile::{BicepCli, Compiler},
    config::Stack,
    repo_path::is_bicep,
    run::{self, Project},
    wording::{DOCS, counted, listed, quoted},
};

pub fn config(project: &Result<(&Project, Vec<&Stack>), &anyhow::Error>) -> Vec<Finding> {
    let project = match project {
        Ok((project, _)) => project,
        Err(error) => {
            let fix = format!("`whatif-gate init` writes a first config, and {DOCS}/config.md has every key.");
            return vec![Finding::new(Level::Failed, error, fix)];
        }
    };
    let stacks = &project.config.stacks;
    let file = project.config_path.as_ref().map_or("the flags".to_owned(), quoted);
    let mut findings = vec![match stacks.len() {
        0 => Finding::new(Level::Failed, format!("{file} has no stack"), "List the stacks under `stacks`."),
        count => Finding::ok(format!("{} in {file}", counted(count, "stack"))),
    }];
    let is_used =
        |name: &&String| stacks.iter().flat_map(|stack| &stack.environment).any(|own| own.eq_ignore_ascii_case(name));
    findings.extend(project.config.environment_names().filter(|name| !is_used(name)).map(|name| {
        Finding::new(
            Level::Warning,
            format!("no stack is in the environment {}, so its keys and its gate apply to nothing", quoted(name)),
            "Put `{env}` in a stack's path or list the environment under the stack's `environments`, or remove it.",
        )
    }));
    findings
}

fn needs_bicep(stack: &Stack) -> bool {
    stack.entry_files.iter().any(|file| is_bicep(file))
}

impl Doctor<'_> {
    /// With whether there is a compiler that runs.
    pub(super) async fn bicep(&self, stacks: &[&Stack]) -> (Finding, bool) {
        if !stacks.is_empty() && !stacks.iter().any(|stack| needs_bicep(stack)) {
            return (Finding::ok("no stack needs it"), false);
        }
        match BicepCli::new(self.bicep, Path::new("."), &self.session.env).version(self.timeout).await {
            Ok(version) => (Finding::ok(version), true),
            Err(error) => {
                let fix = "Install the Bicep version that your deploy uses. Bicep files are compiled once it runs.";
                (Finding::new(Level::Failed, error, fix), false)
            }
        }
    }

    /// A stack that doesn't compile is still looked up in Azure, if its name is known without.
    pub(super) async fn compile<'a>(
        &self,
        project: &Project,
        stacks: &[&'a Stack],
        has_bicep: bool,
    ) -> (Vec<Patient<'a>>, Vec<Finding>) {
        let (session, root) = (self.session, &project.checkout.root);
        session.learn_secrets(project.config.stacks.iter().flat_map(|stack| stack.declared_secrets(&session.env)));
        let (compiler, mut graph) = (Compiler::new(self.bicep, root, &session.env, self.timeout), Graph::new(root));
        let inputs: Vec<_> = stacks.iter().map(|stack| graph.inputs(&stack.entry_files)).collect();
        session.console.progress(&format!("Compiling {}", counted(stacks.len(), "stack")));
        let attempts =
            join_all(stacks.iter().zip(&inputs).map(async |(stack, inputs)| match has_bicep || !needs_bicep(stack) {
                true => Some(run::prepare(session, &compiler, stack, inputs).await),
                false => None,
            }))
            .await;
        session.learn_secrets(attempts.iter().flatten().flatten().flat_map(|ready| ready.compiled.secrets.clone()));

        let (mut patients, mut findings) = (Vec::<Patient>::new(), Vec::new());
        let mut failures = Vec::<(String, Vec<&String>)>::new();
        for (&stack, attempt) in stacks.iter().zip(attempts) {
            if let Some(Ok(ready)) = attempt {
                findings.extend((!ready.unset_variables.is_empty()).then(|| {
                    let problem = format!(
                        "{} reads {}, which this run has not set",
                        quoted(&stack.key),
                        listed(&ready.unset_variables)
                    );
                    Finding::new(
                        Level::Warning,
                        problem,
                        "Set what the deploy sets, in the job or under the stack's `env`.",
                    )
                }));
                patients.push(Patient { stack, settings: ready.settings, compiled: Some(ready.compiled) });
                continue;
            }
            if let Some(Err(failure)) = attempt {
                let cause = session.redactor().with(failure.possible_secrets).text(&failure.cause).into_inner();
                match failures.iter_mut().find(|(known, _)| *known == cause) {
                    Some((_, keys)) => keys.push(&stack.key),
                    None => failures.push((cause, vec![&stack.key])),
                }
            }
            let settings = stack.settings(&session.env, &|_| Err(anyhow!("it is not compiled")));
            patients.extend(settings.ok().map(|settings| Patient { stack, settings, compiled: None }));
        }
        let ready = patients.iter().filter(|patient| patient.compiled.is_some()).count();
        findings.splice(..0, (ready > 0).then(|| Finding::ok(format!("{} ready to preview", counted(ready, "stack")))));
        findings.extend(failures.into_iter().map(|(cause, keys)| {
            let fix =
                "Correct the file, key or variable that is named. --stack and --environment check only some stacks.";
            Finding::new(Level::Failed, format!("{}: {cause}", listed(keys)), fix)
        }));
        findings.extend(twins(&patients));
        (patients, findings)
    }
}

fn twins(patients: &[Patient]) -> Vec<Finding> {
    let mut owners = std::collections::HashMap::new();
    let twin = |patient: &Patient| {
        let earlier = owners.insert(patient.settings.address.id().to_lowercase(), patient.stack.key.clone())?;
        let problem = format!("{} have the same scope and name", listed([&earlier, &patient.stack.key]));
        Some(Finding::new(Level::Failed, problem, "Rename or remove one, or each will delete the other's resources."))
    };
    patients.iter().filter_map(twin).collect()
}
