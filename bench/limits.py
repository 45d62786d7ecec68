"""Past each stated limit, a refusal must come within seconds and within 2 GiB of address space."""

import gzip
import json
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

from measure import Report, binary_argument

CAP_BYTES = 2 * 2**30
MOST_SECONDS = 10
MILLION = 10**6
FILE_TASKS, FILE_NAMES, FILE_DEPENDENCIES = 2 * MILLION, 4 * MILLION, 16 * MILLION
VM = "platform.datacenters.dc.vms.vm"
Settings = dict[str, object]


@dataclass(frozen=True)
class Case:
    """Settings on a one-VM scenario, and the text of the file `input` that they may name."""

    name: str
    settings: Settings
    text: Iterable[str] = ()


def lines(template: str, count: int, head: str = "", tail: str = "") -> Iterator[str]:
    """`count` copies of `template`, a thousand at a time, with a number of its own for each `#`."""
    thousand = "".join(template.replace("#", f"#{low:03}") for low in range(1000))
    return chain([head], (thousand.replace("#", str(high)) for high in range(1, count // 1000 + 2)), [tail])


def scenario_cases() -> Iterator[Case]:
    """The limits of docs/scenario.md and docs/schedulers.md."""

    def generated(shape: str, tasks: int, **more: object) -> Settings:
        return {"workflows.0": {"name": "w", "generate": {"shape": shape, "tasks": tasks}, **more}}

    small = generated("chain", 20)
    yield Case("datacenters", {**small, "platform.datacenters": [{"name": f"d{n}"} for n in range(1001)]})
    yield Case("VMs", {**small, f"{VM}.count": MILLION + 1})
    yield Case("cores", {**small, f"{VM}.cores": MILLION + 1})
    yield Case("generated tasks", generated("layered", 10 * MILLION + 1))
    dense = {"workflows.0.generate.inputs": [1000, 1000]}
    yield Case("generated dependencies", {**generated("layered", MILLION), **dense})
    yield Case("tasks of all arrivals", generated("chain", 20, count=MILLION))
    yield Case("tasks of a stream", generated("chain", 1001, count=MILLION, arrivals={"every": "1 h"}))
    yield Case("arrivals", generated("chain", 1, arrivals={"poisson": "1000/s"}, duration="100 h"))
    yield Case("min-min", {**generated("fork-join", 200_000), "policies.scheduler": "min-min"})
    yield Case("refine", {**small, "policies.scheduler.refine.evaluations": 10 * MILLION + 1})
    yield Case("peft", {**generated("chain", 300_000), "policies.scheduler": "peft", "platform.datacenters.dc.vms": [
        {"name": f"v{n}", "speed": 1 + n} for n in range(1000)
    ]})  # fmt: skip


def workflow_file_cases() -> Iterator[Case]:
    """The limits of docs/workflows.md, in each format."""
    file: Settings = {"workflows.0": {"name": "w", "file": "input", "default_runtime": "1 s"}}
    tasks, task = '{"workflow": {"specification": {"tasks": [', '{"id": "t", "parents": ['
    yield Case("gzip file", {"workflows.0": {"name": "w", "file": "input.gz"}}, repeat(" " * MILLION, 1001))
    yield Case("WfFormat nesting", file, ['{"a": ' * MILLION])
    yield Case("WfFormat tasks", file, lines('{"id": "task#", "outputFiles": ["file#"]},', FILE_TASKS, tasks))
    padded = (
        '{"id": "task#", "outputFiles": ["a#", "b#"], "parents": ["task#"], "name": "' + "n" * 380 + '"},'
    )
    yield Case("WfFormat tasks in nearly 1 GB", file, lines(padded, FILE_TASKS, tasks))
    yield Case("WfFormat 1.2 tasks", file, lines('{"name": "task#"},', FILE_TASKS, '{"workflow": {"jobs": ['))
    yield Case("WfFormat files", file, lines('"file#",', FILE_NAMES, tasks + '{"id": "t", "inputFiles": ['))
    yield Case("WfFormat dependencies", file, lines('"task",', FILE_DEPENDENCIES, tasks + task))
    yield Case("DAX nesting", file, ["<adag>", "<a>" * MILLION])
    yield Case("DAX tasks", file, lines('<job id="task#"/>\n', FILE_TASKS, "<adag>"))
    yield Case("DAX files", file, lines('<uses file="f#" link="input"/>', FILE_NAMES, '<adag><job id="t">'))
    yield Case("DAX catalogue", file, lines('<file name="f#" size="1"/>', FILE_NAMES, "<adag>"))
    yield Case(
        "DAX dependencies", file, lines('<parent ref="a"/>', FILE_DEPENDENCIES, '<adag><child ref="b">')
    )
    yield Case("DOT nesting", file, ["digraph ", "{" * MILLION])
    yield Case("DOT tasks", file, lines("task# [size=1]\n", FILE_TASKS, "digraph {", "}"))
    yield Case("DOT dependencies", file, lines("a->b\n", FILE_DEPENDENCIES, "digraph {", "}"))
    crowd = "{" + " ".join(f"t{n}" for n in range(10_000)) + "}"
    yield Case("DOT subgraph edges", file, [f"digraph {{ {crowd} -> {crowd} }}"])


def tenancy_cases() -> Iterator[Case]:
    """The limits of docs/tenancy.md."""

    def tenant(**keys: object) -> Settings:
        usual = {"name": "t", "mix": "tpc-c", "arrivals": {"poisson": "1/s"}, "duration": "1 min"}
        return {"tenants.0": {**usual, **keys}}

    def log(file: str) -> Settings:
        return {"tenants.0": {"name": "t", "arrivals": {"replay": {"file": file}}}}

    job = "# # 0 1 1 -1 -1 1 -1 -1 1 1 1 1 1 1 -1 -1\n"
    yield Case("tenants", tenant(count=100_001))
    yield Case("clients", tenant(arrivals={"clients": {"count": MILLION + 1, "think": "1 s"}}))
    yield Case("queries", tenant(arrivals={"poisson": "1000000/s"}, duration="1 h"))
    yield Case("slices", {**tenant(count=100_000), f"{VM}.count": 100, "policies.isolation": "hypervisor"})
    yield Case(
        "rows of a log", log("input.csv"), lines("#,alice,0.25\n", 5 * MILLION, "time_s,tenant,cpu_s\n")
    )
    yield Case("tenants of a log", log("input.csv"), lines("1,u#,1\n", MILLION, "time_s,tenant,cpu_s\n"))
    yield Case("rows of an SWF log", log("input.swf"), lines(job, 5 * MILLION))


def hybrid_cases() -> Iterator[Case]:
    """The limits of docs/hybrid.md."""

    def query(**keys: object) -> Settings:
        side = {"throughput_per_vm": "1 MB/s"}
        return {
            "platform.datacenters.1": {"name": "cloud", "vms": [{"name": "rented"}]},
            "platform.wan.bandwidth": "1 Gbps",
            "hybrid": {
                "private": {"datacenter": "dc", **side},
                "public": {"datacenter": "cloud", **side},
                "limits": {"money": "$1"},
                "catalog": {"tpch": 1},
                "queries": [{"name": "q", "file": "input", **keys}],
            },
        }

    plain = ["SELECT n_name FROM nation"]
    yield Case("SQL text", query(), [*plain, " " * (5 * MILLION)])
    yield Case("SQL words", query(), [*plain, " WHERE n_nationkey IN (", "1," * MILLION, "1)"])
    yield Case("SQL nesting", query(), ["SELECT ", "(" * 50_000, "1", ")" * 50_000])
    yield Case("SQL tables", query(), ["SELECT 1 FROM nation", *(f", nation n{n}" for n in range(10_000))])
    yield Case("SQL columns", query(), ["SELECT ", "*, " * 10_000, "1 FROM nation"])
    yield Case("hybrid runs", {**query(frequency=MILLION), f"{VM}.count": 1000}, plain)
    yield Case("TPC-H scale", {**query(), "hybrid.catalog.tpch": MILLION + 1}, plain)
    yield Case("cpp-dp grid", {**query(), "policies.partitioner.cpp-dp.grid": 501}, plain)


def mapreduce_cases() -> Iterator[Case]:
    """The limits of docs/mapreduce.md."""

    def job(**keys: object) -> Settings:
        return {f"{VM}.count": 3000, "mapreduce.jobs.0": {"name": "j", "input": "1 MB", **keys}}

    yield Case("jobs", job(count=MILLION + 1))
    yield Case("jobs of a trace", {"mapreduce.trace": "input"}, lines("job#\t#\t1\t9\t9\t9\n", MILLION))
    yield Case("maps", job(input="1 PB"))
    yield Case("reducers", job(shuffle="1 GB", reducers=2 * MILLION + 1))
    yield Case("blocks", job(count=MILLION, input="10 GB"))
    yield Case("reducers of all jobs", job(count=MILLION, shuffle="1 MB", reducers=26))
    yield Case("copies", {**job(), "mapreduce.replication": 101})
    yield Case("shuffle transfers", job(input="1 TB", shuffle="1 TB", reducers=3000))


def index_cases() -> Iterator[Case]:
    """The limits of docs/index.md."""
    index: Settings = {"index.records.generate.count": 100, "index.queries.generate.count": 10}
    records: Settings = {**index, "index.records": {"file": "input"}}
    queries: Settings = {
        **records,
        "index.records": {"generate": {"count": 100}},
        "index.queries": {"file": "input"},
    }
    yield Case("attributes", {**index, "index.records.generate.attributes": 33})
    yield Case("records", {**index, "index.records.generate.count": 50 * MILLION + 1})
    yield Case("records of a file", records, lines("#,2.5\n", 50 * MILLION, "x,y\n"))
    yield Case("operations", {**index, "index.queries.generate.count": 10 * MILLION + 1})
    yield Case("operations of a file", queries, lines("1,2,1,2\n", 10 * MILLION, "x_min,x_max,y_min,y_max\n"))
    yield Case("max_in_flight", {**index, "index.max_in_flight": 10_001})


def whole_file_cases() -> Iterator[Case]:
    """The limits of YAML and of docs/experiments.md. Without settings, `input` is what is checked."""
    bomb = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    axis = f"{VM}.speed: {{from: 1, to: 1001, step: 1}}"
    yield Case("YAML bytes", {}, repeat(" " * MILLION, 101))
    yield Case("YAML nesting", {}, ["a: ", "[" * MILLION])
    yield Case("YAML values", {}, lines("- {name: task#, runtime: 1 s}\n", MILLION, "workflows:\n"))
    yield Case("YAML on one line", {}, lines('{"name": "t#"},', 2 * MILLION, '{"workflows": [', "{}]}"))
    yield Case("YAML anchors", {}, lines("- &a# 1\n", 500_000, "workflows:\n"))
    yield Case("YAML aliases", {}, ["a0: &a0 1\n", bomb])
    yield Case("variants", {}, [f"scenario: base.yaml\nvary: {{{axis}, {axis.replace('speed', 'count')}}}"])
    yield Case("runs", {}, [f"scenario: base.yaml\nvary: {{{axis}}}\nreplications: 10000"])


def seconds_to_refuse(binary: Path, case: Case) -> float:
    """CPU seconds, or infinity if the answer is anything but that refusal."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        base = {"platform": {"datacenters": [{"name": "dc", "vms": [{"name": "vm"}]}]}}
        (folder / "base.yaml").write_text(json.dumps(base))
        options = [f"--set={path}={json.dumps(value)}" for path, value in case.settings.items()]
        ending = next((end for end in (".gz", ".csv", ".swf") if f"input{end}" in str(options)), "")
        with (gzip.open if ending == ".gz" else open)(folder / f"input{ending}", "wt") as file:
            file.writelines(case.text)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        answer = subprocess.run(
            [binary, "run", "base.yaml", *options] if options else [binary, "check", "input"],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
            preexec_fn=cap_this_process,
        )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if answer.returncode != 2 or not re.search("limit|must be (from|above)", answer.stderr):
        print(f"{case.name}: exit code {answer.returncode}: {answer.stderr[:300]}", file=sys.stderr)
        return float("inf")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cap_this_process() -> None:
    """Limits memory, and ends a run that was not refused."""
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (2 * MOST_SECONDS, 2 * MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> int:
    """Prints the time to each refusal."""
    binary, report = binary_argument(), Report()
    areas = (
        scenario_cases,
        whole_file_cases,
        tenancy_cases,
        hybrid_cases,
        mapreduce_cases,
        index_cases,
        workflow_file_cases,
    )
    for case in chain.from_iterable(area() for area in areas):
        report.at_most(f"refusing: {case.name}", seconds_to_refuse(binary, case), MOST_SECONDS, "s")
    return report.exit_code()


if __name__ == "__main__":
    sys.exit(main())
