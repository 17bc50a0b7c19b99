"""The belief is derived from the stored readings, and nothing else changes a decision."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.faults import FIELD, PEAK, START, Trial
from support.floors import two_rooms

from forage_bandit import Grid, Mission
from forage_bandit._bandits.factory import POLICIES
from forage_bandit._mission.events import Goal, Pull, Route, State
from forage_bandit._mission.evidence.readings import ReadingStore
from forage_bandit._mission.settings import MissionSettings

pytestmark = pytest.mark.filterwarnings('ignore:the reward')


def drive(mission, read, seconds, step=0.5, time=0.0):
    """As a caller would, with the public calls alone and a robot that ignores walls."""
    at = np.array(START)
    mission.on_map(two_rooms())
    for now in np.arange(time, time + seconds, step):
        mission.on_pose(*at, 0, now)
        mission.on_reading(read(at), now)
        if goal := mission.step(now):
            way = np.array(goal[:2]) - at
            at += way * min(1, 0.5 * min(step, 1) / max(np.hypot(*way), 1e-9))
    return mission.status()


def bump(at):
    return math.exp(-math.dist(at, PEAK) ** 2 / 12.5)


def at_peak(status):
    return math.dist((status['best']['x'], status['best']['y']), PEAK) < 1.1


@pytest.mark.parametrize('step', [0.1, 10])
def test_five_calls_are_all_that_a_caller_needs(step):
    rng = np.random.default_rng(0)
    seconds = max(200, 200 * step)
    status = drive(Mission(seed=1), lambda at: rng.normal(bump(at), 0.1), seconds, step)
    assert at_peak(status)
    assert (status['duration'], status['dropped']) == (pytest.approx(seconds, rel=0.02), {})


@pytest.mark.thorough
@pytest.mark.parametrize('scale', [1e-200, 1, 1e90])
def test_units_do_not_matter_even_with_no_noise(scale):
    status = drive(Mission(), lambda at: scale * bump(at), 200)
    assert at_peak(status)
    assert status['best']['value'] == pytest.approx(scale, rel=0.05)


@pytest.mark.parametrize(('call', 'words'), [
    (lambda mission: mission.on_reading('1', 0), 'value must be a number'),
    (lambda mission: mission.on_pose(0, None, 0, 0), 'y must be a number'),
    (lambda mission: mission.on_map('map.yaml'), 'must be a Grid'),
    (lambda mission: mission.step(math.nan), 'time must be a finite'),
    (lambda mission: mission.on_outcome((0, 0, 0), 'fine'), 'outcome must be one of'),
    (lambda mission: mission.on_outcome(None, 'aborted'), 'goal must be 3 numbers'),
    (lambda mission: mission.on_pose(0, 0, 0, 0, sensor=(1, 2, 3)), 'sensor must be 2'),
    (lambda mission: mission.load('state.npz'), 'is bytes')])
def test_a_wrong_call_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(Mission())


@pytest.mark.thorough
@pytest.mark.parametrize('changes', [
    {'prior_mean': 0}, {'patch_size': 0.5}, {'patch_size': 2}, {'prior': 'flat', 'prior_mean': 0}])
def test_a_restart_with_another_prior_or_patch_size_reads_the_same_peak(changes):
    trial = Trial(prior_mean=5)
    trial.run(300)
    trial.restart(**changes)
    trial.run(trial.tick)
    assert trial.status['best']['value'] == pytest.approx(1, abs=0.15)
    assert math.dist(trial.best, PEAK) < 1.5


def test_a_lagging_sensors_readings_are_read_again_once_its_constant_is_given():
    shown = 0.0

    def read(at):
        nonlocal shown
        shown += (bump(at) - shown) * (1 - math.exp(-0.5 / 6))
        return shown

    def error(**datasheet):
        again = Mission.load(saved, prior='flat', **datasheet)
        again.on_map(two_rooms())
        again.step(0)
        return np.nanmean([abs(value - bump((x, y))) for x, y, value, _ in again.estimates()])

    mission = Mission(response_time=6)
    drive(mission, read, 100)
    saved = mission.save()
    assert error(response_time=6) < error() / 2


def test_no_signal_is_a_low_reading_and_not_the_best():
    def read(at):
        signal = round(-50 - 8 * math.dist(at, PEAK))
        return signal if signal > -85 else 0

    mission = Mission(no_signal=[0], valid_range=[-120, -1])
    assert drive(mission, read, 3)['best'] is None
    assert at_peak(drive(mission, read, 300, time=3))
    assert np.nanmax(mission.estimates()[:, 2]) < -45
    assert drive(mission, lambda _: 65535, 2, time=303)['dropped'] == {'out_of_range': 4}


@pytest.mark.thorough
@pytest.mark.parametrize('policy', POLICIES)
def test_a_live_map_leaves_a_policy_its_state_and_its_random_stream(policy):
    def goals(live):
        trial = Trial(policy=policy, prior='flat' if 'graphical' in policy else 'auto', batch=3
                      if 'graphical' not in policy else 0, noise_std=0.1, tick=0.5)
        for second in range(150):
            data = two_rooms().data
            data[0, 0] -= live * (second % 2)
            trial.show_map(Grid(data, 0.1))
            trial.run(2)
        ends = [route.points[-1] for route in trial.of(Route)]
        return list(dict.fromkeys(ends))

    still, live = goals(False), goals(True)
    assert len(still) > 6
    assert len(live) == pytest.approx(len(still), rel=0.3)
    assert 'exp3' not in policy or live[:12] == still[:12]


@pytest.mark.thorough
def test_no_question_changes_a_decision():
    def events(curious):
        trial = Trial(field=replace(FIELD, sensor_noise=0.3), confidence=0.99)
        for _ in range(600):
            trial.run(trial.tick)
            if curious:
                trial.mission.estimates(), trial.mission.status(), trial.mission.save()
        return trial.of(Goal), trial.status
    assert events(True) == events(False)


@pytest.mark.thorough
def test_a_long_run_keeps_every_reading_in_a_bounded_store_and_its_spikes_apart():
    trial = Trial(tick=0.5, sample_period=0.5, policy='exp3s', batch=2, max_steps=15_000)
    trial.faults = {'spikes'}
    sizes = []
    while trial.state is not State.FINISHED:
        trial.run(500)
        sizes.append(len(trial.stored()['count']))
    stored, pulls = trial.stored(), trial.of(Pull)
    assert max(sizes) < 12_500 and sizes[-1] < 10_000
    assert stored['count'].sum() == sum(pull.count for pull in pulls) >= 15_000
    assert stored['count'] @ stored['value'] == pytest.approx(sum(p.count * p.value for p in pulls))
    merged = stored['pulls'] > 3
    assert np.mean(stored['value'][merged & (stored['spike'] == 0)] < 2) > 0.95


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(1, 400), st.floats(0, 0.5))
def test_merging_keeps_count_mean_scatter_and_no_signal(seed, size, unheard):
    rng, values = np.random.default_rng(seed), []
    store = ReadingStore(MissionSettings(no_signal=[-200.0], threshold=-55))
    for pull in range(12_000 // size):
        values.append(np.where(rng.random(size) < unheard, -200, rng.normal(-60, 4, size)))
        places = rng.uniform(0, 3, 2) + rng.uniform(0, 0.4, (size, 2))
        store.add(np.column_stack([np.full(size, pull), places, values[-1]]), np.ones(size))
    rows, values = store.rows(), np.concatenate(values)
    assert rows['count'].sum() == store.sequence == len(values)
    assert rows['count'][rows['value'] == -200].sum() == np.count_nonzero(values == -200)
    assert (rows['squares'] + rows['count'] * rows['value'] ** 2).sum() == pytest.approx(
        (values ** 2).sum())
    assert rows['top'].max() == values.max()
    assert len(set(rows['sequence'])) == len(rows)
