"""Writes the run log: one JSON object a line, only ever appended to."""

import base64
import contextlib
import json
import os
import zlib
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from .._checks import InputError
from .._maps.grid import Grid
from .._mission.events import (
    BestSpot,
    Changed,
    ChannelPull,
    Claim,
    Decided,
    Event,
    Fault,
    Goal,
    NoBest,
    Noted,
    Pull,
    Reset,
    Route,
    SetAside,
    Stop,
    TrackPoint,
)
from .dates import DATE
from .log_remarks import stored

FORMAT = 'forage_bandit log'
VERSION = 6
OPENING = json.dumps({'type': 'start', 'format': FORMAT})[:-1].encode()
EVENT_TYPES = {Pull: 'pull', Goal: 'goal', Stop: 'stop', Route: 'route', Fault: 'fault',
               BestSpot: 'best', NoBest: 'no_best', Reset: 'reset', Changed: 'changed',
               Noted: 'record', Claim: 'findings', SetAside: 'set_aside', TrackPoint: 'track',
               Decided: 'decision', ChannelPull: 'channel_pull'}

Record = dict[str, Any]


def start_record(settings: dict[str, Any], resumed: bool) -> Record:
    return {'type': 'start', 'format': FORMAT, 'version': VERSION, 'resumed': resumed,
            'software': __version__, 'date': datetime.now(timezone.utc).strftime(DATE),
            'settings': settings}


def event_record(event: Event) -> Record:
    if isinstance(event, Noted):
        return {'type': 'record', 'pulls': event.pulls, **event.record.as_dict()}
    if isinstance(event, Decided):
        return {'type': 'decision', **event.numbers}
    more = event.as_dict() if isinstance(event, Claim) else {}
    return {'type': EVENT_TYPES[type(event)], **vars(event), **more}


def truth_record(points: np.ndarray, values: np.ndarray, regret: list[tuple[float, float]],
                 time: float, sources: np.ndarray | None = None) -> Record:
    """`sources` has rows that begin with x and y, if the field is that of hidden sources."""
    return {'type': 'truth', 'time': time, 'points': points.round(3).tolist(),
            'values': values.tolist(), 'regret': np.round(regret, 3).tolist(),
            'sources': None if sources is None else sources[:, :2].round(3).tolist()}


def grid_record(kind: str, grid: Grid) -> Record:
    return {'type': kind, 'shape': grid.data.shape, 'resolution': grid.resolution,
            'origin': grid.origin,
            'data': base64.b64encode(zlib.compress(grid.data.tobytes())).decode()}


def opens_as_log(path: Path) -> bool:
    """True too of a log that was cut short within its first words."""
    with path.open('rb') as file:
        return OPENING.startswith(file.readline(len(OPENING)).rstrip(b'\n'))


def check_appendable(path: Path) -> None:
    """Refuse to add to a file that is something else."""
    if path.is_dir():
        raise InputError(f'log_file {path} is a folder')
    if path.is_file() and not opens_as_log(path):
        raise InputError(f'log_file {path} exists and is not a forage_bandit log')


def append(path: Path, records: list[Record]) -> None:
    """Take from the list each record that is written whole, also if the disk then fails.

    They go in one write, so that two processes can share a log.
    """
    text = ''.join(json.dumps(record, default=stored) + '\n' for record in records).encode()
    written = 0
    before = path.stat() if path.is_file() else None
    try:
        with path.open('a+b', buffering=0) as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b'\n':  # a crash or a full disk cut the last line short
                    file.write(b'\n')
            while written < len(text):
                written += file.write(text[written:])
    except OSError:
        if before and not written:  # A failed write sets the file's time too, as if it were live.
            with contextlib.suppress(OSError):
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        raise
    finally:
        del records[:text[:written + 1].count(b'\n')]  # one that lacks only its newline is whole
