"""Writes experiments/results/ from finished sweeps, or checks that it is current."""

import argparse
import difflib
import re
import sys
from pathlib import Path

from pages import CHARTS, PAGES
from tables import read

EXPERIMENTS = Path(__file__).resolve().parent
RESULTS = EXPERIMENTS / "results"


def page(name: str, sweep: Path) -> str:
    runs = read(sweep / "runs.csv")
    statuses = [run["status"] for run in runs]
    if bad := set(statuses) - {"ok", "unfinished"}:
        sys.exit(f"{sweep} has runs that are {' or '.join(sorted(bad))}")
    (title,) = re.findall(r"^name: (.*)", (EXPERIMENTS / f"{name}.yaml").read_text("utf-8"), re.MULTILINE)
    seeds = len({run["seed"] for run in runs})
    about = f"Written by `make experiments` from [{name}.yaml](../{name}.yaml): {len(runs):,} runs"
    if seeds > 1:
        about += f" with {seeds} seeds"
    if "unfinished" in statuses:
        about += f"; {statuses.count('unfinished')} left work unfinished"
    blocks = [f"# {title}", f"{about}. See [how to read it](../README.md)."]
    blocks += [table.markdown(sweep) for table in PAGES[name]]
    if name in CHARTS:
        blocks.append(f"![{title}]({name}.svg)")
    return "\n\n".join(blocks) + "\n"


def current_files(sweeps: Path) -> dict[str, str]:
    names = {path.stem for path in EXPERIMENTS.glob("*.yaml")}
    if unmatched := names ^ PAGES.keys():
        sys.exit(f"these need both a YAML file and an entry in pages.py: {', '.join(sorted(unmatched))}")
    files = {f"{name}.md": page(name, sweeps / name) for name in PAGES}
    for name, chart in CHARTS.items():
        files[f"{name}.svg"] = (sweeps / name / "charts" / chart).read_text("utf-8")
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", type=Path, help="the folder that holds each experiment's sweep, by name")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a result is stale")
    arguments = parser.parse_args()

    current = current_files(arguments.sweeps)
    saved = {
        path.name: path.read_text("utf-8") for path in RESULTS.glob("*") if path.suffix in (".md", ".svg")
    }
    stale = sorted(name for name in current | saved if current.get(name) != saved.get(name))
    if arguments.check:
        for name in stale:
            if name.endswith(".md"):
                old = saved.get(name, "").splitlines(keepends=True)
                new = current.get(name, "").splitlines(keepends=True)
                sys.stdout.writelines(difflib.unified_diff(old, new, name, name, n=0))
        if stale:
            sys.exit(f"stale: {', '.join(stale)}\nrun `make experiments`, and review experiments/README.md")
        return

    RESULTS.mkdir(exist_ok=True)
    for name in stale:
        if name in current:
            (RESULTS / name).write_text(current[name], "utf-8", newline="\n")
        else:
            (RESULTS / name).unlink()
        print(f"updated {name}")


if __name__ == "__main__":
    main()
