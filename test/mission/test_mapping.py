"""A map of the whole field: its accuracy is true, whatever happens on the way."""

import math

import numpy as np
import pytest
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms
from support.logs import Logged
from support.sensing import Sensing, bump
from support.team import Member, Team
from support.verdicts import reloaded

from forage_bandit import Mission
from forage_bandit._mission.events import Goal, Pull, State
from forage_bandit._sim.lidar import Lidar


def hill(trial, at):
    return trial.noisy(bump(at))


def mapping(read=hill, seed=0, grid=None, **settings):
    return Sensing(read, seed, grid, **{'map_accuracy': 0.15} | settings)


def errors(mission, truth=bump):
    """Each patch's error, and its standard deviation."""
    x, y, values, deviations = mission.estimates().T
    return abs(values - [truth(at) for at in zip(x, y, strict=True)]), deviations


@pytest.mark.thorough
@pytest.mark.parametrize('seed', range(3))
def test_it_ends_mapped_and_is_as_accurate_as_it_says(seed, tmp_path):
    logged = Logged(trial := mapping(seed=seed), tmp_path / 'log.jsonl')
    trial.until_in(State.FINISHED)
    trial.run(20)
    status = trial.status
    assert (status['verdict'], reloaded(trial)['verdict']) == ('mapped', 'mapped')
    assert status['summary'].startswith('95% of the floor is mapped to within 0.')
    assert np.mean(errors(trial.mission)[0] <= 0.15) >= 0.95
    assert status['maps'][0]['accuracy'] <= 0.15 and status['cleared'] >= 0.95
    assert 'map' in {goal.chosen_by for goal in trial.of(Goal)}
    logged.close()


def test_with_too_little_time_it_says_what_it_reached():
    trial = mapping(grid=floor(16, 9), map_accuracy=0.02, max_duration=90)
    trial.until_in(State.FINISHED)
    trial.run(20)
    status = trial.status
    assert status['verdict'] == 'incomplete' and 'and 95% to within about' in status['summary']
    assert np.mean(errors(trial.mission)[0] <= status['maps'][0]['accuracy']) >= 0.9
    assert status['duration'] == pytest.approx(90, abs=2)


def half_hilly(trial, at):
    x, y = at
    return trial.rng.normal(math.sin(1.2 * x) * math.sin(1.2 * y) * (x > 8), 0.05)


@pytest.mark.thorough
def test_small_hills_are_not_taken_for_a_rough_field():
    trial = mapping(half_hilly, 1, floor(16, 9), map_accuracy=0.3)
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'mapped'


@pytest.mark.thorough
def test_it_reads_most_where_it_has_found_the_field_rough():
    rough = []
    for seed in range(2):
        trial = mapping(lambda trial, at: half_hilly(trial, (16 - at[0], at[1])), seed,
                        floor(16, 9), map_accuracy=0.05, max_duration=280)
        trial.until_in(State.FINISHED)
        rough += [pull.point[0] < 8 for pull in trial.of(Pull)]
    assert np.mean(rough) > 0.58


@pytest.mark.thorough
def test_counts_over_decades_have_honest_intervals_that_are_never_negative(tmp_path):
    def rate(at):
        return 0.3 + 400 / (1 + math.dist(at, (8.2, 4.4)) ** 2) ** 2

    trial = mapping(lambda trial, at: float(trial.rng.poisson(rate(at))), map_accuracy=1.5,
                    map_relative_accuracy=0.4)
    trial.until_in(State.FINISHED)
    gaps, deviations = errors(trial.mission, rate)
    assert np.mean(gaps <= 1.96 * deviations) >= 0.85
    knowledge = trial.mission._knowledge
    assert knowledge.atlas.fresh(knowledge.now.patches).lows.min() >= 0
    assert 'or ' in trial.status['summary'] and '% of the reading' in trial.status['summary']


@pytest.mark.thorough
@pytest.mark.parametrize(('scale', 'offset'), [(1e-9, 0), (1e12, 0), (-3, 101325)])
def test_the_map_is_the_same_in_any_unit(scale, offset):
    def estimates(scale, offset):
        mission = Mission(policy='ucb')
        mission.on_map(two_rooms())
        rng = np.random.default_rng(0)
        for step in range(160):
            at = 0.6 + abs(step % 36 - 17.5) / 2, 0.6 + step / 34
            mission.on_pose(*at, 0, step)
            mission.on_reading(offset + scale * rng.normal(bump(at), 0.05), step)
            mission.step(step)
        return (mission.estimates()[:, 2:] - (offset, 0)) / (scale, abs(scale))

    assert estimates(scale, offset) == pytest.approx(estimates(1, 0), abs=0.02)


