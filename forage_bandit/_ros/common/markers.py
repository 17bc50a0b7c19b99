"""Markers for RViz and Foxglove."""

from collections.abc import Iterable

from geometry_msgs.msg import Point as PointMessage
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from ..._checks import Point


def marker(name: str, kind: int, points: Iterable[Point], size: float,
           colour: tuple[float, float, float, float], head: Header, layer: int = 1) -> Marker:
    """A higher `layer` is drawn over a lower one."""
    message = Marker(header=head, ns=name, type=kind, scale=Vector3(x=size, y=size, z=size),
                     color=ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=colour[3]),
                     points=[PointMessage(x=x, y=y, z=0.02 * layer) for x, y in points])
    message.action = Marker.ADD if message.points else Marker.DELETE
    return message
