"""Feeds a route to the navigation stack one waypoint at a time, and watches what comes of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..._bandits.policies.on_graph import GraphStrategy
from ..._checks import Point
from ..._maps.patches import POCKET
from ..events import Emit, Fault, Goal, Outcome, Pose, Route, Stop
from ..floor.failed_patches import Closure, FailedPatches
from ..floor.floor import Floor
from ..floor.patch_map import PatchMap
from ..inputs.robot_state import NEAR, PROGRESS, RobotState
from ..reasons import Remark, Trouble
from ..settings import MissionSettings

# Seconds of standstill, after which a goal that nobody has answered is taken as lost.
_RESEND = 3.0
_GRACE = 1.0  # Seconds for the pose, or the news of a takeover, to catch up with an outcome.
_LONGEST_BACKOFF = 5.0  # Seconds between two goals to a navigation stack that takes none.
# After this many refusals of one goal, another is sent, to tell a bad goal from a stack that takes
# none.
_REFUSALS = 4
# Seconds for which a stack that was driving may refuse goals before the mission counts as waiting.
# Under stale TF it drives and aborts by turns.
_HICCUP = 10.0
# The share of goal_timeout that is allowed for entering a tight place. Nav2's recoveries seldom get
# into one.
_NOOK_PATIENCE = 0.2
# When a waypoint behind a narrow gap fails, those there within this many hops fail with it.
_GAP_WIDTH = 1.5
# Each wait before a goal is sent again is this many times the last, so that a slow stack is not
# flooded.
_RESEND_GROWTH = 3
_FAILURES = (Outcome.ABORTED, Outcome.OBSTRUCTED)
_ENDINGS = (Outcome.SUCCEEDED, *_FAILURES)


@dataclass(frozen=True)
class Scene:
    """What a task and the driver see at one step."""

    settings: MissionSettings
    floor: Floor
    patches: PatchMap
    policy: GraphStrategy
    pulls: int  # The number of the next one.
    robot: RobotState
    here: int
    time: float
    safe: Callable[[Point], bool]  # The robot fits there on the newest map, and the floor is open.

    @property
    def still_for(self) -> float:
        return self.time - self.robot.moved_at

    def metres_to(self, point: Point) -> float:
        return math.dist(self.robot.pose.point, point)


@dataclass
class _Leg:
    """The attempt to reach one patch."""

    patch: int
    goal: Goal
    exact: Pose | None
    progress_at: float
    closest: float
    closer_at: float
    preempting: bool  # It replaced a running goal.
    leapt: list[int]  # The failed waypoints that were skipped to reach it.
    behind: list[int]  # If a narrow gap lies on the way, the patches on its far side.
    outcome: Outcome | None = None
    reported_at: dict[Outcome, float] = field(default_factory=dict)  # When each first came.
    resends: int = 0
    # If this leg is only to see why goals are refused, the patch that they were for.
    probing: int | None = None
    inside_for: float = 0.0  # The seconds that the robot has been in the patch.
    entered: set[int] = field(default_factory=set)

    @property
    def outcome_at(self) -> float:
        return self.reported_at[self.outcome] if self.outcome else 0.0

    def inherited_success(self, scene: Scene) -> bool:
        """Whether a reported success was really that of the goal which this one replaced."""
        return (self.preempting and self.outcome is Outcome.SUCCEEDED
                and scene.metres_to(self.goal.pose.point) > NEAR)


class Driver:
    """Drives along a route, and deals with goals that are refused, lost or failed.

    `latency` is the seconds that navigation takes to act on a goal that replaces another.
    """

    def __init__(self, failed: FailedPatches, emit: Emit, latency: float) -> None:
        self._failed = failed
        self._emit = emit
        self._latency = latency
        self._leapt: list[int] = []
        self._suspect: int | None = None  # A patch that was refused while another was taken.
        self._failed_at = -math.inf
        self.refusals = 0  # The goals in a row that the navigation stack has not taken.
        self._worked_at = -math.inf  # When it last did what it was asked.
        self._route: list[int] = []  # The patches still to pass, ending with the goal.
        self._leg: _Leg | None = None
        self._last_id = 0
        self.reason = ''  # The task that drives says what has chosen its goal.
        # The robot's state for as long as our last goal may still be moving it, and otherwise None.
        self._moving: RobotState | None = None

    @property
    def goal(self) -> int | None:
        """The patch at the route's end."""
        return self._route[-1] if self._route else None

    @property
    def waypoint(self) -> Pose | None:
        return self._leg.goal.pose if self._leg else None

    @property
    def chosen_by(self) -> str | None:
        """The reason for the present goal, if there is one."""
        return self.reason if self._leg else None

    def is_refused(self, time: float) -> bool:
        return bool(self.refusals) and time - self._worked_at > _HICCUP

    def follow(self, scene: Scene, path: list[int] | None) -> None:
        """Take a new route.

        `path` leads from the robot's patch to the goal, and is None if no way is open.
        """
        self._route = [] if path is None else path or [scene.here]
        self._leapt = []
        if path is not None:
            self._emit(Route([scene.patches.waypoint(each) for each in (scene.here, *path)]))

    def replan(self) -> None:
        self._route = []

    def stop(self, withdraw: bool = True) -> None:
        if self._moving and withdraw:
            self._emit(Stop(self._moving.pose))
        self._moving = None
        self._leg = None
        self._route = []

    def rename(self, patch_now: Callable[[int], int | None],
               still_safe: Callable[[Point], bool]) -> None:
        """Keep the running goal across a new map, so that the robot is not interrupted."""
        leg = self._leg
        self._route = []
        patch = patch_now(leg.patch) if leg else None
        if leg is None or patch is None or not still_safe(leg.goal.pose.point):
            self.stop()
        else:
            leg.patch = patch
            leg.leapt = []
            leg.behind = []
            leg.probing = self._suspect = None
            leg.entered = {each for each in map(patch_now, leg.entered) if each is not None}

    def on_outcome(self, outcome: Outcome, time: float) -> None:
        """Take what navigation reports of the present waypoint.

        A caller may repeat it at every step. That is no news, and must not prolong any wait.
        """
        assert self._leg is not None
        self._leg.outcome = outcome
        if outcome in self._leg.reported_at:
            return
        self._leg.reported_at[outcome] = time
        if outcome is not Outcome.ACCEPTED:  # A stack in trouble accepts goals too.
            self.refusals = self.refusals + 1 if outcome is Outcome.UNAVAILABLE else 0
        if outcome in _ENDINGS:
            self._moving = None

    def arrived(self, scene: Scene) -> bool:
        """Whether the robot has come to rest at the route's end, or as near as it will get."""
        leg = self._leg
        if leg is None or self._route != [leg.patch]:
            return False
        if scene.metres_to(leg.goal.pose.point) <= NEAR:
            return (leg.outcome is Outcome.SUCCEEDED
                    or min(scene.still_for, scene.time - leg.closer_at) >= _GRACE)
        return leg.inside_for >= scene.settings.goal_timeout

    def drive(self, scene: Scene, exact: Pose | None = None) -> bool:
        """Send or watch the next waypoint; return whether there is a route.

        `exact` is the pose in which to end the route.
        """
        route = self._route
        if not route:
            self.stop()
            return False
        if scene.here in route:
            del route[:min(route.index(scene.here) + 1, len(route) - 1)]
        self._look_ahead(scene)
        leg = self._leg
        exact = exact if len(route) == 1 else None
        if leg and leg.probing == route[0] and leg.outcome is not Outcome.UNAVAILABLE:
            if leg.outcome is Outcome.SUCCEEDED or scene.time - leg.progress_at >= _RESEND:
                self._suspect = route[0]
                self._send(scene, exact)
        elif leg and leg.outcome is Outcome.UNAVAILABLE and route[0] in (leg.patch, leg.probing):
            self._try_again(leg, scene, exact)
        elif (not leg or (leg.patch, leg.exact) != (route[0], exact)
              or leg.inherited_success(scene)):
            self._send(scene, exact)
        else:
            self._watch(leg, scene)
        return True

    def _try_again(self, leg: _Leg, scene: Scene, exact: Pose | None) -> None:
        """Send a refused goal again, after a wait that grows.

        Now and then it sends the nearest other patch instead, to see whether any goal is taken.
        """
        if scene.time - leg.outcome_at < min(self.refusals, _LONGEST_BACKOFF):
            return
        if leg.patch == self._suspect:
            self._fail(leg, Trouble.GOAL_REFUSED, scene, Closure.OBSTRUCTED)
            self.refusals = 0
        elif self.refusals % _REFUSALS or leg.probing is not None:
            self._send(scene, exact)
        else:
            near = [scene.here, *scene.patches.neighbours(scene.here)]
            policy = scene.policy
            self._send(scene, None, next((each for each in near if each != leg.patch and (
                each == scene.here or not policy.blocked[each])), None))

    def _look_ahead(self, scene: Scene) -> None:
        """Pass the waypoints that are near or have failed, so that the robot does not slow."""
        route = self._route
        waypoint = scene.patches.waypoint
        # After a failure it goes patch by patch, to find which one is to blame.
        careful = scene.time - self._failed_at < scene.settings.retry_after
        look_ahead = scene.settings.pass_radius
        if not careful:
            look_ahead += self._latency * scene.robot.speed()
        metres = scene.metres_to(waypoint(route[0]))
        while len(route) > 1 and (metres < look_ahead or self._failed.avoided(route[0])):
            passed = route.pop(0)
            if self._failed.avoided(passed):
                self._leapt.append(passed)
            elif metres < scene.settings.pass_radius:
                self._failed.reached(passed)
            metres = scene.metres_to(waypoint(route[0]))

    def _aim(self, scene: Scene, patch: int, exact: Pose | None) -> Pose | None:
        waypoint = scene.patches.waypoint(patch)
        yaw = scene.robot.facing(waypoint)
        choices = [Pose(*waypoint, yaw)]
        if exact:
            choices[:0] = [Pose(x, y, exact.yaw) for x, y
                           in np.linspace(exact.point, waypoint, 20, endpoint=False).tolist()]
        elif self._route == [patch]:
            choices.insert(0, Pose(*scene.robot.base_for_sensor_at(waypoint, yaw), yaw))
        return next((pose for pose in choices if scene.safe(pose.point)), None)

    def _send(self, scene: Scene, exact: Pose | None, probe: int | None = None) -> None:
        patch = self._route[0] if probe is None else probe
        pose = self._aim(scene, patch, exact)
        if pose is None:
            self.stop()
            return
        self._last_id += 1
        self._leg = _Leg(patch, Goal(self._last_id, pose, self.reason), exact, scene.time,
                         scene.metres_to(pose.point), scene.time, bool(self._moving), self._leapt,
                         scene.patches.behind_gap(patch, scene.here),
                         probing=None if probe is None else self._route[0])
        self._moving = scene.robot
        self._leapt = []
        self._emit(self._leg.goal)

    def _watch(self, leg: _Leg, scene: Scene) -> None:
        here = scene.here
        time = scene.time
        timeout = scene.settings.goal_timeout
        distance = scene.metres_to(leg.goal.pose.point)
        closer = distance < leg.closest - PROGRESS
        if closer:
            leg.closest = distance
            leg.closer_at = time
            self._suspect = None
        if closer or (here == leg.patch and time - leg.outcome_at >= _RESEND):
            self.refusals = 0
            self._worked_at = time
        # A trip to an exact pose is not done just because it is in the patch.
        inside = here == leg.patch and not (leg.exact and leg.outcome in _FAILURES)
        # That pose may lie at the patch's edge, so that the robot stops in the next one.
        inside |= bool(leg.exact) and distance <= NEAR
        if closer or here not in leg.entered or inside:
            if inside:
                leg.inside_for += time - leg.progress_at
            leg.progress_at = time
            leg.resends = 0
            leg.entered.add(here)
            return
        idle = time - leg.progress_at
        ended = leg.outcome in _ENDINGS
        resting = min(idle, scene.still_for)
        at_its_mouth = _is_tight(leg, scene) and distance <= _GAP_WIDTH * scene.settings.patch_size
        if ended and min(idle, time - leg.outcome_at) < _GRACE:
            return
        if distance <= NEAR and (leg.outcome is Outcome.SUCCEEDED or resting >= _RESEND):
            self._failed.too_small(leg.patch, time, scene.settings.retry_after)
            self.stop()
        elif leg.outcome is Outcome.OBSTRUCTED:
            self._fail(leg, Trouble.GOAL_OBSTRUCTED, scene, Closure.OBSTRUCTED)
        elif ended:
            aborted = leg.outcome is Outcome.ABORTED
            self._fail(leg, Trouble.GOAL_ABORTED if aborted else Trouble.GOAL_MISSED, scene)
        elif idle >= timeout * (_NOOK_PATIENCE if _is_nook(leg, scene) or at_its_mouth else 1):
            self._fail(leg, Trouble.GOAL_STALLED, scene)
        elif (leg.outcome is Outcome.SENT
              and resting >= min(_RESEND, timeout / 3) * _RESEND_GROWTH ** leg.resends):
            leg.resends += 1
            self._emit(leg.goal)

    def _fail(self, leg: _Leg, what: Trouble, scene: Scene,
              closure: Closure = Closure.SET_ASIDE) -> None:
        """Record that a leg has failed, say so, and drop the route.

        A narrow gap is blamed for a failure behind it, or each waypoint there would be tried.
        """
        failed = self._failed
        time = scene.time
        retry_after = scene.settings.retry_after
        if _is_nook(leg, scene):
            wait = failed.give_up(leg.behind, time, retry_after)
            then = Trouble.NOOK_LEFT_OUT
        elif leg.behind and scene.here not in leg.behind:
            near = scene.patches.near(leg.patch, _GAP_WIDTH)
            wait = max(failed.strike(patch, Closure.SEALED, time, retry_after)
                       for patch in leg.behind if near[patch])
            then = Trouble.GAP_SHUT
        else:
            wait = failed.strike(leg.patch, closure, time, retry_after, _is_tight(leg, scene)
                                 or scene.patches.squeezes(scene.here, leg.patch))
            then = Trouble.PATCH_SET_ASIDE if closure is Closure.SET_ASIDE else Trouble.GOING_ROUND
        failed.leap_failed(leg.leapt, time)
        x, y, _ = leg.goal.pose
        self._emit(Fault(remarks=[
            Remark(what, x=x, y=y, metres=scene.metres_to((x, y)), seconds=time - leg.progress_at),
            Remark(then if wait else Trouble.TRYING_AGAIN, seconds=wait)]))
        self._leg = None
        self._route = []
        self._failed_at = scene.time


def _is_tight(leg: _Leg, scene: Scene) -> bool:
    """Whether the leg's waypoint has little clearance, while the robot's own patch has enough."""
    tightness = scene.patches.gaps.tightness
    return bool(tightness[leg.patch] and not tightness[scene.here])


def _is_nook(leg: _Leg, scene: Scene) -> bool:
    return bool(leg.behind) and scene.patches.areas[leg.behind].sum() < POCKET
