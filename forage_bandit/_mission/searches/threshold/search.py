"""The search for every hot spot."""

import numpy as np

from ...belief.knowledge import Knowledge
from ...belief.situation import Situation
from ...cache import cached_by
from ...events import BestSpot, Claim
from ...inputs.strays import HighReading
from ...records import Silent, Unrepeated
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ..search import Search
from .assessment import Assessment
from .claim import threshold_claim
from .second_look import SecondLook
from .sweep import Sweep


class ThresholdSearch(Search):
    # Only a second look takes back a reading beyond the sensor's range.
    lapsing = Silent, Unrepeated

    def __init__(self) -> None:
        super().__init__()
        self._sweep = Sweep(self.touring)
        self._look = SecondLook()

    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        return self._claim(self._sweep.assessment(now))

    def claim_without_a_map(self, knowledge: Knowledge) -> Claim:
        assessment = self._sweep.assessment(knowledge)
        return self._claim(assessment) if len(assessment.evidence.squares) else Claim()

    @cached_by(lambda self, assessment: assessment)
    def _claim(self, assessment: Assessment) -> Claim:
        return threshold_claim(assessment)

    def is_clear_despite(self, now: Situation, pending: HighReading) -> bool:
        assessment = self._sweep.assessment(now)
        return self._claim(assessment).verdict == 'clear' and bool(
            now.settings.sign * pending.value > assessment.sprt.fit.highest)

    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        return self._sweep.decide(now, mates)

    def start_afresh(self) -> None:
        self._sweep.start_afresh()

    def forget(self) -> None:
        self._look = SecondLook()

    def before_pull(self, knowledge: Knowledge) -> None:
        self._before = self._sweep.assessment(knowledge)

    def after_pull(self, knowledge: Knowledge, values: np.ndarray, rows: np.ndarray) -> None:
        rewards = knowledge.settings.rewards(values)
        knowledge.note(*self._look.review(self._before, rewards, rows))
