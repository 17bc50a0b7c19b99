"""The scale on which a field is believed: logarithmic, where the field spans decades."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._tuning import TUNING


@dataclass(frozen=True)
class Warp:
    """Linear within `knee` of `origin`, and logarithmic beyond. With no knee, linear throughout."""

    origin: float = 0.0
    knee: float = 0.0

    def __call__(self, rewards: Any) -> Any:
        return self.knee * np.arcsinh((rewards - self.origin) / self.knee) if self.knee else rewards

    def undo(self, warped: Any) -> Any:
        if not self.knee:
            return warped
        return self.origin + self.knee * np.sinh(np.clip(warped / self.knee, -230, 230))

    def stretch(self, rewards: Any) -> Any:
        """The rewards that one warped unit is worth there."""
        return np.hypot(1, (rewards - self.origin) / self.knee) if self.knee else 1.0

    def resembles(self, other: 'Warp') -> bool:
        if not (self.knee and other.knee):
            return self.knee == other.knee
        return 0.6 < self.knee / other.knee < 1.6 and abs(self.origin - other.origin) < self.knee


def fit_warp(links: sparse.csr_matrix, weights: np.ndarray, totals: np.ndarray,
             resolution: float) -> Warp:
    """The warp under which neighbours differ alike at every level, if it is clearly the better.

    Those differences hold the noise and the slope, and both grow with counts, light and gas.
    """
    read = np.flatnonzero(weights)
    means = totals[read] / weights[read]
    a, b = sparse.triu(links[read][:, read]).nonzero()
    levels, gaps = (means[a] + means[b]) / 2, abs(means[a] - means[b])
    gaps[gaps <= 1e-12 * abs(levels)] = 0  # rounding
    if np.count_nonzero(gaps) < TUNING.warp_pairs:
        return Warp()

    def surprise(warp: Warp) -> float:
        """Of the gaps, if they are exponential with a mean in proportion to the stretch."""
        stretch = warp.stretch(levels) + np.zeros(len(levels))
        return float(np.log(stretch).mean() + np.log((gaps / stretch).mean()))

    # Below the noise or the sensor's step, a logarithm would only magnify them.
    least = max(resolution, float(np.quantile(gaps[gaps > 0], 0.25)), 1e-100 * np.ptp(means))
    knees = [knee for knee in least * 2.0 ** np.arange(16) if knee < np.ptp(means) / 3]
    best = min((Warp(float(origin), float(knee)) for origin in (levels.min(), levels.max())
                for knee in knees), key=surprise, default=Warp())
    gain = surprise(Warp()) - surprise(best)
    evened, top = gaps / best.stretch(levels), levels >= levels.max() - np.ptp(levels) / 4
    # A sensor that saturates has squeezed the top already.
    squeezed = evened[top].mean() < TUNING.warp_squeeze * evened.mean()
    enough = gain > max(TUNING.warp_gain, TUNING.warp_evidence / len(gaps))
    return best if enough and not squeezed else Warp()
