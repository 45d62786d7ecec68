"""The tables on each experiment's page of results."""

from collections import defaultdict
from statistics import geometric_mean

from tables import (
    Cell,
    Row,
    Table,
    estimate,
    mean,
    percent_range,
    run_mean,
    speedup,
    unfinished_runs,
    verbatim,
)

CHANGE = estimate("change_percent", "change_ci", "+z,.1f", "%")
OUR_CHANGE = estimate("ours", "ci", "+z.1f", "%")
PALLAVI = "Pallavi and Jayarekha 2020"

DISPATCHER = "policies.dispatcher"
PLACEMENT = "policies.placement"
SCHEDULER = "policies.scheduler"
MONEY = "hybrid.limits.money"
DISTRIBUTION = "index.records.generate.distribution"
SELECTIVITY = "index.queries.generate.selectivity"
CLIENTS = "tenants.tenant.arrivals.clients.count"
SHAPE = "workflows.job.generate.shape"
FACTOR = "workflows.job.deadline.factor"
NOISE = "workflows.job.noise"
WORKERS = "platform.datacenters.dc.vms.worker.count"


def means(*axes: str) -> Table:
    return Table("Means:", "summary", axes, ["metric"], mean)


def ranking(cases: str) -> list[Table]:
    ratio = estimate("geometric_mean_ratio", "ci", ".2f")
    change = estimate("change_percent", None, "+z.0f", "%")
    makespan = {"metric": "makespan_s"}
    return [
        Table("Ratio to `heft`, as a geometric mean of the cases:", "across", [SCHEDULER], ["metric"], ratio),
        Table(
            f"Makespan against `heft`, by `{cases.split('.')[-1]}`:",
            "comparison",
            [SCHEDULER],
            [cases],
            change,
            makespan,
        ),
    ]


def moves_more(policy: str, baseline: str) -> Cell:
    def cell(runs: list[Row]) -> str:
        moved: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
        for run in runs:
            case = (run["data.fixed_share"], run["workflows.pool.generate.tasks"], run["seed"])
            moved[case][run[PLACEMENT]] = float(run["wan_bytes"])
        return f"{sum(case[policy] > case[baseline] for case in moved.values())} of {len(moved):,}"

    return cell


def placement() -> list[Table]:
    change = estimate("sum_change_percent", "sum_change_ci", "+z.1f", "%")
    setting = ["data.slack", "data.fixed_share"]
    pairs = [("bea", "yuan"), ("bea-pso", "bea"), ("anneal", "bea")]
    losses = {f"{policy} than {baseline}": moves_more(policy, baseline) for policy, baseline in pairs}
    tables = [
        Table(
            f"Summed `wan_bytes` against `{name}`:",
            "across",
            setting,
            [PLACEMENT],
            change,
            {"baseline": name},
        )
        for name in ("consistent-hash", "yuan")
    ]
    return [
        *tables,
        Table("The same in Zhao et al.:", "published", ["baseline", "data.fixed_share"], [PLACEMENT], paper),
        Table("Single workflows in which one policy moves more:", "runs", ["data.slack"], [], losses),
    ]


def paper(group: list[Row]) -> str:
    """The one published change that stands beside all these rows."""
    (figure,) = {float(row["published"]) for row in group}
    return f"{figure:+g}%"


def mtdrsm(mix: str, setting: str, middle: dict[str, str], source: str) -> list[Table]:
    against_static = {DISPATCHER: "mtdrsm", "baseline": "static"}
    size = ["sla", "workers"]
    return [
        Table(
            f"`mtdrsm` against `static` in {source}, and over all our settings:",
            "published",
            size,
            ["metric"],
            {"paper": paper, "ours": percent_range("ours")},
            {"source": source},
        ),
        Table(
            f"Ours with {setting} and no skew:",
            "comparison",
            size,
            [mix],
            CHANGE,
            against_static | middle | {"tenants.tenant.skew": "0"},
        ),
        Table(
            "`mtdrsm` against each baseline, over all settings:",
            "comparison",
            ["baseline"],
            ["metric"],
            percent_range("change_percent"),
            {DISPATCHER: "mtdrsm"},
        ),
    ]


