"""Fits all the sources of a model at once, and weighs the model by Laplace's approximation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .model import EXTENT, GEOMETRY, REACHES, Model, View, screened, shadowed, uneven
from .observations import Observations
from .physics import UNKNOWNS, Paths, Physics, powers, squared_metres
from .priors import Priors
from .shielding import Rays
from .terrain import Terrain

_ROUNDS = 3  # The sizes of the errors and the unknowns are fitted in turn, at most so often.
_STEPS = 10  # The most Gauss-Newton steps in a round.
_SETTLED = 0.05  # Nats. A step that promises less is not taken.
_LONGEST_STEP = 1.5  # The most that any unknown may change in a step, in the units of `_units`.
_NUDGE = 0.02  # In the same units, the change of a geometry that gives its slopes.
_LEEWAY = 0.5  # And how far the other sources may be off while one is placed.
_EACH = GEOMETRY + UNKNOWNS


class Linearised(NamedTuple):
    """A model's residuals at the cells, and their slopes for [unknown, cell].

    The unknowns are the background, and then each emitter's geometry and own unknowns. They have
    Gaussian priors, from whose means they lie `gaps` away.
    """

    view: View
    residuals: np.ndarray
    slopes: np.ndarray
    gaps: np.ndarray
    spreads: np.ndarray


class JointFit:
    def __init__(self, seen: Observations, rays: Rays, physics: Physics, terrain: Terrain) -> None:
        self.seen = seen
        self.physics = physics
        self.priors = Priors(seen, physics, terrain)
        self._rays = rays
        # Half of the fading's variance is the sensor's own, and so does not need a source.
        self._fading = physics.fading ** 2 / 2 / seen.spots
        self.noise = np.diag(seen.variances + self._fading + 1e-5)

    def paths(self, places: np.ndarray, extents: np.ndarray | float,
              sides: np.ndarray | float = 0.0) -> Paths:
        """The paths from possible sources to the cells.

        A place may stand for a square with these `sides`. Its distances are then blurred, so that
        no source lies exactly on a reading.
        """
        blur = self.seen.spreads + np.reshape(sides, (-1, 1)) ** 2 / 6
        return Paths.between(places, self.seen.points, *self._rays.metres_to(places), blur, extents)

    def misfit(self, model: Model, view: View) -> np.ndarray:
        """The covariance of the cells' levels by a misfit of the usual size."""
        return (self.physics.shadows ** 2 * shadowed(model, view, view)
                + np.diag(self._fading * view.misfit_share ** 2))

    def fitted(self, model: Model) -> Model:
        """The most probable model near this one, with its evidence."""
        linear = self.linearised(model)
        model, linear = self._descended(model, linear)
        for _ in range(_ROUNDS):
            refitted = self._with_errors_fitted(model, linear)
            if refitted is model:
                break
            model, linear = self._descended(refitted, linear)
        evidence = _laplace(linear, self._root(model, linear.view))[0]
        return replace(model, evidence=evidence + self.priors.of_places(model)
                       + self.priors.of_errors(model))

    def _at_the_cells(self, model: Model) -> tuple[Paths, View]:
        geometry = model.table()[0]
        paths = self.paths(geometry[:, :EXTENT], np.exp(geometry[:, EXTENT]))
        return paths, model.view(self.seen.points, paths, self.seen.offsets,
                                 self.seen.spreads ** 0.5)

    def linearised(self, model: Model) -> Linearised:
        paths, view = self._at_the_cells(model)
        slopes = [np.exp(model.background) + 0 * view.total]
        gaps = [[model.background - self.priors.background.mean]]
        spreads = [[self.priors.background.deviation]]
        by_unknown = powers(model.table()[1], paths)[1]
        by_geometry = self._geometry_slopes(model, paths)
        for index, emitter in enumerate(model.emitters):
            power = view.powers[index]
            slopes += [*power * by_geometry[index],
                       *(power * each[index] for each in by_unknown)]
            means, deviations = self.priors.of(emitter.form, emitter.place,
                                               emitter.expected_strength, model)
            gaps.append(np.r_[emitter.geometry, emitter.unknowns] - means)
            spreads.append(deviations)
        return Linearised(view, self.seen.levels - np.log(view.total),
                          np.array(slopes) / view.total, np.concatenate(gaps),
                          np.concatenate(spreads))

    def rise(self, model: Model, index: int) -> float:
        """The most that an emitter gives in any cell, in backgrounds."""
        _, view = self._at_the_cells(model)
        return float(view.powers[index].max() / np.exp(model.background))

    def leeway(self, model: Model, linear: Linearised, but: int) -> np.ndarray:
        """The covariance of the levels by the errors that all emitters but one may have."""
        ways = (linear.slopes.T * np.minimum(linear.spreads, _LEEWAY * self._units(model)))[:, 1:]
        ways[:, _EACH * but:_EACH * (but + 1)] = 0
        return ways @ ways.T

    def _geometry_slopes(self, model: Model, paths: Paths) -> np.ndarray:
        """For [emitter, unknown, cell]. The obstacles are held, since they change in jumps."""
        geometry, unknowns = model.table()
        nudges = _NUDGE * self._units(model)[1:].reshape(-1, _EACH)[:, :GEOMETRY, None]
        ways = np.r_[np.eye(GEOMETRY), -np.eye(GEOMETRY)]
        moved = (geometry[:, None] + ways * nudges.transpose(0, 2, 1)).reshape(-1, GEOMETRY)
        through = Paths.between(moved[:, :EXTENT], self.seen.points, np.zeros(1), np.zeros(1),
                                self.seen.spreads, np.exp(moved[:, EXTENT]))
        through = through._replace(shields=paths.shields.repeat(len(ways), 0),
                                   contained=paths.contained.repeat(len(ways), 0))
        levels = np.log(powers(unknowns.repeat(len(ways), 0), through)[0]).reshape(
            -1, 2, GEOMETRY, len(self.seen.levels))
        return (levels[:, 0] - levels[:, 1]) / 2 / nudges

    def _units(self, model: Model) -> np.ndarray:
        """For each unknown, a change that matters. A place far from the readings may move far."""
        units = np.ones((len(model.emitters), _EACH))
        squared = squared_metres(model.table()[0][:, :EXTENT], self.seen.points)
        units[:, :EXTENT] = np.maximum(np.sqrt(squared.min(axis=1, keepdims=True)) / 2, 1)
        return np.r_[1, units.ravel()]

    def _root(self, model: Model, view: View) -> np.ndarray:
        return _cholesky(self.noise + model.departures(view, view)
                         + model.misfit ** 2 * self.misfit(model, view))

    def _descended(self, model: Model, linear: Linearised) -> tuple[Model, Linearised]:
        """Gauss-Newton steps, which are shortened while they make the fit worse."""
        root = self._root(model, linear.view)
        evidence, step, promise = _laplace(linear, root)
        evidence += self.priors.of_places(model)
        longest = _LONGEST_STEP
        for _ in range(_STEPS):
            if promise < _SETTLED:
                break
            length = float(abs(step / self._units(model)).max())
            moved = _moved(model, step * min(1, longest / length))
            there = self.linearised(moved)
            gained, onward, more = _laplace(there, root)
            gained += self.priors.of_places(moved)
            if gained > evidence:
                model = moved
                linear = there
                evidence, step, promise = gained, onward, more
            else:
                longest = min(longest, length) / 3
        return model, linear

    def _with_errors_fitted(self, model: Model, linear: Linearised) -> Model:
        """Change the size of one error at a time, for as long as the evidence gains."""
        view = linear.view
        screens = [screened(index, view, view, model.ranging)
                   for index in range(len(model.emitters))]
        ground = uneven(model, view, view)
        misfit = cache(lambda reach: self.misfit(replace(model, reach=reach), view))

        def evidence(each: Model) -> float:
            sizes = [each.misfit, each.unevenness, *(one.screening for one in each.emitters)]
            covariance = sum((size ** 2 * part for size, part in zip(
                sizes, [misfit(each.reach), ground, *screens], strict=True)), self.noise)
            here, _, promise = _laplace(linear, _cholesky(covariance))
            return here + promise + self.priors.of_errors(each)

        best = evidence(model)
        while True:
            rivals = list(self._neighbours(model, misfit))
            nats = list(map(evidence, rivals))
            if max(nats) <= best:
                return model
            best = max(nats)
            model = rivals[nats.index(best)]

    def _neighbours(self, model: Model,
                    misfit: Callable[[float], np.ndarray]) -> Iterator[Model]:
        least = self.physics.least_misfit
        for factor in (1.4, 1 / 1.4):
            yield replace(model, misfit=max(least, model.misfit * factor))
        for reach in REACHES if model.sources else ():
            if model.reach != reach < self.priors.terrain.span:
                # Wider shadows take the place of narrow ones, so the cells differ by as much.
                ratio = _roughness(misfit(model.reach)) / _roughness(misfit(reach))
                yield replace(model, reach=reach,
                              misfit=max(least, model.misfit * ratio ** 0.5))
        for size in self.physics.unevennesses:
            if size != model.unevenness:
                yield replace(model, unevenness=size)
        for index in model.sources:
            emitter = model.emitters[index]
            for size in self.physics.screenings:
                if size != emitter.screening:
                    yield model.with_emitter(index, emitter._replace(screening=size))


