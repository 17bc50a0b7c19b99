"""A patrol with no threshold. It finds the best spot, and then sweeps round after round."""

from dataclasses import replace

from ..belief.situation import Situation
from ..events import BestSpot, Claim
from ..team.teammates import Teammates
from ..touring.decision import Decision
from .peak.search import PeakSearch
from .threshold.claim import alarms
from .threshold.sweep import Sweep


class PeakPatrol(PeakSearch):
    """Half the height of the peak stands in for the threshold of its sweeps."""

    def __init__(self) -> None:
        super().__init__()
        self._sweep = Sweep(self.touring)

    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        claim = super().claim(now, best)
        return replace(claim, alarms=alarms(claim.hotspots, now.log.records(), now.settings))

    def ending(self, now: Situation) -> None:
        return None

    def is_sweeping(self, now: Situation) -> bool:
        return now.log.ledger.round > 0

    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        if self.is_sweeping(now):
            return self._sweep.decide(now, mates)
        return super().next_goal(now, mates)

    def start_afresh(self) -> None:
        super().start_afresh()
        self._sweep.start_afresh()

    def ends_round(self, now: Situation, claim: Claim) -> bool:
        """The first round ends when the search for the best spot would."""
        if self.is_sweeping(now):
            return False
        return self.is_baseline(now, claim) or now.ucl.narrowings > 0

    def is_baseline(self, now: Situation, claim: Claim) -> bool:
        return bool(self.is_sweeping(now) or claim.verdict == 'found' or claim.flat)
