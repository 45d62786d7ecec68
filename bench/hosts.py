"""A PlanetLab day on 800 hosts, beside a program that knows nothing else, and at ten times the size."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import ROOT, Command, Report, binary_argument, race

SHARED = ROOT.parent / "shared"
DAY = "20110303"
DC = "platform.datacenters.dc"
POLICIES = {
    "headroom": ("headroom", ["policy=headroom"]),
    "thr, mmt": ("classic", []),
    "lr, mc": ("{classic: {detector: lr, selector: mc}}", ["detector=lr", "selector=mc"]),
}


def ten_times(folder: Path) -> list[str]:
    """The overrides for ten times the hosts and VMs. Each copy of a trace starts at another time of day."""
    larger = folder / "larger"
    larger.mkdir()
    for file in (folder / DAY).iterdir():
        values = file.read_text().split()
        for copy in range(10):
            start = copy * len(values) // 10
            (larger / f"{file.name}-{copy}").write_text("\n".join(values[start:] + values[:start]))
    changes = [f"loads.day.planetlab={larger}"]
    changes += [f"{DC}.hosts.{group}.count=4000" for group in ("g4", "g5")]
    changes += [f"{DC}.vms.{group}.count=2630" for group in ("high", "large", "small", "micro")]
    return [word for change in changes for word in ("--set", change)]


def main() -> int:
    """Prints each figure beside its target."""
    binary = binary_argument()
    report = Report()
    archive = SHARED / f"data/hosts/planetlab-{DAY}.tar.gz"
    if not archive.is_file():
        print(f"skipped: {archive} is not here")
        return 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["tar", "xzf", archive, "-C", folder], check=True)
        reference = folder / "reference"
        subprocess.run(
            ["g++", "-O2", "-std=c++17", "-o", reference, SHARED / "reference/hosts.cpp"], check=True
        )
        day: Command = [binary, "run", shutil.copy(SHARED / "data/hosts/planetlab.yaml", folder), "--json"]
        for label, (policy, settings) in POLICIES.items():
            ours, theirs = race(
                [*day, "--set", f"policies.consolidation={policy}"],
                [reference, folder / DAY, *settings],
                runs=5,
            )
            report.figure(f"a day under {label}: CPU time", ours.cpu_s, "s")
            report.at_most(f"a day under {label}: over the reference's", ours.cpu_s / theirs.cpu_s, 4, "x")
            report.at_most(f"a day under {label}: peak memory", ours.peak_mib, 100, "MiB")
        small, large = race(day, [*day, *ten_times(folder)])
    report.at_most("ten times the hosts and VMs: CPU time", large.cpu_s / small.cpu_s, 20, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
