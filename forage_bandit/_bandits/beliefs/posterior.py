"""The default posterior: a smooth field that is flat but for a few peaks, and may have one more.

It is a mixture. In one part the field is the smooth Gaussian. Each of the others adds a peak of
some width at some arm, high enough to beat the best. docs/algorithms.md gives the formulas.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from .learnt import LearntBelief
from .outlook import TOLERANCE, Outlook, Question
from .peak_width import HOPS, MISFIT, NEEDLE, least_profile, own_profile, width_of

HIGH_GROUND = 0.65  # The share of the best peak's height from which an arm is on a peak's top.
# A peak is ruled out at an arm once the readings leave it no more than this share of its odds. Only
# the last few arms of a floor come near that.
RULED_OUT = 0.4
CLEARED = 0.2  # A tour aims at this share, since the noise undoes half of what it only just clears.
# The widths of a further peak, as shares of the best one's. One such step is a *rung*. The last is
# one arm wide.
RUNGS = np.array([1.0, 0.8, 0.5, 0.3, 0.0])
LAST_RUNG = len(RUNGS) - 1
BROAD = -1  # One more rung, which is kept last, is as wide as the first could be.
_SHARES = np.array([0.7, 0.15, 0.1, 0.04, 0.01, 0])  # The prior chance of each rung.
_WIDEST = 4.0  # Hops. A very broad peak is no sign that the next is as broad.
# The odds of a peak at the one arm where it could best hide, beside the even odds for the floor as
# a whole. Sources are often in a corner or a dead end, which is a small share of any floor.
_WORST_PLACE = 0.12
_LEAST_TRUST = 1e-12  # It is above 0, so that the odds against the best arm stay finite.
# While nothing stands out, the peak that is looked for is this many times as high as the standard
# error of the readings that one hop gives.
_FAINTEST = 6.0
_EXCESS = 0.5  # The mean share of its height by which a further peak beats the best one.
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
    """For [arm, ring, rung], how much an arm's readings favour a peak of that width so many hops
    away, which would raise the field there to at least `flanks[ring, rung]`.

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

    `trust` is the chance that the best arm is a peak at all. `widths` has the hops at which a
    further peak of each rung has fallen to half its height.
    """

    def __init__(self, belief: LearntBelief, question: Question) -> None:
        super().__init__(belief, question)
        self._learnt = belief
        self._footprints = belief.arms.footprints
        self._open = self.among & question.reachable
        self.trust = max(self.standing_out(self.best) if belief.has_varied() else 0, _LEAST_TRUST)
        self._noise = belief.prior.noise if belief.prior else 1.0
        self._per_hop = belief.readings_per_hop()
        self._unit = max(float(self.means[self.best]) - self.ground,
                         (1 - self.trust) * _FAINTEST * self._noise / self._per_hop ** 0.5)
        self.heights = (self.means - self.ground) / self._unit
        # Until the readings vary they have no scale, by which to tell what a tolerance is worth.
        self._top = 1 + min(self.tolerance / self._unit, 1.0) if belief.has_varied() else 1.0
        smooth_errors = (self.deviations / self._unit).clip(_LEAST_ERROR, 1 / _LEAST_ERROR)
        arms, rings = self._footprints.around(self.best)
        seen = self.read[arms] & (rings > 0)
        profile = (least_profile(question.peak_width) if question.peak_width else
                   own_profile(rings[seen], self.heights[arms[seen]], smooth_errors[arms[seen]],
                               self.trust))
        width = width_of(profile)
        self.widths = np.r_[np.maximum(min(width, _WIDEST) * RUNGS, NEEDLE), _WIDEST]
        hops = np.arange(self._footprints.rings)[:, None] * width / self.widths
        self._flanks = self._top * np.interp(hops, HOPS, profile)
        high = self.heights > HIGH_GROUND
        self._noise_ratios = (belief.noise_ratio(self.heights < 1 - HIGH_GROUND),
                              belief.noise_ratio(high))
        # The smooth part has one noise and one roughness, mostly the ground's. Where the ground is
        # the quieter, as with a detector, it makes too little of both on a top.
        on_ground, on_top = self._noise_ratios
        widening = max(1.0, on_top / min(1.0, on_ground) ** 0.5)
        # It was fitted to the hills too, while far from all readings the field is flat.
        self.errors = smooth_errors * belief.known_share() ** 0.5 * np.where(high, widening, 1.0)
        self.deviations = self.errors * self._unit

    def _log_ratios(self, readings: Readings) -> np.ndarray:
        low, high = ((self._noise * ratio / self._unit) ** 2 for ratio in self._noise_ratios)
        return log_likelihood_ratios(self._flanks, readings, low, high)

    @cached_property
    def likelihood_ratios(self) -> np.ndarray:
        """For [arm, rung]. A low reading on the flank lowers it, and a high one raises it."""
        belief = self._learnt
        read = np.flatnonzero(self.read)
        table = np.zeros((len(self.read), *self._flanks.shape), np.float32)
        table[read] = self._log_ratios(Readings(
            (belief.own_means()[read] - self.ground) / self._unit, belief.weights[read],
            self.heights[read]))
        return np.exp(np.minimum(self._footprints.summed(table), _MOST_EVIDENCE), dtype=float)

    @cached_property
    def hiding(self) -> np.ndarray:
        """The same where a further peak may be. The very top, once read, is the smooth part's."""
        possible = self.among & ~(self.read & (self.heights > 1 - TOLERANCE))
        return self.likelihood_ratios * possible[:, None]

    @cached_property
    def _worst(self) -> np.ndarray:
        """For each rung, the highest ratio on unread floor that can be reached."""
        return self.hiding[self._open & ~self.read].max(axis=0, initial=0)

    @property
    def hidden(self) -> np.ndarray:
        return ~self.read & (self.hiding[:, 0] > RULED_OUT)

    @property
    def doubt(self) -> np.ndarray:
        return np.minimum(self.hiding, 1).mean(axis=1)

    @property
    def ruled_out(self) -> float:
        rungs = np.logical_and.accumulate(self._worst[:BROAD] <= RULED_OUT)
        return float(self.widths[:BROAD][rungs].min(initial=np.inf))

    @cached_property
    def odds(self) -> float:
        """The odds of a further peak anywhere, against the best arm's `trust`."""
        return float((self.hiding[self.among] @ _SHARES).mean()
                     + _WORST_PLACE * min(self._worst[0], 1))

    def probability(self, unseen: float = 0.0) -> float:
        unseen = unseen if self._learnt.has_varied() else 1.0  # A dead sensor reads so too.
        return self._unbeaten * self.trust / (self.trust + self.odds + unseen)

    def limits(self, width: float, rung: int = 0) -> np.ndarray:
        """Where a further peak of this rung is not ruled out, the limit is that peak's.

        It beats the best arm by an exponential amount, which the arm's own readings narrow.
        """
        limits = super().limits(width)
        level = min(CLEARED, len(limits) * float(ndtr(-width)))
        ratios = np.maximum(self.hiding[:, rung], self.hiding @ _SHARES)
        lifted = np.flatnonzero(ratios > level)
        noise = self._noise * self._noise_ratios[1] / self._unit
        excesses = _EXCESS / np.sqrt(1 + self._learnt.weights[lifted] * (2 * _EXCESS / noise) ** 2)
        chances = np.minimum(ratios[lifted], 1)
        # A best arm that is in doubt by more than its height has the first claim on a reading.
        beaten = min(limits[self.best], self.means[self.best] + self._unit)
        limits[lifted] = np.maximum(limits[lifted],
                                    beaten + self._unit * excesses * np.log(chances / level))
        return limits

    @cached_property
    def rivalry(self) -> np.ndarray:
        """The chance that the smooth field beats the best arm by the tolerance, at each arm."""
        rivalry = self.trust * ndtr((self.heights - self._top) / self.errors) * self.among
        rivalry[self.best] = 0
        return rivalry

    def clearing_reach(self, arms: np.ndarray, rung: int) -> np.ndarray:
        """For each arm, the hops within which a robot must pass to rule out a peak there."""
        # Only an arm's height matters to the ratios, so they are worked out for a few heights.
        heights, nearest = np.unique(self.heights[arms].clip(0, 2).round(2), return_inverse=True)
        ratios = np.exp(_ARMS_IN_PASSING * self._log_ratios(
            Readings(heights, np.full(len(heights), self._per_hop), heights)))[:, 1:, rung]
        return (ratios[nearest] * self.hiding[arms, rung, None] <= CLEARED).sum(axis=1)


class FieldBelief(LearntBelief):
    """The default belief. It learns the smooth field, and its answers allow for a further peak."""

    def outlook(self, question: Question) -> FieldPosterior:
        return FieldPosterior(self, question)

    def limits(self, width: float) -> np.ndarray:
        return self.outlook(Question()).limits(width) if self.prior else super().limits(width)

    def excess_noise(self, arms: np.ndarray) -> float:
        return max(1.0, self.noise_ratio(arms))
