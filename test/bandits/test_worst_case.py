"""UCB, the Exp3 family and Lep against their formulas, simulated means and a peer library."""

import math

import numpy as np
import pytest

from forage_bandit import make_policy, simulate
from forage_bandit._sim.experiments.worst_case import linear_rewards, switching_table

N, T, DELTA = 4, 400, 0.05
TABLE = np.random.default_rng(0).random((T, N)) * [1, 0.8, 0.6, 0.4]
AUER_GAMMA = min(0.6, 2 * math.sqrt(3 * N * math.log(N) / (5 * T)))


def chances(policy):
    return np.array(list(policy.probabilities().values()))


@pytest.mark.parametrize('alpha', [0.5, 2])
def test_ucb_pulls_each_arm_and_then_the_highest_index(alpha):
    policy, seen = make_policy('ucb', N, alpha=alpha, seed=1), [[] for _ in range(N)]
    for done, rewards in enumerate(TABLE):
        arm = policy.next_arm()
        if done < N:
            assert not seen[arm]
        else:
            assert arm == np.argmax([np.mean(each) + math.sqrt(alpha * math.log(done) / len(each))
                                     for each in seen])
        seen[arm].append(rewards[arm])
        policy.observe(arm, rewards[arm])


def plain(weights, estimates, p, gamma):
    return weights * np.exp(gamma * estimates / N)


def auer(weights, estimates, p, gamma):
    alpha = 2 * math.sqrt(math.log(N * T / DELTA))
    return weights * np.exp(gamma / (3 * N) * (estimates + alpha / (p * math.sqrt(N * T))))


def tight(weights, estimates, p, gamma):
    bonus, eta = math.sqrt(math.log(N / DELTA) / (N * T)), 0.95 * math.sqrt(math.log(N) / (N * T))
    return weights * np.exp(eta * (estimates + bonus / p))


def shared(weights, estimates, p, gamma):
    return plain(weights, estimates, p, gamma) + math.e / T / N * weights.sum()


@pytest.mark.parametrize(('name', 'options', 'gamma', 'update'), [
    ('exp3', {'gamma': 0.2}, 0.2, plain),
    ('exp3', {'horizon': T}, math.sqrt(N * math.log(N) / ((math.e - 1) * T)), plain),
    ('exp3p', {'horizon': T}, AUER_GAMMA, auer),
    ('exp3p', {'horizon': T, 'tuning': 'tight'}, 1.05 * math.sqrt(N * math.log(N) / T), tight),
    ('exp3s', {'horizon': T}, math.sqrt(N * math.log(N * T) / T), shared),
    ('exp3s', {'horizon': T, 'hardness': 3},
     math.sqrt(N * (3 * math.log(N * T) + math.e) / ((math.e - 1) * T)), shared),
])
def test_probabilities_follow_the_formulas(name, options, gamma, update):
    policy, weights = make_policy(name, N, seed=2, **options), np.ones(N)
    for rewards in TABLE:
        p = (1 - gamma) * weights / weights.sum() + gamma / N
        assert chances(policy) == pytest.approx(p, rel=1e-9)
        arm = policy.next_arm()
        policy.observe(arm, rewards[arm])
        weights = update(weights, (np.arange(N) == arm) * rewards / p, p, gamma)


def test_doubling_starts_afresh_after_1_3_7_rounds():
    policy, fresh = make_policy('exp3', 2, seed=3), []
    for done in range(1, 130):
        policy.observe(0, 1.0)
        if chances(policy)[0] == pytest.approx(0.5, abs=1e-12):
            fresh.append(done)
    assert fresh == [1, 3, 7, 15, 31, 63, 127]


@pytest.mark.parametrize('name', ['exp3', 'lep'])
def test_arms_are_drawn_with_their_probabilities(name):
    policy, surplus = make_policy(name, N, horizon=4000, seed=4), np.zeros(N)
    for rewards in np.tile(TABLE, (10, 1)):
        surplus += (np.arange(N) == policy.next_arm()) - chances(policy)
        policy.observe(policy.next_arm(), rewards[policy.next_arm()])
    assert abs(surplus).max() < 3 * math.sqrt(4000 / 4)


