#!/usr/bin/env bash
# Installs the wheel given as the argument in a fresh virtual environment, target/python, and tests it there.
set -euo pipefail
wheel=$(realpath "$1")
root=$(cd "$(dirname "$0")/../.." && pwd)
bin=$root/target/python/bin
python3 -m venv --clear "$root/target/python"
"$bin/pip" install -q "${wheel}[gym]" -r "$root/tests/python/requirements.txt" -r "$root/bench/requirements.txt"

cd "$root"
"$bin/mypy" --strict python
"$bin/mypy" --strict bench examples/python
"$bin/pytest" -q
cd "$(mktemp -d)"
"$bin/stubtest" --mypy-config-file "$root/pyproject.toml" cumulo._native
"$bin/cumulo" init
"$bin/cumulo" run scenario.yaml | grep makespan
