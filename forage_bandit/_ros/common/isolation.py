"""Keeps a simulation away from real robots, by looking at who shares its ROS graph.

The variables that keep DDS on one machine do not suffice. The robot may be on that machine, or name
it as a static peer, and zenoh ignores them.
"""

import signal
import sys
import time
from collections.abc import Collection, Iterator

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.topic_endpoint_info import TopicEndpointInfo

from ..._checks import InputError
from .names import NAV2_STATUS

_OF_A_ROBOT = tuple(f'/{name}' for name in (NAV2_STATUS, 'tf', 'odom', 'map', 'pose', 'clock',
                                            'forage/status'))
_ONLOOKERS = '_', 'rviz', 'rosbag2', 'foxglove'  # The nodes of ros2cli begin with an underscore.
_DISCOVERY = 3.5  # Seconds. A new node may have to wait 3 s for another to announce itself.
# DDS tells of a topic before it tells whose that is, so a sign must last so many seconds.
_GRACE = 3.0


def refuse_beside_a_robot(node: Node, own: Collection[str] = ()) -> None:
    """`own` names the nodes of the simulation itself."""
    deadline = time.monotonic() + _GRACE
    while sign := next(_signs(node, own), ''):
        if time.monotonic() > deadline:
            raise InputError(f'the simulation will not run beside what may be a real robot: {sign}'
                             '. Give the simulation another ROS_DOMAIN_ID')
        time.sleep(0.1)


def _signs(node: Node, own: Collection[str]) -> Iterator[str]:
    topics = [topic for topic, _ in node.get_topic_names_and_types()]
    for topic in topics:
        if topic.endswith(_OF_A_ROBOT):
            yield from (f'{_name(each)} publishes {topic}'
                        for each in node.get_publishers_info_by_topic(topic)
                        if each.node_name not in own)
        elif topic.endswith('/goal_pose'):
            yield from (f'{_name(each)} listens to {topic}'
                        for each in node.get_subscriptions_info_by_topic(topic)
                        if each.node_name not in own and not _looks_on(node, each, topics))


def _looks_on(node: Node, listener: TopicEndpointInfo, topics: list[str]) -> bool:
    """A tool, or a program that follows the forager's own topics too, is no navigation stack."""
    if 'UNKNOWN' in listener.node_name:
        return False
    return listener.node_name.startswith(_ONLOOKERS) or any(
        _name(each) == _name(listener) for topic in topics if '/forage/' in topic
        for each in node.get_subscriptions_info_by_topic(topic))


def _name(endpoint: TopicEndpointInfo) -> str:
    return f'{endpoint.node_namespace.rstrip("/")}/{endpoint.node_name}'


def main() -> int:
    """Look before any node of the simulation starts, and print the refusal if there is one."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = Node('_forage_lookout', start_parameter_services=False, enable_rosout=False)
        time.sleep(_DISCOVERY)
        refuse_beside_a_robot(node)
    except InputError as error:
        print(error)
        return 1
    finally:
        rclpy.try_shutdown()
    return 0


if __name__ == '__main__':
    sys.exit(main())
