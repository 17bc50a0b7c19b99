"""Where a sweep must read again, or read closer, because a place is or may be a hot spot."""

import math
from collections import defaultdict

import numpy as np

from ...._bandits.beliefs.noise import SIGNIFICANT
from ...._bandits.policies.goals import NEARBY
from ...._checks import Point
from ...belief.situation import Situation
from ...records import SPOT, WITNESSES
from ...sensor.sequential_test import LONGEST_LOOK
from ..areas import PlaceStatus
from .assessment import Assessment
from .second_look import LONGEST_DELAY
from .sites import Site

# A neighbour is read if it could beat the top within so many standard deviations.
_CLIMB_WIDTH = 1.5
_LONGEST_SEARCH = 180.0  # Seconds that are spent on one region that is too near the threshold.
_OFF_THE_SPOT = 15.0  # Seconds, after which a spot that the sensor does not get to is given up.


class FollowUp:
    """Chooses the follow-up looks of one round, and counts the time that each has taken."""

    def __init__(self) -> None:
        self._looks: dict[Point, float] = defaultdict(float)  # The seconds spent on each spot.
        self._climbing_to: Point | None = None
        self._retraced: set[Point] = set()
        # The x, y and seconds of each stay at a place that was too near the threshold to decide.
        self._in_vain: list[tuple[float, float, float]] = []

    def due(self, now: Situation, assessment: Assessment) -> dict[int, Point | None]:
        """The patches to go to, each with the very spot to read at, if its waypoint will not do."""
        patches = now.patches
        climbs = {peak: _unread_beside(now, peak) for peak in assessment.sites.tops}
        due: dict[int, Point | None] = {patch: None for each in climbs.values() for patch in each}
        if self._climbing_to is not None:  # A rise that flickers must not turn it back and forth.
            next_up = patches.locate(self._climbing_to)
            if next_up is not None and not now.belief.weights[next_up]:
                due[next_up] = None
        for top, saddle in assessment.sites.passes:
            for place, pulls in ((top, WITNESSES + 1), (saddle, WITNESSES)):
                patch = patches.closest(place)
                if now.belief.pulls_at(patch) < pulls:
                    due[patch] = None
        for site in reversed(assessment.sites.found):
            at = patches.nearest(site.place)
            if (at is None or climbs.get(site.place)
                    or not self._wants_a_look(now, site, assessment)):
                continue
            aim = self._way_in(now, site, assessment) or site.place
            at = patches.closest(aim)
            due[at if now.floor.searched[at] else _searched_beside(now, at)] = aim
        return due

    def _way_in(self, now: Situation, site: Site, assessment: Assessment) -> Point | None:
        """Where the sensor was some seconds before a high reading that a first look has not found.

        A reading that is stamped late was taken on the way from there, so that is driven again.
        """
        spot = _spot(site.place)
        rows = now.log.rows()
        own = site.exceeding[(site.exceeding['origin'] == assessment.evidence.origin)
                             & (site.exceeding['age'] == 0)]
        if not len(own) or self._looks[spot] < LONGEST_DELAY or spot in self._retraced:
            return None
        before = LONGEST_DELAY / now.settings.sample_period
        x, y = rows[['x', 'y']][abs(rows['pull'] - (own['pull'].min() - before)).argmin()].tolist()
        patch = now.patches.nearest((x, y))
        if (patch is None or not now.policy.wanted[patch] or self._looks[_spot((x, y))]
                or now.floor.shut_off[patch]):
            self._retraced.add(spot)
            return None
        return x, y

    def _wants_a_look(self, now: Situation, site: Site, assessment: Assessment) -> bool:
        """Whether a site still needs the robot to stand and read at it."""
        if _is_marginal(site, assessment) and self._given_up(now, np.array([site.place]))[0]:
            return False
        return not site.seen and self._looks[_spot(site.place)] < LONGEST_LOOK

    def likeliest(self, now: Situation, assessment: Assessment, hops: np.ndarray) -> int | None:
        """The undecided patch whose upper credible limit is highest, if that passes the threshold.

        With a noisy sensor a climb stops short of the top, where alone a hot spot can be proven.
        """
        undecided = np.flatnonzero((assessment.patch_statuses == PlaceStatus.UNDECIDED)
                                   & np.isfinite(hops))
        if not len(undecided) or np.isinf(assessment.sprt.noise):
            return None
        means, deviations = now.belief.moments()
        limits = (means + SIGNIFICANT * deviations)[undecided]
        open_ = ((limits > now.transform(assessment.sprt.threshold))
                 & ~self._given_up(now, now.patches.waypoints[undecided]))
        if not open_.any():
            return None
        open_ &= hops[undecided] <= hops[undecided][open_].min() + NEARBY
        patch = int(undecided[np.where(open_, limits, -np.inf).argmax()])
        if hops[patch] <= NEARBY:
            self._in_vain.append((*now.patches.waypoint(patch), now.settings.sample_period))
        return patch

    def _given_up(self, now: Situation, points: np.ndarray) -> np.ndarray:
        stays = np.reshape(self._in_vain, (-1, 3))
        near = np.linalg.norm(points[:, None] - stays[:, :2], axis=2) <= now.settings.separation
        return near @ stays[:, 2] >= _LONGEST_SEARCH

    def heading_for(self, now: Situation, patch: int | None) -> None:
        self._climbing_to = None if patch is None else now.patches.waypoint(patch)

    def is_at(self, now: Situation, aim: Point) -> bool:
        """Whether the last reading was taken on this spot."""
        return any(math.dist(place, aim) <= SPOT
                   for place in now.log.rows()[['x', 'y']][-1:].tolist())

    def note_look(self, now: Situation, aim: Point, seconds: float, assessment: Assessment) -> None:
        """Count `seconds` of looking at `aim`. Time off the very spot uses up the look faster."""
        there = self.is_at(now, aim)
        self._looks[_spot(aim)] += seconds * (1 if there else LONGEST_LOOK / _OFF_THE_SPOT)
        if any(_is_marginal(site, assessment) and math.dist(site.place, aim) <= SPOT
               for site in assessment.sites.found):
            self._in_vain.append((*aim, seconds))


def _searched_beside(now: Situation, patch: int) -> int:
    """A spot may lie in the polygon though its patch's waypoint does not."""
    return next((each for each in now.patches.neighbours(patch)
                 if now.floor.searched[each]), patch)


def _unread_beside(now: Situation, peak: Point) -> list[int]:
    """The patches round a rise that could be higher than it."""
    if (top := now.patches.nearest(peak)) is None:
        return []
    means, deviations = now.belief.moments()
    return [each for each in now.patches.neighbours(top)
            if now.policy.wanted[each] and not now.floor.shut_off[each] and not now.read[each]
            and means[each] + _CLIMB_WIDTH * deviations[each] > means[top]]


def _is_marginal(site: Site, assessment: Assessment) -> bool:
    sprt = assessment.sprt
    return not site.proven and abs(site.value - sprt.threshold) < sprt.margin / 4


def _spot(place: Point) -> Point:
    return place[0] // SPOT, place[1] // SPOT
