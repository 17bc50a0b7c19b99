"""A survey's lines, from a text file or from each sheet of a workbook."""

import re
import zipfile
from pathlib import Path

from ..._checks import InputError

WORKBOOKS = '.xlsx', '.xlsm'
UNDECODED = '\N{REPLACEMENT CHARACTER}'
NOT_UTF_8 = 'not UTF-8 text; save it as "CSV UTF-8" or as .xlsx'
_MAX_BYTES = 200_000_000
# By how their text begins.
_OTHER_FILES = {
    r'\s*(\{|\[\s*[\[{])': 'this is JSON; export it as a CSV table, with a row for each reading',
    r'(?s)\s*<.{0,500}gpx': 'this is a GPX track; export it as a CSV table, and put each '
                            "point's reading in its row",
    r'\s*<\?xml': 'this is XML; export it as a CSV table, with a row for each reading',
    f'PK\x03\x04|{UNDECODED}{{2}}\x11': 'this is an archive, or a workbook of another kind; save '
                                        'the table as .xlsx or as CSV',
    f'{UNDECODED}{{2}}|.\0': NOT_UTF_8}


def read_sheets(path: Path) -> dict[str, list[str]]:
    """By their names. A text file is one sheet with no name."""
    _check_size(path.stat().st_size)
    if path.suffix.lower() in WORKBOOKS:
        return _of_workbook(path)
    # A logger's card may hold a stray byte, which spoils only its own row.
    text = path.read_text(encoding='utf-8-sig', errors='replace')
    for opening, advice in _OTHER_FILES.items():
        if re.match(opening, text):
            raise InputError(advice)
    return {'': text.replace('\0', UNDECODED).split('\n')}


def _check_size(size: int) -> None:
    if size > _MAX_BYTES:
        raise InputError(f'larger than the limit of {_MAX_BYTES // 10 ** 6} MB')


def _of_workbook(path: Path) -> dict[str, list[str]]:
    from openpyxl import load_workbook
    sheets = {}
    try:
        with path.open('rb') as file:
            _check_size(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs state too few rows.
                sheets[sheet.title] = ['\t'.join(map(_as_text, row)) for row in sheet.values]
    except Exception as error:  # Each part of a workbook has errors of its own.
        raise InputError(f'cannot be read as a workbook: {error}') from error
    return sheets


def _as_text(cell: object) -> str:
    return '' if cell is None else re.sub(r'[\t\r\n"]', ' ', str(cell))
