"""Ten times the work may take at most twenty times the CPU time, and a stream's memory stays flat."""

import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Command, Measurement, Report, binary_argument, race

MAX_RATIO = 20
MAX_MEMORY_RATIO = 1.5
# A shorter run is mostly the start of the process.
LEAST_S = 0.03

Keys = dict[str, object]
SPAN = {"uniform": ["10 s", "100 s"]}
HOURLY: Keys = {"price": "$1/h", "billing": {"increment": "1 h"}, "autoscale": {}}
WAN = {"bandwidth": "1 Gbps", "latency": "10 ms"}


@dataclass(frozen=True)
class Case:
    """A scenario of any size, and the smaller of the two sizes that are run."""

    size: int
    scenario: Callable[[int], Keys]
    flags: tuple[str, ...] = ()
    has_flat_memory: bool = False


def cloud(*groups: Keys) -> Keys:
    vms = [{"name": f"g{number}", "bandwidth": "1 Gbps", **group} for number, group in enumerate(groups)]
    return {"datacenters": [{"name": "dc", "vms": vms}]}


def sites(*names: str, count: int = 4, **keys: object) -> list[Keys]:
    return [{"name": name, "vms": [{"name": f"in-{name}", "count": count}], **keys} for name in names]


def tenant(name: str, arrivals: Keys, seconds: int, **keys: object) -> Keys:
    queries = [{"name": "q", "cpu": {"exponential": "50 ms"}}]
    timing = {"arrivals": arrivals, "duration": f"{seconds} s", "sla": {"latency": "1 s"}}
    return {"name": name, "queries": queries, **timing, **keys}


def layers(tasks: int, width: int, **keys: object) -> list[Keys]:
    return [{"name": "w", "generate": {"shape": "layered", "tasks": tasks, "width": width}, **keys}]


def montages(count: int, **keys: object) -> list[Keys]:
    return [{"name": "w", "generate": {"shape": "montage", "tasks": 100}, "count": count, **keys}]


def stream(scheduler: str, size: int = 300, **group: object) -> Case:
    return Case(
        size,
        lambda size: {
            "platform": cloud({"count": 16, **group}),
            "workflows": montages(size, arrivals={"every": "1 h"}, deadline={"factor": 3}),
            "policies": {"scheduler": scheduler},
        },
        has_flat_memory=True,
    )


def leased(scheduler: str, size: int) -> Case:
    """One workflow with a deadline, on VMs of two speeds."""
    return Case(
        size,
        lambda size: {
            "platform": cloud({"count": 16, **HOURLY}, {"count": 16, **HOURLY, "speed": 2, "price": "$3/h"}),
            "workflows": layers(size, 32, deadline={"between": 0.1}),
            "policies": {"scheduler": scheduler},
        },
    )


def ensemble(scheduler: str, size: int) -> Case:
    return Case(
        size,
        lambda size: {
            "platform": cloud({"count": 16, **HOURLY}),
            "workflows": montages(size),
            "policies": {"scheduler": {scheduler: {"deadline": f"{size * 6} min", "budget": f"${size}"}}},
        },
    )


def spot(size: int) -> Keys:
    terms = {"lifetime": "1 h", "notice": "2 min", "unavailable": "10 min"}
    return {
        "platform": cloud({"count": 64, "boot": "1 min", "autoscale": {}, "spot": terms}),
        "workflows": layers(size, 128, datasets=[{"name": "*", "at": "dc"}]),
        "recovery": {"checkpoint": {"every": "30 s", "cost": "1 s"}},
        "policies": {"scheduler": "fifo"},
    }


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


def groups_with_one_queue(policy: str, **group: object) -> Case:
    return Case(
        30,
        lambda size: {
            "platform": cloud(*[{"count": 2, "autoscale": {"min": 1, "policy": policy}, **group}] * size),
            "tenants": [tenant("t", {"poisson": f"{22 * size}/s"}, 70)],
        },
    )


