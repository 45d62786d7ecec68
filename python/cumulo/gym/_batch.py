"""The episodes behind one environment or a vector of them."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from .. import _native
from .._errors import CumuloError, InputError, checked_seed
from .._simulation import Setup, Simulation

Totals: TypeAlias = dict[str, float]
Reward: TypeAlias = str | Callable[[Totals, Totals], float]


class Batch:
    """Without a `count` it has one member, whose arrays have no axis for the members."""

    def __init__(
        self, setup: Setup, window: int, reward: Reward, time_scale: float, count: int | None
    ) -> None:
        if not 0 < time_scale < math.inf:
            raise InputError(f"`time_scale` must be above 0, not {time_scale!r}", "time_scale")
        self.arguments = (setup, window, reward, time_scale)
        self.count = count
        self.own_reward = None if isinstance(reward, str) else reward
        self.episodes = _native.Episodes(
            setup.prepared.start(None), window, reward if isinstance(reward, str) else "", time_scale, count
        )
        self.members: list[Simulation | None] = [None] * (count or 1)
        # The totals at each member's last step, if the reward is a function of them.
        self.before: list[Totals] = [{} for _ in self.members]

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Of one member."""
        layout, bound, actions = self.episodes.spaces()
        # Only the time left of an SLA falls below 0.
        arrays = [
            (name, spaces.Box(-bound if name == "query" else 0, bound, shape, np.float32))
            for name, shape in layout
        ]
        return spaces.Dict(arrays), spaces.Discrete(actions)

    def begin(
        self,
        position: int,
        seed: int | None,
        random: np.random.Generator,
        options: Mapping[str, Any] | None = None,
        *,
        is_fresh: bool = False,
    ) -> int:
        """Starts a member's episode, and returns its seed. The next step passes by one that `is_fresh`."""
        setup = self.arguments[0]
        if options and set(options) != {"set"}:
            raise InputError(f"the only option is `set`, not {sorted(options)}")
        if options:
            setup = Setup(setup.scenario.set(options["set"]), setup.control)
        seed = int(random.integers(2**63)) if seed is None else seed
        simulation = setup.start(checked_seed(seed))
        if self.own_reward:
            self.before[position] = simulation.totals
        self.episodes.begin(position, simulation._run, 0, is_fresh)
        self.members[position] = simulation
        return seed

    def member(self, position: int) -> Simulation:
        simulation = self.members[position]
        if simulation is None:
            raise CumuloError("call `reset` first")
        return simulation

    def reward_of(self, position: int, function: Callable[[Totals, Totals], float]) -> float:
        before = self.before[position]
        self.before[position] = self.member(position).totals
        return float(function(before, self.before[position]))

    def metrics(self, position: int) -> dict[str, float]:
        return self.member(position)._run.finished().metrics()

    def __getstate__(self) -> tuple[Any, ...]:
        paid = [self.episodes.paid(position) for position in range(len(self.members))]
        return self.arguments, self.count, self.members, self.before, paid

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        (setup, window, reward, time_scale), count, members, before, paid = state
        Batch.__init__(self, setup, window, reward, time_scale, count)
        self.members = members
        self.before = before
        for position, simulation in enumerate(members):
            if simulation:
                self.episodes.begin(position, simulation._run, paid[position], False)
