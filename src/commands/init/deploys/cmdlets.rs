//! Reads the arguments of Azure PowerShell's cmdlets that deploy.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{
    Process, az,
    powershell_values::{Arguments, as_list, is_true},
    reader::{Reader, as_text},
};

static CMDLET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        "^(new|set|test|get)-az(resourcegroup|subscription|managementgroup|tenant|)deployment(stack|whatifresult|)$",
    )
    .expect("the pattern is valid")
});

/// Each key of the config that one argument gives, with that argument's names.
const ARGUMENTS: [(&str, &[&str]); 15] = [
    ("name", &["Name", "DeploymentName", "StackName"]),
    ("resource-group-name", &["ResourceGroupName", "ResourceGroup"]),
    ("management-group-id", &["ManagementGroupId"]),
    ("location", &["Location"]),
    ("template-file", &["TemplateFile"]),
    ("template-uri", &["TemplateUri"]),
    ("template-spec", &["TemplateSpecId"]),
    ("parameters-file", &["TemplateParameterFile"]),
    ("mode", &["Mode"]),
    ("action-on-unmanage", &["ActionOnUnmanage"]),
    ("deny-settings-mode", &["DenySettingsMode"]),
    ("deny-settings-excluded-actions", &["DenySettingsExcludedAction", "DenySettingsExcludedActions"]),
    ("deny-settings-excluded-principals", &["DenySettingsExcludedPrincipal", "DenySettingsExcludedPrincipals"]),
    ("deny-settings-apply-to-child-scopes", &["DenySettingsApplyToChildScopes"]),
    ("description", &["Description"]),
];

/// Any other argument is a parameter of the template.
const OTHER_ARGUMENTS: &str = "AsJob BypassStackOutOfSyncError Confirm Debug DefaultProfile DeploymentDebugLogLevel \
    ErrorAction ErrorVariable Force InformationAction OutVariable Pre ProceedIfNoChange QueryString ResultFormat \
    RollBackDeploymentName RollbackToLastDeployment SkipTemplateParameterPrompt TemplateObject TemplateParameterUri \
    ValidationLevel Verbose WarningAction WarningVariable WhatIfExcludeChangeType WhatIfResultFormat ExcludeChangeType";

/// `name` is in lower case.
pub fn read(reader: &mut Reader, name: &str, mut arguments: Arguments, process: &Process) {
    let Some(found) = CMDLET.captures(name).filter(|found| &found[1] != "get" || &found[3] == "whatifresult") else {
        return;
    };
    let is_stack = &found[3] == "stack";
    let mut deploy = reader.new_deploy(process);
    deploy.set("type", if is_stack { "deploymentStack" } else { "deployment" });
    deploy.set("scope", if found[2].is_empty() { "subscription" } else { &found[2] });
    deploy.set("name", arguments.positional.first().map(as_text).unwrap_or_default());
    for (key, names) in ARGUMENTS {
        let items = as_list(arguments.take(names).unwrap_or_default());
        deploy.set(key, Vec::from_iter(items.iter().map(as_text)).join(","));
    }

    let mut is_on = |name: &str| arguments.take(&[name]).is_some_and(|value| is_true(&value) == Some(true));
    deploy.only_previews = is_on("WhatIf") || ["test", "get"].contains(&&found[1]);
    if is_stack {
        az::set_older_unmanage(
            &mut deploy,
            is_on("DeleteAll"),
            is_on("DeleteResources"),
            is_on("DeleteResourceGroups"),
        );
        let mut text_of = |name: &str| arguments.take(&[name]).as_ref().map(as_text);
        az::set_deployment_scope(
            &mut deploy,
            text_of("DeploymentResourceGroupName"),
            text_of("DeploymentSubscriptionId"),
        );
    }
    if let Some(Value::Object(tags)) = arguments.take(&["Tag"]) {
        deploy.tags = tags;
    }
    match arguments.take(&["TemplateParameterObject"]) {
        Some(Value::Object(parameters)) => deploy.parameters = parameters,
        Some(_) => reader
            .warn("a script computes its `TemplateParameterObject`; add those values under the stack's `parameters`"),
        None => {}
    }
    for (name, value) in arguments.named {
        if !OTHER_ARGUMENTS.split_whitespace().any(|other| other.eq_ignore_ascii_case(&name)) {
            // The cmdlet gives this suffix to a parameter that has the name of one of its own.
            deploy.parameters.insert(name.trim_end_matches("FromTemplate").to_owned(), value);
        }
    }
    reader.add(deploy);
}
