"""The squares of a state file of version 3."""

import numpy as np

from ..._checks import MAX_REWARD
from ..._maps.grid import MAX_METRES
from ..evidence.readings import SIDE
from ..evidence.squares import SQUARE
from ..stored import MOST, array

SQUARE_V3 = np.dtype([('column', '<i4'), ('row', '<i4'), ('right', 'u1'), ('up', 'u1'),
                      ('edition', '<u2'), ('version', '<u8'), ('count', '<f4'), ('pulls', '<f4'),
                      ('scatter', '<f4'), ('mean', '<f8')])
_SIDE_V3 = 0.5  # In metres.


def from_version_3(old: np.ndarray, round_: int, limit: float) -> np.ndarray:
    """Convert squares of version 3, which kept no highest reading.

    Each gets the least one that its mean and scatter allow.
    """
    for name, low, high in (('column', -2 * MAX_METRES, 2 * MAX_METRES), ('version', 1, MOST),
                            ('row', -2 * MAX_METRES, 2 * MAX_METRES), ('count', 0, MOST),
                            ('pulls', 0, MOST), ('scatter', 0, 1e38),
                            ('mean', -2 * MAX_REWARD, 2 * MAX_REWARD)):
        array(name, old[name], low, high)
    new = np.zeros(len(old), SQUARE)
    for name in ('edition', 'version', 'count', 'pulls', 'scatter', 'mean'):
        new[name] = old[name]
    for index, part, axis in (('column', 'right', 'x'), ('row', 'up', 'y')):
        new[index] = old[index].astype(np.int64) * round(_SIDE_V3 / SIDE)
        new[axis] = new[f'top_{axis}'] = _SIDE_V3 * (old[index] + (old[part] + 0.5) / 256)
    new['round'] = round_
    new['pull'] = old['version']
    new['top'] = new['peak'] = new['mean'] + new['scatter'] / np.sqrt(np.maximum(new['count'], 1))
    new['overs'] = np.where(new['mean'] > limit, new['pulls'], new['top'] > limit) * (
        new['count'] > 0)
    return new
