"""Leads the robot past every place where a source of `least_strength` may still be."""

import numpy as np
from scipy import sparse

from ....._bandits.policies.tour import Drivers, SetCover
from ....belief.situation import Situation
from ....cache import cached_by
from ....records import Frozen
from ....sensor.sequential_test import LEEWAY
from ....team.teammates import Teammates
from ....touring.decision import Decision
from ....touring.stays import Stays
from ....touring.touring import Touring
from ...reservations import hoped_for
from .assessment import LONGEST_STAY, SourceAssessment

_PASS = 3.0  # The seconds of readings that a first visit to a stop is expected to give.


class RulingOutGoals:
    """Plans the tour that rules out a source."""

    def __init__(self, touring: Touring) -> None:
        self._touring = touring
        self.start_afresh()

    def start_afresh(self) -> None:
        self._stays = Stays()

    def decide(self, now: Situation, mates: Teammates,
               assessed: SourceAssessment) -> Decision | None:
        """The next goal, or None when no open patch has anything left to decide."""
        probes = assessed.probes
        self._stays.count(now)
        if now.log.still_open(Frozen):  # No place would be cleared, so the robot waits.
            return None
        # A stay goes on until there is evidence to spare, as the scale of the test may yet change.
        needed = assessed.test.needed * (1 + LEEWAY * (probes.patch == now.policy.position))
        doubts = assessed.log_ratios(hoped_for(assessed.evidence, mates)) < needed
        doubts &= now.floor.searched[probes.patch] & ~assessed.outshone
        covers = self._covering(assessed, self._stays.stages(now, _PASS, LONGEST_STAY),
                                now.belief.steps)
        routes = now.policy.routes()
        hops = now.hops_to_goals(routes)
        doubts &= covers.T @ np.isfinite(hops).astype(float) > 0
        stop = self._touring.next_stop(now, mates, SetCover(covers, doubts.astype(float)),
                                       Drivers(hops, routes.path))
        self._touring.left_to_mates = bool(doubts.any() or now.floor.unexplored.any())
        self._stays.head_for(now, stop.patch if stop else None)
        return stop and Decision(stop.patch, routes, stop.chosen_by or 'sweep')

    # It is dear, so it follows the readings only each time that their number has doubled.
    @cached_by(lambda self, assessed, stages, steps: (
        self._stays, assessed.probes, stages.tobytes(), steps.bit_length(),
        assessed.proven and assessed.posterior))
    def _covering(self, assessed: SourceAssessment, stages: np.ndarray,
                  steps: int) -> sparse.csr_matrix:
        """For [patch, probe], 1 if a stop at the patch is expected to clear the probe.

        A first visit counts for the patch's own probes and any others that it should clear. The
        robot then stays on only for those of its own that a long stay should clear.
        """
        passing = assessed.covers(_PASS)
        count = len(assessed.probes.patch)
        own = sparse.csr_matrix((np.ones(count, bool), (assessed.probes.patch, np.arange(count))),
                                passing.shape)
        staying = assessed.covers(LONGEST_STAY).multiply(own)
        covers = sparse.csr_matrix((passing + own).multiply((stages == 0)[:, None])
                                   + staying.multiply((stages == 1)[:, None]), dtype=float)
        covers.eliminate_zeros()
        return covers
