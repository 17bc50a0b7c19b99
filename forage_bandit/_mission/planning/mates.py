"""What a robot does for the sake of its team, in place of what it would do alone."""

import numpy as np

from ..._bandits.arms import Routes
from ..._bandits.papers.graphical import Decision
from ..._checks import Point
from ..belief.search import Search
from ..floor.patch_map import NEARBY
from ..records import WITNESSES
from ..searches.peak.goals import Choices, PeakSearch
from ..searches.review import Verdict
from ..team.crew import Crew

_STANDBY = 180.0  # Seconds for which a robot whose floor is decided waits to help a mate.
# Seconds that it waits while no mate is on a tour, since one may be about to set out.
_LAST_CALL = 4.0


class Mates:
    """Chooses this robot's part in the team's work. `role` names that part in its messages."""

    def __init__(self, search: Search, verdict: Verdict, crew: Crew) -> None:
        self._search = search
        self._verdict = verdict
        self._crew = crew
        self.role = 'tour'
        # The place at which it helps a mate, and the pull at which it arrived there.
        self._assisting: tuple[Point | None, int] = None, 0
        self._idle_from = 0  # The pull at which it last had work of its own.

    def share(self, peak: PeakSearch, width: float) -> Decision:
        """One robot holds the best peak. The others climb and tour the rest, and then park."""
        crew = self._crew
        was = self.role
        choices = Choices(self._search, width, crew.lanes())
        best = choices.posterior.best
        home = choices.from_best <= NEARBY
        due = self._verdict.must_compare
        role = 'compare' if due and was != 'tour' else 'hold' if was == 'compare' else was
        if choices.stands_out and crew.holds(best, role):
            self.role = 'compare' if due else 'hold'
            alone = peak.climb(choices, home) or peak.settle(choices)
            # The sensors are compared once the top is found, or they would all follow it about.
            found = choices.posterior.read[alone.goal]
            return Decision(best, choices.routes, 'team') if due and found else alone
        if choices.stands_out and role == 'compare' and not home[self._search.policy.position]:
            self.role = role
            return Decision(best, choices.routes, 'team')
        decision = peak.climb(choices, ~home & crew.apart()) or peak.tour(choices, returns=False)
        self.role = 'tour' if decision else 'idle'
        return decision or Decision(crew.parking(choices.hops, best), choices.routes, 'team')

    def note_work(self) -> None:
        self.role = 'tour'
        self._idle_from = self._search.pulls

    def assist(self, routes: Routes, more_to_come: bool) -> Decision | None:
        """The goal of a robot whose own sweep is done, or None once it need wait no longer.

        It takes over a goal that a mate is far from, or else parks out of the way.
        """
        search = self._search
        crew = self._crew
        policy = self._search.policy
        self.role = 'idle'
        if not crew:
            return None
        hops = np.where(policy.wanted & ~policy.blocked, routes.hops, np.inf)
        place, since = self._assisting
        stop = None if place is None else search.patches.locate(place)
        if stop is None or np.isinf(hops[stop]) or search.pulls - since > WITNESSES:
            stop = crew.goal_to_take(hops)
        if stop is None or stop != policy.position or place != search.patches.waypoint(stop):
            since = search.pulls
        self._assisting = None if stop is None else search.patches.waypoint(stop), since
        if stop is not None:
            return Decision(stop, routes, 'team')
        stop = crew.parking(hops)
        idle = search.pulls - self._idle_from
        patience = _STANDBY if crew.any_touring() else _LAST_CALL
        awaited = idle * search.settings.sample_period < patience
        if stop != policy.position or more_to_come or awaited:
            return Decision(stop, routes, 'team')
        return None
