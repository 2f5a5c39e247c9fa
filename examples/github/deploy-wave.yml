# Deploys the stacks of one wave side by side, with the settings that were previewed. deploy.yml calls this.
name: Deploy a wave

on:
  workflow_call:
    inputs:
      matrix: { type: string, required: true }
      guard-attempt: { type: string, required: true }

permissions: {}

jobs:
  deploy:
    name: deploy ${{ matrix.name }}
    strategy:
      # One stack's failure must not cancel another's deploy halfway.
      fail-fast: false
      matrix: ${{ fromJSON(inputs.matrix) }}
    runs-on: ubuntu-latest
    # A GitHub environment that admits only `main`, and that sets AZURE_CLIENT_ID to the deploy identity's.
    environment: prod
    permissions:
      contents: read
      id-token: write
    # The config's variables must have the values that they had in the guard.
    env:
      AZURE_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # "Re-run failed jobs" skips the guard, and an old commit's deploy would delete whatever was added since.
      - if: github.run_attempt != inputs.guard-attempt
        run: |
          echo "::error::Use 'Re-run all jobs', so that the guard runs again."
          exit 1
      - id: settings
        uses: whatif-gate/whatif-gate@v0
        with:
          command: settings
          format: outputs
          stack: ${{ matrix.stacks }}
          # Secrets are not among the outputs. This fails until you give each to the deploy below, and name it in `supplied`.
          strict: true
          # With these it reads the outputs for `parameters-from`.
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
      - uses: azure/login@v3
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - uses: azure/bicep-deploy@v2
        with:
          operation: create
          type: ${{ steps.settings.outputs.type }}
          name: ${{ steps.settings.outputs.name }}
          scope: ${{ steps.settings.outputs.scope }}
          subscription-id: ${{ steps.settings.outputs.subscription-id }}
          resource-group-name: ${{ steps.settings.outputs.resource-group-name }}
          management-group-id: ${{ steps.settings.outputs.management-group-id }}
          location: ${{ steps.settings.outputs.location }}
          template-file: ${{ steps.settings.outputs.template-file }}
          parameters-file: ${{ steps.settings.outputs.parameters-file }}
          parameters: ${{ steps.settings.outputs.parameters }}
          bicep-version: ${{ steps.settings.outputs.bicep-version }}
          action-on-unmanage-resources: ${{ steps.settings.outputs.action-on-unmanage-resources }}
          action-on-unmanage-resourcegroups: ${{ steps.settings.outputs.action-on-unmanage-resourcegroups }}
          action-on-unmanage-managementgroup: ${{ steps.settings.outputs.action-on-unmanage-managementgroup }}
          deny-settings-mode: ${{ steps.settings.outputs.deny-settings-mode }}
          deny-settings-excluded-actions: ${{ steps.settings.outputs.deny-settings-excluded-actions }}
          deny-settings-excluded-principals: ${{ steps.settings.outputs.deny-settings-excluded-principals }}
          deny-settings-apply-to-child-scopes: ${{ steps.settings.outputs.deny-settings-apply-to-child-scopes }}
          description: ${{ steps.settings.outputs.description }}
          tags: ${{ steps.settings.outputs.tags }}
        env: ${{ fromJSON(steps.settings.outputs.env || '{}') }}
