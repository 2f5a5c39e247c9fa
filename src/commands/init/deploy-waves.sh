# shellcheck shell=bash
# `init` puts this into the pipeline that deploys. SELECTION is the flag that selects one environment's stacks.
deploy() {
  command="$(whatif-gate settings "$1" --format az --strict)"
  # Only a stack asks before it is updated.
  if [[ "$command" =~ (^| )az\ stack\  ]]; then command+=" --yes"; fi
  eval "$command"
}
stacks="$(whatif-gate affected "$SELECTION" --format json)"
for wave in $(jq '[.stacks[].wave] | unique[]' <<<"$stacks"); do
  processes=()
  while IFS= read -r key; do
    deploy "$key" </dev/null &
    processes+=("$!")
  done < <(jq --raw-output ".stacks[] | select(.wave == $wave) | .key" <<<"$stacks")
  # A failure stops the later waves, but cuts no other deploy short.
  status=0
  for process in "${processes[@]}"; do wait "$process" || status=$?; done
  [ "$status" = 0 ] || exit "$status"
done
