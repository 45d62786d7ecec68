#!/usr/bin/env bash
# Runs every benchmark on the binary given, each beside its peer. Fails at the end if any target was missed.
# It needs g++ and Debian's libsimgrid-dev and python3-venv, and a machine with nothing else to do.
set -u
cd "$(dirname "$0")/.."
python3 -m venv target/venv && target/venv/bin/pip install -q -r bench/requirements.txt ".[gym]" || exit
status=0
for area in speed scale growth leasing sweeps calibration placement tenancy hybrid mapreduce index hosts limits python_api; do
    echo "== $area"
    target/venv/bin/python "bench/$area.py" "$1" || status=1
done
echo "== event queue"
cargo bench --locked -p cumulo-engine --bench hold || status=1
exit $status
