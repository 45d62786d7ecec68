"""Many runs, and what they show."""

import csv
import html
import pathlib
import tempfile
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from . import _native
from ._encoding import Encoder, described
from ._errors import warn, whole
from ._scenario import Path, ScenarioLike, as_scenario
from ._table import Table, first_chart, html_list

MAX_JOBS = 4096
TEXT_COLUMNS = {"status", "cause", "warnings", "metric", "baseline", "variant", "verdict", "note"}
FORMULA_STARTS = ("=", "+", "-", "@")


class Sweep:
    """The tables `runs`, `summary`, `comparison` and `across`, the `findings`, and whether every run was `ok`."""

    def __init__(self, published: tuple[str, list[str], list[str], bool, list[str]], folder: Path) -> None:
        self._title, self.findings, self.warnings, self.ok, axes = published
        path = pathlib.Path(folder)
        self.runs = _read_table(path / "runs.csv", axes)
        self.summary = _read_table(path / "summary.csv", axes)
        self.comparison = _read_table(path / "comparison.csv", axes)
        self.across = _read_table(path / "across.csv", axes)
        self.goal = _read_table(path / "goal.csv", axes)
        self._chart = first_chart((path / "report.html").read_text(encoding="utf-8"))

    @classmethod
    def load(cls, dir: Path) -> "Sweep":
        """Reads the runs that `sweep` or the command has stored in a folder, and changes nothing there."""
        with tempfile.TemporaryDirectory() as scratch:
            study = cls(_native.load_sweep(dir, scratch), scratch)
        warn(study.warnings)
        return study

    def __repr__(self) -> str:
        return f"<Sweep of {self._title}: {len(self.runs)} runs{'' if self.ok else ', not all ok'}>"

    def _repr_html_(self) -> str:
        heading = f"<p><b>{html.escape(self._title)}</b>: {len(self.runs)} runs</p>"
        return heading + html_list([*self.findings, *self.warnings]) + self._chart


def _unguarded(text: str) -> str:
    """Takes off the quote that keeps a spreadsheet from reading text as a formula."""
    is_guarded = text.startswith("'") and (
        text[1:2] in ("\t", "\r") or text[1:].lstrip().startswith(FORMULA_STARTS)
    )
    return text[1:] if is_guarded else text


def _column(name: str, cells: Collection[str], axes: list[str]) -> Any:
    if name == "seed":
        return np.array(
            [int(cell) for cell in cells],
            dtype=np.int64 if all(len(cell) < 19 for cell in cells) else np.uint64,
        )
    if name in axes and all(cell.isdecimal() and len(cell) < 19 and str(int(cell)) == cell for cell in cells):
        return np.array([int(cell) for cell in cells], dtype=np.int64)
    if name not in TEXT_COLUMNS:
        try:
            return np.array([float(cell or "nan") for cell in cells], dtype=np.float64)
        except ValueError:
            pass
    return [_unguarded(cell) for cell in cells]


def _read_table(path: pathlib.Path, axes: list[str]) -> Table:
    if not path.exists():
        return Table({})
    with path.open(encoding="utf-8", newline="") as file:
        heading, *rows = csv.reader(file)
    names = [_unguarded(name) for name in heading]
    return Table(
        {name: _column(name, [row[position] for row in rows], axes) for position, name in enumerate(names)}
    )


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Any] | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    replications: int = 1,
    compare: Mapping[str, Any] | None = None,
    goal: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    out: Path | None = None,
) -> Sweep:
    """Runs every combination of the values in `vary`, each with the same seeds.

    The arguments are the keys of an experiment file, and an axis may be any iterable. With `out` it stores, resumes
    and reports as the command does. Each run gets a deep copy of a Python policy, and such a run is never reused.
    """
    base = as_scenario(scenario)
    encoder = Encoder(base._policies)
    keys = {"set": set, "vary": vary, "replications": replications, "compare": compare, "goal": goal}
    experiment = encoder.encode(
        {"scenario": base._origin[0], **{key: value for key, value in keys.items() if value is not None}}
    )
    jobs = None if jobs is None else whole("jobs", jobs, 1, MAX_JOBS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = scratch if out is None else out
        study = Sweep(
            _native.sweep(base._source, experiment, described(encoder.policies), folder, jobs), folder
        )
    warn(study.warnings)
    return study
