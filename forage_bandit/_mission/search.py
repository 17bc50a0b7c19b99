"""The readings, what is believed because of them, and the policy that reads the belief."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._bandits.beliefs.base import Belief
from .._bandits.beliefs.best import best_arm
from .._bandits.beliefs.history import History
from .._bandits.policies.on_graph import GraphStrategy
from .._tuning import TUNING
from .contradictions import Contradiction, Contradictions
from .derivation import Derived, Evidence
from .events import Emit, Moved, Void
from .frontiers import Frontiers
from .patch_map import PatchMap
from .placed_memory import PlacedMemory
from .reading_store import ReadingStore
from .sampler import Batch
from .sensor_health import SensorHealth
from .sensor_model import SensorModel
from .settings import MissionSettings
from .shared_rows import SharedRows, added_since
from .warp import Warp


class Search:
    """Until the first `adopt` it has no patches, and only holds what it was given."""

    def __init__(self, settings: MissionSettings, store: ReadingStore | None = None,
                 memory: PlacedMemory | None = None, emit: Emit = lambda _: None,
                 prior: np.ndarray | None = None) -> None:
        self._prior = prior
        self.settings, self.health, self._emit = settings, SensorHealth(), emit
        self.store = store or ReadingStore(settings.robot_name, settings.no_signal)
        self._began = self.store.pulls
        self.searched = np.zeros(0, bool)  # the patches in the polygon
        self.too_small: np.ndarray | bool = False  # to stop in, so that no claim is about them
        self.shut_off: np.ndarray | bool = False  # by patches that are set aside
        self.frontiers = Frontiers()
        self.misplaced = False  # the pose has jumped, and the readings have not yet followed
        self.overranged = False  # readings have stayed past the sought end of valid_range
        self.listeners: list[Callable[[np.ndarray], None]] = []  # of new rows, as rewards
        self.shared = SharedRows()
        self.model = SensorModel.of(settings, self.store.rows())
        self._unplaced = memory or PlacedMemory()  # the policy's state that is on no patch
        self._derived: Derived | None = None
        self._contradictions: Contradictions | None = None
        self._fitted = 0, 0.0, 0.0  # the patches that were read, and the rewards that were foreseen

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

    @property
    def warp(self) -> Warp:
        assert self._derived is not None
        return self._derived.warp

    def evidence(self) -> Evidence:
        return Evidence(self.store.rows(), self.store.pulls, self.model, self.shared.rows(),
                        self._prior)

    def share(self, rows: np.ndarray) -> None:
        """All that the rest of the team has read, in place of what was known of that."""
        if len(rows) or len(self.shared.rows()):
            self.shared = SharedRows(rows)
            self.model = SensorModel.of(self.settings, self.store.rows(), rows)
            self._derive_again()

    def absorb(self, rows: np.ndarray) -> None:
        """What the rest of the team has newly read."""
        if len(rows) > TUNING.most_absorbed or (len(rows) and not self.heard()):
            self.share(np.concatenate([self.shared.rows(), rows]))
        elif len(rows):
            self.shared.add(rows)
            self._catch_up(rows)
            for listener in self.listeners:
                listener(rows)

    def _catch_up(self, rows: np.ndarray) -> None:
        patches = self.patches.cells.locate_all(np.column_stack([rows['x'], rows['y']]))
        for patch, row in zip(patches.tolist(), rows[['value', 'count', 'pulls', 'robot']].tolist(),
                              strict=True):
            if patch >= 0:
                self.belief.absorb(patch, float(self.warp(row[0])), *row[1:])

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
        self.shared = SharedRows()
        self.health, self.frontiers, self.overranged = SensorHealth(), Frontiers(), False
        self.model, self._unplaced = SensorModel(self.settings), PlacedMemory()
        if self._derived:
            self._take(self._derived, self._unplaced)
            self.frontiers.adopt(self.patches)

    def _take(self, derived: Derived, memory: PlacedMemory) -> None:
        now, earlier = self.evidence(), self._derived
        if derived.evidence.model is not now.model:
            derived = now.derive(derived.patches)
        since = Evidence(now.rows[now.rows['pull'] >= derived.evidence.pulls], now.pulls,
                         now.model).history(derived.patches)
        for belief in derived.bandit.beliefs():
            for pull in zip(since.arms.tolist(), derived.warp(since.rewards).tolist(),
                            since.weights.tolist(), strict=True):
                belief.update(*pull)
        policy = self.policy if earlier and earlier.patches is derived.patches else None
        self._derived, self._unplaced = derived, memory.hand_to(derived.bandit, derived.patches)
        own = derived.history.ages < derived.evidence.pulls
        watched, self._contradictions = self._contradictions, Contradictions(
            derived.history[own], derived.places[own], derived.evidence.pulls, self._began)
        if watched and not policy:
            self._contradictions.inherit(watched)
        self._catch_up(added_since(derived.evidence.shared, now.shared))
        self._note_fit(derived.history)
        self.policy.wanted = self.searched = self.patches.inside(self.settings.search_polygon)
        if policy:
            self.policy.move_to(policy.position)
            self.policy.restrict(policy.wanted, policy.avoided, policy.blocked)
        else:
            self.too_small = self.shut_off = False
            self.frontiers.adopt(self.patches)

    def _note_fit(self, history: History) -> None:
        low, high = (history.rewards.min(), history.rewards.max()) if len(history.arms) else (0, 0)
        self._fitted = int(np.count_nonzero(self.belief.weights)), 2 * low - high, 2 * high - low

    def learn(self, batch: Batch) -> Contradiction | None:
        """Return what this pull has shown not to hold, which is then no longer believed."""
        assert self._derived is not None
        rows = self.store.add(batch.readings, np.ones(len(batch.readings)))
        self._emit(batch.summary(self.settings.no_signal))
        outdated = not self.model.covers(rows)
        if outdated:
            self.model = SensorModel.of(self.settings, self.store.rows(), self.shared.rows())
        rows = Evidence(rows, self.store.pulls, self.model).rewards()
        reward = float(rows['value'].mean())
        for listener in self.listeners:
            listener(rows)
        self._derived.bandit.observe(batch.patch, float(self.warp(reward)), 1, len(rows))
        found = None
        if self.settings.learns_sensor and self._contradictions and not outdated:
            found = self._contradictions.add(self.store.pulls - 1, batch, reward,
                                             self.health.resolution)
            outdated = self._warp_is_outdated(reward)
        if found:
            if found.changed:  # it may go on fading, which is then like a warm-up
                self._began = found.last + 1
            self.void(found.first, found.last)
        elif outdated:
            self._derive_again()
        return found

    def _warp_is_outdated(self, reward: float) -> bool:
        read, low, high = self._fitted
        if (np.count_nonzero(self.belief.weights) <= TUNING.refit_growth * read + 2
                and low <= reward <= high):
            return False
        evidence = self.evidence()
        history = evidence.history(self.patches)
        self._note_fit(history)
        return not evidence.warp(history, self.patches).resembles(self.warp)

    def void(self, first: int, last: int, disc: tuple[float, float, float] | None = None,
             spare: float = 0.0) -> None:
        if first <= last:
            self.store.void(first, last, disc, spare)
            self._emit(Void(*self._ages(first, last), disc, spare))
            self._derive_again()

    def thin(self, first: int, last: int) -> None:
        """Leave one pull a patch, which the next two there overrule."""
        self.void(first, last, spare=self.settings.patch_size)

    def move(self, first: int, last: int, by: complex, gradual: bool) -> None:
        if first <= last:
            self.store.move(first, last, by, gradual)
            self._emit(Moved(*self._ages(first, last), by.real, by.imag, gradual))
            self._derive_again()

    def _ages(self, first: int, last: int) -> tuple[int, int]:
        return self.store.pulls - 1 - first, self.store.pulls - 1 - last

    def expected_best(self) -> int | None:
        """The highest patch of a prior that was given, until it has been read."""
        assert self._derived is not None
        if self._derived.expected is None:
            return None
        patch = int(np.where(self.policy.wanted, self._derived.expected, -np.inf).argmax())
        return None if self.belief.weights[patch] or not self.policy.wanted[patch] else patch

    def beyond(self) -> np.ndarray:
        """The square metres that are still to be explored behind each patch."""
        return self.frontiers.beyond * (self.settings.explore & self.candidates()
                                        & np.logical_not(self.shut_off))

    def _derive_again(self) -> None:
        assert self._derived is not None
        self.model = replace(self.model)  # so that a derivation under way is known to be old
        self.adopt(self._derived)

    def candidates(self) -> np.ndarray:
        usable = self.searched & np.logical_not(self.too_small)
        return usable if usable.any() else self.searched

    def best_patch(self) -> int | None:
        return best_arm(self.belief, self.candidates()) if self.heard() else None

    def heard(self) -> bool:
        """Whether any reading was more than "no signal"."""
        return self.model.heard or not self.settings.no_signal
