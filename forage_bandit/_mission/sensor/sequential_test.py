"""A mixture sequential probability ratio test of whether a place is below the threshold."""

import math
from dataclasses import dataclass

import numpy as np

from ..records import WILD
from ..settings import MissionSettings
from .fit import SensorFit

# Siegmund's constant: the mean overshoot of a bound, in standard deviations of a step.
_OVERSHOOT = 0.583
# The share of its evidence that a decided place may lose, as the noise is estimated anew.
LEEWAY = 0.2
_GLANCE = 2.0  # The readings that usually clear a place, if the margin equals the noise.
# The least margin once there is a hot spot, in standard errors of one second's readings.
_COARSE_MARGIN = 2.0
# The least standard error of a second's readings at a hot place, as a share of the margin.
_LEAST_NOISE = 0.5
# A place is left undecided after this many times the readings that usually clear one.
_GLANCES = 18.0
_SHORTEST_LOOK = 20.0  # Seconds before which no place is left undecided.
LONGEST_LOOK = 90.0  # Seconds after which every place is left undecided.
# A stand-in threshold lies at least this many standard errors of one second's readings above the
# background, so that noise alone makes no peak.
_LEAST_HEIGHT = 4
# The least margin, in standard errors of the longest look, which could not resolve a finer one.
_LEAST_MARGIN = 3
_ALTERNATIVES = np.array([1, 0.45, 0.15])  # Shares of the margin by which the field may fall short.
_PRIORS = np.log([0.75, 0.2, 0.05])  # The log prior weight of each of those alternatives.


@dataclass(frozen=True)
class SequentialTest:
    """The test of whether a place is below the threshold, scaled to the sensor's noise.

    It skips the variance-stabilising transform, since a logarithm would make little of whiffs.
    """

    threshold: float
    fit: SensorFit
    margin: float = 1.0  # From the background to the threshold.
    # The standard deviation of one reading at the threshold. It is infinite until known.
    noise: float = np.inf

    @classmethod
    def of(cls, fit: SensorFit, settings: MissionSettings) -> 'SequentialTest':
        """With no threshold set, as on a patrol, half the height of the peak stands in for it."""
        threshold = settings.limit
        if fit.tiles is None:
            return cls(threshold, fit)
        top = fit.tiles.mean.max()
        if np.isinf(threshold):
            threshold = fit.background + max((top - fit.background) / 2, _LEAST_HEIGHT
                                             * fit.noise_at(fit.background) / fit.rate ** 0.5)
        if not fit.known:
            return cls(threshold, fit)
        noise = float(fit.noise_at(threshold))
        margin = abs(threshold - fit.background)
        if top > threshold:
            # A wide hot spot raises the background too, which would leave next to no margin.
            margin = max(margin, min(_COARSE_MARGIN * noise / fit.rate ** 0.5,
                                     (top - threshold) / 4))
        margin = max(margin, noise / (LONGEST_LOOK * fit.rate) ** 0.5 * _LEAST_MARGIN,
                     1e-9 * abs(threshold)) or 1.0
        # A hot place may be noisier than any that was seen. This lower bound on the noise keeps one
        # brief look from clearing it.
        glance = max(1.0, fit.rate * max(1.0, settings.response_time))
        return cls(threshold, fit, margin, max(noise, _LEAST_NOISE * margin * glance ** 0.5))

    def shortfalls(self, rewards: np.ndarray) -> np.ndarray:
        """How far readings are below the threshold. One wild reading must decide nothing."""
        return np.clip(self.threshold - rewards, -WILD * self.margin - 3 * self.noise,
                       2 * self.margin + 3 * self.noise)

    def evidence(self, counts: np.ndarray, shortfalls: np.ndarray) -> np.ndarray:
        """The log likelihood ratio for a field below the threshold, against one that is at it.

        Where the field is at or above it, the ratio ever reaches k with a chance of at most 1/k.
        """
        steps = self.margin / self.noise * _ALTERNATIVES[:, None]
        terms = steps * (shortfalls / self.noise) - counts * steps ** 2 / 2 + _PRIORS[:, None]
        most = terms.max(axis=0)
        return most + np.log(np.exp(terms - most).sum(axis=0))

    def needed(self, confidence: float) -> float:
        """The log likelihood ratio at which a robot may stop looking.

        It is -ln(1 - confidence), less Siegmund's correction for the overshoot of the last step.
        """
        return max(0.5, -math.log(max(1 - confidence, 1e-9))
                   - _OVERSHOOT * self.margin / self.noise * max(1, self.fit.rate) ** 0.5)

    def enough(self, confidence: float) -> float:
        """The log likelihood ratio at which a place counts as clear.

        It is a little less than `needed`, or each new estimate of the noise would call the robot
        back to some place that had just passed.
        """
        return (1 - LEEWAY) * self.needed(confidence)

    @property
    def glance(self) -> float:
        """The readings that usually clear a place."""
        return min(_GLANCE * (self.noise / self.margin) ** 2, LONGEST_LOOK * self.fit.rate)

    @property
    def patience(self) -> float:
        """The readings after which a place is left undecided."""
        return min(max(_GLANCES * self.glance, _SHORTEST_LOOK * self.fit.rate),
                   LONGEST_LOOK * self.fit.rate)
