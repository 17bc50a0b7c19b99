"""Which of a table's columns hold readings, and which tell one sensor or sender from another."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from statistics import mode

from ..._checks import InputError
from ..wild_fixes import MOST_BAD
from .headings import axis_of, key
from .table import Table
from .times import TIMES
from .wind import is_wind

# Instruments log these beside their readings.
_ANCILLARY = {'alt', 'altitude', 'elevation', 'accuracy', 'hdop', 'sats', 'satellites', 'fix',
              'speed', 'heading', 'yaw', 'z', 'id', 'index', 'seq', 'note', 'notes', 'comment'}
_NAMING = re.compile(r'(.*[\W_])?(mac|b?e?ssid|addr(ess)?|uuid|name|id|ap|beacon|device|sensor|'
                     r'channel|gas|species|analyte|parameter|quantity|nuclide|isotope)')
_ADDRESS = re.compile(r'([\da-f]{2}[:-]){5}[\da-f]{2}', re.IGNORECASE)


def named(table: Table, name: str) -> list[int]:
    """The columns with this heading, name or number, or that fit a pattern such as `rssi_*`."""
    readings = of_readings(table) if '*' in name else []
    tests: list[Callable[[int, str], bool]] = [
        lambda _, heading: heading.strip() == name.strip(),  # Two may differ only in their units.
        lambda _, heading: key(heading) == key(name),
        lambda index, _: str(index + 1) == name,
        lambda index, heading: index in readings and fnmatchcase(key(heading), key(name))]
    for test in tests:
        if found := [index for index, each in enumerate(table.headings) if test(index, each)]:
            return found
    raise refusal(table, f'there is no column {name!r}', _others(table))


def refusal(table: Table, problem: str, columns: list[int]) -> InputError:
    names = ', '.join(table.heading(index) for index in columns)
    return InputError(f'{problem}; it has {names or "only the position"}')


def _others(table: Table) -> list[int]:
    return [index for index, heading in enumerate(table.headings)
            if key(heading) and index not in table.position]


def of_readings(table: Table, taken: Collection[int] = ()) -> list[int]:
    """All the columns that may be meant, if none is named."""
    keys = list(map(key, table.headings))
    found = [index for index in _others(table) if index not in taken
             and ':' not in mode(table.first_cells(index))]  # That is a time or an address.
    tests: list[Callable[[int], bool]] = [
        lambda index: keys[index] == 'value', lambda index: keys[index] not in TIMES,
        lambda index: not (is_wind(keys[index]) or axis_of(keys[index])),
        lambda index: keys[index] not in _ANCILLARY, lambda index: not table.holds_words(index)]
    for test in tests:
        found = list(filter(test, found)) or found
    if not found:
        raise refusal(table, 'there is no column of readings', _others(table))
    return found


def chosen_rows(table: Table, column: int, pattern: str) -> tuple[Table, list[str]]:
    """Also what must be said of the choice. A garbled row stays, unless it shows that it is of
    another. A few empty cells are slips, so their rows are garbled; many are a value of their own.
    """
    cells = table.column(column)
    wanted = {cell for cell in set(cells) if cell.casefold() == pattern.casefold()
              or fnmatchcase(cell.casefold(), pattern.casefold())}
    if not wanted:
        raise InputError(f'no row has the {table.heading(column)} {pattern!r}; they have '
                         + _commonest(cells))
    rows = list(zip(table.rows, cells, strict=True))
    others = {cell for row, cell in rows if cell and not row.garbled} - wanted
    empty = 0 if '' in wanted else cells.count('')
    problems = []
    if empty > MOST_BAD * sum(cell in wanted for cell in cells):
        problems.append(f'The {table.heading(column)} is empty in {empty:,} rows, which are left '
                        'out.')
    elif empty:
        rows = [(row._replace(garbled=row.garbled or not cell), cell) for row, cell in rows]
    return table._replace(rows=[row for row, cell in rows if cell in wanted
                                or (row.garbled and others.isdisjoint(row.cells))]), problems


def refuse_a_mixture(table: Table, chosen: Collection[int], readings: Collection[int]) -> None:
    """Ask which is meant, if some column says that the rows are of several things.

    Names that each stay at one place are only those of fixed detectors, or of the places. A column
    that only follows one by which the rows were `chosen`, as SSID follows MAC, is settled too.
    """
    table = table._replace(rows=[row for row in table.rows if not row.garbled])
    for index in sorted(set(_others(table)) - {*chosen, *readings}):
        name = key(table.headings[index])
        cells = table.column(index)
        kinds = set(cells) - {''}
        words = table.holds_words(index)
        is_named = _NAMING.fullmatch(name) and (words or name.endswith('id'))
        is_address = _ADDRESS.fullmatch(mode(cells or ['']))
        if len(kinds) < 2 or not (words or is_named or is_address):
            continue
        if any(len(set(zip(each, cells, strict=True))) == len(set(each))
               for each in map(table.column, chosen)):
            continue
        places = list(zip(*map(table.column, table.position), strict=True))
        pairs = {(cell, place) for cell, place in zip(cells, places, strict=True) if cell}
        # In a long table, each place has a row for each thing that was measured there.
        is_long = (words and len(pairs) > 1.5 * len(set(places))
                   and cells.count(mode(cells)) < 0.6 * len(cells))
        if is_address or ((is_named or is_long) and len(pairs) > 2 * len(kinds)):
            heading = table.heading(index)
            raise InputError(
                f'the rows are of {len(kinds):,} different values of {heading}: '
                f'{_commonest(cells)}; choose one with --where {heading}=VALUE, map each with --by '
                f"{heading}, or take them as one with --where '{heading}=*'")


def _commonest(cells: list[str]) -> str:
    counts = Counter(filter(None, cells))
    return ', '.join(f'{cell[:40]} ({count:,} rows)' for cell, count in counts.most_common(8)
                     ) + (' and others' if len(counts) > 8 else '')
