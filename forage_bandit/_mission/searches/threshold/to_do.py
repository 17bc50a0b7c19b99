"""The probes that a sweep must still drive to.

Unlike the verdict, this counts on readings that are held back by a doubt which may soon be lifted.
"""

import numpy as np

from ...arrays import places
from ...belief.situation import Situation
from ...floor.probes import Probes
from ...records import Frozen
from ...team.teammates import Teammates
from ..areas import PlaceStatus
from ..reservations import hoped_for
from .assessment import Assessment

_PATROL_PART = 0.25  # Places that were read within this share of a round count as equally old.
# After this many passes with a frozen sensor, a probe is left for the rest of the round.
_PASSES = 3


class ToDo:
    """Keeps track of which probes are done in one round."""

    def __init__(self) -> None:
        self._probes: Probes | None = None
        self._done = self._passed = np.zeros(0, bool)
        self._passes = np.zeros(0, int)

    def unchecked(self, now: Situation, mates: Teammates, assessment: Assessment) -> np.ndarray:
        """A mask of the probes that are still to be read.

        A probe is done once it has the evidence that is needed, and for as long as it stays clear.

        A robot whose sensor is frozen goes on with its tour, and comes back if the sensor recovers.
        """
        probes = now.patches.probes
        sureness = assessment.settings.sureness
        self._move_to(probes)
        coverage = assessment.coverage(hoped_for(assessment.evidence, mates))
        self._done = coverage.evidence >= np.where(self._done, assessment.sprt.enough(sureness),
                                                   assessment.sprt.needed(sureness))
        if now.log.still_open(Frozen):
            self._passed[probes.gaps[now.policy.position].indices] = True
        else:
            self._passes += self._passed
            self._passed[:] = False
        return ((assessment.statuses(coverage, self._done) == PlaceStatus.UNCHECKED) & ~self._passed
                & (self._passes < _PASSES) & now.floor.searched[probes.patch])

    def _move_to(self, probes: Probes) -> None:
        """Carry the progress over to the probes of a new map.

        With no earlier probes, as after loading a state file, all that is clear counts as done.
        """
        old = self._probes
        self._probes = probes
        if old is None:
            self._done = np.ones(probes.count, bool)
            self._passed = np.zeros(probes.count, bool)
            self._passes = np.zeros(probes.count, int)
        elif old is not probes:
            self._done, self._passed, spent = (probes.at(old.points[each]) for each in (
                self._done, self._passed, self._passes >= _PASSES))
            self._passes = _PASSES * spent

    def longest_unseen(self, now: Situation, assessment: Assessment,
                       doubts: np.ndarray) -> np.ndarray:
        """Of the probes in `doubts`, those that a patrol read earliest in the round before."""
        squares = assessment.evidence.squares
        earlier = squares[assessment.trusted & (squares['age'] > 0)]
        if not (len(earlier) and doubts.any()):
            return doubts
        counts, pulls = now.patches.probes.totals(
            places(earlier), np.column_stack([np.ones(len(earlier)), earlier['pull']])).T
        seen = np.where(counts > 0, pulls / np.maximum(counts, 1), earlier['pull'].min())
        return doubts & (seen <= seen[doubts].min() + _PATROL_PART * np.ptp(seen))
