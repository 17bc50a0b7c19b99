import random
import resource
import shutil
import signal

import pytest

pytest.importorskip('rclpy')

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float32
from support import ROOT
from support.floors import floor
from support.ros import Process

from forage_bandit import Mission
from forage_bandit._ros.sim.settings import MODULES
from forage_bandit._storage.log_reader import read_log

MOST_LOST = 30  # pulls: three seconds


def steps_in(state):
    return Mission.load(state.read_bytes()).status()['steps']


def test_it_resumes_after_kill_9(probe, robot, start, tmp_path, request):
    state, log, rng = tmp_path / 'state', tmp_path / 'log', random.Random(0)
    best, saved, losses = probe.listen(PoseStamped, 'forage/best_pose'), 0, []
    for _ in range(request.config.getoption('kills')):
        forager = start(state_file=str(state), log_file=str(log))
        best.clear()
        probe.until(lambda: best and state.exists())
        probe.more_steps(12)
        # At a random moment of the cycle of saving.
        moments = iter(range(rng.randrange(80), -1, -1))
        probe.until(lambda: not next(moments))  # noqa: B023
        forager.kill()
        steps = steps_in(state)
        assert steps > saved
        saved = steps
        losses.append(probe.status['steps'] - saved)
    print(f'most pulls that were reported and then lost: {max(losses)}')
    assert max(losses) <= MOST_LOST
    pulls = [record for record in read_log(log).records if record['type'] == 'pull']
    assert abs(len(pulls) - saved) <= MOST_LOST * len(losses)

    best.clear()
    robot.send_reading = lambda value: None
    start(state_file=str(state))
    probe.until(lambda: best and probe.status['steps'] == saved)


@pytest.mark.thorough
def test_a_damaged_state_or_one_of_another_sensor_or_map_is_refused_and_kept(probe, robot, start,
                                                                             tmp_path):
    state = tmp_path / 'state'
    forager = start(state_file=str(state))
    probe.more_steps(5)
    assert probe.call('forage/save').success
    assert forager.exit_code(signal.SIGTERM) == 0
    kept, robot.send_reading = state.read_bytes(), lambda _: other.publish(Float32())
    other = probe.create_publisher(Float32, 'dose', 1)
    forager = Process(probe, tmp_path, ['-m', MODULES['forager'], '--ros-args', '-r',
                                        'reward:=dose', '-r', f'__ns:={probe.get_namespace()}',
                                        '-p', f'state_file:={state}'])
    assert (forager.exit_code(), state.read_bytes()) == (1, kept)
    assert "recorded with reward_type 'std_msgs/msg/Float64', not" in forager.output
    robot.show_map(floor(12, 8, (2.5, 0, 2.7, 7), (7, 1, 7.2, 8)))
    for content, words in ((state.read_bytes(), 'another map'),
                           (state.read_bytes()[:-9], 'damaged')):
        state.write_bytes(content)
        forager = start(state_file=str(state))
        assert forager.exit_code() == 1
        assert f'{state} is refused' in forager.output
        assert words in forager.output
        assert state.read_bytes() == content


@pytest.mark.thorough
def test_a_disk_that_fills_in_mid_line_stops_nothing_and_is_caught_up_on(probe, robot, start,
                                                                         tmp_path):
    log = tmp_path / 'log'
    # Its own output is a file too, so the log is made the larger one.
    log.write_text('{"type": "start", "format": "forage_bandit log"' + '\n' * 200_000)
    forager = start(log_file=str(log))
    probe.more_steps(20)
    for room in (70, 900):
        resource.prlimit(forager.popen.pid, resource.RLIMIT_FSIZE,
                         (log.stat().st_size + room, resource.RLIM_INFINITY))
        probe.until_says('File too large')
        probe.more_steps(25)
    resource.prlimit(forager.popen.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    probe.until(lambda: 'File too large' not in probe.status['detail'])
    assert forager.exit_code(signal.SIGINT) == 0
    run = read_log(log)
    stamps = [record['stamp'] for record in run.records if record['type'] == 'pull']
    assert len(stamps) == len(set(stamps)) == run.records[-2]['steps']


def test_a_reset_before_the_first_map_empties_the_state_file(probe, start, tmp_path):
    state = shutil.copy(ROOT / 'test/storage/state_v1.npz', tmp_path / 'state')
    forager = start(state_file=str(state))
    probe.until(lambda: probe.status['steps'] == 120)
    assert probe.call('forage/reset').success
    probe.until(lambda: steps_in(state) == 0)
    assert forager.exit_code(signal.SIGINT) == 0
    assert steps_in(state) == 0


def test_a_second_forager_cannot_have_the_same_state_file(probe, new_probe, start, tmp_path):
    start(state_file=str(tmp_path / 'state'))
    probe.until_state('waiting')
    second = start(beside=new_probe(), state_file=str(tmp_path / 'state'))
    assert second.exit_code() == 1
    assert 'in use by another forager' in second.output
