"""Reads a survey: a table of places and readings, as spreadsheets save it or instruments log it."""

import csv
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._checks import MAX_REWARD, InputError
from ..._maps.earth import Projection
from ..._maps.grid import MAX_METRES
from .numbers import decimal_mark, to_number
from .places import Places
from .table import (
    SPREADSHEET_ERROR,
    Rows,
    axis_of,
    has_an_unheaded_index,
    key,
    name_and_unit,
    read_table,
)
from .times import TIMES, in_order, read_times
from .wind import is_wind, wind_columns, wind_vectors

_MAX_BYTES = 200_000_000
_EMPTY = {'', 'na', 'n/a', 'nan', 'null', 'none', '-'}
_OVERLOAD = re.compile(r'o\.?l\.?|ovl|over([ _-]?(load|range|flow))?', re.IGNORECASE)
# Instruments log these beside their readings.
_ANCILLARY = {'alt', 'altitude', 'elevation', 'accuracy', 'hdop', 'sats', 'satellites', 'fix',
              'speed', 'heading', 'yaw', 'z', 'id', 'index', 'seq'}


class Survey(NamedTuple):
    rows: np.ndarray  # Of x, y and reading. An empty cell is nan, and an overload is infinite.
    times: np.ndarray | None  # Each row's seconds, if a column holds them and they are in order.
    winds: np.ndarray  # Each row's as x + iy, or nan.
    earth: Projection | None  # It is given if the places were in degrees.
    name: str  # Of the column of readings.
    unit: str
    date: str
    problems: list[str]
    sides: np.ndarray  # 1 for a reading such as >1000, -1 for one such as <0.1, and else 0.
    addresses: np.ndarray | None  # What each row is of, if a column tells.


def read_survey(name: str, column: str = '') -> np.ndarray:
    """The rows (x, y, reading) that have all three, in the frame of a map."""
    file = SurveyFile(name)
    survey = file.survey(file.only(column))
    if survey.earth:
        raise InputError(f'{name} is in degrees, which say nothing of the frame of a map; '
                         '`forage report --out FILE.csv` gives it in metres')
    for problem in survey.problems:
        warnings.warn(problem, stacklevel=1)
    return survey.rows[np.isfinite(survey.rows).all(axis=1)]


