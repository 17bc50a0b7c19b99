"""The floor that a simulation runs on, and where a team starts on it."""

import math
from collections.abc import Sequence

import networkx as nx
import numpy as np

from .._checks import InputError, Point
from .._maps.footprint import footprint
from .._maps.grid import Grid
from .._maps.loader import load_map
from .._maps.patches import PatchCells
from .demo import demo_floor
from .kinds import MADE_UP
from .survey import surveyed


def sim_floor(map_file: str, field: str = 'gas', column: str = '') -> Grid:
    """The named map; without one, the ground that a survey covers, or else the demo floor."""
    if map_file:
        return load_map(map_file)
    return demo_floor() if field in MADE_UP else footprint(surveyed(field, column))


def team_starts(patches: PatchCells, start: Sequence[float], seed: int, count: int) -> list[Point]:
    """The waypoints nearest to the start by way of the floor, a metre or more apart."""
    points = patches.waypoints
    first = (patches.node_of_label[patches.floor_label((start[0], start[1]))] if start
             else np.random.default_rng([seed, 3]).integers(len(points)))
    starts: list[Point] = []
    for _, patch in [(0, first), *nx.bfs_edges(patches.to_graph(), first)]:
        x, y = points[patch].tolist()
        if len(starts) < count and all(math.dist((x, y), other) >= 0.95 for other in starts):
            starts.append((x, y))
    if len(starts) < count:
        raise InputError(f'the floor has room for only {len(starts)} robots')
    return starts
