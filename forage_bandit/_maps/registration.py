"""How a building has moved from one map to the next, as when SLAM closes a loop."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .fingerprint import MOST_CONFLICT, near_wall, same_building
from .grid import FREE, OCCUPIED, UNKNOWN, Grid, resample, to_world

_FARTHEST = 3.0  # Metres by which a loop closure may move a running map.
_TURNS = np.radians(np.arange(-10, 11))  # By so much it may turn the map.
_LEAST_PART = 7.0  # Metres. A shorter part of one building may well match some part of another.
_HALVINGS = 2


class Motion(NamedTuple):
    """A turn about the map's origin, and then a shift. Places are written as x + iy."""

    shift: complex = 0
    turn: float = 0.0

    def of(self, place: complex) -> complex:
        return place * cmath.exp(1j * self.turn) + self.shift

    def then(self, other: 'Motion') -> 'Motion':
        return Motion(other.of(self.shift), self.turn + other.turn)


class Match(NamedTuple):
    """The same building is on both maps. `motion` is None if it was bent, and not moved whole."""

    motion: Motion | None = Motion()
    metres: float = 0.0  # The farthest that any part of it has moved.

    def then(self, other: 'Match') -> 'Match':
        return Match(self.motion and other.motion and self.motion.then(other.motion),
                     self.metres + other.metres)


def match(old: Grid, new: Grid) -> Match | None:
    """Of two fingerprints; None if they are of two buildings."""
    return Match() if same_building(old, new) else _moved(old, new, _HALVINGS)


def _moved(old: Grid, new: Grid, halvings: int) -> Match | None:
    """A bent map is one whose halves each fit by a motion of their own."""
    old = _cropped(old)
    if motion := _fit(old, new):
        places = np.dot([1, 1j], to_world(old, *np.nonzero(old.data != UNKNOWN)))
        return Match(motion, float(abs(motion.of(places) - places).max()))
    if not halvings or max(old.data.shape) * old.resolution < 2 * _LEAST_PART:
        return None
    metres = 0.0
    for half in _halves(old):
        if (found := _moved(half, new, halvings - 1)) is None:
            return None
        metres = max(metres, found.metres)
    return Match(None, metres)


def _part(grid: Grid, rows: slice, columns: slice) -> Grid:
    return Grid(grid.data[rows, columns], grid.resolution,
                (*to_world(grid, rows.start - 0.5, columns.start - 0.5), grid.origin[2]))


def _cropped(grid: Grid) -> Grid:
    rows, columns = np.nonzero(grid.data != UNKNOWN)
    if not len(rows):
        return grid
    return _part(grid, slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1))


def _halves(grid: Grid) -> Iterator[Grid]:
    rows, columns = grid.data.shape
    length = max(rows, columns)
    for half in (slice(0, length // 2), slice(length // 2, length)):
        yield (_part(grid, half, slice(0, columns)) if rows > columns
               else _part(grid, slice(0, rows), half))


def _placed(grid: Grid, motion: Motion) -> Grid:
    corner = motion.of(complex(*grid.origin[:2]))
    return Grid(grid.data, grid.resolution,
                (corner.real, corner.imag, grid.origin[2] + motion.turn))


def _fit(old: Grid, new: Grid) -> Motion | None:
    """A turn is taken only if no plain shift fits nearly as well."""
    reach = math.ceil(_FARTHEST / old.resolution)
    wider = Grid(np.pad(old.data, reach, constant_values=UNKNOWN), old.resolution,
                 (*to_world(old, -reach - 0.5, -reach - 0.5), old.origin[2]))
    shape = wider.data.shape
    kinds = (OCCUPIED, FREE)
    spectra = [np.fft.rfft2(wider.data == kind).conj() for kind in kinds]
    middle = complex(*to_world(wider, shape[0] / 2, shape[1] / 2))

    def best_shift(turn: float) -> tuple[float, float, Motion]:
        """With the blocks that then agree, and the preference for a small turn."""
        motion = Motion(middle * (1 - cmath.exp(1j * turn)), turn)
        turned = _placed(wider, motion)
        theirs = resample(new, turned)
        overlap = np.fft.irfft2(sum(np.fft.rfft2(theirs == kind) * spectrum
                                    for kind, spectrum in zip(kinds, spectra, strict=True)), shape)
        nearby = np.roll(overlap, (reach, reach), (0, 1))[:2 * reach + 1, :2 * reach + 1]
        row, column = np.subtract(np.unravel_index(nearby.argmax(), nearby.shape), reach + 0.5)
        shift = complex(*to_world(turned, row, column)) - complex(*turned.origin[:2])
        return round(nearby.max()), -abs(turn), motion.then(Motion(shift))

    def best_of(turns: np.ndarray) -> Motion:
        return max(map(best_shift, turns.tolist()), key=lambda each: each[:2])[2]

    motion = best_of(_TURNS)
    step = _TURNS[1] - _TURNS[0]
    while step * max(shape) > 1:  # Until a step moves the far ends by half a block.
        step /= 2
        motion = best_of(motion.turn + np.array([-step, 0, step]))
    if abs(motion.turn) * max(old.data.shape) < 2:
        motion = best_shift(0.0)[2]
    moved = _placed(old, motion)
    # Some motion lines up a corner of any two floors; a correction keeps nearly all of the walls.
    kept = near_wall(resample(new, moved))[old.data == OCCUPIED]
    if kept.sum() < (1 - MOST_CONFLICT) * len(kept) or not same_building(moved, new):
        return None
    return motion
