"""What is believed because of the evidence log, and the policy that reads that belief."""

from dataclasses import replace

import numpy as np

from .._bandits.beliefs.base import Belief
from .._bandits.beliefs.history import History
from .._bandits.policies.on_graph import GraphStrategy
from .._tuning import TUNING
from .derivation import Believed, Derived
from .evidence.log import EvidenceLog
from .evidence.records import Kind, Record
from .evidence.sensor_model import SensorModel
from .failed_patches import Standing
from .floor import Floor
from .frontiers import open_edges
from .own_readings import bounds
from .patch_map import PatchMap
from .placed_memory import PlacedMemory
from .sampler import Batch
from .settings import MissionSettings
from .shared_rows import SharedRows, added_since
from .warp import Warp
from .watches.contradictions import Contradictions


class Search:
    """Others read it, and change it only through its methods. It holds no doubt of its own about
    any reading: those are records in the `log`.

    Until the first `adopt` it has no patches, and only holds what it was given.
    """

    def __init__(self, settings: MissionSettings, log: EvidenceLog,
                 memory: PlacedMemory | None = None, prior: np.ndarray | None = None) -> None:
        self.settings, self.log, self._prior = settings, log, prior
        self._began = log.store.pulls
        self.shared = SharedRows()
        self.model = self._new_model()
        self._unplaced = memory or PlacedMemory()  # the policy's state that is on no patch
        self._derived: Derived | None = None
        self._floor: Floor | None = None
        self._edges_by: object = None  # The records from which the floor's edges were worked out.
        self._contradictions: Contradictions | None = None
        self._bounds = np.array([[-np.inf], [np.inf]])  # Of each patch's estimate.
        self._bounded_at = 0  # a step of the belief
        self._fitted = 0, 0.0, 0.0  # the patches that were read, and the rewards that were foreseen

    def _new_model(self) -> SensorModel:
        return SensorModel.of(self.settings, self.log.store.rows(), self.shared.rows()['value'])

    @property
    def ready(self) -> bool:
        return self._derived is not None

    @property
    def patches(self) -> PatchMap:
        assert self._derived is not None
        return self._derived.patches

    @property
    def floor(self) -> Floor:
        """It is the same object until something about it changes."""
        assert self._floor is not None
        if self.settings.explore and self._edges_by is not (records := self.log.records()):
            self._edges_by, edges = records, open_edges(self.patches, records)
            if (edges != self._floor.edges).any():
                self._floor = replace(self._floor, edges=edges)
        return self._floor

    @property
    def searched(self) -> np.ndarray:
        return self.floor.searched

    @property
    def pulls(self) -> int:
        """The number of the next pull."""
        return self.log.store.pulls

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

    def believed(self) -> Believed:
        return Believed(self.log.store.rows(), self.pulls, self.model, self.shared.rows(),
                        self._prior)

    def share(self, rows: np.ndarray) -> None:
        """All that the rest of the team has read, in place of what was known of that."""
        if len(rows) or len(self.shared.rows()):
            self.shared = SharedRows(rows)
            self.model = self._new_model()
            self.derive_again()

    def absorb(self, rows: np.ndarray) -> None:
        """What the rest of the team has newly read."""
        if len(rows) > TUNING.most_absorbed or (len(rows) and not self.heard()):
            self.share(np.concatenate([self.shared.rows(), rows]))
        elif len(rows):
            self.shared.add(rows)
            self._catch_up(rows)
            self._bound_estimates()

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
        if self._floor:
            searched = self.patches.inside(settings.search_polygon)
            self._floor = replace(self._floor, searched=searched)

    def restrict(self, standings: np.ndarray, here: int | None) -> None:
        """Take how each patch stands with navigation, and where the robot is."""
        policy = self.policy
        policy.restrict(self.searched & (standings == Standing.OPEN),
                        standings >= Standing.OBSTRUCTED, standings == Standing.SEALED)
        policy.move_to(policy.position if here is None else here)
        shut_off = standings > Standing.OPEN
        if shut_off.any():
            shut_off |= np.isinf(policy.routes().hops)
        self._floor = replace(self.floor, too_small=standings == Standing.TOO_SMALL,
                              shut_off=shut_off)

    def forget(self) -> None:
        self.log.clear()
        self.shared = SharedRows()
        self.model, self._unplaced = SensorModel(self.settings), PlacedMemory()
        if self._derived:
            self._take(self._derived, self._unplaced)

    def _take(self, derived: Derived, memory: PlacedMemory) -> None:
        now, earlier = self.believed(), self._derived
        if derived.believed.model is not now.model:
            derived = now.derive(derived.patches)
        since = Believed(now.rows[now.rows['pull'] >= derived.believed.pulls], now.pulls,
                         now.model).history(derived.patches)
        for belief in derived.bandit.beliefs():
            for pull in zip(since.arms.tolist(), derived.warp(since.rewards).tolist(),
                            since.weights.tolist(), strict=True):
                belief.update(*pull)
        policy = self.policy if earlier and earlier.patches is derived.patches else None
        self._derived, self._unplaced = derived, memory.hand_to(derived.bandit, derived.patches)
        own = derived.history.ages < derived.believed.pulls
        watched, self._contradictions = self._contradictions, Contradictions(
            derived.history[own], derived.places[own], derived.believed.pulls, self._began,
            self.settings.limit)
        if watched and not policy:
            self._contradictions.inherit(watched)
        self._catch_up(added_since(derived.believed.shared, now.shared))
        self._note_fit(derived.history)
        self._bound_estimates(force=True)
        if policy:
            self.policy.move_to(policy.position)
            self.policy.restrict(policy.wanted, policy.avoided, policy.blocked)
        else:
            patches, none = self.patches, np.zeros(self.patches.count, bool)
            self._floor, self._edges_by = Floor(
                patches, patches.inside(self.settings.search_polygon), none, none, patches.beyond,
                self.settings.explore), None
            self.policy.wanted = self.searched

    def _note_fit(self, history: History) -> None:
        low, high = (history.rewards.min(), history.rewards.max()) if len(history.arms) else (0, 0)
        self._fitted = int(np.count_nonzero(self.belief.weights)), 2 * low - high, 2 * high - low

    def learn(self, batch: Batch, resolution: float) -> tuple[np.ndarray, Record | None]:
        """Put a pull into the log and the belief. `resolution` is the sensor's least step.

        Return its rows as rewards, and the record of any earlier pulls that it has belied.
        """
        assert self._derived is not None
        rows = self.log.add(batch.readings)
        outdated = not self.model.covers(rows)
        if outdated:
            self.model = self._new_model()
        rows = Believed(rows, self.pulls, self.model).rewards()
        reward = float(rows['value'].mean())
        self._derived.bandit.observe(batch.patch, float(self.warp(reward)), 1, len(rows))
        found = None
        if self.settings.learns_sensor and self._contradictions and not outdated:
            found = self._contradictions.add(self.pulls - 1, batch, reward, resolution)
            outdated = self._warp_is_outdated(reward)
        if found and found.kind is Kind.OUTDATED:  # It may go on fading, which is like a warm-up.
            self._began = found.last + 1
        if (found and self.log.note(found)) or outdated:
            self.derive_again()
        self._bound_estimates()
        return rows, found

    def pass_over(self, batch: Batch, record: Record) -> None:
        """Put a pull into the log with the record that doubts it. The policy only counts it."""
        self.log.add(batch.readings)
        self.log.note(record)
        self.policy.learn(batch.patch, 0.0)

    def note(self, record: Record) -> None:
        """Put a record into the log, and have the belief follow."""
        if self.log.note(record):
            self.derive_again()

    def _warp_is_outdated(self, reward: float) -> bool:
        read, low, high = self._fitted
        if (np.count_nonzero(self.belief.weights) <= TUNING.refit_growth * read + 2
                and low <= reward <= high):
            return False
        believed = self.believed()
        history = believed.history(self.patches)
        self._note_fit(history)
        return not believed.warp(history, self.patches).resembles(self.warp)

    def expected_best(self) -> int | None:
        """The highest patch of a prior that was given, until it has been read."""
        assert self._derived is not None
        if self._derived.expected is None:
            return None
        patch = int(np.where(self.policy.wanted, self._derived.expected, -np.inf).argmax())
        return None if self.belief.weights[patch] or not self.policy.wanted[patch] else patch

    def derive_again(self) -> None:
        self.model = replace(self.model)  # so that a derivation under way is known to be old
        if self._derived:
            self.adopt(self._derived)

    def _bound_estimates(self, force: bool = False) -> None:
        """A prior that was given is trusted, and so is one that forgets."""
        belief, settings = self.belief, self.settings
        every = TUNING.assess_every * len(self.log.ledger.accounts)
        if settings.learns_sensor and not settings.half_life and (
                force or belief.steps - self._bounded_at >= every):
            noise = belief.noise.long_run() * belief.noise.excess_at_top()
            self._bounded_at, self._bounds = belief.steps, bounds(
                self.believed().rewards(), self.patches, self.warp, noise, belief.moments()[0])

    def estimates(self) -> np.ndarray:
        """The belief's means, held as near to each patch's own readings as their noise allows."""
        return np.clip(self.belief.moments()[0], *self._bounds)

    def best_patch(self) -> int | None:
        """The one with the highest estimate, of those that were read."""
        read = (self.belief.weights > 0) & self.floor.candidates
        if not (self.heard() and read.any()):
            return None
        return int(np.where(read, self.estimates(), -np.inf).argmax())

    def heard(self) -> bool:
        """Whether any reading was more than "no signal"."""
        return self.model.heard or not self.settings.no_signal
