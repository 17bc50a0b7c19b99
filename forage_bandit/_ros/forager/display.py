"""What RViz and Foxglove show. No picture is made unless someone subscribes."""

import math
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray, PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from std_msgs.msg import Bool, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..._checks import Point
from ..._maps.grid import Grid
from ..._maps.patches import PatchCells
from ..._maps.raster import PatchRaster
from ..._mission.events import (
    BestSpot,
    Claim,
    Decided,
    Event,
    NewPatches,
    NoBest,
    Pose,
    Pull,
    Route,
    SetAside,
    Source,
)
from ..._mission.kriging.field_map import Kriging, finished
from ..._mission.mission import Mission, drawing_of, sources_of
from ..._mission.searches.sources.candidates import SourcePosterior
from ..._source_shapes import airflow_arrows, whereabouts
from ..common.markers import marker
from ..common.messages import LATCHED, grid_to_ros, header, path_to_ros, pose_to_ros, stamped

_TRAIL = 1000  # points
_CLEAR = Grid(np.zeros((1, 1)), 1.0)
_MOST_BUSY = 0.1  # the share of the time that drawing may take


class Display:
    """The mission's thread only copies a few arrays; another builds and sends the pictures."""

    def __init__(self, node: Node, period: float) -> None:
        self._node = node
        self._period = period
        self._path = node.create_publisher(Path, 'forage/path', LATCHED)
        self._best_pose = node.create_publisher(PoseStamped, 'forage/best_pose', LATCHED)
        self._hotspots, self._sources = (node.create_publisher(PoseArray, f'forage/{name}', LATCHED)
                                         for name in ('hotspots', 'sources'))
        self._alarm = node.create_publisher(Bool, 'forage/alarm', LATCHED)
        self._alarm.publish(Bool(data=False))
        self._found = Claim()
        self._estimate, self._uncertainty, self._limits, self._source_map = (
            node.create_publisher(OccupancyGrid, f'forage/{name}', LATCHED)
            for name in ('estimate', 'uncertainty', 'limits', 'source_map'))
        self._graph, self._markers = (node.create_publisher(MarkerArray, f'forage/{name}', LATCHED)
                                      for name in ('graph', 'markers'))
        self._cells: PatchCells | None = None
        self._limits_now = np.zeros(0)  # Of each patch, at the last decision.
        self._trail: deque[Point] = deque(maxlen=_TRAIL)
        self._blocked: list[Point] = []
        self._best: list[Point] = []
        self._raster: tuple[PatchCells, PatchRaster] | None = None
        self._graph_of: PatchCells | None = None
        self._worker = ThreadPoolExecutor(1)
        self._drawing: Future | None = None
        self._due = 0.0

    def note(self, event: Event, head: Header) -> None:
        match event:
            case Route(points):
                self._path.publish(path_to_ros(points, head))
            case BestSpot(x, y):
                self._best = [(x, y)]
                self._best_pose.publish(stamped(Pose(x, y), head))
            case NoBest():  # a latched message ends only with its publisher
                self._best = []
                self._node.destroy_publisher(self._best_pose)
                self._best_pose = self._node.create_publisher(PoseStamped, 'forage/best_pose',
                                                              LATCHED)
            case Pull(point=point) if not self._trail or math.dist(point, self._trail[-1]) > 0.2:
                self._trail.append(point)
            case Claim(hotspots=spots, sources=sources, alarms=alarms):
                for publisher, places in ((self._hotspots, spots), (self._sources, sources)):
                    publisher.publish(PoseArray(header=head, poses=[
                        pose_to_ros(Pose(each.x, each.y)) for each in places]))
                if bool(alarms) != bool(self._found.alarms):
                    self._alarm.publish(Bool(data=bool(alarms)))
                self._found = event
            case NewPatches(cells):
                self._cells = cells
                self._limits_now = np.full(len(cells.waypoints), np.nan)
            case Decided(limits=limits):
                self._limits_now = limits
            case SetAside(points):
                self._blocked = points

    def update(self, mission: Mission, frame: str) -> None:
        if self._cells is None or time.monotonic() < self._due or (self._drawing
                                                                   and not self._drawing.done()):
            return
        if self._drawing:
            self._drawing.result()  # a fault in drawing must not pass in silence
        pictures = (self._estimate, self._uncertainty, self._limits, self._source_map, self._graph,
                    self._markers)
        watched = [publisher for publisher in pictures if publisher.get_subscription_count()]
        self._due = time.monotonic() + self._period
        if watched and (drawing := drawing_of(mission)):  # A new job has the map cut again.
            self._drawing = self._worker.submit(
                self._draw, watched, self._cells, drawing, self._limits_now,
                list(self._trail), sources_of(mission), header(self._node, frame))

    def close(self) -> None:
        self._worker.shutdown()

    def _draw(self, watched: list[Any], cells: PatchCells, drawing: Kriging,
              limits: np.ndarray, trail: list[Point], sources: SourcePosterior | None,
              head: Header) -> None:
        began = time.monotonic()
        layers = [(self._limits, limits)]
        if self._estimate in watched or self._uncertainty in watched:
            field = finished(drawing)
            layers += [(self._estimate, field.values), (self._uncertainty, field.deviations)]
        for publisher, values in layers:
            if publisher in watched:
                publisher.publish(grid_to_ros(self._raster_of(cells).shades(values), head))
        if sources and self._source_map in watched:
            frame = self._raster_of(cells).frame
            shades = np.ceil(98 * whereabouts(sources, frame))
            self._source_map.publish(grid_to_ros(replace(frame, data=shades), head))
        elif self._source_map in watched:  # RViz warns of a map that never comes.
            self._source_map.publish(grid_to_ros(_CLEAR, head))
        if self._graph in watched and self._graph_of is not cells:
            self._graph_of = cells
            ends = cells.waypoints[cells.edges.ravel()].tolist()
            self._graph.publish(MarkerArray(markers=[
                marker('graph', Marker.LINE_LIST, ends, 0.03, (0.3, 0.3, 0.3, 0.5), head)]))
        if self._markers in watched:
            self._markers.publish(MarkerArray(markers=[
                marker('blocked', Marker.CUBE_LIST, self._blocked, cells.patch_size / 2,
                       (0.1, 0.1, 0.1, 0.9), head),
                marker('trail', Marker.LINE_STRIP, trail if len(trail) > 1 else [], 0.06,
                       (0.55, 0.25, 0.0, 1.0), head),
                *(marker(name, Marker.SPHERE_LIST, [(spot.x, spot.y) for spot in spots],
                         cells.patch_size * 1.5, colour, head) for name, spots, colour in (
                    ('hotspots', self._found.hotspots, (1.0, 0.0, 0.0, 0.5)),
                    ('changes', self._found.changes, (1.0, 0.6, 0.0, 0.5)),
                    ('undecided', self._found.undecided, (0.6, 0.3, 1.0, 0.5)))),
                marker('sources', Marker.LINE_LIST,
                       [point for each in self._found.sources for point in _crosshair(each)], 0.06,
                       (1.0, 0.0, 1.0, 1.0), head),
                marker('airflow', Marker.LINE_LIST, airflow_arrows(sources).tolist(),
                       0.03, (1.0, 1.0, 1.0, 1.0), head),
                marker('best', Marker.SPHERE_LIST, self._best, cells.patch_size * 0.6,
                       (1.0, 1.0, 0.0, 1.0), head, 2)]))
        self._due = max(self._due, began + (time.monotonic() - began) / _MOST_BUSY)

    def _raster_of(self, cells: PatchCells) -> PatchRaster:
        if self._raster is None or self._raster[0] is not cells:
            self._raster = cells, PatchRaster(cells)
        return self._raster[1]


def _crosshair(source: Source) -> list[Point]:
    """The ends of the lines that draw the circle of its radius, and a cross through its middle."""
    rim = np.exp(2j * np.pi * np.arange(33) / 32).repeat(2)[1:-1]
    points = complex(source.x, source.y) + source.radius * np.r_[rim, 1, -1, 1j, -1j]
    return [(point.real, point.imag) for point in points.tolist()]
