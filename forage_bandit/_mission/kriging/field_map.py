"""Each patch's estimated reading with its interval, from the readings of one channel."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import stdtrit

from ..arrays import places
from ..floor.patch_map import PatchMap
from .model import FieldModel, Neighbourhoods, Warped, fit
from .patch_means import PatchMeans, patch_means
from .samples import Samples

INTERVAL = 1.959964  # A 95% interval reaches so many standard deviations to each side.
_NEIGHBOURS = 32  # The patches from which each is estimated. Half as many serve the fit.
_FITTED = 150  # The fit predicts no more patches than this.
_AT_ONCE = 500  # The patches that are estimated between two pauses.
_CENTRAL = 0.1  # In patches.
# The model is fitted and not known, and real fields have steps. Without this factor the 95%
# intervals of eight kinds of field held 88 to 98% of the floor.
_WIDER = 1.1
_NEARBY = 2.0  # The patches over which the field's roughness is taken to be alike.
_USUALLY = 3.0  # The roughness of the whole floor weighs as much as that of so many patches nearby.


@dataclass(frozen=True, eq=False)
class FieldMap:
    """Each array has an entry for every patch, in the sensor's units. With no readings it is nan.

    `roughness` is how far the field strays there from its local mean, however well it was read.
    """

    patches: PatchMap
    pull: int  # The number of the first pull that it lacks.
    readings: np.ndarray  # Their number in each patch, of those that are sound and of its round.
    values: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    deviations: np.ndarray
    roughness: np.ndarray

    def near_readings(self, hops: int) -> np.ndarray:
        return self.patches.arms.footprints.near(self.readings > 0, hops)

    def moved_to(self, patches: PatchMap) -> 'FieldMap':
        """On another map of the floor, of which it does not know the new parts."""
        if patches is self.patches:
            return self
        old = self.patches.locate_all(patches.waypoints)
        arrays: dict[str, Any] = {name: np.r_[values, np.nan][old] for name, values
                                  in vars(self).items() if isinstance(values, np.ndarray)}
        arrays['readings'] = np.nan_to_num(arrays['readings'])
        return replace(self, patches=patches, **arrays)


Kriging = Generator[None, None, FieldMap]


def finished(work: Kriging) -> FieldMap:
    while True:
        try:
            next(work)
        except StopIteration as done:
            field: FieldMap = done.value
            return field


def kriging(samples: Samples, patches: PatchMap) -> Kriging:
    """It pauses every few milliseconds, so that a mission's steps can go on."""
    at = patches.locate_all(places(samples.rows))
    rows = samples.rows[at >= 0]
    readings = np.bincount(at + 1, samples.rows['count'] * samples.current, patches.count + 1)[1:]
    if not len(rows):
        return FieldMap(patches, samples.pull, readings, *np.full((5, patches.count), np.nan))
    # In this unit, no square of a reading overflows or underflows.
    unit = float(abs(rows['value']).max()) or 1.0
    for name in ('value', 'top', 'squares', 'squares'):
        rows[name] /= unit
    settings = samples.settings
    means = patch_means(rows, at[at >= 0], settings.noise_std * settings.noise_gain / unit,
                        settings.map_reach)
    centres = patches.waypoints[means.patches]
    # The mean of readings all round a waypoint is the waypoint's own.
    central = np.linalg.norm(means.points - centres, axis=1) < _CENTRAL * patches.cells.patch_size
    means.points[central] = centres[central]
    base = float(means.values.min())
    span = float(np.ptp(means.values))
    if span > 1e-12:
        scaled = yield from _predict(means.rescaled(base, span), patches)
    else:  # Patches that all read alike say nothing of how far the others may differ.
        span = means.noise()
        scaled = np.full((4, patches.count), np.nan)
        scaled[:, means.patches] = [[0], [-INTERVAL], [INTERVAL], [1]]
    estimates = unit * (base + span * scaled[:3])
    values, lows, highs = estimates.clip(*samples.possible)
    return FieldMap(patches, samples.pull, readings, values, lows, highs,
                    (estimates[2] - estimates[1]) / (2 * INTERVAL), unit * span * scaled[3])


def _predict(means: PatchMeans, patches: PatchMap) -> Generator[None, None, np.ndarray]:
    """Rows of the estimates, their lows, their highs and the roughness."""
    model, scale = yield from _fitted(means, patches)
    warped = Warped(model, means)
    tree = cKDTree(means.points)
    ranks = list(range(1, 1 + min(_NEIGHBOURS, len(means.values))))
    gaps, nearest = tree.query(patches.waypoints, ranks)
    solved = []
    for targets in np.array_split(np.arange(patches.count), 1 + patches.count // _AT_ONCE):
        near = _neighbourhoods(means, patches, targets, patches.waypoints[targets],
                               nearest[targets])
        solved.append(near.solve(model, warped.values, warped.noise))
        yield
    centres, variances, surprises = np.concatenate(solved, axis=1)
    # Where the readings surprise each other more than usual, the field is rougher than usual.
    weights = np.exp(-(gaps / patches.cells.patch_size / _NEARBY) ** 2 / 2)
    local = ((weights * surprises[means.patches][nearest]).sum(axis=1) + _USUALLY * scale) / (
        weights.sum(axis=1) + _USUALLY)
    # Few patches tell the field's variance only roughly, so the interval is Student's.
    reach = _WIDER * stdtrit(len(means.values) - 1, 0.975) * np.sqrt(local * variances)
    values, lows, highs = model.unwarped(warped.centre + centres + np.outer([0, -1, 1], reach))
    return np.array([values, lows, highs, (highs - lows) / (2 * INTERVAL * np.sqrt(variances))])


def _fitted(means: PatchMeans,
            patches: PatchMap) -> Generator[None, None, tuple[FieldModel, float]]:
    count = len(means.values)
    order = np.random.default_rng(0).permutation(count)
    ranks = np.unique(np.linspace(1, count - 1, _FITTED).astype(int))
    members = np.zeros((len(ranks), min(_NEIGHBOURS // 2, count - 1)), int)
    for row, rank in zip(members, ranks.tolist(), strict=True):
        gaps = ((means.points[order[:rank]] - means.points[order[rank]]) ** 2).sum(axis=1)
        row[:rank] = order[np.argpartition(gaps, min(len(row), rank) - 1)[:len(row)]]
    targets = order[ranks]
    earlier = _neighbourhoods(means, patches, means.patches[targets], means.points[targets],
                              members, np.arange(members.shape[1]) >= ranks[:, None])
    yield
    return (yield from fit(means, targets, earlier))


def _neighbourhoods(means: PatchMeans, patches: PatchMap, targets: np.ndarray, points: np.ndarray,
                    members: np.ndarray, absent: np.ndarray | bool = False) -> Neighbourhoods:
    offsets = (means.points[members] - points[:, None]) / patches.cells.patch_size
    detours = patches.arms.footprints.detours(targets, means.patches[members],
                                              np.linalg.norm(offsets, axis=2))
    return Neighbourhoods(members, offsets, detours, absent)
