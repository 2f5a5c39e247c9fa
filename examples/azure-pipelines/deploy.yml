# Deploys each environment wave by wave, unless that would delete something that nobody approved.
# Give each environment and each connection a Branch control check that admits only `main`.
trigger:
  batch: true
  branches:
    include: [main]
pr: none

parameters:
  # The form for a manual run takes no empty text, and a blank means unset.
  - name: approve
    displayName: The code of a blocked run, to let it through
    type: string
    default: ' '

pool:
  vmImage: ubuntu-latest

stages:
  - stage: deploy_dev
    jobs:
      - deployment: deploy
        environment: dev
        strategy:
          runOnce:
            deploy:
              steps:
                - checkout: self
                  fetchDepth: 2
                # The guard is in the deploy's own job, so that no retry can skip it.
                - task: WhatIfGate@0
                  inputs:
                    serviceConnection: deploy-dev
                    environment: dev
                    approve: ${{ parameters.approve }}
                    artifact: guard-dev
                - task: AzureCLI@2
                  displayName: Deploy
                  inputs:
                    azureSubscription: deploy-dev
                    scriptType: bash
                    scriptLocation: inlineScript
                    inlineScript: |
                      set -euo pipefail
                      export AZURE_SUBSCRIPTION_ID="${AZURE_SUBSCRIPTION_ID:-$(az account show --query id --output tsv)}"
                      deploy() {
                        command="$(whatif-gate settings "$1" --format az --strict)"
                        # Only a stack asks before it is updated.
                        if [[ "$command" =~ (^| )az\ stack\  ]]; then command+=" --yes"; fi
                        eval "$command"
                      }
                      stacks="$(whatif-gate affected "$SELECTION" --format json)"
                      for wave in $(jq '[.stacks[].wave] | unique[]' <<<"$stacks"); do
                        processes=()
                        while IFS= read -r key; do
                          deploy "$key" </dev/null &
                          processes+=("$!")
                        done < <(jq --raw-output ".stacks[] | select(.wave == $wave) | .key" <<<"$stacks")
                        # A failure stops the later waves, but cuts no other deploy short.
                        status=0
                        for process in "${processes[@]}"; do wait "$process" || status=$?; done
                        [ "$status" = 0 ] || exit "$status"
                      done
                  env:
                    SELECTION: "--environment=dev"

  - stage: deploy_prod
    jobs:
      - deployment: deploy
        environment: prod
        strategy:
          runOnce:
            deploy:
              steps:
                - checkout: self
                  fetchDepth: 2
                # The guard is in the deploy's own job, so that no retry can skip it.
                - task: WhatIfGate@0
                  inputs:
                    serviceConnection: deploy-prod
                    environment: prod
                    approve: ${{ parameters.approve }}
                    artifact: guard-prod
                - task: AzureCLI@2
                  displayName: Deploy
                  inputs:
                    azureSubscription: deploy-prod
                    scriptType: bash
                    scriptLocation: inlineScript
                    inlineScript: |
                      set -euo pipefail
                      export AZURE_SUBSCRIPTION_ID="${AZURE_SUBSCRIPTION_ID:-$(az account show --query id --output tsv)}"
                      deploy() {
                        command="$(whatif-gate settings "$1" --format az --strict)"
                        # Only a stack asks before it is updated.
                        if [[ "$command" =~ (^| )az\ stack\  ]]; then command+=" --yes"; fi
                        eval "$command"
                      }
                      stacks="$(whatif-gate affected "$SELECTION" --format json)"
                      for wave in $(jq '[.stacks[].wave] | unique[]' <<<"$stacks"); do
                        processes=()
                        while IFS= read -r key; do
                          deploy "$key" </dev/null &
                          processes+=("$!")
                        done < <(jq --raw-output ".stacks[] | select(.wave == $wave) | .key" <<<"$stacks")
                        # A failure stops the later waves, but cuts no other deploy short.
                        status=0
                        for process in "${processes[@]}"; do wait "$process" || status=$?; done
                        [ "$status" = 0 ] || exit "$status"
                      done
                  env:
                    SELECTION: "--environment=prod"
