"""Finds the header, the rows and the position's columns in the lines of a survey."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import mode
from typing import NamedTuple

from ..._checks import InputError
from .headings import axis_of, key, name_and_unit
from .numbers import SPREADSHEET_ERROR, is_empty

_BLANKS = ' '  # As a separator, it means any run of spaces and tabs.
_SEPARATORS = ',;\t|' + _BLANKS
TOP = 100  # The lines in which the header is sought.
_NUMBER = re.compile(r'\s*[NSEW]?\s*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*(°.*|[NSEW])?',
                     re.IGNORECASE)
_SUMMARY = re.compile(r'\s*(total|sum|average|mean|min(imum)?|max(imum)?):?\s*', re.IGNORECASE)
_COUNTER = re.compile('|i|n[or]?|id|(seq|num|index|row|sample|step).*')
_PLAIN_AXES = ('longitude', 'lon', 'long', 'lng', 'latitude', 'lat')


class Row(NamedTuple):
    line: int
    cells: list[str]
    garbled: bool = False  # Its cells may not stand in their columns.


class Table(NamedTuple):
    headings: list[str]
    separator: str
    position: list[int]  # The indices of its two columns.
    rows: Sequence[Row] = ()
    width: int = 0  # The cells of a usual row.

    def column(self, index: int) -> list[str]:
        return [cells[index].strip() if index < len(cells) else '' for _, cells, _ in self.rows]

    def holds_words(self, index: int) -> bool:
        """A column that is empty, or has cells such as `400 ppm`, may still be the readings."""
        cells = set(self.column(index)) - {''}
        return bool(cells) and not any(re.match(r'\W*\d', cell) for cell in cells)

    def heading(self, index: int) -> str:
        return self.headings[index].strip()

    def first_cells(self, index: int) -> list[str]:
        """Enough of a column to tell what it holds."""
        return self._replace(rows=self.rows[:TOP]).column(index)


def read_table(lines: list[str], xy: Sequence[str]) -> Table:
    """With no `xy`, the position is in the columns x and y, or else in longitude and latitude."""
    if xy and all(map(str.isdecimal, xy)) and not _has_numbers_for_headings(lines):
        found = _by_number(lines, [int(name) - 1 for name in xy])
        if not found:
            raise InputError(f'no row has numbers in the columns {" and ".join(xy)}, where the '
                             'first column is 1')
    else:
        found = _by_name(lines, xy or 'xy') or (None if xy else _by_name(lines, ()))
    if not found:
        top, likely = _by_number(lines, []) or (0, Table([], '', []))
        headings = ', '.join(name_and_unit(each)[0][:40] for each in likely.headings[:40] if each)
        raise InputError(
            'it is not a forage_bandit log, and no header row names the columns '
            f'{" and ".join(xy or "xy")}; '
            + (f'its headings are {headings}' if top else 'it has no headings')
            + '; `forage report` takes other names with --xy, or the numbers of the columns')
    return with_rows(lines, *found)


def with_rows(lines: list[str], top: int, table: Table) -> Table:
    """The rows are the lines after the first `top`."""
    names = {table.heading(index).casefold() for index in table.position}
    rows = [Row(top + line, cells) for line, cells in _split(lines[top:], table.separator)
            if _holds_something(cells) and not _is_comment(cells)]
    rows = [row for row in rows if not _repeats_the_header(row, table, names)]
    if rows and _holds_units(rows[0].cells, table):
        table = table._replace(headings=[
            f'{heading} ({unit.strip(" ()[]")})' if unit.strip() else heading
            for heading, unit in zip(table.headings, rows.pop(0).cells, strict=True)])
    while len(rows) > 1 and _SUMMARY.fullmatch(rows[-1].cells[0]) and (
            rows[-1].cells[0] != rows[-2].cells[0]):  # Max may be who walked.
        warnings.warn(f'line {rows.pop().line} sums up the table, and is left out', stacklevel=1)
    if not rows:
        raise InputError('it has a header and no rows; was anything recorded?')
    usual = mode(len(row.cells) for row in rows)
    width = max(usual, len(table.headings))
    if table.separator == _BLANKS:  # Blanks cannot show which cell is empty.
        rows = [row._replace(garbled=True) if len(row.cells) != usual else row for row in rows]
    for index, row in enumerate(rows):
        extra = [cell for cell in row.cells[width:] if cell.strip()]
        if extra and (table.separator == ',' or _NUMBER.fullmatch(extra[0])):
            rows[index] = row._replace(garbled=True)
    table = table._replace(rows=rows, width=usual)
    if width > len(table.headings) and any(table.column(len(table.headings))):
        _check_unheaded_cells(table)
    return table


def _repeats_the_header(row: Row, table: Table, position: set[str]) -> bool:
    """A logger that is started again may write other columns, or another unit."""
    cells = [cell.strip().casefold() for cell in row.cells]
    if not position.issubset(cells) or _NUMBER.fullmatch(min(position)):
        return False
    if ''.join(cells).replace(' ', '') != ''.join(''.join(table.headings).casefold().split()):
        raise InputError(f'line {row.line} is another header than the first; give each table its '
                         'own file')
    return True


def _holds_units(cells: list[str], table: Table) -> bool:
    return (len(cells) == len(table.headings) and not any(map(_NUMBER.fullmatch, cells))
            and not any(is_empty(cells[index].strip()) for index in table.position)
            and all(len(cell) < 12 for cell in cells))


def _check_unheaded_cells(table: Table) -> None:
    if table.separator == ',' and not any('.' in cell for row in table.rows for cell in row.cells):
        raise InputError('rows have more cells than the header; do their numbers hold commas, with '
                         'no quotes round them?')
    # That is how pandas and R write a table.
    counting = [str(count) for count in range(len(table.rows) + 1)]
    if table.column(0) in (counting[:-1], counting[1:]) and len(table.rows) > 2 and (
            not _COUNTER.fullmatch(key(table.headings[0]))):
        raise InputError('each row has more cells than the header, and the first counts them; '
                         'give that column a heading')
    warnings.warn('rows have more cells than the header; the headings are taken to be those of the '
                  'first cells', stacklevel=1)


def _split(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """The number of each row's line, and its cells."""
    if separator == _BLANKS:
        return list(enumerate((re.findall(r'[^ \t]+', line) for line in lines), 1))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        rows = [(reader.line_num, cells) for cells in reader]
        # A note may run over several lines, but a stray quote must not swallow whole rows.
        if len(rows) == len(lines) or not any(cell.count(separator) >= max(2, len(cells) - 1)
                                              for _, cells in rows for cell in cells):
            return rows
    return list(enumerate((_cells(line, separator) for line in lines), 1))


