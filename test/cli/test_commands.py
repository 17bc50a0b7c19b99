import csv
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import ROOT
from support.floors import LOWER_DOOR, UPPER_DOOR, save_map, two_rooms

from forage_bandit import Grid, __version__
from forage_bandit._sim.experiments import EXPERIMENTS


@pytest.mark.parametrize('command', ['sim', 'graph', 'report', 'bench', 'reproduce'])
def test_help_has_examples(forage, command):
    code, out, _ = forage(command, '--help')
    assert code == 0
    assert f'examples:\n  forage {command}' in out


def test_the_version_is_the_same_everywhere(forage):
    assert forage('--version') == (0, f'forage {__version__}\n', '')
    for folder in (ROOT, ROOT / 'interfaces/forage_bandit_msgs'):
        assert f'<version>{__version__}<' in (folder / 'package.xml').read_text()
    assert f"version='{__version__}'" in (ROOT / 'setup.py').read_text()


@pytest.mark.parametrize(('arguments', 'words'), [
    ('', 'required: COMMAND'), ('graph none.yaml', 'No such file'), ('report none', 'No such file'),
    ('graph map.yaml --patch-size -1', 'patch_size'), ('graph map.yaml --out a.doc', 'must end in'),
    ('graph map.yaml --free-threshold 0', 'free_threshold'),
    ('graph map.yaml --robot-radius 1e308', 'robot_radius'),
    ('graph map.yaml --robot-radius 1e8', 'no free space'),
    ('bench --policy ucl:noise_std=1e300', 'noise_std'),
    ('report map.yaml', 'not a forage_bandit log'), ('reproduce exp4', 'must be one of'),
    ('sim --steps many', 'invalid int'), ('sim --set patchsize=2', 'is it patch_size?'),
    ('sim --field smoke', 'field must be gas'), ('sim --map none.yaml', 'No such file'),
    ('sim --log map.yaml', 'not a forage_bandit log'), ('sim --set seed', 'NAME=VALUE'),
    ('sim --set start=[50,50]', 'the start'), ('bench --policy luck', 'must be one of'),
    ('bench --policy ucb:speed=2', 'unknown option speed'), ('bench --runs 0', '--runs'),
    ('bench --field mox --steps 9', 'give --minutes'),
    ('bench --policy gp_ucb --patch-size 0.25', 'no other policy')])
def test_an_error_is_one_line(forage, tmp_path, arguments, words):
    save_map(two_rooms(), tmp_path)
    code, _, errors = forage(*arguments.split())
    assert code in (1, 2)
    assert words in errors
    assert errors.count('\n') == 1


def test_a_fault_of_ours_is_not_shown_as_the_users(forage, tmp_path, monkeypatch):
    monkeypatch.setattr('forage_bandit._maps.patches.erode', lambda *_: int('a bug'))
    with pytest.raises(ValueError, match='invalid literal'):
        forage('graph', save_map(two_rooms(), tmp_path))


def test_only_plotting_imports_matplotlib_and_only_nodes_import_ros():
    script = ('import sys, forage_bandit.bounds, forage_bandit._cli.main, '
              'forage_bandit._ros.sim.run; from forage_bandit import *; '
              'print({"matplotlib", "rclpy"} & set(sys.modules))')
    assert subprocess.check_output([sys.executable, '-c', script], cwd=ROOT, text=True) == 'set()\n'


def test_graph_says_what_was_left_out(forage, tmp_path):
    code, out, errors = forage('graph', save_map(two_rooms(LOWER_DOOR, UPPER_DOOR), tmp_path),
                               '--start', 1, 1, '--patch-size', 2)
    assert code == 0
    assert out.startswith('9 patches with 12 links cover 24 m2')
    assert 'left out, not reachable: 23.8 m2' in out
    assert 'try a patch size of 0.5 m' in errors
    assert 'cannot be reached' in errors
    assert Image.open('map-patches.png').width > 600


def test_graph_does_not_warn_of_grey_in_a_keepout_mask(forage, tmp_path):
    (tmp_path / 'mask').mkdir()
    mask = save_map(Grid(np.full((9, 9), -1), 0.1), tmp_path / 'mask')
    mask.write_text(mask.read_text().replace('0.196', '0.25'))
    assert forage('graph', save_map(two_rooms(), tmp_path), '--keepout', mask)[::2] == (0, '')


def test_graph_does_not_draw_over_the_map(forage, tmp_path):
    path = save_map(two_rooms(), tmp_path)
    Image.open('map.pgm').save('map.png')
    path.write_text(path.read_text().replace('pgm', 'png'))
    assert 'is an input' in forage('graph', path, '--out', 'map.png')[2]


@pytest.mark.thorough
def test_bench_prints_a_table_and_a_plot(forage, tmp_path):
    code, out, _ = forage('bench', '--map', save_map(two_rooms(), tmp_path), '--steps', 300,
                          '--runs', 4, '--curves', 'curves.csv')
    regrets = {line.split()[0]: float(line.split()[1]) for line in out.splitlines()[2:-2]}
    ends = {row['policy']: float(row['mean'])
            for row in csv.DictReader((tmp_path / 'curves.csv').read_text().splitlines())}
    assert ends == pytest.approx(regrets, abs=0.6)
    assert (code, len(regrets)) == (0, 6)
    assert regrets['graphical_block_ucl'] < regrets['graphical_block_ucl:prior=flat'] / 2
    assert Image.open('bench.png').width > 500


@pytest.mark.thorough
def test_bench_drives_in_minutes_with_a_real_sensor_and_writes_a_row_a_run(forage, tmp_path):
    code, out, _ = forage('bench', '--map', save_map(two_rooms(), tmp_path), '--field', 'rssi',
                          '--minutes', 4, '--runs', 2, '--out', 'runs.csv', '--out', 'a.png')
    rows = list(csv.DictReader((tmp_path / 'runs.csv').read_text().splitlines()))
    assert (code, len(rows), 'minutes away' in out) == (0, 8, True)
    assert [(row['policy'], row['seed'], row['found'], row['fooled']) for row in rows[:2]] == [
        ('graphical_block_ucl', seed, '1', '0') for seed in '01']
    assert all(0 <= float(row['minutes_away']) <= 4 for row in rows)


@pytest.mark.thorough
def test_reproduce_gives_the_same_on_any_number_of_cores(forage, tmp_path):
    one, two = (forage('reproduce', 'exp3s', '--effort', 0.01, '--jobs', jobs) for jobs in (1, 2))
    assert one[:2] == (0, two[1])
    assert (tmp_path / 'figures/exp3s.png').exists()


@pytest.mark.thorough
def test_reproduce_draws_every_experiment(forage, tmp_path):
    assert forage('reproduce', '--effort', 0.01)[0] == 0
    assert {path.stem for path in tmp_path.glob('figures/*.png')} == set(EXPERIMENTS)
