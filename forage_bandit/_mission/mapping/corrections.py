"""Follows loop closures and relocalisation with the readings that they have misplaced.

SLAM moves the pose at once, and sends the corrected map within some seconds. It does not say how
each earlier pose has moved, so that is estimated, and the readings then count for little.
"""

import math
from dataclasses import replace

import numpy as np

from ..._checks import Point
from ..._maps.registration import Match
from ..belief.knowledge import Knowledge
from ..events import Emit, Fault
from ..floor.frontiers import MAP_WAIT
from ..inputs.clock import LONGEST_GAP
from ..inputs.robot_state import LEAST_JUMP
from ..reasons import Remark, Trouble
from ..records import WITNESSES, Jump, Misplaced, Moved, Recheck, Thinned

_LARGEST_CLOSURE = 3.5  # Metres. A longer jump is of a robot that was carried or lost.


class Corrections:
    """Waits for the map after a jump of the pose, and then moves or discounts the readings.

    Until it has acted, the log holds an open record of the jump, which outlives a restart.
    """

    def __init__(self, knowledge: Knowledge, emit: Emit) -> None:
        self._knowledge = knowledge
        self._log = knowledge.log
        self._emit = emit
        self._jumped_at = 0.0
        self._match = Match()
        # Where the robot was before the jump, or with no jump, when the map moved.
        self._jumped_from = 0j
        self._mapped = False  # The map has changed too.
        self._old_top: Point | None = None  # The best spot before the last correction.

    @property
    def closing(self) -> bool:
        """Whether a loop closure may be under way, which would explain a bent map."""
        pending = self._log.still_open(Jump)
        return bool(pending and 0 < abs(pending.shift) <= _LARGEST_CLOSURE)

    @property
    def _sound_from(self) -> int:
        """The pull after the last correction."""
        return max((record.last + 1 for record in self._log.own(Thinned)), default=0)

    def _pending(self, place: complex, time: float) -> Jump:
        if pending := self._log.still_open(Jump):
            return pending
        self._jumped_at = time
        self._jumped_from = place
        self._match = Match()
        self._mapped = False
        return Jump(self._log.pulls, self._log.pulls, open=True)

    def on_jump(self, jump: complex, turn: float, start: complex, time: float) -> None:
        if not (pulls := self._log.pulls):
            return
        pending = self._pending(start, time)
        self._jumped_at = time
        total = pending.shift + jump
        self._log.note(replace(pending, first=pending.first if pending.shift else pulls, last=pulls,
                               shift_x=total.real, shift_y=total.imag, turn=pending.turn + turn))

    def on_map(self, match: Match, position: complex, time: float, first: bool) -> None:
        """Note how a new map has moved the building.

        The `first` map after a start is not counted as the one that follows a jump from before it.
        """
        if match.metres:
            self._emit(_how_moved(match))
            self._log.note(self._pending(position, time))
        if not first:
            self._match = self._match.then(match)
            self._mapped = True

    def settle(self, position: complex, time: float) -> bool:
        """Act on a jump once the map has had time to follow it; return whether readings changed."""
        pending = self._log.still_open(Jump)
        if pending is None:
            return self._drop_ghost()
        jump = pending.shift
        if not self._knowledge.ready or time - self._jumped_at < (
                LONGEST_GAP if self._mapped and jump else MAP_WAIT):
            return False
        if jump or pending.last > pending.first:
            # Between two jumps the pose was wrong, and the pull under way at one has both poses.
            self._knowledge.note(Misplaced(pending.first, pending.last))
        if max(abs(jump), self._match.metres) >= LEAST_JUMP:
            self._correct(jump, pending.turn, pending.first - 1, position)
        self._log.note(replace(pending, open=False))
        return True

    def _moves_with_the_map(self, jump: complex, last: int) -> bool:
        """If the pose has moved just as the whole map has, move the readings too and return True.

        The shift is taken from the jump, which is known more exactly than the map's.
        """
        motion, metres = self._match
        start = self._jumped_from
        if not (motion and metres):
            return False
        error = start + jump - motion.of(start)
        if abs(error) >= LEAST_JUMP:
            return False
        shift = motion.shift + error if jump else motion.shift
        self._knowledge.note(Moved(0, last, shift.real, shift.imag, turn=motion.turn))
        self._emit(Fault.of(Trouble.READINGS_TURNED, metres=metres) if motion.turn
                   else Fault.of(Trouble.READINGS_SHIFTED, metres=abs(shift)))
        return True

    def _correct(self, jump: complex, turn: float, last: int, position: complex) -> None:
        knowledge = self._knowledge
        settings = knowledge.settings
        if self._moves_with_the_map(jump, last):
            return
        closure = self._mapped and LEAST_JUMP <= abs(jump) <= _LARGEST_CLOSURE
        if closure:
            knowledge.note(Moved(self._loop_start(position, last), last, jump.real, jump.imag, turn,
                                 gradual=True))
        # It is asked before the thinning, which leaves it to chance.
        best = knowledge.now.best_patch
        self._old_top = None if best is None else knowledge.now.patches.waypoint(best)
        knowledge.note(Thinned(0 if closure or not jump else self._sound_from, last,
                               side=settings.patch_size))
        reason = Trouble.READINGS_THINNED
        if settings.covers_floor and (not closure
                                      or max(abs(jump), self._match.metres) > settings.radius):
            knowledge.note(Recheck(0, last))
            reason = Trouble.READINGS_STALE
        self._emit(Fault(remarks=[
            Remark(Trouble.POSE_JUMPED if jump else Trouble.MAP_REDRAWN, metres=abs(jump)),
            Remark(reason, moved=closure)]))

    def _drop_ghost(self) -> bool:
        """Drop the misplaced readings round the old best spot; return whether that was done now.

        They are kept to lead the robot back, but once the new peak is read they only mislead.
        """
        knowledge = self._knowledge
        top = self._old_top
        if top is None or (best := knowledge.now.best_patch) is None or (
                knowledge.now.belief.pulls_at(best) <= WITNESSES):
            return False
        self._old_top = None
        knowledge.note(Misplaced(0, self._sound_from - 1, *top,
                                 2 * knowledge.settings.radius))
        return True

    def _loop_start(self, position: complex, last: int) -> int:
        """The pull from which the error of odometry has grown.

        That is when the robot first came by here, if it has made a loop, or else the last
        correction.
        """
        rows = self._log.rows()
        rows = rows[(rows['pull'] >= self._sound_from) & (rows['pull'] <= last)]
        places = rows['x'] + 1j * rows['y']
        near = np.flatnonzero(abs(places - position) <= _LARGEST_CLOSURE)
        if len(near) and abs(places[near[0]:] - position).max() > 2 * _LARGEST_CLOSURE:
            return math.floor(rows['pull'][near[0]])
        return self._sound_from


def _how_moved(match: Match) -> Fault:
    if not match.motion:
        return Fault.of(Trouble.MAP_BENT, metres=match.metres)
    return Fault.of(Trouble.MAP_TURNED if match.motion.turn else Trouble.MAP_MOVED,
                    metres=match.metres, degrees=abs(math.degrees(match.motion.turn)))
