"""The search that rules out every source of `least_strength`, or else locates one."""

from ....belief.situation import Situation
from ....events import BestSpot, Claim
from ....team.teammates import Teammates
from ....touring.decision import Decision
from ..search import NamingSources


class RulingOutSearch(NamingSources):
    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        assert now.settings.least_strength is not None
        assessed = self._ruling_out.assessment(now, now.settings.least_strength)
        return self.with_sources(now, assessed.claim)

    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        assert now.settings.least_strength is not None
        return (self._source_goals.pin_down(now, mates)
                or self._ruling_out.decide(now, mates, now.settings.least_strength))
