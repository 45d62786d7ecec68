"""Simulations and environments."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import cumulo
from cumulo.gym import AutoscaleEnv, DispatchEnv, ScheduleEnv
from scenarios import BUSY, PAIR, QUEUE, SCHEDULER, scenario, tasks

pytestmark = pytest.mark.filterwarnings("ignore::cumulo.CumuloWarning")


class Turning(cumulo.Scheduler):
    turn = 0

    def assign(self, task, free):
        self.turn += 1
        return free[self.turn % len(free)]


def finish(simulation):
    while decision := simulation.advance():
        simulation.answer(decision.options[-1])
    return simulation.result()


@pytest.mark.parametrize("control", [None, "scheduler", "dispatcher", "autoscaler:pool"])
@pytest.mark.parametrize("until", [0, 50])
def test_forks_and_pickles_end_as_the_run_does(control, until):
    source = cumulo.Scenario(BUSY).set({SCHEDULER: Turning()})
    simulation = cumulo.Simulation(source, control=control, seed=3)
    early = simulation.fork()
    while decision := simulation.advance(until):
        simulation.answer(decision.options[-1])
    twins = [simulation.fork(), pickle.loads(pickle.dumps(simulation))]
    assert [twin.totals for twin in twins] == [simulation.totals] * 2 and simulation.now == until
    result = finish(simulation)
    assert [finish(twin).metrics for twin in [early, *twins]] == [result.metrics] * 3
    assert np.nanmax(result.tables["tasks"]["finish_s"]) <= result.metrics["makespan_s"]
    assert result.tables["bill"]["usd"].sum() == pytest.approx(result.metrics["cost_usd"])


def test_an_early_result_is_unfinished_and_leaves_the_run_to_go_on():
    simulation = cumulo.Simulation(PAIR)
    simulation.advance(until=10)
    early = simulation.result()
    assert not early.ok and early.metrics["cost_usd"] == 20 and early.tables == {}
    assert finish(simulation).metrics["cost_usd"] == 80


def play(env, seed, act):
    seen, info = env.reset(seed=seed)
    total = 0
    while "metrics" not in info:
        assert seen in env.observation_space
        seen, reward, terminated, truncated, info = env.step(act(env.action_masks()))
        total += reward
    assert seen in env.observation_space and terminated != truncated
    return total, info["metrics"]


REWARDS = {
    "makespan": lambda metrics: metrics["makespan_s"] / 10,
    "cost": lambda metrics: metrics["cost_usd"],
    "flow": lambda metrics: metrics["workflow_time_mean_s"] * 3 / 10,
    "latency": lambda metrics: metrics["latency_mean_s"] * metrics["queries_completed"] / 10,
    "sla": lambda metrics: metrics["sla_breaches"],
}


@pytest.mark.parametrize(
    ("kind", "keywords", "reward"),
    [(ScheduleEnv, {"window": 3}, reward) for reward in ("makespan", "cost", "flow")]
    + [(DispatchEnv, {}, reward) for reward in ("latency", "sla")]
    + [(AutoscaleEnv, {"group": "pool", "every": 15}, reward) for reward in ("cost", "latency", "flow")],
)
def test_a_random_agents_rewards_add_up_to_the_metric(kind, keywords, reward):
    env = kind(BUSY, reward=reward, time_scale=10, **keywords)
    random = np.random.default_rng(1)
    for seed in range(3):
        total, metrics = play(env, seed, lambda mask: random.choice(np.flatnonzero(mask)))
        penalty = metrics["penalty_usd"] if (kind, reward) == (AutoscaleEnv, "cost") else 0
        assert -total == pytest.approx(REWARDS[reward](metrics) + penalty)
    assert env.result().tables["bill"]["usd"].sum() == pytest.approx(metrics["cost_usd"])
    check_env(env, skip_render_check=True)


def test_an_agent_that_always_waits_still_ends():
    last = lambda mask: np.flatnonzero(mask)[-1]
    # Each task waits until nothing is under way, and then has the fast VM.
    assert play(ScheduleEnv(PAIR), 1, last)[0] == -25
    # The queries wait for the last arrival at 2 s, and end at 6, 9 and 10 s.
    assert play(DispatchEnv(QUEUE), 1, last)[0] == -(6 + 8 + 8)


def test_a_reward_may_be_a_function_of_the_totals():
    env = ScheduleEnv(PAIR, reward=lambda before, after: after["tasks_completed"] - before["tasks_completed"])
    assert play(env, 1, np.argmax)[0] == 2


def test_observations_do_not_give_the_noise_away():
    source = scenario(
        [{"name": "vm", "count": 2}], workflows=[{"name": "w", "noise": 1, "tasks": tasks(a=10, b=10)}]
    )
    env = ScheduleEnv(source)
    env.reset(seed=1)
    assert env.step(0)[0]["vms"][:, 3].tolist() == [10, 0]


def test_an_episodes_scenario_may_change_but_not_its_vms():
    env = ScheduleEnv(PAIR)
    assert env.reset(options={"set": {"workflows.w.tasks.a.runtime": "7 s"}})[0]["tasks"][0, 0] == 7
    assert pickle.loads(pickle.dumps(env)).decision.subject.runtime(0) == 7
    assert env.reset()[0]["tasks"][0, 0] == 10
    with pytest.raises(cumulo.InputError):
        env.reset(options={"set": {"platform.datacenters.dc.vms.slow.count": 2}})


@pytest.mark.parametrize(
    ("name", "keywords"), [("Schedule", {"window": 2}), ("Dispatch", {}), ("Autoscale", {"group": "pool"})]
)
def test_a_vector_gives_what_its_members_would(name, keywords):
    modes = ("vector_entry_point", "sync")
    ours, theirs = (
        gymnasium.make_vec(f"cumulo/{name}-v0", 2, mode, scenario=BUSY, **keywords) for mode in modes
    )
    np.testing.assert_equal(ours.reset(seed=5), theirs.reset(seed=5))
    ours.action_space.seed(1)
    ends = 0
    for step in range(300):
        actions = ours.action_space.sample()
        found = ours.step(actions)
        np.testing.assert_equal(found, theirs.step(actions))
        ends += found[2].sum()
        if step % 37 == 0 or found[2].any():
            ours = pickle.loads(pickle.dumps(copy.deepcopy(ours)))
    assert ends >= 2
