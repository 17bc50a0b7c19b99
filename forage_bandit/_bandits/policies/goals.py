"""Where Graphical Block UCL goes next: in the library, in the benchmarks and on a robot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arms import Routes
from ..beliefs.footprints import REACH
from ..beliefs.outlook import SURE, Outlook
from ..beliefs.posterior import BROAD, CLEARED, HIGH_GROUND, LAST_RUNG, RULED_OUT, FieldPosterior
from .base import fair_argmax
from .decision import Scores
from .on_graph import GraphStrategy
from .tour import Drivers, SetCover

NEARBY = 4  # Hops within which an arm is worth a side trip, and counts as part of the same peak.
_CLIMB = 0.06  # A nearby arm with this chance of beating the best is read before the tour.
_MINOR = 0.1  # An arm on the top whose chance is under this share of the risk may wait.
# What looks narrower than this share of a broad peak may be a bump of the noise, or on a far peak's
# flank. So broad ones are looked for first, which is quick.
_NARROW = 0.6
_SLACK = 0.6  # A tour goes on until the odds against the best are this share of those allowed.

NextStop = Callable[[SetCover, Drivers], int | None]


class Choice(NamedTuple):
    goal: int
    routes: Routes | None  # If they were needed to find the goal.
    scores: Scores


class Brief(NamedTuple):
    """What a mission knows beyond the policy's own belief."""

    outlook: Outlook
    next_stop: NextStop  # Its tour outlives a map, and takes in the map's edges and the mates.
    confidence: float = 0.0  # The search ends once it is this sure.
    toll: np.ndarray | None = None  # The routes keep off these arms, and not off known ones.


def highest_limit(policy: GraphStrategy, scores: Scores, rng: np.random.Generator,
                  nearest_ties: bool) -> Choice:
    """The paper's choice, however far away."""
    limits = scores.limits
    if not nearest_ties:
        goal = fair_argmax(limits, rng)
        if policy.wanted[goal] and not policy.blocked.any():
            return Choice(goal, None, scores)
    routes = policy.routes()
    limits[~policy.open_goals(routes.hops)] = -np.inf
    if nearest_ties:
        limits = np.where(limits == limits.max(), -routes.hops, -np.inf)
    return Choice(fair_argmax(limits, rng), routes, scores)


@dataclass
class Pacing:
    """How closely the floor is to be checked just now."""

    rung: int = 0  # A tour sets out if a peak of this rung can hide.
    touring: bool = True  # A tour is under way, and goes on to the next rung for good measure.
    may_set_out: bool = True


