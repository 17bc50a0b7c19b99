"""`forage sim`: the nodes as separate processes over DDS."""

import json
import signal

import pytest

pytest.importorskip('rclpy')

from action_msgs.msg import GoalStatusArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from support import ROOT
from support.floors import floor, save_map, two_rooms
from support.paper import checked_blocks, records_of
from support.ros import Process
from support.scenario import SPEED, STEPS, Scenario
from visualization_msgs.msg import MarkerArray

from forage_bandit import build_patches
from forage_bandit._report.replay import Replay
from forage_bandit._storage.log_reader import read_log


@pytest.fixture
def probe(new_probe):
    return new_probe('/')


@pytest.fixture
def sim(probe, processes, tmp_path):
    def sim(*arguments):
        processes.append(Process(probe, tmp_path, ['-m', 'forage_bandit', 'sim', *arguments]))
        return processes[-1]
    return sim


@pytest.mark.thorough
def test_the_demo(probe, sim, tmp_path):
    scenario, log = Scenario(probe), tmp_path / 'new folder/run.jsonl'
    run = sim('--steps', STEPS, '--speed', SPEED, '--log', log, '--set', 'autostart=false')
    scenario.play()
    assert run.exit_code() == 0
    scenario.check()
    for words in ('step ', 'verdict: ', 'best spot: (2', 'error: ', 'regret: ', 'driven: '):
        assert words in run.output
    assert Replay.of(read_log(log)).regret is not None


@pytest.mark.thorough
def test_the_papers_parameter_file_needs_no_launch_system(sim, tmp_path):
    room, log = floor(6, 4), tmp_path / 'run.jsonl'
    run = sim('--params-file', ROOT / 'config/paper.yaml', '--map', save_map(room, tmp_path),
              '--steps', 80, '--speed', 200, '--log', log, '--set', 'noise_std=0.25')
    assert run.exit_code() == 0
    waypoints = build_patches(room, patch_size=2.0)._cells.waypoints
    assert checked_blocks(records_of(log), waypoints, 0.25) > 10


def node_beside(probe, name, namespace='/'):
    node = Node(name, namespace=namespace, context=probe.context)
    probe.executor.add_node(node)
    return node


@pytest.mark.parametrize('sign', ['listens to /goal_pose', 'publishes /r1/navigate_to_pose'])
def test_it_does_not_start_beside_a_robot(probe, sim, sign):
    heard = probe.listen(Clock, 'clock', 10)
    if 'goal_pose' in sign:
        node_beside(probe, 'base').create_subscription(PoseStamped, 'goal_pose', heard.append, 10)
    else:
        node_beside(probe, 'base', 'r1').create_publisher(
            GoalStatusArray, 'navigate_to_pose/_action/status', 1)
    run = sim()
    assert (run.exit_code(), heard) == (1, [])
    assert all(words in run.output for words in (f'/base {sign}', 'another ROS_DOMAIN_ID'))


@pytest.mark.thorough
def test_it_ends_when_a_robot_comes_up_and_sends_that_no_goal(probe, sim):
    watched, heard = [], []
    node_beside(probe, 'rviz').create_subscription(PoseStamped, 'goal_pose', watched.append, 10)
    run = sim('--steps', 0, '--speed', 5)
    probe.until(lambda: len(watched) > 3)
    node_beside(probe, 'base').create_subscription(PoseStamped, 'goal_pose', heard.append, 10)
    assert (run.exit_code(), heard) == (1, [])
    assert ('/base listens to /goal_pose' in run.output, 'Traceback' in run.output) == (True, False)


@pytest.mark.thorough
def test_one_seed_gives_one_run_at_any_speed(sim, tmp_path):
    def records(speed, seed):
        log = tmp_path / f'{speed}-{seed}.jsonl'
        run = sim('--map', save_map(two_rooms(), tmp_path), '--steps', 15, '--speed', speed,
                  '--seed', seed, '--log', log, '--set', 'rate=7')
        assert run.exit_code() == 0
        return {kind: [record | {'run': '', 'elapsed': 0}
                       for record in map(json.loads, log.read_text().splitlines())
                       if record['type'] == kind] for kind in ('pull', 'goal', 'best', 'truth')}

    first = records(200, 1)
    assert len(first['pull']) == 15
    assert first == records(25, 1)


@pytest.mark.thorough
def test_ctrl_c_on_a_map_of_ones_own_ends_with_a_summary(probe, sim, tmp_path):
    truth = probe.listen(OccupancyGrid, 'sim/field')
    robot = probe.listen(MarkerArray, 'sim/robot', 1)
    run = sim('--map', save_map(two_rooms(), tmp_path), '--steps', 0, '--field', 'radio',
              '--set', 'motion=moving')
    probe.until(lambda: len(truth) > 1 and robot and probe.status['steps'] > 20)
    assert run.exit_code(signal.SIGINT) == 0
    assert 'summary' in run.output
    assert 'Traceback' not in run.output


@pytest.mark.thorough
def test_a_team_with_no_map_gives_an_all_clear_and_one_report(sim, tmp_path):
    run = sim('--map', save_map(two_rooms(), tmp_path), '--robots', 2, '--explore', '--field',
              'geiger', '--threshold', 5, '--source-count', 0, '--speed', 200, '--log',
              tmp_path / 'run.jsonl', '--set', 'lidar_range=3')
    assert run.exit_code(seconds=120) == 0
    assert all(words in run.output for words in ('verdict: clear', 'robot1: ', 'robot2: '))
    replay = Replay.of(*(read_log(tmp_path / f'run-robot{number}.jsonl') for number in (1, 2)))
    assert (replay.claim.verdict, replay.patches.count) == ('clear', 60)
    assert all(track.status['team']['readings'] for track in replay.tracks)


@pytest.mark.thorough
def test_the_report_says_why_the_forager_crashed(sim, tmp_path, monkeypatch):
    (tmp_path / 'mine.py').write_text('class Boom:\n'
                                      '    def next_arm(self): return 0\n'
                                      '    def observe(self, arm, reward): 1 / arm\n')
    monkeypatch.setenv('PYTHONPATH', str(tmp_path), prepend=':')
    log = tmp_path / 'run.jsonl'
    assert sim('--speed', 200, '--log', log, '--set', 'policy=mine:Boom').exit_code() == 1
    assert any('failed with ZeroDivisionError' in each.detail
               for each in Replay.of(read_log(log)).main.interruptions())
