"""An M/M/4 queue in SimPy: `tenancy_simpy.py SECONDS`. It prints its metrics as `cumulo run --json` does."""

import json
import random
import sys
from collections.abc import Generator

import simpy

RATE = 30.0
MEAN_SERVICE = 0.1


def main(seconds: float) -> None:
    """Simulates arrivals for this long, and then until the queue is empty."""
    draw = random.Random(1).expovariate
    env = simpy.Environment()
    workers = simpy.Resource(env, capacity=4)
    latencies: list[float] = []

    def query() -> Generator[simpy.Event, None, None]:
        arrived = env.now
        with workers.request() as slot:
            yield slot
            yield env.timeout(draw(1 / MEAN_SERVICE))
        latencies.append(env.now - arrived)

    def arrivals() -> Generator[simpy.Event, None, None]:
        while env.now + (gap := draw(RATE)) < seconds:
            yield env.timeout(gap)
            env.process(query())

    env.process(arrivals())
    env.run()
    metrics = {"queries_completed": len(latencies), "latency_mean_s": sum(latencies) / len(latencies)}
    print(json.dumps({"metrics": metrics}))


if __name__ == "__main__":
    main(float(sys.argv[1]))
