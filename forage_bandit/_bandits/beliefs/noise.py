"""The sensor's noise: given, or estimated from repeated readings."""

from collections import deque

import numpy as np

# The least noise, as a share of the range. A noiseless field must stay well posed.
FINEST_NOISE = 1e-3
RESIDUALS_KEPT = 512  # So many residuals give the noise to 3%, and still follow a change of it.
FEWEST_RESIDUALS = 7  # An unknown noise has its first estimate after so many readings.
_ODD_RESIDUAL = 7.0  # A residual this many times the median, or about five sigma, is an outlier.
SIGNIFICANT = 2.5  # A difference of more standard errors than this is not put down to chance.
SPIKE = 6.0  # Two means of one arm never differ by so many standard deviations by chance.
SPIKE_SHARE = 0.25  # A spike of less than this share of the readings' range can do little harm.


class Noise:
    """The standard deviation of one reading; 0 while nothing is known of it."""

    def __init__(self, given: float | None) -> None:
        self.given = given is not None
        self.std = given or 0.0
        self._residuals: deque[float] = deque(maxlen=RESIDUALS_KEPT)
        self._unused = 0
        self._last = self._products = self._squares = self._pairs = 0.0

    def follow(self, residual: float, same_arm: bool) -> None:
        """Learn how much of its noise a pull shares with the one before."""
        if self.given or not self.std:
            return
        residual /= self.std
        if abs(residual) > SPIKE:
            return
        if same_arm:
            keep = 1 - 1 / RESIDUALS_KEPT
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

    def compare(self, difference: float, weight: float, other_weight: float) -> None:
        """Learn from the difference of two means of the same arm."""
        if self.given:
            return
        self._residuals.append(abs(difference) / (1 / weight + 1 / other_weight) ** 0.5)
        self._unused += 1
        if self._unused * 16 >= len(self._residuals):
            self._unused = 0
            self.std = usual_size(np.array(self._residuals))

    def derive(self, residuals: np.ndarray) -> None:
        if not self.given:
            self._residuals.clear()
            self._residuals.extend(residuals[-RESIDUALS_KEPT:].tolist())
            self.std = usual_size(np.array(self._residuals))


def usual_size(residuals: np.ndarray) -> float:
    """The root mean square of the residuals, without the outliers."""
    sizes = np.sort(residuals)
    # A coarse sensor mostly repeats itself, so the median leaves out the repeats.
    # What is only rounding is judged without the two largest, which one wild reading causes.
    changes = sizes[sizes > 1e-9 * (sizes[:-2].max(initial=0) or sizes.max(initial=0))]
    if not len(changes):
        return 0.0
    median = changes[(len(changes) - 1) // 2]
    usual = sizes[sizes <= _ODD_RESIDUAL * median] / median  # Tiny units must not underflow.
    return float(median * np.sqrt(np.mean(usual ** 2)))
