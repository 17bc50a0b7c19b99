import numpy as np
import pytest
from support import published

from forage_bandit import build_patches
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import sim_floor
from forage_bandit._sim.survey import SurveyField, make_field
from forage_bandit._storage.survey.reader import read_survey

CLEAN = 'x,y,rssi,note\n0.5,1.25,-60,a\n1.5,2,,b\n2.5,3,-71.5,c\n'


@pytest.fixture
def read(tmp_path):
    def read(content, column='rssi'):
        path = tmp_path / 'survey.csv'
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_survey(str(path), column).tolist()
    return read


@pytest.mark.parametrize('content', [
    CLEAN, CLEAN.replace(',', '\t'), CLEAN.replace(',', ';').replace('.', ','), CLEAN.upper(),
    '\ufeff' + CLEAN.replace('\n', '\r\n'), CLEAN.replace('\n', '\r'), CLEAN.replace(',', ', '),
    'Survey of the flat,,,\n\n' + CLEAN + ',,,\n\n', CLEAN.replace(',,', ',NaN,'),
    CLEAN.replace('x,y,rssi', 'X (m),Y (m),RSSI [dBm]'), CLEAN.replace('0.5', '"0.5"')])
def test_files_as_spreadsheets_save_them(read, content):
    assert read(content) == [[0.5, 1.25, -60], [2.5, 3, -71.5]]


@pytest.mark.parametrize('content', [
    'x,y,rssi\n1,2,"-1,250.25"\n', 'x;y;rssi\n1;2;-1.250,25\n', 'x;y;rssi\n1;2;-1\xa0250,25\n',
    'x\ty\trssi\n1\t2\t-1,250.25\n', "x;y;rssi\n1;2;-1'250.25\n", '# x  y  rssi\n  1  2\t-1250.25',
    'the x and y of a walk\nx (m) y (m) rssi\n--- --- ---\n1 2 -1250.25\n\n'])
def test_grouped_thousands_and_runs_of_blanks(read, content):
    assert read(content) == [[1, 2, -1250.25]]


@pytest.mark.parametrize(('content', 'column', 'words'), [
    ('x,y,a,b,note\n1,2,3,4,c\n', '', 'the column must be named; it has a, b$'),
    (CLEAN, 'lux', "no column 'lux'"), ('lat,lon,v\n45,7,1\n', '', 'is in degrees'),
    (CLEAN, 'note', "Line 2 has x '0.5', y '1.25', note 'a'"), ('a,b\n1,2\n', '', 'no header row'),
    ('x,y,rssi\n', '', 'a header and no rows'),
    ('x,y,rssi\n1,2,\n', '', 'no row has'),
    (CLEAN.replace('.', ','), 'rssi', 'more cells than the header'),
    ('x y v\n0 5 2 3\n1 5 3 3\n2 5 4 3\n', '', 'give that column a heading'),
    ('x y v\n1 2 3\n1 3\n1 2 3\n', '', 'Line 3 has .* among 2 cells'),
    ('x;y;v\n1,5;2;12.34\n', '', "'12.34' among 3 cells, where numbers with ','"),
    ('x;y;v\n1;2;1.234\n', '', 'decimals or thousands'),
    (CLEAN.encode('utf-16'), 'rssi', 'CSV UTF-8')])
def test_what_cannot_be_read_is_named(read, content, column, words):
    with pytest.raises(ValueError, match=words):
        read(content, column)


def test_the_noise_is_replayed_as_it_was_measured():
    rng = np.random.default_rng(0)
    places = rng.uniform(0, (6, 1), (3000, 2))
    noise = (places[:, 0] > 3) * rng.choice([-2, 2], 3000)
    field = SurveyField(np.c_[places, places[:, 0] + noise])
    quiet, loud = (np.array([field.read((x, 0.5), 0, rng) for _ in range(300)]) for x in (1, 5))
    assert (quiet.mean(), loud.mean()) == pytest.approx((1, 5), abs=0.5)
    assert quiet.std() < 0.1
    assert abs(loud - 5).min() > 1


def test_a_published_survey_gives_a_floor_and_its_noise():
    path = str(published('fields/ble_flat_robot/calibration_df.csv'))
    assert 30 < len(build_patches(sim_floor('', path, 'rssi_2')).graph) < 100
    assert 3.5 < make_field(FieldSettings(field=path, column='rssi_2'), None).noise_std < 5.5