def simulated_over_planned(runs: list[Row]) -> str:
    worst = max(float(run["hybrid.time_s"]) / float(run["hybrid.planned_time_s"]) for run in runs)
    return f"{worst - 1:+z.1%}"


def against_best_rival(runs: list[Row]) -> str:
    """The cost under `deadline` over the least of another scheduler's, among runs that are in time."""
    costs: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for run in runs:
        if float(run["deadlines_met_share"]) == 1:
            case = (run[SHAPE], run[FACTOR], run["increment"], run["seed"])
            costs[case][run[SCHEDULER]] = float(run["cost_usd"])
    ratios = [
        case["deadline"] / min(cost for name, cost in case.items() if name != "deadline")
        for case in costs.values()
        if "deadline" in case and len(case) > 1
    ]
    if not ratios:
        return "none in time"
    return f"{geometric_mean(ratios):.2f} (at most {max(ratios):.2f})"


def cost_in_time(runs: list[Row]) -> str:
    costs = [float(run["normalized_cost"]) for run in runs if float(run["deadlines_met_share"]) == 1]
    return f"{geometric_mean(costs):.1f}"


def deadlines() -> list[Table]:
    met = run_mean("deadlines_met_share")
    exact = {NOISE: "0"}
    return [
        Table("Deadlines met, by deadline factor:", "runs", [NOISE, SCHEDULER], [FACTOR], met),
        Table(
            "Normalised cost without noise, by deadline factor, as a geometric mean of the runs in time:",
            "runs",
            ["increment", SCHEDULER],
            [FACTOR],
            cost_in_time,
            exact,
        ),
        Table(
            "The cost of `deadline` over that of the cheapest rival in time, as a geometric mean:",
            "runs",
            [NOISE],
            [],
            {"all cases": against_best_rival},
        ),
        Table("The same without noise, by shape:", "runs", [SHAPE], ["increment"], against_best_rival, exact),
    ]


