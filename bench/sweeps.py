"""100,000 small runs: the gain from a second core, the peak memory, and the sweep's own share of the time.

The sweep's share is all that is not spent inside the simulations: checking the variants, storing the runs,
reading them back, the statistics and the reports. `cumulo sweep` prints the time inside them.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import Measurement, Report, binary_argument, measure

ROUNDS = 3
SCENARIO = """
platform:
  datacenters:
    - {name: east, vms: [{name: small, count: 4, price: $0.1/h}]}
    - {name: west, vms: [{name: fast, count: 2, speed: 2, price: $0.3/h}]}
  wan: {bandwidth: 100 MB/s, latency: 20 ms}
workflows:
  - {name: w, generate: {shape: montage, tasks: 30}}
"""
EXPERIMENT = """
scenario: scenario.yaml
vary:
  policies.scheduler: [heft, fifo]
  platform.datacenters.east.vms.small.count: {from: 1, to: 10, step: 1}
  platform.wan.bandwidth: {from: 10 MB/s, to: 1 GB/s, steps: 5, scale: log}
replications: 1000
"""
LARGE_RUN = [
    "workflows.w.generate={shape: layered, tasks: 100000, width: 1000}",
    "platform.datacenters.east.vms.small.count=500",
    "platform.datacenters.west.vms.fast.count=500",
    "platform.wan.bandwidth=10 Gbps",
    "policies.scheduler=fifo",
]

# Each run has some 15,000 metrics, and a tenant without a query lacks some.
TENANTS = """
platform: {datacenters: [{name: dc, vms: [{name: worker, count: 8}]}]}
tenants:
  - name: t
    count: 1000
    arrivals: {poisson: 1/s}
    duration: 5 s
    queries: [{name: q, cpu: {exponential: 5 ms}}]
    sla: {latency: 1 s}
"""
WIDE_EXPERIMENT = """
scenario: scenario.yaml
vary: {policies.dispatcher: [least-loaded, fair]}
replications: 1600
"""


def sweep(binary: Path, folder: Path, jobs: int) -> Measurement:
    """A whole sweep into an empty folder, with its messages in `stdout`."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    command = [binary, "sweep", folder / "experiment.yaml", "--out", folder / "out", "--jobs", str(jobs)]
    return measure(["sh", "-c", 'exec "$@" 2>&1', "sh", *map(str, command)])


def own_share(run: Measurement) -> float:
    """The percentage of a one-thread sweep's time that was not spent simulating."""
    found = re.search(r"made 100000 runs .*, ([\d.]+) s of simulation", run.stdout)
    if not found:
        sys.exit(f"the sweep did not make its runs:\n{run.stdout}")
    return 100 * (1 - float(found[1]) / run.wall_s)


def main() -> int:
    binary, report = binary_argument(), Report()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "scenario.yaml").write_text(SCENARIO)
        (folder / "experiment.yaml").write_text(EXPERIMENT)
        rounds = [(sweep(binary, folder, 1), sweep(binary, folder, 2)) for _ in range(ROUNDS)]
        overrides = [f"--set={override}" for override in LARGE_RUN]
        measure([binary, "run", folder / "scenario.yaml", "--out", folder / "run", *overrides])
        page_mb = (folder / "run/report.html").stat().st_size / 1e6
        (folder / "scenario.yaml").write_text(TENANTS)
        (folder / "experiment.yaml").write_text(WIDE_EXPERIMENT)
        wide = sweep(binary, folder, 2)
    report.figure(
        "sweep of 30-task workflows, one core", 100_000 / median(one.wall_s for one, _ in rounds), "runs/s"
    )
    report.at_least("two cores over one", median(one.wall_s / two.wall_s for one, two in rounds), 1.7, "x")
    report.at_most(
        "peak memory of 100,000 runs", max(run.peak_mib for pair in rounds for run in pair), 300, "MiB"
    )
    report.at_most("peak memory of 3,200 runs with 1,000 tenants", wide.peak_mib, 1024, "MiB")
    report.at_most("the sweep's own share of the time", median(own_share(one) for one, _ in rounds), 20, "%")
    report.at_most("report.html of 100,000 tasks", page_mb, 5, "MB")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
