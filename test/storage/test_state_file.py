import errno
import json
import os

import numpy as np
import pytest
from support import ROOT
from support.faults import Trial

from forage_bandit._bandits.factory import POLICIES
from forage_bandit._mission.events import Pull
from forage_bandit._storage import state_file
from forage_bandit._storage.keeper import Keeper
from forage_bandit._storage.run_log import read_log
from forage_bandit._storage.state_file import StateFileError, load_state, save_state

SUBJECT = {'reward_type': 'std_msgs/msg/Float64', 'reward_field': 'data', 'minimize': False,
           'policy': 'graphical_block_ucl'}


@pytest.fixture(scope='module')
def trial():
    trial = Trial()
    trial.run(60)
    return trial


@pytest.fixture
def path(trial, tmp_path):
    save_state(tmp_path / 'state', trial.mission.snapshot(), SUBJECT)
    return tmp_path / 'state'


@pytest.mark.parametrize('policy', POLICIES)
@pytest.mark.filterwarnings('ignore:the reward')
def test_every_policy_remembers_all_across_a_restart(policy, tmp_path):
    trial = Trial(policy=policy)
    trial.run(120)
    before = trial.mission.snapshot()
    save_state(tmp_path / 'state', before, SUBJECT)
    trial.restart(load_state(tmp_path / 'state', SUBJECT))
    trial.build()
    after = trial.mission.snapshot()
    assert (after.progress, after.home) == (before.progress, before.home)
    for name in before.knowledge.memory.numbers.keys() - {'field'}:  # that is fitted again
        assert after.knowledge.memory.numbers[name] == before.knowledge.memory.numbers[name]
    for name, column in before.knowledge.memory.columns.items():
        assert after.knowledge.memory.columns[name] == pytest.approx(column)


def test_version_1_opens():
    snapshot = load_state(ROOT / 'test/storage/state_v1.npz', SUBJECT)
    trial = Trial()
    trial.restart(snapshot)
    trial.run(trial.tick)
    assert trial.mission.progress.steps == 120
    assert (trial.mission.best.x, trial.mission.best.y) == pytest.approx((8.5, 4.5), abs=0.1)


def test_damage_anywhere_is_refused_or_harmless(path):
    whole, sound = path.read_bytes(), load_state(path, SUBJECT)
    flipped = (whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1:]
               for at in range(0, len(whole), 7))
    for content in (b'', b'junk', whole[:len(whole) // 2], *flipped):
        path.write_bytes(content)
        try:
            columns = load_state(path, SUBJECT).knowledge.memory.columns
        except StateFileError as error:
            assert str(path) in str(error)
            assert path.read_bytes() == content
        else:
            np.testing.assert_equal(columns, sound.knowledge.memory.columns)


def test_another_sensor_or_a_later_version_is_refused(path, trial, monkeypatch):
    with pytest.raises(StateFileError, match="reward_field 'data', not 'lux'"):
        load_state(path, SUBJECT | {'reward_field': 'lux'})
    with monkeypatch.context() as later:
        later.setattr(state_file, '_VERSION', 2)
        save_state(path, trial.mission.snapshot(), SUBJECT)
    with pytest.raises(StateFileError, match='version 2'):
        load_state(path, SUBJECT)


def test_a_pickle_is_not_loaded(tmp_path):
    np.savez(tmp_path / 'state.npz', header=np.array([json], object).astype(str).astype(object))
    with pytest.raises(StateFileError, match='allow_pickle'):
        load_state(tmp_path / 'state.npz', SUBJECT)


def test_a_full_disk_is_reported_harms_nothing_and_is_caught_up_on(path, trial, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before, log = path.read_bytes(), path.with_name('log')
    keeper = Keeper(str(path), str(log), SUBJECT)
    with monkeypatch.context() as disk:
        disk.setattr(os, 'fsync', full)
        disk.setattr('forage_bandit._storage.run_log.append', full)
        keeper.record_event(Pull(0, (1, 1), 0.5, 1), 1.0)
        keeper.write(trial.mission, 1.0, wait=True)
    assert ['No space left' in text for text in keeper.problems.values()] == [True, True]
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    keeper.write(trial.mission, 2.0, wait=True)
    assert not keeper.problems
    assert [record['type'] for record in read_log(log).records] == ['map', 'pull']
