"""The one tour that serves all that a search wants read. It is kept while the map changes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._bandits.policies.tour import Drivers, SetCover, Tour
from ..belief.situation import Situation
from ..cache import cached_by
from ..floor.patch_map import PatchMap
from ..team.teammates import Teammates
from .frontiers import goes_on_without_end, kept_moving, with_frontiers


class TourStop(NamedTuple):
    patch: int
    chosen_by: str  # It is empty if the stop serves only the problem that was given.


class Touring:
    """Solves a set cover as a tour, with the map's edges added and the mates' share left out.

    `left_to_mates` says that work remained at the last decision, though none for this robot.
    """

    def __init__(self) -> None:
        self.left_to_mates = False
        self._stops = np.zeros((0, 2))

    def next_stop(self, now: Situation, mates: Teammates, given: SetCover,
                  drivers: Drivers) -> TourStop | None:
        hops = drivers.robot
        problem = with_frontiers(now, given, hops)
        drivers = replace(drivers.stopping_at(problem.stops), hasty=goes_on_without_end(now, hops))
        if mates:  # A mate's goal is a reading to come.
            doubts = problem.doubts.copy()
            doubts[problem.covers[mates.goals()].indices] = 0
            problem = replace(problem, doubts=doubts)
            drivers = replace(drivers, mates=mates.touring)
        tour = self._tour(now.patches)
        rows = now.log.rows()
        # The sensor is checked where the round began.
        if now.settings.covers_floor and now.pulls > now.log.round_began and len(rows):
            first = rows[(rows['pull'] >= now.log.round_began).argmax()]
            back = tour.distances_from(now.patches.closest((first['x'], first['y'])))
            drivers = replace(drivers, end=np.where(np.isfinite(back), back, 0))
        stop = tour.next_stop(problem, drivers)
        self._stops = now.patches.waypoints[tour.stops]
        if stop is None:
            return None
        opens_edge = (problem.covers[stop].indices >= len(given.doubts)).any()
        return TourStop(kept_moving(now, stop, hops), 'frontier' if opens_edge else '')

    @cached_by(lambda self, patches: patches)
    def _tour(self, patches: PatchMap) -> Tour:
        """The tour on a new map starts from the stops of the last."""
        stops = patches.locate_all(self._stops)
        return Tour(patches.layout.driving, stops[stops >= 0].tolist(), patches.gaps.tightness)
