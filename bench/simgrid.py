"""SimGrid as a peer. Needs g++ and Debian's libsimgrid-dev."""

import subprocess
import sys
from pathlib import Path

from measure import Command, race
from workflows import cached, edges_of, generated

SOURCE = Path(__file__).with_name("simgrid_driver.cpp")
# Plain max-min fairness, which is Cumulo's network model.
OPTIONS = ["--cfg=network/model:CM02", "--cfg=network/crosstraffic:0", "--cfg=network/TCP-gamma:0"]


def simgrid_command(workflow: Path, scheduler: str) -> Command:
    """Runs a WfFormat file on the platform of the races, and prints the makespan."""
    try:
        driver = cached(
            "simgrid", lambda to: ["g++", "-O2", "-std=c++17", SOURCE, "-o", to, "-lsimgrid"], SOURCE
        )
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot build the SimGrid driver ({error}): install g++ and libsimgrid-dev")
    return [driver, edges_of(workflow), scheduler, *OPTIONS, "--log=root.thres:error"]


def deep_workflow() -> Path:
    """100,000 tasks in layers of 1,264."""
    return generated("layered", 100_000)


def deep_heft_seconds() -> float:
    """SimGrid's CPU time on the deep-heft race: a unit for targets that must hold on any machine."""
    return race(simgrid_command(deep_workflow(), "heft"))[0].cpu_s
