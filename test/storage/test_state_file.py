import io
import json
import math
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT
from support.faults import Trial
from support.floors import floor
from support.fuzz import edited, edits
from support.verdicts import named

from forage_bandit import Mission
from forage_bandit._bandits.factory import POLICIES
from forage_bandit._mission.storage.snapshot import StateError

pytestmark = pytest.mark.filterwarnings('ignore:the reward')
# The best spot and its value, as the release that stored each file gave them.
TOLD = {'': (8.45, 4.45, 1.0), '_exp3': (8.45, 5.45, 1.009), '_ucb': (7.45, 2.45, 0.634),
        '_lep': (8.45, 5.45, 0.931), '_block_ucl': (9.45, 4.45, 0.987),
        '_minimize': (8.45, 4.45, -0.996)}
RELEASED = {'': {}, '_exp3': {'policy': 'exp3'}, '_ucb': {'policy': 'ucb'},
            '_lep': {'policy': 'lep'}, '_block_ucl': {'policy': 'block_ucl'},
            '_minimize': {'minimize': True, 'prior_mean': 5.0}}


def released(name):
    return (ROOT / f'test/storage/state_v1{name}.npz').read_bytes()


def opened(saved):
    arrays = dict(np.load(io.BytesIO(saved)))
    return json.loads(arrays.pop('header').tobytes()), arrays


