"""What a fit costs beside the simulation of its runs, and how the readers of records grow with their files."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from measure import Report, binary_argument, measure, race

SIZES = [200, 400, 800]
REPLICATIONS = 300


def recorded(tasks: int) -> str:
    """A run in layers of 20 tasks, each of which reads two files of the layer before."""
    inputs = [[f"f{task - 20}", f"f{task - 20 ^ 1}"] if task >= 20 else ["raw"] for task in range(tasks)]
    specification = {
        "tasks": [
            {"id": f"t{at}", "inputFiles": own, "outputFiles": [f"f{at}"]} for at, own in enumerate(inputs)
        ],
        "files": [{"id": f"f{task}", "sizeInBytes": 10**6 * (1 + task % 90)} for task in range(tasks)],
    }
    execution = {
        "makespanInSeconds": 200 + 4 * tasks,
        "machines": [{"cpu": {"coreCount": 8}}] * 2,
        "tasks": [{"id": f"t{task}", "runtimeInSeconds": 1 + task % 17} for task in range(tasks)],
    }
    return json.dumps({"workflow": {"specification": specification, "execution": execution}})


def said(command: list[str | Path], pattern: str) -> tuple[float, float]:
    """A number from a command's standard error, and the command's CPU time."""
    before = os.times()
    errors = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600).stderr
    after = os.times()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return float(re.findall(pattern, errors)[0]), cpu_s


def fit(binary: Path, folder: Path, report: Report) -> None:
    """The fit reads pipes, which give their text once: a second reading would wait until the time-out."""
    files = [folder / f"run{size}.json" for size in SIZES]
    pipes = [folder / f"pipe{size}.json" for size in SIZES]
    for size, file, pipe in zip(SIZES, files, pipes, strict=True):
        file.write_text(recorded(size))
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_text, args=[recorded(size)], daemon=True).start()
    points, cpu_s = said(
        [binary, "calibrate", *pipes, "--out", folder / "fit.yaml", "-j", "1"], r"(\d+) points\n"
    )
    report.figure("a fit that reads each file once", points, "points", f"in {cpu_s:.1f} s")

    measure([binary, "replay", *files, "--calibration", folder / "fit.yaml", "--out", folder / "replay"])
    simulation_s = 0.0
    for file in files:
        experiment = folder / "experiment.yaml"
        experiment.write_text(f"scenario: replay/{file.stem}.yaml\nreplications: {REPLICATIONS}\n")
        sweep: list[str | Path] = [binary, "sweep", experiment, "--out", folder / file.stem, "-j", "1"]
        simulation_s += said(sweep, r"([\d.]+) s of simulation")[0] / REPLICATIONS
    report.at_most(
        "one evaluation over the simulation of its runs", cpu_s / points / simulation_s, 1.5, "times"
    )


def nextflow(folder: Path, tasks: int) -> Path:
    """Samples that each pass through four processes."""
    nodes = [f"v{step}([P{step}])" for step in range(4)] + [f"v{step} --> v{step + 1}" for step in range(3)]
    (folder / "dag.mmd").write_text("\n".join(["flowchart TB", *nodes]))
    with (folder / "trace.txt").open("w") as file:
        file.write("task_id\tname\tstatus\tsubmit\tduration\trealtime\n")
        file.writelines(
            f"{at}\tP{at % 4} (s{at // 4})\tCOMPLETED\t{at * 2000}\t2s\t1s\n" for at in range(tasks)
        )
    return folder / "trace.txt"


def slurm(folder: Path, tasks: int) -> Path:
    """Jobs with a step each."""
    with (folder / "jobs.txt").open("w") as file:
        file.write("JobID|Submit|Start|Elapsed|NCPUS\n")
        file.writelines(
            f"{at}{step}|{at}|{at + 5}|10:00|4\n" for at in range(tasks) for step in ("", ".batch")
        )
    return folder / "jobs.txt"


def snakemake(folder: Path, tasks: int) -> Path:
    """A job for each sample, and one that gathers them."""
    (folder / "benchmarks").mkdir()
    with (folder / "dag.dot").open("w") as file:
        file.write('digraph snakemake_dag { all[label = "all"]\n')
        file.writelines(f'{at}[label = "align\\nsample: {at}"]; {at} -> all\n' for at in range(tasks))
        file.write("}")
    for at in range(tasks):
        text = f"s\th:m:s\trule_name\twildcards\tthreads\n1\t0:00:01\talign\t{{'sample': '{at}'}}\t1\n"
        (folder / "benchmarks" / f"{at}.tsv").write_text(text)
    return folder / "benchmarks"


def growth(binary: Path, write: Callable[[Path, int], Path], tasks: int, report: Report) -> None:
    """Reads a record, and one of a tenth of its size."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        paths = [write(Path(one), tasks // 10), write(Path(other), tasks)]
        small, large = race([binary, "inspect", paths[0]], [binary, "inspect", paths[1]])
    name = f"{write.__name__}, {tasks:,} tasks"
    report.figure(name, large.cpu_s, "s", f"{large.peak_mib:.0f} MiB")
    report.at_most(f"{name}: time over a tenth's", large.cpu_s / small.cpu_s, 20, "times")
    report.at_most(f"{name}: memory over a tenth's", large.peak_mib / small.peak_mib, 12, "times")


def main() -> int:
    """Runs both parts."""
    binary = binary_argument()
    report = Report()
    growth(binary, nextflow, 500_000, report)
    growth(binary, slurm, 500_000, report)
    growth(binary, snakemake, 50_000, report)
    with tempfile.TemporaryDirectory() as scratch:
        fit(binary, Path(scratch), report)
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
