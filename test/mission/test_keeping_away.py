"""`avoid_above` and `max_exposure`: the robot keeps off harmful floor, and counts its dose."""

import math

import pytest
from support import seeds
from support.floors import floor
from support.sensing import Sensing, bump
from support.sources import DRUM, counts, finished
from support.team import Member, Team
from support.verdicts import reloaded

from forage_bandit._mission.driving.closed_floor import ClosedFloor
from forage_bandit._mission.events import Goal, Pose, State


@pytest.mark.parametrize('source_kind', ['radiation', ''])
@pytest.mark.parametrize('seed', seeds(3))
def test_it_keeps_off_floor_that_reads_too_high(source_kind, seed):
    trial = Sensing(counts(DRUM), seed, floor(10, 6), source_kind=source_kind, avoid_above=60)
    nearest = math.inf
    for _ in range(200):
        trial.run(0.5)
        nearest = min(nearest, math.dist(trial.robot.pose.point, DRUM[:2]))
    # The limit is passed at 2.6 m. With no physics to foretell that, it must be met.
    assert nearest > (1.6 if source_kind else 1.3)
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


def beam(at):
    return 500 * (at[0] > 9)


def meet_the_beam(trial):
    trial.run(1)
    trial.mission.hint(10.5, 1.5)
    trial.until(lambda: trial.robot.pose.x > 9)
    trial.until(lambda: trial.robot.pose.x < 9)
    trial.run(5)


def fading(trial, at):
    return trial.noisy(beam(at) + 30 * bump(at, (2.5, 1.5)) ** 2 * (trial.time < 120))


def carry(trial):
    trial.robot.pose = Pose(1.5, 1.5) if trial.robot.pose.x > 5 else Pose(7.5, 1.5)


@pytest.mark.thorough
@pytest.mark.parametrize(('then', 'settings'), [
    (lambda trial: trial.until(lambda: 'outdated' in trial.noted()), {'valid_range': (-5, 100)}),
    (carry, {}),
    (lambda trial: trial.mission.restart(), {'valid_range': (-5, 100)}),
    (lambda trial: trial.mission.restart(), {'valid_range': (-5, 100), 'threshold': 200}),
    (lambda trial: trial.restart(), {'valid_range': (-5, 100)}),
    (lambda trial: None, {'settle_time': 30})],
    ids=['a peak fades', 'the pose jumps', 'restart', 'new round', 'reload', 'no pull was taken'])
def test_a_hazard_is_not_forgotten(then, settings):
    trial = Sensing(fading, grid=floor(12, 3), avoid_above=50, end_action='stay', **settings)
    meet_the_beam(trial)
    place = max(goal.pose.point for goal in trial.of(Goal) if goal.pose.x < 10)
    then(trial)
    trial.run(15)
    trial.mission.hint(*place)
    assert place[0] > 9
    assert all(math.dist(goal.pose.point, place) > 0.5 for goal in trial.of(Goal, trial.run(30)))


def test_a_mates_hazard_outlives_the_teams_new_round():
    crew = Team([Member(lambda t, at: t.noisy(beam(at)), index, floor(12, 1.9), avoid_above=50,
                        threshold=900, autostart=not index) for index in range(2)])
    crew.until(lambda: crew.members[0].state is State.FINISHED)
    crew.members[0].mission.pause()
    crew.members[1].mission.restart()
    crew.until(lambda: crew.members[1].state is State.FINISHED)
    assert max(goal.pose.x for goal in crew.members[1].of(Goal)) < 9


def test_floor_opens_again_once_that_very_place_has_read_low():
    trial = Sensing(lambda t, at: t.noisy(beam(at)), grid=floor(12, 1), start=(7.5, 0.5),
                    avoid_above=50)
    trial.until(lambda: trial.status['areas'].get('avoided'))
    trial.run(10)
    trial.read = lambda t, _: t.noisy(0)
    trial.run(30)
    assert trial.status['areas']['avoided']
    trial.person_sends((11.5, 0.5))
    trial.until(lambda: not trial.person_driving)
    assert not trial.status['areas']['avoided']


def test_a_robot_that_has_ended_leaves_floor_that_rises():
    trial = Sensing(lambda t, at: t.noisy(500 if t.time > 60 and at[0] > 4 else at[0]),
                    grid=floor(6, 2), avoid_above=50, max_duration=30)
    trial.run(60)
    assert (trial.state, trial.robot.pose.x > 4) == (State.FINISHED, True)
    trial.until(lambda: trial.robot.pose.x < 4, seconds=20)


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
    for _ in range(60):
        crew.run(1)
        assert all(math.dist(member.robot.pose.point, DRUM[:2]) > 1.5 for member in crew.members)
    for member in crew.members:
        assert member.status['areas']['avoided'] > 5


def test_the_floor_is_closed_by_a_mates_readings_as_they_are_calibrated_now():
    """No status shows so small a lapse, so the kept forecast is compared with a new one."""
    def rise(gain):
        return lambda trial, at: gain * trial.noisy(10 * bump(at))

    crew = Team([Member(rise(gain), index, floor(10, 6), avoid_above=100)
                 for index, gain in enumerate((1, 1.5))])
    mission = crew.members[0].mission
    for _ in range(160):
        crew.run(0.5)
        now = mission._knowledge.now
        kept, new = mission._pilot._closed_floor, ClosedFloor(mission._search)
        assert kept.expected(now) == pytest.approx(new.expected(now))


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
