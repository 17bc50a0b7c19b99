"""Random mixes of faults: no goal is unsafe, nothing is lost, and the mission always recovers."""

import cmath
import contextlib
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from support import campaign, failing, seeds
from support.faults import FAULTS, FIELD, FORAGING, START, Trial, redrawn, seen_from, shifted
from support.floors import LOWER_DOOR, UPPER_DOOR, two_rooms
from support.sources import DRUM, holds, seeking
from support.verdicts import reloaded

from forage_bandit._bandits.factory import POLICIES
from forage_bandit._checks import InputError
from forage_bandit._mission.events import Decided, Goal, Pull, State

pytestmark = pytest.mark.filterwarnings('ignore:the reward')


def pytest_generate_tests(metafunc):
    missions = metafunc.config.getoption('missions')
    families = len(failing.FAMILIES)
    cases = {test_sources: seeds(5), test_gas: seeds(3), test_mission: seeds(12, 3),
             test_failing_sensor: seeds(families, 2), test_verdict: seeds(10, 2),
             test_map: seeds(4, 0)}
    metafunc.parametrize('seed', range(missions) if missions else cases[metafunc.function])


@pytest.fixture(autouse=True)
def as_on_a_large_floor(seed, monkeypatch):
    """There a step does its parts in another order, which every third mission takes here too."""
    if seed % 3 == 2:
        monkeypatch.setattr('forage_bandit._mission.mission._LARGE_FLOOR', 0)


def restart(trial, rng):
    trial.restart()


def pause(trial, rng):
    trial.mission.pause()
    assert not trial.of(Goal, trial.run(rng.uniform(1, 20)))
    trial.mission.resume()


def go_home(trial, rng):
    if trial.of(Goal):
        trial.mission.go_home()
        trial.run(rng.uniform(1, 40))
        trial.mission.resume()


def set_time_back(trial, rng):
    trial.time = rng.uniform(0, trial.time)


def take_over(trial, rng):
    trial.person_sends(rng.uniform(1, 4, 2).tolist())


def change_map(trial, rng):
    doors = [door for door in (LOWER_DOOR, UPPER_DOOR) if rng.random() < 0.4]
    grid = shifted(two_rooms(*doors), rng.uniform(-0.05, 0.05))
    seen = seen_from(grid, trial.robot.pose.point, rng.uniform(0.2, 12))
    # The start stays known: a map that shares no free space with a state file is another map.
    trial.show_map(replace(seen, data=np.maximum(seen.data, seen_from(grid, START, 0.8).data)))


def block_unseen(trial, rng):
    x, y = rng.uniform(1, (8, 4))
    trial.robot.set_map(two_rooms((x, y, x + 1, y + 1),
                                  *[LOWER_DOOR, UPPER_DOOR][:rng.integers(3)]))


def misplace(trial, rng):
    """The localiser puts the robot in a wall, off the map or in another room, for a while."""
    x, _, yaw = trial.robot.pose
    trial.believed_pose = [(x, -0.4), (5, 3), (x, 6.4), rng.uniform(-3, 12, 2)][rng.integers(4)]
    trial.believed_pose = (*trial.believed_pose, yaw)
    if rng.random() < 0.5:
        rng.choice([change_map, restart])(trial, rng)
    trial.run(rng.uniform(0.25, 10))
    trial.believed_pose = None


def turn_map(trial, rng):
    """SLAM redraws the map a little turned, and then takes that back."""
    before, turn = trial.grid, cmath.exp(1j * rng.uniform(-0.15, 0.15))
    trial.show_map(redrawn(two_rooms(), lambda at: (at - 5 - 3j) * turn + 5 + 3j))
    trial.run(rng.uniform(0.25, 20))
    assert 'another building' not in trial.status['detail']
    trial.show_map(before)


def mix_faults(trial, rng):
    trial.faults = {fault for fault in FAULTS if rng.random() < 0.15}


MISHAPS = (restart, pause, go_home, set_time_back, take_over, change_map, change_map, block_unseen,
           misplace, misplace, turn_map, mix_faults, mix_faults, mix_faults)


