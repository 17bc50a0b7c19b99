import random
import signal

import pytest

pytest.importorskip('rclpy')

from geometry_msgs.msg import PoseStamped
from support.floors import floor

from forage_bandit._storage.run_log import read_log
from forage_bandit._storage.state_file import load_state

SUBJECT = {'reward_type': 'std_msgs/msg/Float64', 'reward_field': 'data', 'minimize': False,
           'policy': 'graphical_block_ucl'}
MOST_LOST = 30  # pulls: three seconds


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
        steps = load_state(state, SUBJECT).progress.steps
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


def test_a_damaged_state_or_one_of_another_map_is_refused_and_kept(probe, robot, start, tmp_path):
    state = tmp_path / 'state'
    forager = start(state_file=str(state))
    probe.more_steps(5)
    assert probe.call('forage/save').success
    assert forager.exit_code(signal.SIGTERM) == 0
    robot.show_map(floor(12, 8, (2.5, 0, 2.7, 7), (7, 1, 7.2, 8)))
    for content, words in ((state.read_bytes(), 'another map'),
                           (state.read_bytes()[:-9], 'damaged')):
        state.write_bytes(content)
        forager = start(state_file=str(state))
        assert forager.exit_code() == 1
        assert f'{state} is refused' in forager.output
        assert words in forager.output
        assert state.read_bytes() == content


def test_a_full_disk_is_reported_and_the_mission_goes_on(probe, robot, start):
    start(log_file='/dev/full')
    probe.until_says('No space left on device')
    probe.more_steps(10)
