"""The run log: one JSON object a line, only ever appended to."""

import base64
import json
import os
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .._maps.grid import Grid, check_size
from .._mission.events import BestSpot, Event, Fault, Goal, Pull, Route, Stop

_FORMAT, _VERSION = 'forage_bandit log', 1
_OPENING = json.dumps({'type': 'start', 'format': _FORMAT})[:-1].encode()
_EVENT_TYPES = {Pull: 'pull', Goal: 'goal', Stop: 'stop', Route: 'route', Fault: 'fault',
                BestSpot: 'best'}

Record = dict[str, Any]


def start_record(settings: dict[str, Any], resumed: bool) -> Record:
    return {'type': 'start', 'format': _FORMAT, 'version': _VERSION, 'resumed': resumed,
            'settings': settings}


def event_record(event: Event, time: float) -> Record:
    return {'type': _EVENT_TYPES[type(event)], 'time': time, **vars(event)}


def status_record(status: Any, time: float) -> Record:
    return {'type': 'status', 'time': time, **asdict(status)}


def truth_record(points: np.ndarray, values: np.ndarray, regret: list[tuple[float, float]],
                 time: float) -> Record:
    return {'type': 'truth', 'time': time, 'points': points.round(3).tolist(),
            'values': values.tolist(), 'regret': np.round(regret, 3).tolist()}


def grid_record(kind: str, grid: Grid, time: float) -> Record:
    return {'type': kind, 'time': time, 'shape': grid.data.shape, 'resolution': grid.resolution,
            'origin': grid.origin,
            'data': base64.b64encode(zlib.compress(grid.data.tobytes())).decode()}


def recorded_grid(record: Record) -> Grid:
    rows, columns = record['shape']
    check_size(rows, columns)
    cells = zlib.decompressobj().decompress(base64.b64decode(record['data']), rows * columns)
    return Grid(np.frombuffer(cells, np.int8).reshape(rows, columns), record['resolution'],
                record['origin'])


def check_appendable(path: Path) -> None:
    """Refuse to add to a file that is something else."""
    if path.is_dir():
        raise ValueError(f'log_file {path} is a folder')
    if path.is_file():
        with path.open('rb') as file:
            if not _OPENING.startswith(file.readline(len(_OPENING)).rstrip(b'\n')):
                raise ValueError(f'log_file {path} exists and is not a forage_bandit log')


def append(path: Path, records: list[Record]) -> None:
    """In one write, so that two processes can share a log."""
    text = ''.join(json.dumps(record) + '\n' for record in records).encode()
    with path.open('a+b') as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b'\n':  # a crash or a full disk cut the last line short
                text = b'\n' + text
        file.write(text)


@dataclass
class RunLog:
    """The records of the last run, with those of the runs that it resumed."""

    settings: dict[str, Any] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    damaged_lines: int = 0


def read_log(path: Path) -> RunLog:
    log = None
    with path.open('rb') as file:
        if not _OPENING.startswith(file.readline(len(_OPENING)).rstrip(b'\n')):
            raise ValueError(f'{path} is not a forage_bandit log')
        file.seek(0)
        for line in filter(bytes.strip, file):
            try:
                record = json.loads(line)
                kind = record['type']
            except (ValueError, KeyError, TypeError):
                if log:
                    log.damaged_lines += 1
                continue
            if kind == 'start':
                if record['version'] != _VERSION:
                    raise ValueError(f'{path} has version {record["version"]}, and this release '
                                     f'reads version {_VERSION}')
                log = log if log and record['resumed'] else RunLog()
                log.settings = record['settings']
            elif log and kind == 'reset':
                log.records = [r for r in log.records if r['type'] in ('map', 'keepout')]
            elif log:
                log.records.append(record)
    if log is None:
        raise ValueError(f'{path} ends before its first record')
    return log