def packed(header, arrays):
    content = io.BytesIO()
    np.savez(content, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return content.getvalue()


@pytest.fixture(scope='module')
def saved():
    trial = Trial()
    trial.run(60)
    return trial.mission.save()


@pytest.mark.thorough
@pytest.mark.parametrize('policy', POLICIES)
def test_every_policy_remembers_all_across_a_restart(policy):
    trial = Trial(policy=policy)
    trial.run(120)
    before, estimates = opened(trial.mission.save()), trial.mission.estimates()
    trial.restart()
    trial.mission.step(trial.time)  # cuts the map, but it has no pose to go on from
    assert trial.status['patches'] == 60
    np.testing.assert_equal(opened(trial.mission.save()), before)
    np.testing.assert_allclose(trial.mission.estimates(), estimates, atol=0.1)


def test_version_2_opens_whole():
    stored, trial = (ROOT / 'test/storage/state_v2.npz').read_bytes(), Trial()
    trial.restart(stored)
    trial.mission.step(0)
    (old_header, old), (header, arrays) = opened(stored), opened(trial.mission.save())
    np.testing.assert_equal({name: arrays[name] for name in old}, old)
    old_header['progress']['exposure'] = 0
    assert all(header[key] == old_header[key] for key in ('progress', 'home', 'position', 'paused'))
    assert (*trial.best, trial.status['best']['value']) == pytest.approx(
        (7.45, 4.45, 0.91), abs=0.03)


def resumed(name, **settings):
    trial = Trial(threshold=0.5, **settings)
    trial.restart((ROOT / f'test/storage/state_v3_{name}.npz').read_bytes())
    trial.mission.step(0)
    old = opened((ROOT / f'test/storage/state_v3_{name}.npz').read_bytes())[1]
    if name == 'dead':  # Its frozen readings are marked now.
        del old['reading:spike']
    np.testing.assert_equal({key: column for key, column in trial.stored().items()
                             if f'reading:{key}' in old},
                            {key[8:]: old[key] for key in old if key.startswith('reading:')})
    return trial


def test_version_3_keeps_its_all_clear():
    assert resumed('clear').status['verdict'] == 'clear'


def test_version_3_keeps_its_doubt_of_a_dead_sensor():
    status = resumed('dead').status
    assert (status['verdict'], 'may have been dead' in status['summary']) == ('incomplete', True)


def test_version_3_keeps_a_patrols_alarm_and_its_known_spot():
    status = resumed('patrol', patrol=True).status
    assert named(status['hotspots'], [(1.5, 4.5), (8.5, 1.5)])
    assert named(status['alarms'], [(8.5, 1.5)])


def test_version_3_keeps_what_a_mate_has_read():
    status = resumed('team', team='test', robot_name='r0').status
    assert (status['team']['readings'], status['cleared'] > 0.95) == (114, True)
    assert named(status['hotspots'], [(8.5, 4.5)])


def test_version_4_opens_whole():
    stored = (ROOT / 'test/storage/state_v4.npz').read_bytes()
    trial = Trial(floor(10, 3), start=(5.55, 1.45), threshold=30, avoid_above=50,
                  valid_range=(0, 100), autostart=False)
    trial.restart(stored)
    trial.localise()
    trial.mission.step(0)
    np.testing.assert_equal(opened(trial.mission.save())[1], opened(stored)[1])
    assert trial.status['summary'].startswith('no hot spot above 30 is proven, but some readings '
                                              'are above it; 1 exceedance is open: over 100 at')
    assert trial.status['areas']['avoided'] == pytest.approx(7.48)


@pytest.mark.parametrize('name', RELEASED)
def test_version_1_opens_whole(name):
    (old_header, old), trial = opened(released(name)), Trial(**RELEASED[name])
    trial.restart(released(name))
    trial.mission.step(0)
    header, arrays = opened(trial.mission.save())
    assert header['version'] == 6
    old_header['progress']['exposure'] = 0
    assert all(header[key] == old_header[key] for key in ('progress', 'home', 'position', 'paused'))
    assert arrays['reading:count'].sum() == sum(old[key].sum() for key in old
                                                if key in ('column:weight', 'column:odd_weight'))
    for column in {'log_weight', 'w0', 'w1'} & {key[14:] for key in old}:
        assert arrays[f'policy:{column}'].sum() == pytest.approx(
            old[f'column:policy.{column}'].sum())
    assert (*trial.best, trial.status['best']['value']) == pytest.approx(TOLD[name], abs=0.01)
    trial.run(30)
    assert trial.status['steps'] > old_header['progress']['steps'] + 20


@pytest.mark.thorough
def test_a_flipped_bit_anywhere_is_refused_or_harmless(saved):
    flipped = (saved[:at] + bytes([saved[at] ^ 0x55]) + saved[at + 1:]
               for at in range(0, len(saved), 29))
    for content in (b'', b'junk', saved[:len(saved) // 2], *flipped):
        try:
            mission = Mission.load(content)
        except StateError as error:
            assert 'damaged' in str(error)
        else:
            np.testing.assert_equal(opened(mission.save()), opened(saved))


@pytest.mark.parametrize('version', [1, 2])
def test_a_nan_in_any_array_is_refused(saved, version):
    header, arrays = opened(saved if version == 2 else released(''))
    for name in (name for name, values in arrays.items() if values.size):
        spoilt = arrays[name].astype(float)
        spoilt.flat[0] = math.nan
        with pytest.raises(StateError, match='damaged'):
            Mission.load(packed(header, arrays | {name: spoilt}))


@settings(max_examples=100)
@given(st.sampled_from(sorted(RELEASED)), st.booleans(), edits)
@pytest.mark.filterwarnings('error::RuntimeWarning')
def test_an_edited_state_is_refused_or_runs(name, migrated, edit):
    content = Mission.load(released(name), **RELEASED[name]).save() if migrated else released(name)
    header, arrays = opened(content)
    header, arrays = edited([header, {key: each.tolist() if each.size < 500 else each
                                      for key, each in arrays.items()}], edit, least_depth=2)
    trial = Trial(**RELEASED[name])
    try:
        trial.restart(packed(header, {key: _array(each) for key, each in arrays.items()}))
    except StateError:
        return
    trial.run(3)
    assert 'NaN' not in json.dumps(trial.status)


def _array(value):
    try:
        return np.array(value)
    except ValueError:
        return np.array(value, object)


def test_other_settings_or_a_later_version_are_refused(saved):
    with pytest.raises(StateError, match='minimize False, not True'):
        Mission.load(saved, minimize=True)
    header, arrays = opened(saved)
    with pytest.raises(StateError, match='version 7'):
        Mission.load(packed(header | {'version': 7}, arrays))


def test_a_pickle_is_not_loaded(saved):
    header, arrays = opened(saved)
    with pytest.raises(StateError, match='allow_pickle'):
        Mission.load(packed(header, arrays | {'points': np.array([zipfile.Path], object)}))
