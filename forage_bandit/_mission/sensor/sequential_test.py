"""The sensor's noise as the evidence shows it, and the two tests that rest on it.

One is a mixture sequential probability ratio test of whether the readings round a place lie below
the threshold. The other asks whether the noise of clean floor can explain a high reading.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from ..._bandits.beliefs.noise import usual_size
from ..arrays import places
from ..records import WILD
from ..settings import MissionSettings
from .background import FEWEST_PULLS, Background, background_of
from .noise import noise_between_tiles, noise_within_tiles
from .tiles import Tiles

# Siegmund's constant: the mean overshoot of a bound, in standard deviations of a step.
_OVERSHOOT = 0.583
# The share of its evidence that a decided place may lose, as the noise is estimated anew.
LEEWAY = 0.2
_GLANCE = 2.0  # The readings that usually clear a place, if the margin equals the noise.
# The least margin once there is a hot spot, in standard errors of one second's readings.
_COARSE_MARGIN = 2.0
_USUAL_LEVEL = 0.4  # This quantile of the floor's readings is taken for its background.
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
    background: Background
    margin: float = 1.0  # From the background to the threshold.
    # The standard deviation of one reading at the threshold. It is infinite until known.
    noise: float = np.inf
    rate: float = 1.0  # Readings a second.
    scatter: float = np.inf  # The noise as it was measured, with no allowance for a hot place.
    tiles: Tiles | None = field(default=None, repr=False)  # The tiles on which it was measured.

    @classmethod
    def of(cls, squares: np.ndarray, settings: MissionSettings) -> 'SequentialTest':
        """Estimate the background, the margin and the noise from some squares.

        With no threshold set, as on a patrol, half the height of the peak stands in for it.
        """
        threshold = settings.limit
        pulls = float(squares['pulls'].sum(dtype=float))
        if not len(squares):
            return cls(threshold, Background(threshold))
        tiles = Tiles(squares, settings.patch_size)
        usual = float(np.quantile(tiles.mean, _USUAL_LEVEL))
        rate = tiles.count.sum() / (max(pulls, 1) * settings.sample_period)
        at, sizes = tiles.differences
        noise = noise_within_tiles(squares, at, sizes)
        if np.isinf(threshold):
            threshold = usual + max((tiles.mean.max() - usual) / 2,
                                    _LEAST_HEIGHT * noise / rate ** 0.5)
        if round(pulls, 3) < FEWEST_PULLS:  # A noise that is not known explains nothing.
            return cls(threshold, Background(threshold))
        background = background_of(tiles, min(usual, threshold), threshold)
        margin = abs(threshold - usual)
        levels = tiles.mean[tiles.index[at]]
        for chosen in (levels <= threshold + margin, abs(levels - threshold) <= margin / 2):
            if np.count_nonzero(chosen) >= FEWEST_PULLS:
                found = usual_size(sizes[chosen])
                noise = found if chosen[levels < threshold].all() else max(noise, found)
        low = tiles.mean[tiles.mean < threshold]
        # The variance of counts grows with their mean.
        if len(low) and low.mean() > 0 and squares['top'].min() >= 0:
            noise = max(noise, usual_size(sizes[levels < threshold])
                        * (threshold / low.mean()) ** 0.5)
        noise = max(noise, settings.noise_std * settings.noise_gain,
                    noise_between_tiles(tiles, abs(tiles.mean - usual) <= margin / 2))
        if (rise := tiles.mean.max() - threshold) > 0:
            # A wide hot spot raises the usual level too, which would leave next to no margin.
            margin = max(margin, min(_COARSE_MARGIN * noise / rate ** 0.5, rise / 4))
        margin = max(margin, noise / (LONGEST_LOOK * rate) ** 0.5 * _LEAST_MARGIN,
                     1e-9 * abs(threshold)) or 1.0
        # A hot place may be noisier than any that was seen. This lower bound on the noise keeps one
        # brief look from clearing it.
        glance = max(1.0, rate * max(1.0, settings.response_time))
        return cls(threshold, background, margin,
                   max(noise, _LEAST_NOISE * margin * glance ** 0.5), rate, noise, tiles)

    def unexplained(self, squares: np.ndarray) -> np.ndarray:
        """The squares with a reading over the threshold that noise would not give."""
        found = np.zeros(len(squares), bool)
        at = np.flatnonzero(squares['top'] > self.threshold)
        found[at] = ~self.background.explains(squares[at], self.threshold)
        found[self._high_runs(squares)] = True
        if self.tiles and found.any():
            at = np.flatnonzero(found)
            tiles = self.tiles.at(places(squares[at]))
            for tile in np.unique(tiles[(tiles >= 0) & (self.tiles.mean[tiles] < self.threshold)
                                        & (self.tiles.count[tiles] >= FEWEST_PULLS)]):
                if plateau := self.background.on_plateau(
                        self.tiles.squares[self.tiles.index == tile], self.threshold):
                    on_it = at[tiles == tile]
                    found[on_it] = ~plateau.explains(squares[on_it], self.threshold)
        return found

    def _high_runs(self, squares: np.ndarray) -> np.ndarray:
        """The squares that one robot read in a row, and that are too high for noise together."""
        at = np.flatnonzero((squares['mean'] > self.threshold) & (squares['top'] > self.threshold)
                            & (squares['stray'] == 0))
        if len(at) < 2:
            return at[:0]
        at = at[np.lexsort((squares['pull'][at], squares['origin'][at]))]
        high = squares[at]
        runs = np.r_[0, ((np.diff(high['pull']) > 1) | (np.diff(high['origin']) != 0)).cumsum()]
        counts = np.bincount(runs, high['count'])
        means = np.bincount(runs, high['count'] * high['mean']) / counts
        return at[(means > self.background.ceiling(counts))[runs]]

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
                   - _OVERSHOOT * self.margin / self.noise * max(1, self.rate) ** 0.5)

    def enough(self, confidence: float) -> float:
        """The log likelihood ratio at which a place counts as clear.

        It is a little less than `needed`, or each new estimate of the noise would call the robot
        back to some place that had just passed.
        """
        return (1 - LEEWAY) * self.needed(confidence)

    @property
    def glance(self) -> float:
        """The readings that usually clear a place."""
        return min(_GLANCE * (self.noise / self.margin) ** 2, LONGEST_LOOK * self.rate)

    @property
    def patience(self) -> float:
        """The readings after which a place is left undecided."""
        return min(max(_GLANCES * self.glance, _SHORTEST_LOOK * self.rate),
                   LONGEST_LOOK * self.rate)
