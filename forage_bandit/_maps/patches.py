"""Turns a grid into a graph of robot-sized patches."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from .._checks import Point, number, positive
from .clearance import erode, nearest_cell
from .grid import (
    INSCRIBED,
    MAX_METRES,
    OCCUPIED,
    Grid,
    MapError,
    cell_at,
    resample,
    to_cells,
    to_world,
)
from .tiling import label_pieces, tile_axes, touching_pieces, waypoint_cells

POCKET = 4.0  # Square metres. Less room is a corner behind furniture, and not a floor.
_POCKET_REACH = 3.0  # Metres over which the way out of a pocket is sought.

if TYPE_CHECKING:
    import networkx as nx

MAX_PATCHES = 200_000
_COMFORT = 0.2  # Metres of clearance beyond the radius that a waypoint has where it can.
# Metres beyond the radius that a controller needs, since it follows its path only roughly.
LEEWAY = 0.1
_START_REACH = 1.0  # Metres beyond the radius over which a start is moved to where the robot fits.
_COSTMAP_INSCRIBED = 0.5  # Metres; the widest inscribed zone that `locate` looks across.
KEEPOUT = 50
_LEFT_OUT = -1


class Patches:
    """The patches of a map, made by `build_patches`.

    `graph` has the nodes 0, 1, ... with their waypoint as 'pos', and 'length' on its edges.
    """

    def __init__(self, graph: 'nx.Graph', cells: 'PatchCells') -> None:
        self.graph = graph
        self._cells = cells

    def locate(self, x: float, y: float) -> int | None:
        """The patch at a point, or None. Free space along a wall belongs to the patch beside it."""
        return self._cells.locate((x, y))


class PatchCells:
    """The cell-level side of the patches, which the layers above share.

    With no `start`, it keeps the floor at the first of the `places` that is on one, or the largest.
    """

    def __init__(self, grid: Grid, patch_size: float, robot_radius: float, start: Point | None, *,
                 free_threshold: float = 50, costmap: bool = False,
                 keepout: Grid | None = None, places: Sequence[Point] = ()) -> None:
        self.grid = grid
        self.patch_size = positive('patch_size', patch_size, MAX_METRES)
        radius = number('robot_radius', robot_radius, 0, MAX_METRES)
        if self.patch_size < grid.resolution * (1 - 1e-6):
            raise MapError(f'patch_size {patch_size:g} is below the cell size {grid.resolution:g}')
        threshold = number('free_threshold', free_threshold, 1, OCCUPIED)
        self.free = (grid.data >= 0) & (grid.data < (OCCUPIED if costmap else threshold))
        self.threshold = INSCRIBED if costmap else threshold
        self.radius = 0.0 if costmap else radius
        room = self.free & (grid.data < INSCRIBED) if costmap else self.free
        inflation = self.radius / grid.resolution
        self.keepout_area = 0.0
        if keepout is not None:
            allowed = resample(keepout, grid) < KEEPOUT
            self.keepout_area = np.count_nonzero(room & ~allowed) * grid.resolution ** 2
            room = room & allowed
        self.room = room  # The cells that the robot may overlap.
        # Twice the radius, in steps along the axes, reaches into a square corner.
        self._fringe = math.ceil(2 * (_COSTMAP_INSCRIBED if costmap else radius)
                                 / grid.resolution) + 2
        self.start_reach = self._fringe + math.ceil(_START_REACH / grid.resolution)

        axes = tile_axes(grid, self.patch_size)
        self.labels, count = label_pieces(erode(room, inflation), *axes)
        if not count:
            raise MapError(f'the map has no free space for a robot of radius {radius:g} m')
        pairs = touching_pieces(self.labels, count, *axes)
        links = sparse.coo_matrix((np.ones(len(pairs), bool), pairs.T), (count + 1, count + 1))
        _, self._region = csgraph.connected_components(links, directed=False)
        kept = np.flatnonzero(self._region == self._region[self._first_label(start, places)])
        if len(kept) > MAX_PATCHES:
            raise MapError(f'the map gives {len(kept):,} patches, over the limit of '
                           f'{MAX_PATCHES:,}; raise patch_size')
        self.node_of_label = np.full(count + 1, _LEFT_OUT, np.int32)
        self.node_of_label[kept] = np.arange(len(kept))
        edges = self.node_of_label[pairs]
        self.edges = edges[edges[:, 0] != _LEFT_OUT]

        # Half a diagonal more clears the obstacles' corners as well as their centres.
        margins = (math.sqrt(0.5), *(max(1.0, each / grid.resolution)
                                     for each in (LEEWAY, _COMFORT)))
        tightness = np.zeros(room.shape, np.uint8)
        for margin in margins:
            tightness += ~erode(room, inflation + margin)
        rows, columns = waypoint_cells(self.labels, count, tightness, *axes)
        self._points = np.column_stack(to_world(grid, rows, columns))
        self.waypoints = self._points[kept]

    def _first_label(self, start: Point | None, places: Sequence[Point]) -> int:
        if start is None:
            return next(filter(None, map(self.floor_label, places)), 0) or int(self.areas.argmax())
        x, y = (number('start', value, -MAX_METRES, MAX_METRES) for value in start)
        label = self._label_near((x, y), self.start_reach)
        if not label:
            raise MapError(f'the start ({x:.2f}, {y:.2f}) is not in free space that the robot fits')
        return label

    @cached_property
    def piece_areas(self) -> np.ndarray:
        """For each label, the square metres on which the robot can stand."""
        cells = np.zeros(len(self._region))
        for band in np.array_split(self.labels, 16):  # Bincount makes an int64 copy.
            cells += np.bincount(band.ravel(), minlength=len(cells))
        cells[0] = 0
        return cells * self.grid.resolution ** 2

    @cached_property
    def areas(self) -> np.ndarray:
        """For each label, those of its whole region."""
        return np.bincount(self._region, self.piece_areas)[self._region]

    def other_floors(self) -> tuple[np.ndarray, np.ndarray]:
        """A point and the area of each piece of the rooms that cannot be reached."""
        return self._points[self.other_rooms], self.piece_areas[self.other_rooms]

    @cached_property
    def other_rooms(self) -> np.ndarray:
        """Whether each label lies in a room that cannot be reached.

        A room's size is that of its whole floor, with the rim where the robot cannot stand.
        """
        others = (self.node_of_label == _LEFT_OUT) & (self.areas > 0)
        rooms = others & (self.areas >= POCKET)
        # Even a narrow closet has a tenth of its floor for the robot to stand on.
        small = others & ~rooms & (self.areas >= POCKET / 10)
        if small.any():
            boxes = ndimage.find_objects(self.labels)
            for region in np.unique(self._region[small]):
                labels = np.flatnonzero(self._region == region)
                rooms[labels] = self._floor_area(labels, [boxes[each - 1] for each in labels]
                                                 ) >= POCKET
        return rooms

    def _floor_area(self, labels: np.ndarray, boxes: list[tuple[slice, slice]]) -> float:
        rim = self._fringe // 2
        box = tuple(slice(max(0, min(each[axis].start for each in boxes) - rim),
                          max(each[axis].stop for each in boxes) + rim) for axis in (0, 1))
        floor = ndimage.binary_dilation(np.isin(self.labels[box], labels), np.ones((3, 3)), rim,
                                        self.free[box])
        return np.count_nonzero(floor) * self.grid.resolution ** 2 * (1 + 1e-6)

    @cached_property
    def _is_floor(self) -> np.ndarray:
        return self.areas >= min(POCKET, self.areas.max() / 10)

    def floor_label(self, point: Point) -> int:
        """The piece from which a robot at this point would set out, or 0.

        A robot in a pocket that its radius cuts off has driven in, so it can drive out.
        """
        label = self._label_near(point, self.start_reach)
        if not label or self._is_floor[label]:
            return label
        cell = cell_at(self.grid, *point)
        found = cell and nearest_cell(cell, lambda at: self._is_floor[self.labels[at]], self.free,
                                      math.ceil(_POCKET_REACH / self.grid.resolution))
        return int(self.labels[found]) if found else 0

    def _label_near(self, point: Point, steps: int) -> int:
        cell = cell_at(self.grid, *point)
        found = cell and nearest_cell(cell, self.labels.item, self.free, steps)
        return int(self.labels[found]) if found else 0

    def locate(self, point: Point) -> int | None:
        cell = cell_at(self.grid, *point)
        if cell is None or not self.free[cell]:
            return None
        return self.nearest(point, self._fringe)

    def locate_all(self, points: np.ndarray) -> np.ndarray:
        """The patch at or beside each point, or -1. An obstacle may have appeared on one."""
        cells = np.floor(to_cells(self.grid, *points.T))
        inside = np.flatnonzero(((cells >= 0) & (self.labels.shape > cells.T).T).all(axis=0))
        flat = np.ravel_multi_index(tuple(cells[:, inside].astype(int)), self.labels.shape)
        flat, first, which = np.unique(flat, return_index=True, return_inverse=True)
        labels = self.labels.ravel()[flat]
        for each in np.flatnonzero(labels == 0):
            labels[each] = self._label_near(points[inside[first[each]]].tolist(), self._fringe)
        patches = np.full(len(points), _LEFT_OUT)
        patches[inside] = self.node_of_label[labels[which]]
        return patches

    def nearest(self, point: Point, steps: int) -> int | None:
        """The patch first met over free cells; the point's own cell need not be free."""
        node = int(self.node_of_label[self._label_near(point, steps)])
        return None if node == _LEFT_OUT else node

    def fits(self, point: Point) -> bool:
        """Whether the robot can stand at a point of some patch."""
        cell = cell_at(self.grid, *point)
        return cell is not None and self.node_of_label[self.labels[cell]] != _LEFT_OUT

    def would_fit(self, point: Point, grid: Grid, keepout: Grid | None) -> bool:
        """Whether the robot can stand at a point of a newer map, without cutting that up."""
        cell = cell_at(grid, *point)
        reach = math.ceil(self.radius / grid.resolution) + 1
        if cell is None:
            return False
        top, left = (max(0, index - reach) for index in cell)
        near = Grid(grid.data[top:cell[0] + reach + 1, left:cell[1] + reach + 1], grid.resolution,
                    (*to_world(grid, top - 0.5, left - 0.5), grid.origin[2]))
        room = (near.data >= 0) & (near.data < self.threshold)
        if keepout is not None:
            room &= resample(keepout, near) < KEEPOUT
        return bool(erode(room, self.radius / grid.resolution)[cell[0] - top, cell[1] - left])

    def raster(self, stride: int = 1) -> np.ndarray:
        """The patch of every stride-th cell, or -1."""
        return self.node_of_label[self.labels[::stride, ::stride]]

    def lengths(self) -> np.ndarray:
        return np.linalg.norm(np.subtract(*self.waypoints[self.edges.T]), axis=1)

    def to_graph(self) -> 'nx.Graph':
        import networkx as nx  # It is imported only here, since the node can do without its 12 MB.
        graph = nx.Graph()
        graph.add_nodes_from((node, {'pos': (x, y)})
                             for node, (x, y) in enumerate(self.waypoints.tolist()))
        a, b = self.edges.T
        graph.add_weighted_edges_from(
            zip(a.tolist(), b.tolist(), self.lengths().tolist(), strict=True), weight='length')
        return graph


def build_patches(grid: Grid, patch_size: float = 1.0, robot_radius: float = 0.22,
                  start: Point | None = None, *, free_threshold: float = 50,
                  costmap: bool = False, keepout: Grid | None = None) -> Patches:
    """Cut the space that a round robot can reach into patches.

    `start` keeps what is reachable from there; None keeps the largest region. Known cells below
    `free_threshold` are free. A `costmap` is inflated already, so it blocks at 99 and the radius
    is not added. Cells of 50 or more in the `keepout` mask count as obstacles.
    """
    if not isinstance(grid, Grid) or not isinstance(keepout, Grid | None):
        raise MapError('grid and keepout must each be a Grid, such as load_map gives')
    cells = PatchCells(grid, patch_size, robot_radius, start, free_threshold=free_threshold,
                       costmap=costmap, keepout=keepout)
    return Patches(cells.to_graph(), cells)
