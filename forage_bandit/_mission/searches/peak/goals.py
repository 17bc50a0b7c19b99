"""The search for the best spot. Every goal is a *contender*: a patch whose upper credible limit
reaches the best patch's. This only puts the contenders into an order that saves travel."""

from collections.abc import Iterator

import numpy as np

from ...._bandits.beliefs.footprints import REACH
from ...._bandits.beliefs.posterior import HIGH_GROUND, FieldPosterior
from ...._bandits.policies.goals import PATIENCE
from ...._bandits.policies.tour import Drivers, SetCover
from ...belief.situation import Situation
from ...floor.patch_map import NEARBY
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ...touring.frontiers import nearest_frontier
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

    def __init__(self, now: Situation, mates: Teammates, busy: np.ndarray | None = None) -> None:
        outlook = now.wary_outlook if now.settings.wary else now.outlook
        assert isinstance(outlook, FieldPosterior)
        self.posterior = outlook
        self.now = now
        self.mates = mates
        self.routes = now.policy.routes(busy)
        self.hops = now.hops_to_open_goals(self.routes)
        self.limits = outlook.limits(now.ucl.width())
        self.contenders = (outlook.among & np.isfinite(self.hops)
                           & (self.limits >= self.limits[outlook.best]))
        self.from_best = now.patches.hops_from(outlook.best)
        self.stands_out = outlook.trust > 0.5
        self.on_top = (self.from_best <= NEARBY) & self.stands_out

    def most_promising(self, among: np.ndarray) -> int | None:
        """Of these contenders, the one whose limit is highest for the way there."""
        if not (among := np.flatnonzero(among & self.contenders)).size:
            return None
        gains = self.limits[among] - self.posterior.means[self.posterior.best]
        return int(among[(gains / (NEARBY + self.hops[among])).argmax()])


class PeakGoals:
    """It climbs what is near, tours the far contenders, and then settles the best peak's top."""

    def __init__(self, touring: Touring) -> None:
        self._touring = touring
        self._toured_at: int | None = None  # The step at which the last tour ended, while at rest.

    def decide(self, now: Situation, mates: Teammates) -> Decision:
        if mates:
            return self._share(Choices(now, mates, mates.lanes()))
        if plans_tours(now) or now.floor.unexplored.any():
            choices = Choices(now, mates)
            decision = _climb(choices) or self._tour(choices, returns=True) or _settle(choices)
        else:
            decision = Decision(*now.ucl.own_choice(now.outlook), 'ucl', tentative=False)
        # So a mate that comes later leaves the best peak to this robot.
        return decision._replace(role='hold')

    def _share(self, choices: Choices) -> Decision:
        """One robot holds the best peak. The others climb and tour the rest, and then park."""
        mates = choices.mates
        best = choices.posterior.best
        home = choices.from_best <= NEARBY
        due = mates.team.must_compare
        role = mates.role
        if due and role != 'tour':
            role = 'compare'
        elif role == 'compare':
            role = 'hold'
        compare = Decision(best, choices.routes, 'team', role='compare')
        if choices.stands_out and mates.holds(best, role):
            alone = _climb(choices, home) or _settle(choices)
            # The sensors are compared once the top is found, or they would all follow it about.
            if due and choices.posterior.read[alone.goal]:
                return compare
            return alone._replace(role='compare' if due else 'hold')
        if choices.stands_out and role == 'compare' and not home[choices.now.policy.position]:
            return compare
        return (_climb(choices, ~home & mates.apart()) or self._tour(choices, returns=False)
                or Decision(mates.parking(choices.hops, best), choices.routes, 'team', role='idle'))

    def _tour(self, choices: Choices, returns: bool) -> Decision | None:
        """The next stop on the way past all doubts that do not lie on the best peak's top.

        While nothing stands out, each tour that finds nothing is followed by a closer one.
        """
        now = choices.now
        posterior = choices.posterior
        doubts = posterior.doubts * ~choices.on_top * np.isfinite(choices.hops)
        allowed = 1 / (now.settings.confidence or USUAL_CONFIDENCE) - 1
        if self._can_wait(now, float(doubts.sum()) / posterior.trust, allowed):
            return None
        end = choices.from_best if returns and choices.stands_out else None
        drivers = Drivers(choices.hops, choices.routes.path, end)
        for share in _ever_closer(posterior.trust, once=choices.stands_out):
            problem = _set_cover(choices, doubts, _SLACK * allowed * share)
            stop = self._touring.next_stop(now, choices.mates, problem, drivers)
            if stop and _leaves_time(choices, stop.patch, end):
                self._toured_at = None
                return Decision(stop.patch, choices.routes, stop.chosen_by or 'ucl')
        self._toured_at = now.belief.steps
        return None

    def _can_wait(self, now: Situation, odds: float, allowed: float) -> bool:
        """Doubts creep back as the estimates settle, and one more trip for all beats one for each.

        So a robot that has just come home puts up with more of them than one that has long rested.
        """
        if self._toured_at is None or now.floor.unexplored.any():
            return False
        if now.settings.confidence:  # The mission cannot end until they are gone.
            return odds <= (1 + _SLACK) / 2 * allowed
        return odds <= _CREEP * allowed * max(1, 2 * self._toured_at / max(now.belief.steps, 1))


