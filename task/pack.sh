#!/usr/bin/env bash
# Usage: task/pack.sh VSIX PROGRAM...
# Packs the extension. Each program is named like a release's, as in whatif-gate-linux-x64. Run `npm ci` in this folder
# first. PUBLISHER is your id in the Visual Studio Marketplace, and COMPRESSION is from 0 to 11.
set -euo pipefail
[ $# -ge 2 ] || { echo "Usage: $0 VSIX PROGRAM..." >&2; exit 2; }

# The Marketplace takes no larger extension.
largest_size=50000000
source="$(cd "$(dirname "$0")" && pwd)"
vsix="$(realpath --canonicalize-missing "$1")"
staging="$(mktemp -d)"
trap 'rm -rf "$staging"' EXIT
task="$staging/WhatIfGate"

"$source/node_modules/.bin/tsc" --project "$source"
mkdir "$task"
cp -r "$source"/build/src/* "$source"/{task.json,flags.json,package.json,package-lock.json,node_modules} "$source/../LICENSE" "$task"
npm prune --prefix "$task" --omit dev --offline --ignore-scripts --no-audit --no-fund --loglevel error
rm -rf "$task/node_modules/.bin" "$task/package-lock.json"
node "$source/build/packing/compress.js" "${COMPRESSION:-11}" "$task/programs" "${@:2}"

version="$(grep -m 1 '^version = ' "$source/../Cargo.toml" | cut -d '"' -f 2)"
cp "$source/vss-extension.json" "$staging"
"$source/node_modules/.bin/tfx" extension create --no-prompt --root "$staging" --manifest-globs vss-extension.json \
  --publisher "${PUBLISHER:-whatif-gate}" --override "{\"version\": \"$version\"}" --output-path "$vsix"

size="$(wc -c <"$vsix")"
echo "$vsix has $size bytes."
[ "$size" -lt "$largest_size" ] || { echo "An extension may have at most $largest_size." >&2; exit 1; }
