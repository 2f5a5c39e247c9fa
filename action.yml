name: whatif-gate
description: Previews the Azure deployment stacks that a pull request affects, comments, and blocks unexpected deletes.
branding:
  icon: shield
  color: blue

inputs:
  # `cargo xtask generate` writes the generated parts of this file from the command line's help.
  # generated: inputs

  # General
  command:
    description: "`check`, `affected`, `settings`, `doctor`, `report` or `health`"
    default: check
  directory:
    description: "Run as if started in this folder"
  config:
    description: "The config file. By default whatif-gate.yaml or whatif-gate.yml"
  request-timeout:
    description: "How long one HTTP request may take before it is tried again. By default 2m"
  verbose:
    description: "Set this to `true` to log each stage, request and compiler call to standard error"
  github-token:
    description: "The token that reads a pull request on GitHub and posts the comment"
    default: ${{ github.token }}

  # Selection
  base:
    description: "Select the stacks that are affected by what differs from the merge base with this commit, which must have been fetched"
  changed:
    description: "Select the stacks that read this file. Give several one to a line"
  stack:
    description: "Select this stack, changed or not, by its key or by a name that is unique. Give several between commas"
  environment:
    description: "Select the stacks of this environment in the config, changed or not. `no-environment` selects those without one"
  all:
    description: "Set this to `true` to select every stack"

  # Gate
  max-deletes:
    description: "Block a stack that deletes more resources than this. By default 0"
  max-total-deletes:
    description: "Block a run whose stacks together delete more resources than this"
  max-delete-percent:
    description: "Block a stack that deletes more than this percentage of its resources"
  max-detaches:
    description: "Block a stack that detaches more resources than this"
  max-cost-increase:
    description: "Block a run that raises the monthly cost by more than this, in the currency of the report. It turns the estimate on"
  approve:
    description: "The code of a blocked run, to clear it where there is no pull request"
  sarif:
    description: "Add another tool's results, in SARIF 2.1, to the verdict. Give several files one to a line"

  # Cost
  cost:
    description: "Set this to `true` to add the change in monthly cost to the report, from Azure's list prices"
  currency:
    description: "The currency of the estimate and of max-cost-increase. By default USD"
  prices-endpoint:
    description: "The address of the price list, for a mirror. By default https://prices.azure.com"

  # Output
  format:
    description: "What goes to the log: `text`, `markdown`, `json` or `html`. By default text. `affected` also takes `matrix`, and `settings` writes its outputs only with `outputs`"
  out:
    description: "Write the whole report to this folder in every format, with each stack's result for a replay"
    default: whatif-gate-report
  report-templates:
    description: "A folder of NAME.md.hbs files that replace the built-in partials"
  detailed-exit-code:
    description: "Set this to `true` to exit with 4 in place of 0 when the gate passes and a deploy would change something"
  comment-key:
    description: "Tells this run's comment from those of other runs on the same pull request"
  label:
    description: "Set this to `true` to label the pull request with the run's outcome, and remove the label of the last one"

  # Running
  dry-run:
    description: "Set this to `true` to preview and judge, and post no comment, status, summary or annotation. Step outputs are still written"
  offline:
    description: "Set this to `true` to compare the templates with the base commit's, and ask Azure nothing. It needs no sign-in"
  compare-base:
    description: "Set this to `true` to also preview the base commit, and mark what it would change anyway as already pending"
  replay:
    description: "Take the results that --out saved in this folder, in place of Bicep and Azure. Give several one to a line"
  concurrency:
    description: "How many stacks are at Azure at once. By default 200"
  timeout:
    description: "How long each stack may take to compile, and again at Azure: 90s or PT90S. By default 15m, and 5m for `doctor`"

  # Bicep
  bicep:
    description: "Another Bicep compiler for Linux, by its path in the workspace. By default the image's"
  bicep-version:
    description: "Download and cache this Bicep release, such as 0.49.2 or latest, and use it in place of any other"
  bicep-download-url:
    description: "A mirror to download Bicep from, in place of https://downloads.bicep.azure.com"
  bicep-registry:
    description: "Restore modules from this private registry with the run's own identity. Give several between commas"

  # Azure
  cloud:
    description: "public (the default), usGovernment or china"
  arm-endpoint:
    description: "The address of Azure Resource Manager, in place of the cloud's"
  sign-in:
    description: "auto (the default), azure-cli or managed-identity. A managed identity is used only when named here"
  client-id:
    description: "The application or managed identity to sign in as. By default AZURE_CLIENT_ID"
  tenant-id:
    description: "The Entra tenant. By default AZURE_TENANT_ID"
  oidc-audience:
    description: "The audience of GitHub's OIDC token, in place of the cloud's"
  client-secret:
    description: "The application's secret, where OIDC can't be used. By default AZURE_CLIENT_SECRET"

  # One stack, no config
  name:
    description: "The stack's name in Azure. A stack must have one"
  key:
    description: "What flags, saved results and JSON call this stack. It must be unique. By default its name, or ENVIRONMENT/NAME"
  type:
    description: "deploymentStack (the default), or deployment for classic what-if"
  mode:
    description: "For a classic deployment: Incremental (the default) or Complete"
  scope:
    description: "resourceGroup, subscription, managementGroup or tenant. By default the resource group if one is named, else the management group, else the subscription"
  subscription-id:
    description: "The subscription that holds the stack"
  resource-group-name:
    description: "The resource group that holds the stack"
  management-group-id:
    description: "The management group that holds the stack"
  location:
    description: "The stack's region, needed above resource-group scope"
  deployment-scope:
    description: "The id of the scope that the template targets, when that is below the stack's own"
  template-file:
    description: "A .bicep, .json or .jsonc template. A .bicepparam file names its own"
  template-spec:
    description: "The id of a template spec version, in place of a file"
  template-uri:
    description: "The address of a template, in place of a file"
  parameters-file:
    description: "A .bicepparam, .json or .jsonc parameters file"
  parameters:
    description: "Parameter values that override the file's, as a JSON or YAML object"
  placeholders:
    description: "Fills in a JSON parameters file from variables: azd for ${VAR} and ${VAR=default}, or tokens for #{VAR}#"
  env:
    description: "Variables for the Bicep compiler and for placeholders, over the run's own, as a JSON or YAML object. Those that control the compiler itself, such as PATH and DOTNET_*, are refused"
  secret-env:
    description: "Variables whose values are redacted everywhere"
  watch:
    description: "Further files, folders or globs that affect the stack"
  validation-level:
    description: "Template, Provider (Azure's default) or ProviderNoRbac, which needs only read access to the resources"
  action-on-unmanage:
    description: "What the deploy does with whatever leaves the template: detachAll, deleteResources or deleteAll. A stack needs this or action-on-unmanage-resources"
  action-on-unmanage-resources:
    description: "delete or detach, for resources. Wins over action-on-unmanage"
  action-on-unmanage-resourcegroups:
    description: "delete or detach, for resource groups. Wins over action-on-unmanage"
  action-on-unmanage-managementgroup:
    description: "delete or detach, for management groups. Wins over action-on-unmanage"
  resources-without-delete-support:
    description: "fail (Azure's default) or detach, for resources that a stack can't delete"
  deny-settings-mode:
    description: "none (the default), denyDelete or denyWriteAndDelete"
  deny-settings-excluded-actions:
    description: "Actions that the deny settings leave open"
  deny-settings-excluded-principals:
    description: "Principals that the deny settings don't bind"
  deny-settings-apply-to-child-scopes:
    description: "Whether the deny settings also cover child resources"
  description:
    description: "The stack's description"
  tags:
    description: "The stack's tags, as a JSON or YAML object"

  # Other commands
  group-by:
    description: "For `affected`: what each job of the matrix takes. By default one stack. The values are `stack`, `environment`"
  strict:
    description: "For `settings`: set this to `true` to fail in place of warning when a deploy with these settings would differ from the preview"
  supplied:
    description: "For `settings`: a withheld setting that the deploy is given another way, such as parameters.password (repeatable)"
  interval:
    description: "For `health`: the time from one round of probes to the next. By default 30s"
  probe-timeout:
    description: "For `health`: how long one probe may take before it counts as unhealthy. By default 30s"
  allow-token-host:
    description: "For `health`: a host besides ARM that RolloutIdentity may send this run's Azure token to"
  report-files:
    description: "For `report`: the saved what-if results, one to a line"
  health-file:
    description: "For `health`: the file of wait and health-check steps"
  # end of generated

