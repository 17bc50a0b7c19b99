"""What RViz and Foxglove show. Nothing is made unless someone subscribes."""

import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from geometry_msgs.msg import Point as PointMessage
from geometry_msgs.msg import Vector3
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from .._checks import Point
from .._maps.patches import PatchCells
from .._maps.raster import PatchRaster
from .._mission.mission import Mission
from .messages import LATCHED, grid_to_ros, header

_TRAIL = 1000  # points
_MOST_BUSY = 0.1  # the share of the time that drawing may take


def marker(name: str, kind: int, points: Iterable[Point], size: float,
           colour: tuple[float, float, float, float], head: Header) -> Marker:
    message = Marker(header=head, ns=name, type=kind, scale=Vector3(x=size, y=size, z=size),
                     color=ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=colour[3]),
                     points=[PointMessage(x=x, y=y, z=0.02) for x, y in points])
    message.action = Marker.ADD if message.points else Marker.DELETE
    return message


class Display:
    """The mission's thread only copies a few arrays; another builds and sends the messages."""

    def __init__(self, node: Node, mission: Mission, period: float) -> None:
        self._node, self._mission, self._period = node, mission, period
        self._estimate, self._uncertainty = (
            node.create_publisher(OccupancyGrid, f'forage/{name}', LATCHED)
            for name in ('estimate', 'uncertainty'))
        self._graph, self._markers = (node.create_publisher(MarkerArray, f'forage/{name}', LATCHED)
                                      for name in ('graph', 'markers'))
        self._trail: deque[Point] = deque(maxlen=_TRAIL)
        self._raster: tuple[PatchCells, PatchRaster] | None = None
        self._graph_of: PatchCells | None = None
        self._worker = ThreadPoolExecutor(1)
        self._drawing: Future | None = None
        self._due = 0.0

    def follow(self, point: Point) -> None:
        if not self._trail or np.hypot(*np.subtract(point, self._trail[-1])) > 0.2:
            self._trail.append(point)

    def update(self, frame: str) -> None:
        world = self._mission.world
        if world is None or time.monotonic() < self._due or (self._drawing
                                                             and not self._drawing.done()):
            return
        if self._drawing:
            self._drawing.result()  # a fault in drawing must not pass in silence
        watched = [publisher for publisher in (self._estimate, self._uncertainty, self._graph,
                                               self._markers) if publisher.get_subscription_count()]
        self._due = time.monotonic() + self._period
        if watched:
            self._drawing = self._worker.submit(
                self._draw, watched, world.cells, *world.estimates(),
                world.walker.blocked.copy(), list(self._trail), header(self._node, frame))

    def close(self) -> None:
        self._worker.shutdown()

    def _draw(self, watched: list[Any], cells: PatchCells, estimate: np.ndarray,
              deviations: np.ndarray, blocked: np.ndarray, trail: list[Point],
              head: Header) -> None:
        began = time.monotonic()
        for publisher, values in ((self._estimate, estimate), (self._uncertainty, deviations)):
            if publisher in watched:
                if self._raster is None or self._raster[0] is not cells:
                    self._raster = cells, PatchRaster(cells)
                publisher.publish(grid_to_ros(self._raster[1].shades(values), head))
        if self._graph in watched and self._graph_of is not cells:
            self._graph_of = cells
            ends = cells.waypoints[cells.edges.ravel()].tolist()
            self._graph.publish(MarkerArray(markers=[
                marker('graph', Marker.LINE_LIST, ends, 0.03, (0.3, 0.3, 0.3, 0.5), head)]))
        if self._markers in watched:
            best = self._mission.best
            self._markers.publish(MarkerArray(markers=[
                marker('blocked', Marker.CUBE_LIST, cells.waypoints[blocked].tolist(),
                       cells.patch_size / 2, (0.1, 0.1, 0.1, 0.9), head),
                marker('trail', Marker.LINE_STRIP, trail if len(trail) > 1 else [], 0.06,
                       (1.0, 0.6, 0.0, 1.0), head),
                marker('best', Marker.SPHERE_LIST, [(best.x, best.y)] if best else [],
                       cells.patch_size * 0.6, (1.0, 1.0, 0.0, 1.0), head)]))
        self._due = max(self._due, began + (time.monotonic() - began) / _MOST_BUSY)
