"""Carries readings between the search and the team's ledger, and speaks for this robot."""

import secrets
from collections import Counter
from typing import Any

import numpy as np

from ..._checks import InputError, Point
from ..._tuning import TUNING
from ..events import Emit, Fault
from ..reading_store import ROW
from ..search import Search
from . import wire
from .calibration import Calibration, calibrate
from .exchange import Exchange, TeamMemory
from .ledger import Square, as_rows, places
from .same_map import MapCheck

_PERIOD = 1.0  # seconds between messages; twice that for a robot that has little to tell
_FEW = 10  # squares
_MOST_WAITING = 10  # of ours, that nobody has taken


class Team:
    """With no `team` set it has no mates, and says nothing."""

    def __init__(self, search: Search, memory: TeamMemory, sensor: dict[str, Any],
                 emit: Emit) -> None:
        self._search, self._sensor, self._emit = search, sensor, emit
        self.name, self.on = search.settings.robot_name, bool(search.settings.team)
        self.exchange = Exchange(self.name, memory, search.settings.seed)
        self.mates: list[wire.Message] = []  # those that are heard
        self.calibrations: dict[int, Calibration] = {}
        self.role, self.goal = 'off', (0.0, 0.0)  # as the planner has them
        self.must_compare = self.doubtful = False
        self.dropped: Counter[str] = Counter()
        self.outbox: list[bytes] = []
        self._varied: set[int] = set()  # origins
        self._news: dict[int, list[Square]] = {}
        self._revised, self._trusted, self._repairing = True, False, False
        self._run, self._serial = secrets.randbits(32), 0
        self._sent_at = self._revised_at = -np.inf
        self._stated: object = None  # the sensor model by which our squares were last worked out
        self._check: MapCheck | None = None
        if self.on:
            search.listeners.append(self._add_own)

    @property
    def fault(self) -> str:
        """Of our own sensor, as the others' readings show it."""
        own = self.calibrations.get(self.exchange.memory.origin, Calibration())
        return '' if self._trusted else own.fault

    def forgive(self) -> None:
        self._trusted = self._trusted or bool(self.fault)

    def field_changed(self) -> None:
        """The mates' totals are void from now on, though they have yet to hear of it."""
        if self.on:
            self.exchange.memory.epoch += 1
            self._void_others()

    def _void_others(self) -> None:
        self.exchange.void_others()
        self._news = {}
        self._search.share(np.zeros(0, ROW))

    def forget(self) -> None:
        """Our own readings are withdrawn from the team; the others' stay."""
        self._revised, self._revised_at = True, -np.inf

    def receive(self, content: bytes, time: float) -> None:
        if not isinstance(content, bytes | bytearray | memoryview):
            raise InputError(f'a message is bytes, not {type(content).__name__}')
        if not self.on:
            raise InputError('the parameter team is not set')
        try:
            message = wire.decode(bytes(content))
            if self._search.ready and self._is_ours(message):
                self._follow_epoch(message.epoch)
                news, revised = self.exchange.take(message, time)
                self._revised |= revised
                for origin, squares in news.items():
                    self._news.setdefault(origin, []).extend(squares)
        except wire.Refusal as refusal:
            self.dropped[refusal.cause] += 1
            if str(self.dropped[refusal.cause]).rstrip('0') == '1':  # the 1st, the 10th, ...
                self._emit(Fault(f'a message of the team was dropped: {refusal}'))

    def _follow_epoch(self, epoch: int) -> None:
        if epoch > self.exchange.memory.epoch:
            self.exchange.memory.epoch = epoch
            self._void_others()
            self._search.void(0, self._search.store.pulls - 1)
            self._emit(Fault('a mate has begun afresh, so earlier readings no longer count'))

    def _is_ours(self, message: wire.Message) -> bool:
        settings = self._search.settings
        if message.team != settings.team:
            return False  # teams may share a topic
        if message.name == self.name:
            raise wire.Refusal('own_name', f"it comes under this robot's own name, {self.name!r}; "
                                           'give each robot a robot_name of its own')
        for name, ours in self._sensor.items():
            if message.sensor.get(name, ours) != ours:
                raise wire.Refusal('other_sensor', f'{message.name!r} has another sensor: its '
                                                   f'{name} is not {ours!r}')
        if not self._map_check().agrees(message.walls / 10 + message.at, settings.explore):
            raise wire.Refusal('other_map', f'{message.name!r} is on another map, or in another '
                                            'frame')
        return True

    def _map_check(self) -> MapCheck:
        fingerprint = self._search.patches.fingerprint
        if self._check is None or self._check.fingerprint is not fingerprint:
            self._check = MapCheck(fingerprint)
        return self._check

    def _add_own(self, rows: np.ndarray) -> None:
        if rows['pull'][0] >= 0 and self._telling():
            self.exchange.own.add(rows)

    def as_told(self, rows: np.ndarray) -> np.ndarray:
        """Where the mates place these rows."""
        points, own = np.column_stack([rows['x'], rows['y']]), rows['pull'] >= 0
        if self.exchange.mates:
            points[own] = self.exchange.own.placed(points[own])
        return points

    def _telling(self) -> bool:
        """Until something was heard, "no signal" has no place on the sensor's scale."""
        return self._search.model.weakest is not None or not self._search.model.deaf

    def learn(self, time: float) -> None:
        """Bring the search up to date with what has come."""
        search = self._search
        if not (self.on and search.ready):
            return
        self.mates = self.exchange.live(time)
        if time - self._revised_at >= TUNING.calibrate_every:
            self._revised_at, self._revised = time, self._calibrate() or self._revised
            if self._revised:
                self._revised, self._news = False, {}
                search.share(self._rows({origin: account.table() for origin, account
                                         in self.exchange.accounts.items()}))
        if self._news:
            search.absorb(self._rows({origin: np.array(squares, wire.SQUARE)
                                      for origin, squares in self._news.items()}))
            self._news = {}

    def _calibrate(self) -> bool:
        """Return whether it has changed enough to matter."""
        tables = {origin: account.table() for origin, account in self.exchange.accounts.items()}
        found, changed = calibrate(self.exchange.memory.origin, tables), False
        for origin, table in tables.items():
            varies = len(set(table['mean'])) > 1 or table['scatter'].any()
            if varies and origin not in self._varied:
                self._varied.add(origin)
                changed |= self._search.settings.threshold is not None
        for origin, new in found.items():
            old, means = self.calibrations.get(origin, Calibration()), tables[origin]['mean']
            ends = np.quantile(means, (0, 1)) if len(means) else np.zeros(2)
            shift = abs((ends - new.offset) / new.gain - (ends - old.offset) / old.gain).max()
            if new.fault != old.fault or shift > TUNING.least_shift * np.ptp(ends):
                changed = True
                if new.fault:
                    self._emit(Fault(f'the sensor of {self.exchange.accounts[origin].name} is '
                                     f'{new.fault}, and its readings are left out'))
            else:
                found[origin] = old._replace(crossed=new.crossed)
        self.calibrations = found
        return changed

    def _rows(self, tables: dict[int, np.ndarray]) -> np.ndarray:
        readers, rows = list(self.exchange.accounts), [np.zeros(0, ROW)]
        for origin, table in tables.items():
            gain, offset, _, fault = self.calibrations.get(origin, Calibration())
            if origin != self.exchange.memory.origin and not fault and self._vouched(origin):
                rows.append(as_rows(table, readers.index(origin), gain, offset))
        return np.concatenate(rows)

    def _vouched(self, origin: int) -> bool:
        """A sensor that has never varied may be dead, and must clear no floor."""
        settings = self._search.settings
        return settings.threshold is None or bool(settings.no_signal) or origin in self._varied

    def doubts(self) -> list[str]:
        return [f'the sensor of {name} may have been dead'
                for name, mate in self.exchange.mates.items()
                if mate.message.doubtful and self._vouched(mate.message.origin)]

    def remarks(self) -> list[str]:
        names = [self.exchange.accounts[origin].name for origin, found in self.calibrations.items()
                 if not (found.crossed or found.fault or origin == self.exchange.memory.origin)]
        return [f'the sensor of {", ".join(names)} is taken to read as ours'] if names else []

    def speak(self, time: float, at: Point | None) -> None:
        search, exchange = self._search, self.exchange
        period = _PERIOD * (1 if self.role in ('tour', 'compare') or self._repairing else 2)
        if not (self.on and search.ready and at) or time - self._sent_at < period - 1e-6:
            return
        if self._stated is not search.model:
            self._stated, rows = search.model, search.evidence().rewards()
            exchange.own.restate(rows[(rows['pull'] >= 0) & self._telling()])
        self._sent_at, self._serial, at = time, self._serial + 1, (round(at[0], 2), round(at[1], 2))
        blocks = exchange.blocks(time)
        self._repairing = sum(len(block.squares) for block in blocks) > _FEW
        walls = ((self._map_check().walls - at) * 10).round()
        self.outbox = [*self.outbox[1 - _MOST_WAITING:], wire.encode(wire.Message(
            search.settings.team, self.name, exchange.memory.origin, self._run, self._serial,
            self._sensor, exchange.memory.epoch, self.role, self.must_compare, self.doubtful, at,
            (round(self.goal[0], 2), round(self.goal[1], 2)),
            walls[(abs(walls) < 2 ** 15).all(axis=1)], exchange.held(), blocks))]

    def own_pulls(self) -> np.ndarray:
        patches, table = self._search.patches, self.exchange.own.table()
        found = patches.cells.locate_all(places(table))
        return np.bincount(found[found >= 0], table['pulls'][found >= 0], patches.count)

    def left_out(self) -> dict[str, str]:
        """The robots whose sensors are not believed, and why."""
        return {mate.name: 'faulty' for mate in self.mates if mate.role == 'fault'} | {
            self.exchange.accounts[origin].name: found.fault
            for origin, found in self.calibrations.items() if found.fault}

    def status(self) -> dict[str, Any] | None:
        if not self.on:
            return None
        heard, sign = {mate.name for mate in self.mates}, self._search.settings.sign
        mates = {}
        for name, mate in sorted(self.exchange.mates.items()):
            found = self.calibrations.get(mate.message.origin, Calibration())
            mates[name] = {'role': mate.message.role if name in heard else 'silent',
                           'gain': found.gain, 'offset': sign * found.offset}
        return {'role': self.role, 'mates': mates, 'left_out': self.left_out(),
                'readings': round(self._search.shared.readings()),
                'dropped': dict(self.dropped)}
