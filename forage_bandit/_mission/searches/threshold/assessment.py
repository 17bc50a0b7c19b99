"""What the evidence says of a threshold, on a floor.

An assessment is a function of the evidence, the floor and the settings. It keeps nothing from an
earlier one and changes nothing. Each of its parts is worked out when it is first asked for.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...._maps.polygon import inside
from ...arrays import places
from ...evidence.view import LONE, SUSTAINED, Evidence
from ...floor.floor import Floor
from ...records import Standing
from ...sensor.fit import STRAY_CHANCE, fit_sensor
from ...sensor.sequential_test import SequentialTest
from ...settings import MissionSettings
from ..areas import PlaceStatus
from .sites import SiteFinder, Sites


class Coverage(NamedTuple):
    """The sequential test's totals for each probe, over some choice of squares."""

    counts: np.ndarray  # The number of readings that bear on the probe.
    shortfalls: np.ndarray  # The sum of the amounts by which they are below the threshold.
    evidence: np.ndarray  # The log likelihood ratio for a field below the threshold.


class Assessment:
    """The hot spots, the exceedances and the clear floor, as the evidence shows them at one moment.

    `floor` is None until a map has come. Hot spots can then be found, but nothing can be cleared.
    """

    def __init__(self, evidence: Evidence, floor: Floor | None, settings: MissionSettings) -> None:
        self.evidence = evidence
        self.floor = floor
        self.settings = settings
        self.trusted = evidence.trusted
        self._coverages: dict[bytes, Coverage] = {}

    @cached_property
    def sprt(self) -> SequentialTest:
        fit = fit_sensor(self.evidence.squares[self.trusted], self.settings)
        return SequentialTest.of(fit, self.settings)

    @cached_property
    def exceeding(self) -> np.ndarray:
        """The squares with a reading over the threshold that noise does not explain."""
        squares = self.evidence.squares
        sprt = self.sprt
        if np.isinf(self.settings.limit):
            return np.zeros(len(squares), bool)
        found = sprt.fit.unexplained(squares)
        if (lone := squares['stray'] == LONE).any():
            found[lone] &= squares['top'][lone] > sprt.fit.highest_mean(np.ones(1), STRAY_CHANCE)
        return found | ((squares['stray'] == SUSTAINED) & (squares['top'] > sprt.threshold))

    @cached_property
    def outside(self) -> np.ndarray:
        """The squares that lie outside the polygon, and so are no part of the question."""
        squares = self.evidence.squares
        polygon = self.settings.search_polygon
        outside = ~inside(polygon, places(squares))
        if self.floor and outside.any():
            patches = self.floor.patches.locate_all(places(squares[outside]))
            outside[outside] = ~np.r_[self.floor.searched, False][patches]
        return outside

    @cached_property
    def sites(self) -> Sites:
        asked = ~self.outside
        if not (asked & (self.trusted | self.exceeding)).any():
            return Sites()
        squares = self.evidence.squares
        sprt = self.sprt
        if np.isinf(sprt.noise):  # At a round's start, only the stay at an old hot spot shows it.
            fit = fit_sensor(squares[self.trusted | (
                self.exceeding & (squares['standing'] <= Standing.STALE))], self.settings)
            noise = fit.at_one_spot.deviation or fit.noise
            sprt = SequentialTest.of(replace(fit, noise=noise, long_run_noise=noise, growth=0.0,
                                             counting=0.0), self.settings)
        return SiteFinder(squares, self.trusted & asked, self.exceeding & asked,
                          sprt, self.settings,
                          self.floor.patches.sight if self.floor else None).sites()

    def coverage(self, chosen: np.ndarray) -> Coverage:
        """The totals of each probe, from the squares in the mask `chosen`."""
        assert self.floor is not None
        if (key := chosen.tobytes()) not in self._coverages:
            squares = self.evidence.squares[chosen]
            sprt = self.sprt
            known = np.isfinite(sprt.noise)
            counts, shortfalls = self.floor.patches.probes.totals(
                places(squares), squares['count'][:, None] * np.column_stack(
                    [np.ones(len(squares)),
                     sprt.shortfalls(squares['mean']) if known else np.zeros(len(squares))])).T
            self._coverages[key] = Coverage(counts, shortfalls, sprt.evidence(counts, shortfalls))
        return self._coverages[key]

    def statuses(self, coverage: Coverage, clear: np.ndarray) -> np.ndarray:
        """The PlaceStatus of each probe, given those that are clear."""
        assert self.floor is not None
        probes = self.floor.patches.probes
        slopes = self.sites.slopes
        statuses = np.select([clear, coverage.counts >= self.sprt.patience],
                             [PlaceStatus.CLEAR, PlaceStatus.UNDECIDED], PlaceStatus.UNCHECKED)
        if len(slopes):
            read = np.flatnonzero(~clear & (coverage.counts >= self.sprt.glance))
            gaps = cKDTree(slopes).query(probes.points[read])[0]
            statuses[read[gaps <= self.settings.separation / 2]] = PlaceStatus.HOT
        return statuses

    def probe_statuses(self, chosen: np.ndarray) -> np.ndarray:
        coverage = self.coverage(chosen)
        clear = coverage.evidence >= self.sprt.enough(self.settings.sureness)
        return self.statuses(coverage, clear)

    @cached_property
    def patch_statuses(self) -> np.ndarray:
        return self.statuses_by(self.evidence.usable)

    def statuses_by(self, chosen: np.ndarray) -> np.ndarray:
        """The PlaceStatus of each patch: the highest of its probes and of any site in it.

        A site that is smaller than the radius need not be found, but one that was is never ignored.
        """
        assert self.floor is not None
        patches = self.floor.patches
        statuses = np.zeros(patches.count + 1, int)
        of_probes = self.probe_statuses(chosen)
        for status in PlaceStatus:
            statuses[patches.probes.patch[of_probes == status]] = status
        for site in self.sites.found:
            at = patches.locate_all(np.r_[[site.place], places(site.exceeding)])
            statuses[at] = np.maximum(statuses[at], PlaceStatus.HOT if site.proven
                                      else PlaceStatus.UNDECIDED)
        return statuses[:-1]  # The last entry has taken what lies on no patch.
