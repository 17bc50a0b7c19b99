"""Turns a state of version 2 or 3 into version 4, which keeps its doubts as records."""

from typing import Any

import numpy as np

from ..._checks import MAX_REWARD
from ..._maps.grid import MAX_METRES
from ..evidence.readings import SIDE, VOID, WIND
from ..evidence.squares import SQUARE
from ..records import BaselineSet, Constant, Known, Record, Round, Standing
from ..settings import MissionSettings
from ..stored import MOST, array, coordinates, counter

_SQUARE_V3 = np.dtype([('column', '<i4'), ('row', '<i4'), ('right', 'u1'), ('up', 'u1'),
                      ('edition', '<u2'), ('version', '<u8'), ('count', '<f4'), ('pulls', '<f4'),
                      ('scatter', '<f4'), ('mean', '<f8')])
_SIDE_V3 = 0.5  # In metres.


def migrate(header: dict[str, Any], arrays: dict[str, np.ndarray], settings: MissionSettings,
            new_origin: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header and the arrays as version 4 has them.

    The old versions did not say why a reading was voided. So such a reading becomes stale: it
    clears nothing, and is followed up if it is high.
    """
    team: dict[str, Any] = header['team'] if header['version'] == 3 else {
        'origin': new_origin, 'epoch': 0, 'accounts': []}
    epoch = counter('epoch', team['epoch'])
    began = header.get('round_from', 0)
    restarts = [(0, epoch)] if epoch else [(team['origin'], 1)] if began else []
    round_ = sum(count for _, count in restarts)
    records: list[Record] = [Round(began, began)] if round_ else []
    if began and settings.patrol:
        records.append(BaselineSet())
    records += [Known(x=x, y=y) for x, y in (
        coordinates('a spot', spot, 2) for spot in header.get('known_spots', []))]
    accounts = {origin: (name, held) for origin, name, held in team['accounts']}
    squares = {origin: _squares(arrays[f'team:{origin}'].astype(_SQUARE_V3, casting='no'),
                                round_, settings.limit) for origin in accounts}
    records += [Constant(value=settings.sign * float(table['mean'][0]), open=True,
                         about=origin) for origin, table in squares.items()
                if origin != team['origin'] and len(table) and not settings.no_signal
                and not (np.ptp(table['mean']) or table['scatter'].any())]
    name, held = accounts.pop(team['origin'], (settings.robot_name, 0))
    own = [(version, record.as_dict() | {'id': version, 'round': round_})
           for version, record in enumerate(records, held + 1)]
    values = arrays['reading:value']
    return header | {'watched': None, 'ledger': {
        'origin': team['origin'], 'restarts': restarts, 'calibrations': [], 'lost': [],
        'accounts': [[team['origin'], name, held + len(own), 0, own],
                     *([origin, *account, 0, []] for origin, account in accounts.items())]},
    }, arrays | {
        'reading:standing': (arrays['reading:spike'] == VOID) * int(Standing.STALE),
        **{f'reading:{name}': np.zeros(len(values)) for name in ('correction', 'whiffs', *WIND)},
        # The least that the highest of a row's readings can have been.
        'reading:top': values + settings.sign * np.sqrt(abs(arrays['reading:squares']) / np.maximum(
            arrays['reading:count'] * (arrays['reading:count'] - 1), 1)),
        f'squares:{team["origin"]}': np.zeros(0, SQUARE),
        **{f'squares:{origin}': table for origin, table in squares.items()}}


def _squares(old: np.ndarray, round_: int, limit: float) -> np.ndarray:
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
