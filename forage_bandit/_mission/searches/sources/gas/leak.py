"""Whether there is a leak, and where it may be. It follows from the readings, wind and map."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logsumexp, softmax

from ....reasons import Remark, Reservation
from ....settings import MissionSettings
from ..candidates import Candidate, Forecast, SourcePosterior, Whereabouts, mixture_quantiles
from ..physics import squared_metres
from .air import Air
from .airflow import Airflow
from .concentrations import Concentrations
from .likelihood import LeakFits, LeakLikelihood
from .open_ground import OpenGround
from .transport import PROFILE_CHANCES, PROFILES, Transport

# The standard deviation of the log strength that no fit sees. The sensor samples one height of a
# plume whose depth is unknown, and an error in that scales all the readings alike.
_UNKNOWN_DEPTH = 1.3
# The draws of the leak's cell for a forecast, and for the chance that the leak is close by.
_DRAWS = 32
_FINE_DRAWS = 200
_CLOSE_LOOK = 1.0  # Metres from the leak, within which a visit would show that it is there.
# The blur in metres for each second of a sensor's lag, which is half the way driven meanwhile.
_SMEAR = 0.25
# Where the wind was not measured, an unknown draught may carry a leak's gas to where it was met. So
# a leak there is forgiven this share of the log likelihood that it lacks, up to this many nats.
_EXCUSED = 0.6
_MOST_EXCUSED = 3.0
# One stray puff can look like a small leak, but only a leak gives whiffs again and again. So the
# log likelihood of a place is scaled by (whiffs + _HEAD_START) / (whiffs + _CONVINCING).
_HEAD_START = 2.0
_CONVINCING = 9.0
_VISIT = 2.0  # The seconds of readings that a visit is expected to give.
# A fit on this many cells of air counts as one more scan, so that a large floor is fitted less
# often and with more pauses.
_CELLS_A_SCAN = 1500


@dataclass(frozen=True, eq=False)
class LeakMap(Whereabouts):
    """The posterior of the leak's place. `joint` and the `fits` are for [profile, place]."""

    seen: Concentrations
    fits: LeakFits
    joint: np.ndarray
    smear: float
    units: np.ndarray  # What each leak's log strength lacks of the one that is stated.

    @property
    def least_radius(self) -> float:
        # The transport knows nothing finer than a square, and a lag is never wholly undone.
        return math.hypot(self.chances @ self.sides, self.smear)

    @property
    def misfit(self) -> float:
        return float((self.joint * self.fits.misfits).sum())

    @cached_property
    def strength(self) -> tuple[float, float, float]:
        readings = self.seen.readings(np.exp(mixture_quantiles(
            (self.fits.strengths + self.units).ravel(),
            np.hypot(self.fits.errors, _UNKNOWN_DEPTH).ravel(), self.joint.ravel())))
        return float(readings[0]), float(readings.min()), float(readings.max())


