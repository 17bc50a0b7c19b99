"""The search for the sources themselves, by the expected information for each hop driven."""

import numpy as np

from ...._checks import Point
from ...arrays import distances
from ...belief.situation import Situation
from ...settings import MissionSettings
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ...touring.frontiers import nearest_frontier
from .candidates import Candidate, SourcePosterior
from .claim import is_located, listed
from .tracker import SourceTracker

_SETTING_OUT = 15.0  # Hops that are charged to every trip, or the nearest patch would always win.
_LOYALTY = 1.5  # A new goal must be so many times better than the present one.
# The least expected information, in nats, about a found source that earns a visit.
_WORTH_A_VISIT = 0.05
_LONG_STAY = 4.0  # Seconds in a patch, after which more readings there teach half as much.
# That least information is this many times smaller while the source is not sure, or a
# `source_radius` is still to be met, since the verdict waits on it.
_FOR_A_DOUBT = 10
# It is this many times smaller for a source that has not shown, since any one visit says little of
# that.
_FOR_A_FURTHER = 20
# The factor on the score of a patch near a mate or its goal, which spreads the team out.
_BESIDE_A_MATE = 0.1
_CLOSE_LOOK = 2.5  # Metres from a source within which a visit may show that it is two, or no point.


class SourceGoals:
    """Chooses the goals of a search for sources.

    `exhausted` says that no patch was worth a visit at the last decision.
    """

    def __init__(self, tracker: SourceTracker) -> None:
        self._tracker = tracker
        self.exhausted = False
        self._goal: Point | None = None

    def pin_down(self, now: Situation, mates: Teammates) -> Decision | None:
        """A goal that helps to locate a source that has shown, or None if none is due."""
        posterior = self._tracker.posterior
        if not (posterior and posterior.found):
            return None
        if is_located(listed(posterior), now.settings):
            return None
        return self.most_telling(now, mates, posterior.found)

    def decide(self, now: Situation, mates: Teammates) -> Decision:
        """A goal that tells of any candidate, or an edge of the map, or else a place to rest."""
        assert self._tracker.posterior is not None
        if decision := self.most_telling(now, mates, self._tracker.posterior.candidates):
            return decision
        routes = now.policy.routes()
        hops = now.hops_to_open_goals(routes)
        decision = nearest_frontier(now, np.isfinite(hops), hops, routes)
        self.exhausted = decision is None
        return decision or Decision(self.resting_patch(now, mates, hops), routes, 'source',
                                    role='idle')

    def most_telling(self, now: Situation, mates: Teammates, candidates: list[Candidate],
                     hurried: bool = False) -> Decision | None:
        """The goal with the most information on these candidates for its travel, if any.

        It is `hurried` while other work waits, and then leaves out the visits that tell little.
        """
        gains = self._gains(now, candidates, hurried)
        if not gains.any():
            return None
        routes = now.policy.routes(1 - gains / gains.max())
        hops = now.hops_to_open_goals(routes)
        scores = gains / (_SETTING_OUT + hops)
        if mates:
            scores *= np.where(mates.apart(), 1, _BESIDE_A_MATE)
        if self._goal and (kept := now.patches.locate(self._goal)) is not None:
            scores[kept] *= _LOYALTY if hops[kept] else 1
        if not scores.any():
            return None
        goal = int(scores.argmax())
        self._goal = now.patches.waypoint(goal)
        return Decision(goal, routes, 'source')

    def _gains(self, now: Situation, candidates: list[Candidate], hurried: bool) -> np.ndarray:
        posterior = self._tracker.posterior
        assert posterior is not None
        weights = now.belief.weights
        pulls = weights * now.belief.steps / (weights.sum() or 1)
        seconds = pulls * now.settings.sample_period
        gains = np.zeros(len(weights))
        for candidate, nats in zip(candidates, self._tracker.information(now.patches),
                                   strict=False):
            nats = nats / (1 + (seconds / _LONG_STAY) ** 2)
            least = _least_worth(now.settings, posterior, candidate)
            if hurried and not posterior.found:
                # However unlikely a first source has become, a tour would come upon it later.
                least = _WORTH_A_VISIT
            elif hurried and candidate is not posterior.further:
                least = max(least, _WORTH_A_VISIT)
            gains += np.where(nats * posterior.patience > least, nats, 0)
            if candidate.unsettled:
                close = distances(now.patches.waypoints, candidate.where.place) < _CLOSE_LOOK
                gains[close & (seconds < _LONG_STAY / 2)] += _WORTH_A_VISIT
        return gains

    @property
    def is_harmful(self) -> bool:
        """Whether a source has shown beside which the robot should not rest."""
        posterior = self._tracker.posterior
        return bool(posterior and posterior.found and posterior.harmful)

    def resting_patch(self, now: Situation, mates: Teammates, hops: np.ndarray) -> int:
        """The nearest patch to rest at that is in no mate's way.

        With a harmful source, it must also read no more than about the floor's median.
        """
        if self.is_harmful:
            expected = self._tracker.expected(now.patches, 0.5)
            usual = np.median(expected[np.isfinite(hops)])
            # A robot that rests already is not sent on by a slight change of the forecast.
            hops = np.where(expected <= usual + abs(usual) * (hops == 0), hops, np.inf)
        if not mates.team.mates:
            return int(hops.argmin())
        return mates.parking(hops + 4 * len(hops) * ~mates.own_bays())


def _least_worth(settings: MissionSettings, posterior: SourcePosterior,
                 candidate: Candidate) -> float:
    """The least information about a candidate, in nats, for which a patch is worth a visit.

    A source that may not be there is looked for until it would hardly have been missed.
    """
    if candidate is posterior.further:
        unlikely = posterior.chance_on_the_floor(candidate) < posterior.negligible
        return np.inf if unlikely else _WORTH_A_VISIT / _FOR_A_FURTHER
    if candidate.probability < settings.sureness:
        return _WORTH_A_VISIT / _FOR_A_DOUBT
    if candidate.where.radius <= (settings.source_radius or posterior.near_enough):
        return np.inf
    return _WORTH_A_VISIT / (_FOR_A_DOUBT if settings.source_radius else 1)
