"""One mission that is given one job after another."""

import pytest
from support.floors import floor
from support.sensing import Sensing

from forage_bandit._mission.events import State
from forage_bandit._mission.jobs import change_job


def next_job(trial, **job):
    change_job(trial.mission, trial.settings.job(**job))
    trial.mission.restart()


@pytest.mark.parametrize('threshold', [0.5, 0.6])
def test_the_next_job_does_not_vouch_for_a_sensor_that_is_stuck(threshold):
    trial = Sensing(lambda t, at: 0.137 if t.time > 25 else t.noisy(0), grid=floor(10, 6),
                    threshold=0.5)
    trial.until_in(State.HALTED)
    next_job(trial, threshold=threshold)
    trial.run(5)
    trial.until_in(State.HALTED, State.FINISHED)
    assert trial.status['verdict'] == 'incomplete'


@pytest.mark.parametrize('job', [{}, {'threshold': 0.5}])
def test_the_next_job_waits_for_a_low_battery(job):
    trial = Sensing(lambda t, at: t.noisy(0))
    trial.run(15)
    trial.mission.on_battery(0.05, False)
    trial.run(1)
    next_job(trial, **job)
    trial.until_in(State.CHARGING, seconds=40)
    assert trial.status['steps'] < 3
