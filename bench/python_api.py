"""The Python package beside Gymnasium's CartPole and beside the command. It needs `cumulo[gym]` installed."""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import cumulo
from measure import Report, binary_argument, measure

SCHEDULE = "cumulo.gym:cumulo/Schedule-v0"
MEMBERS = 16


def scenario(tasks: int) -> dict[str, Any]:
    vms = [{"name": f"v{speed}", "count": 4, "speed": speed, "bandwidth": "1 Gbps"} for speed in (1, 2, 3, 4)]
    return {
        "platform": {"datacenters": [{"name": "dc", "vms": vms}]},
        "workflows": [{"name": "w", "generate": {"shape": "layered", "tasks": tasks}}],
        "policies": {"scheduler": "fifo"},
    }


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def single_rate(env: gymnasium.Env[Any, Any], steps: int = 30_000) -> float:
    """With resets, and the first action that is allowed."""

    def play() -> None:
        _, info = env.reset(seed=1)
        for step in range(steps):
            _, _, terminated, truncated, info = env.step(info["action_mask"].argmax() if info else step % 2)
            if terminated or truncated:
                _, info = env.reset()

    return steps / cpu_seconds(play)


def vector_rate(envs: gymnasium.vector.VectorEnv[Any, Any, Any], steps: int = 4000) -> float:
    def play() -> None:
        _, info = envs.reset(seed=1)
        for _ in range(steps):
            info = envs.step(np.argmax(info["action_mask"], axis=1))[-1]

    return steps * MEMBERS / cpu_seconds(play)


def environments(report: Report) -> None:
    pole = gymnasium.make("CartPole-v1")
    single = gymnasium.make(SCHEDULE, scenario=scenario(100))
    vector = gymnasium.make_vec(SCHEDULE, MEMBERS, scenario=scenario(100))
    rounds = [(single_rate(pole), single_rate(single), vector_rate(vector)) for _ in range(7)]
    theirs, ours, batched = map(statistics.median, zip(*rounds, strict=True))
    report.figure("CartPole", theirs, "steps/s")
    report.at_least("Schedule-v0 through make, over CartPole", ours / theirs, 0.4, "x")
    report.at_least(f"{MEMBERS} of them through make_vec, over CartPole", batched / theirs, 1.4, "x")


class First(cumulo.Scheduler):
    def assign(self, task: cumulo.ReadyTask, free: list[int]) -> int:
        return free[0]


def runs(report: Report, binary: Path) -> None:
    tasks = 200_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.yaml")
        path.write_text(json.dumps(scenario(tasks)))
        rounds = [
            (
                measure([binary, "run", path, "--json"]).cpu_s,
                cpu_seconds(lambda: cumulo.run(path, tables=False)),
                cpu_seconds(lambda: cumulo.run(path, set={"policies.scheduler": First()}, tables=False)),
            )
            for _ in range(11)
        ]
    command, shipped, own = map(statistics.median, zip(*rounds, strict=True))
    report.at_most("cumulo.run without tables, over the command", shipped / command, 1.05, "x")
    report.figure("A call into a Python scheduler, on 16 VMs", (own - shipped) / tasks * 1e9, "ns")


def main() -> int:
    report = Report()
    environments(report)
    runs(report, binary_argument())
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
