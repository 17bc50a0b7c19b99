"""A simulated sensor for any robot: `pose` and `map` in, noisy readings on `reward` out."""

import sys

import numpy as np
from std_msgs.msg import Float64

from .messages import message_type, now
from .parameters import declare
from .process import run
from .settings import SensorSettings
from .sim_field import FieldNode


class Sensor(FieldNode):
    def __init__(self) -> None:
        super().__init__('sim_sensor')
        settings = declare(self, SensorSettings)
        self.follow_robot(settings, message_type('pose_type', settings.pose_type),
                          settings.needs_map)
        self._rng = np.random.default_rng([settings.seed, 2])
        self._readings = self.create_publisher(Float64, 'reward', 10)
        self.create_timer(1 / settings.rate, self._read)

    def _read(self) -> None:
        if self.field and self.position:
            reading = self.field.read(self.position, now(self), self._rng)
            self._readings.publish(Float64(data=reading))
        else:
            self.get_logger().info(f'waiting for {"map" if self.position else "pose"}',
                                   throttle_duration_sec=10.0)


def main() -> int:
    return run(Sensor, 'sim_sensor')


if __name__ == '__main__':
    sys.exit(main())
