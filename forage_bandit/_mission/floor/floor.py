"""The floor that a search is about: the map's patches, and which of them are open to it."""

from dataclasses import dataclass

import numpy as np

from ..settings import MissionSettings
from .patch_map import PatchMap


@dataclass(frozen=True, eq=False)
class Floor:
    """Each array has an entry for every patch."""

    patches: PatchMap
    searched: np.ndarray  # It lies in the polygon.
    too_small: np.ndarray  # The robot cannot stop in it, so it is never named as the best.
    shut_off: np.ndarray  # Navigation has failed to reach it, or the patches that lead to it.
    edges: np.ndarray  # The square metres that may lie behind an open edge of the map there.
    explore: bool
    walled_off: np.ndarray  # Navigation has failed to get through it.
    avoided: np.ndarray  # It is shut off only by `avoid_above`, or by a silent sensor.
    unreached: np.ndarray  # It is shut off, or is due for another try after it was.

    @classmethod
    def of(cls, patches: PatchMap, settings: MissionSettings) -> 'Floor':
        """The floor before navigation has failed anywhere."""
        none = np.zeros(patches.count, bool)
        return cls(patches, patches.inside(settings.search_polygon), none, none, patches.beyond,
                   settings.explore, none, none, none)

    @property
    def candidates(self) -> np.ndarray:
        usable = self.searched & ~self.too_small
        return usable if usable.any() else self.searched

    @property
    def unexplored(self) -> np.ndarray:
        """The square metres that the robot is still to explore behind each patch."""
        return self.edges * (self.explore & self.candidates & ~self.shut_off)

    @property
    def is_empty(self) -> bool:
        """Whether the polygon holds no patch, and exploring can lead to none."""
        return not (self.searched.any() or (self.explore and self.edges.any()))

    @property
    def given_up(self) -> bool:
        """Whether some edge of the map did not open while a robot waited beside it."""
        return bool((self.edges != self.patches.beyond).any())