class Contenders:
    """The arms whose limits reach the best arm's, at one decision, in an order that saves travel.

    It climbs what is near, tours the far ones, and then settles the best peak's top. `hops` are
    infinite where no goal may be.
    """

    def __init__(self, policy: GraphStrategy, level: float, brief: Brief, pacing: Pacing) -> None:
        self.outlook = brief.outlook
        self._policy = policy
        self._level = level
        self._brief = brief
        self._pacing = pacing
        self._confidence = brief.confidence or SURE
        self._risk = (1 - self._confidence) / 2 ** pacing.rung
        self.routes = policy.routes(1 - self.outlook.doubt if brief.toll is None else brief.toll)
        self.hops = np.where(policy.open_goals(self.routes.hops), self.routes.hops, np.inf)
        self.from_best = policy.arms.hops_from(self.outlook.best)

    def choice(self) -> Choice:
        if not isinstance(self.outlook, FieldPosterior):  # No arm tells of a peak at another.
            return self._most_promising(2 * self.hops <= self._policy.hops_left) or self._nearest()
        return self.climb() or self.tour(returns=True) or self.settle()

    @property
    def _posterior(self) -> FieldPosterior:
        assert isinstance(self.outlook, FieldPosterior)
        return self.outlook

    @property
    def stands_out(self) -> bool:
        return self._posterior.trust > 0.5

    @cached_property
    def high_and_near(self) -> np.ndarray:
        return (self._posterior.heights > HIGH_GROUND) & (self.hops <= NEARBY) & self.stands_out

    @cached_property
    def _on_top(self) -> np.ndarray:
        return (self.from_best <= NEARBY) & self.stands_out

    @cached_property
    def _rung(self) -> int:
        """The widest that can still hide, if the best arm is less sure than is asked for."""
        if not isinstance(self.outlook, FieldPosterior):
            return 0
        pacing = self._pacing
        widths = self.outlook.widths
        if widths[0] < _NARROW * widths[BROAD] and (self._hiding(BROAD) & ~self._on_top).any():
            return BROAD
        rung = min(pacing.rung, LAST_RUNG)
        allowed = (1 / self._confidence - 1) * (_SLACK if pacing.touring else 1)
        unsure = self.outlook.odds > allowed * self.outlook.trust
        while unsure and rung < LAST_RUNG and not self._hiding(rung).any():
            rung += 1
        return rung

    @property
    def _closer_rung(self) -> int:
        """A tour keeps a rung in hand, or it would have to set out again as the estimates move."""
        return BROAD if self._rung == BROAD else min(self._rung + 1, LAST_RUNG)

    def _hiding(self, rung: int) -> np.ndarray:
        return (self._posterior.hiding[:, rung] > RULED_OUT) & np.isfinite(self.hops)

    @cached_property
    def scores(self) -> Scores:
        rung = self._closer_rung if self._pacing.touring else self._rung
        limits = self.outlook.limits(self._level, rung)
        limits[~self.outlook.among] = -np.inf
        return Scores(self.outlook.means, limits, self._level, self.outlook.best, rung)

    @cached_property
    def _contending(self) -> np.ndarray:
        limits = self.scores.limits
        least = min(limits[self.outlook.best], np.finfo(float).max)
        return np.isfinite(self.hops) & (limits >= least)

    def _most_promising(self, among: np.ndarray) -> Choice | None:
        """Of these contenders, the one whose limit is highest for the way there."""
        if not (arms := np.flatnonzero(among & self._contending)).size:
            return None
        gains = (self.scores.limits[arms] - self.outlook.means[self.outlook.best]).clip(max=1e300)
        gains *= self._policy.jitter[arms] / (NEARBY + self.hops[arms])
        return Choice(int(arms[gains.argmax()]), self.routes, self.scores)

    def _nearest(self) -> Choice:
        """The best arm cannot be reached, so the one nearest to it stands in."""
        return Choice(self._policy.nearest_open(self.outlook.best, self.routes), self.routes,
                      self.scores)

    def climb(self, among: np.ndarray | bool = True) -> Choice | None:
        """High ground that is near and unread cannot wait."""
        posterior = self._posterior
        return self._most_promising(among & self.high_and_near & ~posterior.read
                                    & (posterior.rivalry >= _CLIMB))

    def tour(self, returns: bool) -> Choice | None:
        """The next stop on the way past all doubts that do not lie on the best peak's top."""
        posterior = self._posterior
        pacing = self._pacing
        if self.stands_out and not (pacing.touring or pacing.may_set_out):
            return None
        away = self._contending & ~self._on_top
        closer = self._closer_rung
        # The rung in hand is worth a side trip, but no journey.
        worth_it = (posterior.hiding[:, closer] > CLEARED) & (self.hops <= REACH) & pacing.touring
        hiding = np.flatnonzero(away & (self._hiding(self._rung) | worth_it))
        reach = np.full(len(away), -1)
        reach[hiding] = posterior.clearing_reach(hiding, closer)
        reach[away & (posterior.rivalry > self._risk / 2)] = 0
        # To read an arm again tells little more of those round it.
        covers = self._policy.arms.footprints.covers(np.where(posterior.read, 0, REACH), reach)
        end = self.from_best if returns and self.stands_out else None
        stop = self._brief.next_stop(SetCover(covers, 1.0 * (reach >= 0), stops=self._contending),
                                     Drivers(self.hops, self.routes.path, end))
        # A run of limited length keeps half of what is left for the best arm.
        if stop is not None and end is not None and (
                2 * (self.hops[stop] + end[stop]) > self._policy.hops_left):
            stop = None
        pacing.touring = stop is not None
        return None if stop is None else Choice(stop, self.routes, self.scores)

    def settle(self) -> Choice:
        """The best arm, its neighbours, and any other on its top that may yet beat it."""
        rivalry = self._posterior.rivalry
        due = self._on_top & ((rivalry > _MINOR * self._risk) | self._hiding(self._rung))
        # Many rivals add up, though each alone may wait. Far ones are dear, so they do wait, unless
        # the search is to end once it is sure.
        rivalry = rivalry * (self._on_top | (self._brief.confidence > 0))
        if rivalry.sum() > self._risk:
            due[rivalry.argmax()] = True
        return self._most_promising(due | (self.from_best < 2)) or self._nearest()
