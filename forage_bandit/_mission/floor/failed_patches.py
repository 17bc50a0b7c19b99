"""Patches that the robot failed to reach, and until when they are avoided."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

# The failures that close a patch. One alone may be a restart of Nav2, or someone else's goal.
_STRIKES = 2
_LEAPS = 2  # After so many failures beyond a failed waypoint, that is taken for a wall.
# The longest closure, in multiples of retry_after, so that a door that opens is still noticed.
_LONGEST_RETRY = 8


class Closure(IntEnum):
    """How far a patch is closed to the robot. Each value closes more than the one before."""

    OPEN = 0
    TOO_SMALL = 1  # The robot cannot stop in it. It is no goal, but routes may pass through it.
    OBSTRUCTED = 2  # The way to it failed: routes go round it, or skip its waypoint.
    SET_ASIDE = 3  # As OBSTRUCTED, but the place itself is to blame.
    SEALED = 4  # The waypoints beyond it failed too: no route leads over it.


@dataclass
class Failure:
    """`wait` is the length of the patch's last closure, and `until` its end, in seconds."""

    strikes: int = 0
    failed_leaps: int = 0
    closure: Closure = Closure.OPEN
    until: float = 0.0
    wait: float = 0.0
    blamed: bool = False


class FailedPatches:
    """The failures at each patch. `changed` says that `closures` has news since its last call."""

    def __init__(self, records: dict[int, Failure]) -> None:
        self._records = records
        self.changed = True

    def strike(self, patch: int, closure: Closure, time: float, retry_after: float,
               foreseen: bool = False) -> float:
        """Note a failure; return for how many seconds the patch now has that closure.

        A failure that was `foreseen`, since the map shows a tight place, gets no second try.
        """
        record = self._records.setdefault(patch, Failure())
        record.strikes = max(record.strikes + 1, _STRIKES if foreseen else 0)
        if record.strikes < _STRIKES:
            return 0.0
        record.wait = retry_after * min(_LONGEST_RETRY,
                                        2 ** min(record.strikes - _STRIKES, 30))
        record.blamed = closure >= Closure.SET_ASIDE
        self._close(record, closure, time)
        return record.wait

    def give_up(self, patches: Iterable[int], time: float, retry_after: float) -> float:
        """Set patches aside at once for the longest time, and return that time in seconds."""
        for patch in patches:
            record = self._records[patch] = Failure(_STRIKES + _LONGEST_RETRY, blamed=True,
                                                    wait=_LONGEST_RETRY * retry_after)
            self._close(record, Closure.SET_ASIDE, time)
        return _LONGEST_RETRY * retry_after

    def leap_failed(self, patches: Iterable[int], time: float) -> None:
        """Note that a waypoint beyond these skipped patches has failed too, which may seal them."""
        for patch in filter(self.avoided, patches):
            record = self._records[patch]
            record.failed_leaps += 1
            sealed = record.failed_leaps >= _LEAPS
            self._close(record, Closure.SEALED if sealed else record.closure, time)

    def too_small(self, patch: int, time: float, retry_after: float) -> None:
        record = self._records[patch] = Failure(wait=_LONGEST_RETRY * retry_after)
        self._close(record, Closure.TOO_SMALL, time)

    def _close(self, record: Failure, closure: Closure, time: float) -> None:
        record.closure = closure
        record.until = time + record.wait
        self.changed = True

    def avoided(self, patch: int) -> bool:
        return patch in self._records and self._records[patch].closure >= Closure.OBSTRUCTED

    def reached(self, patch: int) -> None:
        record = self._records.get(patch)
        if record and record.closure is not Closure.TOO_SMALL:
            self.changed |= self._records.pop(patch).wait > 0

    def expire(self, time: float) -> None:
        for record in self._records.values():
            if record.closure and record.until <= time:
                record.closure = Closure.OPEN
                self.changed = True

    def rename(self, patch_now: Callable[[int], int | None]) -> None:
        renamed = ((patch_now(patch), record) for patch, record in self._records.items())
        self._records = {patch: record for patch, record in renamed if patch is not None}
        self.changed = True

    def set_aside(self) -> list[int]:
        return [patch for patch, record in self._records.items()
                if record.closure and record.blamed]

    def unreached(self) -> list[int]:
        """The patches that were set aside and have not been reached since, even if a try is due."""
        return [patch for patch, record in self._records.items() if record.blamed]

    def counted_from(self, time: float) -> dict[int, Failure]:
        """The failures for a clock that starts at this time, as that of a reloaded mission does."""
        return {patch: replace(record, until=max(0.0, record.until - time))
                for patch, record in self._records.items()}

    def closures(self, count: int) -> np.ndarray:
        closures = np.zeros(count, int)
        for patch, record in self._records.items():
            closures[patch] = record.closure
        self.changed = False
        return closures
