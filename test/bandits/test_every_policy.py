import math
import pickle
from collections import Counter
from itertools import groupby, pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forage_bandit import make_policy, simulate
from forage_bandit._bandits.factory import POLICIES
from forage_bandit._checks import InputError

every_policy = pytest.mark.parametrize('name', POLICIES)
GRID = nx.relabel_nodes(nx.grid_2d_graph(3, 3), lambda node: str(node))
MEANS = [0.1, 0.2, 0.3, 0.2, 0.3, 0.5, 0.3, 0.5, 0.9]


@pytest.mark.thorough
@every_policy
@pytest.mark.parametrize('graph', [GRID, nx.cycle_graph(9, nx.DiGraph)], ids=['grid', 'directed'])
def test_it_keeps_to_edges_and_favours_the_best_arm(name, graph):
    start = next(iter(graph))
    policy = make_policy(name, graph, start=start, noise_std=0.02, seed=0)
    arms = simulate(policy, MEANS, 12_000, noise_std=0.02, seed=0).arms
    trail = [start, *(policy.arms[arm] for arm in arms)]
    assert all(a == b or graph.has_edge(a, b) for a, b in pairwise(trail))
    assert np.bincount(arms).argmax() == 8
    assert policy.best().arm == policy.arms[8]


@every_policy
@pytest.mark.parametrize('arms', [9, GRID], ids=['count', 'graph'])
def test_a_seed_repeats_a_run(name, arms):
    first, again, other = (simulate(make_policy(name, arms, seed=seed), MEANS, 300, noise_std=0.02,
                                    seed=0).arms.tolist() for seed in (1, 1, 2))
    assert first == again != other


@every_policy
@pytest.mark.parametrize('arms', [1, nx.empty_graph(1)], ids=['count', 'graph'])
def test_one_arm_works(name, arms):
    run = simulate(make_policy(name, arms, seed=0), [0.5], 100, noise_std=0.1, seed=0)
    assert not run.arms.any()


@every_policy
def test_ties_are_fair(name):
    firsts = Counter(make_policy(name, 4, seed=seed).next_arm() for seed in range(400))
    assert all(70 < firsts[arm] < 130 for arm in range(4))


@every_policy
@pytest.mark.parametrize(('arm', 'reward', 'words'), [
    ('(0, 0)', math.nan, 'reward must be a finite'), ('(0, 0)', -math.inf, 'reward must be'),
    ('(0, 0)', '1', 'reward must be'), ('(0, 0)', None, 'reward must be'),
    ('attic', 0.5, "unknown arm 'attic'"), ([], 0.5, 'unknown arm')])
def test_a_bad_observation_is_refused_and_changes_nothing(name, arm, reward, words):
    policy, twin = (make_policy(name, GRID, seed=3) for _ in range(2))
    for step in range(40):
        with pytest.raises(ValueError, match=words):
            policy.observe(arm, reward)
        assert policy.next_arm() == policy.next_arm() == twin.next_arm()
        for each in (policy, twin):
            each.observe(each.next_arm(), step % 7 / 7)
    assert policy.estimates() == twin.estimates()


@every_policy
@pytest.mark.parametrize(('arms', 'options', 'words'), [
    (nx.empty_graph(2), {}, 'disconnected'), (nx.DiGraph([(0, 1)]), {}, 'not strongly connected'),
    (0, {}, 'number of arms'), (2.5, {}, 'whole number'), ('three', {}, 'graph or a number'),
    (3, {'gama': 0.1}, 'unknown option gama'), (3, {'start': 3}, 'unknown start 3'),
    (3, {'noise_std': 0}, 'noise_std must be above 0'), (3, {'seed': -1}, 'seed must be')])
def test_bad_arguments_are_refused_by_name(name, arms, options, words):
    with pytest.raises(ValueError, match=words):
        make_policy(name, arms, **options)


@pytest.mark.parametrize(('name', 'options', 'words'), [
    ('greedy', {}, 'policy must be one of'), ('exp3', {'gamma': 1.5}, 'gamma must be'),
    ('ucb', {'reward_range': (1, 1)}, 'reward_range must be'),
    ('ucl', {'prior': 'independent', 'noise_std': 1}, 'needs a prior_std'),
    ('ucl', {'prior_std': 1}, 'noise_std is needed'),
    ('ucl', {'prior_covariance': [[1, 2], [2, 1]], 'noise_std': 1}, 'positive semidefinite'),
    ('ucl', {'prior_std': 1, 'prior_mean': [0], 'noise_std': 1}, 'prior_mean must be one number')])
