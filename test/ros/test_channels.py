"""Further sensors and scans, on the node."""

import pytest

pytest.importorskip('rclpy')

from sensor_msgs.msg import Illuminance, JointState
from std_msgs.msg import Float64

from forage_bandit._ros.common.messages import header
from forage_bandit._storage.log_reader import read_log

WIFI = {'topic': 'scans', 'address_field': 'name[]', 'reward_field': 'position[]'}


def test_each_sensor_and_each_address_is_a_channel(probe, robot, start, tmp_path):
    def send_reading(value):
        robot.publish('reward', Float64(data=value))
        robot.publish('lux', Illuminance(header=header(probe, 'lux'), illuminance=300 + value))
        robot.publish('scans', JointState(name=['a:1', 'b:2'], position=[value - 50, value - 70]))

    robot.send_reading = send_reading
    start(channels=['lux', 'wifi'], lux={'threshold': 200, 'sensor_unit': 'lx'}, wifi=WIFI,
          log_file=str(log := tmp_path / 'r.jsonl'))
    names = {'lux', 'wifi', 'wifi/a:1', 'wifi/b:2'}
    probe.until(lambda: probe.status.get('channels', {}).keys() == names
                and 'above its limit of 200 lx' in probe.status['summary'])
    probe.until(lambda: log.exists() and log.stat().st_size and names == {
        record['channel'] for record in read_log(log).records if record['type'] == 'channel_pull'})


def test_a_channel_that_is_silent_or_unreadable_is_named_and_the_search_goes_on(
        probe, robot, start):
    robot.publish('scans', Float64())
    forager = start(channels=['co2', 'wifi'], wifi=WIFI, lux={'topic': 'lux'}, sensor_timeout=2)
    probe.until(lambda: all(words in forager.output for words in (
        'the channel co2 hears nothing', "address_field 'name'", 'channels does not list lux')))
    probe.more_steps(3)


def test_an_empty_scan_is_a_dead_zone_and_no_silence(probe, robot, start):
    def send_scan(value):
        heard = {'a:1': 10 * value - 60} if robot.body.pose.x < 3 else {}
        robot.publish('reward', JointState(name=list(heard), position=list(heard.values())))

    robot.send_reading = send_scan
    start(address_field='name[]', reward_field='position[]', map_accuracy=6.0, threshold=-70.0,
          minimize=True)
    probe.until(lambda: robot.body.pose.x > 7)
    assert not probe.status['dropped'].get('not_finite') and not probe.status['areas']['avoided']


def test_a_misspelt_parameter_of_a_channel_is_refused(start):
    forager = start(channels=['co2'], co2={'treshold': 1000})
    assert forager.exit_code() == 1
    assert 'co2.threshold' in forager.output
