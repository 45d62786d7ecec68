"""The index at scale: memory for 10 million records, and how a point query's work grows with them."""

import sys
from pathlib import Path

from measure import ROOT, Measurement, Report, binary_argument, measure


def run(binary: Path, records: int, distribution: str) -> Measurement:
    """Point queries on two-attribute records that 1,000 workers hold."""
    settings = {
        "platform.datacenters.dc.vms.node.count": 1000,
        "index.records.generate.count": records,
        "index.records.generate.distribution": distribution,
        "index.records.generate.clusters": 3000,
        "index.queries.generate.count": 500,
        "index.queries.generate.selectivity": 0,
    }
    options = [f"--set={path}={value}" for path, value in settings.items()]
    return measure([binary, "run", ROOT / "scenarios/index.yaml", "--json", *options])


def main() -> int:
    """Prints each figure beside its target."""
    binary, report = binary_argument(), Report()
    for distribution in ("uniform", "clustered"):
        small, large = (run(binary, records, distribution) for records in (10**6, 10**7))
        few, many = (each.metrics["index.entries_visited_mean"] for each in (small, large))
        report.at_most(f"{distribution}, 10 million records: peak memory", large.peak_mib, 1024, "MiB")
        report.figure(f"{distribution}, 10 million records: CPU time", large.cpu_s, "s")
        report.figure(f"{distribution}, 1 million: entries a point query", few)
        report.figure(f"{distribution}, 10 million: entries a point query", many)
        report.at_most(f"{distribution}: entries, 10 million over 1 million", many / few, 2, "x")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
