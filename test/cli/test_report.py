import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import ROOT
from support.faults import PEAK, START, seen_from
from support.floors import two_rooms
from support.logs import Logged
from support.sensing import Sensing

from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.survey import make_field

MARKUP = '</script> $a$ ^_'


@pytest.fixture
def log(tmp_path):
    path = tmp_path / 'run.jsonl'
    path.write_text((ROOT / 'test/storage/log_v1.jsonl').read_text()
                    + json.dumps({'type': 'fault', 'time': 200, 'text': MARKUP}) + '\n{"type": "pu')
    return path


@pytest.mark.thorough
def test_pictures_and_a_table_that_the_simulator_can_replay(forage, log):
    assert forage('report', log, '--out', 'a.png', '--out', 'b/a.gif', '--out', 'a.csv')[0] == 0
    assert Image.open('a.png').width > 1000
    assert Image.open('b/a.gif').n_frames > 50
    field = make_field(FieldSettings(field='a.csv'), None)
    assert field.means(np.array([PEAK, (1.5, 1.5)])) == pytest.approx([1, 0], abs=0.2)


@pytest.mark.parametrize(('lines', 'words'), [(1, 'no readings'), (0, 'ends before')])
def test_a_log_with_nothing_to_show(forage, log, lines, words):
    log.write_text(''.join(log.read_text().splitlines(True)[:lines]))
    code, _, errors = forage('report', log)
    assert code == 1
    assert words in errors
    assert not Path('run.html').exists()


def test_a_single_pull_under_the_flat_prior(forage, log):
    records = [json.loads(line) for line in log.read_text().splitlines()[:-1]]
    records[0]['settings']['prior'] = 'flat'
    log.write_text(''.join(json.dumps(next(each for each in records if each['type'] == kind)) + '\n'
                           for kind in ('start', 'map', 'pull')))
    outs = [f'--out=a.{suffix}' for suffix in ('html', 'png', 'gif', 'csv')]
    assert forage('report', log, *outs)[0] == 0
    assert Path('a.csv').read_text().count(',,,0') == 59


def test_options_that_a_log_cannot_take_are_not_ignored_in_silence(forage, log):
    code, _, errors = forage('report', log, '--minimize', '--patch-size', 2, '--robot-radius', 0.22,
                             '--column', 'a', '--set', f'sensor_unit={MARKUP}', '--out', 'a.png')
    assert (code, errors.count('warning')) == (0, 3)
    assert 'patch_size is not changed: the report shows what the robot did' in errors


def test_a_log_makes_it_import_no_policy(forage, log, tmp_path, monkeypatch):
    (tmp_path / 'theirs.py').write_text('raise SystemExit(9)')
    monkeypatch.syspath_prepend(tmp_path)
    log.write_text(log.read_text().replace('graphical_block_ucl', 'theirs:Policy'))
    assert forage('report', log)[0] == 0


@pytest.mark.thorough
def test_a_log_whose_last_map_is_older_than_the_robots_place(forage, tmp_path):
    trial = Sensing(lambda t, at: t.noisy(at[0]))
    trial.show_map(seen_from(two_rooms(), START, 2))
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(5)
    trial.show_map(two_rooms())
    trial.until(lambda: trial.robot.pose.x > 7)
    lines = logged.close().read_text().splitlines(True)
    maps = [line for line in lines if line.startswith('{"type": "map"')]
    logged.path.write_text(''.join(line for line in lines if line not in maps[1:]))
    assert forage('report', logged.path)[0] == 0
