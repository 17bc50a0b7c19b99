"""A mission's saved state as bytes; docs/formats.md describes them."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .._checks import InputError, Point, number, whole
from .._maps.grid import MAX_METRES, Grid
from .claims.sweep import SweepMemory, question
from .events import Pose, Progress
from .placed_memory import PlacedMemory
from .reading_store import ROW, ReadingStore
from .settings import MissionSettings
from .snapshot_v1 import migrate
from .stored import MOST, array, coordinates, flag
from .team.exchange import TeamMemory
from .team.ledger import Account, Square
from .team.wire import SQUARE, check_squares

_FORMAT, _VERSION = 'forage_bandit state', 3
_MOST_BYTES = 1_000_000_000
_COLUMN_RANGES = {
    'sequence': (0, MOST), 'count': (1e-12, MOST), 'pulls': (0, MOST), 'stamp': (-1e300, 1e300),
    'x': (-MAX_METRES, MAX_METRES), 'y': (-MAX_METRES, MAX_METRES), 'value': (-2e100, 2e100),
    'squares': (0, 1e220), 'rise': (0, 1e102), 'fall': (0, 1e102), 'spike': (0, 2)}
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError,
           ArithmeticError, MemoryError, SyntaxError, zipfile.BadZipFile, zlib.error)


class StateError(InputError):
    """A saved state that is damaged, or is not this mission's."""


@dataclass(frozen=True)
class Snapshot:
    """All that a restarted mission needs."""

    store: ReadingStore
    memory: PlacedMemory
    fingerprint: Grid | None
    progress: Progress
    position: Point | None
    home: Pose | None
    paused: bool
    polygon: tuple[float, ...]  # to which the progress belongs
    sweep: SweepMemory
    team: TeamMemory

    @classmethod
    def empty(cls, settings: MissionSettings) -> 'Snapshot':
        return cls(ReadingStore(settings.robot_name, settings.no_signal), PlacedMemory(), None,
                   Progress(), None, None, False, settings.search_polygon, SweepMemory(),
                   TeamMemory())


