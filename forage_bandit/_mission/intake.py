"""Gives pulls to the search while the sensor is sound, and says what is wrong with it."""

from collections.abc import Callable

import numpy as np

from .._tuning import TUNING
from .events import Emit, Fault
from .sampler import Batch
from .search import Search


class Intake:
    """`fault` is why the robot must halt; `note` is worth knowing, and halts nothing."""

    def __init__(self, search: Search, emit: Emit, on_change: Callable[[], None]) -> None:
        self._search, self._emit, self._on_change = search, emit, on_change
        self.forget()

    def forget(self) -> None:
        self.fault = self.note = ''
        self._changed_at: int | None = None  # a pull
        self._constant_is_fine = False

    def forgive(self) -> None:
        """The user says that the sensor is sound."""
        if self.fault:
            self._search.health.forgive()
            self.fault, self._constant_is_fine = '', True

    def take(self, batch: Batch, time: float, resting: bool) -> bool:
        """Return whether the pull was learnt."""
        search, health = self._search, self._search.health
        health.add(batch.readings[:, 3], time, resting, search.settings.no_signal)
        if health.stuck():
            if not self.fault:
                search.void(search.store.pulls - health.constant_for, search.store.pulls - 1)
            self.fault = f'the sensor is stuck at {health.value:g}'
        elif health.never_varied() and not self._constant_is_fine and np.mean(
                search.belief.weights[search.searched] > 0) >= TUNING.covered and (
                health.constant_for >= TUNING.constant_pulls):
            self.fault = (f'the sensor has read {health.value:g} all over the floor: it is stuck, '
                          'or there is nothing to find')
        else:
            self.fault = ''
            self._learn(batch)
        return not self.fault

    def _learn(self, batch: Batch) -> None:
        search, found = self._search, self._search.learn(batch)
        pulls = search.store.pulls
        if found and found.changed:
            self._changed_at = pulls
            self._on_change()
            self._emit(Fault('the peak has faded or moved, so earlier readings no longer count'))
        elif found and found.last > found.first:
            self._emit(Fault(f'{found.last - found.first + 1} pulls did not hold when their place '
                             'was read again, and no longer count'))
        if self._changed_at is not None and pulls - self._changed_at < search.patches.count:
            self.note = 'searching again, since the peak has faded or moved'
        elif pulls % TUNING.assess_every == 0:
            self.note = search.health.hint(search.settings)
