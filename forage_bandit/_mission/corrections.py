"""Follows loop closures and relocalisation with the readings that they have misplaced.

SLAM moves the pose at once, and sends the corrected map within some seconds. It does not say how
each earlier pose has moved, so that is estimated, and the readings then count for little.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._checks import Point
from .._tuning import TUNING
from .events import Emit, Fault
from .search import Search


@dataclass
class _Pending:
    before: int  # the first pull that is placed by the new pose
    last: int  # the same for the last jump
    at: float  # the time of that
    jump: complex = 0
    map_shift: complex = 0
    mapped: bool = False  # the map has changed too


class Corrections:
    """`recheck` is told the first pull that can still clear the floor."""

    def __init__(self, search: Search, emit: Emit, recheck: Callable[[int], None]) -> None:
        self._search, self._emit, self._recheck = search, emit, recheck
        self._pending: _Pending | None = None
        self._sound_from = 0  # the pull after the last correction
        self._old_top: Point | None = None  # by the readings before it

    @property
    def closing(self) -> bool:
        """Whether a map that is bent may be the same building's."""
        return bool(self._pending and 0 < abs(self._pending.jump) <= TUNING.largest_closure)

    def _open(self, time: float) -> _Pending:
        pulls = self._search.store.pulls
        self._pending = self._pending or _Pending(pulls, pulls, time)
        self._search.misplaced = True
        return self._pending

    def on_jump(self, jump: complex, time: float) -> None:
        if not self._search.store.pulls:
            return
        pending, pulls = self._open(time), self._search.store.pulls
        if not pending.jump:
            pending.before = pulls
        pending.jump, pending.last, pending.at = pending.jump + jump, pulls, time

    def on_map(self, shift: complex, time: float) -> None:
        if shift:
            self._emit(Fault(f'the map has moved by {abs(shift):.1f} m'))
        if shift or self._pending:
            pending = self._open(time)
            pending.map_shift, pending.mapped = pending.map_shift + shift, True

    def settle(self, position: complex, time: float) -> bool:
        """Return whether readings have changed."""
        search, pending = self._search, self._pending
        if pending is None:
            return self._drop_ghost()
        if not search.ready or time - pending.at < (
                TUNING.longest_gap if pending.mapped and pending.jump else TUNING.map_wait):
            return False
        self._pending, search.misplaced = None, False
        if pending.jump or pending.last > pending.before:
            # Between two jumps the pose was wrong, and the pull under way at one has both poses.
            search.void(pending.before, pending.last)
        if max(abs(pending.jump), abs(pending.map_shift)) >= TUNING.least_jump:
            self._correct(pending, position)
        return True

    def _correct(self, pending: _Pending, position: complex) -> None:
        search, jump, last = self._search, pending.jump, pending.before - 1
        if pending.map_shift and abs(jump - pending.map_shift) < TUNING.least_jump:
            search.move(0, last, jump, gradual=False)
            self._emit(Fault(f'the readings were moved with the map, by {abs(jump):.1f} m'))
            return
        closure = pending.mapped and TUNING.least_jump <= abs(jump) <= TUNING.largest_closure
        if closure:
            search.move(self._loop_start(position, last), last, jump, gradual=True)
        search.thin(0 if closure else self._sound_from, last)
        self._sound_from, best = pending.before, search.best_patch()
        self._old_top = None if best is None else search.patches.waypoint(best)
        settings = search.settings  # a patrol goes round again anyway, and must keep its alarms
        if unchecked := (settings.threshold is not None and not settings.patrol
                         and abs(jump) > settings.radius):
            self._recheck(pending.before)
        self._emit(Fault(f'the pose has jumped by {abs(jump):.1f} m; earlier readings '
                         + 'were moved with it, and ' * closure
                         + ('no longer clear the floor' if unchecked
                            else 'count once a patch until it is read again')))

    def _drop_ghost(self) -> bool:
        """The old peak has led the robot back. Once the new one is read it can only mislead."""
        search, top = self._search, self._old_top
        if top is None or (best := search.best_patch()) is None or (
                search.belief.pulls_at(best) <= TUNING.witnesses):
            return False
        self._old_top = None
        search.void(0, self._sound_from - 1, (*top, TUNING.change_reach * search.settings.radius))
        return True

    def _loop_start(self, position: complex, last: int) -> int:
        """The error has grown since the robot first came by here, or else since the last jump."""
        rows = self._search.store.rows()
        rows = rows[(rows['pull'] >= self._sound_from) & (rows['pull'] <= last)]
        places = rows['x'] + 1j * rows['y']
        near = np.flatnonzero(abs(places - position) <= TUNING.largest_closure)
        if len(near) and abs(places[near[0]:] - position).max() > 2 * TUNING.largest_closure:
            return math.floor(rows['pull'][near[0]])
        return self._sound_from
