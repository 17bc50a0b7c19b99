"""Finds the header, the rows and the position's columns in the text of a survey."""

import csv
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..._checks import InputError

_BLANKS = ' '  # As a separator, it means any run of spaces and tabs.
_SEPARATORS = ',;\t|' + _BLANKS
_TOP = 100  # The lines in which the header is sought.
_NUMBER = re.compile(r'[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*(°.*|[NSEW])?',
                     re.IGNORECASE)
_UNIT = re.compile(r'\s*[(\[\N{FULLWIDTH LEFT PARENTHESIS}](.*)'
                   r'[)\]\N{FULLWIDTH RIGHT PARENTHESIS}]$')
_SUMMARY = re.compile(r'(total|sum|average|mean|min(imum)?|max(imum)?):?', re.IGNORECASE)
_AXES = {'longitude': re.compile(r'longitude|(^|[\W_])(lon|long|lng)($|[\W_])'),
         'latitude': re.compile(r'latitude|(^|[\W_])lat($|[\W_])')}
_PLAIN_AXES = ('longitude', 'lon', 'long', 'lng', 'latitude', 'lat')
SPREADSHEET_ERROR = re.compile(r'#[A-Z/0]+[!?]|#N/A|#NV|#{3,}|Err:\d+', re.IGNORECASE)

Rows = list[tuple[int, list[str]]]  # The number of each line, and its cells.
_Locate = Callable[[list[str]], list[int]]


class Table(NamedTuple):
    headings: list[str]
    rows: Rows
    separator: str
    position: list[int]  # The indices of its two columns.

    def columns(self, *indices: int) -> Rows:
        return [(line, [row[index].strip() if index < len(row) else '' for index in indices])
                for line, row in self.rows]

    def filled(self, index: int) -> Iterator[str]:
        return filter(None, (row[index].strip() for _, row in self.rows if index < len(row)))

    def holds_words(self, index: int) -> bool:
        """A column that is empty, or has cells such as `400 ppm`, may still be the readings."""
        return any(self.filled(index)) and not any(re.match(r'\W*\d', cell)
                                                   for cell in self.filled(index))


def name_and_unit(heading: str) -> tuple[str, str]:
    """They lose their padding, their quotes and a comment's mark."""
    text = heading.strip().lstrip('#% ').strip('"\' ')
    unit = _UNIT.search(text)
    return _UNIT.sub('', text), unit[1].strip() if unit else ''


def key(heading: str) -> str:
    return name_and_unit(heading)[0].casefold()


def axis_of(heading: str) -> str:
    """'longitude' or 'latitude', if it is named like one."""
    return next((axis for axis, named in _AXES.items() if named.search(key(heading))), '')


def read_table(lines: list[str], xy: Sequence[str] | None) -> Table:
    """With no `xy`, the position is in the columns x and y, or else in longitude and latitude."""
    found: tuple[int, Table] | None
    if xy and all(name.isdecimal() for name in xy) and not _has_numbers_for_headings(lines):
        found = _by_number(lines, [int(name) - 1 for name in xy])
    else:
        found = _by_name(lines, partial(_named, list(map(key, xy or 'xy')))) or (
            None if xy else _by_name(lines, _on_earth))
    if not found:
        headings = _likely_headings(lines)
        raise InputError(
            f'no header row names the columns {" and ".join(xy or "xy")}'
            + (f'; its headings are {", ".join(headings)}' if headings else '; it has no headings')
            + '; `forage report` takes other names with --xy, or the numbers of the columns')
    top, table = found
    rows = [(top + line, row) for line, row in _rows([*lines[top:], ''], table.separator)
            if row != table.headings and _holds_something(row) and not _is_comment(row)]
    while rows and _SUMMARY.fullmatch(rows[-1][1][0].strip()):
        warnings.warn(f'line {rows.pop()[0]} sums up the table, and is left out', stacklevel=1)
    _check_widths(rows, len(table.headings), table.separator)
    return table._replace(rows=rows)


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == _BLANKS:
        yield from enumerate((re.findall(r'[^ \t]+', line) for line in lines), 1)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=len(lines) > 1)
    for row in reader:
        yield reader.line_num, row


def _cells(line: str, separator: str) -> list[str]:
    if separator == _BLANKS:  # A unit stays with its name, and a comment's mark is no heading.
        return re.findall(r'[^ \t(\[]+(?:\s*[(\[].*?[)\]])?', re.sub(r'^\s*[#%]', '', line))
    return next(_rows([line], separator), (0, []))[1]


