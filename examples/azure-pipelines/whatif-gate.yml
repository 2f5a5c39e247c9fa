# A steps template that runs whatif-gate from its image, as a step target or in a container job.
# Copy it into your repository. The parameters are described at
# https://github.com/whatif-gate/whatif-gate/blob/main/docs/pipeline-template.md

parameters:
  - { name: command, type: string, default: check, values: [check, affected, settings, doctor, health] }
  - { name: serviceConnection, type: string, default: '' }
  - { name: target, type: string, default: '' }
  - { name: stepName, type: string, default: gate }
  - { name: env, type: object, default: {} }
  # generated: parameters

  - { name: directory, type: string, default: '' }
  - { name: config, type: string, default: '' }
  - { name: requestTimeout, type: string, default: '' }
  - { name: verbose, type: boolean, default: false }
  - { name: azureDevOpsApiVersion, type: string, default: '' }
  - { name: githubToken, type: string, default: '' }

  - { name: base, type: string, default: '' }
  - { name: changed, type: string, default: '' }
  - { name: stack, type: string, default: '' }
  - { name: environment, type: string, default: '' }
  - { name: all, type: boolean, default: false }

  - { name: maxDeletes, type: string, default: '' }
  - { name: maxTotalDeletes, type: string, default: '' }
  - { name: maxDeletePercent, type: string, default: '' }
  - { name: maxDetaches, type: string, default: '' }
  - { name: maxCostIncrease, type: string, default: '' }
  - { name: approve, type: string, default: '' }
  - { name: sarif, type: string, default: '' }

  - { name: cost, type: boolean, default: false }
  - { name: currency, type: string, default: '' }
  - { name: pricesEndpoint, type: string, default: '' }

  - { name: format, type: string, default: '' }
  - { name: out, type: string, default: whatif-gate-report }
  - { name: reportTemplates, type: string, default: '' }
  - { name: commentKey, type: string, default: '' }
  - { name: label, type: boolean, default: false }
  - { name: threadStatus, type: string, default: '' }

  - { name: dryRun, type: boolean, default: false }
  - { name: offline, type: boolean, default: false }
  - { name: replay, type: string, default: '' }
  - { name: concurrency, type: string, default: '' }
  - { name: timeout, type: string, default: '' }

  - { name: bicepVersion, type: string, default: '' }
  - { name: bicepDownloadUrl, type: string, default: '' }
  - { name: bicepRegistry, type: string, default: '' }

  - { name: cloud, type: string, default: '' }
  - { name: armEndpoint, type: string, default: '' }

  - { name: interval, type: string, default: '' }
  - { name: healthFile, type: string, default: '' }
  # end of generated

steps:
  # A job gets a token only for a connection that one of its tasks names. This task also tells the connection's ids.
  - ${{ if parameters.serviceConnection }}:
      - task: AzureCLI@2
        displayName: Read the service connection
        target: host
        condition: and(succeeded(), ne(variables['System.PullRequest.ForkSecretsRemoved'], 'True'))
        inputs:
          azureSubscription: ${{ parameters.serviceConnection }}
          scriptType: bash
          scriptLocation: inlineScript
          inlineScript: |
            echo "##vso[task.setvariable variable=WHATIF_GATE_SERVICE_CONNECTION_ID]$AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"
            echo "##vso[task.setvariable variable=WHATIF_GATE_CLIENT_ID]$AZURESUBSCRIPTION_CLIENT_ID"
            echo "##vso[task.setvariable variable=WHATIF_GATE_TENANT_ID]$AZURESUBSCRIPTION_TENANT_ID"

  # One stream keeps the report and the logging commands in order.
  - bash: exec /usr/local/bin/whatif-gate "$GATE_COMMAND" 2>&1
    name: ${{ parameters.stepName }}
    displayName: whatif-gate ${{ parameters.command }}
    ${{ if parameters.target }}:
      target: ${{ parameters.target }}
    env:
      GATE_COMMAND: ${{ parameters.command }}
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      # generated: variables
      WHATIF_GATE_DIRECTORY: ${{ parameters.directory }}
      WHATIF_GATE_CONFIG: ${{ parameters.config }}
      WHATIF_GATE_REQUEST_TIMEOUT: ${{ parameters.requestTimeout }}
      WHATIF_GATE_VERBOSE: ${{ parameters.verbose }}
      WHATIF_GATE_AZURE_DEVOPS_API_VERSION: ${{ parameters.azureDevOpsApiVersion }}
      WHATIF_GATE_GITHUB_TOKEN: ${{ parameters.githubToken }}
      WHATIF_GATE_BASE: ${{ parameters.base }}
      WHATIF_GATE_CHANGED: ${{ parameters.changed }}
      WHATIF_GATE_STACK: ${{ parameters.stack }}
      WHATIF_GATE_ENVIRONMENT: ${{ parameters.environment }}
      WHATIF_GATE_ALL: ${{ parameters.all }}
      WHATIF_GATE_MAX_DELETES: ${{ parameters.maxDeletes }}
      WHATIF_GATE_MAX_TOTAL_DELETES: ${{ parameters.maxTotalDeletes }}
      WHATIF_GATE_MAX_DELETE_PERCENT: ${{ parameters.maxDeletePercent }}
      WHATIF_GATE_MAX_DETACHES: ${{ parameters.maxDetaches }}
      WHATIF_GATE_MAX_COST_INCREASE: ${{ parameters.maxCostIncrease }}
      WHATIF_GATE_APPROVE: ${{ parameters.approve }}
      WHATIF_GATE_SARIF: ${{ parameters.sarif }}
      WHATIF_GATE_COST: ${{ parameters.cost }}
      WHATIF_GATE_CURRENCY: ${{ parameters.currency }}
      WHATIF_GATE_PRICES_ENDPOINT: ${{ parameters.pricesEndpoint }}
      WHATIF_GATE_FORMAT: ${{ parameters.format }}
      WHATIF_GATE_OUT: ${{ parameters.out }}
      WHATIF_GATE_REPORT_TEMPLATES: ${{ parameters.reportTemplates }}
      WHATIF_GATE_COMMENT_KEY: ${{ parameters.commentKey }}
      WHATIF_GATE_LABEL: ${{ parameters.label }}
      WHATIF_GATE_THREAD_STATUS: ${{ parameters.threadStatus }}
      WHATIF_GATE_DRY_RUN: ${{ parameters.dryRun }}
      WHATIF_GATE_OFFLINE: ${{ parameters.offline }}
      WHATIF_GATE_REPLAY: ${{ parameters.replay }}
      WHATIF_GATE_CONCURRENCY: ${{ parameters.concurrency }}
      WHATIF_GATE_TIMEOUT: ${{ parameters.timeout }}
      WHATIF_GATE_BICEP_VERSION: ${{ parameters.bicepVersion }}
      WHATIF_GATE_BICEP_DOWNLOAD_URL: ${{ parameters.bicepDownloadUrl }}
      WHATIF_GATE_BICEP_REGISTRY: ${{ parameters.bicepRegistry }}
      WHATIF_GATE_CLOUD: ${{ parameters.cloud }}
      WHATIF_GATE_ARM_ENDPOINT: ${{ parameters.armEndpoint }}
      WHATIF_GATE_INTERVAL: ${{ parameters.interval }}
      WHATIF_GATE_HEALTH_FILE: ${{ parameters.healthFile }}
      # end of generated
      ${{ insert }}: ${{ parameters.env }}
