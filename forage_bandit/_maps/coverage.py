"""What became of each part of a map when it was cut, and whether the patch size suits it."""

import math

import numpy as np

from .grid import Grid, resample
from .patches import KEEPOUT, PatchCells

KINDS = ('unknown', 'patches', 'too near an obstacle', 'not reachable', 'kept out', 'obstacle')
# The bounds on the number of patches.
_FEWEST = 25
_MOST = 50_000
_SMALLEST = 0.5  # Metres: twice Nav2's goal tolerance.


class MapCoverage:
    """`kinds` holds an index into KINDS for each cell, and `areas` their square metres."""

    def __init__(self, cells: PatchCells, keepout: Grid | None) -> None:
        self.cells = cells
        grid = cells.grid
        self.kinds = np.zeros(grid.data.shape, np.int8)
        kept_out = False if keepout is None else cells.free & (resample(keepout, grid) >= KEEPOUT)
        for name, where in (('obstacle', grid.data >= 0), ('too near an obstacle', cells.free),
                            ('kept out', kept_out), ('not reachable', cells.labels > 0),
                            ('patches', cells.raster() >= 0)):
            self.kinds[where] = KINDS.index(name)
        self.areas = {name: np.count_nonzero(self.kinds == index) * grid.resolution ** 2
                      for index, name in enumerate(KINDS)}

    def doubts(self) -> list[str]:
        count = len(self.cells.waypoints)
        size = self.cells.patch_size
        area = self.areas['patches']
        doubts = []
        if count < _FEWEST and size > _SMALLEST:
            doubts.append(f'{count} patches locate a source only roughly; try a patch size of '
                          f'{max(_SMALLEST, math.sqrt(area / (4 * _FEWEST))):.1f} m')
        elif area / count < 0.3 * size ** 2:
            doubts.append('most patches are fragments of a tile: the patches are larger than the '
                          'rooms, or the map is speckled')
        if count > _MOST:
            doubts.append(f'{count:,} patches make a slow search; try a patch size of '
                          f'{size * math.sqrt(2 * count / _MOST):.1f} m')
        if size < _SMALLEST:
            doubts.append('Nav2 stops up to 0.25 m from a goal, so it may miss such small patches')
        if self.areas['not reachable'] > area / 4:
            doubts.append(f'{self.areas["not reachable"]:,.0f} m2 cannot be reached; is a door '
                          'narrower than the robot, or the start in the wrong place?')
        return doubts
