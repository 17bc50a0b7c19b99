"""Where no source of some strength can be, and so whether the floor is clear or a list whole."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ....arrays import places
from ....belief.situation import Situation
from ....events import Claim
from ....evidence.squares import beyond_range, unheard
from ....reasons import Conclusion, Remark, Reservation
from ....sensor.fit import STRAY_CHANCE, fit_sensor
from ....sensor.sequential_test import LEEWAY
from ...areas import PlaceStatus, area_left, floor_claim
from ...reservations import weigh_all_clear
from ..claim import listed, negative_counts
from ..physics import PHYSICS
from ..tracker import SourceTracker
from .sequential_test import DEAF_BELOW, RISE, SourceProbes, SourceTest

LONGEST_STAY = 20.0  # Seconds in a patch, after which what it has not cleared is left undecided.


class SourceAssessment:
    """Where a source of this `strength` is ruled out, as things stand at one moment."""

    def __init__(self, now: Situation, probes: SourceProbes, tracker: SourceTracker,
                 strength: float) -> None:
        self.strength = strength
        self.evidence = now.log.evidence()
        self._floor = now.floor
        self.probes = probes
        self.posterior = tracker.posterior
        self._settings = settings = now.settings
        self._sound = self.evidence.squares[self.evidence.trusted]
        self._fit = fit_sensor(self._sound, settings)
        self.test = SourceTest(self._sound, self._fit, probes, settings, strength)
        strong = [each for each in listed(self.posterior) if each.high >= strength]
        self.suspected = bool(strong and self.posterior and self.posterior.found)
        self.proven = any(each.probability >= settings.sureness for each in strong)
        # On the way to an all-clear, floor that reads high must be decided like any other.
        foreseen = self.proven or not settings.sweeps
        self._expected = tracker.expected(now.patches, 0.5) if foreseen else None

    def covers(self, seconds: float) -> sparse.csr_matrix:
        """For [patch, probe], whether a stay of so many seconds should about clear it."""
        return (self.test.promise(seconds * self._fit.rate, self._expected)
                >= (1 - LEEWAY) * self.test.needed)

    @cached_property
    def outshone(self) -> np.ndarray:
        """The probes where the floor reads so high that the test could not rule out a source.

        The robot only passes close by those, so that the fit of the sources would show one.
        """
        if self._expected is None:
            return np.zeros(len(self.probes.patch), bool)
        return self.covers(LONGEST_STAY / 4).getnnz(axis=0) == 0

    def close_to_outshone(self, shares: sparse.csr_matrix) -> sparse.csr_matrix:
        """For [place, probe], whether the probe is outshone and in close sight of the place."""
        return (shares >= self.probes.close_share).multiply(self.outshone).tocsr()

    def doubts(self, chosen: np.ndarray,
               spare: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """By some mask of the squares, the probes that are not clear, and those left to look at.

        A probe is clear once its evidence is enough with the share `spare` on top.
        """
        squares = self.evidence.squares[chosen]
        shares = self.probes.shares(places(squares))
        open_ = self.test.evidence(squares, shares) < self.test.needed * (1 + spare)
        passed = (self.close_to_outshone(shares).getnnz(axis=0) > 0) | (
            self.outshone & self._read(squares)[self.probes.patch])
        return open_, open_ & ~passed

    def _read(self, squares: np.ndarray) -> np.ndarray:
        patches = self._floor.patches
        return np.isin(np.arange(patches.count), patches.locate_all(places(squares)))

    def _statuses_by(self, chosen: np.ndarray) -> np.ndarray:
        """The PlaceStatus of each patch. It is clear if all the probes nearest to it are."""
        open_, doubted = (np.bincount(self.probes.patch, probes, self._floor.patches.count) > 0
                          for probes in self.doubts(chosen))
        return np.select([~open_, ~doubted, self._read(self._sound)],
                         [PlaceStatus.CLEAR, PlaceStatus.HOT, PlaceStatus.UNDECIDED],
                         PlaceStatus.UNCHECKED)

    @cached_property
    def completeness(self) -> tuple[bool, list[Remark]]:
        """Whether the floor has no other source of this strength, and what to say of that."""
        areas = floor_claim(self._floor, self._statuses_by(self.evidence.usable),
                            self._settings).areas
        # Floor that is avoided for its high reading is outshone too.
        outshone = areas['hot'] + areas['avoided']
        if left := area_left(areas | {'avoided': 0.0}):
            return False, [Remark(Reservation.OTHER_NOT_RULED_OUT, strength=self.strength,
                                  area=left)]
        remarks = [Remark(Conclusion.NO_OTHER_SOURCE, strength=self.strength)]
        if outshone:
            remarks.append(Remark(Reservation.OUTSHONE, area=outshone))
        return True, [*remarks, self._assumed()]

    @cached_property
    def claim(self) -> Claim:
        settings = self._settings
        claim = weigh_all_clear(self.evidence, self._floor, settings, self._fit, self._statuses_by,
                                self._overheard() + negative_counts(self._sound, settings))
        clear = claim.verdict == 'clear'
        if self.proven:
            verdict = 'found'
        else:
            verdict = 'clear' if clear and not self.suspected else 'incomplete'
        if self.suspected:
            reason = Conclusion.STRONG_SOURCE if self.proven else Conclusion.LIKELY_STRONG_SOURCE
        else:
            reason = Conclusion.RULED_OUT if clear else Conclusion.NOT_RULED_OUT
        return replace(claim, verdict=verdict, remarks=[
            Remark(reason, strength=settings.least_strength),
            Remark(Conclusion.CLEAR_OF_SOURCES, area=claim.areas['clear'],
                   confidence=settings.sureness), self._assumed(), *claim.remarks])

    def _overheard(self) -> list[Remark]:
        """A warning of any high reading that the test cannot take: one beyond the sensor's range,
        or one that came on the way home, after the end or off the floor."""
        squares = self.evidence.squares[self.evidence.squares['age'] == 0]
        if beyond_range(squares).any():
            return [Remark(Reservation.OVER_RANGE)]
        strays = squares[squares['stray'] > 0]
        if strays['top'].max(initial=-np.inf) <= self._fit.highest_mean(np.ones(1), STRAY_CHANCE):
            return []
        return [Remark(Reservation.NOT_FOLLOWED_UP,
                       reading=strays[['x', 'y', 'top']][strays['top'].argmax()].item())]

    def _assumed(self) -> Remark:
        physics = PHYSICS[self._settings.source_kind]
        deaf = physics.in_decibels and unheard(self._sound).all()
        return Remark(Reservation.ASSUMPTIONS, rise=RISE, share=physics.let_through,
                      hearing=DEAF_BELOW if deaf else None)
