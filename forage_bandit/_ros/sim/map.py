"""Publishes a map file, or the demo floor, latched on `map`."""

import sys

from nav_msgs.msg import OccupancyGrid

from ..._sim.floors import sim_floor
from ..common.messages import LATCHED, grid_to_ros, header
from ..common.names import robot_namespaces
from ..common.parameters import declare
from ..common.process import ProcessNode, run
from .settings import MapSettings


class MapPublisher(ProcessNode):
    def __init__(self) -> None:
        super().__init__('sim_map')
        settings = declare(self, MapSettings)
        self.ignore_clock()
        grid = sim_floor(settings.map, settings.field, settings.column)
        message = grid_to_ros(grid, header(self, 'map'))
        for space in [f'{each}/' for each in robot_namespaces(settings.robots)] or ['']:
            self.create_publisher(OccupancyGrid, space + settings.floor_topic,
                                  LATCHED).publish(message)


def main() -> int:
    return run(MapPublisher, 'sim_map')


if __name__ == '__main__':
    sys.exit(main())
