"""The belief about the field and the policy that reads it, kept up to date with the evidence."""

from dataclasses import replace

import numpy as np

from ..evidence.log import EvidenceLog
from ..evidence.sensor_model import SensorModel
from ..inputs.sampler import Batch
from ..records import Doubt, Frozen, Outdated
from ..sensor.contradictions import Contradictions
from ..settings import MissionSettings
from .derivation import Believed, Derived
from .own_readings import bounds
from .placed_memory import PlacedMemory
from .shared_rows import SharedRows, added_since

# With more new rows of the team at once, it is quicker to derive the belief afresh.
_MOST_ABSORBED = 200


class BeliefTracker:
    """It holds no doubt of its own about any reading: those are records in the log.

    Until the first `adopt` it has no patches, and only holds what it was given. `version` counts
    its changes.
    """

    def __init__(self, settings: MissionSettings, log: EvidenceLog, memory: PlacedMemory | None,
                 prior: np.ndarray | None) -> None:
        self.settings = settings
        self._log = log
        self._prior = prior
        self._began = log.pulls
        self.version = 0
        self.shared = SharedRows()
        self.model = self._new_model()
        # The part of the policy's state that lies on no patch.
        self._unplaced = memory or PlacedMemory()
        self.derived: Derived | None = None
        self._contradictions: Contradictions | None = None

    def _new_model(self) -> SensorModel:
        return SensorModel.of(self.settings, self._log.rows(), self.shared.rows()['value'])

    def heard(self) -> bool:
        """Whether any reading was more than "no signal"."""
        return self.model.heard

    def believed(self) -> Believed:
        store = self._log.store
        return Believed(store.rows(), store.pulls, self.model, self.shared.rows(), self._prior)

    def memory(self) -> PlacedMemory:
        if self.derived is None:
            return self._unplaced
        return self._unplaced.with_state_of(self.derived.bandit, self.derived.patches)

    def share(self, rows: np.ndarray) -> None:
        """Replace the mates' readings with these rows, and derive the belief again."""
        if len(rows) or len(self.shared.rows()):
            self.shared = SharedRows(rows)
            self.derive_again()

    def absorb(self, rows: np.ndarray) -> None:
        """Add rows that the mates have newly read."""
        if len(rows) > _MOST_ABSORBED or (len(rows) and not self.heard()):
            self.share(np.concatenate([self.shared.rows(), rows]))
        elif len(rows) and self.derived:
            self.shared.add(rows)
            self.derived.absorb(rows)
            self.version += 1

    def forget(self) -> None:
        self.shared = SharedRows()
        self.model = self._new_model()
        self._unplaced = PlacedMemory()
        if self.derived:
            self._take(self.derived, self._unplaced)

    def derive_again(self) -> None:
        self.model = self._new_model()  # A derivation under way is then known to be old.
        if self.derived:
            self.adopt(self.derived)

    def adopt(self, derived: Derived) -> None:
        """Move onto a belief that was derived a while ago, and bring it up to date."""
        self._take(derived, self.memory())

    def _take(self, derived: Derived, memory: PlacedMemory) -> None:
        latest = self.believed()
        earlier = self.derived
        if derived.believed.model is not latest.model:
            derived = latest.derive(derived.patches)
        pulls = derived.believed.pulls
        since, _ = Believed(latest.rows[latest.rows['pull'] >= pulls], latest.pulls,
                            latest.model).history(derived.patches)
        derived.bandit.update(replace(since, rewards=derived.transform(since.rewards)))
        self.derived = derived
        self._unplaced = memory.hand_to(derived.bandit, derived.patches)
        own = derived.history.ages < pulls
        watched = self._contradictions
        self._contradictions = Contradictions(derived.history[own], derived.points[own], pulls,
                                              self._began)
        derived.absorb(added_since(derived.believed.shared, latest.shared))
        self.version += 1
        if earlier and earlier.patches is derived.patches:
            policy = earlier.policy
            derived.policy.chosen_by = policy.chosen_by
            derived.policy.move_to(policy.position)
            derived.policy.restrict(policy.wanted, policy.avoided, policy.blocked)
        elif watched:
            self._contradictions.inherit(watched)

    def learn(self, batch: Batch, resolution: float) -> tuple[np.ndarray, Doubt | None]:
        """Put a pull into the log and the belief. `resolution` is the sensor's least step.

        Return its rows as rewards, and the record of any earlier pulls that it has belied.
        """
        assert self.derived and self._contradictions
        settings = self.settings
        pull = self._log.pulls
        rows = self._log.add(batch.readings, wind=batch.wind)
        model = self._new_model()
        if outdated := model != self.model:
            self.model = model
        rows = Believed(rows, pull + 1, self.model).rewards()
        reward = float(rows['value'].mean())
        self.derived.bandit.observe(batch.patch, float(self.derived.transform(reward)), 1,
                                    len(rows))
        found = None
        # A whiff of gas that does not come again is no glitch, and a plume that swings no change.
        # A sweep must not pass over a rise that has gone, so it has a second look of its own.
        if settings.learns_sensor and not (settings.seeks_gas or settings.covers_floor or outdated):
            found = self._contradictions.add(pull, batch, reward, resolution)
        if isinstance(found, Outdated):  # It may go on fading, which is like a warm-up.
            self._began = found.last + 1
        if (found and self._log.note(found)) or outdated:
            self.derive_again()
        elif settings.learns_sensor and self.believed().checkpoint() != self.derived.checkpoint:
            watched = self._contradictions
            self.derive_again()
            self._contradictions = watched  # It has lost no pulls, and may be following a drift.
        self.version += 1
        return rows, found

    def pass_over(self, batch: Batch, record: Frozen) -> None:
        """Put a pull into the log with the record that doubts it. The policy only counts it."""
        assert self.derived is not None
        self._log.add(batch.readings)
        self._log.note(record)
        self.derived.policy.learn(batch.patch, 0.0)
        self.version += 1

    def bounds(self) -> np.ndarray:
        """Each patch's least and greatest estimate, by its own readings.

        There are no such bounds with a given prior or a half life, since the plain mean knows of
        neither, nor with a slow sensor, since undoing its lag overshoots as the robot passes.
        """
        derived = self.derived
        settings = self.settings
        if not (derived and settings.learns_sensor) or settings.half_life or settings.lags:
            return np.array([[-np.inf], [np.inf]])
        return bounds(self.believed().rewards(), derived.patches, derived.transform,
                      derived.belief.noise, derived.belief.moments()[0])
