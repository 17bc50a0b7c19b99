"""Each arm's rewards in sum, with lone spikes kept out."""

import math

import numpy as np

from .history import History, lone_spikes
from .noise import FEWEST_RESIDUALS, RESIDUALS_KEPT, SPIKE, Noise

REVISIT = 10  # A return to a place counts as another visit after this many pulls.
# Pairs of a number of pulls and of standard deviations. A peak has gone if that many pulls fall so
# far short of it. A longer look finds a fainter change.
CHANGE_WINDOWS = ((12, 4.0), (60, 1.5))


class ArmSums:
    """Sufficient statistics, relative to the first reward so that an offset costs no precision.

    A reward that disagrees with its arm's mean waits for the arm's next reward, which sides
    with one of the two. `revised` says that something once taken in has been dropped.
    """

    def __init__(self, count: int, noise_std: float | None, changing: bool) -> None:
        self.noise = Noise(noise_std)
        self.weights, self.totals, self.pulls = np.zeros((3, count))
        # The norm of the residuals at each arm, and their number. Squares could underflow.
        self._scatters, self._repeats = np.zeros((2, count))
        self._last_arm = -1
        self.offset: float | None = None
        self.revised = False
        self.falling = 0  # The number of rewards in a row that were far below their arm's mean.
        self.tolerance = 0.0  # Disagreements smaller than this are not worth a second look.
        self.waiting: dict[int, tuple[float, float]] = {}  # A value and its weight, by arm.
        self._changing = changing
        self._opening: list[tuple[int, float, float]] | None = None if self.noise.given else []

    def means(self) -> np.ndarray:
        """Relative to the offset; 0 where nothing was read."""
        return np.divide(self.totals, self.weights, out=np.zeros(len(self.weights)),
                         where=self.weights > 0)

    def noise_ratio(self, arms: np.ndarray) -> float:
        """The noise at these arms, over that of all. With only a few repeats it stays near 1."""
        if self.noise.given or not self.noise.std:
            return 1.0
        squares = ((self._scatters[arms] / self.noise.std).clip(max=1e15) ** 2).sum()
        return math.sqrt((squares + FEWEST_RESIDUALS)
                         / (self._repeats[arms].sum() + FEWEST_RESIDUALS))

    def add(self, arm: int, reward: float, weight: float) -> None:
        if self.offset is None:
            self.offset = reward
        value = reward - self.offset
        stayed = arm == self._last_arm
        self._last_arm = arm
        if not stayed:
            self.falling = 0
        if self._opening is None:
            if self.pulls[arm] >= REVISIT:
                self.noise.follow((value - self.totals.item(arm) / self.weights.item(arm))
                                  * weight ** 0.5, stayed)
            self._screen(arm, value, weight)
            return
        if self._opening:
            _, last, last_weight = self._opening[-1]
            self.noise.compare(value - last, weight, last_weight)
        self._opening.append((arm, value, weight))
        if len(self._opening) >= FEWEST_RESIDUALS:
            opening = self._opening
            self._opening = None
            for each in opening:
                self._screen(*each, measure=False)

    def absorb(self, arm: int, reward: float, weight: float) -> None:
        """Another robot's reward, which does not break the run of our own."""
        if self.offset is None or self._opening is not None:
            self.add(arm, reward, weight)
            return
        falling = self.falling
        self._screen(arm, reward - self.offset, weight, measure=False)
        self.falling = falling

    def _screen(self, arm: int, value: float, weight: float, measure: bool = True) -> None:
        taken = [(value, weight)]
        known = self.weights.item(arm)
        if known > 0:
            gap = abs(value - self.totals.item(arm) / known)
            limit = max(SPIKE * self.noise.std * (1 / weight + 1 / known) ** 0.5,
                        self.tolerance)
            fallen = gap > limit and value * known < self.totals.item(arm)
            self.falling = self.falling + 1 if fallen else 0
            rival = self.waiting.pop(arm, None)
            if rival and abs(value - rival[0]) < gap:
                gap = abs(value - rival[0])
                known = rival[1]
                taken.append(rival)
                if self._changing or self.pulls[arm] == 1:
                    self.weights[arm] = self.totals[arm] = self.pulls[arm] = 0
                    self._scatters[arm] = self._repeats[arm] = 0
                    self.revised = True
            elif gap > limit and not rival:  # A rival that this one does not back was a lone spike.
                self.waiting[arm] = (value, weight)
                taken = []
            if measure:
                self.noise.compare(gap, weight, known)
            if measure and taken:
                self._scatters[arm] = math.hypot(self._scatters[arm],
                                                 gap / (1 / weight + 1 / known) ** 0.5)
                self._repeats[arm] += 1
        for each, each_weight in taken:
            self.weights[arm] += each_weight
            self.totals[arm] += each_weight * each
            self.pulls[arm] += 1

    def derive(self, history: History, fading: np.ndarray) -> None:
        """`fading` is the share of each row's weight that is left."""
        if self._opening is not None and history.pulls.sum() < FEWEST_RESIDUALS:
            for row in history.rows():
                self.add(*row)
            return
        self.noise.derive(history[~history.spikes].residuals())
        weights = history.weights * fading
        kept = ~history.spikes & (weights > 1e-6)
        kept[kept] = ~lone_spikes(history.arms[kept], history.rewards[kept], weights[kept],
                                  self.noise.std)
        if kept.any():
            self.offset = float(np.median(history.rewards[kept]))
            self._opening = None
            values = history.rewards - self.offset
            for sums, column in ((self.weights, weights), (self.totals, weights * values),
                                 (self.pulls, history.pulls)):
                sums[:] = np.bincount(history.arms[kept], column[kept], len(sums))
            self._follow(history[kept], values[kept])

    def _follow(self, history: History, values: np.ndarray) -> None:
        """Derive what `add` would have learnt of the noise."""
        arms = history.arms
        count = len(self.weights)
        sizes = (values - self.means()[arms]) * history.weights ** 0.5
        others = 1 - history.weights / np.bincount(arms, history.weights)[arms]
        repeated = (others > 1e-9) & (history.pulls == 1)
        # Successive readings may share their noise, so it shows in full only about an arm's mean.
        if np.count_nonzero(repeated) >= 2 * FEWEST_RESIDUALS:
            self.noise.derive(abs(sizes[repeated]) / others[repeated] ** 0.5)
        unit = self.noise.std or 1.0
        squares = np.bincount(arms, (sizes / unit).clip(-1e15, 1e15) ** 2, count)
        self._scatters = unit * squares ** 0.5
        self._repeats = np.maximum(np.bincount(arms, minlength=count) - 1.0, 0)
        stayed = np.r_[False, arms[1:] == arms[:-1]]
        self._last_arm = int(arms[-1])
        usable = (self.pulls[arms] > REVISIT) & (history.pulls == 1)
        for each in np.flatnonzero(usable)[-RESIDUALS_KEPT:].tolist():
            self.noise.follow(sizes.item(each), stayed.item(each))

    def fade(self, factor: float) -> None:
        self.weights *= factor
        self.totals *= factor
        gone = self.weights < 1e-6
        self.weights[gone] = self.totals[gone] = self.pulls[gone] = 0
