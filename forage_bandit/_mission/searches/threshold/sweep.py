"""Leads the robot over all that is undecided, and to each place that may be a hot spot."""

import math

import numpy as np
from scipy import sparse

from ...._bandits.papers.graphical import Decision
from ...._checks import Point
from ...belief.search import Search
from ...driving.driver import PROGRESS
from ...floor.patch_map import NEARBY
from ...floor.probes import Probes
from ...sensor.sequential_test import LONGEST_LOOK
from ...team.crew import Crew
from ...touring.tour import Drivers, Errand
from ...touring.touring import Touring
from .assessment import Assessment
from .follow_up import FollowUp
from .to_do import ToDo

# A stop is planned to clear only this share of the radius, so that merely driving past it is
# enough.
_COUNTED_REACH = 0.87
# The same once a short stay has not cleared all of that, since the robot may stand a little off.
_SURE_REACH = 0.65
_SHORT_STAY = 6.0  # Seconds at a stop, after which its rim is left to other stops.


class Sweep:
    """Chooses the goals of a search against a threshold.

    `aim` is the very spot at which the robot is to read, if its stop has one. `left_to_mates` says
    that work remained at the last decision, though none for this robot.
    """

    def __init__(self, search: Search, touring: Touring, crew: Crew) -> None:
        self._search = search
        self._touring = touring
        self._crew = crew
        self.left_to_mates = False
        self.aim: Point | None = None
        self._round = 0  # The round that the plans are for.
        # The last stop that was chosen, and the pull at which that was.
        self._last: tuple[Point | None, int] = None, 0
        self.begin_round()

    def begin_round(self) -> None:
        self._stays: dict[Point, float] = {}  # The seconds spent at each stop in this round.
        self._covers: tuple[Probes, sparse.csr_matrix] | None = None
        self._to_do = ToDo(self._search, self._crew)
        self._follow_up = FollowUp(self._search)

    def decide(self, assessment: Assessment) -> Decision | None:
        """The next goal, or None when no open patch has anything left to decide."""
        search = self._search
        policy = self._search.policy
        if self._round != assessment.evidence.round:
            self._round = assessment.evidence.round
            self.begin_round()
        self._note_stay(assessment)
        doubts = self._to_do.unchecked(assessment)
        covers = self._covering()
        gains = covers @ doubts.astype(float)
        routes = policy.routes(1 - gains / (gains.max() or 1.0))
        hops = np.where(policy.wanted & ~policy.blocked, routes.hops, np.inf)
        doubts &= covers.T @ np.isfinite(hops).astype(float) > 0
        aims = self._follow_up.due(assessment, search.patches.probes.points[doubts])
        climbs = [patch for patch in aims if np.isfinite(hops[patch])
                  and self._stage(self._stays.get(search.patches.waypoint(patch), 0)) < 2]
        due = [patch for patch in climbs if not self._crew or self._crew.nearest_to(patch)]
        stop = min((patch for patch in due if hops[patch] <= NEARBY), key=hops.item,
                   default=None)
        self._follow_up.heading_for(stop)
        chosen_by = 'follow_up'
        if stop is None:
            doubts = self._to_do.longest_unseen(assessment, doubts)
            errand = Errand(covers, doubts.astype(float))
            drivers = Drivers(hops, routes.path)
            found = self._touring.next_stop(errand.with_visits(due), drivers)
            if found is None and due != climbs:  # A nearer mate may see no need until we set out.
                found = self._touring.next_stop(errand.with_visits(climbs), drivers)
            if found:
                stop = found.patch
                chosen_by = 'follow_up' if stop in aims else found.chosen_by or 'sweep'
        if stop is None:
            stop = self._follow_up.likeliest(assessment, hops)
        if stop is None:
            stop = self._follow_up.place_to_test_lag(assessment, hops)
        if stop is None and np.isinf(assessment.sprt.noise) and not self._to_do.frozen:
            stop = policy.position
            chosen_by = 'sweep'
        self._take_aim(None if stop is None else aims.get(stop))
        self.left_to_mates = bool(climbs or doubts.any() or search.floor.unexplored.any())
        self._last = None if stop is None else search.patches.waypoint(stop), search.pulls
        return None if stop is None else Decision(stop, routes, chosen_by)

    def _take_aim(self, aim: Point | None) -> None:
        """Set `aim`, but ignore a slight shift of it, which is not worth a new navigation goal."""
        if not (aim and self.aim and math.dist(aim, self.aim) < PROGRESS):
            self.aim = aim

    def _note_stay(self, assessment: Assessment) -> None:
        search = self._search
        stop, pulls = self._last
        if stop and (stop == search.patches.waypoint(search.policy.position)
                     or (self.aim and self._follow_up.is_at(self.aim))):
            before = self._stays.get(stop, 0.0)
            seconds = (search.pulls - pulls) * search.settings.sample_period
            self._stays[stop] = before + seconds
            if self.aim:
                self._follow_up.note_look(self.aim, seconds, assessment)
            if self._stage(before) != self._stage(self._stays[stop]):
                self._covers = None

    def _stage(self, seconds: float) -> int:
        """0 for a short stay, 1 for a longer one, and 2 once the stop has been given up."""
        return (seconds >= _SHORT_STAY) + (seconds >= 2 * LONGEST_LOOK)

    def _covering(self) -> sparse.csr_matrix:
        """For [patch, probe], 1 if a stop at the patch is expected to clear the probe.

        The reach shrinks once a stay has gone on, since the robot may stand a little off.
        """
        patches = self._search.patches
        probes = patches.probes
        if self._covers is None or self._covers[0] is not probes:
            stages = np.zeros(patches.count, int)
            gaps = probes.gaps
            stayed = patches.cells.locate_all(np.reshape(list(self._stays), (-1, 2)))
            stages[stayed[stayed >= 0]] = np.array(list(map(self._stage, self._stays.values())),
                                                   int)[stayed >= 0]
            rows = np.repeat(np.arange(len(stages)), np.diff(gaps.indptr))
            reach = np.array([_COUNTED_REACH, _SURE_REACH, 0])[stages[rows]]
            own = (probes.patch[gaps.indices] == rows) & (stages[rows] < 2)
            covers = gaps.copy()
            covers.data = ((gaps.data <= reach * probes.reach) | own).astype(float)
            covers.eliminate_zeros()
            self._covers = probes, covers
        return self._covers[1]
