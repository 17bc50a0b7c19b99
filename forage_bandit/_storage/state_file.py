"""The state file: a snapshot of a mission, replaced whole."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .._bandits.chooser import Memory
from .._maps.grid import Grid
from .._mission.events import Pose, Progress
from .._mission.knowledge import Knowledge, Snapshot

_FORMAT, _VERSION = 'forage_bandit state', 1
_COLUMN = 'column:'


class StateFileError(ValueError):
    def __init__(self, path: Path, problem: object) -> None:
        super().__init__(f'state_file {path} is refused and left as it is: {problem}. '
                         'Move it away or name another file.')


def save_state(path: Path, snapshot: Snapshot, subject: dict[str, Any]) -> None:
    """`subject` holds the settings that must not change for the readings to keep their meaning."""
    memory, sketch = snapshot.knowledge.memory, snapshot.sketch
    header = {'format': _FORMAT, 'version': _VERSION, 'subject': subject,
              'numbers': memory.numbers, 'columns': list(memory.columns),
              'progress': asdict(snapshot.progress),
              'position': snapshot.position, 'home': snapshot.home, 'paused': snapshot.paused,
              'resolution': sketch.resolution, 'origin': sketch.origin}
    arrays: dict[str, Any] = {_COLUMN + name: column for name, column in memory.columns.items()}
    content = io.BytesIO()
    np.savez_compressed(content, header=np.frombuffer(json.dumps(header).encode(), np.uint8),
                        points=snapshot.knowledge.points, sketch=sketch.data, **arrays)
    partial = path.with_name(path.name + '.partial')
    try:
        with partial.open('wb') as file:
            file.write(content.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_state(path: Path, subject: dict[str, Any]) -> Snapshot | None:
    """None if there is no such file yet."""
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:  # read() checks each member's checksum
            arrays = {name.removesuffix('.npy'):
                      np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                      for name in archive.namelist()}
        header = json.loads(arrays['header'].tobytes())
        problem = _mismatch(header, subject)
        snapshot = None if problem else _snapshot(header, arrays)
    except (OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError, zipfile.BadZipFile,
            zlib.error) as error:
        raise StateFileError(path, f'it is damaged or not a state file ({error})') from error
    if problem:
        raise StateFileError(path, problem)
    return snapshot


def _mismatch(header: dict[str, Any], subject: dict[str, Any]) -> str:
    if header['format'] != _FORMAT or header['version'] != _VERSION:
        return f'it has version {header["version"]}, and this release reads version {_VERSION}'
    return ', '.join(f'it was recorded with {name} {stored!r}, not {subject[name]!r}'
                     for name, stored in header['subject'].items() if stored != subject[name])


def _snapshot(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Snapshot:
    # By the header's list, since damage to a zip's directory can hide a member.
    columns = {name: arrays[_COLUMN + name] for name in header['columns']}
    x, y = header['position']
    return Snapshot(Knowledge(arrays['points'], Memory(header['numbers'], columns)),
                    Grid(arrays['sketch'], header['resolution'], header['origin']),
                    Progress(**header['progress']), (x, y),
                    header['home'] and Pose(*header['home']), header['paused'])
