"""Leads the robot over all that is undecided, and to each place that may be a hot spot."""

import math

import numpy as np
from scipy import sparse

from ...._bandits.policies.goals import NEARBY
from ...._bandits.policies.tour import Drivers, SetCover
from ...._checks import Point
from ...belief.knowledge import Knowledge
from ...belief.situation import Situation
from ...cache import cached_by
from ...floor.patch_map import PatchMap
from ...inputs.robot_state import PROGRESS
from ...records import Frozen
from ...sensor.sequential_test import LONGEST_LOOK
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ...touring.stays import Stays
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

    It also keeps the assessment from which they come.
    """

    def __init__(self, touring: Touring) -> None:
        self._touring = touring
        self._aim: Point | None = None  # The very spot to read at, if the stop has one.
        self._round = 0  # The round that the plans are for.
        self.start_afresh()

    def start_afresh(self) -> None:
        self._stays = Stays()
        self._to_do = ToDo()
        self._follow_up = FollowUp()

    @cached_by(lambda self, known: (known.log.version, known.floor, known.settings))
    def assessment(self, known: Knowledge | Situation) -> Assessment:
        return Assessment(known.log.evidence(), known.floor, known.settings)

    def decide(self, now: Situation, mates: Teammates) -> Decision | None:
        """The next goal, or None when no open patch has anything left to decide."""
        assessment = self.assessment(now)
        if self._round != assessment.evidence.round:
            self._round = assessment.evidence.round
            self.start_afresh()
        seconds = self._stays.count(now, bool(self._aim and self._follow_up.is_at(now, self._aim)))
        if self._aim and seconds:
            self._follow_up.note_look(now, self._aim, seconds, assessment)
        stages = self._stays.stages(now, _SHORT_STAY, 2 * LONGEST_LOOK)
        doubts = self._to_do.unchecked(now, mates, assessment)
        covers = self._covering(now.patches, stages)
        gains = covers @ doubts.astype(float)
        routes = now.policy.routes(1 - gains / (gains.max() or 1.0))
        hops = now.hops_to_goals(routes)
        doubts &= covers.T @ np.isfinite(hops).astype(float) > 0
        aims = self._follow_up.due(now, assessment)
        climbs = [patch for patch in aims if np.isfinite(hops[patch]) and stages[patch] < 2]
        due = [patch for patch in climbs if not mates or mates.nearest_to(patch)]
        stop = min((patch for patch in due if hops[patch] <= NEARBY), key=hops.item,
                   default=None)
        self._follow_up.heading_for(now, stop)
        chosen_by = 'follow_up'
        if stop is None:
            doubts = self._to_do.longest_unseen(now, assessment, doubts)
            problem = SetCover(covers, doubts.astype(float))
            drivers = Drivers(hops, routes.path)
            found = self._touring.next_stop(now, mates, problem.with_visits(due), drivers)
            if found is None and due != climbs:  # A nearer mate may see no need until we set out.
                found = self._touring.next_stop(now, mates, problem.with_visits(climbs), drivers)
            if found:
                stop = found.patch
                chosen_by = 'follow_up' if stop in aims else found.chosen_by or 'sweep'
        if stop is None:
            stop = self._follow_up.likeliest(now, assessment, hops)
        if stop is None and np.isinf(assessment.sprt.noise) and not now.log.still_open(Frozen):
            stop = now.policy.position
            chosen_by = 'sweep'
        self._take_aim(None if stop is None else aims.get(stop))
        self._touring.left_to_mates = bool(climbs or doubts.any() or now.floor.unexplored.any())
        self._stays.head_for(now, stop)
        if stop is None:
            return None
        return Decision(stop, routes, chosen_by,
                        aim=self._aim if chosen_by == 'follow_up' else None)

    def _take_aim(self, aim: Point | None) -> None:
        """A slight shift of the aim is ignored, since it is not worth a new navigation goal."""
        if not (aim and self._aim and math.dist(aim, self._aim) < PROGRESS):
            self._aim = aim

    @cached_by(lambda self, patches, stages: (patches, stages.tobytes()))
    def _covering(self, patches: PatchMap, stages: np.ndarray) -> sparse.csr_matrix:
        """For [patch, probe], 1 if a stop at the patch is expected to clear the probe.

        The reach shrinks once a stay has gone on, since the robot may stand a little off.
        """
        gaps = patches.probes.gaps
        rows = np.repeat(np.arange(len(stages)), np.diff(gaps.indptr))
        reach = np.array([_COUNTED_REACH, _SURE_REACH, 0])[stages[rows]]
        own = (patches.probes.patch[gaps.indices] == rows) & (stages[rows] < 2)
        covers = gaps.copy()
        covers.data = ((gaps.data <= reach * patches.probes.reach) | own).astype(float)
        covers.eliminate_zeros()
        return covers
