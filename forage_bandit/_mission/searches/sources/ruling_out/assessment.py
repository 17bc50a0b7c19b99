"""The verdict on `least_strength`: where no such source can be, and whether one was found."""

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
from ...areas import PlaceStatus
from ...reservations import weigh_all_clear
from ..claim import listed, negative_counts
from ..physics import PHYSICS
from ..tracker import SourceTracker
from .sequential_test import DEAF_BELOW, RISE, SourceProbes, SourceTest

LONGEST_STAY = 20.0  # Seconds in a patch, after which what it has not cleared is left undecided.


class SourceAssessment:
    """Where a source of `least_strength` is ruled out, as things stand at one moment."""

    def __init__(self, now: Situation, probes: SourceProbes, tracker: SourceTracker) -> None:
        self.evidence = now.log.evidence()
        self._floor = now.floor
        self.probes = probes
        self.posterior = tracker.posterior
        self._settings = settings = now.settings
        self._sound = self.evidence.squares[self.evidence.trusted]
        assert settings.least_strength is not None
        self._fit = fit_sensor(self._sound, settings)
        self.test = SourceTest(self._sound, self._fit, probes, settings)
        strong = [each for each in listed(self.posterior) if each.high >= settings.least_strength]
        self.suspected = bool(strong and self.posterior and self.posterior.found)
        self.proven = any(each.probability >= settings.sureness for each in strong)
        self._expected = tracker.expected(now.patches, 0.5) if self.proven else None

    def covers(self, seconds: float) -> sparse.csr_matrix:
        """For [patch, probe], whether a stay of so many seconds should about clear it."""
        return (self.test.promise(seconds * self._fit.rate, self._expected)
                >= (1 - LEEWAY) * self.test.needed)

    @cached_property
    def outshone(self) -> np.ndarray:
        """The probes so near a source that was found that no reading could rule out a second."""
        if not self.proven:
            return np.zeros(len(self.probes.patch), bool)
        return self.covers(LONGEST_STAY / 4).getnnz(axis=0) == 0

    def log_ratios(self, chosen: np.ndarray) -> np.ndarray:
        """Each probe's log likelihood ratio against a source, by some mask of the squares."""
        return self.test.evidence(self.evidence.squares[chosen])

    def _statuses_by(self, chosen: np.ndarray) -> np.ndarray:
        """The PlaceStatus of each patch. It is clear if all the probes nearest to it are."""
        patches = self._floor.patches
        evidence = self.log_ratios(chosen)
        open_, doubted = (np.bincount(self.probes.patch, (evidence < self.test.needed) & among,
                                      patches.count) > 0 for among in (True, ~self.outshone))
        read = np.isin(np.arange(patches.count), patches.locate_all(places(self._sound)))
        return np.select([~open_, ~doubted, read],
                         [PlaceStatus.CLEAR, PlaceStatus.HOT, PlaceStatus.UNDECIDED],
                         PlaceStatus.UNCHECKED)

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
