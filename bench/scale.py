"""Ten million tasks, in one workflow and in a stream."""

import json
import sys
import tempfile
from pathlib import Path

from measure import Measurement, Report, binary_argument, measure

MILLION = 10**6


def run(binary: Path, vms: int, shape: str, tasks: int, **stream: object) -> Measurement:
    """Generated workflows under `heft`."""
    group = {"name": "v", "count": vms, "bandwidth": "1 Gbps"}
    scenario = {
        "platform": {"datacenters": [{"name": "dc", "vms": [group]}]},
        "workflows": [{"name": "w", "generate": {"shape": shape, "tasks": tasks}, **stream}],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.yaml")
        path.write_text(json.dumps(scenario))
        return measure([binary, "run", path, "--json"])


def main() -> int:
    binary, report = binary_argument(), Report()
    million = run(binary, 1000, "layered", MILLION)
    large = run(binary, 1000, "layered", 10 * MILLION)
    report.figure("a workflow of ten million tasks", large.cpu_s, "s")
    report.at_most("  over a million", large.cpu_s / million.cpu_s, 15, "x")
    report.at_most("  peak memory", large.peak_mib, 4096, "MiB")
    stream = run(binary, 16, "montage", 1000, count=10_000, arrivals={"every": "1 h"})
    report.figure("a stream of ten million tasks", stream.cpu_s, "s")
    report.at_most("  peak memory", stream.peak_mib, 200, "MiB")
    singles = run(binary, 16, "chain", 1, count=MILLION, arrivals={"every": "10 s"})
    report.at_most("a million arrivals of one task: peak memory", singles.peak_mib, 200, "MiB")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