def _holds_something(row: Sequence[str]) -> bool:
    return any(map(str.isalnum, ''.join(row)))


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith('#') and not (SPREADSHEET_ERROR.fullmatch(row[0].strip()) and any(
        _NUMBER.fullmatch(cell.strip()) for cell in row[1:3]))


def _named(wanted: list[str], headings: list[str]) -> list[int]:
    keys = list(map(key, headings))
    if not set(wanted) <= set(keys):
        return []
    for name in wanted:
        if keys.count(name) > 1:
            raise InputError(f'two columns are named {name!r}')
    return [keys.index(name) for name in wanted]


def _on_earth(headings: list[str]) -> list[int]:
    """A plain name comes before one such as `home_lat` or `lat_err`."""
    found = [[index for index, heading in enumerate(headings) if axis_of(heading) == axis]
             for axis in _AXES]
    if not all(found):
        return []
    found = [[index for index in each if key(headings[index]) in _PLAIN_AXES] or each
             for each in found]
    if max(map(len, found)) > 1:
        raise InputError('several columns may be the position: ' + ', '.join(
            headings[index].strip() for each in found for index in each) + '; name two with --xy')
    return [index for index, in found]


def _by_name(lines: list[str], locate: _Locate) -> tuple[int, Table] | None:
    """The number of the header's line, and the table without its rows."""
    for number, line in enumerate(lines[:_TOP], 1):
        below = next((each for each in lines[number:number + 9] if _holds_something(each)), '')
        tables = []
        for separator in _SEPARATORS:
            headings = _cells(line, separator)
            if separator == _BLANKS and not _heads(below, headings):
                continue
            if position := locate(headings):
                tables.append(Table(headings, [], separator, position))
        if tables:  # The header may have tabs where the rows have blanks.
            return number, next((table for table in tables
                                 if len(_cells(below, table.separator)) > 1), tables[0])
    return None


def _heads(line: str, headings: list[str]) -> bool:
    """A title may have the words x and y in it too, but no row of numbers beneath it."""
    cells = line.split()
    return len(cells) >= len(headings) and any(map(_NUMBER.fullmatch, cells))


def _has_numbers_for_headings(lines: list[str]) -> bool:
    """pandas heads a table that has no names with 0, 1, 2 and so on."""
    cells = re.findall(r'[^\s,;|"]+', next(filter(_holds_something, lines), ''))
    return len(cells) > 2 and cells == [str(index) for index in range(len(cells))]


def _by_number(lines: list[str], position: list[int]) -> tuple[int, Table]:
    def placed(separator: str) -> list[int]:
        numbers = []
        for number, line in enumerate(lines[:_TOP]):
            cells = _cells(line, separator)
            if (len(cells) > max(position) and line[0] != '#'
                    and all(_NUMBER.fullmatch(cells[index].strip()) for index in position)):
                numbers.append(number)
        return numbers

    separator = max(_SEPARATORS, key=lambda each: len(placed(each)))
    if min(position) < 0 or not placed(separator):
        raise InputError(f'no row has numbers in the columns {position[0] + 1} and '
                         f'{position[1] + 1}, where the first column is 1')
    top = placed(separator)[0]
    width = len(_cells(lines[top], separator))
    above = _cells(next(filter(_holds_something, lines[:top][::-1]), ''), separator)
    if len(above) == width and not any(_NUMBER.fullmatch(cell.strip()) for cell in above):
        return top, Table(above, [], separator, position)
    # Rows with no position may come first, as while a receiver waits for its fix.
    while top and len(_cells(lines[top - 1], separator)) == width:
        top -= 1
    return top, Table([f'column {index + 1}' for index in range(width)], [], separator, position)


def _likely_headings(lines: list[str]) -> list[str]:
    """The widest row of words that stands on a row with numbers."""
    filled = list(filter(_holds_something, lines[:_TOP]))
    found = []
    for separator in _SEPARATORS:
        rows = [[cell.strip() for cell in _cells(line, separator)] for line in filled]
        numeric = [len(row) > 1 and any(map(_NUMBER.fullmatch, row)) for row in rows]
        found.append(rows[numeric.index(True) - 1] if any(numeric) and not numeric[0] else [])
    return [name_and_unit(cell)[0][:40] for cell in max(found, key=len)[:40] if cell]


def _check_widths(rows: Rows, width: int, separator: str) -> None:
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


def has_an_unheaded_index(table: Table) -> bool:
    """As pandas and R write a table, with no heading over the column that counts its rows."""
    rows = table.rows
    width = len(table.headings)
    firsts = [row[0].strip() for _, row in rows if len(row) == width + 1 and row[-1].strip()]
    return len(firsts) == len(rows) > 2 and any(
        firsts == [str(start + count) for count in range(len(rows))] for start in (0, 1))
