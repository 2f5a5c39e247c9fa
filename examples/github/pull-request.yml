# Comments on each pull request, and fails when it deletes too much. Make the job `what-if` a required check.
name: Infrastructure

# No `paths:` filter: a required check that never starts waits for ever. A run that affects no stack passes at once.
on:
  pull_request:
    # `edited` is also a change of base branch, which would otherwise keep the old verdict.
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, edited, dismissed]
  merge_group:

permissions: {}

# One group an event: if a review cancelled the push's run, that run's check would stay failed.
concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # No `if:` here. GitHub counts a skipped job as passed.
  what-if:
    runs-on: ubuntu-latest
    # Gives every event the same OIDC subject, so that one federated credential serves them all.
    environment: what-if
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: gate
        uses: whatif-gate/whatif-gate@v0
        with:
          client-id: ${{ vars.WHATIF_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
        env:
          AZURE_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - if: ${{ !cancelled() && steps.gate.outputs.has-changes == 'true' }}
        uses: actions/upload-artifact@v7
        with:
          name: whatif-gate-report
          path: whatif-gate-report
          overwrite: true

  # GitHub keeps a check for each event, so after an approving review the push's failed check would still stand.
  rerun-after-approval:
    needs: what-if
    if: github.event_name == 'pull_request_review' && contains(github.event.review.body, '/whatif-gate approve')
    runs-on: ubuntu-latest
    permissions:
      actions: write
    steps:
      - run: |
          gh run list --workflow "$GITHUB_WORKFLOW" --commit "$HEAD" --event pull_request --limit 1 \
            --json databaseId,conclusion --jq '.[] | select(.conclusion == "failure") | .databaseId' |
            xargs --no-run-if-empty gh run rerun
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          HEAD: ${{ github.event.pull_request.head.sha }}
