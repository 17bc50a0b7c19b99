"""A simulated sensor for any robot: `pose` and `map` in, noisy readings on `reward` out."""

import sys

import numpy as np
from std_msgs.msg import Float64

from ..._sim.fields import Sensor as SensorModel
from ..common.lockstep import LOSSLESS, Baton
from ..common.messages import message_type, now
from ..common.parameters import declare
from ..common.process import run
from .field import FieldNode
from .settings import SensorSettings


class Sensor(FieldNode):
    def __init__(self) -> None:
        super().__init__('sim_sensor')
        settings = declare(self, SensorSettings)
        self.follow_robot(settings, message_type('pose_type', settings.pose_type),
                          settings.needs_map, 'sensor' * settings.lockstep)
        self._rng = np.random.default_rng([settings.seed, 2 + 8 * settings.noise_seed])
        self._rate = settings.rate
        self._sensor: SensorModel | None = None
        self._readings = self.create_publisher(Float64, 'reward',
                                               LOSSLESS if settings.lockstep else 10)
        if not settings.lockstep:
            self.create_timer(1 / settings.rate, lambda: self._read(now(self)))

    def take_turn(self, baton: Baton) -> bool:
        while baton.readings + 1 <= baton.time * self._rate + 1e-6:
            self._read(baton.time)
            baton.readings += 1
        return True

    def _read(self, time: float) -> None:
        if self.field and self.position:
            self._sensor = self._sensor or self.field.sensor(self._rng, 1 / self._rate)
            self._readings.publish(Float64(data=self._sensor(self.position, time)))
        else:
            self.get_logger().info(f'waiting for {"map" if self.position else "pose"}',
                                   throttle_duration_sec=10.0)


def main() -> int:
    return run(Sensor, 'sim_sensor')


if __name__ == '__main__':
    sys.exit(main())
