"""What every benchmark needs: measure a command, and print figures beside their targets."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    """What one process used, and what it printed."""

    cpu_s: float
    wall_s: float
    peak_mib: float
    stdout: str

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics that `cumulo run --json` printed."""
        metrics: dict[str, float] = json.loads(self.stdout)["metrics"]
        return metrics


def measure(command: Command) -> Measurement:
    """Runs a command, and ends the benchmark with its messages if it fails.

    Linux counts a child's peak memory from that of the process which started it, so a caller that
    cares about `peak_mib` must stay small: build large inputs in another process.
    """
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{errors.read()}")
        units_per_mib = 2**20 if sys.platform == "darwin" else 2**10
        return Measurement(
            usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / units_per_mib, output.read()
        )


def race(*commands: Command, runs: int = 3) -> list[Measurement]:
    """Runs the commands in turn, so that they meet the same noise. Returns each one's median times and largest peak."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [
        Measurement(
            median(run.cpu_s for run in own),
            median(run.wall_s for run in own),
            max(run.peak_mib for run in own),
            own[0].stdout,
        )
        for own in zip(*rounds, strict=True)
    ]


def binary_argument() -> Path:
    """The `cumulo` binary, which is every benchmark's one argument."""
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(f"usage: {sys.argv[0]} PATH-TO-CUMULO")
    return Path(sys.argv[1]).resolve()


class Report:
    """Prints figures as they come, and remembers whether one missed its target."""

    def __init__(self) -> None:
        self.misses = 0

    def figure(self, name: str, value: float, unit: str = "", remark: str = "") -> None:
        """Prints a figure that has no target."""
        digits = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        print(f"{name:<52} {digits:>12} {unit:<6} {remark}".rstrip(), flush=True)

    def at_least(self, name: str, value: float, target: float, unit: str = "") -> None:
        """Prints a figure that must reach `target`."""
        self._judge(name, value, unit, f"at least {target:,g}", value >= target)

    def at_most(self, name: str, value: float, target: float, unit: str = "") -> None:
        """Prints a figure that must not pass `target`."""
        self._judge(name, value, unit, f"at most {target:,g}", value <= target)

    def exit_code(self) -> int:
        """1 if any figure missed its target."""
        return int(self.misses > 0)

    def _judge(self, name: str, value: float, unit: str, target: str, met: bool) -> None:
        self.misses += not met
        self.figure(name, value, unit, f"{target:<16} {'ok' if met else 'MISSED'}")
