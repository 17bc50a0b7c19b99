"""Leads the robot past every place where a source of some strength may still be."""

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
from ..tracker import SourceTracker
from .assessment import LONGEST_STAY, SourceAssessment
from .sequential_test import SourceProbes

_PASS = 3.0  # The seconds of readings that a first visit to a stop is expected to give.


class RulingOut:
    """Assesses where a source is ruled out, and plans the tour past the rest."""

    def __init__(self, touring: Touring, tracker: SourceTracker) -> None:
        self._touring = touring
        self._tracker = tracker
        self.start_afresh()

    @cached_by(lambda self, now: now.patches)
    def _probes(self, now: Situation) -> SourceProbes:
        return SourceProbes(self._tracker.surroundings(now.patches), now.settings)

    @cached_by(lambda self, now, strength: (now.log.version, now.floor, now.settings, strength,
                                            self._tracker.version))
    def assessment(self, now: Situation, strength: float) -> SourceAssessment:
        return SourceAssessment(now, self._probes(now), self._tracker, strength)

    def start_afresh(self) -> None:
        self._stays = Stays()

    def decide(self, now: Situation, mates: Teammates, strength: float) -> Decision | None:
        """The next goal, or None when no open patch has anything left to decide."""
        assessed = self.assessment(now, strength)
        probes = assessed.probes
        self._stays.count(now)
        if now.log.still_open(Frozen):  # No place would be cleared, so the robot waits.
            return None
        # A stay goes on until there is evidence to spare, as the scale of the test may yet change.
        spare = LEEWAY * (probes.patch == now.policy.position)
        doubts = assessed.doubts(hoped_for(assessed.evidence, mates), spare)[1]
        doubts &= now.floor.searched[probes.patch]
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
        assessed.strength, assessed.outshone.tobytes()))
    def _covering(self, assessed: SourceAssessment, stages: np.ndarray,
                  steps: int) -> sparse.csr_matrix:
        """For [patch, probe], 1 if a stop at the patch is expected to clear the probe.

        A first visit counts for the patch's own probes and any others that it should clear. The
        robot then stays on only for those of its own that a long stay should clear.
        """
        passing = assessed.covers(_PASS) + assessed.close_to_outshone(
            assessed.probes.from_waypoints)
        count = len(assessed.probes.patch)
        own = sparse.csr_matrix((np.ones(count, bool), (assessed.probes.patch, np.arange(count))),
                                passing.shape)
        staying = assessed.covers(LONGEST_STAY).multiply(own)
        covers = sparse.csr_matrix((passing + own).multiply((stages == 0)[:, None])
                                   + staying.multiply((stages == 1)[:, None]), dtype=float)
        covers.eliminate_zeros()
        return covers
