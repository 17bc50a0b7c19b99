"""The names and the parameters of further sensors. The first sensor's channel has no name."""

import re
from collections.abc import Mapping
from typing import Any

from .._checks import InputError, refuse_unknown

MOST_CHANNELS = 64
LONGEST_NAME = 100
FIRST_SCAN = 'scan'  # The addresses that the first sensor lists are named under this.
# These say where the node finds a channel's readings, and mean nothing to a mission.
CONNECTION = 'topic', 'reward_type', 'reward_field', 'address_field'
# These only name a sensor for the report.
LABELS = 'sensor_name', 'sensor_unit', 'instrument', 'serial_number', 'calibration_date'
PARAMETERS = (*CONNECTION, *LABELS, 'threshold', 'minimize', 'map_accuracy',
              'map_relative_accuracy', 'noise_std', 'response_time', 'recovery_time',
              'averaging_time', 'no_signal', 'valid_range')


def of_address(sensor: str, address: object) -> str:
    return f'{sensor or FIRST_SCAN}/{address}'[:LONGEST_NAME]


def sensor_of(channel: str) -> str:
    """The channel of the scan that lists this address, or else the channel itself."""
    sensor, slash, _ = channel.partition('/')
    return '' if slash and sensor == FIRST_SCAN else sensor


def checked_name(channel: Any) -> str:
    if not isinstance(channel, str) or len(channel) > LONGEST_NAME:
        raise InputError(f'a channel is named by text of up to {LONGEST_NAME} characters, not '
                         f'{channel!r}')
    return channel


def folded(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters with each `NAME.parameter` of a declared channel moved into `channels`."""
    rest = dict(parameters)
    channels = declared_channels(rest.get('channels'))
    for key in parameters if channels else ():
        channel, dot, name = key.partition('.')
        if dot and channels and channel in channels:
            channels[channel][name] = rest.pop(key)
    return rest | {'channels': channels} if channels else rest


def declared_channels(given: Any) -> dict[str, dict[str, Any]] | None:
    """`given` lists names, or maps each to its parameters."""
    if given is None:
        return None
    if not isinstance(given, Mapping | list | tuple):
        raise InputError(f'channels must be a list of names, not {given!r}')
    if len(given) > MOST_CHANNELS:
        raise InputError(f'there may be at most {MOST_CHANNELS} channels, not {len(given)}')
    channels = {}
    for name in given:
        if not re.fullmatch(r'[A-Za-z]\w*', checked_name(name), re.ASCII) or name == FIRST_SCAN:
            raise InputError('the name of a channel is a word of letters, digits and underscores '
                             f'other than {FIRST_SCAN}, not {name!r}')
        own = given[name] if isinstance(given, Mapping) else {}
        if not isinstance(own, Mapping):
            raise InputError(f'the channel {name} needs a table of parameters, not {own!r}')
        refuse_unknown([f'{name}.{each}' for each in own],
                       [f'{name}.{each}' for each in PARAMETERS])
        channels[name] = dict(own)
    return channels or None
