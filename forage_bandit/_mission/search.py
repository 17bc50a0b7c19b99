"""The readings, what is believed because of them, and the policy that reads the belief."""

import numpy as np

from .._bandits.beliefs.base import Belief
from .._bandits.beliefs.best import assess, best_arm
from .._bandits.policies.on_graph import GraphStrategy
from .derivation import Derived, Evidence
from .events import BestSpot
from .patch_map import PatchMap
from .placed_memory import PlacedMemory
from .reading_store import ReadingStore
from .sampler import Batch
from .sensor_model import SensorModel
from .settings import MissionSettings


class Search:
    """Until the first `adopt` it has no patches, and only holds what it was given."""

    def __init__(self, settings: MissionSettings, store: ReadingStore | None = None,
                 memory: PlacedMemory | None = None) -> None:
        self.settings = settings
        self.store = store or ReadingStore(settings.robot_name, settings.no_signal)
        self.searched = np.zeros(0, bool)  # the patches in the polygon
        self._model = SensorModel.of(settings, self.store.rows())
        self._unplaced = memory or PlacedMemory()  # the policy's state that is on no patch
        self._derived: Derived | None = None

    @property
    def ready(self) -> bool:
        return self._derived is not None

    @property
    def patches(self) -> PatchMap:
        assert self._derived is not None
        return self._derived.patches

    @property
    def belief(self) -> Belief:
        assert self._derived is not None and self._derived.bandit.belief is not None
        return self._derived.bandit.belief

    @property
    def policy(self) -> GraphStrategy:
        assert self._derived is not None
        strategy = self._derived.bandit.strategy
        assert isinstance(strategy, GraphStrategy)
        return strategy

    def evidence(self) -> Evidence:
        return Evidence(self.store.rows(), self.store.pulls, self._model)

    def memory(self) -> PlacedMemory:
        if self._derived is None:
            return self._unplaced
        return self._unplaced.with_state_of(self._derived.bandit, self.patches)

    def adopt(self, derived: Derived) -> None:
        """Move onto a belief that was derived a while ago, and bring it up to date."""
        self._take(derived, self.memory())

    def configure(self, settings: MissionSettings) -> None:
        self.settings = settings
        if self._derived:
            self.searched = self.patches.inside(settings.search_polygon)

    def forget(self) -> None:
        self.store.clear()
        self._model, self._unplaced = SensorModel(self.settings), PlacedMemory()
        if self._derived:
            self._take(self._derived, self._unplaced)

    def _take(self, derived: Derived, memory: PlacedMemory) -> None:
        now, earlier = self.evidence(), self._derived
        if derived.evidence.model is not now.model:
            derived = now.derive(derived.patches)
        since = Evidence(now.rows[now.rows['pull'] >= derived.evidence.pulls], now.pulls,
                         now.model).history(derived.patches)
        for belief in derived.bandit.beliefs():
            for pull in zip(since.arms.tolist(), since.rewards.tolist(), since.weights.tolist(),
                            strict=True):
                belief.update(*pull)
        policy = self.policy if earlier and earlier.patches is derived.patches else None
        self._derived, self._unplaced = derived, memory.hand_to(derived.bandit, derived.patches)
        self.policy.wanted = self.searched = self.patches.inside(self.settings.search_polygon)
        if policy:
            self.policy.move_to(policy.position)
            self.policy.restrict(policy.wanted, policy.avoided, policy.blocked)

    def learn(self, batch: Batch) -> None:
        assert self._derived is not None
        rows = self.store.add(batch.readings, np.ones(len(batch.readings)))
        bandit, outdated = self._derived.bandit, not self._model.covers(rows, self.store.rows()[:1])
        if outdated:
            self._model = SensorModel.of(self.settings, self.store.rows())
        reward = self.settings.sign * float(self._model.values(rows).mean())
        bandit.observe(batch.patch, reward, 1, len(rows))
        if outdated:
            self.adopt(self._derived)

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each patch's estimated reading and its standard deviation; nan where nothing is known."""
        means, deviations = self.belief.moments()
        known = np.isfinite(deviations)
        return (np.where(known, self.settings.sign * means, np.nan),
                np.where(known, deviations, np.nan))

    def best_patch(self) -> int | None:
        return best_arm(self.belief, self.searched) if self._heard() else None

    def best_spot(self) -> BestSpot | None:
        best = assess(self.belief, self.settings.tolerance or None, among=self.searched)
        if best is None or not self._heard():
            return None
        sign = self.settings.sign
        low, high = sorted((sign * best.low, sign * best.high))
        return BestSpot(*self.patches.waypoint(best.arm), sign * best.mean, low, high,
                        best.probability, best.tolerance)

    def _heard(self) -> bool:
        """Whether any reading was more than "no signal"."""
        first = self.store.rows()['value'][:1].tolist()
        return self._model.weakest is not None or not set(first) <= set(self.settings.no_signal)