def encode(snapshot: Snapshot, subject: dict[str, Any]) -> bytes:
    """`subject` holds the settings that must not change for the state to keep its meaning."""
    store, memory, grid = snapshot.store, snapshot.memory, snapshot.fingerprint
    team = snapshot.team
    header = {
        'format': _FORMAT, 'version': _VERSION, 'subject': subject, 'robots': store.robots,
        'pulls': store.pulls, 'sequence': store.sequence, 'progress': asdict(snapshot.progress),
        'position': snapshot.position, 'home': snapshot.home, 'paused': snapshot.paused,
        'polygon': snapshot.polygon, 'round_from': snapshot.sweep.round_from,
        'known_spots': snapshot.sweep.known.tolist(), 'question': snapshot.sweep.question,
        'team': {'origin': team.origin, 'epoch': team.epoch, 'accounts': [
            [origin, account.name, account.held] for origin, account in team.accounts.items()]},
        'map': grid and {'resolution': grid.resolution, 'origin': grid.origin},
        'policy': {'numbers': memory.numbers, 'columns': list(memory.columns),
                   'marks': memory.marks, 'random': memory.random}}
    arrays = {'header': np.frombuffer(json.dumps(header).encode(), np.uint8),
              **{f'team:{origin}': account.table() for origin, account in team.accounts.items()},
              'cleared': snapshot.sweep.cleared.astype(np.float32),
              'points': memory.points, **({'fingerprint': grid.data} if grid else {}),
              **{f'reading:{name}': store.rows()[name] for name in ROW.names or ()},
              **{f'policy:{name}': column for name, column in memory.columns.items()}}
    content = io.BytesIO()
    with zipfile.ZipFile(content, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, values in arrays.items():
            with archive.open(f'{name}.npy', 'w') as member:
                np.save(member, values)
    return content.getvalue()


def decode(content: bytes, settings: MissionSettings, subject: dict[str, Any]) -> Snapshot:
    """Everything is checked here, so that nothing later has to doubt it."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            whole('its size', sum(each.file_size for each in archive.infolist()), 0, _MOST_BYTES)
            arrays = {name.removesuffix('.npy'):  # read() checks each member's checksum
                      np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                      for name in archive.namelist()}
        header = json.loads(arrays['header'].tobytes())
        _check_origin(header, subject)
        if header['version'] == 1:
            header, arrays = migrate(header, arrays, settings)
        return _snapshot(header, arrays, settings)
    except StateError:
        raise
    except _DAMAGE as error:
        raise StateError(f'it is damaged or not a state file ({error})') from error


def _check_origin(header: dict[str, Any], subject: dict[str, Any]) -> None:
    if header['format'] != _FORMAT or header['version'] not in range(1, _VERSION + 1):
        raise StateError(f'it has version {header["version"]}, and this release reads versions 1 '
                         f'to {_VERSION}')
    changes = [f'it was recorded with {name} {stored!r}, not {subject[name]!r}'
               for name, stored in header['subject'].items() if stored != subject.get(name, stored)]
    if changes:
        raise StateError(', '.join(changes))


def _snapshot(header: dict[str, Any], arrays: dict[str, np.ndarray],
              settings: MissionSettings) -> Snapshot:
    totals, grid, position, home = (header[key] for key in ('progress', 'map', 'position', 'home'))
    return Snapshot(
        _store(header, arrays, settings), _memory(header['policy'], arrays),
        Grid(array('fingerprint', arrays['fingerprint'], -1, 100), **grid) if grid else None,
        Progress(whole('steps', totals['steps'], 0, MOST),
                 *(number(name, totals[name], 0) for name in ('duration', 'distance'))),
        None if position is None else _point(position),
        None if home is None else Pose(*coordinates('home', home, 3)),
        flag('paused', header['paused']),
        tuple(number('polygon', value) for value in header['polygon']),
        _sweep(header, arrays, settings) if header['version'] >= 3 else SweepMemory(),
        _team(header['team'], arrays) if header['version'] >= 3 else TeamMemory())


def _team(team: dict[str, Any], arrays: dict[str, np.ndarray]) -> TeamMemory:
    accounts = {}
    for origin, name, held in team['accounts']:
        squares = check_squares(arrays[f'team:{origin}'].astype(SQUARE, casting='no')).tolist()
        accounts[whole('an origin', origin, 0, 2 ** 32 - 1)] = Account(
            str(name), {each[:2]: Square(*each) for each in squares}, whole('held', held, 0, MOST))
    return TeamMemory(whole('origin', team['origin'], 0, 2 ** 32 - 1), accounts,
                      whole('epoch', team['epoch'], 0, MOST))


def _sweep(header: dict[str, Any], arrays: dict[str, np.ndarray],
           settings: MissionSettings) -> SweepMemory:
    cleared = array('cleared', arrays['cleared'], -MAX_METRES, MAX_METRES).reshape(-1, 2)
    return SweepMemory(
        cleared if header['question'] == question(settings) else cleared[:0],
        whole('round_from', header['round_from'], 0, header['pulls']),
        np.reshape([_point(spot) for spot in header['known_spots']], (-1, 2)))


def _point(value: Any) -> Point:
    x, y = coordinates('a position', value, 2)
    return x, y


def _store(header: dict[str, Any], arrays: dict[str, np.ndarray],
           settings: MissionSettings) -> ReadingStore:
    robots = [str(name) for name in header['robots']]
    pulls, sequence = (whole(name, header[name], 0, MOST) for name in ('pulls', 'sequence'))
    rows = np.zeros(len(arrays['reading:value']), ROW)
    ranges = _COLUMN_RANGES | {'robot': (0, len(robots) - 1), 'pull': (0, pulls - 1)}
    for name, (low, high) in ranges.items():
        rows[name] = array(name, arrays[f'reading:{name}'], low, high, rows.shape)
    return ReadingStore(settings.robot_name, settings.no_signal, rows, robots, pulls, sequence)


def _memory(policy: dict[str, Any], arrays: dict[str, np.ndarray]) -> PlacedMemory:
    count = len(arrays['points'])
    if policy['random'] is not None:
        np.random.default_rng(0).bit_generator.state = policy['random']  # refuses a damaged one
    return PlacedMemory(
        {name: array(name, values, -1e120 if name == 'batch_total' else 0,
                     1e120 if name == 'batch_total' else MOST, (len(values),)).tolist()
         for name, values in policy['numbers'].items()},
        array('points', arrays['points'], -MAX_METRES, MAX_METRES, (count, 2)),
        # By the header's list, since damage to a zip's directory can hide a member.
        {name: array(name, arrays[f'policy:{name}'], -1e120, 1e120, (count,))
         for name in policy['columns']},
        {name: _point(point) for name, point in policy['marks'].items()}, policy['random'])
