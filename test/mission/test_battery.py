import pytest
from support.faults import FIELD, FORAGING, PEAK, START, Trial
from support.floors import floor

from forage_bandit._mission.events import Goal, State
from forage_bandit._sim.fields import FieldSettings


class Powered(Trial):
    """Its battery reports whole percent, drains faster while driving, and charges at the dock."""

    says_charging = True

    def __init__(self, *arguments, lasts=600, share=1.0, dock=START, **settings):
        super().__init__(*arguments, tick=0.5, **settings)
        self.lasts, self.share, self.lowest, self.dock, self.charges = lasts, share, share, dock, 0

    def sense(self):
        docked = self.dock and self.at(self.dock, 0.2) and not self.robot.moving
        rate = 1 / 100 if docked else -(1 if self.robot.moving else 0.6) / self.lasts
        before, self.share = self.share, min(1.0, self.share + rate * self.tick)
        self.lowest, self.charges = min(self.lowest, self.share), self.charges + (
            before < 0.9 <= self.share)
        self.mission.on_battery(round(self.share, 2), bool(docked) and self.says_charging)
        super().sense()


@pytest.mark.parametrize(('length', 'lasts'), [
    (10, 300), pytest.param(60, 900, marks=pytest.mark.thorough)])
def test_it_comes_home_in_time_from_near_or_far_and_goes_on(length, lasts):
    peak = length - 1.5, 1.5
    trial = Powered(floor(length, 3), FieldSettings(sources=(*peak, 1, length / 3), walls=False,
                                                    sensor_noise=0.05), lasts=lasts)
    trial.until(lambda: trial.charges == 2, 4000)
    assert 0.08 < trial.lowest < 0.3
    trial.until(lambda: trial.at(peak, 3))


def test_it_stays_on_a_dock_that_someone_sent_it_to_until_it_is_full():
    trial = Powered(dock=(3, 4), share=0.5)
    trial.until_in(*FORAGING)
    trial.person_sends((3, 4))
    trial.until_in(State.CHARGING)
    before = trial.status['duration']
    assert not trial.of(Goal, trial.run(40))
    assert trial.status['duration'] == before
    trial.until(lambda: trial.at(PEAK))
    assert trial.charges == 1


def test_a_charge_that_rises_keeps_it_on_the_dock_though_the_driver_never_says_so():
    trial = Powered(share=0.15)
    trial.says_charging = False
    trial.until_in(State.CHARGING)
    trial.until(lambda: trial.share > 0.6)
    assert (trial.state, trial.status['detail']) == (State.CHARGING, '')
    trial.until_in(*FORAGING)
    assert trial.share > 0.93


def test_with_no_charger_at_home_it_waits_there_and_says_so():
    trial = Powered(dock=None, share=0.2, lasts=1000, home=(3, 5, 0))
    trial.until_in(State.CHARGING)
    trial.run(30)
    assert trial.at((3, 5), 0.1)
    assert 'not on a charger' in trial.status['detail']
    trial.share = 0.8  # another battery is put in
    trial.until_in(*FORAGING, seconds=1)


def test_a_paused_robot_stays_and_a_finished_one_goes_home():
    trial = Powered(None, FIELD, max_steps=60, lasts=400)
    trial.until_in(State.FINISHED)
    trial.mission.pause()
    trial.share = 0.12
    assert not trial.of(Goal, trial.run(5))
    trial = Powered(None, FIELD, max_steps=60, lasts=400)
    trial.until(lambda: trial.charges == 1, 1000)
    trial.until_in(State.FINISHED)
    assert trial.at(START)


@pytest.mark.parametrize('samples', [1, 6])
def test_a_sag_of_the_battery_does_not_keep_it_near_home(samples):
    trial = Powered(lasts=5000, dock=None)
    trial.run(10)
    for _ in range(samples):
        trial.mission.on_battery(0.0, False)
    trial.until(lambda: trial.at(PEAK))
    assert not trial.of(Goal, trial.run(200)) or trial.at(PEAK, 3)


def test_resume_frees_it_from_a_battery_that_fell_silent_while_charging():
    trial = Trial()
    trial.mission.on_battery(0.5, True)
    trial.until_in(State.CHARGING)
    trial.mission.resume()
    trial.until_in(*FORAGING, seconds=1)


def test_an_abort_beside_the_dock_is_tried_again_and_a_dock_at_a_wall_is_approached():
    trial = Powered(dock=None, home=(0.2, 2.5, 0))
    trial.run(20)
    trial.share = 0.1
    trial.until(lambda: trial.at((0.2, 2.5), 0.75))
    trial.faults = {'aborts'}
    trial.run(trial.tick)
    trial.faults = set()
    trial.until_in(State.CHARGING)
    assert trial.at((0.2, 2.5), 0.15)
