"""Replays the FB-2009 day of SWIM on 600 VMs: its memory, its bytes, and its CPU time against SimGrid's."""

import json
import sys
import tempfile
from pathlib import Path

from measure import ROOT, Report, binary_argument, measure
from simgrid import deep_heft_seconds

TRACE = ROOT.parent / "shared/data/traces/FB-2009_samples_24_times_1hr_0.tsv"


def scenario() -> str:
    """Fifteen racks of forty VMs, with the defaults for everything else."""
    racks = [{"name": f"rack{rack}", "count": 40, "cores": 4, "bandwidth": "1 Gbps"} for rack in range(15)]
    return json.dumps(
        {"platform": {"datacenters": [{"name": "dc", "vms": racks}]}, "mapreduce": {"trace": str(TRACE)}}
    )


def trace_totals() -> dict[str, int]:
    """What the run's metrics must come to, added up from the trace itself."""
    rows = [line.split("\t") for line in TRACE.read_text().splitlines()]
    columns = {"input_bytes": 3, "shuffle_bytes": 4, "output_bytes": 5}
    return {"jobs_completed": len(rows)} | {
        name: sum(int(row[at]) for row in rows) for name, at in columns.items()
    }


def main() -> int:
    """Prints each figure beside its target."""
    binary, report = binary_argument(), Report()
    if not TRACE.is_file():
        print(f"skipped: {TRACE} is not here")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "fb-2009.yaml"
        file.write_text(scenario())
        day = measure([binary, "run", file, "--json"])
    for name, total in trace_totals().items():
        report.at_most(f"FB-2009: {name} off the trace's", abs(day.metrics[f"mapreduce.{name}"] - total), 0)
    report.figure("FB-2009: events", day.metrics["events"])
    report.at_most("FB-2009: peak memory", day.peak_mib, 2048, "MiB")
    report.figure("FB-2009: CPU time", day.cpu_s, "s")
    report.at_most("FB-2009: CPU time over SimGrid's for deep-heft", day.cpu_s / deep_heft_seconds(), 40, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
