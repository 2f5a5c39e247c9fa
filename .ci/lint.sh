#!/usr/bin/env bash
# Lints every workflow and shell script.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
install_linters

git ls-files -z '*.sh' .ci | xargs -0 shellcheck --external-sources
# It looks for the action's entrypoint in the repository, not in the image.
actionlint=(actionlint -ignore 'file "/usr/local/bin/whatif-gate" does not exist')
# One example calls another by the path that it will have, and the second run below checks that call.
"${actionlint[@]}" -ignore 'could not read reusable workflow file' .github/workflows/*.yml examples/github/*.yml

# actionlint knows an action's inputs and outputs only when it is local, so the examples are linted again beside ours.
copy="$(mktemp -d)"
trap 'rm -rf "$copy"' EXIT
git init --quiet "$copy"
mkdir -p "$copy/.github/workflows"
cp -r action.yml Dockerfile setup "$copy"
for example in examples/github/*.yml; do
  sed -E 's#uses: whatif-gate/whatif-gate/?([a-z]*)@.*#uses: ./\1#' "$example" >"$copy/.github/workflows/${example##*/}"
done
(cd "$copy" && "${actionlint[@]}")
