"""Reads the floor until it is known as well as was asked, or as well as the time allows."""

import numpy as np

from ...._bandits.beliefs.footprints import REACH
from ...._bandits.policies.tour import Drivers, SetCover
from ...belief.situation import Situation
from ...cache import cached_by
from ...events import BestSpot, Claim
from ...floor.patch_map import PatchMap
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ..search import Search
from .accuracy import Accuracy, reach_in_hops
from .claim import map_claim
from .route import MOST_PATCHES, MapRoute
from .to_do import Unmapped

_PASS = 0.7  # With no limit on the time, a pass drives so many hops for each patch that is unknown.
_LAST_SHARE = 0.1  # With less of the floor unknown, a tour of just that is shorter than a pass.
_KNOWN_WEIGHT = 0.05  # In a pass, known floor is worth this share of the other.


class MappingSearch(Search):
    rereads = False  # A steep rise is a part of the map.

    def __init__(self) -> None:
        super().__init__()
        self._starts = 0

    @cached_by(lambda self, now, best: (now.atlas, now.atlas.version, now.log.version, now.floor))
    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        return map_claim(now, self._accuracies(now), Unmapped(now, []).given_up)

    @cached_by(lambda self, now: (now.atlas, now.atlas.version))
    def _accuracies(self, now: Situation) -> list[Accuracy]:
        return [Accuracy(channel, field, now.log.settings_of(channel))
                for channel, field in now.atlas.latest.items()]

    def start_afresh(self) -> None:
        self._starts += 1

    @cached_by(lambda self, patches: (patches, self._starts))
    def _route(self, patches: PatchMap) -> MapRoute:
        return MapRoute(patches)

    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        routes = now.policy.routes()
        hops = now.hops_to_goals(routes)
        open_ = np.isfinite(hops)
        to_do = Unmapped(now, self._accuracies(now))
        unread = int(np.count_nonzero(open_ & (to_do.pulls == 0)))
        hops_left = now.policy.hops_left * (1 + len(mates.on_tour))
        reaches = [reach_in_hops(now.settings)]
        if now.settings.max_duration:  # Lanes so far apart cover the rest in the time that is left.
            reaches = [int(min(unread / max(2 * hops_left, 1), REACH)), 0]
        # A route is planned for one robot and the whole floor. Otherwise a tour must do.
        alone = not (mates or now.floor.unexplored.any() or now.patches.count > MOST_PATCHES)
        for reach in reaches:
            problem, pending = to_do.problem(open_, reach)
            stop = self._on_route(now, to_do, problem, open_, hops_left < unread) if alone else None
            if stop is not None:
                return Decision(stop, routes, 'map')
            if found := self.touring.next_stop(now, mates, problem, Drivers(hops, routes.path)):
                return Decision(found.patch, routes, found.chosen_by or 'map')
        self.touring.left_to_mates = bool(problem.doubts.sum() > problem.slack)
        return Decision(now.policy.position, routes, 'map') if pending else None

    def _on_route(self, now: Situation, to_do: Unmapped, problem: SetCover, open_: np.ndarray,
                  hurried: bool) -> int | None:
        route = self._route(now.patches)
        weights = to_do.weights()
        unknown = problem.doubts > 0
        if hurried:
            route.left = now.policy.hops_left + 1
        elif problem.doubts.sum() < _LAST_SHARE * now.patches.areas[now.floor.searched].sum():
            return None
        else:
            weights *= _KNOWN_WEIGHT + unknown
            # A pass has its length from the start, or the far floor could be put off for ever.
            if route.left < 1:
                route.left = _PASS * np.count_nonzero(unknown)
        stop = route.next_stop(now.policy.position, to_do.pulls / now.settings.pace, weights, open_)
        if stop is None:
            route.left = 0.0
        return stop
