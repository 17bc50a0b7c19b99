"""Leads the robot past every place where a source of `least_strength` may still be."""

import numpy as np
from scipy import sparse

from ....._bandits.papers.graphical import Decision
from ....._checks import Point
from ....belief.search import Search
from ....records import Frozen
from ....sensor.sequential_test import LEEWAY
from ....touring.tour import Drivers, Errand
from ....touring.touring import Touring
from .assessment import LONGEST_STAY, SourceAssessment

_PASS = 3.0  # The seconds of readings that a first visit to a stop is expected to give.


class RulingOut:
    """Plans the tour that rules out a source.

    `left_to_mates` says that work remained at the last decision, though none for this robot.
    """

    def __init__(self, search: Search, touring: Touring) -> None:
        self._search = search
        self._touring = touring
        self.left_to_mates = False
        self.begin_round()

    def begin_round(self) -> None:
        self._stays: dict[Point, float] = {}  # The seconds spent at each stop in this round.
        # The last stop that was chosen, and the pull at which that was.
        self._last: tuple[Point | None, int] = None, 0
        self._covers: tuple[object, sparse.csr_matrix] | None = None

    def decide(self, assessed: SourceAssessment) -> Decision | None:
        """The next goal, or None when no open patch has anything left to decide."""
        search = self._search
        policy = self._search.policy
        probes = assessed.probes
        stays = self._stayed()
        if search.log.still_open(Frozen):  # No place would be cleared, so the robot waits.
            return None
        # A stay goes on until there is evidence to spare, as the scale of the test may yet change.
        needed = assessed.test.needed * (1 + LEEWAY * (probes.patch == policy.position))
        doubts = (assessed.evidence < needed) & search.searched[probes.patch] & ~assessed.outshone
        covers = self._covering(assessed, stays)
        routes = policy.routes()
        hops = np.where(policy.wanted & ~policy.blocked, routes.hops, np.inf)
        doubts &= covers.T @ np.isfinite(hops).astype(float) > 0
        stop = self._touring.next_stop(Errand(covers, doubts.astype(float)),
                                       Drivers(hops, routes.path))
        self.left_to_mates = bool(doubts.any() or search.floor.unexplored.any())
        self._last = stop and search.patches.waypoint(stop.patch), search.pulls
        return stop and Decision(stop.patch, routes, stop.chosen_by or 'sweep')

    def _stayed(self) -> np.ndarray:
        """The seconds that the robot has stood at each patch as a stop."""
        search = self._search
        stop, pulls = self._last
        if stop == search.patches.waypoint(search.policy.position):
            self._stays[stop] = (self._stays.get(stop, 0.0)
                                 + (search.pulls - pulls) * search.settings.sample_period)
        at = search.patches.cells.locate_all(np.reshape(list(self._stays), (-1, 2)))
        return np.bincount(at + 1, list(self._stays.values()), search.patches.count + 1)[1:]

    def _covering(self, assessed: SourceAssessment, stays: np.ndarray) -> sparse.csr_matrix:
        """For [patch, probe], 1 if a stop at the patch is expected to clear the probe.

        A first visit counts for the patch's own probes and any others that it should clear. The
        robot then stays on only for those of its own that a long stay should clear.
        """
        search = self._search
        probes = assessed.probes
        stages = (stays >= _PASS) + (stays >= LONGEST_STAY).astype(int)
        made_from = probes, stages.tobytes(), search.belief.steps.bit_length(), (
            assessed.proven and assessed.posterior)
        if self._covers is None or self._covers[0] != made_from:
            passing = assessed.covers(_PASS)
            count = len(probes.patch)
            own = sparse.csr_matrix((np.ones(count, bool), (probes.patch, np.arange(count))),
                                    passing.shape)
            staying = assessed.covers(LONGEST_STAY).multiply(own)
            covers = sparse.csr_matrix((passing + own).multiply((stages == 0)[:, None])
                                       + staying.multiply((stages == 1)[:, None]), dtype=float)
            covers.eliminate_zeros()
            self._covers = made_from, covers
        return self._covers[1]
