"""What is believed because of the evidence log, and the policy that reads that belief."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._bandits.beliefs.base import Belief
from ..._bandits.beliefs.outlook import TOLERANCE, Outlook, Question
from ..._bandits.papers.graphical import GraphicalBlockUcl
from ..._bandits.policies.on_graph import GraphStrategy
from ..evidence.log import EvidenceLog
from ..evidence.sensor_model import SensorModel
from ..floor.failed_patches import Closure
from ..floor.floor import Floor
from ..floor.frontiers import open_edges
from ..floor.patch_map import PatchMap
from ..inputs.sampler import Batch
from ..records import Doubt, Outdated, Record
from ..sensor.contradictions import Contradictions
from ..settings import MissionSettings
from .derivation import Believed, Derived
from .own_readings import bounds
from .placed_memory import PlacedMemory
from .shared_rows import SharedRows, added_since
from .transform import Transform

# With more new rows of the team at once, it is quicker to derive the belief afresh.
_MOST_ABSORBED = 200
REVIEW_EVERY = 10  # Pulls between two runs of the checks that are too dear for every pull.


class Search:
    """The belief and the policy, kept up to date with the evidence log.

    It holds no doubt of its own about any reading: those are records in the `log`.

    Until the first `adopt` it has no patches, and only holds what it was given.
    """

    def __init__(self, settings: MissionSettings, log: EvidenceLog,
                 memory: PlacedMemory | None = None, prior: np.ndarray | None = None) -> None:
        self.settings = settings
        self.log = log
        self._prior = prior
        self._began = log.store.pulls
        self.shared = SharedRows()
        self.model = self._new_model()
        # The part of the policy's state that lies on no patch.
        self._unplaced = memory or PlacedMemory()
        self._derived: Derived | None = None
        self._floor: Floor | None = None
        self._edges_by: object = None  # The records from which the floor's edges were worked out.
        self._contradictions: Contradictions | None = None
        self._bounds = np.array([[-np.inf], [np.inf]])  # Each patch's least and greatest estimate.
        self._bounded_at = 0  # The belief's step at which those were worked out.
        self._outlooks: dict[bool, tuple[object, Outlook]] = {}  # Cached, with what each came from.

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
        """The floor to search. It is the same object until it changes, so callers cache by that."""
        assert self._floor is not None
        if self.settings.explore and self._edges_by is not (records := self.log.records()):
            self._edges_by = records
            edges = open_edges(self.patches, records)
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
    def ucl(self) -> GraphicalBlockUcl:
        """The policy, where it is known to be the default one."""
        policy = self.policy
        assert isinstance(policy, GraphicalBlockUcl)
        return policy

    @property
    def transform(self) -> Transform:
        assert self._derived is not None
        return self._derived.transform

    def believed(self) -> Believed:
        return Believed(self.log.store.rows(), self.pulls, self.model, self.shared.rows(),
                        self._prior)

    def share(self, rows: np.ndarray) -> None:
        """Replace the mates' readings with these rows, and derive the belief again."""
        if len(rows) or len(self.shared.rows()):
            self.shared = SharedRows(rows)
            self.derive_again()

    def absorb(self, rows: np.ndarray) -> None:
        """Add rows that the mates have newly read."""
        if len(rows) > _MOST_ABSORBED or (len(rows) and not self.heard()):
            self.share(np.concatenate([self.shared.rows(), rows]))
        elif len(rows):
            self.shared.add(rows)
            self._catch_up(rows)
            self._bound_estimates()

    def _catch_up(self, rows: np.ndarray) -> None:
        patches = self.patches.cells.locate_all(np.column_stack([rows['x'], rows['y']]))
        for patch, row in zip(patches.tolist(), rows[['value', 'count', 'pulls']].tolist(),
                              strict=True):
            if patch >= 0:
                self.belief.absorb(patch, float(self.transform(row[0])), *row[1:])

    def memory(self) -> PlacedMemory:
        if self._derived is None:
            return self._unplaced
        return self._unplaced.with_state_of(self._derived.bandit, self.patches)

    def adopt(self, derived: Derived) -> None:
        """Move onto a belief that was derived a while ago, and bring it up to date."""
        self._take(derived, self.memory())

    def configure(self, settings: MissionSettings, searched: np.ndarray | None = None) -> None:
        """Take new settings. The mask `searched`, if given, is used in place of their polygon."""
        self.settings = settings
        if self._floor:
            if searched is None:
                searched = self.patches.inside(settings.search_polygon)
            self._floor = replace(self._floor, searched=searched)

    def restrict(self, closures: np.ndarray, closed: np.ndarray, here: int | None,
                 unreached: Sequence[int] = ()) -> None:
        """Tell the policy where it may go.

        `closures` say how navigation has fared with each patch, `closed` marks the patches that
        read too high to enter, and `here` is the robot's patch. The `unreached` ones failed at
        their last try, though they may be open for another.
        """
        policy = self.policy
        sealed = closures == Closure.SEALED
        policy.restrict(self.searched & (closures == Closure.OPEN) & ~closed,
                        closures >= Closure.OBSTRUCTED, sealed | closed)
        policy.move_to(policy.position if here is None else here)
        failed = closures > Closure.OPEN
        shut_off = failed | closed
        if shut_off.any():
            shut_off |= np.isinf(policy.routes().hops)
        self._floor = replace(self.floor, too_small=closures == Closure.TOO_SMALL,
                              shut_off=shut_off, walled_off=sealed,
                              avoided=shut_off & ~failed & closed.any(),
                              unreached=shut_off | np.isin(np.arange(len(failed)), unreached))

    def forget(self) -> None:
        self.log.clear()
        self.shared = SharedRows()
        self.model = SensorModel(self.settings)
        self._unplaced = PlacedMemory()
        if self._derived:
            self._take(self._derived, self._unplaced)

    def _take(self, derived: Derived, memory: PlacedMemory) -> None:
        now = self.believed()
        earlier = self._derived
        if derived.believed.model is not now.model:
            derived = now.derive(derived.patches)
        since = Believed(now.rows[now.rows['pull'] >= derived.believed.pulls], now.pulls,
                         now.model).history(derived.patches)
        derived.bandit.update(replace(since, rewards=derived.transform(since.rewards)))
        policy = self.policy if earlier and earlier.patches is derived.patches else None
        self._derived = derived
        self._unplaced = memory.hand_to(derived.bandit, derived.patches)
        own = derived.history.ages < derived.believed.pulls
        watched = self._contradictions
        self._contradictions = Contradictions(
            derived.history[own], derived.places[own], derived.believed.pulls, self._began,
            self.settings.limit)
        if watched and not policy:
            self._contradictions.inherit(watched)
        self._catch_up(added_since(derived.believed.shared, now.shared))
        self._bound_estimates(force=True)
        if policy:
            self.policy.chosen_by = policy.chosen_by
            self.policy.move_to(policy.position)
            self.policy.restrict(policy.wanted, policy.avoided, policy.blocked)
        else:
            patches = self.patches
            none = np.zeros(self.patches.count, bool)
            self._floor = Floor(
                patches, patches.inside(self.settings.search_polygon), none, none, patches.beyond,
                self.settings.explore, none, none, none)
            self._edges_by = None
            self.policy.wanted = self.searched

    def learn(self, batch: Batch, resolution: float) -> tuple[np.ndarray, Doubt | None]:
        """Put a pull into the log and the belief. `resolution` is the sensor's least step.

        Return its rows as rewards, and the record of any earlier pulls that it has belied.
        """
        assert self._derived is not None
        rows = self.log.add(batch.readings, wind=batch.wind)
        model = self._new_model()
        if outdated := model != self.model:
            self.model = model
        rows = Believed(rows, self.pulls, self.model).rewards()
        reward = float(rows['value'].mean())
        self._derived.bandit.observe(batch.patch, float(self.transform(reward)), 1, len(rows))
        found = None
        # A whiff of gas that does not come again is no glitch, and a plume that swings no change.
        if (self.settings.learns_sensor and not self.settings.seeks_gas and self._contradictions
                and not outdated):
            found = self._contradictions.add(self.pulls - 1, batch, reward, resolution)
        if isinstance(found, Outdated):  # It may go on fading, which is like a warm-up.
            self._began = found.last + 1
        if (found and self.log.note(found)) or outdated:
            self.derive_again()
        elif self.settings.learns_sensor and (self.believed().checkpoint()
                                              != self._derived.checkpoint):
            watched = self._contradictions
            self.derive_again()
            self._contradictions = watched  # It has lost no pulls, and may be following a drift.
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

    def expected_best(self) -> int | None:
        """The highest patch of a prior that was given, until it has been read."""
        assert self._derived is not None
        if self._derived.expected is None:
            return None
        expected = np.where(self.policy.wanted, self._derived.expected, -np.inf)
        patch = int(expected.argmax())
        return None if self.belief.weights[patch] or np.isinf(expected[patch]) else patch

    def derive_again(self) -> None:
        self.model = self._new_model()  # A derivation under way is then known to be old.
        if self._derived:
            self.adopt(self._derived)

    def _bound_estimates(self, force: bool = False) -> None:
        """Every few pulls, work out how far each patch's own readings let its estimate stray.

        There are no such bounds with a given prior or a half life, since the plain mean knows of
        neither, nor with a slow sensor, since undoing its lag overshoots as the robot passes.
        """
        belief = self.belief
        settings = self.settings
        every = REVIEW_EVERY * len(self.log.ledger.accounts)
        if settings.learns_sensor and not (settings.half_life or settings.lags) and (
                force or belief.steps - self._bounded_at >= every):
            self._bounded_at = belief.steps
            self._bounds = bounds(
                self.believed().rewards(), self.patches, self.transform, belief.noise,
                belief.moments()[0])

    def estimates(self) -> np.ndarray:
        """The belief's means, held as near to each patch's own readings as their noise allows."""
        return np.clip(self.belief.moments()[0], *self._bounds)

    def best_patch(self) -> int | None:
        """The patch with the highest estimate, of those that were read."""
        read = (self.belief.weights > 0) & self.floor.candidates
        if not (self.heard() and read.any()):
            return None
        return int(np.where(read, self.estimates(), -np.inf).argmax())

    def tolerance(self) -> float:
        """In the sensor's units, by how much a patch may beat the best one without that counting.

        A sensor that lags flattens a peak's top, so its default is halved.
        """
        patch = self.best_patch()
        transform = self.transform
        if patch is None or self.settings.tolerance:
            return self.settings.tolerance
        means = self.estimates()
        deviations = self.belief.moments()[1]
        top = transform.undo(means[patch])
        rest = means[np.isfinite(deviations)]
        height = min(top - transform.undo(rest).mean(),
                     (means[patch] - rest.mean()) * transform.stretch(top))
        return TOLERANCE / (1 + self.settings.lags) * max(0.0, float(height))

    def outlook(self, wary: bool = False) -> Outlook:
        """The posterior that both the goals and the claims come from."""
        made_from = self._derived, self.pulls, self._bounded_at, self.belief.steps, self.floor
        if wary not in self._outlooks or self._outlooks[wary][0] != made_from:
            patch = self.best_patch()
            transform = self.transform
            tolerance = None
            if patch is not None:
                top = transform.undo(self.estimates()[patch])
                tolerance = float(transform(top + self.tolerance()) - transform(top))
            self._outlooks[wary] = made_from, self.belief.outlook(
                Question(self.floor.candidates, patch, tolerance, wary, self.estimates()))
        return self._outlooks[wary][1]

    def heard(self) -> bool:
        """Whether any reading was more than "no signal"."""
        return self.model.heard or not self.settings.no_signal