def test_mission(seed):
    rng = np.random.default_rng(seed)
    policy = rng.choice(POLICIES).item() if rng.random() < 0.4 else 'graphical_block_ucl'
    trial = Trial(field=replace(FIELD, seed=seed), seed=seed, policy=policy, retry_after=10,
                  minimize=rng.random() < 0.2, noise_std=rng.choice([0, 0.1]), goal_timeout=10,
                  settle_time=rng.choice([0, 0, 1.5]), sensor_timeout=5,
                  peak_width=3.0 * (seed % 2))
    for mishap in rng.choice(MISHAPS, 14):
        mishap(trial, rng)
        trial.run(rng.uniform(0.25, 30))

    trial.faults = set()
    trial.robot.set_map(two_rooms())
    trial.show_map(two_rooms())
    trial.run(120)
    trial.until_in(*FORAGING, seconds=200)
    pulls = trial.of(Pull, trial.run(60))
    assert len(pulls) >= 10
    assert trial.state is not State.HALTED
    assert trial.status['steps'] == len(trial.of(Pull))
    assert trial.stored()['count'].sum() == sum(pull.count for pull in trial.of(Pull))
    assert not np.isinf(trial.mission.estimates()).any()
    assert {goal.chosen_by for goal in trial.of(Goal)} <= {'ucl', 'odd_reading', 'policy', 'home',
                                                           'silence', 'avoid'}
    decisions = [each.numbers for each in trial.of(Decided)]
    assert json.loads(json.dumps(decisions, allow_nan=False)) or 'ucl' not in policy
    trial.until(lambda: not trial.status['set_aside'])
    trial.run(80)  # a patch that was too small to stop in is no goal for so long
    if policy == 'graphical_block_ucl':
        assert reloaded(trial)['best']['probability'] == pytest.approx(
            trial.status['best']['probability'], abs=0.03)
    # A hint shows that the robot can still be driven anywhere.
    trial.mission.hint(7.5, 1.5)
    trial.until(lambda: trial.at((7.5, 1.5), 0.8), 60)


def test_sources(seed):
    """No fault gives an all-clear beside a source, or leaves a sure answer at a wrong place."""
    rng = np.random.default_rng([seed, 5])
    more = rng.choice([{}, {'least_strength': 150}, {'avoid_above': 150}, {'threshold': 100},
                       {'least_strength': 150, 'avoid_above': 150}, {'most_sources': 1}])
    trial = seeking('drum', DRUM, seed=seed, grid=two_rooms(), retry_after=10, goal_timeout=10,
                    sensor_timeout=5, end_action='stay', **more)
    for mishap in rng.choice(MISHAPS, 5):
        with contextlib.suppress(InputError):  # A mission that has ended refuses to resume.
            mishap(trial, rng)
        trial.run(rng.uniform(0.5, 10))
        assert trial.status['verdict'] != 'clear' or trial.status['patches'] < 45
    trial.faults = set()
    trial.robot.set_map(two_rooms())
    trial.show_map(two_rooms())
    trial.run(15)
    trial.mission.restart()
    trial.until(lambda: any(each['radius'] < 1.5 and math.dist((each['x'], each['y']), DRUM[:2]) < 1
                            for each in trial.status['sources']), seconds=300)
    assert trial.status['verdict'] != 'clear'
    assert np.isfinite(trial.status['exposure'])


def test_gas(seed):
    """Nor does any fault, with the anemometer's among them, leave it sure of a wrong leak."""
    rng, leak = np.random.default_rng([seed, 6]), (7.3, 3.1, 10.0, 0.1)
    trial = seeking(rng.choice(['plume', 'plume_mox']).item(), leak, seed=seed, grid=two_rooms(),
                    retry_after=10, goal_timeout=10, sensor_timeout=5, end_action='stay')
    sound = trial.anemometer

    def spoil_the_wind(trial, rng):
        trial.anemometer = rng.choice([None, lambda *_: complex(math.nan), lambda *_: 1e3j])

    for mishap in rng.choice([*MISHAPS, spoil_the_wind, spoil_the_wind], 5):
        with contextlib.suppress(InputError):
            mishap(trial, rng)
        trial.run(rng.uniform(0.5, 10))
    trial.faults, trial.anemometer = set(), sound
    trial.robot.set_map(two_rooms())
    trial.show_map(two_rooms())
    trial.run(15)
    trial.until(lambda: trial.status['verdict'] == 'found', seconds=600)
    source, = trial.status['sources']
    assert holds(source | {'radius': max(source['radius'], 1.5)}, leak)


def test_failing_sensor(seed):
    """A noisier sensor may hide its failure; benchmarks/failing_sensors.py counts how often."""
    family = failing.FAMILIES[seed % len(failing.FAMILIES)]
    assert failing.sweep(seed, family, most_noise=0.02)['verdict'] != 'clear'


def test_verdict(seed, tmp_path):
    """Sweeps, patrols, growing maps and teams; support/campaign.py has what must hold of them."""
    world = campaign.play(seed, tmp_path)
    assert len(world.history) == 6


def test_map(seed, tmp_path):
    """The same mishaps meet a search for a map."""
    world = campaign.play(seed, tmp_path, map_accuracy=0.3)
    assert len(world.history) == 6
