"""Fits a tour to the edges of the map and to the team, and keeps it while the map changes."""

from dataclasses import replace

import numpy as np

from ..._bandits.beliefs.hiding import within
from ..._tuning import TUNING
from ..patch_map import PatchMap
from ..search import Search
from ..team.crew import Crew
from .tour import Drivers, Errand, Tour


class Touring:
    def __init__(self, search: Search, crew: Crew) -> None:
        self._search, self._crew = search, crew
        self._planned: tuple[PatchMap, Tour] | None = None

    def next_stop(self, errand: Errand, drivers: Drivers) -> int | None:
        search, sight = self._search, self._search.patches.layout.sight
        beyond = search.floor.unexplored * np.isfinite(drivers.robot)
        if len(edges := np.flatnonzero(beyond)):
            # A look from nearby may open an edge. If it does not, the robot goes closer.
            covers = within(sight, np.where(search.belief.weights, 0, TUNING.frontier_look))
            doubts = beyond / search.settings.patch_size ** 2
            doubts += search.patches.endless * errand.slack  # so that it is never left
            errand = errand.with_more(covers[:, edges], doubts[edges])
            if search.patches.endless[edges].any():
                drivers = replace(drivers, hasty=True)
        if self._crew:  # a mate's goal is a reading to come
            doubts = errand.doubts.copy()
            doubts[errand.covers[self._crew.goals()].indices] = 0
            errand, drivers = replace(errand, doubts=doubts), replace(drivers,
                                                                      mates=self._crew.touring)
        return self.astir(self._tour().next_stop(errand, drivers), drivers.robot)

    def astir(self, stop: int | None, hops: np.ndarray) -> int | None:
        """At an edge the robot steps aside and back, since SLAM takes scans only as it moves."""
        search = self._search
        if stop != search.policy.position or not search.floor.unexplored[stop]:
            return stop
        return min((patch for patch in search.patches.arms.neighbours(stop).tolist()
                    if np.isfinite(hops[patch])), key=search.belief.weights.item, default=stop)

    def _tour(self) -> Tour:
        patches, stops = self._search.patches, np.zeros(0, int)
        if self._planned:
            old, tour = self._planned
            if old is patches:
                return tour
            stops = patches.cells.locate_all(old.waypoints[tour.stops])
        self._planned = patches, Tour(patches.layout.ways, stops[stops >= 0].tolist())
        return self._planned[1]
