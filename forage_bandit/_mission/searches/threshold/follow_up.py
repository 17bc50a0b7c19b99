"""Where a sweep must read again, or read closer, because a place is or may be a hot spot."""

import math
from collections import defaultdict

import numpy as np

from ...._bandits.beliefs.noise import SIGNIFICANT
from ...._checks import Point
from ...belief.search import Search
from ...floor.patch_map import NEARBY
from ...records import STUCK_PULLS, WITNESSES, Lag
from ...sensor.delay import LONGEST_DELAY
from ...sensor.sequential_test import LONGEST_LOOK
from .assessment import Assessment, Ground
from .sites import SPOT, Site

# A neighbour is read if it could beat the top within so many standard deviations.
_CLIMB_WIDTH = 1.5
_LONGEST_SEARCH = 180.0  # Seconds that are spent on one region that is too near the threshold.
_OFF_THE_SPOT = 15.0  # Seconds, after which a spot that the sensor does not get to is given up.


class FollowUp:
    """Chooses the follow-up looks of one round, and counts the time that each has taken."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._looks: dict[Point, float] = defaultdict(float)  # The seconds spent on each spot.
        self._climbing_to: Point | None = None
        self._retraced: set[Point] = set()
        self._lag_place: Point | None = None
        self._lag_tested = False
        # The x, y and seconds of each stay at a place that was too near the threshold to decide.
        self._in_vain: list[tuple[float, float, float]] = []

    def due(self, assessment: Assessment, unchecked: np.ndarray) -> dict[int, Point | None]:
        """The patches to go to, each with the very spot to read at, if its waypoint will not do.

        `unchecked` are the points that the sweep is yet to pass.
        """
        search = self._search
        patches = self._search.patches
        sites = assessment.sites
        climbs = {peak: self._unread_beside(peak) for peak in sites.tops}
        due: dict[int, Point | None] = {patch: None for each in climbs.values() for patch in each}
        if self._climbing_to is not None:  # A rise that flickers must not turn it back and forth.
            next_up = patches.locate(self._climbing_to)
            if next_up is not None and not search.belief.weights[next_up]:
                due[next_up] = None
        for top, saddle in sites.passes:
            for place, pulls in ((top, WITNESSES + 1), (saddle, WITNESSES)):
                if search.belief.pulls_at(patch := patches.closest(place)) < pulls:
                    due[patch] = None
        for site in reversed(sites.found):
            at = patches.nearest(site.place)
            if (at is None or climbs.get(site.place) or not self._wants_a_look(site, assessment)
                    or (site.place not in climbs and _may_be_a_slope(site, assessment, unchecked))):
                continue
            # A long stay may be spared, should this top be only the flank of a higher one.
            if site.place in climbs and not site.proven and (uphill := self._uphill(site, at)):
                due |= dict.fromkeys(uphill)
            else:
                aim = self._way_in(site, assessment) or site.place
                at = patches.closest(aim)
                due[at if search.searched[at] else self._searched_beside(at)] = aim
        return due

    def _way_in(self, site: Site, assessment: Assessment) -> Point | None:
        """Where the sensor was some seconds before a high reading that a first look has not found.

        A reading that is stamped late was taken on the way from there, so that is driven again.
        """
        spot = _spot(site.place)
        rows = self._search.log.store.rows()
        own = site.exceeding[(site.exceeding['origin'] == assessment.evidence.origin)
                             & (site.exceeding['age'] == 0)]
        if not len(own) or self._looks[spot] < LONGEST_DELAY or spot in self._retraced:
            return None
        before = LONGEST_DELAY / self._search.settings.sample_period
        x, y = rows[['x', 'y']][abs(rows['pull'] - (own['pull'].min() - before)).argmin()].tolist()
        patch = self._search.patches.nearest((x, y))
        if (patch is None or not self._search.policy.wanted[patch] or self._looks[_spot((x, y))]
                or self._search.floor.shut_off[patch]):
            self._retraced.add(spot)
            return None
        return x, y

    def _searched_beside(self, patch: int) -> int:
        """A spot may lie in the polygon though its patch's waypoint does not."""
        search = self._search
        return next((each for each in search.patches.arms.neighbours(patch).tolist()
                     if search.searched[each]), patch)

    def _wants_a_look(self, site: Site, assessment: Assessment) -> bool:
        """Whether a site still needs the robot to stand and read at it."""
        if _is_marginal(site, assessment) and self._given_up(np.array([site.place]))[0]:
            return False
        return not site.seen and self._looks[_spot(site.place)] < LONGEST_LOOK

    def _unread_beside(self, peak: Point) -> list[int]:
        """The patches round a rise that could be higher than it."""
        if (top := self._search.patches.nearest(peak)) is None:
            return []
        means, deviations = self._search.belief.moments()
        return [each for each in self._unread_round([top])
                if means[each] + _CLIMB_WIDTH * deviations[each] > means[top]]

    def _uphill(self, site: Site, top: int) -> list[int]:
        """The unread patches beside a site's top, or beside a neighbour that is about as high."""
        search = self._search
        beside = self._search.patches.arms.neighbours(top)
        if search.belief.pulls_at(top) <= WITNESSES + 1:
            return []
        level = search.transform(site.value - site.error)
        return self._unread_round([top, *beside[search.belief.read_above(level)[beside]].tolist()])

    def _unread_round(self, patches: list[int]) -> list[int]:
        search = self._search
        return [each for patch in patches for each in search.patches.arms.neighbours(patch).tolist()
                if search.policy.wanted[each] and not search.floor.shut_off[each]
                and not search.belief.weights[each]]

    def likeliest(self, assessment: Assessment, hops: np.ndarray) -> int | None:
        """The undecided patch whose upper credible limit is highest, if that passes the threshold.

        With a noisy sensor a climb stops short of the top, where alone a hot spot can be proven.
        """
        search = self._search
        patches = self._search.patches
        undecided = np.flatnonzero((assessment.patch_grounds == Ground.UNDECIDED)
                                   & np.isfinite(hops))
        if not len(undecided) or np.isinf(assessment.sprt.noise):
            return None
        means, deviations = search.belief.moments()
        limits = (means + SIGNIFICANT * deviations)[undecided]
        open_ = ((limits > search.transform(assessment.sprt.threshold))
                 & ~self._given_up(patches.waypoints[undecided]))
        if not open_.any():
            return None
        open_ &= hops[undecided] <= hops[undecided][open_].min() + NEARBY
        patch = int(undecided[np.where(open_, limits, -np.inf).argmax()])
        if hops[patch] <= NEARBY:
            self._in_vain.append((*patches.waypoint(patch), search.settings.sample_period))
        return patch

    def place_to_test_lag(self, assessment: Assessment, hops: np.ndarray) -> int | None:
        """The patch at which to stand and test the sensor for a lag, if a move is needed for that.

        A sensor that reads one value on clean floor can show a lag only where it reads more.
        """
        log = self._search.log
        squares = assessment.evidence.squares[assessment.trusted]
        doubt = log.still_open(Lag)
        if not doubt or doubt.blamed or self._lag_tested or not len(squares):
            return None
        if self._lag_place is None and not np.ptp(log.store.rows()['value'][-STUCK_PULLS:]):
            self._lag_place = squares[['x', 'y']][squares['mean'].argmax()].item()
        if self._lag_place is None:
            return None
        patch = self._search.patches.closest(self._lag_place)
        self._lag_tested = not 0 < hops[patch] < np.inf
        return None if self._lag_tested else patch

    def _given_up(self, points: np.ndarray) -> np.ndarray:
        stays = np.reshape(self._in_vain, (-1, 3))
        near = np.linalg.norm(points[:, None] - stays[:, :2], axis=2) <= (
            self._search.settings.separation)
        return near @ stays[:, 2] >= _LONGEST_SEARCH

    def heading_for(self, patch: int | None) -> None:
        self._climbing_to = None if patch is None else self._search.patches.waypoint(patch)

    def is_at(self, aim: Point) -> bool:
        """Whether the last reading was taken on this spot."""
        return any(math.dist(place, aim) <= SPOT
                   for place in self._search.log.store.rows()[['x', 'y']][-1:].tolist())

    def note_look(self, aim: Point, seconds: float, assessment: Assessment) -> None:
        """Count `seconds` of looking at `aim`. Time off the very spot uses up the look faster."""
        there = self.is_at(aim)
        self._looks[_spot(aim)] += seconds * (1 if there else LONGEST_LOOK / _OFF_THE_SPOT)
        if any(_is_marginal(site, assessment) and math.dist(site.place, aim) <= SPOT
               for site in assessment.sites.found):
            self._in_vain.append((*aim, seconds))


def _may_be_a_slope(site: Site, assessment: Assessment, unchecked: np.ndarray) -> bool:
    """Raised floor may lead up to a hot spot nearby, which would spare a long look at it."""
    sprt = assessment.sprt
    return bool(not site.proven and -sprt.margin / 2 < site.value - sprt.threshold < 0 and (
        np.hypot(*(unchecked - site.place).T) <= assessment.settings.separation).any())


def _is_marginal(site: Site, assessment: Assessment) -> bool:
    sprt = assessment.sprt
    return not site.proven and abs(site.value - sprt.threshold) < sprt.margin / 4


def _spot(place: Point) -> Point:
    return place[0] // SPOT, place[1] // SPOT
