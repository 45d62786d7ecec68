"""Scenarios, results, sweeps and the command."""

import copy
import datetime
import json
import math
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import cumulo
from scenarios import BUSY, PAIR, SCHEDULER, scenario, tasks

SLOW = "platform.datacenters.dc.vms.slow"


def command(*words, cwd):
    return subprocess.run(
        [sys.executable, "-m", "cumulo", *words], cwd=cwd, capture_output=True, text=True, check=False
    )


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_a_saved_result_is_the_commands_even_after_a_pickle(tmp_path):
    (tmp_path / "busy.yaml").write_text(cumulo.Scenario(BUSY).to_yaml())
    assert command("run", "busy.yaml", "--seed", "4", "--out", "theirs", cwd=tmp_path).returncode == 0
    result = cumulo.run(tmp_path / "busy.yaml", seed=4)
    pickle.loads(pickle.dumps(result)).save(tmp_path / "ours")
    assert files(tmp_path / "ours") == files(tmp_path / "theirs")
    assert "<svg" in result._repr_html_()


def test_a_result_is_not_saved_over_the_users_file(tmp_path):
    (tmp_path / "tasks.csv").write_text("mine")
    with pytest.raises(cumulo.InputError):
        cumulo.run(PAIR).save(tmp_path)
    assert (tmp_path / "tasks.csv").read_text() == "mine"


def test_values_may_be_numpys_and_timedeltas():
    changes = {
        "workflows.w.tasks.b.runtime": datetime.timedelta(minutes=1, microseconds=5),
        f"{SLOW}.speed": np.float32(0.1),
    }
    assert cumulo.run(PAIR, set=changes).metrics["makespan_s"] == 600.00005
    assert (
        cumulo.run(PAIR, set={"workflows.w.tasks.b.runtime": np.timedelta64(2, "m")}).metrics["makespan_s"]
        == 120
    )


@pytest.mark.parametrize("value", [math.nan, object(), {1, 2}, cumulo.Scheduler, b"x"])
def test_other_values_are_refused(value):
    with pytest.raises(cumulo.InputError):
        cumulo.run(PAIR, set={SCHEDULER: value})


def test_an_error_names_its_path_in_a_dict_and_its_line_in_a_file(tmp_path):
    wrong = scenario([{"name": "slow", "boot": 30}], workflows=PAIR["workflows"])
    with pytest.raises(cumulo.InputError, match=f"^{SLOW}.boot: ") as raised:
        cumulo.run(wrong)
    assert raised.value.path == f"{SLOW}.boot" and "30 s" in str(raised.value)
    (tmp_path / "s.yaml").write_text("\n" + json.dumps(wrong))
    with pytest.raises(cumulo.InputError, match=r"s\.yaml:2:") as raised:
        cumulo.Scenario.load(tmp_path / "s.yaml").check()
    assert raised.value.path == f"{SLOW}.boot"
    with pytest.raises(cumulo.InputError) as raised:
        cumulo.run(PAIR, set={f"{SLOW}.boot": 30})
    assert raised.value.path == f"{SLOW}.boot"


def test_a_pickled_scenario_needs_its_file_no_more_and_finds_its_neighbours(tmp_path, monkeypatch):
    (tmp_path / "w.dot").write_text('digraph { a [size="2e9"]; }')
    (tmp_path / "s.yaml").write_text(
        json.dumps(scenario([{"name": "vm"}], workflows=[{"name": "w", "file": "w.dot"}]))
    )
    monkeypatch.chdir(tmp_path)
    loaded = cumulo.Scenario.load("s.yaml").set({"platform.datacenters.dc.vms.vm.speed": 2})
    expected = cumulo.run(loaded).metrics
    (tmp_path / "s.yaml").unlink()
    monkeypatch.chdir("/")
    assert cumulo.run(pickle.loads(pickle.dumps(loaded))).metrics == expected


def test_tables_go_to_pandas_and_polars_and_keep_text_as_text():
    named = scenario(
        [{"name": "vm"}],
        workflows=[{"name": "<b>", "tasks": tasks(**{"=1": 1, "007": 2})}],
        faults=[{"vm": "vm", "at": "2.5 s"}],
    )
    table = cumulo.run(named).tables["tasks"]
    assert list(table["task"]) == ["=1", "007"] and "<b>" not in table._repr_html_()
    assert table.to_pandas()["finish_s"].isna().sum() == table.to_polars()["finish_s"].null_count() == 1
    assert cumulo.run(named, tables=False).tables == {}


def test_a_sweep_is_the_commands_and_resumes(tmp_path):
    vary = {SCHEDULER: ["fifo", "heft"], f"{SLOW}.count": range(1, 3)}
    study = cumulo.sweep(PAIR, vary, out=tmp_path / "ours")
    assert list(study.runs["makespan_s"]) == [40, 40, 20, 20] and study.findings
    assert study.runs[f"{SLOW}.count"].tolist() == [1, 2, 1, 2]
    (tmp_path / "scenario").write_text(json.dumps(PAIR))
    (tmp_path / "e.yaml").write_text(
        json.dumps({"scenario": "scenario", "vary": {key: list(values) for key, values in vary.items()}})
    )
    assert command("sweep", "e.yaml", "--out", "theirs", cwd=tmp_path).returncode == 0
    assert files(tmp_path / "ours")["comparison.csv"] == files(tmp_path / "theirs")["comparison.csv"]
    before = {file: file.read_bytes() for file in (tmp_path / "ours").rglob("*") if file.is_file()}
    again = cumulo.sweep(PAIR, vary, out=tmp_path / "ours")
    loaded = copy.deepcopy(cumulo.Sweep.load(tmp_path / "ours"))
    assert before == {file: file.read_bytes() for file in (tmp_path / "ours").rglob("*") if file.is_file()}
    assert again.findings == loaded.findings == study.findings


def test_a_stored_run_of_a_python_policy_is_never_reused(tmp_path):
    class Taking(cumulo.Scheduler):
        end = 0

        def assign(self, task, free):
            return free[self.end]

    def makespan():
        return cumulo.sweep(PAIR, set={SCHEDULER: Taking()}, out=tmp_path).runs["makespan_s"][0]

    assert makespan() == 40
    Taking.end = -1
    assert makespan() == 20


def test_the_command_has_its_exit_codes(tmp_path):
    assert command("run", "missing.yaml", cwd=tmp_path).returncode == 2
    assert command("--version", cwd=tmp_path).stdout.split() == ["cumulo", cumulo.__version__]


ENDLESS = {"tenants.t.duration": "1000 d"}
SEARCHING = {SCHEDULER: {"refine": {"evaluations": 10_000_000}}}


@pytest.mark.parametrize(
    "work",
    [
        lambda: cumulo.run(BUSY, set=ENDLESS, tables=False),
        lambda: cumulo.run(BUSY, set=SEARCHING),
        lambda: cumulo.sweep(BUSY, set=SEARCHING, replications=4),
        lambda: cumulo.sweep(BUSY, replications=1_000_000),
        lambda: cumulo.Simulation(cumulo.Scenario(BUSY).set(ENDLESS)).advance(),
    ],
)
def test_ctrl_c_ends_what_would_take_hours(work):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    assert cumulo.run(PAIR).metrics["makespan_s"] == 40
