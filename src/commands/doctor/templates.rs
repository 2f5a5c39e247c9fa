//! Checks that each stack's files compile, and that no two stacks have the same scope and name.

use anyhow::anyhow;
use futures::future::join_all;

use super::{Doctor, Finding, Level, ResolvedStack};
use crate::{
    bicep::Graph,
    compile::{Compiled, Compiler},
    config::Stack,
    plan::ResourceId,
    preview::{self, Failure, OutputValues, Placeholders, Prepared, Preparer},
    redact::Redactor,
    repo::Project,
    text::wording::{counted, joined, listed, nearest, quoted},
};

pub struct TemplatesCheck<'a> {
    pub findings: Vec<Finding>,
    pub resolved: Vec<ResolvedStack<'a>>,
}

impl Doctor<'_> {
    pub(super) async fn check_templates<'a>(
        &self,
        project: &Project,
        stacks: &[&'a Stack],
        has_bicep: bool,
    ) -> TemplatesCheck<'a> {
        let attempts = self.prepare_all(project, stacks, has_bicep).await;

        let mut resolved = Vec::new();
        let mut of_compiled_stacks = Vec::new();
        let mut failures = Vec::new();
        for (&stack, attempt) in stacks.iter().zip(attempts) {
            match attempt {
                Some(Ok(Prepared { compiled, settings, unset_variables, .. })) => {
                    if !unset_variables.is_empty() {
                        of_compiled_stacks.push(reads_unset_variables(stack, &unset_variables));
                    }
                    of_compiled_stacks.extend(check_parameters(stack, &compiled));
                    resolved.push(ResolvedStack { stack, settings, compiled: Some(compiled) });
                }
                Some(Err(failure)) => {
                    failures.push((&stack.key, failure));
                    resolved.extend(self.resolve_without_compiling(stack));
                }
                None => resolved.extend(self.resolve_without_compiling(stack)),
            }
        }

        let mut findings = Vec::new();
        let ready_count = resolved
            .iter()
            .flat_map(|stack| &stack.compiled)
            .filter(|it| it.parameters_without_value().is_empty())
            .count();
        if ready_count > 0 {
            findings.push(Finding::ok(format!("{} ready to preview", counted(ready_count, "stack"))));
        }
        findings.extend(of_compiled_stacks);
        findings.extend(failures_by_cause(failures, &self.session.secrets.redactor()));
        findings.extend(missing_outputs(project, &resolved));
        findings.extend(duplicate_stacks(project, &resolved));
        TemplatesCheck { findings, resolved }
    }

    /// Returns a result for each stack, or `None` for one that needs Bicep when there is no compiler.
    async fn prepare_all(
        &self,
        project: &Project,
        stacks: &[&Stack],
        has_bicep: bool,
    ) -> Vec<Option<Result<Prepared, Failure>>> {
        let session = self.session;
        session.learn_declared_secrets(&project.config.stacks);

        let root = &project.checkout.root;
        let compiler = Compiler::new(self.bicep, root, &session.env);
        let mut graph = Graph::new(root);
        let inputs: Vec<_> = stacks.iter().map(|stack| graph.inputs_of(&stack.entry())).collect();

        session.console.progress(&format!("Compiling {}", counted(stacks.len(), "stack")));
        let preparer = Preparer {
            env: &session.env,
            compiler: &compiler,
            checkout: &project.checkout,
            secrets: Some(&session.secrets),
        };
        let attempts = stacks.iter().zip(&inputs).map(async |(stack, inputs)| {
            if stack.needs_bicep() && !has_bicep {
                return None;
            }
            // Preparing the stack would report only the first unset variable, so all of them are looked up here.
            let lacking = Placeholders::needed_by(stack, inputs, &session.env);
            if lacking.variable_names().count() > 1 {
                let names = joined(lacking.variable_names().map(quoted).collect());
                return Some(Err(anyhow!("the variables {names} are not set, or are empty").into()));
            }
            Some(preparer.prepare(stack, inputs, &Placeholders::default(), &OutputValues::all_unknown(stack)).await)
        });
        join_all(attempts).await
    }

    /// A stack that was not compiled can still be looked up in Azure, unless its settings depend on its parameters.
    fn resolve_without_compiling<'a>(&self, stack: &'a Stack) -> Option<ResolvedStack<'a>> {
        let settings = stack.settings(&self.session.env, None).ok()?;
        Some(ResolvedStack { stack, settings, compiled: None })
    }
}

