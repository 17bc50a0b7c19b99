"""The site, the date and the settings, which make a report the record of one search."""

from typing import Any

from .replay import Replay
from .wording import DEFAULTS, name_of, sentence

_IN_READINGS = ('threshold', 'least_strength', 'avoid_above', 'noise_std', 'tolerance',
                'valid_range', 'no_signal', 'map_accuracy')
_UNITS = dict.fromkeys(('patch_size', 'robot_radius', 'hotspot_radius', 'source_radius',
                        'max_distance', 'pass_radius', 'search_polygon'), 'm') | dict.fromkeys((
    'sample_period', 'settle_time', 'response_time', 'recovery_time', 'averaging_time',
    'max_reading_age', 'sensor_timeout', 'pose_timeout', 'goal_timeout', 'retry_after',
    'takeover_wait', 'max_duration'), 's')


def particulars(replay: Replay, files: str) -> dict[str, str]:
    settings = replay.settings
    dates = [track.log.date for track in replay.tracks]
    particulars = {'Site': settings.site_name or 'not named',
                   'Began': min(filter(None, dates), default='not recorded'),
                   'Sensor': settings.sensor_name or 'not named'}
    if settings.sensor_unit:
        particulars['Unit'] = settings.sensor_unit
    if settings.threshold is not None:
        particulars['Threshold'] = f'{settings.threshold:.12g} {settings.sensor_unit}'.rstrip()
    return particulars | {'From': files}


def settings_in_words(replay: Replay) -> dict[str, str]:
    """Those that bear on every claim, and all others that differ from their defaults."""
    settings = replay.settings
    log = replay.main.log
    shown: dict[str, Any] = {'patch_size': settings.patch_size}
    if settings.sweeps:
        shown |= {'hotspot_radius': settings.radius, 'confidence': settings.sureness}
    if not replay.is_recording:
        shown['robot_radius'] = settings.robot_radius
    shown |= {name: value for name, value in (log.settings | log.added).items()
              if name in DEFAULTS and name not in shown
              and (tuple(value) if isinstance(value, list) else value) != DEFAULTS[name]}
    units = _UNITS | dict.fromkeys(_IN_READINGS, settings.sensor_unit)
    return {sentence(name_of(name)): f'{_setting(value)} {units.get(name, "")}'.rstrip()
            for name, value in shown.items()}


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return ', '.join(f'{name_of(name)} ({_setting(each)})' for name, each in value.items())
    if isinstance(value, list | tuple):
        return ', '.join(map(_setting, value))
    if isinstance(value, bool):
        return 'yes' if value else 'no'
    return f'{value:.12g}' if isinstance(value, float) else str(value)
