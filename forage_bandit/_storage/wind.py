"""Turns an anemometer's messages, live or from a bag, into the air's own velocity on the map."""

import cmath
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .._checks import Settings, setting
from .._mission.events import Pose

ANEMOMETER = 'olfaction_msgs/msg/Anemometer'
WIND_TYPES = ('geometry_msgs/msg/Vector3Stamped', 'geometry_msgs/msg/TwistStamped', ANEMOMETER)
_SPAN = 0.3  # Seconds to each side of a stamp, over which the frame's own velocity is taken.
_FASTEST = 3.0  # Metres a second. A frame that moves faster was moved by the localiser.
_KEPT = 200


@dataclass(frozen=True)
class WindSettings(Settings):
    wind_yaw: float = setting(0.0, 'Radians to turn the wind by; 3.14 reverses it.', -7, 7)
    wind_is_apparent: bool = setting(True, "The anemometer feels the robot's own motion too.")


def mount_at(pose: Pose) -> np.ndarray:
    """A mount is where a frame lies on the map: its origin and its three axes, each as x + iy."""
    ahead = cmath.exp(1j * pose.yaw)
    return np.array([complex(pose.x, pose.y), ahead, 1j * ahead, 0])


def mount_of(origin: np.ndarray, turn: Rotation) -> np.ndarray:
    return np.r_[origin[None], turn.as_matrix().T] @ np.array([1, 1j, 0])


class TrueWind:
    """A frame that does not move, such as the map's, has no motion to take off."""

    def __init__(self, settings: WindSettings) -> None:
        self._settings = settings
        self._times = np.zeros(0)
        self._mounts = np.zeros((0, 4), complex)

    def follow(self, time: float, mount: np.ndarray) -> None:
        """Take where the messages' frame is now."""
        if len(self._times) and time <= self._times[-1]:
            if time == self._times[-1]:
                return
            self._times = self._times[:0]
            self._mounts = self._mounts[:0]
        self._times = np.append(self._times[1 - _KEPT:], time)
        self._mounts = np.vstack([self._mounts[1 - _KEPT:], mount])

    def of(self, message: Any, stamp: float, in_map_frame: bool) -> complex | None:
        """None if it is not known how the frame moved then."""
        if len(self._mounts) < 2:
            return None
        times = self._times
        mounts = self._mounts
        ends = np.clip([stamp - _SPAN, stamp + _SPAN], times[0], times[-1])
        if not ends[1] > ends[0]:
            return None
        motion = np.diff(np.interp(ends, times, mounts[:, 0])).item() / (ends[1] - ends[0])
        if not abs(motion) <= _FASTEST:
            return None
        flat, up = _velocity(message, in_map_frame)
        flat *= cmath.exp(1j * self._settings.wind_yaw)
        axes = [np.interp(stamp, times, axis) for axis in mounts[:, 1:].T]
        return complex(np.dot([flat.real, flat.imag, up], axes)
                       + (motion if self._settings.wind_is_apparent else 0))


def _velocity(message: Any, in_map_frame: bool) -> tuple[complex, float]:
    """Where the air goes in the message's frame, as x + iy and z."""
    if hasattr(message, 'wind_speed'):
        # Its direction is where the wind comes from, as a vane shows it. Only in the map's frame
        # do its makers' nodes send where the wind goes.
        return cmath.rect(message.wind_speed if in_map_frame else -message.wind_speed,
                          message.wind_direction % cmath.tau), 0.0
    vector = message.vector if hasattr(message, 'vector') else message.twist.linear
    # An instrument of two axes may send nan for the third.
    return complex(vector.x, vector.y), float(np.nan_to_num(vector.z))
