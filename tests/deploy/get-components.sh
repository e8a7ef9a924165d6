#!/usr/bin/env bash
# Fetches what tests/deploy needs beyond scripts/get-components.sh into .components/.
# What cannot be fetched is named and left out: the tests that need it then skip.
set -uo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../../.components
mkdir -p "$root/bin"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

conda_program() {
  micromamba create --quiet --yes --no-deps --prefix "$root/conda/$1" \
    --override-channels --channel conda-forge "$2" </dev/null >/dev/null &&
    [ -x "$root/conda/$1/bin/$1" ] && ln -sfn "../conda/$1/bin/$1" "$root/bin/$1"
}

schemas() (
  cd "$scratch" && mkdir schemas &&
    npm install --silent --ignore-scripts --prefix . @grafana/schema@13.2.3 \
      @kubernetes-models/prometheus-operator@6.0.0 ts-json-schema-generator@2.4.0 typescript@5 &&
    node "$here/schemas.cjs" schemas && mv schemas "$root/schemas"
)

# Stands in for the Dockerfile's default base. Like it, it has Python's headers and no compiler.
base_image() {
  mmdebstrap --quiet --variant=apt --include=python3,python3-venv,libpython3-dev,ca-certificates \
    --aptopt='Acquire::Retries "2"' bookworm "$scratch/base.tar" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} </dev/null &&
    mv "$scratch/base.tar" "$root/base.tar"
}

get() {
  local path=$1 needs=$2
  shift 2
  if [ -e "$root/$path" ]; then
    return
  elif ! command -v "$needs" >/dev/null; then
    echo "get-components: no $path: needs $needs on PATH" >&2
  elif "$@"; then
    echo "get-components: fetched $path"
  else
    echo "get-components: no $path: fetching it failed" >&2
  fi
}

get bin/kubeadm micromamba conda_program kubeadm kubernetes-node
get bin/docker-compose micromamba conda_program docker-compose docker-compose
get schemas npm schemas
get base.tar mmdebstrap base_image
