"""Reads a survey: a CSV of x, y and readings, as spreadsheets save it."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from .._checks import InputError
from .kinds import KINDS

_MAX_BYTES = 200_000_000
_EMPTY = {'', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '-'}
_GROUPED = re.compile(r'[-+]?[1-9]\d{0,2}([.,]\d{3})')


def read_survey(name: str, column: str = '') -> np.ndarray:
    """The rows (x, y, reading) that have all three."""
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f'field must be {", ".join(KINDS)} or a CSV file, not {name!r}')
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f'larger than the limit of {_MAX_BYTES // 10 ** 6} MB')
        return _parse(path.read_text(encoding='utf-8-sig').splitlines(), column)
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error
    except (InputError, csv.Error) as error:
        raise InputError(f'{path}: {error}') from error


def _key(name: str) -> str:
    """A column's name without case, padding or a unit in brackets."""
    return re.sub(r'\s*[(\[].*[)\]]$', '', name.strip()).casefold()


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:100], 1):
        for separator in ',;\t|':
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if {'x', 'y'} <= set(map(_key, names)):
                return number, separator, names
    raise InputError('no header row names the columns x and y')


def _chosen(names: list[str], column: str) -> list[int]:
    keys = [_key(name) for name in names]
    others = [key for key in keys if key not in ('', 'x', 'y')]
    wanted = _key(column) or ('value' if 'value' in others or len(others) != 1 else others[0])
    if wanted not in keys:
        problem = f'there is no column {column!r}' if column else 'the column must be named'
        raise InputError(f'{problem}; it has {", ".join(others) or "only x and y"}')
    for key in ('x', 'y', wanted):
        if keys.count(key) > 1:
            raise InputError(f'two columns are named {key!r}')
    return [keys.index(key) for key in ('x', 'y', wanted)]


def _parse(lines: list[str], column: str) -> np.ndarray:
    top, separator, names = _header(lines)
    chosen = _chosen(names, column)
    table = []
    reader = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True, strict=True)
    for row in reader:
        line = top + reader.line_num
        if any(cell.strip() for cell in row[len(names):]):
            raise InputError(f'line {line} has more cells than the header; are its decimal commas '
                             'unquoted?')
        cells = [row[index].strip() if index < len(row) else '' for index in chosen]
        if row != names and not any(cell.casefold() in _EMPTY for cell in cells):
            table.append((line, cells))
    mark = _decimal_mark(table, separator)
    rows = [[_number(cell, mark, line) for cell in cells] for line, cells in table]
    if not rows:
        raise InputError(f'no row has x, y and {names[chosen[2]].strip()}')
    return np.array(rows)


def _decimal_mark(table: list[tuple[int, list[str]]], separator: str) -> str:
    """The mark of the first number that cannot be read as grouped thousands."""
    marked = [(line, cell) for line, cells in table for cell in cells if {*cell} & {*'.,'}]
    for _, cell in marked:
        if not _GROUPED.fullmatch(cell):
            return ',' if cell.rfind(',') > cell.rfind('.') else '.'
    for line, cell in marked:
        if ',' in cell or separator == ';':
            raise InputError(f'line {line}: {cell!r} may have decimals or thousands; save the '
                             'numbers without a thousands separator, or as 1.2340')
    return '.'


def _number(cell: str, mark: str, line: int) -> float:
    text = cell.replace('\N{MINUS SIGN}', '-')
    try:
        if ('.' if mark == ',' else ',') not in text and math.isfinite(
                value := float(text.replace(',', '.'))):
            return value
    except ValueError:
        pass
    raise InputError(f'line {line}: {cell!r} is not a plain finite number with {mark!r} as its '
                     'decimal mark')
