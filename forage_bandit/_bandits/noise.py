"""The sensor's noise: given, or estimated from repeated readings."""

from collections import deque

import numpy as np

_KEPT = 512
_SPIKE = 7.0  # medians of the residuals' sizes: about five standard deviations


class Noise:
    """The standard deviation of one reading; 0 while nothing is known of it."""

    def __init__(self, given: float | None) -> None:
        self.given = given is not None
        self.std = given or 0.0
        self.residuals: deque[float] = deque(maxlen=_KEPT)
        self._unused = 0

    def compare(self, difference: float, weight: float, other_weight: float) -> None:
        """Learn from the difference of two means of the same arm."""
        if self.given:
            return
        self.residuals.append(abs(difference) / (1 / weight + 1 / other_weight) ** 0.5)
        self._unused += 1
        if self._unused * 16 >= len(self.residuals):
            self._estimate()

    def recall(self, residuals: list[float]) -> None:
        if residuals and not self.given:
            self.residuals = deque(residuals, _KEPT)
            self._estimate()

    def _estimate(self) -> None:
        self._unused = 0
        sizes = np.sort(self.residuals)
        # A coarse sensor mostly repeats itself, so the median leaves out the repeats.
        changes = sizes[sizes > 1e-9 * sizes[-1]]
        if len(changes):
            usual = sizes[sizes <= _SPIKE * changes[(len(changes) - 1) // 2]]
            self.std = float(np.sqrt(np.mean(usual ** 2)))