def groups_with_workflows(size: int, scheduler: str) -> Keys:
    def series(number: int) -> Keys:
        task = {"name": "t", "runtime": SPAN, "vm": f"g{number}"}
        return {"name": f"w{number}", "tasks": [task], "arrivals": {"poisson": "1/min"}, "count": 200}

    return {
        "platform": cloud(*[{"count": 2, "autoscale": {"min": 1}}] * size),
        "workflows": [series(number) for number in range(size)],
        "policies": {"scheduler": scheduler},
    }


def few_workers(dispatcher: str, **group: object) -> Case:
    """Neighbouring tenants have some of their workers in common."""
    return Case(
        40,
        lambda size: {
            "platform": cloud({"count": size, **group}),
            "tenants": [tenant("t", {"poisson": "15/s"}, 40, count=size, workers=3)],
            "policies": {"dispatcher": dispatcher},
        },
    )


def idle_pool(autoscale: Callable[[int], Keys], dispatcher: str = "least-loaded", **others: Keys) -> Case:
    def scenario(size: int) -> Keys:
        pool = {"name": "pool", "count": 2 * size, "cores": 2, "autoscale": autoscale(size)}
        return {
            "platform": {"datacenters": [{"name": "dc", "vms": [pool]}, *sites("a", "b")], "wan": WAN},
            "tenants": [tenant("t", {"poisson": f"{20 * size}/s"}, 20, vms="pool")],
            "policies": {"dispatcher": dispatcher},
            **others,
        }

    return Case(100, scenario)


def falling_load(size: int) -> Keys:
    """Most VMs are left idle or drained, with their hour paid for."""
    autoscale = {"policy": {"queue-length": {"every": "1 s"}}}
    profile = {"rates": [f"{30 * size}/s", f"{5 * size}/s"], "step": "8 s"}
    return {
        "platform": cloud({"count": 2 * size, "cores": 2, **HOURLY, "autoscale": autoscale}),
        "tenants": [tenant("t", {"profile": profile}, 16)],
    }


def at_minimum(size: int) -> Keys:
    return {"min": size}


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


def cores_and_memory(size: int) -> Keys:
    """Tasks of eight sizes, in chains of five."""
    tasks = [
        {
            "name": f"t{number}",
            "runtime": SPAN,
            "memory": f"{1 + 7 * number % 8} GB",
            "after": [f"t{number - 2 * size}"] if number >= 2 * size else [],
        }
        for number in range(10 * size)
    ]
    group = {"count": 2, "cores": size, "memory": f"{2 * size} GB"}
    return {"platform": cloud(group), "workflows": [{"name": "w", "tasks": tasks}]}


def datacenters(size: int) -> Keys:
    """The mesh has a hundred times the links, and the workflow is large enough to pay for them."""
    mesh = sites(*(f"d{number}" for number in range(size)), count=1)
    return {"platform": {"datacenters": mesh, "wan": WAN}, "workflows": layers(5000, 70)}


