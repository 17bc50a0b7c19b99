"""The search for the best spot."""

import numpy as np

from ...belief.situation import Situation
from ...cache import cached_by
from ...events import BestSpot, Claim
from ...reasons import Conclusion, Ending, Remark
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ..search import Search
from .claim import is_flat, is_found, peak_claim
from .goals import PeakGoals


class PeakSearch(Search):
    steers_by_best = True
    names_the_best = True

    def __init__(self) -> None:
        super().__init__()
        self._goals = PeakGoals(self.touring)
        self._found = False  # The verdict at the last review.

    @cached_by(lambda self, now, best: (now, now.log.records_version, best))
    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        return peak_claim(now, best)

    def caveats(self, now: Situation) -> list[Remark]:
        return [Remark(Conclusion.FLAT)] if self.names_the_best and is_flat(now) else []

    def review(self, now: Situation, best: BestSpot | None) -> None:
        self._found = bool(now.settings.confidence) and is_found(now, best)

    def ending(self, now: Situation) -> Remark | None:
        return Remark(Ending.AIM_REACHED, name='confidence') if self._found else None

    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        return expected_peak(now, mates) or self._goals.decide(now, mates)


def expected_peak(now: Situation, mates: Teammates) -> Decision | None:
    """The highest patch of a prior that the user has given, until it has been read."""
    assert now.field.derived is not None
    if now.field.derived.expected is None:
        return None
    expected = np.where(now.policy.wanted, now.field.derived.expected, -np.inf)
    patch = int(expected.argmax())
    if now.belief.weights[patch] or np.isinf(expected[patch]) or not mates.nearest_to(patch):
        return None
    routes = now.policy.routes()
    if np.isinf(routes.hops[patch]):
        return None
    return Decision(patch, routes, 'prior', role=mates.role)
