"""Pivots the CSV files of a sweep into Markdown tables. Every interval is the sweep's own."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Row = dict[str, str]
Key = tuple[str, ...]
Cell = Callable[[list[Row]], str]


def read(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@dataclass(frozen=True)
class Table:
    """The rows of `source`.csv that match `where`, grouped by their values in `rows` and `columns`.

    `cells` turns each group into text. With several, each column is repeated under each of their titles.
    """

    caption: str
    source: str
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Cell | Mapping[str, Cell]
    where: Mapping[str, str] = field(default_factory=dict)

    def markdown(self, sweep: Path) -> str:
        groups: dict[tuple[Key, Key], list[Row]] = defaultdict(list)
        for row in in_order_of_runs(read(sweep / f"{self.source}.csv"), sweep):
            if all(row[name] == value for name, value in self.where.items()):
                groups[values(row, self.rows), values(row, self.columns)].append(row)
        if not groups:
            raise ValueError(f"{sweep}: no row for the table '{self.caption}'")

        cells = self.cells if isinstance(self.cells, Mapping) else {"": self.cells}
        column_keys = dict.fromkeys(column_key for _, column_key in groups)
        columns = [(key, title) for key in column_keys for title in cells]
        header = [name.split(".")[-1] for name in self.rows]
        header += [", ".join(filter(None, [*key, title])) for key, title in columns]
        lines = [header, ["---"] * len(header)]
        for row_key in nested_order([row_key for row_key, _ in groups]):
            line = list(row_key)
            for column_key, title in columns:
                group = groups.get((row_key, column_key))
                line.append(cells[title](group) if group else "")
            lines.append(line)
        return f"{self.caption}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def in_order_of_runs(table: list[Row], sweep: Path) -> list[Row]:
    """A goal ranks the rows of summary.csv, and a page lists them as the experiment does."""
    if not table or "lost_share" not in table[0]:
        return table
    axes = list(table[0])[: list(table[0]).index("metric")]
    variants = dict.fromkeys(values(run, axes) for run in read(sweep / "runs.csv"))
    place = {variant: position for position, variant in enumerate(variants)}
    return sorted(table, key=lambda row: place[values(row, axes)])


def values(row: Row, names: Sequence[str]) -> Key:
    return tuple(row[name] for name in names)


def nested_order(keys: list[Key]) -> list[Key]:
    """The distinct keys, sorted from left to right, each part by where its value first appears."""
    parts = list(zip(*keys, strict=True))
    return sorted(
        set(keys), key=lambda key: [part.index(value) for part, value in zip(parts, key, strict=True)]
    )


def quantity(metric: str, value: float, error: float = 0) -> str:
    """At least three significant digits, in the unit that ends the metric's name."""
    scale, template = 1.0, "{}"
    if metric.endswith("_usd"):
        template = "${}"
    elif metric.endswith("_share"):
        scale, template = 0.01, "{}%"
    elif metric.endswith("_bytes"):
        units = [(1e9, "{} GB"), (1e6, "{} MB"), (1e3, "{} kB")]
        scale, template = next((unit for unit in units if value >= unit[0]), (1.0, "{} B"))
    elif metric.endswith("_j"):
        scale, template = 3.6e6, "{} kWh"
    elif metric.endswith("_per_s"):
        template = "{}/s"
    elif metric.endswith("_s"):
        scale, template = (0.001, "{} ms") if value < 1 else (1.0, "{} s")
    if value == 0:
        return "0"
    decimals = 3 if metric.endswith("_ratio") else max(0, 2 - math.floor(math.log10(abs(value / scale))))
    text = f"{value / scale:,.{decimals}f}"
    if round(error / scale, decimals) > 0:
        text += f" ± {error / scale:,.{decimals}f}"
    return template.format(text)


def mean(group: list[Row]) -> str:
    """Of summary.csv: a variant's mean, with the share of lost queries that it leaves out."""
    (row,) = group
    if not row["mean"]:
        return "no verdict"
    value = float(row["mean"])
    text = quantity(row["metric"], value, float(row["ci_high"] or value) - value)
    if float(row["lost_share"] or 0) > 0:
        text += f" ({quantity('lost_share', float(row['lost_share']))} lost)"
    return text


def estimate(column: str, interval: str | None, style: str, unit: str = "") -> Cell:
    """A column's value, with the bounds in the columns `interval`_low and `interval`_high."""

    def cell(group: list[Row]) -> str:
        (row,) = group
        if not row[column]:
            return "no verdict"
        text = f"{float(row[column]):{style}}{unit}"
        if interval and row[f"{interval}_low"] != row[f"{interval}_high"]:
            low = float(row[f"{interval}_low"])
            high = float(row[f"{interval}_high"])
            text += f" ({low:{style}} to {high:{style}})"
        return text

    return cell


def percent_range(column: str) -> Cell:
    """The least and the greatest of a column of percentages."""

    def cell(group: list[Row]) -> str:
        numbers = [float(row[column]) for row in group]
        return f"{min(numbers):+z.1f}% to {max(numbers):+z.1f}%"

    return cell


def verbatim(column: str) -> Cell:
    """A column on which the whole group agrees."""

    def cell(group: list[Row]) -> str:
        (text,) = {row[column] for row in group}
        return text

    return cell


def run_mean(metric: str) -> Cell:
    """Of runs.csv: a metric's mean over all runs, those with unfinished work included."""
    return lambda group: quantity(metric, math.fsum(float(row[metric]) for row in group) / len(group))


def unfinished_runs(group: list[Row]) -> str:
    """Of runs.csv."""
    return f"{sum(row['status'] == 'unfinished' for row in group)} of {len(group)}"


def speedup(group: list[Row]) -> str:
    """Of comparison.csv: the baseline's mean over the variant's."""
    (row,) = group
    return quantity("", float(row["baseline_mean"]) / float(row["mean"]))