outputs:
  verdict:
    description: "`pass`, `blocked` or `incomplete`. Empty after bad usage or a bad config. From `health`: `healthy` or `unhealthy`"
  has-changes:
    description: "`true` when a deploy would change something, or else `false`"
  creates:
    description: How many resources will or may be created
  modifies:
    description: How many resources will or may be modified
  deletes:
    description: How many deletes count against the limits
  detaches:
    description: How many resources will or may be detached
  stacks:
    description: The keys of the selected stacks, as a JSON array
  report-markdown:
    description: The path of the whole report as markdown
  report-json:
    description: The path of the report as JSON
  report-html:
    description: The path of the report as a web page
  matrix:
    description: "From `affected`: a job matrix. Each entry has `id`, `name`, `environment`, and `stacks` for the input `stack`"
  has-stacks:
    description: "From `affected`: `true` when the matrix has an entry, or else `false`"
  type:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  name:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  scope:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  subscription-id:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  resource-group-name:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  management-group-id:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  location:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  template-file:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  parameters-file:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  parameters:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  bicep-version:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  validation-level:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  action-on-unmanage-resources:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  action-on-unmanage-resourcegroups:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  action-on-unmanage-managementgroup:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  deny-settings-mode:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  deny-settings-excluded-actions:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  deny-settings-excluded-principals:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  deny-settings-apply-to-child-scopes:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  description:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  tags:
    description: From `settings`, for the input of this name in azure/bicep-deploy
  mode:
    description: From `settings`. azure/bicep-deploy has no such input
  deployment-scope:
    description: From `settings`. azure/bicep-deploy has no such input
  template-spec:
    description: From `settings`. azure/bicep-deploy has no such input
  template-uri:
    description: From `settings`. azure/bicep-deploy has no such input
  resources-without-delete-support:
    description: From `settings`. azure/bicep-deploy has no such input
  env:
    description: "From `settings`: the compiler's variables as JSON, for the deploy step's `env`"
  withheld:
    description: "From `settings`: what it left out as secret, between commas"

