"""Each arm's rewards in sum, with lone spikes kept out."""

import numpy as np

from ..._tuning import TUNING
from .history import History, lone_spikes
from .noise import Noise


class ArmSums:
    """Sufficient statistics, relative to the first reward so that an offset costs no precision.

    A reward that disagrees with its arm's mean waits for the arm's next reward, which sides
    with one of the two. `revised` says that something once taken in has been dropped.
    """

    def __init__(self, count: int, noise_std: float | None, changing: bool) -> None:
        self.noise = Noise(noise_std)
        self.weights, self.totals, self.pulls, self.visits = np.zeros((4, count))
        self._visited_at, self._steps, self._last_arm = np.full(count, -np.inf), 0, -1
        self._first_read, self._read_at = np.full(count, np.inf), np.full(count, -np.inf)
        self._last_arms: dict[float, int] = {}  # of the other robots
        self.offset: float | None = None
        self.revised = False
        self.falling = 0  # rewards in a row that were far below their arm's mean
        self.tolerance = 0.0  # disagreements smaller than this are not worth a second look
        self.high = np.inf  # from which a reward counts as high
        self.waiting: dict[int, tuple[float, float, float]] = {}  # with the arm's visits before
        self._changing = changing
        self._opening: list[tuple[int, float, float]] | None = None if self.noise.given else []

    def means(self) -> np.ndarray:
        """Relative to the offset; 0 where nothing was read."""
        return np.divide(self.totals, self.weights, out=np.zeros(len(self.weights)),
                         where=self.weights > 0)

    def stale(self, arm: int) -> bool:
        """Whether it has gone unread for longer than it had been watched."""
        first, last = self._first_read[arm], self._read_at[arm]
        return bool(self._steps - last > max(TUNING.stale_after, last - first))

    def _note_reading(self, arm: int) -> None:
        self._read_at[arm] = self._steps
        self._first_read[arm] = min(self._first_read[arm], self._steps)

    def add(self, arm: int, reward: float, weight: float) -> None:
        if self.offset is None:
            self.offset = reward
        value, stayed = reward - self.offset, arm == self._last_arm
        self._steps, self._last_arm, self.falling = self._steps + 1, arm, self.falling * stayed
        self._note_reading(arm)
        if not stayed:
            self._arrive(arm)
        if self._opening is None:
            if self.pulls[arm] >= TUNING.revisit:
                self.noise.follow((value - self.totals.item(arm) / self.weights.item(arm))
                                  * weight ** 0.5, stayed)
            self._screen(arm, value, weight)
            return
        if self._opening:
            _, last, last_weight = self._opening[-1]
            self.noise.compare(value - last, weight, last_weight)
        self._opening.append((arm, value, weight))
        if len(self._opening) >= TUNING.opening:
            opening, self._opening = self._opening, None
            for each in opening:
                self._screen(*each, measure=False)

    def absorb(self, arm: int, reward: float, weight: float, reader: float) -> None:
        """Another robot's reward, which does not break the run of our own."""
        if self.offset is None or self._opening is not None:
            self.add(arm, reward, weight)
            return
        if self._last_arms.get(reader) != arm:
            self._arrive(arm)
        self._note_reading(arm)
        self._last_arms[reader], falling = arm, self.falling
        self._screen(arm, reward - self.offset, weight, measure=False)
        self.falling = falling

    def _arrive(self, arm: int) -> None:
        if self._steps - self._visited_at[arm] >= TUNING.revisit:
            self._visited_at[arm] = self._steps
            self.visits[arm] += 1

    def _screen(self, arm: int, value: float, weight: float, measure: bool = True) -> None:
        taken, known = [(value, weight)], self.weights.item(arm)
        if known > 0:
            gap = abs(value - self.totals.item(arm) / known)
            limit = max(TUNING.spike * self.noise.std * (1 / weight + 1 / known) ** 0.5,
                        self.tolerance)
            high = value + self.totals.item(arm) / known >= 2 * self.high
            fallen = gap > limit and value * known < self.totals.item(arm)
            self.falling = (self.falling + 1) * fallen
            rival = self.waiting.pop(arm, None)
            if rival and abs(value - rival[0]) < gap:
                gap, known = abs(value - rival[0]), rival[1]
                taken.append(rival[:2])
                if self._changing or self.pulls[arm] == 1:
                    self.weights[arm] = self.totals[arm] = self.pulls[arm] = 0
                    self.visits[arm] = 1
                    self.revised = True
            elif rival:  # it was a lone spike
                self.visits[arm] = max(self.visits[arm], rival[2])
            elif gap > limit:
                self.waiting[arm] = value, weight, self.visits.item(arm)
                self.visits[arm] = 1  # it was not seen again as it had been
                taken = []
            if measure:
                self.noise.compare(gap, weight, known, high)
        for each, each_weight in taken:
            self.weights[arm] += each_weight
            self.totals[arm] += each_weight * each
            self.pulls[arm] += 1

    def derive(self, history: History, fading: np.ndarray) -> None:
        """`fading` is the share of each row's weight that is left."""
        if self._opening is not None and history.pulls.sum() < TUNING.opening:
            for row in zip(history.arms.tolist(), history.rewards.tolist(),
                           history.weights.tolist(), strict=True):
                self.add(*row)
            return
        self.noise.derive(history[~history.spikes].residuals(),
                          history[~history.spikes].high_residuals())
        weights = history.weights * fading
        kept = ~history.spikes & (weights > 1e-6)
        kept[kept] = ~lone_spikes(history.arms[kept], history.rewards[kept], weights[kept],
                                  self.noise.std)
        if kept.any():
            self.offset, self._opening = float(np.median(history.rewards[kept])), None
            values = history.rewards - self.offset
            for sums, column in ((self.weights, weights), (self.totals, weights * values),
                                 (self.pulls, history.pulls)):
                sums[:] = np.bincount(history.arms[kept], column[kept], len(sums))
            self._follow(history[kept], values[kept])

    def _follow(self, history: History, values: np.ndarray) -> None:
        """Derive what depends on the order of the pulls."""
        arms, count = history.arms, len(self.weights)
        stayed = np.r_[False, arms[1:] == arms[:-1]]
        first, last = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(first, arms, -history.ages)
        np.maximum.at(last, arms[~stayed], -history.ages[~stayed])
        np.maximum.at(self._read_at, arms, -history.ages)
        self._first_read = first
        again = last - first >= TUNING.revisit
        again[arms[history.pulls > TUNING.revisit]] = True  # merged rows are of many visits
        self.visits[:] = (self.weights > 0) * (1 + again)
        self._visited_at, self._last_arm = np.where(self.visits, first, -np.inf), int(arms[-1])
        usable = (self.pulls[arms] > TUNING.revisit) & (history.pulls == 1)
        sizes = (values - self.means()[arms]) * history.weights ** 0.5
        for each in np.flatnonzero(usable)[-TUNING.residuals_kept:].tolist():
            self.noise.follow(sizes.item(each), stayed.item(each))

    def fade(self, factor: float) -> None:
        self.weights *= factor
        self.totals *= factor
        gone = self.weights < 1e-6
        self.weights[gone] = self.totals[gone] = self.pulls[gone] = 0
