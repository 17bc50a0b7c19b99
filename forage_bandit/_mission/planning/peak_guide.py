"""Lets the default policy climb by its limits, and has it check the rest in one tour."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from ..._bandits.beliefs.hiding import Flank, within
from ..._bandits.policies.on_graph import Choice, Choose
from ..._tuning import TUNING
from ..claims.readout import low_ground, stands_out
from ..claims.verdict import Verdict
from ..search import Search
from .tour import Drivers, Errand
from .touring import Touring


class PeakGuide:
    def __init__(self, search: Search, verdict: Verdict, touring: Touring) -> None:
        self._search, self._verdict, self._touring = search, verdict, touring
        self._on_tour = False

    def __call__(self, choose: Choose) -> Choice:
        search, policy, wanted = self._search, self._search.policy, self._verdict.wanted()
        policy.restless = False
        if wanted is None and not search.beyond().any():
            return choose(True)
        wanted = wanted or TUNING.usual_confidence
        best, (means, _) = search.best_patch(), search.belief.moments()
        if best is None or not stands_out(search, best):
            return self._look_round(choose)
        promising = means >= means[best] - (1 - TUNING.promise) * (means[best] - low_ground(search))
        claim = self._verdict.best
        policy.restless = claim is None or claim.probability < wanted
        if not policy.restless:
            self._on_tour = False
            return choose(promising)
        # The patches that were read can wait until no better peak can hide.
        fresh = promising & (search.belief.weights == 0)
        if self._on_tour:  # it must not be drawn back halfway
            fresh &= search.patches.near(policy.position, TUNING.at_home)
        goal, routes = choose(fresh) if fresh.any() else (best, None)
        if fresh[goal]:
            return goal, routes
        routes = routes or policy.routes()
        hops = np.where(policy.open_goals(routes.hops), routes.hops, np.inf)
        rising = np.where(promising & (search.beyond() > 0), hops, np.inf)
        if rising.min() <= (TUNING.at_home if self._on_tour else len(hops)):
            errand = self._touring.astir(int(rising.argmin()), hops)
        else:
            errand = self._confirm(best, hops)
        if errand is None:
            errand = self._check_floor(best, hops, routes.path, wanted)
            self._on_tour = errand is not None
        if errand is None:
            errand = self._rival(best, hops)
        return choose(promising) if errand is None else (errand, routes)

    def _look_round(self, choose: Choose) -> Choice:
        """Nothing stands out yet: see the floor from afar, and then ever more closely."""
        search, policy = self._search, self._search.policy
        routes, unread = policy.routes(), search.belief.weights == 0
        hops = np.where(policy.open_goals(routes.hops), routes.hops, np.inf)
        policy.restless = True
        for reach in TUNING.first_looks:
            covers = within(search.patches.layout.sight, np.full(len(unread), reach))
            unseen = (covers @ (1.0 - unread) == 0) & np.isfinite(hops)
            stop = self._touring.next_stop(
                Errand(covers, unseen.astype(float), TUNING.first_slack * search.searched.sum()),
                Drivers(hops, routes.path))
            if stop is not None:
                return stop, routes
        return choose(True)

    def _confirm(self, best: int, hops: np.ndarray) -> int | None:
        """The nearest unread patch round the best, and then the best once more."""
        search = self._search
        due = search.belief.unconfirmed(best, np.isfinite(hops))
        if search.policy.position == best and due.pop(best, None) is not None and not due:
            due = dict.fromkeys(search.patches.arms.neighbours(best).tolist(), 1)  # a step away
        return min((patch for patch in due if np.isfinite(hops[patch])), key=hops.item,
                   default=None)

    def _check_floor(self, best: int, hops: np.ndarray, path: Callable[[int], list[int]],
                     wanted: float) -> int | None:
        """The next stop of the tour that leaves no room for a higher peak."""
        search, belief = self._search, self._search.belief
        (means, deviations), read = belief.moments(), belief.weights > 0
        hiding = belief.could_hide(best, self._verdict.tolerance) * search.candidates()
        hiding[best] = 0
        hiding[(hiding < 0.05) | np.isinf(hops)] = 0
        reach = Flank(search.patches.arms, best, read, means).reach(
            means + 2 * np.minimum(deviations, np.median(deviations[read])))
        slack = TUNING.tour_slack * (1 - wanted ** (1 / TUNING.caution)) * search.candidates().sum()
        back = search.patches.hops_from(best)
        stop = self._touring.next_stop(
            Errand(within(search.patches.layout.sight, np.where(read, 0, reach)), hiding, slack),
            Drivers(hops, path, back))
        asked = bool(search.settings.confidence)
        if stop is None or asked or 2 * (hops[stop] + back[stop]) <= search.policy.hops_left:
            return stop
        return None

    def _rival(self, best: int, hops: np.ndarray) -> int | None:
        """The patch that is likeliest to beat the best one, for its distance."""
        belief = self._search.belief
        means, deviations = belief.moments()
        deviations = deviations * belief.noise.excess_at_top() * belief.misfit
        with np.errstate(over='ignore'):
            rivalry = ndtr((means - means[best] - self._verdict.tolerance)
                           / np.maximum(deviations, 1e-300))
        scores = np.where(rivalry < 1e-4, 0, rivalry) / (2 + hops) ** 2
        return int(scores.argmax()) if scores.any() else None
