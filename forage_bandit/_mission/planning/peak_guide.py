"""Lets the default policy climb by its limits, and has it check the rest in one tour."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from ..._bandits.arms import Routes
from ..._bandits.beliefs.best import widening
from ..._bandits.beliefs.hiding import Flank, within
from ..._bandits.policies.on_graph import Choice, Choose
from ..._tuning import TUNING
from ..claims.leads import leads, loose_ends, promising_patches, stands_out
from ..claims.verdict import Verdict
from ..search import Search
from ..team.crew import Crew
from .tour import Drivers, Errand
from .touring import Touring


class PeakGuide:
    """`role` is what the robot is about, as its team is told."""

    def __init__(self, search: Search, verdict: Verdict, touring: Touring, crew: Crew) -> None:
        self._search, self._verdict, self._touring, self._crew = search, verdict, touring, crew
        self.role = 'tour'

    def __call__(self, choose: Choose) -> Choice:
        search, policy, wanted = self._search, self._search.policy, self._verdict.wanted()
        best, claim, was = search.best_patch(), self._verdict.best, self.role
        policy.restless, self.role = False, 'hold'
        if (expected := search.expected_best()) is not None and self._crew.nearest_to(expected):
            routes = policy.routes()
            if np.isfinite(routes.hops[expected]):
                return expected, routes
        if wanted is None and not search.floor.unexplored.any() and not self._crew:
            return choose(True)
        if best is None or not stands_out(search, best):
            return self._look_round(choose)
        wanted, promising = wanted or TUNING.usual_confidence, promising_patches(search, best)
        policy.restless = claim is None or claim.probability < wanted
        if self._crew:
            return self._in_team(choose, best, promising, wanted, was)
        if not policy.restless:
            return choose(promising)
        # Farther floor is left to the tour, which takes it in order.
        near = search.patches.near(policy.position, TUNING.at_home)
        goal, routes = self._climb(choose, promising & near)
        hops = self._hops(routes)
        goal = _first(
            goal, lambda: self._check_floor(best, routes, wanted, search.patches.hops_from(best)),
            lambda: self._confirm(best, hops), lambda: self._rival(best, hops))
        return choose(promising) if goal is None else (goal, routes)

    def _in_team(self, choose: Choose, best: int, promising: np.ndarray, wanted: float,
                 was: str) -> Choice:
        search, crew, policy = self._search, self._crew, self._search.policy
        home, due = search.patches.hops_from(best) <= TUNING.at_home, self._verdict.must_compare
        role = 'compare' if due and was != 'tour' else 'hold' if was == 'compare' else was
        if crew.holds(best, role):
            self.role = 'compare' if due else 'hold'
            return self._hold(choose, best, promising & home, due)
        if role == 'compare' and search.patches.hops_from(best)[policy.position] > TUNING.at_home:
            self.role, policy.restless = role, True
            return best, None
        sure, policy.restless, self.role = not policy.restless, True, 'tour'
        free = ~home & crew.apart()
        goal, routes = self._climb(
            choose, promising & free & search.patches.near(policy.position, TUNING.at_home))
        hops = self._hops(routes)
        if not sure or self._verdict.wanted() is None:
            goal = _first(goal, lambda: self._check_floor(best, routes, wanted, None))
        if goal is None:
            self.role, policy.restless = 'idle', due or not sure
            goal = None if sure or due else self._rival(best, np.where(free, hops, np.inf))
        return crew.parking(hops, best) if goal is None else goal, routes

    def _hold(self, choose: Choose, best: int, promising: np.ndarray, comparing: bool) -> Choice:
        if comparing or not self._search.policy.restless:
            self._search.policy.restless = comparing
            return (best, None) if comparing else choose(promising)
        goal, routes = self._climb(choose, promising)
        hops = np.where(self._search.patches.hops_from(best) <= TUNING.at_home, self._hops(routes),
                        np.inf)
        goal = _first(goal, lambda: self._confirm(best, hops), lambda: self._rival(best, hops))
        return choose(promising) if goal is None else (goal, routes)

    def _hops(self, routes: Routes) -> np.ndarray:
        return np.where(self._search.policy.open_goals(routes.hops), routes.hops, np.inf)

    def _climb(self, choose: Choose, promising: np.ndarray) -> tuple[int | None, Routes]:
        """To unread patches, and past the map's edge. Those that were read can wait."""
        search = self._search
        fresh = promising & (search.belief.weights == 0)
        goal, routes = choose(fresh) if fresh.any() else (0, None)
        routes = routes or search.policy.routes()
        if fresh[goal]:
            return goal, routes
        hops = self._hops(routes)
        edges = np.where(promising & (search.floor.unexplored > 0), hops, np.inf)
        rising = np.isfinite(edges.min())
        return self._touring.astir(int(edges.argmin()), hops) if rising else None, routes

    def _look_round(self, choose: Choose) -> Choice:
        """Nothing stands out yet: see the floor from afar, and then ever more closely."""
        search, policy = self._search, self._search.policy
        routes, unread = policy.routes(), search.belief.weights == 0
        hops, policy.restless, self.role = self._hops(routes), True, 'tour'
        for reach in TUNING.first_looks:
            covers = within(search.patches.layout.sight, np.full(len(unread), reach))
            unseen = (covers @ (1.0 - unread) == 0) & np.isfinite(hops)
            stop = self._touring.next_stop(
                Errand(covers, unseen.astype(float), TUNING.first_slack * search.searched.sum()),
                Drivers(hops, routes.path))
            if stop is not None:
                return stop, routes
        if not self._crew:
            return choose(True)
        goal, _ = choose(free := self._crew.apart())
        self.role = 'idle'
        return goal if free[goal] else self._crew.parking(hops), routes

    def _confirm(self, best: int, hops: np.ndarray) -> int | None:
        """The nearest unread patch round the best, and then the best once more."""
        search = self._search
        due = search.belief.unconfirmed(best, np.isfinite(hops))
        if search.policy.position == best and due.pop(best, None) is not None and not due:
            due = dict.fromkeys(search.patches.arms.neighbours(best).tolist(), 1)  # a step away
        return min((patch for patch in due if np.isfinite(hops[patch])), key=hops.item,
                   default=None)

    def _check_floor(self, best: int, routes: Routes, wanted: float,
                     back: np.ndarray | None) -> int | None:
        """The next stop of the tour that leaves no room for a higher peak."""
        search, belief, hops = self._search, self._search.belief, self._hops(routes)
        ends = [patch for patch in loose_ends(search, best) if np.isfinite(hops[patch])]
        climbs = [patch for patch in leads(search, best) if np.isfinite(hops[patch])]
        if climbs := climbs + [patch for patch in ends if hops[patch] <= TUNING.at_home]:
            return min(climbs, key=hops.item)
        (means, deviations), read = belief.moments(), belief.weights > 0
        narrow = search.settings.thorough
        hiding = belief.could_hide(best, self._verdict.tolerance, narrow) * search.floor.candidates
        hiding[best] = 0
        hiding[(hiding < TUNING.least_hiding) | np.isinf(hops)] = 0
        reach = Flank(search.patches.arms, best, read, means, narrow).reach(
            means + 2 * np.minimum(deviations, np.median(deviations[read])))
        slack = (TUNING.tour_slack * (1 - wanted ** (1 / TUNING.caution))
                 * search.floor.candidates.sum())
        covers = within(search.patches.layout.sight, np.where(read, 0, reach))
        stop = self._touring.next_stop(Errand(covers, hiding, slack).with_visits(ends, 1 + slack),
                                       Drivers(hops, routes.path, back))
        if stop is None or back is None or search.settings.confidence:
            return stop
        return stop if 2 * (hops[stop] + back[stop]) <= search.policy.hops_left else None

    def _rival(self, best: int, hops: np.ndarray) -> int | None:
        """The patch that is likeliest to beat the best one, for its distance."""
        belief = self._search.belief
        means, deviations = belief.moments()
        deviations = deviations * widening(belief, best, cautious=True)
        with np.errstate(over='ignore'):
            rivalry = ndtr((means - means[best] - self._verdict.tolerance)
                           / np.maximum(deviations, 1e-300))
        scores = np.where(rivalry < TUNING.least_rivalry, 0, rivalry) / (2 + hops) ** 2
        return int(scores.argmax()) if scores.any() else None


def _first(goal: int | None, *others: Callable[[], int | None]) -> int | None:
    for other in others:
        goal = other() if goal is None else goal
    return goal