def test_a_wall_parts_two_rooms_that_differ():
    def light(at):
        return 1.0 * (at[0] > 5)

    trial = mapping(lambda trial, at: trial.noisy(light(at)), grid=two_rooms(UPPER_DOOR),
                    map_accuracy=0.3)
    trial.until_in(State.FINISHED)
    assert np.mean(errors(trial.mission, light)[0] <= 0.3) >= 0.93


@pytest.mark.thorough
def test_a_limit_gives_the_share_of_the_floor_beyond_it_and_names_the_reading():
    trial = mapping(threshold=0.5, sensor_unit='ppm')
    trial.until_in(State.FINISHED)
    trial.run(20)
    status = trial.status
    truth = np.mean([bump(at) > 0.5 for at in trial.mission.estimates()[:, :2]])
    assert status['verdict'] == 'mapped'
    assert status['maps'][0]['beyond'] == pytest.approx(truth, abs=0.06)
    assert 'of the floor is above 0.5 ppm' in status['summary']
    assert 'which is above its limit of 0.5 ppm' in status['summary']


@pytest.mark.thorough
@pytest.mark.parametrize('read', [
    lambda trial, at: 7.0, lambda trial, at: hill(trial, at) + trial.time / 100],
    ids=['dead', 'drifting'])
def test_a_failing_sensor_maps_nothing(read):
    trial = mapping(read, grid=floor(6, 4), map_accuracy=0.5)
    trial.until_in(State.FINISHED, State.HALTED, seconds=2400)  # It may give up on every patch.
    assert trial.status['verdict'] == 'incomplete' and 'sensor' in trial.status['summary']


@pytest.mark.thorough
def test_an_accuracy_that_the_sensor_cannot_give_ends_incomplete():
    trial = mapping(grid=floor(3, 3), map_accuracy=0.001)
    trial.until_in(State.FINISHED, seconds=900)
    assert trial.status['verdict'] == 'incomplete' and trial.status['areas']['undecided'] > 0


@pytest.mark.thorough
def test_a_room_that_the_robot_cannot_enter_prevents_mapped():
    trial = mapping(retry_after=5, goal_timeout=5)
    trial.robot.set_map(two_rooms(LOWER_DOOR, UPPER_DOOR))
    trial.until_in(State.FINISHED, seconds=900)
    assert trial.status['verdict'] == 'incomplete' and 'set aside' in trial.status['summary']


@pytest.mark.thorough
def test_it_goes_on_after_a_reload_and_a_charge_and_begins_anew_at_a_restart():
    trial = mapping()
    trial.run(30)
    trial.restart()
    trial.mission.on_battery(0.05, False)
    trial.until_in(State.CHARGING)
    trial.mission.on_battery(1.0, False)
    trial.mission.resume()
    trial.until(lambda: trial.status['verdict'] == 'mapped')
    trial.mission.restart()
    assert trial.status['verdict'] == 'incomplete'
    trial.until(lambda: trial.status['verdict'] == 'mapped')
    assert trial.status['duration'] > 30 and trial.status['changes'] == []


def test_it_maps_a_building_that_it_explores():
    class Exploring(Sensing):
        def look(self):
            self.lidar.scan(self.robot.pose.point)
            if self.time % 2 == 0.5 and (seen := self.lidar.new_map()):
                self.mission.on_map(seen)

    trial = Exploring(hill, map_accuracy=0.15, explore=True)
    trial.lidar = Lidar(trial.grid, 4.0)
    trial.start()
    trial.until(lambda: trial.status['verdict'] == 'mapped')
    assert trial.status['patches'] >= 58 and np.mean(errors(trial.mission)[0] <= 0.15) >= 0.95


@pytest.mark.thorough
def test_a_team_shares_the_floor():
    def seconds(size):
        team = Team(Member(hill, index, map_accuracy=0.15) for index in range(size))
        team.until(lambda: all(each.status['verdict'] == 'mapped' for each in team.members))
        assert np.mean(errors(team.members[0].mission)[0] <= 0.15) >= 0.95
        return team.members[0].time

    assert seconds(3) < 0.6 * seconds(1)


@pytest.mark.parametrize(('settings', 'words'), [
    ({'map_accuracy': 1, 'policy': 'ucb'}, 'map_accuracy needs the default policy'),
    ({'map_accuracy': 1, 'source_kind': 'radio'}, 'cannot be used with source_kind'),
    ({'map_accuracy': -1}, 'map_accuracy must be'),
    ({'map_relative_accuracy': 30}, 'between 0 and 1')])
def test_bad_settings_are_named(settings, words):
    with pytest.raises(ValueError, match=words):
        Mission(**settings)
