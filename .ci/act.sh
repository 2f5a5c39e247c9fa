#!/usr/bin/env bash
# Runs the example workflows that use the setup action with act, against the stand-ins.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
install_act

cargo test --test cli --no-run
without_network cargo test --offline --test cli -- --ignored shipping::act::
