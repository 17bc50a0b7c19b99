"""Reads a bag with a pose, a sensor and perhaps a map as if it were a forager's log."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .._checks import InputError, Point
from .._maps.earth import Projection
from .._mission.events import Pose
from .._mission.settings import MissionSettings
from .bag_files import Bag, open_bag
from .dates import date_of
from .decoding import POSE_TYPES, field_reader, frame_of, grid_of, pose_of, stamp_of, transform_of
from .extent import in_words
from .log_reader import RunLog
from .walk import Premises, walk_logs
from .wild_fixes import wild_fixes
from .wind import ANEMOMETER, WIND_TYPES, TrueWind, WindSettings, mount_at, mount_of

_TF = 'tf2_msgs/msg/TFMessage'
_MAP = 'nav_msgs/msg/OccupancyGrid'
_FIX = 'sensor_msgs/msg/NavSatFix'
_ANEMOMETERS = ANEMOMETER, ANEMOMETER.lower()  # The second is ROS 1's.
_WINDS = {*WIND_TYPES, *_ANEMOMETERS}
_NOT_THE_ROBOT = ('goal_pose', 'best_pose', 'initialpose', 'tf_static')
_TICK = 0.1  # seconds

Watch = Callable[[Iterable[Any], int], Iterable[Any]]


@dataclass(frozen=True)
class BagTopics:
    """An empty name is guessed. `frame` is the sensor's, for a pose from TF."""

    map: str = ''
    pose: str = ''
    reward: str = ''
    reward_field: str = 'data'
    frame: str = 'base_link'
    message_folders: Sequence[Path] = ()
    wind: str = ''


def read_bag(path: Path, topics: BagTopics, premises: Premises, wind_settings: WindSettings,
             watch: Watch) -> list[RunLog]:
    """A given grid takes the place of a map topic. `watch(messages, count)` may show progress."""
    grid, settings, _ = premises
    with open_bag(path, topics.message_folders) as bag:
        frame = ''
        if grid is None and (topics.map or _of_type(bag, _MAP)):
            for _, _, last_map in bag.messages(_choose(bag, 'map', topics.map, _MAP)):  # noqa: B007
                pass
            grid = grid_of(last_map)
            frame = frame_of(last_map) or 'map'
        reward = _choose(bag, 'reward', topics.reward, 'std_msgs/msg/Float64',
                         'std_msgs/msg/Float32')
        poses = _pose_topics(bag, topics.pose, frame or 'map', bool(grid))
        if bag.types[poses[0]] == _FIX and not topics.map:
            grid = premises.grid  # A map in the bag does not say where on the Earth it lies.
        playback = _Playback(frame or _any_frame(bag, poses, bool(grid)), topics, settings,
                             TrueWind(wind_settings))
        winds = _wind_topics(bag, topics.wind) if settings.seeks_gas else []
        count = sum(bag.counts[topic] for topic in (reward, *poses, *winds))
        for topic, time, message in watch(bag.messages(reward, *poses, *winds), count):
            if topic == reward:
                playback.on_reading(message, time)
            elif topic in winds:
                playback.on_wind(message, time)
            elif bag.types[topic] == _TF:
                playback.on_transforms(message, time)
            elif bag.types[topic] == _FIX:
                playback.on_fix(message, time)
            else:
                playback.on_pose(topic, message, time)
    rows = playback.finish()
    problems = list(bag.problems)
    if unplaced := np.isnan(rows[:, 1]).sum():
        problems.append(f'Readings that have no place clear no floor: {unplaced:,} of '
                        f'{len(rows):,}.')
    if winds and not playback.winds:
        problems.append('The wind is left out: the bag does not say where the frame of '
                        f'{winds[0]} lies.')
    if playback.wild_fixes:
        problems.append('GPS fixes that are out of reach of the others are left out: '
                        f'{playback.wild_fixes:,}.')
    logs = walk_logs(rows, premises._replace(grid=grid), 'bag',
                     sorted(playback.winds, key=lambda each: each[0]), playback.earth)
    for log in logs:
        log.problems += problems
        log.date = date_of(rows[0, 0])
        log.understood = (
            f'Read {len(rows):,} messages: {topics.reward_field} of {reward}, at {poses[0]} '
            f'({"degrees" if playback.earth else "m"}), '
            + ''.join(f'with the wind from {topic}, ' for topic in winds)
            + in_words(rows[:, 1:3], rows[:, 0], 'as received', log.date) + '.')
    return logs


