"""Tests each place against a source of some strength, by what the sensor would then have read.

A map does not say what its obstacles are made of. So a reading counts for a place only if nothing
stands between them but the obstacle in which that place lies.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ....._bandits.beliefs.footprints import MOST_PAIRS
from ....arrays import distances, grouped, places
from ....evidence.readings import SIDE
from ....evidence.squares import on_scale, unheard
from ....sensor.fit import SensorFit
from ....settings import MissionSettings
from ..physics import DECIBELS, PHYSICS
from ..posterior import Surroundings

DEPTH = 1.25  # Metres from a waypoint within which places are tested, also inside obstacles.
RISE = 1.0  # Metres that a source may lie above or below the sensor.
DEAF_BELOW = -85.0  # In dBm. A receiver that has heard nothing is taken to hear so much.
_CLOSE = 1.2  # Within so many depths of a place, the robot passes close by it.
_FARTHEST = 10.0  # Metres. Beyond that, some obstacle that the map lacks is too likely.
_SPACING = 0.6  # Metres between the places that are tested, for patches of up to a metre.
# The most that one reading adds to a log likelihood ratio, so that no lone dropout clears a place.
_MOST_NATS = 1.5
_NEVER_SWAMPED = 50.0  # Clicks a second, of which even a dead time of 1 ms loses only 5%.
_USUAL_DIP = 0.8  # The background may be this share of the lowest that was seen.
_MARGIN = 6.0  # Decibels. A radio's signal is taken to be so much weaker, and to scatter as much.
# The side, in metres, of the tiles in which the background is measured. Each must hold enough
# counts for a steady mean.
_BACKGROUND_TILE = 3.0
# The greatest ratio of the counts with a source to the counts that they are tested against. A
# greater one would trust the Poisson tail too far.
_MOST_RATIO = 3


class SourceProbes:
    """The places that are tested, and how much of a source at each would reach the sensor."""

    def __init__(self, surroundings: Surroundings, settings: MissionSettings) -> None:
        self.surroundings = surroundings
        self._physics = PHYSICS[settings.source_kind]
        waypoints = surroundings.patches.waypoints
        depth = max(DEPTH, settings.patch_size)
        self._spacing = spacing = _SPACING * depth / DEPTH
        steps = np.arange(-math.ceil(DEPTH / _SPACING), math.ceil(DEPTH / _SPACING) + 1)
        keys = (waypoints / spacing).round() @ [1, 1j]
        keys = np.unique(keys[:, None] + (steps[:, None] + 1j * steps).ravel())
        points = np.column_stack([keys.real, keys.imag]) * spacing
        metres, nearest = cKDTree(waypoints).query(points)
        self.points = points[metres <= depth]
        self.patch = nearest[metres <= depth]
        self._tree = cKDTree(self.points)
        self.close_share = self._share_at(_CLOSE * depth)
        self.near_share = self._share_at(2 * depth)
        self._reach = max(2 * depth, min(
            _FARTHEST, spacing * math.sqrt(MOST_PAIRS / math.pi / len(waypoints))))
        self._rows: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}

    def shares(self, points: np.ndarray) -> sparse.csr_matrix:
        """For [point, probe], the share of a source's strength that the sensor would read.

        It is the least for any source in the probe's own square.
        """
        rows = [self._row(*key) for key in (points // SIDE).astype(int).tolist()]
        return sparse.csr_matrix(
            (np.concatenate([np.zeros(0), *(shares for _, shares in rows)]),
             np.concatenate([np.zeros(0, int), *(probes for probes, _ in rows)]),
             np.cumsum([0, *(len(probes) for probes, _ in rows)])), (len(rows), len(self.points)))

    def _share_at(self, metres: Any) -> Any:
        exponent = self._physics.exponent.mean + self._physics.exponent.deviation
        farthest = np.hypot(metres + self._spacing / 2 ** 0.5, RISE)
        return self._physics.let_through * farthest ** -exponent

    def _row(self, column: int, row: int) -> tuple[np.ndarray, np.ndarray]:
        if (column, row) not in self._rows:
            point = (np.array([[column, row]]) + 0.5) * SIDE
            near = np.array(self._tree.query_ball_point(point[0], self._reach), np.int32)
            rays = self.surroundings.shielding.rays_from(point)
            whole, close = (each[:, 0] for each in rays.metres_to(self.points[near]))
            shares = self._share_at(distances(self.points[near], point))
            seen = whole - close < 1e-3
            self._rows[column, row] = near[seen], shares[seen].astype(np.float32)
        return self._rows[column, row]

    @cached_property
    def from_waypoints(self) -> sparse.csr_matrix:
        return self.shares(self.surroundings.patches.waypoints)


class SourceTest:
    """A sequential probability ratio test for each probe, scaled by some sound squares."""

    def __init__(self, squares: np.ndarray, fit: SensorFit, probes: SourceProbes,
                 settings: MissionSettings, strength: float) -> None:
        self.probes = probes
        self._strength = strength
        self._in_decibels = PHYSICS[settings.source_kind].in_decibels
        self.needed = -math.log(1 - settings.sureness)
        self._usual = 0.0
        self._lowest = 0.0
        self._click = fit.click
        # A swamped counter reads much like a high background, and only its top shows that.
        busy = fit.background / fit.click * fit.rate > _NEVER_SWAMPED and not settings.valid_range
        self._least_share = probes.near_share if busy else 0.0
        if self._in_decibels:
            heard = squares['top'][on_scale(squares)]
            self._usual = float(heard.min()) if len(heard) else DEAF_BELOW
        elif len(squares):
            self._scale_by_counts(squares)

    def _scale_by_counts(self, squares: np.ndarray) -> None:
        """Estimate a counter's usual reading and the least that its background can be.

        The lowest level that was read may come in part from the source itself. Wherever that is,
        some readings were taken half the span of all readings away from it, which bounds that part.
        """
        points = places(squares)
        counts = squares['count']
        means = squares['mean'].clip(0)
        tiles = grouped(*(points // _BACKGROUND_TILE).T)
        readings = np.bincount(tiles, counts)
        levels = np.bincount(tiles, counts * means) / readings
        lowest = levels[readings >= np.median(readings)].min()
        span = float(np.ptp(points, axis=0).max())
        self._usual = max(float(np.median(levels)), self._click / readings.sum())
        self._lowest = max(0.0, _USUAL_DIP * lowest - self._strength / (RISE ** 2 + span ** 2 / 4))

    def evidence(self, squares: np.ndarray, shares: sparse.csr_matrix) -> np.ndarray:
        """For each probe, the log likelihood ratio of no such source there against one.

        `shares` are those of the probes at the squares.
        """
        rows = np.repeat(np.arange(len(squares)), np.diff(shares.indptr))
        means = np.where(unheard(squares), -np.inf, squares['mean'])
        return np.bincount(shares.indices, self._nats(shares.data, means[rows],
                                                      squares['count'][rows]), shares.shape[1])

    def promise(self, readings: float, expected: np.ndarray | None) -> sparse.csr_matrix:
        """For [patch, probe], the evidence that so many readings would give, if each patch reads
        as `expected`, or else as is usual."""
        shares = self.probes.from_waypoints.copy()
        means = self._usual if expected is None else np.repeat(expected, np.diff(shares.indptr))
        shares.data = self._nats(shares.data, means, readings)
        return shares

    def _nats(self, shares: np.ndarray, means: np.ndarray | float,
              counts: np.ndarray | float) -> np.ndarray:
        """The log likelihood ratio against a source, from `counts` readings with these `means`.

        A source that would give far more than clean floor does is tested against a level nearer to
        its own, since that makes the test hold for noise with longer tails too.
        """
        if self._in_decibels:  # Readings at one spot share their fading, so they count as few.
            expected = self._strength + DECIBELS * np.log(shares) - _MARGIN
            rise = np.clip(expected - self._usual, 0, 2 * _MARGIN)
            below = expected - np.maximum(means, self._usual)
            return np.minimum(counts, 2) * np.minimum(rise * (below - rise / 2) / _MARGIN ** 2,
                                                      _MOST_NATS)
        expected = self._lowest + self._strength * shares
        clean = np.clip(self._usual, expected / _MOST_RATIO, expected)
        nats = (expected - clean - np.maximum(means, 0) * np.log(expected / clean)) / self._click
        return counts * np.minimum(nats, _MOST_NATS) * (shares >= self._least_share)
