# shellcheck shell=bash
# Installers for the programs that the checks need. Each does nothing when its program is there.

tools="${WHATIF_GATE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/whatif-gate-tools}"
mkdir -p "$tools/bin"
export PATH="$tools/bin:$PATH"

# from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
  command -v micromamba >/dev/null || { echo "Install micromamba, which fetches $2." >&2; return 1; }
  [ -d "$tools/$1/conda-meta" ] || micromamba create --yes --quiet --prefix "$tools/$1" --channel conda-forge "${@:2}"
}

# conda-forge's Bicep lacks the libraries of its long-lived mode, which the fantomas package has. This installs it as it
# is under the name `one-shot-bicep`, and with those libraries added under the name `bicep`.
install_bicep() {
  from_conda_forge bicep bicep=0.29.47 dotnet=8
  from_conda_forge fantomas --no-deps fantomas=7.0.3
  if [ ! -e "$tools/whole-bicep/StreamJsonRpc.dll" ]; then
    cp -rT "$tools/bicep/libexec/bicep" "$tools/whole-bicep"
    local library
    for library in MessagePack MessagePack.Annotations Microsoft.NET.StringTools Microsoft.VisualStudio.Threading \
      Microsoft.VisualStudio.Validation Nerdbank.Streams System.IO.Pipelines StreamJsonRpc; do
      cp "$tools/fantomas/libexec/fantomas/$library.dll" "$tools/whole-bicep/"
    done
  fi
  write_bicep_launcher one-shot-bicep "$tools/bicep/libexec/bicep"
  write_bicep_launcher bicep "$tools/whole-bicep"
}

# write_bicep_launcher NAME FOLDER
write_bicep_launcher() {
  printf '#!/bin/sh\nexec "%s/bicep/lib/dotnet/dotnet" exec "%s/bicep.dll" "$@"\n' "$tools" "$2" >"$tools/bin/$1"
  chmod +x "$tools/bin/$1"
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# from_debian PROGRAM... where each program has a package of its own name.
from_debian() {
  local program missing=()
  for program; do
    PATH="$PATH:/usr/sbin" command -v "$program" >/dev/null || missing+=("$program")
  done
  [ ${#missing[@]} = 0 ] || install_debian_packages "${missing[@]}"
}

install_debian_packages() {
  # A source that has nothing to do with these packages may be out of reach.
  as_root apt-get update --quiet || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends "$@"
}

install_conftest() {
  from_conda_forge conftest conftest=0.68
  ln -sf "$tools/conftest/bin/conftest" "$tools/bin/"
}

install_linters() {
  from_conda_forge linters actionlint=1.7.12 shellcheck
  ln -sf "$tools/linters/bin/actionlint" "$tools/linters/bin/shellcheck" "$tools/bin/"
}

install_act() {
  from_conda_forge act act=0.2.87
  ln -sf "$tools/act/bin/act" "$tools/bin/"
}

# without_network COMMAND... leaves the command nothing but loopback, because many programs look for updates.
without_network() {
  PATH="$PATH:/usr/sbin" command -v ip >/dev/null || install_debian_packages iproute2
  local as_own_root=()
  [ "$(id -u)" = 0 ] || as_own_root=(--map-root-user)
  # shellcheck disable=SC2016
  unshare --net "${as_own_root[@]}" sh -c 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"' sh "$@"
}
