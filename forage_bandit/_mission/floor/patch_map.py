"""A map cut into patches, as the mission uses it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..._bandits.arms import Arms, Layout
from ..._checks import Point
from ..._maps.fingerprint import fingerprint
from ..._maps.frontiers import floor_beyond
from ..._maps.gaps import Gaps
from ..._maps.grid import Grid, cell_at
from ..._maps.patches import PatchCells
from ..._maps.polygon import inside
from ..._maps.sight import Sight
from ..arrays import distances, parts_of
from ..cache import cached_by
from ..settings import MissionSettings, PatchSettings
from .layout import GAP_COST, lay_out
from .probes import Probes

_SIGHT_GRAIN = 0.15  # Lines of sight are tested on cells of this share of a patch.
# For each so many patches, a mission reviews its goal and its claims one pull less often.
PATCHES_A_PULL = 16_000


def cut(grid: Grid, settings: PatchSettings, places: Sequence[Point] = (),
        keepout: Grid | None = None) -> PatchCells:
    """The patches that can be reached from the first of `places` that lies on free floor.

    If none does, they are those of the largest region.
    """
    return PatchCells(grid, settings.patch_size, settings.robot_radius, None, keepout=keepout,
                      free_threshold=settings.free_threshold, costmap=settings.costmap,
                      places=places)


class PatchMap:
    def __init__(self, settings: MissionSettings, grid: Grid, keepout: Grid | None,
                 places: Sequence[Point]) -> None:
        self.grid = grid
        self.keepout = keepout
        self._radius = settings.radius
        self.cells = cut(grid, settings, places, keepout)
        self.fingerprint = fingerprint(grid, self.cells.free)
        self.waypoints = self.cells.waypoints
        self.count = len(self.cells.waypoints)
        self.arms = Arms.joined(range(self.count), self.cells.edges, self.cells.lengths())
        self.arms.positions = self.waypoints
        self.sight = Sight(grid, ~self.cells.free, _SIGHT_GRAIN * settings.patch_size)
        self.gaps = Gaps(self.cells)
        if settings.is_default_policy:
            self.arms.layout = lay_out(self.cells, self.arms.links, self.sight, self.gaps)
        self.ways: sparse.csr_matrix = (self.arms.layout.ways if self.arms.layout
                                        else self.arms.links)
        self.beyond, self.endless = floor_beyond(self.cells, keepout)
        self.areas = self.cells.piece_areas[self.cells.node_of_label >= 0]
        self.keepout_area = float(self.cells.keepout_area)
        areas = self.cells.areas
        self.area = areas[self.cells.node_of_label == 0].item()
        self.largest_area = areas.max()

    @property
    def layout(self) -> Layout:
        assert self.arms.layout is not None
        return self.arms.layout

    @cached_property
    def probes(self) -> Probes:
        return Probes(self.cells, self.sight, self._radius)

    def hops_from(self, patch: int) -> np.ndarray:
        return self.arms.hops_from(patch)

    def neighbours(self, patch: int) -> list[int]:
        return self.arms.neighbours(patch).tolist()

    def near(self, patch: int, hops: float) -> np.ndarray:
        return np.isfinite(csgraph.dijkstra(self.ways, indices=patch, limit=hops))

    def waypoint(self, patch: int) -> Point:
        x, y = self.waypoints[patch].tolist()
        return x, y

    def locate_all(self, points: np.ndarray | list[Point]) -> np.ndarray:
        """The patch at or beside each point, or -1."""
        return self.cells.locate_all(np.reshape(points, (-1, 2)))

    # A fast sensor asks for one cell many times.
    @cached_by(lambda self, point: cell_at(self.grid, *point))
    def locate(self, point: Point) -> int | None:
        return self.cells.locate(point)

    @cached_by(lambda self, point: cell_at(self.grid, *point))
    def _floor_label(self, point: Point) -> int:
        return self.cells.floor_label(point)

    def nearest(self, point: Point) -> int | None:
        """The patch from which a robot at this point would set out."""
        patch = self.cells.node_of_label.item(self._floor_label(point))
        return None if patch < 0 else patch

    def on_another_floor(self, point: Point) -> bool:
        """Whether the point is on a part of the map that these patches do not reach."""
        return bool(self._floor_label(point)) and self.nearest(point) is None

    def closest(self, point: Point) -> int:
        """As `nearest`, but through walls if need be."""
        patch = self.nearest(point)
        if patch is None:
            return int(distances(self.waypoints, point).argmin())
        return patch

    @cached_by(lambda self, point: point)
    def metres_to(self, point: Point) -> np.ndarray:
        """The length of the shortest way from each patch."""
        return csgraph.dijkstra(self.arms.links, indices=self.closest(point))

    def behind_gap(self, patch: int, start: int) -> list[int]:
        """The patches on `patch`'s side of a narrow gap that parts it from `start`, if one does.

        A robot in a gap is on the side of the nearest room. The way out of a nook is never blamed.
        """
        rooms = self.gaps.rooms
        own = rooms[start] or rooms[np.where(rooms > 0, self.hops_from(start), np.inf).argmin()]
        if rooms[patch] == own or (self.gaps.tightness[start] > self.gaps.tightness[patch]):
            return []
        others = np.flatnonzero(rooms != own)
        parts = parts_of(self.ways, others)
        return others[parts == parts[others.searchsorted(patch)]].tolist()

    def squeezes(self, start: int, end: int) -> bool:
        """Whether two patches lie close together, but no short way between them has leeway."""
        layout = self.arms.layout
        hops = GAP_COST / self.cells.patch_size
        return bool(layout and self.near(start, hops / 2)[end] and np.isinf(
            csgraph.dijkstra(layout.driving, indices=start, limit=hops)[end]))

    def off_line(self, start: int, end: int) -> np.ndarray:
        """From 0 to 1, how far each patch lies from the straight line through two of them."""
        x, y = (self.waypoints - self.waypoints[start]).T
        dx, dy = np.subtract(self.waypoint(end), self.waypoint(start))
        areas = abs(x * dy - y * dx)
        return areas / (areas.max() or 1.0)

    def inside(self, polygon: Sequence[float]) -> np.ndarray:
        return inside(polygon, self.waypoints)

    def unreachable_area(self, polygon: Sequence[float]) -> float:
        points, areas = self.cells.other_floors()
        return float(areas[inside(polygon, points)].sum())
