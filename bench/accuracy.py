"""The table of docs/accuracy.md: each family's larger runs, predicted from its smaller ones.

usage: accuracy.py PATH-TO-CUMULO FOLDER...

Each folder holds one family of WfInstances, as NAME-001.json, NAME-002.json and so on, plain or gzipped.
"""

import itertools
import json
import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measure import measure

Array = NDArray[np.float64]
FEATURES = ["tasks", "critical_path_s", "data_bytes"]


def regression(features: Array, makespans: Array) -> Array:
    """Weights of at least 0 for a constant and each feature, with the least squared relative error."""
    scaled = features / makespans[:, None]
    fits = []
    for picks in itertools.product([0, 1], repeat=features.shape[1]):
        weights = np.linalg.lstsq(scaled * picks / scaled.max(axis=0), np.ones(len(makespans)))[0] * picks
        fits.append(weights / scaled.max(axis=0))
    best: Array = min(
        (fit for fit in fits if fit.min() >= 0), key=lambda fit: np.sum((scaled @ fit - 1) ** 2)
    )
    return best


@dataclass(frozen=True)
class Family:
    """The runs of one workflow on one cluster."""

    binary: Path
    folder: Path

    def call(self, *words: str | Path) -> dict[str, Any]:
        """What a command prints. Makeflow wrote its sizes in KB."""
        unit = ["--size-unit", "KB"] if "makeflow" in self.folder.parts else []
        printed: dict[str, Any] = json.loads(measure([self.binary, *words, "--json", *unit]).stdout)
        return printed

    def halves(self, facts: dict[Path, Any]) -> tuple[list[Path], list[Path]]:
        """The smaller half of its configurations, rounded up, and the rest. Repeats stay together."""
        repeats = defaultdict(list)
        for path in facts:
            repeats[re.sub(r"-\d+\.json.*", "", path.name)].append(path)
        ranked = sorted(
            repeats.values(), key=lambda paths: (facts[paths[0]]["tasks"], facts[paths[0]]["total_runtime_s"])
        )
        middle = (len(ranked) + 1) // 2
        return [path for paths in ranked[:middle] for path in paths], [
            path for paths in ranked[middle:] for path in paths
        ]

    def errors(self) -> tuple[dict[str, Array], Any, int]:
        """Each method's errors on the larger half, the fit, and how many of those runs its interval holds."""
        facts = {path: self.call("inspect", path) for path in sorted(self.folder.glob("*.json*"))}
        train, test = self.halves(facts)

        def features(paths: list[Path]) -> Array:
            return np.array(
                [[1, *(facts[path][key] for key in FEATURES)] for path in paths], dtype=np.float64
            )

        def simulated(runs: list[Any]) -> Array:
            return np.array([run["simulated_s"] for run in runs], dtype=np.float64)

        known, truth = (
            np.array([facts[path]["recorded_makespan_s"] for path in half]) for half in (train, test)
        )
        plain = simulated(self.call("replay", *test)["runs"])
        predictions = {
            "No calibration": plain,
            "Constant factor": plain * np.median(known / simulated(self.call("replay", *train)["runs"])),
            "Regression": features(test) @ regression(features(train), known),
        }
        with tempfile.TemporaryDirectory() as scratch:
            fit = self.call("calibrate", *train, "--out", Path(scratch, "fit.yaml"))
            runs = self.call("replay", *test, "--calibration", Path(scratch, "fit.yaml"))["runs"]
        predictions["Calibrated"] = simulated(runs)
        held = sum(run.get("low_s", 0) <= run["recorded_s"] <= run.get("high_s", 0) for run in runs)
        return {name: np.abs(values / truth - 1) for name, values in predictions.items()}, fit, held


def row(name: str, errors: dict[str, Array], held: int) -> str:
    """The median and the 90th percentile of each method."""
    cells = [f"{np.median(own):.0%} / {np.quantile(own, 0.9):.0%}" for own in errors.values()]
    return f"| {name} | {len(errors['Calibrated'])} | {' | '.join(cells)} | {held} |"


def main() -> None:
    """Prints the errors, and then the fits."""
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    results = {Path(folder).name: Family(Path(sys.argv[1]), Path(folder)).errors() for folder in sys.argv[2:]}
    methods = list(next(iter(results.values()))[0])
    print(f"| Family | Runs | {' | '.join(methods)} | In the interval |")
    for name, (errors, _, held) in results.items():
        print(row(name, errors, held))
    together = {method: np.concatenate([own[0][method] for own in results.values()]) for method in methods}
    print(row("All", together, sum(own[2] for own in results.values())))
    for name, (_, fit, _) in results.items():
        print(name, json.dumps({key: value for key, value in fit.items() if key != "warnings"}))


if __name__ == "__main__":
    main()
