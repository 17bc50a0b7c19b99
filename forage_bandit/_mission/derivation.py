"""Derives a belief from stored readings. It touches nothing else, so any thread may run it."""

from dataclasses import dataclass

import numpy as np

from .._bandits.bandit import Bandit
from .._bandits.beliefs.history import History
from .patch_map import PatchMap
from .reading_store import grouped, merged
from .sensor_model import SensorModel


@dataclass(frozen=True, eq=False)
class Evidence:
    """The store's rows at one moment, and the model by which to read them."""

    rows: np.ndarray
    pulls: int
    model: SensorModel

    def history(self, patches: PatchMap) -> History:
        """The rows that lie on the patches, gathered into pulls again."""
        arms = patches.cells.locate_all(np.column_stack([self.rows['x'], self.rows['y']]))
        rows, arms = self.rows[arms >= 0], arms[arms >= 0]
        rows['value'] = self.model.settings.sign * self.model.values(rows)
        rows, first = merged(rows, grouped(rows['pull'], rows['robot'], arms, rows['spike']))
        return History(arms[first], rows['value'], rows['count'],
                       np.sqrt(rows['squares'] / np.maximum(rows['count'] - 1, 1)),
                       np.maximum(rows['pulls'].round(), 1),
                       np.maximum(self.pulls - 1 - rows['pull'], 0), rows['spike'] > 0)

    def derive(self, patches: PatchMap) -> 'Derived':
        bandit = self.model.settings.bandit(patches.arms, self.model.noise_gain())
        bandit.derive(self.history(patches))
        return Derived(patches, bandit, self)


@dataclass(frozen=True, eq=False)
class Derived:
    """A belief on a patch map, with a policy that has no state yet."""

    patches: PatchMap
    bandit: Bandit
    evidence: Evidence
