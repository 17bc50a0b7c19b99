"""The open edges of the map, less those that the robot has stood at in vain."""

from collections import defaultdict

import numpy as np

from .._tuning import TUNING
from .patch_map import PatchMap

_Tile = tuple[float, float]


class Frontiers:
    """`beyond` holds, for each patch, the square metres that may yet be reached from it."""

    def __init__(self) -> None:
        self._waited: dict[_Tile, float] = defaultdict(float)  # seconds
        self._entered: set[_Tile] = set()
        self._tiles: dict[int, _Tile] = {}
        self.beyond = np.zeros(0)
        self.given_up = 0  # patches

    def adopt(self, patches: PatchMap) -> None:
        edges = np.flatnonzero(patches.beyond)
        tiles = (patches.waypoints[edges] // patches.cells.patch_size).tolist()
        self._tiles = {patch: (x, y) for patch, (x, y) in zip(edges.tolist(), tiles, strict=True)}
        self.beyond, self.given_up = patches.beyond.copy(), 0
        self._give_up(list(self._tiles))

    def wait(self, patches: PatchMap, here: int, seconds: float) -> None:
        """Count the time in which a new map should have shown what lies beyond."""
        near = [patch for patch in (here, *patches.arms.neighbours(here).tolist())
                if self.beyond[patch]]
        for tile in {self._tiles[patch] for patch in near}:
            self._waited[tile] += seconds
        if self.beyond[here]:
            self._entered.add(self._tiles[here])
        self._give_up(near)

    def _give_up(self, patches: list[int]) -> None:
        for patch in patches:
            tile = self._tiles[patch]
            if self._waited[tile] >= TUNING.frontier_wait * (1 if tile in self._entered else 3):
                self.beyond[patch] = 0
                self.given_up += 1
