import math
from types import SimpleNamespace as Message

import numpy as np
import pytest

from forage_bandit._storage.decoding import field_reader

MESSAGE = Message(data=3, cells=[Message(ppm=np.float32(0.5))], ranges=np.array([1.0, 2.0]), id='a')


@pytest.mark.parametrize(('path', 'value'), [('data', 3), ('cells[0].ppm', 0.5), ('ranges[-1]', 2),
                                             ('cells.0.ppm', 0.5), ('ranges[5]', math.nan)])
def test_field_paths(path, value):
    assert field_reader(path)(MESSAGE) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize('path', ['', 'lux', 'id', 'ranges', 'data[0]', 'cells[x]', 'data()'])
def test_a_path_to_no_number_is_named(path):
    with pytest.raises(ValueError, match='reward_field'):
        field_reader(path)(MESSAGE)
