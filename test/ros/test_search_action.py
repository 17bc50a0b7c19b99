"""forage/search, as a fleet's program would call it."""

import math

import numpy as np
import pytest

pytest.importorskip('rclpy')

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point32, PoseArray
from lifecycle_msgs.msg import Transition
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from std_msgs.msg import Float64
from support.faults import PEAK
from support.floors import floor
from support.logs import report
from support.ros import PATIENCE, Process
from visualization_msgs.msg import MarkerArray

from forage_bandit._mission.events import State
from forage_bandit._storage.decoding import pose_of

pytestmark = pytest.mark.thorough  # The interfaces must be compiled first.

LEFT, RIGHT = ((0, 0), (4, 0), (4, 6), (0, 6)), ((6, 0), (10, 0), (10, 6), (6, 6))


@pytest.fixture
def fleet(provide, probe, robot, start):
    provide('forage_bandit_msgs')
    return Fleet(probe, start(autostart=False))


class Fleet:
    def __init__(self, probe, forager):
        from forage_bandit_msgs.action import Search
        from forage_bandit_msgs.msg import Status
        self._probe, self.forager = probe, forager
        self.codes, self.goal = Search.Result, Search.Goal
        self.feedback, self.statuses = [], probe.listen(Status, 'forage/typed_status')
        self.client = ActionClient(probe, Search, 'forage/search')
        probe.until(lambda: self.client.server_is_ready() and probe.status.get('patches'))

    def send(self, corners=(), frame='map', **fields):
        goal = self.goal(**fields)
        goal.polygon.header.frame_id = frame
        goal.polygon.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in corners]
        self.feedback.clear()
        answer = self.client.send_goal_async(goal, self.feedback.append)
        self._probe.until(answer.done)
        return answer.result()

    def result(self, handle):
        answer = handle.get_result_async()
        self._probe.until(answer.done, 2 * PATIENCE)
        return answer.result().status, answer.result().result


def test_two_rooms_are_searched_one_after_the_other(fleet, probe):
    status, first = fleet.result(fleet.send(LEFT, max_steps=40))
    assert (status, first.error_code, first.has_best) == (GoalStatus.STATUS_SUCCEEDED, 0, True)
    assert first.best.pose.pose.position.x < 4
    assert fleet.feedback[0].feedback.status.steps < fleet.feedback[-1].feedback.status.steps == 40

    _, second = fleet.result(fleet.send(RIGHT))
    assert math.dist(pose_of(second.best.pose).point, PEAK) < 1.5
    assert (second.error_code, second.best.probability >= 0.95) == (0, True)
    assert second.best.pose.header.frame_id == 'map'
    probe.until(lambda: fleet.statuses[-1].state == fleet.statuses[-1].FINISHED)
    assert {getattr(fleet.statuses[-1], state.value.upper()) for state in State} == set(State)

    _, known = fleet.result(fleet.send(LEFT, max_steps=1))
    assert known.has_best and known.best.pose.pose.position.x < 4
    assert known.best.value < second.best.value / 2
    _, forgotten = fleet.result(fleet.send(RIGHT, max_steps=1, keep_readings=False))
    assert (forgotten.error_code, forgotten.has_best) == (fleet.codes.NOTHING_READ, False)


