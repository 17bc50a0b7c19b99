"""Gives up the edges of the map that a robot has stood at in vain."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..records import DeadEnd, Record, of_kind
from .floor import Floor
from .patch_map import PatchMap

MAP_WAIT = 12.0  # Seconds for which a new map is awaited, since SLAM may take ten to redraw it.
# An edge that the robot has only stood beside gets this many times as long, since a closer look may
# yet open it.
_FROM_BESIDE = 3


def open_edges(patches: PatchMap, records: Sequence[Record]) -> np.ndarray:
    """For each patch, the square metres that may yet be reached from it."""
    ends = np.reshape([each.point for each in of_kind(DeadEnd, records)], (-1, 2))
    return patches.beyond * ~np.isin(_tiles(patches, patches.waypoints), _tiles(patches, ends))


def _tiles(patches: PatchMap, points: np.ndarray) -> np.ndarray:
    """The tile of each point, as x + iy. Unlike a patch, it stays the same from map to map."""
    return (points // patches.cells.patch_size) @ np.array([1, 1j])


class FrontierWait:
    def __init__(self) -> None:
        self._waited: dict[complex, float] = defaultdict(float)  # In seconds.
        self._entered: set[complex] = set()

    def wait(self, floor: Floor, here: int, seconds: float) -> list[DeadEnd]:
        """Add `seconds` to the wait at nearby edges; return records of those now given up."""
        patches = floor.patches
        given_up = []
        near = [patch for patch in (here, *patches.neighbours(here))
                if floor.edges[patch]]
        tiles = _tiles(patches, patches.waypoints[near]).tolist()
        if floor.edges[here]:
            self._entered.add(tiles[0])
        for tile, patch in dict(zip(tiles, near, strict=True)).items():
            self._waited[tile] += seconds
            if self._waited[tile] >= MAP_WAIT * (1 if tile in self._entered else _FROM_BESIDE):
                given_up.append(DeadEnd(*patches.waypoint(patch)))
        return given_up
