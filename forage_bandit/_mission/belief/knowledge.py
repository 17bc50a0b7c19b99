"""Keeps the evidence, the floor and the belief in step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..cache import cached_by
from ..evidence.log import EvidenceLog
from ..floor.failed_patches import Closure
from ..floor.floor import Floor
from ..floor.frontiers import open_edges
from ..kriging.atlas import Atlas
from ..records import Record
from ..settings import MissionSettings
from .derivation import Derived
from .field import BeliefTracker
from .placed_memory import PlacedMemory
from .situation import Situation


class Knowledge:
    """`now` is what they come to, once a map has been adopted and there is a `floor`.

    `epoch` counts the upsets after which no earlier review of the claim holds: new settings, a
    restart, a reset and a jump of the pose.
    """

    def __init__(self, settings: MissionSettings, log: EvidenceLog,
                 memory: PlacedMemory | None = None, prior: np.ndarray | None = None) -> None:
        self.settings = settings
        self.log = log
        self.field = BeliefTracker(settings, log, memory, prior)
        self.atlas = Atlas(log, lambda: self.field.shared.rows())
        self.epoch = 0
        self._floor: Floor | None = None

    @property
    def ready(self) -> bool:
        return self._floor is not None

    @property
    def floor(self) -> Floor | None:
        if self._floor and self.settings.explore:
            self._give_up_dead_ends(self._floor)
        return self._floor

    @cached_by(lambda self, floor: (floor.patches, self.log.records_version))
    def _give_up_dead_ends(self, floor: Floor) -> None:
        edges = open_edges(floor.patches, self.log.records())
        if (edges != floor.edges).any():
            self._floor = replace(floor, edges=edges)

    @property
    def now(self) -> Situation:
        return self._situation(self.floor)

    @cached_by(lambda self, floor: (floor, self.settings, self.field.version))
    def _situation(self, floor: Floor | None) -> Situation:
        derived = self.field.derived
        assert floor and derived
        return Situation(self.settings, self.log, floor, floor.patches, self.field, derived.belief,
                         derived.transform, derived.policy, self.atlas)

    def note(self, *records: Record | None) -> None:
        """Put records into the log, and have the belief follow."""
        for record in filter(None, records):
            if self.log.note(record):
                self.field.derive_again()

    def adopt(self, derived: Derived) -> None:
        """Move onto new patches, with the belief that was derived for them."""
        self.field.adopt(derived)
        self.atlas.move_to(derived.patches)
        self._floor = Floor.of(derived.patches, self.settings)
        self.now.policy.wanted = self._floor.searched

    def configure(self, settings: MissionSettings, searched: np.ndarray | None = None) -> None:
        """Take new settings. The mask `searched`, if given, is used in place of their polygon."""
        self.settings = self.field.settings = settings
        self.epoch += 1
        if self._floor:
            if searched is None:
                searched = self._floor.patches.inside(settings.search_polygon)
            self._floor = replace(self._floor, searched=searched)

    def restrict(self, closures: np.ndarray, closed: np.ndarray, here: int | None,
                 unreached: Sequence[int] = ()) -> None:
        """Tell the policy where it may go.

        `closures` say how navigation has fared with each patch, `closed` marks the patches that
        read too high to enter, and `here` is the robot's patch. The `unreached` ones failed at
        their last try, though they may be open for another.
        """
        floor = self.now.floor
        policy = self.now.policy
        sealed = closures == Closure.SEALED
        failed = closures > Closure.OPEN
        shut_off = failed | closed
        policy.restrict(floor.searched & ~shut_off, closures >= Closure.OBSTRUCTED, sealed | closed)
        if here is not None:
            policy.move_to(here)
        if shut_off.any():
            shut_off |= np.isinf(policy.routes().hops)
        self._floor = replace(floor, too_small=closures == Closure.TOO_SMALL, shut_off=shut_off,
                              walled_off=sealed, avoided=shut_off & ~failed & closed.any(),
                              unreached=shut_off | np.isin(np.arange(len(failed)), unreached))

    def forget(self) -> None:
        self.log.clear()
        self.field.forget()
        self.atlas.forget()
        self.epoch += 1