class SurveyFile:
    """`xy` has the names or the numbers of the position's columns, and `by` of the addresses'."""

    def __init__(self, name: str, xy: Sequence[str] | None = None, degrees: bool = False,
                 by: str = '') -> None:
        self._path = path = Path(name).expanduser()
        with self._naming_the_file():
            if path.stat().st_size > _MAX_BYTES:
                raise InputError(f'larger than the limit of {_MAX_BYTES // 10 ** 6} MB')
            self._table = table = read_table(path.read_text(encoding='utf-8-sig').splitlines(), xy)
        self._keys = list(map(key, table.headings))
        self._places = Places(table, degrees)
        self._by: list[int] = []
        if by:
            self._by = self.readings(by)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:
            raise InputError(f'{self._path}: not UTF-8 text; save it as "CSV UTF-8"') from error
        except (InputError, csv.Error) as error:
            raise InputError(f'{self._path}: {error}') from error

    def readings(self, column: str) -> list[int]:
        """The index of the column with this name or number; with none, of all that may be meant."""
        keys = self._keys
        table = self._table
        others = [index for index, name in enumerate(keys)
                  if name and index not in (*table.position, *self._by)]
        if column or 'value' in (keys[index] for index in others):
            # Two columns may differ only in their units.
            found = ([index for index in others if self.heading(index) == column.strip()]
                     or [index for index, name in enumerate(keys) if name == key(column or 'value')]
                     or [index for index in range(len(keys)) if str(index + 1) == column])
            if len(found) != 1:
                raise self._refusal(f'two columns are named {column or "value"!r}' if found
                                    else f'there is no column {column!r}', others)
            return found
        tests: list[Callable[[int], bool]] = [
            lambda index: keys[index] not in TIMES,
            lambda index: not (is_wind(keys[index]) or axis_of(keys[index])),
            lambda index: keys[index] not in _ANCILLARY, lambda index: not table.holds_words(index)]
        for test in tests:
            others = list(filter(test, others)) or others
        if not others:
            raise self._refusal('there is no column of readings', others)
        return others

    def heading(self, column: int) -> str:
        return self._table.headings[column].strip()

    def only(self, column: str) -> int:
        found = self.readings(column)
        if len(found) > 1:
            raise self._refusal('the column must be named', found)
        return found[0]

    def _refusal(self, problem: str, columns: list[int]) -> InputError:
        names = ', '.join(map(self.heading, columns))
        return InputError(f'{self._path}: {problem}; it has {names or "only the position"}')

    def survey(self, column: int, windy: bool = False) -> Survey:
        """The wind is read only if it is asked for, since its columns may be refused."""
        with self._naming_the_file():
            return self._survey(column, windy)

    def _survey(self, column: int, windy: bool) -> Survey:
        table = self._table
        chosen = (*table.position, column)
        if 0 in chosen and has_an_unheaded_index(table):
            raise InputError('each row has one cell more than the header, and the first counts '
                             'them; give that column a heading')
        rows = self._places.with_readings(column)
        # A meter writes >1000 for a reading beyond its range. That number is then a bound.
        bounds = {line: -1 if cells[2][0] == '<' else 1 for line, cells in rows
                  if cells[2].startswith(('<', '>')) or _OVERLOAD.fullmatch(cells[2])}
        overloads = {line for line, cells in rows if _OVERLOAD.fullmatch(cells[2])}
        for line, cells in rows:
            cells[2] = '0' if line in overloads else cells[2].lstrip('<>= ')
        placed = [(line, cells) for line, cells in rows if not any(map(_is_empty, cells))]
        if not placed:
            raise InputError('no row has {}, {} and {}'.format(
                *(name_and_unit(table.headings[index])[0] for index in chosen)))
        mark = decimal_mark([(line, cell) for line, cells in placed for cell in cells],
                            table.separator)
        last = placed[-1][0]
        found = np.full((len(rows), 3), math.nan)
        for row, (line, cells) in zip(found, rows, strict=True):
            checked = line <= last and not _is_empty(cells[2])
            if checked:
                _checked(to_number, cells[2], mark, line, MAX_REWARD)
            row[2] = math.inf if line in overloads else to_number(cells[2], mark)
            if not any(map(_is_empty, cells[:2])):
                row[:2] = [_checked(self._places.number, cell, mark, line, MAX_METRES) if checked
                           else self._places.number(cell, mark) for cell in cells[:2]]
        lines = np.array([line for line, _ in rows])
        seconds, date = self._seconds(mark)
        # A row that lacks its reading or its place belongs to the walk only if it lies within the
        # table or has a time. Beneath the table it is more likely a spreadsheet's total.
        blank = np.isnan(found[:, 2])
        kept = np.flatnonzero((~blank | (abs(found[:, :2]) <= MAX_METRES).all(axis=1))
                              & ((lines <= last) | np.isfinite(seconds)))
        empty = lines[kept][blank[kept]].tolist()
        if np.nansum(np.sign(np.diff(seconds[kept]))) < -len(kept) / 2:  # The newest comes first.
            kept = kept[::-1]
        points, earth = self._places.in_metres(found[kept, :2], lines[kept].tolist())
        times, mended = in_order(seconds[kept])
        problems = [
            _of_lines(list(bounds), "The reading is beyond the sensor's range on"),
            _of_lines(empty, "The reading is a spreadsheet's error or is empty, and clears "
                      f'nothing, at {len(empty):,} of the places, on'),
            _of_lines([line for line, cells in rows
                       if any(map(SPREADSHEET_ERROR.fullmatch, cells[:2]))],
                      "The position is a spreadsheet's error, so the reading clears nothing, on"),
            _of_lines(lines[kept][mended].tolist(), 'The time is missing or out of order, and is '
                      'taken from the rows beside it, on')]
        if times is None and (np.diff(seconds[kept]) < 0).any():
            problems.append('The times are not in order, so they are left out.')
        winds = self._winds(kept) if windy else np.full(len(kept), complex(math.nan))
        addresses = np.array([cells for _, cells in table.columns(*self._by)])[kept]
        return Survey(np.column_stack([points, found[kept, 2]]), times, winds, earth,
                      *name_and_unit(table.headings[column]), date, list(filter(None, problems)),
                      np.array([bounds.get(line, 0) for line in lines[kept].tolist()]),
                      addresses[:, 0] if self._by else None)

    def _seconds(self, mark: str) -> tuple[np.ndarray, str]:
        """Those of each row, and the date. That may have a column of its own."""
        keys = self._keys
        table = self._table
        names = [name for name in TIMES if name in keys]
        if not names:
            return np.full(len(table.rows), math.nan), ''
        time, last = (keys.index(names[end]) for end in (0, -1))
        cells = table.columns(time, last)
        dated = names[-1] == 'date' and time != last
        return read_times(table.headings[time], [f'{day} {clock}' if dated and ':' in clock
                                                 else clock for _, (clock, day) in cells], mark)

    def _winds(self, kept: np.ndarray) -> np.ndarray:
        table = self._table
        if not (pair := wind_columns(table.headings)):
            return np.full(len(kept), complex(math.nan))
        every = table.columns(*pair)
        rows: Rows = [every[index] for index in kept]
        mark = decimal_mark([(line, cell) for line, cells in rows for cell in cells
                             if not _is_empty(cell)], table.separator)
        return wind_vectors([table.headings[index] for index in pair], np.array([
            [math.nan if _is_empty(cell) else _checked(to_number, cell, mark, line, MAX_METRES)
             for cell in cells] for line, cells in rows]))


def _is_empty(cell: str) -> bool:
    return cell.casefold() in _EMPTY or bool(SPREADSHEET_ERROR.fullmatch(cell))


def _of_lines(lines: list[int], words: str) -> str:
    if not lines:
        return ''
    more = f' and {len(lines) - 3:,} more' if len(lines) > 3 else ''
    noun = 'lines' if len(lines) > 1 else 'line'
    return f'{words} {noun} {", ".join(map(str, sorted(lines)[:3]))}{more}.'


def _checked(read: Callable[[str, str], float], cell: str, mark: str, line: int,
             most: float) -> float:
    value = read(cell, mark)
    if not abs(value) <= most:
        raise InputError(f'line {line}: {cell!r} is not a number of up to {most:g}, with {mark!r} '
                         'as its decimal mark')
    return value
