"""Patches that the robot failed to reach, and until when they are set aside."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._tuning import TUNING


@dataclass
class _Record:
    strikes: int = 0
    until: float | None = None
    passable: bool = False


class FailedPatches:
    """`changed` says that the masks are due to be read again."""

    def __init__(self, retry_after: float) -> None:
        self._retry_after = retry_after
        self._records: dict[int, _Record] = {}
        self.changed = True

    def strike(self, patch: int, time: float) -> float | None:
        """Note a failure; return for how long the patch is now set aside, if it is."""
        record = self._records.setdefault(patch, _Record())
        record.strikes += 1
        if record.strikes < TUNING.strikes:
            return None
        wait = self._retry_after * min(TUNING.longest_retry,
                                       2 ** min(record.strikes - TUNING.strikes, 30))
        record.until, record.passable, self.changed = time + wait, False, True
        return wait

    def shun(self, patch: int, time: float) -> None:
        """For a patch too small to stop in: no goal for a long while, but still a way through."""
        self._records[patch] = _Record(0, time + TUNING.longest_retry * self._retry_after, True)
        self.changed = True

    def reached(self, patch: int) -> None:
        record = self._records.get(patch)
        if record and not (record.passable and record.until is not None):
            self.changed |= self._records.pop(patch).until is not None

    def expire(self, time: float) -> None:
        for record in self._records.values():
            if record.until is not None and record.until <= time:
                record.until, self.changed = None, True

    def rename(self, patch_now: Callable[[int], int | None]) -> None:
        renamed = ((patch_now(patch), record) for patch, record in self._records.items())
        self._records = {patch: record for patch, record in renamed if patch is not None}
        self.changed = True

    def masks(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Which patches are shunned, and which are blocked."""
        shunned, blocked = np.zeros((2, count), bool)
        for patch, record in self._records.items():
            (shunned if record.passable else blocked)[patch] = record.until is not None
        self.changed = False
        return shunned, blocked
