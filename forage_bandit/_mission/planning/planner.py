"""Chooses who guides the default policy. It plans, and decides nothing about the mission's end."""

import numpy as np

from ..._bandits.policies.on_graph import Choice, Choose
from ..._checks import Point
from ..claims.assessment import Assessment
from ..claims.verdict import Verdict
from ..search import Search
from ..team.crew import Crew
from .peak_guide import PeakGuide
from .sweep_guide import SweepGuide
from .touring import Touring


class Planner:
    def __init__(self, search: Search, verdict: Verdict, crew: Crew) -> None:
        self._search, self._verdict, touring = search, verdict, Touring(search, crew)
        self._crew = crew
        self._peak = PeakGuide(search, verdict, touring, crew)
        self._sweep = SweepGuide(search, touring, crew)
        self._found_nothing_in: Assessment | None = None

    @property
    def sweeps(self) -> bool:
        """A patrol with no threshold first searches for the best spot."""
        settings = self._search.settings
        return settings.threshold is not None or (settings.patrol
                                                  and self._search.log.ledger.round > 0)

    @property
    def role(self) -> str:
        return (self._sweep if self.sweeps else self._peak).role

    @property
    def exhausted(self) -> bool:
        """Whether a sweep has found nothing to do, with the evidence as it is now."""
        return (self._found_nothing_in is not None
                and self._found_nothing_in is self._verdict.assessment)

    def aim(self) -> Point | None:
        """Where in the goal's patch the sensor must be, if its waypoint will not do."""
        return self._sweep.aim if self._search.policy.restless else None

    def begin_round(self) -> None:
        self._found_nothing_in = None
        self._sweep.begin_round()

    def resting_place(self) -> Point | None:
        """Where to end. Of a team, one robot takes the best spot and the others stand clear."""
        search, best = self._search, self._search.best_patch()
        sweeps = search.settings.threshold is not None
        if best is None or (sweeps and not self._verdict.findings.hotspots):
            return None
        if sweeps:
            spot = self._verdict.findings.hotspots[0]
            best = search.patches.closest((spot.x, spot.y))
        if self._crew.team.mates and (sweeps or not self._crew.holds(best, self.role)):
            best = self._crew.parking(search.policy.routes().hops, best)
        return search.patches.waypoint(best)

    def guide(self, choose: Choose) -> Choice:
        search, verdict, policy = self._search, self._verdict, self._search.policy
        if not search.searched.any():
            return self._approach_polygon()
        if not self.sweeps:
            return self._peak(choose)
        policy.restless, assessment = True, verdict.assessment
        choice = self._sweep(assessment)
        self._found_nothing_in = None if choice else assessment
        return choice or (policy.position, None)

    def _approach_polygon(self) -> Choice:
        """It lies beyond the map: go to the edge that leads most nearly there."""
        search, policy = self._search, self._search.policy
        corners, routes = np.reshape(search.settings.search_polygon, (-1, 2)), policy.routes()
        metres = np.hypot(*(search.patches.waypoints - corners.mean(axis=0)).T)
        costs = np.where(search.floor.edges > 0,
                         routes.hops + 2 * metres / search.settings.patch_size, np.inf)
        policy.restless = True
        return int(costs.argmin()) if np.isfinite(costs.min()) else policy.position, routes