def _of_type(bag: Bag, *kinds: str) -> list[str]:
    return [topic for topic, kind in bag.types.items()
            if kind in kinds and not topic.endswith(_NOT_THE_ROBOT)]


def _choose(bag: Bag, role: str, name: str, *kinds: str, among: list[str] | None = None) -> str:
    """The named topic; else the one called after its role; else the only one that fits."""
    fitting = ([topic for topic in bag.types if topic.strip('/') == name.strip('/')] if name
               else among or _of_type(bag, *kinds))
    named = [topic for topic in fitting if topic.rpartition('/')[2] == role] or fitting
    if len(named) != 1:
        problem = f'the bag has no topic {name}' if name else f'name a topic with --{role}'
        raise InputError(f'{problem}; it has '
                         + ', '.join(f'{topic} ({kind})' for topic, kind in bag.types.items()))
    if role != 'reward' and bag.types[named[0]] not in kinds:
        raise InputError(f'{named[0]} carries {bag.types[named[0]]}, which is no {role}')
    return named[0]


def _pose_topics(bag: Bag, name: str, frame: str, mapped: bool) -> list[str]:
    """A pose topic, a GPS fix, or one robot's TF with its static part.

    With no map, a fix goes before a local pose, which may drift and names no place on the Earth.
    """
    stamped = _of_type(bag, *POSE_TYPES)
    in_frame = [topic for topic in stamped if frame_of(next(bag.messages(topic))[2]) == frame]
    fixes = [topic for topic in _of_type(bag, _FIX) if not mapped
             and any(_has_a_fix(message) for *_, message in bag.messages(topic))]
    topic = _choose(bag, 'pose', name, *POSE_TYPES, _TF, _FIX,
                    among=fixes or in_frame or _of_type(bag, _TF) or ([] if mapped else stamped))
    if bag.types[topic] != _TF:
        return [topic]
    topic = topic.removesuffix('_static')
    fixed = next((each for each in (f'{topic}_static', '/tf_static') if each in bag.types), '')
    return [each for each in (topic, fixed) if each in bag.types]


def _has_a_fix(message: Any) -> bool:
    """A receiver that has none gives the status -1, or no numbers, or two zeros.

    The status -2 only says that its driver has not set one.
    """
    return bool(message.status.status != -1 and math.isfinite(message.longitude)
                and 0 < abs(message.latitude) <= 90)


def _wind_topics(bag: Bag, name: str) -> list[str]:
    """A type alone is not enough to guess by, since a robot's own velocity has the same."""
    likely = [topic for topic in _of_type(bag, *_WINDS) if bag.types[topic] in _ANEMOMETERS
              or any(part.startswith(('wind', 'anemo')) for part in topic.lower().split('/'))]
    return [_choose(bag, 'wind', name, *_WINDS, among=likely)] if name or likely else []


def _any_frame(bag: Bag, poses: list[str], mapped: bool) -> str:
    """With no map, the frame of the pose will do, or the root of TF."""
    if mapped:
        return 'map'
    if bag.types[poses[0]] != _TF:
        return frame_of(next(bag.messages(poses[0]))[2])
    links = {(frame_of(link), link.child_frame_id.lstrip('/'))
             for _, _, message in bag.messages(*poses) for link in message.transforms}
    parents, children = ({link[end] for link in links} for end in (0, 1))
    return 'map' if 'map' in parents else min(parents - children, default='map')


