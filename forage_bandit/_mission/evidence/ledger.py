"""The squares and the records of every robot of a team, in a form that is safe to copy about.

An origin is one robot with one store of readings. Only it changes its account, and it gives each
change a higher version. The highest version wins, so copies may come twice, late or by way of
another robot, and the size follows the floor and not the time.
"""

import secrets
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..._bandits.beliefs.noise import FINEST_NOISE
from ..arrays import counts_of, grouped
from ..records import Began, Displacement, Doubt, Record, Refutation, Round, Withdrawn
from .squares import KEY, SQUARE, of_interest

_MOST_RECORDS = 2000  # Beyond this, the oldest of those that have done their work are dropped.
_SQUARES_A_RECORD = 2  # A record takes about as much room in a message as this many squares.
_EXACT = ('count', 'overs', 'top', 'pull', 'x', 'y', 'top_x', 'top_y', 'windy')


class Calibration(NamedTuple):
    """A mate's sensor reads `gain * ours + offset`. One with a `fault` is left out."""

    gain: float = 1.0
    offset: float = 0.0
    crossed: bool = False  # The tracks have crossed often enough to tell.
    fault: str = ''


class Block(NamedTuple):
    """All of one origin's entries whose versions lie above `after`, and up to `through`."""

    origin: int
    name: str
    after: int
    through: int
    settled: int
    squares: np.ndarray
    records: list[tuple[int, Record]]  # Each comes with its version.

    @property
    def size(self) -> int:
        return len(self.squares) + _SQUARES_A_RECORD * len(self.records)


