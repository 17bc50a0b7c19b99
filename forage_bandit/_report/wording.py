"""Numbers, and the words of a status, as a reader who knows no parameter would have them."""

import math
import re
from collections.abc import Iterable
from dataclasses import fields

from .._checks import Point
from .._mission.reasons import Conclusion, Remark
from .._mission.wording.wording import Wording
from .._ros.forager.settings import ForagerSettings

DEFAULTS = {field.name: field.default for field in fields(ForagerSettings)}
_NAMES = {
    'max_steps': 'limit on steps', 'max_duration': 'time limit', 'max_distance': 'distance limit',
    'max_exposure': 'exposure limit', 'avoid_above': 'level to keep away from',
    'no_signal': '"no signal"', 'hotspot_radius': 'radius of the smallest spot',
    'noise_std': "sensor's noise", 'prior_std': 'prior spread', 'reward_type': 'message type',
    'reward_field': 'message field', 'reward_range': 'range of the readings'}


def clock(seconds: float) -> str:
    minutes, rest = divmod(math.floor(seconds + 0.5), 60)
    return f'{minutes // 60}:{minutes % 60:02}:{rest:02}'


def percent(share: float) -> str:
    """It never gives 100%, which no reading can show."""
    return 'over 99%' if share > 0.99 else f'{math.floor(100 * share + 1e-9)}%'


def square_metres(area: float) -> str:
    return 'under 0.1 m²' if 0 < area < 0.05 else f'{area:,.1f} m²'


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def name_of(parameter: str) -> str:
    return _NAMES.get(parameter, parameter.replace('_', ' '))


def plain(text: str, minimize: bool = False) -> str:
    text = re.sub(r'\b[a-z]+(?:_[a-z]+)+\b',
                  lambda found: name_of(found[0]) if found[0] in DEFAULTS else found[0], text)
    text = re.sub(r'(?<=\d )m2\b', 'm²', text)
    text = re.sub(r'(?<=\d )pulls\b', 'sets of readings', text)
    if minimize:
        text = text.replace('hot spot', 'low spot').replace('Hot spot', 'Low spot')
    return text


def alarm_at(places: list[Point]) -> Remark:
    """It names only the first few, since it heads a page."""
    return Remark(Conclusion.ALARMS, places=places[:3])


def first_clause(remarks: Iterable[Remark], minimize: bool) -> str:
    return next(iter(Wording(minimize).clauses(remarks)), '')
