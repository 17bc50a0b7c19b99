import warnings

import numpy as np
import pytest
from PIL import Image
from support import published

from forage_bandit import MapError, MapWarning, build_patches, load_map

GREYS = np.array([[0, 50, 100, 150], [205, 230, 254, 255]], np.uint8)
KEYS = {'image': 'map.png', 'resolution': '0.05', 'origin': '[1, -2, 0]', 'negate': '0',
        'free_thresh': '0.196', 'occupied_thresh': '0.65'}
TRINARY = [[-1, 0, 0, 0], [100, 100, -1, -1]]


@pytest.fixture
def write(tmp_path):
    def write(pixels=GREYS, **keys):
        Image.fromarray(pixels).save(tmp_path / 'map.png')
        path = tmp_path / 'map.yaml'
        path.write_text(''.join(f'{key}: {value}\n' for key, value in (KEYS | keys).items()
                                if value is not None))
        return path
    return write


@pytest.mark.parametrize(('keys', 'expected'), [
    ({}, TRINARY),
    ({'mode': 'Scale'}, [[0, 0, 0, 0], [100, 100, 91, 48]]),
    ({'mode': 'raw', 'negate': 1}, [[-1, -1, -1, -1], [0, 50, 100, -1]]),
    ({'negate': 'true'}, [[100, 100, 100, 100], [0, -1, -1, -1]]),
    ({'resolution': '5e-2'}, TRINARY),
])
@pytest.mark.filterwarnings('ignore:.*grey 205')
def test_modes_give_nav2s_values_bottom_row_first(write, keys, expected):
    grid = load_map(write(**keys))
    assert grid.data.dtype == np.int8
    assert grid.data.tolist() == expected
    assert (grid.resolution, grid.origin) == (0.05, (1, -2, 0))


@pytest.mark.parametrize(('mode', 'expected'), [('trinary', -1), ('scale', -1), ('raw', 0)])
def test_a_translucent_pixel_is_unknown_unless_raw(write, mode, expected):
    assert load_map(write(np.array([[[0, 0, 0, 254]]], np.uint8), mode=mode)).data == expected


def test_ascii_pgm_with_windows_line_ends(write, tmp_path):
    (tmp_path / 'a.pgm').write_bytes(b'P2\r\n# made by hand\r\n4 2\r\n255\r\n'
                                     b'0 50 100 150\r\n205 230 254 255\r\n')
    path = write(image='a.pgm')
    path.write_bytes(b'\xef\xbb\xbf' + path.read_bytes().replace(b'\n', b'\r\n'))
    assert load_map(path).data.tolist() == TRINARY


@pytest.mark.filterwarnings('ignore::DeprecationWarning')
@pytest.mark.parametrize('text', ['', '2 1 255 7', '2 1 255 7 256', '2 1 0 0 0', '2 1 255 7 x'])
def test_a_broken_ascii_pgm_is_refused(write, tmp_path, text):
    (tmp_path / 'a.pgm').write_text(f'P2 {text}')
    with pytest.raises(MapError, match='cannot read the image'):
        load_map(write(image='a.pgm'))


@pytest.mark.parametrize(('keys', 'words', 'yaw'), [
    ({'free_thresh': 0.25}, '1 pixels of grey 205', 0),
    ({'origin': '[0, 0, 1.5]'}, 'yaw is 1.5', 1.5),
    ({'origin': '[0, 0, -nan]'}, 'yaw is nan', 0),
    ({'origin': '[0, 0, .nan]'}, 'yaw is nan', 0),
])
def test_warnings(write, keys, words, yaw):
    with pytest.warns(MapWarning, match=words):
        assert load_map(write(**keys)).origin[2] == yaw


@pytest.mark.parametrize(('keys', 'words'), [
    ({'image': '/home/someone/map.png'}, 'beside the YAML lies map.png'),
    ({'image': 'map.yaml'}, 'cannot read the image'),
    ({'negate': None, 'origin': None}, 'missing origin, negate'),
    ({'mode': 'binary'}, 'mode must be one of'),
    ({'resolution': 0}, 'resolution must be above 0'),
    ({'resolution': '0,05'}, "resolution must be a finite number, not '0,05'"),
    ({'origin': '[1, 2]'}, 'origin must be three numbers'),
    ({'origin': '[.nan, 2, 0]'}, 'origin must be a finite number'),
    ({'origin': '[1, 2'}, 'not valid YAML'),
    ({'free_thresh': 25}, 'free_thresh must be between 0 and 1'),
])
def test_refusals_name_the_cause(write, keys, words):
    with pytest.raises(MapError, match=words):
        load_map(write(**keys))


def test_a_missing_file_and_an_image_in_place_of_the_yaml(write, tmp_path):
    with pytest.raises(MapError, match='No such file'):
        load_map(tmp_path / 'none.yaml')
    with pytest.raises(MapError, match=r'give the \.yaml'):
        load_map(write().with_suffix('.png'))


def test_a_map_past_the_limit_is_refused_from_its_header(write, tmp_path):
    (tmp_path / 'big.pgm').write_bytes(b'P5\n9000 9000\n255\n')
    with pytest.raises(MapError, match='64,000,000'):
        load_map(write(image='big.pgm'))


@pytest.mark.parametrize(('name', 'count'), [
    ('nav2_tb3_sandbox/tb3_sandbox', 32), ('aws_small_house/map', 183),
    ('aws_small_warehouse/map', 266), ('nav2_depot/depot', 454), ('ipa_carpark/map', 3049),
    ('f1tenth_stata_basement/stata_basement', 930), ('nav2_100by100_20/100by100_20', 8558)])
def test_published_maps_give_about_the_expected_patches(name, count):
    with warnings.catch_warnings():
        warnings.simplefilter('ignore', MapWarning)
        grid = load_map(published(f'maps/{name}.yaml'))
    assert len(build_patches(grid).graph) == pytest.approx(count, rel=0.12, abs=6)
