"""Small floors for tests."""

import numpy as np
import yaml
from PIL import Image

from forage_bandit import Grid

CELL = 0.1


def floor(width, height, *walls, origin=(0.0, 0.0)):
    """A walled rectangle; each wall is (left, bottom, right, top) in metres."""
    data = np.full((round(height / CELL), round(width / CELL)), 100, np.int8)
    data[1:-1, 1:-1] = 0
    for wall in walls:
        left, bottom, right, top = (round(edge / CELL) for edge in wall)
        data[bottom:top, left:right] = 100
    return Grid(data, CELL, (*origin, 0.0))


def two_rooms(*closed):
    """10 by 6 m, split at x = 5 by a wall with doors at y = 1.5 and y = 4.5."""
    return floor(10, 6, (4.9, 0, 5.1, 1), (4.9, 2, 5.1, 4), (4.9, 5, 5.1, 6), *closed)


LOWER_DOOR, UPPER_DOOR = (4.9, 1, 5.1, 2), (4.9, 4, 5.1, 5)


def save_map(grid, folder):
    Image.fromarray(np.select([grid.data < 0, grid.data < 50], [205, 254], 0)
                    .astype(np.uint8)[::-1]).save(folder / 'map.pgm')
    path = folder / 'map.yaml'
    path.write_text(yaml.safe_dump({
        'image': 'map.pgm', 'resolution': grid.resolution, 'origin': list(grid.origin), 'negate': 0,
        'free_thresh': 0.196, 'occupied_thresh': 0.65}))
    return path
