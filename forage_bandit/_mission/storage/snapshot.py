"""A mission's saved state as bytes; docs/formats.md describes them."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, astuple, dataclass, field
from typing import Any

import numpy as np

from ..._checks import MAX_REWARD, MAX_WIND, InputError, Point, number, one_of, whole
from ..._maps.grid import MAX_METRES, Grid
from ..belief.placed_memory import PlacedMemory
from ..channels import MOST_CHANNELS, checked_name
from ..events import Pose, Progress
from ..evidence.ledger import Account, Calibration, Ledger
from ..evidence.readings import FORMER, ROW, ReadingStore
from ..evidence.squares import SQUARE, checked
from ..floor.failed_patches import Closure, Failure
from ..inputs.strays import HighReading
from ..records import Standing, Stuck, Wild, parse_entries
from ..settings import MissionSettings
from ..stored import MOST, array, coordinates, counter, flag, origin_id
from . import snapshot_v1, snapshot_v3, snapshot_v4

_FORMAT = 'forage_bandit state'
_VERSION = 6
# The most that a state file may unpack to, which bounds the memory it takes.
_MOST_BYTES = 1_000_000_000
_COLUMN_RANGES = {
    'sequence': (0, MOST), 'count': (1e-12, MOST), 'pulls': (0, MOST), 'stamp': (-1e300, 1e300),
    'x': (-MAX_METRES, MAX_METRES), 'y': (-MAX_METRES, MAX_METRES), 'value': (-2e100, 2e100),
    'squares': (0, 1e220), 'rise': (0, 1e102), 'fall': (0, 1e102), 'spike': (0, FORMER),
    'standing': (0, Standing.REFUTED), 'top': (-1e111, 1e111), 'correction': (-1e120, 1e120),
    'windy': (0, 1.001), 'wind_east': (-MAX_WIND, MAX_WIND), 'wind_north': (-MAX_WIND, MAX_WIND),
    'whiffs': (0, MOST)}
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError,
           ArithmeticError, MemoryError, SyntaxError, zipfile.BadZipFile, zlib.error)


class StateError(InputError):
    """A saved state that is damaged, or is not this mission's."""


@dataclass(frozen=True)
class Snapshot:
    """All that a restarted mission needs."""

    store: ReadingStore
    ledger: Ledger
    memory: PlacedMemory
    fingerprint: Grid | None
    progress: Progress
    position: Point | None
    home: Pose | None
    paused: bool
    polygon: tuple[float, ...]  # The search polygon in which that progress was made.
    watched: tuple[float | None, float] | None = None  # See `watched_with`; None if not known.
    # The settings that must not change, for the state to keep its meaning.
    subject: dict[str, Any] = field(default_factory=dict)
    pending: HighReading | None = None  # The highest reading that had not yet made a pull, if high.
    failures: list[tuple[Point, Failure]] = field(default_factory=list)  # Each with its waypoint.
    channels: dict[str, ReadingStore] = field(default_factory=dict)

    @classmethod
    def empty(cls, settings: MissionSettings) -> 'Snapshot':
        return cls(ReadingStore(settings), Ledger(), PlacedMemory(), None, Progress(), None, None,
                   False, settings.search_polygon, watched_with(settings))


def watched_with(settings: MissionSettings) -> tuple[float | None, float]:
    """The settings that decide which records are written as the readings come."""
    return settings.sought_level, settings.averaging_time


