"""Conversions to and from ROS messages, and the QoS profiles that the nodes share."""

import array
import math
from collections.abc import Iterable
from importlib import import_module
from itertools import pairwise
from typing import Any

from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from std_msgs.msg import Header

from ..._checks import InputError, Point
from ..._maps.grid import Grid
from ..._mission.events import Pose

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    """A best-effort reader hears both kinds of publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def message_type(parameter: str, name: str) -> Any:
    parts = name.split('/')
    try:
        return getattr(import_module(f'{parts[0]}.msg'), parts[-1])
    except (ImportError, AttributeError, ValueError):
        raise InputError(f'bad parameter: {parameter} {name!r} is not an installed message type; '
                         'it is written like sensor_msgs/msg/Illuminance') from None


def published_types(node: Node, topic: str) -> list[str]:
    return sorted({each.topic_type for each in node.get_publishers_info_by_topic(topic)})


def unheard_publishers(node: Node, topic: str, qos: QoSProfile,
                       if_volatile: str = 'make it transient local') -> str:
    """Why a subscription of this QoS gets nothing from some publisher, if that is so."""
    for each in node.get_publishers_info_by_topic(topic):
        offered = each.qos_profile
        if (qos.reliability, offered.reliability) == (ReliabilityPolicy.RELIABLE,
                                                      ReliabilityPolicy.BEST_EFFORT):
            return f'the QoS of {topic} is best effort, which is not heard: make it reliable'
        if (qos.durability, offered.durability) == (DurabilityPolicy.TRANSIENT_LOCAL,
                                                    DurabilityPolicy.VOLATILE):
            return f'the QoS of {topic} is volatile, which is not heard: {if_volatile}'
    return ''


def now(node: Node) -> float:
    return node.get_clock().now().nanoseconds / 1e9


def header(node: Node, frame: str) -> Header:
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


def header_at(time: float, frame: str) -> Header:
    return Header(stamp=Time(nanoseconds=round(time * 1e9)).to_msg(), frame_id=frame)


def pose_to_ros(pose: Pose) -> PoseMessage:
    message = PoseMessage()
    message.position.x = float(pose.x)
    message.position.y = float(pose.y)
    message.orientation.z = math.sin(pose.yaw / 2)
    message.orientation.w = math.cos(pose.yaw / 2)
    return message


def stamped(pose: Pose, head: Header) -> PoseStamped:
    return PoseStamped(header=head, pose=pose_to_ros(pose))


def path_to_ros(points: Iterable[Point], head: Header) -> Path:
    """Each pose faces the way by which it is reached."""
    points = list(points)
    yaws = [math.atan2(b[1] - a[1], b[0] - a[0]) for a, b in pairwise(points)]
    return Path(header=head, poses=[stamped(Pose(*point, yaw), head) for point, yaw
                                    in zip(points, (yaws[:1] or [0.0]) + yaws, strict=True)])


def grid_to_ros(grid: Grid, head: Header) -> OccupancyGrid:
    message = OccupancyGrid(header=head, data=array.array('b', grid.data.tobytes()))
    message.info.height, message.info.width = grid.data.shape
    message.info.resolution = grid.resolution
    message.info.origin = pose_to_ros(Pose(*grid.origin))
    return message
