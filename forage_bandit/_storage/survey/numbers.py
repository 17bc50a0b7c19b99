"""Numbers as people write them: with either decimal mark, and with their thousands grouped."""

import math
import re

from ..._checks import InputError

_EITHER = re.compile(r'[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}')
_SPACES = (" '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
           '\N{RIGHT SINGLE QUOTATION MARK}')


def decimal_mark(cells: list[tuple[int, str]], separator: str) -> str:
    """That of the first number that leaves no doubt. Each cell comes with its line's number."""
    marked = [(line, cell) for line, cell in cells if {*cell} & {*'.,'}]
    for _, cell in marked:
        if not _EITHER.fullmatch(cell):
            last, other = ',.' if cell.rfind(',') > cell.rfind('.') else '.,'
            return other if cell.count(last) > 1 else last
    for line, cell in marked:
        if ',' in cell or separator == ';':
            raise InputError(f'line {line}: {cell!r} may have decimals or thousands; save the '
                             'numbers without a thousands separator, or as 1.2340')
    return '.'


def to_number(cell: str, mark: str) -> float:
    """nan for what is none."""
    text = cell.replace('\N{MINUS SIGN}', '-')
    other = '.' if mark == ',' else ','
    if grouped := re.fullmatch(rf'([-+]?[1-9]\d{{0,2}}([{other}{_SPACES}])\d{{3}}(?:\2\d{{3}})*)'
                               rf'([{mark}]\d*)?', text):
        text = grouped[1].replace(grouped[2], '') + (grouped[3] or '')
    try:
        return math.nan if other in text else float(text.replace(',', '.'))
    except ValueError:
        return math.nan