def test_a_source_is_in_the_result_the_typed_status_the_markers_and_on_topics(
        provide, probe, robot, start):
    provide('forage_bandit_msgs')
    rng, drum = np.random.default_rng(0), (5.0, 3.0)
    robot.send_reading = lambda _: robot.publish('reward', Float64(data=float(rng.poisson(
        3 + 300 / (math.dist(robot.body.pose.point, drum) ** 2 + 0.25)))))
    places, maps, markers = (probe.listen(kind, f'forage/{name}') for kind, name in (
        (PoseArray, 'sources'), (OccupancyGrid, 'source_map'), (MarkerArray, 'markers')))
    fleet = Fleet(probe, start(autostart=False, source_kind='radiation', source_radius=0.8))
    status, result = fleet.result(fleet.send())
    source, = result.sources
    assert (status, result.verdict) == (GoalStatus.STATUS_SUCCEEDED, 'found')
    assert math.dist(pose_of(source.pose).point, drum) < 0.8
    assert source.low < source.strength < source.high
    probe.until(lambda: fleet.statuses[-1].state == 'finished' and fleet.statuses[-1].sources)
    assert fleet.statuses[-1].exposure > 0
    probe.until(lambda: any(math.dist((pose.position.x, pose.position.y), drum) < 0.8
                            for pose in places[-1].poses))
    probe.until(lambda: any(each.ns == 'sources' and each.points for each in markers[-1].markers))
    probe.until(lambda: maps and 0 < np.mean(np.array(maps[-1].data) > 5) < 0.1)


def test_each_failure_has_its_code(fleet, tmp_path):
    (other := tmp_path / 'other.jsonl').write_text('{}')
    for goal, code, words in (
            ({'corners': LEFT[:2]}, 'INVALID_GOAL', 'three or more'),
            ({'corners': LEFT, 'frame': 'odom'}, 'INVALID_GOAL', "frame 'odom'"),
            ({'confidence': 1.5}, 'INVALID_GOAL', 'confidence'),
            ({'peak': True, 'threshold': 1.0}, 'INVALID_GOAL', 'peak cannot'),
            ({'source_kind': 'sound'}, 'INVALID_GOAL', 'source_kind'),
            ({'threshold': math.nan}, 'INVALID_GOAL', 'threshold'),
            ({'threshold': 1.0, 'hotspot_radius': 0.05}, 'INVALID_GOAL', 'cell size'),
            ({'log_file': 'night.jsonl'}, 'INVALID_GOAL', 'whole path'),
            ({'log_file': str(tmp_path / '.profile')}, 'INVALID_GOAL', 'ends in .jsonl'),
            ({'log_file': str(other)}, 'INVALID_GOAL', 'not a forage_bandit log'),
            ({'log_file': str(other / 'a.jsonl')}, 'INVALID_GOAL', 'other.jsonl'),
            ({'corners': [(20, 0), (30, 0), (30, 9)]}, 'NO_FLOOR', 'no reachable patch'),
            ({'max_steps': 12, 'confidence': 0.999}, 'NOT_CONFIDENT', 'max_steps reached')):
        status, result = fleet.result(fleet.send(**goal))
        assert status == GoalStatus.STATUS_ABORTED
        assert result.error_code == getattr(fleet.codes, code)
        assert words in result.error_msg


def test_a_search_can_be_replaced_cancelled_or_cut_off(fleet, probe, robot):
    first, second = (fleet.send(room, max_steps=9999) for room in (LEFT, RIGHT))
    assert fleet.result(first)[1].error_code == fleet.codes.PREEMPTED
    probe.more_steps(5)
    second.cancel_goal_async()
    assert fleet.result(second)[0] == GoalStatus.STATUS_CANCELED
    probe.until(lambda: probe.status['state'] == 'paused' and not robot.body.moving)
    answer = fleet.send(max_steps=9999).get_result_async()
    probe.more_steps(5)
    fleet.forager.popen.terminate()
    probe.until(answer.done)
    assert answer.result().result.error_code == fleet.codes.SHUT_DOWN
    late = fleet.client.send_goal_async(fleet.goal(max_steps=9999))
    assert fleet.forager.exit_code() == 0
    assert not (late.done() and late.result().accepted)


