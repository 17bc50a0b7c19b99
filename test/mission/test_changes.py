"""What has changed since the round before, and the alarms that this raises."""

import pytest
from support.logs import Logged
from support.sensing import Sensing, bump
from support.verdicts import leaks, named, reloaded

from forage_bandit._mission.events import Claim, State

SOURCE = 8.0, 3.0
LATER = 200.0


def source_times(factor):
    return lambda trial, at: leaks(SOURCE, height=1.5 * (factor if trial.time > LATER else 1))(
        trial, at)


def room_rises(trial, at):
    return trial.rng.normal(0.35 if trial.time > LATER and at[0] > 5 else 0.05, 0.03)


@pytest.mark.thorough
@pytest.mark.parametrize(('read', 'rose'), [
    (source_times(0), False), (room_rises, True)],
    ids=['vanishes', 'a room rises below the limit'])
def test_a_patrol_lists_a_change_and_its_alarm_lasts_until_it_is_acknowledged(read, rose, tmp_path):
    logged = Logged(trial := Sensing(read, threshold=0.5, patrol=True), tmp_path / 'log.jsonl')
    trial.run(LATER)
    assert not any(claim.changes or claim.alarms for claim in trial.of(Claim))
    trial.until(lambda: trial.status['changes'], seconds=200)
    change = trial.status['changes'][0]
    assert change['x'] > 5 and (change['value'] > change['before']) == rose
    assert trial.status['alarms'] and 'changed' in trial.status['summary']
    # A reload maps the newest readings at once, and so may show more of the change.
    assert len(reloaded(trial)['changes']) >= len(trial.status['changes'])
    logged.check()
    trial.mission.restart()
    trial.run(200)
    assert trial.status['alarms']
    trial.mission.acknowledge()
    trial.run(150)
    assert trial.status['alarms'] == trial.status['changes'] == []
    logged.close()


@pytest.mark.thorough
def test_an_alarm_ends_with_its_cause():
    def read(trial, at):
        return trial.rng.normal(0.35 if 100 < trial.time < 300 and at[0] > 5 else 0.05, 0.03)

    trial = Sensing(read, threshold=0.5, patrol=True)
    trial.until(lambda: trial.status['alarms'], seconds=300)
    trial.run(500 - trial.time)
    assert trial.status['alarms'] == []


@pytest.mark.thorough
def test_a_glitch_is_no_change():
    trial = Sensing(lambda trial, at: trial.noisy(bump(at)) + 30 * (trial.time % 97 == 0),
                    map_accuracy=0.2, patrol=True)
    assert not any(claim.changes for claim in trial.of(Claim, trial.run(500)))
    assert trial.noted().count('round') >= 3


@pytest.mark.thorough
def test_a_new_map_lists_what_differs_in_a_further_channel_and_raises_no_alarm():
    def read(trial, at):
        trial.mission.on_reading(trial.rng.normal(420 + 500 * trial.crowded * bump(at, (2, 3)), 15),
                                 trial.time, 'co2')
        return trial.noisy(bump(at))

    trial = Sensing(read, map_accuracy=0.15)
    for trial.crowded in (False, True):
        trial.mission.restart()
        trial.run(1)
        trial.until_in(State.FINISHED)
    trial.run(20)
    status = trial.status
    assert named(status['changes'], [(2, 3)], 1.6) and status['changes'][0]['channel'] == 'co2'
    assert status['alarms'] == [] and 'for co2' in status['summary']
