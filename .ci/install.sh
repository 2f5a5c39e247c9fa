#!/usr/bin/env bash
# Installs from a git URL and from the packaged crate, and tries each binary outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

# As in .cargo/config.toml, which cargo ignores here. Without it the TLS library would be compiled again.
export AWS_LC_SYS_NO_JITTER_ENTROPY=1

# The dev profile and the checkout's target folder leave only this crate to compile.
install() {
  # Cargo would take the checkout's build for that of any other copy, and compile nothing.
  cargo clean --quiet --package whatif-gate
  cargo install --locked --debug --target-dir "${CARGO_TARGET_DIR:-$PWD/target}" "$@"
}

# A repository of its own has the uncommitted changes too, and cargo can't fetch from a shallow clone.
mkdir "$scratch/repository"
git ls-files -z --cached --others --exclude-standard |
  tar --create --null --files-from - --ignore-failed-read | tar --extract --directory "$scratch/repository"
git -C "$scratch/repository" init --quiet
git -C "$scratch/repository" add --all
git -C "$scratch/repository" -c user.name=CI -c user.email=ci@example.com commit --quiet --no-gpg-sign --message Snapshot
install --root "$scratch/from-git" --git "file://$scratch/repository" whatif-gate

cargo package --locked --allow-dirty --no-verify --target-dir "$scratch"
mkdir "$scratch/crate"
tar --extract --strip-components 1 --directory "$scratch/crate" --file "$scratch"/package/whatif-gate-*.crate
install --root "$scratch/from-crate" --path "$scratch/crate"

cargo clean --quiet --package whatif-gate
rm -rf "$scratch/repository" "$scratch/crate"
WHATIF_GATE_TEST_INSTALLED="$scratch/from-git/bin/whatif-gate:$scratch/from-crate/bin/whatif-gate" \
  cargo test --test cli -- --ignored shipping::installed::
