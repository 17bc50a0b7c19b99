"""Renews the posterior of the sources as the evidence grows, as often as is worth the cost."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from ...belief.situation import Situation
from ...cache import cached_by
from ...evidence.squares import beyond_range, on_scale
from ...floor.patch_map import PatchMap
from ...sensor.ceiling import ceiling_of
from ...sensor.fit import fit_sensor
from ..reservations import ceiling
from .candidates import Forecast, SourcePosterior
from .claim import negative_counts
from .gas.leak import LeakPosterior
from .posterior import PointSourcePosterior, Surroundings

# The seconds of readings between two scans of the floor, in a young search and in an old one.
_SOONEST = 1.0
_LATEST = 5.0
# Between those bounds the wait is the search's age over this number, since each new reading matters
# less as it goes on.
_AGE_PER_WAIT = 50
# The most patches that get a forecast. On a larger floor the rest take the nearest.
_MOST_PLACES = 1500


class SourceTracker:
    """`posterior` is None until something has been heard, and `version` counts its renewals."""

    def __init__(self) -> None:
        self.posterior: SourcePosterior | None = None
        self.version = 0
        self._work: Iterator[None] | None = None
        self._made_at = 0  # The belief's step.
        self._records_version = 0

    @cached_by(lambda self, patches: patches)
    def surroundings(self, patches: PatchMap) -> Surroundings:
        return Surroundings(patches)

    def due(self, now: Situation) -> bool:
        if self._work:
            return False
        if self.posterior is None or self._records_version != now.log.records_version:
            return True
        period = now.settings.sample_period / len(now.log.ledger.accounts)
        wait = self.posterior.scans * np.clip(now.belief.steps * period / _AGE_PER_WAIT,
                                              _SOONEST, _LATEST)
        return bool(abs(now.belief.steps - self._made_at) * period >= wait)

    def update(self, now: Situation, at_once: bool) -> None:
        """Take all the squares that are trusted now. If not `at_once`, `go_on` does the rest."""
        self._made_at = now.belief.steps
        self._records_version = now.log.records_version
        self._work = self._worked_out(now)
        self.go_on()
        while self._work and at_once:
            self.go_on()

    def go_on(self) -> None:
        """Do the next part of an update, if one is under way."""
        if self._work and next(self._work, 'done'):
            self._work = None

    def _worked_out(self, now: Situation) -> Iterator[None]:
        evidence = now.log.evidence()
        squares = evidence.squares[evidence.trusted & ~beyond_range(evidence.squares)]
        posterior = None
        if on_scale(squares).any():
            around = self.surroundings(now.patches)
            fit = fit_sensor(squares, now.settings)
            posterior = (LeakPosterior(squares, around.air, now.settings) if now.settings.seeks_gas
                         else PointSourcePosterior(squares, around, fit, now.settings))
            posterior.sensor_doubts = negative_counts(squares, now.settings)
            if top := ceiling_of(fit, now.settings):
                posterior.sensor_doubts.append(ceiling(top, now.settings))
            yield from posterior.work()
        self.posterior = posterior
        self.version += 1

    @cached_by(lambda self, patches: (patches, self.version))
    def forecasts(self, patches: PatchMap) -> tuple[list[Forecast], np.ndarray]:
        """A forecast for each candidate, and for each patch the index of its place in them."""
        assert self.posterior is not None
        places = patches.waypoints[::math.ceil(patches.count / _MOST_PLACES)]
        return ([self.posterior.forecast(each, places) for each in self.posterior.candidates],
                cKDTree(places).query(patches.waypoints)[1])

    @cached_by(lambda self, patches: (patches, self.version))
    def information(self, patches: PatchMap) -> list[np.ndarray]:
        """For each candidate, the nats that a visit to each patch would tell of it."""
        forecasts, places = self.forecasts(patches)
        return [each.information()[places] for each in forecasts]

    def expected(self, patches: PatchMap, share: float) -> np.ndarray:
        """The reward to expect at each patch, as the `share` quantile of the forecasts."""
        forecasts, places = self.forecasts(patches)
        return np.max([each.rewards(share) for each in forecasts], axis=0)[places]