PAGES: dict[str, list[Table]] = {
    "deadlines": deadlines(),
    "hosts-consolidation": [
        means("policy"),
        Table("Against `headroom`:", "comparison", ["policy"], ["metric"], CHANGE, {"metric": "energy_j"}),
    ],
    "hosts-limits": [means("setting", "policy")],
    "low-carbon": [
        means("workflows.batch.deadline", SCHEDULER),
        Table("Against `heft`:", "comparison", ["workflows.batch.deadline"], ["metric"], CHANGE),
    ],
    "hybrid-limits": [
        Table(
            "Planned time over the all-private time, with a column for each disclosure limit:",
            "summary",
            ["sensitivity", "money"],
            ["disclosure"],
            mean,
            {"metric": "hybrid.planned_time_ratio"},
        ),
        Table(
            "Simulated time against planned:",
            "runs",
            ["sensitivity"],
            [],
            {"at most": simulated_over_planned},
        ),
    ],
    "hybrid-online": [means(MONEY, "hybrid.arrivals.poisson")],
    "hybrid-partitioners": [
        Table(
            "Planned time against `exact`, with a column for each disclosure limit:",
            "comparison",
            ["policies.partitioner", MONEY],
            ["hybrid.limits.disclosure"],
            CHANGE,
        )
    ],
    "hybrid-split": [
        Table(
            f"{caption}, with a column for each disclosure limit:",
            "summary",
            [MONEY, "hybrid.split"],
            ["hybrid.limits.disclosure"],
            mean,
            {"metric": metric},
        )
        for metric, caption in {
            "hybrid.time_ratio": "Simulated time over the all-private time",
            "hybrid.money_usd": "Simulated money",
            "hybrid.disclosure_cells": "Sensitive cells disclosed",
        }.items()
    ],
    "index-maintenance": [means("index.partitioning", "index.queries.generate.drift", "maintenance")],
    "index-partitioning": [
        Table(
            "Workers that a query contacts:",
            "summary",
            ["index.partitioning"],
            [DISTRIBUTION],
            mean,
            {"index.routing": "rtree", "metric": "index.nodes_contacted_mean"},
        )
    ],
    "index-replicas": [means("setting", "index.replicas")],
    "index-scaling": [
        Table(
            "Broadcast's mean latency over the index's, with a column for each cutting:",
            "comparison",
            [DISTRIBUTION, "workers", SELECTIVITY],
            ["method"],
            speedup,
            {"metric": "index.latency_mean_s"},
        ),
        Table(
            "Workers that a point query contacts:",
            "summary",
            [DISTRIBUTION, "workers"],
            ["method"],
            mean,
            {"metric": "index.nodes_contacted_mean", SELECTIVITY: "0"},
        ),
    ],
    "mapreduce-paper": [
        Table(
            "Makespan against the normal run:", "published", ["run"], [], {"paper": paper, "ours": OUR_CHANGE}
        ),
        means("run"),
    ],
    "mapreduce-replication": [
        means("failures", "mapreduce.replication"),
        Table(
            "Losses:",
            "runs",
            ["mapreduce.replication"],
            [],
            {"failed jobs of 40": run_mean("mapreduce.jobs_failed"), "runs with one": unfinished_runs},
            {"failures": "crashes"},
        ),
    ],
    "mapreduce-schedulers": [
        Table("Means:", "summary", ["metric"], ["policies.job_scheduler"], mean),
        Table(
            "Against `fair`:",
            "comparison",
            ["metric"],
            ["policies.job_scheduler"],
            CHANGE,
            {"baseline": "fair"},
        ),
    ],
    "placement-offline": placement(),
    "placement-online": placement(),
    "placement-replicas": [
        Table("Data moved between sites, by the most copies:", "summary", ["data.slack"], ["copies"], mean),
        Table("Against one copy:", "comparison", ["data.slack"], ["copies"], CHANGE),
    ],
    "placement-residency": [means("residency")],
    "schedulers-bandwidth": [
        Table("Makespan:", "summary", ["platform.links.0.bandwidth"], [SCHEDULER], mean)
    ],
    "schedulers-ccr": ranking("workflows.job.generate.ccr"),
    "schedulers-shapes": ranking(SHAPE),
    "spot": [means("market"), Table("Against on-demand VMs:", "comparison", ["market"], ["metric"], CHANGE)],
    "tenancy-dispatchers": [
        Table(f"{caption}:", "summary", [DISPATCHER], ["load"], mean, {"metric": metric})
        for metric, caption in {
            "sla_breach_share": "Queries that breach their SLA",
            "tenants_meeting_sla": "Tenants whose SLA is met",
            "latency_mean_s": "Mean latency",
            "latency_p99_s": "The p99 of latency",
            "cost_per_month_usd": "Cost for a month",
        }.items()
    ],
    "tenancy-isolation": [means("neighbour", DISPATCHER, "policies.isolation")],
    "tenancy-paper-latency": mtdrsm("mix", "40% load", {"load": "40%", "metric": "latency_mean_s"}, PALLAVI),
    "tenancy-paper-throughput": [
        Table("The paper's gains, counted in two ways:", "published", ["sla", "workers"], ["source"], paper),
        *mtdrsm(
            "tenants.tenant.mix", "six clients a tenant", {CLIENTS: "6"}, f"{PALLAVI}, completed transactions"
        ),
    ],
    "tenancy-provisioning": [
        means("provisioning"),
        Table("The goal:", "goal", [], [], {"cheapest within the bound": verbatim("provisioning")}),
    ],
    "tenancy-sizing": [
        means(DISPATCHER, WORKERS),
        Table("The goal:", "goal", [DISPATCHER], [], {"fewest workers": verbatim(WORKERS)}),
    ],
    "tenancy-unlike-queries": [
        means(DISPATCHER),
        Table("Against `least-loaded`:", "comparison", [DISPATCHER], ["metric"], CHANGE),
    ],
    "workflow-service": [means("arrivals", SCHEDULER)],
}

# The file of a sweep's charts/ that its page shows.
CHARTS = {"schedulers-bandwidth": "01-makespan-by-links-0-bandwidth.svg"}
