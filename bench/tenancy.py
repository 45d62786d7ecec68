"""Tenants' queries: speed beside SimPy, memory over 50 million queries, and the cost of many tenants and workers."""

import json
import math
import sys
import tempfile
from pathlib import Path

from measure import ROOT, Command, Measurement, Report, binary_argument, measure, race
from tenancy_simpy import MEAN_SERVICE, RATE

SHARING_DISPATCHERS = ["least-loaded", "mtdrsm", "round-robin", "random", "power-of-two", "fair", "triage"]


def command(
    binary: Path, file: Path, vms: dict[str, object], tenant: dict[str, object], dispatcher: str
) -> Command:
    """Saves a scenario of one VM group and one entry of tenants, and returns the command that runs it."""
    scenario = {
        "platform": {"datacenters": [{"name": "dc", "vms": [{"name": "vm", **vms}]}]},
        "tenants": [{"name": "t", **tenant}],
        "policies": {"dispatcher": dispatcher},
    }
    file.write_text(json.dumps(scenario))
    return [binary, "run", file, "--json"]


def mm4(binary: Path, folder: Path, queries: int) -> Command:
    """The queue that `tenancy_simpy.py` models."""
    tenant: dict[str, object] = {
        "arrivals": {"poisson": f"{RATE}/s"},
        "duration": f"{queries / RATE} s",
        "queries": [{"name": "q", "cpu": {"exponential": f"{MEAN_SERVICE} s"}}],
    }
    return command(binary, folder / "mm4.yaml", {"count": 4}, tenant, "least-loaded")


def mm4_percentile(percent: float) -> float:
    """The latency that this share of an M/M/4 queue's queries stay within, by the Erlang C formula."""
    servers, service = 4, 1 / MEAN_SERVICE
    offered, drain = RATE / service, servers * service - RATE
    queued = offered**servers / math.factorial(servers) / (1 - offered / servers)
    waits = queued / (queued + sum(offered**k / math.factorial(k) for k in range(servers)))
    if not math.isclose(drain, service):
        sys.exit("the formula below is for a queue that drains at one server's rate")
    low, high = 0.0, 100.0
    while high - low > 1e-9:
        middle = (low + high) / 2
        beyond = math.exp(-service * middle) * (1 + waits * service * middle)
        low, high = (middle, high) if beyond > 1 - percent / 100 else (low, middle)
    return low


def nanoseconds_a_query(run: Measurement) -> float:
    """With the time to start and to print."""
    return run.cpu_s / run.metrics["queries_completed"] * 1e9


def against_simpy(binary: Path, folder: Path, report: Report) -> None:
    """The same model for the same simulated time."""
    queries = 500_000
    peer: Command = [sys.executable, ROOT / "bench/tenancy_simpy.py", str(queries / RATE)]
    ours, theirs = race(mm4(binary, folder, queries), peer)
    report.figure("M/M/4, Cumulo", nanoseconds_a_query(ours), "ns")
    report.figure("M/M/4, SimPy", nanoseconds_a_query(theirs), "ns")
    gap = abs(ours.metrics["latency_mean_s"] / theirs.metrics["latency_mean_s"] - 1)
    report.at_most("M/M/4, gap between their mean latencies", 100 * gap, 5, "%")
    report.at_least(
        "M/M/4, speed over SimPy", nanoseconds_a_query(theirs) / nanoseconds_a_query(ours), 20, "x"
    )


def long_run(binary: Path, folder: Path, report: Report) -> None:
    """Memory must not grow with the queries, and percentiles must stay true."""
    run = measure(mm4(binary, folder, 50_000_000))
    report.at_most("50 million queries, peak memory", run.peak_mib, 100, "MiB")
    for percent in (50, 95, 99):
        error = abs(run.metrics[f"latency_p{percent}_s"] / mm4_percentile(percent) - 1)
        report.at_most(f"50 million queries, p{percent} off the closed form", 100 * error, 1, "%")


def many_tenants(binary: Path, folder: Path, report: Report) -> None:
    """Two million TPC-C queries at about 70% load, on few tenants and workers and on many."""

    def sized(tenants: int, workers: int, dispatcher: str) -> Command:
        rate = 150 * workers
        vms: dict[str, object] = {"count": workers, "cores": 2, "slots": 4, "disk_bandwidth": "200 MB/s"}
        tenant: dict[str, object] = {
            "count": tenants,
            "arrivals": {"poisson": f"{rate / tenants}/s"},
            "duration": f"{2_000_000 / rate} s",
            "sla": {"latency": "100 ms"},
            "mix": "tpc-c",
        }
        return command(binary, folder / f"{dispatcher}-{tenants}.yaml", vms, tenant, dispatcher)

    for tenants, workers in [(10, 10), (10_000, 1000)]:
        ours, peer = race(sized(tenants, workers, "triage"), sized(tenants, workers, "least-loaded"))
        ratio = nanoseconds_a_query(ours) / nanoseconds_a_query(peer)
        report.at_most(f"triage over least-loaded, {tenants:,} tenants on {workers:,}", ratio, 3, "x")
    # `static` needs a worker for each tenant.
    for dispatcher, tenants in [*((name, 10_000) for name in SHARING_DISPATCHERS), ("static", 1000)]:
        few, many = race(sized(10, 10, dispatcher), sized(tenants, 1000, dispatcher))
        report.figure(f"{dispatcher}, 10 tenants on 10 workers", nanoseconds_a_query(few), "ns")
        ratio = nanoseconds_a_query(many) / nanoseconds_a_query(few)
        report.at_most(f"{dispatcher}, {tenants:,} on 1,000 over that", ratio, 4, "x")


def long_queues(binary: Path, folder: Path, report: Report) -> None:
    """Under `triage`, 400,000 queries of many sizes that arrive in small bursts, and in one."""

    def bursts(size: int) -> Command:
        tenant: dict[str, object] = {
            "count": 100,
            "arrivals": {"bursts": {"size": size, "every": f"{size} s"}},
            "duration": "4000 s",
            "sla": {"latency": "1000 s"},
            "queries": [{"name": "q", "cpu": "100 ms", "memory": {"uniform": ["0 GB", "4 GB"]}}],
        }
        vms: dict[str, object] = {"count": 10, "cores": 4, "memory": "8 GB"}
        return command(binary, folder / f"bursts-{size}.yaml", vms, tenant, "triage")

    short, long = race(bursts(4), bursts(4000))
    ratio = nanoseconds_a_query(long) / nanoseconds_a_query(short)
    report.at_most("triage, 400,000 waiting over 400", ratio, 4, "x")


def main() -> int:
    """Returns 1 if a figure misses its target."""
    binary, report = binary_argument(), Report()
    with tempfile.TemporaryDirectory() as folder:
        for part in (long_run, against_simpy, many_tenants, long_queues):
            part(binary, Path(folder), report)
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