def dispatch_rate(size: int) -> Keys:
    return {"platform": cloud({"count": 64}), "workflows": layers(size, size // 4, dispatch="1/s")}


def wide_queries(size: int) -> Keys:
    """They come faster than they are served, and each is cut into three parts."""
    queries = [{"name": "q", "cpu": {"exponential": "50 ms"}, "cores": 10}]
    return {
        "platform": cloud({"count": 4, "cores": 4}),
        "tenants": [tenant("t", {"poisson": "40/s"}, size, queries=queries)],
    }


def placed(size: int, placement: object, **datasets: object) -> Keys:
    return {
        "platform": {"datacenters": sites("a", "b", "c"), "wan": WAN},
        "workflows": layers(size, 32, datasets=[{"name": "*", **datasets}] if datasets else []),
        "policies": {"placement": placement},
    }


def hybrid(queries: int, **keys: object) -> Keys:
    query = {"private_time": "10 s", "public_time": "4 s", "divisible": True}
    return {
        "private": {"datacenter": "a"},
        "public": {"datacenter": "b"},
        "items": [{"name": f"i{number}", "size": "1 MB"} for number in range(queries)],
        "queries": [{"name": f"q{number}", "needs": [f"i{number}"], **query} for number in range(queries)],
        **keys,
    }


def split_queries(size: int) -> Keys:
    return {
        "platform": {"datacenters": sites("a", "b"), "wan": WAN},
        "hybrid": hybrid(size, split=True, arrivals={"every": "5 s"}),
    }


def index(operations: int, **keys: object) -> Keys:
    return {
        "records": {"generate": {"count": 5000}},
        "queries": {"generate": {"count": operations, "selectivity": 0.001, "inserts": 0.1}},
        "arrivals": {"poisson": "100/s"},
        **keys,
    }


def index_replicas(size: int) -> Keys:
    return {
        "platform": {"datacenters": sites("a", "b"), "wan": WAN},
        "index": index(size, replicas=2),
        "faults": [{"vm": "in-b", "mtbf": "1 min", "repair": "2 s"}],
    }


def hosted(hosts: int, vms: Keys, **keys: object) -> Keys:
    """Four VMs for each host, which has room for eight."""
    power = {"idle": "90 W", "full": "250 W", "sleep": "5 W"}
    rack = {"name": "rack", "count": hosts, "cores": 4, "bandwidth": "1 Gbps", "power": power}
    group = {"name": "vm", "count": 4 * hosts, "memory": "1 GB", **vms}
    site = {"name": "dc", "hosts": [rack], "overcommit": {"cpu": 2}, "vms": [group], **keys}
    return {"datacenters": [site]}


def allocation(policy: str) -> Case:
    return Case(
        200,
        lambda size: {
            "platform": hosted(size, {"autoscale": {}}),
            "tenants": [tenant("t", {"poisson": f"{40 * size}/s"}, 2)],
            "policies": {"allocation": policy},
        },
    )


def consolidation(policy: str) -> Case:
    return Case(
        72,
        lambda size: {
            "platform": hosted(50, {}),
            "loads": [{"name": "day", "generate": {"duration": f"{size} h", "mean": 0.3}}],
            "policies": {"consolidation": policy},
        },
    )


def host_faults(size: int) -> Keys:
    return {
        "platform": hosted(size, {}),
        "loads": [{"name": "day", "generate": {"duration": "12 h"}}],
        "faults": [{"host": "rack", "mtbf": "4 h", "repair": "10 min"}],
        "recovery": {"evacuate": True},
    }


def carbon(scheduler: str) -> Case:
    """A workflow for each hour of the series."""

    def scenario(size: int) -> Keys:
        series = {"values": [f"{100 + 37 * hour % 400} g/kWh" for hour in range(size)], "step": "1 h"}
        return {
            "platform": hosted(4, {"autoscale": {}}, carbon=series),
            "workflows": montages(size, arrivals={"every": "1 h"}, deadline="6 h"),
            "policies": {"scheduler": scheduler},
        }

    return Case(100, scenario)


# The streams come first: a child's peak memory counts from ours, which large scenarios raise.
CASES = {
    "a stream, fifo": stream("fifo", 500),
    "a stream, heft": stream("heft"),
    "a stream, edf": stream("edf"),
    "a stream, epsm": stream("epsm", price="$1/h", autoscale={}),
    "a stream, ic-pcp": stream("ic-pcp", price="$1/h", autoscale={}),
    "crashes, fifo": crashes("fifo"),
    "crashes, heft": crashes("heft"),
    "tasks on spot VMs": Case(4000, spot),
    "tasks with a deadline, ic-pcp": leased("ic-pcp", 3000),
    "tasks with a deadline, prolis": leased("prolis", 4000),
    "tasks with a deadline, pso": leased("pso", 64),
    "tasks with a deadline, epsm": leased("epsm", 4000),
    **{f"an ensemble, {name}": ensemble(name, 100) for name in ("dpds", "wa-dpds", "spss")},
    "elastic groups, target-utilization": elastic_groups("target-utilization"),
    "elastic groups, on-demand": elastic_groups("on-demand"),
    "elastic groups with workflows, fifo": Case(20, lambda size: groups_with_workflows(size, "fifo")),
    "elastic groups with workflows, heft": Case(10, lambda size: groups_with_workflows(size, "heft")),
    **{
        f"groups with one queue, {policy}": groups_with_one_queue(policy)
        for policy in ("on-demand", "queue-length", "target-utilization")
    },
    "groups with one queue, and VMs that boot": groups_with_one_queue("on-demand", boot="10 s"),
    "tenants with few workers, fixed": few_workers("least-loaded"),
    **{
        f"tenants with few workers on demand, {name}": few_workers(name, boot="10 s", autoscale={})
        for name in ("least-loaded", "fair", "mtdrsm", "triage")
    },
    "idle VMs at a group's minimum": idle_pool(at_minimum),
    "idle VMs that linger": idle_pool(lambda _: {"policy": {"on-demand": {"idle": "5 s"}}}),
    "idle VMs that are paid for": Case(100, falling_load),
    "idle VMs, mtdrsm": idle_pool(at_minimum, "mtdrsm"),
    "idle VMs beside a hybrid workload": idle_pool(at_minimum, hybrid=hybrid(2)),
    "idle VMs beside an index": idle_pool(at_minimum, index=index(100, vms="in-a")),
    "idle VMs beside MapReduce": idle_pool(
        at_minimum, mapreduce={"vms": "in-a", "jobs": [{"name": "j", "input": "1 GB"}]}
    ),
    "steps of a rate profile": Case(2000, rate_profile),
    "queries of several cores": Case(1000, wide_queries),
    "cores of a VM": Case(500, many_cores),
    "cores of a VM, audited": Case(500, many_cores, ("--audit",)),
    "cores and memory of a VM": Case(400, cores_and_memory),
    "tasks that wait for memory": Case(5000, memory_bound),
    "datacenters": Case(60, datacenters),
    "tasks that wait for their manager": Case(5000, dispatch_rate),
    "datasets with replicas": Case(4000, lambda size: placed(size, "local", at=["a", "b"])),
    "datasets with a residency": Case(4000, lambda size: placed(size, "random", residency=["a", "b"])),
    "datasets that anneal replicates": Case(4000, lambda size: placed(size, {"anneal": {"replicas": 2}})),
    "split hybrid queries": Case(1000, split_queries),
    "operations on an index with replicas": Case(4000, index_replicas),
    **{f"hosts and leases, {name}": allocation(name) for name in ("first-fit", "best-fit", "spread")},
    "hosts that fail": Case(400, host_faults),
    **{f"hours of consolidation, {name}": consolidation(name) for name in ("classic", "headroom")},
    "hours of carbon, fifo": carbon("fifo"),
    "hours of carbon, low-carbon": carbon("low-carbon"),
}


def run(binary: Path, case: Case) -> list[Measurement]:
    """At its size, and at ten times that."""
    with tempfile.TemporaryDirectory() as folder:
        commands: list[Command] = []
        for size in (case.size, 10 * case.size):
            path = Path(folder, f"{size}.yaml")
            path.write_text(json.dumps(case.scenario(size)))
            commands.append([binary, "run", path, "--json", *case.flags])
        return race(*commands)


def main() -> int:
    binary = binary_argument()
    report = Report()
    for name, case in CASES.items():
        small, large = run(binary, case)
        report.at_most(name, large.cpu_s / max(small.cpu_s, LEAST_S), MAX_RATIO, "x")
        if case.has_flat_memory:
            report.at_most(f"{name}: peak memory", large.peak_mib / small.peak_mib, MAX_MEMORY_RATIO, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
