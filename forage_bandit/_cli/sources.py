"""Reads what `forage report` is given, and says so if an option does not apply to it."""

import argparse
import cmath
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from .._checks import InputError, from_text, refuse_unknown
from .._maps.grid import Grid
from .._maps.loader import image_of, load_map
from .._maps.survey_file import read_whole_survey
from .._mission.settings import MissionSettings
from .._storage.bag import BagTopics, read_bag
from .._storage.bag_files import is_bag
from .._storage.log_reader import RunLog, read_log
from .._storage.run_log import opens_as_log
from .._storage.walk import survey_log
from .._storage.wind import WindSettings
from .common import assignments, progress

_OF_A_BAG = ('pose', 'reward', 'reward_field', 'frame', 'msgs', 'wind')
_OF_A_SURVEY = ('xy', 'column')
_LABELS = ('sensor_name', 'sensor_unit')


def inputs_of(sources: list[Path], options: argparse.Namespace) -> list[Path]:
    return [*sources, *([image_of(options.map)] if _names_a_file(options.map) else [])]


def read_sources(sources: list[Path], options: argparse.Namespace) -> list[RunLog]:
    defaults = vars(MissionSettings()) | vars(WindSettings())
    given = from_text(assignments(options.set), defaults) | {
        name: value for name in ('minimize', 'patch_size', 'robot_radius')
        if (value := getattr(options, name)) is not None}
    refuse_unknown(given, defaults)
    if all(not is_bag(source) and opens_as_log(source) for source in sources):
        _warn_of(options, 'a log', 'map', *_OF_A_BAG, *_OF_A_SURVEY)
        return [_log(source, given) for source in sources]
    if len(sources) > 1:
        raise InputError("only a team's logs can be shown together; give one bag or survey")
    grid = load_map(options.map) if _names_a_file(options.map) else None
    read = _bag if is_bag(sources[0]) else _survey
    log = read(sources[0], options, grid, MissionSettings(**MissionSettings.pick(given)),
               WindSettings(**WindSettings.pick(given)))
    for problem in log.problems:
        warnings.warn(problem, stacklevel=1)
    return [log]


def _names_a_file(name: str | None) -> bool:
    return bool(name and (name.lower().endswith(('.yaml', '.yml')) or Path(name).is_file()))


def _warn_of(options: argparse.Namespace, source: str, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            warnings.warn(f'--{name.replace("_", "-")} does not apply to {source}', stacklevel=1)


def _log(path: Path, given: dict[str, Any]) -> RunLog:
    log = read_log(path)
    used = vars(MissionSettings(**MissionSettings.pick(log.settings)))
    for name in WindSettings.pick(given):
        warnings.warn(f'{name} is not changed: a log holds the wind as the robot took it',
                      stacklevel=1)
    for name, value in MissionSettings.pick(given).items():
        if name in _LABELS:
            log.settings[name] = value
        elif name == 'source_kind' and not used[name]:
            log.settings[name], log.source_kind_added = value, True
        elif getattr(MissionSettings(**{'source_kind': used['source_kind'], name: value}),
                     name) != used[name]:
            warnings.warn(f'{name} is not changed: the report shows what the robot did, with '
                          f'{name} {used[name]}', stacklevel=1)
    return log


def _bag(path: Path, options: argparse.Namespace, grid: Grid | None,
         settings: MissionSettings, wind: WindSettings) -> RunLog:
    _warn_of(options, 'a bag', *_OF_A_SURVEY)
    if not settings.seeks_gas:
        _warn_of(options, 'any source_kind but gas', 'wind')
    topics = BagTopics('' if grid else options.map or '', options.pose or '', options.reward or '',
                       options.reward_field or 'data', options.frame or 'base_link',
                       options.msgs or (), options.wind or '')
    return read_bag(path, topics, grid, settings, wind, partial(progress, label='reading'))


def _survey(path: Path, options: argparse.Namespace, grid: Grid | None,
            settings: MissionSettings, wind: WindSettings) -> RunLog:
    _warn_of(options, 'a survey', *_OF_A_BAG)
    try:
        survey = read_whole_survey(str(path), options.column or '', options.xy or ('x', 'y'),
                                   settings.seeks_gas)
    except InputError as error:
        raise InputError(f'{error} (it is not a forage_bandit log, so it was read as a survey)'
                         ) from error
    grid = grid or (load_map(options.map) if options.map else None)
    log = survey_log(survey._replace(winds=survey.winds * cmath.exp(1j * wind.wind_yaw)), grid,
                     settings)
    log.settings['sensor_name'] = settings.sensor_name or options.column or ''
    return log
