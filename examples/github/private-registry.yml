# For templates with modules from a private registry. Bicep restores them with the Azure CLI's login, which a container
# action can't see, so whatif-gate runs on the runner itself. This also suits Windows and macOS runners.
# With approvals by review, add `rerun-after-approval` from pull-request.yml.
name: Infrastructure

on:
  pull_request:
    # `edited` is also a change of base branch, which would otherwise keep the old verdict.
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, edited, dismissed]
  merge_group:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  what-if:
    runs-on: ubuntu-latest
    environment: what-if
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: whatif-gate/whatif-gate/setup@v0
      # A fork can't sign in. The check below then passes if no stack is affected, and is incomplete otherwise.
      - continue-on-error: true
        uses: azure/login@v3
        with:
          client-id: ${{ vars.WHATIF_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - run: whatif-gate check --out whatif-gate-report
        env:
          GITHUB_TOKEN: ${{ github.token }}
          # With these two it signs in by itself, and can renew its token in a long run.
          AZURE_CLIENT_ID: ${{ vars.WHATIF_CLIENT_ID }}
          AZURE_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
          AZURE_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
