"""Reads an MCAP file from its start, up to where it was cut, within its last chunk too.

The usual readers need the index at the end, or drop a chunk that is not whole.
"""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from .._checks import InputError

_MAGIC = b'\x89MCAP0\r\n'
_FOOTER = 2
_SCHEMA = 3
_CHANNEL = 4
_MESSAGE = 5
_CHUNK = 6
_MOST_BYTES = 1 << 30  # of a record
_BLOCK = 1 << 16


class Channel(NamedTuple):
    topic: str
    kind: str
    definition: str


def messages(stream: BinaryIO) -> Iterator[tuple[Channel, int, bytes]]:
    """With their nanoseconds. After the last whole one it raises, unless the file ends in order."""
    end = _written(stream)
    if stream.read(len(_MAGIC)) != _MAGIC:
        raise InputError('it is no MCAP file')
    schemas: dict[int, tuple[str, str]] = {}
    channels: dict[int, Channel] = {}
    for code, content in _records(stream, end):
        fields = io.BytesIO(content)
        if code == _FOOTER:
            return
        if code == _SCHEMA:
            key, name, _, definition = _number(fields, 'H'), *(_text(fields) for _ in range(3))
            schemas[key] = name, definition
        elif code == _CHANNEL:
            key = _number(fields, 'H')
            schema = _number(fields, 'H')
            channels[key] = Channel(_text(fields), *schemas.get(schema, ('', '')))
        elif code == _MESSAGE:
            key, _, time, _ = struct.unpack('<HIQQ', fields.read(22))
            yield channels[key], time, fields.read()
    raise EOFError


def _written(stream: BinaryIO) -> int:
    """Its length without the zeros that a file system leaves for what was never written."""
    end = stream.seek(0, io.SEEK_END)
    block = b''
    while end and not block:
        start = stream.seek(max(0, end - _BLOCK))
        block = stream.read(end - start).rstrip(b'\0')
        end = start + len(block)
    stream.seek(0)
    return end


def _records(stream: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    while stream.tell() + 9 <= end:
        code, size = struct.unpack('<BQ', stream.read(9))
        content = stream.read(min(size, _MOST_BYTES, end - stream.tell()))
        if code == _CHUNK:
            unpacked = _unpacked(content)
            yield from _records(io.BytesIO(unpacked), len(unpacked))
        elif len(content) == size:
            yield code, content


def _unpacked(chunk: bytes) -> bytes:
    fields = io.BytesIO(chunk[28:])  # past its times, size and checksum
    compression = _text(fields)
    content = fields.read()[8:]
    if compression == 'zstd':
        import zstandard
        return zstandard.ZstdDecompressor().decompressobj().decompress(content)
    if compression == 'lz4':
        import lz4.frame
        return lz4.frame.LZ4FrameDecompressor().decompress(content)
    return content


def _number(fields: BinaryIO, form: str) -> int:
    return struct.unpack(f'<{form}', fields.read(struct.calcsize(form)))[0]


def _text(fields: BinaryIO) -> str:
    return fields.read(_number(fields, 'I')).decode(errors='replace')
