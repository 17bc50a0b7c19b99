"""A team's message as bytes. All of it is checked here.

The prefix has the magic word, the version and the CRC-32 of the rest, which is compressed. The rest
has three sizes, the JSON header, the wall points, the versions that are held, and the squares: the
first byte of every square, then the second, and so on.
"""

import json
import struct
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._checks import InputError, Point, one_of, whole
from ..evidence.ledger import Block
from ..evidence.squares import SQUARE, checked
from ..records import parse_entries
from ..stored import MOST, array, coordinates, counter, flag, origin_id

MOST_BYTES = 4000
MOST_ORIGINS = 64
ROLES = ('tour', 'hold', 'compare', 'idle', 'off', 'fault')
_HELD = np.dtype([('origin', '<u4'), ('version', '<u8')])
_MAGIC = b'forage'
_VERSION = 2
# The most bytes that a message may unpack to, which bounds the memory it takes.
_MOST_UNPACKED = 32_000
_PREFIX = struct.Struct('<6sBI')
_SIZES = struct.Struct('<HHH')


class Refusal(InputError):
    """A message is dropped. `cause` is the key under which the status counts it."""

    def __init__(self, cause: str, text: str) -> None:
        super().__init__(text)
        self.cause = cause


@dataclass(frozen=True)
class Message:
    team: str
    name: str
    origin: int
    run: int  # It tells one process of the sender from the next.
    serial: int
    sensor: dict[str, Any]
    restarts: dict[int, int]  # The rounds that each origin has begun.
    lost: list[tuple[int, int]]  # Ranges of the sender's own versions that it wants back.
    role: str
    must_compare: bool
    at: Point
    goal: Point
    walls: np.ndarray  # Some points of the sender's map, in decimetres from `at`.
    held: dict[int, int]  # For each origin, the version up to which the sender has every entry.
    blocks: list[Block]


def encode(message: Message) -> bytes:
    header = {name: value for name, value in vars(message).items() if name not in ('walls', 'held')}
    header['restarts'] = list(message.restarts.items())
    header['blocks'] = [[*block[:5], len(block.squares),
                         [[version, record.as_dict()] for version, record in block.records]]
                        for block in message.blocks]
    text = json.dumps(header, separators=(',', ':')).encode()
    squares = np.concatenate([np.zeros(0, SQUARE), *(block.squares for block in message.blocks)])
    body = zlib.compress(b''.join([
        _SIZES.pack(len(text), len(message.walls), len(message.held)), text,
        message.walls.astype('<i2').tobytes(),
        np.array(list(message.held.items()), _HELD).tobytes(),
        # The like bytes of all squares go together, which halves their compressed size.
        squares.view(np.uint8).reshape(-1, SQUARE.itemsize).T.tobytes()]))
    return _PREFIX.pack(_MAGIC, _VERSION, zlib.crc32(body)) + body


def decode(content: bytes) -> Message:
    """Check and read a message, or raise a Refusal."""
    if len(content) > MOST_BYTES:
        raise Refusal('oversized', f'its {len(content):,} bytes are more than {MOST_BYTES:,}')
    try:
        magic, version, checksum = _PREFIX.unpack_from(content)
        if magic == _MAGIC and version != _VERSION:
            raise Refusal('version', f'it has version {version}, and this release reads version '
                                     f'{_VERSION}; give all robots the same release')
        body = content[_PREFIX.size:]
        if magic != _MAGIC or zlib.crc32(body) != checksum:
            raise InputError('its opening or its checksum is wrong')
        stream = zlib.decompressobj()
        body = stream.decompress(body, _MOST_UNPACKED)
        if not stream.eof:
            raise InputError('it is cut short, or unpacks to too much')
        return _message(body)
    except Refusal:
        raise
    except (struct.error, zlib.error, ValueError, LookupError, TypeError, AttributeError,
            RecursionError) as error:
        raise Refusal('malformed', f'it is damaged or not one of ours ({error})') from error


def _message(body: bytes) -> Message:
    text, walls, held = _SIZES.unpack_from(body)
    ends = np.cumsum([_SIZES.size, text, 4 * walls, _HELD.itemsize * held]).tolist()
    header = json.loads(body[ends[0]:ends[1]])
    squares = checked(np.frombuffer(np.frombuffer(body[ends[3]:], np.uint8)
                                    .reshape(SQUARE.itemsize, -1).T.tobytes(), SQUARE))
    blocks = []
    for origin, name, after, through, settled, count, records in header['blocks']:
        count = whole('count', count, 0, len(squares))
        blocks.append(Block(origin_id(origin), _name(name), *_range(after, through),
                            counter('settled', settled), squares[:count],
                            parse_entries(records)))
        squares = squares[count:]
    (x, y), (goal_x, goal_y) = (coordinates(name, header[name], 2) for name in ('at', 'goal'))
    versions = np.frombuffer(body[ends[2]:ends[3]], _HELD)
    array('a version', versions['version'], 0, MOST / 2)
    return Message(
        _name(header['team']), _name(header['name']), origin_id(header['origin']),
        origin_id(header['run']), counter('serial', header['serial']),
        dict(header['sensor']),
        {origin_id(origin): whole('restarts', count, 0, MOST / 2 / MOST_ORIGINS)
         for origin, count in header['restarts']}, [_range(*each) for each in header['lost']],
        one_of('role', header['role'], ROLES), flag('must_compare', header['must_compare']), (x, y),
        (goal_x, goal_y), np.frombuffer(body[ends[1]:ends[2]], '<i2').reshape(walls, 2),
        dict(versions.tolist()), blocks)


def _range(after: Any, through: Any) -> tuple[int, int]:
    return counter('after', after), whole('through', through, after, MOST)


def _name(value: Any) -> str:
    if not isinstance(value, str) or not value.isprintable() or len(value.encode()) > 64:
        raise InputError('a name is not text of up to 64 bytes')
    return value
