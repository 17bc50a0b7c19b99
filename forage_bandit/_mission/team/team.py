"""Carries evidence between this robot's log and its mates', and speaks for this robot."""

import secrets
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ..._checks import InputError, Point
from ..arrays import places
from ..belief.knowledge import Knowledge
from ..cache import cached_by
from ..events import Emit, Fault
from ..evidence.readings import ROW
from ..evidence.squares import as_rows
from ..reasons import Trouble
from ..records import BadSensor, Stuck, Superseded, Unrepeated, Wild, Withdrawn, is_sound
from ..sensor.calibration import calibrations
from . import wire
from .exchange import Exchange
from .same_map import MapCheck

_CALIBRATE_EVERY = 15.0  # Seconds between two comparisons of the team's sensors.
# A new calibration is taken up if it moves readings by this share of their range.
_LEAST_SHIFT = 0.02
_PERIOD = 1.0  # Seconds between messages; twice that for a robot that has little to tell.
_FEW = 10  # A message with no more squares than this has little to tell.
_MOST_WAITING = 10  # So many of our messages are kept while nobody takes them.
# The characters of the sensor's name and unit that are sent, to keep messages small.
_LONGEST_NAME = 40


class Team:
    """This robot's link to its team. With no `team` set it has no mates, and says nothing."""

    def __init__(self, knowledge: Knowledge, sensor: dict[str, Any], emit: Emit) -> None:
        self._knowledge = knowledge
        self._emit = emit
        self.sensor = {'minimize': knowledge.settings.minimize, **sensor}
        for name in ('sensor_name', 'sensor_unit'):
            if text := getattr(knowledge.settings, name):
                self.sensor[name] = text[:_LONGEST_NAME]
        self._log = knowledge.log
        self._ledger = knowledge.log.ledger
        self.name = knowledge.settings.robot_name
        self.on = bool(knowledge.settings.team)
        self._exchange = Exchange(self._log, knowledge.settings.seed)
        self.mates: list[wire.Message] = []  # The newest message of each mate that is still heard.
        self.role = 'off'
        self.must_compare = False  # This robot must read the peak itself, to compare its sensor.
        self.dropped: Counter[str] = Counter()
        self.outbox: list[bytes] = []
        self._news: list[tuple[int, np.ndarray]] = []  # An origin, and what it has newly read.
        self._revised = True
        self._trusted = False
        self._repairing = False
        self._run = secrets.randbits(32)
        self._serial = 0
        self._sent_at = self._revised_at = -np.inf
        self._round = self._ledger.round  # The round that the belief has followed.
        if self.on and knowledge.settings.channels:
            emit(Fault.of(Trouble.CHANNEL_UNSHARED, names=list(knowledge.settings.channels)))

    @property
    def fault(self) -> str:
        """The fault of our own sensor that the mates' readings show, or else ''."""
        own = self._ledger.calibration(self._ledger.origin)
        return '' if self._trusted or not self.on else own.fault

    def forgive(self) -> None:
        self._trusted = self._trusted or bool(self.fault)

    def forget(self) -> None:
        """Have the belief take in the mates' readings afresh, once our own have been withdrawn."""
        self._revised = True
        self._revised_at = -np.inf

    def receive(self, content: bytes, time: float) -> None:
        if not isinstance(content, bytes | bytearray | memoryview):
            raise InputError(f'a message is bytes, not {type(content).__name__}')
        if not self.on:
            raise InputError('the parameter team is not set')
        try:
            message = wire.decode(bytes(content))
            if self._knowledge.ready and self._is_ours(message):
                self._take(message, time)
        except wire.Refusal as refusal:
            self.dropped[refusal.cause] += 1
            # It warns at the 1st, the 10th, the 100th and so on.
            if str(self.dropped[refusal.cause]).rstrip('0') == '1':
                self._emit(Fault.of(Trouble.MESSAGE_DROPPED, error=str(refusal)))

    def _take(self, message: wire.Message, time: float) -> None:
        log = self._log
        self._exchange.hear(message, time)
        if log.follow_rounds(message.restarts):
            self._emit(Fault.of(Trouble.MATE_RESTARTED))
        for block in message.blocks:
            if block.origin != self._ledger.origin:
                news, revised = log.merge(block)
                self._news.append((block.origin, news))
                self._revised |= revised
            elif log.recover(block):
                self._knowledge.field.derive_again()

    def _doubt(self, kind: type[BadSensor], origin: int, holds: bool) -> None:
        """Keep a record open for as long as a doubt about some robot's sensor holds."""
        about = None if origin == self._ledger.origin else origin
        record = next((each for each in self._log.own(kind) if each.about == about), None)
        if holds != bool(record and record.open and record.round == self._ledger.round):
            self._log.note(replace(record or kind(about=about), open=holds,
                                   round=self._ledger.round))

    def _is_ours(self, message: wire.Message) -> bool:
        settings = self._knowledge.settings
        if message.team != settings.team:
            return False  # Teams may share a topic.
        if message.name == self.name:
            raise wire.Refusal('own_name', f"it comes under this robot's own name, {self.name!r}; "
                                           'give each robot a robot_name of its own')
        for name, ours in self.sensor.items():
            if message.sensor.get(name, ours) != ours:
                raise wire.Refusal('other_sensor', f'{message.name!r} has another sensor: its '
                                                   f'{name} is not {ours!r}')
        if not self._map_check().agrees(message.walls / 10 + message.at, settings.explore):
            raise wire.Refusal('other_map', f'{message.name!r} is on another map, or in another '
                                            'frame')
        return True

    @cached_by(lambda self: self._knowledge.now.patches)
    def _map_check(self) -> MapCheck:
        return MapCheck(self._knowledge.now.patches.fingerprint)

    def learn(self, time: float) -> None:
        """Bring the belief up to date with what has come."""
        knowledge = self._knowledge
        if not (self.on and knowledge.ready):
            return
        self.mates = self._exchange.live(time)
        if self._round != self._ledger.round:
            self._round = self._ledger.round
            self._revised = True
            self._revised_at = -np.inf
            knowledge.note(Superseded(0, self._log.round_began - 1),
                           *(Withdrawn(id=each.id) for each in self._log.own(Unrepeated)))
        if time - self._revised_at >= _CALIBRATE_EVERY:
            # The calibrations of a state file stand at first, so that a reload changes no verdict.
            self._revised |= time >= _CALIBRATE_EVERY and self._calibrate()
            self._revised_at = time
            if self._revised:
                self._revised = False
                self._news = []
                knowledge.field.share(self._rows([(origin, account.squares) for origin, account
                                                  in self._ledger.mates().items()]))
        if self._news:
            knowledge.field.absorb(self._rows(self._news))
            self._news = []

    def _believable(self, squares: np.ndarray) -> np.ndarray:
        return squares[(squares['count'] > 0) & is_sound(squares)
                       & (squares['round'] == self._ledger.round)]

    def _calibrate(self) -> bool:
        """Compare the team's sensors; return whether a calibration has changed enough to matter."""
        changed = False
        tables = {origin: self._believable(account.squares)
                  for origin, account in self._ledger.accounts.items()}
        found = calibrations(self._ledger.origin, tables, self._knowledge.settings,
                             self._log.records())
        for origin, new in found.items():
            old = self._ledger.calibration(origin)
            means = tables[origin]['mean']
            ends = np.quantile(means, (0, 1)) if len(means) else np.zeros(2)
            shift = abs((ends - new.offset) / new.gain - (ends - old.offset) / old.gain).max()
            if new.fault != old.fault or shift > _LEAST_SHIFT * np.ptp(ends):
                changed = True
                if new.fault:
                    self._emit(Fault.of(Trouble.READINGS_LEFT_OUT, fault=new.fault,
                                        robot=self._ledger.accounts[origin].name))
            else:
                found[origin] = old._replace(crossed=new.crossed)
            for kind in (Stuck, Wild):
                self._doubt(kind, origin, new.fault == kind.kind)
        self._log.calibrate(found)
        return changed

    def _rows(self, tables: list[tuple[int, np.ndarray]]) -> np.ndarray:
        readers = list(self._ledger.accounts)
        rows = [np.zeros(0, ROW)]
        for origin, squares in tables:
            gain, offset, _, fault = self._ledger.calibration(origin)
            if not fault:
                rows.append(as_rows(self._believable(squares), readers.index(origin), gain, offset))
        return np.concatenate(rows)

    def speak(self, time: float, role: str, at: Point, goal: Point) -> None:
        ledger = self._ledger
        self.role = role
        period = _PERIOD * (1 if role in ('tour', 'compare') or self._repairing else 2)
        if time - self._sent_at < period - 1e-6:
            return
        self._log.restate()
        self._sent_at = time
        self._serial += 1
        at = (round(at[0], 2), round(at[1], 2))
        blocks = self._exchange.blocks(time)
        self._repairing = sum(block.size for block in blocks) > _FEW
        walls = ((self._map_check().walls - at) * 10).round()
        self.outbox = [*self.outbox[1 - _MOST_WAITING:], wire.encode(wire.Message(
            self._knowledge.settings.team, self.name, ledger.origin, self._run, self._serial,
            self.sensor, ledger.restarts, ledger.lost, role, self.must_compare, at,
            (round(goal[0], 2), round(goal[1], 2)), walls[(abs(walls) < 2 ** 15).all(axis=1)],
            {origin: account.held for origin, account in ledger.accounts.items()}, blocks))]

    def own_pulls(self) -> np.ndarray:
        patches = self._knowledge.now.patches
        squares = self._believable(self._log.squares())
        found = patches.locate_all(places(squares))
        return np.bincount(found[found >= 0], squares['pulls'][found >= 0], patches.count)

    def left_out(self) -> dict[str, str]:
        """The robots whose sensors are not believed, and why."""
        return {mate.name: 'faulty' for mate in self.mates if mate.role == 'fault'} | {
            self._ledger.accounts[origin].name: found.fault
            for origin, found in self._ledger.calibrations.items() if found.fault}

    def status(self) -> dict[str, Any] | None:
        if not self.on:
            return None
        heard = {mate.name for mate in self.mates}
        sign = self._knowledge.settings.sign
        mates = {}
        for name, mate in sorted(self._exchange.mates.items()):
            found = self._ledger.calibration(mate.message.origin)
            mates[name] = {'role': mate.message.role if name in heard else 'silent',
                           'gain': found.gain, 'offset': sign * found.offset}
        return {'role': self.role, 'mates': mates, 'left_out': self.left_out(),
                'readings': round(self._knowledge.field.shared.readings()),
                'dropped': dict(self.dropped)}
