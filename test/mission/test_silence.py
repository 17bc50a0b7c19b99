"""A sensor that falls silent: the robot goes back to where it was heard, and learns the place."""

import math

import pytest
from support import seeds
from support.faults import FORAGING
from support.floors import floor
from support.sensing import Sensing, bump
from support.sources import finished
from support.verdicts import reloaded

from forage_bandit._mission.events import BestSpot, Goal, State

DRUM = 7.6, 4.2


class Muted(Sensing):
    """Its sensor gives None for silence. `trail` has the robot's place at every step."""

    def __init__(self, *args, **settings):
        super().__init__(*args, **settings)
        self.trail = []

    def sense(self):
        self.trail.append(self.robot.pose.point)
        if (value := self.read(self, self.robot.pose.point)) is not None:
            self.mission.on_reading(value, self.time)


def dose_rate(at):
    return 5 + 2000 / (math.dist(at, DRUM) ** 2 + 0.25)


def counter(swamped):
    return lambda t, at: swamped if dose_rate(at) > 2000 else float(t.rng.poisson(dose_rate(at)))


def radio(trial, at):
    return None if at[0] > 6 else trial.rng.normal(-40 - 3 * at[0], 2)


def in_a_dead_zone(seed=0, **settings):
    return Muted(radio, seed, floor(14, 3), minimize=True, threshold=-70, **settings)


def seconds_beyond(trial, x, since=0):
    return trial.tick * sum(at[0] > x for at in trial.trail[since:])


@pytest.mark.parametrize('swamped', [None, math.nan])
@pytest.mark.parametrize('seed', seeds(3))
def test_it_leaves_a_field_that_swamps_its_counter(swamped, seed):
    trial = Muted(counter(swamped), seed, floor(10, 6), max_exposure=50_000)
    trial.until(lambda: trial.status['detail'] == 'max_exposure reached')
    trial.until_in(State.FINISHED)
    assert trial.at((1.5, 1.5))
    dose = trial.tick * sum(map(dose_rate, trial.trail))
    assert trial.status['exposure'] > 0.6 * dose
    assert dose < 100_000


def test_the_rim_of_a_swamped_place_is_not_called_the_peak():
    trial = Muted(counter(None), grid=floor(10, 6))
    trial.run(200)
    assert 'silent' in trial.noted()
    assert trial.status['verdict'] == 'incomplete'
    assert 'the sensor falls silent at' in trial.status['summary']
    assert trial.of(BestSpot)[-1].probability <= 0.5


def test_a_silence_where_the_field_has_faded_does_not_hide_the_peak():
    trial = Muted(lambda t, at: None if at[0] > 10 else t.rng.normal(-40 - 3 * at[0], 1),
                  grid=floor(14, 3), start=(9.5, 1.5), confidence=0.9)
    trial.run(4)
    trial.mission.hint(12.5, 1.5)
    status = finished(trial)
    assert 'silent' in trial.noted()
    assert (status['verdict'], status['best']['x'] < 1.5) == ('found', True)


@pytest.mark.parametrize('seed', seeds(3))
def test_a_dead_zone_is_left_and_is_a_low_spot(seed):
    trial = in_a_dead_zone(seed)
    status = finished(trial)
    assert 0 < seconds_beyond(trial, 6) < 40
    assert trial.robot.pose.x < 6
    assert 'silence' in {goal.chosen_by for goal in trial.of(Goal)}
    assert (status['verdict'], status['areas']['avoided'] > 10) == ('found', True)
    assert [(spot['x'] > 6, spot['bound']) for spot in status['hotspots']] == [(True, 'no_signal')]
    assert 'the sensor falls silent at' in status['summary']
    assert reloaded(trial)['summary'] == status['summary']


def test_a_new_search_tries_the_silent_place_again():
    trial = in_a_dead_zone()
    finished(trial)
    trial.read = lambda t, _: t.rng.normal(-40, 2)
    trial.mission.restart()
    trial.run(2)
    assert finished(trial)['verdict'] == 'clear'


def test_a_sensor_that_has_died_halts_the_robot_where_it_was_last_heard():
    trial = Muted(lambda t, at: None if t.time > 10 else t.noisy(0), grid=floor(14, 1.9),
                  threshold=0.5)
    trial.run(10)
    heard_at = trial.robot.pose.point
    trial.run(40)
    assert (trial.state, trial.at(heard_at, 0.8)) == (State.HALTED, True)
    trial.read = lambda t, _: t.noisy(0)
    assert finished(trial)['verdict'] == 'clear'


def test_exposure_goes_on_at_the_last_reading():
    trial = Muted(lambda t, _: None if t.time > 10 else t.noisy(7.0))
    trial.run(100)
    assert trial.status['exposure'] == pytest.approx(700, rel=0.05)


@pytest.mark.thorough
@pytest.mark.parametrize('settings', [{}, {'max_exposure': 1e6}], ids=['plain', 'harmful'])
@pytest.mark.parametrize('heard', [
    lambda time: not 10 < time < 14, lambda time: not 10 < time < 17,
    lambda time: time % 20 < 16, lambda time: time % 8 < 4, lambda time: time % 5 == 0],
    ids=['4 s once', '7 s once', '4 s in 20', '4 s in 8', 'one in 5 s'])
def test_a_driver_that_drops_out_shuts_no_corridor(heard, settings):
    trial = Muted(lambda t, _: t.noisy(0) if heard(t.time) else None, grid=floor(14, 1.9),
                  threshold=0.5, **settings)
    status = finished(trial)
    assert (status['verdict'], status['areas']['avoided']) == ('clear', 0)


@pytest.mark.parametrize(('period', 'gap'), [(20, 4), (40, 8)])
@pytest.mark.parametrize('seed', seeds(3))
def test_a_driver_that_drops_out_hides_no_peak(period, gap, seed):
    trial = Muted(lambda t, at: t.noisy(bump(at)) if t.time % period < period - gap else None, seed,
                  confidence=0.9)
    status = finished(trial)
    assert (status['verdict'], status['areas']['avoided']) == ('found', 0)


def test_it_does_not_retrace_a_way_that_a_person_has_driven():
    trial = Muted(lambda t, at: None if at[0] > 6 else t.noisy(bump(at, (1, 1))), grid=floor(10, 3))
    trial.until_in(*FORAGING)
    trial.run(5)
    trial.person_sends((8.5, 1.5))
    trial.until(lambda: not trial.person_driving)
    trial.run(60)
    assert 'silence' not in {goal.chosen_by for goal in trial.of(Goal)}
    assert trial.state is State.HALTED
