"""Searches for the best spot in which a lesser peak is apt to be met before the higher one."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import cKDTree

from forage_bandit import build_patches

from .floors import CELL, floor
from .sensing import Sensing

START = (1.0, 1.0)
FLOORS = {
    'corridor': floor(40, 2),
    'bends': floor(16, 8, (0, 2, 14, 3), (2, 5, 16, 6)),
    'wings': floor(20, 12, (2, 2, 6, 12), (8, 2, 12, 12), (14, 2, 18, 12)),
    'rooms': floor(15, 10, (4.9, 2, 5.2, 10), (9.9, 2, 10.2, 10), (0, 2, 3.5, 2.3),
                   (5, 2, 8.5, 2.3), (10, 2, 13.5, 2.3), (1.5, 6, 5, 6.3), (6.5, 6, 10, 6.3)),
    'hall': floor(16, 11)}


@cache
def cells_of(name):
    """The waypoints, the middles of the free cells, and the steps between those cells."""
    waypoints = np.array([place for _, place in build_patches(FLOORS[name]).graph.nodes('pos')])
    cells = cKDTree((np.argwhere(FLOORS[name].data == 0)[:, ::-1] + 0.5) * CELL)
    return waypoints, cells, cells.sparse_distance_matrix(cells, 2.3 * CELL).tocsr()


class Peak(NamedTuple):
    """`width` is across, at half the height. A `power` of 2 makes a bell, and one of 1 a cusp."""

    place: tuple
    height: float
    width: float
    power: float


class TwoPeaks:
    """In half of the draws the higher peak is at the far end of the floor, seen from the lesser.

    In half of them walls stop the field, which then goes round corners.
    """

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.seed = seed
        self.floor = list(FLOORS)[seed % len(FLOORS)]
        points, self._cells, self._steps = cells_of(self.floor)
        under = self._cells.query(points)[1]
        lesser = points[rng.choice(np.argsort(self._ways(START)[under])[:len(points) // 2])]
        far = self._ways(lesser)[under] * (np.linalg.norm(points - lesser, axis=1) > 7)
        higher = points[far.argmax() if rng.random() < 0.5 else rng.choice(np.flatnonzero(far))]
        width = rng.uniform(3, 8)
        power = rng.uniform(1, 2)
        self.lesser = Peak(tuple(lesser.tolist()), rng.uniform(0.5, 0.8), width, power)
        self.higher = Peak(tuple(higher.tolist()), 1.0, width * rng.uniform(0.6, 1.2), power)
        self.noise = rng.uniform(0.02, 0.15)
        metres = self._ways if rng.random() < 0.5 else self._straight
        self._levels = np.array([
            peak.height * 0.5 ** (2 * metres(peak.place) / peak.width) ** peak.power
            for peak in (self.lesser, self.higher)])

    def _ways(self, place):
        return csgraph.dijkstra(self._steps, indices=self._cells.query(place)[1])

    def _straight(self, place):
        return np.linalg.norm(self._cells.data - place, axis=1)

    def levels_at(self, place):
        """Those of the lesser peak and of the higher. The field is the greater of the two."""
        return self._levels[:, self._cells.query(place)[1]]

    def founds(self, seconds, **settings):
        """Every 5 s while the verdict is `found`: the time, the stated width, and whether the place
        is on the higher peak."""
        trial = Sensing(lambda trial, at: trial.rng.normal(self.levels_at(at).max(), self.noise),
                        self.seed, FLOORS[self.floor], start=START, **settings)
        while trial.time < seconds:
            trial.run(5)
            if (status := trial.status)['verdict'] == 'found':
                width = float(re.search(r'no better peak (\S+) m wide', status['summary'])[1])
                yield trial.time, width, self.levels_at(trial.best).argmax() == 1
