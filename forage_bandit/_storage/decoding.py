"""Reads ROS messages by their fields alone, so that live ones and a bag's are read alike."""

import math
import numbers
import re
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .._checks import InputError
from .._maps.grid import Grid, MapError
from .._mission.events import Pose

POSE_TYPES = ('geometry_msgs/msg/PoseStamped', 'geometry_msgs/msg/PoseWithCovarianceStamped',
              'nav_msgs/msg/Odometry')
# These drivers send several numbers, of which this one is the reading.
_KNOWN_FIELDS = {'GasSensor': 'raw', 'Connection': 'signal_level'}
_NUMBER = re.compile(r'bool(ean)?|double|float(32|64)?|u?int\d+')
_STEP = re.compile(r'\.([A-Za-z_]\w*)|\[(-?\d+)\]|\.(\d+)')


def stamp_of(message: Any, otherwise: float) -> float:
    """A message with no stamp, or a zero one, is taken to be of now."""
    stamp = getattr(getattr(message, 'header', message), 'stamp', None)
    return (stamp and stamp.sec + stamp.nanosec / 1e9) or otherwise


def frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip('/')


def planar(position: Any, q: Any) -> Pose:
    return Pose(position.x, position.y, math.atan2(2 * (q.w * q.z + q.x * q.y),
                                                   q.w ** 2 + q.x ** 2 - q.y ** 2 - q.z ** 2))


def pose_of(message: Any) -> Pose:
    """Of a PoseStamped, PoseWithCovarianceStamped or Odometry."""
    pose = getattr(message.pose, 'pose', message.pose)
    return planar(pose.position, pose.orientation)


def transform_of(link: Any) -> tuple[np.ndarray, Rotation]:
    """Of a TransformStamped."""
    shift = link.transform.translation
    turn = link.transform.rotation
    return (np.array([shift.x, shift.y, shift.z]),
            Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]))


def chained(links: Sequence[Any]) -> tuple[np.ndarray, Rotation]:
    """Of TransformStampeds, each of which has the child of the one before for its parent."""
    origin, turn = transform_of(links[0])
    for shift, further in map(transform_of, links[1:]):
        origin = origin + turn.apply(shift)
        turn = turn * further
    return origin, turn


def flattened(origin: np.ndarray, turn: Rotation) -> Pose:
    ahead = turn.as_matrix()[:, 0]
    return Pose(float(origin[0]), float(origin[1]), math.atan2(ahead[1], ahead[0]))


def grid_of(message: Any) -> Grid:
    info = message.info
    cells = np.frombuffer(message.data, np.int8)
    if len(cells) != info.width * info.height:
        raise MapError(f'the map has {len(cells)} cells for {info.width} x {info.height}')
    # The shortest decimal of the float32 is the resolution that the map's author wrote.
    return Grid(cells.reshape(info.height, info.width), float(str(np.float32(info.resolution))),
                planar(info.origin.position, info.origin.orientation))


def number_fields(fields: Mapping[str, str]) -> list[str]:
    """Of a message's fields and their types, those that could be a sensor's reading."""
    return [name for name, kind in fields.items() if _NUMBER.fullmatch(kind) and name != 'variance']


def reading_field(message_type: str, fields: Mapping[str, str]) -> str:
    """The field to read if none is given."""
    found = number_fields(fields)
    for usual in ('data', _KNOWN_FIELDS.get(message_type.rpartition('/')[2], '')):
        if usual in found:
            return usual
    if len(found) != 1:
        raise InputError(f'set reward_field, since {message_type} has the fields '
                         + ', '.join(fields))
    return found[0]


def field_reader(path: str) -> Callable[[Any], float]:
    """Follows a path such as `cells[2].ppm`. An index past the end reads as nan."""
    follow = _follower('reward_field', path, numbers.Real)
    return lambda message: float(follow(message))


def scan_reader(address_path: str, path: str) -> Callable[[Any], dict[str, float]]:
    """Each path has `[]` for every entry of a list, as in `networks[].bssid` or `levels[]`."""
    addresses = _list_reader('address_field', address_path, str | int)
    values = _list_reader('reward_field', path, numbers.Real)

    def read(message: Any) -> dict[str, float]:
        # An address may be listed for several bands, and the strongest then counts.
        pairs = zip(map(str, addresses(message)), map(float, values(message)), strict=False)
        return dict(sorted(pairs, key=lambda pair: pair[1]))

    return read


def _list_reader(parameter: str, path: str, kind: Any) -> Callable[[Any], list[Any]]:
    head, brackets, tail = path.partition('[]')
    if not brackets:
        raise InputError(f'for a scan, {parameter} must be a path like `networks[].level`, and is '
                         f'{path!r}')
    entries = _follower(parameter, head, list | np.ndarray | array)
    inner = _follower(parameter, tail[1:], kind) if tail else lambda entry: entry
    return lambda message: list(map(inner, entries(message)))


def _follower(parameter: str, path: str, kind: Any) -> Callable[[Any], Any]:
    if _STEP.sub('', '.' + path):
        raise InputError(f'{parameter} {path!r} is not a path like `data` or `cells[2].ppm`')
    steps = [name or int(index or dotted) for name, index, dotted in _STEP.findall('.' + path)]

    def follow(message: Any) -> Any:
        value = message
        try:
            for step in steps:
                value = value[step] if isinstance(step, int) else getattr(value, step)
        except IndexError:
            return math.nan
        except (AttributeError, TypeError):
            pass
        else:
            if isinstance(value, kind):
                return value
        names = getattr(value, '_fields_and_field_types', getattr(value, '__annotations__', ()))
        found = ', '.join(name for name in names if name[0] != '_') or type(value).__name__
        wanted = 'a number' if kind is numbers.Real else 'what a scan lists'
        raise InputError(f'{parameter} {path!r} does not lead to {wanted}; there it finds {found}')

    return follow
