"""The search for the best spot. Every goal is a *contender*: a patch whose upper credible limit
reaches the best patch's. This only puts the contenders into an order that saves travel."""

from collections.abc import Iterator

import numpy as np

from ...._bandits.beliefs.footprints import REACH
from ...._bandits.beliefs.posterior import HIGH_GROUND, Posterior
from ...._bandits.papers.graphical import Decision
from ...._bandits.policies.goals import PATIENCE
from ...belief.search import Search
from ...floor.patch_map import NEARBY
from ...touring.tour import Drivers, Errand
from ...touring.touring import Touring

USUAL_CONFIDENCE = 0.92  # The floor is checked to this probability, if none is asked for.
_SLACK = 0.7  # A tour may leave this share of the odds that the confidence allows against the best.
_CLIMB = 0.06  # A nearby patch with this chance of beating the best is read before the tour.
_MINOR = 0.1  # A patch whose chance is under this share of the risk that is allowed may wait.
_CREEP = 1.75  # A resting robot sets out again once the odds are this many times those allowed.


class Choices:
    """What the posterior offers at one decision. `hops` are infinite where no goal may be.

    The routes keep off the `busy` patches where that costs little.
    """

    def __init__(self, search: Search, width: float, busy: np.ndarray | None = None) -> None:
        outlook = search.outlook(search.settings.wary)
        assert isinstance(outlook, Posterior)
        self.posterior = outlook
        self.width = width
        self.routes = search.policy.routes(busy)
        self.hops = np.where(search.policy.open_goals(self.routes.hops), self.routes.hops, np.inf)
        self.limits = outlook.limits(width)
        self.contenders = (outlook.among & np.isfinite(self.hops)
                           & (self.limits >= self.limits[outlook.best]))
        self.from_best = search.patches.hops_from(outlook.best)
        self.stands_out = outlook.trust > 0.5
        self.on_top = (self.from_best <= NEARBY) & self.stands_out

    def most_promising(self, among: np.ndarray) -> int | None:
        """Of these contenders, the one whose limit is highest for the way there."""
        if not (among := np.flatnonzero(among & self.contenders)).size:
            return None
        gains = self.limits[among] - self.posterior.means[self.posterior.best]
        return int(among[(gains / (NEARBY + self.hops[among])).argmax()])


