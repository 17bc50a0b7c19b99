"""The mixture of a smooth field and one further peak, against sums that are written out in full."""

import networkx as nx
import numpy as np
import pytest
from scipy.stats import norm, poisson

from forage_bandit import make_policy
from forage_bandit._bandits.arms import Arms
from forage_bandit._bandits.beliefs.footprints import REACH
from forage_bandit._bandits.beliefs.outlook import Question
from forage_bandit._bandits.beliefs.peak_width import MISFIT, own_profile, width_of
from forage_bandit._bandits.beliefs.posterior import Readings, log_likelihood_ratios
from forage_bandit._bandits.beliefs.summits import summits

GRID = nx.grid_2d_graph(16, 9)
ARMS = list(GRID)
HOPS = np.asarray(nx.floyd_warshall_numpy(GRID))
ON_THE_PEAK = [arm for arm in ARMS if arm[0] < 6]


def field(arm):
    return np.exp(-((arm[0] - 2) ** 2 + (arm[1] - 4) ** 2) / 12)


def posterior_after(*more, peak_width=0.0):
    policy = make_policy('graphical_block_ucl', GRID, noise_std=0.1, seed=0)
    rng = np.random.default_rng(0)
    for arm, reward in [*((arm, rng.normal(field(arm), 0.1)) for arm in ON_THE_PEAK * 2), *more]:
        policy.observe(arm, reward)
    return policy._bandit.belief.outlook(Question(peak_width=peak_width))


def ratio(flank, mean, count, smooth, low, high):
    return log_likelihood_ratios(np.array([[flank]]), Readings(*np.array(
        [[mean], [count], [smooth]], float)), low, high).item()


@pytest.mark.parametrize(('mean', 'smooth'), [(0.1, 0.2), (1.3, 0.4), (0.6, 0.6)])
def test_with_even_noise_the_ratio_is_that_of_two_gaussians(mean, smooth):
    expected = norm.logpdf(mean, 1.1, 0.25) - norm.logpdf(mean, smooth, 0.25)
    assert ratio(1.1, mean, 4, smooth, 0.25, 0.25) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize('hits', [0, 2, 4])
def test_with_noise_that_grows_the_ratio_is_nearly_that_of_counts(hits):
    expected = poisson.logpmf(hits, 6 * 0.6) - poisson.logpmf(hits, 6 * 0.2)
    assert ratio(0.6, hits / 6, 6, 0.2, 0.0, 0.65) == pytest.approx(expected, abs=0.4)


def test_a_flank_under_the_smooth_field_and_a_hollow_say_nothing():
    assert ratio(0.5, 0.8, 9, 0.8, 0.01, 0.01) == 0
    assert ratio(0.02, -50, 9, -50, 0.01, 0.01) == ratio(0.02, 0, 9, 0, 0.01, 0.01)


def test_the_sparse_sums_are_those_over_every_pair():
    posterior = posterior_after(((12, 4), 0.0), peak_width=2.0)
    belief, expected = posterior._learnt, np.zeros(len(ARMS))
    unit = posterior.means[posterior.best] - posterior.ground
    top = 1 + posterior.tolerance / unit
    for arm in np.flatnonzero(belief.weights):
        smooth = max(posterior.heights[arm], 0)
        own = smooth + (belief.own_means()[arm] - posterior.means[arm]) / unit
        for place in np.flatnonzero(HOPS[arm] <= REACH):
            raised = max(top * 0.5 ** HOPS[arm, place] ** 2, smooth)  # This rung is one hop wide.
            error = np.hypot(0.1 / unit / belief.weights[arm] ** 0.5, MISFIT * (place != arm))
            expected[place] += norm.logpdf(own, raised, error) - norm.logpdf(own, smooth, error)
    assert posterior.likelihood_ratios[:, 2] == pytest.approx(np.exp(expected), rel=1e-3, abs=1e-30)


@pytest.mark.parametrize('power', [1, 2])
@pytest.mark.parametrize('width', [1.2, 2.5, 5])
def test_a_peaks_width_is_read_from_its_flank_and_errs_little(width, power):
    rings = np.repeat(np.arange(1, 8), 3)
    profile = own_profile(rings, 0.5 ** (rings / width) ** power, np.full(len(rings), 0.03), 1.0)
    assert 0.8 * width < width_of(profile) < 1.05 * width


def test_a_low_reading_clears_the_floor_round_it_and_a_high_one_draws_the_search():
    beside = ARMS.index((12, 2))
    unread, low, high = (posterior_after(*more) for more in ([], *(
        [((x, 0), height * field((x - 10, 4))) for x in range(7, 16)] for height in (0, 2.5))))
    assert low.hiding[beside, 0] < unread.hiding[beside, 0] / 4
    assert high.limits(2)[beside] > high.limits(2)[high.best] > low.limits(2)[beside]
    assert max(unread.probability(), high.probability()) < low.probability()


def test_closer_tracks_rule_out_narrower_peaks():
    none, two, all_but_one = (
        posterior_after(*(((x, y), 0.0) for x in range(6, 16) for y in rows))
        for rows in ((), (2, 6), (0, 1, 2, 3, 5, 6, 7, 8)))
    assert all_but_one.ruled_out < two.ruled_out <= two.widths[0] < none.ruled_out == np.inf
    assert none.hidden.any()
    assert not two.hidden.any()


def test_floor_that_is_unseen_and_a_narrower_peak_both_lower_the_probability():
    track = [((x, y), 0.0) for x in range(6, 16) for y in (2, 6)]
    usual, narrow = posterior_after(*track), posterior_after(*track, peak_width=0.5)
    assert usual.probability(unseen=1) < 0.5 < usual.probability()
    assert narrow.probability() < usual.probability()


def test_every_goal_of_the_policy_has_a_limit_that_reaches_the_best_arms():
    policy, rng = make_policy('graphical_block_ucl', GRID, seed=1), np.random.default_rng(1)
    blocks = set()
    for _ in range(300):
        arm = policy.next_arm()
        if decision := policy.decision():
            blocks.add(decision.block)
            assert decision.goal.limit >= decision.best.limit
        policy.observe(arm, rng.normal(field(arm), 0.1))
    assert len(blocks) > 30


@pytest.mark.parametrize('seed', range(3))
def test_a_summits_rise_is_to_the_highest_pass_toward_any_higher_arm(seed):
    means = np.random.default_rng(seed).random(len(ARMS))
    found = summits(Arms.of(GRID).steps, means, np.ones(len(ARMS)), np.ones(len(ARMS), bool))
    assert set(found.arms) == {
        arm for arm in range(len(ARMS)) if means[arm] == means[HOPS[arm] <= 1].max()}
    for summit, rise in zip(found.arms[1:], found.rises[1:], strict=True):
        def joins_higher(level, arm=summit):
            flooded = GRID.subgraph(ARMS[each] for each in np.flatnonzero(means >= level))
            return any(means[ARMS.index(each)] > means[arm]
                       for each in nx.node_connected_component(flooded, ARMS[arm]))

        level = means[summit] - rise
        assert joins_higher(level - 1e-9)
        assert not joins_higher(level + 1e-9)
