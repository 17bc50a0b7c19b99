"""The demo floor: seven rooms off a corridor, with decoys nearer the start than the peak."""

import numpy as np

from .._maps.grid import FREE, OCCUPIED, UNKNOWN, Grid

_CELL = 0.05
_MARGIN = 0.5
# Boxes are (left, bottom, right, top) in metres.
_FLOOR = (0, 0, 24, 15)
_WALLS = ((0, 5.9, 24, 6.1), (0, 8.9, 24, 9.1), (5.9, 0, 6.1, 6), (12.9, 0, 13.1, 6),
          (17.9, 0, 18.1, 6), (7.9, 9, 8.1, 15), (15.9, 9, 16.1, 15))
_DOORS = ((3.9, 5.8, 5.1, 6.2), (7.9, 5.8, 9.1, 6.2), (14.9, 5.8, 16.1, 6.2),
          (19.9, 5.8, 21.1, 6.2), (1.9, 8.8, 3.1, 9.2), (12.9, 8.8, 14.1, 9.2),
          (16.9, 8.8, 18.1, 9.2), (12.8, 0.9, 13.2, 2.1), (7.8, 12.9, 8.2, 14.1))
_FURNITURE = ((1, 1, 3, 2), (10, 11, 13, 12), (20, 2, 22, 3), (19, 11, 20, 13), (0, 13, 1, 15))

# What the simulation's nodes are given when no map is named.
DEMO_PARAMETERS = {
    'start': [1.5, 7.5],
    'sources': [21.5, 12.5, 1.0, 3.0, 4.5, 12.5, 0.7, 2.5, 10.5, 2.5, 0.5, 3.0],
}


def demo_floor() -> Grid:
    left, bottom, right, top = _FLOOR
    data = np.full((round((top + 2 * _MARGIN) / _CELL), round((right + 2 * _MARGIN) / _CELL)),
                   UNKNOWN, np.int8)
    shell = (left - 0.15, bottom - 0.15, right + 0.15, top + 0.15)
    for boxes, value in (([shell], OCCUPIED), ([_FLOOR], FREE), (_WALLS + _FURNITURE, OCCUPIED),
                         (_DOORS, FREE)):
        for box in boxes:
            x0, y0, x1, y1 = (round((edge + _MARGIN) / _CELL) for edge in box)
            data[y0:y1, x0:x1] = value
    return Grid(data, _CELL, (-_MARGIN, -_MARGIN, 0.0))
