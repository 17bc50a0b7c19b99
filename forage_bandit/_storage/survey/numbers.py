"""Numbers as people write them: with either decimal mark, and with their thousands grouped."""

import math
import re
from itertools import chain, islice
from statistics import mode

from ..._checks import InputError

SPREADSHEET_ERROR = re.compile(r'#[A-Z/0]+[!?]|#N/A|#NV|#{3,}|Err:\d+', re.IGNORECASE)
_EMPTY = {'', 'na', 'n/a', 'nan', 'null', 'none', '-'}
_EITHER = re.compile(r'[<>]?[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}( \D.*)?')
_SIGNS = str.maketrans('\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}', '--.')
SPACES = (" '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
          '\N{RIGHT SINGLE QUOTATION MARK}')


def is_empty(cell: str) -> bool:
    return cell.casefold() in _EMPTY or bool(SPREADSHEET_ERROR.fullmatch(cell))


def decimal_mark(separator: str, *columns: list[str]) -> str:
    """That of most of the first numbers that leave no doubt."""
    marked = [cell for cell in chain(*zip(*columns, strict=True)) if '.' in cell or ',' in cell]
    marks = []
    for cell in islice((cell for cell in marked if not _EITHER.fullmatch(cell)), 99):
        last, other = ',.' if cell.rfind(',') > cell.rfind('.') else '.,'
        marks.append(other if cell.count(last) > 1 else last)
    for cell in () if marks else marked:
        if ',' in cell or separator == ';':
            raise InputError(f'{cell!r} may have decimals or thousands; save the numbers without a '
                             'thousands separator, or as 1.2340')
    return mode(marks or '.')


def to_number(cell: str, mark: str) -> float:
    """nan for what is none."""
    other = '.' if mark == ',' else ','
    text = cell if cell.isascii() else cell.translate(_SIGNS)
    if not text.replace(mark, '').lstrip('-').isdecimal() and (grouped := re.fullmatch(
            rf'([-+]?[1-9]\d{{0,2}}([{other}{SPACES}])\d{{3}}(?:\2\d{{3}})*)([{mark}]\d*)?', text)):
        text = grouped[1].replace(grouped[2], '') + (grouped[3] or '')
    try:
        return math.nan if other in text else float(text.replace(',', '.'))
    except ValueError:
        return math.nan
