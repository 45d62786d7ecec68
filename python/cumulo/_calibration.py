"""Recorded runs beside their simulation, and the fit of what their run times leave out."""

import json
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._errors import warn, whole
from ._scenario import Path, ScenarioLike, as_scenario
from ._sweep import MAX_JOBS
from ._table import Table

RUN_COLUMNS = ["tasks", "cores", "recorded_s", "simulated_s", "error_share", "low_s", "high_s"]


class Replay:
    """The table `runs`, their errors in `summary`, and the `warnings`, named as `cumulo replay --json` does."""

    def __init__(self, printed: dict[str, Any]) -> None:
        rows = printed["runs"]
        numbers = {name: np.array([row[name] for row in rows]) for name in RUN_COLUMNS if name in rows[0]}
        self.runs = Table({"file": [row["file"] for row in rows], **numbers})
        self.summary: dict[str, float] = printed["summary"]
        self.warnings: list[str] = printed["warnings"]

    def __repr__(self) -> str:
        return f"<Replay of {len(self.runs)} runs: median error {self.summary['median_error_share']:.1%}>"


class Calibration:
    """A fit, with the keys of `cumulo calibrate --json` as attributes. It stands wherever its file's path does."""

    def __init__(self, printed: dict[str, Any], path: Path) -> None:
        self.path = os.path.abspath(path)
        self.parameters: dict[str, float] = printed["parameters"]
        self.objective: float = printed["objective"]
        self.runs: int = printed["runs"]
        self.groups: int = printed["groups"]
        self.evaluations: int = printed["evaluations"]
        self.fitted: dict[str, float] = printed["fitted"]
        self.cross_validated: dict[str, float] | None = printed.get("cross_validated")
        self.interval_factor: float | None = printed.get("interval_factor")
        self.unidentified: list[str] = printed["unidentified"]
        self.warnings: list[str] = printed["warnings"]

    def __fspath__(self) -> str:
        return self.path

    def __repr__(self) -> str:
        return f"<Calibration on {self.runs} runs: {self.parameters}>"


def _runs(
    files: Path | Iterable[Path], platform: "ScenarioLike | None", graph: Path | None, size_unit: str | None
) -> "tuple[list[Path], _native.Source | None, Path | None, str | None]":
    paths: list[Path] = [files] if isinstance(files, str | os.PathLike) else list(files)
    return paths, None if platform is None else as_scenario(platform)._source, graph, size_unit


def replay(
    files: Path | Iterable[Path],
    calibration: Path | None = None,
    *,
    platform: "ScenarioLike | None" = None,
    graph: Path | None = None,
    size_unit: str | None = None,
    out: Path | None = None,
) -> Replay:
    """Simulates each recorded run on its own machines, or on those of the scenario `platform`."""
    found = Replay(json.loads(_native.replay(_runs(files, platform, graph, size_unit), calibration, out)))
    warn(found.warnings)
    return found


def calibrate(
    files: Path | Iterable[Path],
    out: Path,
    *,
    platform: "ScenarioLike | None" = None,
    graph: Path | None = None,
    size_unit: str | None = None,
    evaluations: int = 500,
    jobs: int | None = None,
) -> Calibration:
    """Fits `overhead`, `dispatch` and `bandwidth` to recorded runs, and writes them to the file `out`."""
    evaluations = whole("evaluations", evaluations, 1, 2**32)
    jobs = None if jobs is None else whole("jobs", jobs, 1, MAX_JOBS)
    printed = _native.calibrate(_runs(files, platform, graph, size_unit), out, evaluations, jobs)
    found = Calibration(json.loads(printed), out)
    warn(found.warnings)
    return found
