"""One run, and its results."""

import functools
import html
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._errors import CumuloError, checked_seed, warn
from ._scenario import Path, ScenarioLike, as_scenario
from ._table import Table, first_chart, html_list, html_table


class Result:
    """What a run gave: `metrics`, `warnings`, `unfinished` (each piece of work with its reason), and its `seed`."""

    def __init__(self, finished: _native.Finished, detailed: Callable[[], _native.Finished] | None) -> None:
        self.metrics: dict[str, float] = finished.metrics()
        self.warnings: list[str] = finished.warnings()
        self.unfinished: list[str] = finished.unfinished()
        self.seed: int = finished.seed
        self._name = finished.name()
        self._summary = finished.summary()
        self._inputs = finished.inputs()
        self._detailed = detailed and functools.cache(detailed)

    @property
    def ok(self) -> bool:
        """Whether all work was finished."""
        return not self.unfinished

    @functools.cached_property
    def tables(self) -> dict[str, Table]:
        """The tables that `--out` writes, by their files' stems. There are none after `tables=False`."""
        found = self._detailed().tables() if self._detailed else {}
        return {name: Table(columns) for name, columns in found.items()}

    @functools.cached_property
    def _files(self) -> list[tuple[str, bytes]]:
        return self._detailed().files() if self._detailed else []

    @functools.cached_property
    def _chart(self) -> str:
        return first_chart(self._detailed().page()) if self._detailed else ""

    def save(self, dir: Path) -> None:
        """Writes `result.json`, the tables, `report.html` and `trace.json`, as `--out` does."""
        if not self._files:
            raise CumuloError("only a run that has ended, and was made with `tables=True`, can be saved")
        warn(_native.save_run(dir, self._files, self._inputs))

    def __getstate__(self) -> dict[str, Any]:
        return {
            **vars(self),
            "tables": self.tables,
            "_files": self._files,
            "_chart": self._chart,
            "_detailed": None,
        }

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={self.metrics[name]:.6g}" for name in ("makespan_s", "cost_usd"))
        return f"<Result of {self._name}, seed {self.seed}: {figures}{'' if self.ok else ', unfinished'}>"

    def _repr_html_(self) -> str:
        heading = f"<p><b>{html.escape(self._name)}</b> (seed {self.seed})</p>"
        cautions = [*self.warnings, *(f"unfinished: {reason}" for reason in self.unfinished[:10])]
        return heading + html_table(self._summary) + html_list(cautions) + self._chart


def run(
    scenario: ScenarioLike,
    *,
    set: Mapping[str, Any] | None = None,
    seed: int | None = None,
    audit: bool = False,
    tables: bool = True,
) -> Result:
    """Simulates a scenario once, with the changes in `set`.

    A Python policy is used as it is, so its state can be read afterwards. `audit` checks the run against the model's
    rules. Without `tables`, memory stays flat. Unfinished work raises nothing: see `Result.ok`.
    """
    prepared = as_scenario(scenario, set)._prepare(copies=False)
    finished = prepared.run(checked_seed(seed), bool(audit), bool(tables))
    result = Result(finished, (lambda: finished) if tables else None)
    warn(result.warnings)
    return result
