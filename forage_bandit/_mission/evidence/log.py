"""The evidence log. All that changes what is known of the field goes through here."""

import secrets
from dataclasses import replace

import numpy as np

from ..._checks import MAX_REWARD, Point
from ..cache import cached_by
from ..events import Emit, Noted
from ..records import (
    OF_THE_TRACK,
    AnyRecord,
    AtReading,
    Doubt,
    LoneStray,
    MisreadWind,
    Moved,
    Record,
    Round,
    Withdrawn,
)
from ..settings import MissionSettings
from .ledger import Account, Block, Calibration, Ledger
from .readings import ReadingStore, moved_whole
from .sensor_model import SensorModel
from .squares import on_scale, tally
from .view import Evidence, records_of, view

_UNSAVED = 100_000  # More versions and pulls than a robot gives out between two saves.
_LOST_RANGES = 4  # The most ranges of unsaved versions that mates are asked to send back.


class EvidenceLog:
    """`store` holds this robot's readings, and `ledger` its records and all that mates have sent.

    Others may read both, and the stores of the further `channels`, whose rows go by the first one's
    numbers of pulls. `version` counts all changes but those rows, and `records_version` those of
    the records.
    """

    def __init__(self, settings: MissionSettings, store: ReadingStore | None = None,
                 ledger: Ledger | None = None, emit: Emit = lambda _: None,
                 channels: dict[str, ReadingStore] | None = None) -> None:
        self.channels = {} if channels is None else channels
        self.store = store or ReadingStore(settings)
        self.ledger = ledger or Ledger()
        self._settings = settings
        self._emit = emit
        self.version = self.records_version = self._readings_version = 0
        self._model = SensorModel(settings, heard=True)
        self._revised = True  # Some of our readings have changed since they were last restated.
        self._open_account()

    def _open_account(self) -> None:
        ledger = self.ledger
        name = self._settings.robot_name
        own = ledger.accounts.setdefault(ledger.origin, Account(name))
        if own.name != name:  # The readings are ours now, and mates must not mix up the two names.
            del ledger.accounts[ledger.origin]
            ledger.calibrations.pop(ledger.origin, None)
            ledger.origin = Ledger().origin
            ledger.accounts[ledger.origin] = Account(name, records=own.records, held=own.held)
        elif self._settings.team and own.held:
            # The process that saved this may have gone on, and mates may hold what it then sent.
            # The gap is random, since the same file may be loaded more than once.
            gap = _UNSAVED * (1 + secrets.randbelow(10_000))
            ledger.lost = [*ledger.lost[1 - _LOST_RANGES:], (own.held, own.held + gap)]
            own.held += gap
            self.store.pulls += _UNSAVED

    # What is read from it.

    @property
    def pulls(self) -> int:
        """The number of the next pull."""
        return self.store.pulls

    def settings_of(self, channel: str) -> MissionSettings:
        store = self.channels.get(channel)
        return store.settings if store else self._settings.of_channel(channel)

    def rows(self) -> np.ndarray:
        """This robot's readings."""
        return self.store.rows()

    @cached_by(lambda self: self.records_version)
    def records(self) -> tuple[Record, ...]:
        """The records of the whole team."""
        return records_of(self.ledger)

    def own(self, kind: type[AnyRecord]) -> list[AnyRecord]:
        """The records of one kind that this robot has written, the oldest first."""
        return self._own_by_kind().get(kind, [])

    @cached_by(lambda self: self.records_version)
    def _own_by_kind(self) -> dict[type, list]:
        index: dict[type, list] = {}
        for _, (_, record) in sorted(self.ledger.own.records.items()):
            for kind in type(record).__mro__:
                index.setdefault(kind, []).append(record)
        return index

    def still_open(self, kind: type[AnyRecord]) -> AnyRecord | None:
        """The record of this kind that this robot has opened about itself and not yet closed."""
        return next((each for each in self.own(kind) if each.open and each.about is None), None)

    def of_this_round(self, kind: type[AnyRecord]) -> AnyRecord | None:
        """This robot's last record of a kind, if it was written in the present round."""
        return next((each for each in self.own(kind)[-1:] if each.round == self.ledger.round), None)

    @property
    def round_began(self) -> int:
        """The pull at which the present round began."""
        rounds = self.own(Round)
        return rounds[-1].first if rounds else 0

    @cached_by(lambda self: self._readings_version)
    def squares(self) -> np.ndarray:
        """This robot's own squares. A patrol keeps the round before, to see what has changed."""
        rows = self.store.rows()
        tops = np.concatenate([np.zeros(0), *(
            account.squares['top'][on_scale(account.squares)]
            for account in self.ledger.mates().values() if self._settings.no_signal)])
        model = SensorModel.of(self._settings, rows, tops)
        self._revised |= model != self._model
        self._model = model
        return tally(rows, model, self.own(Round), self.ledger.round - int(self._settings.patrol))

    @cached_by(lambda self: self.version)
    def evidence(self) -> Evidence:
        return view(self.squares(), self.ledger, self.records(), self._settings)

    # What is written into it.

    def _count_change(self, readings: bool = False, records: bool = False) -> None:
        self.version += 1
        if readings:
            self._readings_version += 1
        if records:
            self.records_version += 1

    def add(self, readings: np.ndarray, counts: np.ndarray | None = None,
            wind: Point | None = None) -> np.ndarray:
        """Take one pull, as rows of stamp, x, y and value; return it as stored."""
        self._count_change(readings=True)
        return self._add(self.store, readings, counts, wind)

    def add_to(self, channel: str, readings: np.ndarray, counts: np.ndarray | None = None) -> None:
        """The same for a further channel."""
        if channel not in self.channels:
            self.channels[channel] = ReadingStore(self._settings.of_channel(channel),
                                                  channel=channel)
        self.channels[channel].pulls = max(self.pulls - 1, self.round_began)
        self._add(self.channels[channel], readings, counts, None)

    def _add(self, store: ReadingStore, readings: np.ndarray, counts: np.ndarray | None,
             wind: Point | None) -> np.ndarray:
        return store.add(readings, np.ones(len(readings)) if counts is None else counts,
                         [record.first for record in self.own(Round)[-2:]], wind)

    def note(self, record: Record) -> bool:
        """Take a record, or a new state of one that has its id; return whether a belief changes."""
        if isinstance(record, Doubt | Moved) and record.last < record.first:
            return False
        record = self.ledger.own.write(record if record.id
                                       else replace(record, round=self.ledger.round))
        self._emit(Noted(record, self.pulls))
        changed = False
        if record.about is None:
            changed = not record.channel and self.store.apply(record, self.round_began)
            for channel, store in self.channels.items():
                if channel == record.channel or isinstance(record, OF_THE_TRACK):
                    store.apply(record, self.round_began)
        of_readings = isinstance(record, Doubt | Moved | MisreadWind)
        self._revised |= of_readings
        self._count_change(readings=of_readings or isinstance(record, Round), records=True)
        if isinstance(record, Moved) and not record.gradual:
            for each in self.own(AtReading):
                if record.first <= each.last <= record.last + 1:
                    place = complex(moved_whole(complex(*each.point), record))
                    self.note(replace(each, x=place.real, y=place.imag))
        return changed

    def begin_round(self) -> None:
        """From now on, only readings that are yet to be taken clear the floor."""
        origin = self.ledger.origin
        self.follow_rounds({origin: self.ledger.restarts.get(origin, 0) + 1})

    def follow_rounds(self, restarts: dict[int, int]) -> bool:
        """Take in the rounds that others have begun; return whether one of them is new to us."""
        ledger = self.ledger
        before = ledger.round
        for origin, count in restarts.items():
            if count > ledger.restarts.get(origin, 0):
                ledger.restarts[origin] = count
        if ledger.round == before:
            return False
        for account in ledger.accounts.values():
            account.drop_before(ledger.round)
        self.note(Round(self.pulls, self.pulls))
        return True

    def merge(self, block: Block) -> tuple[np.ndarray, bool]:
        """Merge a block of another robot's entries, and return what `Account.merge` does."""
        known = block.origin in self.ledger.accounts
        account = self.ledger.accounts.setdefault(block.origin, Account(block.name))
        before = account.held, account.settled
        merged = account.merge(block)
        if block.size or not known or before != (account.held, account.settled):
            # What a mate has heard may give our own "no signal" its place on the scale.
            rescaled = len(block.squares) and not self._model.heard
            self._count_change(readings=bool(rescaled), records=bool(block.records))
        return merged

    def recover(self, block: Block) -> bool:
        """Take back what this robot sent after its last save; return whether a belief changes.

        Its doubts and its high readings hold again. Its other readings are withdrawn.
        """
        own = self.ledger.own
        changed = False

        def lost(version: int) -> bool:
            return any(after < version <= through for after, through in self.ledger.lost)

        for version, record in block.records:
            if not lost(version):
                continue
            ours = own.records.get(record.id, (0, Withdrawn(id=record.id)))
            if ours[0] > version or isinstance(record, Round | Moved):
                own.write(ours[1])  # This process follows the rounds and the map for itself.
                self._count_change(records=True)
            else:
                changed |= self.note(record)
        squares = block.squares[[lost(version) for version in block.squares['version'].tolist()]]
        for square in squares[(squares['overs'] > 0) & (squares['count'] > 0)]:
            x = float(square['top_x'])
            y = float(square['top_y'])
            pull = int(square['pull'])
            if (x, y, pull) not in [(each.x, each.y, each.last) for each in self.own(LoneStray)]:
                value = self._settings.sign * min(float(square['top']), MAX_REWARD)
                self.note(LoneStray(pull, pull, x, y, value, count=1))
        if len(squares):
            own.adopt(squares)
            self._revised = True
        return changed

    def reissue(self, version: int) -> None:
        """Renumber our entries above `version`, which a mate holds from an earlier run of ours."""
        own = self.ledger.own
        self.ledger.lost = [*self.ledger.lost[1 - _LOST_RANGES:], (own.held, version)]
        own.reissue(version)

    def restate(self) -> None:
        """Bring our account up to date with our readings, so that it can be sent."""
        squares = self.squares()
        self.ledger.own.restate(squares, self._revised)
        self._revised = False

    def calibrate(self, calibrations: dict[int, Calibration]) -> None:
        if calibrations != self.ledger.calibrations:
            self.ledger.calibrations = calibrations
            self._count_change()

    def clear(self) -> None:
        """Withdraw all of this robot's readings and records. The count of the rounds goes on."""
        self.store.clear()
        self.channels.clear()
        for _, record in list(self.ledger.own.records.values()):
            if not isinstance(record, Round | Withdrawn):
                self.ledger.own.write(Withdrawn(id=record.id))
        self._count_change(readings=True, records=True)
        self._revised = True