def test_one_node_does_one_kind_of_job_after_another(fleet, robot, tmp_path):
    def job(name, **fields):
        log = tmp_path / 'jobs' / f'{name}.jsonl'
        status, result = fleet.result(fleet.send(RIGHT, log_file=str(log), **fields))
        assert (status, result.error_code) == (GoalStatus.STATUS_SUCCEEDED, 0), result.error_msg
        reported = report(log)
        assert (reported['verdict'], reported['summary']) == (result.verdict, result.summary)
        return result

    def with_leak(value):
        leaks = math.dist(robot.body.pose.point, PEAK) < 1
        robot.publish('reward', Float64(data=value + 4 * leaks))

    plain, robot.send_reading = robot.send_reading, with_leak
    hot, = job('sweep', threshold=3.0).hotspots
    robot.send_reading = plain
    assert math.dist(pose_of(hot.pose).point, PEAK) < 1.5
    assert job('map', map_accuracy=0.4, keep_readings=False).verdict == 'mapped'
    assert job('clear', threshold=3.0).verdict == 'clear'
    rng, drum = np.random.default_rng(0), (8.0, 3.0)
    robot.send_reading = lambda _: robot.publish('reward', Float64(data=float(rng.poisson(
        3 + 300 / (math.dist(robot.body.pose.point, drum) ** 2 + 0.25)))))
    source, = job('drum', source_kind='radiation', most_sources=1, keep_readings=False).sources
    assert math.dist(pose_of(source.pose).point, drum) < 1
    launched = job('peak')
    assert not launched.sources and math.dist(pose_of(launched.best.pose).point, drum) < 1.5


def test_a_change_is_an_alarm_in_the_typed_status(fleet, probe, robot):
    fleet.send(LEFT, threshold=3.0, patrol=True, max_steps=9999)
    probe.until(lambda: probe.status['verdict'] == 'clear')
    probe.more_steps(60)
    robot.send_reading = lambda value: robot.publish('reward', Float64(
        data=value + 9 * math.exp(-math.dist(robot.body.pose.point, (2, 4.5)) ** 2 / 2)))
    status = probe.until(lambda: fleet.statuses[-1].changes and fleet.statuses[-1])
    for place in (status.changes[0], status.alarms[0]):
        assert math.dist(pose_of(place.pose).point, (2, 4.5)) < 2
    assert status.changes[0].value > status.changes[0].before + 1


def test_rviz_may_watch_while_the_map_is_cut_for_another_job(provide, probe, robot, start):
    provide('forage_bandit_msgs')
    robot.show_map(floor(40, 30))
    markers = probe.listen(MarkerArray, 'forage/markers')
    fleet = Fleet(probe, start(autostart=False, display_period=0.1))
    for threshold in (3.0, 4.0, 5.0):
        fleet.send(threshold=threshold)
        seen = len(markers)
        probe.until(lambda seen=seen: len(markers) > seen + 1)
    assert 'Traceback' not in fleet.forager.output


def test_an_inactive_node_ends_its_job_and_takes_no_other(fleet, probe):
    running = fleet.send(max_steps=9999)
    probe.more_steps(3)
    assert probe.change_state(Transition.TRANSITION_DEACTIVATE)
    assert fleet.result(running)[1].error_code == fleet.codes.INACTIVE
    assert not fleet.send().accepted
    assert probe.change_state(Transition.TRANSITION_ACTIVATE)
    probe.until_says('call forage/resume')


def test_the_nightly_survey(provide, probe, robot, start, processes, tmp_path):
    provide('forage_bandit_msgs')
    robot.show_map(floor(4, 4))
    start(autostart=False)
    for night, (leak, code, verdict) in enumerate(((0, 0, 'clear'), (4, 2, 'found')), 1):
        robot.send_reading = lambda value, leak=leak: robot.publish('reward', Float64(
            data=value + leak * (math.dist(robot.body.pose.point, (3, 3)) < 1)))
        processes.append(client := Process(probe, tmp_path, [
            'examples/nightly_survey.py', tmp_path / 'surveys', '--threshold', 2,
            '--ros-args', '-r', f'__ns:={probe.get_namespace()}']))
        assert client.exit_code(seconds=120) == code, client.output
        pages = sorted((tmp_path / 'surveys').glob('*.html'))
        assert len(pages) == night
        assert f'class="verdict">{verdict}<' in pages[-1].read_text()
