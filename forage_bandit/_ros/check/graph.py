"""What the ROS graph says of a robot, before any message has been read."""

import re
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node

from ..._checks import InputError
from ..._storage.decoding import POSE_TYPES, reading_field
from ..common.messages import LATCHED, message_type, published_types, unheard_publishers
from ..common.names import NAV2_STATUS
from ..forager.settings import ForagerSettings
from .findings import Finding, Level

_SENSOR_WORDS = re.compile('gas|ppm|co2|voc|mox|pid|lux|light|illum|rssi|signal|wifi|count|cp[ms]|'
                           'dose|geiger|radia|detect|temperature|humidity', re.IGNORECASE)
_MOST_LISTED = 8


def topics(node: Node, wanted: Callable[[str, str], object]) -> list[tuple[str, str]]:
    """The names and types of those that have a publisher."""
    return [(name, kind) for name, kinds in sorted(node.get_topic_names_and_types())
            for kind in kinds if wanted(name, kind) and kind in published_types(node, name)]


def others_of_type(node: Node, *kinds: str) -> str:
    names = [name for name, _ in topics(node, lambda name, kind: kind in kinds
                                        and '/forage/' not in name)]
    return ', '.join(names[:_MOST_LISTED])


def likely_sensors(node: Node) -> str:
    """Topics with one number to read, and any that is named like a sensor. Those come first."""
    found = []
    for name, kind in topics(node, lambda name, _: '/_' not in name and '/forage/' not in name):
        named = bool(_SENSOR_WORDS.search(f'{name} {kind.rpartition("/")[2]}'))
        try:
            field = reading_field(kind, message_type('', kind).get_fields_and_field_types())
            found.append((not named, f'{name} ({kind}, {field})'))
        except InputError:
            if named:
                found.append((False, f'{name} ({kind})'))
    return ', '.join(text for _, text in sorted(found)[:_MOST_LISTED])


def connections(node: Node, pose_topic: str) -> dict[str, Any]:
    """For a check with no parameter file: the ways of driving and locating that this robot has."""
    by_topic = (node.count_subscribers('goal_pose') and not node.count_publishers(NAV2_STATUS))
    tf = find_spec('tf2_ros') and (node.count_publishers(node.resolve_topic_name('/tf'))
                                   or not node.count_publishers(pose_topic))
    return {'navigation': 'topic' if by_topic else 'nav2', 'pose_source': 'tf' if tf else 'topic'}


def mismatches(node: Node, settings: ForagerSettings) -> Iterator[Finding]:
    """Parameters that are surely wrong. The check goes on as if they had been mended."""
    map_, pose, reward = map(node.resolve_topic_name, ('map', 'pose', 'reward'))
    if settings.map_latched:
        why = unheard_publishers(node, map_, LATCHED, '')
        if 'volatile' in why:
            yield Finding(Level.FAIL, 'map', why.rstrip(': '), {'map_latched': False})
    for subject, topic, name, usable in (
            ('pose', pose, 'pose_type', POSE_TYPES if settings.pose_source == 'topic' else ()),
            ('sensor', reward, 'reward_type', published_types(node, reward))):
        given = getattr(settings, name)
        kinds = published_types(node, topic)
        if given and len(kinds) == 1 and kinds[0] in usable and (
                kinds[0].rpartition('/')[2] != given.rpartition('/')[2]):
            yield Finding(Level.FAIL, subject, f'{topic} does not carry {given}', {name: kinds[0]}
                          | ({'reward_field': ''} if settings.reward_field == 'data' else {}))


def clocks(node: Node, now: float) -> Finding:
    simulated = node.get_parameter('use_sim_time').value
    ticking = node.count_publishers('/clock')
    if simulated and not now:
        return Finding(Level.FAIL, 'clocks', 'use_sim_time is set, and /clock has not come; start '
                       'the simulator, or unset it')
    if ticking and not simulated:
        return Finding(Level.NOTE, 'clocks', '/clock is published; if stamps are said to be off, '
                       'launch with use_sim_time:=true')
    return Finding(Level.OK, 'clocks', 'it follows /clock' if simulated
                   else "it uses this computer's clock")
