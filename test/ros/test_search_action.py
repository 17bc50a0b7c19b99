"""forage/search, as a fleet's program would call it."""

import math
import signal

import numpy as np
import pytest

pytest.importorskip('rclpy')

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point32, PoseArray
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from std_msgs.msg import Float64
from support.faults import PEAK
from visualization_msgs.msg import MarkerArray

from forage_bandit._mission.events import State
from forage_bandit._storage.decoding import pose_of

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
        self.codes, self._goal = Search.Result, Search.Goal
        self.feedback, self.statuses = [], probe.listen(Status, 'forage/typed_status')
        self._client = ActionClient(probe, Search, 'forage/search')
        probe.until(lambda: self._client.server_is_ready() and probe.status.get('patches'))

    def send(self, corners=(), frame='map', **fields):
        goal = self._goal(**fields)
        goal.polygon.header.frame_id = frame
        goal.polygon.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in corners]
        self.feedback.clear()
        answer = self._client.send_goal_async(goal, self.feedback.append)
        self._probe.until(answer.done)
        return answer.result()

    def result(self, handle):
        answer = handle.get_result_async()
        self._probe.until(answer.done)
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


def test_each_failure_has_its_code(fleet):
    for goal, code, words in (
            ({'corners': LEFT[:2]}, 'INVALID_GOAL', 'three or more'),
            ({'corners': LEFT, 'frame': 'odom'}, 'INVALID_GOAL', "frame 'odom'"),
            ({'confidence': 1.5}, 'INVALID_GOAL', 'confidence'),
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
    assert fleet.forager.exit_code(signal.SIGTERM) == 0
    probe.until(answer.done)
    assert answer.result().result.error_code == fleet.codes.SHUT_DOWN
