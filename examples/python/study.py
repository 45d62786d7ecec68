"""Finds, in pandas, the fewest VMs that keep a service's p99 latency within half a second at each load."""

import cumulo

SERVICE = {
    "platform": {"datacenters": [{"name": "east", "vms": [{"name": "web", "price": "$0.36/h"}]}]},
    "tenants": [
        {
            "name": "shop",
            "arrivals": {"poisson": "10/s"},
            "duration": "10 min",
            "queries": [{"name": "page", "cpu": {"exponential": "50 ms"}}],
        }
    ],
}
RATE = "tenants.shop.arrivals.poisson"
VMS = "platform.datacenters.east.vms.web.count"


def main() -> None:
    study = cumulo.sweep(SERVICE, {RATE: ["20/s", "40/s", "60/s"], VMS: range(4, 0, -1)}, replications=5)
    runs = study.runs.to_pandas().rename(columns={RATE: "rate", VMS: "vms"})
    means = runs.groupby(["rate", "vms"], as_index=False)[["latency_p99_s", "cost_usd"]].mean()
    print(means[means.latency_p99_s <= 0.5].groupby("rate").first())


if __name__ == "__main__":
    main()
