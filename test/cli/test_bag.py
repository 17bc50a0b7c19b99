import contextlib
import json
import math
import shutil
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip('rosbags')

import zstandard
from rosbags import rosbag1
from rosbags.rosbag2 import StoragePlugin
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import bags
from support.bags import STORE, header, link, message, pose
from support.floors import floor, save_map
from support.logs import facts_in, places_in

PEAK, NOISE = (6.5, 2.5), 3.0


def sweep():
    """A robot mows a room, on a simulated clock. Its odometry is turned by a right angle."""
    grid, rng = floor(9, 5), np.random.default_rng(0)
    yield 0, '/map', message('nav_msgs/OccupancyGrid', header(0, 'map'), message(
        'nav_msgs/MapMetaData', header(0, '').stamp, 0.1, 90, 50, pose(0.0, 0.0)),
        grid.data.ravel())
    yield 0, '/tf_static', link(0, 'map', 'odom', 2.0, 1.0, math.pi / 2)
    for step in range(1, 400):
        row, along = divmod(step / 10, 8)
        time, x, y = step / 2.5, 0.5 + (8 - along if row % 2 else along), 0.5 + row
        yield time, '/tf', link(time, 'odom', 'base_link', y - 1, 2 - x)
        yield time, '/pose', message('geometry_msgs/PoseStamped', header(time, 'map'), pose(x, y))
        yield time, '/wheels', message('geometry_msgs/PoseStamped', header(time, 'odom'),
                                       pose(y, x))
        value = rng.normal(100 * math.exp(-math.dist((x, y), PEAK) ** 2 / 18), NOISE)
        yield time, '/reward', message('std_msgs/Float64', value)
        yield time, '/lux', message('sensor_msgs/Illuminance', header(time, 'eye'), value, 0.0)


def record(path, storage, without=(), messages=sweep, compressed=False):
    return bags.record(path, messages, storage, without, compressed)


def facts():
    return facts_in(Path('bag.html').read_text())


def finds_peak(within=0.8):
    place = places_in(Path('bag.html').read_text())['Best spot'][0]
    return math.dist(map(float, place[1:-1].split(',')), PEAK) < within


@pytest.mark.parametrize(('storage', 'without', 'arguments'), [
    (StoragePlugin.MCAP, (), ''), (StoragePlugin.SQLITE3, ('/pose',), ''),
    (StoragePlugin.MCAP, (), '--pose /tf --reward lux --reward-field illuminance')])
def test_a_bag_shows_the_field_and_its_noise(forage, tmp_path, storage, without, arguments):
    assert forage('report', record(tmp_path / 'bag', storage, without), *arguments.split())[0] == 0
    assert finds_peak(within=0.1)
    assert facts()['Readings'] == '399'
    assert float(facts()['Sensor noise'].split()[0]) == pytest.approx(NOISE, rel=0.25)


@pytest.mark.parametrize(('without', 'arguments', 'words'), [
    (('/reward',), '', 'name a topic with --reward'),
    ((), '--pose /wheels', "is in the frame 'odom'"), ((), '--pose /lux', 'which is no pose'),
    ((), '--reward /lux', 'it finds header, illuminance'),
    ((), '--map /plan', 'has no topic /plan'),
    (('/pose', '/tf_static'), '', "no pose of 'base_link' in 'map'")])
def test_what_a_bag_lacks_is_named(forage, tmp_path, without, arguments, words):
    code, _, errors = forage('report', record(tmp_path / 'bag', StoragePlugin.MCAP, without),
                             *arguments.split())
    assert code == 1
    assert words in errors