fn reads_unset_variables(stack: &Stack, variables: &[String]) -> Finding {
    let problem = format!("{} reads {}, which this run has not set", quoted(&stack.key), listed(variables));
    Finding::new(Level::Warning, problem, "Set what the deploy sets, in the job or under the stack's `env`.")
}

fn check_parameters(stack: &Stack, compiled: &Compiled) -> Vec<Finding> {
    let key = quoted(&stack.key);
    let mut findings = Vec::new();
    let without_value = compiled.parameters_without_value();
    if !without_value.is_empty() {
        let problem = format!("{key} has no value for {}, which its template needs", listed(without_value));
        findings.push(Finding::new(
            Level::Failed,
            problem,
            "Give each in the parameters file, or under the stack's `parameters`.",
        ));
    }
    if !compiled.placeholder_parameters.is_empty() {
        let names = listed(&compiled.placeholder_parameters);
        let problem = format!("the parameters file of {key} has a placeholder for {names}, which nothing fills in");
        findings.push(Finding::new(
            Level::Warning,
            problem,
            "Give the stack `placeholders: azd` or `placeholders: tokens`, or set each under its `parameters`.",
        ));
    }
    findings
}

/// Takes each failure with its stack's key. Stacks that fail for the same reason share one finding.
fn failures_by_cause(failures: Vec<(&String, Failure)>, redactor: &Redactor) -> Vec<Finding> {
    let mut keys_by_cause = Vec::<(String, Vec<&String>)>::new();
    for (key, failure) in failures {
        let cause = failure.redacted(redactor).into_inner();
        match keys_by_cause.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, keys)) => keys.push(key),
            None => keys_by_cause.push((cause, vec![key])),
        }
    }

    let fix = "Correct the file, key or variable that is named. --stack and --environment check only some stacks.";
    let mut findings = Vec::new();
    for (cause, keys) in keys_by_cause {
        findings.push(Finding::new(Level::Failed, format!("{}: {cause}", listed(keys)), fix));
    }
    findings
}

fn missing_outputs(project: &Project, resolved: &[ResolvedStack]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for upstream in resolved {
        let Some(outputs) = upstream.compiled.as_ref().and_then(Compiled::output_names) else { continue };
        for reader in &project.config.stacks {
            for link in reader.keys.links().filter(|link| link.upstream.eq_ignore_ascii_case(&upstream.stack.key)) {
                if outputs.iter().any(|name| name.eq_ignore_ascii_case(link.output)) {
                    continue;
                }
                let problem = format!("{} reads {}, which its template lacks", quoted(&reader.key), link.describe());
                let fix = match nearest(link.output, outputs.iter().map(String::as_str)) {
                    Some(similar) => format!("Did you mean {}?", quoted(similar)),
                    None => "Add the output, or correct `parameters-from`.".to_owned(),
                };
                findings.push(Finding::new(Level::Failed, problem, fix));
            }
        }
    }
    findings
}

fn duplicate_stacks(project: &Project, resolved: &[ResolvedStack]) -> Vec<Finding> {
    let mut keys_and_ids = Vec::new();
    for ResolvedStack { stack, settings, .. } in resolved {
        keys_and_ids.push((stack.key.clone(), ResourceId::new(settings.address.id())));
    }

    let fix = "Rename or remove one, or each will delete the other's resources.";
    let mut findings = Vec::new();
    for keys in preview::entries_for_one_stack(&project.config.stacks, keys_and_ids) {
        findings.push(Finding::new(Level::Failed, format!("{} have the same scope and name", listed(keys)), fix));
    }
    findings
}
