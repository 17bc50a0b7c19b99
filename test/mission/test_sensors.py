"""Sensors that are not Gaussian, or that misbehave."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import seeds
from support.faults import FIELD, FORAGING, PEAK, START, Trial
from support.floors import floor
from support.sensing import Sensing, bump

from forage_bandit._mission.events import Fault, State

CORNER = (1.5, 4.5)


def counts(trial, point):
    return trial.rng.poisson(0.3 + 200 / (0.5 + math.dist(point, PEAK) ** 2) ** 1.5)


SENSORS = {
    'counts': (counts, 385),  # the mean over the top patch
    'light': (lambda t, at: 5 * 1000 ** bump(at) * t.rng.lognormal(0, 0.1), 5000),
    'detections': (lambda t, at: t.rng.random() < 0.01 + 0.8 * bump(at) ** 2, 0.81),
    'whole dBm': (lambda t, at: round(t.rng.normal(-50 - 4 * math.dist(at, PEAK), 2)), -50),
    'heavy tails': (lambda t, at: bump(at) + 0.05 * t.rng.standard_t(2), 1)}


@pytest.mark.parametrize('seed', seeds(2))
@pytest.mark.parametrize('sensor', SENSORS)
def test_it_becomes_sure_of_the_peak_and_speaks_in_the_sensors_units(sensor, seed):
    read, top = SENSORS[sensor]
    trial = Sensing(read, seed, confidence=0.95)
    trial.until_in(State.FINISHED, seconds=1500)
    assert trial.never_sure_of_a_wrong_place()
    assert trial.status['best']['value'] == pytest.approx(top, rel=0.35)
    assert top < 0 or sensor == 'heavy tails' or trial.mission.estimates()[:, 2].min() >= 0


@pytest.mark.parametrize('seed', seeds(3))
def test_the_interval_holds_the_reading_at_the_place_that_is_named(seed):
    trial = Sensing(counts, seed, confidence=0.95)
    trial.until_in(State.FINISHED, seconds=1500)
    best = trial.status['best']
    at_place = 0.3 + 200 / (0.5 + math.dist((best['x'], best['y']), PEAK) ** 2) ** 1.5
    assert best['low'] < at_place < best['high'] < 2 * at_place


def test_units_and_offset_of_a_warped_field_change_no_choice():
    def trail(scale, offset):
        trial = Sensing(lambda t, at: offset + scale * SENSORS['light'][0](t, at))
        trial.run(100)
        return trial.robot.pose, trial.status['distance']
    assert trail(1, 0) == trail(2 ** -20, 0) == trail(4, -8192)


@pytest.mark.thorough
def test_a_peak_one_patch_wide_is_named_as_often_as_the_confidence_says():
    wrong = 0
    for seed in range(20):
        trial = Sensing(lambda t, at: t.rng.normal(0.5 * bump(at, (2.5, 4.5)) ** 6.25, 0.05), seed,
                        confidence=0.95)
        trial.until_in(State.FINISHED, seconds=1500)
        wrong += math.dist(trial.best, (2.5, 4.5)) > 0.2
    assert wrong <= 2


@pytest.mark.thorough
@pytest.mark.parametrize(('value', 'start', 'seconds'), [
    (1e30, 1, 0.5), (4294967295, 3, 0.5), (1e30, 14, 0.5), (65535, 12, 2), (65535, 90, 2),
    (-65535, 20, 2)])
def test_a_glitch_fools_it_neither_now_nor_after_a_restart(value, start, seconds):
    trial = Sensing(lambda t, at: value if 0 <= t.time - start < seconds else t.noisy(bump(at)))
    trial.run(300)
    trial.restart(confidence=0.95)
    trial.until_in(State.FINISHED)
    assert trial.never_sure_of_a_wrong_place()
    assert trial.status['best']['value'] == pytest.approx(1, abs=0.15)


@pytest.mark.thorough
def test_a_sensor_that_warms_up_seldom_makes_the_start_the_peak():
    wrong = 0
    for seed in range(700, 716):
        trial = Sensing(lambda t, at: t.noisy(bump(at) + 3 * math.exp(-t.time / 60)), seed,
                        confidence=0.9)
        trial.until_in(State.FINISHED, seconds=900)
        wrong += math.dist(trial.best, PEAK) > 1.6
    assert wrong <= 1


def test_a_constant_is_never_certain_and_halts_it_by_name():
    trial = Sensing(lambda *_: 0.1, confidence=0.9, tolerance=5)
    trial.until_in(State.HALTED)
    assert 'has read 0.1 all over the floor' in trial.status['detail']
    trial.read = lambda t, at: t.noisy(bump(at))
    trial.until_in(*FORAGING, seconds=3)


@pytest.mark.thorough
@pytest.mark.parametrize('value', [0.4, 65535])
def test_a_sensor_that_sticks_halts_it_and_its_readings_do_not_count(value):
    trial = Sensing(lambda t, at: value if 150 < t.time < 300 else t.noisy(bump(at)))
    trial.until_in(State.HALTED, seconds=190)
    assert trial.status['detail'] == f'the sensor is stuck at {value}'
    trial.run(10)
    assert trial.status['dropped']['stuck'] > 15
    assert trial.status['best']['value'] == pytest.approx(1, abs=0.2)
    trial.until_in(*FORAGING)


@pytest.mark.thorough
@pytest.mark.parametrize('read', [
    lambda t, at: bump(at), lambda t, at: min(0.8, t.rng.normal(bump(at), 0.03)),
    lambda t, at: round(5 * t.rng.normal(bump(at), 0.01)), counts],
    ids=['noiseless', 'saturating', 'coarse', 'counts'])
def test_a_sound_sensor_that_repeats_itself_is_neither_stuck_nor_changed(read):
    trial = Sensing(read)
    trial.run(500)
    assert not trial.of(Fault)


@pytest.mark.thorough
@pytest.mark.parametrize('fading', [1e-3, 100], ids=['carried off', 'dying down'])
def test_a_peak_that_goes_is_noticed_and_the_new_one_found(fading):
    def read(trial, at):
        left = math.exp(-max(0, trial.time - 300) / fading)
        return trial.noisy(left * bump(at) + 0.6 * (1 - left) * bump(at, CORNER))

    trial = Sensing(read)
    trial.until(lambda: 'faded or moved' in trial.status['detail'])
    assert 300 < trial.time < 500
    assert 'outdated' in trial.noted()
    trial.until(lambda: trial.at(CORNER, 1.1) and trial.status['best']['probability'] > 0.9, 400)


@pytest.mark.thorough
def test_a_floor_of_which_it_cannot_be_sure_does_not_keep_it_touring():
    trial = Sensing(lambda t, at: t.rng.normal(bump(at), 0.5), tolerance=1e-6)
    trial.run(600)
    before = trial.status['distance']
    trial.run(300)
    assert trial.status['best']['tolerance'] == 1e-6
    assert trial.status['distance'] - before < 75
    assert trial.at(PEAK, 2.5)


def test_readings_that_look_like_no_signal_or_a_lag_are_said_to():
    trial = Sensing(lambda t, at: t.noisy(-60 - at[0]) if t.rng.random() < 0.9 else 0)
    trial.until(lambda: 'readings of 0 lie far from all others' in trial.status['detail'], 100)

    def lagging(trial, at):
        shown[0] += (trial.rng.normal(bump(at), 0.3) - shown[0]) / 8
        shown[1] += (shown[0] - shown[1]) / 8
        return shown[1]

    shown, trial = [0.0, 0.0], Sensing(lagging)
    trial.until(lambda: 'set averaging_time or response_time' in trial.status['detail'], 900)


def test_readings_that_share_their_noise_narrow_the_interval_less():
    def width(memory):
        def read(trial, _):
            noise[0] = memory * noise[0] + (1 - memory ** 2) ** 0.5 * trial.rng.normal()
            return noise[0]

        noise, trial = [0.0], Sensing(read, grid=floor(1.9, 1.9, (0, 0, 1, 2), (0, 0, 2, 1)))
        trial.run(400)
        return trial.status['best']['high'] - trial.status['best']['low']
    assert width(0.9) > 2 * width(0)


@pytest.mark.thorough
def test_the_sensors_rate_and_the_sample_period_change_little():
    def metres(tick, sample_period):
        trials = [Trial(field=replace(FIELD, seed=seed, sensor_noise=0.1 * (0.5 / tick) ** 0.5),
                        start=START, tick=tick, sample_period=sample_period) for seed in range(2)]
        return np.mean([trial.run(200) and trial.status['distance'] for trial in trials])
    assert metres(0.1, 0.2) == pytest.approx(metres(0.5, 2), rel=0.4)


@pytest.mark.parametrize('seed', seeds(2))
def test_a_peak_at_a_wall_is_not_claimed_before_the_far_side_is_read(seed):
    def shining_through(trial, at):
        return trial.noisy(bump(at, (2.5, 6.5)) if at[1] < 7 else 2 * bump(at, (2.5, 7.6)) ** 4)

    trial = Sensing(shining_through, seed, floor(12, 9, (0, 6.9, 10, 7.1)), confidence=0.9)
    trial.until_in(State.FINISHED, seconds=2000)
    assert trial.best[1] > 7


def test_a_patch_that_is_half_in_shadow_does_not_keep_it_from_the_peak():
    def light(trial, at):
        lamp = 2500 * (math.dist(at, (2.9, 1.9)) < 0.45)
        return (5 + 9000 * bump(at) ** 4 + lamp) * trial.rng.lognormal(0, 0.08)

    trial = Sensing(light)
    trial.run(300)
    for _ in range(20):
        trial.run(10)
        assert trial.at(PEAK, 2.5)


def test_a_narrow_peak_that_was_read_in_passing_is_not_smoothed_away():
    def broad_and_narrow(trial, at):
        broad = math.exp(-math.dist(at, (13, 1.5)) ** 2 / 20)
        return trial.rng.normal(broad + 1.4 * (3 < at[0] < 4), 0.5)

    trial = Sensing(broad_and_narrow, 5, floor(16, 3), confidence=0.9, peak_width=1)
    trial.until_in(State.FINISHED, seconds=3000)
    assert 3 < trial.best[0] < 4
