"""How the job schedulers' time grows, and the FB-2009 day of SWIM on 600 VMs: its memory, bytes and CPU time."""

import json
import sys
import tempfile
from pathlib import Path

from measure import ROOT, Command, Report, binary_argument, measure, race
from simgrid import deep_heft_seconds

TRACE = ROOT.parent / "shared/data/traces/FB-2009_samples_24_times_1hr_0.tsv"


def batch(scheduler: str, jobs: int, vms: int, size: list[str], replication: int) -> str:
    """Jobs that are all submitted at once, on four racks."""
    racks = [
        {"name": f"rack{rack}", "count": vms // 4, "cores": 2, "bandwidth": "1 Gbps"} for rack in range(4)
    ]
    series = {"name": "job", "count": jobs, "every": "0 s", "input": {"uniform": size}}
    return json.dumps(
        {
            "platform": {"datacenters": [{"name": "dc", "vms": racks}]},
            "mapreduce": {"jobs": [series], "replication": replication},
            "policies": {"job_scheduler": scheduler},
        }
    )


def check_growth(binary: Path, report: Report) -> None:
    """Under `delay`, most waiting jobs decline a slot if VMs are many, or if maps are short and replicas few."""
    for scheduler in ("fifo", "fair", "delay"):
        shapes = {
            "jobs": [batch(scheduler, 4000 * times, 100, ["0.1 MB", "1 MB"], 1) for times in (1, 10)],
            "jobs and VMs": [
                batch(scheduler, 2000 * times, 200 * times, ["10 MB", "200 MB"], 3) for times in (1, 10)
            ],
        }
        for name, scenarios in shapes.items():
            with tempfile.TemporaryDirectory() as folder:
                files = [Path(folder, "small.yaml"), Path(folder, "large.yaml")]
                for file, text in zip(files, scenarios, strict=True):
                    file.write_text(text)
                commands: list[Command] = [[binary, "run", file, "--json"] for file in files]
                small, large = race(*commands)
            report.at_most(f"{scheduler}: time for ten times the {name}", large.cpu_s / small.cpu_s, 20, "x")


def scenario() -> str:
    """Fifteen racks of forty VMs, with the defaults for everything else."""
    racks = [{"name": f"rack{rack}", "count": 40, "cores": 4, "bandwidth": "1 Gbps"} for rack in range(15)]
    return json.dumps(
        {"platform": {"datacenters": [{"name": "dc", "vms": racks}]}, "mapreduce": {"trace": str(TRACE)}}
    )


def trace_totals() -> dict[str, int]:
    """What the run's metrics must come to, added up from the trace itself."""
    rows = [line.split("\t") for line in TRACE.read_text().splitlines()]
    columns = {"input_bytes": 3, "shuffle_bytes": 4, "output_bytes": 5}
    return {"jobs_completed": len(rows)} | {
        name: sum(int(row[at]) for row in rows) for name, at in columns.items()
    }


def main() -> int:
    """Prints each figure beside its target."""
    binary, report = binary_argument(), Report()
    check_growth(binary, report)
    if not TRACE.is_file():
        print(f"skipped: {TRACE} is not here")
        return report.exit_code()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "fb-2009.yaml"
        file.write_text(scenario())
        day = measure([binary, "run", file, "--json"])
    for name, total in trace_totals().items():
        report.at_most(f"FB-2009: {name} off the trace's", abs(day.metrics[f"mapreduce.{name}"] - total), 0)
    report.figure("FB-2009: events", day.metrics["events"])
    report.at_most("FB-2009: peak memory", day.peak_mib, 2048, "MiB")
    report.figure("FB-2009: CPU time", day.cpu_s, "s")
    report.at_most("FB-2009: CPU time over SimGrid's for deep-heft", day.cpu_s / deep_heft_seconds(), 40, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
