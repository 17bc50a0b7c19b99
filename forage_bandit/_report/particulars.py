"""The site, the instruments, the figures and the settings, which make a report a record."""

import math
from typing import Any

import numpy as np

from .. import __version__
from .._mission.channels import sensor_of
from .._mission.searches.mapping.accuracy import Accuracy
from .phrasing import value_range
from .replay import Replay
from .story import Story
from .track import Track
from .wording import DEFAULTS, clock, name_of, sentence

_IN_READINGS = ('threshold', 'least_strength', 'avoid_above', 'noise_std', 'tolerance',
                'valid_range', 'no_signal', 'map_accuracy')
_UNITS = dict.fromkeys(('patch_size', 'robot_radius', 'hotspot_radius', 'source_radius',
                        'max_distance', 'pass_radius', 'search_polygon'), 'm') | dict.fromkeys((
    'sample_period', 'settle_time', 'response_time', 'recovery_time', 'averaging_time',
    'max_reading_age', 'sensor_timeout', 'pose_timeout', 'goal_timeout', 'retry_after',
    'takeover_wait', 'max_duration'), 's')
_OF_AN_INSTRUMENT = 'instrument', 'serial_number', 'calibration_date'


def site_and_date(replay: Replay, files: str) -> tuple[str, str]:
    """A site with no name goes by that of its files."""
    area = replay.main.log.area
    dates = [track.log.date for track in replay.tracks]
    return ((replay.settings.site_name or files) + (f', area {area}' if area else ''),
            min(filter(None, dates), default='date not recorded'))


def _label(track: Track, name: str, channel: str = '') -> str:
    """A record must show which of its entries were not logged at the time."""
    text = getattr(track.settings_of(channel), name)
    afterwards = (f'{channel}.{name}' if channel else name) in track.log.added
    return f'{text} (given afterwards)' if text and afterwards else text or 'not given'


def record(story: Story, files: str) -> dict[str, str]:
    replay = story.replay
    tracks = replay.tracks
    log = replay.main.log
    rows = {'Site': _label(replay.main, 'site_name'), 'Began': site_and_date(replay, files)[1],
            'Operator': ', '.join(dict.fromkeys(_label(track, 'operator') for track in tracks))}
    if replay.settings.threshold is not None:
        rows['Threshold'] = story.words.as_level(replay.settings.threshold)
    rows |= {'Readings': f'{sum(track.readings for track in tracks):,}',
             'Distance': f'{sum(track.distance() for track in tracks):,.1f} m'
                         + (f' in {clock(replay.end)}' if log.timed else '')}
    if replay.oldest_reading is not None:
        rows['Oldest reading'] = f'{clock(replay.oldest_reading)} before the end'
    for track in tracks:
        if track.status.get('dropped'):
            rows[f'Dropped readings{replay.naming(track, " of {}")}'] = ', '.join(
                f'{count:,} {why.replace("_", " ")}'
                for why, count in track.status['dropped'].items())
    versions = sorted({track.log.software or 'an unknown version' for track in tracks})
    recorded = '' if replay.is_recording else f'; the run was logged by {" and ".join(versions)}'
    return rows | {'Files': files, 'Software': f'forage_bandit {__version__}{recorded}'}


def instruments(story: Story) -> list[tuple[str, ...]]:
    """For each sensor of each robot: what it read, its model, its number and its calibration."""
    replay = story.replay
    return [(story.phrasings[channel].label + replay.naming(track, ', on {}'),
             *(_label(track, name, channel) for name in _OF_AN_INSTRUMENT))
            for track in replay.tracks for channel in replay.channels
            if channel == sensor_of(channel)
            and (not channel or channel in track.evidence.log.channels)]


def extreme(story: Story) -> str:
    """The highest single reading, whatever has become of it."""
    replay = story.replay
    words = story.words
    top = max(filter(None, (track.extreme for track in replay.tracks)), default=None,
              key=lambda each: each.reward)
    if top is None:
        return ''
    single = any('top' in track.latest.get('pull', ()) for track in replay.tracks)
    metres, name = min(((math.dist(place.mark.point, top[:2]), place.mark.name)
                        for place in story.places if not place.channel), default=(math.inf, ''))
    where = (f'at {words.as_place(top[:2])}' if metres > replay.settings.separation
             else f'{metres:.1f} m from “{name}”')
    what = 'single reading' if single else 'mean of some readings'
    if replay.settings.sensor_name or replay.settings.channels:
        what += f' of {replay.settings.sensor_name or "the first sensor"}'
    scope = 'this area' if replay.main.log.area else 'these files' if replay.pooled else 'this file'
    return (f'The {words.most} {what} in {scope} was {words.single(top.value)}, {where}.'
            + (' It was later set aside.' if top.doubted else ''))


def accuracies(story: Story) -> list[tuple[str, str, str, str]]:
    """For each channel its name, its range, its accuracy and the floor beyond its limit."""
    replay = story.replay
    rows = []
    for channel, words in story.phrasings.items():
        settings = replay.settings_of(channel)
        field = replay.field(channel)
        made = Accuracy(channel, field, settings).summary(replay.now.floor)
        accuracy = story.words.plain('too little of the floor is read')
        if made.accuracy is not None:
            accuracy = words.as_accuracy((made.accuracy, made.relative_accuracy, words.unit))
        beyond = ''
        if made.beyond is not None and not (replay.settings.sweeps and not channel):
            beyond = f'{words.as_share(made.beyond)} is {words.side} {settings.threshold:.12g}'
        span = ' to '.join(map(words.number, value_range(field.values)))
        rows.append((words.label, span if field.readings.any() else '', accuracy, beyond))
    return rows


def for_engineers(replay: Replay) -> dict[str, str]:
    rows = {'Pulls': f'{sum(track.pulls for track in replay.tracks):,}, on '
                     f'{np.count_nonzero(replay.now.belief.weights):,} of '
                     f'{replay.patches.count:,} patches',
            'Sensor noise': _noise(replay)}
    if replay.regret is not None:
        rows['Regret'] = f'{replay.regret[-1, 1]:,.0f}'
    return rows


def _noise(replay: Replay) -> str:
    noise = replay.now.belief.noise
    if replay.main.log.noise is not None:
        return f'{replay.main.log.noise:.3g} (from one reading to the next)'
    if not noise.std:
        return 'not known'
    transform = replay.now.transform
    usual = transform.stretch(transform.undo(np.median(replay.now.estimates)))
    return f'{noise.std * usual:.3g} ({"given" if noise.given else "at a usual reading"})'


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
              if name in DEFAULTS and name not in (*shown, *_OF_AN_INSTRUMENT, 'operator')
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
