"""What some seconds of readings say of a sensor. Nothing here needs ROS."""

import math
from collections.abc import Iterator

import numpy as np

from ..forager.settings import ForagerSettings
from .findings import Finding, Level

_LATE = 1.0  # Seconds. At a usual speed, readings that come later make the robot overshoot a peak.
# Standard errors by which successive readings must be alike. Plain noise does that once in 100.
_ALIKE = 2.3


def judge_readings(heard: np.ndarray, source: str, settings: ForagerSettings,
                   at_rest: bool) -> Iterator[Finding]:
    """`heard` has a row of arrival, stamp and value for each reading of the `source`."""
    arrivals, stamps, values = heard.T
    rate = (len(heard) - 1) / np.ptp(arrivals) if np.ptp(arrivals) else math.nan
    yield Finding(Level.OK, 'sensor', f'{source}: ' + (
        f'{rate:.3g} readings a second' if rate > 0 else 'one reading came'))
    yield from _lateness(float(np.median(arrivals - stamps)), settings)
    unheard = np.isin(values, settings.no_signal)
    finite = np.isfinite(values)
    low, high = settings.valid_range or (-np.inf, np.inf)
    sound = finite & ~unheard & (low <= values) & (values <= high)
    for bad, what in ((~finite, 'are not finite'),
                      (finite & ~unheard & ~sound, 'lie outside valid_range')):
        if bad.any():
            yield Finding(Level.NOTE if (sound | unheard).any() else Level.FAIL, 'sensor',
                          f'{bad.sum()} of {len(values)} readings {what}, such as '
                          f'{values[bad][0]:g}, and are dropped')
    if unheard.all():
        yield Finding(Level.NOTE, 'sensor', 'it has given only no_signal, so check that it works')
    if sound.any():
        yield from _values(values[sound], settings)
    if sound.sum() > 2 and np.ptp(values[sound]) and rate > 0:
        yield from _noise(values[sound], rate, settings) if at_rest else [Finding(
            Level.NOTE, 'sensor', 'the robot moved, so noise and averaging were not measured')]


def _lateness(seconds: float, settings: ForagerSettings) -> Iterator[Finding]:
    side = 'behind' if seconds > 0 else 'ahead of'
    text = f'its stamps are {abs(seconds):.3g} s {side} the clock'
    if abs(seconds) > settings.max_reading_age:
        yield Finding(Level.FAIL, 'sensor', f'{text}, so every reading is dropped as stale; match '
                      "use_sim_time and the computers' clocks, or raise max_reading_age")
    elif abs(seconds) > _LATE:
        yield Finding(Level.NOTE, 'sensor', f'{text}; if the readings are not really so late, they '
                      "are put in the wrong places, so match the computers' clocks")
    else:
        yield Finding(Level.OK, 'sensor', f'its readings are {max(seconds, 0):.2f} s late')


def _values(values: np.ndarray, settings: ForagerSettings) -> Iterator[Finding]:
    usual = float(np.median(values))
    if len(values) > 1 and not np.ptp(values):
        yield Finding(Level.NOTE, 'sensor', f'it has read {usual:g} throughout, and may be dead; '
                      f'if that is how it says "nothing here", set no_signal to [{usual:.1f}]')
    else:
        yield Finding(Level.OK, 'sensor', f'it reads from {values.min():.4g} to {values.max():.4g}')
    if usual < 0 and values.max() == 0 and (values[values != 0] < usual / 2).all():
        yield Finding(Level.NOTE, 'sensor', 'it says 0 among far lower readings, which would be '
                      'taken for the strongest; if 0 means "nothing heard", set no_signal to [0.0]')
    if settings.sign * usual > settings.limit:
        yield Finding(Level.NOTE, 'sensor', f'it reads beyond the threshold of '
                      f'{settings.threshold:g} already; check the unit, and minimize')


def _noise(values: np.ndarray, rate: float, settings: ForagerSettings) -> Iterator[Finding]:
    """Neighbours of a mean over W readings differ by 2/W of its variance; of plain noise, by 2."""
    noise = float(values.std(ddof=1))
    count = len(values)
    window = 2 * values.var() * count / np.sum(np.diff(values) ** 2)
    if (1 - 1 / window) * math.sqrt(count) > _ALIKE and window > 2:
        seconds = window / rate
        # Over a stretch that is not many times the window, the variance comes out too small.
        length = f'about {seconds:.2g} s' if 10 * window < count else (
            f'{seconds:.2g} s or more (a check with more --seconds tells how long)')
        if settings.declares_lag or (seconds < settings.sample_period / 2 and 10 * window < count):
            yield Finding(Level.OK, 'sensor', f'its readings are averaged or lag over {length}')
        else:
            yield Finding(Level.NOTE, 'sensor', f'it seems to average, lag or drift over {length}; '
                          'set averaging_time or response_time as its datasheet says')
    elif settings.noise_std and not 0.5 < noise / settings.noise_std < 2:
        yield Finding(Level.NOTE, 'sensor', f'its noise is {noise:.3g}, and noise_std is '
                      f'{settings.noise_std:g}; with 0 the noise is estimated')
    else:
        yield Finding(Level.OK, 'sensor', f'its noise is {noise:.3g}, with no sign of averaging')
