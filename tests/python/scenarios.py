"""Scenarios that are small enough to work by hand."""

SCHEDULER = "policies.scheduler"
DISPATCHER = "policies.dispatcher"


def scenario(vms, **sections):
    return {"platform": {"datacenters": [{"name": "dc", "vms": vms}]}, **sections}


def tasks(**seconds):
    return [{"name": name, "runtime": f"{length} s"} for name, length in seconds.items()]


def tenant(name, at, cpu, **more):
    return {
        "name": name,
        "arrivals": {"at": [f"{time} s" for time in at]},
        "queries": [{"name": f"{name}-query", "cpu": f"{cpu} s"}],
        **more,
    }


# VM 1 is twice as fast as VM 0, and each costs $1 a second. Under fifo `a` ends at 5 s, and `b` at 40 s.
PAIR = scenario(
    [{"name": "slow", "price": "$3600/h"}, {"name": "fast", "speed": 2, "price": "$3600/h"}],
    workflows=[{"name": "w", "tasks": tasks(a=10, b=40)}],
    policies={"scheduler": "fifo"},
)
# One VM, which is busy until 4 s. Two more queries wait by then, and oldest first they end at 7 s and 8 s.
QUEUE = scenario(
    [{"name": "vm"}],
    tenants=[tenant("x", [0], 4), tenant("y", [1], 3), tenant("z", [2], 1, sla={"latency": "3 s"})],
)
# Every feature at once: noise, a stream, a tenant, an autoscaler and crashes.
BUSY = scenario(
    [
        {"name": "own", "count": 2, "cores": 2, "bandwidth": "1 Gbps", "price": "$1/h"},
        {
            "name": "pool",
            "speed": 2,
            "bandwidth": "1 Gbps",
            "price": "$2/h",
            "boot": "5 s",
            "autoscale": {"max": 3, "policy": "queue-length"},
        },
    ],
    workflows=[
        {
            "name": "w",
            "generate": {"shape": "montage", "tasks": 25},
            "noise": 0.3,
            "count": 3,
            "arrivals": {"every": "40 s"},
        }
    ],
    tenants=[
        {
            "name": "t",
            "arrivals": {"poisson": "1/s"},
            "duration": "100 s",
            "sla": {"latency": "2 s", "penalty": "$0.01"},
            "queries": [{"name": "q", "cpu": {"exponential": "500 ms"}}],
        }
    ],
    faults=[{"vm": "own", "mtbf": "90 s", "repair": "5 s"}],
    policies={"scheduler": "fifo"},
)
# One query is worth sending public, and the other discloses more than is allowed.
HYBRID = {
    "platform": {
        "datacenters": [
            {"name": "home", "vms": [{"name": "own"}]},
            {"name": "cloud", "vms": [{"name": "rented"}]},
        ],
        "wan": {"bandwidth": "1 GB/s"},
    },
    "hybrid": {
        "private": {"datacenter": "home"},
        "public": {"datacenter": "cloud"},
        "limits": {"money": "unlimited", "disclosure": 10},
        "items": [
            {"name": "open", "size": "1 GB", "sensitive_cells": 5},
            {"name": "secret", "size": "1 GB", "sensitive_cells": 50},
        ],
        "queries": [
            {"name": "q0", "private_time": "100 s", "public_time": "10 s", "needs": ["open"]},
            {"name": "q1", "private_time": "60 s", "public_time": "10 s", "needs": ["secret"]},
        ],
    },
}
