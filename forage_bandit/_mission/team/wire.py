"""A team's message as bytes; docs/formats.md describes them. All of it is checked here."""

import json
import struct
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._checks import MAX_REWARD, InputError, Point, one_of, whole
from ..._maps.grid import MAX_METRES
from ..stored import MOST, array, coordinates, flag

MOST_BYTES = 4000
ROLES = ('tour', 'hold', 'compare', 'idle', 'off', 'fault')
SQUARE = np.dtype([('column', '<i4'), ('row', '<i4'), ('right', 'u1'), ('up', 'u1'),
                   ('edition', '<u2'), ('version', '<u8'), ('count', '<f4'), ('pulls', '<f4'),
                   ('scatter', '<f4'), ('mean', '<f8')])
_HELD = np.dtype([('origin', '<u4'), ('version', '<u8')])
_MAGIC, _VERSION = b'forage', 1
_PREFIX = struct.Struct('<6sBI')
_SIZES = struct.Struct('<HHH')


class Refusal(InputError):
    """`cause` is the key under which it is counted."""

    def __init__(self, cause: str, text: str) -> None:
        super().__init__(text)
        self.cause = cause


class Block(NamedTuple):
    """All of one origin's squares whose versions lie above `after`, and up to `through`."""

    origin: int
    name: str
    after: int
    through: int
    squares: np.ndarray


@dataclass(frozen=True)
class Message:
    team: str
    name: str
    origin: int
    run: int  # of the sender's process
    serial: int
    sensor: dict[str, Any]
    epoch: int  # how often the field is known to have changed
    role: str
    must_compare: bool
    doubtful: bool  # its sensor may have been dead for a while
    at: Point
    goal: Point
    walls: np.ndarray  # some points of the sender's map, in decimetres from `at`
    held: dict[int, int]  # of each origin, the version up to which the sender has all
    blocks: list[Block]


def encode(message: Message) -> bytes:
    header = {name: value for name, value in vars(message).items() if name not in ('walls', 'held')}
    header['blocks'] = [[*block[:4], len(block.squares)] for block in message.blocks]
    text = json.dumps(header, separators=(',', ':')).encode()
    body = b''.join([_SIZES.pack(len(text), len(message.walls), len(message.held)), text,
                     message.walls.astype('<i2').tobytes(),
                     np.array(list(message.held.items()), _HELD).tobytes(),
                     *(block.squares.tobytes() for block in message.blocks)])
    return _PREFIX.pack(_MAGIC, _VERSION, zlib.crc32(body)) + body


def decode(content: bytes) -> Message:
    if len(content) > MOST_BYTES:
        raise Refusal('oversized', f'its {len(content):,} bytes are more than {MOST_BYTES:,}')
    try:
        magic, version, checksum = _PREFIX.unpack_from(content)
        if magic == _MAGIC and version != _VERSION:
            raise Refusal('version', f'it has version {version}, and this release reads {_VERSION}')
        if magic != _MAGIC or zlib.crc32(content[_PREFIX.size:]) != checksum:
            raise InputError('its opening or its checksum is wrong')
        return _message(content[_PREFIX.size:])
    except Refusal:
        raise
    except (struct.error, ValueError, LookupError, TypeError, RecursionError) as error:
        raise Refusal('malformed', f'it is damaged or not one of ours ({error})') from error


def _message(body: bytes) -> Message:
    text, walls, held = _SIZES.unpack_from(body)
    ends = np.cumsum([_SIZES.size, text, 4 * walls, _HELD.itemsize * held]).tolist()
    header = json.loads(body[ends[0]:ends[1]])
    squares, blocks = check_squares(np.frombuffer(body[ends[3]:], SQUARE)), []
    for origin, name, after, through, count in header['blocks']:
        count = whole('count', count, 0, len(squares))
        blocks.append(Block(_id(origin), _name(name), whole('after', after, 0, MOST),
                            whole('through', through, after, MOST), squares[:count]))
        squares = squares[count:]
    (x, y), (goal_x, goal_y) = (coordinates(name, header[name], 2) for name in ('at', 'goal'))
    versions = np.frombuffer(body[ends[2]:ends[3]], _HELD)
    array('a version', versions['version'], 0, MOST)
    return Message(
        _name(header['team']), _name(header['name']), _id(header['origin']), _id(header['run']),
        whole('serial', header['serial'], 0, MOST), dict(header['sensor']),
        whole('epoch', header['epoch'], 0, MOST), one_of('role', header['role'], ROLES),
        flag('must_compare', header['must_compare']), flag('doubtful', header['doubtful']), (x, y),
        (goal_x, goal_y), np.frombuffer(body[ends[1]:ends[2]], '<i2').reshape(walls, 2),
        dict(versions.tolist()), blocks)


def check_squares(squares: np.ndarray) -> np.ndarray:
    for name, low, high in (('column', -2 * MAX_METRES, 2 * MAX_METRES), ('version', 1, MOST),
                            ('row', -2 * MAX_METRES, 2 * MAX_METRES), ('count', 0, MOST),
                            ('pulls', 0, MOST), ('scatter', 0, 1e38),
                            ('mean', -2 * MAX_REWARD, 2 * MAX_REWARD)):
        array(name, squares[name], low, high)
    return squares


def _id(value: Any) -> int:
    return whole('an id', value, 0, 2 ** 32 - 1)


def _name(value: Any) -> str:
    if not isinstance(value, str) or not value.isprintable() or len(value.encode()) > 64:
        raise InputError('a name is not text of up to 64 bytes')
    return value
