"""Where the robot is, whether it moves, and who drives it."""

import cmath
import math
import statistics
from collections import deque

import numpy as np

from ..._checks import Point
from ..events import Pose
from .clock import LONGEST_GAP

LEAST_JUMP = 0.6  # Metres. A smaller jump moves a reading into the next patch at worst.
LEAP = 2.0  # Metres between two poses that mean a new localisation, and not driving.
# The shortest move that counts as driving, in metres. A localiser's jitter stays within it.
_STRIDE = 0.25
PROGRESS = 0.1  # Metres toward a goal, which show that the robot is not stuck.
NEAR = 0.3  # Metres within which the robot is at a place. Nav2 calls a goal reached at 0.25.
# Metres a second until the robot's own speed is known. It is that of a slow one.
_FIRST_SPEED = 0.25
# The newest samples from which the jitter, the speed and the turning are estimated.
_JITTERS = _SPEEDS = 32
# A stride is this many times the median jitter. That is eight standard deviations of the pose's
# noise, so noise never makes one.
_STRIDE_IN_JITTERS = 5.5
_LONGEST_STRIDE = 0.75  # Metres. It caps the stride, and serves until the jitter is known.
SHARP = math.pi / 4  # Radians. A robot drives through a lesser turn, and stops for a greater one.
_SLOWEST_TURN = 0.1  # Radians a second, below which the robot is not turning.
# A step is a jump only beyond this multiple of the robot's speed, since that speed varies.
_SPEED_MARGIN = 1.3


