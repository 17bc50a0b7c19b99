import math
import re
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip('rosbags')

from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from support.floors import floor

STORE = get_typestore(Stores.ROS2_JAZZY)
PEAK, NOISE = (6.5, 2.5), 3.0


def message(kind, *fields):
    return STORE.types[kind.replace('/', '/msg/')](*fields)


def header(time, frame):
    return message('std_msgs/Header', message('builtin_interfaces/Time', int(time),
                                              int(time % 1 * 1e9)), frame)


def pose(x, y, yaw=0.0, kind='Pose', place='Point'):
    return message(f'geometry_msgs/{kind}', message(f'geometry_msgs/{place}', x, y, 0.0), message(
        'geometry_msgs/Quaternion', 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))


def link(time, parent, child, *at):
    return message('tf2_msgs/TFMessage', [message(
        'geometry_msgs/TransformStamped', header(time, parent), child,
        pose(*at, kind='Transform', place='Vector3'))])


def sweep():
    """A robot mows a room, on a simulated clock. Its odometry is turned by a right angle."""
    grid, rng = floor(9, 5), np.random.default_rng(0)
    yield 0, '/map', message('nav_msgs/OccupancyGrid', header(0, 'map'), message(
        'nav_msgs/MapMetaData', header(0, '').stamp, 0.1, 90, 50, pose(0.0, 0.0)),
        grid.data.ravel())
    yield 0, '/tf_static', link(0, 'map', 'odom', 2.0, 1.0, math.pi / 2)
    for step in range(1, 1600):
        row, along = divmod(step / 40, 8)
        time, x, y = step / 10, 0.5 + (8 - along if row % 2 else along), 0.5 + row
        yield time, '/tf', link(time, 'odom', 'base_link', y - 1, 2 - x)
        yield time, '/pose', message('geometry_msgs/PoseStamped', header(time, 'map'), pose(x, y))
        yield time, '/wheels', message('geometry_msgs/PoseStamped', header(time, 'odom'),
                                       pose(y, x))
        value = rng.normal(100 * math.exp(-math.dist((x, y), PEAK) ** 2 / 18), NOISE)
        yield time, '/reward', message('std_msgs/Float64', value)
        yield time, '/lux', message('sensor_msgs/Illuminance', header(time, 'eye'), value, 0.0)


def record(path, storage, without=()):
    with Writer(path, version=9, storage_plugin=storage) as writer:
        connections = {}
        for time, topic, each in sweep():
            if topic not in without:
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, each.__msgtype__,
                                                               typestore=STORE)
                writer.write(connections[topic], round((1.7e9 + time) * 1e9),
                             STORE.serialize_cdr(each, each.__msgtype__))
    return path


@pytest.mark.parametrize(('storage', 'without', 'arguments'), [
    (StoragePlugin.MCAP, (), ''), (StoragePlugin.SQLITE3, ('/pose',), ''),
    (StoragePlugin.MCAP, (), '--pose /tf --reward lux --reward-field illuminance')])
def test_a_bag_shows_the_field_and_its_noise(forage, tmp_path, storage, without, arguments):
    assert forage('report', record(tmp_path / 'bag', storage, without), *arguments.split())[0] == 0
    facts = dict(re.findall('<th>(.*?)</th><td>(.*?)<', Path('bag.html').read_text()))
    assert facts['Best spot'] == '(6.45, 2.45)'
    assert facts['Readings'].startswith('1,599 in')
    assert float(facts['Sensor noise'].split()[0]) == pytest.approx(NOISE, rel=0.25)


@pytest.mark.parametrize(('without', 'arguments', 'words'), [
    (('/reward',), '', 'name a topic with --reward'), (('/map',), '', 'name a topic with --map'),
    ((), '--pose /wheels', "is in the frame 'odom'"), ((), '--pose /lux', 'which is no pose'),
    ((), '--reward /lux', 'it finds header, illuminance'),
    ((), '--map /plan', 'has no topic /plan'),
    (('/pose', '/tf_static'), '', "no pose of 'base_link' in 'map'")])
def test_what_a_bag_lacks_is_named(forage, tmp_path, without, arguments, words):
    code, _, errors = forage('report', record(tmp_path / 'bag', StoragePlugin.MCAP, without),
                             *arguments.split())
    assert code == 1
    assert words in errors


def test_a_folder_that_is_no_bag(forage, tmp_path):
    (tmp_path / 'empty').mkdir()
    assert 'cannot be read as a rosbag2 recording' in forage('report', 'empty')[2]
