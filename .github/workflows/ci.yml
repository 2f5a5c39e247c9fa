name: CI

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: rust:1.95-bookworm
      # debootstrap and buildah mount file systems.
      options: --privileged
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
      - name: Fetch Microsoft's schema for task.json
        run: |
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/tasks.schema.json" \
            https://raw.githubusercontent.com/microsoft/azure-pipelines-task-lib/master/tasks.schema.json
          echo "TASK_SCHEMA=$RUNNER_TEMP/tasks.schema.json" >>"$GITHUB_ENV"
      - run: .ci/run

  # What .ci/run can't try: the real base images, Microsoft's Bicep, and the real runner.
  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: docker build --tag whatif-gate . && .github/try-image.sh whatif-gate
      - id: gate
        uses: ./
        with:
          command: report
          report-files: examples/shop/saved/results/shop-data.json
          max-deletes: 1
      - run: test "$VERDICT" = pass && test -O "$REPORT"
        env:
          VERDICT: ${{ steps.gate.outputs.verdict }}
          REPORT: ${{ steps.gate.outputs.report-markdown }}

  setup:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./setup
      # Without GITHUB_ACTIONS, these runs judge the example and not this repository's pull request. The second can't
      # sign in, but it gets far enough to show that Bicep is found on the path and runs.
      - shell: bash
        run: |
          unset GITHUB_ACTIONS
          whatif-gate -C examples/shop check --changed modules/storage.bicep --replay saved
          az bicep install
          mkdir compiler && mv "${AZURE_CONFIG_DIR:-$HOME/.azure}"/bin/bicep* compiler
          export PATH="$PWD/compiler:$PATH"
          whatif-gate -C examples/shop check --all --dry-run --verbose 2>log || test $? = 3
          cat log
          grep --extended-regexp 'bicep build.*: compiled' log
        env:
          AZURE_SUBSCRIPTION_ID: 11111111-1111-4111-8111-111111111111
