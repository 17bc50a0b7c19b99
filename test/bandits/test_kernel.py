import tracemalloc

import networkx as nx
import numpy as np
import pytest

from forage_bandit import make_policy, simulate
from forage_bandit._bandits.arms import Arms
from forage_bandit._bandits.beliefs.gaussian import GaussianPosterior
from forage_bandit._bandits.beliefs.kernel import GraphKernel


def rooms(side):
    """A square, split by a wall that is open at one end only."""
    graph = nx.grid_2d_graph(side, side)
    graph.remove_edges_from(((side // 2 - 1, y), (side // 2, y)) for y in range(1, side))
    return Arms.of(graph)


@pytest.mark.parametrize('side', [12, 30])
def test_correlation_is_positive_definite_and_does_not_cross_walls(side):
    arms, half = rooms(side), side // 2
    correlation = GraphKernel(arms.links).correlation(np.arange(arms.count), 2.0)
    assert np.linalg.eigvalsh(correlation)[0] > 0
    here, beside, behind = (arms.index((x, side - 2)) for x in (half - 1, half - 2, half))
    assert correlation[here, beside] > 0.7
    assert abs(correlation[here, behind]) < 0.05


@pytest.mark.parametrize('side', [8, 30])
def test_the_posterior_is_the_dense_one(side):
    arms, rng = rooms(side), np.random.default_rng(0)
    kernel, nuggets = GraphKernel(arms.links), rng.uniform(0.01, 0.1, arms.count)
    read = rng.choice(arms.count, 40, replace=False)
    values, precisions = np.zeros((2, arms.count))
    values[read], precisions[read] = rng.normal(size=40), rng.uniform(1, 30, 40)

    at_first = np.isin(np.arange(arms.count), read[:20])
    posterior = GaussianPosterior(kernel, kernel.factors(3.0), nuggets, values,
                                  precisions * at_first)
    for arm in read[20:]:
        posterior.update(arm, values[arm], precisions[arm])

    prior = kernel.correlation(np.arange(arms.count), 3.0) + np.diag(nuggets) + 100
    gain = np.linalg.solve(prior[np.ix_(read, read)] + np.diag(1 / precisions[read]), prior[read]).T
    covariance = prior - gain @ prior[read]
    means, deviations = posterior.moments()
    assert means == pytest.approx(gain @ values[read], abs=1e-5)
    assert deviations ** 2 == pytest.approx(covariance.diagonal(), abs=1e-5)
    assert np.cov(posterior.deviations(np.arange(20), 20_000, rng)) == pytest.approx(
        covariance[:20, :20], abs=0.05)


def test_no_matrix_of_arms_by_arms_is_made():
    graph = nx.grid_2d_graph(100, 100)
    tracemalloc.start()
    simulate(make_policy('graphical_block_ucl', graph, noise_std=1, seed=0), np.zeros(10_000), 20,
             noise_std=1, seed=0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000 ** 2
