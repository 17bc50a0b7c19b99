"""Reads a survey: a table of x, y and readings, as spreadsheets save it or robots log it."""

import csv
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._checks import MAX_REWARD, InputError
from .grid import MAX_METRES
from .number_text import decimal_mark, to_number
from .wind_columns import is_wind, wind_columns, wind_vectors

_MAX_BYTES = 200_000_000
_EMPTY = {'', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '-'}
_TIMES = ('stamp', 'time', 'timestamp', 't')
_BLANKS = ' '  # As a separator: any run of spaces and tabs.

_Table = list[tuple[int, list[str]]]  # The number of each line, and its cells.


class Survey(NamedTuple):
    rows: np.ndarray  # Of x, y and reading. One that has no place has nan for its x and y.
    times: np.ndarray | None  # Each row's seconds, if a column holds them and they never fall.
    winds: np.ndarray  # Each row's as x + iy, or nan.


def read_survey(name: str, column: str = '', xy: Sequence[str] = ('x', 'y')) -> np.ndarray:
    """The rows (x, y, reading) that have all three."""
    rows = read_whole_survey(name, column, xy).rows
    return rows[~np.isnan(rows).any(axis=1)]


def read_whole_survey(name: str, column: str, xy: Sequence[str], windy: bool = False) -> Survey:
    """The wind is read only if it is asked for, since its columns may be refused."""
    path = Path(name).expanduser()
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f'larger than the limit of {_MAX_BYTES // 10 ** 6} MB')
        return _parse(path.read_text(encoding='utf-8-sig').splitlines(), column,
                      list(map(_key, xy)), windy)
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error
    except (InputError, csv.Error) as error:
        raise InputError(f'{path}: {error}') from error


def _key(name: str) -> str:
    """A column's name without case, padding, a comment's mark or a unit in brackets."""
    return re.sub(r'\s*[(\[].*[)\]]$', '', name.strip().lstrip('#% ')).casefold()


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == _BLANKS:
        yield from enumerate((re.findall(r'[^ \t]+', line) for line in lines), 1)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=len(lines) > 1)
    for row in reader:
        yield reader.line_num, row


def _header(lines: list[str], xy: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:100], 1):
        for separator in ',;\t|' + _BLANKS:
            text = re.sub(r'^\s*[#%]|\s*[(\[].*?[)\]]', '', line) if separator == _BLANKS else line
            names = next(_rows([text], separator), (0, []))[1]
            # A title may have the words x and y in it too.
            if set(xy) <= set(map(_key, names)) and (separator != _BLANKS
                                                     or _heads(lines[number:number + 9], names)):
                return number, separator, names
    raise InputError(f'no header row names the columns {" and ".join(xy)}; `forage report` takes '
                     'others with --xy')


def _heads(lines: list[str], names: list[str]) -> bool:
    cells = next((row for _, row in _rows(lines, _BLANKS) if _holds_something(row)), [])
    return len(cells) >= len(names) and any(re.fullmatch(r'[-+]?[\d.,]+([eE][-+]?\d+)?', cell)
                                            for cell in cells)


def _holds_something(row: list[str]) -> bool:
    return any(map(str.isalnum, ''.join(row)))


def _chosen(names: list[str], column: str, xy: list[str]) -> list[int]:
    keys = [_key(name) for name in names]
    others = [key for key in keys if key not in ('', *xy)]
    readings = [key for key in others if key not in _TIMES] or others
    readings = [key for key in readings if not is_wind(key)] or readings
    wanted = _key(column) or ('value' if 'value' in others or len(readings) != 1 else readings[0])
    if wanted not in keys:
        problem = f'there is no column {column!r}' if column else 'the column must be named'
        raise InputError(f'{problem}; it has {", ".join(others) or "only the position"}')
    for key in (*xy, wanted):
        if keys.count(key) > 1:
            raise InputError(f'two columns are named {key!r}')
    return [keys.index(key) for key in (*xy, wanted, *[key for key in _TIMES if key in keys][:1])]


