"""`avoid_above` and `max_exposure`: the robot keeps off harmful floor, and counts its dose."""

import math

import pytest
from support import seeds
from support.floors import floor
from support.sensing import Sensing
from support.sources import DRUM, counts, finished
from support.team import Member, Team
from support.verdicts import reloaded

from forage_bandit._mission.events import Goal, State


@pytest.mark.parametrize('source_kind', ['radiation', ''])
@pytest.mark.parametrize('seed', seeds(6))
def test_it_keeps_off_floor_that_reads_too_high(source_kind, seed):
    trial = Sensing(counts(DRUM), seed, floor(10, 6), source_kind=source_kind, avoid_above=60)
    nearest = math.inf
    for _ in range(200):
        trial.run(0.5)
        nearest = min(nearest, math.dist(trial.robot.pose.point, DRUM[:2]))
    # The limit is passed at 2.6 m. With no physics to foretell that, it must be met.
    assert nearest > (1.9 if source_kind else 1.3)
    assert trial.status['areas']['avoided'] > 5
    assert 'beyond avoid_above' in trial.status['summary']
    if source_kind:
        source, = trial.status['sources']
        assert math.dist((source['x'], source['y']), DRUM[:2]) < 1


@pytest.mark.parametrize(('beam', 'valid_range'), [(500, ()), (500, (0, 100)), (math.inf, ())])
def test_it_backs_out_of_a_beam_that_it_could_not_foresee(beam, valid_range):
    trial = Sensing(lambda t, at: t.noisy(beam if at[0] > 6 else 10 + at[0]), grid=floor(10, 3),
                    avoid_above=50, valid_range=valid_range)
    trial.until(lambda: trial.robot.pose.x > 6)
    trial.until(lambda: trial.robot.pose.x < 6, seconds=12)
    assert 'avoid' in {goal.chosen_by for goal in trial.of(Goal)}
    for _ in range(120):
        trial.run(0.5)
        assert trial.robot.pose.x < 7.6
    assert trial.robot.pose.x < 6


def test_it_leaves_floor_that_has_risen_since_it_was_read():
    trial = Sensing(lambda t, at: t.noisy(500 if t.time > 60 and at[0] > 4 else at[0]),
                    grid=floor(6, 2), avoid_above=50)
    trial.run(60)
    assert trial.robot.pose.x > 4
    trial.until(lambda: trial.robot.pose.x < 4, seconds=8)


def test_it_does_not_go_home_into_the_radiation():
    trial = Sensing(counts((1.5, 1.5, 200.0, 0.5)), grid=floor(10, 3), avoid_above=60,
                    max_exposure=5000)
    trial.until(lambda: trial.status['detail'] == 'max_exposure reached')
    trial.until_in(State.FINISHED)
    assert 3 < trial.robot.pose.x < 5


def test_a_mission_that_ends_on_high_floor_still_backs_out():
    trial = Sensing(lambda t, at: t.noisy(500 if at[0] > 4 else 10 + at[0]), grid=floor(8, 2),
                    avoid_above=50, end_action='stay')
    trial.until(lambda: trial.status['chosen_by'] == 'avoid')
    trial.mission.configure(max_steps=1)
    trial.until_in(State.FINISHED)
    assert trial.robot.pose.x < 4


def test_a_team_whose_best_spot_is_closed_stays_outside():
    crew = Team([Member(counts(DRUM), index, floor(10, 6), avoid_above=60) for index in range(2)])
    crew.run(60)
    for member in crew.members:
        assert not any(math.dist(goal.pose.point, DRUM[:2]) < 1 for goal in member.of(Goal))
        assert member.status['areas']['avoided'] > 5


def test_floor_that_is_avoided_prevents_an_all_clear():
    status = finished(Sensing(counts(DRUM), grid=floor(10, 6), avoid_above=60, threshold=5000))
    assert (status['verdict'], 'beyond avoid_above' in status['summary']) == ('incomplete', True)


def test_exposure_is_the_reading_summed_over_time_and_outlives_a_restart():
    trial = Sensing(lambda t, _: t.noisy(7.0))
    trial.run(20)
    trial.mission.pause()
    trial.run(10)
    assert trial.status['exposure'] == pytest.approx(7 * 29.5, rel=0.01)
    assert reloaded(trial)['exposure'] == trial.status['exposure']


@pytest.mark.parametrize('earlier', [{}, {'max_steps': 40}], ids=['searching', 'after its end'])
def test_max_exposure_sends_it_home(earlier):
    trial = Sensing(counts(DRUM), grid=floor(10, 6), max_exposure=20_000, **earlier)
    trial.until(lambda: trial.status['detail'] == 'max_exposure reached')
    trial.until_in(State.FINISHED)
    assert trial.at((1.5, 1.5))
    with pytest.raises(ValueError, match='max_exposure reached'):
        trial.mission.resume()