class _Playback:
    """Runs on the bag's time of receipt, since stamps may be of a simulated clock, or absent."""

    def __init__(self, frame: str, topics: BagTopics, settings: MissionSettings,
                 wind: TrueWind) -> None:
        self._frame = frame
        self._settings = settings
        self._wind = wind
        self._wind_frame: str | None = None
        self.winds: list[tuple[float, complex]] = []
        self._sensor = topics.frame.lstrip('/')
        self._value_of = field_reader(topics.reward_field)
        self._parents: dict[str, tuple[str, Any]] = {}
        self._positions: list[tuple[float, float, float]] = []
        self._readings: list[tuple[float, float]] = []
        self._lag = self._placed_at = 0.0
        self.earth: Projection | None = None
        self.wild_fixes = 0
        self._lasting = False  # A pose holds until the next, as AMCL's does.

    def on_transforms(self, message: Any, time: float) -> None:
        for each in message.transforms:
            turn = each.transform.rotation
            if math.hypot(turn.x, turn.y, turn.z, turn.w) > 0:  # tf2 ignores any other too
                self._parents[each.child_frame_id.lstrip('/')] = frame_of(each), each
        if time - self._placed_at < _TICK:
            return
        if found := self._look_up(self._sensor):
            point, _, stamp = found
            self._on_position((point.item(0), point.item(1)), stamp or time, time)
        if self._wind_frame is None:
            return
        if found := self._look_up(self._wind_frame or self._sensor):
            self._wind.follow(time, mount_of(*found[:2]))

    def _look_up(self, frame: str) -> tuple[np.ndarray, Rotation, float] | None:
        """Where a frame lies on the map, how it is turned, and the stamp of that."""
        point = np.zeros(3)
        turned = Rotation.identity()
        stamp = 0.0
        for _ in self._parents:  # no chain is longer, and a cycle must end
            if frame in self._parents and frame != self._frame:
                frame, link = self._parents[frame]
                shift, turn = transform_of(link)
                point = turn.apply(point) + shift
                turned = turn * turned
                # AMCL dates its link to the map ahead, so that one's stamp says nothing.
                stamp = stamp if frame == self._frame and stamp else max(stamp, stamp_of(link, 0))
        return (point, turned, stamp) if frame == self._frame else None

    def on_pose(self, topic: str, message: Any, time: float) -> None:
        if frame_of(message) != self._frame:
            raise InputError(f'{topic} is in the frame {frame_of(message)!r} and the map in '
                             f'{self._frame!r}; name another with --pose, such as /tf')
        self._lasting = message.__msgtype__.endswith('PoseWithCovarianceStamped')
        pose = pose_of(message)
        self._on_position(pose.point, stamp_of(message, time), time)
        if self._wind_frame is not None:
            self._wind.follow(time, mount_at(Pose(0, 0) if self._wind_frame == self._frame
                                             else pose))

    def on_fix(self, message: Any, time: float) -> None:
        place = message.longitude, message.latitude
        if _has_a_fix(message):
            self.earth = self.earth or Projection(*place)
            self._on_position(self.earth.to_metres(*place), stamp_of(message, time), time)

    def _on_position(self, point: Point, stamp: float, time: float) -> None:
        if math.isfinite(sum(point)):
            self._lag = time - stamp
            self._placed_at = time
            self._positions.append((time, *point))

    def on_reading(self, message: Any, time: float) -> None:
        self._readings.append((self._taken_at(message, time), self._value_of(message)))

    def on_wind(self, message: Any, time: float) -> None:
        self._wind_frame = frame_of(message)
        stamp = self._taken_at(message, time)
        if (wind := self._wind.of(message, stamp, self._wind_frame == self._frame)) is not None:
            self.winds.append((stamp, wind))

    def _taken_at(self, message: Any, time: float) -> float:
        stamp = stamp_of(message, time - self._lag) + self._lag
        return stamp if 0 <= time - stamp <= self._settings.max_reading_age else time

    def finish(self) -> np.ndarray:
        """Rows of time, x, y and reading. Where the place is not known, x and y are nan."""
        if not self._positions:
            raise InputError(f'the bag has no pose of {self._sensor!r} in {self._frame!r}, and no '
                             'GPS fix; name a topic with --pose, or the frame with --frame')
        positions, readings = (np.array(sorted(rows, key=lambda row: row[0]))
                               for rows in (self._positions, self._readings))
        if self.earth:  # A localiser's leaps are corrections, but a receiver's are faults.
            wild = wild_fixes(positions[:, 1:], positions[:, 0], mapped=False)
            self.wild_fixes = int(wild.sum())
            positions = positions[~wild]
        times, x, y = positions.T
        stamps, values = readings.T
        # A localiser may be silent while the robot stands. Where it has moved on, the way is lost.
        after = times.searchsorted(stamps).clip(0, len(times) - 1)
        before = (after - 1).clip(0)
        waited = np.minimum(abs(stamps - times[before]), abs(stamps - times[after]))
        stood = np.hypot(x[after] - x[before], y[after] - y[before]) <= self._settings.patch_size
        placed = (waited <= self._settings.pose_timeout) | np.where(
            (times[0] <= stamps) & (stamps <= times[-1]), stood, self._lasting)
        rows = np.column_stack([stamps, np.interp(stamps, times, x), np.interp(stamps, times, y),
                                values])
        rows[~placed, 1:3] = np.nan
        return rows
