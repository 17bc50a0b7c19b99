"""The default posterior: a smooth field that is flat but for a few peaks, and may have one more.

It is a mixture. In one part the field is the smooth Gaussian. Each of the others adds a peak of
some shape at some arm, high enough to beat the best. docs/algorithms.md gives the formulas.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from .learnt import LearntBelief
from .outlook import Outlook, Question
from .peak_prior import MISFIT, Relief, outvoted_odds, prior_odds, shape_shares

HIGH_GROUND = 0.65  # The share of the best peak's height from which an arm is on a peak's top.
_LEAST_TRUST = 1e-12  # It is above 0, so that the odds against the best arm stay finite.
# While nothing stands out, the peak that is looked for is this many times as high as the standard
# error of the readings that one hop gives.
_FAINTEST = 6.0
_EXCESS = 0.5  # The mean share of its height by which a further peak beats the best one.
# About so many neighbours rise or fall together in the smooth field, so the sum of their chances of
# beating the best arm counts each event that often.
_ARMS_ALIKE = 5.0
_ARMS_IN_PASSING = 3.0  # A robot that passes a place reads about so many arms at that distance.
_LEAST_ERROR = 1e-6  # It keeps a noiseless field well posed in single precision.
_MOST_EVIDENCE = 12.0  # The log likelihood ratio at which a further peak is as good as certain.


class Readings(NamedTuple):
    """What was read at some arms, in units of the best peak's height above the ground."""

    means: np.ndarray  # The mean of each arm's own readings.
    counts: np.ndarray
    smooth: np.ndarray  # The estimate of the smooth field there.


def log_likelihood_ratios(flanks: np.ndarray, readings: Readings, low_variance: float,
                          high_variance: float) -> np.ndarray:
    """For [arm, ring, shape], how much an arm's readings favour a peak of that shape so many hops
    away, which would raise the field there to at least `flanks[ring, shape]`.

    It is a quasi-likelihood: the variance of a reading runs from the one on the ground to the one
    on a top, as it does for counts and for a detector.
    """
    means, counts, smooth = (each.astype(np.float32)[:, None, None] for each in readings)
    # A hollow says no more against a peak than level ground does, however deep it is.
    means = means - np.minimum(smooth, 0)
    smooth = np.maximum(smooth, 0)
    rises = np.maximum(flanks.astype(np.float32) - smooth, 0)
    middles = smooth + rises / 2
    variances = low_variance + (high_variance - low_variance) * (middles / HIGH_GROUND).clip(0, 1)
    # A peak's height at its own arm is exact, since that is what makes it win.
    misfits = np.where(np.arange(len(flanks)) > 0, MISFIT, _LEAST_ERROR).astype(np.float32)
    return rises * (means - middles) / (variances / counts + misfits[:, None] ** 2)


