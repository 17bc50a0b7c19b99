"""Keeps the patches and the readings in step with the newest map and the robot's pose."""

import math

from ..._checks import Point
from ..._maps.grid import Grid
from ..belief.knowledge import Knowledge
from ..events import Emit, NewPatches, TrackPoint
from ..floor.frontiers import FrontierWait
from ..inputs.robot_state import NEAR, RobotState
from .corrections import Corrections
from .map_tracker import MapTracker, Submit


class Locator:
    """Follows the robot and its maps.

    `position` is its last known one, which a state file keeps.
    """

    def __init__(self, knowledge: Knowledge, known: Grid | None, position: Point | None,
                 submit: Submit, emit: Emit) -> None:
        self._knowledge = knowledge
        self._emit = emit
        self.position = position
        self.maps = MapTracker(knowledge, known, submit, emit)
        self._corrections = Corrections(knowledge, emit)
        self._frontiers = FrontierWait()
        self._tracked: Point | None = None

    def forget(self) -> None:
        self.maps.forget()
        self._frontiers = FrontierWait()

    def follow_pose(self, robot: RobotState, time: float) -> None:
        self.position = robot.pose.point
        slip = robot.slip
        if self._tracked is None or math.dist(self._tracked, self.position) >= NEAR:
            self._tracked = self.position
            self._emit(TrackPoint((round(robot.pose.x, 2), round(robot.pose.y, 2))))
        if slip:
            self._corrections.on_jump(slip, robot.twist, complex(*self.position) - slip, time)
            robot.slip = 0
            robot.twist = 0.0
            robot.jumped = True
        if self._corrections.settle(complex(*self.position), time) or slip:
            self._knowledge.epoch += 1

    def wait_at_edges(self, seconds: float) -> None:
        """Count `seconds` toward giving up nearby edges, unless a map is yet to be cut."""
        knowledge = self._knowledge
        if knowledge.settings.explore and not self.maps.behind:
            for record in self._frontiers.wait(knowledge.now.floor, knowledge.now.policy.position,
                                               seconds):
                knowledge.note(record)

    def follow_map(self, time: float, standing: bool) -> bool:
        """Return whether the mission has moved onto new patches."""
        knowledge = self._knowledge
        first = not knowledge.ready
        idle = standing or bool(not first
                                and knowledge.now.floor.unexplored[knowledge.now.policy.position])
        if self.position is None or not self.maps.update(self.position, time, idle,
                                                         self._corrections.closing):
            return False
        self._corrections.on_map(self.maps.match, complex(*self.position), time, first)
        self._emit(NewPatches(knowledge.now.patches.cells, knowledge.now.patches.keepout))
        return True
