"""Leads the robot over all that is undecided, and to each place that may be a hot spot."""

import math

import numpy as np
from scipy import sparse

from ..._bandits.policies.on_graph import Choice
from ..._checks import Point
from ..._tuning import TUNING
from ..claims.assessment import Assessment
from ..probes import Probes
from ..search import Search
from ..team.crew import Crew
from .follow_up import FollowUp
from .to_do import ToDo
from .tour import Drivers, Errand
from .touring import Touring


class SweepGuide:
    """`aim` is the very spot at which the robot is to read, if its stop has one."""

    def __init__(self, search: Search, touring: Touring, crew: Crew) -> None:
        self._search, self._touring, self._crew = search, touring, crew
        self.role = 'tour'
        self.aim: Point | None = None
        self._assisting: tuple[Point | None, int] = None, 0  # where, and the pull of arrival
        self._idle_from = self._round = 0  # a pull, and the round that the plans are for
        self._last: tuple[Point | None, int] = None, 0  # the stop, and the pull of that choice
        self.begin_round()

    def begin_round(self) -> None:
        self._stays: dict[Point, float] = {}  # seconds at each stop, in this round
        self._covers: tuple[Probes, sparse.csr_matrix] | None = None
        self._to_do, self._follow_up = ToDo(self._search, self._crew), FollowUp(self._search)

    def __call__(self, assessment: Assessment) -> Choice | None:
        """None when no open patch has anything left to decide."""
        search, policy = self._search, self._search.policy
        if self._round != assessment.evidence.round:
            self._round = assessment.evidence.round
            self.begin_round()
        self._note_stay(assessment)
        doubts, covers = self._to_do.unchecked(assessment), self._covering()
        gains = covers @ doubts.astype(float)
        routes = policy.routes(1 - gains / (gains.max() or 1.0))
        hops = np.where(policy.wanted & ~policy.blocked, routes.hops, np.inf)
        doubts &= covers.T @ np.isfinite(hops).astype(float) > 0
        aims = self._follow_up.due(assessment, search.patches.probes.points[doubts])
        climbs = [patch for patch in aims if np.isfinite(hops[patch])
                  and self._stage(self._stays.get(search.patches.waypoint(patch), 0)) < 2]
        due = [patch for patch in climbs if not self._crew or self._crew.nearest_to(patch)]
        stop = min((patch for patch in due if hops[patch] <= TUNING.at_home), key=hops.item,
                   default=None)
        self._follow_up.heading_for(stop)
        if stop is None:
            doubts = self._to_do.longest_unseen(assessment, doubts)
            errand, drivers = Errand(covers, doubts.astype(float)), Drivers(hops, routes.path)
            stop = self._touring.next_stop(errand.with_visits(due), drivers)
            if stop is None and due != climbs:  # a nearer mate may see no need, until we set out
                stop = self._touring.next_stop(errand.with_visits(climbs), drivers)
        if stop is None:
            stop = self._follow_up.likeliest(assessment, hops)
        if stop is None and np.isinf(assessment.gauge.noise) and not self._to_do.frozen:
            stop = policy.position
        self._take_aim(None if stop is None else aims.get(stop))
        self.role = 'idle' if stop is None else 'tour'
        if stop is not None:
            self._idle_from = search.pulls
        elif self._crew:
            stop = self._assist(hops, bool(climbs or doubts.any() or search.floor.unexplored.any()))
        self._last = None if stop is None else search.patches.waypoint(stop), search.pulls
        return None if stop is None else (stop, routes)

    def _take_aim(self, aim: Point | None) -> None:
        """A place that only shifts a little as readings come is no reason for a new goal."""
        if not (aim and self.aim and math.dist(aim, self.aim) < TUNING.progress):
            self.aim = aim

    def _assist(self, hops: np.ndarray, more_to_come: bool) -> int | None:
        """With nothing of its own to do, it reads where a far mate wants to, or stands clear."""
        search, crew = self._search, self._crew
        place, since = self._assisting
        stop = None if place is None else search.patches.locate(place)
        if stop is None or np.isinf(hops[stop]) or search.pulls - since > TUNING.witnesses:
            stop = crew.goal_to_take(hops)
        if stop is None or stop != search.policy.position or (
                place != search.patches.waypoint(stop)):
            since = search.pulls
        self._assisting = None if stop is None else search.patches.waypoint(stop), since
        if stop is not None:
            return stop
        stop, idle = crew.parking(hops), search.pulls - self._idle_from
        patience = TUNING.standby if crew.any_touring() else TUNING.last_call
        awaited = idle * search.settings.sample_period < patience
        return stop if stop != search.policy.position or more_to_come or awaited else None

    def _note_stay(self, assessment: Assessment) -> None:
        search, (stop, pulls) = self._search, self._last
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
        return (seconds >= TUNING.short_stay) + (seconds >= 2 * TUNING.longest_look)

    def _covering(self) -> sparse.csr_matrix:
        """A stay that goes on is not counted on for the rim: the robot may stand a little off."""
        patches = self._search.patches
        probes = patches.probes
        if self._covers is None or self._covers[0] is not probes:
            stages, gaps = np.zeros(patches.count, int), probes.gaps
            stayed = patches.cells.locate_all(np.reshape(list(self._stays), (-1, 2)))
            stages[stayed[stayed >= 0]] = np.array(list(map(self._stage, self._stays.values())),
                                                   int)[stayed >= 0]
            rows = np.repeat(np.arange(len(stages)), np.diff(gaps.indptr))
            reach = np.array([TUNING.counted_reach, TUNING.sure_reach, 0])[stages[rows]]
            own = (probes.patch[gaps.indices] == rows) & (stages[rows] < 2)
            covers = gaps.copy()
            covers.data = ((gaps.data <= reach * probes.reach) | own).astype(float)
            covers.eliminate_zeros()
            self._covers = probes, covers
        return self._covers[1]
