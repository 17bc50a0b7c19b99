"""Whether the navigation stack would take goals. It is asked about itself, and sent no goal."""

import math
import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from ..common.names import NAV2_STATUS
from ..forager.settings import ForagerSettings
from .findings import Finding, Level
from .graph import topics

_SAME_RADIUS = 0.02  # Metres. Nav2 itself pads a footprint by 0.01.
_NUMBER = r'[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?'
_CORNER = rf'\[\s*({_NUMBER})\s+({_NUMBER}) *\]'


def corners_of(footprint: str) -> list[tuple[float, float]]:
    """The corners as Nav2 reads them, or none if it would fall back on its radius.

    A footprint is not YAML: its commas count as blanks, and it needs three corners.
    """
    text = re.sub('[,\t]', ' ', footprint)
    if not re.fullmatch(rf' *\[(?: *{_CORNER}){{3,}} *\] *', text):
        return []
    return [(float(x), float(y)) for x, y in re.findall(_CORNER, text)]


class NavigationCheck:
    def __init__(self, node: Node, settings: ForagerSettings) -> None:
        self._node = node
        self._settings = settings
        self._questions = {
            'state': (node.create_client(GetState, 'bt_navigator/get_state'), GetState.Request()),
            'size': (node.create_client(GetParameters,
                                        'global_costmap/global_costmap/get_parameters'),
                     GetParameters.Request(names=['robot_radius', 'footprint']))}
        self._answers: dict[str, Any] = {}

    def poll(self) -> None:
        for name, (client, request) in self._questions.items():
            if name not in self._answers and client.service_is_ready():
                self._answers[name] = client.call_async(request)

    def _answer(self, name: str) -> Any:
        return self._answers[name].result() if name in self._answers else None

    def findings(self) -> Iterator[Finding]:
        if self._settings.navigation == 'nav2':
            yield self._action()
        elif self._node.count_subscribers('goal_pose'):
            yield Finding(Level.OK, 'navigation', 'something subscribes to goal_pose')
        else:
            yield Finding(Level.FAIL, 'navigation', 'nothing subscribes to '
                          + self._node.resolve_topic_name('goal_pose'))
        size = self._answer('size')
        if size and len(size.values) == 2:
            yield self._radius(*size.values)
        elif self._settings.navigation == 'nav2' and self._node.count_publishers(NAV2_STATUS):
            yield Finding(Level.NOTE, 'navigation', "Nav2's global costmap did not tell its robot "
                          f'radius; see that it is robot_radius, {self._settings.robot_radius:g} m')

    def _action(self) -> Finding:
        node = self._node
        state = self._answer('state')
        if not node.count_publishers(NAV2_STATUS):
            spaces = [name.removesuffix(NAV2_STATUS) for name, _ in topics(
                node, lambda name, _: name.endswith(NAV2_STATUS))]
            return Finding(Level.FAIL, 'navigation', 'there is no navigate_to_pose server in '
                           f'{node.get_namespace()}; ' + (
                               f'Nav2 runs in the namespace {", ".join(spaces)}' if spaces
                               else 'start Nav2'))
        if not find_spec('nav2_msgs'):
            return Finding(Level.FAIL, 'navigation', 'nav2_msgs is not installed')
        if state and state.current_state.id != State.PRIMARY_STATE_ACTIVE:
            return Finding(Level.FAIL, 'navigation', f"Nav2's bt_navigator is "
                           f'{state.current_state.label}, and rejects goals; activate it')
        return Finding(Level.OK, 'navigation', 'Nav2 is active' if state
                       else 'there is a navigate_to_pose server')

    def _radius(self, radius: Any, footprint: Any) -> Finding:
        """A footprint overrules the radius. The robot must be able to turn at each waypoint."""
        corners = corners_of(footprint.string_value)
        theirs = max((math.hypot(*corner) for corner in corners), default=radius.double_value)
        ours = self._settings.robot_radius
        text = (f"Nav2's footprint turns within {theirs:.3g} m" if corners
                else f"Nav2's robot radius is {theirs:.3g} m")
        if self._settings.costmap or abs(ours - theirs) <= _SAME_RADIUS:
            return Finding(Level.OK, 'navigation', text)
        if ours > theirs:
            return Finding(Level.NOTE, 'navigation', f'{text}, and robot_radius is {ours:g} m, so '
                           'floor that the robot could reach may be left out')
        return Finding(Level.NOTE, 'navigation', f'{text}, and robot_radius is {ours:g} m, so '
                       'goals near walls would fail', {'robot_radius': math.ceil(
                           round(100 * theirs, 3)) / 100})
