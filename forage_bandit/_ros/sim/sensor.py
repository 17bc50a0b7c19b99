"""A simulated sensor for any robot: `pose` and `map` in, noisy readings on `reward` out."""

import cmath
import sys

import numpy as np
from geometry_msgs.msg import Vector3, Vector3Stamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from ..._sim.fields import Anemometer, Scans
from ..._sim.fields import Sensor as SensorModel
from ..common.lockstep import LOSSLESS, Baton
from ..common.messages import header_at, message_type, now
from ..common.parameters import declare
from ..common.process import run
from .field import FieldNode
from .settings import SensorSettings


class Sensor(FieldNode):
    def __init__(self) -> None:
        super().__init__('sim_sensor')
        settings = declare(self, SensorSettings)
        self.follow_robot(settings, message_type('pose_type', settings.pose_type),
                          settings.needs_map, 'sensor' if settings.lockstep else '')
        self._rng = np.random.default_rng([settings.seed, 2 + 8 * settings.noise_seed])
        self._rate = settings.rate
        self._sensor: SensorModel | None = None
        self._scans: Scans | None = None
        self._anemometer: Anemometer | None = None
        self._was: tuple[float, complex] | None = None  # A time, and where the robot was then.
        self._winds_sent = 0
        qos = LOSSLESS if settings.lockstep else 10
        self._readings = self.create_publisher(JointState if settings.field == 'wifi' else Float64,
                                               'reward', qos)
        self._winds = (self.create_publisher(Vector3Stamped, settings.wind_topic, qos)
                       if settings.wind_topic else None)
        if not settings.lockstep:
            self.create_timer(1 / settings.rate, lambda: self._read(now(self)))

    def take_turn(self, baton: Baton) -> bool:
        while baton.readings + 1 <= baton.time * self._rate + 1e-6:
            self._read(baton.time)
            baton.readings += 1
        baton.winds = self._winds_sent
        return True

    def _read(self, time: float) -> None:
        if self.field and self.position:
            self._sensor = self._sensor or self.field.sensor(self._rng, 1 / self._rate)
            self._scans = self._scans or self.field.scans(self._rng, 1 / self._rate)
            if self._scans:
                scan = self._scans(self.position, time)
                self._readings.publish(JointState(name=list(scan), position=list(scan.values())))
            else:
                self._readings.publish(Float64(data=self._sensor(self.position, time)))
            self._feel_the_wind(time)
        else:
            self.get_logger().info(f'waiting for {"map" if self.position else "pose"}',
                                   throttle_duration_sec=10.0)

    def _feel_the_wind(self, time: float) -> None:
        """As a real instrument does: in the robot's frame, and with the robot's motion in it."""
        assert self.field is not None and self.position is not None
        self._anemometer = self._anemometer or self.field.anemometer(self._rng)
        here = complex(*self.position)
        was = self._was
        self._was = (time, here)
        if self._anemometer and self._winds and was and time > was[0]:
            felt = (self._anemometer(self.position, time) - (here - was[1]) / (time - was[0])
                    ) * cmath.exp(-1j * self.heading)
            self._winds.publish(Vector3Stamped(header=header_at(time, 'base_link'),
                                               vector=Vector3(x=felt.real, y=felt.imag)))
            self._winds_sent += 1


def main() -> int:
    return run(Sensor, 'sim_sensor')


if __name__ == '__main__':
    sys.exit(main())
