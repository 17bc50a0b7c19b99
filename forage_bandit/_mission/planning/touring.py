"""Keeps a tour across changes of the map."""

import numpy as np

from ..patch_map import PatchMap
from ..search import Search
from .tour import Drivers, Errand, Tour


class Touring:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._planned: tuple[PatchMap, Tour] | None = None

    def next_stop(self, errand: Errand, drivers: Drivers) -> int | None:
        return self._tour().next_stop(errand, drivers)

    def _tour(self) -> Tour:
        patches, stops = self._search.patches, np.zeros(0, int)
        if self._planned:
            old, tour = self._planned
            if old is patches:
                return tour
            stops = patches.cells.locate_all(old.waypoints[tour.stops])
        self._planned = patches, Tour(patches.layout.ways, stops[stops >= 0].tolist())
        return self._planned[1]
