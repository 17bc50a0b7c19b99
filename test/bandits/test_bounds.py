import math

import networkx as nx
import numpy as np
import pytest

from forage_bandit import bounds, make_policy, simulate

T = 10_000


@pytest.mark.parametrize(('gap', 'constants', 'pulls', 'switches'), [
    (0.1, (834.2466, 131.9711, 2120.9309), 6892, 3405),
    (0.5, (35.2194, 9.3792, 98.7163), 296.8, 152.9), (1, (10.2498, 5.5482, 35.5221), 90.7, 51.3)])
def test_theorem_1(gap, constants, pulls, switches):
    assert bounds.block_ucl_constants(3 * gap, 3) == pytest.approx(constants, abs=1e-4)
    assert bounds.block_ucl_pulls(gap, 1, T) == pytest.approx(pulls, rel=1e-3)
    assert bounds.block_ucl_switches(gap, 1, T) == pytest.approx(switches, rel=1e-3)


def test_theorem_1_sums_and_theorem_2():
    means, transits = [0.5, 1, 0], 2 * (152.9 + 51.3) + 1
    regret = 0.5 * 296.8 + 90.7
    assert bounds.block_ucl_regret(means, 1, T) == pytest.approx(regret, rel=1e-3)
    assert bounds.block_ucl_cost(means, 1, T, [[0, 1, 5], [2, 0, 3], [1, 1, 0]]) == pytest.approx(
        8 * 152.9 + 8 * 51.3 + 3, rel=1e-3)
    assert bounds.graphical_pulls(means, 1, T, 2) == pytest.approx(90.7 + transits, rel=1e-3)
    assert bounds.graphical_regret(means, 1, T) == pytest.approx(regret + 1.5 * transits, rel=1e-3)


def test_lai_robbins_and_ucl():
    assert bounds.lai_robbins_regret([1, 0.5, 0], 2, math.e ** 3) == pytest.approx(3 * (16 + 8))
    # (8.3232 + 0.48394) * 9.21034 + 4.1616 * (1 - 0.69315 - 2.22033) + 1.48394
    assert bounds.ucl_regret([1, 0], 1, T) == pytest.approx(74.638, abs=0.01)


def test_worst_case_bounds():
    assert [bounds.exp3_regret(5, 20_000), bounds.exp3p_regret(5, 20_000),
            bounds.exp3p_regret(5, 20_000, tuning='tight'), bounds.exp3_doubling_regret(5, 20_000),
            bounds.exp3s_regret(5, 20_000, 4), bounds.lep_regret(5, T),
            bounds.lep_regret(5, T, 7, margin=True)] == pytest.approx(
                [1052, 7006, 3495, 3591, 5790, 1323, 1007], abs=0.6)
    assert bounds.exp3_regret(2, 100, gamma=0.5, best_return=10) == pytest.approx(11.364, abs=1e-3)
    assert bounds.exp3s_regret(2, 100, 1, gamma=0.5, alpha=0.1) == pytest.approx(206.63, abs=0.01)


def test_theorem_3():
    assert (bounds.worst_case_regret(4, 100), bounds.worst_case_regret(100, 4)) == (1, 0.2)
    assert sorted(bounds.worst_case_means(4, 100, 0)) == [0.5, 0.5, 0.5, 0.55]
    assert {bounds.worst_case_means(4, 1, seed).argmax() for seed in range(40)} == {0, 1, 2, 3}


def test_runs_stay_below_the_bounds():
    means = [0, 1, 0.5, 2]
    for name, arms, bound in (('ucl', 4, bounds.ucl_regret),
                              ('block_ucl', 4, bounds.block_ucl_regret),
                              ('graphical_block_ucl', nx.path_graph(4), bounds.graphical_regret)):
        regrets = [simulate(make_policy(name, arms, prior='flat', noise_std=1, seed=seed), means,
                            2000, noise_std=1, seed=seed).regret[-1] for seed in range(10)]
        assert 0 < np.mean(regrets) < bound(means, 1, 2000)


@pytest.mark.parametrize(('call', 'words'), [
    (lambda: bounds.block_ucl_pulls(0, 1, T), 'gap'),
    (lambda: bounds.ucl_regret([1], 1, 1), 'horizon'),
    (lambda: bounds.ucl_regret([], 1, T), 'means'),
    (lambda: bounds.worst_case_regret(1, T), 'arms'),
    (lambda: bounds.block_ucl_cost([0, 1], 1, T, [[0]]), 'costs')])
def test_refusals(call, words):
    with pytest.raises(ValueError, match=words):
        call()
