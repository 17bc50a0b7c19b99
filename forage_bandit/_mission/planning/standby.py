"""What a robot does for its team once its own work is done."""

import numpy as np

from ..._checks import Point
from ..belief.situation import Situation
from ..records import WITNESSES
from ..team.teammates import Teammates
from ..touring.decision import Decision

_STANDBY = 180.0  # Seconds for which a robot whose floor is decided waits to help a mate.
# Seconds that it waits while no mate is on a tour, since one may be about to set out.
_LAST_CALL = 4.0


class Standby:
    """Keeps a robot whose own work is done at the service of its mates."""

    def __init__(self) -> None:
        # The place at which it helps a mate, and the pull at which it arrived there.
        self._assisting: tuple[Point | None, int] = None, 0
        self.idle_from = 0  # The pull at which it last had work of its own.

    def assist(self, now: Situation, mates: Teammates, more_to_come: bool) -> Decision | None:
        """The goal of a robot whose own sweep is done, or None once it need wait no longer.

        It takes over a goal that a mate is far from, or else parks out of the way.
        """
        if not mates:
            return None
        routes = now.policy.routes()
        hops = now.hops_to_goals(routes)
        place, since = self._assisting
        stop = None if place is None else now.patches.locate(place)
        if stop is None or np.isinf(hops[stop]) or now.pulls - since > WITNESSES:
            stop = mates.goal_to_take(hops)
        if stop is None or stop != now.policy.position or place != now.patches.waypoint(stop):
            since = now.pulls
        self._assisting = None if stop is None else now.patches.waypoint(stop), since
        if stop is not None:
            return Decision(stop, routes, 'team', role='idle')
        stop = mates.parking(hops)
        idle = now.pulls - self.idle_from
        patience = _STANDBY if mates.on_tour else _LAST_CALL
        awaited = idle * now.settings.sample_period < patience
        if stop != now.policy.position or more_to_come or awaited:
            return Decision(stop, routes, 'team', role='idle')
        return None
