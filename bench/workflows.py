"""Workflow files for the benchmarks, made once and kept under target/.

They are written by a process of their own (this file, run as a script), so that the memory that takes is
not counted in the peak of the commands measured afterwards.
"""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import ROOT

CACHE = ROOT / "target" / "bench"
MASK = 2**64 - 1


class SplitMix64:
    """Integers alone are drawn, so a file is the same under every Python."""

    def __init__(self, seed: int) -> None:
        self.state = seed

    def between(self, low: int, high: int) -> int:
        self.state = z = (self.state + 0x9E3779B97F4A7C15) & MASK
        z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK
        return low + (z ^ (z >> 31)) % (high - low + 1)


@dataclass(frozen=True, slots=True)
class Task:
    """It writes one file, and reads its parents' files or else an initial one."""

    runtime_s: float
    parents: list[int]
    initial_bytes: int
    output_bytes: int


def draw_tasks(shape: str, count: int, width: int) -> Iterator[Task]:
    """Run times are uniform in 10 to 100 s and sizes in 1 to 100 MB. A layered task has 1 to 5 parents."""
    random = SplitMix64(1)

    def layered(number: int) -> list[int]:
        layer = number // width
        wanted = min(random.between(1, 5), width) if layer else 0
        parents: set[int] = set()
        while len(parents) < wanted:
            parents.add((layer - 1) * width + random.between(0, width - 1))
        return sorted(parents)

    shapes: dict[str, Callable[[int], list[int]]] = {
        "layered": layered,
        "fan-in": lambda number: list(range(number)) if number == count - 1 else [],
        "fan-out": lambda number: [0] if number else [],
        "chain": lambda number: [number - 1] if number else [],
    }
    for number in range(count):
        runtime_s = random.between(10_000, 100_000) / 1000
        parents = shapes[shape](number)
        initial_bytes = 0 if parents else random.between(10**6, 10**8)
        yield Task(runtime_s, parents, initial_bytes, random.between(10**6, 10**8))


def wfformat(shape: str, count: int, width: int) -> str:
    """A generated workflow as WfFormat 1.5."""
    tasks = list(draw_tasks(shape, count, width))
    children: list[list[str]] = [[] for _ in tasks]
    specified, executed, files = [], [], []
    for number, task in enumerate(tasks):
        for parent in task.parents:
            children[parent].append(f"t{number}")
        if not task.parents:
            files.append({"id": f"in{number}", "sizeInBytes": task.initial_bytes})
        files.append({"id": f"f{number}", "sizeInBytes": task.output_bytes})
        executed.append({"id": f"t{number}", "runtimeInSeconds": task.runtime_s})
        specified.append(
            {
                "name": f"layer{number // width}",
                "id": f"t{number}",
                "parents": [f"t{parent}" for parent in task.parents],
                "children": children[number],
                "inputFiles": [f"f{parent}" for parent in task.parents] or [f"in{number}"],
                "outputFiles": [f"f{number}"],
            }
        )
    workflow = {"specification": {"tasks": specified, "files": files}, "execution": {"tasks": executed}}
    return json.dumps({"name": shape, "schemaVersion": "1.5", "workflow": workflow}, separators=(",", ":"))


def edge_list(path: Path) -> str:
    """A WfFormat 1.5 file as simgrid_driver.cpp reads it: run times, then `writer reader bytes` lines."""
    workflow = json.loads(path.read_text())["workflow"]
    tasks = workflow["specification"]["tasks"]
    sizes = {file["id"]: file["sizeInBytes"] for file in workflow["specification"]["files"]}
    runtimes = {task["id"]: task["runtimeInSeconds"] for task in workflow["execution"]["tasks"]}
    numbers = {task["id"]: number for number, task in enumerate(tasks)}
    writers = {file: number for number, task in enumerate(tasks) for file in task["outputFiles"]}
    edges = []
    for number, task in enumerate(tasks):
        reads = [(writers.get(file, -1), sizes[file]) for file in dict.fromkeys(task["inputFiles"])]
        without_data = {numbers[parent] for parent in task["parents"]} - {writer for writer, _ in reads}
        edges += [f"{writer} {number} {size}" for writer, size in reads]
        edges += [f"{parent} {number} 0" for parent in sorted(without_data)]
    return "\n".join(
        [f"{len(tasks)} {len(edges)}", *(str(runtimes[task["id"]]) for task in tasks), *edges, ""]
    )


def cached(name: str, command: Callable[[Path], list[str | Path]], source: Path) -> Path:
    """The file that `command` writes to the path it is given, made again if `source` is newer."""
    path = CACHE / name
    if not path.exists() or path.stat().st_mtime < source.stat().st_mtime:
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = CACHE / f"{name}.partial"
        subprocess.run(command(partial), check=True)
        partial.replace(path)
    return path


def generated(shape: str, count: int, width: int | None = None) -> Path:
    """A WfFormat file of this shape. Layers are by default four times the root of `count` wide."""
    arguments = [shape, str(count), str(width or math.isqrt(16 * count))]
    name = "-".join(arguments) + ".json"
    return cached(name, lambda to: [sys.executable, __file__, to, *arguments], Path(__file__))


def edges_of(workflow: Path) -> Path:
    """The edge list of a WfFormat file."""
    return cached(f"{workflow.stem}.edges", lambda to: [sys.executable, __file__, to, workflow], workflow)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [output, original]:
            Path(output).write_text(edge_list(Path(original)))
        case [output, kind, size, layer_width]:
            Path(output).write_text(wfformat(kind, int(size), int(layer_width)))
        case _:
            sys.exit(f"usage: {sys.argv[0]} OUTPUT (WFFORMAT-FILE | SHAPE TASKS WIDTH)")
