"""The code of the manual and the examples."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "python"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_page_prints_what_its_comments_say(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    code = "".join(re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE))
    exec(code, {"__name__": "page"})  # noqa: S102
    printed = capsys.readouterr().out
    claims = re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert claims and printed.splitlines() == claims


def test_the_comparison_with_heft_ends_in_a_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "own_policy.py"), run_name="__main__")
    assert "Nearest" in capsys.readouterr().out
    assert (tmp_path / "own_policy.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("ignore::cumulo.CumuloWarning")
def test_the_study_finds_one_vm_more_than_each_load_fills(capsys):
    # Queries of 50 ms at these rates fill 1, 2 and 3 VMs, and a queue on so few grows without bound.
    runpy.run_path(str(EXAMPLES / "study.py"), run_name="__main__")
    assert re.findall(r"(\d+)/s +(\d+)", capsys.readouterr().out) == [("20", "2"), ("40", "3"), ("60", "4")]


def test_the_agents_comparison_finds_fifo_equal_to_fifo(capsys):
    def fastest(seen, mask):
        return np.argmax(seen["vms"][:, 0] * mask[: len(seen["vms"])])

    runpy.run_path(str(EXAMPLES / "train_ppo.py"))["compare"](fastest)
    means = dict(re.findall(r"^(\w+) +([\d.]+) s", capsys.readouterr().out, re.MULTILINE))
    assert means["agent"] == means["fifo"] != means["heft"]
