"""Shows that two builds give the same results: `same_results.py OLD NEW FOLDER`.

Each scenario in the folder runs under both, plainly and with `--out`. Exit codes, what is printed and every file
must be the same bytes. `make same-results OLD=...` fills a folder with random scenarios and calls this.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMANDS = (["run", "--json"], ["run", "--out", "out"], ["explain"])


def results(binary: Path, scenario: Path, folder: Path) -> dict[str, bytes]:
    """All that the commands print and write, by name."""
    found = {}
    for command in COMMANDS:
        ended = subprocess.run([binary, *command, scenario], cwd=folder, capture_output=True, check=False)
        found[" ".join(command)] = b"%d\n%s%s" % (ended.returncode, ended.stdout, ended.stderr)
    for file in sorted(folder.glob("out/[!.]*")):
        found[file.name] = file.read_bytes()
    shutil.rmtree(folder / "out", ignore_errors=True)
    return found


def main() -> int:
    old, new, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    scenarios = sorted(folder.glob("*.yaml"))
    different = 0
    with tempfile.TemporaryDirectory() as scratch:
        for scenario in scenarios:
            before = results(old, scenario, Path(scratch))
            after = results(new, scenario, Path(scratch))
            names = sorted(name for name in before | after if before.get(name) != after.get(name))
            if names:
                different += 1
                print(f"{scenario.name}: {', '.join(names)}")
    print(f"{different} of {len(scenarios)} scenarios differ")
    return 1 if different or not scenarios else 0


if __name__ == "__main__":
    sys.exit(main())
