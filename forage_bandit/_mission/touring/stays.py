"""How long the robot has stood at each stop of a sweep."""

import numpy as np

from ..._checks import Point
from ..belief.situation import Situation


class Stays:
    """They are kept by place, so that they outlive a map."""

    def __init__(self) -> None:
        self._seconds: dict[Point, float] = {}
        self._stop: Point | None = None  # The last that was chosen.
        self._chosen_at = 0  # The pull at which that was.

    def head_for(self, now: Situation, patch: int | None) -> None:
        self._stop = None if patch is None else now.patches.waypoint(patch)
        self._chosen_at = now.pulls

    def count(self, now: Situation, on_the_spot: bool = False) -> float:
        """Add the seconds since the stop was chosen, and return them, if the robot is there."""
        if self._stop is None or not (on_the_spot
                                      or self._stop == now.patches.waypoint(now.policy.position)):
            return 0.0
        seconds = (now.pulls - self._chosen_at) * now.settings.sample_period
        self._seconds[self._stop] = self._seconds.get(self._stop, 0.0) + seconds
        return seconds

    def stages(self, now: Situation, short: float, long: float) -> np.ndarray:
        """For each patch, 0 for a stay that is still `short`, and 2 for one that has got `long`."""
        at = now.patches.locate_all(list(self._seconds))
        seconds = np.bincount(at + 1, list(self._seconds.values()), now.patches.count + 1)[1:]
        return np.digitize(seconds, (short, long))
