"""Writes rosbag2 recordings. Needs rosbags."""

import math

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)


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


def record(path, messages, storage=StoragePlugin.MCAP, without=(), compressed=False,
           with_a_service=False):
    writer = Writer(path, version=9, storage_plugin=storage)
    if compressed:
        writer.set_compression(CompressionMode.MESSAGE, CompressionFormat.ZSTD)
    with writer:
        connections = {}
        if with_a_service:
            writer.write(writer.add_connection(
                '/pause/_service_event', 'std_srvs/srv/SetBool_Event',
                msgdef='bool data\n---\nbool success\n', rihs01='RIHS01_' + '0' * 64),
                round(1.7e18), bytes(8))
        for time, topic, each in messages():
            if topic not in without:
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, each.__msgtype__,
                                                               typestore=STORE)
                writer.write(connections[topic], round((1.7e9 + time) * 1e9),
                             STORE.serialize_cdr(each, each.__msgtype__))
    return path