@pytest.mark.parametrize('margin', [False, True])
def test_lep_follows_its_definition(margin):
    features, table = linear_rewards(N, T, 5)
    policy = make_policy('lep', N, features=features, horizon=T, margin=margin, seed=5)
    eta = 1 / (2 * math.sqrt(T)) if margin else 1 / math.sqrt((N + 2) * T)
    weights = np.zeros(features.shape[1:])
    for z, rewards in zip(features, table, strict=True):
        y, p, arm = (weights * z).sum(axis=1), chances(policy), policy.next_arm()
        others = np.arange(N) != (y + 1e-12 * p).argmax()
        assert p[others] == pytest.approx(1 / (N + 2 * (y.max() - y[others]) / eta))
        assert p.sum() == pytest.approx(1)
        policy.observe(arm, rewards[arm])
        if abs(rewards[arm] - y[arm]) > y.max() - y[arm] + margin * eta * N / 2:
            weights[arm] += np.sign(rewards[arm] - y[arm]) * eta / p[arm] * z[arm]


def test_lep_refuses_long_features():
    with pytest.raises(ValueError, match='no longer than 1'):
        make_policy('lep', 2, features=[[1, 1], [0, 1]]).next_arm()


@pytest.mark.parametrize(('name', 'options', 'regret'), [
    ('exp3', {'horizon': 20_000}, 611), ('exp3', {}, 1635), ('exp3p', {'horizon': 20_000}, 2239),
    ('exp3p', {'horizon': 20_000, 'tuning': 'tight'}, 964),
    ('exp3', {'horizon': 20_000, 'batch': 11}, 1952)])
def test_simulated_means_match_independent_ones(name, options, regret):
    table = np.random.default_rng(6).random((20_000, 5)) < [0.7, 0.4, 0.4, 0.4, 0.4]
    runs = [simulate(make_policy(name, 5, seed=seed, **options), table) for seed in range(6)]
    assert np.mean([run.regret[-1] for run in runs]) == pytest.approx(regret, rel=0.12)


@pytest.mark.parametrize(('name', 'hardness', 'regret'), [('exp3s', 4, 1868), ('exp3', None, 8648)])
def test_regret_across_switches_matches_an_independent_simulation(name, hardness, regret):
    table, best = switching_table(5, 20_000, 4, 7)
    runs = [simulate(make_policy(name, 5, horizon=20_000, hardness=hardness, seed=seed), table)
            for seed in range(4)]
    gains = [table[np.arange(20_000), run.arms].sum() for run in runs]
    assert best.sum() - np.mean(gains) == pytest.approx(regret, rel=0.12)


@pytest.mark.parametrize(('name', 'steps'), [
    ('exp3', 60_000), ('exp3p', 60_000), ('exp3s', 60_000),
    pytest.param('exp3', 1_000_000, marks=pytest.mark.thorough)])
def test_weights_do_not_overflow(name, steps):
    """Plain weights would, after about 14,200 steps."""
    policy = make_policy(name, 2, gamma=0.1, seed=8)
    with np.errstate(over='raise', invalid='raise'):
        assert simulate(policy, [1, 0], steps).arms[-1000:].mean() < 0.3
    assert chances(policy).sum() == pytest.approx(1)


@pytest.mark.parametrize('name', ['ucb', 'exp3', 'exp3p', 'exp3s', 'lep'])
def test_rewards_are_mapped_through_their_range(name):
    unit = simulate(make_policy(name, N, seed=9), TABLE)
    dbm = simulate(make_policy(name, N, reward_range=(-90, -26), seed=9), 64 * TABLE - 90)
    assert (unit.arms == dbm.arms).all()


def test_a_reward_outside_the_range_is_clipped_with_a_warning():
    clipped, exact = (make_policy('exp3', 2, gamma=0.5) for _ in range(2))
    with pytest.warns(UserWarning, match='outside reward_range'):
        clipped.observe(0, 7.0)
    exact.observe(0, 1.0)
    assert clipped.probabilities() == exact.probabilities()


def test_ucb_chooses_as_river_does():
    peer = pytest.importorskip('river.bandit').UCB(delta=1)
    policy = make_policy('ucb', N, seed=10)
    for done, rewards in enumerate(TABLE.tolist()):
        arm = policy.next_arm()
        assert done < N or arm == peer.pull(range(N))
        policy.observe(arm, rewards[arm])
        peer.update(arm, rewards[arm])


def test_exp3_has_rivers_probabilities():
    peer = pytest.importorskip('river.bandit').Exp3(gamma=0.1, seed=11)
    policy = make_policy('exp3', N, gamma=0.1)
    for rewards in TABLE.tolist():
        arm = peer.pull(range(N))
        assert policy.probabilities() == pytest.approx(dict(peer._probabilities), rel=1e-12)
        policy.observe(arm, rewards[arm])
        peer.update(arm, rewards[arm])
