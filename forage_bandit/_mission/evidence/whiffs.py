"""Tells a whiff of gas from a sensor's noise and drift, as the pulls come.

A whiff rises and falls again within some seconds. A smooth drift does not. Noise does so by about
the median second difference of the pulls, and a random walk by that times the root of the span.
"""

from collections import deque

import numpy as np

_SPANS = 1, 2, 4, 8, 16  # The numbers of pulls over which a whiff may rise, and again fall.
# The most and the fewest pulls from which the noise is estimated.
_KEPT = 300
_FEWEST = 15
# A whiff must be this many times the median second difference, which leaves a margin while few
# pulls are known.
_TIMES = 5.0
_BEYOND_DRIFT = 0.05  # No resistance drifts by this share and back within those spans.


class Whiffs:
    def __init__(self, in_ohms: bool) -> None:
        self._in_ohms = in_ohms
        self._rewards: deque[float] = deque(maxlen=_KEPT)
        self._counted: deque[bool] = deque(maxlen=_KEPT)

    def shown_by(self, reward: float) -> int:
        """Take the mean of the next pull; return how many earlier ones it shows to be whiffs.

        All are looked at again, since a robot that starts in gas learns its noise only later.
        """
        self._rewards.append(reward)
        self._counted.append(False)
        rewards = np.array(self._rewards)
        # Zeros are left out, or each step of a sensor that rests at one value would be a whiff.
        bends = abs(np.diff(rewards, 2))
        bends = bends[bends > 0]
        if len(rewards) < _FEWEST or not len(bends):
            return 0
        least = _TIMES * np.median(bends)
        whiffs = np.zeros(len(rewards), bool)
        for span in (each for each in _SPANS if 2 * each < len(rewards)):
            tops = rewards[span:-span]
            heights = tops - np.maximum(rewards[:-2 * span], rewards[2 * span:])
            beyond_drift = (heights > least * span ** 0.5) | (
                self._in_ohms & (tops < 0) & (heights > _BEYOND_DRIFT * -tops))
            whiffs[span:-span] |= (heights > least) & beyond_drift
        new = whiffs & ~np.array(self._counted)
        self._counted = deque(whiffs | self._counted, _KEPT)
        return int(new.sum())