runs:
  using: docker
  image: Dockerfile
  entrypoint: /usr/local/bin/whatif-gate
  args:
    - ${{ inputs.command }}
  env:
    # generated: variables
    WHATIF_GATE_DIRECTORY: ${{ inputs.directory }}
    WHATIF_GATE_CONFIG: ${{ inputs.config }}
    WHATIF_GATE_REQUEST_TIMEOUT: ${{ inputs.request-timeout }}
    WHATIF_GATE_VERBOSE: ${{ inputs.verbose }}
    WHATIF_GATE_GITHUB_TOKEN: ${{ inputs.github-token }}
    WHATIF_GATE_BASE: ${{ inputs.base }}
    WHATIF_GATE_CHANGED: ${{ inputs.changed }}
    WHATIF_GATE_STACK: ${{ inputs.stack }}
    WHATIF_GATE_ENVIRONMENT: ${{ inputs.environment }}
    WHATIF_GATE_ALL: ${{ inputs.all }}
    WHATIF_GATE_MAX_DELETES: ${{ inputs.max-deletes }}
    WHATIF_GATE_MAX_TOTAL_DELETES: ${{ inputs.max-total-deletes }}
    WHATIF_GATE_MAX_DELETE_PERCENT: ${{ inputs.max-delete-percent }}
    WHATIF_GATE_MAX_DETACHES: ${{ inputs.max-detaches }}
    WHATIF_GATE_MAX_COST_INCREASE: ${{ inputs.max-cost-increase }}
    WHATIF_GATE_APPROVE: ${{ inputs.approve }}
    WHATIF_GATE_SARIF: ${{ inputs.sarif }}
    WHATIF_GATE_COST: ${{ inputs.cost }}
    WHATIF_GATE_CURRENCY: ${{ inputs.currency }}
    WHATIF_GATE_PRICES_ENDPOINT: ${{ inputs.prices-endpoint }}
    WHATIF_GATE_FORMAT: ${{ inputs.format }}
    WHATIF_GATE_OUT: ${{ inputs.out }}
    WHATIF_GATE_REPORT_TEMPLATES: ${{ inputs.report-templates }}
    WHATIF_GATE_DETAILED_EXIT_CODE: ${{ inputs.detailed-exit-code }}
    WHATIF_GATE_COMMENT_KEY: ${{ inputs.comment-key }}
    WHATIF_GATE_LABEL: ${{ inputs.label }}
    WHATIF_GATE_DRY_RUN: ${{ inputs.dry-run }}
    WHATIF_GATE_OFFLINE: ${{ inputs.offline }}
    WHATIF_GATE_COMPARE_BASE: ${{ inputs.compare-base }}
    WHATIF_GATE_REPLAY: ${{ inputs.replay }}
    WHATIF_GATE_CONCURRENCY: ${{ inputs.concurrency }}
    WHATIF_GATE_TIMEOUT: ${{ inputs.timeout }}
    WHATIF_GATE_BICEP: ${{ inputs.bicep }}
    WHATIF_GATE_BICEP_VERSION: ${{ inputs.bicep-version }}
    WHATIF_GATE_BICEP_DOWNLOAD_URL: ${{ inputs.bicep-download-url }}
    WHATIF_GATE_BICEP_REGISTRY: ${{ inputs.bicep-registry }}
    WHATIF_GATE_CLOUD: ${{ inputs.cloud }}
    WHATIF_GATE_ARM_ENDPOINT: ${{ inputs.arm-endpoint }}
    WHATIF_GATE_SIGN_IN: ${{ inputs.sign-in }}
    WHATIF_GATE_CLIENT_ID: ${{ inputs.client-id }}
    WHATIF_GATE_TENANT_ID: ${{ inputs.tenant-id }}
    WHATIF_GATE_OIDC_AUDIENCE: ${{ inputs.oidc-audience }}
    WHATIF_GATE_CLIENT_SECRET: ${{ inputs.client-secret }}
    WHATIF_GATE_NAME: ${{ inputs.name }}
    WHATIF_GATE_KEY: ${{ inputs.key }}
    WHATIF_GATE_TYPE: ${{ inputs.type }}
    WHATIF_GATE_MODE: ${{ inputs.mode }}
    WHATIF_GATE_SCOPE: ${{ inputs.scope }}
    WHATIF_GATE_SUBSCRIPTION_ID: ${{ inputs.subscription-id }}
    WHATIF_GATE_RESOURCE_GROUP_NAME: ${{ inputs.resource-group-name }}
    WHATIF_GATE_MANAGEMENT_GROUP_ID: ${{ inputs.management-group-id }}
    WHATIF_GATE_LOCATION: ${{ inputs.location }}
    WHATIF_GATE_DEPLOYMENT_SCOPE: ${{ inputs.deployment-scope }}
    WHATIF_GATE_TEMPLATE_FILE: ${{ inputs.template-file }}
    WHATIF_GATE_TEMPLATE_SPEC: ${{ inputs.template-spec }}
    WHATIF_GATE_TEMPLATE_URI: ${{ inputs.template-uri }}
    WHATIF_GATE_PARAMETERS_FILE: ${{ inputs.parameters-file }}
    WHATIF_GATE_PARAMETERS: ${{ inputs.parameters }}
    WHATIF_GATE_PLACEHOLDERS: ${{ inputs.placeholders }}
    WHATIF_GATE_ENV: ${{ inputs.env }}
    WHATIF_GATE_SECRET_ENV: ${{ inputs.secret-env }}
    WHATIF_GATE_WATCH: ${{ inputs.watch }}
    WHATIF_GATE_VALIDATION_LEVEL: ${{ inputs.validation-level }}
    WHATIF_GATE_ACTION_ON_UNMANAGE: ${{ inputs.action-on-unmanage }}
    WHATIF_GATE_ACTION_ON_UNMANAGE_RESOURCES: ${{ inputs.action-on-unmanage-resources }}
    WHATIF_GATE_ACTION_ON_UNMANAGE_RESOURCEGROUPS: ${{ inputs.action-on-unmanage-resourcegroups }}
    WHATIF_GATE_ACTION_ON_UNMANAGE_MANAGEMENTGROUP: ${{ inputs.action-on-unmanage-managementgroup }}
    WHATIF_GATE_RESOURCES_WITHOUT_DELETE_SUPPORT: ${{ inputs.resources-without-delete-support }}
    WHATIF_GATE_DENY_SETTINGS_MODE: ${{ inputs.deny-settings-mode }}
    WHATIF_GATE_DENY_SETTINGS_EXCLUDED_ACTIONS: ${{ inputs.deny-settings-excluded-actions }}
    WHATIF_GATE_DENY_SETTINGS_EXCLUDED_PRINCIPALS: ${{ inputs.deny-settings-excluded-principals }}
    WHATIF_GATE_DENY_SETTINGS_APPLY_TO_CHILD_SCOPES: ${{ inputs.deny-settings-apply-to-child-scopes }}
    WHATIF_GATE_DESCRIPTION: ${{ inputs.description }}
    WHATIF_GATE_TAGS: ${{ inputs.tags }}
    WHATIF_GATE_GROUP_BY: ${{ inputs.group-by }}
    WHATIF_GATE_STRICT: ${{ inputs.strict }}
    WHATIF_GATE_SUPPLIED: ${{ inputs.supplied }}
    WHATIF_GATE_INTERVAL: ${{ inputs.interval }}
    WHATIF_GATE_PROBE_TIMEOUT: ${{ inputs.probe-timeout }}
    WHATIF_GATE_ALLOW_TOKEN_HOST: ${{ inputs.allow-token-host }}
    WHATIF_GATE_REPORT_FILES: ${{ inputs.report-files }}
    WHATIF_GATE_HEALTH_FILE: ${{ inputs.health-file }}
    # end of generated
