"""Tells a whiff of gas from a sensor's noise and drift, as the pulls come.

A whiff begins with a rise that is much steeper than those some seconds before and after it. That
shows even while a slow sensor recovers from the last whiff. A drift has no such rise, but a glitch
does.
"""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_SPANS = 1, 2, 4, 8  # The numbers of pulls before and after a rise, with which it is compared.
# The most and the fewest pulls from which the noise is estimated.
_KEPT = 300
_FEWEST = 15
# A whiff must be this many times the median second difference, which leaves a margin while few
# pulls are known.
_TIMES = 5.0


class Whiffs:
    def __init__(self, in_ohms: bool) -> None:
        self._in_ohms = in_ohms
        self._rewards: deque[float] = deque(maxlen=_KEPT)
        self._counted: deque[bool] = deque(maxlen=_KEPT)

    def shown_by(self, reward: float) -> int:
        """Take the mean of the next pull; return how many earlier ones it shows to begin a whiff.

        All are looked at again, since a robot that starts in gas learns its noise only later.
        """
        self._rewards.append(reward)
        self._counted.append(False)
        rewards = np.array(self._rewards)
        # A resistance answers to gas, and is noisy, in proportion to itself.
        rises = np.diff(-np.log(-rewards) if self._in_ohms and rewards.max() < 0 else rewards)
        # Zeros are left out, or each step of a sensor that rests at one value would be a whiff.
        bends = abs(np.diff(rises))
        bends = bends[bends > 0]
        if len(rewards) < _FEWEST or not len(bends):
            return 0
        least = _TIMES * np.median(bends)
        whiffs = np.zeros(len(rewards), bool)
        for span in (each for each in _SPANS if 2 * each < len(rises)):
            windows = sliding_window_view(rises, 2 * span + 1)
            heights = windows[:, span] - windows[:, [0, -1]].max(axis=1).clip(0)
            whiffs[span + 1:-span] |= (heights > least) & (windows.argmax(axis=1) == span)
        new = whiffs & ~np.array(self._counted)
        self._counted = deque(whiffs | self._counted, _KEPT)
        return int(new.sum())
