"""Ten times the work may take at most twenty times the CPU time."""

import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Measurement, Report, binary_argument, measure

MAX_RATIO = 20
# A shorter run is mostly the start of the process.
LEAST_S = 0.03

Keys = dict[str, object]
SPAN = {"uniform": ["10 s", "100 s"]}


@dataclass(frozen=True)
class Case:
    """A scenario of any size, and the smaller of the two sizes that are run."""

    size: int
    scenario: Callable[[int], Keys]
    flags: tuple[str, ...] = ()


def cloud(*groups: Keys) -> Keys:
    vms = [{"name": f"g{number}", "bandwidth": "1 Gbps", **group} for number, group in enumerate(groups)]
    return {"datacenters": [{"name": "dc", "vms": vms}]}


def tenant(name: str, arrivals: Keys, seconds: int, **keys: object) -> Keys:
    queries = [{"name": "q", "cpu": {"exponential": "50 ms"}}]
    timing = {"arrivals": arrivals, "duration": f"{seconds} s", "sla": {"latency": "1 s"}}
    return {"name": name, "queries": queries, **timing, **keys}


def layers(tasks: int, width: int, **keys: object) -> list[Keys]:
    return [{"name": "w", "generate": {"shape": "layered", "tasks": tasks, "width": width}, **keys}]


def stream(scheduler: str, **group: object) -> Case:
    montage = {"name": "w", "generate": {"shape": "montage", "tasks": 100}, "arrivals": {"every": "1 h"}}
    return Case(
        300,
        lambda size: {
            "platform": cloud({"count": 16, **group}),
            "workflows": [{**montage, "count": size, "deadline": {"factor": 3}}],
            "policies": {"scheduler": scheduler},
        },
    )


def crashes(scheduler: str) -> Case:
    """A run that lasts ten times as long meets ten times the crashes."""
    return Case(
        4000,
        lambda size: {
            "platform": cloud({"count": 64}),
            "workflows": layers(size, 128, datasets=[{"name": "*", "at": "dc"}]),
            "faults": [{"vm": "g0", "mtbf": "1 h", "repair": "1 min"}],
            "policies": {"scheduler": scheduler},
        },
    )


def elastic_groups(policy: str) -> Case:
    return Case(
        10,
        lambda size: {
            "platform": cloud(*[{"count": 2, "autoscale": {"min": 1, "policy": policy}}] * size),
            "tenants": [tenant(f"t{n}", {"poisson": "10/s"}, 100, vms=f"g{n}") for n in range(size)],
        },
    )


def idle_pool(autoscale: Callable[[int], Keys]) -> Case:
    return Case(
        100,
        lambda size: {
            "platform": cloud({"count": 2 * size, "cores": 2, "autoscale": autoscale(size)}),
            "tenants": [tenant("t", {"poisson": f"{20 * size}/s"}, 20)],
        },
    )


def rate_profile(size: int) -> Keys:
    profile = {"rates": [f"{90 + step % 20}/s" for step in range(size)], "step": "0.1 s"}
    return {"platform": cloud({"count": 8}), "tenants": [tenant("t", {"profile": profile}, size // 10)]}


def many_cores(size: int) -> Keys:
    return {"platform": cloud({"count": 2, "cores": size}), "workflows": layers(10 * size, 2 * size)}


def memory_bound(size: int) -> Keys:
    task = {"name": "t", "runtime": SPAN, "memory": "5 GB"}
    return {
        "platform": cloud({"count": 2, "cores": 8, "memory": "8 GB"}),
        "workflows": [{"name": "w", "count": size, "tasks": [task]}],
    }


def datacenters(size: int) -> Keys:
    """The mesh has a hundred times the links, and the workflow is large enough to pay for them."""
    sites = [{"name": f"d{number}", "vms": [{"name": f"v{number}"}]} for number in range(size)]
    wan = {"bandwidth": "1 Gbps", "latency": "10 ms"}
    return {"platform": {"datacenters": sites, "wan": wan}, "workflows": layers(5000, 70)}


def dispatch_rate(size: int) -> Keys:
    return {"platform": cloud({"count": 64}), "workflows": layers(size, size // 4, dispatch="1/s")}


CASES = {
    "a stream, fifo": stream("fifo"),
    "a stream, heft": stream("heft"),
    "a stream, epsm": stream("epsm", price="$1/h", autoscale={}),
    "a stream, ic-pcp": stream("ic-pcp", price="$1/h", autoscale={}),
    "crashes, fifo": crashes("fifo"),
    "crashes, heft": crashes("heft"),
    "elastic groups, target-utilization": elastic_groups("target-utilization"),
    "elastic groups, on-demand": elastic_groups("on-demand"),
    "idle VMs at a group's minimum": idle_pool(lambda size: {"min": size}),
    "idle VMs that linger": idle_pool(lambda _: {"policy": {"on-demand": {"idle": "5 s"}}}),
    "steps of a rate profile": Case(2000, rate_profile),
    "cores of a VM": Case(500, many_cores),
    "cores of a VM, audited": Case(500, many_cores, ("--audit",)),
    "tasks that wait for memory": Case(5000, memory_bound),
    "datacenters": Case(60, datacenters),
    "tasks that wait for their manager": Case(5000, dispatch_rate),
}


def run(binary: Path, case: Case, size: int) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.yaml")
        path.write_text(json.dumps(case.scenario(size)))
        return measure([binary, "run", path, "--json", *case.flags])


def main() -> int:
    binary = binary_argument()
    report = Report()
    for name, case in CASES.items():
        small = run(binary, case, case.size)
        large = run(binary, case, 10 * case.size)
        report.at_most(name, large.cpu_s / max(small.cpu_s, LEAST_S), MAX_RATIO, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
