"""Trains MaskablePPO on Schedule-v0, and sets it beside the shipped schedulers on seeds that it has not seen.

It needs `pip install sb3-contrib`. The argument is the number of steps to train for.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import cumulo
from cumulo.gym import ScheduleEnv

SCENARIO = {
    "platform": {
        "datacenters": [
            {
                "name": "east",
                "vms": [
                    {"name": "slow", "count": 4, "bandwidth": "1 Gbps"},
                    {"name": "fast", "count": 2, "speed": 4, "bandwidth": "1 Gbps"},
                ],
            }
        ]
    },
    "workflows": [{"name": "w", "generate": {"shape": "layered", "tasks": 40}, "noise": 0.1}],
}
# Training draws its seeds from 2^63, so it meets none of these.
UNSEEN = range(1000, 1100)

Agent = Callable[[Any, Any], int]


def make() -> ScheduleEnv:
    return ScheduleEnv(SCENARIO, window=4, time_scale=100)


def train(steps: int) -> Agent:
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    model = MaskablePPO(
        "MultiInputPolicy", DummyVecEnv([make] * 16), n_steps=256, batch_size=512, gamma=1, seed=1
    )
    model.learn(steps)
    return lambda seen, mask: int(model.predict(seen, action_masks=mask, deterministic=True)[0])


def makespans(agent: Agent) -> list[float]:
    env = make()
    found = []
    for seed in UNSEEN:
        seen, info = env.reset(seed=seed)
        while "metrics" not in info:
            seen, _, _, _, info = env.step(agent(seen, env.action_masks()))
        found.append(info["metrics"]["makespan_s"])
    return found


def compare(agent: Agent) -> None:
    ours = np.array(makespans(agent))
    print(f"agent   {ours.mean():6.1f} s")
    for scheduler in ("random", "fifo", "heft"):
        changes = {"policies.scheduler": scheduler, "seed": UNSEEN[0]}
        theirs = cumulo.sweep(SCENARIO, set=changes, replications=len(UNSEEN)).runs["makespan_s"]
        print(
            f"{scheduler:7} {theirs.mean():6.1f} s; the agent is sooner on {(ours < theirs).sum()} of {len(ours)} seeds"
        )


if __name__ == "__main__":
    compare(train(int(sys.argv[1]) if sys.argv[1:] else 300_000))
