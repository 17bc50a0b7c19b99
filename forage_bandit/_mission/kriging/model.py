"""A warped Gaussian process, of which each prediction uses only the nearest readings.

Values run from 0 at the lowest patch that was read to 1 at the highest, and lengths are in patches.
docs/algorithms.md outlines the method.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from .patch_means import PatchMeans

_LEVEL = 3.0  # The variance of the local mean, in units of the field's own.
_LEAST_NOISE = 1e-6  # It keeps a noiseless field well posed.
_ROUGH_RANGE = 2.0  # The patches over which the rough part of the field is alike.
_SWEEPS = 1.0, 0.5, 0.5, 0.25  # The steps of the search for the best model, as it narrows.
_MOST_MOVES = 8  # Along one axis, in one sweep.
# The fitted noise may be well below the scatter in a patch, which includes the field's slope. It is
# seldom above. These are the standard deviations of the logarithm of their ratio.
_NOISE_SPREADS = 1.0, 0.3


class FieldModel(NamedTuple):
    """Each field is on the scale on which the search for the best model steps."""

    warp: float = 0.0  # The logarithm of the stretch at the highest level over that at the lowest.
    noise: float = -1.0  # The logarithm of its variance over the field's at short range.
    length: float = 1.0  # Its logarithm.
    growth: float = 1.0  # The power of the stretch with which the noise's variance grows.
    rough: float = -2.5  # The log odds of the share of the variance that is rough.
    walls: float = 0.3  # The share of a way round a wall that counts as distance.

    def warped(self, values: np.ndarray) -> np.ndarray:
        return np.log1p(np.expm1(self.warp) * values) / self.warp if self.warp else values

    def unwarped(self, warped: np.ndarray) -> np.ndarray:
        if not self.warp:
            return warped
        return np.expm1(np.minimum(self.warp * warped, 50)) / np.expm1(self.warp)

    def stretch(self, values: np.ndarray) -> np.ndarray:
        """The values that one warped unit is worth there."""
        rise = np.expm1(self.warp)
        return (1 + rise * values) * (self.warp / rise if rise else 1.0)


_USUAL = np.array(FieldModel())
# From the usual model alone, the search takes a smooth field of small hills for a rough one.
_SHORT = np.array(FieldModel(length=-0.25, noise=-3.5, rough=-4.0))
_SPREADS = np.array(FieldModel(2.0, 3.0, 0.7, 0.7, 1.5, 0.4))  # Of the prior about the usual model.
_STEPS = np.array(FieldModel(1.0, 1.0, 0.5, 0.7, 1.5, 0.3))


class Neighbourhoods:
    """For each target, some patches that were read. Arrays are [target, neighbour].

    A neighbour behind a wall is lifted out of the floor's plane by its `detour`. Distances thus
    stay Euclidean, and the covariance positive definite. One that is `absent` counts for nothing.
    """

    def __init__(self, members: np.ndarray, offsets: np.ndarray, detours: np.ndarray,
                 absent: np.ndarray | bool = False) -> None:
        self.members = members
        self._absent = absent
        # The target itself is the last row and column of each matrix.
        x, y, z = (np.pad(each, ((0, 0), (0, 1))).astype(np.float32)
                   for each in (offsets[..., 0], offsets[..., 1], detours))
        self._level = (x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2
        self._lifted = (z[:, :, None] - z[:, None]) ** 2

    def solve(self, model: FieldModel, values: np.ndarray, noise: np.ndarray
              ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each target's mean and variance, and the squared z-score of its first neighbour by the
        others. `values` and `noise` are of all patches that were read, on the warped scale."""
        distances = np.sqrt(self._level + np.float32(model.walls ** 2) * self._lifted)
        scaled = distances * np.float32(np.exp(-model.length))
        rough = np.float32(1 / (1 + np.exp(-model.rough)))
        matern = (1 + scaled * (1 + scaled / 3)) * np.exp(-scaled)
        exponential = np.exp(-distances / _ROUGH_RANGE)
        covariance = ((1 - rough) * matern + rough * exponential).astype(float) + _LEVEL
        among = covariance[:, :-1, :-1]
        diagonal = np.arange(among.shape[1])
        among[:, diagonal, diagonal] += noise[self.members] + _LEAST_NOISE + 1e9 * self._absent
        cross = covariance[:, :-1, -1]
        first = np.broadcast_to(diagonal == 0, cross.shape)
        weights, inverse = np.moveaxis(np.linalg.solve(among, np.stack([cross, first], 2)), 2, 0)
        known = values[self.members]
        variances = covariance[:, -1, -1] - (weights * cross).sum(axis=1)
        return ((weights * known).sum(axis=1), np.maximum(variances, _LEAST_NOISE),
                (inverse * known).sum(axis=1) ** 2 / abs(inverse[:, 0]))


class Warped:
    """The patches' means under one model. `noise` is in units of the field's variance."""

    def __init__(self, model: FieldModel, means: PatchMeans) -> None:
        warped = model.warped(means.values)
        self.centre = float(warped.mean())
        self.values = warped - self.centre
        self.stretch = model.stretch(means.values)
        shape = self.stretch ** (model.growth - 2)
        shape *= np.exp(model.noise - 2 * model.length - np.log(shape).mean())
        self.noise = shape / means.effective
        # The variance that the field must have, if all the scatter within the patches is noise.
        self.implied = float(means.freedom @ ((means.scatter / self.stretch) ** 2 / shape)
                             / (means.freedom.sum() or 1.0))


def fit(means: PatchMeans, targets: np.ndarray,
        earlier: Neighbourhoods) -> Generator[None, None, tuple[FieldModel, float]]:
    """The most probable model, and the field's variance under it. It pauses after each sweep.

    The likelihood is Vecchia's: each of the `targets` is predicted from patches that come `earlier`
    in a random order.
    """
    # Within the noise of either end, a logarithm would only magnify that noise.
    low, high = np.quantile(means.values, (0.25, 0.75))
    least_warp, most_warp = (
        sign * np.log1p(1 / max(means.noise(end), means.step, 1e-6))
        for sign, end in ((-1, means.values >= high), (1, means.values <= low)))

    def misfit(point: np.ndarray) -> tuple[float, float]:
        model = FieldModel(*point.tolist())
        if not (least_warp <= model.warp <= most_warp and 0 <= model.growth <= 2):
            return np.inf, 0.0
        warped = Warped(model, means)
        centres, spreads, _ = earlier.solve(model, warped.values, warped.noise)
        spreads += warped.noise[targets]
        scale = float(np.mean((warped.values[targets] - centres) ** 2 / spreads)) or 1e-12
        cost = np.log(spreads * scale * warped.stretch[targets] ** 2).sum()
        cost += (((point - _USUAL) / _SPREADS) ** 2).sum()
        if warped.implied:
            excess = np.log(scale / warped.implied)
            cost += (excess / _NOISE_SPREADS[int(excess > 0)]) ** 2
        return float(cost), scale

    best = min(_USUAL, _SHORT, key=lambda start: misfit(start)[0])
    least, scale = misfit(best)
    for size in _SWEEPS:
        for step in np.diag(size * _STEPS):
            start = best
            for direction in (step, -step):
                for _ in range(_MOST_MOVES):
                    cost, its_scale = misfit(best + direction)
                    if not cost < least - 0.01:
                        break
                    best, least, scale = best + direction, cost, its_scale
                if best is not start:
                    break
        yield
    return FieldModel(*best.tolist()), scale
