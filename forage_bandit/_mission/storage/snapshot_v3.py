"""Turns a state of version 2 or 3 into version 4, which keeps its doubts as records."""

from typing import Any

import numpy as np

from ..._checks import whole
from ..evidence.readings import VOID, WIND
from ..evidence.squares import SQUARE
from ..records import Baseline, Constant, Known, Record, Round, Standing
from ..settings import MissionSettings
from ..stored import MOST, coordinates
from .squares_v3 import SQUARE_V3, from_version_3


def migrate(header: dict[str, Any], arrays: dict[str, np.ndarray], settings: MissionSettings,
            new_origin: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header and the arrays as version 4 has them.

    The old versions did not say why a reading was voided. So such a reading becomes stale: it
    clears nothing, and is followed up if it is high.
    """
    team: dict[str, Any] = header['team'] if header['version'] == 3 else {
        'origin': new_origin, 'epoch': 0, 'accounts': []}
    epoch = whole('epoch', team['epoch'], 0, MOST)
    began = header.get('round_from', 0)
    restarts = [(0, epoch)] if epoch else [(team['origin'], 1)] * bool(began)
    round_ = sum(count for _, count in restarts)
    records: list[Record] = [Round(began, began)] * bool(round_)
    records += [Baseline()] * bool(began and settings.patrol)
    records += [Known(x=x, y=y) for x, y in (
        coordinates('a spot', spot, 2) for spot in header.get('known_spots', []))]
    accounts = {origin: (name, held) for origin, name, held in team['accounts']}
    squares = {origin: from_version_3(arrays[f'team:{origin}'].astype(SQUARE_V3, casting='no'),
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