def _cells(line: str, separator: str) -> list[str]:
    if separator == _BLANKS:  # A unit stays with its name, and a comment's mark is no heading.
        return re.findall(r'[^ \t(\[]+(?:\s*[(\[].*?[)\]])?', re.sub(r'^\s*[#%]', '', line))
    return next(csv.reader([line[:csv.field_size_limit()]], delimiter=separator,
                           skipinitialspace=True), [])


def _holds_something(row: Sequence[str]) -> bool:
    return any(map(str.isalnum, ''.join(row)))


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith('#') and not (SPREADSHEET_ERROR.fullmatch(row[0].strip())
                                           and any(map(_NUMBER.fullmatch, row[1:3])))


def _position(headings: list[str], names: Sequence[str]) -> list[int]:
    """With no names it is longitude and latitude, where `lat` goes before `home_lat`."""
    found = []
    for name in names or ('longitude', 'latitude'):
        fitting = [index for index, heading in enumerate(headings)
                   if (key(heading) if names else axis_of(heading)) == key(name)]
        found.append([index for index in fitting if key(headings[index]) in _PLAIN_AXES] or fitting)
    if not all(found):
        return []
    if max(map(len, found)) > 1:
        raise InputError('several columns may be the position: ' + ', '.join(
            headings[index].strip() for each in found for index in each) + '; name two with --xy')
    return [index for index, in found]


def _by_name(lines: list[str], names: Sequence[str]) -> tuple[int, Table] | None:
    """The number of the header's line, and the table without its rows."""
    for number, line in enumerate(lines[:TOP], 1):
        below = next(filter(_holds_something, lines[number:number + 9]), '')
        tables = []
        for separator in _SEPARATORS:
            headings = _cells(line, separator)
            # A title may have the words x and y in it too, but no row of numbers beneath it.
            if separator == _BLANKS and below and not (
                    len(below.split()) >= len(headings)
                    and any(map(_NUMBER.fullmatch, below.split()))):
                continue
            if position := _position(headings, names):
                tables.append(Table(headings, separator, position))
        if tables:  # The header may have tabs where the rows have blanks.
            return number, max(tables, key=lambda table: len(_cells(below, table.separator)) > 1)
    return None


def _has_numbers_for_headings(lines: list[str]) -> bool:
    """pandas heads a table that has no names with 0, 1, 2 and so on."""
    cells = re.findall(r'[^\s,;|"]+', next(filter(_holds_something, lines), ''))
    return len(cells) > 2 and cells == [str(index) for index in range(len(cells))]


def _by_number(lines: list[str], position: list[int]) -> tuple[int, Table] | None:
    """The same for the rows that have two numbers or more, of which some are in these columns."""
    def placed(separator: str) -> Iterator[int]:
        for number, line in enumerate(lines[:TOP]):
            numeric = {index for index, cell in enumerate(_cells(line, separator))
                       if _NUMBER.fullmatch(cell)}
            if len(numeric) > 1 and numeric >= set(position) and line[0] != '#':
                yield number

    separator = max(_SEPARATORS, key=lambda each: len(list(placed(each))))
    if (top := next(placed(separator), None)) is None:
        return None
    width = len(_cells(lines[top], separator))
    above = _cells(next(filter(_holds_something, lines[:top][::-1]), ''), separator)
    if above and (len(above) == width or not position) and not any(map(_NUMBER.fullmatch, above)):
        return top, Table(above, separator, position)
    # Rows with no position may come first, as while a receiver waits for its fix.
    while top and len(_cells(lines[top - 1], separator)) == width:
        top -= 1
    return top, Table([f'column {index + 1}' for index in range(width)], separator, position)
