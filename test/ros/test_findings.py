"""Hot spots, teams, priors and a policy of one's own, in the node."""

import math
from itertools import takewhile

import pytest

pytest.importorskip('rclpy')

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseArray
from std_msgs.msg import Bool, Float64, UInt8MultiArray
from support.faults import PEAK
from support.robot import Robot
from visualization_msgs.msg import MarkerArray

from forage_bandit._ros.common.messages import best_effort


@pytest.mark.thorough
def test_a_patrol_publishes_the_hot_spots_and_an_alarm_at_a_new_one(probe, robot, start):
    leak, leaking = (1.5, 4.5), []
    robot.send_reading = lambda value: robot.publish('reward', Float64(data=value + 2 * bool(
        leaking) * math.exp(-math.dist(robot.body.pose.point, leak) ** 2 / 3)))
    spots, alarms = probe.listen(PoseArray, 'forage/hotspots'), probe.listen(Bool, 'forage/alarm')
    markers = probe.listen(MarkerArray, 'forage/markers')
    diagnostics = probe.listen(DiagnosticArray, 'diagnostics', 10)
    start(threshold=0.6, patrol=True, hotspot_radius=2)
    probe.until(lambda: probe.status.get('verdict') == 'found'
                and not probe.status['areas']['unchecked'])
    probe.more_steps(20)
    pose, = spots[-1].poses
    assert math.dist((pose.position.x, pose.position.y), PEAK) < 1.6
    assert [alarm.data for alarm in alarms] == [False]
    leaking.append(True)
    probe.until(lambda: alarms[-1].data and len(spots[-1].poses) == 2
                and 'an alarm at' in diagnostics[-1].status[0].message)
    assert diagnostics[-1].status[0].level == DiagnosticStatus.ERROR
    probe.until(lambda: any(len(marker.points) == 2 for marker in markers[-1].markers
                            if marker.ns == 'hotspots'))
    assert probe.call('forage/restart').success
    probe.more_steps(5)
    assert alarms[-1].data
    assert probe.call('forage/acknowledge').success
    probe.until(lambda: not alarms[-1].data)


@pytest.mark.thorough
def test_two_nodes_share_their_readings_and_drop_what_is_no_message(probe, new_probe, robot, start):
    other, topic = new_probe(), f'{probe.get_namespace()}/team'
    Robot(other)
    forager = start(team='ours', team_topic=topic)
    start(beside=other, team='ours', team_topic=topic)
    probe.until(lambda: all((each.status.get('team') or {}).get('readings')
                            for each in (probe, other)))
    assert list(probe.status['team']['mates']) == [other.get_namespace()[1:]]
    assert probe.status['team']['dropped'] == {}
    noise = probe.create_publisher(UInt8MultiArray, topic, best_effort(1))
    probe.create_timer(0.2, lambda: noise.publish(UInt8MultiArray(data=list(b'hello'))))
    probe.until(lambda: 'malformed' in probe.status['team']['dropped'])
    assert 'a message of the team was dropped' in forager.output


@pytest.mark.thorough
def test_it_sets_out_for_the_peak_of_a_prior_file(probe, robot, start, tmp_path):
    (tmp_path / 'prior.csv').write_text('x;y;gas\n1,5;5,5;9\n8,5;1,5;1\n5,5;3,5;0\n')
    start(prior_file=str(tmp_path / 'prior.csv'))
    probe.until(lambda: any(goal.y > 5 for goal in robot.goals))
    assert all(goal.x < 3 for goal in takewhile(lambda goal: goal.y < 5, robot.goals))


def test_a_prior_file_of_another_building_is_named_and_stops_nothing(probe, robot, start, tmp_path):
    (tmp_path / 'prior.csv').write_text('x,y,gas\n101,55,9\n108,51,1\n105,53,0\n')
    forager = start(prior_file=str(tmp_path / 'prior.csv'))
    probe.until(lambda: len(robot.goals) > 1)
    assert 'no place in prior_file lies on the floor' in forager.output


@pytest.mark.thorough
def test_it_drives_by_a_policy_of_ones_own(probe, robot, start, tmp_path, monkeypatch):
    (tmp_path / 'mine.py').write_text(
        'class Corner:\n'
        '    def __init__(self, graph):\n'
        '        self.next_arm = lambda: max(graph, key=lambda arm: sum(graph.nodes[arm]["pos"]))\n'
        '    def observe(self, arm, reward):\n'
        '        pass\n')
    monkeypatch.setenv('PYTHONPATH', str(tmp_path), prepend=':')
    start(policy='mine:Corner')
    probe.until(lambda: math.dist(robot.body.pose.point, (9.5, 5.5)) < 0.3)
    assert probe.until(lambda: probe.status['best'])
