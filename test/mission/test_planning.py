"""The tour and the sequential test by themselves, against brute force."""

from itertools import pairwise, permutations

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.stats import norm

from forage_bandit._bandits.arms import Arms, Routes
from forage_bandit._bandits.policies.tour import Drivers, SetCover, Tour
from forage_bandit._mission.sensor.fit import SensorFit
from forage_bandit._mission.sensor.sequential_test import SequentialTest

ARMS = Arms.of(nx.grid_2d_graph(12, 8))
HOPS = np.asarray(nx.floyd_warshall_numpy(nx.grid_2d_graph(12, 8)))


def driven(doubts, reach, home, allowed=True):
    """The stops that are chosen and the hops that are driven, from home until no doubt is left."""
    tour, covers, at, stops, hops = Tour(ARMS.links, []), reach >= HOPS, home, set(), 0
    while True:
        doubts = doubts * ~covers[at]
        routes = Routes(ARMS, at)
        stop = tour.next_stop(SetCover(sparse.csr_matrix(covers, dtype=float), doubts),
                              Drivers(np.where(allowed, routes.hops, np.inf), routes.path,
                                      HOPS[home]))
        if stop is None:
            assert not doubts.any()
            return stops, hops + HOPS[at, home]
        at, hops = routes.path(stop)[0], hops + 1
        stops.add(stop)


def test_a_tour_of_a_few_places_is_nearly_the_shortest_of_all_orders():
    ratios = []
    for seed in range(12):
        home, *places = np.random.default_rng(seed).choice(ARMS.count, 7, replace=False).tolist()
        shortest = min(sum(HOPS[leg] for leg in pairwise([home, *order, home]))
                       for order in permutations(places))
        ratios.append(driven(1.0 * np.isin(range(ARMS.count), places), 0, home)[1] / shortest)
    assert 1 <= np.mean(ratios) < 1.03
    assert max(ratios) < 1.2


def test_a_tour_clears_the_floor_from_afar_and_stops_only_where_it_may():
    allowed = np.arange(ARMS.count) % 2 == 0
    stops, hops = driven(np.ones(ARMS.count), 2, 0, allowed)
    assert allowed[list(stops)].all()
    assert hops < 0.6 * ARMS.count


TEST = SequentialTest(threshold=10.0, fit=SensorFit(10.0, 4.0), margin=6.0, noise=5.0)


def test_the_evidence_is_the_likelihood_ratio_of_the_mixture_of_alternatives():
    readings = np.random.default_rng(0).normal(6, 5, 9)
    likelihoods = [norm.pdf(readings, 10 - 6 * share, 5).prod() for share in (1, 0.45, 0.15)]
    expected = np.dot([0.75, 0.2, 0.05], likelihoods) / norm.pdf(readings, 10, 5).prod()
    found = TEST.evidence(np.array([9.0]), np.array([(10 - readings).sum()]))
    assert found.item() == pytest.approx(np.log(expected))


@pytest.mark.parametrize('confidence', [0.9, 0.95, 0.99])
def test_a_place_at_the_threshold_is_cleared_no_more_often_than_the_confidence_allows(confidence):
    shortfalls = TEST.shortfalls(np.random.default_rng(1).normal(10, 5, (8000, 60))).cumsum(axis=1)
    evidence = TEST.evidence(np.tile(np.arange(1.0, 61), 8000), shortfalls.ravel())
    cleared = (evidence.reshape(8000, -1) >= TEST.needed(confidence)).any(axis=1).mean()
    assert 0.5 * (1 - confidence) < cleared < 1.15 * (1 - confidence)
