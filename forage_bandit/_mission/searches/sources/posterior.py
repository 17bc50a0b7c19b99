"""How many sources of radiation or radio there are, and where each may be."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...floor.patch_map import PatchMap
from ...reasons import Remark, Reservation
from ...sensor.fit import SensorFit
from ...settings import MOST_SOURCES, MissionSettings
from .candidates import Candidate, Forecast, SourcePosterior
from .forecast import forecast
from .gas.air import Air
from .joint_fit import JointFit
from .model import Form
from .model_search import ModelSearch
from .observations import observations
from .physics import PHYSICS
from .priors import FURTHER_ODDS
from .shielding import Shielding
from .terrain import Terrain

_LEAST_STRENGTH = 30  # A counter's list is complete down to so many backgrounds.
_FEWEST_CLICKS = 2  # A second. With a lower background, a short visit could not rule that out.
_ABOVE_THE_USUAL = 20  # Decibels. Until a transmitter is found, none so strong may be left.
_NOTABLE_GROUND = 0.5  # Ground that adds so many backgrounds is named.


class Surroundings:
    """What depends on the map alone."""

    def __init__(self, patches: PatchMap) -> None:
        self.patches = patches

    @cached_property
    def shielding(self) -> Shielding:
        return Shielding(self.patches.grid, self.patches.cells.free)

    @cached_property
    def air(self) -> Air:
        return Air(self.patches.grid, self.patches.cells.free, self.patches.waypoints)

    @cached_property
    def terrain(self) -> Terrain:
        return Terrain(self.patches.waypoints, self.patches.cells.patch_size,
                       self.shielding.has_walls)


class PointSourcePosterior(SourcePosterior):
    """The number of sources is that of the model with the most evidence.

    Each is then placed beside the others. There is no `further` one once the limit is reached.
    """

    # A further source is looked into while the readings speak for it. The tour does the rest.
    negligible = FURTHER_ODDS / (1 + FURTHER_ODDS)

    def __init__(self, squares: np.ndarray, surroundings: Surroundings, fit: SensorFit,
                 settings: MissionSettings) -> None:
        super().__init__(squares)
        self.surroundings = surroundings
        self._settings = settings
        self._fit = fit
        self.physics = PHYSICS[settings.source_kind]
        self.harmful = self.physics.harmful
        self.seen = observations(squares, self.physics, fit)
        self._joint = JointFit(self.seen, surroundings.shielding.rays_from(self.seen.anchors),
                               self.physics, surroundings.terrain)

    def work(self) -> Iterator[None]:
        search = ModelSearch(self._joint, self.surroundings.shielding,
                             self._settings.most_sources or MOST_SOURCES)
        yield from search.work()
        self.model = search.model
        self.found = [*search.found]
        self.further = search.further
        self.scans = 1 + 2 * len(self.found)
        if not (self.found and len(self.found) == self._settings.most_sources):
            self.is_whole = (self.further is not None
                             and self.chance_on_the_floor(self.further) < self.negligible)
            self.least_strength = self._least_strength()

    def _least_strength(self) -> float:
        """A round number, so that the tour which rules it out does not change with each fit."""
        seen = self.seen
        if self.physics.in_decibels:
            usual = self.physics.readings(seen.origin + seen.lowest)
            weakest = min((each.where.strength[0] for each in self.found),
                          default=usual + _ABOVE_THE_USUAL)
            return 5.0 * math.floor(weakest / 5)
        background = max(math.exp(seen.origin + min(self.model.background, seen.lowest)),
                         _FEWEST_CLICKS * self._fit.click / self._fit.rate)
        return float(f'{_LEAST_STRENGTH * background:.1g}')

    def forecast(self, candidate: Candidate, places: np.ndarray) -> Forecast:
        return forecast(candidate.where, candidate.probability, self.surroundings.shielding, places)

    def caveats(self) -> list[Remark]:
        remarks = []
        for index, emitter in enumerate(self.model.emitters):
            rise = self._joint.rise(self.model, index) if emitter.form is Form.GROUND else 0.0
            if rise >= _NOTABLE_GROUND:
                remarks.append(Remark(Reservation.RAISED_GROUND, times=1 + rise,
                                      radius=emitter.extent, place=tuple(emitter.place.tolist())))
        if self.found and not self.is_whole:
            remarks.append(Remark(Reservation.FURTHER_SOURCE) if self.further
                           else Remark(Reservation.TOO_MANY_SOURCES, count=MOST_SOURCES))
        return remarks

    def chance_on_the_floor(self, candidate: Candidate) -> float:
        """The chance that a candidate exists and lies on or beside the floor.

        No reading rules out a source that is far away, so those do not count.
        """
        near = self.surroundings.terrain.beyond(candidate.where.places) <= 1
        return candidate.probability * float(candidate.where.chances @ near)
