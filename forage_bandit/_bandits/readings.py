"""Each arm's readings in sum, with lone spikes kept out."""

import numpy as np

from .chooser import Memory
from .noise import Noise

_DISAGREE = 6.0  # standard deviations between two means of one arm
_OPENING = 7  # readings held back for a first estimate of an unknown noise
_COLUMNS = ('weight', 'total', 'pulls', 'odd_weight', 'odd_total')


class Readings:
    """Sufficient statistics, relative to the first reading so that an offset costs no precision.

    A reading that disagrees with its arm's mean waits for the arm's next reading, which sides
    with one of the two. `revised` says that something once taken in has been dropped.
    """

    def __init__(self, count: int, noise_std: float | None, changing: bool) -> None:
        self.noise = Noise(noise_std)
        self.weights, self.totals, self.pulls = np.zeros((3, count))
        self.offset: float | None = None
        self.revised = False
        self.tolerance = 0.0  # disagreements smaller than this are not worth a second look
        self.waiting: dict[int, tuple[float, float]] = {}
        self._changing = changing
        self._opening: list[tuple[int, float, float]] | None = None if self.noise.given else []

    def add(self, arm: int, reward: float, weight: float) -> list[tuple[int, float, float]]:
        """Take a reading; return the (arm, value, weight) that enter the sums because of it."""
        if self.offset is None:
            self.offset = reward
        value = reward - self.offset
        if self._opening is None:
            return self._screen(arm, value, weight)
        if self._opening:
            _, last, last_weight = self._opening[-1]
            self.noise.compare(value - last, weight, last_weight)
        self._opening.append((arm, value, weight))
        if len(self._opening) < _OPENING:
            return []
        opening, self._opening = self._opening, None
        return [taken for reading in opening for taken in self._screen(*reading, measure=False)]

    def _screen(self, arm: int, value: float, weight: float,
                measure: bool = True) -> list[tuple[int, float, float]]:
        taken, known = [(arm, value, weight)], self.weights.item(arm)
        if known > 0:
            gap = abs(value - self.totals.item(arm) / known)
            limit = max(_DISAGREE * self.noise.std * (1 / weight + 1 / known) ** 0.5,
                        self.tolerance)
            rival = self.waiting.pop(arm, None)
            if rival and abs(value - rival[0]) < gap:
                gap, known = abs(value - rival[0]), rival[1]
                taken.append((arm, *rival))
                if self._changing or self.pulls[arm] == 1:
                    self.weights[arm] = self.totals[arm] = self.pulls[arm] = 0
                    self.revised = True
            elif gap > limit and not rival:
                self.waiting[arm] = value, weight
                taken = []
            if measure:
                self.noise.compare(gap, weight, known)
        for _, each, each_weight in taken:
            self.weights[arm] += each_weight
            self.totals[arm] += each_weight * each
            self.pulls[arm] += 1
        return taken

    def fade(self, factor: float) -> None:
        self.weights *= factor
        self.totals *= factor
        gone = self.weights < 1e-6
        self.weights[gone] = self.totals[gone] = self.pulls[gone] = 0

    def memory(self) -> Memory:
        sums = np.array([self.weights, self.totals, self.pulls])
        odd = np.zeros_like(sums[:2])
        for arm, value, weight in self._opening or ():
            sums[:, arm] += weight, weight * value, 1
        for arm, (value, weight) in self.waiting.items():
            odd[:, arm] = weight, weight * value
        for weights, totals in (sums[:2], odd):
            totals += weights * (self.offset or 0.0)
        return Memory({'residuals': list(self.noise.residuals)},
                      dict(zip(_COLUMNS, [*sums, *odd], strict=True)))

    def recall(self, memory: Memory) -> None:
        self.noise.recall(memory.numbers['residuals'])
        weights = memory.columns['weight']
        # Another belief's memory has only the first two columns.
        columns = {'pulls': weights, 'odd_weight': 0 * weights, 'odd_total': 0 * weights}
        columns |= memory.columns
        totals, pulls, odd_weights, odd_totals = (columns[name] for name in _COLUMNS[1:])
        if weights.any():
            self.offset, self._opening = float(totals.sum() / weights.sum()), None
        offset = self.offset or 0.0
        self.weights[:], self.totals[:], self.pulls[:] = weights, totals - weights * offset, pulls
        self.waiting = {int(arm): (odd_totals[arm] / odd_weights[arm] - offset, odd_weights[arm])
                        for arm in odd_weights.nonzero()[0]}
