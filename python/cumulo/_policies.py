"""The policies that decide while a run goes on."""

import copy
import math
import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ._errors import InputError
from ._native import Controls, GroupView, PlanView, Query, ReadyTask, Worker


def seconds(name: str, value: float | timedelta) -> float:
    """An argument that is a time."""
    number = value.total_seconds() if isinstance(value, timedelta) else value
    if not isinstance(number, numbers.Real) or math.isnan(number) or number < 0:
        raise InputError(f"`{name}` must be seconds from 0 up, or a timedelta, not {value!r}", name)
    return float(number)


def period(value: float | timedelta) -> float:
    """A policy's `every`."""
    every = seconds("every", value)
    if every < 1e-3:
        raise InputError(f"`every` must be at least a millisecond, not {value!r}", "every")
    return every


class Policy:
    """An instance stands wherever a policy's name does. Tasks, VMs and workers are numbers from 0, as listed."""

    name: str
    """Its label in a sweep, which by default is the name of its class."""
    rng: np.random.Generator
    """Seeded anew from each run's seed. Draw from nothing else, and results repeat."""
    _kind: ClassVar[str]
    _required: ClassVar[str | None] = None

    def _begin(self, seed: int, copies: bool) -> "Policy":
        """The object that serves one run."""
        policy = copy.deepcopy(self) if copies else self
        policy.rng = np.random.default_rng([seed, *self._kind.encode()])
        return policy

    def _overridden(self) -> set[str]:
        """The simulator calls only these methods, and does the rest itself."""
        base = next(each for each in type(self).__mro__ if Policy in each.__bases__)
        methods = [name for name, value in vars(base).items() if callable(value) and not name.startswith("_")]
        found = {
            name
            for name in methods
            if getattr(getattr(self, name), "__func__", None) is not getattr(base, name)
        }
        if self._required and self._required not in found:
            raise InputError(f"`{type(self).__name__}` must define `{self._required}`")
        return found


@dataclass
class Plan:
    """A plan that says more than its `(task, vm)` pairs."""

    pairs: Sequence[tuple[int, int]]
    lease_times: dict[int, float] = field(default_factory=dict)
    """When to lease each of these VMs, in place of just in time. Its tasks wait until then."""
    cost_usd: float | None = None
    """What it should cost, which is reported as `planned_cost_usd`."""

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return iter(self.pairs)


class Scheduler(Policy):
    """Gives workflow tasks their VMs. With no method overridden it is `fifo`."""

    _kind = "scheduler"
    leases_vms: bool = False
    """Whether on-demand groups grow for its tasks only when it leases a VM."""

    def admit(self, view: PlanView) -> bool:
        """Whether to run a workflow that starts. One that is rejected has missed its deadline."""
        return True

    def plan(self, view: PlanView) -> Iterable[tuple[int, int]] | None:
        """`(task, vm)` pairs in each VM's order, or None to be asked task by task.

        It is asked again, about the tasks that are left, when a fault or other work bears on the plan.
        """
        return None

    def priorities(self, view: PlanView) -> ArrayLike | None:
        """A number for each task. Of the ready tasks, the highest goes first."""
        return None

    def priority(self, task: ReadyTask) -> float | None:
        """A number for a task that has just become ready, in place of any from `priorities`."""
        return None

    def pick(self, ready: Sequence[ReadyTask]) -> int:
        """The position of the next task among those that have a free VM, in the queue's order."""
        return 0

    def assign(self, task: ReadyTask, free: list[int]) -> int | None:
        """A VM of `free`, which has the fastest first, or None to wait for the next event."""
        return free[0]

    def on_workflow_start(self, workflow: str, controls: Controls) -> None:
        """A workflow has been admitted."""

    def on_task_end(self, workflow: str, task: int, vm: int, controls: Controls) -> None:
        """A task has finished."""

    def on_workflow_end(self, workflow: str, controls: Controls) -> None:
        """A workflow that started has completed, or has been given up."""

    def on_wake(self, controls: Controls) -> None:
        """A time given to `wake_at` has come."""

    def on_wait(self, task: ReadyTask, controls: Controls) -> None:
        """A task has become ready, and has been given no VM."""

    def on_dealt(self, controls: Controls) -> None:
        """All that can start in this instant has started."""

    def metrics(self) -> dict[str, float]:
        """Metrics of its own, once the run has ended. End each name in its unit, as in `planning_s`."""
        return {}


class Dispatcher(Policy):
    """Gives tenants' queries their workers. With no method overridden it is `least-loaded`."""

    _kind = "dispatcher"

    def priority(self, query: Query) -> float:
        """Asked on arrival. The highest goes first, and then the oldest."""
        return 0

    def choose(self, query: Query, free: list[int], workers: Sequence[Worker]) -> int | None:
        """A worker of `free`, which is ascending and never empty, or None to wait for the next event."""
        return min(free, key=lambda worker: workers[worker].busy_slots / workers[worker].slots)


class Autoscaler(Policy):
    """Decides how many VMs a group has."""

    _kind = "autoscaler"
    _required = "target"
    every: float | timedelta = 60
    """The seconds between checks, of which the first is at time 0."""
    idle: float | timedelta = 0
    """How long a VM that is not wanted must be idle before it is released."""

    def target(self, group: GroupView) -> int:
        """The group's size, booting VMs included. It is kept within the group's bounds."""
        raise NotImplementedError

    def _periods(self) -> tuple[float, float]:
        return period(self.every), seconds("idle", self.idle)