class FieldPosterior(Outlook):
    """`heights` are the smooth estimates, from 0 on the ground to 1 at the best arm.

    `trust` is the chance that the best arm is a peak at all. `odds[arm, shape]` weigh each further
    peak against that.
    """

    def __init__(self, belief: LearntBelief, question: Question) -> None:
        super().__init__(belief, question)
        self._learnt = belief
        self._footprints = belief.arms.footprints
        self._wary = question.wary
        self.trust = max(self.standing_out(self.best) if belief.has_varied() else 0, _LEAST_TRUST)
        self._noise = belief.prior.noise if belief.prior else 1.0
        self._per_hop = belief.readings_per_hop()
        self._unit = max(float(self.means[self.best]) - self.ground,
                         (1 - self.trust) * _FAINTEST * self._noise / self._per_hop ** 0.5)
        self.heights = (self.means - self.ground) / self._unit
        self._top = 1 + min(self.tolerance / self._unit, 1.0)
        self._flanks = self._top * self._footprints.levels
        smooth_errors = (self.deviations / self._unit).clip(_LEAST_ERROR, 1 / _LEAST_ERROR)
        self._relief = Relief(self.heights, smooth_errors, self.read)
        high = self.heights > HIGH_GROUND
        self._noise_ratios = (belief.noise_ratio(self.heights < 1 - HIGH_GROUND),
                              belief.noise_ratio(high))
        # The smooth part was fitted to the hills too. Far from all readings the field is flat.
        self.errors = (smooth_errors * belief.known_share() ** 0.5
                       * np.where(high, max(1.0, self._noise_ratios[1]), 1.0))
        self.deviations = self.errors * self._unit

    def _log_ratios(self, readings: Readings) -> np.ndarray:
        low, high = ((self._noise * ratio / self._unit) ** 2 for ratio in self._noise_ratios)
        return log_likelihood_ratios(self._flanks, readings, low, high)

    @cached_property
    def shares(self) -> np.ndarray:
        """The prior chance of each shape."""
        return shape_shares(self._footprints, self._relief, self.best, self.trust, self._wary)

    @cached_property
    def likelihood_ratios(self) -> np.ndarray:
        """For [arm, shape]. A low reading on the flank lowers it, and a high one raises it."""
        belief = self._learnt
        read = np.flatnonzero(self.read)
        table = np.zeros((len(self.read), *self._flanks.shape), np.float32)
        table[read] = self._log_ratios(Readings(
            (belief.own_means()[read] - self.ground) / self._unit, belief.weights[read],
            self.heights[read]))
        return np.exp(np.minimum(self._footprints.summed(table), _MOST_EVIDENCE), dtype=float)

    @cached_property
    def odds(self) -> np.ndarray:
        belief = self._learnt
        prior = prior_odds(self._footprints, belief.arms.steps, self._relief, self.among, self.best,
                           self.trust, self.shares)
        if self._wary:
            gaps = (belief.own_means() - self.means) / self._noise * belief.weights ** 0.5
            gaps[self.best] = 0
            prior += self.trust * outvoted_odds(gaps * self.among)
        return self.likelihood_ratios * prior

    @cached_property
    def _odds_at_arm(self) -> np.ndarray:
        return self.odds.sum(axis=1)

    @cached_property
    def _total_odds(self) -> float:
        """The odds of all parts of the mixture in sum. To divide by it turns odds into a chance."""
        return self.trust + float(self._odds_at_arm.sum())

    @property
    def hidden(self) -> np.ndarray:
        return np.minimum(self.likelihood_ratios @ self.shares, 1)

    def probability(self, unseen: float = 0.0) -> float:
        unseen = unseen if self._learnt.has_varied() else 1.0  # A dead sensor reads so too.
        return self._unbeaten * self.trust / (self._total_odds + unseen)

    @cached_property
    def lifted(self) -> np.ndarray:
        """The chance that a further peak lifts each arm above the best one.

        An unread arm may also be lifted by the flank of a peak near it.
        """
        at_arm = self._odds_at_arm
        by_ring = self.odds @ np.exp((self._flanks - self._top) / _EXCESS).T
        near = np.maximum(self._footprints.summed(by_ring) - at_arm, 0)
        return np.minimum((at_arm + near * ~self.read) / self._total_odds, 1)

    @cached_property
    def excesses(self) -> np.ndarray:
        """By how much a lifted arm is expected to beat the best. Its own readings narrow that."""
        noise = self._noise * self._noise_ratios[1] / self._unit
        return np.maximum(_EXCESS / np.sqrt(1 + self._learnt.weights * (2 * _EXCESS / noise) ** 2),
                          _LEAST_ERROR)

    def tails(self, heights: np.ndarray | float) -> np.ndarray:
        """The chance that each arm is above some height."""
        return ((1 - self.lifted) * ndtr((self.heights - heights) / self.errors)
                + self.lifted * np.exp(np.minimum(self._top - heights, 0) / self.excesses))

    def limits(self, width: float) -> np.ndarray:
        """The quantiles of the mixture, by bisection between bounds that its two parts give."""
        level = float(ndtr(-width))

        def highest_part(tail: float) -> np.ndarray:
            peaks = self._top + self.excesses * np.log(np.maximum(self.lifted / tail, 1))
            return np.maximum(self.heights - ndtri(tail) * self.errors,
                              np.where(self.lifted > tail, peaks, -np.inf))

        low = highest_part(level)
        high = highest_part(level / 2)
        for _ in range(3):
            middle = (low + high) / 2
            above = self.tails(middle) > level
            low = np.where(above, middle, low)
            high = np.where(above, high, middle)
        return self.ground + self._unit * (low + high) / 2

    @cached_property
    def rivalry(self) -> np.ndarray:
        """The chance that the smooth field beats the best arm by the tolerance, at each arm."""
        rivalry = self.trust * ndtr((self.heights - self._top) / self.errors) * self.among
        rivalry[self.best] = 0
        return rivalry

    @cached_property
    def chances(self) -> np.ndarray:
        """The chance that each arm beats the best one, in the smooth field or by a further peak."""
        return self.rivalry + self._odds_at_arm / self._total_odds

    @cached_property
    def doubts(self) -> np.ndarray:
        """The odds against the best arm, by the arm at which they lie."""
        return self._odds_at_arm + self.rivalry / _ARMS_ALIKE

    def gains(self) -> np.ndarray:
        """A first reading at an arm also gains by the further peaks that it would give away."""
        shown = self._footprints.summed(self.odds @ self._footprints.levels.T ** 2)
        return super().gains() + self._unit * (self._top - 1 + self.excesses) * np.where(
            self.read, self._odds_at_arm, shown) / self._total_odds

    def clearing_reach(self, arms: np.ndarray, left: float) -> np.ndarray:
        """For each arm, the hops within which a robot must pass to lower its doubt to `left`."""
        # Only an arm's height matters to the ratios, so they are worked out for a few heights.
        heights, nearest = np.unique(self.heights[arms].clip(0, 2).round(2), return_inverse=True)
        ratios = np.exp(_ARMS_IN_PASSING * self._log_ratios(
            Readings(heights, np.full(len(heights), self._per_hop), heights)))[:, 1:]
        doubts = self.odds[arms] + np.outer(self.rivalry[arms] / _ARMS_ALIKE, self.shares)
        return (np.einsum('ars,as->ar', ratios[nearest], doubts.astype(np.float32)) <= left).sum(1)


class FieldBelief(LearntBelief):
    """The default belief. It learns the smooth field, and its answers allow for a further peak."""

    def outlook(self, question: Question) -> FieldPosterior:
        return FieldPosterior(self, question)

    def limits(self, width: float) -> np.ndarray:
        return self.outlook(Question()).limits(width) if self.prior else super().limits(width)

    def excess_at_top(self) -> float:
        means = self.moments()[0]
        return max(1.0, self.noise_ratio(means >= means.min() + HIGH_GROUND * np.ptp(means)))