def test_bad_options_are_refused_by_name(name, options, words):
    with pytest.raises(ValueError, match=words):
        make_policy(name, 2, **options)


def test_numpy_scalars_and_booleans_are_rewards():
    policy = make_policy('ucl', 2, noise_std=1)
    for reward in (np.float32(0.5), np.int64(2), True, np.False_):
        policy.observe(np.int64(0), reward)
    assert policy.estimates() == {0: (0.875, 0.5), 1: (0, math.inf)}


@every_policy
def test_a_pickled_policy_carries_on(name):
    policy = make_policy(name, GRID, seed=4)
    simulate(policy, MEANS, 50, noise_std=0.02, seed=0)
    copy = pickle.loads(pickle.dumps(policy))
    assert (simulate(copy, MEANS, 50).arms == simulate(policy, MEANS, 50).arms).all()


def test_the_adapter_walks_to_a_choice_and_holds_it_for_a_batch():
    policy = make_policy('exp3s', nx.path_graph(9), start=0, batch=6, seed=5)
    stays = [len(list(group)) for _, group in groupby(simulate(policy, MEANS, 2000).arms)][:-1]
    assert {1, 6} <= set(stays)
    assert all(stay == 1 or stay % 6 == 0 for stay in stays)


@pytest.mark.parametrize('features', [None, np.full((3, 2), 0.5), np.full((4, 3, 2), 0.5)])
def test_lep_without_a_graph_can_be_pickled(features):
    policy = make_policy('lep', 3, features=features, seed=4)
    copy = pickle.loads(pickle.dumps(policy))
    assert (simulate(copy, MEANS[:3], 50).arms == simulate(policy, MEANS[:3], 50).arms).all()


@every_policy
@pytest.mark.parametrize('seed', range(3))
def test_no_question_changes_a_choice(name, seed):
    graph = nx.grid_2d_graph(7, 7)

    def choices(curious):
        policy, rng, arms = make_policy(name, graph, seed=seed), np.random.default_rng(seed), []
        for _ in range(200):
            if curious:
                policy.estimates(), policy.best()
                if name.startswith(('exp3', 'lep')):
                    policy.probabilities()
            arms.append(policy.next_arm())
            policy.observe(arms[-1], np.clip(rng.normal(sum(arms[-1]) / 15, 0.2), 0, 1))
        return arms
    assert choices(True) == choices(False)


EXTREMES = st.sampled_from([5e-324, 1e-300, 1e-200, 1e-9, 1.0, 1e99, 1e300, 10 ** 400])


@settings(max_examples=300)
@given(st.sampled_from([
    ('graphical_block_ucl', {}, 'noise_std'), ('graphical_block_ucl', {}, 'prior_std'),
    ('graphical_block_ucl', {}, 'prior_mean'), ('graphical_block_ucl', {}, 'half_life'),
    ('graphical_block_ucl', {}, 'horizon'), ('ucl', {'noise_std': 1}, 'prior_std'),
    ('ucl', {'prior_std': 1}, 'noise_std'), ('ucl', {'prior_covariance': np.eye(9)}, 'noise_std'),
    ('ucb', {}, 'alpha'), ('exp3', {}, 'gamma'), ('exp3p', {}, 'delta'), ('exp3p', {}, 'horizon'),
    ('exp3s', {}, 'alpha'), ('exp3s', {}, 'hardness'), ('lep', {}, 'eta')]), EXTREMES,
    st.sampled_from([1e-310, 1e-200, 1.0, 1e99]), st.booleans())
@pytest.mark.filterwarnings('error::RuntimeWarning', 'ignore:the reward')
@pytest.mark.thorough
def test_an_extreme_number_is_refused_by_name_or_works(case, value, scale, noisy):
    name, others, option = case
    try:
        policy = make_policy(name, GRID, seed=0, **others, **{option: value})
    except InputError as error:
        assert option in str(error)
        return
    simulate(policy, np.multiply(MEANS, scale), 40, noise_std=noisy * scale / 50, seed=0)
    best = policy.best()
    assert math.isfinite(best.low + best.high)
    assert 0 <= best.probability <= 1
