# A job for each environment, each with an identity of its own, and one comment and verdict for them all.
# Make `what-if` the required check. With approvals by review, add `rerun-after-approval` from pull-request.yml.
name: Infrastructure

on:
  pull_request:
    # `edited` is also a change of base branch, which would otherwise keep the old verdict.
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, edited, dismissed]
  merge_group:

permissions: {}

# The config's variables. Every job reads the whole config, so each environment needs a name of its own.
env:
  DEV_SUBSCRIPTION_ID: ${{ vars.DEV_SUBSCRIPTION_ID }}
  PROD_SUBSCRIPTION_ID: ${{ vars.PROD_SUBSCRIPTION_ID }}

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  affected:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read
    outputs:
      matrix: ${{ steps.affected.outputs.matrix }}
      has-stacks: ${{ steps.affected.outputs.has-stacks }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: affected
        uses: whatif-gate/whatif-gate@v0
        with:
          command: affected
          format: matrix
          group-by: environment

  preview:
    name: preview ${{ matrix.name }}
    needs: affected
    # An empty matrix is an error.
    if: needs.affected.outputs.has-stacks == 'true'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.affected.outputs.matrix) }}
    runs-on: ubuntu-latest
    # A GitHub environment, such as what-if-prod, that holds this shard's identity.
    environment: what-if-${{ matrix.name }}
    permissions:
      contents: read
      id-token: write
      pull-requests: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # The verdict is the last job's.
      - continue-on-error: true
        uses: whatif-gate/whatif-gate@v0
        with:
          stack: ${{ matrix.stacks }}
          dry-run: true
          # With the run's id in its name, the folder can't be one that the pull request has filled.
          out: shard-${{ github.run_id }}
          client-id: ${{ vars.WHATIF_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ strategy.job-index }}
          path: shard-${{ github.run_id }}
          if-no-files-found: error
          overwrite: true

  # It selects the stacks again, so one that no shard saved makes the run incomplete.
  what-if:
    needs: preview
    # Without this it would be skipped after a failed or cancelled shard, and GitHub counts a skipped job as passed.
    if: always()
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards-${{ github.run_id }}
      - uses: whatif-gate/whatif-gate@v0
        with:
          replay: shards-${{ github.run_id }}
