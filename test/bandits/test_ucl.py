"""The UCL family against exact values, and against the paper's rules written out plainly."""

import math
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from scipy.stats import norm

from forage_bandit import make_policy, simulate
from forage_bandit._bandits.papers.schedule import block_length, credible_width


def width(time):
    return norm.isf(1 / (math.sqrt(2 * math.pi * math.e) * time))


def papers_blocks():
    """(start, length) by section III-A."""
    start = 1
    for k in range(1, 99):
        whole, rest = divmod(2 ** (k - 1), k)
        for length in [k] * whole + [rest] * bool(rest):
            yield start, length
            start += length


def test_credible_widths():
    assert [credible_width(t) for t in (1, 10, 1000)] == pytest.approx(
        [0.699977, 1.973891, 3.489491], abs=1e-6)
    assert credible_width(10 ** 18) == pytest.approx(width(10 ** 18))
    assert credible_width(10, exponent=3) == pytest.approx(3.489491)


def test_the_schedule():
    blocks = [block for block, _ in zip(papers_blocks(), range(835), strict=False)]
    assert blocks[:10] == [(1, 1), (2, 2), (4, 3), (7, 1), (8, 4), (12, 4), (16, 5), (21, 5),
                           (26, 5), (31, 1)]
    assert all(block_length(start) == length for start, length in blocks)
    assert blocks[833][0] <= 10_000 < blocks[834][0]


@pytest.mark.parametrize(('count', 'steps'), [(10, 31), (100, 801), (1000, 12_335)])
def test_a_flat_prior_spends_a_block_on_every_arm(count, steps):
    arms = simulate(make_policy('block_ucl', count, noise_std=1, seed=0), np.zeros(count),
                    steps + 1, noise_std=1, seed=0).arms
    assert len(set(arms[:steps])) == count
    assert np.count_nonzero(np.diff(arms[:steps])) == count - 1


def batch_posterior(mean, covariance, noise_std, arms, rewards):
    seen = covariance[:, arms]
    gain = np.linalg.solve(seen[arms] + noise_std ** 2 * np.eye(len(arms)), seen.T).T
    return mean + gain @ (rewards - mean[arms]), np.sqrt(np.diag(covariance - gain @ seen.T))


@pytest.mark.parametrize('name', ['ucl', 'block_ucl'])
@pytest.mark.parametrize('prior', ['flat', 'independent', 'correlated'])
def test_every_choice_has_the_highest_credible_limit(name, prior):
    rng, places = np.random.default_rng(1), np.arange(6)
    truth, mean = rng.normal(size=(2, 6))
    covariance = {'flat': 1e8 * np.eye(6), 'independent': np.diag((1 + places / 4) ** 2),
                  'correlated': 2 * np.exp(-abs(places[:, None] - places) / 2)}[prior]
    options = {'flat': {}, 'independent': {'prior_mean': mean, 'prior_std': 1 + places / 4},
               'correlated': {'prior_mean': mean, 'prior_covariance': covariance}}[prior]
    policy = make_policy(name, 6, noise_std=0.7, seed=2, prior=prior, **options)
    arms, rewards = [], []
    blocks = papers_blocks() if name == 'block_ucl' else ((t, 1) for t in range(1, 999))
    for start, length in blocks:
        if start > 200:
            break
        means, deviations = batch_posterior(mean, covariance, 0.7, np.array(arms, int), rewards)
        limits, arm = means + width(start) * deviations, policy.next_arm()
        assert limits[arm] == pytest.approx(limits.max(), rel=1e-3 if arm not in arms else 1e-5)
        for _ in range(length):
            assert policy.next_arm() == arm
            arms.append(arm)
            rewards.append(rng.normal(truth[arm], 0.7))
            policy.observe(arm, rewards[-1])
    expected = batch_posterior(mean, covariance, 0.7, arms, rewards)
    assert np.transpose(list(policy.estimates().values())) == pytest.approx(np.array(expected),
                                                                            abs=1e-5)


@pytest.mark.parametrize('graph', [nx.path_graph(7), nx.grid_2d_graph(3, 4),
                                   nx.cycle_graph(6, nx.DiGraph)], ids=['line', 'grid', 'directed'])
