"""The `exact` partitioner against HiGHS on seeded random instances. It needs `pip install highspy`.

Both solve to a relative gap of 0.0001 on one thread, and are timed in CPU seconds. Cumulo's time is that of
the whole process, which also reads the scenario and simulates the plan. HiGHS's is that of the solve alone.
"""

import json
import random
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import Report, binary_argument, measure, race

ITEMS = 24
INSTANCES = 24
TOLERANCE = 1e-4
HIGHS_SECONDS = 20.0


@dataclass(frozen=True)
class Query:
    """One run's seconds and dollars, and the items that it needs."""

    frequency: int
    private: int
    public: int
    cost: int
    needs: list[int]


@dataclass(frozen=True)
class Instance:
    """A Computation Partitioning Problem in whole numbers."""

    storage: list[int]
    cells: list[int]
    queries: list[Query]
    money_limit: int
    disclosure_limit: int


def generate(seed: int, count: int) -> Instance:
    """Four families in turn: needs from a few templates or at random, public times proportional or varied."""
    draw = random.Random(seed)
    from_templates, proportional = seed % 2 == 0, seed % 4 >= 2

    def needs() -> list[int]:
        # Some items are far more popular than others, as a table's keys are.
        return sorted({int(ITEMS * draw.random() ** 2) for _ in range(draw.randint(1, 4))})

    templates = [needs() for _ in range(count // 5)]
    queries = []
    for _ in range(count):
        private = draw.randint(50, 2000)
        public = -(-private // 5) if proportional else max(1, int(private * draw.uniform(0.1, 0.9)))
        cost = 1 + int(public * 0.1056 * (1 if proportional else draw.uniform(0.5, 1.5)))
        wanted = draw.choice(templates) if from_templates else needs()
        queries.append(Query(draw.randint(1, 10), private, public, cost, wanted))
    storage = [draw.randint(20, 600) for _ in range(ITEMS)]
    cells = [draw.randint(100, 5000) if draw.random() < 0.55 else 0 for _ in range(ITEMS)]
    money = sum(storage) + sum(query.frequency * query.cost for query in queries)
    limits = int(money * draw.uniform(0.25, 0.7)), int(sum(cells) * draw.uniform(0.3, 0.8))
    return Instance(storage, cells, queries, *limits)


def scenario(instance: Instance) -> str:
    """The instance as a scenario. JSON is YAML."""
    items = [
        {"name": f"d{item}", "storage_cost": f"${cost}", "sensitive_cells": cells}
        for item, (cost, cells) in enumerate(zip(instance.storage, instance.cells, strict=True))
    ]
    queries = [
        {
            "name": f"q{number}",
            "frequency": query.frequency,
            "private_time": f"{query.private} s",
            "public_time": f"{query.public} s",
            "cost": f"${query.cost}",
            "needs": [f"d{item}" for item in query.needs],
        }
        for number, query in enumerate(instance.queries)
    ]
    hybrid = {
        "private": {"datacenter": "office"},
        "public": {"datacenter": "cloud"},
        "limits": {"money": f"${instance.money_limit}", "disclosure": instance.disclosure_limit},
        "items": items,
        "queries": queries,
    }
    sides = [{"name": side, "vms": [{"name": f"{side}-vm"}]} for side in ("office", "cloud")]
    return json.dumps({"platform": {"datacenters": sides}, "hybrid": hybrid})


def highs(instance: Instance) -> tuple[float, float, float]:
    """HiGHS's CPU seconds, best time and lower bound, on the usual model with one row for each need."""
    # Imported late, so that it does not count towards the peak memory of the children before it.
    import highspy

    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("mip_rel_gap", TOLERANCE)
    solver.setOptionValue("time_limit", HIGHS_SECONDS)
    moved = [(query, solver.addBinary()) for query in instance.queries]
    paid = [solver.addBinary() for _ in range(ITEMS)]
    longest = solver.addVariable(lb=0)
    for query, public in moved:
        for item in query.needs:
            solver.addConstr(public <= paid[item])
    all_private = sum(query.frequency * query.private for query in instance.queries)
    solver.addConstr(solver.qsum(q.frequency * q.public * x for q, x in moved) <= longest)
    solver.addConstr(solver.qsum(q.frequency * q.private * x for q, x in moved) + longest >= all_private)
    storage = solver.qsum(cost * y for cost, y in zip(instance.storage, paid, strict=True))
    solver.addConstr(
        storage + solver.qsum(q.frequency * q.cost * x for q, x in moved) <= instance.money_limit
    )
    solver.addConstr(
        solver.qsum(cells * y for cells, y in zip(instance.cells, paid, strict=True))
        <= instance.disclosure_limit
    )
    began = time.process_time()
    solver.minimize(longest)
    seconds, info = time.process_time() - began, solver.getInfo()
    return seconds, info.objective_function_value, info.mip_dual_bound


def main() -> int:
    """Runs both parts."""
    binary, report = binary_argument(), Report()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "scenario.yaml"
        command: list[str | Path] = [binary, "run", file, "--json"]
        large = []
        for seed in range(4):
            file.write_text(scenario(generate(seed, 1000)))
            large.append(measure(command))
        report.at_most("1,000 queries: peak memory", max(run.peak_mib for run in large), 200, "MiB")
        report.figure("1,000 queries: slowest", max(run.cpu_s for run in large), "s")
        report.figure(
            "1,000 queries: widest proven gap", 100 * max(r.metrics["hybrid.gap_share"] for r in large), "%"
        )

        ours, theirs, proven = [], [], []
        for seed in range(INSTANCES):
            instance = generate(seed, 200)
            file.write_text(scenario(instance))
            (run,), (seconds, best, bound) = race(command), highs(instance)
            metrics = run.metrics
            if (
                metrics["hybrid.planned_time_s"] < bound - 0.5
                or metrics["hybrid.planned_lower_bound_s"] > best + 0.5
            ):
                sys.exit(f"seed {seed}: the two solvers' bounds contradict each other")
            ours.append(run.cpu_s)
            theirs.append(seconds)
            proven.append(metrics["hybrid.search_complete"])
    report.at_least("200 queries: instances proven", sum(proven), INSTANCES)
    report.figure("200 queries: Cumulo, median", median(ours), "s")
    report.figure("200 queries: HiGHS, median", median(theirs), "s")
    ratios = [peer / own for own, peer in zip(ours, theirs, strict=True)]
    report.figure("200 queries: least speed-up over HiGHS", min(ratios), "x")
    report.at_least("200 queries: median speed-up over HiGHS", median(ratios), 10, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
