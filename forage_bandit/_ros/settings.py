"""The nodes' parameters. Nothing here needs ROS, so the reference is checked without it."""

from dataclasses import dataclass, fields
from typing import Any

from .._checks import Settings, setting, typed_value
from .._mission.settings import MissionSettings, PatchSettings
from .._sim.fields import FieldSettings
from .._storage.decoding import POSE_TYPES


@dataclass(frozen=True)
class ForagerSettings(MissionSettings):
    navigation: str = setting('topic', 'Publish `goal_pose`, or call NavigateToPose.',
                              choices=('topic', 'nav2'))
    pose_source: str = setting('topic', 'Subscribe to `pose`, or ask TF.', choices=('topic', 'tf'))
    pose_type: str = setting(POSE_TYPES[0], 'Type of the `pose` topic.', choices=POSE_TYPES)
    base_frame: str = setting('base_link', "The robot's frame, for TF.")
    sensor_frame: str = setting('', "The sensor's frame, for TF; empty means `base_frame`.")
    reward_type: str = setting('std_msgs/msg/Float64', 'Type of the `reward` topic.')
    reward_field: str = setting('data', 'Its field, such as `illuminance` or `cells[2].ppm`.')
    map_latched: bool = setting(True, 'False for a map whose publisher is volatile.')
    use_keepout: bool = setting(False, 'Wait for a mask on `keepout_filter_mask`, and respect it.')
    state_file: str = setting('', 'Where what was learnt is kept; empty keeps nothing.')
    log_file: str = setting('', "Where the run's record is appended; empty records nothing.")
    display_period: float = setting(1.0, 'Seconds between updates of the RViz topics.', 0.1, 3600)


@dataclass(frozen=True)
class SensorSettings(FieldSettings):
    rate: float = setting(5.0, 'Readings a second.', 0.01, 10_000)
    pose_type: str = setting(POSE_TYPES[0], 'Type of the `pose` topic.', choices=POSE_TYPES)


@dataclass(frozen=True)
class RefereeSettings(FieldSettings):
    sample_period: float = setting(1.0, "The forager's, as the unit of regret.", 0.001, 3600)
    minimize: bool = setting(False, "The forager's.")
    max_steps: int = setting(0, "The forager's, to show progress.", 0)
    log_file: str = setting('', "The forager's, to which the truth and the score are added.")


@dataclass(frozen=True)
class RobotSettings(PatchSettings):
    start: tuple = setting((), '[x, y] where the robot starts; if empty, the seed picks a patch.')
    seed: int = setting(0, 'Seed of the start.', 0)
    drive_speed: float = setting(0.5, 'Metres a second.', 0.01, 10)
    speed: float = setting(20.0, 'Simulated seconds a second, if the machine keeps up.', 0.1, 200)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.start) not in (0, 2):
            raise ValueError(f'start must be [x, y], not {list(self.start)}')


@dataclass(frozen=True)
class MapSettings(Settings):
    map: str = setting('', "A map_server YAML file; empty is the demo floor or a survey's ground.")
    field: str = setting('gas', "The sensor's.")
    column: str = setting('', "The sensor's.")


NODES = {'sim_map': MapSettings, 'sim_robot': RobotSettings, 'sim_sensor': SensorSettings,
         'sim_referee': RefereeSettings, 'forager': ForagerSettings}
DEFAULTS = {field.name: field.default for kind in NODES.values() for field in fields(kind)}


def from_text(name: str, text: str) -> Any:
    """A parameter's value as typed on a command line; its record checks it later."""
    return text if isinstance(DEFAULTS.get(name), str) else typed_value(text)
