"""Finds pulls that later ones at the same place belie: a glitch, a drift, or a changed field."""

from collections import deque

import numpy as np

from ..._bandits.beliefs.history import History, residuals
from ..._bandits.beliefs.noise import SPIKE, usual_size
from ..._bandits.beliefs.sums import CHANGE_WINDOWS, REVISIT
from ..inputs.sampler import Batch
from ..records import WILD, WITNESSES, Doubt, Drift, Glitch, Outdated

_SAME_PLACE = 0.2  # Metres over which even a steep field changes little.
# A glitch lies so many times as far out as all else that was read at the very same place.
_ODD = 3.0
# Only the first pulls can be put down to warming up. That bounds a false alarm's cost.
WARM_UP = 300
_DRIFT_PLACES = 4  # So many places in a row must have moved the same way.
# A drift of less than this share of the readings' range cannot move the peak far.
_DRIFT_SHARE = 0.1
_KEPT = 4096  # The newest pulls that are watched, which bounds the cost of each check.
# A place was a peak if it read this share of the way from the 10th to the 90th percentile of the
# other patches. Only a peak's fading is worth starting afresh for.
_PEAK_HEIGHT = 0.7


class Contradictions:
    """Watches the recent pulls, as plain rewards."""

    def __init__(self, history: History, places: np.ndarray, pulls: int, began: int) -> None:
        self._began = began  # The pull at which the sensor may have been switched on.
        # For each place that was read again, its first pull and how far its reading has moved. The
        # pull stands for the place, since a new map numbers its patches afresh.
        self._revisits: deque[tuple[int, float]] = deque(maxlen=_DRIFT_PLACES)
        self._numbers, self._arms, self._places, self._rewards = (
            column[~history.spikes][-_KEPT:]
            for column in (pulls - 1 - history.ages, history.arms, places, history.rewards))

    def inherit(self, earlier: 'Contradictions') -> None:
        """Keep the revisits seen on the last map, since a new map may come every second."""
        self._revisits = earlier._revisits

    def add(self, number: int, batch: Batch, reward: float,
            resolution: float) -> Doubt | None:
        self._numbers, self._arms, self._places, self._rewards = (
            np.append(column[1 - _KEPT:], new) for column, new in (
                (self._numbers, number), (self._arms, batch.patch),
                (self._places, complex(*batch.readings[0, 1:3])), (self._rewards, reward)))
        places = self._places
        here = np.flatnonzero(self._arms == batch.patch)
        beside = here[abs(places[here] - places[-1]) <= _SAME_PLACE]
        return (self._warm_up(here, resolution) or self._change(beside)
                or self._glitch(beside, resolution, _ODD)
                or (self._glitch(here, resolution, WILD) if len(here) > len(beside)
                    else None))

    def _noise(self) -> float:
        return usual_size(residuals(self._arms, self._rewards, np.ones(len(self._arms))))

    def _warm_up(self, here: np.ndarray, resolution: float) -> Doubt | None:
        """A record, if several places read at the start have all since moved the same way."""
        numbers = self._numbers[here]
        early = (numbers >= self._began) & (numbers < min(self._began + WARM_UP,
                                                          numbers[-1] - 2 * REVISIT))
        stuck = len(self._rewards) > 2 and not np.ptp(self._rewards[-3:])
        first = early.argmax()
        if stuck or not early.any() or numbers[first] in [pull for pull, _ in self._revisits]:
            return None
        self._revisits.append((int(numbers[first]), self._rewards[-1] - self._rewards[here[first]]))
        firsts, gaps = zip(*self._revisits, strict=True)
        least = max(min(gaps), -max(gaps))
        # A drift is greatest at first. Four places that were read later may share a whiff of gas.
        opening = self._numbers[self._numbers >= self._began][0] + 2 * REVISIT
        if (len(gaps) < _DRIFT_PLACES or min(firsts) > opening
                or least <= max(_DRIFT_SHARE * np.ptp(self._rewards), 2 * resolution)
                or least <= 2 * self._noise()):
            return None
        return Drift(self._began, max(firsts))

    def _change(self, here: np.ndarray) -> Doubt | None:
        """A record, if a peak that was long seen here has lost half its height."""
        rewards = self._rewards[here]
        # Every third pull will do, since the medians would be most of a pull's cost.
        if len(here) % 3:
            return None
        for window, spreads in CHANGE_WINDOWS:
            before = rewards[:-window]
            recent = rewards[-window:]
            if len(before) < CHANGE_WINDOWS[0][0]:
                break
            was = np.median(before)
            now = np.median(recent)
            if was <= now:
                continue
            loss = was - max(recent.mean(), now)
            others = self._rewards[self._arms != self._arms[-1]]
            low, high = np.quantile(others, (0.1, 0.9)) if len(others) else (recent.mean(),) * 2
            spread = np.abs(np.diff(rewards)).mean()
            # A sensor that has stopped varying may be stuck instead.
            sound = np.ptp(recent[-window // 3:]) > 0 or not np.ptp(before) or recent[-1] == low
            peak = was >= low + _PEAK_HEIGHT * (high - low)
            if sound and peak and loss > max((was - low) / 2, spreads * spread):
                return Outdated(0, int(self._numbers[here[-window // 2]]))
        return None

    def _glitch(self, here: np.ndarray, resolution: float, times: float) -> Doubt | None:
        """A record, if one brief stretch lies `times` as far out as any other pull."""
        if len(here) <= WITNESSES:
            return None
        rewards = self._rewards
        since = self._rewards[here[-WITNESSES:]]
        odd = here[abs(rewards[here] - since.mean()).argmax()]
        gap = rewards[odd] - since.mean()
        least = max(resolution, np.ptp(since) / 2, 1e-12 * abs(since.mean()))
        if abs(gap) <= max(np.ptp(rewards) / 4, SPIKE * least):
            return None
        shares = (rewards - since.mean()) / gap
        normal = np.flatnonzero(shares < 1 / times)  # A pull at either end may be part normal.
        first = normal[normal < odd].max(initial=-1) + 1
        last = normal[normal > odd].min() - 1
        others = abs(np.delete(shares, slice(first, last + 1))).max()
        # If that stretch was long, the present readings are the odd ones.
        brief = last - first < max(REVISIT, len(rewards) / 2)
        if not brief or others > 1 / times or abs(gap) <= SPIKE * self._noise():
            return None
        return Glitch(int(self._numbers[first]), int(self._numbers[last]))
