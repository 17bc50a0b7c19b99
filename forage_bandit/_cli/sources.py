"""Reads what `forage report` is given, and says so if an option does not apply to it."""

import argparse
import cmath
import re
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .._checks import InputError, from_text, refuse_unknown
from .._maps.loader import image_of, load_map, site_of
from .._mission.channels import LABELS
from .._mission.settings import MissionSettings
from .._storage.bag import BagTopics, read_bag
from .._storage.bag_files import is_bag
from .._storage.log_reader import RunLog, read_log
from .._storage.run_log import opens_as_log
from .._storage.survey.reader import SurveyFile, SurveyOptions
from .._storage.walk import Premises, survey_logs
from .._storage.wind import WindSettings
from .common import assignments
from .progress import progress, say

_OF_A_BAG = ('pose', 'reward', 'reward_field', 'frame', 'msgs', 'wind')
_OF_A_SURVEY = SurveyOptions._fields
_LABELS = ('site_name', 'operator', *LABELS)
_MOST_COLUMNS = 40  # Of a survey, on one page.


def inputs_of(sources: list[Path], options: argparse.Namespace) -> list[Path]:
    return [*sources, *([image_of(options.map)] if _names_a_file(options.map) else [])]


def read_sources(sources: list[Path], options: argparse.Namespace,
                 with_a_choice: bool) -> list[list[list[RunLog]]]:
    """For each column, and each of its areas, the logs that are shown together.

    There are several columns only `with_a_choice`, and several logs only of a team.
    """
    defaults = vars(MissionSettings()) | vars(WindSettings())
    given = from_text(assignments(options.set), defaults)
    for name in ('minimize', 'patch_size', 'robot_radius'):
        value = getattr(options, name)
        if value is not None:
            given[name] = value
    if all(not is_bag(source) and opens_as_log(source) for source in sources):
        _warn_of(options, 'a log', 'map', *_OF_A_BAG, *_OF_A_SURVEY)
        logs = list(map(read_log, sources))
        of_channels = [f'{channel}.{label}' for log in logs for label in LABELS
                       for channel in log.settings.get('channels') or ()]
        refuse_unknown(given, [*defaults, *of_channels])
        for log in logs:
            _add_to(log, given)
        return [[logs]]
    refuse_unknown(given, defaults)
    if len(sources) > 1:
        raise InputError("only a team's logs can be shown together; give one bag or survey")
    grid = load_map(options.map) if _names_a_file(options.map) else None
    if grid:
        given.setdefault('site_name', site_of(options.map))
    premises = Premises(grid, MissionSettings(**MissionSettings.pick(given)), 'patch_size' in given)
    wind = WindSettings(**WindSettings.pick(given))
    columns = ([_bag(sources[0], options, premises, wind)] if is_bag(sources[0])
               else _survey(sources[0], options, premises, wind, with_a_choice))
    others = ', '.join(logs[0].settings['sensor_name'] for logs in columns[1:])
    say(columns[0][0].understood + (f' Read likewise: {others}.' if others else ''))
    for problem in dict.fromkeys(problem for logs in columns for log in logs
                                 for problem in log.problems):
        warnings.warn(problem, stacklevel=1)
    return [[[log] for log in logs] for logs in columns]


def _names_a_file(name: str | None) -> bool:
    return bool(name and (name.lower().endswith(('.yaml', '.yml')) or Path(name).is_file()))


def _warn_of(options: argparse.Namespace, source: str, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            warnings.warn(f'--{name.replace("_", "-")} does not apply to {source}', stacklevel=1)


def _add_to(log: RunLog, given: dict[str, Any]) -> None:
    """Only labels and a kind of source can be given afterwards."""
    used = vars(MissionSettings(**MissionSettings.pick(log.settings)))
    for name, value in given.items():
        if name.rpartition('.')[2] in _LABELS or (name == 'source_kind' and not used[name]):
            log.added[name] = value
        elif name not in used:
            warnings.warn(f'{name} is not changed: a log holds the wind as the robot took it',
                          stacklevel=1)
        elif getattr(MissionSettings(**{'source_kind': used['source_kind'], name: value}),
                     name) != used[name]:
            warnings.warn(f'{name} is not changed: the report shows what the robot did, with '
                          f'{name} {used[name]}', stacklevel=1)


def _bag(path: Path, options: argparse.Namespace, premises: Premises,
         wind: WindSettings) -> list[RunLog]:
    _warn_of(options, 'a bag', *_OF_A_SURVEY)
    if not premises.settings.seeks_gas:
        _warn_of(options, 'any source_kind but gas', 'wind')
    topics = BagTopics('' if premises.grid else options.map or '', options.pose or '',
                       options.reward or '', options.reward_field or 'data',
                       options.frame or 'base_link', options.msgs or (), options.wind or '')
    return read_bag(path, topics, premises, wind, partial(progress, label='reading'))


def _survey(path: Path, options: argparse.Namespace, premises: Premises, wind: WindSettings,
            with_a_choice: bool) -> list[list[RunLog]]:
    _warn_of(options, 'a survey', *_OF_A_BAG)
    given = {name: value for name in _OF_A_SURVEY if (value := getattr(options, name))}
    file = SurveyFile(path, SurveyOptions(**given), premises.settings)
    columns = file.columns
    # Only the levels of several senders are alike enough to share a limit unasked.
    if premises.settings.sweeps and not options.column and not all(
            re.search('dbm|rss', file.heading(column), re.IGNORECASE) for column in columns):
        columns = [file.only('name the column that the limit is for with --column')]
    if not with_a_choice or len(columns) > _MOST_COLUMNS:
        columns = [file.only('the column must be named with --column')]
    if options.map and not premises.grid:
        premises = premises._replace(grid=load_map(options.map))
    if len(columns) > 1:  # Only its heading tells one column from another.
        premises = premises._replace(settings=replace(premises.settings, sensor_name=''))
    logs = []
    refusals = []
    for column in columns:
        try:
            survey = file.survey(column, mapped=bool(premises.grid))
            logs.append(survey_logs(
                survey._replace(winds=survey.winds * cmath.exp(1j * wind.wind_yaw)), premises))
        except InputError as error:
            refusals.append((file.heading(column), error))
    if refusals and (premises.settings.sweeps or not logs):  # The others might be called clear.
        raise refusals[0][1]
    for log in (log for areas in logs for log in areas):
        log.problems += [f'The column {heading} is left out: {str(why).removeprefix(f"{path}: ")}.'
                         for heading, why in refusals]
    return logs
