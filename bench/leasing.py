"""The schedulers that lease VMs, each beside the plainest scheduler of its kind. Times are whole-process CPU seconds."""

import json
import sys
from pathlib import Path

from measure import ROOT, Command, Report, binary_argument, race

SHAPES = ["montage", "cybershake", "epigenomics", "ligo", "sipht"]
VMS = "platform.datacenters.region.vms.vm.count"


def run(binary: Path, scenario: str, scheduler: str, settings: dict[str, object]) -> Command:
    changes = {"policies.scheduler": scheduler} | settings
    overrides = [word for path, value in changes.items() for word in ("--set", f"{path}={json.dumps(value)}")]
    return [binary, "run", ROOT / "scenarios" / scenario, "--json", *overrides]


def planners(report: Report, binary: Path) -> None:
    for shape in SHAPES:
        settings: dict[str, object] = {"workflows.job.generate": {"shape": shape, "tasks": 1000}, VMS: 200}
        commands = [run(binary, "deadline.yaml", name, settings) for name in ("heft", "ic-pcp", "prolis")]
        heft, ic_pcp, prolis = race(*commands, runs=5)
        report.figure(f"{shape}, 1,000 tasks: heft", 1000 * heft.cpu_s, "ms")
        report.at_most(f"{shape}, 1,000 tasks: ic-pcp over heft", ic_pcp.cpu_s / heft.cpu_s, 10, "x")
        report.at_most(f"{shape}, 1,000 tasks: prolis over heft", prolis.cpu_s / heft.cpu_s, 10, "x")


def stream(report: Report, binary: Path) -> None:
    settings: dict[str, object] = {}
    for name, count in [("ligo", 3334), ("sipht", 3333), ("montage", 3333)]:
        settings |= {f"workflows.{name}.duration": None, f"workflows.{name}.count": count}
    fifo, epsm = race(*(run(binary, "workflow-service.yaml", name, settings) for name in ("fifo", "epsm")))
    if epsm.metrics["workflows_completed"] != 10_000:
        sys.exit(f"epsm completed {epsm.metrics['workflows_completed']} workflows")
    report.figure("10,000 workflows: fifo", fifo.cpu_s, "s")
    report.at_most("10,000 workflows: epsm over fifo", epsm.cpu_s / fifo.cpu_s, 3, "x")


def main() -> int:
    binary = binary_argument()
    report = Report()
    planners(report, binary)
    stream(report, binary)
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
