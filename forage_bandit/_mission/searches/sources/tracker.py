"""Renews the posterior of the sources as the evidence grows, as often as is worth the cost."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from ...belief.search import Search
from ...evidence.squares import UNHEARD
from .candidates import Forecast, Posterior
from .gas.leak import LeakPosterior
from .posterior import Site, SourcePosterior
from .ruling_out.sequential_test import Probes

# The seconds of readings between two scans of the floor, in a young search and in an old one.
_SOONEST = 1.0
_LATEST = 5.0
# Between those bounds the wait is the search's age over this number, since each new reading matters
# less as it goes on.
_AGE_PER_WAIT = 50
# The most patches that get a forecast. On a larger floor the rest take the nearest.
_MOST_PLACES = 1500


class SourceTracker:
    """`posterior` is None without a `source_kind`, and until something has been heard."""

    def __init__(self, search: Search, site: Site | None = None) -> None:
        self._search = search
        self.posterior: Posterior | None = None
        self._work: Iterator[None] | None = None
        self._site = site
        self._probes: Probes | None = None
        self._forecasts: tuple[object, list[Forecast], np.ndarray] = None, [], np.zeros(0, int)
        self._made_at = 0
        self._records = search.log.records()

    def site(self) -> Site:
        if self._site is None or self._site.patches is not self._search.patches:
            self._site = Site(self._search.patches)
        return self._site

    def probes(self) -> Probes:
        if self._probes is None or self._probes.site is not self.site():
            self._probes = Probes(self.site(), self._search.settings)
        return self._probes

    def due(self) -> bool:
        search = self._search
        posterior = self.posterior
        if not search.settings.source_kind or self._work:
            return False
        if posterior is None or self._records is not search.log.records():
            return True
        period = search.settings.sample_period / len(search.log.ledger.accounts)
        wait = posterior.scans * np.clip(search.belief.steps * period / _AGE_PER_WAIT,
                                         _SOONEST, _LATEST)
        return bool(abs(search.belief.steps - self._made_at) * period >= wait)

    def update(self, squares: np.ndarray, at_once: bool = True) -> None:
        """Take all the squares that are trusted now. If not `at_once`, `go_on` does the rest."""
        search = self._search
        self._made_at = search.belief.steps
        self._records = search.log.records()
        self._work = self._worked_out(squares)
        while not self.go_on() and at_once:
            pass

    def go_on(self) -> bool:
        """Do the next part of an update; return whether that was its last."""
        if self._work is None or next(self._work, True) is None:
            return False
        self._work = None
        return True

    def _worked_out(self, squares: np.ndarray) -> Iterator[None]:
        settings = self._search.settings
        posterior = None
        if (squares['top'] > UNHEARD).any():
            posterior = (LeakPosterior(squares, self.site().air, settings) if settings.seeks_gas
                         else SourcePosterior(squares, self.site(), settings))
            yield from posterior.work()
        self.posterior = posterior

    def arrows(self) -> np.ndarray:
        return self.posterior.arrows() if self.posterior else np.zeros((0, 2))

    def forecasts(self) -> tuple[list[Forecast], np.ndarray]:
        """A forecast for each candidate, and for each patch the index of its place in them."""
        posterior = self.posterior
        patches = self._search.patches
        assert posterior is not None
        if self._forecasts[0] != (posterior, patches):
            stride = -(-patches.count // _MOST_PLACES)
            places = patches.waypoints[::stride]
            self._forecasts = (
                (posterior, patches),
                [posterior.forecast(each, places) for each in posterior.candidates],
                cKDTree(places).query(patches.waypoints)[1])
        return self._forecasts[1:]

    def expected(self, share: float) -> np.ndarray:
        """The reward to expect at each patch, as the `share` quantile of the forecasts."""
        forecasts, places = self.forecasts()
        return np.max([each.rewards(share) for each in forecasts], axis=0)[places]
