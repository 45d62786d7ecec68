#!/usr/bin/env bash
# Checks each way of getting Cumulo: the archive given as the argument, `cargo install --git`, and `cargo package`.
# The git install takes what is committed.
set -euo pipefail
archive=$(realpath "$1")
root=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

first_hour() (
    cd "$(mktemp -d -p "$scratch")"
    "$1" init
    "$1" run scenario.yaml | grep makespan
    "$1" compare scenario.yaml --vary policies.scheduler=heft,fifo --replications 3 | grep fifo
)

tar -C "$scratch" -xzf "$archive"
first_hour "$scratch"/cumulo-*/cumulo

# Sharing the target folder spares a second build of the dependencies.
cargo install --locked --git "file://$root" --rev "$(git rev-parse HEAD)" --root "$scratch/installed" \
    --target-dir "$root/target" cumulo
first_hour "$scratch/installed/bin/cumulo"
# The install moved the binary out of the target folder.
cargo build --release --locked

# Cargo remembers unpacked packages by target folder and version, so a used folder would verify old code.
cargo package --workspace --exclude cumulo-python --locked --allow-dirty --target-dir "$scratch/package"
echo "the archive, the git install and the packages work"
