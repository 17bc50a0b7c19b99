"""What a mission can be told."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from .._bandits.arms import Arms
from .._bandits.bandit import Bandit
from .._bandits.factory import PRIORS, build_bandit
from .._bandits.options import finite_array, interval
from .._bandits.policies.foreign import find_class, is_foreign
from .._checks import MAX_REWARD, InputError, Settings, number, positive, refuse_unknown, setting
from .._maps.grid import MAX_METRES
from .channels import CONNECTION, PARAMETERS, declared_channels, folded, sensor_of

USUAL_RADIUS = 1.5  # The hotspot_radius in patches, if none is given.
USUAL_SPEED = 0.5  # Metres a second, by which pulls and seconds are turned into hops.
_USUAL_SURENESS = 0.95  # How sure each clear place must be, if no confidence is given.
REVIEW_EVERY = 10  # Pulls between two runs of the checks that are too dear for every pull.
OFF_SCALE = 2 * MAX_REWARD  # As a reward, it marks a reading that is only a bound.
MOST_SOURCES = 6  # The most that are told apart.
SOURCE_KINDS = 'radiation', 'radio', 'gas'
# The parameters that say which kind of search it is.
JOB = ('threshold', 'hotspot_radius', 'source_kind', 'source_radius', 'most_sources',
       'least_strength', 'map_accuracy', 'map_relative_accuracy', 'patrol', 'channels',
       'patch_size')
# It is made once, so that its kernel is not worked out again for every change of the settings.
_TWO_ARMS = Arms.joined(range(2), np.array([[0, 1]]), np.ones(1))

live = partial(setting, live=True)


@dataclass(frozen=True)
class PatchSettings(Settings):
    patch_size: float = setting(1.0, 'Side of a patch, in metres.', 0.05, 100)
    robot_radius: float = setting(0.22, 'Clearance of every waypoint, in metres.', 0, 10)
    free_threshold: int = setting(50, 'Known cells below this value are free.', 1, 100)
    costmap: bool = setting(False, 'The map is an inflated costmap: block at 99, add no radius.')


@dataclass(frozen=True)
class MissionSettings(PatchSettings):
    policy: str = setting('graphical_block_ucl', 'One of the library, or `module:Class`.')
    prior: str = setting('auto', "Prior of the UCL policies; auto is the policy's default.",
                         choices=('auto', *PRIORS))
    prior_mean: float = setting(0.0, 'Expected reading; the learnt prior fits its own.')
    prior_std: float = setting(0.0, 'Spread of the field; 0 learns it.', 0)
    noise_std: float = setting(0.0, 'Noise of one sensor message; 0 estimates it.', 0)
    seed: int = setting(0, 'Seed of the random choices.', 0)
    half_life: float = setting(0.0, 'Pulls after which a reading counts half; 0 never forgets.', 0)
    horizon: int = setting(0, 'Pulls that the mission is expected to last; 0 is unknown.', 0)
    batch: int = setting(0, 'Pulls for which the other policies hold a choice; 0 suits the map.', 0)
    exponent: float = setting(0.0, 'The p of the credibility level 1 - 1/(K t^p); 0 is 1.', 0, 10)
    length_scale: float = setting(0.0, 'Hops over which the field is smooth; 0 learns it.', 0, 100)
    goal_choice: str = setting('auto', 'Order the contenders by gain for travel, or take the '
                               'highest limit.', choices=('auto', 'gain', 'limit'))
    ties: str = setting('auto', 'Which of equal limits to take, with `goal_choice` limit.',
                        choices=('auto', 'random', 'nearest'))
    clock: str = setting('auto', 'Frames count every pull, or only those at a goal.',
                         choices=('auto', 'elapsed', 'goal'))
    transit_rewards: bool = setting(True, 'Learn from the patches on the way to a goal.')
    leave_early: bool | None = setting(
        None, "Give whole blocks only to the best estimate; unset is the prior's default.",
        kind=bool)
    reward_range: tuple = setting((), '[low, high] of the readings, for ucb, exp3* and lep.')

    minimize: bool = setting(False, 'Seek the lowest reading.')
    sample_period: float = setting(1.0, 'Seconds of readings that make one pull.', 0.001, 3600)
    settle_time: float = setting(0.0, 'Seconds in a patch before its readings count.', 0, 3600)
    response_time: float = setting(
        0.0, "The sensor's time constant toward the sought reading, in seconds.", 0, 3600)
    recovery_time: float = setting(0.0, 'Its time constant back; 0 is `response_time`.', 0, 3600)
    averaging_time: float = setting(0.0, "Seconds over which the sensor's driver averages.", 0,
                                    3600)
    no_signal: tuple = setting((), 'Readings that mean "too weak to measure".')
    valid_range: tuple = setting((), '[low, high]; other readings are counted, and are no values.')
    sensor_name: str = setting('', 'What is read, such as "dose rate", for the report.')
    sensor_unit: str = setting('', 'Its unit.')
    instrument: str = setting('', "The sensor's make and model, for the report.")
    serial_number: str = setting('', "The instrument's.")
    calibration_date: str = setting('', 'When the instrument was last calibrated.')
    channels: Mapping[str, dict[str, Any]] | None = setting(
        None, 'Names of further sensors, each with `NAME.topic` and the like.', kind=object)
    site_name: str = setting('', 'Where the search takes place, for the report.')
    operator: str = setting('', 'Who is in charge of the search, for the report.')
    robot_name: str = setting('', "Names this robot's readings; empty is the node's namespace.")
    max_reading_age: float = live(5.0, 'Seconds after which a reading is stale.', 0.01, 60)
    sensor_timeout: float = live(15.0, 'Seconds without a reading before the robot halts.', 0.1)
    pose_timeout: float = live(5.0, 'Seconds without a pose before the robot halts.', 0.1)

    search_polygon: tuple = live((), '[x1, y1, x2, y2, ...] round the patches to search.')
    pass_radius: float = live(0.7, 'Metres from a waypoint at which the next is sent.', 0, 10)
    goal_timeout: float = live(30.0, 'Seconds without progress before a goal fails.', 0.1)
    retry_after: float = live(60.0, 'Seconds for which a failing patch is first set aside.', 0.1)
    takeover_wait: float = live(10.0, "Seconds of standstill after someone else's goal.", 0)
    home: tuple = live((), '[x, y, yaw] of home, where it charges; empty is the first pose.',
                       -MAX_METRES, MAX_METRES)
    battery_reserve: float = live(0.1, 'The share of the charge to arrive home with.', 0, 1)
    battery_full: float = live(0.95, 'The share of the charge at which to go on.', 0, 1)

    threshold: float | None = setting(None, 'Find every place above this reading, and then end.',
                                      -MAX_REWARD, MAX_REWARD)
    hotspot_radius: float = setting(
        0.0, 'Metres; the smallest hot region that must not be missed. 0 is 1.5 patches.', 0, 100)
    peak_width: float = setting(
        0.0, 'Metres across at half its height; the narrowest peak that must not be missed. 0 is '
        "the best peak's own.", 0, 100)
    map_accuracy: float = setting(
        0.0, 'Map the floor until 95% of it is known to within this much, and then end.', 0,
        MAX_REWARD)
    map_relative_accuracy: float = setting(
        0.0, 'The same as a share of the reading. The greater of the two holds.', 0, 1)
    patrol: bool = setting(False, 'Keep checking the floor, and raise an alarm at what is new.')
    explore: bool = setting(False, 'Go to the edges of the map too.')
    source_kind: str = setting('', 'Locate the sources themselves, by the physics of their kind.',
                               choices=('', *SOURCE_KINDS))
    least_strength: float | None = setting(
        None, 'Rule out every source that would give this reading at 1 m, and then end.',
        -MAX_REWARD, MAX_REWARD)
    most_sources: int = setting(0, 'There are no more sources than this; 0 is unknown.', 0,
                                MOST_SOURCES)
    avoid_above: float | None = setting(None, 'Keep off floor that is expected to read higher.',
                                        -MAX_REWARD, MAX_REWARD)
    team: str = setting('', 'Share readings with the robots of this team.')

    autostart: bool = setting(True, 'Start without waiting for the resume service.')
    max_steps: int = live(0, 'End after this many pulls; 0 never.', 0)
    max_duration: float = live(0.0, 'End after this many seconds of foraging; 0 never.', 0)
    max_distance: float = live(0.0, 'End after this many metres; 0 never.', 0)
    max_exposure: float = live(0.0, 'Go home at this sum of the reading over seconds; 0 never.', 0)
    source_radius: float = live(0.0, 'End when all sources are located within so many metres; 0 '
                                'never.', 0)
    confidence: float = live(0.0, 'End when the best patch is this certain; 0 never. With a '
                             '`threshold`, how certain each clear place must be, where 0 means '
                             '0.95.', 0, 1)
    tolerance: float = live(
        0.0, "Differences that do not matter to confidence; 0 is a tenth of the peak's height, or "
        'a twentieth if the sensor lags.', 0)
    end_action: str = live('best', 'Where to go at the end.', choices=('stay', 'best', 'home'))

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return super().pick(folded(values))

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, 'channels', declared_channels(self.channels))
        for channel in self.channels or ():
            try:
                self.of_channel(channel)
            except InputError as error:
                raise InputError(f'the channel {channel}: {error}') from error
        for name in ('search_polygon', 'no_signal'):
            finite_array(name, getattr(self, name))
        corners = len(self.search_polygon)
        if corners and (corners % 2 or corners < 6):
            raise InputError(f'search_polygon needs x, y of three or more corners, not {corners} '
                             'numbers')
        if len(self.home) not in (0, 3):
            raise InputError(f'home must be [x, y, yaw], not {list(self.home)}')
        if self.battery_reserve >= self.battery_full:
            raise InputError('battery_reserve must be below battery_full')
        if self.valid_range:
            interval('valid_range', self.valid_range)
        self._check_planning()
        self._check_sources()
        if not is_foreign(self.policy):  # Settings from a log must import nothing.
            self.try_policy()

    def check_for_a_mission(self, has_prior_file: bool) -> None:
        """What a mission needs, but the settings of a log or a launch file may leave open."""
        if self.team and not self.robot_name:
            raise InputError('a robot of a team needs a robot_name, or a namespace')
        if is_foreign(self.policy):
            find_class(self.policy)
        if has_prior_file and not self.learns_sensor:
            raise InputError('prior_file needs the default policy, and no other prior')

    def try_policy(self) -> None:
        """Build the policy on the smallest graph, so that it refuses what it cannot use."""
        self.bandit(_TWO_ARMS)

    def _check_planning(self) -> None:
        for name in ('threshold', 'patrol', 'explore', 'team', 'source_kind', 'avoid_above'):
            if getattr(self, name) != getattr(MissionSettings, name) and not self.is_default_policy:
                raise InputError(f'{name} needs the default policy and prior')
        if self.maps and not self.is_default_policy:
            raise InputError('map_accuracy needs the default policy and prior')
        if self.maps and self.source_kind:
            raise InputError('map_accuracy cannot be used with source_kind; give that to the '
                             'report of the map instead')
        if self.team and (self.patrol or self.half_life):
            raise InputError("a team keeps no ages of its readings, so it cannot be used with "
                             'patrol or half_life')
        for name in ('team', 'robot_name') if self.team else ():
            if len(getattr(self, name).encode()) > 64 or not getattr(self, name).isprintable():
                raise InputError(f'{name} must be printable text of up to 64 bytes')
        if 0 < self.hotspot_radius < self.patch_size:  # No stop could clear its own patch.
            object.__setattr__(self, 'patch_size',
                               number('hotspot_radius', self.hotspot_radius, 0.05))

    def _check_sources(self) -> None:
        for name in ('source_radius', 'least_strength', 'most_sources'):
            if getattr(self, name) != getattr(MissionSettings, name) and not self.source_kind:
                raise InputError(f'{name} needs a source_kind: {", ".join(SOURCE_KINDS)}')
        if self.source_kind and not self.seeks_gas and self.minimize:
            raise InputError(f'{self.source_kind} reads higher near its source, so source_kind '
                             'cannot be used with minimize')
        if self.least_strength is None:
            return
        if self.seeks_gas:
            raise InputError('a plume may pass over or beside the sensor, so no reading rules out '
                             'a leak of some least_strength; give a threshold for an all-clear')
        if self.threshold is not None or self.patrol:
            raise InputError('least_strength cannot be used with threshold or patrol')
        if not self._reads_decibels:
            positive('least_strength', self.least_strength)

    def changed(self, changes: dict[str, Any]) -> 'MissionSettings':
        refuse_unknown(changes, vars(self))
        for field in fields(self):
            if field.name in changes and not field.metadata['live']:
                raise InputError(f'{field.name} can be set only at the start')
        return replace(self, **changes)

    def job(self, **named: Any) -> dict[str, Any]:
        """The parameters of the search that is `named`. Nothing that is not named chooses its kind:
        with no name it is a search for the peak, whatever these settings are for."""
        job = {name: getattr(MissionSettings, name) for name in JOB} | {
            'hotspot_radius': self.hotspot_radius, 'patch_size': self.patch_size} | named
        maps = job['map_accuracy'] or job['map_relative_accuracy']
        return job | {'channels': self.channels and {
            channel: {name: value for name, value in own.items() if maps or 'accuracy' not in name}
            for channel, own in self.channels.items()}}

    def of_channel(self, channel: str) -> 'MissionSettings':
        """The settings by which its readings are taken. An address has those of its scan, whose
        limit is about the strongest address alone."""
        if not channel:
            return self
        sensor = sensor_of(channel)
        given = (self.channels or {}).get(sensor, {}) if sensor else vars(self)
        own = {name: given[name] for name in PARAMETERS if name in given
               and name not in CONNECTION and (name != 'threshold' or sensor == channel)}
        return MissionSettings(patch_size=self.patch_size, hotspot_radius=self.hotspot_radius,
                               sample_period=self.sample_period, half_life=self.half_life,
                               max_reading_age=self.max_reading_age, **own)

    def rewards(self, values: np.ndarray) -> np.ndarray:
        """Readings as rewards. One that is only a bound is OFF_SCALE, on the side where it lies."""
        rewards = self.sign * values
        rewards[rewards >= MAX_REWARD] = OFF_SCALE
        if self.no_signal:
            rewards[np.isin(values, self.no_signal)] = self.weak_side * OFF_SCALE
        return rewards

    def is_bound(self, values: np.ndarray) -> np.ndarray:
        """Which of these readings say "no signal", or lie beyond the sensor's range."""
        return abs(self.rewards(values)) == OFF_SCALE

    @property
    def weak_side(self) -> float:
        """The sign of "no signal" as a reward. A gas sensor's ohms fall as the gas rises."""
        return -1.0 if self.seeks_gas else -self.sign

    @property
    def ceiling(self) -> float:
        """The highest reward that the sensor can show, if `valid_range` tells."""
        return max((self.sign * end for end in self.valid_range), default=MAX_REWARD)

    @property
    def sign(self) -> float:
        """Turns a reading into a reward, and back."""
        return -1.0 if self.minimize else 1.0

    @property
    def limit(self) -> float:
        """The threshold as a reward. With none, no reading is over the limit."""
        return np.inf if self.threshold is None else self.sign * self.threshold

    @property
    def never_dropped(self) -> float:
        """A reward above this is kept though it is part of no pull. With a `least_strength`, that
        is what such a source gives at 2 m."""
        if self.least_strength is None:
            return self.limit
        return self.least_strength - 6 if self._reads_decibels else self.least_strength / 4

    @property
    def sought_level(self) -> float | None:
        """The reading that an all-clear is about."""
        return self.least_strength if self.threshold is None else self.threshold

    @property
    def sweeps(self) -> bool:
        """Whether the mission is asked for an all-clear."""
        return self.sought_level is not None and not self.maps

    @property
    def has_accuracy(self) -> bool:
        return bool(self.map_accuracy or self.map_relative_accuracy)

    @property
    def maps(self) -> bool:
        """Whether the mission is asked for a map of the field, of any channel."""
        return self.has_accuracy or any(
            own.get('map_accuracy') or own.get('map_relative_accuracy')
            for own in (self.channels or {}).values())

    @property
    def covers_floor(self) -> bool:
        """Whether its answer is about every place, so that a reading in doubt must not count."""
        return self.sweeps or self.maps

    @property
    def _reads_decibels(self) -> bool:
        return self.source_kind == 'radio'

    @property
    def counts_clicks(self) -> bool:
        return self.source_kind == 'radiation'

    @property
    def seeks_gas(self) -> bool:
        return self.source_kind == 'gas'

    @property
    def radius(self) -> float:
        return self.hotspot_radius or USUAL_RADIUS * self.patch_size

    @property
    def map_reach(self) -> float:
        """The metres from a reading within which a map is trusted."""
        return self.hotspot_radius or 2 * self.patch_size

    @property
    def separation(self) -> float:
        """The metres within which two tops count as one hot spot."""
        return 2 * min(self.radius, USUAL_RADIUS * self.patch_size)

    @property
    def sureness(self) -> float:
        """The confidence at which a place counts as decided."""
        return min(self.confidence or _USUAL_SURENESS, 0.999999)

    @property
    def pace(self) -> float:
        """The pulls in the time of one hop."""
        return max(1.0, self.patch_size / USUAL_SPEED / self.sample_period)

    @property
    def lags(self) -> bool:
        return bool(self.response_time or self.recovery_time)

    @property
    def declares_lag(self) -> bool:
        return bool(self.lags or self.averaging_time or self.settle_time)

    @property
    def lag_compensation(self) -> tuple[float, float]:
        """The seconds over which a reading's slope is added to it, toward what is sought and back.

        The slope is that of half a pull ago, so they are that much less than the time constants.
        """
        constants = self.response_time, self.recovery_time or self.response_time
        toward, back = (max(0.0, each - self.sample_period / 2) for each in constants)
        return toward, back

    @property
    def noise_gain(self) -> float:
        """By how much undoing the lag and the averaging raises the noise."""
        ahead = max(self.lag_compensation) / self.sample_period
        pulls_averaged = max(1.0, self.averaging_time / self.sample_period)
        return math.hypot(1 + ahead, ahead) * math.sqrt(pulls_averaged)

    @property
    def is_default_policy(self) -> bool:
        """Whether it is the default policy, which travels in metres and plans tours."""
        return (self.policy == 'graphical_block_ucl' and self.prior in ('auto', 'correlated')
                and self.goal_choice != 'limit' and self.transit_rewards)

    @property
    def learns_sensor(self) -> bool:
        """Whether the readings may be transformed and doubted. A prior that is given is trusted."""
        return self.is_default_policy and not (self.prior_mean or self.prior_std)

    def bandit(self, arms: Arms, expected: np.ndarray | None = None) -> Bandit:
        options: dict[str, Any] = {
            name: getattr(self, name) or None
            for name in ('prior_std', 'half_life', 'horizon', 'batch', 'exponent', 'length_scale')}
        options |= {name: None if getattr(self, name) == 'auto' else getattr(self, name)
                    for name in ('prior', 'goal_choice', 'ties', 'clock', 'leave_early')}
        options['transit_rewards'] = None if self.transit_rewards else False
        options['noise_std'] = self.noise_std * self.noise_gain or None
        options['seed'] = self.seed
        options['prior_mean'] = (self.sign * self.prior_mean or None if expected is None
                                 else expected)
        ends = [self.sign * end for end in self.reward_range]
        options['reward_range'] = (ends[::-1] if self.minimize else ends) or None
        return build_bandit(self.policy, arms, 0, options, self.pace)
