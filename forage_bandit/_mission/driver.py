"""Feeds a route to the navigation stack one waypoint at a time, and watches what comes of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from .._checks import Point
from .events import Event, Fault, Goal, Outcome, Pose, Stop
from .setbacks import Setbacks
from .settings import MissionSettings

NEAR = 0.3  # metres; Nav2 calls a goal reached at 0.25
_STEP = 0.1  # metres that count as progress
_RESEND = 3.0  # seconds of standstill after which an unanswered goal is taken as lost
_GRACE = 1.0  # seconds for the pose, or news of a takeover, to catch up with an outcome
_LONGEST_BACKOFF = 5.0
_ENDINGS = (Outcome.SUCCEEDED, Outcome.ABORTED, Outcome.CANCELED)


@dataclass
class _Leg:
    """The attempt to reach one patch."""

    patch: int
    goal: Goal
    progress_at: float
    closest: float
    outcome: Outcome | None = None
    outcome_at: float = 0.0
    resends: int = 0
    inside_for: float = 0.0  # seconds in the patch
    entered: set[int] = field(default_factory=set)


class Driver:
    """`aim(patch, final)` gives the pose to drive to, or None while that is not safe."""

    def __init__(self, settings: MissionSettings, setbacks: Setbacks,
                 emit: Callable[[Event], None], aim: Callable[[int, bool], Pose | None]) -> None:
        self._settings, self._setbacks, self._emit, self._aim = settings, setbacks, emit, aim
        self.route: list[int] = []  # the patches still to pass, ending with the goal
        self.refusals = 0  # in a row, by the navigation stack
        self._leg: _Leg | None = None
        self._last_id = 0
        self._running = False  # the last goal may still be moving the robot

    def stop(self, withdraw: bool = True) -> None:
        if self._running and withdraw:
            self._emit(Stop())
        self._running, self._leg, self.route = False, None, []

    def rename(self, patch_now: Callable[[int], int | None],
               still_safe: Callable[[Point], bool]) -> None:
        """Keep the running goal across a new map, so that the robot is not interrupted."""
        leg, self.route = self._leg, []
        patch = patch_now(leg.patch) if leg else None
        if leg is None or patch is None or not still_safe(leg.goal.pose.point):
            self.stop()
        else:
            leg.patch, leg.entered = patch, {patch_now(each) or 0 for each in leg.entered}

    def on_outcome(self, goal_id: int, outcome: Outcome, time: float) -> None:
        if self._leg is None or not self.is_current(goal_id):
            return  # a goal that we replaced comes back aborted
        self._leg.outcome, self._leg.outcome_at = outcome, time
        self.refusals = self.refusals + 1 if outcome is Outcome.UNAVAILABLE else 0
        if outcome in _ENDINGS:
            self._running = False

    def is_current(self, goal_id: int) -> bool:
        return self._leg is not None and goal_id == self._leg.goal.id

    def arrived(self, base: Point, still_for: float) -> bool:
        """Whether the robot has come to rest at the route's end, or as near as it will get."""
        leg = self._leg
        if leg is None or self.route != [leg.patch]:
            return False
        if math.dist(base, leg.goal.pose.point) <= NEAR:
            return leg.outcome is Outcome.SUCCEEDED or still_for >= _GRACE
        return leg.inside_for >= self._settings.goal_timeout

    def drive(self, here: int, base: Point, waypoint: Callable[[int], Point], time: float,
              still_for: float) -> None:
        route = self.route
        if here in route:
            del route[:min(route.index(here) + 1, len(route) - 1)]
        while len(route) > 1 and math.dist(base, waypoint(route[0])) < self._settings.pass_radius:
            self._setbacks.reached(route.pop(0))
        leg = self._leg
        if leg is None or leg.patch != route[0]:
            self._send(base, time)
        elif leg.outcome is Outcome.UNAVAILABLE:
            if time - leg.outcome_at >= min(self.refusals, _LONGEST_BACKOFF):
                self._send(base, time)
        else:
            self._watch(leg, here, base, time, still_for)

    def _send(self, base: Point, time: float) -> None:
        pose = self._aim(self.route[0], len(self.route) == 1)
        if pose is None:
            self.stop()
            return
        self._last_id += 1
        self._leg = _Leg(self.route[0], Goal(self._last_id, pose), time,
                         math.dist(base, pose.point))
        self._running = True
        self._emit(self._leg.goal)

    def _watch(self, leg: _Leg, here: int, base: Point, time: float, still_for: float) -> None:
        distance = math.dist(base, leg.goal.pose.point)
        if distance < leg.closest - _STEP or here not in leg.entered or here == leg.patch:
            if distance < leg.closest - _STEP:
                leg.closest, self.refusals = distance, 0
            leg.inside_for += (time - leg.progress_at) * (here == leg.patch)
            leg.progress_at, leg.resends = time, 0
            leg.entered.add(here)
            return
        idle = time - leg.progress_at
        ended = leg.outcome in _ENDINGS
        if ended and min(idle, time - leg.outcome_at) < _GRACE:
            return
        if distance <= NEAR and (leg.outcome is Outcome.SUCCEEDED
                                 or min(idle, still_for) >= _RESEND):
            self._setbacks.shun(leg.patch, time)
            self.stop()
        elif ended:
            aborted = leg.outcome is not Outcome.SUCCEEDED
            self._fail(leg, 'was aborted' if aborted else f'ended {distance:.1f} m short', time)
        elif idle >= self._settings.goal_timeout:
            self._fail(leg, f'made no progress for {idle:.0f} s', time)
        elif leg.outcome is Outcome.SENT and min(idle, still_for) >= min(
                _RESEND, self._settings.goal_timeout / 3) * 3 ** leg.resends:
            leg.resends += 1
            self._emit(leg.goal)

    def _fail(self, leg: _Leg, what: str, time: float) -> None:
        wait = self._setbacks.strike(leg.patch, time)
        x, y = leg.goal.pose.point
        then = 'trying again' if wait is None else f'setting its patch aside for {wait:.0f} s'
        self._emit(Fault(f'the goal ({x:.2f}, {y:.2f}) {what}; {then}'))
        self._leg, self.route = None, []