def _roughness(covariance: np.ndarray) -> float:
    """The mean variance about the mean of all cells."""
    return float(covariance.diagonal().mean() - covariance.mean()) or 1.0


def _cholesky(covariance: np.ndarray) -> np.ndarray:
    return linalg.cholesky(covariance, lower=True, check_finite=False)


def _laplace(linear: Linearised, root: np.ndarray) -> tuple[float, np.ndarray, float]:
    """The log marginal likelihood, the Gauss-Newton step, and the nats that this promises.

    `root` is the Cholesky factor of the levels' covariance.
    """
    white = linalg.solve_triangular(root, np.c_[linear.residuals, linear.slopes.T * linear.spreads],
                                    lower=True, check_finite=False)
    residuals = white[:, 0]
    slopes = white[:, 1:]
    gaps = linear.gaps / linear.spreads
    curvature = slopes.T @ slopes + np.eye(len(gaps))
    pull = residuals @ slopes - gaps
    step = np.linalg.solve(curvature, pull)
    evidence = -np.log(root.diagonal()).sum() - (
        residuals @ residuals + gaps @ gaps + np.linalg.slogdet(curvature)[1]) / 2
    return float(evidence), step * linear.spreads, float(pull @ step / 2)


def _moved(model: Model, step: np.ndarray) -> Model:
    emitters = []
    for emitter, change in zip(model.emitters, step[1:].reshape(-1, _EACH), strict=True):
        geometry = emitter.geometry + change[:GEOMETRY] * [1, 1, bool(emitter.extent)]
        emitters.append(emitter._replace(geometry=geometry,
                                         unknowns=emitter.unknowns + change[GEOMETRY:]))
    return replace(model, background=model.background + step[0], emitters=tuple(emitters))
