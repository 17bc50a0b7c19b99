"""What the robot does when its sensor falls silent: it goes back to where that was last heard.

A counter may be swamped by a high field, and a radio be out of range. If the sensor is heard again
on getting back, the silence belongs to that place, and a record closes the floor there.
"""

import math
from collections import deque

import numpy as np

from ..._bandits.beliefs.noise import SIGNIFICANT
from ..._checks import Point
from ..belief.knowledge import Knowledge
from ..events import Pose, State
from ..inputs.clock import LONGEST_GAP
from ..inputs.robot_state import NEAR, RobotState
from ..reasons import Halt, Purpose, Remark
from ..records import SAME_SPOT, Silent, Withdrawn, silent_places
from .driver import Driver, Scene
from .tasks import Activity, GoTo, Trip

# The gaps between readings that are remembered: a minute or more, for a sensor that sends bursts.
_GAPS = 500
_FEWEST_GAPS = 3  # Fewer say nothing of the sensor's rate.
_TRAIL = 8  # The newest poses at which the sensor was heard on open floor.


class Listen(Trip):
    """Stand until the sensor is heard. The mission halts if that takes `sensor_timeout`."""

    listens = True

    def run(self, scene: Scene, driver: Driver) -> Activity:
        driver.stop()
        return State.WAITING, [Remark(Halt.LISTENING)]


class Silence:
    """`task` comes before the one on the stack: the way back, or a second try at the place."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.task: Trip | None = None
        self._gaps: deque[float] = deque(maxlen=_GAPS)
        self._trail: deque[Pose] = deque(maxlen=_TRAIL)
        self._heard: tuple[float, Point] | None = None  # When and where it last was.
        self._missed: tuple[Pose, Point] | None = None  # The robot and its sensor, when overdue.
        self._tried: Point | None = None  # The place of the last second try.
        self._last_gap = 0.0  # The seconds of the last silence that was put down to its place.

    @property
    def going_back(self) -> bool:
        return self._missed is not None and isinstance(self.task, GoTo)

    def done(self) -> None:
        self.task = Listen()

    def forget_the_trail(self) -> None:
        self._trail.clear()

    def on_heard(self, robot: RobotState, time: float, on_open_floor: bool) -> None:
        last = self._heard
        self._heard = (time, robot.pose.point)
        missed = self._missed
        self._missed = None
        if missed or isinstance(self.task, Listen):
            self.task = None
            if not missed:
                self._reopen(robot.sensor)
        if last is not None:
            gap = time - last[0]
            here = robot.pose.point
            if missed and math.dist(here, last[1]) <= math.dist(here, missed[0].point):
                self._last_gap = gap
                self._close(*missed, here)
            elif gap <= self._knowledge.settings.sensor_timeout:
                self._gaps.append(gap)
        if on_open_floor and (not self._trail
                              or math.dist(self._trail[-1].point, robot.pose.point) >= NEAR):
            self._trail.append(robot.pose)

    def on_unheard(self, robot: RobotState, time: float) -> None:
        """Turn back once the sensor is overdue, unless it was heard while the robot stood here."""
        if self._heard is None or self._missed or time - self._heard[0] <= self._patience():
            return
        if self._heard[0] - robot.moved_at > LONGEST_GAP:
            return
        # Navigation would not move the robot for a nearer goal.
        back = next((pose for pose in reversed(self._trail)
                     if math.dist(pose.point, robot.pose.point) >= SAME_SPOT), None)
        if back is not None:
            self._missed = robot.pose, robot.sensor
            self.task = GoTo(back.point, Remark(Purpose.BACK_TO_SIGNAL), 'silence',
                             back._replace(yaw=robot.facing(back.point)))

    def _patience(self) -> float:
        """The sensor is overdue once it has missed two more readings than it ever has of late.

        To wait for `sensor_timeout` would leave the robot in a high field for far longer than it
        takes to get out.
        """
        timeout = self._knowledge.settings.sensor_timeout
        if len(self._gaps) < _FEWEST_GAPS:
            return timeout
        usual = float(np.median(self._gaps))
        return min(timeout, max(LONGEST_GAP, max(self._gaps) + 2 * usual))

    def _close(self, pose: Pose, place: Point, here: Point) -> None:
        """Close the floor there, and try it once more unless that may do harm.

        A driver that drops out for a moment looks just the same, and must not shut a corridor.
        """
        knowledge = self._knowledge
        earlier = silent_places(knowledge.log.records())
        recurred = any(math.dist(place, other) <= knowledge.settings.separation
                       for other in (*earlier, self._tried) if other)
        knowledge.note(Silent(knowledge.log.pulls, knowledge.log.pulls, *place))
        if not recurred and not self._is_harmful(here):
            self._tried = place
            self.task = GoTo(pose.point, Remark(Purpose.RETRY_SILENCE), 'silence', pose,
                             waits=False)

    def _is_harmful(self, place: Point) -> bool:
        """Whether the user has said that the field does harm, and it is raised at this place."""
        settings = self._knowledge.settings
        if settings.avoid_above is None and not settings.max_exposure:
            return False
        means, deviations = self._knowledge.now.belief.moments()
        patch = self._knowledge.now.patches.closest(place)
        return bool(means[patch] - SIGNIFICANT * deviations[patch] > np.median(means))

    def _reopen(self, place: Point) -> None:
        """The sensor is heard here after all, so such a gap is in the nature of its driver."""
        for record in self._knowledge.log.own(Silent):
            if math.dist(place, record.point) <= SAME_SPOT:
                self._knowledge.note(Withdrawn(id=record.id))
                if self._last_gap <= self._knowledge.settings.sensor_timeout:
                    self._gaps.append(self._last_gap)