class Odometer:
    """Counts strides that are longer than the localiser's noise."""

    def __init__(self, point: Point) -> None:
        self._anchor = point
        self._stride = _LONGEST_STRIDE
        self._recent: deque[tuple[float, complex]] = deque(maxlen=3)
        self._jitters: deque[float] = deque(maxlen=_JITTERS)

    def stride_to(self, point: Point, stamp: float) -> float:
        """The metres since the last stride, if they make one; else 0."""
        self._measure_jitter(complex(*point), stamp)
        stride = math.dist(self._anchor, point)
        if stride < self._stride:
            return 0.0
        self._anchor = point
        return stride

    def _measure_jitter(self, point: complex, stamp: float) -> None:
        """Fit the stride to the jitter: how far a pose lies from where its neighbours put it."""
        recent = self._recent
        if recent and recent[-1][1] == point:
            return
        recent.append((stamp, point))
        if len(recent) == 3 and recent[0][0] < recent[1][0] < stamp:
            (start, first), (middle, second), _ = recent
            expected = first + (point - first) * (middle - start) / (stamp - start)
            self._jitters.append(abs(second - expected))
            if len(self._jitters) >= _JITTERS // 4:
                jitter = sorted(self._jitters)[len(self._jitters) // 2]
                self._stride = min(max(_STRIDE, _STRIDE_IN_JITTERS * jitter), _LONGEST_STRIDE)


class TurnTimer:
    """Measures how long the robot takes to turn on the spot."""

    def __init__(self) -> None:
        self._angle = self._seconds = 0.0  # The radians and seconds of the turn that is going on.
        self._paces: deque[float] = deque(maxlen=_SPEEDS)

    def add(self, angle: float, seconds: float, on_the_spot: bool) -> None:
        if not (on_the_spot and angle * self._angle >= 0 and abs(angle) > _SLOWEST_TURN * seconds):
            if abs(self._angle) >= SHARP:
                self._paces.append(self._seconds / abs(self._angle))
            self._angle = self._seconds = 0.0
        else:
            self._angle += angle
            self._seconds += seconds

    def pace(self) -> float:
        """Seconds a radian. It is 0 for a robot that has not been seen to stop for a turn."""
        return statistics.median(self._paces) if len(self._paces) > 2 else 0.0


class Jumps:
    """Finds the corrections of a localiser, as the part of a step that odometry does not show.

    One that converges makes several in a row, so those of the last moments are summed.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[float, complex, float]] = deque()

    def add(self, poses: tuple[Pose, Pose], odometry: tuple[Pose, Pose],
            time: float) -> tuple[complex, float]:
        """Each pair is the last and the new one. Return the shift and the turn of any jump."""
        step, driven = (complex(*new.point) - complex(*old.point) for old, new in (poses, odometry))
        before, after = (pose.yaw - own.yaw for pose, own in zip(poses, odometry, strict=True))
        recent = self._recent
        recent.append((time, step - driven * cmath.exp(1j * before),
                       math.remainder(after - before, math.tau)))
        while recent[0][0] < time - LONGEST_GAP:
            recent.popleft()
        _, shift, turn = map(sum, zip(*recent, strict=True))
        if abs(shift) < LEAST_JUMP:
            return 0, 0.0
        recent.clear()
        return shift, turn.real


class RobotState:
    """The robot's pose, speed and jumps. Times are on the mission's clock, and stamps are not."""

    def __init__(self, pose: Pose, time: float) -> None:
        self.pose = pose
        self.sensor = pose.point
        self.moved_at = self.seen_at = time
        # The pose holds until the next, as AMCL's does while the robot stands.
        self.lasting = False
        self.lost = self.jumped = False
        # The jumps of the pose in sum, as x + iy, since they were last dealt with.
        self.slip: complex = 0
        self.twist = 0.0  # The radians by which they turned it, if odometry shows that.
        self._jumps = Jumps()
        self._turns = TurnTimer()
        self._odometry: Pose | None = None
        self._odometer = Odometer(pose.point)
        self._stamp = math.nan
        self._velocity = 0j
        self._speeds: deque[float] = deque(maxlen=_SPEEDS)

    def update(self, pose: Pose, sensor: Point, stamp: float, time: float,
               odometry: Pose | None) -> float:
        """Return the metres newly driven."""
        leapt = math.dist(pose.point, self.pose.point) > LEAP
        self._watch_for_slip(pose, odometry, stamp, time)
        self.pose = pose
        self.sensor = sensor
        self.jumped = self.jumped or leapt
        stride = self._odometer.stride_to(pose.point, stamp)
        if stride:
            if not leapt and time > self.moved_at:
                self._speeds.append(stride / (time - self.moved_at))
            self.moved_at = time
        return 0.0 if leapt else stride

    def _watch_for_slip(self, pose: Pose, odometry: Pose | None, stamp: float, time: float) -> None:
        step = complex(*pose.point) - complex(*self.pose.point)
        last = self._odometry
        self._odometry = odometry
        seconds = abs(stamp - self._stamp)
        self._stamp = stamp
        seconds = min(seconds, LONGEST_GAP) if self.lasting else seconds
        speed = max(abs(self._velocity), self.speed() if len(self._speeds) > 2 else 1.0)
        drivable = math.inf if math.isnan(seconds) else max(
            LEAST_JUMP, _SPEED_MARGIN * speed * seconds + NEAR)
        # Odometry that leaps was reset, and says nothing of this step.
        if last and odometry and math.dist(last.point, odometry.point) <= drivable:
            shift, turn = self._jumps.add((self.pose, pose), (last, odometry), time)
            self.slip += shift
            self.twist += turn
        elif abs(step) > drivable:
            # A stop or a turn may have come with it, so only half of the driving is taken off.
            self.slip += step - self._velocity * min(seconds, LONGEST_GAP) / 2
        if abs(step) <= drivable and seconds > 0.02:
            self._velocity = step / seconds
            self._turns.add(math.remainder(pose.yaw - self.pose.yaw, math.tau), seconds,
                            abs(self._velocity) < self.speed() / 3)

    def take_jump(self) -> bool:
        """Whether the pose has jumped since this was last asked."""
        jumped = self.jumped
        self.jumped = False
        return jumped

    def speed(self) -> float:
        """The cruising speed in m/s. It is a high quantile, since slow strides include a stop."""
        speeds = sorted(self._speeds)
        return speeds[len(speeds) * 4 // 5] if len(speeds) > 2 else _FIRST_SPEED

    def turning(self, offsets: np.ndarray) -> np.ndarray:
        """The time lost in turning toward each of these offsets, as metres of driving."""
        angles = abs(np.angle(offsets @ (1, 1j) * cmath.exp(-1j * self.pose.yaw)))
        return angles * (angles > SHARP) * self._turns.pace() * self.speed()

    def located(self, time: float, timeout: float) -> bool:
        return not self.lost and (self.lasting or time - self.seen_at <= timeout)

    def facing(self, target: Point) -> float:
        """The heading on arrival at a target; the present one if it is near."""
        x, y, yaw = self.pose
        if math.dist((x, y), target) <= NEAR:
            return yaw
        return math.atan2(target[1] - y, target[0] - x)

    def base_for_sensor_at(self, target: Point, yaw: float) -> Point:
        """Where the base must stand, facing `yaw`, to hold the sensor over a target."""
        offset = complex(self.sensor[0] - self.pose.x, self.sensor[1] - self.pose.y)
        offset *= complex(math.cos(yaw - self.pose.yaw), math.sin(yaw - self.pose.yaw))
        return target[0] - offset.real, target[1] - offset.imag


class Takeover:
    """Someone else has the robot while their goal runs, and until it has stood for a while."""

    def __init__(self) -> None:
        self._running = False
        self._ended_at: float | None = None

    def note(self, running: bool, time: float) -> None:
        self._running = running
        self._ended_at = None if running else time

    def cut_short(self) -> None:
        """Ends the wait, but not a running goal."""
        self._ended_at = None

    def holds(self, time: float, moved_at: float, wait: float) -> bool:
        if self._ended_at is not None and time - max(self._ended_at, moved_at) >= wait:
            self._ended_at = None
        return self._running or self._ended_at is not None
