"""Many episodes in one call."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._errors import InputError, whole
from ._batch import Batch
from ._single import AutoscaleEnv, CumuloEnv, DispatchEnv, Observation, ScheduleEnv

MAX_ENVIRONMENTS = 100_000


class CumuloVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """Gives what a `SyncVectorEnv` of single environments gives. The keywords are those of one."""

    _single: ClassVar[Callable[..., CumuloEnv]]

    def __init__(self, num_envs: int = 1, **keywords: Any) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = whole("num_envs", num_envs, 1, MAX_ENVIRONMENTS)
        self._batch = Batch(*type(self)._single(**keywords)._batch.arguments, self.num_envs)
        self.single_observation_space, self.single_action_space = self._batch.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._randoms = [seeding.np_random()[0] for _ in range(self.num_envs)]
        self._masks = self._batch.episodes.observed()[1].reshape(self.num_envs, -1)
        self._ended: list[int] = []
        self._all = np.ones(self.num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts every member, with seeds that count up from `seed`, or with one seed each."""
        if seed is None or isinstance(seed, int | np.integer):
            seed = [None if seed is None else int(seed) + position for position in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"{len(seed)} seeds were given for {self.num_envs} environments", "seed")
        seeds = []
        for position, own in enumerate(seed):
            if own is not None:
                own = whole("seed", own, 0)
                self._randoms[position] = seeding.np_random(own)[0]
            seeds.append(self._batch.begin(position, own, self._randoms[position], options))
        self._ended = []
        observation, masks = self._batch.episodes.observed()
        return observation, {
            **self._mask_info(masks),
            "seed": np.array(seeds),
            "_seed": self._all.copy(),
        }

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """A member that ended at the last step is reset, and its action is ignored."""
        batch = self._batch
        chosen = np.asarray(actions).astype(np.int64, casting="same_kind", copy=False)
        if chosen.shape != (self.num_envs,):
            raise InputError(f"the actions have the shape {chosen.shape}, for {self.num_envs} environments")
        info: dict[str, Any] = {}
        stepped = self._all.copy()
        all_reset = len(self._ended) == self.num_envs
        for position in self._ended:
            self._add_info(
                info, {"seed": batch.begin(position, None, self._randoms[position], is_fresh=True)}, position
            )
            stepped[position] = False
        (observation, masks), rewards, (terminated, truncated, invalid), self._ended = (
            batch.episodes.step_all(chosen)
        )
        if batch.own_reward:
            for position in np.flatnonzero(stepped).tolist():
                rewards[position] = batch.reward_of(position, batch.own_reward)
        if self._ended:
            info.update(metrics=self._metrics_info(), _metrics=terminated | truncated)
        info.update(self._mask_info(masks))
        if not all_reset:
            info.update(invalid=invalid, _invalid=stepped)
        return observation, rewards, terminated, truncated, info

    def _metrics_info(self) -> dict[str, Any]:
        """What `_add_info` gives, several times as fast: each array is a row of one table."""
        found = {position: self._batch.metrics(position) for position in self._ended}
        names = list({name: None for metrics in found.values() for name in metrics})
        values = np.zeros((len(names), self.num_envs))
        present = np.zeros(values.shape, bool)
        for position, metrics in found.items():
            values[:, position] = [metrics.get(name, 0.0) for name in names]
            present[:, position] = [name in metrics for name in names]
        return dict(zip([*names, *(f"_{name}" for name in names)], [*values, *present], strict=True))

    def _mask_info(self, masks: NDArray[np.int8]) -> dict[str, Any]:
        self._masks = masks.reshape(self.num_envs, -1)
        return {"action_mask": self._masks.copy(), "_action_mask": self._all.copy()}

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are allowed now, by member."""
        return self._masks.astype(bool)


class ScheduleVectorEnv(CumuloVectorEnv):
    """A vector of `ScheduleEnv`s."""

    _single = ScheduleEnv


class DispatchVectorEnv(CumuloVectorEnv):
    """A vector of `DispatchEnv`s."""

    _single = DispatchEnv


class AutoscaleVectorEnv(CumuloVectorEnv):
    """A vector of `AutoscaleEnv`s."""

    _single = AutoscaleEnv
