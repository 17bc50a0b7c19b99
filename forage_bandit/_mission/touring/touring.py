"""The one tour that serves all objectives. It is kept while the map changes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..belief.search import Search
from ..floor.patch_map import PatchMap
from ..team.crew import Crew
from .frontiers import Frontiers
from .tour import Drivers, Errand, Tour


class Stop(NamedTuple):
    patch: int
    chosen_by: str  # It is empty if the stop serves only the errand that was given.


class Touring:
    """Plans any objective's errand, with the map's edges added and the mates' share left out."""

    def __init__(self, search: Search, crew: Crew) -> None:
        self._search = search
        self._crew = crew
        self.frontiers = Frontiers(search)
        self._planned: tuple[PatchMap, Tour] | None = None

    def next_stop(self, given: Errand, drivers: Drivers) -> Stop | None:
        errand = self.frontiers.added_to(given, drivers.robot)
        hops = drivers.robot
        drivers = replace(drivers, robot=np.where(errand.stops, hops, np.inf),
                          hasty=self.frontiers.endless(hops))
        if self._crew:  # A mate's goal is a reading to come.
            doubts = errand.doubts.copy()
            doubts[errand.covers[self._crew.goals()].indices] = 0
            errand = replace(errand, doubts=doubts)
            drivers = replace(drivers, mates=self._crew.touring)
        if (stop := self._tour().next_stop(errand, drivers)) is None:
            return None
        opens_edge = (errand.covers[stop].indices >= len(given.doubts)).any()
        return Stop(self.frontiers.kept_moving(stop, hops), 'frontier' if opens_edge else '')

    def _tour(self) -> Tour:
        patches = self._search.patches
        stops = np.zeros(0, int)
        if self._planned:
            old, tour = self._planned
            if old is patches:
                return tour
            stops = patches.cells.locate_all(old.waypoints[tour.stops])
        self._planned = patches, Tour(patches.layout.driving, stops[stops >= 0].tolist(),
                                      patches.gaps.tightness)
        return self._planned[1]
