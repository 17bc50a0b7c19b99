"""The probes that a sweep must still drive to. It hopes for more than the verdict may grant."""

import numpy as np

from ..belief.search import Search
from ..claims.assessment import Assessment, Ground
from ..evidence.records import Kind, Standing
from ..evidence.squares import places
from ..floor.probes import Probes
from ..team.crew import Crew

_PATROL_PART = 0.25  # Places that were read within this share of a round count as equally old.
_PASSES = 3  # With a frozen sensor, after which a place is not tried again in this round.


class ToDo:
    """It lasts for one round."""

    def __init__(self, search: Search, crew: Crew) -> None:
        self._search, self._crew = search, crew
        self._probes: Probes | None = None
        self._done = self._passed = np.zeros(0, bool)
        self._passes = np.zeros(0, int)

    @property
    def frozen(self) -> bool:
        return self._search.log.still_open(Kind.FROZEN) is not None

    def unchecked(self, assessment: Assessment) -> np.ndarray:
        """A probe is done once it has the evidence that is needed, and for as long as it is clear.

        A robot whose sensor is frozen goes on with its tour, and comes back if the sensor recovers.
        """
        probes, sprt, sureness = (self._search.patches.probes, assessment.sprt,
                                   assessment.settings.sureness)
        self._move_to(probes)
        coverage = assessment.coverage(self._hoped_for(assessment))
        self._done = coverage.evidence >= np.where(self._done, sprt.enough(sureness),
                                                   sprt.needed(sureness))
        if self.frozen:
            self._passed[probes.gaps[self._search.policy.position].indices] = True
        else:
            self._passes += self._passed
            self._passed[:] = False
        return ((assessment.grounds(coverage, self._done) == Ground.UNCHECKED) & ~self._passed
                & (self._passes < _PASSES) & self._search.searched[probes.patch])

    def _move_to(self, probes: Probes) -> None:
        """A round that is taken up from a state file counts all that is clear as done."""
        old, self._probes = self._probes, probes
        if old is None:
            self._done = np.ones(probes.count, bool)
            self._passed, self._passes = np.zeros(probes.count, bool), np.zeros(probes.count, int)
        elif old is not probes:
            self._done, self._passed, spent = (probes.at(old.points[each]) for each in (
                self._done, self._passed, self._passes >= _PASSES))
            self._passes = _PASSES * spent

    def _hoped_for(self, assessment: Assessment) -> np.ndarray:
        """This round's sound squares, with those whose doubt will soon be lifted or confirmed.

        The floor of a mate that has left, or whose sensor alone has never varied, is read again.
        """
        evidence, squares = assessment.evidence, assessment.evidence.squares
        constant = {each.about for each in evidence.of_kind(Kind.CONSTANT) if each.open}
        hopeful = [evidence.origin] + [
            mate.origin for mate in self._crew.team.mates
            if mate.origin not in constant or evidence.origin in constant]
        return ((squares['standing'] == Standing.SOUND) & (squares['age'] == 0)
                & (~squares['held_back'] | np.isin(squares['origin'], hopeful)))

    def longest_unseen(self, assessment: Assessment, doubts: np.ndarray) -> np.ndarray:
        """A patrol begins with the part of the floor that it saw first in the round before."""
        squares = assessment.evidence.squares
        earlier = squares[assessment.trusted & (squares['age'] > 0)]
        if not (len(earlier) and doubts.any()):
            return doubts
        counts, pulls = self._search.patches.probes.totals(
            places(earlier), np.column_stack([np.ones(len(earlier)), earlier['pull']])).T
        seen = np.where(counts > 0, pulls / np.maximum(counts, 1), earlier['pull'].min())
        return doubts & (seen <= seen[doubts].min() + _PATROL_PART * np.ptp(seen))
