"""The evidence log at one moment, with every record applied: all that a verdict may read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._checks import MAX_REWARD
from ..arrays import distances
from ..records import (
    WITNESSES,
    AnyRecord,
    AtReading,
    BadSensor,
    Began,
    Gone,
    LoneStray,
    Record,
    Refutation,
    Silent,
    Standing,
    Stray,
    Suspicion,
    is_sound,
    of_kind,
    silent_places,
)
from ..settings import OFF_SCALE, MissionSettings
from .ledger import Calibration, Ledger
from .sensor_model import no_signal_level, over_range_level
from .squares import SQUARE, beyond_range, of_interest, on_scale

# `age` is in rounds. A square that is `held_back` would clear the floor but for a doubt that may
# yet be lifted. `stray` is 0, or one of the two kinds below for a reading that is part of no pull.
ENTRY = np.dtype([*SQUARE.descr, ('origin', '<i8'), ('age', '<i8'), ('held_back', '?'),
                  ('stray', 'u1')])
LONE = 1
SUSTAINED = 2  # It counts however high the noise is.


@dataclass(frozen=True, eq=False)
class Evidence:
    """The whole team's squares and records.

    `squares` are on the scale of this robot's sensor, and each record names the origin it is
    `about`.
    """

    squares: np.ndarray
    records: tuple[Record, ...]
    origin: int
    names: dict[int, str]
    round: int
    uncompared: tuple[str, ...]  # The mates whose sensors are taken on trust to read as ours.
    # The earlier rounds that count. A patrol is always in the middle of one, so it needs the last.
    rounds_kept: int

    @cached_property
    def trusted(self) -> np.ndarray:
        """A mask of the squares that speak for the field as it is now."""
        return (is_sound(self.squares)
                & (self.squares['age'] <= self.rounds_kept))

    @cached_property
    def usable(self) -> np.ndarray:
        """A mask of the squares that clear the floor."""
        return self.trusted & ~self.squares['held_back']

    @cached_property
    def unrepeated(self) -> np.ndarray:
        """A mask of the squares whose sensor is yet to repeat itself."""
        found = np.zeros(len(self.squares), bool)
        for record in self.of_kind(Began):
            if record.open and self.round - record.round <= self.rounds_kept:
                found |= ((self.squares['origin'] == record.about)
                          & (self.squares['round'] == record.round))
        return found

    def of_kind(self, kind: type[AnyRecord], this_round: bool = False) -> list[AnyRecord]:
        return [record for record in of_kind(kind, self.records)
                if record.round == self.round or not this_round]


def records_of(ledger: Ledger) -> tuple[Record, ...]:
    """The whole team's records, each with its `about` filled in.

    Those of a bad sensor are left out once closed or of an earlier round, so it is judged anew.
    So are a mate's silent places of an earlier round, since only that mate could withdraw them.
    """
    return tuple(
        replace(record, about=origin) if record.about is None else record
        for origin, account in sorted(ledger.accounts.items())
        for _, (_, record) in sorted(account.records.items())
        if (not isinstance(record, BadSensor) or (record.open and record.round == ledger.round))
        and (not isinstance(record, Silent) or origin == ledger.origin
             or record.round == ledger.round))


def view(own: np.ndarray, ledger: Ledger, records: tuple[Record, ...],
         settings: MissionSettings) -> Evidence:
    """Join `own`, this robot's squares, with the mates' calibrated ones and the stray readings.

    The order is by origin, so that every robot adds them up with the same rounding.
    """
    doubted = {record.about for record in of_kind(Suspicion, records) if record.open}
    bad = {record.about for record in of_kind(BadSensor, records)}
    parts = []
    for origin, account in sorted(ledger.accounts.items()):
        if origin == ledger.origin:
            entries = _entries(own, origin)
        else:
            squares = account.squares[(account.squares['count'] > 0)
                                      & of_interest(account.squares, ledger.round)]
            entries = _entries(squares[np.lexsort([squares[name] for name in (
                'standing', 'round', 'row', 'column')])], origin)
            _calibrate(entries, ledger.calibration(origin))
            # A message that is still missing may hold a high reading, or take these back.
            entries['held_back'] = ((entries['version'] > account.held)
                                    | (account.held < account.settled))
        entries['held_back'] |= origin in doubted
        if origin in bad:
            entries['standing'] = Standing.SUSPECT
        parts.append(entries)
    entries = np.concatenate([*parts, _strays(records, settings), _dead_zones(records, settings)])
    if (bounds := beyond_range(entries) & (entries['stray'] > 0)).any():
        values = entries['top'][on_scale(entries)]
        # Of the entries that are part of no pull, only those of dead zones are sound.
        entries['mean'][bounds] = entries['peak'][bounds] = np.where(
            is_sound(entries[bounds]), no_signal_level(settings, values) or 0.0,
            over_range_level(settings, values))
    entries['age'] = ledger.round - entries['round']
    uncompared = [ledger.accounts[origin].name for origin, found in ledger.calibrations.items()
                  if not (found.crossed or origin in bad or origin == ledger.origin)]
    return Evidence(entries[~_refuted(entries, records, settings.limit)], records, ledger.origin,
                    {origin: account.name for origin, account in ledger.accounts.items()},
                    ledger.round, tuple(sorted(set(uncompared))), int(settings.patrol))


def _entries(squares: np.ndarray, origin: int) -> np.ndarray:
    entries = np.zeros(len(squares), ENTRY)
    entries[list(SQUARE.names or ())] = squares
    entries['origin'] = origin
    return entries


def _calibrate(entries: np.ndarray, calibration: Calibration) -> None:
    """Put a mate's squares on our sensor's scale, in place.

    A top that the mate's own instrument showed to be over the limit is never scaled down.
    """
    gain, offset, *_ = calibration
    if (gain, offset) != (1, 0):
        entries['mean'] = (entries['mean'] - offset) / gain
        entries['scatter'] /= gain
        for name in ('top', 'peak'):
            scaled = (entries[name] - offset) / gain
            entries[name] = np.where(entries['overs'] > 0, np.maximum(scaled, entries[name]),
                                     scaled)


def _at_records(records: Sequence[AtReading]) -> np.ndarray:
    """An entry of one reading for each."""
    entries = np.zeros(len(records), ENTRY)
    for names, field in ((('x', 'top_x'), 'x'), (('y', 'top_y'), 'y'), (('pull',), 'last'),
                         (('origin',), 'about'), (('round',), 'round')) if records else ():
        for name in names:
            entries[name] = [getattr(record, field) for record in records]
    entries['count'] = 1
    entries['stray'] = SUSTAINED
    return entries


def _strays(records: tuple[Record, ...], settings: MissionSettings) -> np.ndarray:
    strays = of_kind(Stray, records)
    entries = _at_records(strays)
    if strays:
        rewards = np.array([settings.sign * each.value for each in strays])
        beyond = (rewards > settings.ceiling) | (rewards >= MAX_REWARD)
        entries['mean'] = entries['peak'] = rewards
        entries['top'] = np.where(beyond, OFF_SCALE, rewards)
        entries['overs'] = [each.count for each in strays]
        entries['standing'] = Standing.SUSPECT
        entries['stray'][[isinstance(each, LoneStray) for each in strays]] = LONE
    return entries


def _dead_zones(records: tuple[Record, ...], settings: MissionSettings) -> np.ndarray:
    """Where weak signals are sought, a place at which the driver fell silent twice has none."""
    silent = np.array(silent_places(records))
    if settings.weak_side < 0 or not settings.sweeps:
        return _at_records([])
    entries = _at_records([each for each in of_kind(Silent, records) if np.count_nonzero(
        distances(silent, each.point) <= settings.separation) > 1])
    entries['top'] = OFF_SCALE
    entries['count'] = entries['pulls'] = entries['overs'] = WITNESSES
    return entries


def _refuted(entries: np.ndarray, records: tuple[Record, ...], limit: float) -> np.ndarray:
    """A mask of the high entries that a longer look has refuted.

    A robot marks its own pulls in its store. This does the same for a mate's, and for strays.
    """
    refuted = np.zeros(len(entries), bool)
    at = np.flatnonzero((entries['top'] > limit) | (entries['stray'] > 0))
    high = entries[at]
    for record in records if len(at) else ():
        if isinstance(record, Refutation):
            named = ((high['origin'] == record.about) & (high['pull'] <= record.last)
                     & record.covers(high['top_x'], high['top_y']))
            if isinstance(record, Gone):
                named &= (high['standing'] == Standing.STALE) | (
                    is_sound(high) & (high['round'] < record.round))
            refuted[at[named]] = True
    return refuted