@pytest.mark.thorough
@pytest.mark.parametrize(('kept', 'zeros'), [(1, 0), (0.7, 0), (0.7, 100_000)])
@pytest.mark.parametrize('storage', [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_a_recorder_that_lost_power(forage, tmp_path, storage, kept, zeros):
    bag = record(tmp_path / 'bag', storage, ('/wheels',))
    (bag / 'metadata.yaml').unlink()
    file, = bag.iterdir()
    file.write_bytes(file.read_bytes()[:round(kept * file.stat().st_size)] + bytes(zeros))
    code, _, errors = forage('report', bag)
    assert (code, 'no metadata.yaml' in errors, 'cut short' in errors) == (0, True, kept < 1)
    assert int(facts()['Readings'].split()[0].replace(',', '')) > 300 * kept
    assert finds_peak()
    assert 'no metadata.yaml' in Path('bag.html').read_text()


@pytest.mark.thorough
@pytest.mark.parametrize('storage', [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_compressed_messages_with_no_metadata_and_a_transform_of_zeros(forage, tmp_path, storage):
    def messages():
        for time, topic, each in sweep():
            if (time, topic) == (4, '/tf'):
                each.transforms[0].transform.rotation.w = 0.0
            yield time, topic, each

    bag = record(tmp_path / 'bag', storage, ('/wheels', '/pose'), messages, True)
    assert (forage('report', bag)[0], finds_peak()) == (0, True)
    (bag / 'metadata.yaml').unlink()
    assert (forage('report', bag)[0], finds_peak()) == (0, True)


@pytest.mark.thorough
@pytest.mark.parametrize('mapped', [False, True])
def test_with_no_map_topic_it_takes_a_file_or_the_ground_covered(forage, tmp_path, mapped):
    bag = record(tmp_path / 'bag', StoragePlugin.MCAP, ('/map', '/pose'))
    assert forage('report', bag, *['--map', save_map(floor(9, 5), tmp_path)] * mapped)[0] == 0
    assert finds_peak()
    assert ('There is no map' in Path('bag.html').read_text()) != mapped


def test_a_custom_type_in_a_bag_of_humbles(forage, tmp_path):
    definition = 'std_msgs/Header header\nfloat64 ppm\n'
    STORE.register(get_types_from_msg(definition, 'gas_msgs/msg/Gas'))
    bag = record(tmp_path / 'bag', StoragePlugin.SQLITE3, messages=lambda: (
        (time, topic, message('gas_msgs/Gas', header(time, 'nose'), each.data)
         if topic == '/reward' else each) for time, topic, each in sweep()))
    with contextlib.closing(sqlite3.connect(bag / 'bag.db3')) as database:
        database.executescript('DROP TABLE message_definitions; UPDATE schema SET schema_version=3')
    arguments = 'report', bag, '--reward', '/reward', '--reward-field', 'ppm'
    assert 'name the folder of Gas.msg with --msgs' in forage(*arguments)[2]
    (tmp_path / 'Gas.msg').write_text(definition)
    assert forage(*arguments, '--msgs', tmp_path)[0] == 0
    assert finds_peak()


def test_one_robots_tf_is_not_mixed_with_anothers(forage, tmp_path):
    def two_robots():
        for time, topic, each in sweep():
            yield time, '/r1' * topic.startswith('/tf') + topic, each
            if topic == '/tf':
                yield time - 0.01, '/r2/tf', link(time, 'odom', 'base_link', 0.0, 0.0)

    bag = record(tmp_path / 'bag', StoragePlugin.MCAP, ('/pose',), two_robots)
    assert 'name a topic with --pose' in forage('report', bag)[2]
    assert forage('report', bag, '--pose', '/r1/tf')[0] == 0
    assert finds_peak()


def test_a_folder_that_is_no_bag_asks_for_no_library(forage, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, 'rosbags.highlevel', None)
    (tmp_path / 'empty').mkdir()
    assert 'cannot be read as a rosbag2 recording' in forage('report', 'empty')[2]


@pytest.mark.thorough
@pytest.mark.parametrize('storage', [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_compressed_splits_with_no_metadata_are_all_read_and_each_once(forage, tmp_path, storage):
    """The recorder had compressed the first split, and was in the middle of the second."""
    (bag := tmp_path / 'bag').mkdir()
    for split in range(3):
        part = record(tmp_path / f'bag_{split}', storage, messages=lambda split=split: (
            each for each in sweep() if each[0] // 54 == split))
        file, = part.glob('bag_*')
        packed = zstandard.compress(file.read_bytes())
        if split < 2:
            (bag / f'{file.name}.zstd').write_bytes(packed[:len(packed) // (1 + split)])
        if split > 0:
            file.rename(bag / file.name)
    assert forage('report', bag)[0] == 0
    assert (facts()['Readings'], finds_peak()) == ('399', True)


@pytest.mark.thorough
def test_a_bag_of_ros_1(forage, tmp_path):
    store, vane = get_typestore(Stores.ROS1_NOETIC), 'olfaction_msgs/msg/anemometer'
    store.register(get_types_from_msg('Header header\nfloat32 wind_speed\nfloat32 wind_direction',
                                      vane))
    with rosbag1.Writer(tmp_path / 'bag.bag') as writer:
        connections = {topic: writer.add_connection(topic, kind, typestore=store) for topic, kind
                       in (
            ('/pose', 'geometry_msgs/msg/PoseStamped'), ('/reward', 'std_msgs/msg/Float64'),
            ('/vane', vane))}
        for time, topic, each in sweep():
            if topic == '/pose':
                each.header.seq = 0
                writer.write(connections['/vane'], round((1.7e9 + time) * 1e9),
                             store.serialize_ros1(store.types[vane](each.header, 0.5, 0.0), vane))
            if topic in connections:
                writer.write(connections[topic], round((1.7e9 + time) * 1e9),
                             store.serialize_ros1(each, each.__msgtype__))
    assert (forage('report', 'bag.bag')[0], finds_peak()) == (0, True)
    assert 'wind from /vane' in forage('report', 'bag.bag', '--set', 'source_kind=gas')[1]
    Path('cut.bag').write_bytes(Path('bag.bag').read_bytes()[:9000])
    assert 'rosbag reindex' in forage('report', 'cut.bag')[2]


@pytest.mark.parametrize(('fix', 'local'), [(0, '/wheels'), (-2, '/wheels'), (0, '/pose')])
def test_a_gps_fix_is_the_pose_of_a_bag_with_no_map(forage, tmp_path, fix, local):
    """A metre of the room is 5e-5 degrees. At both ends the receiver has no fix."""
    def messages():
        for time, topic, each in sweep():
            if topic == '/pose':
                at, fixed = each.pose.position, 2 < time < 140
                yield time, '/fix', message(
                    'sensor_msgs/NavSatFix', header(time, 'gps'),
                    message('sensor_msgs/NavSatStatus', fix if fixed else -1, 1),
                    -33 * fixed + 5e-5 * at.y, 151 + 5e-5 * at.x, 0.0, np.zeros(9), 0)
            if topic in ('/reward', local):
                yield time, topic, each

    bag = record(tmp_path / 'bag', StoragePlugin.MCAP, messages=messages)
    assert forage('report', bag, '--out', 'a.json')[0] == 0
    status = json.loads(Path('a.json').read_text())
    best = status['best']
    assert status['dropped']['no_pose'] == pytest.approx(15 * 2.5, abs=2)
    assert math.dist((best['longitude'] - 151, best['latitude'] + 33),
                     np.multiply(PEAK, 5e-5)) < 5e-5


def test_a_receiver_that_never_has_a_fix_leaves_the_pose_to_tf(forage, tmp_path):
    bag = record(tmp_path / 'bag', StoragePlugin.MCAP, ('/map', '/pose'), lambda: [
        (0, '/fix', message('sensor_msgs/NavSatFix', header(0, 'gps'), message(
            'sensor_msgs/NavSatStatus', -1, 1), 0.0, 0.0, 0.0, np.zeros(9), 0)), *sweep()])
    assert (forage('report', bag)[0], finds_peak()) == (0, True)


@pytest.mark.thorough
@pytest.mark.parametrize('named', ['left', 'left/bag.db3'])
@pytest.mark.parametrize('described', [False, True])
def test_messages_that_are_still_in_the_write_ahead_log_are_read(forage, tmp_path, named,
                                                                 described):
    bag = record(tmp_path / 'bag', StoragePlugin.SQLITE3, ('/wheels',))
    with contextlib.closing(sqlite3.connect(bag / 'bag.db3')) as database:
        database.executescript("""
            CREATE TEMP TABLE late AS SELECT * FROM messages WHERE id > 1000;
            DELETE FROM messages WHERE id > 1000;
            PRAGMA journal_mode = WAL;
            INSERT INTO messages SELECT * FROM late;""")
        shutil.copytree(bag, 'left', ignore=shutil.ignore_patterns(
            '*-shm', *([] if described else ['*.yaml'])))
    before = {file: file.read_bytes() for file in Path('left').iterdir()}
    assert forage('report', named, '--out', 'bag.html')[0] == 0
    assert facts()['Readings'] == '399'
    assert {file: file.read_bytes() for file in Path('left').iterdir()} == before


@pytest.mark.thorough
@pytest.mark.parametrize('storage', [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_a_service_event_is_no_damage(forage, tmp_path, storage):
    """The distance is a Range of Jazzy's, which has one field more than Humble's."""
    def messages():
        for time, topic, each in sweep():
            yield time, topic, each if topic != '/reward' else message(
                'sensor_msgs/Range', header(time, 'eye'), 0, 1.0, 0.0, 1e3, each.data, 0.0)

    bag = bags.record(tmp_path / 'bag', messages, storage, with_a_service=True)
    code, _, errors = forage('report', bag, '--reward', 'reward', '--reward-field', 'range')
    assert (code, 'damaged' in errors, finds_peak()) == (0, False, True)


def test_a_split_that_was_not_copied_is_missed(forage, tmp_path):
    metadata = record(tmp_path / 'bag', StoragePlugin.MCAP) / 'metadata.yaml'
    metadata.write_text(metadata.read_text().replace('- bag.mcap', '- bag.mcap\n  - bag_1.mcap'))
    code, _, errors = forage('report', 'bag')
    assert (code, 'lists are missing' in errors) == (0, True)