def _parse(lines: list[str], column: str, xy: list[str], windy: bool) -> Survey:
    top, separator, names = _header(lines, xy)
    chosen = _chosen(names, column, xy)
    rows = [(top + line, row) for line, row in _rows([*lines[top:], ''], separator)
            if row != names and _holds_something(row) and not row[0].startswith('#')]
    _check_widths(rows, len(names), separator)
    if 0 in chosen[:3] and _numbered(rows, len(names)):
        raise InputError('each row has one cell more than the header, and the first counts them; '
                         'give that column a heading')
    table = [(line, cells) for line, cells in _columns(rows, chosen)
             if cells[2].casefold() not in _EMPTY]
    placed = [(line, cells) for line, cells in table
              if not any(cell.casefold() in _EMPTY for cell in cells[:2])]
    if not placed:
        raise InputError(f'no row has {", ".join(xy)} and {names[chosen[2]].strip()}')
    mark = decimal_mark([(line, cell) for line, cells in placed for cell in cells[:3]], separator)
    numbers = {line: [_checked(cell, mark, line, most) for cell, most
                      in zip(cells, (MAX_METRES, MAX_METRES, MAX_REWARD), strict=False)]
               for line, cells in placed}
    # A row with a reading but no place belongs to the walk only if it lies within the table or has
    # a time. Beneath the table it is more likely a spreadsheet's total.
    kept = [(line, cells) for line, cells in table if line in numbers or (
        abs(to_number(cells[2], mark)) <= MAX_REWARD
        and (line < placed[-1][0] or not math.isnan(_seconds(cells, mark))))]
    found = np.array([numbers.get(line) or [math.nan, math.nan, to_number(cells[2], mark)]
                      for line, cells in kept])
    times, known = np.array([_seconds(cells, mark) for _, cells in kept]), ~np.isnan(found[:, 0])
    steps, winds = np.diff(times[known]), np.full(len(kept), complex(math.nan))
    if windy and (pair := wind_columns(names)):
        used = {line for line, _ in kept}
        winds = _winds(_columns([row for row in rows if row[0] in used], pair),
                       [names[index] for index in pair], separator)
    if not (len(steps) and (steps >= 0).all() and 0 < np.median(steps) <= 600):
        return Survey(found, None, winds)
    return Survey(found, np.interp(np.arange(len(times)), np.flatnonzero(known), times[known]),
                  winds)


def _columns(rows: _Table, indices: list[int]) -> _Table:
    return [(line, [row[index].strip() if index < len(row) else '' for index in indices])
            for line, row in rows]


def _winds(table: _Table, headings: list[str], separator: str) -> np.ndarray:
    mark = decimal_mark([(line, cell) for line, cells in table for cell in cells
                         if cell.casefold() not in _EMPTY], separator)
    return wind_vectors(headings, np.array([
        [math.nan if cell.casefold() in _EMPTY else _checked(cell, mark, line, MAX_METRES)
         for cell in cells] for line, cells in table]))


def _seconds(cells: list[str], mark: str) -> float:
    return to_number(cells[3], mark) if cells[3:] else math.nan


def _check_widths(rows: _Table, width: int, separator: str) -> None:
    """Cells with no heading are left out, unless they may mean that the columns have slipped."""
    if separator == _BLANKS:
        for line, row in rows[:-1]:  # The last may have been cut short.
            if len(row) != len(rows[0][1]):
                raise InputError(f'line {line} has {len(row)} cells, and line {rows[0][0]} has '
                                 f'{len(rows[0][1])}; blanks cannot show which is empty')
        if rows and len(rows[-1][1]) != len(rows[0][1]):
            warnings.warn(f'line {rows.pop()[0]} is incomplete, and is left out', stacklevel=1)
    wide = [line for line, row in rows if any(cell.strip() for cell in row[width:])]
    if wide and separator == ',' and (len({len(row) for _, row in rows}) > 1
                                      or not any('.' in cell for _, row in rows for cell in row)):
        raise InputError(f'line {wide[0]} has more cells than the header; do its numbers hold '
                         'commas, with no quotes round them?')
    if wide:
        warnings.warn('rows have more cells than the header; the headings are taken to be those of '
                      'the first cells', stacklevel=1)


def _numbered(rows: _Table, width: int) -> bool:
    """As pandas and R write a table, with no heading over its index."""
    firsts = [row[0].strip() for _, row in rows if len(row) == width + 1 and row[-1].strip()]
    return len(firsts) == len(rows) > 2 and any(
        firsts == [str(start + count) for count in range(len(rows))] for start in (0, 1))


def _checked(cell: str, mark: str, line: int, most: float) -> float:
    if not abs(value := to_number(cell, mark)) <= most:
        raise InputError(f'line {line}: {cell!r} is not a number of up to {most:g}, with {mark!r} '
                         'as its decimal mark')
    return value