@pytest.mark.parametrize('transit_rewards', [True, False])
def test_graphical_block_ucl_is_the_papers(graph, transit_rewards):
    rng, at = np.random.default_rng(3), next(iter(graph))
    truth, seen = {node: rng.normal() for node in graph}, {node: [] for node in graph}
    policy = make_policy('graphical_block_ucl', graph, start=at, prior='flat', noise_std=0.5,
                         seed=4, transit_rewards=transit_rewards)
    for (start, length), _ in zip(papers_blocks(), range(120), strict=False):
        limits = {node: np.mean(values) + 0.5 * width(start) / len(values) ** 0.5 if values
                  else math.inf for node, values in seen.items()}
        goal = policy.arms[policy._strategy.goal()]
        assert limits[goal] == pytest.approx(max(limits.values()))
        transit = max(nx.shortest_path_length(graph, at, goal) - 1, 0)
        for step in range(transit + length):
            arm = policy.next_arm()
            assert arm == at or graph.has_edge(at, arm)
            assert (arm == goal) == (step >= transit)
            at, reward = arm, rng.normal(truth[arm], 0.5)
            policy.observe(arm, reward)
            if transit_rewards or arm == goal:
                seen[arm].append(reward)


def test_a_block_observed_at_once_is_the_same_as_pull_by_pull():
    table = np.random.default_rng(5).normal([0, 0.3, 0.5], 1, (3000, 3))
    policy, arms = make_policy('block_ucl', 3, noise_std=1, seed=6), []
    for rewards in table:
        arms.append(policy.next_arm())
        policy.observe(arms[-1], rewards[arms[-1]])
    assert simulate(make_policy('block_ucl', 3, noise_std=1, seed=6), table).arms.tolist() == arms


@pytest.mark.parametrize(('name', 'gap', 'runs', 'pulls', 'arrivals'), [
    ('block_ucl', 0.5, 300, 65.1, 7.0), ('block_ucl', 1, 300, 22.1, 3.7),
    pytest.param('ucl', 1, 60, 16.1, 9.6, marks=pytest.mark.thorough)])
def test_simulated_means_match_independent_ones(name, gap, runs, pulls, arrivals):
    worse = [simulate(make_policy(name, 2, noise_std=1, seed=seed), [gap, 0], 10_000, noise_std=1,
                      seed=[seed, 1]).arms for seed in range(runs)]
    counts = np.array([(arms.sum(), np.count_nonzero(np.diff(arms, prepend=0) == 1))
                       for arms in worse])
    errors = abs(counts.mean(axis=0) - (pulls, arrivals))
    assert (errors < 3 * counts.std(axis=0) / runs ** 0.5).all()


@pytest.mark.parametrize(('ties', 'regret'), [
    ('random', 3424), pytest.param('nearest', 5038, marks=pytest.mark.thorough)])
def test_regret_on_a_grid_matches_an_independent_simulation(ties, regret):
    graph, regrets = nx.grid_2d_graph(10, 10), []
    for seed in range(25):
        policy = make_policy('graphical_block_ucl', graph, prior='flat', noise_std=0.289, ties=ties,
                             seed=seed)
        means = np.random.default_rng([seed, 1]).uniform(0.5, 9.5, 100)
        regrets.append(simulate(policy, means, 20_000, noise_std=0.289, seed=seed).regret[-1])
    assert abs(np.mean(regrets) - regret) < 3 * math.hypot(np.std(regrets) / 5, 170)


def test_transition_costs_are_paid_by_direction():
    def run(costs):
        return simulate(make_policy('ucl', 2, noise_std=1, seed=0), [0, 0.2], 500, noise_std=1,
                        costs=costs, seed=0)
    fixed = run([[0, 1], [10, 0]])
    moves = list(pairwise(fixed.arms))
    assert fixed.cost[-1] == moves.count((0, 1)) + 10 * moves.count((1, 0))
    random = run(lambda origin, target, rng: rng.uniform(1, 2))
    assert 0 < random.switches[-1] < random.cost[-1] < 2 * random.switches[-1]
