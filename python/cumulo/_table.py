"""Tables of results, and how notebooks show them."""

import html
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas
    import polars

MAX_ROWS_SHOWN = 10


class Table:
    """Columns by name, each a read-only numpy array. An empty number is NaN, and text is `str` objects."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self._columns: dict[str, NDArray[Any]] = {}
        for name, values in columns.items():
            array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
            array.flags.writeable = False
            self._columns[name] = array

    @property
    def columns(self) -> list[str]:
        """The columns' names, in order."""
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            raise KeyError(f"there is no column {column!r}; choose from {', '.join(self._columns)}")
        return self._columns[column]

    def __contains__(self, column: object) -> bool:
        return column in self._columns

    def rows(self) -> list[dict[str, Any]]:
        """Each row as a dict of Python's own values."""
        columns = [array.tolist() for array in self._columns.values()]
        return [dict(zip(self._columns, row, strict=True)) for row in zip(*columns, strict=True)]

    def to_pandas(self) -> "pandas.DataFrame":
        """A copy as a pandas data frame."""
        import pandas

        return pandas.DataFrame(self._columns, copy=True)

    def to_polars(self) -> "polars.DataFrame":
        """A copy as a polars data frame, in which an empty number is null."""
        import polars

        def series(name: str, array: NDArray[Any]) -> polars.Series:
            if array.dtype == object:
                return polars.Series(name, array.tolist(), dtype=polars.String)
            return polars.Series(name, array.copy(), nan_to_null=True)

        return polars.DataFrame([series(name, array) for name, array in self._columns.items()])

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._columns,)

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows and {len(self._columns)} columns>"

    def _repr_html_(self) -> str:
        first = zip(*(array[:MAX_ROWS_SHOWN].tolist() for array in self._columns.values()), strict=True)
        return html_table(first, heading=self._columns) + f"<p>{len(self)} rows</p>"


def html_table(rows: Iterable[Iterable[object]], heading: Iterable[str] = ()) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + row("th", heading) + "".join(row("td", cells) for cells in rows) + "</table>"


def html_list(lines: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{html.escape(line)}</li>" for line in lines) + "</ul>"


def first_chart(page: str) -> str:
    """The first chart of a report's page, in which the user's text is escaped already."""
    chart = re.search(r"<svg\b.*?</svg>", page, re.DOTALL)
    return chart[0] if chart else ""
