"""The search that rules out every source of `least_strength`, or else locates one."""

from ....belief.situation import Situation
from ....cache import cached_by
from ....events import BestSpot, Claim
from ....team.teammates import Teammates
from ....touring.decision import Decision
from ..search import NamingSources
from .assessment import SourceAssessment
from .goals import RulingOutGoals
from .sequential_test import SourceProbes


class RulingOutSearch(NamingSources):
    def __init__(self) -> None:
        super().__init__()
        self._goals = RulingOutGoals(self.touring)

    @cached_by(lambda self, now: now.patches)
    def _probes(self, now: Situation) -> SourceProbes:
        return SourceProbes(self.tracker.surroundings(now.patches), now.settings)

    @cached_by(lambda self, now: (now.log.version, now.floor, now.settings, self.model_version))
    def _assessment(self, now: Situation) -> SourceAssessment:
        return SourceAssessment(now, self._probes(now), self.tracker)

    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        return self._with_sources(now, self._assessment(now).claim)

    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        return (self._source_goals.pin_down(now, mates)
                or self._goals.decide(now, mates, self._assessment(now)))

    def start_afresh(self) -> None:
        self._goals.start_afresh()
