"""Policies that are written in Python."""

import pytest

import cumulo
from scenarios import BUSY, DISPATCHER, HYBRID, PAIR, QUEUE, SCHEDULER, scenario, tasks

POOL = "platform.datacenters.dc.vms.pool.autoscale.policy"
pytestmark = pytest.mark.filterwarnings("ignore::cumulo.CumuloWarning")


class Fifo(cumulo.Scheduler):
    def pick(self, ready):
        return 0

    def assign(self, task, free):
        return free[0]


class LeastLoaded(cumulo.Dispatcher):
    def choose(self, query, free, workers):
        return super().choose(query, free, workers)


class QueueLength(cumulo.Autoscaler):
    every = 20

    def target(self, group):
        size = group.open + group.booting
        used = -int(-(group.mean_load - 1e-9) // 1)
        return max(min(group.in_use + group.awaited, size) + group.lacking, min(used, size))


class Drawing(cumulo.Scheduler):
    def assign(self, task, free):
        return self.rng.choice(free)


class EarliestFinish(cumulo.Scheduler):
    """A list scheduler, for tasks that are numbered after their parents."""

    plans = 0

    def plan(self, view):
        self.plans += 1
        self.view = view
        free = [view.vm_ready(vm) for vm in range(len(view.vms))]
        plan = []
        for task, runtimes in enumerate(view.runtimes):
            vm = int((runtimes + free).argmin())
            free[vm] += runtimes[vm]
            plan.append((task, vm))
        return plan


@pytest.mark.parametrize("seed", range(5))
def test_twins_of_the_shipped_policies_give_their_results_on_a_busy_cloud(seed):
    theirs = cumulo.run(BUSY, set={POOL: {"queue-length": {"every": "20 s"}}}, seed=seed)
    ours = cumulo.run(
        BUSY, set={SCHEDULER: Fifo(), DISPATCHER: LeastLoaded(), POOL: QueueLength()}, seed=seed, audit=True
    )
    assert ours.metrics == theirs.metrics


def test_a_planner_is_asked_again_after_crashes_and_its_view_still_answers():
    planner = EarliestFinish()
    assert cumulo.run(BUSY, set={SCHEDULER: planner}, audit=True).ok and planner.plans > 3
    assert cumulo.run(PAIR, set={SCHEDULER: planner}).metrics["makespan_s"] == 25
    rehearsal = planner.view.rehearse([(0, 0), (1, 1)])
    assert (rehearsal.finish_s, rehearsal.cost_usd) == (20, 40)
    with pytest.raises(IndexError):
        planner.view.vm_ready(-1)


def test_pick_sees_only_tasks_that_have_a_free_vm():
    class Last(cumulo.Scheduler):
        def pick(self, ready):
            seen.append("".join(task.name for task in ready))
            return len(ready) - 1

    seen = []
    listed = [*tasks(a=1, b=1), {"name": "c", "runtime": "1 s", "cores": 2}, *tasks(d=1)]
    cumulo.run(
        scenario([{"name": "vm", "cores": 2}], workflows=[{"name": "w", "tasks": listed}]),
        set={SCHEDULER: Last()},
        audit=True,
    )
    assert seen == ["abcd", "ab", "ac", "a"]


def test_priorities_order_queries_and_a_query_may_wait():
    class Shortest(cumulo.Dispatcher):
        def priority(self, query):
            return -query.cpu_s

    class NotBeforeTwo(cumulo.Dispatcher):
        def choose(self, query, free, workers):
            return free[0] if query.now >= 2 else None

    assert cumulo.run(QUEUE, set={DISPATCHER: Shortest()}).metrics["tenant.z.latency_max_s"] == 3
    assert cumulo.run(QUEUE, set={DISPATCHER: NotBeforeTwo()}).metrics["makespan_s"] == 10


def test_the_generator_follows_the_seed_in_runs_and_sweeps():
    policy = Drawing()
    alone = [
        cumulo.run(PAIR, set={SCHEDULER: policy}, seed=seed).metrics["makespan_s"] for seed in range(1, 13)
    ]
    assert set(alone) == {20, 40}
    assert list(cumulo.sweep(PAIR, set={SCHEDULER: policy}, replications=12).runs["makespan_s"]) == alone


def test_policies_of_one_name_are_told_apart():
    class Taking(cumulo.Scheduler):
        name = "fifo"

        def __init__(self, end):
            self.end = end

        def assign(self, task, free):
            return free[self.end]

    runs = cumulo.sweep(PAIR, {SCHEDULER: ["fifo", Taking(-1), Taking(0)]}).runs
    assert dict(zip(runs[SCHEDULER], runs["makespan_s"], strict=True)) == {
        "fifo": 40,
        "fifo-2": 20,
        "fifo-3": 40,
    }


def test_a_placement_gives_datasets_their_homes():
    class Far(cumulo.Placement):
        def place(self, view):
            self.view = view
            return [1] * len(view.datasets)

    source = {
        "platform": {
            "datacenters": [{"name": "near", "vms": [{"name": "vm"}]}, {"name": "far", "storage": "1 GB"}],
            "wan": {"bandwidth": "1 MB/s"},
        },
        "workflows": [
            {
                "name": "w",
                "datasets": [{"name": "x", "size": "5 MB"}],
                "tasks": [{"name": "t", "runtime": "1 s", "inputs": ["x"]}],
            }
        ],
    }
    policy = Far()
    assert cumulo.run(source, set={"policies.placement": policy}).metrics["makespan_s"] == 6
    assert policy.view.datacenters[1] == ("far", 1e9) and policy.view.datasets[0].readers == [0]
    with pytest.raises(cumulo.CumuloError):
        cumulo.run(source, set={"policies.placement": policy, "platform.datacenters.far.storage": "1 MB"})


def test_a_partitioner_is_held_to_the_limits_and_not_asked_for_the_baseline():
    class Fitting(cumulo.Partitioner):
        calls = 0

        def partition(self, view):
            self.calls += 1
            assert view.estimate([0]) == (60, 0, 5, True)
            return (query for query in range(len(view.queries)) if view.estimate([query]).fits)

    class Everything(cumulo.Partitioner):
        def partition(self, view):
            return [0, 1]

    policy = Fitting()
    metrics = cumulo.run(HYBRID, set={"policies.partitioner": policy}).metrics
    assert (metrics["hybrid.time_s"], metrics["hybrid.all_private_time_s"], policy.calls) == (60, 160, 1)
    with pytest.raises(cumulo.PolicyError):
        cumulo.run(HYBRID, set={"policies.partitioner": Everything()})


@pytest.mark.parametrize(
    ("source", "base", "method", "value"),
    [
        (PAIR, cumulo.Scheduler, "assign", "fast"),
        (PAIR, cumulo.Scheduler, "assign", -1),
        (PAIR, cumulo.Scheduler, "assign", 99),
        (PAIR, cumulo.Scheduler, "pick", 2),
        (PAIR, cumulo.Scheduler, "priorities", [1]),
        (PAIR, cumulo.Scheduler, "plan", [(0, 0)]),
        (PAIR, cumulo.Scheduler, "plan", [(0, 0), (1, 99)]),
        (PAIR, cumulo.Scheduler, "plan", [0, 1]),
        (QUEUE, cumulo.Dispatcher, "choose", 1),
        (QUEUE, cumulo.Dispatcher, "priority", float("nan")),
    ],
)
def test_a_wrong_decision_is_a_policy_error(source, base, method, value):
    policy = type("Wrong", (base,), {method: lambda *_: value})()
    with pytest.raises(cumulo.PolicyError):
        cumulo.run(source, set={f"policies.{base.__name__.lower()}": policy})


def test_an_exception_keeps_its_traceback_and_fails_only_its_row(capfd):
    class Failing(cumulo.Scheduler):
        def assign(self, task, free):
            raise LookupError("mine")

    with pytest.raises(LookupError) as raised:
        cumulo.run(PAIR, set={SCHEDULER: Failing()})
    assert raised.traceback[-1].name == "assign"
    with pytest.warns(cumulo.CumuloWarning, match="LookupError: mine"):
        study = cumulo.sweep(PAIR, {SCHEDULER: [Failing(), "fifo"]})
    assert list(study.runs["status"]) == ["failed", "ok"] and capfd.readouterr() == ("", "")


def test_a_policy_may_start_runs_of_its_own():
    class Asking(cumulo.Scheduler):
        def assign(self, task, free):
            inner = cumulo.run(PAIR, set={SCHEDULER: Fifo()}).metrics["makespan_s"]
            return free[-1] if inner == 40 else free[0]

    assert cumulo.run(PAIR, set={SCHEDULER: Asking()}).metrics["makespan_s"] == 20
