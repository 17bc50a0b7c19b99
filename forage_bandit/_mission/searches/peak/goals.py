"""The policy chooses the goals of a search for the best spot. This adds the map's edges, and parts
the work among a team."""

import numpy as np

from ...._bandits.policies.goals import NEARBY, Brief, Choice, Contenders
from ...._bandits.policies.tour import Drivers, SetCover
from ...belief.situation import Situation
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ...touring.frontiers import nearest_frontier
from ...touring.touring import Touring, TourStop


class PeakGoals:
    def __init__(self, touring: Touring) -> None:
        self._touring = touring
        self._stop: TourStop | None = None  # The tour's, at this decision.

    def decide(self, now: Situation, mates: Teammates) -> Decision:
        def next_stop(problem: SetCover, drivers: Drivers) -> int | None:
            self._stop = self._touring.next_stop(now, mates, problem, drivers)
            return self._stop and self._stop.patch

        self._stop = None
        contenders = now.ucl.contenders(Brief(now.outlook, next_stop, now.settings.confidence,
                                              mates.lanes() if mates else None))
        if mates:
            return self._share(now, mates, contenders)
        decision = _high_edge(now, contenders) or self._decision(contenders.choice())
        # So a mate that comes later leaves the best peak to this robot.
        return decision._replace(role='hold')

    def _decision(self, choice: Choice) -> Decision:
        if self._stop and self._stop.patch == choice.goal and self._stop.chosen_by:
            return Decision(choice.goal, choice.routes, self._stop.chosen_by)
        return Decision(choice.goal, choice.routes, 'ucl', choice.scores)

    def _share(self, now: Situation, mates: Teammates, contenders: Contenders) -> Decision:
        """One robot holds the best peak. The others climb and tour the rest, and then park."""
        best = now.outlook.best
        home = contenders.from_best <= NEARBY
        due = mates.team.must_compare
        role = mates.role
        if due and role != 'tour':
            role = 'compare'
        elif role == 'compare':
            role = 'hold'
        compare = Decision(best, contenders.routes, 'team', role='compare')
        if contenders.stands_out and mates.holds(best, role):
            alone = _high_edge(now, contenders, home) or self._decision(
                contenders.climb(home) or contenders.settle())
            # The sensors are compared once the top is found, or they would all follow it about.
            if due and now.read[alone.goal]:
                return compare
            return alone._replace(role='compare' if due else 'hold')
        if contenders.stands_out and role == 'compare' and not home[now.policy.position]:
            return compare
        free = ~home & mates.apart()
        if edge := _high_edge(now, contenders, free):
            return edge
        if choice := contenders.climb(free) or contenders.tour(returns=False):
            return self._decision(choice)
        parking = mates.parking(contenders.hops, best)
        return Decision(parking, contenders.routes, 'team', role='idle')


def _high_edge(now: Situation, contenders: Contenders,
               among: np.ndarray | bool = True) -> Decision | None:
    """An edge of the map on high ground that is near cannot wait."""
    return nearest_frontier(now, contenders.high_and_near & among, contenders.hops,
                            contenders.routes)
