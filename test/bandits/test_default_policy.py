"""Graphical Block UCL with the belief that it learns."""

import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forage_bandit import make_policy, simulate

GRID = nx.grid_2d_graph(14, 14)
PLACES = np.array(GRID.nodes)


def bump(centre, width):
    return np.exp(-((PLACES - centre) ** 2).sum(axis=1) / (2 * width ** 2))


HILLS = np.maximum(bump((11, 10), 2.5), 0.6 * bump((2, 3), 2.5))


def default(graph=GRID, **options):
    return make_policy('graphical_block_ucl', graph,
                       **{'start': next(iter(graph)), 'seed': 0} | options)


@settings(max_examples=8)
@given(st.floats(-6, 6), st.floats(-1e4, 1e4), st.booleans(), st.integers(0, 99))
@pytest.mark.thorough
def test_choices_do_not_depend_on_units_or_offset(exponent, offset, noise_known, seed):
    def choices(scale, zero):
        policy = default(noise_std=0.1 * scale if noise_known else None, seed=seed)
        return simulate(policy, scale * (HILLS + zero), 250, noise_std=0.1 * scale, seed=seed).arms
    assert (choices(1, 0) == choices(10 ** exponent, offset)).all()


@pytest.mark.parametrize('noise_std', [0.0, 0.02, 0.25])
def test_it_finds_the_peak_without_being_told_the_noise(noise_std):
    policy = default()
    run = simulate(policy, HILLS, 1000, noise_std=noise_std, seed=1)
    assert np.median(HILLS[run.arms[-200:]]) > 0.9
    assert run.regret[-1] < 200
    assert policy._bandit.belief.noise.std == pytest.approx(noise_std, rel=0.2, abs=1e-9)


def test_it_beats_the_flat_prior_by_far():
    ours, papers = (simulate(default(noise_std=0.1, prior=prior), HILLS, 1000, noise_std=0.1,
                             seed=2).regret[-1] for prior in ('correlated', 'flat'))
    assert ours < papers / 5


@pytest.mark.thorough
@pytest.mark.parametrize('at', [0, 3, 20, 60, 300])
@pytest.mark.parametrize('noise_std', [0.1, None])
@pytest.mark.parametrize('spike', [1000, -1000])
def test_a_lone_spike_does_not_capture_it(at, noise_std, spike):
    table = np.tile(HILLS, (700, 1))
    table[at] += spike
    arms = simulate(default(noise_std=noise_std), table, noise_std=0.1, seed=3).arms
    assert np.median(HILLS[arms[-150:]]) > 0.85


@pytest.mark.thorough
def test_a_long_run_finds_a_peak_one_patch_wide_and_then_settles():
    means = 0.6 * bump((2, 3), 2.5)
    means[-3] = 1.0
    run = simulate(default(noise_std=0.1), means, 16_000, noise_std=0.1, seed=4)
    assert np.median(means[run.arms[-2000:]]) == 1
    assert run.regret[-1] - run.regret[8000] < run.regret[8000] / 2
    assert run.switches[-1] < 16_000 / 20


def test_unrelated_means_cost_little_more_than_one_tour():
    means = np.random.default_rng(5).uniform(0, 10, len(GRID))
    run = simulate(default(noise_std=0.5), means, 2000, noise_std=0.5, seed=5)
    assert run.regret[-1] < 2.5 * len(GRID) * 5


@pytest.mark.thorough
def test_forgetting_follows_a_source_that_moves():
    table = np.repeat([bump((11, 10), 2.5), bump((2, 3), 2.5), bump((3, 11), 2.5)], 700, axis=0)
    arms = simulate(default(noise_std=0.1, half_life=150), table, noise_std=0.1, seed=6).arms
    gains = table[np.arange(len(table)), arms].reshape(3, -1)
    assert (np.median(gains[:, 350:], axis=1) > 0.8).all()


def test_a_short_horizon_saves_trips_that_could_not_pay():
    trips = [simulate(default(noise_std=0.05, horizon=horizon, start=(2, 3)), bump((2, 3), 2.5), 60,
                      noise_std=0.05, seed=7).regret[-1] for horizon in (60, None)]
    assert trips[0] < trips[1]


@pytest.mark.thorough
def test_the_best_arm_comes_with_an_honest_interval():
    assert default().best() is None
    covered = certainty = 0
    for seed in range(12):
        policy = default(noise_std=0.2, seed=seed)
        simulate(policy, HILLS, 500, noise_std=0.2, seed=seed)
        best = policy.best(tolerance=0.2)
        covered += best.low < HILLS[policy.arms.index(best.arm)] < best.high
        assert policy.best(tolerance=0).probability <= best.probability
        certainty += best.probability / 12
    assert (covered >= 10, certainty > 0.7) == (True, True)


def test_the_probability_is_exact_where_it_can_be_worked_out():
    policy = make_policy('ucl', 2, noise_std=1)
    policy.observe(0, 1.0)
    assert policy.best().probability == 0
    policy.observe(1, 0.0)
    assert policy.best(tolerance=0).probability == pytest.approx(0.760, abs=0.05)


@pytest.mark.thorough
@pytest.mark.parametrize('graph', [nx.star_graph(600), nx.complete_graph(30), nx.path_graph(2),
                                   nx.balanced_tree(3, 5)],
                         ids=['star', 'complete', 'pair', 'tree'])
def test_graphs_unlike_floors(graph):
    means = np.random.default_rng(8).normal(size=len(graph))
    arms = simulate(default(graph, noise_std=0.1), means, 1500, noise_std=0.1, seed=8).arms
    assert np.median(means[arms[-300:]]) >= np.quantile(means, 0.95)


@pytest.mark.thorough
@pytest.mark.parametrize('scale', [1, 1e-200])
@pytest.mark.filterwarnings('error::RuntimeWarning')
def test_a_noiseless_peak_whose_tail_is_tiny(scale):
    graph = nx.grid_2d_graph(30, 30)
    means = scale * np.exp(-((np.array(graph.nodes) - 25) ** 2).sum(axis=1) / 3)
    policy = default(graph)
    simulate(policy, means, 900)
    assert (policy.best().arm, policy.best().mean) == ((25, 25), pytest.approx(scale, rel=0.01))


@pytest.mark.thorough
def test_the_exponent_changes_where_it_goes_and_not_what_it_believes():
    rng, policies = np.random.default_rng(0), [default(exponent=each) for each in (0.1, 5)]
    for index in range(0, 196, 3):
        reward = rng.normal(HILLS[index], 0.1)
        for policy in policies:
            policy.observe(policy.arms[index], reward)
    assert policies[0].estimates() == policies[1].estimates()
    timid, bold = (simulate(policy, HILLS, 3000, noise_std=0.1, seed=0) for policy in policies)
    assert timid.switches[-1] < bold.switches[-1]


def test_a_decoy_is_not_certain_while_most_of_the_floor_is_unread():
    graph = nx.grid_2d_graph(40, 40)
    policy, rng = default(graph, noise_std=0.1), np.random.default_rng(0)
    for arm in [*GRID] * 3:
        policy.observe(arm, rng.normal(np.exp(-math.dist(arm, (5, 5)) ** 2 / 12), 0.1))
    assert math.dist(policy.best().arm, (5, 5)) <= 1
    assert policy.best().probability < 0.6
