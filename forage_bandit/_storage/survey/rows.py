"""Puts a survey together from its columns, and leaves out and names its bad rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._checks import InputError
from ..._maps.earth import Projection
from ..._mission.settings import MissionSettings
from ..extent import in_words
from ..wild_fixes import MOST_BAD, wild_fixes
from .headings import name_and_unit
from .loggers import ROLLING_MINUTE
from .numbers import decimal_mark
from .places import read_places
from .readings import ReadingColumn, read_cell, read_readings
from .table import Row, Table
from .times import Times, in_order, read_times
from .wind import read_winds

_MOST_TOTALS = 3


class Request(NamedTuple):
    column: int
    by: list[int]  # The column of addresses, if there is one.
    where: Sequence[str]  # The conditions by which the table's rows were chosen.
    in_degrees: bool
    mapped: bool
    timed: bool  # If not, the times are not read.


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


def survey_of(table: Table, request: Request, settings: MissionSettings) -> Survey:
    column = request.column
    mark = decimal_mark(table.separator, *map(table.column, (*table.position, column)))
    places = read_places(table, mark, request.in_degrees)
    readings = read_readings(table, column, mark, settings.sensor_unit)
    clock = read_times(table, mark) if request.timed else Times(np.full(len(table.rows), math.nan))
    rows = np.column_stack([places.points, readings.values])
    garbled = places.garbled | [row.garbled for row in table.rows]
    # A garbled reading with no number in it is as good as an empty one, and keeps its place.
    rows[garbled | (readings.garbled & ~np.isnan(rows[:, 2])), :2] = math.nan
    garbled |= readings.garbled

    kept = _of_the_walk(table, rows, clock.seconds, garbled)
    totals = ~np.isnan(rows[:, 2])
    totals[kept] = False
    problems = _named(table, {'A number beneath the table is taken for a total on': totals})
    table = table._replace(rows=[table.rows[index] for index in kept.tolist()])
    rows, garbled, sides = rows[kept], garbled[kept], readings.sides[kept]
    times, mended = in_order(clock.seconds[kept])
    wild = wild_fixes(rows[:, :2], times, request.mapped)
    rows[wild, :2] = math.nan
    for index in np.flatnonzero(wild | garbled).tolist():
        other = read_cell(_from_the_end(table, table.rows[index], column), mark)[0]
        rows[index, 2] = settings.sign * np.fmax(settings.sign * rows[index, 2],
                                                 settings.sign * other)

    problems += _left_out(table, garbled, wild, column, mark)
    if np.isnan(rows).any(axis=1).all():
        raise InputError('no row has {}, {} and {}'.format(
            *map(table.heading, (*table.position, column))))
    unplaced = np.isnan(rows[:, 0])
    empty = np.isnan(rows[:, 2]) & ~unplaced & ~garbled
    problems += _named(table, {
        "The reading is beyond the sensor's range on": sides != 0,
        "The reading is a spreadsheet's error or is empty, and clears nothing, at "
        f'{empty.sum():,} of the places, on': empty,
        'The position is missing, so the reading clears nothing, on': unplaced & ~garbled & ~wild,
        'The time is missing or out of order, and is taken from the rows beside it, on':
            mended & ~garbled})
    if times is None and (np.diff(clock.seconds[kept]) < 0).any():
        problems.append('The times are not in order, so they are left out.')

    date = clock.date(kept[mended.argmin()])
    understood = (f'Read {np.count_nonzero(~np.isnan(rows).any(axis=1)):,} of {len(rows):,} rows'
                  f'{_of_columns(table, request, readings)} ({places.unit}), '
                  f'{in_words(rows[:, :2], times, clock.name, date)}.')
    return Survey(rows, sides, times,
                  read_winds(table) if settings.seeks_gas else np.full(len(rows), math.nan),
                  np.array(table.column(*request.by)) if request.by else None, places.earth,
                  name_and_unit(table.heading(column))[0], readings.unit,
                  60.0 if table.heading(column) == ROLLING_MINUTE else 0.0, date, understood,
                  problems)


def _of_the_walk(table: Table, rows: np.ndarray, seconds: np.ndarray,
                 garbled: np.ndarray) -> np.ndarray:
    """Their indices, the oldest first. The few rows that may stand beneath the last whole one with
    no time are more likely notes or a spreadsheet's totals, unless they had a position."""
    whole = np.flatnonzero(~np.isnan(rows).any(axis=1))
    kept = np.isfinite(seconds)
    kept[:whole[-1] + 1 if len(whole) else None] = True
    beneath = np.flatnonzero(~kept & (garbled | ~np.isnan(rows[:, 2]))).tolist()
    for index in beneath:
        cells = table.rows[index].cells
        numeric = {place for place, cell in enumerate(cells) if any(map(str.isdigit, cell))}
        kept[index] = numeric >= set(table.position) or (
            len(beneath) > _MOST_TOTALS and not garbled[index])
    indices = np.flatnonzero(kept)
    steps = np.diff(seconds[kept])
    return indices[::-1] if np.sum(steps < 0) > 3 * np.sum(steps > 0) else indices


def _from_the_end(table: Table, row: Row, column: int) -> str:
    """A bad row may have lost or gained cells, so its reading may stand elsewhere.

    A row that has lost several, or the last of the file, was more likely cut short.
    """
    shift = len(row.cells) - table.width
    cut_short = shift < (0 if row is table.rows[-1] else -1)
    moved = shift and not cut_short and 0 <= column + shift < len(row.cells)
    return row.cells[column + shift].strip() if moved else ''


def _left_out(table: Table, garbled: np.ndarray, wild: np.ndarray, column: int,
              mark: str) -> list[str]:
    """Name the bad rows, or refuse the file for them."""
    sentences = _named(table, {
        'The row is garbled, and is left out, on': garbled,
        'The position is out of reach of the others, and is left out, on': wild})
    bad = garbled | wild
    if bad.mean() <= MOST_BAD:
        return sentences
    first = table._replace(rows=[table.rows[bad.argmax()]])
    cells = ', '.join(f'{table.heading(index)} {first.column(index)[0][:40]!r}'
                      for index in (*table.position, column))
    raise InputError(
        f'{bad.sum():,} of its {len(bad):,} rows are bad, which is over a fifth. '
        + ' '.join(sentences).replace(', and is left out,', '')
        + f' Line {first.rows[0].line} has {cells} among {len(first.rows[0].cells)} cells, where '
        f'numbers with {mark!r} as their decimal mark are expected')


def _named(table: Table, flaws: dict[str, np.ndarray]) -> list[str]:
    """A sentence for each flaw that some rows have, which ends with the first of their lines."""
    sentences = []
    for words, flawed in flaws.items():
        if lines := sorted(table.rows[index].line for index in np.flatnonzero(flawed).tolist()):
            more = f' and {len(lines) - 5:,} more' if len(lines) > 5 else ''
            noun = 'lines' if len(lines) > 1 else 'line'
            sentences.append(f'{words} {noun} {", ".join(map(str, lines[:5]))}{more}.')
    return sentences


def _of_columns(table: Table, request: Request, readings: ReadingColumn) -> str:
    x, y, name = (name_and_unit(table.heading(index))[0]
                  for index in (*table.position, request.column))
    return ''.join([
        *(f' where {condition}' for condition in request.where),
        f': {name} ({readings.unit or "no unit"})',
        *(f', with the rows in {unit} converted' for unit in readings.others),
        *(f', for each {table.heading(by)} ({len(set(table.column(by))):,})' for by in request.by),
        f', at {x} and {y}'])
