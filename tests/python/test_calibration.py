"""Replays, fits and the scenarios that use them."""

import json

import pytest

import cumulo

PLATFORM = {"datacenters": [{"name": "dc", "vms": [{"name": "vm", "cores": 64}]}]}


def bag(folder, tasks):
    """A trace of tasks of 5 s, under a manager that takes 2 s for each and adds 10 s."""
    rows = [f"{task},A ({task}),COMPLETED,0,{(2 * task + 15) * 1000},5000,1" for task in range(1, tasks + 1)]
    path = folder / f"bag{tasks}.csv"
    path.write_text("\n".join(["task_id,name,status,submit,duration,realtime,cpus", *rows]))
    return path


@pytest.mark.filterwarnings("ignore::cumulo.CumuloWarning")
def test_a_fit_predicts_a_larger_run_in_a_replay_and_in_a_scenario(tmp_path):
    known = {"platform": {"platform": PLATFORM}, "graph": "none"}
    with pytest.warns(cumulo.CumuloWarning, match="do not identify `bandwidth`"):
        fit = cumulo.calibrate([bag(tmp_path, size) for size in (1, 10, 30)], tmp_path / "fit.yaml", **known)
    assert fit.parameters["dispatch_per_s"] == pytest.approx(0.5, rel=0.05)

    large = bag(tmp_path, 100)
    replayed = cumulo.replay(large, fit, out=tmp_path / "out", **known)
    assert replayed.runs["simulated_s"][0] == pytest.approx(215, rel=0.05)
    assert replayed.summary == json.loads((tmp_path / "out" / "result.json").read_text())["summary"]

    workflow = {"name": "w", "file": large, "graph": "none"}
    metrics = cumulo.run({"calibration": fit, "platform": PLATFORM, "workflows": [workflow]}).metrics
    assert metrics["makespan_high_s"] == replayed.runs["high_s"][0]
    assert metrics["recorded_makespan_s"] == 215


def test_bad_input_is_an_input_error(tmp_path):
    with pytest.raises(cumulo.InputError, match="no machines"):
        cumulo.replay([bag(tmp_path, 2)], graph="none")
    with pytest.raises(cumulo.InputError, match="no recorded run"):
        cumulo.calibrate([], tmp_path / "fit.yaml")
