"""The simulated nodes' parameters. Nothing here needs ROS."""

from dataclasses import dataclass, fields

from ..._checks import InputError, Settings, setting
from ..._maps.grid import Grid
from ..._maps.patches import PatchCells
from ..._mission.floor.patch_map import cut
from ..._mission.settings import PatchSettings
from ..._sim.fields import FieldSettings
from ..._storage.decoding import POSE_TYPES
from ..common.names import TRUE_FLOOR
from ..forager.settings import ForagerSettings, LockstepSettings


@dataclass(frozen=True)
class LidarSettings(Settings):
    lidar_range: float = setting(0.0, 'Metres; the map holds only what was seen. 0 gives it whole, '
                                      'or is 8 with `explore`.', 0, 30)

    @property
    def floor_topic(self) -> str:
        return TRUE_FLOOR if self.lidar_range else 'map'


@dataclass(frozen=True)
class SensorSettings(LockstepSettings, LidarSettings, FieldSettings):
    noise_seed: int = setting(0, 'Tells the sensors of a team apart.', 0)
    wind_topic: str = setting('', "The forager's; a plume's anemometer sends on it.")
    rate: float = setting(5.0, 'Readings a second.', 0.01, 10_000)
    pose_type: str = setting(POSE_TYPES[0], 'Type of the `pose` topic.', choices=POSE_TYPES)


@dataclass(frozen=True)
class RefereeSettings(LockstepSettings, LidarSettings, FieldSettings):
    sample_period: float = setting(1.0, "The forager's, as the unit of regret.", 0.001, 3600)
    minimize: bool = setting(False, "The forager's.")
    threshold: float | None = setting(None, "The forager's.")
    max_steps: int = setting(0, "The forager's, to show progress.", 0)
    log_file: str = setting('', "The forager's, to which the truth and the score are added.")


@dataclass(frozen=True)
class RobotSettings(LockstepSettings, LidarSettings, PatchSettings):
    start: tuple = setting((), '[x, y] where the robot starts; if empty, the seed picks a patch.')
    seed: int = setting(0, 'Seed of the start.', 0)
    drive_speed: float = setting(0.5, 'Metres a second.', 0.01, 10)
    turn_rate: float = setting(1.0, 'Radians a second; 0 turns at once.', 0, 100)
    acceleration: float = setting(0.5, 'Metres a second squared; 0 starts and stops at once.', 0,
                                  100)
    speed: float = setting(20.0, 'Simulated seconds a second, if the machine keeps up.', 0.1, 200)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.start) not in (0, 2):
            raise InputError(f'start must be [x, y], not {list(self.start)}')

    def patches(self, grid: Grid) -> PatchCells:
        """The floor on which the robot starts."""
        patches = cut(grid, self, [self.start] if self.start else [])
        if self.start and not patches.floor_label(self.start):
            raise InputError(f'the start ({self.start[0]:.2f}, {self.start[1]:.2f}) is not in '
                             'free space that leads to the floor')
        return patches


@dataclass(frozen=True)
class MapSettings(LidarSettings):
    robots: int = setting(1, 'The number of robots in the simulation.', 1, 16)
    map: str = setting('', "A map_server YAML file; empty is the demo floor or a survey's ground.")
    field: str = setting('gas', "The sensor's.")
    column: str = setting('', "The sensor's.")


NODES: dict[str, type[Settings]] = {
    'sim_map': MapSettings, 'sim_robot': RobotSettings, 'sim_sensor': SensorSettings,
    'sim_referee': RefereeSettings, 'forager': ForagerSettings}
MODULES = {node: 'forage_bandit._ros.' + node.replace('sim_', 'sim.') for node in NODES}
DEFAULTS = {field.name: field.default for kind in NODES.values() for field in fields(kind)}
