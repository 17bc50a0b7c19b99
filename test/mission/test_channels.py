"""Several sensors on one drive."""

import math

import numpy as np
import pytest
from support.faults import PEAK
from support.floors import floor, two_rooms
from support.logs import Logged
from support.sensing import Sensing, bump
from support.team import Member
from support.verdicts import reloaded

from forage_bandit import Mission
from forage_bandit._mission.events import Fault, State

VENT = 2.0, 4.5
CO2 = {'co2': {'sensor_unit': 'ppm', 'threshold': 900}}


def co2(at):
    return 420 + 600 * bump(at, VENT)


def with_co2(first=bump, second=lambda trial, at: trial.rng.normal(co2(at), 20)):
    def read(trial, at):
        if (value := second(trial, at)) is not None:
            trial.mission.on_reading(value, trial.time, channel='co2')
        return trial.noisy(first(at))
    return read


def error(mission, channel='co2', truth=co2):
    return np.array([abs(value - truth((x, y))) for x, y, value, _ in mission.estimates(channel)])


def test_a_channel_that_rides_along_changes_no_goal_and_is_named_over_its_limit(tmp_path):
    def read(trial, at):
        trial.mission.on_reading(co2(at), trial.time, channel='co2')
        return trial.noisy(0)

    alone = Sensing(lambda trial, at: trial.noisy(0), threshold=0.5)
    logged = Logged(trial := Sensing(read, threshold=0.5, channels=CO2), tmp_path / 'log.jsonl')
    for each in (alone, trial):
        each.until_in(State.FINISHED)
    assert (trial.time, trial.robot.pose) == (alone.time, alone.robot.pose)
    status = trial.status
    assert status['verdict'] == 'incomplete' and status['channels']['co2']['readings'] > 50
    assert status['summary'].startswith('co2 read 10')
    assert 'above its limit of 900 ppm' in status['summary']
    assert reloaded(trial)['summary'] == status['summary']
    assert np.median(error(trial.mission)) < 20
    logged.close()


@pytest.mark.thorough
def test_a_channel_with_an_accuracy_steers_though_the_first_has_none():
    trial = Sensing(with_co2(), channels={'co2': {'map_accuracy': 30}})
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'mapped' and 'for co2' in trial.status['summary']
    assert np.mean(error(trial.mission) <= 30) >= 0.93


@pytest.mark.thorough
@pytest.mark.parametrize(('second', 'words'), [
    (lambda trial, at: None, 'nothing has been read for co2'),
    (lambda trial, at: 400.0, 'never varied for co2'),
    (lambda trial, at: trial.rng.normal(co2(at), 20) if trial.time < 10 else None, 'unchecked')],
    ids=['silent', 'dead', 'dying'])
def test_a_steering_channel_that_fails_prevents_mapped_and_the_mission_still_ends(second, words):
    trial = Sensing(with_co2(second=second), map_accuracy=0.2,
                    channels={'co2': {'map_accuracy': 40}})
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'incomplete' and words in trial.status['summary']


@pytest.mark.thorough
def test_each_channel_has_its_own_lag():
    def mean_error(**datasheet):
        shown = co2((1.5, 1.5))

        def slow(trial, at):
            nonlocal shown
            shown += (co2(at) - shown) * (1 - math.exp(-0.5 / 6))
            return shown

        trial = Sensing(with_co2(second=slow), map_accuracy=0.15, channels={'co2': datasheet})
        trial.until_in(State.FINISHED)
        return error(trial.mission).mean()

    assert mean_error(response_time=6) < mean_error() / 2


@pytest.mark.thorough
def test_the_channels_outlast_a_reload_and_end_with_a_reset():
    trial = Sensing(with_co2(), map_accuracy=0.05)
    trial.run(300)
    before = trial.mission.estimates('co2')
    again = Mission.load(trial.mission.save(), map_accuracy=0.05)
    again.on_map(trial.grid)
    again.step(0)
    assert again.estimates('co2') == pytest.approx(before)
    again.reset()
    with pytest.raises(ValueError, match='channel must be one of'):
        again.estimates('co2')


@pytest.mark.thorough
def test_a_scan_gives_a_channel_for_each_address_which_is_weak_where_it_is_not_listed():
    def levels(at):
        return {'aa': -40 - 7 * math.dist(at, (1.5, 4.5)),
                'bb': -40 - 7 * math.dist(at, (14.5, 4.5))}

    class Scanning(Sensing):
        def sense(self):
            heard = {address: round(self.rng.normal(level, 2))
                     for address, level in levels(self.robot.pose.point).items()}
            self.mission.on_scan({address: level for address, level in heard.items()
                                  if level > -90 and self.rng.random() > 0.1}, self.time)

    trial = Scanning(None, grid=floor(16, 9), map_accuracy=8, no_signal=[0])
    trial.until_in(State.FINISHED, seconds=1500)
    assert set(trial.status['channels']) == {'scan/aa', 'scan/bb'}
    x, y, aa, _ = trial.mission.estimates('scan/aa').T
    assert aa[x > 12].max() < -85 and aa[np.hypot(x - 1.5, y - 4.5) < 1.5].min() > -58
    assert trial.status['verdict'] == 'mapped'


def test_the_channels_are_limited_and_one_that_was_declared_is_never_crowded_out():
    trial = Sensing(lambda trial, at: trial.noisy(bump(at)), channels=CO2)
    for _ in range(6):
        trial.mission.on_scan({f'{number}': -60.0 for number in range(100)}, trial.time, 'wifi')
        trial.mission.on_reading(500, trial.time, 'co2')
        trial.run(0.5)
    status = trial.status
    assert len(status['channels']) == 64 and status['channels']['co2']['readings'] > 0
    assert status['dropped']['too_many_channels'] > 0 and 'after the first 64' in status['summary']


@pytest.mark.thorough
def test_the_readings_of_a_channel_move_with_the_map():
    trial = Sensing(with_co2(), map_accuracy=0.15)
    trial.until_in(State.FINISHED)
    trial.believed_pose = trial.robot.pose._replace(x=trial.robot.pose.x + 2)
    trial.show_map(floor(10, 6, (4.9, 0, 5.1, 1), (4.9, 2, 5.1, 4), (4.9, 5, 5.1, 6),
                         origin=(2.0, 0.0)))
    trial.run(15)
    assert 'moved' in trial.noted()
    assert np.median(error(trial.mission, truth=lambda at: co2((at[0] - 2, at[1])))) < 20


def test_a_team_says_at_the_start_that_it_shares_only_the_first():
    member = Member(with_co2(lambda at: bump(at, PEAK)), 0, two_rooms(), channels=CO2)
    assert 'each robot maps co2 only where' in member.of(Fault, member.run(0.5))[0].text


@pytest.mark.parametrize(('parameters', 'words'), [
    ({'channels': 'co2'}, 'a list of names'), ({'channels': ['a b']}, 'a word of letters'),
    ({'channels': ['co2'], 'co2.treshold': 1}, 'is it co2.threshold'),
    ({'channels': ['co2'], 'co2.threshold': 'high'}, 'the channel co2: threshold must be'),
    ({'co2.threshold': 1}, 'unknown parameter co2.threshold'),
    ({'channels': [f'c{number}' for number in range(65)]}, 'at most 64')])
def test_bad_settings_are_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        Mission(**parameters)