def plans_tours(now: Situation) -> bool:
    """Whether to tour. A short run, a very long one and one in a changing field do not."""
    settings = now.settings
    return bool(settings.confidence) or not (
        settings.horizon or settings.half_life
        or now.belief.steps / settings.pace >= PATIENCE * now.patches.count)


def _climb(choices: Choices, among: np.ndarray | bool = True) -> Decision | None:
    """High ground that is near and unread, or an edge of the map there, cannot wait."""
    posterior = choices.posterior
    high = (posterior.heights > HIGH_GROUND) & (choices.hops <= NEARBY) & among
    if not choices.stands_out:
        return None
    goal = choices.most_promising(high & ~posterior.read & (posterior.chances >= _CLIMB))
    if goal is None:
        return nearest_frontier(choices.now, high, choices.hops, choices.routes)
    return Decision(goal, choices.routes, 'ucl')


def _leaves_time(choices: Choices, stop: int, end: np.ndarray | None) -> bool:
    """A mission of limited duration keeps half of what is left for the best spot."""
    now = choices.now
    return (end is None or bool(now.settings.confidence)
            or 2 * (choices.hops[stop] + end[stop]) <= now.policy.hops_left)


def _settle(choices: Choices) -> Decision:
    """The best patch, its neighbours, and any other that may yet beat it, the nearer first."""
    now = choices.now
    posterior = choices.posterior
    risk = 1 - (now.settings.confidence or USUAL_CONFIDENCE)
    if now.settings.confidence:
        # It is not yet sure, or it would have ended. No tour is due, so nothing else would read
        # a far rival.
        due = (posterior.rivalry > _MINOR * risk) | (choices.on_top & (
            posterior.chances > _MINOR * risk / max(choices.on_top.sum(), 1)))
    else:
        due = np.where(choices.on_top, posterior.chances > _MINOR * risk,
                       posterior.rivalry * posterior.read > risk / 2)
    goal = choices.most_promising(due | (choices.from_best < 2))
    if goal is None:  # The best patch cannot be reached.
        return Decision(*now.ucl.own_choice(choices.posterior), 'ucl')
    return Decision(goal, choices.routes, 'ucl', bool(choices.hops[goal] > 1))


def _ever_closer(trust: float, once: bool) -> Iterator[float]:
    """The shares of the usual slack for one tour after another, down to the best patch's trust."""
    share = 1.0
    yield share
    while share > trust and not once:
        share = max(share / 4, trust)
        yield share


def _set_cover(choices: Choices, doubts: np.ndarray, slack: float) -> SetCover:
    """Its doubts are scaled so that a patch of which nothing is known weighs about 1."""
    posterior = choices.posterior
    count = np.count_nonzero(choices.posterior.among)
    due = doubts * (choices.contenders & (doubts > slack / count))
    reach = np.full(len(due), -1)
    reach[due > 0] = posterior.clearing_reach(np.flatnonzero(due), 3 * slack / count)
    # To read a patch again tells little more of those round it.
    covers = choices.now.patches.arms.footprints.covers(np.where(posterior.read, 0, REACH), reach)
    return SetCover(covers, count * due, count * max(slack - (doubts - due).sum(), slack / 4),
                    choices.contenders)
