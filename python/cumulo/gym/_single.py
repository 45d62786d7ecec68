"""One episode at a time."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .._errors import InputError, whole
from .._policies import seconds
from .._result import Result
from .._scenario import ScenarioLike, as_scenario
from .._simulation import Decision, Setup
from ._batch import Batch, Reward

Observation: TypeAlias = dict[str, NDArray[np.float32]]

MAX_WINDOW = 10_000


class CumuloEnv(gymnasium.Env[Observation, np.int64]):
    """An episode is a run, and a step is one decision. A step's reward is what accrued until the next."""

    def __init__(
        self, setup: Setup, window: int, reward: Reward, rewards: Sequence[str], time_scale: float
    ) -> None:
        if not callable(reward) and reward not in rewards:
            choices = f"choose from {', '.join(rewards)}, or give a function of the totals before and after"
            raise InputError(f"there is no reward {reward!r}; {choices}", "reward", choices)
        self._batch = Batch(setup, window, reward, time_scale, None)
        self.observation_space, self.action_space = self._batch.spaces()
        self._mask = self._batch.episodes.observed()[1]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts the run of this seed, or of one that is drawn. `options={"set": {...}}` changes its scenario."""
        seed = None if seed is None else whole("seed", seed, 0)
        super().reset(seed=seed)
        seed = self._batch.begin(0, seed, self.np_random, options)
        observation, self._mask = self._batch.episodes.observed()
        return observation, {"action_mask": self._mask.copy(), "seed": seed}

    def step(self, action: int | np.integer[Any]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """A masked action is replaced by the default policy's, and sets `info["invalid"]`."""
        batch = self._batch
        (observation, self._mask), reward, terminated, truncated, invalid = batch.episodes.step(action)
        info: dict[str, Any] = {"action_mask": self._mask.copy(), "invalid": invalid}
        if batch.own_reward:
            reward = batch.reward_of(0, batch.own_reward)
        if terminated or truncated:
            info["metrics"] = batch.metrics(0)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are allowed now."""
        return self._mask.astype(bool)

    @property
    def decision(self) -> Decision | None:
        """The whole view of the decision at hand."""
        return self._batch.member(0)._decision()

    def result(self) -> Result:
        """The results of the latest episode."""
        return self._batch.member(0).result()


class ScheduleEnv(CumuloEnv):
    """Action `row * V + vm` gives one of the first `window` ready tasks one of the V VMs. The last action waits."""

    def __init__(
        self, scenario: ScenarioLike, window: int = 1, reward: Reward = "makespan", time_scale: float = 1
    ) -> None:
        setup = Setup(as_scenario(scenario), "scheduler")
        super().__init__(
            setup, whole("window", window, 1, MAX_WINDOW), reward, ("makespan", "cost", "flow"), time_scale
        )


class DispatchEnv(CumuloEnv):
    """An action is the worker for the oldest query that has a free one. The last action waits."""

    def __init__(self, scenario: ScenarioLike, reward: Reward = "latency", time_scale: float = 1) -> None:
        super().__init__(
            Setup(as_scenario(scenario), "dispatcher"), 0, reward, ("latency", "sla"), time_scale
        )


class AutoscaleEnv(CumuloEnv):
    """An action is the size of a VM group, which is asked for at time 0 and then `every` so many seconds."""

    def __init__(
        self,
        scenario: ScenarioLike,
        group: str,
        every: float | timedelta = 60,
        reward: Reward = "cost",
        time_scale: float = 1,
    ) -> None:
        base = as_scenario(scenario)
        datacenter, position = base._prepare(copies=True).locate_group(group)
        # Only its clock is used.
        periodic = {"queue-length": {"every": timedelta(seconds=seconds("every", every))}}
        changed = base.set({f"platform.datacenters.{datacenter}.vms.{position}.autoscale.policy": periodic})
        super().__init__(
            Setup(changed, f"autoscaler:{group}"), 0, reward, ("cost", "latency", "flow"), time_scale
        )
