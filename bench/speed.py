"""Cumulo against SimGrid on the same workflows, platform and rules, and how it scales.

Times are whole-process CPU seconds. Cumulo's include reading the WfFormat file; SimGrid gets an edge list.
The bwa-heft race needs bwa-chameleon-large-001.json of the WfInstances collection, in the folder
../shared/data/workflows/wfformat/1.5 or named by the environment variable CUMULO_BWA.
"""

import json
import os
import sys
from pathlib import Path

from measure import ROOT, Command, Report, binary_argument, measure, race
from simgrid import deep_workflow, simgrid_command
from workflows import CACHE, generated

BWA = Path(
    os.environ.get(
        "CUMULO_BWA", ROOT.parent / "shared/data/workflows/wfformat/1.5/bwa-chameleon-large-001.json"
    )
)
SITES = SPEEDS = 4
# Ten times the tasks may take this many times as long. Quadratic work would take 100.
LONGEST_TENFOLD = 25


def platform(vms: int) -> dict[str, object]:
    """One-core VMs of four speeds in four datacenters. With 64, it is the platform of simgrid_driver.cpp."""
    groups = [{"name": f"v{n}", "speed": 1 + 0.5 * (n % SPEEDS), "bandwidth": "125 MB/s"} for n in range(vms)]
    each = vms // SITES
    sites = [
        {"name": f"s{n}", "bandwidth": "125 MB/s", "vms": groups[n * each :][:each]} for n in range(SITES)
    ]
    return {"datacenters": sites, "wan": {"bandwidth": "50 MB/s"}}


def cumulo_command(binary: Path, workflow: Path, scheduler: str, vms: int) -> Command:
    scenario = CACHE / f"{workflow.stem}-{scheduler}-{vms}.yaml"
    workflows = [{"name": "w", "file": str(workflow)}]
    policies = {"scheduler": scheduler, "cache": "none"}
    scenario.write_text(json.dumps({"platform": platform(vms), "workflows": workflows, "policies": policies}))
    return [binary, "run", scenario, "--json"]


def race_simgrid(report: Report, binary: Path) -> None:
    races = [
        ("deep-heft", deep_workflow(), "heft", 8),
        ("deep-fifo", deep_workflow(), "fifo", 8),
        ("wide-heft", generated("layered", 12_000, 4000), "heft", 60),
        ("bwa-heft", BWA.resolve(), "heft", 20),
    ]
    for name, workflow, scheduler, target in races:
        if not workflow.exists():
            print(f"{name}: skipped, {workflow} is not here")
            continue
        theirs, ours = race(
            simgrid_command(workflow, scheduler), cumulo_command(binary, workflow, scheduler, 64), runs=9
        )
        report.figure(f"{name}: SimGrid", theirs.cpu_s, "s")
        report.figure(f"{name}: Cumulo", ours.cpu_s, "s")
        report.at_least(f"{name}: speed-up", theirs.cpu_s / ours.cpu_s, target, "x")
        # Ties and rounding may steer a schedule, so the two need not agree to the last digit.
        difference = abs(ours.metrics["makespan_s"] / float(theirs.stdout) - 1)
        report.at_most(f"{name}: difference of the makespans", 100 * difference, 1, "%")
        if workflow == deep_workflow():
            report.at_most(f"{name}: peak memory", ours.peak_mib, 150, "MiB")


def scale(report: Report, binary: Path, shape: str, tasks: int) -> None:
    """Runs a shape on 1,000 VMs at its full size and at a tenth of it."""
    for scheduler in ("fifo", "heft"):
        name = f"{shape}, {tasks:,} tasks, {scheduler}"
        [small] = race(cumulo_command(binary, generated(shape, tasks // 10), scheduler, 1000))
        large = measure(cumulo_command(binary, generated(shape, tasks), scheduler, 1000))
        if large.metrics["tasks_completed"] != tasks:
            sys.exit(f"{name}: only {large.metrics['tasks_completed']} were completed")
        report.figure(name, large.cpu_s, "s")
        report.at_most(f"{name}: over a tenth", large.cpu_s / small.cpu_s, LONGEST_TENFOLD, "x")
        report.at_most(f"{name}: peak memory", large.peak_mib, 768, "MiB")


def main() -> int:
    binary, report = binary_argument(), Report()
    race_simgrid(report, binary)
    for shape, tasks in [("layered", 10**6), ("chain", 10**6), ("fan-in", 10**5), ("fan-out", 10**5)]:
        scale(report, binary, shape, tasks)
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
