#!/usr/bin/env bash
# Builds the crate of docs/extending.md outside the workspace, and runs its planner.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
block() { awk -v fence='```' -v kind="$1" '$0 == fence {on = 0} on; $0 == fence kind {on = 1}' "$root/docs/extending.md"; }

ln -s "$root" "$work/cumulo"
mkdir -p "$work/own/src"
cd "$work/own"
block toml >Cargo.toml
block rust >src/main.rs
cp "$root/Cargo.lock" .
cat >scenario.yaml <<END
platform: {datacenters: [{name: dc, vms: [{name: v, count: 2}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 10 s}, {name: c, runtime: 20 s}]}]
policies: {scheduler: {longest-first: {insert: true}}}
END
# With the longest task last, it would take 30 s.
CARGO_TARGET_DIR="$root/target/guide" CARGO_PROFILE_DEV_DEBUG=false cargo run --quiet -- run scenario.yaml | tee result
grep -q 'makespan  *20 s' result