class LeakPosterior(SourcePosterior):
    """The posterior of a single gas leak. It is ready once `work` has run out."""

    harmful = True
    # One visit to a plume teaches little, since it may fall between two whiffs.
    patience = 50.0

    def __init__(self, squares: np.ndarray, air: Air, settings: MissionSettings) -> None:
        super().__init__(squares)
        self._air = air
        self._settings = settings
        self._smear = _SMEAR * settings.response_time
        self.scans = 1 + air.count // _CELLS_A_SCAN
        self.near_enough = math.hypot(air.side, self._smear, 1.5 * air.side)

    def work(self) -> Iterator[None]:
        air = self._air
        if_large = [None] if self.scans > 1 else []  # A large floor takes more pauses.
        yield from if_large
        self.flow = Airflow(air, self.squares, self._settings.sample_period)
        yield from if_large
        self.seen = seen = Concentrations(self.squares, air, self._settings)
        self._transport = Transport(self.flow)
        self._likelihood = LeakLikelihood(seen)
        yield
        gas = self._transport.to(seen.weights)
        yield from if_large
        young_gas = self._transport.to(seen.weights, young=True)
        yield
        self._open = beyond = OpenGround(air, seen)
        each = []
        for profile, (whole, young) in enumerate(PROFILES):
            responses = np.r_[whole * gas + young * young_gas, beyond.to(seen.points, profile)]
            each.append(self._likelihood.fit(responses.clip(1e-6)))
            yield from if_large
        fits = LeakFits(*np.transpose(each, (1, 0, 2)))
        chances = np.r_[air.areas / air.areas.sum(), beyond.chances]
        prior = np.log(PROFILE_CHANCES[:, None] * chances / chances.sum())
        joint = softmax(prior - self._shortfalls(fits.evidence))
        where = LeakMap(np.r_[air.places, beyond.places],
                        np.r_[np.full(air.count, air.side), beyond.sides], joint.sum(axis=0), seen,
                        fits, joint, self._smear, np.r_[np.zeros(air.count), beyond.units])
        nats = float(logsumexp(prior + fits.support))
        leak = Candidate(where, float(expit(nats)))
        self.found, self.further = ([leak], None) if nats > 0 else ([], leak)

    def _shortfalls(self, evidence: np.ndarray) -> np.ndarray:
        """How far each leak's log likelihood falls below the best.

        The gap is reduced while there have been few whiffs, and where the wind was not measured.
        """
        nats = evidence.max() - evidence
        whiffs = self.seen.whiffs.sum()
        if whiffs:
            nats = nats * (whiffs + _HEAD_START) / (whiffs + _CONVINCING)
        unknown = np.pad(self.flow.unknown, (0, len(self._open.places)))
        return nats - unknown * np.minimum(_EXCUSED * nats, _MOST_EXCUSED)

    def caveats(self) -> list[Remark]:
        remarks = [Remark(Reservation.ONE_LEAK if self.found else Reservation.PLUME_MAY_PASS)]
        if not self.flow.measured:
            remarks.append(Remark(Reservation.NO_WIND))
        return remarks

    def forecast(self, candidate: Candidate, places: np.ndarray) -> Forecast:
        where = candidate.where
        seen = self.seen
        cells, shares = where.draws(_DRAWS)
        best = where.joint[:, cells].argmax(axis=0)
        strengths = np.exp(where.fits.strengths[best, cells, None])
        gas = self._gas(cells, best, np.r_[seen.points, places])
        at_probes, at_places = np.split(np.log1p(np.r_[strengths * gas, 0 * gas[:1]]),
                                        [len(seen.points)], axis=1)
        weights, variances = self._likelihood.kriging(places, _VISIT)
        return Forecast(np.r_[candidate.probability * shares, 1 - candidate.probability],
                        (at_places + (seen.levels - at_probes) @ weights.T).clip(0),
                        variances * where.misfit ** 2,
                        lambda levels: self._settings.sign * seen.readings(np.expm1(levels)),
                        candidate.probability * _chance_close_by(where, places))

    def _gas(self, leaks: np.ndarray, profiles: np.ndarray, points: np.ndarray) -> np.ndarray:
        """For [leak, point], what a unit leak gives. The leaks must be in order."""
        air = self._air
        inside = leaks < air.count
        return np.r_[
            self._transport.from_cells(leaks[inside], PROFILES[profiles[inside]])[
                :, air.cells_at(points)],
            self._open.to(points, profiles[~inside], leaks[~inside] - air.count)]


def _chance_close_by(where: LeakMap, places: np.ndarray) -> np.ndarray:
    """For each place, roughly the chance that the leak lies within a close look of it.

    Beside a leak its plume is thinner than a cell, and far denser than the transport says. So a
    look there is worth more than the forecast shows: about a nat, if the leak is there.
    """
    cells, shares = where.draws(_FINE_DRAWS)
    return shares @ np.exp(-squared_metres(where.places[cells], places) / 2 / _CLOSE_LOOK ** 2)