@dataclass(eq=False)
class Account:
    """One origin's entries. A square that was withdrawn stays, with a count of 0.

    No version up to `held` is missing. The origin last took readings back at version `settled`, so
    a copy that holds less may still have squares that the origin no longer trusts.
    """

    name: str
    squares: np.ndarray = field(default_factory=lambda: np.zeros(0, SQUARE))
    # They are keyed by id, and each comes with its version.
    records: dict[int, tuple[int, Record]] = field(default_factory=dict)
    held: int = 0
    settled: int = 0

    def __post_init__(self) -> None:
        self._index: dict[tuple, int] | None = None

    def block(self, origin: int, after: int, room: int, through: int | None = None) -> Block:
        """The entries after a version, as far as they fit into the room of so many squares."""
        through = self.held if through is None else through
        versions = self.squares['version']
        squares = self.squares[(versions > after) & (versions <= through)]
        records = [entry for entry in self.records.values() if after < entry[0] <= through]
        due = np.sort(np.r_[squares['version'],
                            [version for version, _ in records] * _SQUARES_A_RECORD])
        if len(due) > room:
            through = max(after, int(due[max(room, 0)]) - 1)
        return Block(origin, self.name, after, through, self.settled,
                     squares[squares['version'] <= through],
                     [entry for entry in records if entry[0] <= through])

    def merge(self, block: Block) -> tuple[np.ndarray, bool]:
        """Return the readings that are new, as squares, and whether old ones were revised."""
        for version, record in block.records:
            if version > self.records.get(record.id, (0,))[0]:
                self._keep(version, record)
        if block.after <= self.held:
            self.held = max(self.held, block.through)
        self.settled = max(self.settled, block.settled)
        slots = self._slots(block.squares)
        newer = block.squares['version'] > self.squares['version'][slots]
        old = self.squares[slots[newer]]
        new = block.squares[newer]
        self.squares[slots[newer]] = new
        more = counts_of(new) - old['count']
        added = ((old['edition'] == new['edition']) | (old['version'] == 0)) & (more > 0)
        revised = bool((~added & (old['version'] > 0)).any())
        old = old[added]
        new = new[added]
        more = more[added]
        new['mean'] += (new['mean'] - old['mean']) * old['count'] / more
        new['count'] = more
        new['pulls'] = (new['pulls'] - old['pulls']).clip(0)
        return new, revised

    def _slots(self, squares: np.ndarray) -> np.ndarray:
        """Where each of these squares is kept. Empty ones are made for those that are new."""
        if self._index is None:
            self._index = {key: slot for slot, key in enumerate(self.squares[KEY].tolist())}
        index = self._index
        slots = np.array([index.setdefault(key, len(index)) for key in squares[KEY].tolist()], int)
        if len(index) > len(self.squares):
            self.squares = np.concatenate([self.squares,
                                           np.zeros(len(index) - len(self.squares), SQUARE)])
        return slots

    def write(self, record: Record) -> Record:
        """Add a record to this robot's own account. One with an id replaces the earlier one."""
        self.held += 1
        record = replace(record, id=record.id or self.held)
        self._keep(self.held, record)
        return record

    def _keep(self, version: int, record: Record) -> None:
        self.records[record.id] = version, record
        if len(self.records) > _MOST_RECORDS:
            older = list(self.records.values())[:_MOST_RECORDS // 2]
            for _, each in older:
                # Without its refutation, a mate's high reading would be an exceedance again.
                if (isinstance(each, Doubt | Displacement | Withdrawn | Round | Began)
                        and not (each.open or isinstance(each, Refutation))):
                    del self.records[each.id]

    def restate(self, squares: np.ndarray, revised: bool) -> None:
        """Take a new tally into this robot's own account, and give each change a new version.

        Unless readings were `revised` meanwhile, a square that has grown was only added to.
        """
        known = len(self.squares)
        groups = grouped(*(np.r_[self.squares[name], squares[name]] for name in KEY))
        old, new = np.zeros((2, groups.max(initial=-1) + 1), SQUARE)
        old[groups[:known]] = new[groups[:known]] = self.squares
        new['count'] = new['pulls'] = new['overs'] = 0
        new[groups[known:]] = squares
        changed = abs(new['mean'] - old['mean']) > (1e-9 * abs(new['mean'])
                                                    + FINEST_NOISE * new['scatter'])
        for name in _EXACT:
            changed |= new[name] != old[name]
        new['edition'] = old['edition'] + ((old['count'] > 0)
                                           & (revised | (new['count'] <= old['count'])))
        # High readings go first, since a backlog may take a minute to send.
        order = np.flatnonzero(changed)
        order = order[np.argsort(new['overs'][order] == 0, kind='stable')]
        new['version'][order] = self.held + 1 + np.arange(len(order))
        self.held += len(order)
        if revised and (changed & (old['count'] > 0)).any():
            self.settled = self.held
        old[changed] = new[changed]
        self.squares = old
        self._index = None

    def reissue(self, above: int) -> None:
        """Give every entry a version above one that an earlier process may have used."""
        self.held = max(self.held, above)
        for _, record in list(self.records.values()):
            self.write(record)
        self.squares['version'] = self.held + 1 + np.arange(len(self.squares))
        self.squares['edition'] += 1
        self.held += len(self.squares)

    def adopt(self, squares: np.ndarray) -> None:
        """Take back into this robot's own account squares that only its mates still hold.

        The next `restate` finds no readings behind them, and withdraws them from the whole team.
        """
        slots = self._slots(squares)
        self.squares[slots] = squares
        self.squares['version'][slots] = self.held + 1 + np.arange(len(slots))
        self.held += len(slots)

    def drop_before(self, round_: int) -> None:
        """Drop the squares of earlier rounds, except those with a reading over the threshold.

        Every robot drops the same ones when a round begins, so no message has to say so.
        """
        kept = of_interest(self.squares, round_) | (self.squares['count'] == 0)
        self.squares = self.squares[kept]
        self._index = None


@dataclass
class Ledger:
    """Every robot's account, by origin. `origin` is this robot's.

    `restarts` counts, for each origin, the rounds that it has begun for the team. Their sum is the
    number of the present round. Two robots that each began one while apart thus come to a round
    that is later than both.
    """

    origin: int = field(default_factory=lambda: secrets.randbits(32))
    accounts: dict[int, Account] = field(default_factory=dict)
    restarts: dict[int, int] = field(default_factory=dict)
    calibrations: dict[int, Calibration] = field(default_factory=dict)
    # The ranges of our own versions that may have been sent but were never saved.
    lost: list[tuple[int, int]] = field(default_factory=list)

    @property
    def own(self) -> Account:
        return self.accounts[self.origin]

    @property
    def round(self) -> int:
        return sum(self.restarts.values())

    def calibration(self, origin: int) -> Calibration:
        return self.calibrations.get(origin, Calibration())

    def mates(self) -> dict[int, Account]:
        return {origin: account for origin, account in self.accounts.items()
                if origin != self.origin}
