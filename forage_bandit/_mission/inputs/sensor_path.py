"""Where the sensor was at each stamp."""

import math
from bisect import bisect_right

from ..._checks import Point
from .clock import LONGEST_GAP
from .robot_state import LEAP


class SensorPath:
    def __init__(self) -> None:
        self._stamps: list[float] = []
        self._points: list[Point] = []

    def add(self, stamp: float, point: Point) -> None:
        at = bisect_right(self._stamps, stamp)
        if at and self._stamps[at - 1] == stamp:
            self._points[at - 1] = point
        else:
            self._stamps.insert(at, stamp)
            self._points.insert(at, point)

    def shift(self, seconds: float) -> None:
        self._stamps = [stamp + seconds for stamp in self._stamps]

    def forget_before(self, stamp: float) -> None:
        old = bisect_right(self._stamps, stamp) - 1
        if old > 0:
            del self._stamps[:old], self._points[:old]

    def oldest(self) -> float:
        return self._stamps[0] if self._stamps else -math.inf

    def newest(self) -> float:
        return self._stamps[-1] if self._stamps else -math.inf

    def at(self, stamp: float) -> Point | None:
        after = bisect_right(self._stamps, stamp)
        if after in (0, len(self._stamps)):
            return self._points[-1] if after else None
        (x0, y0), (x1, y1) = self._points[after - 1:after + 1]
        end = self._stamps[after]
        share = max(0.0, 1 - (end - stamp) / min(end - self._stamps[after - 1], LONGEST_GAP))
        if math.hypot(x1 - x0, y1 - y0) > LEAP:
            share = 0.0
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)
