"""Puts a survey together from its columns, and leaves out and names its bad rows."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._checks import InputError
from ..._maps.earth import Projection
from ..._mission.settings import MissionSettings
from ..extent import in_words
from ..wild_fixes import MOST_BAD, wild_fixes
from . import columns
from .headings import name_and_unit
from .loggers import ROLLING_MINUTE, bgeigie_table, defaults_of
from .numbers import decimal_mark
from .places import read_places
from .readings import read_cell, read_readings
from .sheets import NOT_UTF_8, UNDECODED, WORKBOOKS, read_sheets
from .table import Table, read_table
from .times import in_order, read_times
from .wind import read_winds


class SurveyOptions(NamedTuple):
    """Those of `forage report`. A column is given by its name or its number."""

    xy: Sequence[str] = ()
    degrees: bool = False
    column: str = ''
    by: str = ''
    where: Sequence[str] = ()
    sheet: str = ''


class Survey(NamedTuple):
    rows: np.ndarray  # Of x, y and reading. What is not known is nan, and an overload is infinite.
    sides: np.ndarray  # 1 for a reading such as >1000, -1 for one such as <0.1, and else 0.
    times: np.ndarray | None  # Each row's seconds, if a column holds them and they are in order.
    winds: np.ndarray  # Each row's as x + iy, or nan.
    addresses: np.ndarray | None  # What each row is of, if a column tells.
    earth: Projection | None  # It is given if the places were in degrees.
    name: str  # Of the column of readings.
    unit: str
    averaging_time: float  # Of an instrument that is known to give a rolling mean.
    date: str
    understood: str
    problems: list[str]


def read_survey(name: str, column: str = '') -> np.ndarray:
    """The rows (x, y, reading) that have all three, in the frame of a map.

    The nodes call this, so it reads nothing that needs a further library.
    """
    path = Path(name).expanduser()
    advice = '`forage report --out FILE.csv` gives it as a plain table in metres'
    if path.suffix.lower() in WORKBOOKS:
        raise InputError(f'{name} is a workbook; {advice}')
    file = SurveyFile(path, SurveyOptions(column=column), MissionSettings())
    survey = file.survey(file.only(), mapped=True, timed=False)
    if survey.earth:
        raise InputError(f'{name} is in degrees, which say nothing of the frame of a map; {advice}')
    for problem in survey.problems:
        warnings.warn(problem, stacklevel=1)
    return survey.rows[np.isfinite(survey.rows).all(axis=1)]


class SurveyFile:
    """`columns` are all those that may be the readings."""

    def __init__(self, path: Path, options: SurveyOptions, settings: MissionSettings) -> None:
        self._path = path
        self._settings = settings
        self._in_degrees = options.degrees
        with self._naming_the_file():
            self._table = _table(read_sheets(path), options)
            defaults = defaults_of(self._table, settings)
            self._where = options.where or defaults.where
            taken = list(map(self._choose, self._where))
            by = options.by or ('' if options.where else defaults.by)
            self._by = columns.named(self._table, by)[:1] if by else []
            name = options.column or defaults.column
            self.columns = (columns.named(self._table, name) if name
                            else columns.of_readings(self._table, [*taken, *self._by]))
            if not by:
                columns.refuse_a_mixture(self._table, [*taken, *self.columns[:bool(name)]])

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f'{self._path}: {error}') from error

    def _choose(self, condition: str) -> int:
        name, equals, pattern = condition.partition('=')
        if not equals:
            raise InputError(f'--where takes COLUMN=VALUE, not {condition!r}')
        column = columns.named(self._table, name)[0]
        self._table = columns.chosen_rows(self._table, column, pattern.strip())
        return column

    def heading(self, column: int) -> str:
        return self._table.headings[column].strip()

    def only(self, problem: str = 'the column must be named') -> int:
        if len(self.columns) > 1:
            raise columns.refusal(self._table, f'{self._path}: {problem}', self.columns)
        return self.columns[0]

    def survey(self, column: int, mapped: bool, timed: bool = True) -> Survey:
        with self._naming_the_file():
            return self._survey(column, mapped, timed)

    def _survey(self, column: int, mapped: bool, timed: bool) -> Survey:
        table = self._table
        mark = decimal_mark(table.separator, *map(table.column, (*table.position, column)))
        places = read_places(table, mark, self._in_degrees)
        readings = read_readings(table, column, mark, self._settings.sensor_unit)
        clock = read_times(table if timed else table._replace(headings=[]), mark)
        rows = np.column_stack([places.points, readings.values])
        slipped = places.garbled | [row.garbled for row in table.rows]
        # A garbled reading with no number in it is as good as an empty one, and keeps its place.
        rows[slipped | (readings.garbled & ~np.isnan(rows[:, 2])), :2] = math.nan
        garbled = slipped | readings.garbled
        kept = self._of_the_walk(rows, clock.seconds, garbled)
        rows, lines, garbled = rows[kept], table.lines()[kept], garbled[kept]
        times, mended = in_order(clock.seconds[kept])
        date = clock.date(kept[mended.argmin()])
        wild = wild_fixes(rows[:, :2], times, mapped)
        rows[wild, :2] = math.nan
        for index in np.flatnonzero(wild | garbled).tolist():
            rows[index, 2] = self._worst_reading(kept[index], column, mark, rows[index, 2])
        flaws = {'The row is garbled, and is left out, on': garbled,
                 'The position is out of reach of the others, and is left out, on': wild}
        self._check_enough(column, rows, lines, flaws, mark)
        empty = np.isnan(rows[:, 2]) & ~np.isnan(rows[:, 0]) & ~garbled
        flaws |= {
            "The reading is beyond the sensor's range on": readings.sides[kept] != 0,
            "The reading is a spreadsheet's error or is empty, and clears nothing, at "
            f'{empty.sum():,} of the places, on': empty,
            'The position is missing, so the reading clears nothing, on':
                np.isnan(rows[:, 0]) & ~garbled & ~wild,
            'The time is missing or out of order, and is taken from the rows beside it, on':
                mended & ~garbled}
        problems = _named(flaws, lines)
        if times is None and (np.diff(clock.seconds[kept]) < 0).any():
            problems.append('The times are not in order, so they are left out.')
        winds = read_winds(table) if self._settings.seeks_gas else np.full(len(table.rows), np.nan)
        addresses = np.array(table.column(self._by[0]))[kept] if self._by else None
        name = name_and_unit(table.headings[column])[0]
        understood = [
            f'Read {np.count_nonzero(~np.isnan(rows).any(axis=1)):,} of {len(rows):,} rows'
            + ''.join(f' where {condition}' for condition in self._where)
            + f': {name} ({readings.unit or "no unit"})',
            *(f'with the rows in {unit} converted' for unit in readings.others),
            *(f'for each {self.heading(by)} ({len(set(table.column(by))):,})' for by in self._by),
            'at {} and {} ({})'.format(*(name_and_unit(table.headings[index])[0]
                                         for index in table.position), places.unit),
            in_words(rows[:, :2], times, clock.name, date)]
        return Survey(rows, readings.sides[kept], times, winds[kept], addresses, places.earth, name,
                      readings.unit, 60.0 if self.heading(column) == ROLLING_MINUTE else 0.0, date,
                      ', '.join(understood) + '.', problems)

    def _worst_reading(self, row: int, column: int, mark: str, as_it_stands: float) -> float:
        """A garbled row may have lost or gained cells, so the column is counted from its end too.

        A row that has lost several, or the last of the file, was more likely cut short.
        """
        table = self._table
        cells = table.rows[row].cells
        shift = len(cells) - table.width
        cut_short = shift < (-1 if row + 1 < len(table.rows) else 0)
        if cut_short or not shift or not 0 <= column + shift < len(cells):
            return as_it_stands
        sign = self._settings.sign
        return sign * np.fmax(sign * as_it_stands,
                              sign * read_cell(cells[column + shift].strip(), mark)[0])

    def _of_the_walk(self, rows: np.ndarray, seconds: np.ndarray,
                     garbled: np.ndarray) -> np.ndarray:
        """Their indices, the oldest first. A row that stands beneath the last whole one and has no
        time is more likely a note or a spreadsheet's total, unless it is a garbled position."""
        whole = np.flatnonzero(~np.isnan(rows).any(axis=1))
        kept = np.isfinite(seconds)
        kept[:whole[-1] + 1 if len(whole) else None] = True
        for index in np.flatnonzero(garbled).tolist():
            cells = self._table.rows[index].cells
            kept[index] |= sum(any(map(str.isdigit, cell)) for cell in cells) > 2
        indices = np.flatnonzero(kept)
        turns = np.sign(np.diff(seconds[kept]))
        return indices[::-1] if np.sum(turns < 0) > 3 * np.sum(turns > 0) else indices

    def _check_enough(self, column: int, rows: np.ndarray, lines: np.ndarray,
                      flaws: dict[str, np.ndarray], mark: str) -> None:
        table = self._table
        chosen = *table.position, column
        bad = np.any(list(flaws.values()), axis=0)
        if bad.mean() > MOST_BAD:
            first = table._replace(rows=[row for row in table.rows if row.line == lines[bad][0]])
            cells = ', '.join(f'{self.heading(index)} {first.column(index)[0][:40]!r}'
                              for index in chosen)
            raise InputError(
                f'{bad.sum():,} of its {len(bad):,} rows are bad, which is over a fifth. '
                + ' '.join(_named(flaws, lines)).replace(', and is left out,', '')
                + f' Line {lines[bad][0]} has {cells} among {len(first.rows[0].cells)} cells, '
                f'where numbers with {mark!r} as their decimal mark are expected')
        if np.isnan(rows).any(axis=1).all():
            raise InputError('no row has {}, {} and {}'.format(*map(self.heading, chosen)))


def _table(sheets: dict[str, list[str]], options: SurveyOptions) -> Table:
    """That of the only sheet that holds a survey."""
    tables = {}
    refusals = []
    for name, lines in sheets.items():
        if options.sheet.casefold() in ('', name.casefold()):
            try:
                tables[name] = bgeigie_table(lines) or read_table(lines, options.xy)
            except InputError as error:
                refusals.append(error)
    if refusals and not tables:
        raise refusals[0]
    if len(tables) != 1:
        raise InputError(f'name its sheet with --sheet; it has {", ".join(tables or sheets)}')
    table, = tables.values()
    if UNDECODED in ''.join(table.headings):
        raise InputError(NOT_UTF_8)
    return table


def _named(flaws: dict[str, np.ndarray], lines: np.ndarray) -> list[str]:
    """A sentence for each flaw that some rows have, which ends with the first of their lines."""
    sentences = []
    for words, flawed in flaws.items():
        if found := sorted(lines[flawed].tolist()):
            more = f' and {len(found) - 5:,} more' if len(found) > 5 else ''
            noun = 'lines' if len(found) > 1 else 'line'
            sentences.append(f'{words} {noun} {", ".join(map(str, found[:5]))}{more}.')
    return sentences
