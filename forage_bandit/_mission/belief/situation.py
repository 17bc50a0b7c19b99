"""What is known at one moment. The searches, the planner and the driver read only this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._bandits.arms import Routes
from ..._bandits.beliefs.base import Belief
from ..._bandits.beliefs.outlook import TOLERANCE, Outlook, Question, foot
from ..._bandits.papers.graphical import GraphicalBlockUcl
from ..._bandits.policies.on_graph import GraphStrategy
from ..arrays import places
from ..evidence.log import EvidenceLog
from ..floor.floor import Floor
from ..floor.patch_map import PatchMap
from ..kriging.atlas import Atlas
from ..records import is_sound
from ..settings import OFF_SCALE, MissionSettings
from .field import BeliefTracker
from .transform import Transform


@dataclass(frozen=True, eq=False)
class Situation:
    """It holds until the belief, the floor or the settings change. Take a new one after any write.

    Its parts are for reading only. Values are on the belief's scale, unless they say otherwise.
    """

    settings: MissionSettings
    log: EvidenceLog
    floor: Floor
    patches: PatchMap
    field: BeliefTracker
    belief: Belief
    transform: Transform
    policy: GraphStrategy
    atlas: Atlas

    @property
    def pulls(self) -> int:
        """The number of the next pull."""
        return self.log.pulls

    @property
    def ucl(self) -> GraphicalBlockUcl:
        """The policy, where it is known to be the default one."""
        assert isinstance(self.policy, GraphicalBlockUcl)
        return self.policy

    @cached_property
    def read(self) -> np.ndarray:
        """A mask of the patches that have readings."""
        return self.belief.weights > 0

    @cached_property
    def estimates(self) -> np.ndarray:
        """The belief's means, held as near to each patch's own readings as their noise allows."""
        return np.clip(self.belief.moments()[0], *self.field.bounds())

    @cached_property
    def best_patch(self) -> int | None:
        """The patch with the highest estimate, of those that were read."""
        read = self.read & self.floor.candidates
        if not (self.field.heard() and read.any()):
            return None
        return int(np.where(read, self.estimates, -np.inf).argmax())

    @cached_property
    def best_is_a_bound(self) -> bool:
        """Whether the best patch has read off the scale, so that its height is not known."""
        rows = self.log.rows()
        rows = rows[(self.settings.rewards(rows['value']) == OFF_SCALE) & is_sound(rows)]
        return len(rows) > 0 and self.best_patch in self.patches.locate_all(places(rows))

    @cached_property
    def tolerance(self) -> float:
        """In the sensor's units, by how much a patch may beat the best one without that counting.

        A sensor that lags flattens a peak's top, so its default is halved.
        """
        if self.best_patch is None or self.settings.tolerance:
            return self.settings.tolerance
        best = self.estimates[self.best_patch]
        top = self.transform.undo(best)
        known = self.estimates[np.isfinite(self.belief.moments()[1])]
        height = min(top - foot(self.transform.undo(known), top),
                     (best - foot(known, best)) * self.transform.stretch(top))
        share = TOLERANCE / 2 if self.settings.lags else TOLERANCE
        return share * max(0.0, float(height))

    @cached_property
    def outlook(self) -> Outlook:
        """The posterior that both the goals and the claims come from."""
        tolerance = None
        if self.best_patch is not None:
            top = self.transform.undo(self.estimates[self.best_patch])
            tolerance = float(self.transform(top + self.tolerance) - self.transform(top))
        return self.belief.outlook(Question(
            self.floor.candidates, self.best_patch, tolerance, self.estimates,
            self.settings.peak_width / 2 / self.settings.patch_size, ~self.floor.shut_off))

    def hops_to_goals(self, routes: Routes) -> np.ndarray:
        """The length of each route, or infinity where it ends on a patch that may be no goal."""
        return np.where(self.policy.wanted & ~self.policy.blocked, routes.hops, np.inf)

    def hops_to_open_goals(self, routes: Routes) -> np.ndarray:
        """The same, but the robot's own patch may be a goal if no other may."""
        return np.where(self.policy.open_goals(routes.hops), routes.hops, np.inf)
