"""Chooses who guides the default policy, and says when a sweep or a round of a patrol is over."""

import numpy as np

from ..._bandits.policies.on_graph import Choice, Choose
from ..._checks import Point
from ..._tuning import TUNING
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
        self._sweep = SweepGuide(search, verdict.sweep, touring, crew)
        self._idle_from: int | None = None  # a pull
        self._changed_from = 0  # the pull at which a round first read otherwise

    @property
    def role(self) -> str:
        return (self._peak if self._search.settings.threshold is None else self._sweep).role

    def resting_place(self) -> Point | None:
        """Where to end. Of a team, one robot takes the best spot and the others stand clear."""
        search, best = self._search, self._search.best_patch()
        sweeps = search.settings.threshold is not None
        if best is None or (sweeps and not self._verdict.findings.hotspots):
            return None
        if self._crew.team.mates and (sweeps or not self._crew.holds(best, self.role)):
            best = self._crew.parking(search.policy.routes().hops, best)
        return search.patches.waypoint(best)

    def guide(self, choose: Choose) -> Choice:
        search, verdict, policy = self._search, self._verdict, self._search.policy
        if not search.searched.any():
            return self._approach_polygon()
        if search.settings.threshold is None and not self._patrolling():
            return self._peak(choose)
        policy.restless = True
        if choice := self._sweep():
            return choice
        if not (search.misplaced or search.beyond().any() or self._awaits_retry()):
            self._idle_from = None
            self._sweep.begin_round()
            if search.settings.patrol:
                verdict.begin_round()
            verdict.swept = not search.settings.patrol
        return policy.position, None

    def _approach_polygon(self) -> Choice:
        """It lies beyond the map: go to the edge that leads most nearly there."""
        search, policy = self._search, self._search.policy
        corners, routes = np.reshape(search.settings.search_polygon, (-1, 2)), policy.routes()
        metres = np.hypot(*(search.patches.waypoints - corners.mean(axis=0)).T)
        costs = np.where(search.frontiers.beyond > 0,
                         routes.hops + 2 * metres / search.settings.patch_size, np.inf)
        policy.restless = True
        return int(costs.argmin()) if np.isfinite(costs.min()) else policy.position, routes

    def _patrolling(self) -> bool:
        """With no threshold, a patrol begins when the search for the best spot would end."""
        verdict, found = self._verdict, self._verdict.findings
        if not self._search.settings.patrol:
            return False
        if not verdict.sweep.memory.round_from and (found.verdict == 'found' or found.flat
                                                      or verdict.wanted() is None):
            verdict.begin_round()
        return bool(verdict.sweep.memory.round_from)

    def _awaits_retry(self) -> bool:
        """Floor that was set aside gets another chance before it is reported as not covered."""
        search, settings = self._search, self._search.settings
        self._idle_from = self._idle_from or search.store.pulls
        waited = (search.store.pulls - self._idle_from) * settings.sample_period
        return bool(self._verdict.findings.areas.get('set_aside')
                    and waited < TUNING.last_retries * settings.retry_after)

    def notice_change(self) -> None:
        """In a later round, a place that reads otherwise than before loses its earlier readings."""
        search, sweep = self._search, self._verdict.sweep
        if (search.settings.patrol or search.settings.threshold is not None) and (
                began := sweep.memory.round_from):
            sweep.refresh()
            if disc := sweep.change():
                if self._changed_from < began:  # maybe after an earlier pass of this round
                    self._changed_from = max(began, search.store.pulls - TUNING.witnesses)
                search.void(0, self._changed_from - 1, disc)
