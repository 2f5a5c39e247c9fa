# Deploys each stack of the environment `prod`, unless that would delete something that nobody approved.
# If your config has no environments, write `all: true` in place of the input `environment`.
# Save deploy-wave.yml beside this file.
name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      approve:
        description: The code from a blocked run, to deploy what it blocked

permissions: {}

# A deploy is never cancelled halfway.
concurrency: deploy-prod

jobs:
  # One run over all the stacks, so that it also sees their total deletes and a move from one to another.
  guard:
    runs-on: ubuntu-latest
    environment: what-if
    permissions:
      contents: read
      id-token: write
      pull-requests: read
    outputs:
      attempt: ${{ github.run_attempt }}
      waves: ${{ steps.waves.outputs.waves }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # By environment, never by the push's diff: a later, unrelated push would carry a blocked delete through.
      - uses: whatif-gate/whatif-gate@v0
        with:
          environment: prod
          approve: ${{ inputs.approve }}
          client-id: ${{ vars.WHATIF_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
        env:
          AZURE_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - id: stacks
        uses: whatif-gate/whatif-gate@v0
        with:
          command: affected
          format: matrix
          environment: prod
      # This makes a list with a matrix for each wave.
      - id: waves
        run: |
          waves="$(jq --compact-output '.include | group_by(.wave) | map({include: .})' <<<"$MATRIX")"
          if [ "$(jq length <<<"$waves")" -gt 4 ]; then
            echo "::error::The stacks are in more than 4 waves. Add a job for each further wave, and raise this number."
            exit 1
          fi
          echo "waves=$waves" >>"$GITHUB_OUTPUT"
        env:
          MATRIX: ${{ steps.stacks.outputs.matrix }}

  # A wave starts when every stack of the wave before it is deployed.
  wave-1:
    needs: guard
    if: fromJSON(needs.guard.outputs.waves)[0]
    permissions: { contents: read, id-token: write }
    uses: ./.github/workflows/deploy-wave.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.guard.outputs.waves)[0]) }}
      guard-attempt: ${{ needs.guard.outputs.attempt }}

  wave-2:
    needs: [guard, wave-1]
    if: fromJSON(needs.guard.outputs.waves)[1]
    permissions: { contents: read, id-token: write }
    uses: ./.github/workflows/deploy-wave.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.guard.outputs.waves)[1]) }}
      guard-attempt: ${{ needs.guard.outputs.attempt }}

  wave-3:
    needs: [guard, wave-2]
    if: fromJSON(needs.guard.outputs.waves)[2]
    permissions: { contents: read, id-token: write }
    uses: ./.github/workflows/deploy-wave.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.guard.outputs.waves)[2]) }}
      guard-attempt: ${{ needs.guard.outputs.attempt }}

  wave-4:
    needs: [guard, wave-3]
    if: fromJSON(needs.guard.outputs.waves)[3]
    permissions: { contents: read, id-token: write }
    uses: ./.github/workflows/deploy-wave.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.guard.outputs.waves)[3]) }}
      guard-attempt: ${{ needs.guard.outputs.attempt }}
