"""Derives a belief from stored readings. It touches nothing else, so any thread may run it."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import cKDTree

from ..._bandits.bandit import Bandit
from ..._bandits.beliefs.base import Belief
from ..._bandits.beliefs.history import History
from ..._bandits.policies.on_graph import GraphStrategy
from ..._checks import Point
from ..arrays import grouped, places
from ..evidence.readings import FORMER, ROW, VOID, merged
from ..evidence.sensor_model import SensorModel
from ..floor.patch_map import PatchMap
from .transform import Transform, fit_transform

_MOST_REPLAYED = 256  # The most pulls between two checkpoints, which bounds a derivation's time.


@dataclass(frozen=True, eq=False)
class Believed:
    """The readings that a belief is derived from, and the model by which to read them."""

    rows: np.ndarray
    pulls: int
    model: SensorModel
    # What the mates have read, as rewards.
    shared: np.ndarray = field(default_factory=lambda: np.zeros(0, ROW))
    prior: np.ndarray | None = None  # Rows of x, y and reading.

    def rewards(self) -> np.ndarray:
        """The rows that are believed, with what each says of the field as its value."""
        rows = self.rows[self.rows['spike'] < VOID]
        rows['value'] = self.model.settings.sign * self.model.values(rows)
        return np.concatenate([self.shared, rows]) if len(self.shared) else rows

    def near(self, point: Point, metres: float) -> 'Believed':
        own, shared = (rows[(rows['x'] - point[0]) ** 2 + (rows['y'] - point[1]) ** 2
                            <= metres ** 2] for rows in (self.rows, self.shared))
        return replace(self, rows=own, shared=shared)

    def history(self, patches: PatchMap) -> tuple[History, np.ndarray]:
        """The rows that lie on the patches, gathered into pulls again, and x + iy of each."""
        rows = self.rewards()
        arms = patches.locate_all(places(rows))
        rows = rows[arms >= 0]
        arms = arms[arms >= 0]
        rows, first = merged(rows, grouped(rows['pull'], rows['robot'], arms, rows['spike']))
        return History(arms[first], rows['value'], rows['count'],
                       np.sqrt(rows['squares'] / np.maximum(rows['count'] - 1, 1)),
                       np.maximum(rows['pulls'].round(), 1),
                       np.maximum(self.pulls - 1 - rows['pull'], 0), rows['spike'] > 0
                       ), rows['x'] + 1j * rows['y']

    def checkpoint(self) -> int:
        """The pull at which the belief is fitted afresh. Those from it on only update the fit.

        There are four checkpoints in each doubling of the pulls, and one whenever the readings'
        range has doubled. That follows from the readings alone, so a restart gives the very same
        belief.
        """
        last = self.pulls - 1
        if not self.model.settings.learns_sensor or last < 0:
            return self.pulls
        due = last - last % int(np.clip(2 ** last.bit_length() // 8, 4, _MOST_REPLAYED))
        believed = self.rows['spike'] < VOID
        pulls = self.rows['pull'][believed]
        values = self.model.values(self.rows)[believed] if self.model.strongest else (
            self.rows['value'][believed])
        ranges = np.maximum.accumulate(values) - np.minimum.accumulate(values)
        first = max(np.count_nonzero(pulls <= due) - 1, np.count_nonzero(ranges == 0) - 1, 0)
        later = ranges[first:]
        if len(later) < 2:
            return due
        doublings = np.frexp(later / (later[0] or later[1]))[1]
        return max(due, int(pulls[first + doublings.argmax()]))

    def derive(self, patches: PatchMap) -> 'Derived':
        history, points = self.history(patches)
        checkpoint = self.checkpoint()
        age = self.pulls - 1 - checkpoint
        transform = self._transform(history[history.ages >= age], checkpoint, patches)
        expected, stated = self._expected(patches) or (None, None)
        bandit = self.model.settings.bandit(patches.arms,
                                            None if expected is None else transform(expected))
        scaled = replace(history, rewards=transform(history.rewards), ages=history.ages - age - 1,
                         scatter=history.scatter / transform.stretch(history.rewards))
        bandit.derive(scaled[scaled.ages >= 0])
        bandit.update(scaled[scaled.ages < 0])
        return Derived(patches, bandit, transform, self, checkpoint, history, points, stated)

    def _transform(self, history: History, checkpoint: int, patches: PatchMap) -> Transform:
        settings = self.model.settings
        if not settings.learns_sensor or settings.noise_std:
            return Transform()
        single = (self.rows['count'] == 1) & (self.rows['pull'] <= checkpoint)
        steps = np.diff(np.unique(self.rows['value'][single]))
        return fit_transform(patches.arms.links, history[~history.spikes],
                             float(steps.min()) if len(steps) else 0.0)

    def _expected(self, patches: PatchMap) -> tuple[np.ndarray, np.ndarray] | None:
        """The prior's reward at each patch: the mean of its rows there, or else of the nearest.

        The readings of earlier searches take the place of a prior that was given. The second array
        is -inf at the patches that have no rows of their own.
        """
        settings = self.model.settings
        former = self.rows[self.rows['spike'] == FORMER]
        rows = np.column_stack([places(former), self.model.values(former)])
        if self.prior is not None and not len(rows):
            rows = self.prior[~settings.is_bound(self.prior[:, 2])]
        if not (len(rows) and settings.learns_sensor):
            return None
        found = patches.locate_all(rows[:, :2])
        rewards = settings.sign * rows[:, 2]
        inside = found >= 0
        if not inside.any():
            if not len(former):
                warnings.warn('no place in prior_file lies on the floor that is mapped',
                              stacklevel=1)
            return None
        counts, totals = (np.bincount(found[inside], each[inside], patches.count)
                          for each in (np.ones(len(rows)), rewards))
        known = np.flatnonzero(counts)
        means = totals[known] / counts[known]
        gaps, nearest = cKDTree(patches.waypoints[known]).query(patches.waypoints)
        expected = np.where(gaps <= 2 * settings.patch_size, means[nearest], np.median(means))
        return expected, np.where(counts > 0, expected, -np.inf)


@dataclass(frozen=True, eq=False)
class Derived:
    """A belief on a patch map, with a policy that has no state yet."""

    patches: PatchMap
    bandit: Bandit
    transform: Transform  # It turns rewards into what the belief takes.
    believed: Believed
    checkpoint: int
    history: History
    points: np.ndarray  # Where each pull of the history was taken, as x + iy.
    expected: np.ndarray | None  # The reward that a given prior states for each patch, or -inf.

    @property
    def belief(self) -> Belief:
        assert self.bandit.belief is not None
        return self.bandit.belief

    @property
    def policy(self) -> GraphStrategy:
        assert isinstance(self.bandit.strategy, GraphStrategy)
        return self.bandit.strategy

    def absorb(self, rows: np.ndarray) -> None:
        """Update the belief with rows of the mates' rewards."""
        patches = self.patches.locate_all(places(rows))
        for patch, (value, count, pulls) in zip(
                patches.tolist(), rows[['value', 'count', 'pulls']].tolist(), strict=True):
            if patch >= 0:
                self.belief.absorb(patch, float(self.transform(value)), count, pulls)
