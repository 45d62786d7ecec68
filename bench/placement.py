"""How placement scales: whole runs that place 10,000 and 100,000 datasets on 20 sites.

Usage: python3 bench/placement.py PATH-TO-CUMULO
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import Command, Report, binary_argument, race

SITES = 20
SMALL, LARGE = 10_000, 100_000


def write_scenario(path: Path, workflow: dict[str, object]) -> Path:
    """Saves a scenario of one workflow on equal sites with a slack of 1.2."""
    sites = [{"name": f"s{site}", "vms": [{"name": f"v{site}", "count": 4}]} for site in range(SITES)]
    scenario = {
        "platform": {"datacenters": sites, "wan": {"bandwidth": "1 GB/s"}},
        "workflows": [{"name": "w", **workflow}],
        "data": {"slack": 1.2},
        "policies": {"scheduler": "data-local", "cache": "none"},
    }
    path.write_text(json.dumps(scenario))
    return path


def pool(datasets: int) -> dict[str, object]:
    """As many tasks as datasets, each reading two to five."""
    return {"generate": {"shape": "sharing", "tasks": datasets}}


def wide(inputs: int) -> dict[str, object]:
    """One task that reads every initial dataset."""
    return {"generate": {"shape": "sharing", "tasks": 1, "datasets": inputs, "inputs": [inputs, inputs]}}


def gather(inputs: int) -> dict[str, object]:
    """One task that reads the outputs of all others, which the online stage places."""
    return {"generate": {"shape": "fork-join", "tasks": inputs + 2}}


def star(readers: int) -> dict[str, object]:
    """Tasks that each read a dataset of their own, and one that all share."""
    datasets = [{"name": f"d{number}", "size": "1 MB"} for number in range(readers + 1)]
    tasks = [
        {"name": f"t{own}", "runtime": "1 s", "inputs": [f"d{own}", f"d{readers}"]} for own in range(readers)
    ]
    return {"datasets": datasets, "tasks": tasks}


def main() -> int:
    """Prints the figures, and returns 1 if any misses its target."""
    binary, report = binary_argument(), Report()
    with tempfile.TemporaryDirectory() as folder:

        def command(name: str, workflow: dict[str, object], policy: str) -> Command:
            scenario = write_scenario(Path(folder, f"{name}.yaml"), workflow)
            return [binary, "run", scenario, "--json", "--set", f"policies.placement={policy}"]

        for policy, runs in (("bea", 5), ("anneal", 1)):
            small, large = race(
                command("small", pool(SMALL), policy), command("large", pool(LARGE), policy), runs=runs
            )
            report.figure(f"{policy}: {SMALL:,} datasets", small.cpu_s, "s")
            report.figure(f"{policy}: {LARGE:,} datasets", large.cpu_s, "s")
            report.at_most(f"{policy}: time for ten times the datasets", large.cpu_s / small.cpu_s, 15, "x")
            report.at_most(f"{policy}: memory for {LARGE:,}", large.peak_mib, 1024, "MiB")

        # Four times the size would take 16 times as long if the cost were quadratic, and 4 if linear.
        for name, shape, policy in (
            ("initial inputs of one task", wide, "bea"),
            ("initial inputs of one task", wide, "anneal"),
            ("written inputs of one task", gather, "bea"),
            ("readers of one dataset", star, "bea"),
        ):
            few, many = race(command("few", shape(2_500), policy), command("many", shape(10_000), policy))
            report.figure(f"{policy}: 10,000 {name}", many.cpu_s, "s")
            report.at_most("    against 2,500", many.cpu_s / few.cpu_s, 8, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
