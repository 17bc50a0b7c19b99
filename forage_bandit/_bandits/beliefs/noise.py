"""The sensor's noise: given, or estimated from repeated readings."""

from collections import deque

import numpy as np

from ..._tuning import TUNING


class Noise:
    """The standard deviation of one reading; 0 while nothing is known of it."""

    def __init__(self, given: float | None) -> None:
        self.given = given is not None
        self.std = given or 0.0
        self._residuals: deque[float] = deque(maxlen=TUNING.residuals_kept)
        self._high: deque[float] = deque(maxlen=TUNING.residuals_kept // 4)  # of high readings
        self._unused = 0
        self._last = self._products = self._squares = self._pairs = 0.0

    def follow(self, residual: float, same_arm: bool) -> None:
        """Learn how much of its noise a pull shares with the one before."""
        if self.given or not self.std or abs(residual := residual / self.std) > TUNING.spike:
            return
        if same_arm:
            keep = 1 - 1 / TUNING.residuals_kept
            self._products = keep * self._products + residual * self._last
            self._squares = keep * self._squares + (residual ** 2 + self._last ** 2) / 2
            self._pairs = keep * self._pairs + 1
        self._last = residual

    def long_run(self) -> float:
        """The independent noise that would leave a long mean as uncertain."""
        if not self._squares:
            return self.std
        shared = min(max(self._products / self._squares - 2 / self._pairs ** 0.5, 0), 0.9)
        return self.std * ((1 + shared) / (1 - shared)) ** 0.5

    def compare(self, difference: float, weight: float, other_weight: float,
                high: bool = False) -> None:
        """Learn from the difference of two means of the same arm."""
        if self.given:
            return
        self._residuals.append(abs(difference) / (1 / weight + 1 / other_weight) ** 0.5)
        if high:
            self._high.append(self._residuals[-1])
        self._unused += 1
        if self._unused * 16 >= len(self._residuals):
            self._unused, self.std = 0, usual_size(np.array(self._residuals))

    def excess_at_top(self) -> float:
        """By how many times high readings are noisier, as a detector's are; at least 1."""
        if len(self._high) < TUNING.opening or not self.std:
            return 1.0
        return max(1.0, usual_size(np.array(self._high)) / self.std)

    def derive(self, residuals: np.ndarray, high: np.ndarray) -> None:
        if not self.given:
            self._high.extend(high.tolist())
            self._residuals.extend(residuals[-TUNING.residuals_kept:].tolist())
            self.std = usual_size(np.array(self._residuals))


def usual_size(residuals: np.ndarray) -> float:
    """Their root mean square, without the spikes."""
    sizes = np.sort(residuals)
    # A coarse sensor mostly repeats itself, so the median leaves out the repeats.
    # What is only rounding is judged without the two largest, which one wild reading causes.
    changes = sizes[sizes > 1e-9 * (sizes[:-2].max(initial=0) or sizes.max(initial=0))]
    if not len(changes):
        return 0.0
    median = changes[(len(changes) - 1) // 2]
    usual = sizes[sizes <= TUNING.odd_residual * median] / median  # tiny units must not underflow
    return float(median * np.sqrt(np.mean(usual ** 2)))
