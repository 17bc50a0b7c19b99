"""The logs of instruments that are common enough to open with no options."""

import re
from typing import NamedTuple

from ..._mission.settings import MissionSettings
from .headings import key
from .table import TOP, Row, Table, with_rows

_BGEIGIE = re.compile(r'\$\w{5,6},\w*,\d{4}-\d\d-\d\dT[^,]*(,\d+){3},[AV],')
_BGEIGIE_HEADINGS = ['sentence', 'device', 'time', 'count rate (cpm)', 'counts (in 5 s)', 'total',
                     'valid', 'latitude', 'north', 'longitude', 'east', 'altitude', 'fix',
                     'satellites', 'precision']
ROLLING_MINUTE = _BGEIGIE_HEADINGS[3]


class Defaults(NamedTuple):
    """What the options of the same names are, unless the user gives them."""

    column: str = ''
    by: str = ''
    where: tuple[str, ...] = ()


def bgeigie_table(lines: list[str]) -> Table | None:
    """Safecast's bGeigie and its kin, such as CzechRad, write NMEA sentences with no header."""
    if not any(map(_BGEIGIE.match, lines[:TOP])):
        return None
    from pynmea2 import NMEASentence
    table = with_rows(lines, 0, Table(_BGEIGIE_HEADINGS, ',', [9, 7]))
    intact = []
    for row in table.rows:
        sentence, _, checksum = ','.join(row.cells).partition('*')
        intact.append(checksum[:2].upper() == f'{NMEASentence.checksum(sentence[1:]):02X}')
    # A spreadsheet that saves the file again spoils every checksum, and no row.
    trusted = 2 * sum(intact) > len(intact)
    rows = []
    for (line, cells, garbled), whole in zip(table.rows, intact, strict=True):
        if 'V' in (*cells[6:7], *cells[12:13]):  # The count or the fix is void.
            cells[7:11] = [''] * 4
        rows.append(Row(line, cells, garbled or (trusted and not whole)))
    return table._replace(rows=rows, width=0)


def defaults_of(table: Table, settings: MissionSettings) -> Defaults:
    if table.headings == _BGEIGIE_HEADINGS:
        # A limit is in the unit that the display shows. A source is placed better by the counts
        # of 5 s, since those are not smeared along a minute of the way.
        return Defaults(_BGEIGIE_HEADINGS[4] if settings.source_kind else ROLLING_MINUTE)
    keys = list(map(key, table.headings))
    if {'mac', 'rssi', 'firstseen', 'type'} <= set(keys):  # WiGLE lists masts and Bluetooth too.
        has_wifi = 'WIFI' in map(str.upper, table.column(keys.index('type')))
        return Defaults('RSSI', '' if settings.source_kind else 'MAC',
                        ('Type=WIFI',) if has_wifi else ())
    return Defaults()