def encode(snapshot: Snapshot) -> bytes:
    store = snapshot.store
    memory = snapshot.memory
    grid = snapshot.fingerprint
    ledger = snapshot.ledger
    header = {
        'format': _FORMAT, 'version': _VERSION, 'subject': snapshot.subject,
        'robots': store.robots, 'pulls': store.pulls, 'sequence': store.sequence,
        'channels': [[name, each.robots, each.pulls, each.sequence, _used_columns(each)]
                     for name, each in snapshot.channels.items()],
        'progress': asdict(snapshot.progress), 'position': snapshot.position,
        'home': snapshot.home, 'paused': snapshot.paused, 'polygon': snapshot.polygon,
        'watched': snapshot.watched, 'pending': snapshot.pending and snapshot.pending[:2],
        'failures': [[point, *astuple(failure)] for point, failure in snapshot.failures],
        'ledger': {
            'origin': ledger.origin, 'restarts': list(ledger.restarts.items()), 'lost': ledger.lost,
            'calibrations': [[origin, *found] for origin, found in ledger.calibrations.items()],
            'accounts': [[origin, account.name, account.held, account.settled,
                          [[at, record.as_dict()] for at, record in account.records.values()]]
                         for origin, account in ledger.accounts.items()]},
        'map': grid and {'resolution': grid.resolution, 'origin': grid.origin},
        'policy': {'numbers': memory.numbers, 'columns': list(memory.columns),
                   'marks': memory.marks, 'random': memory.random}}
    arrays = {'header': np.frombuffer(json.dumps(header).encode(), np.uint8),
              **{f'squares:{origin}': each.squares for origin, each in ledger.accounts.items()},
              'points': memory.points, **({'fingerprint': grid.data} if grid else {}),
              **{f'reading:{name}': store.rows()[name] for name in ROW.names or ()},
              **{f'channel:{index}': np.array([each.rows()[name] for name in _used_columns(each)])
                 for index, each in enumerate(snapshot.channels.values())},
              **{f'policy:{name}': column for name, column in memory.columns.items()}}
    content = io.BytesIO()
    with zipfile.ZipFile(content, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, values in arrays.items():
            with archive.open(f'{name}.npy', 'w') as member:
                np.save(member, values)
    return content.getvalue()


def _used_columns(store: ReadingStore) -> list[str]:
    return [name for name in ROW.names or () if store.rows()[name].any()]


def decode(content: bytes, settings: MissionSettings, subject: dict[str, Any]) -> Snapshot:
    """Read a saved state. Everything is checked here, so that nothing later has to doubt it."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            whole('its size', sum(each.file_size for each in archive.infolist()), 0, _MOST_BYTES)
            arrays = {name.removesuffix('.npy'):  # read() checks each member's checksum.
                      np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                      for name in archive.namelist()}
        header = json.loads(arrays['header'].tobytes())
        _check_origin(header, subject)
        if header['version'] == 1:
            header, arrays = snapshot_v1.migrate(header, arrays, settings)
        if header['version'] <= 3:
            header, arrays = snapshot_v3.migrate(header, arrays, settings, Ledger().origin)
        if header['version'] <= 4:
            header = snapshot_v4.migrate(header, settings)
        return _snapshot({'channels': []} | header, arrays, settings)
    except StateError:
        raise
    except _DAMAGE as error:
        raise StateError(f'it is damaged or not a state file ({error})') from error


def _check_origin(header: dict[str, Any], subject: dict[str, Any]) -> None:
    if header['format'] != _FORMAT or header['version'] not in range(1, _VERSION + 1):
        raise StateError(f'it has version {header["version"]}, and this release reads versions 1 '
                         f'to {_VERSION}')
    check_subject(header['subject'], subject)


def check_subject(saved: dict[str, Any], subject: dict[str, Any]) -> None:
    changes = [f'it was recorded with {name} {stored!r}, not {subject[name]!r}'
               for name, stored in saved.items() if stored != subject.get(name, stored)]
    if changes:
        raise StateError(', '.join(changes))


def _snapshot(header: dict[str, Any], arrays: dict[str, np.ndarray],
              settings: MissionSettings) -> Snapshot:
    totals, grid, position, home = (header[key] for key in ('progress', 'map', 'position', 'home'))
    columns = {name: arrays[f'reading:{name}'] for name in ROW.names or ()}
    return Snapshot(
        _store(settings, columns, header['robots'], header['pulls'], header['sequence']),
        _ledger(header['ledger'], arrays),
        _memory(header['policy'], arrays),
        Grid(array('fingerprint', arrays['fingerprint'], -1, 100), **grid) if grid else None,
        Progress(counter('steps', totals['steps']),
                 number('duration', totals['duration'], 0),
                 number('distance', totals['distance'], 0),
                 number('exposure', totals.get('exposure', 0))),
        None if position is None else _point(position),
        None if home is None else Pose(*coordinates('home', home, 3)),
        flag('paused', header['paused']),
        tuple(number('polygon', value) for value in header['polygon']),
        None if header['watched'] is None else _watched(*header['watched']),
        dict(header['subject']),
        None if header['pending'] is None else _stray(*header['pending']),
        [(_point(point), _failure(*failure)) for point, *failure in header['failures']],
        _channels(header['channels'], arrays, settings))


def _channels(listed: list[Any], arrays: dict[str, np.ndarray],
              settings: MissionSettings) -> dict[str, ReadingStore]:
    whole('the number of channels', len(listed), 0, MOST_CHANNELS)
    stores = {}
    for index, (channel, robots, pulls, sequence, used) in enumerate(listed):
        table = arrays[f'channel:{index}']
        columns = dict.fromkeys(ROW.names or (), np.zeros(table.shape[1]))
        stores[channel] = _store(settings.of_channel(checked_name(channel)),
                                 columns | dict(zip(used, table, strict=True)), robots, pulls,
                                 sequence, channel)
    return stores


def _failure(strikes: Any, failed_leaps: Any, closure: Any, until: Any, wait: Any,
             blamed: Any) -> Failure:
    return Failure(counter('strikes', strikes), counter('failed leaps', failed_leaps),
                   Closure(closure), number('until', until, 0),
                   number('wait', wait, 0), flag('blamed', blamed))


def _stray(point: Any, value: Any) -> HighReading:
    return HighReading(_point(point), number('a reading', value, -MAX_REWARD, MAX_REWARD))


def _watched(threshold: Any, averaging_time: Any) -> tuple[float | None, float]:
    return (None if threshold is None else number('threshold', threshold),
            number('averaging_time', averaging_time, 0))


def _ledger(stored: dict[str, Any], arrays: dict[str, np.ndarray]) -> Ledger:
    accounts = {}
    for origin, name, held, settled, records in stored['accounts']:
        accounts[origin_id(origin)] = Account(
            str(name), checked(arrays[f'squares:{origin}'].astype(SQUARE, casting='no')),
            {record.id: (version, record) for version, record in parse_entries(records)},
            counter('held', held), counter('settled', settled))
    faults = ['', Stuck.kind, Wild.kind]
    return Ledger(
        origin_id(stored['origin']), accounts,
        {origin_id(origin): counter('restarts', count)
         for origin, count in stored['restarts']},
        {one_of('an origin', origin, list(accounts)): Calibration(
            number('gain', gain, 1e-3, 1e3),
            number('offset', offset, -9 * MAX_REWARD, 9 * MAX_REWARD),
            flag('crossed', crossed), one_of('fault', fault, faults))
         for origin, gain, offset, crossed, fault in stored['calibrations']},
        [(counter('after', after), counter('through', through))
         for after, through in stored['lost']])


def _point(value: Any) -> Point:
    x, y = coordinates('a position', value, 2)
    return x, y


def _store(settings: MissionSettings, columns: dict[str, np.ndarray], robots: list[Any], pulls: Any,
           sequence: Any, channel: str = '') -> ReadingStore:
    pulls = counter('pulls', pulls)
    rows = np.zeros(len(columns['value']), ROW)
    ranges = _COLUMN_RANGES | {'robot': (0, len(robots) - 1), 'pull': (0, pulls - 1)}
    for name, (low, high) in ranges.items():
        rows[name] = array(name, columns[name], low, high, rows.shape)
    return ReadingStore(settings, rows, list(map(str, robots)), pulls,
                        counter('sequence', sequence), channel)


def _memory(policy: dict[str, Any], arrays: dict[str, np.ndarray]) -> PlacedMemory:
    count = len(arrays['points'])
    if policy['random'] is not None:
        # numpy refuses a state that is damaged.
        np.random.default_rng(0).bit_generator.state = policy['random']
    return PlacedMemory(
        {name: array(name, values, -1e120 if name == 'batch_total' else 0,
                     1e120 if name == 'batch_total' else MOST, (len(values),)).tolist()
         for name, values in policy['numbers'].items()},
        array('points', arrays['points'], -MAX_METRES, MAX_METRES, (count, 2)),
        # The columns are taken from the header's list, since damage to a zip's directory can hide
        # one.
        {name: array(name, arrays[f'policy:{name}'], -1e120, 1e120, (count,))
         for name in policy['columns']},
        {name: _point(point) for name, point in policy['marks'].items()}, policy['random'])
