"""Reads a rosbag2 recording of map, pose and sensor as if it were a forager's log."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .._bandits.beliefs.noise import Noise
from .._checks import InputError, Point
from .._maps.grid import Grid
from .._mission.patch_map import cut
from .._mission.sampler import Sampler
from .._mission.settings import MissionSettings
from .decoding import POSE_TYPES, field_reader, frame_of, grid_of, pose_of, stamp_of
from .log_reader import RunLog
from .run_log import event_record, grid_record

_TF = 'tf2_msgs/msg/TFMessage'
_NOT_THE_ROBOT = ('goal_pose', 'best_pose', 'initialpose')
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


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in ('.mcap', '.db3')


def read_bag(path: Path, topics: BagTopics, settings: MissionSettings, watch: Watch) -> RunLog:
    """`watch(messages, count)` may show progress."""
    try:
        from rosbags.highlevel import AnyReader, AnyReaderError
        from rosbags.rosbag2 import ReaderError
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError("a bag needs the rosbags library: pip install '.[bag]'") from None
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            return _read(reader, topics, settings, watch)
    except (AnyReaderError, ReaderError, FileNotFoundError) as error:
        raise InputError(f'{path} cannot be read as a rosbag2 recording: {error}') from error


def _choose(reader: Any, role: str, name: str, fitting: list[str]) -> str:
    """The named topic; else the one called after its role; else the only one that fits."""
    types = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
    if name:
        fitting = [topic for topic in types if topic.strip('/') == name.strip('/')]
    named = [topic for topic in fitting if topic.rpartition('/')[2] == role] or fitting
    if len(named) != 1:
        problem = f'the bag has no topic {name}' if name else f'name a topic with --{role}'
        raise InputError(f'{problem}; it has ' + ', '.join(f'{t} ({k})' for t, k in types.items()))
    return named[0]


def _read(reader: Any, topics: BagTopics, settings: MissionSettings, watch: Watch) -> RunLog:
    types = {each.topic: each.msgtype for each in reader.connections if each.msgcount}

    def of_type(*kinds: str) -> list[str]:
        return [topic for topic, kind in types.items()
                if kind in kinds and not topic.endswith(_NOT_THE_ROBOT)]

    def chosen(role: str, *kinds: str) -> str:
        topic = _choose(reader, role, getattr(topics, role), of_type(*kinds))
        if role != 'reward' and types[topic] not in kinds:
            raise InputError(f'{topic} carries {types[topic]}, which is no {role}')
        return topic

    def messages(*names: str) -> Iterable[tuple[str, float, Any]]:
        connections = [each for each in reader.connections if each.topic in names]
        for each, time, raw in reader.messages(connections):
            yield each.topic, time / 1e9, reader.deserialize(raw, each.msgtype)

    for _, _, last_map in messages(chosen('map', 'nav_msgs/msg/OccupancyGrid')):  # noqa: B007
        pass
    frame = frame_of(last_map) or 'map'
    reward = chosen('reward', 'std_msgs/msg/Float64', 'std_msgs/msg/Float32')
    on_map = [topic for topic in of_type(*POSE_TYPES)
              if frame_of(next(iter(messages(topic)))[2]) == frame]
    if topics.pose:
        pose = chosen('pose', *POSE_TYPES, _TF)
    else:
        pose = (_choose(reader, 'pose', '', on_map) if on_map or not of_type(_TF)
                else of_type(_TF)[0])
    poses = of_type(_TF) if types[pose] == _TF else [pose]
    playback = _Playback(grid_of(last_map), frame, topics, settings)
    count = sum(each.msgcount for each in reader.connections if each.topic in (reward, *poses))
    for topic, time, message in watch(messages(reward, *poses), count):
        if topic == reward:
            playback.on_reading(message, time)
        elif types[topic] == _TF:
            playback.on_transforms(message, time)
        elif frame_of(message) == frame:
            playback.on_position(pose_of(message).point, stamp_of(message, time), time)
        else:
            raise InputError(f'{topic} is in the frame {frame_of(message)!r} and the map in '
                             f'{frame!r}; name another with --pose, such as /tf')
    return playback.finish()


class _Playback:
    """Runs on the bag's time of receipt, since stamps may be of a simulated clock, or absent."""

    def __init__(self, grid: Grid, frame: str, topics: BagTopics,
                 settings: MissionSettings) -> None:
        self._grid, self._frame, self._settings = grid, frame, settings
        self._sensor, self._value_of = topics.frame.lstrip('/'), field_reader(topics.reward_field)
        self._sampler = Sampler(settings)
        self._log = RunLog(asdict(settings), [grid_record('map', grid)])
        self._parents: dict[str, tuple[str, Any]] = {}
        self._cells: Any = None
        self._lag = self._time = self._placed_at = 0.0
        # From one reading to the next, since the pulls of a moving robot differ by the field too.
        self._noise = Noise(None)
        self._last: float | None = None

    def on_transforms(self, message: Any, time: float) -> None:
        for each in message.transforms:
            self._parents[each.child_frame_id.lstrip('/')] = frame_of(each), each
        if time - self._placed_at < _TICK:
            return
        frame, point, stamp = self._sensor, np.zeros(3), 0.0
        for _ in self._parents:  # no chain is longer, and a cycle must end
            if frame in self._parents and frame != self._frame:
                frame, link = self._parents[frame]
                shift, turn = link.transform.translation, link.transform.rotation
                point = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(point)
                point += shift.x, shift.y, shift.z
                # AMCL dates its link to the map ahead, so that one's stamp says nothing.
                stamp = stamp if frame == self._frame and stamp else max(stamp, stamp_of(link, 0))
        if frame == self._frame:
            self.on_position((point.item(0), point.item(1)), stamp or time, time)

    def on_position(self, point: Point, stamp: float, time: float) -> None:
        if math.isfinite(sum(point)):
            self._cells = self._cells or cut(self._grid, self._settings, [point])
            self._lag, self._placed_at = time - stamp, time
            self._sampler.track.add(time, point)
            self._advance(time)

    def on_reading(self, message: Any, time: float) -> None:
        stamp = stamp_of(message, time - self._lag) + self._lag
        late = not 0 <= time - stamp <= self._settings.max_reading_age
        value = self._value_of(message)
        if self._sampler.add(value, time if late else stamp, 0.0):
            if self._last is not None:
                self._noise.compare(value - self._last, 1, 1)
            self._last = value
        self._advance(time)

    def _advance(self, time: float) -> None:
        if self._cells and time - self._time >= _TICK:
            self._time = time
            self._log.records += [
                event_record(batch.summary(self._settings.no_signal))
                | {'time': time, 'elapsed': time}
                for batch in self._sampler.batches(time, self._cells.locate)]

    def finish(self) -> RunLog:
        if self._cells is None:
            raise InputError(f'the bag has no pose of {self._sensor!r} in {self._frame!r}; name '
                             'a topic with --pose, or the frame with --frame')
        for _ in range(2):  # to place the last readings, and to close their pull
            self._advance(self._time + self._settings.sample_period + 1)
        self._log.records.append({'type': 'status', 'time': self._time, 'distance': 0.0,
                                  'dropped': dict(self._sampler.dropped)})
        self._log.noise = self._noise.std
        return self._log
