"""What chooses the goals, and what the probability depends on."""

import math
from collections import Counter

import pytest
import yaml
from support import ROOT, seeds
from support.faults import PEAK
from support.floors import floor, two_rooms
from support.paper import checked_blocks
from support.sensing import Sensing, bump
from support.verdicts import leaks, reloaded, sweeping

from forage_bandit import Mission, build_patches
from forage_bandit._mission.events import Decided, Goal, Pull, Route, State
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._sim.lidar import Lidar
from forage_bandit._storage.run_log import event_record

SENSORS = {
    'gaussian': (lambda t, at: t.rng.normal(bump(at), 0.25), {}),
    'counts': (lambda t, at: t.rng.poisson(0.5 + 90 / (0.6 + math.dist(at, PEAK) ** 2)), {}),
    'radio': (lambda t, at: (dbm := round(t.rng.normal(-55 - 5 * math.dist(at, PEAK), 2))) * (
        dbm > -85), {'no_signal': [0]})}


def metres_by_reason(trial, seconds):
    metres = Counter()
    for _ in range(2 * seconds):
        at, reason = trial.robot.pose.point, trial.status['chosen_by']
        trial.run(0.5)
        metres[reason] += math.dist(at, trial.robot.pose.point)
    return metres


@pytest.mark.parametrize('seed', seeds(3))
@pytest.mark.parametrize('sensor', SENSORS)
def test_the_probability_is_the_same_after_a_reload_elsewhere_with_another_confidence(sensor, seed):
    read, datasheet = SENSORS[sensor]
    trial = Sensing(read, seed, **datasheet)
    for _ in range(12):
        trial.run(13)
        moved = Mission.load(trial.mission.save(), **datasheet, confidence=0.99)
        moved.on_map(trial.grid)
        moved.on_pose(1.5, 4.5, 0, 0)
        moved.step(0)
        for other in (reloaded(trial), moved.status()):
            assert (other['best'] or {}) == pytest.approx(trial.status['best'] or {}, abs=0.03)


def test_in_a_plain_mission_the_policy_chooses_contenders_and_shows_its_numbers():
    trial = Sensing(SENSORS['gaussian'][0], grid=floor(16, 9))
    metres = metres_by_reason(trial, 200)
    assert metres['ucl'] > 0.9 * metres.total()
    decisions = [event_record(event) for event in trial.of(Decided)]
    assert [each['block'] for each in decisions] == list(range(1, len(decisions) + 1))
    assert len(decisions) > 50
    assert all(each['goal']['limit'] >= each['best']['limit'] >= each['best']['estimate']
               for each in decisions[1:])
    assert {'type': 'decision', **trial.status['decision']} == decisions[-1]


@pytest.mark.thorough
def test_the_status_and_each_goal_name_their_reason():
    trial = sweeping(leaks(PEAK), explore=True)
    trial.lidar = Lidar(two_rooms(), 3)
    trial.start()
    trial.run(5)
    trial.mission.hint(1.5, 2.5)
    trial.run(0.5)
    assert trial.status['chosen_by'] == 'hint'
    trial.until_in(State.FINISHED)
    assert trial.status['chosen_by'] is None
    assert {goal.chosen_by for goal in trial.of(Goal)} >= {'hint', 'sweep', 'frontier',
                                                           'follow_up'}


def test_the_papers_parameter_file_gives_the_papers_choices():
    given = yaml.safe_load((ROOT / 'config/paper.yaml').read_text())['/**']['ros__parameters']
    grid = floor(6, 4)
    trial = Sensing(lambda t, at: t.rng.normal(bump(at, (5, 3)), 0.3), grid=grid,
                    **MissionSettings.pick(given) | {'noise_std': 0.3})
    records = [event_record(event) for event in trial.run(900)
               if isinstance(event, Goal | Pull | Route)]
    assert checked_blocks(records, build_patches(grid, patch_size=2.0)._cells.waypoints, 0.3) > 40


@pytest.mark.parametrize(('settings', 'words'), [
    ({'ties': 'nearest'}, 'unknown option ties'), ({'leave_early': 1}, 'true or false'),
    ({'policy': 'ucb', 'exponent': 2}, 'unknown option exponent'),
    ({'transit_rewards': False, 'threshold': 1}, 'needs the default policy')])
def test_an_option_that_the_policy_cannot_use_is_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Mission(**settings)
