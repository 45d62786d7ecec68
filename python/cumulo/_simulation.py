"""A run that pauses, asks its caller and forks."""

import copy
import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from . import _native
from ._errors import checked_seed, warn
from ._policies import seconds
from ._result import Result
from ._scenario import Scenario, ScenarioLike, as_scenario


@dataclass(frozen=True)
class Decision:
    """The `subject` that `assign`, `choose` or `target` would get, the allowed `options`, and a query's `workers`."""

    subject: Any
    options: list[int]
    workers: list[_native.Worker]


class Setup:
    """What the simulations of one scenario share. Each gets its own copy of a Python policy as it is now."""

    def __init__(self, scenario: Scenario, control: str | None) -> None:
        self.scenario = copy.deepcopy(scenario) if scenario._policies else scenario
        self.control = control
        self.prepared = self.scenario._prepare(copies=True, control=control)

    def start(self, seed: int | None) -> "Simulation":
        return Simulation._of(self, self.prepared.start(seed))

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.scenario, self.control)


class Simulation:
    """A run at time 0. `control` is None, "scheduler", "dispatcher" or "autoscaler:GROUP": what its caller decides."""

    def __init__(
        self, scenario: ScenarioLike, *, control: str | None = None, seed: int | None = None
    ) -> None:
        self._setup = Setup(as_scenario(scenario), control)
        self._run = self._setup.prepared.start(checked_seed(seed))

    @classmethod
    def _of(cls, setup: Setup, run: _native.Run) -> "Simulation":
        simulation = cls.__new__(cls)
        simulation._setup = setup
        simulation._run = run
        return simulation

    def advance(self, until: float | timedelta | None = None) -> Decision | None:
        """Runs to the next decision, to the end of the instant `until`, or to the end. An open decision comes again."""
        limit = math.inf if until is None else seconds("until", until)
        self._run.advance(None if math.isinf(limit) else limit)
        return self._decision()

    def _decision(self) -> Decision | None:
        asked = self._run.decision()
        return Decision(*asked) if asked else None

    def answer(self, option: int | None) -> None:
        """Takes an option, or None to have a task or query wait. A wrong one raises `PolicyError` and changes nothing."""
        self._run.answer(option)

    @property
    def now(self) -> float:
        """The clock."""
        return self._run.now()

    @property
    def done(self) -> bool:
        """Whether the work is done, or can never be."""
        return self._run.is_done()

    @property
    def totals(self) -> dict[str, float]:
        """`now_s`, `cost_usd`, `penalty_usd`, `tasks_completed`, `queries_completed`, `sla_breaches` and `waiting`."""
        return self._run.totals()

    def fork(self) -> "Simulation":
        """An independent copy, which meets the same arrivals, noise and faults."""
        return self._of(self._setup, self._run.fork())

    def result(self) -> Result:
        """The results. Before the end, the rest of the work is unfinished and there are no tables."""
        # Tables would make a fork's cost grow with time, so they come from playing the run again.
        result = Result(self._run.finished(), self._run.replayed if self.done else None)
        warn(result.warnings)
        return result

    def __repr__(self) -> str:
        return f"<Simulation {'done ' if self.done else ''}at {self.now:g} s>"

    def __copy__(self) -> "Simulation":
        return self.fork()

    def __deepcopy__(self, memo: object) -> "Simulation":
        return self.fork()

    def __getstate__(self) -> tuple[Any, ...]:
        return self._setup, self._run.seed(), self._run.history()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._setup, seed, (answers, reached) = state
        self._run = self._setup.prepared.start(seed)
        self._run.restore(answers, reached)
