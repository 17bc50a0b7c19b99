"""Opens a survey, and settles which of its sheets, columns and rows are meant."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._checks import InputError
from ..._mission.settings import MissionSettings
from . import columns
from .loggers import bgeigie_table, defaults_of
from .rows import Request, Survey, survey_of
from .sheets import NOT_UTF_8, UNDECODED, WORKBOOKS, read_sheets
from .table import Table, read_table

_CELL_OF_DIGITS = re.compile(r'(?:^|\t)-?\d')


class SurveyOptions(NamedTuple):
    """Those of `forage report`. A column is given by its name or its number."""

    xy: Sequence[str] = ()
    degrees: bool = False
    column: str = ''
    by: str = ''
    where: Sequence[str] = ()
    sheet: str = ''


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
        self._problems: list[str] = []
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
                columns.refuse_a_mixture(self._table, taken, self.columns if name else ())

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
        self._table, problems = columns.chosen_rows(self._table, column, pattern.strip())
        self._problems += problems
        return column

    def heading(self, column: int) -> str:
        return self._table.heading(column)

    def only(self, problem: str = 'the column must be named') -> int:
        if len(self.columns) > 1:
            raise columns.refusal(self._table, f'{self._path}: {problem}', self.columns)
        return self.columns[0]

    def survey(self, column: int, mapped: bool, timed: bool = True) -> Survey:
        request = Request(column, self._by, self._where, self._in_degrees, mapped, timed)
        with self._naming_the_file():
            survey = survey_of(self._table, request, self._settings)
        return survey._replace(problems=self._problems + survey.problems)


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
    # A sheet that is full of numbers may be a survey under other headings.
    likely = [name for name, lines in sheets.items() if name in tables or (
        not options.sheet and sum(len(_CELL_OF_DIGITS.findall(line)) > 2 for line in lines) > 10)]
    if len(likely) != 1:
        raise InputError(f'name its sheet with --sheet; it has {", ".join(likely or sheets)}')
    table, = tables.values()
    if UNDECODED in ''.join(table.headings):
        raise InputError(NOT_UTF_8)
    return table
