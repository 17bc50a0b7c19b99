"""Leads the robot over all that is undecided, and to the top of each hot region."""

import numpy as np
from scipy import sparse

from ..._bandits.policies.on_graph import Choice
from ..._checks import Point
from ..._tuning import TUNING
from ..claims.sweep import Ground, Sweep
from ..search import Search
from ..team.crew import Crew
from .tour import Drivers, Errand
from .touring import Touring


class SweepGuide:
    def __init__(self, search: Search, sweep: Sweep, touring: Touring, crew: Crew) -> None:
        self._search, self._sweep, self._touring, self._crew = search, sweep, touring, crew
        self.role = 'tour'
        self._stays: dict[Point, float] = {}  # seconds at each stop, in this round
        self._covers: tuple[object, sparse.csr_matrix] | None = None
        self._climbing_to: Point | None = None
        self._assisting: tuple[Point | None, int] = None, 0  # where, and the pull of arrival
        self._idle_from = 0  # a pull
        self._last: tuple[object, int] = None, 0  # the stop, and the pull at which it was chosen

    def begin_round(self) -> None:
        self._stays, self._covers = {}, None

    def __call__(self) -> Choice | None:
        """None when no open patch has anything left to decide."""
        search, sweep, policy = self._search, self._sweep, self._search.policy
        sweep.refresh()
        self._note_stay()
        doubts = sweep.grounds(sweep.round) == Ground.UNCHECKED
        doubts &= search.searched[sweep.probes.patch]
        covers = self._covering()
        gains = covers @ doubts.astype(float)
        routes = policy.routes(1 - gains / (gains.max() or 1.0))
        hops = np.where(policy.wanted & ~policy.blocked, routes.hops, np.inf)
        climbs = [patch for patch in self._climbs() if np.isfinite(hops[patch])]
        due = [patch for patch in climbs if not self._crew or self._crew.nearest_to(patch)]
        stop = min((patch for patch in due if hops[patch] <= TUNING.at_home), key=hops.item,
                   default=None)
        self._climbing_to = None if stop is None else search.patches.waypoint(stop)
        if stop is None:
            doubts &= covers.T @ np.isfinite(hops).astype(float) > 0
            if search.settings.patrol and sweep.memory.round_from and doubts.any():
                span = TUNING.patrol_part * np.ptp(sweep.seen)
                doubts &= sweep.seen <= sweep.seen[doubts].min() + span
            errand, drivers = Errand(covers, doubts.astype(float)), Drivers(hops, routes.path)
            stop = self._touring.next_stop(errand.with_visits(due), drivers)
            if stop is None and due != climbs:  # a nearer mate may see no need, until we set out
                stop = self._touring.next_stop(errand.with_visits(climbs), drivers)
        if stop is None and np.isinf(sweep.gauge.noise):
            stop = policy.position
        self.role = 'idle' if stop is None else 'tour'
        if stop is not None:
            self._idle_from = search.store.pulls
        elif self._crew:
            stop = self._assist(hops, bool(climbs or doubts.any() or search.beyond().any()))
        self._last = stop is not None and search.patches.waypoint(stop), search.store.pulls
        return None if stop is None else (stop, routes)

    def _assist(self, hops: np.ndarray, more_to_come: bool) -> int | None:
        """With nothing of its own to do, it reads where a far mate wants to, or stands clear."""
        search, crew = self._search, self._crew
        place, since = self._assisting
        stop = None if place is None else search.patches.locate(place)
        if stop is None or np.isinf(hops[stop]) or search.store.pulls - since > TUNING.witnesses:
            stop = crew.goal_to_take(hops)
        if stop is None or stop != search.policy.position or (
                place != search.patches.waypoint(stop)):
            since = search.store.pulls
        self._assisting = None if stop is None else search.patches.waypoint(stop), since
        if stop is not None:
            return stop
        stop, idle = crew.parking(hops), search.store.pulls - self._idle_from
        patience = TUNING.standby if crew.any_touring() else TUNING.last_call
        awaited = idle * search.settings.sample_period < patience
        return stop if stop != search.policy.position or more_to_come or awaited else None

    def _note_stay(self) -> None:
        search, (stop, pulls) = self._search, self._last
        if stop == (here := search.patches.waypoint(search.policy.position)):
            before = self._stays.get(here, 0.0)
            seconds = (search.store.pulls - pulls) * search.settings.sample_period
            self._stays[here] = before + seconds
            if self._stage(before) != self._stage(self._stays[here]):
                self._covers = None

    def _stage(self, seconds: float) -> int:
        return (seconds >= TUNING.short_stay) + (seconds >= 2 * TUNING.longest_look)

    def _covering(self) -> sparse.csr_matrix:
        """A stay that goes on is not counted on for the rim: the robot may stand a little off."""
        probes = self._sweep.probes
        if self._covers is None or self._covers[0] is not probes:
            stages, gaps = np.zeros(probes.patches.count, int), probes.gaps
            stayed = probes.patches.cells.locate_all(np.reshape(list(self._stays), (-1, 2)))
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

    def _climbs(self) -> list[int]:
        """What is due at suspected peaks: their tops, unread patches beside them, and passes."""
        search, sweep, belief = self._search, self._sweep, self._search.belief
        due = sweep.unseen_tops()
        means, limits = belief.moments()[0], belief.limits(TUNING.climb_width)
        if self._climbing_to is not None:  # a peak that flickers must not turn it back and forth
            patch = search.patches.locate(self._climbing_to)
            if patch is not None and not belief.weights[patch]:
                due.append(patch)
        for top in sweep.leads:
            due += [each for each in (top, *search.patches.arms.neighbours(top).tolist())
                    if not belief.weights[each] and limits[each] > means[top]]
        for peak in sweep.suspects:
            proven = peak in sweep.tops or peak.clarity < TUNING.distinct
            pulls = TUNING.witnesses + 1 if proven else (
                TUNING.longest_look / search.settings.sample_period)
            if (taken := belief.pulls_at(peak.patch)) < pulls:
                lingers = taken > TUNING.witnesses + 1
                due += (lingers and self._uphill(peak.patch, means[peak.patch])) or [peak.patch]
            if peak not in sweep.tops and belief.pulls_at(peak.saddle) < TUNING.pass_pulls:
                due.append(peak.saddle)
        return [patch for patch in due
                if self._stage(self._stays.get(search.patches.waypoint(patch), 0)) < 2]

    def _uphill(self, top: int, level: float) -> list[int]:
        """Unread patches by which a long stay may be spared, should this top be only a flank."""
        search, arms = self._search, self._search.patches.arms
        beside = arms.neighbours(top)
        high = [top, *beside[search.belief.read_above(level)[beside]].tolist()]
        return [each for patch in high for each in arms.neighbours(patch).tolist()
                if search.policy.wanted[each] and not search.belief.weights[each]]
