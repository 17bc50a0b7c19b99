"""The forager's parameters. Nothing here needs ROS, so the reference is checked without it."""

from dataclasses import dataclass

from ..._checks import InputError, Settings, setting
from ..._mission.channels import CONNECTION
from ..._mission.settings import MissionSettings
from ..._storage.decoding import POSE_TYPES
from ..._storage.wind import WindSettings

_EMPTY_SCAN = -999.0  # No sensor reads this.


@dataclass(frozen=True)
class LockstepSettings(Settings):
    lockstep: bool = setting(False, 'Take turns with the simulator, which sets this itself.')
    robots: int = setting(1, 'The number of robots in the simulation.', 1, 16)


@dataclass(frozen=True)
class ForagerSettings(LockstepSettings, WindSettings, MissionSettings):
    self_activate: bool = setting(True, 'Become active without a lifecycle manager.')
    navigation: str = setting('topic', 'Publish `goal_pose`, or call NavigateToPose.',
                              choices=('topic', 'nav2'))
    pose_source: str = setting('topic', 'Subscribe to `pose`, or ask TF.', choices=('topic', 'tf'))
    pose_type: str = setting(POSE_TYPES[0], 'Type of the `pose` topic.', choices=POSE_TYPES)
    base_frame: str = setting('base_link', "The robot's frame, for TF.")
    sensor_frame: str = setting('', "The sensor's frame, for TF; empty means `base_frame`.")
    reward_type: str = setting('', "Type of the `reward` topic; empty is its publisher's.")
    reward_field: str = setting('', 'Its field, such as `raw` or `cells[2].ppm`; empty is its only '
                                'number.')
    address_field: str = setting('', 'For a scan, the list of its addresses, such as '
                                 '`networks[].bssid`; `reward_field` is then a list too.')
    wind_topic: str = setting('', "An anemometer's topic, for `source_kind` gas.")
    map_latched: bool = setting(True, 'False for a map whose publisher is volatile.')
    use_keepout: bool = setting(False, 'Wait for a mask on `keepout_filter_mask`, and respect it.')
    battery_topic: str = setting('', 'A sensor_msgs/BatteryState: go home to charge, then go on.')
    state_file: str = setting('', 'Where what was learnt is kept; empty keeps nothing.')
    log_file: str = setting('', "Where the run's record is appended; empty records nothing.")
    prior_file: str = setting('', "A survey or an earlier run's CSV, as the field to expect.")
    prior_column: str = setting('', 'Its column of readings, if it has several.')
    team_topic: str = setting('/forage/team', "The topic of the team's messages.")
    display_period: float = setting(1.0, 'Seconds between updates of the RViz topics.', 0.1, 3600)

    def __post_init__(self) -> None:
        super().__post_init__()
        # A scan that lists nothing is a dead zone. With no value for that, it would be a silence.
        if self.address_field and not self.no_signal:
            object.__setattr__(self, 'no_signal', (_EMPTY_SCAN,))
        for own in (self.channels or {}).values():
            if own.get('address_field') and not own.get('no_signal'):
                own['no_signal'] = [_EMPTY_SCAN]
        for channel, own in (self.channels or {}).items():
            for name in CONNECTION:
                if not isinstance(own.get(name, ''), str):
                    raise InputError(f'{channel}.{name} must be text, not {own[name]!r}')
        if self.lockstep and (self.navigation, self.pose_source) != ('topic', 'topic'):
            raise InputError('lockstep needs navigation and pose_source to be topic')
