"""Compares a scheduler of one's own with HEFT as a link widens, and saves the figure as own_policy.png."""

from pathlib import Path

import matplotlib.pyplot as plt

import cumulo

SCENARIO = Path(__file__).parents[2] / "scenarios" / "montage.yaml"
BANDWIDTH = "platform.links.0.bandwidth"
MBPS = [25, 50, 100, 200, 400, 800]


class Nearest(cumulo.Scheduler):
    """Takes the free VM on which a task ends soonest, its fetches included."""

    def assign(self, task: cumulo.ReadyTask, free: list[int]) -> int:
        return min(free, key=lambda vm: task.fetch_time(vm) + task.runtime(vm))


def main() -> None:
    vary = {"policies.scheduler": ["heft", Nearest()], BANDWIDTH: [f"{mbps} Mbps" for mbps in MBPS]}
    study = cumulo.sweep(SCENARIO, vary, replications=5, compare={"metrics": ["makespan_s"]})
    print(*study.findings, sep="\n")
    figure, axes = plt.subplots()
    for scheduler in ("heft", "Nearest"):
        makespans = study.runs["makespan_s"][study.runs["policies.scheduler"] == scheduler]
        axes.plot(MBPS, makespans.reshape(len(MBPS), -1).mean(axis=1), marker="o", label=scheduler)
    axes.set(xscale="log", xlabel="Link between the datacenters (Mbps)", ylabel="Mean makespan (s)")
    axes.legend()
    figure.savefig("own_policy.png")


if __name__ == "__main__":
    main()
