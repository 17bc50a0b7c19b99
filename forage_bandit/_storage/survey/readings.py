"""The cells of a column of readings, as numbers in one unit."""

import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from ..._checks import InputError
from .headings import key, name_and_unit
from .numbers import SPACES, is_empty, to_number
from .table import Table

_OVERLOAD = re.compile(r'o\.?l\.?|ovl|over([ _-]?(load|range|flow|limit))?|hi(gh)?|'
                       r'sat(urated)?|\+?inf', re.IGNORECASE)
_READING = re.compile(rf'(\D*?)([-+\N{{MINUS SIGN}}]?[.,]?\d(?:[\d.,]|[{SPACES}]\d)*'
                      r'(?:[eE][-+]?\d+)?)\s*(.*)')
# What may stand in place of a digit, as in 5O0. With a 0 there, the reading keeps its size.
_FOR_A_DIGIT = re.compile(r'[oO]|(?<=\d)[^\d\s.,:/+-](?=\d)')
_BOUNDS = {'': 0, '>': 1, '>=': 1, '≥': 1, '<': -1, '<=': -1, '≤': -1}
# Casefolding turns the sign for micro into this Greek letter.
_PREFIXES = {'': 1.0, 'n': 1e-9, 'u': 1e-6, '\N{GREEK SMALL LETTER MU}': 1e-6, 'm': 1e-3, 'k': 1e3}
# Each unit's base, and how many of those it is.
_UNITS = {prefix + base: (base, factor) for prefix, factor in _PREFIXES.items()
          for base in ('sv/h', 'gy/h', 'r/h', 'rem/h', 'g/m3', 'w', 'w/m2', 'v', 'v/m', 't', 'lx',
                       'lux', 'cps', 'cpm', 'ohm', 'dbm', 'db', '%', '%lel')}
_UNITS |= {name: ('cps', factor / 60) for name, (base, factor) in _UNITS.items() if base == 'cpm'}
_UNITS |= {'ppb': ('ppm', 1e-3), 'ppm': ('ppm', 1.0), 'vol%': ('ppm', 1e4), '%vol': ('ppm', 1e4)}


class ReadingColumn(NamedTuple):
    values: np.ndarray  # An empty cell is nan, and an overload is infinite.
    sides: np.ndarray  # 1 for a reading such as >1000, -1 for one such as <0.1, and else 0.
    garbled: np.ndarray  # The value of such a cell is a guess, or nan.
    unit: str
    others: list[str]  # The units that were converted to it.


def read_cell(cell: str, mark: str) -> tuple[float, int, bool, str]:
    """Its value, its side, whether it is garbled, and any unit after the number."""
    if math.isfinite(value := to_number(cell, mark)):
        return value, 0, False, ''
    if _OVERLOAD.fullmatch(cell):
        return math.inf, 1, False, ''
    if is_empty(cell) or not (found := _READING.fullmatch(cell[:100])):
        return math.nan, 0, not is_empty(cell), ''
    before, number, after = found.groups()
    value = to_number(number, mark)
    if before.strip() in _BOUNDS and math.isfinite(value) and (not after or _base(after)):
        return value, _BOUNDS[before.strip()], False, after
    if re.match(r'-\d\d-\d\d', after):  # The next line, which begins with a year, has run into it.
        number, after = number[:-4], ''
    guesses = [_FOR_A_DIGIT.sub('0', cell[:100]), '' if re.match(r'\S*\d', after) else number]
    guess = np.fmax.reduce([to_number(each, either) for each in guesses for either in '.,'])
    return guess, 0, True, ''


def read_readings(table: Table, column: int, mark: str, wanted_unit: str) -> ReadingColumn:
    """They are in the `wanted_unit` if that can be, else in the heading's, else in most rows'."""
    values, sides, garbled, suffixes = zip(*(read_cell(cell, mark)
                                             for cell in table.column(column)), strict=True)
    heading_unit = name_and_unit(table.headings[column])[1]
    named = _unit_column(table, column)
    # In a column of units, an empty cell may stand for any of them.
    plain = '' if any(named) else heading_unit or wanted_unit
    units = [suffix or each or plain for suffix, each in zip(suffixes, named, strict=True)]
    counts = Counter(each for each, value, row in zip(units, values, table.rows, strict=True)
                     if not (math.isnan(value) or row.garbled))
    unsaid = counts.pop('', 0)
    usual = max(counts, key=counts.__getitem__, default='')
    asked = [wanted_unit, heading_unit] if _base(usual) else [heading_unit]
    unit = next(filter(_base, asked), usual or heading_unit)
    factors = {each: _factor(each, unit) for each in counts}
    if not all(factors.values()) and (len(set(map(_plain, counts))) > 1 or _base(usual)):
        raise InputError(f'the readings are in {", ".join(list(counts)[:9])}, which cannot all be '
                         f'converted to {unit}; choose one with --where, or give each its file')
    if any(suffixes) and unsaid > counts.total():
        raise InputError(f'some readings are in {usual}, and most have no unit; give theirs in the '
                         'heading, in brackets, or with --set sensor_unit')
    worst = max(filter(None, factors.values()), default=1.0)
    in_doubt = [not each for each in units] & ~np.isnan(values) & (len(set(factors.values())) > 1)
    converted = np.multiply(values, [factors.get(each) or worst for each in units])
    return ReadingColumn(converted, np.array(sides), garbled | in_doubt, unit,
                         [each for each, factor in factors.items() if factor not in (0, 1)])


def _unit_column(table: Table, column: int) -> list[str]:
    """That which is named after the readings goes first, and then the nearest after them.

    Readings whose heading has a unit take another only from their own or the very next column.
    """
    keys = list(map(key, table.headings))
    has_a_unit = name_and_unit(table.headings[column])[1]
    found = []
    for index, name in enumerate(keys):
        of_what, is_named = re.subn(r'[\W_]*units?(?![a-z])[\W_]*', '', name)
        cells = table.first_cells(index)
        holds_units = 2 * sum(bool(_base(cell)) and len(cell) > 1 for cell in cells) > len(cells)
        is_own = of_what == keys[column]
        is_anothers = (is_named and of_what and of_what in keys) or (has_a_unit
                                                                     and index != column + 1)
        if (holds_units or (is_named and table.holds_words(index))) and (is_own or not is_anothers):
            found.append((not is_own, index < column, abs(index - column), index))
    return table.column(min(found)[-1]) if found else [''] * len(table.rows)


def _plain(unit: str) -> str:
    return re.sub(r'[\s^]|(?<=/h)r', '', unit.casefold().replace('³', '3').replace('²', '2'))


def _base(unit: str) -> str:
    return _UNITS.get(_plain(unit), ('', 0))[0]


def _factor(unit: str, target: str) -> float:
    """It is 0 if they measure different things."""
    (base, size), (other, other_size) = (_UNITS.get(_plain(each), (_plain(each), 1.0))
                                         for each in (unit, target))
    return size / other_size if base == other else 0.0