class PeakSearch:
    """It climbs what is near, tours the far contenders, and then settles the best peak's top."""

    def __init__(self, search: Search, touring: Touring) -> None:
        self._search = search
        self._touring = touring
        self._toured_at: int | None = None  # The step at which the last tour ended, while at rest.

    @property
    def plans_tours(self) -> bool:
        """Whether to tour. A short run, a very long one and one in a changing field do not."""
        search = self._search
        settings = self._search.settings
        return bool(settings.confidence) or not (
            settings.horizon or settings.half_life
            or search.belief.steps / settings.pace >= PATIENCE * search.patches.count)

    def decide(self, width: float) -> Decision:
        search = self._search
        if not (self.plans_tours or search.floor.unexplored.any()):
            return Decision(*search.ucl.own_choice(width, search.outlook()), 'ucl', False)
        choices = Choices(search, width)
        return self.climb(choices) or self.tour(choices, returns=True) or self.settle(choices)

    def climb(self, choices: Choices, among: np.ndarray | bool = True) -> Decision | None:
        """High ground that is near and unread, or an edge of the map there, cannot wait."""
        posterior = choices.posterior
        high = (posterior.heights > HIGH_GROUND) & (choices.hops <= NEARBY) & among
        if not choices.stands_out:
            return None
        goal = choices.most_promising(high & ~posterior.read & (posterior.chances >= _CLIMB))
        if goal is None:
            return self._touring.frontiers.nearest(high, choices.hops, choices.routes)
        return Decision(goal, choices.routes, 'ucl')

    def tour(self, choices: Choices, returns: bool) -> Decision | None:
        """The next stop on the way past all doubts that do not lie on the best peak's top.

        While nothing stands out, each tour that finds nothing is followed by a closer one.
        """
        search = self._search
        posterior = choices.posterior
        doubts = posterior.doubts * ~choices.on_top * np.isfinite(choices.hops)
        allowed = 1 / (search.settings.confidence or USUAL_CONFIDENCE) - 1
        if self._can_wait(float(doubts.sum()) / posterior.trust, allowed):
            return None
        end = choices.from_best if returns and choices.stands_out else None
        drivers = Drivers(choices.hops, choices.routes.path, end)
        for share in _ever_closer(posterior.trust, once=choices.stands_out):
            errand = _errand(choices, doubts, _SLACK * allowed * share, search)
            stop = self._touring.next_stop(errand, drivers)
            if stop and self._leaves_time(choices, stop.patch, end):
                self._toured_at = None
                return Decision(stop.patch, choices.routes, stop.chosen_by or 'ucl')
        self._toured_at = search.belief.steps
        return None

    def _can_wait(self, odds: float, allowed: float) -> bool:
        """Doubts creep back as the estimates settle, and one more trip for all beats one for each.

        So a robot that has just come home puts up with more of them than one that has long rested.
        """
        search = self._search
        if self._toured_at is None or search.floor.unexplored.any():
            return False
        if search.settings.confidence:  # The mission cannot end until they are gone.
            return odds <= (1 + _SLACK) / 2 * allowed
        return odds <= _CREEP * allowed * max(1, 2 * self._toured_at / max(search.belief.steps, 1))

    def _leaves_time(self, choices: Choices, stop: int, end: np.ndarray | None) -> bool:
        """A mission of limited duration keeps half of what is left for the best spot."""
        search = self._search
        return (end is None or bool(search.settings.confidence)
                or 2 * (choices.hops[stop] + end[stop]) <= search.policy.hops_left)

    def settle(self, choices: Choices) -> Decision:
        """The best patch, its neighbours, and any other that may yet beat it, the nearer first."""
        search = self._search
        posterior = choices.posterior
        risk = 1 - (search.settings.confidence or USUAL_CONFIDENCE)
        if search.settings.confidence:
            # It is not yet sure, or it would have ended. No tour is due, so nothing else would read
            # a far rival.
            due = (posterior.rivalry > _MINOR * risk) | (choices.on_top & (
                posterior.chances > _MINOR * risk / max(choices.on_top.sum(), 1)))
        else:
            due = np.where(choices.on_top, posterior.chances > _MINOR * risk,
                           posterior.rivalry * posterior.read > risk / 2)
        goal = choices.most_promising(due | (choices.from_best < 2))
        if goal is None:  # The best patch cannot be reached.
            return Decision(*search.ucl.own_choice(choices.width, choices.posterior), 'ucl')
        return Decision(goal, choices.routes, 'ucl', bool(choices.hops[goal] > 1))


def _ever_closer(trust: float, once: bool) -> Iterator[float]:
    """The shares of the usual slack for one tour after another, down to the best patch's trust."""
    share = 1.0
    yield share
    while share > trust and not once:
        yield (share := max(share / 4, trust))


def _errand(choices: Choices, doubts: np.ndarray, slack: float, search: Search) -> Errand:
    """Its doubts are scaled so that a patch of which nothing is known weighs about 1."""
    posterior = choices.posterior
    count = np.count_nonzero(choices.posterior.among)
    due = doubts * (choices.contenders & (doubts > slack / count))
    reach = np.full(len(due), -1)
    reach[due > 0] = posterior.clearing_reach(np.flatnonzero(due), 3 * slack / count)
    # To read a patch again tells little more of those round it.
    covers = search.patches.arms.footprints.covers(np.where(posterior.read, 0, REACH), reach)
    return Errand(covers, count * due, count * max(slack - (doubts - due).sum(), slack / 4),
                  choices.contenders)
