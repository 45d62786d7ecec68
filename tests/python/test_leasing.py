"""A scheduler in Python that leases VMs and gives workflows up."""

import pytest

import cumulo
from scenarios import SCHEDULER, scenario, tasks

POOL = [{"name": "vm", "count": 4, "boot": "5 s", "price": "$3600/h", "autoscale": {}}]
THREE = [
    {"name": "quick", "deadline": {"factor": 2}, "tasks": tasks(a=10)},
    {"name": "endless", "tasks": tasks(b=3600)},
    {"name": "unwanted", "priority": 9, "tasks": tasks(c=1)},
]


def under(policy, workflows=THREE):
    return cumulo.run(scenario(POOL, workflows=workflows), set={SCHEDULER: policy}).metrics


class Impatient(cumulo.Scheduler):
    """Leases a VM for each task, releases it when the task ends, and gives up what is left after a minute."""

    leases_vms = True

    def __init__(self):
        self.under_way = set()
        self.heard = []

    def admit(self, view):
        return view.priority == 0

    def on_workflow_start(self, workflow, controls):
        self.under_way.add(workflow)
        controls.wake_at(controls.now + 60)

    def on_wait(self, task, controls):
        self.heard.append((task.name, task.deadline, controls.lease("vm")))

    def on_task_end(self, workflow, task, vm, controls):
        self.heard.append((workflow, controls.now, controls.vm(vm).leased_at))
        controls.release(vm)

    def on_workflow_end(self, workflow, controls):
        self.under_way.remove(workflow)

    def on_wake(self, controls):
        for workflow in sorted(self.under_way):
            controls.abort(workflow)

    def metrics(self):
        return {"things_heard": len(self.heard)}


def test_it_leases_releases_rejects_aborts_and_reports():
    policy = Impatient()
    metrics = under(policy)
    assert policy.heard == [("a", 30, 0), ("b", None, 1), ("quick", 15, 0)]
    # One VM is leased for 15 s, and the other for 60 s.
    names = ["cost_usd", "workflows_completed", "workflows_rejected", "workflows_aborted", "things_heard"]
    assert [metrics[name] for name in names] == [75, 1, 1, 1, 3]


def test_a_plan_may_give_lease_times_and_its_cost():
    class Later(cumulo.Scheduler):
        def plan(self, view):
            return cumulo.Plan(
                [(0, 2)], lease_times={2: view.deadline - view.fastest_s}, cost_usd=view.cheapest_usd
            )

    metrics = under(Later(), THREE[:1])
    assert (metrics["makespan_s"], metrics["planned_cost_usd"], metrics["cost_usd"]) == (30, 15, 15)


def test_controls_that_are_kept_past_their_call_refuse_orders():
    class Hoarder(cumulo.Scheduler):
        def on_workflow_start(self, workflow, controls):
            self.controls = controls

    policy = Hoarder()
    under(policy, THREE[:1])
    with pytest.raises(cumulo.PolicyError, match="has returned"):
        policy.controls.wake_at(1)
